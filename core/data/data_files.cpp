#include "core/data/data_files.h"

#include "core/base/random.h"
#include "core/data/data_kind.h"
#include "core/data/io/files.h"
#include "core/data/scenes/drawn_annotations.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

bool isMissingPath(const Path& path) {
    std::error_code ignored;
    return !path.empty() && !fs::exists(path, ignored);
}

std::vector<Path> filesAt(const DataSpec& spec, const Path& path) {
    if (const auto list = dataKind(spec).files) return list(spec, path);
    std::vector<Path> files;
    if (fs::is_directory(path)) files.assign(fs::directory_iterator(path), {});
    files.push_back(path);
    return files;
}

}  // namespace

std::vector<Path> filesOfData(const DataSpec& spec, const Path& path) {
    if (!fs::is_directory(path)) requireFile(path);
    std::vector<Path> files;
    for (const Path& file : filesAt(spec, path)) {
        if (!fs::is_regular_file(file)) continue;
        files.push_back(file.lexically_normal().lexically_relative(path.parent_path()));
        if (*files.back().begin() == "..")
            throw Error("{} names {}, which is outside its folder. Move it in, or pack without the data.",
                        named(path), named(file));
    }
    return files;
}

uint64_t stampOfData(const DataSpec& spec) {
    uint64_t stamp = 0;
    try {
        std::vector<Path> files = DrawnAnnotations(spec.annotations).files();
        for (const Path& path : {spec.path, spec.testPath}) {
            if (!path.empty()) std::ranges::copy(filesAt(spec, path), std::back_inserter(files));
        }
        for (const Path& file : files) {
            std::error_code ignored;
            if (!fs::is_regular_file(file, ignored)) continue;
            stamp += mix(mix(hashBytes(file.native()), fs::file_size(file, ignored)),
                         fs::last_write_time(file, ignored).time_since_epoch().count());
        }
    } catch (const std::exception&) {
        return 0;  // Reading it will say what is wrong.
    }
    return stamp;
}

Path missingPathOf(const DataSpec& spec) {
    return isMissingPath(spec.path) ? spec.path : isMissingPath(spec.testPath) ? spec.testPath : Path();
}

Path findMoved(const Path& missing, const Path& folder) {
    constexpr int kMostEntries = 5000;
    const Path name = missing.has_filename() ? missing.filename() : missing.parent_path().filename();
    std::error_code ignored;
    if (fs::exists(folder / name, ignored)) return folder / name;
    std::vector<Path> found;
    if (fs::exists(folder.parent_path() / name, ignored)) found.push_back(folder.parent_path() / name);
    int seen = 0;
    for (fs::recursive_directory_iterator
             entry(folder, fs::directory_options::skip_permission_denied, ignored),
         end;
         entry != end && ++seen < kMostEntries; entry.increment(ignored)) {
        if (entry.depth() >= 1) entry.disable_recursion_pending();
        if (entry->is_directory(ignored) && fs::exists(entry->path() / name, ignored))
            found.push_back(entry->path() / name);
    }
    return found.size() == 1 ? found.front() : Path();
}

DataSpec relinked(DataSpec spec, const Path& found) {
    if (!isMissingPath(spec.path)) {
        spec.testPath = found;
        return spec;
    }
    const Path along =
        (found.parent_path() / spec.testPath.lexically_relative(spec.path.parent_path())).lexically_normal();
    if (isMissingPath(spec.testPath) && !isMissingPath(along)) spec.testPath = along;
    spec.path = found;
    return spec;
}

}  // namespace espalier
