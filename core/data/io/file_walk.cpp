#include "core/data/io/file_walk.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/data/images/picture_finder.h"
#include "core/data/io/files.h"
#include "core/data/table/values/cells.h"

namespace espalier {

std::vector<Path> someFilesBelow(const Path& folder, size_t most) {
    constexpr int kDeepest = 16;
    std::vector<Path> files;
    std::error_code failed;
    for (std::filesystem::recursive_directory_iterator
             entry(folder,
                   std::filesystem::directory_options::skip_permission_denied |
                       std::filesystem::directory_options::follow_directory_symlink,
                   failed),
         end;
         !failed && entry != end && files.size() < most; entry.increment(failed)) {
        std::error_code ignored;
        if (isLitter(entry->path().filename()) || entry.depth() >= kDeepest) {
            entry.disable_recursion_pending();
        } else if (!entry->is_directory(ignored)) {
            files.push_back(entry->path());
        }
    }
    return files;
}

std::vector<Path> filesBelow(const Path& folder, const std::function<bool(const Path&)>& isWanted) {
    constexpr size_t kMostFiles = 5'000'000;
    std::vector<Path> files = someFilesBelow(folder, kMostFiles);
    if (files.size() == kMostFiles)
        throw Error("{} holds {} files or more, which is the limit.", named(folder), kMostFiles);
    std::erase_if(files, std::not_fn(isWanted));
    std::ranges::sort(files, naturalLess, &Path::native);
    return files;
}

}  // namespace espalier
