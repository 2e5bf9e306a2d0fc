#include "core/data/recordings/recording_files.h"

#include <QRegularExpression>
#include <algorithm>

#include "core/base/parallel.h"
#include "core/data/images/picture.h"
#include "core/data/images/picture_finder.h"
#include "core/data/io/files.h"
#include "core/data/recordings/channels.h"
#include "core/data/table/files/table_file.h"
#include "core/data/table/files/table_folder.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

void addTables(const Path& folder, int depth, std::vector<Path>& files) {
    constexpr int kDeepest = 4;
    std::ranges::copy(tablesIn(folder), std::back_inserter(files));
    std::vector<Path> below;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        const Path& path = entry.path();
        if (depth < kDeepest && entry.is_directory(ignored) && !isLitter(path.filename()) &&
            !path.string().ends_with("-runs") && !fs::exists(path / "last.h5", ignored))
            below.push_back(path);
    }
    std::ranges::sort(below, naturalLess, &Path::native);
    for (const Path& inner : below) addTables(inner, depth + 1, files);
}

/// A file's class is its first folder that is not named for a part of the split.
void addLabels(const std::vector<Path>& files, const Path& root, const std::string& pattern, Recordings& to) {
    const QRegularExpression group(pattern.empty() ? R"((?i)(?:patient|subject|participant|user)[-_ ]?(\d+))"
                                                   : QString::fromStdString(pattern));
    if (!group.isValid())
        throw Error("data.split.group: {} is no regular expression ({}).", inQuotes(pattern),
                    group.errorString().toStdString());
    Column names, classes, groups;
    names.name = "file";
    classes.name = "label";
    groups.name = pattern.empty() ? "patient or subject number" : pattern;
    std::vector<Part> parts;
    std::set<std::string> seen;
    for (const Path& file : files) {
        const Path relative = file.lexically_relative(root);
        std::string label;
        for (const Path& folder : relative.parent_path()) {
            const std::optional<Part> part = partNamed(folder.string());
            if (part && std::ssize(parts) == names.size()) parts.push_back(*part);
            if (!part && label.empty()) label = folder;
        }
        const QString name = QString::fromStdString(relative);
        names.appendWord(name.toStdString());
        classes.appendWord(QString::fromStdString(label).toStdString());
        groups.appendWord(
            *seen.insert(group.match(name).captured(std::min(1, group.captureCount())).toStdString()).first);
    }
    if (parts.size() == files.size() && std::ranges::count(parts, Part::Training) > 0)
        to.labels.parts = std::move(parts);
    to.labels.columns.push_back(std::move(names));
    if (!classes.isBlank()) {
        to.targets = {1};
        to.labels.columns.push_back(std::move(classes));
    }
    if (seen.contains("") || (pattern.empty() && seen.size() < 5)) return;
    to.group = to.labels.columns.size();
    to.labels.columns.push_back(std::move(groups));
}

}  // namespace

std::vector<Path> recordingFilesIn(const Path& folder) {
    std::vector<Path> files;
    addTables(folder, 0, files);
    return files;
}

bool holdsRecordingFolders(const Path& folder) {
    if (!fs::is_directory(folder)) return false;
    std::set<Path> classes;
    const std::vector<Path> files = recordingFilesIn(folder);
    for (const Path& file : files) {
        if (file.parent_path() != folder) classes.insert(file.parent_path());
    }
    if (classes.size() < 2 || files.size() < tablesIn(folder).size() + 2 * classes.size()) return false;
    std::error_code ignored;
    return std::none_of(
        fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied, ignored),
        fs::recursive_directory_iterator(), [](const fs::directory_entry& entry) {
            return isPictureName(entry.path()) && !isLitter(entry.path().filename());
        });
}

Recordings readRecordingFiles(const Reading& reading) {
    const bool isFolder = fs::is_directory(reading.path);
    std::vector<Path> files = isFolder ? recordingFilesIn(reading.path) : std::vector{reading.path};
    const Path root = isFolder ? reading.path : reading.path.parent_path();
    const auto isLoose = [&](const Path& file) { return file.lexically_relative(root) == file.filename(); };
    Recordings all{.channels = knownChannels(reading), .labels = {.naming = Table::Naming::File}};
    if (reading.wantsTargets && !std::ranges::all_of(files, isLoose)) {
        if (const auto loose = static_cast<int64_t>(std::erase_if(files, isLoose)); loose > 0)
            all.labels.notes.push_back(
                {Problem::Severity::Warning,
                 fmt::format("Left out, as they are in no class's folder: {}.", counted(loose, "file"))});
    }
    if (files.empty()) throw Error("{} holds no CSV files.", named(reading.path));

    const auto read = [&](size_t index, const Names& expected) {
        Reading one = reading;
        one.path = files[index];
        one.onProgress = {};
        one.isOwn = false;
        const Table table = readTable(one);
        return at(named(files[index]), [&] {
            const Channels channels(table, one, expected);
            Recordings own{.channels = channels.names()};
            Rows rows = channels.rows();
            channels.sort(rows);
            channels.addRecording(rows, own);
            // A model may pass over further columns. In training, they would be lost without a word.
            if (const Names found = reading.known == nullptr && !expected.empty()
                                        ? Channels(table, one, {}).names()
                                        : expected;
                !expected.empty() && found.size() > expected.size())
                throw Error(
                    "it has the channels {}, but {} has only {}. Give all recordings the same channels.",
                    listed(found), named(files.front().lexically_relative(root)), listed(expected));
            return own;
        });
    };
    if (all.channels.empty()) all.channels = read(0, {}).channels;
    constexpr size_t kAtOnce = 256;
    for (size_t first = 0; first < files.size(); first += kAtOnce) {
        if (reading.onProgress)
            reading.onProgress(static_cast<double>(first) / static_cast<double>(files.size()));
        std::vector<Recordings> some(std::min(kAtOnce, files.size() - first));
        forEachInParallel(std::ssize(some),
                          [&](int64_t index) { some[index] = read(first + index, all.channels); });
        for (const Recordings& own : some) {
            all.values.insert(all.values.end(), own.values.begin(), own.values.end());
            all.close();
            all.paces.insert(all.paces.end(), own.paces.begin(), own.paces.end());
        }
    }
    addLabels(files, root, reading.spec.group, all);
    return all;
}

}  // namespace espalier
