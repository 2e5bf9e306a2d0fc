#include "core/data/table_study.h"

#include <algorithm>
#include <cmath>

#include "core/graph/random.h"
#include "core/layers/wording.h"

namespace espalier {
namespace {

using Kind = ColumnSummary::Kind;
using Role = ColumnSummary::Role;
using Severity = Problem::Severity;

constexpr const char* kNumbersTheRows = "it numbers the rows";

/// A total, or a note in one cell of a wide table.
bool isFooter(const TextTable& table, int32_t row) {
    const auto isFilled = [&](const TextColumn& column) { return !column[row].empty(); };
    if (table.columns.size() > 2 && std::ranges::count_if(table.columns, isFilled) == 1) return true;
    const TextColumn& first = *std::ranges::find_if(table.columns, isFilled);
    for (int32_t above = 0; above < row; ++above) {
        if (first[above] == first[row]) return false;
    }
    std::string word = foldCase(first[row]);
    if (word.ends_with(':')) word.pop_back();
    return word == "total" || word == "totals" || word == "grand total" || word == "sum" || word == "mean" ||
           word == "average";
}

class Student {
public:
    Student(const TextTable& table, const DataSpec& spec)
        : table_(table),
          spec_(spec),
          finder_(table),
          reader_(table, spec.options().word("decimal")),
          choices_(table.columns.size()) {}

    TableStudy run() {
        summary() = {.samples = table_.rows(), .problems = table_.notes};
        study_.target = table_.columns.size() - 1;
        attempt("data.target", [&] {
            if (!spec_.target.empty()) study_.target = finder_.require(spec_.target);
        });
        attempt("data.split.group", [&] {
            if (!spec_.group.empty()) group_ = finder_.require(spec_.group);
        });
        for (const auto& entry : spec_.columns) {
            attempt("data.columns", [&] { choices_[finder_.require(entry.first)] = entry.second; });
        }
        rows() = rowsAboveFooter(table_);
        for (size_t row = rows().size(); row < table_.lines.size(); ++row) {
            report(Severity::Warning, "Line {} is a total or a note, not a sample, and is left out.",
                   table_.lines[row]);
        }
        StudiedColumn target = studyTarget();
        for (size_t place = 0; place < table_.columns.size(); ++place) {
            study_.columns.push_back(place == study_.target ? StudiedColumn() : studyInput(place));
        }
        study_.columns[study_.target] = std::move(target);
        settleInputs();
        for (const StudiedColumn& column : study_.columns) summary().columns.push_back(column.summary);
        findStrata();
        findRowsThatBelongTogether();
        return std::move(study_);
    }

private:
    DataSummary& summary() { return study_.result.summary; }
    Rows& rows() { return study_.result.hints.rows; }
    Settings choices(size_t place) const { return {columnSettings(), choices_[place]}; }

    template <class... Args>
    void report(Severity severity, fmt::format_string<Args...> message, Args&&... args) {
        summary().problems.push_back({severity, fmt::format(message, std::forward<Args>(args)...)});
    }

    template <class Work>
    void attempt(std::string_view key, Work work) {
        try {
            work();
        } catch (const Error& error) {
            report(Severity::Error, "{}: {}", key, error.what());
        }
    }

    StudiedColumn studyTarget() {
        const TextColumn& cells = table_.columns[study_.target];
        const std::string_view task = spec_.options().word("task");
        const std::string_view kind = task == "regression" ? "number" : choices(study_.target).word("kind");
        StudiedColumn target = studyColumn(cells, rows(), reader_, kind);
        const bool codes = task == "auto" && kind == "auto" && target.isNumber() &&
                           target.complaint.empty() && holdsClassCodes(target);
        if (codes || task == "classification") target = studyColumn(cells, rows(), reader_, "category");
        target.summary.role = Role::Target;
        summary().target = cells.name;

        const std::string name = inQuotes(cells.name);
        if (!target.complaint.empty()) {
            report(Severity::Error, "{}", target.complaint);
        } else if (target.summary.kind == Kind::Text ||
                   (spec_.target.empty() && target.summary.missing > target.present)) {
            report(Severity::Error, "the column {} is {}, so it is no target. Name the target (--target).",
                   name, target.summary.kind == Kind::Text ? "free text" : "mostly empty");
        } else if (target.distinct < 2) {
            report(Severity::Error,
                   "the target {} never varies, so there is nothing to learn. Name another (--target).",
                   name);
        } else {
            std::erase_if(rows(), [&](int32_t row) {
                return target.isNumber() ? std::isnan(target.numbers.values[row])
                                         : target.categories.codes[row] < 0;
            });
            if (target.summary.missing > 0) {
                report(Severity::Warning, "Left out, for want of a {}: {}.", name,
                       counted(target.summary.missing, "row"));
            }
        }
        summary().leftOut = table_.rows() - std::ssize(rows());
        reportMerged(target);
        return target;
    }

    void reportMerged(const StudiedColumn& column) {
        if (column.categories.merged.empty()) return;
        report(Severity::Note, "In {}, spellings such as {} count as one.", inQuotes(column.summary.name),
               listed(column.categories.merged));
    }

    std::string reasonToIgnore(size_t place, const StudiedColumn& column) {
        constexpr int64_t kFewestGroups = 5;
        if (group_ == place) return "it groups the split";
        if (column.present == 0) return "it is empty";
        const bool whole = std::ranges::none_of(column.numbers.values,
                                                [](double value) { return value > std::floor(value); });
        const bool id = namedLikeId(column.summary.name) && whole && column.distinct >= kFewestGroups;
        const bool uniqueCode = column.summary.kind == Kind::Text && column.distinct == column.present;
        if (id || uniqueCode || holdsRowNumbers(column)) {
            study_.idColumns.push_back(column.summary.name);
            // Of several ids that repeat, the coarsest is the safest to split by.
            if (column.distinct < column.present &&
                (!repeatingId_ || column.distinct < study_.columns[*repeatingId_].distinct)) {
                repeatingId_ = place;
            }
            return id || !column.isNumber() ? "it is an id" : kNumbersTheRows;
        }
        if (column.summary.kind != Kind::Text) return {};
        return column.complaint.empty() ? "it is free text"
                                        : "it mixes numbers and text: " + column.complaint;
    }

    StudiedColumn studyInput(size_t place) {
        const std::string_view role = choices(place).word("role");
        StudiedColumn column =
            studyColumn(table_.columns[place], rows(), reader_, choices(place).word("kind"));
        if (role == "auto") column.summary.reason = reasonToIgnore(place, column);
        if (role == "ignored" || !column.summary.reason.empty() || column.present == 0) {
            column.summary.role = Role::Ignored;
        } else if (column.summary.kind == Kind::Text) {
            column.summary.kind = Kind::Category;
        }
        return column;
    }

    void settleInputs() {
        const auto isInput = [](const StudiedColumn& column) { return column.summary.role == Role::Input; };
        if (std::ranges::none_of(study_.columns, isInput)) {
            // With nothing else to go by, 1, 2, 3, ... is the x of a curve.
            for (StudiedColumn& column : study_.columns) {
                if (column.summary.reason != kNumbersTheRows) continue;
                column.summary.role = Role::Input;
                column.summary.reason.clear();
            }
        }
        if (study_.columns.size() == 1) {
            report(Severity::Error,
                   "it has only one column. Cells must be separated by commas, semicolons, tabs or bars.");
        } else if (std::ranges::none_of(study_.columns, isInput)) {
            report(Severity::Error,
                   "no column is left to learn from. Set a column's role to \"input\" under data.columns.");
        }
        for (const StudiedColumn& column : study_.columns) {
            const std::string& reason = column.summary.reason;
            if (!reason.empty()) {
                report(column.complaint.empty() ? Severity::Note : Severity::Warning,
                       "The column {} is ignored: {}{}", inQuotes(column.summary.name), reason,
                       reason.ends_with('.') ? "" : ".");
            } else if (isInput(column) && column.isNumber() && !column.complaint.empty()) {
                report(Severity::Error, "{} Or set that column's kind or role under data.columns.",
                       column.complaint);
            } else if (isInput(column)) {
                reportMerged(column);
            }
        }
    }

    /// Classes, or bands of a numeric target.
    void findStrata() {
        const StudiedColumn& target = study_.columns[study_.target];
        std::vector<double> sorted;
        for (const int32_t row : rows()) {
            if (target.isNumber() && !std::isnan(target.numbers.values[row]))
                sorted.push_back(target.numbers.values[row]);
        }
        std::ranges::sort(sorted);
        const auto bands = std::clamp<int64_t>(std::ssize(sorted) / 20, 1, 10);
        for (const int32_t row : rows()) {
            const auto rank =
                target.isNumber()
                    ? std::ranges::lower_bound(sorted, target.numbers.values[row]) - sorted.begin()
                    : 0;
            study_.result.hints.strata.push_back(target.isNumber()
                                                     ? static_cast<int32_t>(rank * bands / std::ssize(rows()))
                                                     : target.categories.codes[row]);
        }
    }

    void findRowsThatBelongTogether() {
        std::vector<uint64_t> inputs(rows().size());
        double combinations = 1;
        for (const StudiedColumn& column : study_.columns) {
            if (column.summary.role != Role::Input) continue;
            combinations *= static_cast<double>(column.distinct);
            for (size_t place = 0; place < inputs.size(); ++place)
                inputs[place] = mix(inputs[place], column.keyAt(rows()[place]));
        }
        // With few possible inputs, equal rows are separate observations and not copies.
        constexpr double kFewCombinations = 50;
        if (combinations > kFewCombinations) study_.result.hints.together.push_back(std::move(inputs));

        if (!group_) group_ = repeatingId_;
        if (!group_) return;
        const TextColumn& cells = table_.columns[*group_];
        report(Severity::Note, "Rows with the same {} stay on one side of the split.", inQuotes(cells.name));
        const std::vector<int32_t> codes = readCategories(cells, rows()).codes;
        std::vector<uint64_t>& keys = study_.result.hints.together.emplace_back();
        for (const int32_t row : rows())
            keys.push_back(codes[row] < 0 ? ~static_cast<uint64_t>(row) : codes[row]);
    }

    const TextTable& table_;
    const DataSpec& spec_;
    ColumnFinder finder_;
    NumberReader reader_;
    std::vector<SettingValues> choices_;
    std::optional<size_t> group_, repeatingId_;
    TableStudy study_;
};

}  // namespace

Rows rowsAboveFooter(const TextTable& table) {
    constexpr int32_t kLongestFooter = 10;
    int32_t count = table.rows();
    while (count > std::max(1, table.rows() - kLongestFooter) && isFooter(table, count - 1)) --count;
    return allRows(count);
}

TableStudy studyTable(const TextTable& table, const DataSpec& spec) { return Student(table, spec).run(); }

ColumnFinder::ColumnFinder(const TextTable& table) {
    for (const TextColumn& column : table.columns) {
        exact_.emplace(column.name, names_.size());
        folded_.emplace(foldCase(column.name), names_.size());
        names_.push_back(column.name);
    }
}

std::optional<size_t> ColumnFinder::find(const std::string& name) const {
    if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
    const std::string folded = foldCase(name);
    return folded_.count(folded) == 1 ? std::optional(folded_.find(folded)->second) : std::nullopt;
}

size_t ColumnFinder::require(const std::string& name) const {
    if (const auto place = find(name)) return *place;
    throw Error("there is no column {}. {}", inQuotes(name), suggestion(name, names_));
}

}  // namespace espalier
