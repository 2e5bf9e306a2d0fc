// Edits of one layer's settings, and of where they come from.
#pragma once

#include "core/project/edits/scope.h"

namespace espalier {

/// The layer that holds a setting for `layer`: itself, or the one that it shares with.
const Layer& holderOf(const Diagram& diagram, const Layer& layer, const std::string& setting);
const Layer& holderOf(const Diagram& diagram, Layer&& layer, const std::string& setting) = delete;

/// Sets it on its holder. One that follows a block's setting then no longer does.
void setSetting(const Scope& scope, const std::string& name, const std::string& setting, const Value& value);
// For the layer at the end of `path`. A setting that follows its block's is that of the use on the path.
Value valueInForce(const Project& project, const Definitions& definitions, Names path, std::string setting);
void setValueInForce(Project& project, Names path, std::string setting, const Value& value);

/// Makes it follow the block's setting of the same name, which is added if need be.
void linkSetting(const Scope& scope, const std::string& name, const std::string& setting);

void setBypass(const Scope& scope, const std::string& name, bool bypass);
/// With no owner, the layer gets parameters of its own again.
void shareParameters(const Scope& scope, const std::string& name, const std::string& owner);
void setOutput(const Scope& scope, const std::string& name);

}  // namespace espalier
