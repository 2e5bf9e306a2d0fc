// A schema as JSON, for checkpoints and exports.
#include "core/project/format/migration.h"
#include "core/project/schema.h"

namespace espalier {
namespace {

void requireValues(const Shape& shape) {
    if (std::ranges::any_of(shape, [](int64_t length) { return length < 1; }))
        throw Error("its description of the data is damaged (a length is below 1).");
}

}  // namespace

std::string formatSchema(const Schema& schema) {
    Json json{
        {"inputs", Json::array()}, {"target", targetJson(schema.target)}, {"id_columns", schema.idColumns}};
    for (const InputSchema& input : schema.inputs) json["inputs"].push_back(inputJson(input));
    for (const TargetSchema& target : schema.furtherTargets)
        json["further_targets"].push_back(targetJson(target));
    if (schema.weight) json["weight"] = columnsJson({*schema.weight});
    return compactJson(json);
}

Schema parseSchema(std::string_view text) {
    try {
        Json json = parseJson(text);
        migrateSchema(json);
        Schema schema;
        schema.target = readTarget(json.at("target"));
        json.at("id_columns").get_to(schema.idColumns);
        for (const Json& input : json.at("inputs")) schema.inputs.push_back(readInput(input));
        for (const Json& target : json.value("further_targets", Json::array()))
            schema.furtherTargets.push_back(readTarget(target));
        for (const ColumnSchema& column : readColumns(json.value("weight", Json::array())))
            schema.weight = column;
        if (schema.target.isUsed()) requireValues(schema.target.shape);
        for (const TargetSchema& target : schema.furtherTargets) requireValues(target.shape);
        for (const InputSchema& input : schema.inputs) requireValues(input.shape);
        return schema;
    } catch (const Json::exception& error) {
        throw Error("its description of the data is damaged ({}).", error.what());
    }
}

}  // namespace espalier
