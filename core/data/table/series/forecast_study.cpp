#include "core/data/table/series/forecast_study.h"

#include <algorithm>

#include "core/base/moments.h"
#include "core/data/table/series/calendar.h"
#include "core/data/table/series/grid.h"
#include "core/inputs/window_scaling.h"

namespace espalier {
namespace {

/// Whole seasons and one step more, which shows how the season has changed since. Each row of the window has
/// a weight for each step, so the window grows with the data.
int64_t suitableWindow(int64_t season, int64_t steps, int64_t longest, int64_t rows) {
    constexpr int64_t kUsualMost = 400, kMostSeasons = 14;
    const int64_t affordable = std::min(rows / 16, std::max(kUsualMost, 2 * steps)),
                  room = std::max<int64_t>(2, (longest - 3 * steps) / 3);
    if (season == 0 || season + 1 > std::min<int64_t>(room, 1000))
        return std::min(room, std::clamp<int64_t>(affordable, 8, std::max<int64_t>(168, 2 * steps)));
    const int64_t wanted = std::clamp<int64_t>(affordable / season, season > kUsualMost / 2 ? 1 : 2,
                                               std::max(kMostSeasons, 2 * steps / season));
    return std::min(wanted, (room - 1) / season) * season + 1;
}

class ForecastStudent {
public:
    ForecastStudent(const Table& table, const DataSpec& spec, Rows readable, std::optional<size_t> series,
                    TableStudy& study)
        : table_(table),
          spec_(spec),
          options_(dataSettings("table"), spec.settings),
          study_(study),
          summary_(study.result.summary),
          target_(study.columns[study.targets.front()]),
          readable_(std::move(readable)),
          series_(series),
          plan_{.steps = options_.integer("horizon")} {}

    void run() {
        keepLatestSpacing();
        const TimeOrder order = orderOf(readable_);
        requireDates(table_, order, study_);
        order.requireOneRowAtATime();
        findRhythm(order);
        const auto valueOf = [&](int32_t row) { return target_.valueAt(row); };
        constexpr int64_t kLongestGapForSeasons = 400;
        plan_.season = order.hasDates() ? findSeason(gridOf(table_, order, study_.spacing, plan_.timetable,
                                                            kLongestGapForSeasons, valueOf),
                                                     meanStepOf(order), plan_.timetable)
                                        : findSeason(order, valueOf);
        chooseWindow(order);
        const SeriesHistory grid =
            gridOf(table_, order, study_.spacing, plan_.timetable, study_.window + plan_.steps, valueOf);
        findKnownColumns(grid);
        const Origins origins(grid, study_.window, plan_.steps);
        SplitHints& hints = study_.result.hints;
        std::erase_if(hints.rows, [&](int32_t row) {
            return grid.slotOf[row] < 0 || !origins.canBeScored(grid.slotOf[row]);
        });
        requireEnough(grid);
        describe(grid, order);
        holdOutTheLatest(order, series_ ? table_.columns[*series_].name : "",
                         " No forecast in training reaches into them.", study_);
        for (const int32_t row : hints.rows) {
            const int64_t last = grid.slotOf[row] + plan_.steps - 1;
            const double end = order.hasDates()
                                   ? grid.moments[last]
                                   : order.momentOf(*std::find_if(grid.rows.begin() + last, grid.rows.end(),
                                                                  [](int32_t other) { return other >= 0; }));
            hints.clearFrom.push_back(static_cast<int32_t>(
                std::ranges::upper_bound(hints.rows, end, {},
                                         [&](int32_t other) { return order.momentOf(other); }) -
                hints.rows.begin()));
        }
        fitSpread(grid);
        study_.forecasting = plan_;
        study_.result.repeatsAreCopies = false;
        summary_.found["window"] = study_.window;
        summary_.isSeries = true;
        summary_.usualHorizon = usualHorizonOf(study_.spacing.usual, longest_);
    }

private:
    TimeOrder orderOf(const Rows& rows) const {
        return {table_, rows, series_ ? readCategories(table_.columns[*series_], rows).codes : Rows(),
                findTimeColumns(study_.columns).moments()};
    }

    /// Forecasts go on at the spacing that the series ends with.
    void keepLatestSpacing() {
        const TimeOrder order = orderOf(readable_);
        Rows rows = order.sorted(order.sequence());
        std::erase_if(rows, [&](int32_t row) { return order.rowsBefore(row) == 0; });
        if (!order.hasDates() || rows.size() < 20 || order.firstTie()) return;
        Numbers steps;
        for (const int32_t row : rows)
            steps.push_back(order.momentOf(row) - order.momentOf(order.earlier(row, 1)));
        const auto stretch = std::min<ptrdiff_t>(std::ssize(steps) / 2, 50);
        const auto usualBefore = [&](ptrdiff_t end) {
            return spacingOf(Numbers(steps.begin() + end - stretch, steps.begin() + end)).usual;
        };
        const double latest = usualBefore(std::ssize(steps));
        const auto differs = [&](double step) { return step > 1.4 * latest || step < latest / 1.4; };
        for (ptrdiff_t end = std::ssize(steps); end >= stretch; end -= stretch / 2) {
            const double earlier = usualBefore(end);
            if (!differs(earlier) || !differs(spacingOf(Numbers(steps.begin(), steps.begin() + end)).usual))
                continue;
            while (!differs(steps[end - 1])) --end;
            while (end + 1 < std::ssize(steps) && differs(steps[end])) ++end;
            const double start = order.momentOf(rows[end - 1]);
            mixture_ = fmt::format("The rows are {} apart up to {}, and {} apart after it.",
                                   stepText(earlier), table_.nameOf(rows[end - 1]), stepText(latest));
            summary_.report(Problem::Severity::Warning,
                            "{} Only the later ones are used. To use all, save the series at one spacing.",
                            mixture_);
            std::erase_if(readable_, [&](int32_t row) {
                return order.rowsBefore(row) >= 0 && order.momentOf(row) < start;
            });
            return;
        }
    }

    /// Where rows keep a beat, each beat without one is a gap, however many there are.
    void findRhythm(const TimeOrder& order) {
        Spacing& spacing = study_.spacing = spacingOf(order);
        if (spacing.usual <= 0) return;
        const Numbers steps = order.steps();
        const auto isOnTheBeat = [&](double step) {
            return step > spacing.usual / 2 &&
                   std::abs(std::remainder(step, spacing.usual)) < spacing.usual / 4;
        };
        if (10 * std::ranges::count_if(steps, isOnTheBeat) >= 9 * std::ssize(steps))
            spacing.longest = 1.5 * spacing.usual;
        Numbers moments;
        moments.reserve(order.sequence().size());
        for (const int32_t row : order.sequence()) moments.push_back(order.momentOf(row));
        plan_.timetable = findTimetable(moments, spacing.usual);
        if (plan_.timetable) spacing.longest = 1.5 * spacing.usual;
    }

    /// Months differ in length, and halves of months more so.
    double meanStepOf(const TimeOrder& order) const {
        RunningMoments steps;
        for (const double step : order.steps()) {
            if (step <= study_.spacing.longest) steps.add(step);
        }
        return steps.moments().mean;
    }

    void chooseWindow(const TimeOrder& order) {
        int64_t longest = 0;
        for (const int32_t row : readable_) {
            if (!std::isnan(target_.valueAt(row)))
                longest = std::max<int64_t>(longest, order.rowsBefore(row) + 1);
        }
        longest_ = longest;
        const bool isChosen = options_.word("window").empty() && options_.integer("window") > 0;
        study_.window = isChosen ? options_.integer("window")
                                 : suitableWindow(plan_.season, plan_.steps, longest, std::ssize(readable_));
    }

    /// A column that goes on past the target's last value must be known in advance.
    void findKnownColumns(const SeriesHistory& grid) {
        Rows ahead;
        for (const SeriesHistory::OneSeries& series : grid.series) {
            for (int32_t slot = series.end - 1; slot >= series.first && std::isnan(grid.values[slot]);
                 --slot) {
                if (grid.rows[slot] >= 0) ahead.push_back(grid.rows[slot]);
            }
        }
        const TimeColumns time = findTimeColumns(study_.columns);
        const bool plansAhead =
            std::ssize(ahead) >= std::max<int64_t>(2, plan_.steps) * std::ssize(grid.series);
        Names others;
        for (StudiedColumn& column : study_.columns) {
            if (column.summary.role != ColumnSummary::Role::Input || column.numbers.dates ||
                &column == time.clock) {
                column.isKnownAhead = false;
                continue;
            }
            const auto chosen = spec_.columns.find(column.summary.name);
            const bool isOpen = chosen == spec_.columns.end() ||
                                Settings(columnSettings(), chosen->second).word("role") == "auto";
            if (isOpen && plansAhead &&
                std::ranges::none_of(ahead, [&](int32_t row) { return std::isnan(column.valueAt(row)); }))
                column.isKnownAhead = true;
            (column.isKnownAhead ? plan_.known : others).push_back(column.summary.name);
        }
        if (!plan_.known.empty())
            summary_.report(Problem::Severity::Note,
                            "Known in advance, and so read for the steps ahead too: {}. If one was only "
                            "measured at the time, set its role to \"input\".",
                            listed(plan_.known));
        if (!others.empty())
            summary_.report(Problem::Severity::Note,
                            "Only the past is read of {}. If one is known in advance, such as a planned "
                            "price, set its role to \"known\".",
                            listed(others));
    }

    void requireEnough(const SeriesHistory& grid) const {
        constexpr double kFewestToLearnFrom = 5;
        const Settings split = spec_.splitOptions();
        const double validation = split.number("validation"),
                     test = spec_.testPath.empty() ? split.number("test") : 0;
        const int64_t parts = (validation > 0 ? 1 : 0) + (test > 0 ? 1 : 0);
        const auto lost = static_cast<double>(parts * (plan_.steps - 1) * std::ssize(grid.series));
        if (static_cast<double>(study_.result.hints.rows.size()) * (1 - validation - test) - lost >=
            kFewestToLearnFrom)
            return;
        const bool isPatchy =
            2 * std::ssize(study_.result.hints.rows) < longest_ - study_.window - plan_.steps;
        throw Error(
            "{}the series is too {} to learn and score a forecast of {} from a window of {}: it has {}. {}",
            mixture_.empty() ? "" : mixture_ + " So ", isPatchy ? "full of gaps" : "short",
            counted(plan_.steps, "step"), study_.window, counted(longest_, "value"),
            isPatchy        ? "Fill them, choose a shorter window, or save it with longer steps of time."
            : longest_ < 20 ? "Bring more."
                            : fmt::format("Forecast at most {}, or bring more.",
                                          counted(std::min(plan_.steps - 1, longest_ / 7), "step")));
    }

    void describe(const SeriesHistory& grid, const TimeOrder& order) const {
        const std::string spacing =
            order.hasDates() ? fmt::format("The rows are {} apart{}", stepText(study_.spacing.usual),
                                           plan_.timetable ? ", but for times that are always skipped" : "")
                             : "The rows have no dates, and are taken in the file's order";
        summary_.report(Problem::Severity::Note,
                        "{}{}, with {}. Each forecast reads the last {}, and gives the next {}.", spacing,
                        series_ ? fmt::format(", in {} series", grid.series.size()) : "",
                        plan_.season > 0 ? "a season of " + counted(plan_.season, "row") : "no season",
                        counted(study_.window, "row"), plan_.steps);
        Rows afterGaps;
        for (size_t slot = 1; slot < grid.rows.size(); ++slot) {
            if (grid.rows[slot - 1] < 0 && grid.rows[slot] >= 0) afterGaps.push_back(grid.rows[slot]);
        }
        if (!afterGaps.empty())
            summary_.report(Problem::Severity::Warning,
                            "The series has {}, before {}. In a window, the last value stands in for the "
                            "missing rows. As a truth, up to three in a row are interpolated.{}",
                            counted(std::ssize(afterGaps), "gap"), table_.namesOf(afterGaps),
                            order.remarkOnClocks(afterGaps));
    }

    /// On the earlier half of the windows, which training has under any usual split.
    void fitSpread(const SeriesHistory& grid) {
        const Rows& rows = study_.result.hints.rows;
        Numbers deviations, changes, ratios;
        for (const int32_t row : someOf({rows.begin(), rows.begin() + divideUp(std::ssize(rows), 2)}, 1000)) {
            RunningMoments values, steps;
            for (int64_t slot = grid.slotOf[row] - study_.window; slot < grid.slotOf[row]; ++slot) {
                values.add(grid.values[slot]);
                if (slot > grid.slotOf[row] - study_.window)
                    steps.add(grid.values[slot] - grid.values[slot - 1]);
            }
            deviations.push_back(values.moments().deviation);
            changes.push_back(std::hypot(steps.moments().mean, steps.moments().deviation));
            if (changes.back() > 0) ratios.push_back(deviations.back() / changes.back());
        }
        std::ranges::sort(ratios);
        if (!ratios.empty()) plan_.roughness = ratios[ratios.size() / 2];
        Numbers spreads(deviations.size());
        for (size_t index = 0; index < spreads.size(); ++index)
            spreads[index] = spreadOfWindow(deviations[index], changes[index], plan_.roughness);
        std::ranges::sort(spreads);
        const double least =
            std::max(0.3 * spreads[spreads.size() / 10], 0.02 * std::reduce(spreads.begin(), spreads.end()) /
                                                             static_cast<double>(spreads.size()));
        plan_.leastSpread = least > 0 ? least : momentsOf(target_.numbers, readable_).deviation;
    }

    const Table& table_;
    const DataSpec& spec_;
    Settings options_;
    TableStudy& study_;
    DataSummary& summary_;
    const StudiedColumn& target_;
    Rows readable_;
    std::optional<size_t> series_;
    Forecasting plan_;
    /// The most rows that one series has, up to its last value.
    int64_t longest_ = 0;
    /// A sentence on two spacings, if the table has them.
    std::string mixture_;
};

}  // namespace

std::optional<TimeAdvice> studyForecast(const Table& table, const DataSpec& spec, const Rows& readable,
                                        std::optional<size_t> group, TableStudy& study) {
    requireKnownOrder(study);
    if (!group) {
        const std::optional<size_t> series =
            findSeriesColumn(table, study.columns, study.columns[study.targets.front()], readable, 1);
        if (series) return TimeAdvice{study.window, series};
    }
    ForecastStudent(table, spec, readable, group, study).run();
    return std::nullopt;
}

}  // namespace espalier
