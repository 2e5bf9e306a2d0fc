#include "core/train/checkpoint.h"

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/model/hdf5_file.h"
#include "core/project/format/project_text.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

/// Version 1 lacks the later kinds of preprocessing, and has another fingerprint for tables. Version 2 lacks
/// the roster and the checksum of the whole.
constexpr int kCheckpointVersion = 3;
constexpr const char* kFormat = "espalier-checkpoint";

void followMove(Project& project, const Path& oldFolder, const Path& newFolder) {
    for (Path* path : {&project.data.path, &project.data.testPath, &project.data.annotations,
                       &project.training.startFrom}) {
        std::error_code ignored;
        if (path->empty() || fs::exists(*path, ignored)) continue;
        const Path moved = (newFolder / path->lexically_relative(oldFolder)).lexically_normal();
        if (fs::exists(moved, ignored)) *path = moved;
    }
}

std::shared_ptr<const SampleRoster> readRoster(const Hdf5Reader& file, const Split& split) {
    if (!file.has("samples")) return nullptr;
    const auto roster = std::make_shared<SampleRoster>();
    roster->keys = file.keys("samples/keys");
    roster->groups = file.integers("samples/groups");
    const auto isUnlisted = [&](int32_t row) { return row < 0 || row >= std::ssize(roster->keys); };
    for (const Rows* part : {&split.training, &split.validation, &split.test}) {
        if (std::ranges::any_of(*part, isUnlisted) ||
            (!roster->groups.empty() && roster->groups.size() != roster->keys.size()))
            throw Error("its list of samples is damaged.");
    }
    return roster;
}

void requireOwnData(const Checkpoint& checkpoint) {
    if (checkpoint.isImported())
        throw Error("this model was imported, and has no data of its own. It can predict, be exported, or be "
                    "fine-tuned.");
    const DataSpec& data = checkpoint.model.project.data;
    if (!data.path.empty() && !fs::exists(data.path)) {
        throw Error("this run's data is no longer at {}. Put it back, or say where it is now (--data).",
                    named(data.path));
    }
}

Json readHeader(const Hdf5Reader& file) {
    const Json header = file.has("header") ? parseJson(file.text("header")) : Json();
    if (!header.is_object() || header.value("format", Json()) != kFormat) {
        throw Error("it is not an Espalier checkpoint. Give a run's folder, or its last.h5 or best.h5.");
    }
    if (const Json version = header.value("version", Json());
        !version.is_number_integer() || version < 1 || version > kCheckpointVersion) {
        throw Error("it has format version {}, and this Espalier reads up to {}. Install a newer Espalier.",
                    header.value("version", Json()).dump(), kCheckpointVersion);
    }
    if (!header.value("fingerprint", Json()).is_number_unsigned() ||
        !header.value("folder", Json()).is_string()) {
        throw Error("its header is damaged.");
    }
    return header;
}

}  // namespace

std::string checkpointBytes(const Checkpoint& checkpoint, const Path& folder) {
    Hdf5Writer file;
    const std::optional<Costs>& costs = checkpoint.model.costs;
    file.addText(
        "header",
        compactJson({{"format", kFormat},
                     {"version", kCheckpointVersion},
                     {"fingerprint", checkpoint.fingerprint},
                     {"folder", storedPath(folder)},
                     {"threshold", checkpoint.model.threshold ? Json(*checkpoint.model.threshold) : Json()},
                     {"costs", costs ? Json{costs->falseAlarm, costs->miss} : Json()},
                     {"frozen", checkpoint.frozen ? checkpoint.frozen->stamp() : ""}}));
    file.addText("project", formatProject(checkpoint.model.project));
    file.addText("schema", formatSchema(checkpoint.model.schema));
    file.addText("progress", formatProgress(checkpoint.progress));
    file.addIntegers("split/training", checkpoint.split.training);
    file.addIntegers("split/run", {checkpoint.split.run});
    file.addIntegers("split/validation", checkpoint.split.validation);
    file.addIntegers("split/test", checkpoint.split.test);
    file.addArrays("weights", checkpoint.model.weights);
    if (checkpoint.frozen && checkpoint.frozen->stamp().empty())
        file.addArrays("weights", checkpoint.frozen->arrays());
    file.addArrays("optimizer", checkpoint.optimizer);
    if (checkpoint.roster) {
        file.addKeys("samples/keys", checkpoint.roster->keys);
        file.addIntegers("samples/groups", checkpoint.roster->groups);
    }
    return file.bytes();
}

void saveCheckpoint(const Checkpoint& checkpoint, const Path& path) {
    writeFile(path, checkpointBytes(checkpoint, folderOf(path)));
}

Checkpoint loadCheckpoint(const Path& path, Tensors tensors) {
    requireFile(path);
    return at(named(path), [&] {
        const Hdf5Reader file(path);
        const Json header = readHeader(file);
        const Rows run = file.integers("split/run");
        if (run.size() != 1 || run.front() < 1) throw Error("its split is damaged.");
        // Member by member: GCC 12 frees twice what nested braces hold when one of them throws.
        Checkpoint checkpoint;
        checkpoint.model.project = parseProject(file.text("project"), folderOf(path));
        checkpoint.model.schema = parseSchema(file.text("schema"));
        if (tensors != Tensors::Skip) checkpoint.model.weights = file.arrays("weights");
        if (const Json stamp = header.value("frozen", Json());
            tensors != Tensors::Skip && stamp.is_string() && stamp != Json(""))
            checkpoint.model.weights.merge(loadFrozenWeights(folderOf(path), stamp));
        if (tensors == Tensors::Load) checkpoint.optimizer = file.arrays("optimizer");
        checkpoint.split.training = file.integers("split/training");
        checkpoint.split.validation = file.integers("split/validation");
        checkpoint.split.test = file.integers("split/test");
        checkpoint.split.run = run.front();
        checkpoint.fingerprint = header["fingerprint"];
        checkpoint.progress = parseProgress(file.text("progress"));
        checkpoint.roster = readRoster(file, checkpoint.split);
        if (const Json threshold = header.value("threshold", Json()); !threshold.is_null()) {
            if (!threshold.is_number()) throw Error("its header is damaged.");
            checkpoint.model.setThreshold(threshold.get<double>());
        }
        if (const Json costs = header.value("costs", Json()); !costs.is_null()) {
            if (!costs.is_array() || costs.size() != 2 || !costs[0].is_number() || !costs[1].is_number() ||
                !checkpoint.model.threshold)
                throw Error("its header is damaged.");
            checkpoint.model.costs.emplace(Costs{costs[0], costs[1]}).check();
        }
        followMove(checkpoint.model.project, pathStoredAs(header["folder"]), folderOf(path));
        return checkpoint;
    });
}

void followMove(Project& project, const Path& checkpoint) {
    const Json header = at(named(checkpoint), [&] { return readHeader(Hdf5Reader(checkpoint)); });
    followMove(project, pathStoredAs(header["folder"]), folderOf(checkpoint));
}

Dataset datasetOf(const Checkpoint& checkpoint, const OnProgress& onProgress) {
    requireOwnData(checkpoint);
    return reloadDataset(checkpoint.model.project.data, checkpoint.binding(), IfChanged::Follow, onProgress);
}

Dataset unchangedDatasetOf(const Checkpoint& checkpoint) {
    requireOwnData(checkpoint);
    return reloadDataset(checkpoint.model.project.data, checkpoint.binding(), IfChanged::Refuse);
}

}  // namespace espalier
