// Matrix products, normalisation and recurrence.
#include <QByteArray>
#include <algorithm>
#include <numeric>

#include <fmt/ranges.h>

#include "core/exchange/onnx_in/folding.h"
#include "core/exchange/onnx_in/operators.h"

namespace espalier::onnx_in {
namespace {

using C = const Call&;
using S = NetworkBuilder&;

double epsilonOf(C call) { return std::max(call.real("epsilon", 1e-5), 1e-12); }

/// `weight` is [outputs, inputs].
OnnxValue dense(S builder, const OnnxValue& x, const ConstantTensor& weight) {
    if (x.shape.empty() || x.shape.back() != weight.shape[1])
        throw Error("it multiplies {} by a matrix for {} inputs.", describe(x.shape), weight.shape[1]);
    Shape held = x.known || x.held.back() != x.shape.back() ? sampleOf(x.shape) : x.held, shape = x.shape;
    LayerSpec spec{held.size() > 2 ? "projection" : "dense",
                   {builder.layerOf(x, held)},
                   {{"units", weight.shape[0]}, {"bias", false}},
                   {{"weight", arrayOf(weight, weight.shape)}}};
    if (held.size() > 2) spec.settings["axis"] = int64_t{-1};
    held.back() = shape.back() = weight.shape[0];
    return builder.add(std::move(spec), shape, held);
}

/// As in NumPy.
OnnxValue product(S builder, const OnnxValue& left, const OnnxValue& right) {
    if (right.known && right.rank() == 2) return dense(builder, left, transposed(*right.known, {1, 0}));
    if (left.shape.empty() || right.shape.empty()) throw Error("it cannot multiply a single number.");
    Shape a = padRank(left.shape, 2), b = right.shape;
    if (b.size() == 1) b.push_back(1);
    Shape shape = broadcastShapes({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2});
    shape.insert(shape.end(), {a.rbegin()[1], b.back()});
    const auto sample = [&](const Shape& own) {
        return shape.size() > 2 && shape[0] == 1 ? sampleOf(padRank(own, shape.size()))
                                                 : padRank(own, shape.size());
    };
    const OnnxValue result =
        builder.add({"matmul", {builder.layerOf(left, sample(a)), builder.layerOf(right, sample(b))}}, shape,
                    sample(shape));
    if (left.rank() == 1) shape.erase(shape.end() - 2);
    if (right.rank() == 1) shape.pop_back();
    return result.reshaped(shape);
}

OnnxValues gemm(C call, S builder) {
    const auto side = [&](size_t index, const char* flip) {
        return builder.transpose(call[index], call.integer(flip, 0) != 0 ? Integers{1, 0} : Integers{0, 1});
    };
    const auto times = [&](const OnnxValue& x, double factor) {
        return factor == 1 ? x : builder.binary("multiply", x, number(factor));
    };
    const bool isWeight = call[1].known && call[1].rank() == 2 && call.integer("transB", 0) != 0;
    const OnnxValue y = times(isWeight ? dense(builder, side(0, "transA"), call.known(1))
                                       : product(builder, side(0, "transA"), side(1, "transB")),
                              call.real("alpha", 1));
    const double share = call.real("beta", 1);
    return {!call.has(2) || (share == 1 && builder.takeBias(y, call[2]))
                ? y
                : builder.binary("add", y, times(call[2], share))};
}

OnnxValues batchNorm(C call, S builder) {
    call.require("training_mode", 0);
    call.require("spatial", 1);
    call.real("momentum", 0);
    if (call[0].rank() < 2 || call.outputs() > 1)
        throw Error("it needs channels, and must be in evaluation mode.");
    return {builder.eachSample(call[0], [&](const OnnxValue& x) {
        LayerSpec spec{"batch_norm", {builder.layerOf(x)}, {{"epsilon", epsilonOf(call)}}};
        for (const char* part : {"weight", "bias", "running_mean", "running_var"})
            spec.weights.emplace(part, arrayOf(call.known(spec.weights.size() + 1), {x.shape[1]}));
        return builder.add(std::move(spec), x.shape);
    })};
}

OnnxValues normaliseSample(C call, S builder) {
    call.require("stash_type", 1);
    const OnnxValue& x = call[0];
    const bool isCentred = call.type() == "LayerNormalization";
    const int64_t first = axisAmong(call.integer("axis", -1), x.rank());
    const Shape shape(x.shape.begin() + first, x.shape.end());
    const auto weightAt = [&](size_t index) {
        const ConstantTensor given = call.has(index) ? call.known(index) : *number(0).known;
        return arrayOf(given.values.size() == 1 ? broadcasted({Type::Real, {}, given.values}, shape) : given,
                       shape);
    };
    LayerSpec spec{
        isCentred ? "layer_norm" : "rms_norm", {}, {{"epsilon", epsilonOf(call)}}, {{"weight", weightAt(1)}}};
    if (isCentred) spec.weights["bias"] = weightAt(2);
    const OnnxValue y = builder.along(std::move(spec), x, first);
    if (!call.wants(1) && !call.wants(2)) return {y};
    Integers axes(shape.size());
    std::iota(axes.begin(), axes.end(), first);
    const OnnxValue mean = builder.reduce("mean", x, axes), centred = builder.binary("subtract", x, mean);
    const OnnxValue variance = builder.reduce("mean", builder.binary("multiply", centred, centred), axes);
    return {y, mean,
            builder.binary("pow", builder.binary("add", variance, number(epsilonOf(call))), number(-0.5))};
}

class Recurrence {
public:
    Recurrence(C call, S builder)
        : call_(call),
          builder_(builder),
          isLstm_(call.type() == "LSTM"),
          gates_(isLstm_ ? Integers{0, 2, 3, 1} : Integers{1, 0, 2}) {
        call.require("layout", 0);
        isLstm_ ? call.require("input_forget", 0)
        : call.integer("linear_before_reset", 0) == 1
            ? void()
            : throw Error("it can be imported only with linear_before_reset, as PyTorch writes it.");
        if (call[0].rank() != 3 || call[2].rank() != 3)
            throw Error("its input and its weights must have three axes.");
        units_ = call[2].shape[2];
        call.require("hidden_size", units_);
        const auto isZero = [&](size_t index) { return !call.has(index) || call[index].uniform() == 0; };
        const bool isWhole = !call.has(4) || call[4].uniform() == static_cast<double>(call[0].shape[0]);
        if (!isWhole || !isZero(5) || !isZero(6) || !isZero(7))
            throw Error("it can be imported only with whole sequences, a start from zero, and no peepholes.");
        requireUsualActivations();
    }

    /// Every step's output, and the last.
    OnnxValues run() {
        const std::string direction = call_.word("direction", "forward");
        const OnnxValue bySample = builder_.transpose(call_[0], {1, 0, 2});
        const int64_t samples = bySample.shape[0], steps = bySample.shape[1];
        Integers backwards(std::min<int64_t>(steps, 1 << 16));
        std::iota(backwards.rbegin(), backwards.rend(), 0);
        OnnxValues sequences, lasts;
        for (int64_t pass = 0; pass < (direction == "bidirectional" ? 2 : 1); ++pass) {
            const auto turned = [&](const OnnxValue& x) {
                return pass == 1 || direction == "reverse" ? builder_.slice(x, 1, backwards) : x;
            };
            const OnnxValue y = builder_.eachSample(turned(bySample), [&](const OnnxValue& x) {
                return builder_.add(specOf(x, pass), {1, steps, units_});
            });
            lasts.push_back(builder_.slice(y, 1, {steps - 1}).reshaped({1, samples, units_}));
            sequences.push_back(
                builder_.transpose(turned(y), {1, 0, 2}).reshaped({steps, 1, samples, units_}));
        }
        return {builder_.concat(sequences, 1), builder_.concat(lasts, 0)};
    }

private:
    void requireUsualActivations() const {
        const Names usual = isLstm_ ? Names{"Sigmoid", "Tanh", "Tanh"} : Names{"Sigmoid", "Tanh"};
        const ConstantPointer given = call_.attribute("activations");
        for (size_t index = 0; given && index < given->texts.size(); ++index) {
            if (qstricmp(given->texts[index].c_str(), usual[index % usual.size()].c_str()) != 0)
                throw Error("its activations are {}, and it can be imported only with {}.",
                            fmt::join(given->texts, ", "), fmt::join(usual, ", "));
        }
        // Neither function has a parameter.
        call_.attribute("activation_alpha");
        call_.attribute("activation_beta");
    }

    /// One direction's rows, with the gates in PyTorch's order. `part` is 1 for the second half of the
    /// biases.
    Array weightOf(size_t index, int64_t pass, const Shape& shape, int64_t part = 0) const {
        if (!call_.has(index) && shape.size() == 1) return {shape, std::vector<float>(shape[0])};
        if (call_[index].rank() != std::ssize(shape) + 1 ||
            call_[index].shape[1] != shape[0] * (shape.size() == 1 ? 2 : 1))
            throw Error("its weights do not fit its size.");
        Integers rows;
        for (int64_t row = 0; row < shape[0]; ++row)
            rows.push_back(part * shape[0] + gates_[row / units_] * units_ + row % units_);
        return arrayOf(gathered(gathered(call_.known(index), 0, {pass}), 1, rows), shape);
    }

    LayerSpec specOf(const OnnxValue& x, int64_t pass) {
        const int64_t rows = std::ssize(gates_) * units_;
        return {isLstm_ ? "lstm" : "gru",
                {builder_.layerOf(x)},
                {{"units", units_}, {"sequence", true}},
                {{"weight_ih_l0", weightOf(1, pass, {rows, x.shape[2]})},
                 {"weight_hh_l0", weightOf(2, pass, {rows, units_})},
                 {"bias_ih_l0", weightOf(3, pass, {rows})},
                 {"bias_hh_l0", weightOf(3, pass, {rows}, 1)}}};
    }

    C call_;
    S builder_;
    bool isLstm_;
    Integers gates_;
    int64_t units_ = 0;
};

OnnxValues recur(C call, S builder) { return Recurrence(call, builder).run(); }

}  // namespace

Translations learnedOperators() {
    return {{"Gemm", gemm},
            {"MatMul", [](C call, S builder) { return OnnxValues{product(builder, call[0], call[1])}; }},
            {"BatchNormalization", batchNorm},
            {"LayerNormalization", normaliseSample},
            {"RMSNormalization", normaliseSample},
            {"LSTM", recur},
            {"GRU", recur}};
}

}  // namespace espalier::onnx_in
