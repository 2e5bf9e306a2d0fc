#include "core/inputs/input.h"

#include <algorithm>

namespace espalier {
namespace {

template <size_t Index = 0>
InputDefinition definitionNamed(const std::string& name) {
    if constexpr (Index < std::variant_size_v<InputDefinition>) {
        using Kind = std::variant_alternative_t<Index, InputDefinition>;
        return name == Kind::kName ? InputDefinition(Kind()) : definitionNamed<Index + 1>(name);
    }
    throw Error("its kind of input is unknown here. Install a newer Espalier.");
}

}  // namespace

const InputKind& InputSchema::kind() const {
    return std::visit([](const InputKind& own) { return std::cref(own); }, definition);
}

InputKind& InputSchema::kind() {
    return std::visit([](InputKind& own) { return std::ref(own); }, definition);
}

bool InputSchema::needs(InputPort::Conversion conversion) const {
    return std::ranges::count(ports(), conversion, &InputPort::conversion) > 0;
}

std::vector<ColumnSchema> InputSchema::columns() const {
    std::vector<ColumnSchema> all;
    for (const InputPort& port : ports()) {
        if (port.column != nullptr && port.conversion != InputPort::Conversion::TokensOfText)
            all.push_back(*port.column);
    }
    return all;
}

Json inputJson(const InputSchema& input) {
    const char* kind = std::visit([](const auto& own) { return own.kName; }, input.definition);
    Json json{{"name", input.name}, {"kind", kind}, {"shape", input.shape}};
    input.kind().write(json);
    return json;
}

InputSchema readInput(const Json& json) {
    InputSchema input;
    input.name = json.at("name");
    json.at("shape").get_to(input.shape);
    input.definition = definitionNamed(json.at("kind"));
    input.kind().read(json);
    return input;
}

}  // namespace espalier
