// Times the work that the window's jobs do on one run, and prints the seconds of each as JSON.
#include <QCoreApplication>

#include "core/analysis/activation_maps.h"
#include "core/analysis/explanations.h"
#include "core/analysis/landscape.h"
#include "core/analysis/probes.h"
#include "core/analysis/verdict.h"
#include "core/project/network/programs.h"
#include "core/train/run_record.h"

namespace espalier {
namespace {

Json timesOfJobs(const Path& run) {
    Json seconds;
    const auto timed = [&](const char* job, const auto& work) {
        const double start = steadySeconds();
        auto result = work();
        seconds[job] = steadySeconds() - start;
        return result;
    };
    timed("list a run", [&] { return readRun(run); });
    const Checkpoint best =
        timed("load the model", [&] { return loadCheckpoint(checkpointPath(run, Which::Best)); });
    const Model& model = best.model;
    timed("open the data", [&] { return loadDataset(model.project.data); });
    const Dataset dataset = timed("open a run's data", [&] { return datasetOf(best); });
    timed("check the network", [&] { return lowerNetwork(model.project, model.schema, Mode::Training); });
    timed("size up the network", [&] {
        return Device().cpu().plan(trainingProgram(model.project, model.schema),
                                   model.project.training.batchSize());
    });
    const OwnOutcomes own =
        timed("own results", [&] { return ownOutcomes(model, dataset, Part::Validation, {}); });
    timed("verdict", [&] { return verdictOn(own, model, dataset, Part::Validation, {}); });
    timed("probe the layers", [&] { return probeLayers(model, dataset, {.timed = true}, 0); });
    timed("try one sample", [&] { return predictExactly(model, copyOf(dataset.samples, {0}), {}); });
    if (hasColumns(model.schema))
        timed("rank the columns", [&] { return permutationImportance(model, dataset, {}); });
    if (hasLandscape(model.schema)) timed("draw the map", [&] { return landscapeOf(model, dataset, {}); });
    if (model.schema.hasPictures())
        timed("saliency",
              [&] { return activationMaps(model, dataset.samples, someOf(own.held.rows, 36), {}); });
    return seconds;
}

}  // namespace
}  // namespace espalier

int main(int argc, char** argv) try {
    const QCoreApplication application(argc, argv);
    if (argc != 2) throw std::runtime_error("usage: jobs_bench RUN");
    fmt::print("{}", espalier::formatJson(espalier::timesOfJobs(argv[1])));
    return 0;
} catch (const std::exception& error) {
    qCritical("%s", error.what());
    return 1;
}
