#include "core/exchange/onnx_in/call.h"

#include <algorithm>

#include "core/base/text.h"

namespace espalier::onnx_in {

std::optional<double> OnnxValue::uniform() const {
    if (!known || known->values.empty() ||
        std::ranges::adjacent_find(known->values, std::not_equal_to()) != known->values.end())
        return {};
    return known->values.front();
}

OnnxValue OnnxValue::reshaped(Shape other) const {
    if (hasBatch(other) || elementCount(other) != elementCount(shape))
        throw Error("values of shape {} cannot take the shape {}.", describe(shape), describe(other));
    if (known && other != shape)
        return OnnxValue(ConstantTensor{type, std::move(other), known->values, known->texts});
    OnnxValue result = *this;
    result.shape = std::move(other);
    return result;
}

OnnxValue number(double value) { return OnnxValue(ConstantTensor{Type::Real, {}, {value}}); }

const OnnxValue& Call::operator[](size_t index) const {
    if (!has(index)) throw Error("its input {} is missing.", index + 1);
    return *operands_[index];
}

const ConstantTensor& Call::known(size_t index) const {
    if (!(*this)[index].known || (*this)[index].type == Type::Text)
        throw Error("its input {} must be constant numbers.", index + 1);
    return *(*this)[index].known;
}

bool Call::isAllKnown() const {
    return std::ranges::all_of(operands_,
                               [](const OnnxValue* operand) { return operand == nullptr || operand->known; });
}

Format Call::format() const {
    if (type() == "Cast") return formatWithCode(integer("to", 0));
    if (type() == "CastLike") return (*this)[1].format;
    if (type().starts_with("Constant")) {
        const ConstantPointer value = attribute("value");
        return value ? value->format : Precision::F32;
    }
    for (const OnnxValue* operand : operands_) {
        if (operand != nullptr && operand->format) return operand->format;
    }
    return {};
}

ConstantPointer Call::attribute(const std::string& name) const {
    const auto found = op_.attributes.find(name);
    if (found == op_.attributes.end() || !found->second) return nullptr;
    asked_.insert(name);
    return found->second;
}

double Call::real(const std::string& name, double defaultValue) const {
    const ConstantPointer given = attribute(name);
    if (given && given->values.size() != 1) throw Error("its attribute {} must be one number.", name);
    return given ? given->values.front() : defaultValue;
}

int64_t Call::integer(const std::string& name, int64_t defaultValue) const {
    return number(real(name, static_cast<double>(defaultValue))).known->integers().front();
}

std::string Call::word(const std::string& name, const std::string& defaultValue) const {
    const ConstantPointer given = attribute(name);
    if (given && given->texts.size() != 1) throw Error("its attribute {} must be one word.", name);
    return given ? given->texts.front() : defaultValue;
}

Integers Call::integers(const std::string& name, const Integers& defaultValue) const {
    const ConstantPointer given = attribute(name);
    return given ? given->integers() : defaultValue;
}

std::optional<Integers> Call::list(size_t index, const std::string& name) const {
    if (has(index)) return known(index).integers();
    const ConstantPointer given = attribute(name);
    return given ? std::optional(given->integers()) : std::nullopt;
}

void Call::require(const std::string& name, int64_t usual) const {
    if (integer(name, usual) != usual)
        throw Error("its attribute {} can be imported only if it is {}.", name, usual);
}

void Call::finish() const {
    for (const auto& [name, value] : op_.attributes) {
        if (!asked_.contains(name)) throw Error("its attribute {} cannot be imported.", inQuotes(name));
    }
}

int64_t axisAmong(int64_t axis, int64_t rank) {
    if (axis < -rank || axis >= rank) throw Error("it names axis {} of a tensor with {}.", axis, rank);
    return axis < 0 ? axis + rank : axis;
}

}  // namespace espalier::onnx_in
