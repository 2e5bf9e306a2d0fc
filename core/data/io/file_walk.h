// Lists the files in and below a folder, without hidden ones and other programs' litter.
#pragma once

#include <functional>

#include "core/base/types.h"

namespace espalier {

/// The first that are found, in no order.
std::vector<Path> someFilesBelow(const Path& folder, size_t most);
/// In natural order. Throws if there are millions.
std::vector<Path> filesBelow(const Path& folder, const std::function<bool(const Path&)>& isWanted);

}  // namespace espalier
