#include "core/data/table/table_study.h"

#include <algorithm>
#include <bit>

#include "core/data/images/picture.h"
#include "core/data/parallel.h"
#include "core/data/table/column_audit.h"
#include "core/data/table/time_order.h"
#include "core/graph/random.h"
#include "core/layers/wording.h"

namespace espalier {
namespace {

using Kind = ColumnSummary::Kind;
using Role = ColumnSummary::Role;
using Severity = Problem::Severity;

constexpr const char* kNumbersTheRows = "it numbers the rows";

/// Whether two of a row's numbers, or its only one, are the sums of their columns.
bool addsUpTheRowsAbove(const Table& table, int32_t row) {
    constexpr int32_t kLongestTotalledTable = 200'000;
    int sums = 0;
    int numbers = 0;
    for (const Column& column :
         row <= kLongestTotalledTable ? std::span(table.columns) : std::span<const Column>()) {
        if (column[row].isWord()) continue;
        ++numbers;
        double sum = 0;
        double largest = 0;
        for (int32_t above = 0; above < row; ++above) {
            if (column[above].isWord()) continue;
            sum += column[above].value;
            largest = std::max(largest, std::abs(column[above].value));
        }
        sums +=
            std::abs(sum) > 2 * largest && std::abs(column[row].value - sum) <= 1e-3 * std::abs(sum) ? 1 : 0;
    }
    return sums >= std::clamp(numbers, 1, 2);
}

/// A column such as "year" that mostly falls from row to row.
bool runsBackwards(const StudiedColumn& column, const Rows& rows) {
    constexpr std::array<std::string_view, 8> kNames{"year", "date", "time",  "timestamp",
                                                     "day",  "week", "month", "t"};
    if (!column.hasNumbers() || std::ranges::count(kNames, foldCase(column.summary.name)) == 0) return false;
    int64_t falls = 0;
    int64_t rises = 0;
    for (size_t place = 1; place < rows.size(); ++place) {
        falls += column.numbers[rows[place]] < column.numbers[rows[place - 1]] ? 1 : 0;
        rises += column.numbers[rows[place]] > column.numbers[rows[place - 1]] ? 1 : 0;
    }
    return falls > 4 * rises;
}

/// A total, or a note in one cell of a wide table.
bool isFooter(const Table& table, int32_t row) {
    const auto isFilled = [&](const Column& column) { return !column.isEmptyAt(row); };
    const auto first = std::ranges::find_if(table.columns, isFilled);
    if (first == table.columns.end() ||
        (table.columns.size() > 2 && std::ranges::count_if(table.columns, isFilled) == 1))
        return true;
    if (addsUpTheRowsAbove(table, row)) return true;
    const std::string word = first->text(row);
    if (!isTotal(word) && foldCase(word) != "mean" && foldCase(word) != "average") return false;
    for (int32_t above = 0; above < row; ++above) {
        if ((*first)[above].isWord() && first->words()[(*first)[above].word()] == word) return false;
    }
    return true;
}

class Student {
public:
    Student(const Table& table, const Reading& reading)
        : table_(table),
          reading_(reading),
          spec_(reading.spec),
          finder_(table),
          reader_(table, spec_, true),
          choices_(table.columns.size()),
          window_(Settings(dataSettings("table"), spec_.settings).integer("window")) {}

    TableStudy run() {
        summary() = {.samples = table_.rows(), .problems = table_.notes};
        study_.windowed = window_ > 0;
        readChoices();
        chooseRows();
        const Rows readable = rows();
        std::vector<StudiedColumn> targets =
            studyTargets(table_, study_.targets, reader_, spec_, study_.result);
        study_.columns.resize(table_.columns.size());
        for (size_t place = 0; place < targets.size(); ++place)
            study_.columns[study_.targets[place]] = std::move(targets[place]);
        // A window also reads rows that have no target.
        studyInputs(window_ > 0 ? readable : rows());
        for (const StudiedColumn& column : study_.columns) summary().columns.push_back(column.summary);
        noteSettings();
        if (firstError(summary().problems) != nullptr) return std::move(study_);
        if (!group_) group_ = repeatingId_;
        if (window_ > 0 || spec_.splitOptions().flag("ordered")) orderInTime(readable);
        if (window_ == 0) findRowsThatBelongTogether();
        auditColumns(table_, study_, choices_);
        return std::move(study_);
    }

private:
    DataSummary& summary() { return study_.result.summary; }
    Rows& rows() { return study_.result.hints.rows; }
    Settings choices(size_t place) const { return {columnSettings(), choices_[place]}; }
    static bool isInput(const StudiedColumn& column) { return column.summary.role == Role::Input; }

    void readChoices() {
        summary().attempt("data.target", [&] {
            for (const std::string& name : spec_.targets) {
                const size_t place = finder_.require(name);
                if (std::ranges::count(study_.targets, place) > 0)
                    throw Error("it names {} twice.", inQuotes(name));
                study_.targets.push_back(place);
            }
        });
        if (study_.targets.empty()) study_.targets = {table_.columns.size() - 1};
        summary().attempt("data.split.group", [&] {
            if (!spec_.group.empty()) group_ = finder_.require(spec_.group);
        });
        for (const auto& entry : spec_.columns)
            summary().attempt("data.columns", [&] { choices_[finder_.require(entry.first)] = entry.second; });
    }

    void chooseRows() {
        rows() = rowsAboveFooter(table_);
        const Rows kept = withoutExcluded(table_, allRows(table_.rows()), reading_);
        const auto footer = std::ranges::lower_bound(kept, std::ssize(rows()));
        for (auto row = footer; row != kept.end(); ++row)
            summary().report(Severity::Warning, "{} is a total or a note, not a sample, and is left out.",
                             capitalised(table_.nameOf(*row)));
        rows().assign(kept.begin(), footer);
    }

    std::string reasonToIgnore(size_t place, const StudiedColumn& column) {
        constexpr int64_t kFewestGroups = 5;
        if (group_ == place) return window_ > 0 ? "it tells the series apart" : "it groups the split";
        if (column.present == 0) return "it is empty";
        if (column.summary.kind == Kind::Date) return column.numbers.strays.empty() ? column.complaint : "";
        // An array's columns all count, as whoever runs the exported model will pass them all.
        if (table_.naming == Table::Naming::Index) return {};
        const bool id = namedLikeId(column.summary.name) && column.whole && column.distinct >= kFewestGroups;
        const bool uniqueCode = column.summary.kind == Kind::Text && column.distinct == column.present;
        if (!column.categories.names.empty() && isPictureName(column.categories.names.front())) {
            summary().report(
                Severity::Warning,
                "The column {} names pictures, such as {}, but the table is read without them. To learn from "
                "them, put the table in the folder where those paths start.",
                inQuotes(column.summary.name), inQuotes(column.categories.names.front()));
        }
        if (id || uniqueCode || holdsRowNumbers(column)) {
            study_.idColumns.push_back(column.summary.name);
            // Of several ids that repeat, the coarsest is the safest to split by.
            if (column.distinct < column.present &&
                (!repeatingId_ || column.distinct < study_.columns[*repeatingId_].distinct))
                repeatingId_ = place;
            if (column.complaint.empty()) return id || !column.hasNumbers() ? "it is an id" : kNumbersTheRows;
        }
        if (column.summary.kind != Kind::Text) return {};
        return column.complaint.empty() ? "it is free text" : "it mixes values and text: " + column.complaint;
    }

    void studyInputs(const Rows& used) {
        std::vector<size_t> places;
        for (size_t place = 0; place < table_.columns.size(); ++place) {
            if (study_.columns[place].summary.role != Role::Target) places.push_back(place);
        }
        forEachInParallel(std::ssize(places), [&](int64_t turn) {
            const size_t place = places[turn];
            study_.columns[place] =
                studyColumn(table_.columns[place], used, reader_, choices(place).word("kind"));
        });
        for (const size_t place : places) {
            StudiedColumn& column = study_.columns[place];
            const std::string_view role = choices(place).word("role");
            if (role == "auto") column.summary.reason = reasonToIgnore(place, column);
            if (role == "ignored" || !column.summary.reason.empty() || column.present == 0) {
                column.summary.role = Role::Ignored;
            } else if (column.summary.kind == Kind::Text) {
                column.summary.kind = Kind::Category;
            }
        }
        if (window_ == 0) requireInputs();
        reportInputs();
    }

    void requireInputs() {
        if (std::ranges::any_of(study_.columns, isInput)) return;
        // With nothing else to go by, 1, 2, 3, ... is the x of a curve.
        for (StudiedColumn& column : study_.columns) {
            if (column.summary.reason != kNumbersTheRows) continue;
            column.summary.role = Role::Input;
            column.summary.reason.clear();
        }
        if (study_.columns.size() == 1) {
            summary().report(Severity::Error,
                             "it has only one column. Separate cells with commas, semicolons, tabs, bars or "
                             "blanks; or, to forecast a series, set data.window (--window).");
        } else if (std::ranges::none_of(study_.columns, isInput)) {
            std::string reasons;
            for (const StudiedColumn& column : study_.columns) {
                if (reasons.empty() && !column.summary.reason.empty())
                    reasons = fmt::format(" ({} is ignored: {})", inQuotes(column.summary.name),
                                          column.summary.reason);
            }
            summary().report(Severity::Error,
                             "no column is left to learn from{}. Set a column's role to \"input\" under "
                             "data.columns; or, if one names pictures, check that they are where it says.",
                             reasons);
        }
    }

    void reportInputs() {
        for (const StudiedColumn& column : study_.columns) {
            const std::string& reason = column.summary.reason;
            const std::string name = inQuotes(column.summary.name);
            if (!reason.empty()) {
                summary().report(column.complaint.empty() ? Severity::Note : Severity::Warning,
                                 "The column {} is ignored: {}{}", name, reason,
                                 reason.ends_with('.') ? "" : ".");
            } else if (isInput(column) && column.hasNumbers() && !column.complaint.empty()) {
                summary().report(
                    Severity::Error,
                    "{} Or exclude its row, or set that column's kind or role under data.columns.",
                    column.complaint);
            } else if (isInput(column) && !column.categories.merged.empty()) {
                summary().report(Severity::Note, "In {}, spellings such as {} count as one.", name,
                                 listed(column.categories.merged));
            }
        }
    }

    void noteSettings() {
        SettingValues& found = summary().found;
        summary().sheet = table_.sheet;
        summary().choices = table_.sheets;
        if (table_.naming == Table::Naming::Index) return;
        found["header"] = table_.header;
        if (!table_.separator.empty()) found["separator"] = table_.separator;
        if (const auto mark = reader_.usualMark(); mark && !table_.separator.empty())
            found["decimal"] = mark == DecimalMark::Point ? "point" : "comma";
        for (const StudiedColumn& column : study_.columns) {
            if (!column.numbers.order.empty()) found.try_emplace("dates", column.numbers.order);
        }
    }

    void orderInTime(const Rows& readable) {
        const auto dated = std::ranges::find_if(study_.columns, [](const StudiedColumn& column) {
            return column.summary.kind == Kind::Date && column.summary.missing * 10 <= column.present &&
                   foldCase(column.summary.name).find("birth") == std::string::npos;
        });
        if (dated != study_.columns.end()) {
            if (!dated->complaint.empty()) return summary().report(Severity::Error, "{}", dated->complaint);
            study_.time = dated->summary.name;
        }
        for (const StudiedColumn& column : study_.columns) {
            if (study_.time.empty() && runsBackwards(column, rows()))
                return summary().report(Severity::Error,
                                        "by {}, the newest rows come first. Sort the table from old to new.",
                                        inQuotes(column.summary.name));
        }
        if (window_ > 0 && group_) study_.series = table_.columns[*group_].name;
        const TimeOrder order(table_, reader_, study_.series, study_.time, window_ > 0 ? readable : rows());
        const int64_t lead = window_ > 0 ? window_ + spec_.options().integer("horizon") - 1 : 0;
        rows() = order.sorted(rows(), lead);
        study_.result.hints.strata.clear();
        study_.ordered = study_.result.hints.ordered = true;
        study_.result.repeatsAreCopies = window_ == 0;
        summary().report(
            Severity::Note, "The last rows {} are held out.{}",
            study_.time.empty() ? "of the file" : "by " + inQuotes(study_.time),
            lead > 0 ? fmt::format(" A series' first {} serve only as history.", counted(lead, "row")) : "");
        if (window_ > 0) summary().attempt("data.window", [&] { order.requireOneRowAtATime(); });
    }

    void findRowsThatBelongTogether() {
        std::vector<uint64_t> inputs(rows().size());
        double combinations = 1;
        for (const StudiedColumn& column : study_.columns)
            combinations *= isInput(column) ? static_cast<double>(column.distinct) : 1;
        forEachInParallel(divideUp(std::ssize(inputs), Column::kChunkRows), [&](int64_t share) {
            const int64_t end = std::min(std::ssize(inputs), (share + 1) * Column::kChunkRows);
            for (const StudiedColumn& column : study_.columns) {
                if (!isInput(column)) continue;
                for (int64_t place = share * Column::kChunkRows; place < end; ++place)
                    inputs[place] =
                        mix(inputs[place], std::bit_cast<uint64_t>(column.valueAt(rows()[place])));
            }
        });
        // With few possible inputs, equal rows are separate observations and not copies.
        constexpr double kFewCombinations = 50;
        study_.result.repeatsAreCopies = combinations > kFewCombinations && spec_.kind != "toy";
        if (study_.result.repeatsAreCopies) study_.result.hints.together.push_back(std::move(inputs));
        if (group_) groupBy(table_.columns[*group_], study_.result);
    }

    const Table& table_;
    const Reading& reading_;
    const DataSpec& spec_;
    ColumnFinder finder_;
    NumberReader reader_;
    std::vector<SettingValues> choices_;
    int64_t window_;
    std::optional<size_t> group_, repeatingId_;
    TableStudy study_;
};

}  // namespace

Rows rowsAboveFooter(const Table& table) {
    constexpr int32_t kLongestFooter = 10;
    int32_t count = table.rows();
    while (!table.lines.empty() && count > std::max(1, table.rows() - kLongestFooter) &&
           isFooter(table, count - 1))
        --count;
    return allRows(count);
}

TableStudy studyTable(const Table& table, const Reading& reading) { return Student(table, reading).run(); }

}  // namespace espalier
