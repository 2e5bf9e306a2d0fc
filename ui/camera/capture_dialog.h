// Takes pictures or sounds into a folder for each class. It only adds files.
#pragma once

#include <QDialog>
#include <functional>

#include "core/base/types.h"

class QComboBox;
class QLabel;
class QPushButton;

namespace espalier::ui {

/// What a camera and a microphone differ in.
struct Medium {
    QString title, action, advice;
    /// As in "picture", "camera" and ".jpg".
    std::string noun, device, ending;
    /// The dialog owns it.
    QWidget* view;
    /// The file's content. Throws if there is nothing to take.
    std::function<std::string()> take;
};

Medium cameraMedium();

class CaptureDialog : public QDialog {
    Q_OBJECT

public:
    CaptureDialog(QWidget& window, Medium medium, Path folder, const Names& classes);

    const Path& folder() const { return folder_; }
    int taken() const { return taken_; }

private:
    void take();
    void showFolder();

    Medium medium_;
    Path folder_;
    int taken_ = 0;

    QComboBox* class_;
    QPushButton* chooseFolder_;
    QLabel* words_;
};

}  // namespace espalier::ui
