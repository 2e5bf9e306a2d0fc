// One input of a model, of any kind.
#pragma once

#include <variant>

#include "core/inputs/array_input.h"
#include "core/inputs/image_input.h"
#include "core/inputs/index_input.h"
#include "core/inputs/sequence_input.h"
#include "core/inputs/table_input.h"

namespace espalier {

using InputDefinition = std::variant<ArrayInput, ImageInput, IndexInput, SequenceInput, TableInput>;

struct InputSchema {
    std::string name;
    /// Of one sample, as the network sees it.
    Shape shape;
    InputDefinition definition;

    const InputKind& kind() const;
    InputKind& kind();
    std::vector<InputPort> ports() const { return kind().ports(*this); }
    Preprocessed preprocess(Graph& graph) const { return kind().preprocess(graph, *this); }
    InputTraits traits() const { return kind().traits(); }
    std::vector<InputVariable> variables() const { return kind().variables(*this); }
    /// Whether any of its ports has that conversion.
    bool needs(InputPort::Conversion conversion) const;
    /// Those that its ports read, in order.
    std::vector<ColumnSchema> columns() const;

    /// For the reader that fitted it. Throws if the data is of another form than the model takes.
    template <class Kind>
    const Kind& as() const {
        if (const auto* own = std::get_if<Kind>(&definition)) return *own;
        throw Error("the model takes {}, which this data does not hold.", kind().description(*this));
    }

    bool operator==(const InputSchema&) const = default;
};

Json inputJson(const InputSchema& input);
InputSchema readInput(const Json& json);

}  // namespace espalier
