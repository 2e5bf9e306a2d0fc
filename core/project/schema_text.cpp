// A schema as JSON, for checkpoints and exports.
#include "core/graph/error.h"
#include "core/project/json.h"
#include "core/project/schema.h"

namespace espalier {
namespace {

constexpr std::array<std::string_view, 4> kKindNames{"raw", "table", "image", "indices"};

Json columnsJson(const std::vector<ColumnSchema>& columns) {
    Json list = Json::array();
    for (const ColumnSchema& column : columns) {
        if (column.categorical) {
            list.push_back({{"name", column.name}, {"categories", column.categories}});
        } else {
            list.push_back({{"name", column.name},
                            {"origin", column.origin},
                            {"fill", column.fill},
                            {"scale", column.scale}});
            if (column.date) list.back()["periods"] = column.periods;
            if (column.marksGaps) list.back()["marks_gaps"] = true;
            if (!column.edges.empty()) list.back()["edges"] = column.edges;
            if (!column.range.empty()) list.back()["range"] = column.range;
        }
    }
    return list;
}

std::vector<ColumnSchema> readColumns(const Json& list) {
    std::vector<ColumnSchema> columns;
    for (const Json& json : list) {
        columns.push_back({json.at("name"), json.contains("categories"),
                           json.value("categories", std::vector<std::string>()), json.value("origin", 0.0),
                           json.value("fill", 0.0), json.value("scale", 1.0), json.contains("periods"),
                           json.value("marks_gaps", false), json.value("edges", Numbers()),
                           json.value("periods", Numbers()), json.value("range", Numbers())});
    }
    return columns;
}

void requireValues(const Shape& shape) {
    if (std::ranges::any_of(shape, [](int64_t length) { return length < 1; }))
        throw Error("its description of the data is damaged (a length is below 1).");
}

InputSchema readInput(const Json& json) {
    const auto* kind = std::ranges::find(kKindNames, json.at("kind").get<std::string>());
    if (kind == kKindNames.end()) throw Error("its kind of input is unknown here. Install a newer Espalier.");
    return {json.at("name"),
            static_cast<InputSchema::Kind>(kind - kKindNames.begin()),
            json.at("shape"),
            readColumns(json.at("columns")),
            json.at("mean"),
            json.at("deviation"),
            json.at("features"),
            json.at("valued"),
            json.value("squashes", false),
            json.value("resized", false),
            json.value("window", int64_t{0}),
            json.value("horizon", int64_t{0}),
            json.value("series_column", ""),
            json.value("time_column", "")};
}

}  // namespace

std::string formatSchema(const Schema& schema) {
    Json inputs = Json::array();
    for (const InputSchema& input : schema.inputs) {
        inputs.push_back({{"name", input.name},
                          {"kind", kKindNames[static_cast<size_t>(input.kind)]},
                          {"shape", input.shape},
                          {"columns", columnsJson(input.columns)},
                          {"mean", input.mean},
                          {"deviation", input.deviation},
                          {"features", input.features},
                          {"valued", input.valued},
                          {"squashes", input.squashes},
                          {"resized", input.resized},
                          {"window", input.window},
                          {"horizon", input.horizon},
                          {"series_column", input.seriesColumn},
                          {"time_column", input.timeColumn}});
    }
    const Json target{{"classes", schema.target.classes},
                      {"shape", schema.target.shape},
                      {"columns", columnsJson(schema.target.columns)},
                      {"used", schema.target.used}};
    return compactJson({{"inputs", inputs}, {"target", target}, {"id_columns", schema.idColumns}});
}

Schema parseSchema(std::string_view text) {
    try {
        const Json json = parseJson(text);
        const Json& target = json.at("target");
        Schema schema{.target = {target.at("classes"), target.at("shape"), readColumns(target.at("columns")),
                                 target.at("used")},
                      .idColumns = json.at("id_columns")};
        for (const Json& input : json.at("inputs")) schema.inputs.push_back(readInput(input));
        if (schema.target.used) requireValues(schema.target.shape);
        for (const InputSchema& input : schema.inputs) requireValues(input.shape);
        return schema;
    } catch (const Json::exception& error) {
        throw Error("its description of the data is damaged ({}).", error.what());
    }
}

}  // namespace espalier
