#include "core/exchange/description.h"

#include <QString>
#include <cmath>

#include <fmt/ranges.h>

#include "core/base/json.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/project/format/project_text.h"

namespace espalier {
namespace {

constexpr const char* kProjectKey = "espalier.project";
constexpr const char* kSchemaKey = "espalier.schema";

std::string namesOf(const Names& names) {
    Names quoted;
    for (const std::string& name : names) quoted.push_back(inQuotes(name));
    return fmt::format("{}", fmt::join(quoted, ", "));
}

std::string publicSchemaOf(const Model& model) {
    Schema schema = model.schema;
    schema.idColumns.clear();
    schema.weight.reset();
    for (InputSchema& input : schema.inputs) input.kind().anonymise();
    return formatSchema(schema);
}

}  // namespace

Metadata descriptionOf(const Model& model, const Metadata& own) {
    for (const auto& [key, value] : own) {
        const Names kept{"classes", "columns", "format", "horizon", "resize", "targets", "threshold"};
        if (key.empty() || key.starts_with("espalier.") ||
            (key == "limit" && model.schema.target.isAnomaly()) ||
            (key == "labels" && !model.schema.target.labels.empty()) || std::ranges::count(kept, key) > 0)
            throw Error("{} cannot be a key of your own metadata. Choose another.", inQuotes(key));
    }
    Project project = model.project;
    project.data = {
        .kind = project.data.kind, .inputs = project.data.inputs, .randomTarget = project.data.randomTarget};
    if (project.data.isDeclared()) project.data.settings = model.project.data.settings;
    project.training.startFrom.clear();
    project.layout.clear();
    Metadata metadata = own;
    metadata[kProjectKey] = formatProject(project);
    metadata[kSchemaKey] = publicSchemaOf(model);
    if (!model.schema.target.classNames().empty())
        metadata["classes"] = compactJson(model.schema.target.classNames());
    if (!model.schema.target.labels.empty()) metadata["labels"] = compactJson(model.schema.target.labels);
    for (const TargetSchema& further : model.schema.furtherTargets)
        metadata["espalier.names." + further.name()] = compactJson(further.valueNames());
    if (model.threshold) metadata["threshold"] = fmt::format("{}", *model.threshold);
    if (const std::optional<Alarm>& alarm = model.schema.target.calibration.alarm)
        metadata["limit"] = fmt::format("{}", alarm->limit);
    return metadata;
}

std::string stampOf(const Model& model) {
    uint64_t hash = hashBytes(publicSchemaOf(model));
    for (const auto& [name, array] : model.weights) {
        const std::string_view bytes(reinterpret_cast<const char*>(array.values.data()),
                                     array.values.size() * sizeof(float));
        hash = mix(mix(hash, hashBytes(name)), hashBytes(bytes));
    }
    return fmt::format("{:016x}", hash);
}

bool describesModel(const Metadata& metadata) {
    return metadata.contains(kProjectKey) && metadata.contains(kSchemaKey);
}

Model describedModel(const Metadata& metadata) {
    if (!describesModel(metadata))
        throw Error(
            "it holds weights but no network. Load them into a project that has one (--into PROJECT).");
    Model model{parseProject(metadata.at(kProjectKey), {}), parseSchema(metadata.at(kSchemaKey))};
    // Nothing that a stranger's file names is opened.
    model.project.data.path = model.project.data.testPath = model.project.data.annotations =
        model.project.training.startFrom = Path();
    if (metadata.contains("threshold"))
        model.setThreshold(QString::fromStdString(metadata.at("threshold")).toDouble());
    return model;
}

std::string namesHeldBy(const Schema& schema) {
    Names columns, lines;
    const auto add = [&](const ColumnSchema& column) {
        if (!column.name.empty() && std::ranges::count(columns, column.name) == 0)
            columns.push_back(column.name);
    };
    for (const InputSchema& input : schema.inputs) {
        if (const auto* sequence = std::get_if<SequenceInput>(&input.definition))
            std::ranges::for_each(sequence->channels, add);
        for (const ColumnSchema& column : input.columns()) {
            add(column);
            if (column.text && !column.text->hasPieces())
                lines.push_back(fmt::format(
                    "Of the texts in {}: hashes of {} and {} that two or more of them share. They can "
                    "confirm a guessed word.",
                    inQuotes(column.name), counted(column.text->vocabulary->words, "word"),
                    counted(column.text->tokenCount() - column.text->vocabulary->words, "other token")));
            if (column.categorical)
                lines.push_back(
                    fmt::format("Categories of {}: {}.", inQuotes(column.name), namesOf(column.categories)));
        }
    }
    for (const TargetSchema* target : schema.targets()) {
        std::ranges::for_each(target->columns, add);
        if (!target->classNames().empty() || !target->labels.empty())
            lines.insert(lines.begin(), fmt::format("{}: {}.", target->labels.empty() ? "Classes" : "Labels",
                                                    namesOf(target->valueNames())));
    }
    if (!columns.empty()) lines.insert(lines.begin(), fmt::format("Columns: {}.", namesOf(columns)));
    return fmt::format("{}", fmt::join(lines, "\n"));
}

}  // namespace espalier
