// Some held-out texts with the words that mattered, and the words that tell most in all.
#pragma once

#include <QWidget>

#include "ui/common/job.h"
#include "ui/results/evaluation.h"

class QLabel;

namespace espalier::ui {

class BarList;
class ColouredWords;

class TextWhy : public QWidget {
    Q_OBJECT

public:
    TextWhy();

    void display(std::shared_ptr<const Evaluation> evaluation, const std::string& column);

private:
    QLabel* words_;
    ColouredWords* texts_;
    BarList* telling_;
    Job job_;
};

}  // namespace espalier::ui
