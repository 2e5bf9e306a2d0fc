#include "core/data/table/column_audit.h"

#include <algorithm>

#include "core/base/parallel.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/table/linear_mix.h"

namespace espalier {
namespace {

using Role = ColumnSummary::Role;
using Severity = Problem::Severity;

constexpr size_t kRowsJudged = 4000;
constexpr double kFewestPairs = 25;

/// Compares the targets of rows that are neighbours by one column with those of rows taken at random.
class GiveawayTest {
public:
    GiveawayTest(const StudiedColumn& target, const Rows& rows)
        : rows_(someOf(rows, kRowsJudged)), classes_(!target.hasNumbers()) {
        RandomSequence(1).shuffle(rows_);  // Or a file sorted by class would put equal targets side by side.
        const std::vector<double> sorted =
            classes_ ? std::vector<double>() : sortedValues(target.numbers, rows_);
        for (const int32_t row : rows_) {
            // Ranks, so that a few huge values decide nothing.
            const double value = target.valueAt(row);
            targets_.push_back(
                classes_ ? value
                         : static_cast<double>(std::ranges::lower_bound(sorted, value) - sorted.begin()));
        }
        for (size_t index = 1; index < targets_.size(); ++index)
            byChance_ += distance(index - 1, index) / static_cast<double>(targets_.size() - 1);
        // Even a perfect column must pass from each value of the target to the next.
        unavoidable_ = classes_ ? static_cast<double>(target.distinct - 1) : 0;
    }

    bool givesAway(const StudiedColumn& column) const {
        std::vector<std::pair<double, size_t>> order;
        for (size_t index = 0; index < rows_.size(); ++index) {
            const double value = column.valueAt(rows_[index]);
            order.emplace_back(std::isnan(value) ? HUGE_VAL : value, index);  // Being missing can tell too.
        }
        std::ranges::sort(order);
        const bool byValue = !column.hasNumbers() || column.distinct * 20 < std::ssize(rows_);
        double pairs = 0;
        double total = byValue ? 0 : -unavoidable_;
        for (size_t index = 1; index < order.size(); ++index) {
            if (byValue && order[index - 1].first != order[index].first) continue;
            total += distance(order[index - 1].second, order[index].second);
            ++pairs;
        }
        const double expected = byChance_ * pairs - (byValue ? 0 : unavoidable_);
        const bool enough =
            2 * pairs >= static_cast<double>(rows_.size()) && (classes_ ? expected : pairs) >= kFewestPairs;
        return enough && total < expected * (classes_ ? 0.015 : 0.002);
    }

private:
    double distance(size_t a, size_t b) const {
        const double gap = targets_[a] - targets_[b];
        return classes_ ? (gap != 0 ? 1 : 0) : gap * gap;
    }

    Rows rows_;
    bool classes_;
    std::vector<double> targets_;
    double byChance_ = 0, unavoidable_;
};

void findLinearMix(TableStudy& study, const StudiedColumn& target,
                   const std::vector<SettingValues>& choices) {
    std::vector<const StudiedColumn*> inputs;
    for (const StudiedColumn& column : study.columns) {
        if (column.summary.role == Role::Input && column.hasNumbers() && target.hasNumbers())
            inputs.push_back(&column);
    }
    Names names;
    bool vouchedFor = true;
    for (const StudiedColumn* term :
         inputs.size() < 2 ? decltype(inputs)() : linearMixFor(target, inputs, study.result.hints.rows)) {
        names.push_back(term->summary.name);
        vouchedFor = vouchedFor &&
                     Settings(columnSettings(), choices[term - study.columns.data()]).word("role") == "input";
    }
    if (!vouchedFor)
        study.result.summary.caution(
            "The target {} is a sum or a linear mix of {}. If they will not all be known when you predict, "
            "set their roles to \"ignored\"; if they will, set them to \"input\".",
            inQuotes(target.summary.name), listed(names));
}

void findGiveaways(TableStudy& study, const std::vector<SettingValues>& choices) {
    const auto isInput = [](const StudiedColumn& column) { return column.summary.role == Role::Input; };
    // A lone input is meant to tell the target, and a window holds only the past.
    if (std::ranges::count_if(study.columns, isInput) < 2 || study.window > 0 ||
        (!study.targets.empty() && study.columns[study.targets.front()].task == &anomalyTask()))
        return;
    constexpr size_t kMostTargets = 16;
    for (const size_t target : std::span(study.targets).first(std::min(kMostTargets, study.targets.size()))) {
        const GiveawayTest test(study.columns[target], study.result.hints.rows);
        std::vector<char> found(study.columns.size());
        forEachInParallel(std::ssize(found), [&](int64_t index) {
            const bool vouchedFor = Settings(columnSettings(), choices[index]).word("role") == "input";
            found[index] = static_cast<char>(isInput(study.columns[index]) && !vouchedFor &&
                                             test.givesAway(study.columns[index]));
        });
        std::vector<std::string> names;
        for (size_t index = 0; index < found.size(); ++index) {
            if (found[index] != 0) names.push_back(study.columns[index].summary.name);
        }
        if (names.empty()) {
            findLinearMix(study, study.columns[target], choices);
            continue;
        }
        study.result.summary.caution(
            "{} gives the target {} away all by itself. If it will not be known when you predict, set its "
            "role to \"ignored\"; if it will, set it to \"input\".",
            (names.size() > 1 ? "Each of the columns " : "The column ") + listed(names),
            inQuotes(study.columns[target].summary.name));
    }
}

void findConstants(TableStudy& study) {
    std::vector<std::string> names;
    for (const StudiedColumn& column : study.columns) {
        if (column.summary.role == Role::Input && column.distinct == 1 && column.summary.missing == 0)
            names.push_back(column.summary.name);
    }
    if (!names.empty())
        study.result.summary.report(Severity::Note, "Nothing can be learnt from {}: the value is constant.",
                                    listed(names));
}

void findDatesAsNumbers(TableStudy& study) {
    for (const StudiedColumn& column : study.columns) {
        const bool serials = column.least > 10'000 && column.most < 80'000;
        const bool runTogether = column.least > 19'000'000 && column.most < 21'000'000;
        if (column.summary.kind != ColumnSummary::Kind::Number || column.summary.role != Role::Input ||
            !(serials || runTogether) || foldCase(column.summary.name).find("date") == std::string::npos)
            continue;
        study.result.summary.report(
            Severity::Warning,
            "The column {} is read as plain numbers. If they are dates, save them as year-month-day.",
            inQuotes(column.summary.name));
    }
}

void findTotals(const Table& table, TableStudy& study) {
    const Column& first = table.columns.front();
    std::vector<bool> total(first.words().size());
    for (size_t word = 0; word < total.size(); ++word) total[word] = isTotal(first.words()[word]);
    Rows found;
    std::ranges::copy_if(study.result.hints.rows, std::back_inserter(found),
                         [&](int32_t row) { return first[row].isWord() && total[first[row].word()]; });
    if (found.empty()) return;
    study.result.summary.report(
        Severity::Warning,
        "These look like totals of other rows, but are used as samples: {}. If they are, exclude them.",
        table.namesOf(found));
}

}  // namespace

void auditColumns(const Table& table, TableStudy& study, const std::vector<SettingValues>& choices) {
    findGiveaways(study, choices);
    findConstants(study);
    findDatesAsNumbers(study);
    findTotals(table, study);
}

}  // namespace espalier
