#include "core/data/table/targets.h"

#include <algorithm>
#include <set>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/io/lines.h"
#include "core/data/table/faults.h"
#include "core/data/table/tags.h"
#include "core/data/table/values/missing_values.h"
#include "core/layers/layer.h"

namespace espalier {
namespace {

/// The scaling of pictures is that of their pixels alone.
bool scalesTargets(const DataSpec& spec) {
    return spec.offers("size") || !spec.offers("scaling") || spec.options().word("scaling") != "none";
}

using Kind = ColumnSummary::Kind;
using Severity = Problem::Severity;

constexpr int64_t kMostClasses = 25'000;

bool isForecast(const DataSpec& spec) {
    const Settings options(dataSettings("table"), spec.settings);
    return spec.task() == &forecastTask() ||
           (options.word("window").empty() && options.integer("window") > 0);
}

/// The task that the user chose, if it reads a target.
const Task* chosenTask(const DataSpec& spec) {
    return spec.task() != nullptr && spec.task()->targetCells() != TargetCells::None ? spec.task() : nullptr;
}

std::string_view chosenKind(const Column& cells, const DataSpec& spec) {
    const auto chosen = spec.columns.find(cells.name);
    return chosen == spec.columns.end() ? "auto" : Settings(columnSettings(), chosen->second).word("kind");
}

StudiedColumn readTarget(const Column& cells, const Rows& rows, const NumberReader& reader,
                         const DataSpec& spec, bool alone) {
    const auto readAs = [&](std::string_view kind, const Task* task) {
        StudiedColumn target = studyColumn(cells, rows, reader, kind, spec.merge);
        target.task = task != nullptr       ? task
                      : target.hasNumbers() ? &regressionTask()
                                            : &classificationTask();
        return target;
    };
    if (const Task* task = chosenTask(spec))
        return readAs(task->targetCells() == TargetCells::Numeric ? "number" : "category", task);
    StudiedColumn target = readAs(chosenKind(cells, spec), nullptr);
    if (chosenKind(cells, spec) != "auto") return target;
    if (alone && !firstListOfTags(target.categories.names).empty())
        return readAs("category", &multilabelTask());
    const bool codes =
        target.summary.kind == Kind::Number && target.complaint.empty() &&
        (alone ? holdsClassCodes(target) : spec.version > 1 && !isForecast(spec) && holdsYesAndNo(target));
    return codes ? readAs("category", nullptr) : target;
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
    const auto numbers = std::ranges::find_if(targets, &StudiedColumn::hasNumbers);
    const StudiedColumn& target = numbers != targets.end() ? *numbers : targets.front();
    const bool possible = std::ranges::count_if(targets, &StudiedColumn::hasNumbers) == 1 &&
                          target.task->isLinear() && target.least > 1 / kWidestSafe &&
                          target.most < kWidestSafe && !isForecast(spec) && scalesTargets(spec);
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
std::string objectionTo(const StudiedColumn& target, const DataSpec& spec, bool alone) {
    const std::string name = inQuotes(target.summary.name);
    const Kind kind = target.summary.kind;
    if (kind == Kind::Date)
        return fmt::format("the column {} holds dates, so it is no target. Name the target (--target).",
                           name);
    if (!target.complaint.empty()) return target.complaint;
    if (kind == Kind::Text ||
        (spec.targets.empty() && spec.labels.empty() && target.summary.missing > target.present)) {
        return fmt::format("the column {} is {}, so it is no target. Name the target (--target).", name,
                           kind == Kind::Text ? "free text" : "mostly empty");
    }
    if (target.distinct < 2 && !spec.labels.empty())
        return "only one class has pictures so far. Label some of another.";
    if (target.distinct == 1 && target.summary.missing > 0)
        return fmt::format("the target {} never varies, as its empty cells count as missing. If they mean "
                           "no, fill the column with yes and no.",
                           name);
    if (target.distinct < 2)
        return fmt::format(
            "the target {} never varies, so there is nothing to learn. Name another (--target).", name);
    if (kind == Kind::Number) {
        const std::string objection = target.task->objectionTo(target.least);
        return objection.empty() ? "" : fmt::format("the target {} {}", name, objection);
    }
    if (isForecast(spec) && (!alone || target.task == &multilabelTask()))
        return fmt::format("a forecast is of one class or of numbers, so {} cannot be among its targets. Set "
                           "the window to 0.",
                           name);
    if (target.task == &multilabelTask()) {
        if (!alone)
            return holdsYesAndNo(target)
                       ? ""
                       : fmt::format("each column of several labels must say yes or no, but {} holds {}.",
                                     name, listed(target.categories.names));
        const int64_t labels = std::ssize(tagsIn(target.categories.names));
        return labels <= kMostLabels ? ""
                                     : fmt::format("the target {} has {}, and the limit is {}.", name,
                                                   counted(labels, "label"), kMostLabels);
    }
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
    samples.merged.insert(read.mergesUsed.begin(), read.mergesUsed.end());
    CategoryCodes labels = matchCategories(std::move(read), rows, schema.classes);
    if (!labels.unknown.empty() && !reading.skipsStrangeRows) {
        const std::string label = cells.text(labels.unknown.front());
        throw Error(
            "{}: the model has no class {}. {} A label can be merged into a class (--merge LABEL=CLASS).",
            table.nameOf(labels.unknown.front()), inQuotes(label), suggestion(label, schema.classes));
    }
    std::erase_if(rows, [&](int32_t row) { return labels.codes[row] == kNoCategory; });
    return {schema.field, 1, std::move(labels.codes)};
}

Field encodeAmounts(const Table& table, const std::vector<size_t>& indices, const Reading& reading,
                    const TargetSchema& schema, Rows& rows) {
    const auto width = std::ssize(schema.columns);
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
    return {schema.field, width, std::move(scaled)};
}

void remarkOn(const StudiedColumn& target, const Table& table, const Column& cells,
              const NumberReader& reader, const DataSpec& spec, DataSummary& summary) {
    const std::vector<std::string>& classes = target.categories.names;
    if (classes.size() > 1 &&
        std::ranges::all_of(classes, [](const std::string& name) { return partNamed(name).has_value(); }))
        summary.report(Severity::Error,
                       "the classes would be {}, which are parts of a split. Name the target (--target), or "
                       "put a folder for each class inside those.",
                       listed(classes));
    const bool vouchedFor = table.naming == Table::Naming::File || chosenKind(cells, spec) != "auto" ||
                            target.task == &multilabelTask();
    if (const std::string tags = vouchedFor ? "" : firstListOfTags(classes); !tags.empty())
        summary.report(
            Severity::Error,
            "the target {} lists several labels in a cell, such as {}. Make it the only target, with the "
            "task multilabel; or, if each list is one class, set the column's kind to \"category\".",
            inQuotes(target.summary.name), inQuotes(tags));
    if (const std::string remark = remarkOnMissing(target, reader, cells); !remark.empty())
        summary.report(target.hasNumbers() ? Severity::Warning : Severity::Note, "{}", remark);
    if (!target.categories.merged.empty())
        summary.report(Severity::Note, "In {}, spellings such as {} count as one.",
                       inQuotes(target.summary.name), listed(target.categories.merged));
}

void dropUnlabelled(const Table& table, const std::vector<size_t>& indices,
                    const std::vector<StudiedColumn>& targets, Study& study) {
    const bool holdsTags = targets.size() == 1 && targets.front().task == &multilabelTask();
    Rows lacking, untagged;
    std::erase_if(study.hints.rows, [&](int32_t row) {
        if (std::ranges::none_of(
                targets, [&](const StudiedColumn& target) { return std::isnan(target.valueAt(row)); }))
            return false;
        const bool isKnown = holdsTags && listsNoTags(table.columns[indices.front()], row);
        (isKnown ? untagged : lacking).push_back(row);
        return !isKnown;
    });
    // A forecast tells of its gaps itself, and its last rows may hold plans.
    if (!lacking.empty() && targets.front().task != &forecastTask())
        study.summary.report(
            Severity::Warning, "Left out, for want of a {}: {} ({}).", listed(study.summary.targets, "or"),
            counted(std::ssize(lacking), table.naming == Table::Naming::File ? "picture" : "row"),
            table.namesOf(lacking));
    if (!untagged.empty())
        study.summary.report(Severity::Note,
                             "Taken to have no label: {} ({}). Exclude any that have not been labelled yet.",
                             counted(std::ssize(untagged), "row"), table.namesOf(untagged));
}

ColumnSchema fitColumn(const StudiedColumn& target, const DataSpec& spec, const Rows& training) {
    ColumnSchema column{.name = target.summary.name, .missing = target.missing()};
    if (!target.hasNumbers() || !scalesTargets(spec)) return column;
    column.logarithmic = Settings(dataSettings("table"), spec.settings).word("target_scale") == "log";
    Numbers values;
    values.reserve(training.size());
    for (const int32_t row : training) values.push_back(target.numbers[row]);
    target.task->fitScale(column, values);
    return column;
}

}  // namespace

std::vector<StudiedColumn> studyTargets(const Table& table, const std::vector<size_t>& indices,
                                        const NumberReader& reader, const DataSpec& spec, Study& study) {
    DataSummary& summary = study.summary;
    std::vector<StudiedColumn> targets;
    if (spec.task() == &anomalyTask()) {
        if (indices.size() > 1)
            summary.report(Severity::Error, "anomalies take one column of labels at most.");
        if (indices.size() == 1)
            targets.push_back(studyFaults(table, table.columns[indices.front()], reader, spec, study));
        return targets;
    }
    if (indices.empty()) return targets;
    targets.reserve(indices.size());
    for (const size_t index : indices)
        targets.push_back(
            readTarget(table.columns[index], study.hints.rows, reader, spec, indices.size() == 1));
    const auto isYesOrNo = [](const StudiedColumn& target) {
        return !target.hasNumbers() && holdsYesAndNo(target);
    };
    const bool areLabels =
        targets.size() > 1 && chosenTask(spec) == nullptr && std::ranges::all_of(targets, isYesOrNo);
    bool sound = true;
    for (size_t index = 0; index < targets.size(); ++index) {
        StudiedColumn& target = targets[index];
        if (areLabels) target.task = &multilabelTask();
        target.summary.role = ColumnSummary::Role::Target;
        summary.targets.push_back(target.summary.name);
        const std::string objection = objectionTo(target, spec, indices.size() == 1);
        if (!objection.empty()) summary.report(Severity::Error, "{}", objection);
        sound = sound && objection.empty();
        remarkOn(target, table, table.columns[indices[index]], reader, spec, summary);
    }
    if (!sound) return targets;
    dropUnlabelled(table, indices, targets, study);
    const Task* task = targets.front().task;
    if (task != &multilabelTask()) study.hints.strata = strataOf(targets.front(), study.hints.rows);
    if (std::ranges::count(targets, task, &StudiedColumn::task) == std::ssize(targets))
        summary.found["task"] = task->name();
    chooseScale(targets, spec, study);
    return targets;
}

Schema fitTargets(const std::vector<StudiedColumn>& targets, const DataSpec& spec, const Rows& training) {
    if (spec.task() == &anomalyTask())
        return {.target = fitFaults(targets.empty() ? nullptr : &targets.front())};
    if (targets.empty()) return {.target = {&reconstructionTask()}};
    std::vector<TargetSchema> heads;
    for (const StudiedColumn& target : targets) {
        const auto shared = target.task->targetCells() == TargetCells::Labels
                                ? heads.end()
                                : std::ranges::find(heads, target.task, &TargetSchema::task);
        TargetSchema& head = shared != heads.end() ? *shared : heads.emplace_back(TargetSchema{target.task});
        head.columns.push_back(fitColumn(target, spec, training));
        if (target.task->targetCells() == TargetCells::Labels) head.classes = target.categories.names;
        if (target.task->targetCells() == TargetCells::Tags)
            std::ranges::copy(
                targets.size() == 1 ? tagsIn(target.categories.names) : Names{target.summary.name},
                std::back_inserter(head.labels));
        head.shape = {
            std::max({std::ssize(head.columns), std::ssize(head.classes), std::ssize(head.labels)})};
    }
    Schema schema{.target = heads.front(), .furtherTargets = {heads.begin() + 1, heads.end()}};
    for (TargetSchema& further : schema.furtherTargets) further.field += '.' + further.columns.front().name;
    return schema;
}

void encodeTargets(const Table& table, const std::vector<size_t>& indices, const Reading& reading,
                   const Schema& schema, Rows rows, Samples& samples) {
    if (schema.target.isAnomaly())
        return encodeFaults(indices.empty() ? nullptr : &table.columns[indices.front()], reading.spec,
                            schema.target, std::move(rows), samples);
    for (const TargetSchema* target : schema.targets()) {
        std::vector<size_t> own = indices;
        if (!schema.furtherTargets.empty()) {
            own.resize(target->columns.size());
            std::ranges::transform(target->columns, own.begin(),
                                   [finder = ColumnFinder(table)](const ColumnSchema& column) {
                                       return finder.require(column.name);
                                   });
        }
        const TargetCells cells = target->task->targetCells();
        if (cells != TargetCells::Labels && own.size() != target->columns.size())
            throw Error("it has {} for each sample, but the model has {}.",
                        counted(std::ssize(own), "target"), target->columns.size());
        samples.fields.push_back(
            cells == TargetCells::Labels
                ? encodeClasses(table, table.columns[own.front()], reading, *target, rows, samples)
            : cells == TargetCells::Tags ? encodeTags(table, own, reading, *target, rows)
                                         : encodeAmounts(table, own, reading, *target, rows));
    }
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
