#include "ui/results/anomaly_results.h"

#include <QtWidgets>
#include <unordered_set>

#include "core/analysis/column_shares.h"
#include "core/analysis/recording_maps.h"
#include "core/data/table/values/dates.h"
#include "ui/common/widgets.h"
#include "ui/common/wording.h"
#include "ui/plots/bar_list.h"
#include "ui/plots/time_plot.h"

namespace espalier::ui {

AnomalyResults::AnomalyResults()
    : falseAlarms_(new QDoubleSpinBox),
      words_(paragraph()),
      sample_(paragraph({}, "body")),
      blame_(new QWidget),
      bars_(new BarList(tr("To blame"))),
      plot_(new TimePlot(tr("Scores of the samples"))) {
    falseAlarms_->setAccessibleName(tr("False alarms"));
    falseAlarms_->setDecimals(3);
    falseAlarms_->setRange(0.001, 50);
    falseAlarms_->setSuffix("%");
    falseAlarms_->setStepType(QAbstractSpinBox::AdaptiveDecimalStepType);
    falseAlarms_->setKeyboardTracking(false);
    falseAlarms_->setToolTip(ui::toolTip(tr("The share of normal samples that may lie above the limit.")));
    words_->setAccessibleName(tr("Figures at the limit"));
    sample_->setAccessibleName(tr("The chosen sample"));
    QPushButton* next = button(tr("Next strangest"));
    auto* top = new QHBoxLayout;
    top->addWidget(words_, 1);
    top->addWidget(label(tr("False alarms"), "muted"));
    top->addWidget(falseAlarms_);
    auto* side = new QVBoxLayout(blame_);
    side->setContentsMargins(0, 0, 0, 0);
    side->addWidget(sample_);
    side->addWidget(bars_, 1);
    side->addWidget(next, 0, Qt::AlignLeft);
    blame_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* halves = new QHBoxLayout;
    halves->addWidget(plot_, 5);
    halves->addWidget(blame_, 3);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(4, 8, 4, 0);
    layout->addLayout(top);
    layout->addLayout(halves, 1);

    connect(falseAlarms_, &QDoubleSpinBox::valueChanged, this,
            [this](double perCent) { emit falseAlarmsChosen(perCent / 100); });
    connect(next, &QPushButton::clicked, this, &AnomalyResults::chooseNextStrangest);
    connect(plot_, &TimePlot::clickedAt, this, [this](double position, double value) {
        const QPointF clicked(plot_->xAxis->coordToPixel(position), plot_->yAxis->coordToPixel(value));
        const auto distance = [&](size_t index) {
            return QLineF(
                       clicked,
                       {plot_->xAxis->coordToPixel(positionOf(index)),
                        plot_->yAxis->coordToPixel(std::min(scores_.errors[index], plot_->figure().ceiling))})
                .length();
        };
        if (!scores_.rows.empty())
            choose(std::ranges::min(std::views::iota(size_t{0}, scores_.rows.size()), {}, distance));
    });
    connect(&scorer_, &Job::failed, this, &AnomalyResults::complain);
    connect(&blamer_, &Job::failed, this,
            [this](const QString& message) { sample_->setText(sentence(message)); });
}

void AnomalyResults::complain(const QString& message) { words_->setText(sentence(message)); }

void AnomalyResults::display(std::shared_ptr<const Evaluation> evaluation) {
    evaluation_ = std::move(evaluation);
    blamer_.cancel();
    scores_ = {};
    chosen_.reset();
    const Schema& schema = evaluation_->schema;
    const QSignalBlocker quiet(falseAlarms_);
    falseAlarms_->setValue(100 * evaluation_->model->project.training.options().number("false_alarms"));
    words_->setText(text(schema.task().report(evaluation_->outcomes, schema.target).summary));
    blame_->setVisible(hasColumns(schema) || schema.inputs.front().traits().isRecording);
    scorer_.start([this, evaluation = evaluation_](const OnProgress& onProgress) {
        constexpr size_t kMostEarlier = 100'000;
        const Samples& samples = evaluation->samples();
        // Only a log has a past that is worth showing. The test set stays unseen until the user asks for it.
        Rows rows = evaluation->outcomes.rows;
        if (evaluation->schema.inputs.front().traits().window > 0) {
            const Rows& ranks = samples.timeline.ranks;
            const int32_t first = std::ranges::min(permuted(ranks, rows));
            Rows earlier = samples.labelledRows();
            std::erase_if(earlier, [&](int32_t row) { return ranks[row] >= first; });
            std::ranges::copy(someOf(earlier, kMostEarlier), std::back_inserter(rows));
        }
        if (!samples.timeline.moments.empty()) {
            std::ranges::stable_sort(rows, {}, [&](int32_t row) { return samples.timeline.moments[row]; });
        } else {
            std::ranges::sort(rows);
        }
        return [this, all = outcomesOf(*evaluation->model, samples, rows, {}, {}, onProgress)] {
            scores_ = all;
            plot(false);
            chooseNextStrangest();
        };
    });
}

double AnomalyResults::positionOf(size_t index) const {
    const Numbers& moments = evaluation_->samples().timeline.moments;
    return moments.empty() ? scores_.rows[index] + 1 : moments[scores_.rows[index]];
}

void AnomalyResults::plot(bool keepsStretch) {
    using Style = TimeFigure::Trace::Style;
    const bool hasDates = !evaluation_->samples().timeline.moments.empty();
    TimeFigure figure{.across = hasDates ? QString() : tr("Sample"),
                      .up = tr("Score"),
                      .hasDates = hasDates,
                      .traces = {{tr("Earlier"), {}, Style::Dots, &theme::Colours::faint},
                                 {tr("Held out"), {}, Style::Dots, &theme::Colours::training},
                                 {tr("Labelled as anomaly"), {}, Style::Dots, &theme::Colours::validation},
                                 {{}, {}, Style::Rings, &theme::Colours::text}}};
    const Rows& held = evaluation_->outcomes.rows;
    const std::unordered_set isHeld(held.begin(), held.end());
    for (size_t index = 0; index < scores_.rows.size(); ++index)
        figure
            .traces[scores_.truth[index] == Fault::kPresent ? 2
                    : isHeld.contains(scores_.rows[index])  ? 1
                                                            : 0]
            .points.emplace_back(positionOf(index), scores_.errors[index]);
    if (chosen_) figure.traces[3].points = {{positionOf(*chosen_), scores_.errors[*chosen_]}};
    if (const std::optional<Alarm>& alarm = evaluation_->schema.target.calibration.alarm) {
        figure.limit = alarm->limit;
        const double least = std::ranges::min(scores_.errors);
        if (alarm->limit > least) figure.ceiling = least + 6 * (alarm->limit - least);
        if (std::ranges::max(scores_.errors) > figure.ceiling)
            figure.up = tr("Score, up to %1").arg(numberText(figure.ceiling, 2));
    }
    plot_->display(std::move(figure), keepsStretch);
}

void AnomalyResults::chooseNextStrangest() {
    const Rows worst = worstFirst(scores_);
    if (worst.empty()) return;
    const auto next = chosen_ ? std::ranges::find(worst, static_cast<int32_t>(*chosen_)) + 1 : worst.begin();
    choose(next == worst.end() ? worst.front() : *next);
}

void AnomalyResults::choose(size_t index) {
    chosen_ = index;
    plot(true);
    if (blame_->isHidden()) return;
    const int32_t row = scores_.rows[index];
    const Table* table = evaluation_->table();
    const QString name = !evaluation_->samples().timeline.moments.empty() ? text(dateText(positionOf(index)))
                         : table != nullptr ? text(capitalised(table->nameOf(row)))
                                            : tr("Sample %1").arg(row + 1);
    const bool isRecording = !hasColumns(evaluation_->schema);
    sample_->setText((isRecording ? tr("%1 scores %2. Each channel's share in that:")
                                  : tr("%1 scores %2. What each column adds to a usual score:"))
                         .arg(name, numberText(scores_.errors[index])));
    blamer_.start([this, row, isRecording, evaluation = evaluation_](const OnProgress&) {
        std::vector<BarList::Bar> bars;
        if (isRecording) {
            for (const Importance& channel : channelShares(
                     recordingMaps(*evaluation->model, evaluation->samples(), {row}, {}), evaluation->schema))
                bars.push_back(
                    {text(channel.column), channel.cost, tr("%1%").arg(qRound(100 * channel.cost)), true});
        } else {
            const Numbers shares =
                columnShares(*evaluation->model, *evaluation->dataset, evaluation->samples(), {row}, {}, {})
                    .front()
                    .shares;
            for (const InputVariable& variable : evaluation->schema.inputs.front().variables()) {
                const double share = shares[bars.size()];
                bars.push_back({text(variable.name),
                                std::max(share, 0.0) / std::max(std::ranges::max(shares), 1e-30),
                                numberText(std::round(100 * share) / 100, 3), true});
            }
            std::ranges::stable_sort(bars, std::greater(), &BarList::Bar::share);
        }
        return [this, bars] { bars_->display(bars); };
    });
}

}  // namespace espalier::ui
