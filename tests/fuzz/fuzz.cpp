// libFuzzer targets for the parsers that are our own. ESPALIER_FUZZ names the one to run; see ./dev fuzz.
// Any input may be refused with an Error. Anything else that goes wrong is a finding.
#include <QTemporaryDir>
#include <fstream>

#include <zip.h>

#include "core/base/random.h"
#include "core/data/arrays/stored_array.h"
#include "core/data/dataset.h"
#include "core/data/images/picture.h"
#include "core/data/new_project.h"
#include "core/data/scenes/box_formats.h"
#include "core/data/scenes/class_lists.h"
#include "core/data/scenes/mask_values.h"
#include "core/data/sounds/events.h"
#include "core/data/table/values/dates.h"
#include "core/exchange/onnx_in/translation.h"
#include "core/exchange/tensor_files.h"
#include "core/model/hdf5_file.h"
#include "core/pretrained/catalogue.h"
#include "core/project/format/project_text.h"
#include "core/project/network/expansion.h"
#include "core/train/checkpoint.h"

namespace espalier {
namespace {

Path written(const char* name, std::string_view bytes) {
    static const QTemporaryDir kFolder;
    Path path = kFolder.filePath(name).toStdString();
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
}

/// Takes the text up to the next form feed.
std::string_view takePiece(std::string_view& bytes) {
    const std::string_view piece = bytes.substr(0, bytes.find('\f'));
    bytes.remove_prefix(std::min(bytes.size(), piece.size() + 1));
    return piece;
}

/// As training reads it, and then as prediction does.
void load(const DataSpec& spec) {
    const Dataset dataset = loadDataset(spec);
    loadSamples(suggestProject(spec, dataset).data, dataset.binding.schema, spec.path, false);
}

DataSpec specOf(const char* kind, const Path& path) {
    return {.kind = kind, .path = path, .split = {{"validation", 0.0}, {"test", 0.0}}};
}

void table(std::string_view bytes) {
    DataSpec spec = specOf("table", written("table.csv", bytes));
    spec.settings = {{"scaling", "robust"}, {"bins", 3}, {"window", bytes.size() % 4 == 0 ? 2 : 0}};
    load(spec);
}

void series(std::string_view bytes) {
    DataSpec spec = specOf("table", written("series.csv", bytes));
    spec.settings = {{"task", bytes.size() % 2 == 0 ? "forecast" : "anomaly"}};
    if (bytes.size() % 2 == 0) spec.settings["horizon"] = 2;
    load(spec);
}

void texts(std::string_view bytes) {
    DataSpec spec = specOf("table", written("texts.tsv", bytes));
    spec.settings = {{"free_text", "auto"}};
    load(spec);
}

void sound(std::string_view bytes) {
    const Sound read = readSound(written("sound.wav", bytes));
    loudestStretch(read, 50);
    for (const Stretch event : eventsIn(read, 50)) resampled(partOf(read, event), 8000);
}

void recordings(std::string_view bytes) {
    const bool isTs = bytes.starts_with('@');
    DataSpec spec = specOf("recordings", written(isTs ? "moves.ts" : "moves.csv", bytes));
    if (!isTs) spec.settings = {{"recording", "take"}, {"cut", bytes.size() % 2 == 0 ? 0 : 3}};
    load(spec);
}

/// The input is the XML parts, so that the time goes to our code and not to checksums.
void workbook(std::string_view bytes) {
    const Path path = written("book.xlsx", "");
    zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const char* part : {"xl/worksheets/sheet1.xml", "xl/sharedStrings.xml", "xl/styles.xml",
                             "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "_rels/.rels"}) {
        const std::string_view text = takePiece(bytes);
        const zip_int64_t entry =
            zip_file_add(archive, part, zip_source_buffer(archive, text.data(), text.size(), 0), 0);
        zip_set_file_compression(archive, entry, ZIP_CM_STORE, 0);
    }
    zip_close(archive);
    load(specOf("table", path));
}

void cells(std::string_view bytes) {
    const std::string_view first = takePiece(bytes);
    anyNumber(first);
    csvText(first);
    if (const auto day = parseDate(first).dayFirst) dateText(*day);
    if (naturalLess(first, bytes) && naturalLess(bytes, first)) std::abort();
    Column column;
    column.append(first);
    // Whatever is stored as a number must read back as that number.
    if (!column[0].isWord() && anyNumber(column.text(0)) != anyNumber(first) &&
        first.find_first_of("eE") == std::string_view::npos)
        std::abort();
}

void arrays(std::string_view bytes) {
    const size_t second = std::min(bytes.size(), bytes.find("\x93NUMPY", 1));
    written("y.npy", bytes.substr(second));
    load(specOf("arrays", written("x.npy", bytes.substr(0, second))));
}

void idx(std::string_view bytes) {
    written("labels-idx1-ubyte", takePiece(bytes));
    load(specOf("images", written("images-idx3-ubyte", bytes)));
}

void picture(std::string_view bytes) { decodePicture(QByteArrayView(bytes).toByteArray(), {3, 5, 7}); }
void voc(std::string_view bytes) { parseVoc(bytes); }
void coco(std::string_view bytes) { parseCoco(bytes); }

void yolo(std::string_view bytes) {
    const std::string_view list = takePiece(bytes);
    parseValueList(list);
    const Names classes = parseClassList(list, list.starts_with("names"));
    parseYolo(bytes, classes);
}

void mask(std::string_view bytes) {
    const StoredMask stored =
        readMaskFile(written(bytes.starts_with("\x93NUMPY") ? "mask.npy" : "mask.png", bytes));
    const DataSpec spec{.kind = "images"};
    const MaskCoding coding = codingFor(std::array{censusOf(stored)}, spec.options());
    if (!coding.values.empty()) maskPng(decodeMask(stored, coding), coding);
}

void libsvm(std::string_view bytes) { load(specOf("sparse", written("data.svm", bytes))); }
void chess(std::string_view bytes) {
    load(specOf("chess", written(bytes.size() % 32 == 0 ? "games.bf" : "games.txt", bytes)));
}

/// Up to its layers. Running those would spend the time on arithmetic.
void onnx(std::string_view bytes) {
    const onnx_in::OnnxFile file = onnx_in::parseOnnx(bytes, {});
    std::vector<onnx_in::Port> inputs = file.inputs;
    for (onnx_in::Port& port : inputs) std::ranges::replace(port.shape, onnx_in::Port::kFree, 2);
    onnx_in::translate(file, inputs);
}

void safetensors(std::string_view bytes) { modelIn(parseSafetensors(bytes)); }

/// A damaged file fails its checksum at once, so the input is the parts of a sound one.
void checkpoint(std::string_view bytes) {
    Hdf5Writer file;
    for (const char* part : {"header", "project", "schema", "progress"})
        file.addText(part, std::string(takePiece(bytes)) + ' ');
    for (const char* list :
         {"split/run", "split/training", "split/validation", "split/test", "samples/groups"}) {
        const std::string_view numbers = takePiece(bytes);
        file.addIntegers(list, {numbers.begin(), numbers.end()});
    }
    file.addKeys("samples/keys", {bytes.begin(), bytes.end()});
    for (const char* group : {"weights", "optimizer"}) file.addArrays(group, {});
    std::string sealed = file.bytes();
    const Checkpoint read = loadCheckpoint(written("last.h5", sealed));
    checkpointBytes(read, {});
    sealed[hashBytes(sealed) % (sealed.size() - 512) + 512] ^= 1;
    loadCheckpoint(written("last.h5", sealed));
    std::abort();
}

void pretrained(std::string_view bytes) { expandBlocks(parsePretrained("fuzzed", bytes).body); }

void project(std::string_view bytes) {
    const Project read = parseProject(bytes, {});
    if (parseProject(formatProject(read), {}) != read) std::abort();
    expandBlocks(read);
}

}  // namespace
}  // namespace espalier

/// LLVM's OpenMP library keeps a kilobyte of its own to the end.
// NOLINTNEXTLINE(readability-identifier-naming): LeakSanitizer's name.
extern "C" const char* __lsan_default_suppressions() { return "leak:libomp.so"; }

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
    using namespace espalier;
    static const auto kTarget = std::map<std::string, void (*)(std::string_view)>{
        {"table", table},
        {"series", series},
        {"sound", sound},
        {"texts", texts},
        {"recordings", recordings},
        {"workbook", workbook},
        {"cells", cells},
        {"arrays", arrays},
        {"idx", idx},
        {"picture", picture},
        {"libsvm", libsvm},
        {"chess", chess},
        {"project", project},
        {"checkpoint", checkpoint},
        {"onnx", onnx},
        {"safetensors", safetensors},
        {"pretrained", pretrained},
        {"voc", voc},
        {"coco", coco},
        {"yolo", yolo},
        {"mask", mask}}.at(qgetenv("ESPALIER_FUZZ").toStdString());
    try {
        kTarget({data, size});
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
