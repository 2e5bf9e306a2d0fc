// A table's cells under a heading for each column: its kind, its role, a histogram and what is missing.
// Only the cells on screen are ever turned into text.
#pragma once

#include <QTableView>

#include "ui/document/document.h"

namespace espalier::ui {

class CellTable : public QTableView {
    Q_OBJECT
public:
    CellTable();

    void display(const LoadedData& loaded);
    /// Empty if no column is current.
    std::string currentColumnName() const;
    Rows selectedSamples() const;

signals:
    void choiceChanged();

private:
    class Model;
    class Heading;

    Model* model_;
};

}  // namespace espalier::ui
