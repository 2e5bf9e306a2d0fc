// A model's network, preprocessing and class names as the metadata of an export. An export may go to a
// stranger, so it says nothing of where the data is or what else that holds.
#pragma once

#include "core/graph/precision.h"
#include "core/model/model.h"

namespace espalier {

using Metadata = std::map<std::string, std::string>;

/// Throws if the user's own keys are among those that Espalier writes.
Metadata descriptionOf(const Model& model, const Metadata& own);

constexpr const char* kStampKey = "espalier.stamp";
/// Sixteen hexadecimal digits, by which the two files of an export know that they belong together.
std::string stampOf(const Model& model);

bool describesModel(const Metadata& metadata);
/// With no weights. Throws if the description is damaged.
Model describedModel(const Metadata& metadata);

/// The names from the data that an export holds, a line for each kind.
std::string namesHeldBy(const Schema& schema);

}  // namespace espalier
