#include "core/data/images/picture_finder.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/data/images/picture.h"
#include "core/data/io/files.h"
#include "core/data/table/table.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

std::vector<Path> entriesOf(const std::multimap<std::string, Path>& index, const Path& name) {
    std::vector<Path> found;
    const auto [first, end] = index.equal_range(foldCase(name.filename().string()));
    for (auto entry = first; entry != end; ++entry) found.push_back(entry->second);
    return found;
}

/// Keeps those that pass, unless none does.
void prefer(std::vector<Path>& files, const std::function<bool(const Path&)>& passes) {
    if (files.size() > 1 && std::ranges::any_of(files, passes)) std::erase_if(files, std::not_fn(passes));
}

/// As in train.csv, trainLabels.csv or test_images.
std::string partMentionedBy(const Path& name) {
    const std::string folded = foldCase(name.string());
    for (const char* part : {"train", "test", "val"}) {
        if (folded.find(part) != std::string::npos) return part;
    }
    return {};
}

}  // namespace

bool isLitter(const Path& name) {
    const std::string folded = foldCase(name.string());
    return folded.starts_with('.') || folded == "__macosx" || folded == "thumbs.db" ||
           folded == "desktop.ini" || folded == "@eadir";
}

PictureFinder::PictureFinder(const Path& table, size_t mostOtherFiles)
    : table_(table), folder_(fs::absolute(table).parent_path()), mostOtherFiles_(mostOtherFiles) {}

Path PictureFinder::find(std::string cell) {
    std::ranges::replace(cell, '\\', '/');
    std::error_code ignored;
    if (cell.empty() || fs::is_regular_file(folder_ / cell, ignored)) return folder_ / cell;
    index();
    std::vector<Path> found = isPictureName(cell) ? entriesOf(byName_, cell) : withEndings(cell);
    if (found.size() > 1 && !isPictureName(cell)) {
        throw Error("{}: {} may be {} or {}. Write the folder and the ending in the table.", named(table_),
                    inQuotes(cell), named(found[0]), named(found[1]));
    }
    const Path parent = Path(cell).parent_path().filename();
    if (found.size() > 1)
        std::erase_if(found, [&](const Path& file) { return file.parent_path().filename() != parent; });
    return folder_ / (found.size() == 1 ? found.front() : Path(cell));
}

std::vector<Path> PictureFinder::withEndings(std::string cell) {
    std::ranges::replace(cell, '\\', '/');
    index();
    const Path name = cell;
    std::vector<Path> found = entriesOf(byStem_, name);
    if (found.empty() && name.has_parent_path()) {  // It may lie deeper than the index goes.
        std::error_code ignored;
        for (const std::string_view ending : kPictureEndings) {
            if (const Path file = cell + std::string(ending); fs::is_regular_file(folder_ / file, ignored))
                found.push_back(file);
        }
    }
    prefer(found,
           [&](const Path& file) { return file.parent_path() == name.parent_path().lexically_normal(); });
    prefer(found,
           [&](const Path& file) { return file.parent_path().filename() == name.parent_path().filename(); });
    prefer(found, [&](const Path& file) { return file.stem() == name.filename(); });
    const std::string part = found.size() > 1 ? partMentionedBy(table_.stem()) : "";
    prefer(found,
           [&](const Path& file) { return !part.empty() && partMentionedBy(file.parent_path()) == part; });
    std::ranges::sort(found);
    return found;
}

void PictureFinder::index() {
    if (std::exchange(indexed_, true)) return;
    std::error_code ignored;
    size_t others = 0;
    // Only a little way down, since a table may lie at the top of a large tree.
    for (fs::recursive_directory_iterator
             entry(folder_, fs::directory_options::skip_permission_denied, ignored),
         end;
         entry != end && others < mostOtherFiles_; entry.increment(ignored)) {
        const Path name = entry->path().filename();
        if (entry.depth() >= 2 || isLitter(name)) entry.disable_recursion_pending();
        if (!isPictureName(name)) {
            ++others;
            continue;
        }
        const Path file = entry->path().lexically_relative(folder_);
        byName_.emplace(foldCase(name.string()), file);
        byStem_.emplace(foldCase(name.stem().string()), file);
    }
}

}  // namespace espalier
