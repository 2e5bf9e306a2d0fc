// The verdict in words, and beside it the network's score and the baselines', each with its interval.
#pragma once

#include <QFrame>

#include "ui/results/evaluation.h"

class QLabel;
class QPushButton;

namespace espalier::ui {

class VerdictCard : public QFrame {
    Q_OBJECT
public:
    VerdictCard();

    void display(const Verdict& verdict, const Evaluation& evaluation, const QString& occasion);
    /// A button under the verdict, until the next one.
    void offer(const QString& words, std::function<void()> work);
    /// Changes the headline alone.
    void reword(const QString& headline);
    /// In place of a verdict.
    void say(const QString& headline, const QString& explanation = {});

private:
    class Intervals;

    QLabel *occasion_, *headline_, *explanation_;
    Intervals* intervals_;
    QPushButton* next_;
    std::function<void()> work_;
};

}  // namespace espalier::ui
