#include "core/exchange/import.h"

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/exchange/tensor_files.h"
#include "core/model/hdf5_file.h"
#include "core/project/network/programs.h"
#include "core/train/run_folder.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFromKeras = R"(Load it in Keras, call model.export("model.onnx", format="onnx"), and )"
                                   "import that file. For Keras 2, convert it with tf2onnx.";

bool isKerasModel(const Path& path) {
    if (endingOf(path) == ".keras") return true;
    if ((endingOf(path) != ".h5" && endingOf(path) != ".hdf5") || !fs::is_regular_file(path)) return false;
    try {
        // A whole model, the weights of Keras 2, and those of Keras 3.
        const Hdf5Reader reader(path);
        return reader.has("model_weights") || reader.has("top_level_model_weights") ||
               (reader.has("layers") && reader.has("vars"));
    } catch (const Error&) {
        return false;  // Whoever reads it as something else will say what is wrong.
    }
}

void refuseKeras(const Path& path) {
    if (isKerasModel(path))
        throw Error("{} is a Keras model, which Espalier reads only as ONNX. {}", named(path), kFromKeras);
}

std::string bytesOfModel(const Path& path) {
    constexpr size_t kMostBytes = size_t{2000} << 20;
    requireFile(path);
    if (!fs::is_regular_file(path) || fs::file_size(path) > kMostBytes)
        throw Error("{} is not a file within the limit of 2,000 MB.", named(path));
    requireMemory(8.0 * static_cast<double>(fs::file_size(path)), named(path),
                  "It is too large to import here.");
    return readFile(path, kMostBytes);
}

}  // namespace

bool isModelFile(const Path& path) {
    const std::string ending = endingOf(path);
    if (ending == ".onnx" || ending == ".safetensors" || isKerasModel(path)) return true;
    try {
        const std::optional<TensorFile> file =
            ending == ".h5" && fs::is_regular_file(path) ? readHdf5Export(path) : std::nullopt;
        return file && describesModel(file->metadata);
    } catch (const Error&) {
        return false;  // Whoever reads it as something else will say what is wrong.
    }
}

Imported importModel(const Path& path, const Shape& sample) {
    refuseKeras(path);
    const std::string ending = endingOf(path);
    if (ending != ".onnx" && ending != ".safetensors" && ending != ".h5")
        throw Error("{} is not a model to import. Give an .onnx, .safetensors or .h5 file.", named(path));
    const std::string bytes = bytesOfModel(path);
    return at(named(path), [&]() -> Imported {
        if (ending == ".onnx") return importOnnx(bytes, fs::absolute(path), sample);
        std::optional<TensorFile> file = ending == ".h5" ? readHdf5Export(path) : parseSafetensors(bytes);
        if (!file)
            throw Error("it is HDF5, but not a model that Espalier exported. Is it from Keras? {}",
                        kFromKeras);
        return {modelIn(std::move(*file))};
    });
}

void saveAsRun(const Model& model, const std::string& origin, const Path& folder) {
    const Checkpoint checkpoint{.model = model, .progress = {.device = Device().cpu(), .origin = origin}};
    RunFolder::create(folder).save(checkpoint, nullptr);
}

Inheritance loadWeights(const Path& path, const Project& project, const Dataset& dataset) {
    refuseKeras(path);
    const std::string bytes = bytesOfModel(path);
    return inheritWeights(at(named(path), [&] { return parseSafetensors(bytes).tensors; }), path.filename(),
                          project, dataset);
}

}  // namespace espalier
