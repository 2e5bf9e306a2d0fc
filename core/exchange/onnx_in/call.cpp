#include "core/exchange/onnx_in/call.h"

#include <algorithm>

#include "core/layers/wording.h"

namespace espalier::onnx_in {

std::optional<double> Operand::uniform() const {
    if (!known || known->values.empty() ||
        std::ranges::adjacent_find(known->values, std::not_equal_to()) != known->values.end())
        return {};
    return known->values.front();
}

Operand Operand::reshaped(Shape other) const {
    if (hasBatch(other) || elementCount(other) != elementCount(shape))
        throw Error("values of shape {} cannot take the shape {}.", describe(shape), describe(other));
    if (known && other != shape) return Operand(Known{type, std::move(other), known->values, known->texts});
    Operand result = *this;
    result.shape = std::move(other);
    return result;
}

Operand number(double value) { return Operand(Known{Type::Real, {}, {value}}); }

const Operand& Call::operator[](size_t place) const {
    if (!has(place)) throw Error("its input {} is missing.", place + 1);
    return *operands_[place];
}

const Known& Call::known(size_t place) const {
    if (!(*this)[place].known || (*this)[place].type == Type::Text)
        throw Error("its input {} must be constant numbers.", place + 1);
    return *(*this)[place].known;
}

bool Call::isAllKnown() const {
    return std::ranges::all_of(operands_,
                               [](const Operand* operand) { return operand == nullptr || operand->known; });
}

Format Call::format() const {
    if (type() == "Cast") return formatWithCode(integer("to", 0));
    if (type() == "CastLike") return (*this)[1].format;
    if (type().starts_with("Constant")) {
        const KnownPointer value = attribute("value");
        return value ? value->format : Precision::F32;
    }
    for (const Operand* operand : operands_) {
        if (operand != nullptr && operand->format) return operand->format;
    }
    return {};
}

KnownPointer Call::attribute(const std::string& name) const {
    const auto found = op_.attributes.find(name);
    if (found == op_.attributes.end() || !found->second) return nullptr;
    asked_.insert(name);
    return found->second;
}

double Call::real(const std::string& name, double fallback) const {
    const KnownPointer given = attribute(name);
    if (given && given->values.size() != 1) throw Error("its attribute {} must be one number.", name);
    return given ? given->values.front() : fallback;
}

int64_t Call::integer(const std::string& name, int64_t fallback) const {
    return number(real(name, static_cast<double>(fallback))).known->integers().front();
}

std::string Call::word(const std::string& name, const std::string& fallback) const {
    const KnownPointer given = attribute(name);
    if (given && given->texts.size() != 1) throw Error("its attribute {} must be one word.", name);
    return given ? given->texts.front() : fallback;
}

Integers Call::integers(const std::string& name, const Integers& fallback) const {
    const KnownPointer given = attribute(name);
    return given ? given->integers() : fallback;
}

std::optional<Integers> Call::list(size_t place, const std::string& name) const {
    if (has(place)) return known(place).integers();
    const KnownPointer given = attribute(name);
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
