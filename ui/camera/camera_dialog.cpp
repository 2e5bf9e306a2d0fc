#include "ui/camera/camera_dialog.h"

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

CameraDialog::CameraDialog(QWidget& window, Path folder, const Names& classes)
    : QDialog(&window),
      folder_(std::move(folder)),
      view_(new CameraView),
      class_(new QComboBox),
      chooseFolder_(button(tr("Folder"))),
      words_(paragraph(tr("Change the angle, the light and the background between pictures, or the scores "
                          "will be too good."))) {
    setWindowTitle(tr("Take Pictures"));
    view_->setMinimumSize(560, 360);
    class_->setAccessibleName(tr("Class"));
    class_->setEditable(true);
    for (const std::string& name : classes) class_->addItem(text(name));
    QPushButton *shutter = button(tr("Take a picture")), *done = button(tr("Done"));
    shutter->setProperty("primary", true);
    shutter->setDefault(true);
    shutter->setEnabled(false);
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(words_, 1);
    buttons->addWidget(done);
    buttons->addWidget(shutter);
    auto* form = new QFormLayout(this);
    form->addRow(view_);
    form->addRow(tr("Folder"), chooseFolder_);
    form->addRow(tr("Class"), class_);
    form->addRow(buttons);
    showFolder();
    class_->setFocus();
    connect(view_, &CameraView::frameChanged, shutter, [shutter] { shutter->setEnabled(true); });
    connect(shutter, &QPushButton::clicked, this, &CameraDialog::take);
    connect(done, &QPushButton::clicked, this, &QDialog::accept);
    connect(chooseFolder_, &QPushButton::clicked, this, [this] {
        if (Path chosen = askForExisting(*this, tr("Folder for the Pictures"), QFileDialog::Directory);
            !chosen.empty())
            folder_ = std::move(chosen);
        showFolder();
    });
}

void CameraDialog::showFolder() {
    chooseFolder_->setText(
        fontMetrics().elidedText(shortPath(folder_), Qt::ElideMiddle, 440).replace('&', "&&"));
}

void CameraDialog::take() {
    const QString name = class_->currentText().trimmed();
    if (view_->frame().isNull()) return;
    try {
        if (name.startsWith('.') || name.contains('/'))
            throw Error("a class becomes a folder, so its name cannot begin with a dot or hold a slash.");
        const Path home = folder_ / toPath(name);
        std::string stem =
            QDateTime::currentDateTime().toString("'camera'-yyyyMMdd-HHmmss-zzz").toStdString();
        while (std::filesystem::exists(home / (stem + ".jpg"))) stem += '+';
        QBuffer jpeg;
        view_->frame().save(&jpeg, "JPEG", 92);
        makeFolder(home);
        writeFile(home / (stem + ".jpg"), jpeg.data().toStdString());
        setRole(*words_, "muted");
        words_->setText(tr("%1 taken.").arg(text(counted(++taken_, "picture"))));
    } catch (const std::runtime_error& error) {
        setRole(*words_, "error");
        words_->setText(sentence(text(error.what())));
    }
}

}  // namespace espalier::ui
