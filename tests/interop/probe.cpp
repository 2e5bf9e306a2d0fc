// Prints the CPU backend's numbers as JSON, for the Python tests to compare with other programs'.
//   probe             each small row of layers.json: its operands, results and gradients
//   probe PROJECT     the data, and the weights before the first step and after each
#include <iostream>

#include "core/base/json.h"
#include "core/checks/checks.h"
#include "core/data/dataset.h"
#include "core/data/io/files.h"
#include "core/model/device.h"
#include "core/steps/stepper.h"

namespace espalier::test {

using namespace checks;

namespace {

Json arraysJson(const NamedArrays& arrays) {
    Json json = Json::object();
    for (const auto& [name, array] : arrays) json[name] = {{"shape", array.shape}, {"values", array.values}};
    return json;
}

Json layers() {
    Json rows = Json::array();
    for (const Case& tested : layerCases()) {
        Json& row = rows.emplace_back();
        if (tested.large) continue;
        const CaseRun caseRun(tested);
        row = {{"inputs", arraysJson(caseRun.inputs)},
               {"states", arraysJson(caseRun.states)},
               {"indices", caseRun.indices},
               {"results", arraysJson(caseRun.run(*Device().open()))}};
    }
    return rows;
}

/// The project has random data, none held out, and one step to an epoch.
Json steps(const Path& path) {
    const Project project = loadProject(path);
    const Dataset dataset = loadDataset(project.data);
    NamedArrays fields;
    for (const Field& field : dataset.samples.fields) {
        fields[field.name] = {{dataset.samples.count, field.width}, std::get<Field::Reals>(field.values)};
    }
    Stepper stepper(project, dataset.forTraining(), Device{DeviceType::Cpu}.open());
    Json weights = Json::array();
    Numbers losses;
    for (int64_t step = 0;; ++step) {
        weights.push_back(arraysJson(stepper.snapshot().weights));
        if (step == stepper.totalSteps()) return {{"data", arraysJson(fields)}, {"weights", weights}};
        stepper.backend().setTotals({});
        stepper.take(step);
        losses.push_back(scoreOf(stepper.backend().totals(), stepper.schema()).loss);
        stepper.react(losses);
    }
}

}  // namespace
}  // namespace espalier::test

int main(int argc, char** argv) {
    try {
        std::cout << (argc > 1 ? espalier::test::steps(argv[1]) : espalier::test::layers());
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
