#include "core/exchange/usage.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/exchange/source/c_raw_input.h"
#include "core/exchange/source/picture_lines.h"
#include "core/exchange/source/scene_lines.h"
#include "core/exchange/source/spelling.h"
#include "core/exchange/source/text_lines.h"
#include "core/project/network/outputs.h"

namespace espalier {
namespace {

using Conversion = InputPort::Conversion;

bool takesPictures(const Model& model) {
    return model.schema.inputs.front().needs(Conversion::DecodePicture);
}
bool takesRows(const Model& model) { return !model.schema.inputs.front().columns().empty(); }

/// A Python dictionary of usual values.
std::string usualRow(const InputSchema& input) {
    constexpr size_t kMostShown = 12;
    if (input.columns().size() > kMostShown) return "{...}  # a value for each column, by its name";
    Names cells;
    for (const ColumnSchema& column : input.columns())
        cells.push_back(pythonText(column.name) + ": " +
                        (column.text          ? R"("Your own text.")"
                         : column.categorical ? pythonText(column.categories.at(0))
                                              : fmt::format("{:.{}g}", column.origin + column.fill,
                                                            column.needsDoubles() ? 12 : 6)));
    return fmt::format("{{{}}}", fmt::join(cells, ", "));
}

std::string onnxFeeds(const Model& model) {
    const InputSchema& input = model.schema.inputs.front();
    if (takesPictures(model))
        return "path = \"picture.jpg\"\n" + pictureLines(input.shape, "") +
               "feeds = {\"input\": pixels[None]}\n";
    if (const int64_t rate = input.traits().sampleRate; rate > 0)
        return fmt::format(R"(import soundfile, scipy.signal
sound, rate = soundfile.read("sound.wav", always_2d=True)
sound = scipy.signal.resample_poly(sound.mean(1), {0}, rate)
# It takes up to {1} steps, so of a longer sound these are the loudest.
energy = np.cumsum(np.append(0, sound**2))
start = np.argmax(energy[{1}:] - energy[:-{1}]) if len(sound) > {1} else 0
sound = sound[start : start + {1}].astype(np.float32)
feeds = {{"input": sound[None, :, None], "length": np.array([[len(sound)]])}}
)",
                           rate, input.shape[0]);
    if (input.traits().isRecording)
        return fmt::format("# A row for each step, {} at most, and a column for each channel.\nrecording = "
                           "np.zeros(({}, {}), np.float32)\nfeeds = {{\"input\": recording[None], "
                           "\"length\": np.array([[len(recording)]])}}\n",
                           input.shape[0], input.shape[0], input.shape[1]);
    if (!takesRows(model) || input.traits().window > 0)
        return "# Put your own samples in place of these zeros.\nfeeds = {port.name: np.zeros([n if "
               "isinstance(n, int) else 1 for n in port.shape], int).astype(\n    {\"tensor(float)\": "
               "np.float32, \"tensor(double)\": np.float64, \"tensor(int64)\": np.int64}.get(port.type, "
               "str)) for port in "
               "session.get_inputs()}\n";
    const bool inDoubles = std::ranges::any_of(input.columns(), &ColumnSchema::needsDoubles);
    const std::string row = "row = " + usualRow(input) + '\n';
    if (model.schema.hasText())
        return "\nimport unicodedata\n\n\n" + tokeniserLines(input) + R"py(

texts = json.loads(session.get_modelmeta().custom_metadata_map["espalier.schema"])["inputs"][0]["texts"]
types = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(int64)": np.int64, "tensor(string)": object}


def feeds_of(row):
    lists = {name: own for column in texts for name, own in tokenise(row[column["name"]], column).items()}
    return {port.name: np.array([lists.get(port.name) or [row[port.name]]], types[port.type]) for port in session.get_inputs()}


)py" + row + "feeds = feeds_of(row)\n";
    if (!input.needs(Conversion::LookUp))
        return row + fmt::format("feeds = {{\"input\": np.array([list(row.values())], np.float{})}}\n",
                                 inDoubles ? 64 : 32);
    return row + "types = {\"tensor(float)\": np.float32, \"tensor(double)\": np.float64, "
                 "\"tensor(string)\": object}\n"
                 "feeds = {port.name: np.array([[row[port.name]]], types[port.type]) for port in "
                 "session.get_inputs()}\n";
}

}  // namespace

std::string usageOfOnnx(const Model& model, const std::string& stem) {
    if (model.schema.target.scene)
        return fmt::format(R"(import onnxruntime

session = onnxruntime.InferenceSession({})


{}

result = predict_picture("picture.jpg", lambda pixels: session.run(None, {{"input": pixels}})[0])
print(result)
)",
                           pythonText(stem + ".onnx"), sceneLines(model.schema));
    const std::string all =
        outputsOf(model.schema).size() > 1
            ? "print(dict(zip([port.name for port in session.get_outputs()], session.run(None, feeds))))\n"
            : "";
    const std::string ending = model.schema.target.classes.empty()
                                   ? "print(session.run(None, feeds)[0])\n"
                                   : fmt::format("classes = "
                                                 "json.loads(session.get_modelmeta().custom_metadata_map["
                                                 "\"classes\"])\nprint(classes[{}])\n",
                                                 model.threshold ? "session.run(None, feeds)[1].item()"
                                                                 : "session.run(None, feeds)[0].argmax()");
    return fmt::format(
        "import json, numpy as np, onnxruntime\n{}\nsession = onnxruntime.InferenceSession({})\n{}{}",
        takesPictures(model) ? "from PIL import Image\n" : "", pythonText(stem + ".onnx"), onnxFeeds(model),
        ending + all);
}

std::string usageOfSafetensors(const Model& /*model*/, const std::string& stem) {
    return fmt::format(R"(from safetensors import safe_open

with safe_open({}, "pt") as file:
    weights = {{name: file.get_tensor(name) for name in file.keys()}}
    print(file.metadata()["espalier.project"])
)",
                       pythonText(stem + ".safetensors"));
}

std::string usageOfHdf5(const Model& /*model*/, const std::string& stem) {
    return fmt::format(R"(import h5py, json

with h5py.File({}) as file:  # In MATLAB: h5disp and h5read
    weights = {{name: values[:] for name, values in file["weights"].items()}}
    print(json.loads(file["metadata"][0])["espalier.project"])
)",
                       pythonText(stem + ".h5"));
}

std::string usageOfPytorch(const Model& model, const std::string& stem) {
    const InputSchema& input = model.schema.inputs.front();
    const std::string samples = takesPictures(model)        ? "source.read_picture(\"picture.jpg\")[None]"
                                : !takesRows(model)         ? "*samples"
                                : input.traits().window > 0 ? "*source.encode([window_of_rows])"
                                                            : "*source.encode([row])";
    const std::string start = fmt::format(
        "{}\n\nmodel = source.load()\n",
        Identifiers(kPythonWords).claim(stem) == stem
            ? fmt::format("import {} as source", stem)
            : fmt::format("import importlib\nsource = importlib.import_module({})", pythonText(stem)));
    if (model.schema.target.scene)
        return "import torch\n" + start +
               "result = source.predict_picture(\"picture.jpg\", lambda pixels: "
               "model(torch.from_numpy(pixels)).detach().numpy())\nprint(result)\n";
    return fmt::format(
        "{}{}print(model({}))\n{}", start,
        takesRows(model) && input.traits().window == 0 ? "row = " + usualRow(input) + '\n' : "", samples,
        outputsOf(model.schema).size() > 1 ? fmt::format("print(model.outputs({}))\n", samples) : "");
}

std::string predictionInC(const Model& model, const std::string& stem) {
    const std::string prefix = identifierOf(stem);
    const std::optional<CRawInput> raw = CRawInput::of(model.schema);
    return fmt::format("{2} /* Fill this in. */\nstatic {3} output[{1}_OUTPUTS];\n{0}_{4}({5}, output);\n{6}",
                       prefix, upperCase(prefix),
                       raw ? raw->buffer : fmt::format("static {}_input input;", prefix),
                       model.schema.target.needsDoubles() ? "double" : "float", raw ? raw->entry : "predict",
                       raw ? raw->arguments : "&input",
                       model.schema.target.classes.empty()
                           ? ""
                           : fmt::format("const char *name = {0}_classes[{0}_choose(output)];\n", prefix));
}

std::string usageOfC(const Model& model, const std::string& stem) {
    return "/* Include its header, and link with -lm. */\n" + predictionInC(model, stem) +
           (outputsOf(model.schema).size() > 1 && !CRawInput::of(model.schema)
                ? fmt::format("static {0}_outputs all; /* With every output that the header lists. "
                              "*/\n{0}_predict_all(&input, &all);\n",
                              identifierOf(stem))
                : "");
}

std::string usageOfNnue(const Model& /*model*/, const std::string& /*stem*/) {
    return R"(Little-endian int16, with no header:
  feature weights [768][N] and biases [N], times 255
  output weights [buckets][2N], times 64, and biases [buckets], times 16320

S = sum(clamp(accumulator, 0, 255)^2 * weight), the mover's view first
centipawns = (S / 255 + bias) * 400 / 16320
)";
}

std::string usageOfReport(const Model& /*model*/, const std::string& /*stem*/) {
    return "Open it in any browser. It loads nothing else,\nand holds no samples, paths or file names.\n";
}

}  // namespace espalier
