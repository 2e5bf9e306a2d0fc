// The safetensors format: the length of a JSON header, that header, and the tensors end to end.
#include <bit>

#include "core/exchange/export.h"
#include "core/project/json.h"
#include "core/project/programs.h"
#include "core/project/project_text.h"

namespace espalier {
namespace {

/// An export may go to a stranger, so it says nothing of where the data is or what else it holds.
Json metadataOf(const Model& model) {
    Project project = model.project;
    project.data = {
        .kind = project.data.kind, .inputs = project.data.inputs, .randomTarget = project.data.randomTarget};
    project.layout.clear();
    Json metadata{{"format", "pt"},
                  {"espalier.project", formatProject(project)},
                  {"espalier.schema", formatSchema({model.schema.inputs, model.schema.target})}};
    if (model.schema.target.isClass()) metadata["classes"] = compactJson(model.schema.target.classes);
    if (model.threshold) metadata["threshold"] = fmt::format("{}", *model.threshold);
    return metadata;
}

}  // namespace

std::string safetensorsBytes(const Model& model) {
    static_assert(std::endian::native == std::endian::little);
    model.requireWeightsOf(predictionProgram(model.project, model.schema));
    Json header{{"__metadata__", metadataOf(model)}};
    std::string data;
    for (const auto& [name, array] : model.weights) {
        const size_t begin = data.size();
        data.append(reinterpret_cast<const char*>(array.values.data()), array.values.size() * sizeof(float));
        header[name] = {{"dtype", "F32"}, {"shape", array.shape}, {"data_offsets", {begin, data.size()}}};
    }
    std::string text = compactJson(header);
    text.append((8 - text.size() % 8) % 8, ' ');
    const auto length = std::bit_cast<std::array<char, 8>>(uint64_t{text.size()});
    return std::string(length.data(), length.size()) + text + data;
}

}  // namespace espalier
