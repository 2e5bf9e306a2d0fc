#include "core/data/recordings/ts_file.h"

#include <algorithm>

#include "core/data/data_kind.h"
#include "core/data/io/files.h"
#include "core/data/io/lines.h"
#include "core/data/table/values/cells.h"

namespace espalier {
namespace {

Path tsFileOf(const Path& folder, Part part, const std::string& prefix) {
    std::set<Path> found;
    std::error_code ignored;
    for (const std::filesystem::directory_entry& entry :
         std::filesystem::directory_iterator(folder, ignored)) {
        const std::string stem = entry.path().stem();
        if (stem.starts_with(prefix) && partNamed(stem) == part && isTsFile(entry.path()))
            found.insert(entry.path());
    }
    return found.empty()
               ? Path()
               : *std::ranges::min_element(found, {}, [](const Path& file) { return file.native().size(); });
}

/// Unlike takeWord(), it keeps empty pieces.
std::vector<std::string_view> piecesOf(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(std::min(end + 1, text.size()))) {
        end = text.find(separator);
        pieces.push_back(trimmed(text.substr(0, end)));
    }
    return pieces;
}

class TsReader {
public:
    TsReader() {
        read.labels.naming = Table::Naming::Line;
        read.labels.columns.emplace_back().name = "recording";
    }

    void take(std::string_view text, int line) {
        if (hasBegun_) return addRecording(text, line);
        if (text.starts_with('%')) return;
        const std::string key = foldCase(takeWord(text));
        if (!key.starts_with('@')) throw Error("before \"@data\", each line must begin with @ or #.");
        const bool isOn = foldCase(takeWord(text)) == "true";
        if (key == "@timestamps" && isOn)
            throw Error(
                "recordings with time stamps are not read from .ts files. Save them as a long table.");
        if ((key == "@classlabel" || key == "@targetlabel") && isOn && read.targets.empty()) {
            read.labels.columns.emplace_back().name = key == "@classlabel" ? "class" : "target";
            read.targets = {1};
        }
        hasBegun_ = key == "@data";
    }

    Recordings read;

private:
    void addRecording(std::string_view text, int line) {
        std::vector<std::string_view> channels = piecesOf(text, ':');
        if (!read.targets.empty()) {
            if (channels.size() < 2) throw Error("it has no label after a colon.");
            read.labels.columns[1].append(channels.back());
            channels.pop_back();
        }
        if (std::ssize(channels) > Recordings::kMostChannels)
            throw Error("it has {}, and the limit is {}.", counted(std::ssize(channels), "channel"),
                        Recordings::kMostChannels);
        for (size_t index = 0; read.count() == 0 && index < channels.size(); ++index)
            read.channels.push_back(fmt::format("channel {}", index + 1));
        if (channels.size() != read.channels.size())
            throw Error("it has {}, but the first recording has {}. Give all the same channels.",
                        counted(std::ssize(channels), "channel"), read.channels.size());
        const size_t first = read.values.size(), width = channels.size(),
                     length = std::ranges::count(channels.front(), ',') + 1;
        for (const std::string_view channel : channels) {
            if (static_cast<size_t>(std::ranges::count(channel, ',')) + 1 != length)
                throw Error("its channels differ in length. Fill the shorter ones with ?.");
        }
        read.values.resize(first + length * width);
        for (size_t index = 0; index < width; ++index) {
            for (size_t step = 0; const std::string_view cell : piecesOf(channels[index], ',')) {
                const std::optional<double> value = parseNumber(cell, DecimalMark::Point);
                if (!value && !isMissingNumber(cell)) throw Error("{} is not a number.", inQuotes(cell));
                read.values[first + step++ * width + index] = value ? recordedValue(*value) : NAN;
            }
        }
        // Some archives pad their shorter recordings with missing values.
        while (read.values.size() > first + width &&
               std::ranges::all_of(std::span(read.values).last(width),
                                   [](float value) { return std::isnan(value); }))
            read.values.resize(read.values.size() - width);
        read.close();
        read.labels.columns[0].appendNumber(read.count());
        read.labels.lines.push_back(line);
    }

    bool hasBegun_ = false;
};

}  // namespace

bool isTsFile(const Path& path) {
    return endingOf(path) == ".ts" && std::filesystem::is_regular_file(path) &&
           beginsLike(path, R"((?im)^\s*@(?:data|problemName|classLabel)\b)");
}

Path trainingTsFile(const Path& path) {
    return !std::filesystem::is_directory(path) ? (endingOf(path) == ".ts" ? path : Path())
                                                : tsFileOf(path, Part::Training, {});
}

Path testTsFile(const Path& training) {
    const std::string stem = training.stem();
    if (partNamed(stem) != Part::Training) return {};
    return tsFileOf(folderOf(training), Part::Test, stem.substr(0, foldCase(stem).rfind("train")));
}

Recordings readTsFile(const Path& path) {
    TsReader reader;
    forEachLine(path, [&](std::string_view text, int line) { reader.take(trimmed(text), line); });
    if (reader.read.count() == 0) throw Error("{} holds no recordings after a line \"@data\".", named(path));
    for (Column& column : reader.read.labels.columns) column.finish();
    return std::move(reader.read);
}

}  // namespace espalier
