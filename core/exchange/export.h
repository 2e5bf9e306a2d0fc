// Writes a model in a format that other programs read.
#pragma once

#include "core/data/dataset.h"
#include "core/exchange/description.h"
#include "core/exchange/int8_model.h"
#include "core/train/progress.h"

namespace espalier {

struct ExportRequest {
    Model model;
    /// The user's own.
    Metadata metadata;
    Precision precision = Precision::F32;
    /// 0 for any.
    int64_t batch = 0;
    /// For a report and the check: the run so far, the step of these weights, and its data, which may fail to
    /// load.
    Progress progress;
    int64_t step = 0;
    std::function<std::shared_ptr<const Dataset>()> loadData;
    /// It is last called just before the file is written.
    OnProgress onProgress;
    /// Whether the user has scored these weights on the test set, so that a report may too.
    bool wasTested = false;
    /// In place of a precision.
    std::optional<Int8Options> int8;
};

struct Encoded {
    std::string bytes, companion;
    /// What was checked, or what the file needs, in a sentence.
    std::string remark;
    /// From the trained model, if the file was read back and run.
    std::optional<double> difference;
    /// Of C, in bytes.
    std::optional<int64_t> flash, ram;
    std::optional<Int8Report> int8;
    std::vector<Problem> warnings;
};

struct ExportFormat {
    std::string ending, name, help;
    /// `stem` is the file's name, less its ending.
    Encoded (*encode)(const ExportRequest&, const std::string& stem);
    /// A few lines on how to load it.
    std::string (*usage)(const Model&, const std::string& stem);
    /// The ending of a second file beside the first; empty if there is none.
    std::string companion;
    bool takesMetadata = true, takesPrecision = false, takesInt8 = false, takesBatch = false;
    /// Null if any model may be written so.
    bool (*suits)(const Schema&) = nullptr;
};

const std::vector<ExportFormat>& exportFormats();
/// By the path's ending. Throws if there is none.
const ExportFormat& exportFormatOf(const Path& path);
/// The path, and that of its companion.
std::vector<Path> filesOfExport(const Path& path);

/// If anything fails, the check included, older files of those names survive.
Encoded exportModel(const ExportRequest& request, const Path& path);

std::string onnxBytes(const ExportRequest& request);
Encoded encodePytorch(const ExportRequest& request, const std::string& stem);
Encoded encodeC(const ExportRequest& request, const std::string& stem);
Encoded encodeCLibrary(const ExportRequest& request, const std::string& stem);
bool readsChessPositions(const Schema& schema);
Encoded encodeNnue(const ExportRequest& request, const std::string& stem);
Encoded encodeReport(const ExportRequest& request, const std::string& stem);
Encoded encodeSafetensors(const ExportRequest& request, const std::string& stem);

}  // namespace espalier
