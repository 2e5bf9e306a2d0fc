// A project as the text of an .espalier file.
#pragma once

#include "core/project/project.h"

namespace espalier {

constexpr const char* kProjectFormat = "espalier-project";
constexpr const char* kFragmentFormat = "espalier-layers";
constexpr int kFragmentVersion = 1;

/// Relative paths start at `folder`. Each override is KEY=VALUE, as in "network.hidden.units=16".
Project parseProject(std::string_view text, const Path& folder,
                     const std::vector<std::string>& overrides = {});

/// Paths near `folder` are written relative to it; with no folder, all stay as they are.
std::string formatProject(const Project& project, const Path& folder = {});

/// Also takes the layers of a whole project.
Fragment parseFragment(std::string_view text);
std::string formatFragment(const Fragment& fragment);

}  // namespace espalier
