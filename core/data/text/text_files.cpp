#include "core/data/text/text_files.h"

#include <QRegularExpression>
#include <algorithm>

#include "core/base/text.h"
#include "core/data/images/picture.h"
#include "core/data/images/picture_finder.h"
#include "core/data/io/file_walk.h"
#include "core/data/io/text_reader.h"
#include "core/data/recordings/file_labels.h"
#include "core/data/table/files/csv_records.h"
#include "core/data/table/files/table_folder.h"
#include "core/data/table/values/cells.h"

namespace espalier {

namespace {

namespace fs = std::filesystem;

bool isTextName(const Path& file) { return endingOf(file) == ".txt"; }

std::string wholeText(const Path& file, const std::string& encoding) {
    constexpr size_t kMostBytes = 1 << 20;
    if (fs::is_empty(file)) return {};
    return at(named(file), [&] {
        TextReader reader(file, {}, encoding);
        std::string text;
        for (std::string_view line; text.size() < kMostBytes && !(line = reader.nextLine()).empty();)
            text += line;
        return QString::fromStdString(text).trimmed().toStdString();
    });
}

}  // namespace

std::vector<Path> textFilesIn(const Path& folder) { return filesBelow(folder, isTextName); }

bool holdsTextFiles(const Path& folder) {
    constexpr size_t kLookedAt = 2000, kFewest = 4;
    if (!fs::is_directory(folder)) return false;
    const std::vector<Path> some = someFilesBelow(folder, kLookedAt);
    std::vector<Path> texts;
    std::ranges::copy_if(some, std::back_inserter(texts), isTextName);
    if (texts.size() < kFewest || std::ranges::any_of(some, isPictureName) ||
        texts.size() < 2 * tablesIn(folder).size())
        return false;
    std::string starts;
    for (const int32_t index : someOf(allRows(static_cast<int32_t>(texts.size())), 20))
        starts += firstBytes(texts[index], 2000);
    // Readings and the boxes of pictures are saved as .txt too.
    return std::ranges::count_if(QString::fromStdString(starts), [](QChar letter) {
               return letter.isLetter();
           }) > std::ranges::count_if(starts, [](char byte) { return byte >= '0' && byte <= '9'; });
}

Table readTextFiles(const Reading& reading) {
    const bool isFolder = fs::is_directory(reading.path);
    std::vector<Path> files = isFolder ? textFilesIn(reading.path) : std::vector{reading.path};
    const Path root = isFolder ? reading.path : reading.path.parent_path();
    const auto isLoose = [&](const Path& file) {
        const Path relative = file.lexically_relative(root).parent_path();
        return std::all_of(relative.begin(), relative.end(),
                           [](const Path& folder) { return partNamed(folder.string()).has_value(); });
    };
    const auto loose = static_cast<int64_t>(
        reading.wantsTargets && !std::ranges::all_of(files, isLoose) ? std::erase_if(files, isLoose) : 0);
    FileLabels labels = labelsOfFiles(files, root, reading.spec.group);
    Table table = std::move(labels.table);
    if (loose > 0)
        table.notes.push_back(
            {Problem::Severity::Warning,
             fmt::format("Left out, as they are in no class's folder: {}.", counted(loose, "file"))});
    if (labels.group && reading.spec.group.empty()) table.columns[*labels.group].name = "subject";
    const std::span known =
        reading.known != nullptr ? textsOf(reading.known->inputs.front()) : std::span<const ColumnSchema>();
    if (!labels.targets.empty()) {
        std::string& name = table.columns[labels.targets.front()].name;
        if (reading.known != nullptr && !reading.known->target.columns.empty())
            name = reading.known->target.columns.front().name;
        if (reading.spec.task() != &anomalyTask()) table.declaredTargets = {name};
    } else if (reading.known == nullptr && reading.spec.task() != &anomalyTask()) {
        throw Error("the texts in {} have no classes. Put them in a folder for each class, or choose the "
                    "task anomaly.",
                    named(reading.path));
    }
    Column& texts = table.columns.emplace_back();
    texts.name = known.empty() ? "text" : known.front().name;
    for (const Path& file : files) {
        if (reading.onProgress) reading.onProgress(texts.size() / static_cast<double>(files.size()));
        texts.appendWord(wholeText(file, reading.spec.encoding));
    }
    texts.finish();
    table.declared[texts.name] = {{"kind", "text"}, {"role", "input"}};
    table.declared[table.columns.front().name] = {{"kind", "text"}};
    table.header = "auto";
    return table;
}

std::optional<Table> readBareTexts(const Reading& reading) {
    if (reading.isOwn || reading.known == nullptr) return {};
    const InputSchema& input = reading.known->inputs.front();
    if (!input.traits().isAllText || input.traits().texts > 1) return {};
    const ColumnSchema& column = textsOf(input).front();
    if (fs::is_directory(reading.path))
        return tablesIn(reading.path).empty() && !textFilesIn(reading.path).empty()
                   ? std::optional(readTextFiles(reading))
                   : std::nullopt;
    const Names endings{".txt", ".csv", ".tsv"};
    if (reading.wantsTargets || std::ranges::count(endings, endingOf(reading.path)) == 0) return {};
    requireFile(reading.path);
    if (isTextName(reading.path) && column.text->isOfFiles) return readTextFiles(reading);

    if (fs::is_empty(reading.path)) throw Error("{} holds no texts.", named(reading.path));
    TextReader reader(reading.path, reading.onProgress, reading.spec.encoding);
    std::string_view start = reader.start();
    static const QRegularExpression kBetweenCells("[,;|\t]");
    const QStringList cells =
        QString::fromUtf8(QByteArrayView(takeLine(start))).remove('"').split(kBetweenCells);
    const auto isName = [](const QString& cell) { return cell.trimmed().count(' ') < 3; };
    const bool hasHeader = (!isTextName(reading.path) || std::ranges::all_of(cells, isName)) &&
                           std::ranges::any_of(cells, [&](const QString& cell) {
                               return foldCase(cell.trimmed().toStdString()) == foldCase(column.name);
                           });
    const bool isPlain = isTextName(reading.path) && reader.start().find('\t') == std::string_view::npos;
    if (hasHeader ? cells.size() > 1 : !isPlain) return {};

    Table table{.columns = std::vector<Column>(1), .naming = Table::Naming::Line};
    table.columns.front().name = column.name;
    const auto add = [&](std::string_view text, int line) {
        if (hasHeader && line == 1) return true;
        table.columns.front().appendWord(trimmed(text));
        table.lines.push_back(line);
        return true;
    };
    if (isPlain) {
        int number = 0;
        for (std::string_view line; !(line = reader.nextLine()).empty();) add(line, ++number);
    } else {
        // With one column, a comma parts nothing.
        forEachRecord(
            reader, '\0', [&](auto record, int line) { return add(record.front(), line); },
            [](auto&&...) { return false; });
    }
    if (table.lines.empty()) throw Error("{} holds no texts.", named(reading.path));
    return table;
}

}  // namespace espalier
