// Asks what to predict when a table has been opened with no word of that. The guess holds meanwhile.
#pragma once

#include <QFrame>

#include "ui/document/document.h"

class QComboBox;

namespace espalier::ui {

class TargetQuestion : public QFrame {
    Q_OBJECT
public:
    explicit TargetQuestion(Document& document);

private:
    void refresh();
    void choose();
    void chooseEffort();

    Document& document_;
    QComboBox *columns_, *effort_;
    /// The table that is asked about; empty once it is answered.
    Path asked_;
    QString guess_;
};

}  // namespace espalier::ui
