#include "ui/results/forecast_results.h"

#include <QtWidgets>

#include "core/analysis/forecast_fitting.h"
#include "core/data/io/writing.h"
#include "core/data/table/values/dates.h"
#include "core/samples/series_history.h"
#include "core/train/run_folder.h"
#include "ui/common/widgets.h"
#include "ui/common/wording.h"
#include "ui/document/dialogs.h"
#include "ui/plots/time_plot.h"

namespace espalier::ui {
namespace {

/// Its moments are positions on the plot.
void addForecast(TimeFigure& figure, const SeriesForecast& steps) {
    TimeFigure::Trace& line = figure.traces.emplace_back(
        TimeFigure::Trace{.name = QObject::tr("Forecast"), .colour = &theme::Colours::accent});
    // It grows out of the last known value.
    const std::vector<QPointF>& known = figure.traces.front().points;
    if (const auto last = std::ranges::find(known, figure.cursor, &QPointF::x);
        last != known.end() && !std::isnan(last->y()))
        line.points = figure.low = figure.high = {*last};
    for (size_t step = 0; step < steps.values.size(); ++step) {
        line.points.emplace_back(steps.moments[step], steps.values[step]);
        if (steps.low.empty()) continue;
        figure.low.emplace_back(steps.moments[step], steps.low[step]);
        figure.high.emplace_back(steps.moments[step], steps.high[step]);
    }
}

QString bandText(const Schema& schema) {
    const std::optional<Intervals>& intervals = schema.target.calibration.intervals;
    return intervals ? QObject::tr(", with its %1 band").arg(text(intervals->levelText())) : QString();
}

}  // namespace

ForecastResults::ForecastResults(const Document& document)
    : document_(document),
      series_(new QComboBox),
      origin_(new QSlider(Qt::Horizontal)),
      steps_(new QSpinBox),
      refits_(new QCheckBox(tr("Refit on all the data"))),
      save_(button(tr("Save as CSV..."))),
      words_(paragraph()),
      plot_(new TimePlot(tr("The series and its forecast"))),
      errors_(new TimePlot(tr("Error by step"))) {
    series_->setAccessibleName(tr("Series"));
    series_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    series_->setMinimumContentsLength(10);
    origin_->setAccessibleName(tr("Starting point"));
    steps_->setAccessibleName(tr("Steps ahead"));
    steps_->setRange(1, 100'000);
    steps_->setSuffix(tr(" steps"));
    words_->setAccessibleName(tr("What the plot shows"));
    refits_->setToolTip(ui::toolTip(tr("Trains the network anew, on the held-out rows too. That helps where "
                                       "the latest rows differ from the earlier ones.")));
    QPushButton* go = button(tr("Forecast"));
    go->setProperty("primary", true);
    auto* controls = new QHBoxLayout;
    controls->addWidget(series_);
    controls->addWidget(label(tr("From"), "muted"));
    controls->addWidget(origin_, 1);
    controls->addSpacing(12);
    for (QWidget* part : std::array<QWidget*, 4>{steps_, refits_, go, save_}) controls->addWidget(part);
    auto* plots = new QHBoxLayout;
    plots->addWidget(plot_, 2);
    plots->addWidget(errors_, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(4, 8, 4, 0);
    layout->addLayout(controls);
    layout->addWidget(words_);
    layout->addLayout(plots, 1);

    connect(series_, &QComboBox::activated, this, [this] {
        listOrigins();
        future_ ? showFuture() : showOrigin();
    });
    connect(origin_, &QSlider::valueChanged, this, &ForecastResults::showOrigin);
    connect(plot_, &TimePlot::clickedAt, this, [this](double position) {
        origin_->setValue(static_cast<int>(
            std::ranges::lower_bound(origins_, position, {},
                                     [&](int32_t row) { return positionOf(history().slotOf[row]); }) -
            origins_.begin()));
    });
    connect(go, &QPushButton::clicked, this, &ForecastResults::forecast);
    connect(save_, &QPushButton::clicked, this, &ForecastResults::save);
    connect(&job_, &Job::progressed, this,
            [this](double share) { words_->setText(tr("Working it out… %1%").arg(qRound(100 * share))); });
    connect(&job_, &Job::failed, this,
            [this](const QString& message) { words_->setText(sentence(message)); });
}

void ForecastResults::display(std::shared_ptr<const Evaluation> evaluation, int64_t epochs) {
    evaluation_ = std::move(evaluation);
    epochs_ = epochs;
    series_->clear();
    for (const SeriesHistory::OneSeries& one : history().series) series_->addItem(text(one.name));
    series_->setVisible(series_->count() > 1);
    steps_->setValue(static_cast<int>(horizonOf(evaluation_->schema)));
    showErrors();
    listOrigins();
    showOrigin();
}

const SeriesHistory::OneSeries& ForecastResults::series() const {
    return history().series[series_->currentIndex()];
}

double ForecastResults::positionOf(int64_t slot) const {
    return history().moments.empty() ? static_cast<double>(slot - series().first + 1)
                                     : history().moments[slot];
}

TimeFigure ForecastResults::figureAround(int64_t slot, double end) const {
    TimeFigure figure{.across = history().moments.empty() ? tr("Row") : QString(),
                      .up = text(evaluation_->schema.target.name()),
                      .hasDates = !history().moments.empty(),
                      .traces = {{.name = tr("True"), .colour = &theme::Colours::training}}};
    for (int64_t one = series().first; one < series().end; ++one)
        figure.traces[0].points.emplace_back(positionOf(one), history().values[one]);
    const double start = positionOf(
        std::max<int64_t>(series().first, slot - std::max<int64_t>(3 * horizonOf(evaluation_->schema), 40)));
    figure.stretch = QCPRange(start, end + (end - start) / 20);
    figure.cursor = positionOf(slot - 1);
    return figure;
}

void ForecastResults::showErrors() {
    const Outcomes& held = evaluation_->outcomes;
    const int64_t season = evaluation_->samples().timeline.season;
    TimeFigure figure{.across = tr("Steps ahead"), .up = tr("RMSE")};
    const auto add = [&](const QString& name, QColor theme::Colours::* colour, const auto& valueOf) {
        std::vector<QPointF>& points =
            figure.traces.emplace_back(TimeFigure::Trace{.name = name, .colour = colour}).points;
        for (int64_t step = 0; step < held.width; ++step) {
            double squares = 0;
            for (size_t index = 0; index < held.rows.size(); ++index)
                squares += std::pow(valueOf(index, step) - held.truth[index * held.width + step], 2);
            points.emplace_back(step + 1, std::sqrt(squares / static_cast<double>(held.rows.size())));
        }
    };
    const auto repeating = [&](int64_t back) {
        return [&, back](size_t index, int64_t step) {
            return history().repeated(history().slotOf[held.rows[index]], step, back);
        };
    };
    add(tr("Network"), &theme::Colours::accent,
        [&](size_t index, int64_t step) { return held.predicted[index * held.width + step]; });
    add(tr("Last"), &theme::Colours::muted, repeating(0));
    if (season > 0) add(tr("Season"), &theme::Colours::validation, repeating(season));
    errors_->display(std::move(figure));
}

void ForecastResults::listOrigins() {
    // The test set stays unseen until the user asks for it.
    const Dataset& dataset = *evaluation_->dataset;
    origins_ = evaluation_->part == Part::Test ? evaluation_->samples().labelledRows()
                                               : dataset.binding.split.training;
    if (evaluation_->part != Part::Test)
        std::ranges::copy(dataset.binding.split.validation, std::back_inserter(origins_));
    const auto slotOf = [&](int32_t row) { return history().slotOf[row]; };
    std::erase_if(origins_,
                  [&](int32_t row) { return slotOf(row) < series().first || slotOf(row) >= series().end; });
    std::ranges::sort(origins_, {}, slotOf);
    const QSignalBlocker quiet(origin_);
    origin_->setRange(0, std::max(0, static_cast<int>(origins_.size()) - 1));
    origin_->setPageStep(static_cast<int>(horizonOf(evaluation_->schema)));
    origin_->setValue(origin_->maximum());
}

void ForecastResults::showOrigin() {
    future_.reset();
    save_->setEnabled(false);
    if (origins_.empty()) {
        job_.cancel();
        plot_->display(figureAround(series().end, positionOf(series().end - 1)));
        return words_->setText(tr("This series is too short to be scored."));
    }
    job_.start([this, evaluation = evaluation_, row = origins_[origin_->value()]](const OnProgress&) {
        return [this, row, one = outcomesOf(*evaluation->model, evaluation->samples(), {row}, {})] {
            const int32_t slot = history().slotOf[row];
            Numbers positions;
            for (int64_t step = 0; step < one.width; ++step) positions.push_back(positionOf(slot + step));
            TimeFigure figure = figureAround(slot, positions.back());
            addForecast(figure, {{}, positions, one.predicted, one.low, one.high});
            plot_->display(std::move(figure));
            const bool isLearnt =
                &evaluation_->samples() == &evaluation_->dataset->samples &&
                std::ranges::binary_search(evaluation_->dataset->binding.split.training, row);
            words_->setText(tr("The forecast from %1%2. It is off by %3 (RMSE). %4")
                                .arg(history().moments.empty() ? tr("row %1").arg(positions.front())
                                                               : text(dateText(positions.front())),
                                     bandText(evaluation_->schema),
                                     numberText(std::sqrt(one.errors.front()), 3),
                                     isLearnt ? tr("The network was trained on these rows.")
                                              : tr("The network was not trained on it.")));
        };
    });
}

void ForecastResults::forecast() {
    job_.start([this, evaluation = evaluation_, epochs = epochs_, steps = steps_->value(),
                refits = refits_->isChecked()](const OnProgress& onProgress) {
        const Model model = refits
                                ? refitted(*evaluation->model, *evaluation->dataset, epochs, {}, onProgress)
                                : *evaluation->model;
        return [this, future = std::make_shared<const Forecasts>(
                          forecastBeyond(model, evaluation->samples(), steps, {}))] {
            future_ = future;
            save_->setEnabled(true);
            showFuture();
        };
    });
}

void ForecastResults::showFuture() {
    QString words = tr("The forecast after the end of the data%1.").arg(bandText(evaluation_->schema));
    for (const Problem& note : future_->notes) words += ' ' + sentence(text(note.message));
    words_->setText(words);
    const auto found = std::ranges::find(future_->series, series().name, &SeriesForecast::name);
    if (found == future_->series.end())
        return plot_->display(figureAround(series().end, positionOf(series().end - 1)));
    SeriesForecast steps = *found;
    int32_t origin = series().end;
    while (std::isnan(history().values[origin - 1])) --origin;
    while (steps.moments.size() < steps.values.size())
        steps.moments.push_back(positionOf(origin + std::ssize(steps.moments)));
    TimeFigure figure = figureAround(origin, steps.moments.back());
    addForecast(figure, steps);
    plot_->display(std::move(figure));
}

void ForecastResults::save() {
    try {
        const std::string bytes = forecastsCsv(*future_, evaluation_->schema);
        const Path output =
            askToWrite(*window(), document_, tr("Save the Forecast"), "CSV", ".csv", "-forecast");
        if (output.empty()) return;
        writeFile(output, bytes);
        words_->setText(tr("Wrote %1.").arg(shortPath(output)));
    } catch (const Error& error) {
        words_->setText(sentence(text(error.what())));
    }
}

}  // namespace espalier::ui
