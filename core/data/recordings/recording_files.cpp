#include "core/data/recordings/recording_files.h"

#include <algorithm>

#include "core/base/parallel.h"
#include "core/data/images/picture.h"
#include "core/data/images/picture_finder.h"
#include "core/data/io/files.h"
#include "core/data/recordings/channels.h"
#include "core/data/recordings/file_labels.h"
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
    FileLabels labels = labelsOfFiles(files, root, reading.spec.group);
    labels.table.notes = std::move(all.labels.notes);
    std::tie(all.labels, all.targets, all.group) =
        std::tuple(std::move(labels.table), labels.targets, labels.group);
    return all;
}

}  // namespace espalier
