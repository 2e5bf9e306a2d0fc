// Operators that work element by element, and reductions.
#include <cmath>
#include <numbers>

#include "core/exchange/onnx_in/operators.h"

namespace espalier::onnx_in {
namespace {

using C = const Call&;
using S = NetworkBuilder&;

Translation plain(const std::string& type) {
    return [type](C call, S builder) { return OnnxValues{builder.unary(type, call[0])}; };
}

Translation chained(const std::string& type) {
    return [type](C call, S builder) {
        OnnxValue result = call[0];
        for (size_t index = 1; index < call.count(); ++index)
            result = builder.binary(type, result, call[index]);
        return OnnxValues{result};
    };
}

Translation formula(OnnxValue (*of)(C, S)) {
    return [of](C call, S builder) { return OnnxValues{of(call, builder)}; };
}

OnnxValue truth(OnnxValue x) {
    x.type = Type::Truth;
    return x;
}

OnnxValue negation(S builder, const OnnxValue& x) { return truth(builder.binary("subtract", number(1), x)); }
OnnxValue less(S builder, const OnnxValue& a, const OnnxValue& b) {
    return truth(builder.binary("less", a, b));
}
OnnxValue scaled(S builder, const OnnxValue& x, double factor) {
    return builder.binary("multiply", x, number(factor));
}

/// Not the negation of "greater", as a NaN is neither.
OnnxValue atMost(S builder, const OnnxValue& a, const OnnxValue& b) {
    return truth(builder.binary("max", less(builder, a, b), builder.binary("equal", a, b)));
}

OnnxValue hardSigmoid(S builder, const OnnxValue& x, double slope, double middle) {
    return builder.unary("crelu", builder.binary("add", scaled(builder, x, slope), number(middle)));
}

OnnxValue clip(C call, S builder) {
    const OnnxValue least = call.has(1) ? call[1] : number(call.real("min", -HUGE_VAL)),
                    most = call.has(2) ? call[2] : number(call.real("max", HUGE_VAL));
    const std::optional<double> low = least.uniform(), high = most.uniform();
    if (low && high && *low <= *high && std::max(std::abs(*low), std::abs(*high)) <= 1e30)
        return builder.unary("clamp", call[0], {{"min", *low}, {"max", *high}});
    const OnnxValue raised = low && *low < -1e30 ? call[0] : builder.binary("max", call[0], least);
    return high && *high > 1e30 ? raised : builder.binary("min", raised, most);
}

OnnxValue gelu(C call, S builder) {
    if (call.word("approximate", "none") == "none") return builder.unary("gelu", call[0]);
    const OnnxValue bent =
        builder.binary("add", call[0], scaled(builder, builder.binary("pow", call[0], number(3)), 0.044715));
    return builder.binary(
        "multiply", call[0],
        builder.unary("sigmoid", scaled(builder, bent, 2 * std::sqrt(2 / std::numbers::pi))));
}

OnnxValue cast(C call, S builder) {
    call.integer("saturate", 1);
    const int64_t code = call.integer("to", 0);
    constexpr int64_t kHalf = 10, kBrainHalf = 16;
    if (code == kHalf || code == kBrainHalf)
        throw Error("it rounds to 16 bits. Export the model in 32-bit floats.");
    const Type type = call.type() == "CastLike" ? call[1].type : typeWithCode(code);
    OnnxValue x = call[0];
    const Format format = call.format();
    if (type == x.type && (!x.known || format == x.format)) return x;
    if (type == Type::Text || x.type == Type::Text) throw Error("it converts between text and numbers.");
    if (x.known) {
        ConstantTensor result{type, x.shape, x.known->values};
        for (double& value : result.values)
            value = type == Type::Truth     ? (value != 0 ? 1 : 0)
                    : type == Type::Integer ? std::trunc(value)
                                            : storedAs(value, format);
        return OnnxValue(std::move(result));
    }
    if (type == Type::Truth) return negation(builder, builder.binary("equal", x, number(0)));
    if (x.type != Type::Truth) throw Error("it converts the model's inputs to or from whole numbers.");
    x.type = type;
    return x;
}

OnnxValue dropout(C call, S builder) {
    if (call.has(2) && call[2].uniform() != 0)
        throw Error("it drops values even in prediction. Export the model in evaluation mode.");
    call.integer("seed", 0);
    const double rate = call.has(1) ? call[1].uniform().value_or(0) : call.real("ratio", 0.5);
    return builder.unary("dropout", call[0], {{"rate", std::round(rate * 1e6) / 1e6}});
}

/// Before opset 13, it takes in all the axes from the one named.
Translation softmax(const std::string& type) {
    return [type](C call, S builder) {
        const Shape& shape = call[0].shape;
        const int64_t axis = axisAmong(call.integer("axis", call.opset() < 13 ? 1 : -1), call[0].rank());
        if (call.opset() >= 13) return OnnxValues{builder.along({type}, call[0], axis)};
        const int64_t rows = elementCount({shape.begin(), shape.begin() + axis});
        return OnnxValues{
            builder
                .along({type}, call[0].reshaped({rows, elementCount({shape.begin() + axis, shape.end()})}), 1)
                .reshaped(shape)};
    };
}

Translation reduction(OnnxValue (*over)(S, const OnnxValue&, const Integers&)) {
    return [over](C call, S builder) {
        Integers axes = call.list(1, "axes").value_or(Integers());
        const bool keeps = call.integer("keepdims", 1) != 0;
        if (call.integer("noop_with_empty_axes", 0) == 0 && axes.empty())
            std::ranges::copy(allAxes(call[0].shape.size()), std::back_inserter(axes));
        const OnnxValue result = over(builder, call[0], axes);
        Shape shape = result.shape;
        for (const int64_t axis : axes) shape[axisAmong(axis, result.rank())] = keeps ? 1 : 0;
        std::erase(shape, 0);
        return OnnxValues{result.reshaped(shape)};
    };
}

OnnxValue sumOfSquares(S builder, const OnnxValue& x, const Integers& axes) {
    return builder.reduce("sum", builder.binary("multiply", x, x), axes);
}

OnnxValue logSumExp(S builder, const OnnxValue& x, const Integers& axes) {
    const OnnxValue most = builder.reduce("reduce_max", x, axes);
    return builder.binary(
        "add",
        builder.unary("log",
                      builder.reduce("sum", builder.unary("exp", builder.binary("subtract", x, most)), axes)),
        most);
}

}  // namespace

Translations arithmeticOperators() {
    using X = const OnnxValue&;
    using A = const Integers&;
    Translations all{
        {"Neg", plain("negate")},
        {"Add", chained("add")},
        {"Sum", chained("add")},
        {"Sub", chained("subtract")},
        {"Mul", chained("multiply")},
        {"Div", chained("divide")},
        {"Min", chained("min")},
        {"Max", chained("max")},
        {"Pow", chained("pow")},
        {"Mean", formula([](C call, S s) {
             return scaled(s, chained("add")(call, s)[0], 1 / static_cast<double>(call.count()));
         })},
        {"Reciprocal", formula([](C call, S s) { return s.binary("divide", number(1), call[0]); })},
        {"Equal", formula([](C call, S s) { return truth(s.binary("equal", call[0], call[1])); })},
        {"Less", formula([](C call, S s) { return less(s, call[0], call[1]); })},
        {"Greater", formula([](C call, S s) { return less(s, call[1], call[0]); })},
        {"LessOrEqual", formula([](C call, S s) { return atMost(s, call[0], call[1]); })},
        {"GreaterOrEqual", formula([](C call, S s) { return atMost(s, call[1], call[0]); })},
        {"IsNaN", formula([](C call, S s) { return negation(s, s.binary("equal", call[0], call[0])); })},
        {"Not", formula([](C call, S s) { return negation(s, call[0]); })},
        {"And", formula([](C call, S s) { return truth(s.binary("min", call[0], call[1])); })},
        {"Or", formula([](C call, S s) { return truth(s.binary("max", call[0], call[1])); })},
        {"Where", formula([](C call, S s) {
             if (call[1].type == Type::Integer)
                 throw Error("it makes whole numbers from the model's inputs.");
             return s.combine("where", {call[0], call[1], call[2]});
         })},
        {"LeakyRelu", formula([](C call, S s) {
             return s.unary("leaky_relu", call[0], {{"slope", call.real("alpha", 0.01)}});
         })},
        {"Elu",
         formula([](C call, S s) { return s.unary("elu", call[0], {{"alpha", call.real("alpha", 1)}}); })},
        {"Selu", formula([](C call, S s) {
             return scaled(s, s.unary("elu", call[0], {{"alpha", call.real("alpha", 1.6732632)}}),
                           call.real("gamma", 1.050701));
         })},
        {"PRelu", formula([](C call, S s) {
             return s.combine("where",
                              {less(s, call[0], number(0)), s.binary("multiply", call[0], call[1]), call[0]});
         })},
        {"Softsign", formula([](C call, S s) {
             return s.binary("divide", call[0], s.binary("add", s.unary("abs", call[0]), number(1)));
         })},
        {"HardSigmoid", formula([](C call, S s) {
             return hardSigmoid(s, call[0], call.real("alpha", 0.2), call.real("beta", 0.5));
         })},
        {"HardSwish", formula([](C call, S s) {
             return s.binary("multiply", call[0], hardSigmoid(s, call[0], 1.0 / 6, 0.5));
         })},
        {"Clip", formula(clip)},
        {"Gelu", formula(gelu)},
        {"Cast", formula(cast)},
        {"CastLike", formula(cast)},
        {"Dropout", formula(dropout)},
        {"Softmax", softmax("softmax")},
        {"LogSoftmax", softmax("log_softmax")},
        {"ReduceSum", reduction([](S s, X x, A axes) { return s.reduce("sum", x, axes); })},
        {"ReduceMean", reduction([](S s, X x, A axes) { return s.reduce("mean", x, axes); })},
        {"ReduceMax", reduction([](S s, X x, A axes) { return s.reduce("reduce_max", x, axes); })},
        {"ReduceMin", reduction([](S s, X x, A axes) {
             return s.unary("negate", s.reduce("reduce_max", s.unary("negate", x), axes));
         })},
        {"ReduceL1", reduction([](S s, X x, A axes) { return s.reduce("sum", s.unary("abs", x), axes); })},
        {"ReduceL2", reduction([](S s, X x, A axes) { return s.unary("sqrt", sumOfSquares(s, x, axes)); })},
        {"ReduceLogSum",
         reduction([](S s, X x, A axes) { return s.unary("log", s.reduce("sum", x, axes)); })},
        {"ReduceSumSquare", reduction(sumOfSquares)},
        {"ReduceLogSumExp", reduction(logSumExp)}};
    for (std::string name : {"Abs", "Acosh", "Asinh", "Cos", "Cosh", "Erf", "Exp", "Log", "Mish", "Relu",
                             "Sigmoid", "Sin", "Sinh", "Softplus", "Sqrt", "Tanh"}) {
        Translation& translation = all[name];
        name[0] += 'a' - 'A';
        translation = plain(name);
    }
    return all;
}

}  // namespace espalier::onnx_in
