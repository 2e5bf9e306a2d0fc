// sweep.
#include <set>

#include "app/cli/output.h"
#include "app/cli/progress_line.h"
#include "core/data/io/files.h"
#include "core/sweep/sweep.h"
#include "core/system/signals.h"
#include "core/train/moving.h"

namespace espalier::cli {
namespace {

std::string tableOf(const SweepResults& results) {
    std::vector<Names> rows{{"trial"}};
    std::ranges::copy(results.keys, std::back_inserter(rows.front()));
    rows.front().insert(rows.front().end(), {results.scoreName(), "epochs", "parameters", "state"});
    for (const Trial* trial : results.ranked()) {
        Names& row = rows.emplace_back(Names{std::to_string(trial->number)});
        std::ranges::transform(trial->values, std::back_inserter(row),
                               [](const Value& value) { return toText(value); });
        row.insert(row.end(), {results.scoreText(*trial), std::to_string(trial->epochs),
                               std::to_string(trial->parameters), trial->stateText()});
    }
    return aligned(rows);
}

}  // namespace

int sweep(const SweepArguments& arguments) {
    const Project project = openProject(arguments.project, arguments.overrides);
    if (project.sweep.isEmpty()) return improve(project, arguments);
    if (arguments.seconds)
        throw Error("this project has a sweep of its own, which ends with its trials. Leave out --seconds.");
    ProgressLine line("Sweeping");
    std::set<std::pair<int64_t, int64_t>> shown;
    const auto report = [&](const SweepResults& results) {
        for (const Trial& trial : results.trials) {
            if (trial.epochs == 0 || !shown.emplace(trial.number, trial.epochs).second) continue;
            line.wipe();
            printAside(fmt::format("trial {}, after {}: validation {} {}\n", trial.number,
                                   counted(trial.epochs, "epoch"), results.scoreName(),
                                   results.scoreText(trial)));
        }
    };
    catchSignals();
    const SweepResults results =
        runSweep(project, arguments.output, arguments.device,
                 {[] { return receivedSignal() != 0; }, report,
                  [&](const SweepProgress& progress) { line.show(progress.share, progress.secondsLeft); }},
                 arguments.ranks);
    line.wipe();
    std::string text = tableOf(results);
    Json json = jsonOf(results);
    if (!results.finished) {
        text += "Stopped and saved. The same command goes on with it.\n";
    } else if (const Trial* best = results.best()) {
        const Path chosen = bestProjectFile(arguments.output);
        json["best"] = best->number;
        json["best_project"] = chosen.string();
        text += fmt::format(
            "Trial {} is the best. {} has its settings. The best of many looks better on the validation "
            "set than it is, so score it on the test set.\n",
            best->number, named(chosen));
    } else {
        throw Error("every trial failed. The first: {}", results.trials.front().failure);
    }
    for (const std::string& caution : results.cautions) text += "caution: " + caution + "\n";
    printResult(arguments, json, text);
    return results.finished ? 0 : statusOfStop();
}

}  // namespace espalier::cli
