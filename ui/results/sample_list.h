// Scored samples, the worst first, each with its picture or its cells.
#pragma once

#include <QFrame>

#include "ui/document/document.h"
#include "ui/plots/picture_wall.h"
#include "ui/results/evaluation.h"

class QLabel;
class QPushButton;
class QTableView;

namespace espalier::ui {

class SampleList : public QFrame {
    Q_OBJECT
public:
    SampleList();

    /// Lets its pictures be relabelled and excluded, where they are the document's.
    void offerLabels(Document& document);

    /// Shows the mistakes or, for numbers, all samples.
    void display(std::shared_ptr<const Scored> evaluation);
    /// Shows all of them, with no title.
    void displayInOrder(std::shared_ptr<const Scored> evaluation);
    /// `chosen` is negative for all the samples of a class.
    void showCell(int label, int chosen);

signals:
    /// `row` is among the samples of what is shown.
    void rowClicked(int row);

private:
    class Model;

    void showWhere(const QString& title, const std::function<bool(int32_t index)>& wanted);
    void list(std::vector<int32_t> indices);

    std::shared_ptr<const Scored> evaluation_;
    Model* model_;
    QLabel* title_;
    QPushButton* back_;
    QTableView* table_;
    Document* document_ = nullptr;
};

}  // namespace espalier::ui
