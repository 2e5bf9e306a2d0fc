#include "core/project/small_templates.h"

#include <algorithm>

#include "core/project/series_templates.h"
#include "core/project/template_parts.h"

namespace espalier::templates {
namespace {

void appendUnit(Project& project, const char* type, int number, SettingValues settings) {
    const std::string name = fmt::format("conv{}", number);
    settings.insert({{"padding", "same"}, {"bias", false}});
    append(project, name, type, std::move(settings));
    append(project, name + "_norm", "batch_norm");
    append(project, name + "_relu", "relu");
}

}  // namespace

void tinyCnn(Project& project, const DataOutline& data) {
    int64_t side = std::min(data.inputShape()[1], data.inputShape()[2]);
    int stage = 1;
    for (; stage == 1 || side > 4; ++stage) {
        // A large picture is halved by a stride too, which spares three quarters of the arithmetic.
        const int64_t stride = side > 48 ? 2 : 1;
        appendUnit(project, "conv2d", stage,
                   {{"filters", stage == 1   ? 16
                                : stage == 2 ? 32
                                             : 48},
                    {"stride", stride}});
        append(project, fmt::format("pool{}", stage), "max_pool2d");
        side /= 2 * stride;
    }
    append(project, "flat", "flatten");
    append(project, "drop", "dropout", {{"rate", 0.2}});
    appendHead(project, data);
    setTraining(project, data, data.trainingSamples > 10'000 ? 128 : 32, 4000, 8);
}

void gestureSpotter(Project& project, const DataOutline& data) {
    int64_t length = data.inputShape()[data.traits().isRecording ? 0 : 1];
    if (data.traits().isRecording) append(project, "channels_first", "permute");
    for (int stage = 1; stage <= 3 || length > 32; ++stage) {
        const int64_t stride = length > 16 ? 2 : 1;
        appendUnit(project, "conv1d", stage, {{"filters", 32}, {"kernel", 5}, {"stride", stride}});
        length = divideUp(length, stride);
    }
    append(project, "pool", "global_avg_pool1d");
    appendHead(project, data);
    setSteps(project, data, data.trainingSamples > 5000 ? 64 : 16, 2000, 50);
    finishForRecordings(project, data);
    project.training.settings.erase("members");
}

}  // namespace espalier::templates
