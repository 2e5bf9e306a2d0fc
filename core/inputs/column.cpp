#include "core/inputs/column.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace espalier {

bool ColumnSchema::needsDoubles() const { return inDoubles || roundingShare() > kHarmlessShare; }

double ColumnSchema::roundingShare() const {
    if (categorical || text || fitsFloats) return 0;
    double steepness = scale;
    for (const double period : periods) steepness = std::max(steepness, 2 * std::numbers::pi / period);
    // A bin is one input among many, and matters less.
    for (size_t bin = 0; bin + 1 < edges.size(); ++bin)
        steepness = std::max(steepness, 0.1 / (edges[bin + 1] - edges[bin]));
    return std::abs(origin + fill) * kFloatRounding * steepness;
}

double ColumnSchema::unscaled(double learnt) const {
    return logarithmic ? std::exp(std::clamp(learnt, -kWidestLog, kWidestLog) * scale + origin)
                       : learnt * scale + origin;
}

Tensor perColumn(Graph& graph, const std::vector<ColumnSchema>& columns,
                 const std::function<double(const ColumnSchema&)>& of) {
    Numbers values;
    for (const ColumnSchema& column : columns) {
        if (!column.categorical) values.push_back(of(column));
    }
    const Shape shape{std::ssize(values)};
    return constant(graph, std::move(values), shape);
}

double exampleOf(const ColumnSchema& column, RandomSequence& random) {
    if (column.range.size() == 2) return std::lerp(column.range[0], column.range[1], random.uniform());
    return column.fill + random.normal() / (column.scale > 0 ? column.scale : 1);
}

Json columnsJson(const std::vector<ColumnSchema>& columns) {
    Json list = Json::array();
    for (const ColumnSchema& column : columns) {
        Json& json = list.emplace_back(Json{{"name", column.name}});
        if (column.text) {
            json["text"] = textJson(*column.text);
        } else if (column.categorical) {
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
        if (column.inDoubles) json["in_doubles"] = true;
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
        column.fitsFloats = json.value("fits_floats", false);
        column.logarithmic = json.value("logarithmic", false);
        column.inDoubles = json.value("in_doubles", false);
        if (json.contains("text")) column.text = readTextInput(json["text"]);
    }
    return columns;
}

}  // namespace espalier
