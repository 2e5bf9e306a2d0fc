#include "ui/shell/device_box.h"

#include <QAbstractItemView>
#include <QStandardItemModel>
#include <QStyledItemDelegate>

#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

enum Row { Automatic, Processor, Graphics };
constexpr std::array kTypes{DeviceType::Auto, DeviceType::Cpu, DeviceType::Cuda};

}  // namespace

DeviceBox::DeviceBox(LiveRun& run, const Gpu& gpu) {
    setAccessibleName(tr("Device"));
    setFixedWidth(170);
    setItemDelegate(new QStyledItemDelegate(this));  // The default one ignores the style sheet.
    const QString cpu = text(Device{DeviceType::Cpu}.description());
    addItems({tr("Automatic"), cpu, QString()});
    offerGpu(tr("Looking for a GPU…"), false);

    const auto choose = [&run, &gpu](int row) { run.setDevice({.type = kTypes[row], .gpu = &gpu}); };
    choose(Automatic);
    connect(this, &QComboBox::currentIndexChanged, &run, choose);
    connect(&run, &LiveRun::changed, this, [this, &run] { setEnabled(!run.isActive()); });

    // Starting the driver can take seconds.
    connect(&search_, &Job::failed, this,
            [this](const QString& reason) { offerGpu(tr("No GPU: %1").arg(reason), false); });
    search_.start([this, &gpu](const OnProgress&) -> std::function<void()> {
        return [this, words = text(gpu.description())] { offerGpu(words, true); };
    });
}

void DeviceBox::offerGpu(const QString& words, bool usable) {
    QStandardItem& item = *qobject_cast<QStandardItemModel*>(model())->item(Graphics);
    item.setText(words);
    item.setEnabled(usable);
    setItemText(Automatic, usable ? tr("Automatic") : tr("Automatic: CPU"));
    setToolTip(ui::toolTip(tr("Where the next run trains. %1").arg(words)));
}

void DeviceBox::showPopup() {
    view()->setMinimumWidth(view()->sizeHintForColumn(0) + 8);
    QComboBox::showPopup();
}

}  // namespace espalier::ui
