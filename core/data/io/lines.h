// Reading text files that hold one sample to a line, in words.
#pragma once

#include <functional>
#include <string_view>

#include "core/base/types.h"

namespace espalier {

/// Calls `take` for each line with more than blanks and a # comment. Errors get the file and the line.
void forEachLine(const Path& path, const std::function<void(std::string_view text, int line)>& take);

/// Removes the first word from `text` and returns it; empty at the end.
std::string_view takeWord(std::string_view& text, std::string_view separators = " \t");

}  // namespace espalier
