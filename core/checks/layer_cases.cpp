// Reads layers.json. A row gives a "layer" and the shapes of its "inputs", which are named x0, x1, ...
// A list of indices is written {"features": 9, "active": 4}, perhaps with "valued".
// A table is written {"columns": [0, 5]}, with the categories of each column, or 0 for numbers.
// It may add a "target", a "batch" size, a "range" for the inputs, "inference", "large", layers to go
// "before" it, and "torch": the same layer in PyTorch, for tests/interop.
#include "core/base/json.h"
#include "core/checks/cases.h"
#include "core/layers/catalogue.h"
#include "core/project/format/project_text.h"
#include "core/project/network/lowering.h"

namespace espalier::checks {
namespace {

constexpr const char* kRows =
#include "layers.json.inc"
    ;

InputSchema inputOf(const std::string& name, const Json& json) {
    if (json.is_array()) return {.name = name, .shape = json};
    if (json.contains("text")) {
        const auto known =
            std::make_shared<Vocabulary>(Vocabulary{.hashes = std::vector<uint32_t>(9),
                                                    .rarities = {9, 12, 30, 17, 8, 40, 22, 11, 25},
                                                    .words = 4,
                                                    .pairs = 2});
        TableInput table;
        table.texts = {{.name = "text", .text = TextInput{known, json["text"], json["text"]}}};
        return {.name = name, .definition = std::move(table)};
    }
    if (json.contains("columns")) {
        TableInput table;
        for (const int64_t categories : json["columns"]) {
            table.columns.push_back(
                {std::to_string(table.columns.size()), categories > 0, Names(categories)});
            if (categories == 0) table.columns.back().edges = {-1.5, 0, 0.5};
        }
        return {.name = name, .definition = std::move(table)};
    }
    return {name,
            {json.at("active").get<int64_t>()},
            IndexInput(json.at("features"), json.value("valued", false))};
}

/// The range of the row's labels or indices; lists are padded with -1.
std::array<int32_t, 2> indicesOf(const Json& row) {
    for (const Json& input : row.at("inputs")) {
        if (input.contains("columns") || input.contains("text")) return {-1, 5};
        if (input.is_object()) return {input.at("active") > 1 ? -1 : 0, input.at("features")};
    }
    return {0, row.value("target", Json::object()).value("classes", 1)};
}

Subject build(const Json& row) {
    Schema schema;
    Json network = Json::array();
    Json layer = row.at("layer");
    layer["name"] = "subject";
    for (const Json& shape : row.at("inputs")) {
        const std::string name = fmt::format("x{}", schema.inputs.size());
        schema.inputs.push_back(inputOf(name, shape));
        network.push_back({{"name", name}, {"type", "input"}});
        if (layerDefinition(layer["type"].get<std::string>()).mostInputs > 0 &&
            !row["layer"].contains("from"))
            layer["from"].push_back(name);
    }
    for (const Json& earlier : row.value("before", Json::array())) network.push_back(earlier);
    network.push_back(layer);
    const Json target = row.value("target", Json{{"shape", {1}}});
    schema.target = target.contains("classes")
                        ? TargetSchema::ofClasses(Names(target["classes"].get<size_t>()))
                        : TargetSchema{.shape = target["shape"]};
    if (target.contains("task")) schema.target.task = findTask(target["task"].get<std::string>());
    const Json project{
        {"format", "espalier-project"}, {"version", 1}, {"data", {{"kind", "table"}}}, {"network", network}};
    const Mode mode = row.value("inference", false) ? Mode::Inference : Mode::Training;
    LoweredNetwork lowered = lowerNetwork(parseProject(project.dump(), {}), schema, mode);
    if (!lowered.layers.back().output) lowered.requireSound();
    return {std::move(lowered.program), lowered.layers.back().output};
}

}  // namespace

Case layerCase(const std::string& name, const std::string& row) {
    const Json json = Json::parse(row);
    const std::string type = json.at("layer").at("type");
    const auto range = json.value("range", std::array{-2.0, 2.0});
    return {name + ": " + type,
            [row] { return build(Json::parse(row)); },
            json.value("batch", 3),
            range[0],
            range[1],
            indicesOf(json),
            json.value("large", false),
            type,
            type != "stop_gradient"};
}

std::vector<Case> layerCases() {
    std::vector<Case> cases;
    for (const Json& row : Json::parse(kRows)) {
        cases.push_back(layerCase(fmt::format("row {}", cases.size() + 1), row.dump()));
    }
    return cases;
}

std::vector<Case> taskLossCases() {
    std::vector<Case> cases;
    for (const Task* task : taskCatalogue()) {
        const std::optional<TaskLoss> loss = task->ownLoss();
        if (!loss) continue;
        const Json row{{"layer", {{"type", loss->type}}},
                       {"inputs", {{3}}},
                       {"target", {{"shape", {3}}, {"task", task->name()}}},
                       {"range", {0.1, 2}}};
        cases.push_back(layerCase(task->name(), row.dump()));
    }
    return cases;
}

}  // namespace espalier::checks
