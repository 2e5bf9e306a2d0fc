// Checks the GPU, or times the workloads that it is given. It needs the engine alone.
#include <fstream>
#include <iostream>
#include <sstream>

#include <getopt.h>

#include "core/base/cores.h"
#include "core/checks/device_checks.h"
#include "core/project/format/project_text.h"
#include "core/runtime/gpu_module.h"
#include "core/runtime/reference_backend.h"
#include "core/samples/random_samples.h"
#include "core/steps/benchmark.h"
#include "core/steps/verification.h"
#include "core/system/isolation.h"

namespace espalier {
namespace {

constexpr const char* kUsage = R"(Usage: espalier-gpu-check [OPTION]... [WORKLOAD.espalier]...
Checks each operation, and one full-size step of each workload, against the reference backend.
  --time           time the workloads instead, in each precision and command by command
  --precision NAME time only this precision (may be repeated)
  --only TEXT      run only the groups whose names hold this text
  --no-graph       launch commands one by one, so that a fault names its command
  --limit SECONDS  stop a group that takes longer (default: 420)
  --report FILE    also write all that is printed to this file
  --help           print this
)";
constexpr double kSecondsForAWorkload = 0.5;

struct Options {
    bool times = false, usesGraphs = true, wantsHelp = false;
    std::string only, report;
    Names precisions;
    unsigned mostSeconds = 420;
    std::vector<Path> workloads;
};

Options parseOptions(int argc, char** argv) {
    constexpr std::array<option, 8> kKnown{{{"time", no_argument, nullptr, 't'},
                                            {"only", required_argument, nullptr, 'o'},
                                            {"precision", required_argument, nullptr, 'p'},
                                            {"no-graph", no_argument, nullptr, 'n'},
                                            {"limit", required_argument, nullptr, 'l'},
                                            {"report", required_argument, nullptr, 'r'},
                                            {"help", no_argument, nullptr, 'h'}}};
    Options options;
    for (int found = 0; (found = getopt_long(argc, argv, "", kKnown.data(), nullptr)) != -1;) {
        if (found == 't') options.times = true;
        if (found == 'o') options.only = optarg;
        if (found == 'p') options.precisions.emplace_back(optarg);
        if (found == 'n') options.usesGraphs = false;
        if (found == 'l' && !(std::istringstream(optarg) >> options.mostSeconds))
            throw Error("--limit takes a number of seconds.");
        if (found == 'r') options.report = optarg;
        if (found == 'h') options.wantsHelp = true;
        if (found == '?') throw Error("--help lists the options.");
    }
    if (options.precisions.empty()) options.precisions.assign(kPrecisionNames.begin(), kPrecisionNames.end());
    options.workloads.assign(argv + optind, argv + argc);
    return options;
}

struct Workload {
    explicit Workload(const Path& path) {
        std::ostringstream text;
        if (!(text << std::ifstream(path).rdbuf())) throw Error("{} cannot be read.", path.string());
        project = parseProject(text.str(), {});
        if (!project.data.isDeclared())
            throw Error("{} is no workload: its data is not random.", path.string());
        schema = randomSchema(project.data);
        samples = randomSamples(schema, static_cast<int32_t>(project.data.options().integer("samples")));
        split = divide({.rows = allRows(samples.count)}, project.data, false).split;
    }

    TrainingData data() const { return {schema, samples, split}; }

    Project project;
    Schema schema;
    Samples samples;
    Split split;
};

bool print(const checks::Outcome& outcome) {
    fmt::print("{}", outcome.text());
    return outcome.faults.empty();
}

bool checkStep(const std::string& name, const Path& path, const OpenBackend& open) {
    const Workload workload(path);
    const std::string found = differenceIn(trainingStepOf(workload.project, workload.data()), open,
                                           [] { return std::make_unique<ReferenceBackend<float>>(); });
    return print({name, 1, found.empty() ? Names() : Names{"they disagree about " + found}});
}

bool timeWhole(const Path& path, const Names& precisions, const OpenBackend& open) {
    Workload workload(path);
    for (const std::string& precision : precisions) {
        workload.project.training.settings["precision"] = precision;
        fmt::print("{:12} {:5}", path.stem().string(), precision);
        try {
            const Timing timing = timeSteps(workload.project, workload.data(), open, kSecondsForAWorkload);
            fmt::print("{:.4g} ms a step, the first after {:.2f} s\n", timing.stepSeconds * 1e3,
                       timing.firstStepSeconds);
        } catch (const UnsupportedPrecision& error) {
            fmt::print("{}\n", error.what());
        }
        std::fflush(stdout);
    }
    return true;
}

bool timeCommands(const Path& path, const std::string& precision) {
    constexpr int64_t kWarmSteps = 4;
    Workload workload(path);
    workload.project.training.settings["precision"] = precision;
    std::string lines;
    const auto gpu = findGpu({.onCommand = [&](const std::string& command, double seconds) {
        lines += fmt::format("{:9.1f} µs  {}\n", seconds * 1e6, command);
    }});
    Stepper stepper(workload.project, workload.data(), gpu->open());
    for (int64_t step = 0; step <= kWarmSteps; ++step) {
        lines.clear();
        stepper.take(0);
    }
    for (const auto& [operation, method] : stepper.backend().methods())
        lines += fmt::format("{}: {}\n", operation, method);
    fmt::print("The commands of {}, each with the time that timing it takes:\n{}", path.stem().string(),
               lines);
    return true;
}

std::vector<IsolatedCheck> groupsOf(const Options& options, const OpenBackend& open) {
    std::vector<IsolatedCheck> groups;
    if (!options.times) {
        for (const checks::DeviceCheck& check : checks::deviceChecks())
            groups.push_back({check.name, [=] { return print(check.run(open)); }});
    }
    for (const Path& path : options.workloads) {
        const std::string name =
            (options.times ? "the time of " : "a full-size step of ") + path.stem().string();
        groups.push_back({name, [=] {
                              return options.times ? timeWhole(path, options.precisions, open)
                                                   : checkStep(name, path, open);
                          }});
        if (options.times)
            groups.push_back({"the commands of " + path.stem().string(),
                              [=] { return timeCommands(path, options.precisions.front()); }});
    }
    std::erase_if(groups,
                  [&](const auto& group) { return group.name.find(options.only) == std::string::npos; });
    if (groups.empty()) throw Error("there is nothing to run. Name a workload, or change --only.");
    return groups;
}

int run(const Options& options) {
    if (options.wantsHelp) {
        std::cout << kUsage;
        return 0;
    }
    const auto gpu = findGpu({.usesGraphs = options.usesGraphs});
    const std::vector<IsolatedCheck> groups = groupsOf(options, [&] { return gpu->open(); });
    std::ofstream file;
    if (!options.report.empty()) file.open(options.report);
    bool sound = true;
    const auto report = [&](const IsolatedResult& result) {
        sound = sound && result.passed;
        std::cout << result.text << std::flush;
        if (!options.report.empty() && !(file << result.text << std::flush))
            throw Error("{} cannot be written.", options.report);
    };
    const auto describe = [&] {
        fmt::print("{}\n", gpu->description());
        return true;
    };
    runIsolated({{"the GPU", describe}}, 1, options.mostSeconds, report);
    // Checks spend their time compiling and on the reference. Timings need the GPU to themselves.
    constexpr int kMostAtOnce = 8;
    if (sound)
        runIsolated(groups, options.times ? 1 : std::min(availableCores(), kMostAtOnce), options.mostSeconds,
                    report);
    return sound ? 0 : 1;
}

}  // namespace
}  // namespace espalier

int main(int argc, char** argv) {
    try {
        return espalier::run(espalier::parseOptions(argc, argv));
    } catch (const std::exception& error) {
        std::cerr << "error: " << error.what() << '\n';
        return 1;
    }
}
