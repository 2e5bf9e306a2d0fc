#include "core/data/scenes/scene_files.h"

#include "core/base/text.h"
#include "core/data/data_kind.h"
#include "core/data/images/picture.h"
#include "core/data/images/picture_finder.h"
#include "core/data/io/files.h"
#include "core/data/io/lines.h"
#include "core/data/scenes/class_lists.h"
#include "core/data/scenes/scenes.h"
#include "core/data/table/values/cells.h"

namespace espalier {
namespace {

void findBoxFiles(const PictureList& list, const Path& root, SceneFiles& found) {
    std::map<BoxFormat, std::vector<Path>> files;
    for (const Path& file : list.otherFiles) {
        if (const std::optional<BoxFormat> format = boxFormatOf(root / file))
            files[*format].push_back(root / file);
    }
    // Text files count only if some hold boxes, and are named after pictures.
    if (const auto yolo = files.find(BoxFormat::Yolo); yolo != files.end()) {
        std::set<Path> stems;
        for (const Path& picture : list.files) stems.insert(picture.stem());
        if (std::ranges::none_of(yolo->second, [&](const Path& file) {
                return (found.task != nullptr || stems.contains(file.stem())) && beginsLike(file, R"(\d)");
            }))
            files.erase(yolo);
    }
    if (!files.empty()) std::tie(found.boxFormat, found.boxFiles) = std::move(*files.begin());
}

/// Less their masks. A table of boxes names each many times.
void keepPictures(const PictureList& list, Partners partners, SceneFiles& found) {
    const Column& names = list.table.columns[list.fileColumn];
    Rows rows = allRows(list.table.rows());
    std::set<std::string> seen;
    std::erase_if(rows, [&](int32_t row) {
        return partners.all.contains(list.files[row]) ||
               (!found.listedBoxes.empty() && !seen.insert(names.text(row)).second);
    });
    // The order of a table's lines is not to change what is learnt.
    if (!found.listedBoxes.empty())
        std::ranges::stable_sort(rows, [&](int32_t one, int32_t other) {
            return naturalLess(names.text(one), names.text(other));
        });
    const bool keepsColumns = list.table.naming != Table::Naming::File && found.listedBoxes.empty();
    found.pictures = {
        keepsColumns ? list.table : Table{.columns = std::vector<Column>(1), .naming = Table::Naming::File},
        permuted(list.files, rows), keepsColumns ? list.fileColumn : 0};
    found.partners = {.files = permuted(partners.files, rows),
                      .withoutPicture = std::move(partners.withoutPicture)};
    for (int32_t index = 0; index < std::ssize(rows); ++index) {
        if (!keepsColumns) found.pictures.table.columns.front().appendWord(names.text(rows[index]));
        if (partners.further.contains(rows[index]))
            found.partners.further[index] = partners.further[rows[index]];
    }
    if (!keepsColumns) found.pictures.table.columns.front().name = "file";
}

/// By the lists of Pascal VOC, or by folders such as images/train and val2017.
void findParts(SceneFiles& found, const Path& root) {
    std::map<std::string, Part> listed;
    for (const Path& file : found.partLists)
        forEachLine(file, [&](std::string_view line, int) {
            listed[std::string(takeWord(line))] = partNamed(file.stem().string()).value_or(Part::Training);
        });
    std::vector<Part> parts;
    bool hasTraining = false;
    for (const Path& file : found.pictures.files) {
        std::optional<Part> part;
        for (const Path& folder : file.lexically_relative(root).parent_path()) {
            const std::string name = folder.string();
            if (!part) part = partNamed(name.substr(0, name.find_last_not_of("0123456789") + 1));
        }
        if (const auto entry = listed.find(file.stem().string()); entry != listed.end()) part = entry->second;
        hasTraining |= part == Part::Training;
        parts.push_back(part.value_or(Part::Training));
    }
    if (hasTraining) found.pictures.table.parts = std::move(parts);
}

}  // namespace

std::vector<Path> SceneFiles::all() const {
    std::vector<Path> files = boxFiles;
    for (const std::vector<Path>* more : {&partners.files, &partLists})
        std::ranges::copy(*more, std::back_inserter(files));
    files.push_back(classList);
    std::erase(files, Path());
    return files;
}

ClassList SceneFiles::classes() const { return classList.empty() ? ClassList() : readClassList(classList); }

std::optional<SceneFiles> findSceneFiles(const PictureList& list, const Reading& reading) {
    const Task* asked = reading.known != nullptr ? reading.known->target.task : reading.spec.task();
    const bool isFolder = std::filesystem::is_directory(reading.path);
    const bool mayRestore =
        asked == &restorationTask() || (asked == &regressionTask() && reading.known == nullptr);
    if (asked != nullptr && asked->targetCells() != TargetCells::Annotations && !mayRestore)
        return std::nullopt;

    SceneFiles found{asked};
    if (asked == nullptr || asked == &detectionTask()) {
        if (isFolder) findBoxFiles(list, reading.path, found);
        if (!isFolder && hasBoxColumns(list.table) && (asked != nullptr || reading.spec.targets.size() < 2))
            found.listedBoxes = boxesInTable(list.table, list.fileColumn, reading);
    }
    std::optional<Partners> partners =
        findPartners(list, reading, mayRestore ? PartnerKind::Picture : PartnerKind::Mask);
    if (partners && mayRestore) found.task = &restorationTask();
    if (partners && asked == nullptr) found.task = &segmentationTask();
    if (found.task == nullptr && (!found.boxFiles.empty() || !found.listedBoxes.empty()))
        found.task = &detectionTask();
    if (found.task == nullptr || found.task == &regressionTask()) return std::nullopt;

    // Where partners are of no use, only those that surely are some are set aside, and that is said.
    const bool needsNone = partners && (!reading.wantsTargets || found.task == &detectionTask());
    for (const Path& file : needsNone ? std::exchange(partners->withoutPicture, {}) : std::set<Path>())
        partners->all.erase(file);
    keepPictures(list, partners.value_or(Partners{std::vector<Path>(list.files.size())}), found);
    Faults faults;
    for (const Path& file : needsNone ? partners->all : std::set<Path>())
        faults.add("Passed over, as its name makes it the mask or the target of another picture",
                   inQuotes(file.lexically_relative(reading.path).string()));
    faults.tell(found.pictures.table.notes);
    if (!isFolder) return found;
    for (const Path& file : list.otherFiles) {
        if (found.classList.empty() && listsClasses(reading.path / file))
            found.classList = reading.path / file;
        if (endingOf(file) == ".txt" && partNamed(file.stem().string()) &&
            foldCase(file.string()).find("imagesets") != std::string::npos &&
            file.stem().string().find('_') == std::string::npos &&
            file.parent_path().filename() == (found.task == &detectionTask() ? "Main" : "Segmentation"))
            found.partLists.push_back(reading.path / file);
    }
    findParts(found, reading.path);
    return found;
}

Path folderDescribedBy(const Path& file) {
    if (boxFormatOf(file) != BoxFormat::Coco && !(isYamlName(file) && listsClasses(file))) return {};
    const Path folder = file.parent_path();
    const auto mayHoldPictures = [](const std::filesystem::directory_entry& entry) {
        return entry.is_directory() || isPictureName(entry.path());
    };
    return std::ranges::any_of(std::filesystem::directory_iterator(folder), mayHoldPictures)
               ? folder
               : folder.parent_path();
}

bool holdsScenes(const DataSpec& pictures) {
    if (const Task* task = pictures.task()) return task->targetCells() == TargetCells::Annotations;
    const Reading reading{pictures, pictures.path};
    return std::filesystem::exists(pictures.path) && findSceneFiles(listPictures(reading), reading);
}

bool looksLikePairs(const PictureList& list, const Reading& reading) {
    const auto countWith = [&](const Path& file) {
        return std::ranges::count(list.files, file.filename(), &Path::filename);
    };
    return !list.files.empty() && std::filesystem::is_directory(reading.path) &&
           countWith(list.files.front()) == 2 && countWith(list.files.back()) == 2 &&
           findPartners(list, reading, PartnerKind::Picture);
}

}  // namespace espalier
