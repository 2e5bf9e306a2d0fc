// forecast: the steps after the end of some data.
#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "app/cli/progress_line.h"
#include "core/data/io/files.h"
#include "core/data/io/writing.h"
#include "core/model/forecasting.h"
#include "core/train/run_folder.h"

namespace espalier::cli {

int forecast(const ForecastArguments& arguments) {
    Model model = chosenCheckpoint(arguments).model;
    if (!canForecast(model.schema))
        throw Error("this run does not forecast a series. Make a project that does: espalier-cli new DATA "
                    "--task forecast --horizon STEPS");
    if (!arguments.output.empty() && endingOf(arguments.output) != ".csv")
        throw Error("{} must end with \".csv\".", named(arguments.output));
    if (arguments.json && arguments.output.empty())
        throw Error("with --json, the forecast needs a file. Add -o FILE.csv.");
    const Path data = arguments.data.empty() ? model.project.data.path : Path(arguments.data);
    if (data.empty()) throw Error("this model has no data of its own. Name the series to continue.");
    checkOutput(arguments.output, arguments.force, model.project.data, {data});
    if (!arguments.interval && model.schema.target.calibration.intervals)
        model.setIntervalLevel(kUsualBandLevel);

    const Samples samples = samplesToContinue(model, data, ProgressLine("Reading the data").callback());
    printProblems(samples.notes);
    const int64_t steps = arguments.steps.value_or(horizonOf(model.schema));
    const Forecasts forecasts = forecastBeyond(model, samples, steps, arguments.device);
    printProblems(forecasts.notes);
    const std::string text = forecastsCsv(forecasts, model.schema);
    if (!arguments.output.empty()) writeFile(arguments.output, text);
    printResult(
        arguments, {{"steps", steps}, {"series", forecasts.series.size()}, {"file", arguments.output}},
        arguments.output.empty() ? text
                                 : fmt::format("Wrote {} of {} series to {}.\n", counted(steps, "step"),
                                               forecasts.series.size(), named(arguments.output)));
    return 0;
}

}  // namespace espalier::cli
