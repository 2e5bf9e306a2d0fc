#include "core/data/images/idx_files.h"

#include <algorithm>

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/data/table/values/cells.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

bool isIdxName(const Path& path) {
    const std::string name = foldCase(path.filename().string());
    const bool table = name.find(".csv") != std::string::npos;
    const bool marked = name.find("ubyte") != std::string::npos || name.find(".idx") != std::string::npos;
    return marked && !table && !name.starts_with('.');
}

/// What comes before `word` in the name of an IDX file, such as "train-".
std::optional<std::string> stemBefore(const Path& path, std::string_view word) {
    const std::string name = foldCase(path.filename().string());
    const size_t index = name.rfind(word);
    return isIdxName(path) && index != std::string::npos ? std::optional(name.substr(0, index))
                                                         : std::nullopt;
}

/// By stem. Of a file and its gzipped copy, the first in order is kept.
std::map<std::string, Path> filesWith(const Path& folder, std::string_view word) {
    std::error_code problem;
    std::map<std::string, Path> found;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, problem)) {
        const auto stem = stemBefore(entry.path(), word);
        if (!stem || !entry.is_regular_file()) continue;
        Path& kept = found[*stem];
        if (kept.empty() || entry.path() < kept) kept = entry.path();
    }
    if (problem) throw Error("{} cannot be opened: {}.", named(folder), problem.message());
    return found;
}

IdxPaths findImages(const Path& folder) {
    std::array<std::vector<std::string>, 2> names;  // For training, and for testing.
    for (const auto& [stem, path] : filesWith(folder, "images")) {
        const bool test = stem.find("t10k") != std::string::npos || stem.find("test") != std::string::npos;
        names[test ? 1 : 0].push_back(path.filename().string());
    }
    if (names[0].empty()) names[0].swap(names[1]);
    for (const std::vector<std::string>& part : names) {
        if (part.size() > 1)
            throw Error("{} holds several sets: {}. Give one of those files.", named(folder), listed(part));
    }
    return {.images = folder / names[0][0], .testImages = names[1].empty() ? Path() : folder / names[1][0]};
}

}  // namespace

IdxPaths findIdxFiles(const Path& path) {
    IdxPaths paths = fs::is_directory(path) ? findImages(path) : IdxPaths{.images = path};
    requireFile(paths.images);
    if (const auto stem = stemBefore(paths.images, "images")) {
        paths.labels = filesWith(fs::absolute(paths.images).parent_path(), "labels")[*stem];
    }
    return paths;
}

bool holdsIdx(const Path& path) {
    return fs::is_directory(path) ? !filesWith(path, "images").empty() : isIdxName(path);
}

IdxArray readIdx(const Path& path, size_t rank) {
    FileReader reader(path);
    return at(named(path), [&] {
        std::array<uint8_t, 4> word{};
        const auto readWord = [&] {
            if (reader.read(word.data(), word.size()) < word.size())
                throw Error("it is empty or cut off in its header. Copy or download it again.");
        };
        readWord();
        constexpr uint8_t kUnsignedBytes = 8;
        if (word != std::array<uint8_t, 4>{0, 0, kUnsignedBytes, static_cast<uint8_t>(rank)})
            throw Error("it is not an IDX file of {} in unsigned bytes. Check that it is the right file.",
                        rank == 1 ? "labels" : "grey images");
        IdxArray array;
        double bytes = 1;
        while (array.shape.size() < rank) {
            readWord();
            array.shape.push_back(int64_t{word[0]} << 24 | word[1] << 16 | word[2] << 8 | word[3]);
            bytes *= static_cast<double>(array.shape.back());
        }
        if (bytes == 0 || array.shape[0] > INT32_MAX)
            throw Error("it gives its size as {}, which cannot be used. It may be damaged.",
                        describe(array.shape));
        requireMemory(bytes, "it", "Its header may be damaged.");
        array.bytes = readExactly(std::bind_front(&FileReader::read, &reader), static_cast<size_t>(bytes));
        if (reader.read(word.data(), 1) != 0)
            throw Error("it is longer than its header says. It may be damaged; copy or download it again.");
        return array;
    });
}

}  // namespace espalier
