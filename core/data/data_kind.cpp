#include "core/data/data_kind.h"

#include <QRegularExpression>

#include "core/data/io/files.h"
#include "core/project/templates.h"

namespace espalier {

const std::vector<DataKind>& dataKinds() {
    static const std::vector<DataKind> kKinds{toyKind(),    arraysKind(), chessKind(), sparseKind(),
                                              imagesKind(), tableKind(),  randomKind()};
    return kKinds;
}

const DataKind& dataKind(const DataSpec& spec) { return findType(dataKinds(), spec.kind, "kind of data"); }

std::unique_ptr<Source> openSource(const Reading& reading) {
    if (reading.path.empty() && !reading.spec.format().isGenerated)
        throw Error("data: there is no path. Add one that leads to the data.");
    std::unique_ptr<Source> source = dataKind(reading.spec).open(reading);
    if (reading.isOwn && !reading.spec.labels.empty()) source->relabel();
    return source;
}

bool hasNamedColumns(const DataSpec& spec) {
    const DataKind& kind = dataKind(spec);
    return kind.hasNamedColumns != nullptr ? kind.hasNamedColumns(spec) : spec.hasTable();
}

DataSpec specForRows(std::string kind, const Path& path, std::string_view templateName) {
    DataSpec spec{.kind = std::move(kind), .path = path};
    // Other networks read meaning into the order of their inputs, which more inputs would blur.
    if (templateName.empty() || templateName == "tabular")
        spec.settings = {{"scaling", "robust"}, {"bins", "fine"}};
    if (templateName == "mlp") spec.settings = {{"scaling", "robust"}, {"bins", "auto"}};
    if (templateName == "linear") spec.settings = {{"scaling", "robust"}};
    if (!learnsTarget(templateName)) {
        spec.settings["task"] = reconstructionTask().name();
        return spec;
    }
    if (spec.offers("target_scale")) spec.settings["target_scale"] = "auto";
    if (spec.offers("window") && (templateName.empty() || templateName == "forecaster"))
        spec.settings["window"] = "auto";
    return spec;
}

bool beginsLike(const Path& path, const std::string& pattern) {
    const std::string start = firstBytes(path, 1 << 16);
    return QRegularExpression(QString::fromStdString(pattern))
        .match(QString::fromUtf8(QByteArrayView(start)))
        .hasMatch();
}

}  // namespace espalier
