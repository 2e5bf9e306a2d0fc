#include "core/data/new_project.h"

#include <QRegularExpression>

#include "core/data/arrays/stored_array.h"
#include "core/data/chess_records.h"
#include "core/data/foreign_formats.h"
#include "core/data/images/idx_files.h"
#include "core/data/images/picture.h"
#include "core/data/images/picture_list.h"
#include "core/layers/wording.h"
#include "core/project/templates.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kToyPrefix = "toy:";

/// By its first lines.
std::string kindOfText(const Path& path) {
    const std::string start = firstBytes(path, 1 << 16);
    const auto holds = [&](const QString& pattern) {
        return QRegularExpression(pattern).match(QString::fromUtf8(QByteArrayView(start))).hasMatch();
    };
    // Anywhere, so that a title above the positions is an error and does not turn them into a table.
    if (start.find('|') != std::string::npos &&
        holds("(?:[pnbrqkPNBRQK1-8]{1,8}/){7}[pnbrqkPNBRQK1-8]{1,8} [wb] "))
        return "chess";
    // A sample of zeros is a label alone, and one of a set with several labels may have none. So the first
    // line with both decides. The last pair may be cut.
    const QString label = R"((?:\d++(?:,\d++)++|[-+]?[.\d]++(?:[eE][-+]?\d++)?))";
    const QString pair = R"([ \t]++(?:qid|\d++):[-+.\deE]++)";
    const QString end = R"([ \t]*+(?:#.*+)?[\r\n])";
    const QString undecided = QString("(?:[ \\t]*+%1|(?:%2)++)?%3").arg(label, pair, end);
    return holds(
               QString(R"(^(?:%1)*+[ \t]*+%2(?:%3)++[ \t]*+(?:[#\r\n]|\d*:?$))").arg(undecided, label, pair))
               ? "sparse"
               : "table";
}

DataSpec toyNamed(const std::string& name) {
    const std::vector<Setting>& settings = dataSettings("toy");
    return {.kind = "toy",
            .settings = {{"set", std::ranges::find(settings, "set", &Setting::name)->checked(name)}}};
}

DataSpec chessAt(const Path& path) {
    DataSpec spec{.kind = "chess", .path = path};
    // Held-out rows are listed one by one, and a million are plenty.
    const double share =
        fs::is_regular_file(path) ? 1e6 * sizeof(ChessRecord) / static_cast<double>(fs::file_size(path)) : 1;
    if (share < 0.15) spec.split = {{"validation", share}, {"test", share}};
    return spec;
}

}  // namespace

/// A small shift is right for any photograph. Flips and brightness are not: they may be what tells classes
/// apart.
DataSpec picturesAt(const Path& path) {
    return {.kind = "images", .path = path, .augment = {{"shift", 0.06}}};
}

DataSpec dataAt(const Path& path, std::string_view templateName) {
    if (path.native().starts_with(kToyPrefix) && !fs::exists(path))
        return toyNamed(path.native().substr(kToyPrefix.size()));
    const Path absolute = fs::absolute(path).lexically_normal();
    refuseForeignFormat(absolute);
    if (holdsIdx(absolute)) return {.kind = "images", .path = absolute, .split = {{"validation", 0.1}}};
    if (isChessBinary(absolute)) return chessAt(absolute);
    if (isPictureName(absolute))
        throw Error("{} is one picture. Give a folder with a folder of pictures for each class.",
                    named(absolute));
    const bool arrays = holdsArrays(absolute);
    if (!arrays && fs::is_directory(absolute)) {
        const Path table = tableOfFolder(absolute);
        return picturesAt(table.empty() ? absolute : table);
    }
    DataSpec spec{.kind = arrays ? "arrays" : kindOfText(absolute), .path = absolute};
    if (spec.kind == "table" && namesPictures(absolute)) return picturesAt(absolute);
    if (spec.kind != "table" && !arrays) return spec;
    // Other networks read meaning into the order of their inputs, which more inputs would blur.
    if (templateName.empty() || templateName == "mlp")
        spec.settings = {{"scaling", "robust"}, {"bins", "auto"}};
    if (!learnsTarget(templateName)) {
        spec.settings["task"] = "none";
    } else if (!arrays) {
        spec.settings["target_scale"] = "auto";
        if (templateName.empty() || templateName == "forecaster") spec.settings["window"] = "auto";
    }
    return spec;
}

DataSpec withSamplesPinned(DataSpec spec, const DataSummary& summary) {
    constexpr size_t kMostPinned = 400'000;  // More would not fit in a project's file.
    if (!summary.exclude.empty()) spec.exclude = summary.exclude;
    const auto isTooLong = [](const std::vector<uint64_t>& identities) {
        return identities.size() > kMostPinned;
    };
    if (spec.version > 1 && summary.pinned && std::ranges::none_of(summary.pinned->parts, isTooLong))
        spec.pinned = summary.pinned;
    if (summary.ordered && Settings(dataSettings("table"), spec.settings)["window"] == Value(int64_t{0}))
        spec.split["ordered"] = true;
    return spec;
}

DataSpec spelledOut(DataSpec spec, const Dataset& dataset) {
    constexpr size_t kMostColumnsListed = 500;
    const DataSummary& summary = dataset.summary;
    for (const Setting& setting : dataSettings(spec.kind)) {
        const auto found = summary.found.find(setting.name);
        if (found != summary.found.end() && spec.options().word(setting.name) == "auto")
            spec.settings[setting.name] = setting.checked(found->second);
    }
    for (const char* name : {"window", "target_scale"}) {
        if (spec.kind == "table" && spec.options().word(name) == "auto") spec.settings.erase(name);
    }
    spec = withSamplesPinned(std::move(spec), summary);
    if (spec.kind == "table" || spec.kind == "arrays" || !summary.input.empty())
        spec.targets = summary.targetArray.empty() ? summary.targets : std::vector{summary.targetArray};
    spec.sheet = summary.sheet;
    spec.input = summary.input;
    if (spec.kind != "table" || summary.columns.size() > kMostColumnsListed) return spec;
    std::map<std::string, SettingValues> columns;
    const ColumnFinder finder(*summary.table);
    for (const auto& [name, choices] : spec.columns)
        columns[summary.columns[finder.require(name)].name].insert(choices.begin(), choices.end());
    for (const ColumnSummary& column : summary.columns) {
        // Ignored columns are left open, so that one is read anew once its cells are mended.
        if (column.role == ColumnSummary::Role::Input)
            columns[column.name].try_emplace("kind", column.kindName());
    }
    spec.columns = std::move(columns);
    return spec;
}

Project suggestProject(const DataSpec& spec, const Dataset& dataset, std::string_view templateName) {
    Project project{.data = spelledOut(spec, dataset)};
    if (dataset.ownTest) project.data.split["test"] = 0.0;
    applyTemplate(project, {dataset.binding.schema, dataset.binding.split.trainingSamples()}, templateName);
    return project;
}

}  // namespace espalier
