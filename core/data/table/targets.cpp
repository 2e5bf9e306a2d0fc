#include "core/data/table/targets.h"

#include <algorithm>
#include <set>

#include "core/layers/layer.h"
#include "core/layers/wording.h"

namespace espalier {
namespace {

using Kind = ColumnSummary::Kind;
using Severity = Problem::Severity;

constexpr int64_t kMostClasses = 25'000;

StudiedColumn readTarget(const Column& cells, const Rows& rows, const NumberReader& reader,
                         const DataSpec& spec, bool alone) {
    const std::string_view task = Settings(dataSettings("table"), spec.settings).word("task");
    if (task == "classification" && alone) return studyColumn(cells, rows, reader, "category", spec.merge);
    const auto chosen = spec.columns.find(cells.name);
    std::string_view kind =
        chosen == spec.columns.end() ? "auto" : Settings(columnSettings(), chosen->second).word("kind");
    if (task == "regression") kind = "number";
    StudiedColumn target = studyColumn(cells, rows, reader, kind, spec.merge);
    const bool codes = alone && kind == "auto" && target.summary.kind == Kind::Number &&
                       target.complaint.empty() && holdsClassCodes(target);
    return codes ? studyColumn(cells, rows, reader, "category", spec.merge) : target;
}

/// Empty if there is nothing against it.
std::string objectionTo(const StudiedColumn& target, bool named, bool alone) {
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
    if (kind == Kind::Number) return {};
    if (!alone)
        return fmt::format(
            "several targets must all be numbers, but {} holds categories. Train a model for it alone.",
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

Field encodeClasses(const Table& table, const Column& cells, const DataSpec& spec, const TargetSchema& schema,
                    Rows& rows) {
    CategoryCodes labels = matchCategories(readCategories(cells, rows, spec.merge), rows, schema.classes);
    if (!labels.unknown.empty()) {
        const std::string label = cells.text(labels.unknown.front());
        throw Error(
            "{}: the model has no class {}. {} A label can be merged into a class (--merge LABEL=CLASS).",
            table.nameOf(labels.unknown.front()), inQuotes(label), suggestion(label, schema.classes));
    }
    std::erase_if(rows, [&](int32_t row) { return labels.codes[row] == kNoCategory; });
    return {std::string(kTargetField), 1, std::move(labels.codes)};
}

}  // namespace

Rows withoutExcluded(const Table& table, Rows rows, const Reading& reading) {
    if (!reading.isOwn || reading.spec.exclude.empty()) return rows;
    std::set unused(reading.spec.exclude.begin(), reading.spec.exclude.end());
    std::vector<bool> excluded(table.rows());
    for (int32_t row = 0; row < table.rows(); ++row) excluded[row] = unused.erase(table.keyOf(row)) > 0;
    // A file that is gone is as good as excluded. A number that is gone means that the others have moved.
    if (!unused.empty() && table.naming != Table::Naming::File)
        throw Error("data.exclude names {}, where there is no sample. Remove it from the list.",
                    *unused.begin());
    std::erase_if(rows, [&](int32_t row) { return excluded[row]; });
    return rows;
}

std::vector<StudiedColumn> studyTargets(const Table& table, const std::vector<size_t>& places,
                                        const NumberReader& reader, const DataSpec& spec, Study& study) {
    Rows& rows = study.hints.rows;
    DataSummary& summary = study.summary;
    std::vector<StudiedColumn> targets;
    bool sound = true;
    for (const size_t place : places) {
        StudiedColumn& target =
            targets.emplace_back(readTarget(table.columns[place], rows, reader, spec, places.size() == 1));
        target.summary.role = ColumnSummary::Role::Target;
        summary.targets.push_back(target.summary.name);
        const std::string objection = objectionTo(target, !spec.targets.empty(), places.size() == 1);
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
    summary.found["task"] = targets.front().hasNumbers() ? "regression" : "classification";
    return targets;
}

TargetSchema fitTargets(const std::vector<StudiedColumn>& targets, const DataSpec& spec,
                        const Rows& training) {
    const StudiedColumn& first = targets.front();
    if (!first.hasNumbers()) return {first.categories.names, {first.distinct}, {{first.summary.name}}};
    TargetSchema schema{.shape = {std::ssize(targets)}};
    for (const StudiedColumn& target : targets) {
        ColumnSchema& column = schema.columns.emplace_back(ColumnSchema{target.summary.name});
        if (spec.options().word("scaling") == "none") continue;
        const Moments moments = momentsOf(target.numbers, training);
        column.origin = moments.mean;
        if (moments.deviation > 0) column.scale = moments.deviation;
    }
    return schema;
}

void encodeTargets(const Table& table, const std::vector<size_t>& places, const Reading& reading,
                   const TargetSchema& schema, Rows rows, Samples& samples) {
    if (schema.isClass()) {
        samples.fields.push_back(
            encodeClasses(table, table.columns[places.front()], reading.spec, schema, rows));
        samples.labelled = std::move(rows);
        return;
    }
    const auto width = std::ssize(schema.columns);
    if (std::ssize(places) != width)
        throw Error("it has {} for each sample, but the model has {}.", counted(std::ssize(places), "target"),
                    width);
    const NumberReader reader(table, reading.spec, reading.isOwn);
    Field::Reals scaled(table.rows() * width);
    for (int64_t place = 0; place < width; ++place) {
        const NumberValues numbers = reader.read(table.columns[places[place]], rows);
        if (const std::string complaint = reader.complaint(numbers); !complaint.empty())
            throw Error("{}", complaint);
        std::erase_if(rows, [&](int32_t row) { return std::isnan(numbers[row]); });
        const ColumnSchema& column = schema.columns[place];
        for (const int32_t row : rows)
            scaled[row * width + place] = centred(table, numbers, row, column.origin, column.scale);
    }
    samples.fields.push_back({std::string(kTargetField), width, std::move(scaled)});
    samples.labelled = std::move(rows);
}

void groupBy(const Column& column, Study& study) {
    study.summary.report(Severity::Note, "Samples with the same {} stay on one side of the split.",
                         inQuotes(column.name));
    const std::vector<int32_t> codes = readCategories(column, study.hints.rows).codes;
    std::vector<uint64_t>& keys = study.hints.together.emplace_back();
    for (const int32_t row : study.hints.rows)
        keys.push_back(codes[row] < 0 ? ~static_cast<uint64_t>(row) : codes[row]);
    study.summary.group = column.name;
    study.groupKeys.assign(codes.begin(), codes.end());
}

}  // namespace espalier
