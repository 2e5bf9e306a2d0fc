// What exports refuse, and that a refusal costs no older file.
#include "core/exchange/export.h"

#include "core/data/new_project.h"
#include "core/exchange/import.h"
#include "core/exchange/self_check.h"
#include "tests/support/runs.h"

namespace espalier::test {
namespace {

Model trainedModel(const Scratch& scratch, const Project& project) {
    std::filesystem::remove_all(scratch / "run");
    train(project, scratch / "run", 6);
    return loadCheckpoint(scratch / "run/last.h5").model;
}

Project chessProject(const Scratch& scratch) {
    std::string text;
    for (int row = 0; row < 40; ++row)
        text += fmt::format("4k3/8/8/{}q{}/8/8/{}P{}/4K3 w - - 0 1 | -{} | 0.0\n", 1 + row % 6, 6 - row % 6,
                            1 + row / 7, 6 - row / 7, row);
    const DataSpec spec = dataAt(scratch.write("games.txt", text));
    return suggestProject(spec, loadDataset(spec));
}

}  // namespace

class ExportTest : public QObject {
    Q_OBJECT
private slots:
    void aFileThatFailsItsCheckLeavesTheOlderOne() {
        const Scratch scratch;
        Project project = projectOf(
            {},
            R"({"name": "up", "type": "dense", "units": 1}, {"name": "down", "type": "add", "scalar": -1001},
            {"name": "loss", "type": "mean_squared_error"})");
        project.data = plantsProject(scratch, "height").data;
        Model model = trainedModel(scratch, project);
        model.weights["up.bias"].values = {1001};  // In bf16 it is 1000.
        const Path file = scratch.write("m.safetensors", "older");
        VERIFY_ERROR(exportModel({.model = model, .precision = Precision::Bf16}, file),
                     "differs from the trained model");
        model.weights["up.bias"].values = {1e6};
        VERIFY_ERROR(exportModel({.model = model, .precision = Precision::F16}, file), "up.bias",
                     "too large for f16");
        QCOMPARE(bytesOf(file), "older");
        QCOMPARE(exportModel({model}, file).difference.value(), 0);
    }

    void theOnnxCheckNoticesAWrongWeightOrCategory() {
        const Scratch scratch;
        Model model = trainedModel(scratch, plantsProject(scratch));
        const std::string bytes = onnxBytes({model});
        QCOMPARE_LT(checkOnnx(model, onnx_in::parseOnnx(bytes, {})), 1e-6);
        std::string misspelt = bytes;
        for (const char* soil : {"clay", "loam", "sand"})
            misspelt = replaced(misspelt, soil, std::string(4, soil[0]));
        VERIFY_ERROR(checkOnnx(model, onnx_in::parseOnnx(misspelt, {})), "differs");
        model.weights["out.bias"].values[0] += 0.05F;
        VERIFY_ERROR(checkOnnx(model, onnx_in::parseOnnx(bytes, {})), "differs");
    }

    void aGraphThatWasEditedSinceIsImportedAsItIsNow() {
        const Scratch scratch;
        const std::string bytes = onnxBytes({trainedModel(scratch, stripesProject(scratch))});
        QVERIFY(importOnnx(bytes, {}).model.project.find("drop") != nullptr);
        const Project edited = importOnnx(replaced(bytes, "Relu", "Tanh"), {}).model.project;
        QVERIFY(std::ranges::count(edited.network, "tanh", &Layer::type) == 1 &&
                std::ranges::count(edited.network, "relu", &Layer::type) == 0);
    }

    void nnueNamesWhatItCannotHold() {
        const Scratch scratch;
        Project project = chessProject(scratch);
        Model model = trainedModel(scratch, project);
        exportModel({model}, scratch / "m.nnue");
        QCOMPARE(bytesOf(scratch / "m.nnue").size(), 197'440U);
        model.weights["out.bias"].values = {2.1F};
        VERIFY_ERROR(exportModel({model}, scratch / "m.nnue"), R"(layer "out")", "16 bits");
        std::ranges::reverse(std::ranges::find(project.network, "both", &Layer::name)->from);
        VERIFY_ERROR(exportModel({trainedModel(scratch, project)}, scratch / "m.nnue"), "the mover's first");
        std::ranges::find(project.network, "act", &Layer::name)->type = "gelu";
        VERIFY_ERROR(exportModel({trainedModel(scratch, project)}, scratch / "m.nnue"), R"(layer "act")",
                     "gelu");
    }

    void aStoredShapeWithNoValuesIsRefused() {
        const Scratch scratch;
        Schema schema = trainedModel(scratch, plantsProject(scratch)).schema;
        schema.target.shape = {0};
        VERIFY_ERROR(parseSchema(formatSchema(schema)), "damaged");
    }

    void optionsThatDoNotApplyAreRefused() {
        const Scratch scratch;
        const Model model = trainedModel(scratch, plantsProject(scratch));
        VERIFY_ERROR(exportModel({.model = model, .precision = Precision::F16}, scratch / "m.onnx"),
                     "no precision");
        VERIFY_ERROR(exportModel({model, {{"classes", "mine"}}}, scratch / "m.onnx"), "classes",
                     "your own metadata");
        VERIFY_ERROR(exportModel({model}, scratch / "m.nnue"), "chess");
        VERIFY_ERROR(exportModel({model}, scratch / "a\"b.c"), "header");
    }
};

}  // namespace espalier::test

ESPALIER_TEST(ExportTest)
#include "export_test.moc"
