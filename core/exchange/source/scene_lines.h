// The way from a picture of any size to its mask or its boxes, in generated source and in notes on loading.
#pragma once

#include "core/project/schema.h"

namespace espalier {

/// Python that defines predict_picture(path, run), by the workbench's own rule. `run` takes the network's
/// input to its output, as NumPy arrays.
std::string sceneLines(const Schema& schema);
/// The same rule in words, for metadata. Empty if every picture is just stretched.
std::string tilingText(const Schema& schema);

}  // namespace espalier
