#include "ui/results/verdict_card.h"

#include <QHBoxLayout>
#include <QPainter>
#include <QPushButton>

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace espalier::ui {

class VerdictCard::Intervals : public QWidget {
public:
    Intervals() {
        setAccessibleName(tr("Scores"));

        setMinimumWidth(340);
    }

    void display(const Verdict& verdict, const Schema& schema) {
        const auto figure = [&](double value) { return text(verdict.figure(value, schema)); };
        heading_ = text(verdict.measure.title) + (schema.metric().higherIsBetter || verdict.measure.isShare
                                                      ? QString()
                                                      : tr(" (lower is better)"));
        const TextRows table = verdict.table(schema);
        aside_ = text(table.front().back());
        setFixedHeight(static_cast<int>(std::max<size_t>(4, table.size())) * kRow);
        lines_.clear();
        QStringList spoken;
        for (const auto& [model, standing] : verdict.standings()) {
            const QString name = text(model);
            const Estimate& estimate = standing.leading;
            lines_.push_back({name, figure(estimate.value),
                              aside_.isEmpty() ? QString() : text(schema.metric().text(standing.score.value)),
                              estimate});
            spoken << tr("%1: %2, from %3 to %4")
                          .arg(name, figure(estimate.value), figure(estimate.low), figure(estimate.high));
        }
        setAccessibleDescription(spoken.join('\n'));
        setToolTip(accessibleDescription());
        update();
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        constexpr int kName = 104, kFigure = 74;
        const theme::Colours& colours = theme::colours();
        const int right = width() - (aside_.isEmpty() ? 8 : kFigure + 8);
        double least = HUGE_VAL, most = -HUGE_VAL;
        for (const Line& line : lines_) {
            least = std::min(least, line.estimate.low);
            most = std::max(most, line.estimate.high);
        }
        const auto xOf = [&](double value) {
            return kName + kFigure + 4 +
                   (right - kName - kFigure - 4) * (most > least ? (value - least) / (most - least) : 0.5);
        };
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(colours.muted);
        QRect row(0, 0, width(), kRow);
        painter.drawText(row.adjusted(kName, 0, 0, 0), Qt::AlignVCenter,
                         tr("%1, with its 95% interval").arg(heading_));
        painter.drawText(row, Qt::AlignVCenter | Qt::AlignRight, aside_);
        for (const Line& line : lines_) {
            row.translate(0, kRow);
            const bool isOurs = &line == lines_.data();
            QFont weighted = font();
            weighted.setWeight(isOurs ? QFont::DemiBold : QFont::Normal);
            painter.setFont(weighted);
            painter.setPen(colours.text);
            painter.drawText(row, Qt::AlignVCenter, line.name);
            painter.drawText(row.adjusted(kName, 0, 0, 0), Qt::AlignVCenter, line.figure);
            painter.drawText(row, Qt::AlignVCenter | Qt::AlignRight, line.aside);
            const double y = row.center().y() + 1;
            painter.setPen(QPen(colours.border, 1));
            painter.drawLine(QLineF(xOf(least), y, xOf(most), y));
            painter.setPen(QPen(isOurs ? colours.accent : colours.faint, 3, Qt::SolidLine, Qt::RoundCap));
            painter.drawLine(QLineF(xOf(line.estimate.low), y, xOf(line.estimate.high), y));
            painter.setBrush(colours.surface);
            painter.drawEllipse(QPointF(xOf(line.estimate.value), y), 4, 4);
        }
    }

private:
    static constexpr int kRow = 22;

    struct Line {
        QString name, figure, aside;
        Estimate estimate;
    };

    QString heading_, aside_;
    std::vector<Line> lines_;
};

VerdictCard::VerdictCard()
    : occasion_(paragraph()),
      headline_(paragraph({}, "title")),
      explanation_(paragraph()),
      intervals_(new Intervals),
      next_(button(QString())) {
    next_->setProperty("fix", true);
    next_->hide();
    connect(next_, &QPushButton::clicked, this, [this] {
        const std::function<void()> work = work_;  // It may replace itself.
        work();
    });
    setObjectName("card");
    setMinimumHeight(116);
    headline_->setAccessibleName(tr("Verdict"));
    auto* words = new QVBoxLayout;
    words->setSpacing(2);
    for (QLabel* line : {occasion_, headline_, explanation_}) words->addWidget(line);
    words->addSpacing(2);
    words->addWidget(next_, 0, Qt::AlignLeft);
    words->addStretch();
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(16, 12, 16, 12);
    layout->setSpacing(24);
    layout->addLayout(words, 1);
    layout->addWidget(intervals_, 1, Qt::AlignTop);
}

void VerdictCard::display(const Verdict& verdict, const Evaluation& evaluation, const QString& occasion) {
    const std::string& change = evaluation.dataset->change;
    say(text(verdict.headline()),
        text(verdict.explanation(evaluation.schema) + (change.empty() ? "" : ' ' + change)));
    occasion_->setText(occasion);
    occasion_->show();
    intervals_->display(verdict, evaluation.schema);
    intervals_->show();
}

void VerdictCard::offer(const QString& words, std::function<void()> work) {
    next_->setText(words);
    next_->setAccessibleName(words);
    next_->show();
    work_ = std::move(work);
}

void VerdictCard::reword(const QString& headline) { headline_->setText(headline); }

void VerdictCard::say(const QString& headline, const QString& explanation) {
    headline_->setText(headline);
    explanation_->setText(explanation);
    occasion_->hide();
    next_->hide();
    intervals_->hide();
}

}  // namespace espalier::ui
