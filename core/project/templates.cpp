#include "core/project/templates.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/base/text.h"
#include "core/layers/catalogue.h"
#include "core/project/network/lowering.h"
#include "core/project/network/programs.h"
#include "core/project/scene_templates.h"
#include "core/project/series_templates.h"
#include "core/project/small_templates.h"
#include "core/project/sound_templates.h"
#include "core/project/table_templates.h"
#include "core/project/template_parts.h"
#include "core/project/text_templates.h"
#include "core/runtime/compiler.h"

namespace espalier {
namespace {

using templates::append, templates::appendBlock, templates::appendHead, templates::appendLoss,
    templates::setTraining, templates::updateUsedRowsIfMany;

void cnn(Project& project, const DataOutline& data) {
    int64_t side = std::min(data.inputShape()[1], data.inputShape()[2]);
    for (int stage = 1; stage <= 2 || side > 8; ++stage, side /= 2) {
        const std::string number = std::to_string(stage);
        append(project, "conv" + number, "conv2d",
               {{"filters", stage == 1 ? 32 : 64}, {"kernel", 3}, {"padding", "same"}});
        append(project, "relu" + number, "relu");
        append(project, "pool" + number, "max_pool2d", {{"size", 2}});
    }
    append(project, "flat", "flatten");
    append(project, "drop", "dropout", {{"rate", 0.25}});
    append(project, "hidden", "dense", {{"units", 128}});
    append(project, "hidden_relu", "relu");
    appendHead(project, data);
    setTraining(project, data, data.trainingSamples > 10'000 ? 128 : 32, 2500, 6);
}

void convAndNorm(Project& project, const std::string& conv, const std::string& norm, int64_t filters,
                 int64_t kernel, int64_t stride, std::vector<std::string> from = {}) {
    append(project, conv, "conv2d",
           {{"filters", filters},
            {"kernel", kernel},
            {"stride", stride},
            {"padding", kernel / 2},
            {"bias", false}},
           std::move(from));
    append(project, norm, "batch_norm");
}

/// Named as in torchvision, with underscores for its dots.
void residualBlock(Project& project, const std::string& name, int64_t filters, int64_t stride) {
    std::string skip = project.network.back().name;
    convAndNorm(project, name + "_conv1", name + "_bn1", filters, 3, stride);
    append(project, name + "_relu1", "relu");
    convAndNorm(project, name + "_conv2", name + "_bn2", filters, 3, 1);
    if (stride > 1) {
        convAndNorm(project, name + "_downsample_0", name + "_downsample_1", filters, 1, stride, {skip});
        skip = project.network.back().name;
    }
    append(project, name + "_add", "add", {}, {name + "_bn2", skip});
    append(project, name + "_relu2", "relu");
}

void residualHead(Project& project, const DataOutline& data) {
    append(project, "avgpool", "global_avg_pool2d");
    appendHead(project, data, "fc");
    setTraining(project, data, data.trainingSamples > 10'000 ? 64 : 32, 4000, 6);
}

void residualCnn(Project& project, const DataOutline& data) {
    appendBlock(project, "stem", "conv_norm_relu", 16);
    appendBlock(project, "layer1", "residual", 16);
    appendBlock(project, "layer2", "residual_down", 32);
    appendBlock(project, "layer3", "residual_down", 64);
    residualHead(project, data);
}

void deepCnn(Project& project, const DataOutline& data) {
    // Each direction of a 2 × 2 patch has two filters, so that relu loses neither sign.
    append(project, "whiten", "conv2d",
           {{"filters", std::min<int64_t>(8 * data.inputShape()[0], 64)},
            {"kernel", 2},
            {"padding", "same"},
            {"bias", false},
            {"initializer", "whitening"},
            {"frozen", true}});
    append(project, "whiten_relu", "relu");
    int64_t side = std::min(data.inputShape()[1], data.inputShape()[2]);
    for (int stage = 1; stage == 1 || side > 4; ++stage, side /= 2)
        appendBlock(project, fmt::format("stage{}", stage), "conv_stage", 16 << std::min(stage, 3));
    append(project, "flat", "flatten");
    append(project, "drop", "dropout", {{"rate", 0.2}});
    appendHead(project, data);
    setTraining(project, data, data.trainingSamples > 10'000 ? 256 : 32, 1500, 10);
    project.training.optimizer = {"muon", {{"weight_decay", 0.1}}};
    project.training.schedule = {"linear", {{"warmup", 0.05}}};
    project.training.settings["learning_rate"] = 0.02;
    if (project.network.back().type != "softmax_cross_entropy") return;
    // It would learn its pictures by heart, and a shift this small changes no class.
    if (data.schema.hasPictures()) project.data.augment.insert({"shift", 0.04});
    // Smoothing makes the probabilities too low, and calibration puts them right.
    project.network.back().settings["smoothing"] = 0.1;
    project.training.settings["calibrate"] = true;
}

void resnet18(Project& project, const DataOutline& data) {
    convAndNorm(project, "conv1", "bn1", 64, 7, 2);
    append(project, "relu", "relu");
    append(project, "maxpool", "max_pool2d", {{"size", 3}, {"stride", 2}, {"padding", 1}});
    for (int stage = 0; stage < 4; ++stage) {
        for (int block = 0; block < 2; ++block)
            residualBlock(project, fmt::format("layer{}_{}", stage + 1, block), 64 << stage,
                          stage > 0 && block == 0 ? 2 : 1);
    }
    residualHead(project, data);
    project.training.settings["learning_rate"] = 0.001;
}

int64_t codeWidth(const DataOutline& data) {
    return std::clamp<int64_t>(elementCount(data.inputShape()) / 2, 1, 32);
}

void appendCode(Project& project, const DataOutline& data) {
    if (data.inputShape().size() > 1) append(project, "flat", "flatten");
    append(project, "encoder", "dense", {{"units", 8 * std::max<int64_t>(8, codeWidth(data))}});
    append(project, "encoder_relu", "relu");
    append(project, "code", "dense", {{"units", codeWidth(data)}});
}

void appendRebuilder(Project& project, const DataOutline& data) {
    append(project, "decoder", "dense", {{"units", 8 * std::max<int64_t>(8, codeWidth(data))}});
    append(project, "decoder_relu", "relu");
    std::string last = append(project, "out", "dense", {{"units", elementCount(data.inputShape())}});
    if (data.inputShape().size() > 1)
        last = append(project, "restored", "reshape", {{"shape", data.inputShape()}});
    append(project, "loss", "mean_squared_error", {}, {last, project.network.front().name});
    setTraining(project, data, data.trainingSamples > 10'000 ? 128 : 32, 4000, 10);
}

void autoencoder(Project& project, const DataOutline& data) {
    appendCode(project, data);
    appendRebuilder(project, data);
}

void variationalAutoencoder(Project& project, const DataOutline& data) {
    appendCode(project, data);
    append(project, "log_deviation", "dense", {{"units", codeWidth(data)}}, {"encoder_relu"});
    append(project, "deviation", "exp");
    append(project, "zeros", "constant", {{"shape", Integers{codeWidth(data)}}});
    append(project, "noise", "gaussian_noise", {{"deviation", 1.0}});
    append(project, "spread", "multiply", {}, {"deviation", "noise"});
    append(project, "sample", "add", {}, {"code", "spread"});
    appendRebuilder(project, data);
    // The divergence from a standard normal is (code² + deviation² - 1) / 2 - log(deviation).
    append(project, "code_squared", "multiply", {}, {"code", "code"});
    append(project, "variance", "multiply", {}, {"deviation", "deviation"});
    append(project, "squares", "add", {{"scalar", -1.0}}, {"code_squared", "variance"});
    append(project, "halved", "multiply", {{"scalar", 0.5}});
    append(project, "divergence", "subtract", {}, {"halved", "log_deviation"});
    // This makes the sum the evidence bound of a decoder whose noise has a variance of 0.05.
    const double weight =
        0.1 * static_cast<double>(codeWidth(data)) / static_cast<double>(elementCount(data.inputShape()));
    append(project, "divergence_loss", "mean_loss", {{"weight", weight}});
}

void signalCnn(Project& project, const DataOutline& data) {
    int64_t length = data.inputShape().back();
    if (data.inputShape().size() == 1) append(project, "signal", "reshape", {{"shape", Integers{1, -1}}});
    for (int stage = 1; stage <= 2 || length > 16; ++stage, length /= 2) {
        const std::string number = std::to_string(stage);
        append(project, "conv" + number, "conv1d",
               {{"filters", stage == 1 ? 16 : 32}, {"kernel", 5}, {"padding", "same"}});
        append(project, "relu" + number, "relu");
        append(project, "pool" + number, "max_pool1d");
    }
    append(project, "flat", "flatten");
    append(project, "drop", "dropout", {{"rate", 0.2}});
    appendHead(project, data);
    setTraining(project, data, data.trainingSamples > 10'000 ? 128 : 32, 3000, 10);
}

/// Its steps are a table's numbers, a sequence's steps, or an image's rows.
void transformer(Project& project, const DataOutline& data) {
    constexpr int64_t kWidth = 32;
    const Shape& shape = data.inputShape();
    const int64_t features = shape.size() == 1 ? 1 : shape.back();
    const int64_t steps = elementCount(shape) / features;
    if (shape.size() != 2) append(project, "steps", "reshape", {{"shape", Integers{steps, features}}});
    append(project, "embed", "dense", {{"units", kWidth}});
    append(project, "places", "parameter",
           {{"shape", Integers{steps, kWidth}}, {"initializer", "he_normal"}});
    append(project, "placed", "add", {}, {"embed", "places"});
    for (const std::string block : {"block1_", "block2_"})
        templates::appendEncoderBlock(project, block, kWidth);
    append(project, "norm", "layer_norm");
    append(project, "pool", "mean", {{"axis", Integers{0}}});
    appendHead(project, data);
    setTraining(project, data, data.trainingSamples > 10'000 ? 64 : 32, 3000, 6);
}

void sparseClassifier(Project& project, const DataOutline& data) {
    append(project, "hidden", "sparse_dense", {{"units", 64}, {"activation", "relu"}});
    updateUsedRowsIfMany(project, data.traits().vocabulary);
    append(project, "drop", "dropout", {{"rate", 0.1}});
    appendHead(project, data);
    setTraining(project, data, data.trainingSamples > 10'000 ? 256 : 32, 3000, 5);
}

void nnue(Project& project, const DataOutline& data) {
    const int64_t buckets = data.schema.inputs.back().traits().vocabulary;
    append(project, "them", "input");
    append(project, "us_features", "sparse_dense", {{"units", 128}}, {"us"});
    append(project, "them_features", "sparse_dense", {}, {"them"});
    project.network.back().share = "us_features";
    append(project, "both", "concat", {}, {"us_features", "them_features"});
    append(project, "act", "screlu");
    append(project, "out", "dense", {{"units", buckets}});
    if (buckets > 1) append(project, "chosen", "select", {}, {"out", append(project, "bucket", "input")});
    append(project, "win", "sigmoid");
    append(project, "loss", "mean_squared_error");
    setTraining(project, data,
                std::clamp<int64_t>(std::bit_floor<uint64_t>(data.trainingSamples / 64), 32, 16'384), 2000,
                5);
    // Larger weights would not fit the 16-bit integers that chess engines use.
    project.training.settings.insert({"clip_weights", 1.98});
    project.training.settings["learning_rate"] = 0.001;
}

/// The limit is the same on every machine, so that `new` writes the same project on each.
void shrinkBatchToFit(Project& project, const DataOutline& data) {
    constexpr double kMostStepBytes = 1.5e9;
    // Batch norm needs two samples, and small samples are never a worry.
    constexpr int64_t kLeastBatch = 2, kLargeSample = 20'000;
    if (elementCount(data.inputShape()) < kLargeSample ||
        firstError(lowerNetwork(project, data.schema, Mode::Training).problems) != nullptr)
        return;
    const Program step = trainingProgram(project, modelSchema(project, data.schema));
    int64_t batch = project.training.batchSize();
    const double forEachSample =
        static_cast<double>(compile(step, batch, {}).arenaBytes - compile(step, kLeastBatch, {}).arenaBytes) /
        static_cast<double>(batch - kLeastBatch);
    while (batch > kLeastBatch && forEachSample * static_cast<double>(batch) > kMostStepBytes) batch /= 2;
    project.training.settings["batch_size"] = batch;
}

void forecaster(Project& project, const DataOutline& data) {
    (data.schema.target.isForecast() ? templates::multiStepForecaster : templates::forecaster)(project, data);
}

bool hasText(const DataOutline& data) { return data.schema.hasText(); }
bool isSparse(const DataOutline& data) { return data.traits().vocabulary > 0; }
bool isDense(const DataOutline& data) {
    return !isSparse(data) && !hasText(data) && !data.schema.target.scene && data.traits().sampleRate == 0;
}
bool isChess(const DataOutline& data) { return isSparse(data) && data.schema.inputs.size() == 3; }

bool isWindow(const DataOutline& data) { return data.traits().window > 0; }
bool isRecording(const DataOutline& data) { return data.traits().isRecording; }
bool isSound(const DataOutline& data) { return data.traits().sampleRate > 0; }
bool isMeasuredRecording(const DataOutline& data) { return isRecording(data) && !isSound(data); }
bool hasChannels(const DataOutline& data) {
    return isDense(data) && !isWindow(data) && data.inputShape().size() == 2;
}
/// Each cluster has a square matrix of this side.
bool hasFewFeatures(const DataOutline& data) {
    const bool isSequence = isWindow(data) || isRecording(data);
    return data.schema.target.isAnomaly() &&
           (data.traits().isAllText ||
            (isSequence ? data.inputShape().back() : elementCount(data.inputShape())) <= 1500);
}

void anomalyDetector(Project& project, const DataOutline& data) {
    (isSound(data)   ? templates::detectorOfStrangeSounds
     : hasText(data) ? templates::detectorOfStrangeTexts
                     : templates::detectorOfAnomalies)(project, data);
}

bool isRow(const DataOutline& data) { return data.traits().isRow; }
bool isSignal(const DataOutline& data) {
    return isDense(data) && !isWindow(data) && !isRecording(data) && data.inputShape().size() <= 2 &&
           data.inputShape().back() >= 4;
}

bool isImage(const DataOutline& data) {
    const Shape& shape = data.inputShape();
    return shape.size() == 3 && std::min(shape[1], shape[2]) >= 4 && !data.schema.target.scene;
}

bool hasBoxes(const DataOutline& data) { return &data.schema.task() == &detectionTask(); }

bool hasPixelTargets(const DataOutline& data) { return data.schema.target.scene && !hasBoxes(data); }

}  // namespace

const std::vector<Template>& templateCatalogue() {
    static const std::vector<Template> kCatalogue{
        {"cnn", "Small convolutional", "A small convolutional network, for images of at least 4×4.", isImage,
         cnn},
        {"forecaster", "Forecaster",
         "The last value, and a change from a linear path and a small hidden layer. For windows of a table.",
         isWindow, forecaster},
        {"anomaly_detector", "Anomaly detector",
         "Learns clusters of normal samples or, in a log, how each step follows from those before it. For "
         "anomalies.",
         hasFewFeatures, anomalyDetector},
        {"mlp", "Two dense layers",
         "Two hidden layers, for tables or other dense data. For a table, it is the quick choice.", isDense,
         templates::mlp},
        {"tabular", "Best for tables",
         "Learnt curves for each column, three hidden layers, and several members that are averaged.", isRow,
         templates::tabular},
        {"linear", "Linear", "One dense layer: a linear or logistic model.", isDense,
         templates::linearNetwork},
        {"nnue", "Chess evaluation",
         "A chess evaluation: one sparse layer for both sides' views of a position.", isChess, nnue},
        {"sparse_classifier", "Sparse classifier", "A sparse layer and a dense one, for LIBSVM data.",
         isSparse, sparseClassifier},
        {"text", "Words and letters",
         "A sparse layer over a text's words, pairs of words and groups of letters, beside any other "
         "columns.",
         hasText, templates::textClassifier},
        {"text_transformer", "Transformer for text",
         "An embedding of a text's first 64 words, and one small attention block.", hasText,
         templates::textTransformer},
        {"text_recurrent", "Recurrent for text",
         "An embedding of a text's first 64 words, and a GRU that reads them in both directions.", hasText,
         templates::textRecurrent},
        {"residual_cnn", "Residual", "Three residual blocks with batch norm, for images of at least 4×4.",
         isImage, residualCnn},
        {"tiny_cnn", "Tiny convolutional", "A few narrow convolutions, for pictures on a microcontroller.",
         isImage, templates::tinyCnn},
        {"deep_cnn", "Deep convolutional",
         "Whitening, then pairs of convolutions, trained by Muon: slower than the small one, and more "
         "accurate. For images of at least 4×4.",
         isImage, deepCnn},
        {"resnet18", "ResNet-18",
         "ResNet-18 as in torchvision, with underscores for the dots in its names. For images of at least "
         "4×4.",
         isImage, resnet18},
        {"unet", "U-Net",
         "An encoder and a decoder with skips between them, for masks or for a picture as the target.",
         hasPixelTargets, templates::encoderAndDecoder},
        {"detector", "Detector", "Predicts the centres, sizes and offsets of objects, for boxes.", hasBoxes,
         templates::encoderAndDecoder},
        {"signal_cnn", "Signal convolutions",
         "One-dimensional convolutions, for signals of at least 4 values, such as a table's row.", isSignal,
         signalCnn},
        {"residual_1d", "Residual for signals",
         "Three residual blocks of one-dimensional convolutions, for recordings or signals with channels.",
         hasChannels, templates::residual1d},
        {"gesture_spotter", "Gesture spotter",
         "Three small one-dimensional convolutions, for recordings on a microcontroller.", hasChannels,
         templates::gestureSpotter},
        {"recurrent", "Recurrent", "Two GRUs that read a recording in both directions.", isMeasuredRecording,
         templates::recurrent},
        {"sound_cnn", "Accurate for sounds",
         "A spectrogram, and three residual blocks of convolutions along its frames.", isSound,
         templates::soundClassifier},
        {"keyword_spotter", "Keyword spotter",
         "A coarse spectrogram and three small convolutions, for short words on a microcontroller.", isSound,
         templates::keywordSpotter},
        {"transformer", "Transformer", "Two small attention blocks over a table's inputs or an image's rows.",
         isDense, transformer},
        {"autoencoder", "Autoencoder",
         "Learns to rebuild its input from a short code. It does not use the target.", isDense, autoencoder},
        {"variational_autoencoder", "Variational autoencoder",
         "An autoencoder that can also make up new samples. Its code is a normal distribution.", isDense,
         variationalAutoencoder},
    };
    return kCatalogue;
}

bool Template::fits(const DataOutline& data) const {
    return suits(data) && !(data.schema.target.isAnomaly() && learnsTarget(type));
}

bool hasChoiceOfEffort(const DataOutline& data) {
    constexpr int64_t kFewestRows = 500, kMostColumns = 200;
    return isRow(data) && data.schema.target.isUsed() && data.trainingSamples >= kFewestRows &&
           data.traits().categories < kManySparseFeatures &&
           std::ssize(data.schema.inputs.front().variables()) <= kMostColumns;
}

double linearRate(int64_t inputs) {
    return std::min(0.05, 0.5 / std::pow(static_cast<double>(inputs), 0.75));
}

Diagram linearForecaster(const Schema& schema) {
    Project project;
    append(project, schema.inputs.front().name, "input");
    if (const Names paths = templates::appendLinearForecast(project, schema); paths.size() > 1)
        append(project, "out", "add", {}, paths);
    appendLoss(project, {schema});
    return {project.network};
}

void applyTemplate(Project& project, const DataOutline& data, std::string_view name) {
    if (name.empty() && data.schema.target.isAnomaly())
        name = hasFewFeatures(data) ? "anomaly_detector" : "autoencoder";
    if (name.empty() && isMeasuredRecording(data)) name = "residual_1d";
    if (name.empty() && isSignal(data) && data.inputShape().size() == 2 && data.inputShape().back() >= 16)
        name = "signal_cnn";
    if (hasText(data) && !data.schema.target.isRead())
        throw Error("a text cannot be rebuilt. Name a target, or choose the task anomaly.");
    if (name.empty() && data.schema.target.shape.empty()) name = "autoencoder";
    if (name.empty() && hasChoiceOfEffort(data) && project.data.offers("bins") &&
        project.data.options().word("bins") == "fine")
        name = "tabular";
    const auto suits = [&](const Template& candidate) { return candidate.fits(data); };
    const Template& chosen = name.empty() ? *std::ranges::find_if(templateCatalogue(), suits)
                                          : findType(templateCatalogue(), name, "template");
    if (!suits(chosen)) {
        throw Error("the template {} does not suit {}. {} Choose another.", inQuotes(name),
                    data.schema.target.scene || data.schema.target.isAnomaly()
                        ? "the task " + data.schema.task().name()
                    : hasText(data) ? "text"
                                    : "samples of shape " + describe(data.inputShape()),
                    chosen.help);
    }
    SettingValues budget = project.training.settings;
    std::erase_if(budget,
                  [](const auto& setting) { return setting.first != "flash" && setting.first != "ram"; });
    project = {.data = std::move(project.data)};
    append(project, data.schema.inputs.front().name, "input");
    chosen.build(project, data);
    project.training.settings.merge(budget);
    if (isRow(data) && !data.schema.target.classes.empty() && project.data.hasTable() &&
        !project.data.format().isGenerated)
        project.training.settings["calibrate"] = true;
    shrinkBatchToFit(project, data);
}

}  // namespace espalier
