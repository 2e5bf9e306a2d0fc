#include "core/exchange/export.h"

#include <QFile>
#include <QTemporaryDir>

#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/exchange/self_check.h"
#include "core/exchange/tensor_files.h"
#include "core/exchange/usage.h"
#include "core/project/network/programs.h"

namespace espalier {
namespace {

/// `differenceOn` throws if that is too large. Real samples are tried where the data is at hand.
Encoded checked(std::string bytes, const ExportRequest& request,
                const std::function<double(const CheckSamples&)>& differenceOn) {
    double difference = differenceOn(madeUpCheckSamples(request.model.schema));
    std::shared_ptr<const Dataset> dataset;
    try {
        if (request.loadData) dataset = request.loadData();
    } catch (const Error&) {
        dataset = nullptr;  // An export needs no data.
    }
    std::string samples = "made-up samples";
    if (dataset) {
        const CheckSamples real = realCheckSamples(request.model, *dataset);
        difference = std::max(difference, differenceOn(real));
        samples = counted(real.samples.count, "real sample") + " and some made-up ones";
    }
    return {std::move(bytes),
            {},
            fmt::format("Read back and run on {}, it differs from the trained model by {:.2g} at most.",
                        samples, difference),
            difference};
}

Encoded checkedTensors(std::string bytes, const ExportRequest& request, TensorFile readBack, double share) {
    const Model copy = modelIn(std::move(readBack));
    return checked(std::move(bytes), request, [&](const CheckSamples& given) {
        return requireAgreement(request.model.schema.target,
                                predictExactly(request.model, given.samples, {DeviceType::Cpu}),
                                predictExactly(copy, given.samples, {DeviceType::Cpu}).values, share);
    });
}

TensorFile tensorsOf(const ExportRequest& request) {
    TensorFile file{request.model.weights, descriptionOf(request.model, request.metadata)};
    file.metadata[kStampKey] = stampOf(request.model);
    return file;
}

Encoded encodeOnnx(const ExportRequest& request, const std::string& /*stem*/) {
    std::string bytes = onnxBytes(request);
    // Our reader of ONNX has no integers.
    if (request.int8) return {std::move(bytes)};
    const onnx_in::OnnxFile file = onnx_in::parseOnnx(bytes, {});
    return checked(std::move(bytes), request,
                   [&](const CheckSamples& given) { return checkOnnx(request.model, file, given); });
}

Encoded encodeHdf5(const ExportRequest& request, const std::string& /*stem*/) {
    std::string bytes = hdf5Bytes(tensorsOf(request));
    const QTemporaryDir aside;
    if (!aside.isValid())
        throw Error("it cannot be checked in the temporary folder: {}.", aside.errorString().toStdString());
    const Path copy = QFile::encodeName(aside.filePath("model.h5")).toStdString();
    writeFile(copy, bytes);
    return checkedTensors(std::move(bytes), request, readHdf5Export(copy).value(), 0);
}

Encoded encodeInInt8(const ExportFormat& format, ExportRequest request, const std::string& stem) {
    const std::shared_ptr<const Dataset> dataset = at("int8 finds its ranges on the training data", [&] {
        if (!request.loadData) throw Error("there is none.");
        return request.loadData();
    });
    Int8Model twin = inInt8(request.model, *dataset, request.int8.value(), request.onProgress);
    request.model = std::move(twin.model);
    Encoded encoded = format.encode(request, stem);
    encoded.remark = twin.report.text() + (encoded.remark.empty() ? "" : " ") + encoded.remark;
    encoded.int8 = std::move(twin.report);
    return encoded;
}

}  // namespace

Encoded encodeSafetensors(const ExportRequest& request, const std::string& /*stem*/) {
    constexpr double kAllowedByRounding = 0.05;
    std::string bytes = safetensorsBytes(tensorsOf(request), request.precision);
    TensorFile readBack = parseSafetensors(bytes);
    return checkedTensors(std::move(bytes), request, std::move(readBack),
                          request.precision == Precision::F32 ? 0 : kAllowedByRounding);
}

const std::vector<ExportFormat>& exportFormats() {
    static const std::vector<ExportFormat> kFormats{
        {.ending = ".onnx",
         .name = "ONNX",
         .help = "The whole model, preprocessing included, for ONNX Runtime and the like.",
         .encode = encodeOnnx,
         .usage = usageOfOnnx,
         .takesInt8 = true,
         .takesBatch = true},
        {.ending = ".safetensors",
         .name = "safetensors",
         .help = "The weights in PyTorch's layouts, with the network as metadata.",
         .encode = encodeSafetensors,
         .usage = usageOfSafetensors,
         .takesPrecision = true},
        {.ending = ".h5",
         .name = "HDF5",
         .help = "The weights and the network, for h5py and MATLAB.",
         .encode = encodeHdf5,
         .usage = usageOfHdf5},
        {.ending = ".py",
         .name = "PyTorch source",
         .help = "An nn.Module with its preprocessing, and its weights beside it.",
         .encode = encodePytorch,
         .usage = usageOfPytorch,
         .companion = ".safetensors",
         .takesPrecision = true},
        {.ending = ".c",
         .name = "C source",
         .help = "C99 and its header, for microcontrollers. It needs no heap, and only libm.",
         .encode = encodeC,
         .usage = usageOfC,
         .companion = ".h",
         .takesInt8 = true},
        {.ending = ".zip",
         .name = "C library",
         .help = "The C source with examples, as an Arduino library that is also a CMake folder.",
         .encode = encodeCLibrary,
         .usage = usageOfC,
         .takesInt8 = true},
        {.ending = ".nnue",
         .name = "NNUE",
         .help = "A chess evaluation in 16-bit integers, as the bullet trainer writes it.",
         .encode = encodeNnue,
         .usage = usageOfNnue,
         .takesMetadata = false,
         .suits = readsChessPositions},
        {.ending = ".html",
         .name = "Report",
         .help = "One page for a colleague or a methods section: the data, the settings, the curves and the "
                 "scores.",
         .encode = encodeReport,
         .usage = usageOfReport},
    };
    return kFormats;
}

const ExportFormat& exportFormatOf(const Path& path) {
    Names endings;
    for (const ExportFormat& format : exportFormats()) {
        if (format.ending == endingOf(path)) return format;
        endings.push_back(format.ending);
    }
    throw Error("{} has no ending that can be exported. End its name with {}.", named(path),
                listed(endings, "or"));
}

std::vector<Path> filesOfExport(const Path& path) {
    const std::string& companion = exportFormatOf(path).companion;
    return companion.empty() ? std::vector{path} : std::vector{path, Path(path).replace_extension(companion)};
}

Encoded exportModel(const ExportRequest& request, const Path& path) {
    const ExportFormat& format = exportFormatOf(path);
    const auto refuseIf = [&](bool isAsked, const char* what) {
        if (isAsked) throw Error("{} takes no {}. Leave that out.", format.name, what);
    };
    refuseIf(!format.takesMetadata && !request.metadata.empty(), "metadata");
    refuseIf(!format.takesPrecision && request.precision != Precision::F32,
             format.takesInt8 ? "precision but f32 and int8" : "precision");
    if (request.int8 && !format.takesInt8)
        throw Error("{} cannot hold int8. Export to ONNX or C.", format.name);
    refuseIf(!format.takesBatch && request.batch != 0, "batch size");
    request.model.requireWeightsOf(predictionProgram(request.model.project, request.model.schema));
    Encoded encoded = at(named(path), [&] {
        return request.int8 ? encodeInInt8(format, request, path.stem())
                            : format.encode(request, path.stem());
    });
    // The source comes first. After a kill between the two, it then notices that its companion is older.
    std::vector<FileContent> files{{path, encoded.bytes}};
    if (!format.companion.empty()) files.push_back({filesOfExport(path).back(), encoded.companion});
    if (request.onProgress) request.onProgress(1);
    writeFiles(files);
    return encoded;
}

}  // namespace espalier
