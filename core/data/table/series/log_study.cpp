#include "core/data/table/series/log_study.h"

#include <algorithm>

#include "core/data/table/series/calendar.h"
#include "core/data/table/series/series.h"

namespace espalier {

bool countsTime(const StudiedColumn& column, const Rows& rows) {
    if (!column.hasNumbers() || !isNamedLikeTime(column.summary.name)) return false;
    // It may start again with each of several logs.
    size_t falls = 0;
    for (size_t index = 1; index < rows.size(); ++index)
        falls += column.numbers[rows[index]] < column.numbers[rows[index - 1]] ? 1 : 0;
    return 20 * falls < rows.size();
}

std::optional<TimeAdvice> studyLog(const Table& table, const DataSpec& spec, const Rows& readable,
                                   std::optional<size_t> group, TableStudy& study) {
    constexpr int64_t kUsualWindow = 24;
    const Numbers moments = findTimeColumns(study.columns).moments();
    const auto isMeasured = [](const StudiedColumn& column) {
        return column.summary.role == ColumnSummary::Role::Input && column.hasNumbers();
    };
    const auto first = std::ranges::find_if(study.columns, isMeasured);
    const bool isTimed =
        !moments.empty() || std::ranges::any_of(study.columns, [&](const StudiedColumn& column) {
            return countsTime(column, readable);
        });
    if (study.window == 0 &&
        (!isTimed || first == study.columns.end() || spec.options().word("window") != "auto"))
        return std::nullopt;

    std::optional<size_t> series = group;
    if (!series && first != study.columns.end())
        series = findSeriesColumn(table, study.columns, *first, readable, moments.empty() ? kUsualWindow : 0);
    TimeOrder order(table, readable, series ? readCategories(table.columns[*series], readable).codes : Rows(),
                    moments);
    if (study.window == 0) {
        const auto isSmooth = [&](const StudiedColumn& column) {
            return isMeasured(column) && areNeighboursAlike(order, column);
        };
        const auto windows = std::ranges::count_if(
            readable, [&](int32_t row) { return order.rowsBefore(row) >= kUsualWindow; });
        // Events, such as payments, come at any time, and are each judged alone.
        const bool isLog = windows >= 4 * kUsualWindow && 2 * windows > std::ssize(readable) &&
                           (keepsABeat(order) || std::ranges::any_of(study.columns, isSmooth));
        return isLog ? std::optional(TimeAdvice{kUsualWindow, series}) : std::nullopt;
    }
    if (series != group) return TimeAdvice{study.window, series};

    requireKnownOrder(study);
    requireDates(table, order, study);
    // A logger may skip a row, or write two within one tick of its clock. Only a pause as long as a window
    // breaks it.
    Spacing& spacing = study.spacing = spacingOf(order);
    spacing = {spacing.usual, 0,
               std::max(spacing.longest, spacing.usual * static_cast<double>(study.window))};
    const Rows afterGaps = order.breakAtGaps(spacing.shortest, spacing.longest);
    DataSummary& summary = study.result.summary;
    if (!afterGaps.empty())
        summary.report(Problem::Severity::Warning, "The log has {}, before {}. No window reaches across one.",
                       counted(std::ssize(afterGaps), "pause"), table.namesOf(afterGaps));

    SplitHints& hints = study.result.hints;
    std::erase_if(hints.rows, [&](int32_t row) { return order.rowsBefore(row) + 1 < study.window; });
    if (hints.rows.size() < 10)
        throw Error("the log is too short for windows of {}. Bring more rows, or choose a shorter window.",
                    counted(study.window, "row"));
    std::vector<bool> isFault(table.rows());
    for (const int32_t row : std::exchange(hints.untrainable, {})) isFault[row] = true;
    const Rows latest = order.latestKnown([&](int32_t row) { return isFault[row]; }, 0);
    std::ranges::copy_if(hints.rows, std::back_inserter(hints.untrainable), [&](int32_t row) {
        return latest[row] >= 0 && order.rowsBefore(row) - order.rowsBefore(latest[row]) < study.window;
    });
    summary.report(
        Problem::Severity::Note,
        "The table is read as a log{}: each row is scored together with the {} before it. To score each row "
        "alone, set the window to 0.",
        spacing.usual > 0 ? fmt::format(" of rows that are {} apart", stepText(spacing.usual)) : "",
        study.window - 1);
    holdOutTheLatest(order, series ? table.columns[*series].name : "", {}, study);
    study.result.repeatsAreCopies = false;
    summary.found["window"] = study.window;
    return std::nullopt;
}

}  // namespace espalier
