// The forms in which boxes are saved: Pascal VOC, YOLO, COCO and a table.
#pragma once

#include "core/data/source.h"
#include "core/data/table/table.h"
#include "core/tasks/scene.h"

namespace espalier {

constexpr int64_t kMostBoxesInAPicture = 10'000;
constexpr size_t kLargestAnnotationFile = size_t{500} << 20;

/// Of several in one folder, the first is read.
enum class BoxFormat { Coco, Voc, Yolo, Table };

struct NamedBox {
    /// Empty for a class that the file does not list, whose number is then the box's label.
    std::string name;
    BoundingBox box;
};

/// What a file says of one picture.
struct BoxRecord {
    std::string picture;
    /// As it is stated; zeros if it is not.
    Size2d size{};
    /// The boxes are in shares of the picture's sides.
    bool areShares = false;
    std::vector<NamedBox> boxes;
};

/// By its ending and its first bytes. An empty text file may be YOLO's.
std::optional<BoxFormat> boxFormatOf(const Path& file);

// Each throws an Error with the reason.
BoxRecord parseVoc(std::string_view text);
/// With no `classes`, they are named by their numbers.
BoxRecord parseYolo(std::string_view text, const Names& classes);
std::vector<BoxRecord> parseCoco(std::string_view text);
/// A record for each picture, in the order in which they first occur.
std::vector<BoxRecord> boxesInTable(const Table& table, size_t fileColumn, const Reading& reading);
bool hasBoxColumns(const Table& table);

/// `classes` has the names of all boxes, and may have more.
std::string cocoText(const std::vector<BoxRecord>& records, const Names& classes);
Names cocoClasses(std::string_view text);

}  // namespace espalier
