#include "ui/camera/capture_dialog.h"

#include <QBuffer>
#include <QComboBox>
#include <QDateTime>
#include <QFormLayout>
#include <QLabel>
#include <QPushButton>

#include "core/base/text.h"
#include "core/data/io/writing.h"
#include "ui/camera/camera_view.h"
#include "ui/common/widgets.h"
#include "ui/common/wording.h"
#include "ui/document/dialogs.h"

namespace espalier::ui {

Medium cameraMedium() {
    auto* view = new CameraView;
    return {CaptureDialog::tr("Take Pictures"),
            CaptureDialog::tr("Take a picture"),
            CaptureDialog::tr("Change the angle, the light and the background between pictures, or the "
                              "scores will be too good."),
            "picture",
            "camera",
            ".jpg",
            view,
            [view] {
                if (view->frame().isNull()) throw Error("the camera shows no picture.");
                QBuffer jpeg;
                view->frame().save(&jpeg, "JPEG", 92);
                return jpeg.data().toStdString();
            }};
}

CaptureDialog::CaptureDialog(QWidget& window, Medium medium, Path folder, const Names& classes)
    : QDialog(&window),
      medium_(std::move(medium)),
      folder_(std::move(folder)),
      class_(new QComboBox),
      chooseFolder_(button(tr("Folder"))),
      words_(paragraph(medium_.advice)) {
    setWindowTitle(medium_.title);
    medium_.view->setMinimumSize(560, 360);
    class_->setAccessibleName(tr("Class"));
    class_->setEditable(true);
    for (const std::string& name : classes) class_->addItem(text(name));
    QPushButton *shutter = button(medium_.action), *done = button(tr("Done"));
    shutter->setProperty("primary", true);
    shutter->setDefault(true);

    auto* buttons = new QHBoxLayout;
    buttons->addWidget(words_, 1);
    buttons->addWidget(done);
    buttons->addWidget(shutter);
    auto* form = new QFormLayout(this);
    form->addRow(medium_.view);
    form->addRow(tr("Folder"), chooseFolder_);
    form->addRow(tr("Class"), class_);
    form->addRow(buttons);
    showFolder();
    class_->setFocus();

    connect(shutter, &QPushButton::clicked, this, &CaptureDialog::take);
    connect(done, &QPushButton::clicked, this, &QDialog::accept);
    connect(chooseFolder_, &QPushButton::clicked, this, [this] {
        if (Path chosen = askForExisting(*this, tr("Folder for the Classes"), QFileDialog::Directory);
            !chosen.empty())
            folder_ = std::move(chosen);
        showFolder();
    });
}

void CaptureDialog::showFolder() {
    chooseFolder_->setText(
        fontMetrics().elidedText(shortPath(folder_), Qt::ElideMiddle, 440).replace('&', "&&"));
}

void CaptureDialog::take() {
    const QString name = class_->currentText().trimmed();

    try {
        if (name.startsWith('.') || name.contains('/'))
            throw Error("a class becomes a folder, so its name cannot begin with a dot or hold a slash.");
        const Path home = folder_ / toPath(name);
        std::string stem =
            medium_.device + QDateTime::currentDateTime().toString("-yyyyMMdd-HHmmss-zzz").toStdString();
        while (std::filesystem::exists(home / (stem + medium_.ending))) stem += '+';
        const std::string bytes = medium_.take();
        makeFolder(home);
        writeFile(home / (stem + medium_.ending), bytes);
        setRole(*words_, "muted");
        words_->setText(tr("%1 taken.").arg(text(counted(++taken_, medium_.noun))));
    } catch (const std::runtime_error& error) {
        setRole(*words_, "error");
        words_->setText(sentence(text(error.what())));
    }
}

}  // namespace espalier::ui
