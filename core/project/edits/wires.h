// Edits of which layer reads which.
#pragma once

#include "core/project/edits/scope.h"

namespace espalier {

struct Wire {
    std::string source, reader;
    bool operator==(const Wire&) const = default;
};

/// If the reader has all the inputs that it can take, the new wire takes the last one's place.
void connect(const Scope& scope, const Wire& wire);
void disconnect(const Scope& scope, const Wire& wire);
/// Moves each input one place forward, and the first to the end.
void rotateInputs(const Scope& scope, const std::string& name);
/// Puts a layer that has no wires into this one.
void splice(const Scope& scope, const std::string& name, const Wire& wire);

/// What read `from`, and the diagram's output, now read `to`.
void redirectReaders(Diagram& diagram, const std::string& from, const std::string& to);
/// Throws for a loss.
void requireOutput(const Layer& layer);

}  // namespace espalier
