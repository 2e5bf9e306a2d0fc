// Takes pictures into a folder for each class. It only adds files.
#pragma once

#include <QDialog>

#include "core/base/types.h"

class QComboBox;
class QLabel;
class QPushButton;

namespace espalier::ui {

class CameraView;

class CameraDialog : public QDialog {
    Q_OBJECT

public:
    CameraDialog(QWidget& window, Path folder, const Names& classes);

    const Path& folder() const { return folder_; }
    int taken() const { return taken_; }

private:
    void take();
    void showFolder();

    Path folder_;
    int taken_ = 0;
    CameraView* view_;
    QComboBox* class_;
    QPushButton* chooseFolder_;
    QLabel* words_;
};

}  // namespace espalier::ui
