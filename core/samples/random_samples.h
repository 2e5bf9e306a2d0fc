// Made-up samples for benchmarks and checks: normal inputs, and targets that have nothing to do with them.
#pragma once

#include "core/project/schema.h"
#include "core/samples/samples.h"

namespace espalier {

/// `spec` is of the kind "random".
Schema randomSchema(const DataSpec& spec);
Samples randomSamples(const Schema& schema, int32_t count);

}  // namespace espalier
