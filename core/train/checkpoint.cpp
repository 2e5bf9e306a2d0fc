#include "core/train/checkpoint.h"

#include "core/data/files.h"
#include "core/layers/wording.h"
#include "core/model/hdf5_file.h"
#include "core/project/json.h"
#include "core/project/project_text.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

/// Version 1 lacks the later kinds of preprocessing, and has another fingerprint for tables.
constexpr int kCheckpointVersion = 2;
constexpr const char* kFormat = "espalier-checkpoint";

Path folderOf(const Path& file) { return fs::weakly_canonical(fs::absolute(file)).parent_path(); }

void followMove(Path& data, const Path& oldFolder, const Path& newFolder) {
    std::error_code ignored;
    if (data.empty() || fs::exists(data, ignored)) return;
    const Path moved = (newFolder / data.lexically_relative(oldFolder)).lexically_normal();
    if (fs::exists(moved, ignored)) data = moved;
}

Json readHeader(const Hdf5Reader& file) {
    const Json header = file.has("header") ? parseJson(file.text("header")) : Json();
    if (!header.is_object() || header.value("format", Json()) != kFormat) {
        throw Error("it is not an Espalier checkpoint. Give a run's folder, or its last.h5 or best.h5.");
    }
    if (header.value("version", Json()) != 1 && header.value("version", Json()) != kCheckpointVersion) {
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

void saveCheckpoint(const Checkpoint& checkpoint, const Path& path) {
    Hdf5Writer file;
    file.addText("header",
                 compactJson({{"format", kFormat},
                              {"version", kCheckpointVersion},
                              {"fingerprint", checkpoint.fingerprint},
                              {"folder", folderOf(path).string()},
                              {"threshold",
                               checkpoint.model.threshold ? Json(*checkpoint.model.threshold) : Json()}}));
    file.addText("project", formatProject(checkpoint.model.project));
    file.addText("schema", formatSchema(checkpoint.model.schema));
    file.addText("progress", formatProgress(checkpoint.progress));
    file.addIntegers("split/training", checkpoint.split.training);
    file.addIntegers("split/run", {checkpoint.split.run});
    file.addIntegers("split/validation", checkpoint.split.validation);
    file.addIntegers("split/test", checkpoint.split.test);
    file.addArrays("weights", checkpoint.model.weights);
    file.addArrays("optimizer", checkpoint.optimizer);
    writeFile(path, file.bytes());
}

Checkpoint loadCheckpoint(const Path& path, Tensors tensors) {
    requireFile(path);
    return at(named(path), [&] {
        const Hdf5Reader file(path);
        const Json header = readHeader(file);
        const Rows run = file.integers("split/run");
        if (run.size() != 1 || run.front() < 1) throw Error("its split is damaged.");
        const auto arrays = [&](const char* group) {
            return tensors == Tensors::Load ? file.arrays(group) : NamedArrays();
        };
        Checkpoint checkpoint{{parseProject(file.text("project"), folderOf(path)),
                               parseSchema(file.text("schema")), arrays("weights")},
                              arrays("optimizer"),
                              {file.integers("split/training"), file.integers("split/validation"),
                               file.integers("split/test"), run.front()},
                              header["fingerprint"],
                              parseProgress(file.text("progress"))};
        if (const Json threshold = header.value("threshold", Json()); !threshold.is_null()) {
            if (!threshold.is_number()) throw Error("its header is damaged.");
            checkpoint.model.setThreshold(threshold.get<double>());
        }
        DataSpec& data = checkpoint.model.project.data;
        for (Path* place : {&data.path, &data.testPath})
            followMove(*place, header["folder"].get<std::string>(), folderOf(path));
        return checkpoint;
    });
}

Dataset datasetOf(const Checkpoint& checkpoint, const OnProgress& onProgress) {
    if (checkpoint.isImported())
        throw Error("this model was imported, and has no data of its own. It can predict, be exported, or be "
                    "fine-tuned.");
    const DataSpec& data = checkpoint.model.project.data;
    if (!data.path.empty() && !fs::exists(data.path)) {
        throw Error("this run's data is no longer at {}. Put it back, or say where it is now with --data.",
                    named(data.path));
    }
    return reloadDataset(data, checkpoint.binding(), onProgress);
}

}  // namespace espalier
