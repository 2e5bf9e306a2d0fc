#include "core/data/images/images_kind.h"

#include "core/data/data_kind.h"
#include "core/data/images/idx_files.h"
#include "core/data/images/picture.h"
#include "core/data/images/picture_finder.h"
#include "core/data/images/picture_list.h"
#include "core/data/images/picture_source.h"
#include "core/data/io/files.h"
#include "core/data/scenes/box_formats.h"
#include "core/data/scenes/scene_files.h"
#include "core/data/scenes/scene_source.h"
#include "core/data/table/files/table_folder.h"
#include "core/data/text/text_files.h"

namespace espalier {
namespace {

std::optional<DataSpec> recogniseImages(const Path& path, std::string_view /*templateName*/) {
    if (holdsIdx(path)) return DataSpec{.kind = "images", .path = path, .split = {{"validation", 0.1}}};
    if (isPictureName(path))
        throw Error("{} is one picture. Give a folder with a folder of pictures for each class.",
                    named(path));
    if (const Path folder = folderDescribedBy(path); !folder.empty()) return picturesAt(folder);
    if (!std::filesystem::is_directory(path))
        return namesPictures(path) ? std::optional(picturesAt(path)) : std::nullopt;
    if (holdsTextFiles(path)) return std::nullopt;
    const auto mayHoldPictures = [](const std::filesystem::directory_entry& entry) {
        return isPictureName(entry.path()) || (entry.is_directory() && !isLitter(entry.path().filename()) &&
                                               !entry.path().string().ends_with("-runs"));
    };
    if (!tablesIn(path).empty() &&
        std::ranges::none_of(std::filesystem::directory_iterator(path), mayHoldPictures))
        return std::nullopt;
    const Path table = tableOfFolder(path);
    // A table of boxes need not name all of the pictures.
    return picturesAt(table.empty() || boxFormatOf(table) ? path : table);
}

std::vector<Path> filesOfImages(const DataSpec& spec, const Path& path) {
    if (holdsIdx(path)) {
        const IdxPaths own = findIdxFiles(path);
        const IdxPaths test = own.testImages.empty() ? IdxPaths() : findIdxFiles(own.testImages);
        return {own.images, own.labels, test.images, test.labels};
    }
    const Reading reading{spec, path};
    PictureList list = listPictures(reading);
    std::vector<Path> files = list.files;
    if (const std::optional<SceneFiles> scenes = findSceneFiles(list, reading))
        std::ranges::copy(scenes->all(), std::back_inserter(files));
    std::ranges::sort(files);
    files.erase(std::unique(files.begin(), files.end()), files.end());
    files.push_back(path);
    return files;
}

std::unique_ptr<Source> openPictures(const Reading& reading) {
    PictureList list = listPictures(reading);
    if (const std::optional<SceneFiles> scenes = findSceneFiles(list, reading))
        return openScenes(*scenes, reading);
    if (reading.known == nullptr && reading.spec.task() == nullptr && looksLikePairs(list, reading))
        list.table.notes.push_back({Problem::Severity::Warning,
                                    "The two folders hold pairs of pictures, and are taken for classes. "
                                    "To turn the one into the other, choose the task restoration."});
    Shape shape = shapeFor(list.files, reading);
    return std::make_unique<PictureSource>(std::move(list), std::move(shape), reading);
}

Path testPartOfImages(const Path& path) {
    const Path test = holdsIdx(path) ? findIdxFiles(path).testImages : Path();
    return test.empty() ? path : test;
}

}  // namespace

/// A small shift is right for any photograph. Flips and brightness are not: they may be what tells classes
/// apart.
DataSpec picturesAt(const Path& path) {
    return {.kind = "images", .path = path, .augment = {{"shift", 0.06}}};
}

DataKind imagesKind() {
    return {.type = "images",
            .recognise = recogniseImages,
            .open =
                [](const Reading& reading) {
                    return holdsIdx(reading.path) ? openIdx(reading) : openPictures(reading);
                },
            .files = filesOfImages,
            .testPart = testPartOfImages,
            .hasNamedColumns =
                [](const DataSpec& spec) {
                    return !std::filesystem::is_directory(spec.path) && !holdsIdx(spec.path);
                }};
}

}  // namespace espalier
