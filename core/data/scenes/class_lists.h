// The files that name the classes of masks and boxes.
#pragma once

#include <map>

#include "core/base/types.h"

namespace espalier {

struct ClassList {
    /// By number.
    Names names;
    /// By a mask's value, as in MaskCoding. May be empty.
    std::map<uint32_t, std::string> ofValues;
};

bool isYamlName(const Path& file);
bool listsClasses(const Path& file);
ClassList readClassList(const Path& file);

/// From classes.txt or obj.names, or from the "names" of a data.yaml.
Names parseClassList(std::string_view text, bool isYaml);
/// From CVAT's labelmap.txt, with lines as in "cat:250,50,83::", or Roboflow's _classes.csv, as in "1, cat".
ClassList parseValueList(std::string_view text);

}  // namespace espalier
