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
        Json& json = list.emplace_back(Json{{"name", column.name}});
        if (column.categorical) {
            json["categories"] = column.categories;
        } else {
            json.update({{"origin", column.origin},
                         {"fill", column.fill},
                         {"scale", column.scale},
                         {"fits_floats", column.fitsFloats}});
        }
        if (column.date) json["periods"] = column.periods;
        if (column.marksGaps) json["marks_gaps"] = true;
        if (column.logarithmic) json["logarithmic"] = true;
        if (!column.edges.empty()) json["edges"] = column.edges;
        if (!column.range.empty()) json["range"] = column.range;
        if (!column.spellings.empty()) json["spellings"] = column.spellings;
        if (column.missing.words) json["missing_words"] = *column.missing.words;
        if (!column.missing.codes.empty()) json["missing_codes"] = column.missing.codes;
    }
    return list;
}

std::vector<ColumnSchema> readColumns(const Json& list) {
    using Words = std::vector<std::string>;
    std::vector<ColumnSchema> columns;
    for (const Json& json : list) {
        ColumnSchema& column = columns.emplace_back();
        column.name = json.at("name");
        column.categorical = json.contains("categories");
        column.categories = json.value("categories", Words());
        column.origin = json.value("origin", 0.0);
        column.fill = json.value("fill", 0.0);
        column.scale = json.value("scale", 1.0);
        column.date = json.contains("periods");
        column.marksGaps = json.value("marks_gaps", false);
        column.edges = json.value("edges", Numbers());
        column.periods = json.value("periods", Numbers());
        column.range = json.value("range", Numbers());
        column.spellings = json.value("spellings", Words());
        if (json.contains("missing_words")) column.missing.words = json["missing_words"].get<Words>();
        column.missing.codes = json.value("missing_codes", Numbers());
        // Version 2 does not say. Dates that have no daily cycle are taken to have no times.
        column.fitsFloats =
            json.value("fits_floats", column.date && std::ranges::count(column.periods, 1.0) == 0);
        column.logarithmic = json.value("logarithmic", false);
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
            json.value("time_column", ""),
            json.value("clock_column", ""),
            json.value("ordered", json.value("window", int64_t{0}) > 0),
            json.value("shortest_step", 0.0),
            json.value("longest_step", 0.0),
            json.value("heeds_gaps", false)};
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
                          {"time_column", input.timeColumn},
                          {"clock_column", input.clockColumn},
                          {"ordered", input.ordered},
                          {"shortest_step", input.shortestStep},
                          {"longest_step", input.longestStep},
                          {"heeds_gaps", input.heedsGaps}});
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
        Schema schema;
        target.at("classes").get_to(schema.target.classes);
        target.at("shape").get_to(schema.target.shape);
        schema.target.columns = readColumns(target.at("columns"));
        schema.target.used = target.at("used");
        json.at("id_columns").get_to(schema.idColumns);
        for (const Json& input : json.at("inputs")) schema.inputs.push_back(readInput(input));
        if (schema.target.used) requireValues(schema.target.shape);
        for (const InputSchema& input : schema.inputs) requireValues(input.shape);
        return schema;
    } catch (const Json::exception& error) {
        throw Error("its description of the data is damaged ({}).", error.what());
    }
}

}  // namespace espalier
