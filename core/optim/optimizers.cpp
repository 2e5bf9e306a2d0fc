#include "core/optim/optimizers.h"

#include <cmath>

#include "core/base/text.h"
#include "core/graph/composites.h"
#include "core/graph/ops.h"

namespace espalier {
namespace {

/// 1 - beta^step, without the cancellation that subtracting would bring.
Tensor biasCorrection(Tensor step, double beta) { return -map(Function::Expm1, {step * std::log(beta)}); }

// Each optimiser makes its scalars first, so that all that follows can be one pass over the parameter.

/// Weight decay as a part of the gradient.
Tensor decayedGradient(const UpdateSite& s) {
    const double decay = s.settings.number("weight_decay");
    return decay == 0 ? s.gradient : s.parameter * decay + s.gradient;
}

/// Keeps a running mean of `value`.
Tensor average(const UpdateSite& s, std::string_view part, Tensor value, double kept) {
    const Tensor memory = s.memory(part);
    const Tensor old = memory * kept;
    return s.keep(memory, old + value * (1 - kept));
}

Tensor withMomentum(const UpdateSite& s, Tensor direction) {
    const double momentum = s.settings.number("momentum");
    if (momentum == 0) return direction;
    const Tensor velocity = s.memory("velocity");
    return s.keep(velocity, velocity * momentum + direction);
}

Tensor sgd(const UpdateSite& s) {
    const Tensor stepSize = -s.rate;
    const Tensor gradient = decayedGradient(s);
    const Tensor velocity = withMomentum(s, gradient);
    return (s.settings.flag("nesterov") ? velocity * s.settings.number("momentum") + gradient : velocity) *
               stepSize +
           s.parameter;
}

enum class Adam { Plain, Decoupled, KeepLargest, Belief };

template <Adam Variant>
Tensor adam(const UpdateSite& s) {
    constexpr bool kDecoupled = Variant == Adam::Decoupled || Variant == Adam::Belief;
    const double beta1 = s.settings.number("beta1");
    const double beta2 = s.settings.number("beta2");
    const Tensor correction = sqrt(biasCorrection(s.step, beta2));
    const Tensor stepSize = -s.rate * correction / biasCorrection(s.step, beta1);
    const Tensor epsilon = correction * s.settings.number("epsilon");
    const Tensor shrink = kDecoupled ? 1 - s.rate * s.settings.number("weight_decay") : scalar(s.rate, 1);

    if constexpr (Variant == Adam::Decoupled) {
        const AdamState before{s.parameter, s.memory("first_moment"), s.memory("second_moment")};
        const AdamState after = adamW(s.gradient, before, {stepSize, epsilon, shrink}, {beta1, beta2});
        s.keep(before.mean, after.mean);
        s.keep(before.square, after.square);
        return after.parameter;
    }
    const Tensor gradient = kDecoupled ? s.gradient : decayedGradient(s);
    const Tensor mean = average(s, "first_moment", gradient, beta1);
    const Tensor spread = Variant == Adam::Belief ? gradient - mean : gradient;
    const Tensor squared = Variant == Adam::Belief
                               ? spread * spread + s.settings.number("epsilon") / (1 - beta2)
                               : spread * spread;
    Tensor square = average(s, "second_moment", squared, beta2);
    if constexpr (Variant == Adam::KeepLargest) {
        const Tensor largest = s.memory("largest_second_moment");
        square = s.keep(largest, map(Function::Max, {largest, square}));
    }
    return s.parameter * shrink + mean / (sqrt(square) + epsilon) * stepSize;
}

/// Brings all singular values near 1, by five steps of Newton and Schulz's iteration.
Tensor orthogonalised(Tensor matrix) {
    const bool isTall = matrix.shape()[0] > matrix.shape()[1];
    Tensor x = matrix * (1 / (sqrt(sumAll(matrix * matrix)) + 1e-7));
    for (int turn = 0; turn < 5; ++turn) {
        const Tensor gram = matmul(x, x, {.transposeLeft = isTall, .transposeRight = !isTall});
        const Tensor polynomial = matmul(gram, gram) * 2.0315 + gram * -4.7750;
        x = (isTall ? matmul(x, polynomial) : matmul(polynomial, x)) + x * 3.4445;
    }
    return x;
}

Tensor muon(const UpdateSite& s) {
    const Shape& shape = s.parameter.shape();
    if (shape.size() < 2 || !s.isHidden) {
        UpdateSite slower = s;
        slower.rate = s.rate * s.settings.number("adam_share");
        return adam<Adam::Decoupled>(slower);
    }
    const double momentum = s.settings.number("momentum");
    const int64_t outputs = shape[0], inputs = elementCount(shape) / outputs;
    const Tensor stepSize =
        -s.rate * std::sqrt(std::max(1.0, static_cast<double>(outputs) / static_cast<double>(inputs)));
    const Tensor shrink = 1 - s.rate * s.settings.number("weight_decay");
    // In the order that backends keep weights in, so that nothing need be transposed.
    Axes order = allAxes(shape.size());
    std::ranges::rotate(order, order.begin() + 2);
    std::swap(order.rbegin()[0], order.rbegin()[1]);
    const Tensor ahead = permute(withMomentum(s, s.gradient) * momentum + s.gradient, order);
    const Tensor change = reshape(orthogonalised(reshape(ahead, {inputs, outputs})), ahead.shape());
    return s.parameter * shrink + permute(change, inverse(order)) * stepSize;
}

Tensor rmsprop(const UpdateSite& s) {
    const Tensor stepSize = -s.rate;
    const Tensor gradient = decayedGradient(s);
    const Tensor square = average(s, "second_moment", gradient * gradient, s.settings.number("alpha"));
    return withMomentum(s, gradient / (sqrt(square) + s.settings.number("epsilon"))) * stepSize + s.parameter;
}

/// A table lies either way round: an embedding's has its features first, and a dense layer's last.
/// The largest square bounds a step by the rate. Under a running mean, a rare input's steps would be far
/// longer, and would learn its few samples by heart.
Tensor byRows(const UpdateSite& s) {
    const Shape& shape = s.parameter.shape();
    const bool isTurned = shape.size() == 2 && shape[1] > shape[0];
    const auto asRows = [&](Tensor x) {
        return isTurned ? permute(x, {1, 0}) : reshape(x, {shape[0], elementCount(shape) / shape[0]});
    };
    const double kept = s.settings.number("alpha");

    const Tensor squares = s.memory("row_peak_square", {shape[isTurned ? 1 : 0]});
    const RowState after = rowAdamax(asRows(s.gradient), {asRows(s.parameter), squares},
                                     {-s.rate, scalar(s.rate, s.settings.number("epsilon")),
                                      scalar(s.rate, s.l1), scalar(s.rate, 2 * s.l2)},
                                     kept);
    s.keep(squares, after.squares);
    return isTurned ? permute(after.table, {1, 0}) : reshape(after.table, shape);
}

Tensor adagrad(const UpdateSite& s) {
    const Tensor stepSize = -s.rate;
    const Tensor gradient = decayedGradient(s);
    const Tensor before = s.memory("sum_of_squares");
    const Tensor total = s.keep(before, before + gradient * gradient);
    return gradient / (sqrt(total) + s.settings.number("epsilon")) * stepSize + s.parameter;
}

Setting epsilonSetting(double defaultValue) {
    return Setting::number("epsilon", defaultValue, 1e-20, 1, "Keeps the divisor away from zero.");
}
Setting momentumSetting() {
    return Setting::number("momentum", 0, 0, 0.99999, "How much of the last step is kept.");
}
Setting coupledDecay() {
    return Setting::number("weight_decay", 0, 0, 10, "Adds this multiple of each weight to its gradient.");
}

Setting decoupledDecay(double defaultValue) {
    return Setting::number("weight_decay", defaultValue, 0, 10,
                           "How fast weights shrink, as a share of the learning rate.");
}

std::vector<Setting> adamSettings(Setting decay, double epsilon = 1e-8) {
    return {
        std::move(decay),
        Setting::number("beta1", 0.9, 0, 0.99999, "How much of the gradient's mean is kept at each step."),
        Setting::number("beta2", 0.999, 0, 0.99999, "How much of its mean square is kept at each step."),
        epsilonSetting(epsilon)};
}

std::vector<Setting> muonSettings() {
    std::vector<Setting> settings = adamSettings(decoupledDecay(0.01));
    settings.insert(
        settings.begin(),
        {momentumSetting().withDefault(0.95),
         Setting::number("adam_share", 0.1, 0, 100,
                         "The rate of the parameters that use AdamW, as a share of the learning rate.")});
    return settings;
}

}  // namespace

Tensor UpdateSite::memory(std::string_view part, const Shape& shape) const {
    return program.declare(fmt::format("{}.{}", name, part),
                           {shape, StateSpec::Role::Optimizer, {}, program.states.at(name).layer});
}

Tensor UpdateSite::keep(Tensor memory, Tensor value) const {
    return program.assignments[memory.node().as<op::State>()->name] = value;
}

const std::vector<OptimizerDefinition>& optimizerCatalogue() {
    static const std::vector<OptimizerDefinition> kCatalogue{
        {"adamw", "Adapts the step to each weight, and decays weights apart from their gradients.",
         adamSettings(decoupledDecay(0.01)), adam<Adam::Decoupled>},
        {"adam", "Adapts the step to each weight.", adamSettings(coupledDecay()), adam<Adam::Plain>},
        {"amsgrad", "Adam that divides by the largest mean square so far.", adamSettings(coupledDecay()),
         adam<Adam::KeepLargest>},
        {"adabelief", "Adam that divides by how far gradients stray from their mean.",
         adamSettings(decoupledDecay(0), 1e-16), adam<Adam::Belief>},
        {"muon",
         "Steps equally far in all directions of each hidden layer's weights, and suits a rate near 0.02. "
         "The first layer, the last and all biases use AdamW.",
         muonSettings(), muon},
        {"sgd",
         "Steps down the gradient.",
         {momentumSetting(), Setting::flag("nesterov", false, "Looks one step ahead along the momentum."),
          coupledDecay()},
         sgd},
        {"rmsprop",
         "Divides each gradient by its recent size.",
         {Setting::number("alpha", 0.99, 0, 0.99999, "How much of the mean square is kept at each step."),
          momentumSetting(), coupledDecay(), epsilonSetting(1e-8)},
         rmsprop},
        {"adagrad",
         "Divides each gradient by the size of all so far.",
         {coupledDecay(), epsilonSetting(1e-10)},
         adagrad},
        {"row_adamax",
         "Adamax for a layer with very many inputs. A step changes only the weights of the inputs that its "
         "batch used, and l1 and l2 act on those alone.",
         {Setting::number(
              "alpha", 0.999, 0.5, 0.99999,
              "How much of an input's largest squared gradient is kept each time that it is used."),
          epsilonSetting(1e-8)},
         byRows,
         true},
    };
    return kCatalogue;
}

const OptimizerDefinition& optimizerDefinition(std::string_view type) {
    return findType(optimizerCatalogue(), type, "optimiser");
}

}  // namespace espalier
