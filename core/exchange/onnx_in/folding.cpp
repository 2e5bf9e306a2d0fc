#include "core/exchange/onnx_in/folding.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"

namespace espalier::onnx_in {
namespace {

using Folded = std::optional<OnnxValue>;

/// A few bytes of a file can ask for a constant of any size.
ConstantTensor blank(Type type, const Shape& shape) {
    constexpr int64_t kMostValues = int64_t{1} << 27;
    if (hasBatch(shape) || shape.size() > 16 || elementCount(shape) > kMostValues)
        throw Error("it makes a constant of shape {}, and the limit is {}.", describe(shape),
                    counted(kMostValues, "value"));
    return {type, shape, Numbers(elementCount(shape))};
}

ConstantTensor strided(const ConstantTensor& values, const Shape& shape, const Strides& strides) {
    if (values.type == Type::Text) throw Error("it cannot be imported on text.");
    ConstantTensor result = blank(values.type, shape);
    for (int64_t index = 0; index < std::ssize(result.values); ++index)
        result.values[index] = values.values[offsetOf(index, shape, strides)];
    return result;
}

struct Arithmetic {
    size_t operands;
    double (*of)(double, double, double);
    bool compares = false;
};

const std::map<std::string, Arithmetic>& arithmetic() {
    using X = double;
    static const std::map<std::string, Arithmetic> kTable{
        {"Neg", {1, [](X a, X, X) { return -a; }}},
        {"Abs", {1, [](X a, X, X) { return std::abs(a); }}},
        {"Sqrt", {1, [](X a, X, X) { return std::sqrt(a); }}},
        {"Floor", {1, [](X a, X, X) { return std::floor(a); }}},
        {"Ceil", {1, [](X a, X, X) { return std::ceil(a); }}},
        {"Reciprocal", {1, [](X a, X, X) { return 1 / a; }}},
        {"Not", {1, [](X a, X, X) -> X { return a == 0; }, true}},
        {"Add", {2, [](X a, X b, X) { return a + b; }}},
        {"Sub", {2, [](X a, X b, X) { return a - b; }}},
        {"Mul", {2, [](X a, X b, X) { return a * b; }}},
        {"Div", {2, [](X a, X b, X) { return a / b; }}},
        {"Mod", {2, [](X a, X b, X) { return a - b * std::floor(a / b); }}},
        {"Pow", {2, [](X a, X b, X) { return std::pow(a, b); }}},
        {"Min", {2, [](X a, X b, X) { return std::min(a, b); }}},
        {"Max", {2, [](X a, X b, X) { return std::max(a, b); }}},
        {"And", {2, [](X a, X b, X) -> X { return a != 0 && b != 0; }, true}},
        {"Or", {2, [](X a, X b, X) -> X { return a != 0 || b != 0; }, true}},
        {"Equal", {2, [](X a, X b, X) -> X { return a == b; }, true}},
        {"Less", {2, [](X a, X b, X) -> X { return a < b; }, true}},
        {"Greater", {2, [](X a, X b, X) -> X { return a > b; }, true}},
        {"LessOrEqual", {2, [](X a, X b, X) -> X { return a <= b; }, true}},
        {"GreaterOrEqual", {2, [](X a, X b, X) -> X { return a >= b; }, true}},
        {"Where", {3, [](X a, X b, X c) { return a != 0 ? b : c; }}}};
    return kTable;
}

Folded calculate(const Call& call, const Arithmetic& rule) {
    if (call.count() != rule.operands) return {};
    if (call.type() == "Mod") call.require("fmod", 0);
    Shape shape;
    for (size_t index = 0; index < call.count(); ++index) shape = broadcastShapes(shape, call[index].shape);
    std::array<Numbers, 3> operands;
    for (size_t index = 0; index < call.count(); ++index)
        operands[index] = broadcasted(call.known(index), shape).values;
    ConstantTensor result = blank(rule.compares ? Type::Truth : call[rule.operands == 3 ? 1 : 0].type, shape);
    const Format format = call.format();
    for (size_t index = 0; index < result.values.size(); ++index) {
        const auto at = [&](size_t operand) { return operand < call.count() ? operands[operand][index] : 0; };
        const double value = rule.of(at(0), at(1), at(2));
        result.values[index] = result.type == Type::Integer ? std::trunc(value) : storedAs(value, format);
    }
    return OnnxValue(std::move(result));
}

Folded constant(const Call& call) {
    if (call.attribute("value_float")) return number(storedAs(call.real("value_float", 0), Precision::F32));
    for (const char* name : {"value", "value_floats", "value_int", "value_ints"}) {
        if (const ConstantPointer value = call.attribute(name)) return OnnxValue(value);
    }
    throw Error("it has no value that can be imported.");
}

Folded filled(const Call& call) {
    const ConstantPointer value = call.attribute("value");
    ConstantTensor result = blank(value ? value->type : Type::Real, call.known(0).integers());
    std::ranges::fill(result.values, call.real("value", 0));
    return OnnxValue(std::move(result));
}

Folded shapeOf(const Call& call) {
    const Shape& shape = call[0].shape;
    if (call.type() == "Size")
        return OnnxValue(ConstantTensor{Type::Integer, {}, {static_cast<double>(elementCount(shape))}});
    const auto bound = [&](const char* name, int64_t defaultValue) {
        const int64_t given = call.integer(name, defaultValue);
        return std::clamp<int64_t>(given < 0 ? given + call[0].rank() : given, 0, call[0].rank());
    };
    const int64_t start = bound("start", 0), end = std::max(start, bound("end", call[0].rank()));
    return OnnxValue(
        ConstantTensor{Type::Integer, {end - start}, {shape.begin() + start, shape.begin() + end}});
}

Folded range(const Call& call) {
    const auto at = [&](size_t index) {
        return call.known(index).values.size() == 1 ? call.known(index).values[0] : std::nan("");
    };
    const Format format = call.format();
    const double count = std::ceil(storedAs(at(1) - at(0), format) / at(2));
    if (!(count < 1e12)) throw Error("its range is endless.");
    ConstantTensor result = blank(call[0].type, {static_cast<int64_t>(std::max(0.0, count))});
    for (size_t index = 0; index < result.values.size(); ++index)
        result.values[index] = storedAs(at(0) + storedAs(static_cast<double>(index) * at(2), format), format);
    return OnnxValue(std::move(result));
}

Folded triangle(const Call& call) {
    ConstantTensor result = call.known(0);
    if (call[0].rank() < 2) throw Error("it needs a matrix.");
    const int64_t shift = call.has(1) ? call.known(1).integers().at(0) : 0, columns = result.shape.back(),
                  rows = result.shape.rbegin()[1];
    const bool upper = call.integer("upper", 1) != 0;
    for (int64_t index = 0; index < std::ssize(result.values); ++index) {
        const int64_t diagonal = index % columns - index / columns % rows;
        if (upper ? diagonal < shift : diagonal > shift) result.values[index] = 0;
    }
    return OnnxValue(std::move(result));
}

Folded product(const Call& call) {
    if (call[0].rank() != 1) throw Error("it can be imported only on a list.");
    call.list(1, "axes");
    double total = 1;
    for (const double value : call.known(0).values) total = storedAs(total * value, call.format());
    return OnnxValue(
        ConstantTensor{call[0].type, call.integer("keepdims", 1) != 0 ? Shape{1} : Shape(), {total}});
}

Folded encodeLabels(const Call& call) {
    const ConstantPointer keys = call.attribute("keys_strings"), codes = call.attribute("values_int64s");
    if (call[0].type != Type::Text || !keys || !codes || keys->texts.size() != codes->values.size())
        throw Error("it can be imported only from text to whole numbers.");
    ConstantTensor result{Type::Integer, call[0].shape};
    const double otherwise = call.real("default_int64", -1);
    for (const std::string& text : call[0].known->texts) {
        const auto found = std::ranges::find(keys->texts, text);
        result.values.push_back(found == keys->texts.end() ? otherwise
                                                           : codes->values[found - keys->texts.begin()]);
    }
    return OnnxValue(std::move(result));
}

const std::map<std::string, Folded (*)(const Call&)>& makers() {
    static const std::map<std::string, Folded (*)(const Call&)> kTable{
        {"Constant", constant},  {"ConstantOfShape", filled},
        {"Shape", shapeOf},      {"Size", shapeOf},
        {"Range", range},        {"Trilu", triangle},
        {"ReduceProd", product}, {"LabelEncoder", encodeLabels}};
    return kTable;
}

}  // namespace

bool canFold(const std::string& type) { return arithmetic().contains(type) || makers().contains(type); }

std::optional<OnnxValue> folded(const Call& call) {
    if (!canFold(call.type()) || !(call.isAllKnown() || call.type() == "Shape" || call.type() == "Size"))
        return {};
    return makers().contains(call.type()) ? makers().at(call.type())(call)
                                          : calculate(call, arithmetic().at(call.type()));
}

ConstantTensor broadcasted(const ConstantTensor& values, const Shape& shape) {
    return values.shape == shape ? values : strided(values, shape, broadcastStrides(values.shape, shape));
}

ConstantTensor transposed(const ConstantTensor& values, const Integers& order) {
    const Axes axes(order.begin(), order.end());
    return strided(values, permuted(values.shape, axes), permuted(denseStrides(values.shape), axes));
}

ConstantTensor gathered(const ConstantTensor& values, int64_t axis, const Integers& indices) {
    if (values.type == Type::Text) throw Error("it cannot be imported on text.");
    Shape shape = values.shape;
    const int64_t length = std::exchange(shape[axis], std::ssize(indices)),
                  inner = elementCount({shape.begin() + axis + 1, shape.end()});
    ConstantTensor result = blank(values.type, shape);
    for (int64_t row = 0; row * inner < std::ssize(result.values); ++row) {
        const int64_t source = row / shape[axis] * length + axisAmong(indices[row % shape[axis]], length);
        std::copy_n(values.values.begin() + source * inner, inner, result.values.begin() + row * inner);
    }
    return result;
}

ConstantTensor joined(const OnnxValues& parts, int64_t axis) {
    Shape shape = parts.front().shape;
    shape[axis] = 0;
    for (const OnnxValue& part : parts) shape[axis] += part.shape[axis];
    ConstantTensor result = blank(parts.front().type, shape);
    const int64_t rows = result.values.empty() ? 0 : elementCount({shape.begin(), shape.begin() + axis});
    auto next = result.values.begin();
    for (int64_t row = 0; row < rows; ++row) {
        for (const OnnxValue& part : parts) {
            const int64_t width = std::ssize(part.known->values) / rows;
            next = std::copy_n(part.known->values.begin() + row * width, width, next);
        }
    }
    return result;
}

}  // namespace espalier::onnx_in
