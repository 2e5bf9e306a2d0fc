// Padding changes no answer, and the length of a sequence does not show in the size of an export.
#include "core/checks/checks.h"
#include "core/exchange/export.h"
#include "core/project/network/programs.h"
#include "core/samples/random_samples.h"
#include "tests/support/support.h"

namespace espalier::test {
namespace {

constexpr int64_t kFeatures = 4;

/// The weights do not depend on the number of steps.
Model modelOver(int64_t steps, const std::string& layers, const InputDefinition& kind) {
    Model model{projectOf({}, layers + R"(, {"name": "out", "type": "dense", "units": 3},
                                            {"name": "loss", "type": "softmax_cross_entropy"})"),
                schemaFor({steps, kFeatures})};
    model.schema.inputs[0].definition = kind;
    for (const auto& [name, spec] : predictionProgram(model.project, model.schema).states)
        model.weights[name] = initialValue(name, spec, 1);
    return model;
}

}  // namespace

class SequencesTest : public QObject {
    Q_OBJECT
private slots:
    void paddingChangesNoAnswer_data() {
        QTest::addColumn<QString>("layers");
        QTest::newRow("lstm") << R"({"name": "a", "type": "lstm", "units": 5})";
        QTest::newRow("gru and max") << R"({"name": "a", "type": "gru", "units": 5, "sequence": true},
                                           {"name": "b", "type": "reduce_max", "axis": 0})";
        QTest::newRow("attention and mean") << R"({"name": "a", "type": "attention", "heads": 2},
            {"name": "b", "type": "add", "from": ["a", "x"]}, {"name": "c", "type": "layer_norm"},
            {"name": "d", "type": "mean", "axis": 0})";
        QTest::newRow("dense and sum") << R"({"name": "a", "type": "dense", "units": 5},
            {"name": "b", "type": "sigmoid"}, {"name": "c", "type": "sum", "axis": 0})";
        const auto row = [](const char* name, const char* layer) {
            QTest::newRow(name)
                << QString(R"({"name": "a", %1}, {"name": "b", "type": "mean", "axis": 0})").arg(layer);
        };
        QTest::newRow("last step both ways")
            << R"({"name": "a", "type": "gru", "units": 3, "bidirectional": true})";
        row("stacked both ways",
            R"("type": "lstm", "units": 3, "layers": 2, "bidirectional": true, "sequence": true)");
        row("causal attention", R"("type": "attention", "heads": 2, "causal": true)");
        // These take the channels first.
        const auto sliding = [](const char* name, const char* layer, const char* pool = "global_avg_pool1d") {
            QTest::newRow(name)
                << QString(
                       R"({"name": "p", "type": "permute"}, {"name": "q", "type": "conv1d", "filters": 4, "kernel": 1},
            {"name": "a", %1}, {"name": "b", "type": "conv1d", "filters": 3, "padding": "same"},
            {"name": "c", "type": "%2"})")
                       .arg(layer, pool);
        };
        sliding("convolution", R"("type": "conv1d", "filters": 4, "kernel": 4, "padding": "same")");
        sliding("global maximum", R"("type": "tanh")", "global_max_pool1d");
        sliding("strided", R"("type": "conv1d", "filters": 4, "stride": 2, "padding": 1)");
        sliding("strided, same", R"("type": "conv1d", "filters": 4, "stride": 2, "padding": "same")");
        sliding("causal", R"("type": "conv1d", "filters": 4, "dilation": 2, "padding": "causal")");
        sliding("full", R"("type": "conv1d", "filters": 4, "padding": "full")");
        sliding("maximum", R"("type": "max_pool1d", "size": 3, "stride": 2, "padding": 1)");
        sliding("average", R"("type": "avg_pool1d", "size": 3, "stride": 1, "padding": "same")");
        sliding("causal average", R"("type": "avg_pool1d", "size": 2, "stride": 1, "padding": "causal")");
        sliding("batch norm", R"("type": "batch_norm")");
        sliding("group norm", R"("type": "group_norm", "groups": 2)");
        sliding("softmax over steps", R"("type": "softmax")");
        sliding("upsample", R"("type": "upsample")");
    }

    void paddingChangesNoAnswer() {
        QFETCH(QString, layers);
        const Model padded = modelOver(7, layers.toStdString(), SequenceInput());
        for (const int32_t length : {1, 3, 7}) {
            Samples samples = randomSamples(padded.schema, 1);
            samples.field(SequenceInput::lengthFeed(padded.schema.inputs[0])).values = Field::Indices{length};
            auto& values = std::get<Field::Reals>(samples.field("x").values);
            std::fill(values.begin() + length * kFeatures, values.end(), NAN);
            const Array answer = predict(padded, samples, {DeviceType::Cpu});

            values.resize(length * kFeatures);
            samples.field("x").width = length * kFeatures;
            const Model cut = modelOver(length, layers.toStdString(), ArrayInput());
            VERIFY_SOUND(checks::compare(answer, predict(cut, samples, {DeviceType::Cpu}), 1e-5));
        }
        const Scratch scratch;
        QCOMPARE_LT(exportModel({padded}, scratch / "model.onnx").difference.value(), 1e-5);
    }

    void aLongSequenceMakesASmallExport() {
        const Scratch scratch;
        for (const std::string cell : {"lstm", "gru"}) {
            const Json layer{{"name", "a"}, {"type", cell}, {"units", 16}};
            const Model model = modelOver(2000, layer.dump(), ArrayInput());
            for (const char* name : {"model.onnx", "model.c"}) {
                exportModel({model}, scratch / name);
                QCOMPARE_LT(std::filesystem::file_size(scratch / name), 100'000U);
            }
        }
    }
};

}  // namespace espalier::test

ESPALIER_TEST(SequencesTest)
#include "sequences_test.moc"
