#include "core/data/images/picture_list.h"

#include <QRegularExpression>
#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/data/images/picture.h"
#include "core/data/images/picture_finder.h"
#include "core/data/io/files.h"
#include "core/data/io/zip_archive.h"
#include "core/data/table/files/table_file.h"
#include "core/data/table/table_study.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

constexpr int kDeepestFolder = 16;
constexpr size_t kMostFiles = 5'000'000;

bool isUtf8(std::string_view bytes) { return QByteArrayView(bytes).isValidUtf8(); }

/// A name in an unknown encoding has its bytes spelt as in \xE9, so that it stays distinct and can be stored.
std::string asText(const Path& path) {
    if (isUtf8(path.native())) return path.string();
    Path text;
    for (const Path& part : path) {
        const bool sound = isUtf8(part.native());
        std::string spelt;
        for (const unsigned char byte : part.native())
            spelt += sound || byte < 0x80 ? std::string(1, static_cast<char>(byte))
                                          : fmt::format("\\x{:02X}", byte);
        text /= spelt;
    }
    return text.string();
}

/// Every file below a folder but litter, relative to it and in natural order.
class FolderWalk {
public:
    FolderWalk(const Path& root, const Path& passedOver, const OnProgress& onProgress)
        : root_(root), onProgress_(onProgress) {
        std::error_code ignored;
        if (const Path other = fs::canonical(passedOver, ignored); other != fs::canonical(root, ignored))
            visited_.insert(other);
        visit({}, 0);
    }

    std::vector<Path> pictures, others;

private:
    void visit(const Path& folder, int depth) {
        if (onProgress_) onProgress_(0);
        std::error_code problem;
        if (!visited_.insert(fs::canonical(root_ / folder, problem)).second) return;  // A link has led back.
        if (depth > kDeepestFolder)
            throw Error("{} is nested deeper than the limit of {} folders.", named(root_ / folder),
                        kDeepestFolder);
        std::vector<std::pair<std::string, bool>> entries;
        for (const fs::directory_entry& entry : fs::directory_iterator(root_ / folder, problem)) {
            std::error_code ignored;
            if (!isLitter(entry.path().filename()))
                entries.emplace_back(entry.path().filename(), entry.is_directory(ignored));
        }
        if (problem) throw Error("{} cannot be opened: {}.", named(root_ / folder), problem.message());
        std::ranges::sort(entries);
        std::ranges::stable_sort(entries,
                                 [](const auto& a, const auto& b) { return naturalLess(a.first, b.first); });
        for (const auto& [name, isFolder] : entries) {
            if (isFolder) {
                visit(folder / name, depth + 1);
            } else {
                (isPictureName(name) ? pictures : others).push_back(folder / name);
            }
        }
        if (pictures.size() + others.size() > kMostFiles)
            throw Error("{} holds more than the limit of {}.", named(root_), counted(kMostFiles, "file"));
    }

    const Path& root_;
    const OnProgress& onProgress_;
    std::set<Path> visited_;
};

std::vector<std::string> foldersOf(const Path& file) {
    std::vector<std::string> folders;
    for (const Path& folder : file.parent_path()) folders.push_back(folder.string());
    return folders;
}

/// How many folders wrap the whole set, as an unpacked archive often has.
size_t wrappersOf(const std::vector<Path>& pictures) {
    std::vector<std::string> common = foldersOf(pictures.front());
    size_t deepest = 0;
    for (const Path& picture : pictures) {
        const std::vector<std::string> folders = foldersOf(picture);
        common.erase(std::ranges::mismatch(common, folders).in1, common.end());
        deepest = std::max(deepest, folders.size());
    }
    return std::min(common.size(), std::max<size_t>(deepest, 1) - 1);
}

void noteOtherFiles(const std::vector<Path>& others, Table& table) {
    std::vector<std::string> names;
    for (const Path& file : others) {
        const bool otherPicture = QStringList{".gif", ".heic", ".heif", ".avif", ".jxl", ".dcm"}.contains(
            QString::fromStdString(endingOf(file)));
        if (file.has_parent_path() || otherPicture) names.push_back(asText(file));
    }
    if (names.empty()) return;
    table.notes.push_back(
        {Problem::Severity::Warning,
         fmt::format("Passed over, as no PNG, JPEG, TIFF, BMP or WebP by name: {} ({}).",
                     counted(std::ssize(names), "file"),
                     joined(std::ssize(names), [&](int64_t index) { return inQuotes(names[index]); }))});
}

PictureList listFolder(const Reading& reading) {
    const Path& root = reading.path;
    // A project may be saved among its pictures, and the masks that were drawn for it lie beside it.
    const FolderWalk walk(root, reading.spec.annotations, reading.onProgress);
    if (walk.pictures.empty()) {
        throw Error("{} holds no PNG, JPEG, TIFF, BMP or WebP pictures, and no IDX images. Give a folder "
                    "with a folder of "
                    "pictures for each class, or a data file.",
                    named(root));
    }
    const size_t wrappers = wrappersOf(walk.pictures);
    const auto partOf = [&](const Path& picture) {
        const std::vector<std::string> folders = foldersOf(picture);
        return folders.size() > wrappers ? partNamed(folders[wrappers]) : std::nullopt;
    };
    const bool hasParts = std::ranges::any_of(walk.pictures, [&](const Path& picture) {
        return partOf(picture) == Part::Training && foldersOf(picture).size() > wrappers + 1;
    });
    PictureList list{{.columns = std::vector<Column>(2), .naming = Table::Naming::File}};
    list.table.columns[0].name = "file";
    list.table.columns[1].name = "label";
    for (const Path& picture : walk.pictures) {
        const std::vector<std::string> folders = foldersOf(picture);
        size_t level = wrappers + (hasParts ? 1 : 0);
        while (hasParts && level + 1 < folders.size() && partNamed(folders[level]))
            ++level;  // train/train/cat
        const bool labelled = folders.size() > level && (!hasParts || partOf(picture));
        list.files.push_back(root / picture);
        list.table.columns[0].appendWord(asText(picture));
        // A folder is a class even if its name is NA.
        const std::string label = labelled ? asText(folders[level]) : "";
        list.table.columns[1].appendWord(labelled && isMissing(label) ? label + " (folder)" : label);
        if (hasParts) list.table.parts.push_back(labelled ? *partOf(picture) : Part::Training);
        if (labelled) list.targets = {1};
    }
    noteOtherFiles(walk.others, list.table);
    list.otherFiles = walk.others;
    return list;
}

/// Row numbers and ids of any table may happen to be the names of numbered pictures nearby.
bool mayNameByNumbers(const Column& column, const Table& table) {
    static const QRegularExpression kOfPictures("image|img|picture|photo|file",
                                                QRegularExpression::CaseInsensitiveOption);
    constexpr size_t kMostColumnsOfLabels = 3;
    return QString::fromStdString(column.name).contains(kOfPictures) ||
           (namedLikeId(column.name) && table.columns.size() <= kMostColumnsOfLabels);
}

/// Whether most cells are each the name of another picture, less its ending.
bool namesStems(const Column& column, const Table& table, const Rows& rows, PictureFinder& finder) {
    std::set<std::string> found;
    for (const int32_t row : rows) {
        if (!finder.withEndings(column.text(row)).empty()) found.insert(column.text(row));
    }
    const auto isNumber = [](const std::string& cell) { return anyNumber(cell).has_value(); };
    return 2 * found.size() > rows.size() &&
           (!std::ranges::all_of(found, isNumber) || mayNameByNumbers(column, table));
}

std::optional<size_t> columnOfFiles(const Table& table, PictureFinder& finder) {
    const Rows rows = allRows(std::min(table.rows(), 100));
    for (size_t index = 0; index < table.columns.size(); ++index) {
        const auto isPicture = [&](int32_t row) { return isPictureName(table.columns[index].text(row)); };
        if (2 * std::ranges::count_if(rows, isPicture) > std::ssize(rows)) return index;
    }
    for (size_t index = 0; index < table.columns.size(); ++index) {
        if (namesStems(table.columns[index], table, rows, finder)) return index;
    }
    return std::nullopt;
}

/// A quick look at the start of a text, so that a large table of numbers is not read twice.
bool mayNamePictures(const Path& table, PictureFinder& finder) {
    static const QRegularExpression kEnding(R"(\.(?:png|jpe?g|jfif|tiff?|bmp|webp)\b)",
                                            QRegularExpression::CaseInsensitiveOption);
    static const QRegularExpression kSeparator(R"([,;|"\t\r])"), kSeparatorOrBlank(R"([,;|"\s])");
    const QString start =
        QString::fromUtf8(QByteArray::fromStdString(firstBytes(table, 1 << 16))).remove(QChar::Null);
    if (start.contains(kEnding)) return true;
    const QStringList lines = start.split('\n', Qt::SkipEmptyParts).mid(0, 20);
    const auto namesOne = [&](const QString& line) {
        return std::ranges::any_of(
            line.split(kSeparator) + line.split(kSeparatorOrBlank),
            [&](const QString& cell) { return !finder.withEndings(cell.trimmed().toStdString()).empty(); });
    };
    return 3 * std::ranges::count_if(lines, namesOne) > lines.size();
}

std::vector<size_t> targetsIn(const Table& table, size_t fileColumn, const Reading& reading) {
    const ColumnFinder finder(table);
    std::vector<size_t> targets;
    for (const std::string& name : reading.spec.targets) {
        if (!reading.isOwn && !finder.find(name)) return {};
        targets.push_back(finder.require(name));
    }
    if (!targets.empty() || table.columns.size() < 2) return targets;
    return {table.columns.size() - (fileColumn + 1 == table.columns.size() ? 2 : 1)};
}

PictureList listTable(const Reading& reading) {
    PictureList list{readTable({reading.spec, reading.path, nullptr, {}, reading.isOwn})};
    const ColumnFinder finder(list.table);
    PictureFinder files(reading.path);
    const std::string& chosen = reading.spec.input;
    const auto column = chosen.empty() || (!reading.isOwn && !finder.find(chosen))
                            ? columnOfFiles(list.table, files)
                            : finder.require(chosen);
    if (!column)
        throw Error("{} has no column that names pictures beside or below it. Name the column (--input), or "
                    "move the table to them.",
                    named(reading.path));
    list.fileColumn = *column;
    list.targets = targetsIn(list.table, *column, reading);
    for (int32_t row = 0; row < list.table.rows(); ++row)
        list.files.push_back(files.find(list.table.columns[*column].text(row)));
    return list;
}

}  // namespace

PictureList listPictures(const Reading& reading) {
    if (fs::is_directory(reading.path)) return listFolder(reading);
    requireFile(reading.path);
    if (!isPictureName(reading.path)) return listTable(reading);
    PictureList list{{.columns = std::vector<Column>(1), .naming = Table::Naming::File}, {reading.path}};
    list.table.columns[0].name = "file";
    list.table.columns[0].appendWord(asText(reading.path.filename()));
    return list;
}

bool namesPictures(const Path& table) {
    constexpr size_t kLargestWorkbook = 4 << 20, kMostOtherFiles = 50'000;
    try {
        PictureFinder glance(table, kMostOtherFiles);
        if (isZipArchive(table) ? fs::file_size(table) >= kLargestWorkbook : !mayNamePictures(table, glance))
            return false;
        const Table read = readTable({{.kind = "table"}, table});
        const std::optional<size_t> column = columnOfFiles(read, glance);
        PictureFinder files(table);
        return column && std::ranges::any_of(allRows(std::min(read.rows(), 20)), [&](int32_t row) {
                   const std::string cell = read.columns[*column].text(row);
                   return isPictureName(cell) ? fs::is_regular_file(files.find(cell))
                                              : !glance.withEndings(cell).empty();
               });
    } catch (const std::runtime_error&) {
        return false;  // The table's own reader will say what is wrong.
    }
}

Path tableOfFolder(const Path& folder) {
    std::vector<Path> tables;
    int folders = 0;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        if (isLitter(entry.path().filename())) continue;
        folders += entry.is_directory(ignored) ? 1 : 0;
        const std::string ending = endingOf(entry.path());
        if (ending == ".csv" || ending == ".tsv" || ending == ".xlsx") tables.push_back(entry.path());
    }
    return folders < 2 && tables.size() == 1 && namesPictures(tables.front()) ? tables.front() : Path();
}

}  // namespace espalier
