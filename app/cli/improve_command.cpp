// sweep, for a project that has none of its own.
#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "app/cli/progress_line.h"
#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/data/io/writing.h"
#include "core/sweep/improvement.h"
#include "core/sweep/results.h"
#include "core/system/signals.h"

namespace espalier::cli {

int improve(const Project& project, const SweepArguments& arguments) {
    const double seconds = arguments.seconds.value_or(45);
    const Path folder = arguments.output;
    if (arguments.ranks != nullptr)
        throw Error("the search for a better design runs in one process. Leave out mpirun, or give the "
                    "project a sweep.");
    if (std::filesystem::exists(folder) && !std::filesystem::is_empty(folder))
        throw Error("{} is not empty. Choose a new or an empty folder.", named(folder));
    const Dataset dataset = loadDataset(project.data, ProgressLine("Reading the data").callback());
    makeFolder(folder);

    catchSignals();
    ProgressLine line("Trying designs");
    const Improvement found = espalier::improve(
        project, dataset, arguments.device, seconds,
        {[] { return receivedSignal() != 0; },
         [&](const Improvement& now) { line.show(1 - now.secondsLeft / seconds, now.secondsLeft); }});
    line.wipe();
    if (found.designs.empty()) return statusOfStop();

    const Metric& metric = *found.metric;
    TextRows rows{{"design", "parameters", "loss", metric.name, "changes", ""}};
    Json designs = Json::array();
    for (const Design& design : found.bestForEachSize()) {
        const Path file = folder / fmt::format("design-{}.espalier", design.number);
        saveProject(found.projectOf(design), file);
        rows.push_back({std::to_string(design.number), std::to_string(design.parameters),
                        figureText(design.validation.loss), metric.text(design.validation.metric),
                        design.variation.text(), design.remark()});
        designs.push_back({{"design", design.number},
                           {"parameters", design.parameters},
                           {"loss", design.validation.loss},
                           {metric.name, design.validation.metric},
                           {"changes", design.variation.text()},
                           {"remark", design.remark()},
                           {"project", file.string()}});
    }
    const Design& best = found.designs.front();
    saveProject(found.projectOf(best), bestProjectFile(folder));
    std::string text =
        aligned(rows) + fmt::format("These are the best for their size, of {}, on {}. Design {} is the best "
                                    "of all: train {}. The best of many looks "
                                    "better on the validation set than it is, so score it on the test set.\n",
                                    counted(std::ssize(found.designs), "design"),
                                    counted(best.validation.samples, "validation sample"), best.number,
                                    named(bestProjectFile(folder)));
    for (const std::string& caution : found.cautions) text += "caution: " + caution + "\n";
    printResult(arguments,
                {{"finished", receivedSignal() == 0},
                 {"metric", metric.name},
                 {"tried", found.designs.size()},
                 {"designs", designs},
                 {"best", best.number},
                 {"best_project", bestProjectFile(folder).string()},
                 {"cautions", found.cautions}},
                text);
    return receivedSignal() == 0 ? 0 : statusOfStop();
}

}  // namespace espalier::cli
