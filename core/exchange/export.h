// Writes a model in a format that other programs read.
#pragma once

#include "core/model/model.h"

namespace espalier {

struct ExportFormat {
    std::string ending;
    std::string name;
    std::string help;
    std::string (*encode)(const Model&);
};

const std::vector<ExportFormat>& exportFormats();

/// The path's ending chooses the format. If anything fails, an older file of that name survives.
void exportModel(const Model& model, const Path& path);

std::string onnxBytes(const Model& model);
std::string safetensorsBytes(const Model& model);

}  // namespace espalier
