// Copies a bound program node by node, with other nodes in place of some.
#pragma once

#include <functional>

#include "core/graph/program.h"

namespace espalier {

/// By node of the old graph, its value in the new one.
using Rewritten = std::vector<Tensor>;

/// `replace` builds a node's elements from those that are done, in any shape, or returns none to keep it.
Program rewritten(const Program& program,
                  const std::function<Tensor(NodeId id, const Node& node, const Rewritten& done)>& replace);

}  // namespace espalier
