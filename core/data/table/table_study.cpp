#include "core/data/table/table_study.h"

#include <algorithm>
#include <ranges>

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/data/images/picture.h"
#include "core/data/table/column_audit.h"
#include "core/data/table/faults.h"
#include "core/data/table/files/margins.h"
#include "core/data/table/free_text.h"
#include "core/data/table/row_identity.h"
#include "core/data/table/sample_weights.h"
#include "core/data/table/series/forecast_study.h"
#include "core/data/table/series/log_study.h"
#include "core/data/table/series/time_study.h"
#include "core/data/table/target_guess.h"
#include "core/data/text/near_repeats.h"

namespace espalier {
namespace {

using Kind = ColumnSummary::Kind;
using Role = ColumnSummary::Role;
using Severity = Problem::Severity;

constexpr const char* kNumbersTheRows = "it numbers the rows";

class Student {
public:
    /// `series` is a column that tells series apart, where the project names none.
    Student(const Table& table, const Reading& reading, int64_t window, std::optional<size_t> series)
        : table_(table),
          reading_(reading),
          spec_(reading.spec),
          finder_(table),
          reader_(table, spec_, true),
          choices_(table.columns.size()),
          window_(window),
          group_(series) {}

    TableStudy run() {
        summary() = {.samples = table_.rows(), .problems = table_.notes};
        study_.window = window_;
        readChoices();
        chooseRows();
        const Rows readable = rows();
        std::vector<StudiedColumn> targets =
            studyTargets(table_, study_.targets, reader_, spec_, study_.result);
        study_.columns.resize(table_.columns.size());
        for (size_t index = 0; index < targets.size(); ++index)
            study_.columns[study_.targets[index]] = std::move(targets[index]);
        // A window also reads rows that have no target.
        studyInputs(window_ > 0 ? readable : rows());
        for (const StudiedColumn& column : study_.columns) summary().columns.push_back(column.summary);
        checkWeights(table_, study_);
        noteSettings();
        if (firstError(summary().problems) != nullptr) return std::move(study_);
        if (!group_) group_ = repeatingId_;
        try {
            const auto studyOrder = isForecast() ? studyForecast : isAnomaly() ? studyLog : studyTime;
            if (const std::optional<TimeAdvice> advice =
                    studyOrder(table_, spec_, readable, group_, study_)) {
                Reading advised = reading_;
                if (!isForecast()) advised.spec.settings["window"] = advice->window;
                return Student(table_, advised, advice->window, advice->series).run();
            }
        } catch (const Error& error) {
            summary().report(Severity::Error, "{}{}",
                             isForecast()  ? ""
                             : window_ > 0 ? "data.window: "
                                           : "data.split.ordered: ",
                             error.what());
        }
        if (window_ == 0 && Settings(dataSettings("table"), spec_.settings).integer("horizon") > 1)
            summary().report(spec_.version > 1 ? Severity::Error : Severity::Warning,
                             "data.horizon: it applies only to a forecast. Set a window too, or choose the "
                             "task forecast.");
        if (window_ == 0) identifyRows(table_, spec_, study_);
        if (window_ == 0) keepNearRepeatsTogether();
        if (window_ == 0 && group_) groupBy(table_.columns[*group_], study_.result);
        auditColumns(table_, study_, choices_);
        for (size_t index = 0; index < study_.columns.size(); ++index) {
            if (study_.columns[index].isKnownAhead) summary().columns[index].role = Role::Known;
        }
        return std::move(study_);
    }

private:
    DataSummary& summary() { return study_.result.summary; }
    Rows& rows() { return study_.result.hints.rows; }
    Settings choices(size_t index) const { return {columnSettings(), choices_[index]}; }
    bool isForecast() const { return spec_.task() == &forecastTask(); }
    bool isAnomaly() const { return spec_.task() == &anomalyTask(); }
    bool choosesTexts() const {
        return Settings(dataSettings("table"), spec_.settings).word("free_text") == "auto";
    }
    static bool isInput(const StudiedColumn& column) { return column.summary.role == Role::Input; }

    void readChoices() {
        summary().attempt("data.target", [&] {
            for (const std::string& name : spec_.targets) {
                const size_t index = finder_.require(name);
                if (std::ranges::count(study_.targets, index) > 0)
                    throw Error("it names {} twice.", inQuotes(name));
                study_.targets.push_back(index);
            }
        });
        const Settings options(dataSettings("table"), spec_.settings);
        if (study_.targets.empty() && isAnomaly()) {
            if (const std::optional<size_t> labels = findFaultColumn(table_)) study_.targets = {*labels};
        } else if (study_.targets.empty() && isForecast()) {
            study_.targets = {guessNumericTarget(table_)};
        } else if (study_.targets.empty() && options.word("task") != "none") {
            const bool endsInText = choosesTexts() && holdsProse(table_.columns.back());
            study_.targets = {reading_.guessesTarget || endsInText ? guessTarget(table_)
                                                                   : table_.columns.size() - 1};
        }
        if (isForecast() && study_.targets.size() > 1)
            summary().report(Severity::Error, "a forecast is of one column. Make a project for each.");
        if (study_.targets.empty() && window_ > 0 && !isAnomaly())
            summary().report(Severity::Error, "data.window: a forecast needs a target. Name one.");
        // Only a linear output can be a change to the last value, without which a forecast loses a trend.
        if (const Task* task = spec_.task(); window_ > 0 && task != nullptr &&
                                             task->targetCells() == TargetCells::Numeric && !task->isLinear())
            summary().report(
                Severity::Error,
                "the task {} cannot forecast a series. Choose the task regression, or set the window to 0.",
                task->name());
        summary().attempt("data.split.group", [&] {
            if (!spec_.group.empty()) group_ = finder_.require(spec_.group);
        });
        for (const auto& entry : spec_.columns)
            summary().attempt("data.columns", [&] {
                for (const auto& [name, value] : entry.second)
                    choices_[finder_.require(entry.first)][name] = value;
            });
    }

    void chooseRows() {
        const std::map<int32_t, Margin> margins = findMargins(table_, leavesOutSubtotals(spec_));
        rows() = withoutExcluded(table_, allRows(table_.rows()), reading_);
        std::map<std::string, Rows> leftOut;
        std::erase_if(rows(), [&](int32_t row) {
            const auto margin = margins.find(row);
            if (margin != margins.end()) leftOut[describe(margin->second)].push_back(row);
            return margin != margins.end();
        });
        for (const auto& [what, own] : leftOut)
            summary().report(Severity::Warning, "{} {} {}, not a sample, and {} left out.",
                             capitalised(table_.namesOf(own)), own.size() == 1 ? "is" : "are each", what,
                             own.size() == 1 ? "is" : "are");
    }

    std::string reasonToIgnore(size_t index, const StudiedColumn& column) {
        constexpr int64_t kFewestGroups = 5;
        if (group_ == index) return window_ > 0 ? "it tells the series apart" : "it groups the split";
        if (column.present == 0) return "it is empty";
        if (isAnomaly() && isNamedLikeFaults(column.summary.name) && column.distinct <= 2)
            return "it looks like a label";
        // Each later row would be unlike all of training.
        if (isAnomaly() && (column.summary.kind == Kind::Date || countsTime(column, rows())))
            return "it tells the time";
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
            const bool repeats =
                column.distinct < column.present || foldCase(column.summary.name) == pinnedGroup(spec_);
            if (repeats && (!repeatingId_ || column.distinct < study_.columns[*repeatingId_].distinct))
                repeatingId_ = index;
            if (column.complaint.empty()) return id || !column.hasNumbers() ? "it is an id" : kNumbersTheRows;
        }
        if (column.summary.kind != Kind::Text) return {};
        return column.complaint.empty() ? "it is free text" : "it mixes values and text: " + column.complaint;
    }

    void studyInputs(const Rows& used) {
        std::vector<size_t> indices;
        for (size_t index = 0; index < table_.columns.size(); ++index) {
            if (study_.columns[index].summary.role != Role::Target) indices.push_back(index);
        }
        forEachInParallel(std::ssize(indices), [&](int64_t turn) {
            const size_t index = indices[turn];
            const std::string_view kind =
                choices(index).word("role") == "weight" ? "number" : choices(index).word("kind");
            StudiedColumn& column = study_.columns[index] =
                studyColumn(table_.columns[index], used, reader_, kind);
            if (kind == "auto" && holdsPostalCodes(column) && 2 * column.distinct <= column.present &&
                !namedLikeId(column.summary.name))
                column = studyColumn(table_.columns[index], used, reader_, "category");
        });
        for (const size_t index : indices) {
            StudiedColumn& column = study_.columns[index];
            const std::string_view role = choices(index).word("role");
            if (role == "auto") column.summary.reason = reasonToIgnore(index, column);
            if (role == "known" && !isForecast())
                summary().report(Severity::Error,
                                 "the column {} is known in advance, which only the task forecast can use. "
                                 "Set its role to \"input\".",
                                 inQuotes(column.summary.name));
            if (role == "weight" && isAnomaly())
                summary().report(Severity::Error, "anomalies take no weights. Give {} another role.",
                                 inQuotes(column.summary.name));
            column.isKnownAhead = role == "known";
            if (role == "weight") {
                column.summary.role = Role::Weight;
            } else if (role == "ignored" || !column.summary.reason.empty() || column.present == 0) {
                column.summary.role = Role::Ignored;
            } else if (column.summary.kind == Kind::Text && choices(index).word("kind") != "text" &&
                       (2 * column.distinct <= column.present || table_.naming == Table::Naming::Index)) {
                column.summary.kind = Kind::Category;
            } else if (column.isText() && (window_ > 0 || (!column.complaint.empty() &&
                                                           choices(index).word("kind") != "text"))) {
                summary().report(
                    Severity::Error, "the column {} is free text, {}. Set its role to \"ignored\".",
                    inQuotes(column.summary.name),
                    window_ > 0
                        ? "which a window cannot hold"
                        : "but looks like numbers with slips. Mend those, or set its kind to \"text\"");
            }
        }
        if (choosesTexts() && window_ == 0 && table_.naming != Table::Naming::Index &&
            (isAnomaly() || !study_.targets.empty()))
            chooseTexts(indices);
        for (const size_t target : study_.targets) {
            StudiedColumn& column = study_.columns[target];
            // The true class of earlier rows is seldom known when one predicts.
            column.isPastAnInput =
                isForecast() || (window_ > 0 && !isAnomaly() &&
                                 (column.hasNumbers() ? choices(target).word("role") != "ignored"
                                                      : choices(target).word("role") == "input"));
        }
        if (std::ranges::none_of(study_.columns, &StudiedColumn::isPastAnInput)) requireInputs();
        reportInputs();
    }

    /// Names and single words are read only where there is nothing else.
    void chooseTexts(const std::vector<size_t>& indices) {
        constexpr int64_t kMostAsCategories = 100;
        std::vector<size_t> prose, names;
        std::vector<const StudiedColumn*> others;
        std::optional<size_t> lone;
        for (const size_t index : indices) {
            const StudiedColumn& column = study_.columns[index];
            const bool isOpen =
                choices(index).word("role") == "auto" && !column.hasNumbers() && column.complaint.empty() &&
                group_ != index && (!namedLikeId(column.summary.name) || holdsProse(table_.columns[index])) &&
                (index > 0 || table_.naming != Table::Naming::File) &&
                (column.summary.kind == Kind::Text ||
                 (choices(index).word("kind") == "auto" && column.distinct > kMostAsCategories)) &&
                column.present > 0 && !isPictureName(column.categories.names.front());
            if (isOpen && holdsProse(table_.columns[index])) {
                prose.push_back(index);
            } else if (isInput(column)) {
                others.push_back(&column);
                if (isOpen && holdsWords(table_.columns[index])) lone = index;
            } else if (isOpen && holdsWords(table_.columns[index])) {
                names.push_back(index);
            }
        }
        const auto helps = [&](size_t index) {
            return !isAnomaly() &&
                   std::ranges::any_of(study_.targets | std::views::take(4), [&](size_t target) {
                       return helpsToPredict(table_.columns[index], study_.columns[target], others, rows());
                   });
        };
        std::vector<size_t> chosen;
        if (!others.empty() || prose.size() > 1)
            std::ranges::copy_if(prose, std::back_inserter(chosen), helps);
        if (chosen.empty() && others.empty()) chosen = prose.empty() ? names : prose;
        // Copies stay together, so as the only input, each held-out category would be an unknown one.
        if (chosen.empty() && lone && others.size() == 1) chosen = {*lone};
        for (const size_t index : prose) {
            if (ColumnSummary& own = study_.columns[index].summary; !own.reason.empty() && !isAnomaly())
                own.reason = "it is free text, and its words do not seem to help";
        }
        for (const size_t index : chosen) {
            ColumnSummary& own = study_.columns[index].summary;
            std::tie(own.kind, own.role, own.reason) = std::tuple(Kind::Text, Role::Input, "");
            std::erase(study_.idColumns, own.name);
        }
    }

    /// With other inputs, rows that share a text are still different samples.
    void keepNearRepeatsTogether() {
        const auto text = std::ranges::find_if(study_.columns, &StudiedColumn::isText);
        if (text == study_.columns.end() || std::ranges::count_if(study_.columns, isInput) > 1 ||
            !study_.result.repeatsAreCopies)
            return;
        const TextColumn cells = textOf(table_.columns[text - study_.columns.begin()]);
        std::vector<std::string_view> texts;
        for (const int32_t row : rows()) texts.push_back(cells[row]);
        const Rows firsts = firstNearRepeats(texts);
        study_.result.hints.together.emplace_back(firsts.begin(), firsts.end());
    }

    void requireInputs() {
        if (std::ranges::any_of(study_.columns, isInput)) return;
        // With nothing else to go by, 1, 2, 3, ... is the x of a curve.
        for (StudiedColumn& column : study_.columns) {
            if (column.summary.reason != kNumbersTheRows) continue;
            column.summary.role = Role::Input;
            column.summary.reason.clear();
        }
        if (isAnomaly() && std::ranges::any_of(study_.columns, isInput)) return;
        if (window_ > 0 && study_.columns.size() == 1) {
            summary().report(Severity::Error, "a window would hold only the target's own past. To forecast "
                                              "from that, set its role to \"input\".");
        } else if (study_.columns.size() == 1) {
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
            if (const std::string remark =
                    remarkOnMissing(column, reader_, table_.columns[&column - study_.columns.data()]);
                !remark.empty() && isInput(column))
                summary().report(column.hasNumbers() ? Severity::Warning : Severity::Note, "{}", remark);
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
            } else if (isInput(column) && !column.isText() && !column.categories.merged.empty()) {
                summary().report(Severity::Note, "In {}, spellings such as {} count as one.", name,
                                 listed(column.categories.merged));
            }
        }
    }

    void noteSettings() {
        SettingValues& found = summary().found;
        summary().sheet = table_.sheet;
        summary().sheets = table_.sheets;
        if (table_.naming == Table::Naming::Index) return;
        found["header"] = table_.header;
        if (!table_.separator.empty()) found["separator"] = table_.separator;
        if (const auto mark = reader_.usualMark(); mark && !table_.separator.empty())
            found["decimal"] = mark == DecimalMark::Point ? "point" : "comma";
        for (const StudiedColumn& column : study_.columns) {
            if (!column.numbers.order.empty()) found.try_emplace("dates", column.numbers.order);
        }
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

TableStudy studyTable(const Table& table, const Reading& reading) {
    const Settings options(dataSettings("table"), reading.spec.settings);
    const int64_t window = options.word("window") == "auto" ? 0 : options.integer("window");
    // A forecast has one in any case, and finds its length later.
    return Student(table, reading,
                   reading.spec.task() == &forecastTask() ? std::max<int64_t>(window, 1) : window, {})
        .run();
}

}  // namespace espalier
