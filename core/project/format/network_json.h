// Layers, blocks and optimisers as JSON, in a project's file or on the clipboard.
#pragma once

#include "core/base/json.h"
#include "core/project/project.h"

namespace espalier {

/// Reads the keys "network", "output", "blocks" and "layout".
Fragment readFragment(ObjectReader& reader);
/// Writes all of those but the layout, which goes last in a file.
void addNetwork(Json& object, const Fragment& fragment);
void addLayout(Json& object, const Layout& layout);

std::optional<Choice> readOptimizer(ObjectReader& reader, const std::string& key);
std::optional<Choice> readSchedule(ObjectReader& reader);
Json optimizerJson(const Choice& choice);
Json scheduleJson(const Choice& choice);

}  // namespace espalier
