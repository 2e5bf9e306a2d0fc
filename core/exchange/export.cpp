#include "core/exchange/export.h"

#include <QTemporaryFile>

#include "core/data/files.h"
#include "core/exchange/self_check.h"
#include "core/exchange/tensor_files.h"
#include "core/exchange/usage.h"
#include "core/layers/wording.h"
#include "core/project/programs.h"

namespace espalier {
namespace {

Encoded checked(std::string bytes, double difference) {
    return {std::move(bytes),
            {},
            fmt::format(
                "Read back and run on made-up samples, it differs from the trained model by {:.2g} at most.",
                difference),
            difference};
}

double differenceOf(const Model& trained, TensorFile readBack, double share) {
    const Samples samples = madeUpSamples(trained.schema);
    return Difference(predict(trained, samples, {"cpu"}).values,
                      predict(std::move(readBack).model(), samples, {"cpu"}).values)
        .required(share);
}

TensorFile tensorsOf(const ExportRequest& request) {
    return {request.model.weights, descriptionOf(request.model, request.metadata)};
}

Encoded encodeOnnx(const ExportRequest& request, const std::string& /*stem*/) {
    std::string bytes = onnxBytes(request);
    const double difference = checkOnnx(request.model, onnx_in::parseOnnx(bytes, {}));
    return checked(std::move(bytes), difference);
}

Encoded encodeHdf5(const ExportRequest& request, const std::string& /*stem*/) {
    std::string bytes = hdf5Bytes(tensorsOf(request));
    QTemporaryFile aside;
    if (!aside.open() || aside.write(bytes.data(), std::ssize(bytes)) != std::ssize(bytes) || !aside.flush())
        throw Error("there is no room in the temporary folder to check it.");
    const double difference =
        differenceOf(request.model, readHdf5Export(aside.filesystemFileName()).value(), 0);
    return checked(std::move(bytes), difference);
}

}  // namespace

Encoded encodeSafetensors(const ExportRequest& request, const std::string& /*stem*/) {
    constexpr double kAllowedByRounding = 0.05;
    std::string bytes = safetensorsBytes(tensorsOf(request), request.precision);
    const double difference = differenceOf(request.model, parseSafetensors(bytes),
                                           request.precision == Precision::F32 ? 0 : kAllowedByRounding);
    return checked(std::move(bytes), difference);
}

const std::vector<ExportFormat>& exportFormats() {
    static const std::vector<ExportFormat> kFormats{
        {.ending = ".onnx",
         .name = "ONNX",
         .help = "The whole model, preprocessing included, for ONNX Runtime and the like.",
         .encode = encodeOnnx,
         .usage = usageOfOnnx,
         .takesBatch = true},
        {.ending = ".safetensors",
         .name = "safetensors",
         .help = "The weights in PyTorch's layouts, with the network as metadata.",
         .encode = encodeSafetensors,
         .usage = usageOfSafetensors,
         .takesPrecision = true},
        {.ending = ".h5",
         .name = "HDF5",
         .help = "The same, for h5py and MATLAB.",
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
         .companion = ".h"},
        {.ending = ".nnue",
         .name = "NNUE",
         .help = "A chess evaluation in 16-bit integers, as the bullet trainer writes it.",
         .encode = encodeNnue,
         .usage = usageOfNnue,
         .takesMetadata = false},
        {.ending = ".html",
         .name = "Report",
         .help = "One page with the network, the data in outline, the curves and the verdict.",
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
    refuseIf(!format.takesPrecision && request.precision != Precision::F32, "precision");
    refuseIf(!format.takesBatch && request.batch != 0, "batch size");
    request.model.requireWeightsOf(predictionProgram(request.model.project, request.model.schema));
    Encoded encoded = at(named(path), [&] { return format.encode(request, path.stem()); });
    if (!format.companion.empty()) writeFile(filesOfExport(path).back(), encoded.companion);
    writeFile(path, encoded.bytes);
    return encoded;
}

}  // namespace espalier
