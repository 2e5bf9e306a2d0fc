#include "core/analysis/intervals.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/analysis/some_rows.h"
#include "core/base/random.h"
#include "core/model/running.h"
#include "core/optim/update.h"
#include "core/project/network/outputs.h"
#include "core/steps/stepper.h"

namespace espalier {
namespace {

constexpr const char* kSpreadFeatures = "features";
constexpr const char* kErrorSizes = "sizes";
constexpr const char* kLogSpread = "log_spread";
constexpr std::array kSpreadWeights{"hidden.weight", "hidden.bias", "out.weight", "out.bias"};

Program errorSizesProgram(const Project& project, const Schema& schema) {
    LoweredNetwork network = lowerNetwork(project, schema, Mode::Inference);
    network.requireSound();
    const Head& head = network.head();
    network.program.outputs = {{kSpreadFeatures, spreadFeatures(head, schema)},
                               {kErrorSizes, abs(head.output - head.truth)}};
    return std::move(network.program);
}

/// The small network's own samples.
Samples errorsOn(const Rows& rows, const Model& model, const Dataset& dataset, const Device& device) {
    Samples errors{static_cast<int32_t>(rows.size()), {{kSpreadFeatures}, {kErrorSizes}}};
    runModel(model, errorSizesProgram, dataset.samples, rows, device, [&](Executable& executable, size_t) {
        for (Field& field : errors.fields) {
            const Array read = executable.output(field.name);
            field.width = read.shape[1];
            std::ranges::copy(read.values, std::back_inserter(std::get<Field::Reals>(field.values)));
        }
    });
    return errors;
}

Field::Reals& sizesIn(Samples& errors) { return std::get<Field::Reals>(errors.field(kErrorSizes).values); }

/// Their logarithms, about 0 for each value. A quiet part then counts as much as a noisy one.
void takeLogarithms(Samples& errors) {
    Field::Reals& sizes = sizesIn(errors);
    const auto width = static_cast<size_t>(errors.field(kErrorSizes).width);
    for (size_t value = 0; value < width; ++value) {
        double mean = 1e-30, meanLog = 0;
        for (size_t cell = value; cell < sizes.size(); cell += width)
            mean += static_cast<double>(sizes[cell]) / errors.count;
        for (size_t cell = value; cell < sizes.size(); cell += width) {
            sizes[cell] = static_cast<float>(std::log(sizes[cell] / mean + 0.01));
            meanLog += static_cast<double>(sizes[cell]) / errors.count;
        }
        for (size_t cell = value; cell < sizes.size(); cell += width)
            sizes[cell] -= static_cast<float>(meanLog);
    }
}

Program spreadProgram(const Samples& errors) {
    constexpr int64_t kUnits = 16;
    const int64_t features = errors.field(kSpreadFeatures).width, width = errors.field(kErrorSizes).width;
    const std::array<Shape, 4> shapes{{{kUnits, features}, {kUnits}, {width, kUnits}, {width}}};
    Program program;
    std::vector<Tensor> weights;
    weights.reserve(shapes.size());
    for (const Shape& shape : shapes)
        weights.push_back(
            program.declare(kSpreadWeights[weights.size()],
                            {shape,
                             StateSpec::Role::Parameter,
                             {Initializer::Kind::Uniform,
                              1 / std::sqrt(static_cast<double>(weights.empty() ? features : kUnits))}}));
    program.outputs[kLogSpread] =
        logSpread(input(*program.graph, kSpreadFeatures, {kBatch, features}), weights);
    return program;
}

void learnSpread(Backend& backend, const Samples& errors) {
    constexpr int kSteps = 800, kRows = 256;
    Program program = spreadProgram(errors);
    const Tensor given = program.outputs.extract(kLogSpread).mapped();
    const Tensor miss = given - input(*program.graph, kErrorSizes, given.shape());
    addUpdate(program, sumAll(miss * miss) * (1.0 / kRows),
              {.optimizerOf = [](const StateSpec&) { return Choice{"adam", {}}; }, .l1 = 3.0 / errors.count});
    for (const auto& [name, spec] : program.states) backend.write(name, initialValue(name, spec, 1));
    BatchedProgram training(backend, std::move(program));
    RandomSequence random(1);
    Rows rows(kRows);
    for (int step = 0; step < kSteps; ++step) {
        for (int32_t& row : rows) row = static_cast<int32_t>(random.below(errors.count));
        Executable& executable = training.filled(errors, rows);
        fillStepInputs(executable, step, 1, 0.015 * (1 + std::cos(std::numbers::pi * step / kSteps)));
        executable.run();
    }
}

/// What is known of one of the target's values, for one held-out sample.
struct HeldError {
    double size, logSpread, prediction;
};

/// The network has fitted its training samples, so their errors may overstate or understate how the spread
/// varies. They often hide that it grows with the prediction.
struct SpreadCorrection {
    double power = 0, slope = 0;

    double logSpreadOf(const HeldError& error) const {
        return power * error.logSpread + slope * error.prediction;
    }
    double ratioOf(const HeldError& error) const { return error.size * std::exp(-logSpreadOf(error)); }

    /// Less the log likelihood under Laplace's distribution, plus 1 for each term in use.
    double costOn(const std::vector<HeldError>& errors) const {
        double ratios = 0, logSpreads = 0;
        for (const HeldError& error : errors) {
            ratios += ratioOf(error);
            logSpreads += logSpreadOf(error);
        }
        return static_cast<double>(errors.size()) * std::log(ratios) + logSpreads + (power != 0 ? 1 : 0) +
               (slope != 0 ? 1 : 0);
    }
};

SpreadCorrection likeliestCorrection(const std::vector<HeldError>& errors) {
    std::vector<SpreadCorrection> candidates;
    for (int power = 0; power <= 15; ++power) {
        for (int slope = -10; slope <= 10; ++slope) candidates.push_back({0.1 * power, 0.1 * slope});
    }
    return std::ranges::min(candidates, {}, [&](const SpreadCorrection& one) { return one.costOn(errors); });
}

/// Corrects that value's spread, and adds its reach at each level.
void conform(Intervals& intervals, const Samples& held, const Array& logSpreads, int64_t value) {
    const Field& features = held.field(kSpreadFeatures);
    const int64_t width = logSpreads.shape[1];
    std::vector<HeldError> errors(held.count);
    for (int64_t row = 0; row < held.count; ++row)
        errors[row] = {std::get<Field::Reals>(held.field(kErrorSizes).values)[row * width + value],
                       logSpreads.values[row * width + value],
                       std::get<Field::Reals>(features.values)[row * features.width + value]};
    const SpreadCorrection correction = likeliestCorrection(errors);
    for (Array& last : std::span(intervals.spreadWeights).subspan(2, 2)) {
        const size_t each = last.values.size() / width;
        for (float& weight : std::span(last.values).subspan(value * each, each))
            weight *= static_cast<float>(correction.power);
    }
    intervals.spreadWeights.back().values.push_back(static_cast<float>(correction.slope));
    Numbers ratios(errors.size());
    std::ranges::transform(errors, ratios.begin(),
                           [&](const HeldError& error) { return correction.ratioOf(error); });
    std::ranges::sort(ratios);
    // A new error is as likely to have any rank among these.
    intervals.reaches.resize(std::min<int64_t>(
        Intervals::kSteps - 1, intervals.samples * Intervals::kSteps / (intervals.samples + 1)));
    for (int64_t step = 1; Numbers & reaches : intervals.reaches)
        reaches.push_back(
            static_cast<float>(ratios[divideUp(step++ * (intervals.samples + 1), Intervals::kSteps) - 1]));
}

}  // namespace

std::optional<Intervals> fitIntervals(const Model& model, const Dataset& dataset, const Device& device) {
    const Split& split = dataset.binding.split;
    // Of other samples than rows, only the prediction tells the spread, and each takes long.
    const int64_t most = model.schema.inputs.front().variables().empty() ? 2000 : 20'000;
    Samples training = errorsOn(someTrainingRows(split, most), model, dataset, device),
            held = errorsOn(someValidationRows(split, most), model, dataset, device);
    const auto isFinite = [](float size) { return std::isfinite(size); };
    if (!std::ranges::all_of(sizesIn(training), isFinite) || !std::ranges::all_of(sizesIn(held), isFinite))
        return std::nullopt;
    takeLogarithms(training);

    Device oneCore{DeviceType::Cpu};
    oneCore.threads = 1;
    const std::unique_ptr<Backend> backend = oneCore.open();
    learnSpread(*backend, training);
    Array logSpreads;
    BatchedProgram(*backend, spreadProgram(held))
        .runAll(held, allRows(held.count), held.count,
                [&](Executable& executable, size_t) { logSpreads = executable.output(kLogSpread); });

    Intervals intervals{.samples = held.count};
    for (const char* name : kSpreadWeights) intervals.spreadWeights.push_back(backend->read(name));
    intervals.spreadWeights.push_back({{logSpreads.shape[1]}, {}});
    for (int64_t value = 0; value < logSpreads.shape[1]; ++value) conform(intervals, held, logSpreads, value);
    return intervals;
}

}  // namespace espalier
