#include "core/data/new_project.h"

#include <QRegularExpression>

#include "core/data/chess_records.h"
#include "core/data/files.h"
#include "core/data/idx_files.h"
#include "core/project/templates.h"

namespace espalier {

namespace {

/// By the file's ending or its first lines.
std::string kindOfFile(const Path& path) {
    if (isChessBinary(path)) return "chess";
    std::string start(4096, '\0');
    try {
        start.resize(FileReader(path).read(start.data(), start.size()));
    } catch (const Error&) {
        return "table";  // Its reader says what is wrong.
    }
    const auto holds = [&](const QString& pattern) {
        return QRegularExpression(pattern).match(QString::fromUtf8(QByteArrayView(start))).hasMatch();
    };
    // Anywhere, so that a title above the positions is an error and does not turn them into a table.
    if (start.find('|') != std::string::npos &&
        holds("(?:[pnbrqkPNBRQK1-8]{1,8}/){7}[pnbrqkPNBRQK1-8]{1,8} [wb] "))
        return "chess";
    return holds(R"(^(?:\s|#.*\n)*[-+.\deE]+(?:[ \t]+\d+:[-+.\deE]+)+[ \t]*(?:[#\r\n]|\d*:?$))") ? "sparse"
                                                                                                 : "table";
}

}  // namespace

DataSpec dataAt(const Path& path) {
    const Path absolute = std::filesystem::absolute(path).lexically_normal();
    if (std::filesystem::is_directory(path) || isIdxName(path))
        return {.kind = "images", .path = absolute, .split = {{"validation", 0.1}}};
    DataSpec spec{.kind = kindOfFile(path), .path = absolute};
    if (isChessBinary(path) && std::filesystem::is_regular_file(path)) {
        // Held-out rows are listed one by one, and a million are plenty.
        const double share =
            1e6 * sizeof(ChessRecord) / static_cast<double>(std::filesystem::file_size(path));
        if (share < 0.15) spec.split = {{"validation", share}, {"test", share}};
    }
    return spec;
}

Project suggestProject(const DataSpec& spec, const Dataset& dataset, std::string_view templateName) {
    const Schema& schema = dataset.binding.schema;
    Project project{.data = spec};
    if (spec.kind == "table") project.data.target = dataset.summary.target;
    if (spec.kind == "table" || spec.kind == "sparse") {
        project.data.settings["task"] = schema.target.isClass() ? "classification" : "regression";
    }
    if (dataset.ownTest) project.data.split["test"] = 0.0;
    applyTemplate(project, {schema, dataset.binding.split.trainingSamples()}, templateName);
    return project;
}

}  // namespace espalier
