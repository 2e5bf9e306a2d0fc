#include "core/data/data_kind.h"

#include <QRegularExpression>

#include "core/data/io/files.h"
#include "core/project/templates.h"

namespace espalier {

const std::vector<DataKind>& dataKinds() {
    static const std::vector<DataKind> kKinds{toyKind(),        arraysKind(), soundsKind(),
                                              recordingsKind(), chessKind(),  sparseKind(),
                                              imagesKind(),     tableKind(),  randomKind()};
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
    if (spec.offers("subtotals")) spec.settings["subtotals"] = "auto";
    if (spec.offers("free_text") &&
        (templateName.empty() || templateName.starts_with("text") || templateName == "anomaly_detector"))
        spec.settings["free_text"] = "auto";
    if (!learnsTarget(templateName)) {
        setTask(spec, (templateName == "anomaly_detector" ? anomalyTask() : reconstructionTask()).name());
        return spec;
    }
    if (spec.offers("target_scale")) spec.settings["target_scale"] = "auto";
    if (spec.offers("window") && (templateName.empty() || templateName == "forecaster"))
        spec.settings["window"] = "auto";
    return spec;
}

void setTask(DataSpec& spec, const std::string& task) {
    const Task *const before = spec.task(), *const now = findTask(task);
    const auto setsWindow = [](const Task* one) { return one == &forecastTask() || one == &anomalyTask(); };
    spec.settings["task"] = task;
    if (before == now || (!setsWindow(before) && !setsWindow(now))) return;
    for (const char* name : {"bins", "scaling", "target_scale", "window"}) spec.settings.erase(name);
    if (now != &forecastTask()) spec.settings.erase("horizon");
    if (!setsWindow(now) && spec.offers("bins"))
        spec.settings.merge(
            specForRows(spec.kind, spec.path, now == &reconstructionTask() ? "mlp" : "").settings);
    if (setsWindow(now) && spec.offers("window")) spec.settings["window"] = "auto";
    // A picture that was moved would count as normal.
    if (now == &anomalyTask()) spec.augment.clear();
    spec.pinned.reset();
    spec.split.erase("ordered");
    for (auto& [name, choices] : spec.columns) {
        if (Settings(columnSettings(), choices).word("role") == "known") choices.erase("role");
    }
}

bool beginsLike(const Path& path, const std::string& pattern) {
    const std::string start = firstBytes(path, 1 << 16);
    return QRegularExpression(QString::fromStdString(pattern))
        .match(QString::fromUtf8(QByteArrayView(start)))
        .hasMatch();
}

}  // namespace espalier
