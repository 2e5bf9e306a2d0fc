#include "core/data/scenes/box_reading.h"

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/images/picture.h"
#include "core/data/io/files.h"
#include "core/data/scenes/drawn_annotations.h"
#include "core/data/table/files/table_file.h"
#include "core/data/table/values/cells.h"

namespace espalier {
namespace {

constexpr size_t kMostBoxClasses = 200;

/// Finds a picture by its name, and among namesakes by the folders that it shares with a hint.
class PictureIndex {
public:
    explicit PictureIndex(const std::vector<Path>& files) : files_(files) {
        for (int32_t row = 0; row < std::ssize(files); ++row)
            byStem_.emplace(foldCase(files[row].stem().string()), row);
    }

    /// -1 unless there is just one.
    int32_t find(const Path& stem, const Path& hint) const {
        const auto [first, end] = byStem_.equal_range(foldCase(stem.string()));
        if (first != end && std::next(first) == end) return first->second;
        const Names wanted = wordsOfPath(hint);
        int32_t best = -1;
        int64_t most = INT64_MIN;
        for (auto entry = first; entry != end; ++entry) {
            int64_t likeness = 0;
            for (const std::string& word : wordsOfPath(files_[entry->second]))
                likeness += std::ranges::count(wanted, word) > 0 ? 2 : -1;
            if (likeness >= most) best = likeness > most ? entry->second : -1;
            most = std::max(most, likeness);
        }
        return best;
    }

private:
    const std::vector<Path>& files_;
    std::multimap<std::string, int32_t> byStem_;
};

/// From the pixels as they are stored to those that are seen.
BoundingBox turned(BoundingBox box, Orientation turn, Size2d seen) {
    const auto height = static_cast<float>(seen[turn.transposes ? 1 : 0]),
               width = static_cast<float>(seen[turn.transposes ? 0 : 1]);
    if (turn.mirrorsColumns) std::tie(box.left, box.right) = std::pair(width - box.right, width - box.left);
    if (turn.mirrorsRows) std::tie(box.top, box.bottom) = std::pair(height - box.bottom, height - box.top);
    if (turn.transposes)
        std::tie(box.left, box.top, box.right, box.bottom) =
            std::tuple(box.top, box.left, box.bottom, box.right);
    return box;
}

/// To a twentieth of a pixel, so that each format's own rounding changes no bit.
BoundingBox snapped(BoundingBox box) {
    for (float* edge : {&box.left, &box.top, &box.right, &box.bottom})
        *edge = static_cast<float>(std::round(*edge * 20.0) / 20) + 0.F;
    return box;
}

class BoxReader {
public:
    BoxReader(Scenes& scenes, const SceneFiles& files, const Reading& reading)
        : scenes_(scenes),
          files_(files),
          reading_(reading),
          index_(files.pictures.files),
          entries_(scenes.sizes.size()) {}

    void run() {
        readFiles();
        readDrawn();
        const bool areAsStored = std::ranges::any_of(allRows(static_cast<int32_t>(entries_.size())),
                                                     [&](int32_t row) { return showsStoredPixels(row); });
        if (areAsStored)
            scenes_.notes.push_back({Problem::Severity::Note,
                                     "The boxes were drawn on the pixels as they are stored, so they "
                                     "are turned with their pictures."});
        std::vector<std::vector<NamedBox>> kept(entries_.size());
        for (int32_t row = 0; row < std::ssize(entries_); ++row) {
            if (scenes_.sizes[row][0] == 0 || entries_[row].isFaulty) continue;
            if (!entries_[row].record)
                faults_.add("Unlabelled, as there is no annotation", inQuotes(nameOf(row)));
            if (entries_[row].record && keepSoundBoxes(row, areAsStored && !entries_[row].isDrawn, kept[row]))
                scenes_.annotated.push_back(row);
        }
        numberClasses(kept);
        if (reading_.known == nullptr) findRareClasses();
        faults_.tell(scenes_.notes);
    }

private:
    struct Entry {
        std::optional<BoxRecord> record;
        bool isDrawn = false, isFaulty = false;
    };

    std::string nameOf(int32_t row) const {
        return files_.pictures.table.columns[files_.pictures.fileColumn].text(row);
    }

    std::vector<BoxRecord> recordsIn(const Path& file, const Names& classes) const {
        if (files_.boxFormat == BoxFormat::Table) {
            const Table table = readTable({reading_.spec, file, nullptr, {}, false});
            const auto namesPictures = [&](const Column& column) {
                return std::ranges::any_of(allRows(std::min(table.rows(), 3)), [&](int32_t row) {
                    return isPictureName(column.text(row)) ||
                           (row == 0 && index_.find(column.text(row), file) >= 0);
                });
            };
            const size_t column = std::ranges::find_if(table.columns, namesPictures) - table.columns.begin();
            if (column == table.columns.size()) throw Error("none of its columns names pictures");
            return boxesInTable(table, column, reading_);
        }
        const std::string text = files_.boxFormat == BoxFormat::Yolo && firstBytes(file, 1).empty()
                                     ? ""
                                     : readFile(file, kLargestAnnotationFile);
        if (files_.boxFormat == BoxFormat::Coco) return parseCoco(text);
        return {files_.boxFormat == BoxFormat::Voc ? parseVoc(text) : parseYolo(text, classes)};
    }

    void readFiles() {
        const bool isOneForEach = files_.boxFormat == BoxFormat::Voc || files_.boxFormat == BoxFormat::Yolo;
        const Names classes = files_.classes().names;
        for (const Path& file : files_.boxFiles) {
            if (reading_.onProgress) reading_.onProgress(0);
            const std::string name = inQuotes(file.lexically_relative(reading_.path).string());
            // A file's own name is right more often than the one that it holds.
            const int32_t namesake = isOneForEach ? index_.find(file.stem(), file) : -1;
            try {
                for (BoxRecord& record : recordsIn(file, classes)) {
                    std::ranges::replace(record.picture, '\\', '/');
                    const Path picture = record.picture;
                    const int32_t row =
                        namesake >= 0
                            ? namesake
                            : index_.find(isPictureName(picture) ? picture.stem() : picture.filename(),
                                          file / picture.relative_path());
                    take(std::move(record), row,
                         isOneForEach ? name : fmt::format("{} in {}", named(picture), name));
                }
            } catch (const Error& error) {
                faults_.add("Left out, as the annotation cannot be read",
                            fmt::format("{} ({})", name, error.what()));
                if (namesake >= 0) entries_[namesake].isFaulty = true;
            }
        }
        const std::map<std::string, int32_t> rows = rowsByName();
        for (const BoxRecord& record : files_.listedBoxes)
            take(record, rows.at(record.picture), inQuotes(record.picture));
    }

    std::map<std::string, int32_t> rowsByName() const {
        std::map<std::string, int32_t> rows;
        for (int32_t row = 0; row < std::ssize(entries_); ++row) rows[nameOf(row)] = row;
        return rows;
    }

    void take(BoxRecord record, int32_t row, const std::string& name) {
        if (row < 0) return faults_.add("Passed over, as no one picture has its name", name);
        if (entries_[row].record)
            return faults_.add("Passed over, as its picture has an annotation already", name);
        entries_[row].record = std::move(record);
    }

    void readDrawn() {
        const std::map<std::string, int32_t> rows = rowsByName();
        for (BoxRecord& record :
             DrawnAnnotations(reading_.isOwn ? reading_.spec.annotations : Path()).boxes()) {
            if (const auto row = rows.find(record.picture); row != rows.end())
                entries_[row->second] = {std::move(record), true};
        }
    }

    /// Most tools show a picture upright. One that does not gives itself away on a picture that lies on its
    /// side.
    bool showsStoredPixels(int32_t row) const {
        const std::optional<BoxRecord>& record = entries_[row].record;
        const Size2d seen = scenes_.sizes[row], stored{seen[1], seen[0]};
        if (!record || entries_[row].isDrawn || seen == stored) return false;
        const auto fitIn = [&](Size2d size) {
            return std::ranges::all_of(record->boxes, [&](const NamedBox& named) {
                return named.box.clippedTo(size).area() > 0.9 * named.box.area();
            });
        };
        return (record->size[0] > 0 ? record->size == stored
                                    : !record->areShares && !fitIn(seen) && fitIn(stored)) &&
               orientationOfFile(files_.pictures.files[row]).transposes;
    }

    /// Says whether the picture can be used. One that has lost all its boxes is no background.
    bool keepSoundBoxes(int32_t row, bool isAsStored, std::vector<NamedBox>& kept) {
        const BoxRecord& record = entries_[row].record.value();
        const std::string name = inQuotes(nameOf(row));
        const Orientation turn = isAsStored ? orientationOfFile(files_.pictures.files[row]) : Orientation();
        const Size2d seen = scenes_.sizes[row], size = turn.transposes ? Size2d{seen[1], seen[0]} : seen;
        if (std::ranges::min(record.size) > 0 && record.size != size) {
            faults_.add(
                "Left out, as the annotation is for another size",
                fmt::format("{} ({}×{}, not {}×{})", name, record.size[1], record.size[0], size[1], size[0]));
            return false;
        }
        if (std::ssize(record.boxes) > kMostBoxesInAPicture) {
            faults_.add(fmt::format("Left out, as it has more than the limit of {}",
                                    counted(kMostBoxesInAPicture, "box")),
                        name);
            return false;
        }
        for (const auto& [title, given] : record.boxes) {
            const BoundingBox box =
                                  snapped(turned(record.areShares ? given.scaled(static_cast<double>(size[0]),
                                                                                 static_cast<double>(size[1]))
                                                                  : given,
                                                 turn, seen)),
                              inside = box.clippedTo(seen);
            const auto merged = reading_.spec.merge.find(title);
            const std::string label = merged != reading_.spec.merge.end() ? merged->second : title;
            if (merged != reading_.spec.merge.end()) scenes_.merged.insert(title);
            if (label.empty() || (reading_.known != nullptr && !knownClass(label))) {
                faults_.add("A box of an unknown class is passed over",
                            fmt::format("{} ({})", name,
                                        title.empty() ? std::to_string(given.label) : inQuotes(title)));
            } else if (std::isnan(box.width() + box.height()) || box.area() == 0) {
                faults_.add("A box of no area is passed over", name);
            } else if (inside.area() == 0) {
                faults_.add("A box outside its picture is passed over", name);
            } else {
                if (std::max(box.width() - inside.width(), box.height() - inside.height()) > 2)
                    faults_.add("A box that reaches outside its picture is cut", name);
                kept.push_back({label, inside});
            }
        }
        return record.boxes.empty() || !kept.empty();
    }

    std::optional<int32_t> knownClass(const std::string& name) const {
        const Names& classes = scenes_.schema.classes;
        const auto found = std::ranges::find(classes, name);
        const auto alike =
            found != classes.end() ? found : std::ranges::find(classes, categoryKey(name), categoryKey);
        return alike == classes.end() ? std::nullopt : std::optional<int32_t>(alike - classes.begin());
    }

    void findRareClasses() {
        Integers counts(scenes_.schema.classes.size());
        for (const BoundingBox& box : std::views::join(scenes_.boxes)) ++counts[box.label];
        for (size_t label = 0; label < counts.size(); ++label) {
            if (counts[label] < 3 && std::ranges::max(counts) >= 3 * counts[label] + 3)
                faults_.add("A class of one or two boxes will not be learnt; if it is misspelt, merge it",
                            inQuotes(scenes_.schema.classes[label]));
        }
    }

    /// By their names, and each picture's boxes by their corners, so that no format's own order counts.
    void numberClasses(const std::vector<std::vector<NamedBox>>& kept) {
        Names& classes = scenes_.schema.classes;
        std::array<std::set<std::string>, 2> names;
        for (size_t row = 0; row < kept.size(); ++row) {
            for (const NamedBox& box : kept[row]) names[entries_[row].isDrawn ? 1 : 0].insert(box.name);
        }
        const auto add = [&](const std::string& name) {
            if (!knownClass(name)) classes.push_back(name);
            if (classes.size() > kMostBoxClasses)
                throw Error("the boxes have more than the limit of {}. Merge some.",
                            counted(kMostBoxClasses, "class"));
        };
        std::ranges::for_each(names[0], add);
        if (reading_.known == nullptr) std::ranges::stable_sort(classes, naturalLess);
        scenes_.ownClasses = std::ssize(classes);
        // These keep the order, and so the keys and the colours, that they had in the editor.
        for (const std::string& name :
             names[1].empty() ? Names() : DrawnAnnotations(reading_.spec.annotations).boxClasses()) {
            if (names[1].contains(name)) add(name);
        }
        std::ranges::for_each(names[1], add);
        scenes_.boxes.resize(kept.size());
        for (const int32_t row : scenes_.annotated) {
            std::vector<BoundingBox>& boxes = scenes_.boxes[row];
            for (const auto& [name, box] : kept[row])
                boxes.emplace_back(box).label = knownClass(name).value_or(0);
            std::ranges::sort(boxes);
            boxes.erase(std::unique(boxes.begin(), boxes.end()), boxes.end());
            scenes_.stamp = mix(
                mix(scenes_.stamp, row),
                hashBytes({reinterpret_cast<const char*>(boxes.data()), boxes.size() * sizeof(BoundingBox)}));
        }
    }

    Scenes& scenes_;
    const SceneFiles& files_;
    const Reading& reading_;
    PictureIndex index_;
    std::vector<Entry> entries_;
    Faults faults_;
};

}  // namespace

void addBoxes(Scenes& scenes, const SceneFiles& files, const Reading& reading) {
    BoxReader(scenes, files, reading).run();
}

}  // namespace espalier
