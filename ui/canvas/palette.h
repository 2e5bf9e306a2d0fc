// The list of layer types to choose from, by family, with a search field.
#pragma once

#include <QFrame>

class QLineEdit;
class QListWidget;

namespace espalier::ui {

class Palette : public QFrame {
    Q_OBJECT
public:
    Palette();

signals:
    void chosen(const QString& type);

private:
    void fill();

    QLineEdit* search_;
    QListWidget* list_;
};

}  // namespace espalier::ui
