#include "core/project/project.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/graph/precision.h"
#include "core/layers/layer.h"

namespace espalier {
namespace {

constexpr int64_t kLargestSeed = 2'147'483'647;

Setting monitorSetting() {
    Names words = metricNames();
    words.insert(words.begin(), "loss");
    return Setting::word("monitor", words, "The validation figure that picks the best checkpoint.");
}

}  // namespace

const std::vector<Setting>& splitSettings() {
    static const std::vector<Setting> kSettings{
        Setting::number("validation", 0.15, 0, 0.9, "The share of samples held out to watch training."),
        Setting::number("test", 0.15, 0, 0.9,
                        "The share held out for a last score, if the data has no test set."),
        Setting::integer("seed", 1, 0, kLargestSeed, "Decides which samples are held out."),
        Setting::flag("ordered", false, "Holds out the last samples, as for measurements over time."),
    };
    return kSettings;
}

const std::vector<Setting>& sweepSettings() {
    static const std::vector<Setting> kSettings{
        Setting::word("search", {"random", "grid"}, "A grid tries every combination."),
        Setting::integer("trials", 20, 1, 10'000, "How many a random search tries."),
        Setting::integer("points", 4, 2, 100, "How many values of each range a grid tries."),
        Setting::integer(
            "halving", 3, 1, 10,
            "After each round, one trial in this many goes on. At 1, all are trained to their end."),
        Setting::integer("folds", 1, 1, 20, "Cross-validates each trial over this many folds."),
        Setting::integer("repeats", 1, 1, 20, "Trains each trial with this many seeds."),
        Setting::integer("seed", 1, 0, kLargestSeed, "Decides which values a random search tries."),
    };
    return kSettings;
}

const std::vector<Setting>& columnSettings() {
    static const std::vector<Setting> kSettings{
        Setting::word("kind", {"auto", "number", "category", "date", "text"}, "How the cells are read."),
        Setting::word("role", {"auto", "input", "known", "weight", "ignored"},
                      "Whether the network sees the column. A known column is seen for the steps ahead of a "
                      "forecast too. A weight says how much each row counts in the loss."),
    };
    return kSettings;
}

const std::vector<Setting>& augmentSettings() {
    static const std::vector<Setting> kSettings{
        Setting::word("flip", {"none", "horizontal", "vertical", "both"},
                      "Mirrors half of the training pictures."),
        Setting::number("shift", 0, 0, 0.5,
                        "Moves a picture or a recording by up to this share of its size."),
        Setting::number("crop", 0, 0, 0.9, "Cuts up to this share off its sides, and enlarges the rest."),
        Setting::number("zoom", 0, 0, 3, "Enlarges or shrinks it by a factor of up to 1 plus this."),
        Setting::number("rotate", 0, 0, 180, "Turns it by up to this many degrees."),
        Setting::number("brightness", 0, 0, 1, "Scales its levels by up to this share."),
        Setting::number("cut_out", 0, 0, 1, "Covers a patch whose sides are this share of the picture's."),
        Setting::number("scale", 0, 0, 1, "Scales each channel of a recording by up to this share."),
        Setting::number("noise", 0, 0, 10,
                        "Adds noise to a recording, of this share of each channel's deviation. A sound gets "
                        "up to this share of its own."),
        Setting::integer("views", 4, 2, 100,
                         "With a frozen body: how many versions of each picture are kept, itself included."),
    };
    return kSettings;
}

const std::vector<Setting>& trainingSettings() {
    static const std::vector<Setting> kSettings{
        Setting::number("learning_rate", 0.001, 0, 1e9, "The size of a step, before the schedule.")
            .withStops(
                {1e-5, 2e-5, 5e-5, 1e-4, 2e-4, 5e-4, 1e-3, 2e-3, 5e-3, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1}),
        Setting::integer("batch_size", 32, 1, 100'000'000, "Samples in one step.")
            .withStops({1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096}),
        Setting::integer("epochs", 10, 1, 1'000'000, "Passes over the training samples.")
            .withStops({1, 2, 3, 5, 10, 15, 20, 30, 50, 100, 200, 300, 500, 1000}),
        Setting::number("settling", 0, 0, 1,
                        "In this share of the epochs, the latest counts as the best. It keeps a few "
                        "validation samples from picking weights that were only lucky."),
        Setting::integer("draws", 1, 1, 10'000,
                         "How often each sample is drawn in an epoch. More suit few or large pictures, which "
                         "are cropped anew each time."),
        Setting::integer("seed", 1, 0, kLargestSeed,
                         "Decides the starting weights, the order of samples and dropout."),
        Setting::word("precision", {kPrecisionNames.begin(), kPrecisionNames.end()},
                      "The number format of products while training on a GPU. Weights stay f32."),
        monitorSetting(),
        Setting::integer("patience", 0, 0, 1'000'000,
                         "Stops after this many epochs without a new best; 0 never does."),
        Setting::integer("members", 1, 1, 64,
                         "Trains this many copies of the network, and averages their outputs.")
            .withStops({1, 2, 3, 4, 5, 6, 8, 12, 16}),
        Setting::integer(
            "averaging", 0, 0, 100'000'000,
            "Keeps a running average of the weights over about this many steps, and uses that; 0 for none."),
        Setting::flag("simulate_int8", false,
                      "Rounds weights and values in training as an int8 export will, so that the network "
                      "learns to bear it."),
        Setting::integer("flash", 0, 0, 1'000'000,
                         "The budget for the int8 C export, in KB of flash; 0 for none."),
        Setting::integer("ram", 0, 0, 1'000'000, "The same, in KB of RAM."),
        Setting::flag("mirrored_views", false,
                      "Predicts from each picture and its mirror image, and averages the two."),
        Setting::flag(
            "calibrate", false,
            "Adjusts the probabilities of classes on the validation set, where that makes them truer."),
        Setting::number("false_alarms", 0.01, 1e-6, 0.5,
                        "For anomalies: the share of normal samples that may lie above the limit."),
        Setting::number("clip_value", 0, 0, 1e9, "Limits each value of a gradient; 0 for no limit."),
        Setting::number("clip_norm", 0, 0, 1e9,
                        "Limits the length of all gradients together; 0 for no limit."),
        Setting::number("clip_weights", 0, 0, 1e9, "Limits each parameter after a step; 0 for no limit."),
        Setting::number("l1", 0, 0, 1e3,
                        "Penalises this multiple of the parameters' sizes. The loss shown leaves it out."),
        Setting::number("l2", 0, 0, 1e3,
                        "Penalises this multiple of their squares. The loss shown leaves it out."),
    };
    return kSettings;
}

Settings DataSpec::options() const { return {dataSettings(kind), settings}; }
const Task* DataSpec::task() const {
    return findTask(Settings(dataSettings("arrays"), settings).word("task"));
}
Settings DataSpec::splitOptions() const { return {splitSettings(), split}; }
int64_t Training::batchSize() const { return options().integer("batch_size"); }
int64_t Training::seed() const { return options().integer("seed"); }
int64_t Training::patience() const { return options().integer("patience"); }
int64_t Training::members() const { return options().integer("members"); }
Precision Training::precision() const { return precisionNamed(options().word("precision")); }
const Metric* Training::monitor() const { return findMetric(options().word("monitor")); }

int64_t Training::samplesPerEpoch(int64_t samples) const { return samples * options().integer("draws"); }

int64_t Training::stepsPerEpoch(int64_t samples) const {
    const int64_t batch = batchSize(), drawn = samplesPerEpoch(samples);
    return std::max<int64_t>(1, drawn / batch + (drawn % batch > 1 ? 1 : 0));
}

MidRunChange Training::inForceAt(int64_t step) const {
    const Settings own = options();
    MidRunChange plan{0, own.number("learning_rate"), own.integer("epochs")};
    for (const MidRunChange& change : changes) {
        if (change.step > step) break;
        if (change.learningRate > 0) plan.learningRate = change.learningRate;
        if (change.epochs > 0) plan = {change.step, plan.learningRate, change.epochs};
    }
    return plan;
}

Settings Training::options() const { return {trainingSettings(), settings}; }
Settings SweepSpec::options() const { return {sweepSettings(), settings}; }

bool SweepSpec::isEmpty() const {
    return varied.empty() && options().integer("folds") * options().integer("repeats") == 1;
}

bool canAugment(const DataSpec& spec, std::string_view setting) {
    return setting == "shift" || spec.format().hasRecordings == (setting == "scale" || setting == "noise");
}

bool canBeSwept(std::string_view key) {
    constexpr std::array kDataKeys{"data.bins",         "data.window", "data.scaling",
                                   "data.target_scale", "data.size",   "data.colour"};
    return key.starts_with("network.") || key.starts_with("blocks.") || key.starts_with("training.") ||
           key.starts_with("data.augment.") || std::ranges::count(kDataKeys, key) > 0;
}

double Varied::end(size_t index) const {
    const auto* whole = std::get_if<int64_t>(&values[index]);
    return whole != nullptr ? static_cast<double>(*whole) : std::get<double>(values[index]);
}

const Layer* Diagram::find(std::string_view name) const {
    const auto found = std::ranges::find(network, name, &Layer::name);
    return found == network.end() ? nullptr : &*found;
}

void checkLayerName(std::string_view name) {
    constexpr size_t kLongestName = 200;
    const bool control = std::ranges::any_of(name, [](unsigned char letter) { return letter < ' '; });
    if (name.empty() || name.size() > kLongestName || control || name.find('.') != std::string_view::npos) {
        throw Error("{} cannot be a name: use 1 to {} characters on one line, and no dots.", inQuotes(name),
                    kLongestName);
    }
    if (name == kTargetField)
        throw Error("the name \"target\" is kept for the data's target. Choose another.");
}

}  // namespace espalier
