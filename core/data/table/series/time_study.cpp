#include "core/data/table/series/time_study.h"

#include <algorithm>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/table/series/calendar.h"

namespace espalier {
namespace {

using Severity = Problem::Severity;

/// A column such as "year" that mostly falls from row to row.
bool runsBackwards(const StudiedColumn& column, const Rows& rows) {
    constexpr std::array<std::string_view, 8> kNames{"year", "date", "time",  "timestamp",
                                                     "day",  "week", "month", "t"};
    if (!column.hasNumbers() || std::ranges::count(kNames, foldCase(column.summary.name)) == 0) return false;
    int64_t falls = 0;
    int64_t rises = 0;
    for (size_t index = 1; index < rows.size(); ++index) {
        falls += column.numbers[rows[index]] < column.numbers[rows[index - 1]] ? 1 : 0;
        rises += column.numbers[rows[index]] > column.numbers[rows[index - 1]] ? 1 : 0;
    }
    return falls > 4 * rises;
}

class TimeStudent {
public:
    TimeStudent(const Table& table, const DataSpec& spec, std::optional<size_t> group, TableStudy& study)
        : table_(table),
          spec_(spec),
          options_(dataSettings("table"), spec.settings),
          study_(study),
          summary_(study.result.summary),
          rows_(study.result.hints.rows),
          time_(findTimeColumns(study.columns)),
          group_(group),
          series_(group) {}

    std::optional<TimeAdvice> studyWindows(const Rows& readable) {
        requireKnownOrder(study_);
        if (!series_) {
            series_ = findSeriesColumn(table_, study_.columns, target(), readable, study_.window);
            if (series_) return TimeAdvice{study_.window, series_};
        }
        TimeOrder order = orderOf(readable);
        requireDates(table_, order, study_);
        order.requireOneRowAtATime();
        study_.spacing = spacingOf(order);
        const Rows afterGaps = order.breakAtGaps(study_.spacing.shortest, study_.spacing.longest);
        const int64_t horizon = options_.integer("horizon"), lead = study_.window + horizon - 1;
        const Rows latest =
            order.latestKnown([&](int32_t row) { return !std::isnan(target().valueAt(row)); }, horizon);
        std::erase_if(rows_, [&](int32_t row) {
            return order.rowsBefore(row) < lead ||
                   (target().isPastAnInput &&
                    (latest[row] < 0 || order.rowsBefore(row) - order.rowsBefore(latest[row]) > lead));
        });
        reportSpacing(afterGaps, order);
        if (const auto ordered = spec_.split.find("ordered");
            ordered != spec_.split.end() && ordered->second == Value(false))
            summary_.report(Severity::Note,
                            "A forecast is always split in order, or it would learn from its own future.");
        holdOutTheLatest(order,
                         fmt::format(" A series' first {} serve only as history.", counted(lead, "row")));
        study_.result.repeatsAreCopies = false;
        if (target().hasNumbers() && study_.targets.size() == 1) noteSeries(order);
        summary_.found["window"] = study_.window;
        return std::nullopt;
    }

    std::optional<TimeAdvice> studyRows() {
        const bool asked = spec_.splitOptions().flag("ordered");
        if (asked) requireKnownOrder(study_);
        const bool dated = time_.date != nullptr && time_.date->complaint.empty() && !study_.targets.empty();
        if (dated && !series_) series_ = findSeriesColumn(table_, study_.columns, target(), rows_, 0);
        const bool alike = dated && areAlikeInTime();
        if (dated && target().hasNumbers() && study_.targets.size() == 1) {
            const TimeOrder order = orderOf(rows_);
            if (alike || (!group_ && !order.firstTie() && keepsABeat(order))) noteSeries(order);
        }
        if (alike && options_.word("window") == "auto" && spec_.split.count("ordered") == (asked ? 1 : 0)) {
            if (const int64_t window = suitableWindow(); window > 0) return TimeAdvice{window, series_};
        }
        // A group that is held out whole is new to the model, whenever its rows are from.
        const bool leaks = alike && !group_ && table_.parts.empty();
        if (asked || (leaks && spec_.version > 1 && !spec_.split.contains("ordered"))) {
            holdOutTheLatest(orderOf(rows_), !alike
                                                 ? ""
                                                 : " Neighbours in time are alike, so the table is a series. "
                                                   "To continue it, choose the task forecast.");
        } else if (leaks) {
            summary_.caution(
                "Rows that are neighbours by {} have much the same {}, and a random split puts them on both "
                "sides, so scores are too good. Hold out the latest rows: turn on data.split.ordered.",
                inQuotes(time_.date->summary.name), inQuotes(target().summary.name));
        }
        return std::nullopt;
    }

private:
    const StudiedColumn& target() const { return study_.columns[study_.targets.front()]; }

    TimeOrder orderOf(const Rows& rows) const {
        const bool bySeries = series_ && (study_.window > 0 || time_.date != nullptr);
        return {table_, rows, bySeries ? readCategories(table_.columns[*series_], rows).codes : Rows(),
                time_.moments()};
    }

    void noteSeries(const TimeOrder& order) {
        summary_.isSeries = true;
        summary_.usualHorizon = usualHorizonOf(spacingOf(order).usual, std::ssize(rows_));
    }

    bool areAlikeInTime() const {
        Rows shuffled = rows_;
        RandomSequence(1).shuffle(shuffled);  // Or the file's order would decide among rows of one date.
        return areNeighboursAlike(orderOf(shuffled), target());
    }

    /// For a table that holds nothing but a series of numbers. 0 for any other.
    int64_t suitableWindow() const {
        constexpr int64_t kShortest = 8, kLongestSeason = 200;
        for (const StudiedColumn& column : study_.columns) {
            if (column.summary.role == ColumnSummary::Role::Input && &column != time_.date &&
                &column != time_.clock && (!series_ || &column != &study_.columns[*series_]))
                return 0;
        }
        const TimeOrder order = orderOf(rows_);
        const Spacing spacing = spacingOf(order);
        if (!target().hasNumbers() || order.firstTie() || !order.undated().empty() ||
            spacing.longest > 8 * spacing.shortest || options_.word("target_scale") == "log")
            return 0;
        int64_t longest = 0;
        for (const int32_t row : rows_) longest = std::max<int64_t>(longest, order.rowsBefore(row) + 1);
        const int64_t season = findSeason(order, [&](int32_t row) { return target().valueAt(row); });
        // A step more than a season shows how that season has changed since.
        const int64_t seasons = season > kLongestSeason ? 28
                                : 20 * season < longest ? 2 * season + 1
                                                        : season + 1;
        return std::min(std::max(kShortest, seasons), longest / 4);
    }

    void reportSpacing(const Rows& afterGaps, const TimeOrder& order) const {
        if (!afterGaps.empty()) {
            summary_.report(Severity::Warning,
                            "The series has {}, before {}. No window reaches across one, so the rows that "
                            "follow serve only as history.{}",
                            counted(std::ssize(afterGaps), "gap"), table_.namesOf(afterGaps),
                            order.remarkOnClocks(afterGaps));
        }
        const auto [usual, shortest, longest] = study_.spacing;
        const bool skipsWeekends = usual == 1 && longest <= 6;
        if (longest > 4 * shortest && !skipsWeekends) {
            summary_.report(Severity::Warning,
                            "The series has many gaps: its rows are from {} to {} days apart, and a window "
                            "takes them as evenly spaced.",
                            figureText(shortest * 1.5, 2), figureText(longest / 1.5, 2));
        }
    }

    void holdOutTheLatest(const TimeOrder& order, const std::string& more) {
        espalier::holdOutTheLatest(
            order,
            series_ && (study_.window > 0 || time_.date != nullptr) ? table_.columns[*series_].name : "",
            more, study_);
    }

    const Table& table_;
    const DataSpec& spec_;
    Settings options_;
    TableStudy& study_;
    DataSummary& summary_;
    Rows& rows_;
    TimeColumns time_;
    std::optional<size_t> group_, series_;
};

}  // namespace

std::optional<TimeAdvice> studyTime(const Table& table, const DataSpec& spec, const Rows& readable,
                                    std::optional<size_t> group, TableStudy& study) {
    TimeStudent student(table, spec, group, study);
    return study.window > 0 ? student.studyWindows(readable) : student.studyRows();
}

void requireKnownOrder(const TableStudy& study) {
    const StudiedColumn* date = findTimeColumns(study.columns).date;
    if (date != nullptr && !date->complaint.empty()) throw Error("{}", date->complaint);
    for (const StudiedColumn& column : study.columns) {
        if (date == nullptr && runsBackwards(column, study.result.hints.rows))
            throw Error("by {}, the newest rows come first. Sort the table from old to new.",
                        inQuotes(column.summary.name));
    }
}

void requireDates(const Table& table, const TimeOrder& order, const TableStudy& study) {
    if (!order.undated().empty())
        throw Error(
            "{} has no date, so it has no place in the series. Fill it in.",
            table.nameOf(order.undated().front(), *findTimeColumns(study.columns).date->numbers.column));
}

void holdOutTheLatest(const TimeOrder& order, const std::string& seriesColumn, const std::string& more,
                      TableStudy& study) {
    const TimeColumns time = findTimeColumns(study.columns);
    if (time.date != nullptr) study.time = time.date->summary.name;
    if (time.clock != nullptr) study.clock = time.clock->summary.name;
    study.series = seriesColumn;
    SplitHints& hints = study.result.hints;
    hints.rows = order.sorted(hints.rows);
    hints.strata.clear();
    study.ordered = hints.ordered = true;
    study.result.summary.report(Severity::Note, "The last rows {} are held out.{}",
                                study.time.empty() ? "of the file" : "by " + inQuotes(study.time), more);
}

}  // namespace espalier
