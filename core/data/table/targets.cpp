#include "core/data/table/targets.h"

#include <algorithm>
#include <set>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/io/lines.h"
#include "core/data/table/values/missing_values.h"
#include "core/layers/layer.h"

namespace espalier {
namespace {

using Kind = ColumnSummary::Kind;
using Severity = Problem::Severity;

constexpr int64_t kMostClasses = 25'000;

StudiedColumn readTarget(const Column& cells, const Rows& rows, const NumberReader& reader,
                         const DataSpec& spec, bool alone) {
    const TargetCells wanted = spec.task() != nullptr ? spec.task()->targetCells() : TargetCells::None;
    if (wanted == TargetCells::Labels) return studyColumn(cells, rows, reader, "category", spec.merge);
    const auto chosen = spec.columns.find(cells.name);
    std::string_view kind =
        chosen == spec.columns.end() ? "auto" : Settings(columnSettings(), chosen->second).word("kind");
    if (wanted == TargetCells::Numeric) kind = "number";
    StudiedColumn target = studyColumn(cells, rows, reader, kind, spec.merge);
    const bool codes = alone && kind == "auto" && target.summary.kind == Kind::Number &&
                       target.complaint.empty() && holdsClassCodes(target);
    return codes ? studyColumn(cells, rows, reader, "category", spec.merge) : target;
}

/// The one that the user chose, or else the usual one for such cells.
const Task& taskFor(const StudiedColumn& target, const DataSpec& spec) {
    if (spec.task() != nullptr && spec.task()->targetCells() != TargetCells::None) return *spec.task();
    return target.hasNumbers() ? regressionTask() : classificationTask();
}

/// A class such as "crack;rust", all of whose parts are classes or occur in others. Empty if there is none.
std::string firstListOfTags(const Names& classes) {
    const auto partsOf = [](std::string_view name) {
        Names parts;
        while (!name.empty()) parts.push_back(foldCase(trimmed(takeWord(name, ";|,"))));
        std::erase(parts, "");
        return parts;
    };
    std::map<std::string, int> uses;
    std::set<std::string> alone;
    for (const std::string& name : classes) {
        const Names parts = partsOf(name);
        for (const std::string& part : parts) ++uses[part];
        if (parts.size() == 1) alone.insert(parts.front());
    }
    for (const std::string& name : classes) {
        const Names parts = partsOf(name);
        if (parts.size() > 1 && !anyNumber(name) &&
            std::ranges::all_of(parts, [&](const std::string& part) { return uses[part] > 1; }) &&
            std::ranges::any_of(parts, [&](const std::string& part) { return alone.contains(part); }))
            return name;
    }
    return {};
}

/// Positive, with a tail so long that squared errors would heed little else, and even in its logarithm.
bool hasLongTail(const StudiedColumn& target, const Rows& rows) {
    constexpr size_t kFewestRows = 50;
    const Numbers sorted = sortedValues(target.numbers, someOf(rows, 20'000));
    if (sorted.size() < kFewestRows || target.least <= 0) return false;
    const auto at = [&](double share) {
        return sorted[static_cast<size_t>(share * static_cast<double>(sorted.size() - 1))];
    };
    return at(0.99) > 8 * at(0.5) && at(0.5) > 2 * at(0.05) &&
           std::log(at(0.5) / at(0.01)) < 2 * std::log(at(0.99) / at(0.5));
}

void chooseScale(const std::vector<StudiedColumn>& targets, const DataSpec& spec, Study& study) {
    constexpr double kWidestSafe = 1e12;
    const Settings options(dataSettings("table"), spec.settings);
    const std::string_view wanted = options.word("target_scale");
    const StudiedColumn& target = targets.front();
    const bool isForecast = options.word("window").empty() && options.integer("window") > 0;
    const bool possible = targets.size() == 1 && taskFor(target, spec).isLinear() &&
                          target.least > 1 / kWidestSafe && target.most < kWidestSafe && !isForecast &&
                          options.word("scaling") != "none";
    if (wanted == "log" && !possible) {
        study.summary.report(
            Severity::Error,
            "data.target_scale: \"log\" needs one scaled target of numbers between 1e-12 and 1e12, "
            "and no window. Choose \"linear\".");
    } else if (wanted == "log" || (wanted == "auto" && possible && hasLongTail(target, study.hints.rows))) {
        study.summary.found["target_scale"] = "log";
        study.summary.report(Severity::Note,
                             "{} is learnt as its logarithm, which suits a long tail. A prediction is then a "
                             "typical value, and not a mean.",
                             inQuotes(target.summary.name));
    }
}

/// Empty if there is nothing against it.
std::string objectionTo(const StudiedColumn& target, const Task& task, bool named, bool alone) {
    const std::string name = inQuotes(target.summary.name);
    const Kind kind = target.summary.kind;
    if (kind == Kind::Date)
        return fmt::format("the column {} holds dates, so it is no target. Name the target (--target).",
                           name);
    if (!target.complaint.empty()) return target.complaint;
    if (kind == Kind::Text || (!named && target.summary.missing > target.present)) {
        return fmt::format("the column {} is {}, so it is no target. Name the target (--target).", name,
                           kind == Kind::Text ? "free text" : "mostly empty");
    }
    if (target.distinct < 2)
        return fmt::format(
            "the target {} never varies, so there is nothing to learn. Name another (--target).", name);
    if (kind == Kind::Number) {
        const std::string objection = task.objectionTo(target.least);
        return objection.empty() ? "" : fmt::format("the target {} {}", name, objection);
    }
    if (!alone)
        return fmt::format("several targets must all be numbers, but {} holds categories. Several labels for "
                           "one sample cannot be learnt yet, so train a model for it alone.",
                           name);
    if (target.distinct <= kMostClasses) return {};
    return fmt::format("the target {} has {}, and the limit is {}.", name, counted(target.distinct, "class"),
                       kMostClasses);
}

/// Classes, or bands of a numeric target.
std::vector<int32_t> strataOf(const StudiedColumn& target, const Rows& rows) {
    std::vector<double> edges;
    if (target.hasNumbers()) {
        const std::vector<double> sorted = sortedValues(target.numbers, someOf(rows, 100'000));
        const auto bands = std::clamp<int64_t>(std::ssize(sorted) / 20, 1, 10);
        for (int64_t band = 1; band < bands; ++band)
            edges.push_back(sorted[divideUp(band * std::ssize(sorted), bands) - 1]);
    }
    std::vector<int32_t> strata;
    strata.reserve(rows.size());
    for (const int32_t row : rows) {
        strata.push_back(
            target.hasNumbers()
                ? static_cast<int32_t>(std::ranges::lower_bound(edges, target.numbers[row]) - edges.begin())
                : target.categories.codes[row]);
    }
    return strata;
}

Field encodeClasses(const Table& table, const Column& cells, const Reading& reading,
                    const TargetSchema& schema, Rows& rows, Samples& samples) {
    const MissingCells missing = schema.columns.empty() ? MissingCells() : schema.columns.front().missing;
    CategoryValues read = readCategories(cells, rows, missing, reading.spec.merge, schema.classes);
    samples.merged = read.mergesUsed;
    CategoryCodes labels = matchCategories(std::move(read), rows, schema.classes);
    if (!labels.unknown.empty() && !reading.skipsStrangeRows) {
        const std::string label = cells.text(labels.unknown.front());
        throw Error(
            "{}: the model has no class {}. {} A label can be merged into a class (--merge LABEL=CLASS).",
            table.nameOf(labels.unknown.front()), inQuotes(label), suggestion(label, schema.classes));
    }
    std::erase_if(rows, [&](int32_t row) { return labels.codes[row] == kNoCategory; });
    return {std::string(kTargetField), 1, std::move(labels.codes)};
}

}  // namespace

std::vector<StudiedColumn> studyTargets(const Table& table, const std::vector<size_t>& indices,
                                        const NumberReader& reader, const DataSpec& spec, Study& study) {
    Rows& rows = study.hints.rows;
    DataSummary& summary = study.summary;
    std::vector<StudiedColumn> targets;
    if (indices.empty()) return targets;
    bool sound = true;
    for (const size_t index : indices) {
        StudiedColumn& target =
            targets.emplace_back(readTarget(table.columns[index], rows, reader, spec, indices.size() == 1));
        target.summary.role = ColumnSummary::Role::Target;
        summary.targets.push_back(target.summary.name);
        const std::string objection =
            objectionTo(target, taskFor(target, spec), !spec.targets.empty(), indices.size() == 1);
        if (!objection.empty()) summary.report(Severity::Error, "{}", objection);
        sound = sound && objection.empty();
        const std::vector<std::string>& classes = target.categories.names;
        if (classes.size() > 1 && std::ranges::all_of(classes, [](const std::string& name) {
                return partNamed(name).has_value();
            })) {
            summary.report(
                Severity::Error,
                "the classes would be {}, which are parts of a split. Name the target (--target), or put "
                "a folder for each class inside those.",
                listed(classes));
        }
        const auto chosen = spec.columns.find(target.summary.name);
        const bool vouchedFor = table.naming == Table::Naming::File ||
                                (chosen != spec.columns.end() && chosen->second.contains("kind"));
        if (const std::string tags = vouchedFor ? "" : firstListOfTags(classes); !tags.empty()) {
            summary.report(
                Severity::Error,
                "the target {} lists several labels in a cell, such as {}, and those cannot be learnt yet. "
                "Give each label a column "
                "and a model; or, if each list is one class, set the column's kind to \"category\".",
                inQuotes(target.summary.name), inQuotes(tags));
        }
        if (const std::string remark = remarkOnMissing(target, reader, table.columns[index]); !remark.empty())
            summary.report(target.hasNumbers() ? Severity::Warning : Severity::Note, "{}", remark);
        if (!target.categories.merged.empty())
            summary.report(Severity::Note, "In {}, spellings such as {} count as one.",
                           inQuotes(target.summary.name), listed(target.categories.merged));
    }
    if (!sound) return targets;
    const auto lacksOne = [&](int32_t row) {
        return std::ranges::any_of(
            targets, [&](const StudiedColumn& target) { return std::isnan(target.valueAt(row)); });
    };
    Rows lacking;
    std::ranges::copy_if(rows, std::back_inserter(lacking), lacksOne);
    if (!lacking.empty()) {
        std::erase_if(rows, lacksOne);
        summary.report(Severity::Warning, "Left out, for want of a {}: {} ({}).",
                       listed(summary.targets, "or"),
                       counted(std::ssize(lacking), table.naming == Table::Naming::File ? "picture" : "row"),
                       table.namesOf(lacking));
    }
    study.hints.strata = strataOf(targets.front(), rows);
    summary.found["task"] = taskFor(targets.front(), spec).name();
    chooseScale(targets, spec, study);
    return targets;
}

TargetSchema fitTargets(const std::vector<StudiedColumn>& targets, const DataSpec& spec,
                        const Rows& training) {
    if (targets.empty()) return {&reconstructionTask()};
    const StudiedColumn& first = targets.front();
    const Task& task = taskFor(first, spec);
    if (!first.hasNumbers())
        return {&task,
                first.categories.names,
                {first.distinct},
                {{.name = first.summary.name, .missing = first.missing()}}};
    TargetSchema schema{.task = &task, .shape = {std::ssize(targets)}};
    for (const StudiedColumn& target : targets) {
        ColumnSchema& column = schema.columns.emplace_back(
            ColumnSchema{.name = target.summary.name, .missing = target.missing()});
        if (spec.options().word("scaling") == "none") continue;
        column.logarithmic = Settings(dataSettings("table"), spec.settings).word("target_scale") == "log";
        Numbers values;
        values.reserve(training.size());
        for (const int32_t row : training) values.push_back(target.numbers[row]);
        task.fitScale(column, values);
    }
    return schema;
}

void encodeTargets(const Table& table, const std::vector<size_t>& indices, const Reading& reading,
                   const TargetSchema& schema, Rows rows, Samples& samples) {
    if (schema.task->targetCells() == TargetCells::Labels) {
        samples.fields.push_back(
            encodeClasses(table, table.columns[indices.front()], reading, schema, rows, samples));
        samples.labelled = std::move(rows);
        return;
    }
    const auto width = std::ssize(schema.columns);
    if (std::ssize(indices) != width)
        throw Error("it has {} for each sample, but the model has {}.",
                    counted(std::ssize(indices), "target"), width);
    const NumberReader reader(table, reading.spec, reading.isOwn);
    Field::Reals scaled(table.rows() * width);
    for (int64_t index = 0; index < width; ++index) {
        const ColumnSchema& column = schema.columns[index];
        const NumberValues numbers = reader.read(table.columns[indices[index]], rows, column);
        if (const std::string complaint = reader.complaint(numbers);
            !complaint.empty() && (numbers.ambiguous || !reading.skipsStrangeRows))
            throw Error("{}", complaint);
        std::erase_if(rows, [&](int32_t row) { return std::isnan(numbers[row]); });
        for (const int32_t row : rows) {
            if (const std::string objection = schema.task->objectionTo(numbers[row]); !objection.empty())
                throw Error("{}: the target {}", table.nameOf(row, *numbers.column), objection);
            if (column.logarithmic && numbers[row] < 0)
                throw Error(
                    "{} is negative, but the model has learnt the logarithm of its target. Remove the row.",
                    table.nameOf(row, *numbers.column));
            scaled[row * width + index] =
                column.logarithmic
                    ? static_cast<float>(
                          std::max((std::log(numbers[row]) - column.origin) / column.scale, -kWidestLog))
                    : centred(table, numbers, row, column.origin, column.scale);
        }
    }
    samples.fields.push_back({std::string(kTargetField), width, std::move(scaled)});
    samples.labelled = std::move(rows);
}

void groupBy(const Column& column, Study& study) {
    study.summary.report(Severity::Note, "Samples with the same {} stay on one side of the split.",
                         inQuotes(column.name));
    const CategoryValues values = readCategories(column, study.hints.rows, missingAmongWords(column));
    const std::vector<int32_t>& codes = values.codes;
    std::vector<uint64_t> ofNames;
    ofNames.reserve(values.names.size());
    for (const std::string& name : values.names) ofNames.push_back(valueKey(name));
    SplitHints& hints = study.hints;
    hints.ungroupedIdentities = hints.identities;
    std::vector<uint64_t>& keys = hints.together.emplace_back();
    for (const int32_t row : hints.rows) {
        if (codes[row] >= 0) hints.identities[keys.size()] = ofNames[codes[row]];
        keys.push_back(codes[row] < 0 ? ~static_cast<uint64_t>(row) : codes[row]);
    }
    hints.group = foldCase(column.name);
    study.summary.group = column.name;
    study.groupKeys.assign(codes.begin(), codes.end());
}

}  // namespace espalier
