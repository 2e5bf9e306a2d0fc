// Reads layers.json. A row gives a layer, the shapes of its inputs, and optionally a target, a
// batch size, a range for the inputs, "inference" and "large".
#include <fstream>

#include "core/graph/error.h"
#include "core/project/json.h"
#include "core/project/lowering.h"
#include "core/project/project_text.h"
#include "tests/cases/cases.h"

namespace espalier::test {
namespace {

Subject build(const Json& row) {
    Schema schema;
    Json network = Json::array();
    Json layer = row.at("layer");
    layer["name"] = "subject";
    for (const Json& shape : row.at("inputs")) {
        const std::string name = fmt::format("x{}", schema.inputs.size());
        schema.inputs.push_back({.name = name, .shape = shape});
        network.push_back({{"name", name}, {"type", "input"}});
        if (layer["type"] != "input") layer["from"].push_back(name);
    }
    network.push_back(layer);
    const Json target = row.value("target", Json{{"shape", {1}}});
    schema.target.classes.resize(target.value("classes", 0));
    schema.target.shape = schema.target.isClass() ? Shape{target["classes"]} : target["shape"].get<Shape>();

    const Json project{
        {"format", "espalier-project"}, {"version", 1}, {"data", {{"kind", "table"}}}, {"network", network}};
    const Mode mode = row.value("inference", false) ? Mode::Inference : Mode::Training;
    LoweredNetwork lowered = lowerNetwork(parseProject(project.dump(), {}), schema, mode);
    if (!lowered.layers.back().output) lowered.requireSound();
    return {std::move(lowered.program), lowered.layers.back().output};
}

}  // namespace

std::vector<Case> layerCases() {
    std::vector<Case> cases;
    for (const Json& row : Json::parse(std::ifstream(ESPALIER_CASES "/layers.json"))) {
        const std::string type = row.at("layer").at("type");
        const auto range = row.value("range", std::array{-2.0, 2.0});
        cases.push_back({fmt::format("row {}: {}", cases.size() + 1, type), [row] { return build(row); },
                         row.value("batch", 3), range[0], range[1],
                         row.value("target", Json::object()).value("classes", 1), row.value("large", false),
                         type});
    }
    return cases;
}

}  // namespace espalier::test
