#include "core/data/scenes/drawn_annotations.h"

#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/data/io/writing.h"
#include "core/data/scenes/class_lists.h"
#include "core/data/scenes/mask_values.h"

namespace espalier {
namespace {

constexpr const char *kClassesFile = "classes.txt", *kBoxesFile = "boxes.json";

}  // namespace

Path DrawnAnnotations::folderFor(const Path& project) {
    return project.parent_path() / (project.stem().string() + "-annotations");
}

std::vector<Path> DrawnAnnotations::files() const {
    std::vector<Path> all;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder_, ignored)) {
        if (entry.is_regular_file(ignored)) all.push_back(entry.path());
    }
    return all;
}

std::string DrawnAnnotations::contentOf(const char* name) const {
    std::error_code ignored;
    return !folder_.empty() && std::filesystem::exists(folder_ / name, ignored)
               ? readFile(folder_ / name, kLargestAnnotationFile)
               : "";
}

/// Another ending is kept, as a.jpg and a.png are two pictures.
Path DrawnAnnotations::maskFile(const std::string& picture) const {
    Path file = folder_ / "masks";
    for (const Path& part : Path(picture).relative_path()) file /= part == ".." ? "__" : part;
    return file.extension() == ".png" ? file : file.concat(".png");
}

Names DrawnAnnotations::maskClasses() const {
    const std::string text = contentOf(kClassesFile);
    return text.empty() ? Names() : parseClassList(text, false);
}

bool DrawnAnnotations::hasMask(const std::string& picture) const {
    std::error_code ignored;
    return !folder_.empty() && std::filesystem::exists(maskFile(picture), ignored);
}

ClassMask DrawnAnnotations::mask(const std::string& picture) const {
    return decodeMask(readMaskFile(maskFile(picture)), paletteCoding(ClassMask::kIgnored));
}

void DrawnAnnotations::saveMask(const std::string& picture, const ClassMask& mask,
                                const Names& classes) const {
    const Path file = maskFile(picture);
    if (mask.classes.empty()) {
        std::filesystem::remove(file);
        return;
    }
    Names all = maskClasses();
    const ClassMask stored = renumbered(mask, indicesAmong(all, classes));
    makeFolder(file.parent_path());
    const std::string list = fmt::format("{}\n", fmt::join(all, "\n")),
                      png = maskPng(stored, paletteCoding(all.size()));
    writeFiles({{folder_ / kClassesFile, list}, {file, png}});
}

Names DrawnAnnotations::boxClasses() const {
    const std::string text = contentOf(kBoxesFile);
    return text.empty() ? Names() : at(named(folder_ / kBoxesFile), [&] { return cocoClasses(text); });
}

std::vector<BoxRecord> DrawnAnnotations::boxes() const {
    const std::string text = contentOf(kBoxesFile);
    return text.empty() ? std::vector<BoxRecord>()
                        : at(named(folder_ / kBoxesFile), [&] { return parseCoco(text); });
}

void DrawnAnnotations::saveBoxes(const std::string& picture, const std::optional<BoxRecord>& record,
                                 const Names& classes) const {
    std::vector<BoxRecord> records = boxes();
    Names all = boxClasses();
    indicesAmong(all, classes);
    std::erase_if(records, [&](const BoxRecord& other) { return other.picture == picture; });
    if (record) records.push_back(*record);
    std::ranges::stable_sort(records, {}, &BoxRecord::picture);
    makeFolder(folder_);
    writeFile(folder_ / kBoxesFile, cocoText(records, all));
}

void DrawnAnnotations::renameClass(const std::string& from, const std::string& to) const {
    Names ofMasks = maskClasses(), ofBoxes = boxClasses();
    std::vector<BoxRecord> records = boxes();
    for (Names* names : {&ofMasks, &ofBoxes}) std::ranges::replace(*names, from, to);
    for (BoxRecord& record : records) {
        for (NamedBox& box : record.boxes) box.name = box.name == from ? to : box.name;
    }
    if (!ofMasks.empty()) writeFile(folder_ / kClassesFile, fmt::format("{}\n", fmt::join(ofMasks, "\n")));
    if (!ofBoxes.empty()) writeFile(folder_ / kBoxesFile, cocoText(records, ofBoxes));
}

std::vector<uint8_t> indicesAmong(Names& classes, const Names& names) {
    std::vector<uint8_t> indices;
    indices.reserve(names.size());
    for (const std::string& name : names) {
        const size_t index = std::ranges::find(classes, name) - classes.begin();
        if (index + 1 >= ClassMask::kIgnored)
            throw Error("there can be {} classes at most.", ClassMask::kIgnored - 1);
        if (index == classes.size()) classes.push_back(name);
        indices.push_back(static_cast<uint8_t>(index));
    }
    return indices;
}

ClassMask renumbered(ClassMask mask, const std::vector<uint8_t>& indices) {
    for (uint8_t& label : mask.classes) label = label < indices.size() ? indices[label] : ClassMask::kIgnored;
    return mask;
}

}  // namespace espalier
