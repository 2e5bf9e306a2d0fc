#include "ui/common/setting_field.h"

#include <QCheckBox>
#include <QComboBox>
#include <QHBoxLayout>
#include <QLineEdit>
#include <QMenu>
#include <QRandomGenerator>
#include <QSlider>
#include <QWheelEvent>
#include <cmath>

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

template <class Widget>
class WithoutWheel : public Widget {
public:
    using Widget::Widget;

protected:
    void wheelEvent(QWheelEvent* event) override { event->ignore(); }
};

}  // namespace

QComboBox* steadyComboBox() {
    auto* box = new WithoutWheel<QComboBox>;
    box->setFocusPolicy(Qt::StrongFocus);
    box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    return box;
}

SettingField::SettingField(Setting setting) : setting_(std::move(setting)), inForce_(label({}, "muted")) {
    setToolTip(ui::toolTip(text(setting_.help + " It is " + setting_.allowed() + ".")));
    QWidget* editor = makeEditor();
    editor->setObjectName(text(setting_.name));
    editor->setAccessibleName(caption(setting_.name));
    editor->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    setFocusProxy(editor);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(6);
    layout->addWidget(editor, 1);
    layout->addWidget(inForce_);
    inForce_->hide();
    if (line_ != nullptr && !setting_.words.empty()) offerWords();
    if (line_ != nullptr && !setting_.stops.empty()) addSlider();
}

QWidget* SettingField::makeEditor() {
    if (setting_.kind == Setting::Kind::Flag) {
        box_ = new QCheckBox;
        connect(box_, &QCheckBox::clicked, this, [this](bool on) { emit entered(on ? "true" : "false"); });
        return box_;
    }
    if (setting_.kind == Setting::Kind::Word) {
        list_ = steadyComboBox();
        list_->setPlaceholderText(tr("mixed"));
        for (const std::string& word : setting_.words) list_->addItem(text(word));
        connect(list_, &QComboBox::textActivated, this, &SettingField::entered);
        return list_;
    }
    line_ = new QLineEdit;
    connect(line_, &QLineEdit::editingFinished, this, [this] {
        if (line_->isModified()) emit entered(line_->text());
    });
    return line_;
}

void SettingField::offerWords() {
    QAction* open = line_->addAction(theme::icon("chevron"), QLineEdit::TrailingPosition);
    connect(open, &QAction::triggered, this, [this] {
        auto* menu = new QMenu(this);
        menu->setAttribute(Qt::WA_DeleteOnClose);
        for (const std::string& word : setting_.words)
            menu->addAction(text(word), this, [this, word] { emit entered(text(word)); });
        menu->popup(line_->mapToGlobal(line_->rect().bottomLeft()));
    });
}

void SettingField::addSlider() {
    slider_ = new WithoutWheel<QSlider>(Qt::Horizontal);
    slider_->setAccessibleName(tr("%1 slider").arg(caption(setting_.name)));
    slider_->setRange(0, static_cast<int>(setting_.stops.size()) - 1);
    slider_->setPageStep(1);
    slider_->setFocusPolicy(Qt::ClickFocus);
    slider_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    slider_->installEventFilter(this);
    line_->setFixedWidth(78);
    static_cast<QHBoxLayout*>(layout())->addWidget(slider_, 1);
    connect(slider_, &QSlider::valueChanged, this,
            [this](int stop) { emit entered(text(toText(setting_.stops[stop]))); });
}

bool SettingField::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::MouseButtonPress) mergeKey_ = QRandomGenerator::global()->generate64() | 1;
    if (event->type() == QEvent::MouseButtonRelease) mergeKey_ = 0;
    return false;
}

void SettingField::showInForce(const QString& words) {
    inForce_->setText(inForce_->fontMetrics().elidedText(words, Qt::ElideRight, 84));
    inForce_->setVisible(!words.isEmpty());
}

void SettingField::display(const Value* value) {
    const QString shown = value != nullptr ? valueText(setting_, *value) : QString();
    if (box_ != nullptr) {
        box_->setCheckState(value == nullptr  ? Qt::PartiallyChecked
                            : shown == "true" ? Qt::Checked
                                              : Qt::Unchecked);
        box_->setTristate(value == nullptr);
    }
    if (list_ != nullptr) list_->setCurrentIndex(list_->findText(shown));
    if (line_ == nullptr) return;
    line_->setText(shown);
    line_->setPlaceholderText(value == nullptr ? tr("mixed") : QString());
    if (slider_ == nullptr || slider_->isSliderDown()) return;
    const auto distance = [number = shown.toDouble()](double stop) { return std::abs(stop - number); };
    const QSignalBlocker quiet(slider_);
    slider_->setValue(
        static_cast<int>(std::ranges::min_element(setting_.stops, {}, distance) - setting_.stops.begin()));
}

}  // namespace espalier::ui
