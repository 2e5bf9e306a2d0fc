#include "core/data/sounds/sound_list.h"

#include <QRegularExpression>
#include <algorithm>

#include "core/data/data_kind.h"
#include "core/data/images/picture.h"
#include "core/data/images/picture_finder.h"
#include "core/data/io/file_walk.h"
#include "core/data/io/files.h"
#include "core/data/sounds/sound.h"
#include "core/data/table/column_study.h"
#include "core/data/table/faults.h"
#include "core/data/table/files/table_file.h"
#include "core/data/table/target_guess.h"
#include "core/data/table/values/column_values.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

constexpr size_t kFewestGroups = 5;

std::vector<Path> soundsBelow(const Path& folder) { return filesBelow(folder, isSoundName); }

/// By data.label or, if the files are in no class's folder, by the first word of their names.
void labelByNames(SoundList& list, const Reading& reading) {
    const std::string pattern(reading.spec.options().word("label"));
    if (pattern.empty() && (!list.labels.targets.empty() || reading.spec.task() == &anomalyTask())) return;
    const QRegularExpression label(pattern.empty() ? R"(^([^-_. ]+(?=[-_. ])|\pL+(?=\d+$)))"
                                                   : QString::fromStdString(pattern));
    if (!label.isValid())
        throw Error("data.label: {} is no regular expression ({}).", inQuotes(pattern),
                    label.errorString().toStdString());
    Column labels;
    labels.name = "label";
    std::set<QString> seen;
    for (const Path& file : list.files)
        labels.append(seen.insert(label.match(QString::fromStdString(file.stem()))
                                      .captured(std::min(1, label.captureCount())))
                          .first->toStdString());
    if (pattern.empty() &&
        (seen.contains("") || (reading.isOwn && (seen.size() < 2 || 3 * seen.size() > list.files.size()))))
        return;
    Table& table = list.labels.table;
    if (pattern.empty() && reading.isOwn)
        table.notes.push_back({Problem::Severity::Note, "The labels are the first words of the files' names. "
                                                        "For another part of the names, set data.label."});
    if (list.labels.targets.empty()) {
        list.labels.targets = {table.columns.size()};
        table.columns.emplace_back();
    }
    table.columns[list.labels.targets.front()] = std::move(labels);
}

SoundList soundsOfFolder(const Reading& reading) {
    SoundList list{soundsBelow(reading.path)};
    if (list.files.empty()) throw Error("{} holds no WAV, FLAC, Ogg or MP3 files.", named(reading.path));
    list.labels = labelsOfFiles(list.files, reading.path, reading.spec.group);
    if (reading.wantsTargets) labelByNames(list, reading);
    return list;
}

void findSpeakers(FileLabels& labels, const Reading& reading) {
    static const QRegularExpression kName("(?i)^(?:speaker|subject|patient|participant|client|user|source|"
                                          "src|recording)(?:[-_ ]?(?:id|file|name))?$");
    const Table& table = labels.table;
    if (!reading.spec.group.empty()) labels.group = ColumnFinder(table).require(reading.spec.group);
    for (size_t index = 0; !labels.group && index < table.columns.size(); ++index) {
        if (!kName.match(QString::fromStdString(table.columns[index].name)).hasMatch() ||
            std::ranges::count(labels.targets, index) > 0)
            continue;
        const size_t count = readCategories(table.columns[index], allRows(table.rows())).names.size();
        if (count >= kFewestGroups && count < static_cast<size_t>(table.rows())) labels.group = index;
    }
}

/// Where each file has one row, such columns mostly tell where it was cut from, and are left alone.
void findSpans(SoundList& list) {
    const Table& table = list.labels.table;
    const ColumnFinder finder(table);
    const std::optional<size_t> start = finder.find("start"), end = finder.find("end");
    if (!start || !end || std::set(list.files.begin(), list.files.end()).size() == list.files.size()) return;
    const DataSpec spec{.kind = "table"};
    const NumberReader reader(table, spec, true);
    const auto secondsIn = [&](const Column& column) {
        return reader.read(column, allRows(table.rows()), reader.missingIn(column));
    };
    const NumberValues starts = secondsIn(table.columns[*start]), ends = secondsIn(table.columns[*end]);
    for (int32_t row = 0; row < table.rows(); ++row) list.spans.emplace_back(starts[row], ends[row]);
}

SoundList soundsOfTable(const Reading& reading) {
    SoundList list{.labels = {readTable({{.kind = "table"}, reading.path})}};
    const Table& table = list.labels.table;
    const Rows some = someOf(allRows(table.rows()), 50);
    const auto names = std::ranges::find_if(table.columns, [&](const Column& column) {
        return 2 * std::ranges::count_if(some, [&](int32_t row) { return isSoundName(column.text(row)); }) >
               std::ssize(some);
    });
    if (names == table.columns.end())
        throw Error("{} has no column that names sound files.", named(reading.path));
    list.fileColumn = names - table.columns.begin();
    std::optional<std::multimap<Path, Path>> byName;
    for (int32_t row = 0; row < table.rows(); ++row) {
        std::string cell = names->text(row);
        std::ranges::replace(cell, '\\', '/');
        Path& file = list.files.emplace_back(reading.path.parent_path() / cell);
        if (std::error_code ignored; fs::exists(file, ignored)) continue;
        if (!byName) {
            byName.emplace();
            for (const Path& below : soundsBelow(folderOf(reading.path)))
                byName->emplace(below.filename(), below);
        }
        if (byName->count(file.filename()) == 1) file = byName->find(file.filename())->second;
    }
    findSpans(list);
    if (!reading.wantsTargets) return list;
    const ColumnFinder finder(table);
    std::vector<size_t>& targets = list.labels.targets;
    for (const std::string& name : reading.spec.targets) targets.push_back(finder.require(name));
    if (targets.empty() && table.columns.size() > 1) {
        std::optional<size_t> guess =
            reading.spec.task() == &anomalyTask() ? findFaultColumn(table) : guessTarget(table);
        if (guess == list.fileColumn)
            guess = table.columns.size() - (list.fileColumn + 1 == table.columns.size() ? 2 : 1);
        if (guess) targets = {*guess};
    }
    if (reading.isOwn) findSpeakers(list.labels, reading);
    if (!list.labels.group && !list.spans.empty() &&
        std::set(list.files.begin(), list.files.end()).size() >= kFewestGroups)
        list.labels.group = list.fileColumn;
    return list;
}

}  // namespace

SoundList listSounds(const Reading& reading) {
    if (fs::is_directory(reading.path)) return soundsOfFolder(reading);
    requireFile(reading.path);
    if (!isSoundName(reading.path)) return soundsOfTable(reading);
    return {{reading.path}, labelsOfFiles({reading.path}, reading.path.parent_path(), {})};
}

bool holdsSounds(const Path& path) {
    constexpr size_t kMostSeen = 2000;
    if (fs::is_directory(path)) {
        const std::vector<Path> some = someFilesBelow(path, kMostSeen);
        return std::ranges::count_if(some, isSoundName) > std::ranges::count_if(some, [](const Path& file) {
                   return isPictureName(file) || endingOf(file) == ".csv";
               });
    }
    if (isSoundName(path)) return true;
    if (!beginsLike(path, R"((?is)(?:\.(?:wav|flac|og[ga]|opus|mp3|aiff?)\b[^\n]*\n.*?){2})")) return false;
    try {
        const std::vector<Path> files =
            soundsOfTable({.spec = {.kind = "sounds"}, .path = path, .wantsTargets = false}).files;
        return std::ranges::any_of(files, [](const Path& file) { return fs::exists(file); });
    } catch (const Error&) {
        return false;
    }
}

}  // namespace espalier
