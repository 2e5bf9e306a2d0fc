#include "core/exchange/tensor_files.h"

#include "core/base/json.h"
#include "core/model/hdf5_file.h"
#include "core/project/network/programs.h"

namespace espalier {

Model modelIn(TensorFile file) {
    Model model = describedModel(file.metadata);
    model.weights = std::move(file.tensors);
    model.requireWeightsOf(predictionProgram(model.project, model.schema));
    return model;
}

std::string hdf5Bytes(const TensorFile& file) {
    Hdf5Writer writer;
    writer.addText("metadata", formatJson(file.metadata));
    writer.addArrays("weights", file.tensors);
    return writer.bytes();
}

std::optional<TensorFile> readHdf5Export(const Path& path) {
    const Hdf5Reader reader(path);
    if (!reader.has("metadata")) return {};
    TensorFile file{reader.arrays("weights")};
    const Json metadata = parseJson(reader.text("metadata"));
    readEach(&metadata, "metadata", [&](const std::string& key, const Json& value) {
        if (value.is_string()) file.metadata[key] = value;
    });
    return file;
}

}  // namespace espalier
