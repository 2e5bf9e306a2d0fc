#include "core/exchange/export.h"

#include "core/data/files.h"
#include "core/layers/wording.h"

namespace espalier {

const std::vector<ExportFormat>& exportFormats() {
    static const std::vector<ExportFormat> kFormats{
        {".onnx", "ONNX", "The whole model, preprocessing included, for ONNX Runtime and the like.",
         onnxBytes},
        {".safetensors", "safetensors", "The weights in PyTorch's layouts, with the network as metadata.",
         safetensorsBytes},
    };
    return kFormats;
}

void exportModel(const Model& model, const Path& path) {
    std::vector<std::string> endings;
    for (const ExportFormat& format : exportFormats()) {
        if (format.ending == endingOf(path)) {
            writeFile(path, format.encode(model));
            return;
        }
        endings.push_back(format.ending);
    }
    throw Error("{} has no ending that can be exported. End its name with {}.", named(path),
                listed(endings, "or"));
}

}  // namespace espalier
