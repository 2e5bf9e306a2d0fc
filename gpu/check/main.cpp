// Checks the GPU, and times the workloads that it is given. It needs the engine alone.
#include <fstream>
#include <iostream>
#include <sstream>

#include "core/checks/device_checks.h"
#include "core/project/format/project_text.h"
#include "core/runtime/gpu_module.h"
#include "core/samples/random_samples.h"
#include "core/steps/benchmark.h"

namespace espalier {
namespace {

constexpr double kSecondsForAWorkload = 2;

void time(const Path& path, const OpenBackend& open) {
    std::ostringstream text;
    if (!(text << std::ifstream(path).rdbuf())) throw Error("{} cannot be read.", path.string());
    Project project = parseProject(text.str(), {});
    if (!project.data.isDeclared()) throw Error("{} is no workload: its data is not random.", path.string());
    const Schema schema = randomSchema(project.data);
    const Samples samples =
        randomSamples(schema, static_cast<int32_t>(project.data.options().integer("samples")));
    const Split split = divide({.rows = allRows(samples.count)}, project.data, false).split;
    for (const char* precision : kPrecisionNames) {
        project.training.settings["precision"] = precision;
        std::cout << fmt::format("{:12} {:5}", path.stem().string(), precision);
        try {
            const Timing timing = timeSteps(project, {schema, samples, split}, open, kSecondsForAWorkload);
            std::cout << fmt::format("{:.4g} ms a step, the first after {:.2f} s\n", timing.stepSeconds * 1e3,
                                     timing.firstStepSeconds);
        } catch (const UnsupportedPrecision& error) {
            std::cout << error.what() << '\n';
        }
        std::cout.flush();
    }
}

int run(std::span<char*> workloads) {
    std::cout << installedGpu().description() << '\n';
    const OpenBackend open = [] { return installedGpu().open(); };
    const bool sound = checks::checkDevice(
        open, [](const checks::Outcome& outcome) { std::cout << outcome.text() << std::flush; });
    for (const char* workload : workloads) time(workload, open);
    return sound ? 0 : 1;
}

}  // namespace
}  // namespace espalier

int main(int argc, char** argv) {
    try {
        return espalier::run({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        std::cerr << "error: " << error.what() << '\n';
        return 1;
    }
}
