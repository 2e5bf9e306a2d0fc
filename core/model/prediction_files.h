// Predictions as the files that users get.
#pragma once

#include "core/data/table/table.h"
#include "core/model/model.h"

namespace espalier {

struct PredictionJob {
    enum class Format { Csv, Npy };

    const Model& model;
    const Samples& samples;
    Device device;
    Format format = Format::Csv;
    /// If given, this layer's output takes the place of the predictions.
    std::string layer;
    OnProgress onProgress;
    /// Whether a CSV file also gets the ends of intervals.
    bool withIntervals = false;
    /// Cells to follow each prediction. May be null.
    const Table* inputs = nullptr;
};

/// Gives the file's bytes piece by piece, so memory does not grow with the number of predictions.
void streamPredictions(const PredictionJob& job, const std::function<void(std::string_view)>& write);
/// The file appears once it is whole.
void savePredictions(const PredictionJob& job, const Path& path);

std::string npyBytes(const Array& array);

}  // namespace espalier
