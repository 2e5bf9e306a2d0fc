// The verdict in words, and beside it the network's score and the baselines', each with its interval.
#pragma once

#include <QFrame>

#include "ui/results/evaluation.h"

class QLabel;

namespace espalier::ui {

class VerdictCard : public QFrame {
    Q_OBJECT
public:
    VerdictCard();

    void display(const Verdict& verdict, const Evaluation& evaluation, const QString& occasion);
    /// Changes the headline alone.
    void reword(const QString& headline);
    /// In place of a verdict.
    void say(const QString& headline, const QString& explanation = {});

private:
    class Intervals;

    QLabel *occasion_, *headline_, *explanation_;
    Intervals* intervals_;
};

}  // namespace espalier::ui
