// Shapes and faults of whole networks, and the edits that keep their wiring whole.
#include "core/project/edits/layers.h"
#include "core/project/network/programs.h"
#include "tests/support/support.h"

namespace espalier::test {
namespace {

constexpr const char* kHead =
    R"({"name": "out", "type": "dense", "units": "auto"}, {"name": "loss", "type": "softmax_cross_entropy"})";

Project withHead(const std::string& layers, const std::string& training = "{}") {
    return projectOf({}, layers + ", " + kHead, training);
}

void build(const Project& project, const Shape& sample = {4}) { trainingProgram(project, schemaFor(sample)); }

}  // namespace

class NetworkTest : public QObject {
    Q_OBJECT
private slots:
    void layersMayBeListedInAnyOrder() {
        const Project project = withHead(R"({"name": "sum", "type": "add", "from": ["a", "b"]},
            {"name": "b", "type": "dense", "from": ["x"], "share": "a"}, {"name": "a", "type": "dense", "from": ["x"], "units": 6},
            {"name": "act", "type": "relu", "from": ["sum"]})");
        const LoweredNetwork network = lowerNetwork(project, schemaFor({4}), Mode::Training);
        QVERIFY(network.problems.empty());
        QCOMPARE(network.layers[1].output.shape(), (Shape{kBatch, 6}));
        QCOMPARE(network.layers[2].parameters + network.layers[3].parameters, 4 * 6 + 6);
    }

    void aMismatchBlamesOneLayerAndNamesBothShapes() {
        const Project project = withHead(R"({"name": "a", "type": "conv2d", "filters": 8, "padding": "same"},
                                            {"name": "skip", "type": "add", "from": ["a", "x"]})");
        VERIFY_ERROR(build(project, {3, 5, 5}), R"(add "skip")", R"("a" gives [8, 5, 5])",
                     R"("x" gives [3, 5, 5])", "1×1 convolution");
        QCOMPARE(lowerNetwork(project, schemaFor({3, 5, 5}), Mode::Training).problems.size(), 1);
    }

    void faultsNameThePlaceAndTheWayOut() {
        VERIFY_ERROR(
            build(withHead(R"({"name": "a", "type": "relu", "from": ["b"]}, {"name": "b", "type": "tanh"})")),
            "cycle", R"("a" and "b")");
        VERIFY_ERROR(build(withHead(R"({"name": "a", "type": "relu", "from": ["X"]})")), R"(relu "a")",
                     R"(Did you mean "x"?)");
        VERIFY_ERROR(build(withHead(R"({"name": "a", "type": "relu"})"), {1, 4, 4}), R"(dense "out")",
                     "flatten");
        VERIFY_ERROR(build(withHead(R"({"name": "a", "type": "conv2d", "kernel": 5})"), {1, 4, 4}),
                     R"(conv2d "a")", "at most 4");
        VERIFY_ERROR(build(withHead(R"({"name": "a", "type": "max_pool2d"})")), "needs an image");
        VERIFY_ERROR(build(withHead(R"({"name": "a", "type": "batch_norm"})", R"({"batch_size": 1})")),
                     "Raise the batch size");
        VERIFY_ERROR(build(projectOf({}, R"({"name": "a", "type": "relu"})")), "no loss",
                     "softmax_cross_entropy");
        VERIFY_ERROR(build(projectOf({}, R"({"name": "l", "type": "softmax_cross_entropy"})")), "3 classes",
                     "[4]", "auto");
        VERIFY_ERROR(build(projectOf({}, R"({"name": "l", "type": "mean_squared_error"})")),
                     "softmax_cross_entropy");
    }

    void badSettingsNameWhatIsAllowed() {
        VERIFY_ERROR(build(withHead(R"({"name": "a", "type": "attention", "heads": 4})"), {5, 6}),
                     R"(attention "a")", "[1, 2, 3, 6]");
        VERIFY_ERROR(build(withHead(R"({"name": "a", "type": "conv1d", "groups": 2})"), {3, 6}),
                     R"(conv1d "a")", "3 input channels");
        VERIFY_ERROR(build(withHead(R"({"name": "a", "type": "softmax", "axis": 1})")), R"(softmax "a")",
                     "from -1 to 0");
        VERIFY_ERROR(build(withHead(R"({"name": "a", "type": "reshape", "shape": [3, -1]})")),
                     R"(reshape "a")", "4 values");
        VERIFY_ERROR(build(withHead(R"({"name": "a", "type": "slice", "start": 3, "stop": 1})")),
                     R"(slice "a")", "selects nothing");
        VERIFY_ERROR(build(withHead(R"({"name": "a", "type": "pad", "mode": "reflect", "before": 4})")),
                     R"(pad "a")", "at most 3");
    }

    void aBatchReductionMayLeadToALossOnly() {
        const std::string centre = R"({"name": "centre", "type": "mean", "from": ["x"], "axis": "batch"})";
        VERIFY_ERROR(build(withHead(centre)), R"(mean "centre")", "mixes the samples");
        const Project penalised = projectOf(
            {}, fmt::format(R"({}, {}, {{"name": "penalty", "type": "mean_loss"}})", kHead, centre));
        QVERIFY(lowerNetwork(penalised, schemaFor({4}), Mode::Training).problems.empty());
    }

    void aSoftmaxAsTheOutputIsNotAppliedTwice() {
        Project project =
            projectOf({}, std::string(kHead) + R"(, {"name": "shares", "type": "softmax", "from": ["out"]})");
        project.output = "shares";
        const LoweredNetwork network = lowerNetwork(project, schemaFor({4}), Mode::Inference);
        QCOMPARE(classificationTask().prediction(network.head().output, network.head().target).id,
                 network.layers.back().output.id);
    }

    void aNetworkTooLargeIsRefusedWithItsSize() {
        VERIFY_ERROR(
            build(withHead(
                R"({"name": "a", "type": "dense", "units": 10000000}, {"name": "b", "type": "dense", "units": 1000000})")),
            "GB of memory");
    }

    void anUnusedBranchBlocksNothing() {
        const Project project =
            withHead(R"({"name": "idle", "type": "dense"}, {"name": "act", "type": "relu", "from": ["x"]})");
        const Program program = trainingProgram(project, schemaFor({4}));
        QVERIFY(program.assignments.contains("out.weight") && !program.assignments.contains("idle.weight"));
        VERIFY_SOUND(lacks(lowerNetwork(project, schemaFor({4}), Mode::Training).problems.at(0).message,
                           {"idle", "reaches no loss"}));
    }

    void insertingAndRemovingKeepAChainWhole() {
        const Project before = withHead(R"({"name": "a", "type": "dense"})");
        Project project = before;
        const std::string added = addLayers(project, fragmentOf("relu"), {"a"}).front();
        QCOMPARE(project.find("out")->from, Names{added});
        renameLayer(project, added, "act");
        QCOMPARE(project.find("out")->from, Names{"act"});
        removeLayers(project, {"act"});
        QVERIFY(project == before);
    }

    void removingAnOwnerHandsItsParametersOn() {
        Project project = withHead(
            R"({"name": "a", "type": "dense", "units": 4}, {"name": "b", "type": "dense", "share": "a"},
                                      {"name": "c", "type": "dense", "share": "a"})");
        removeLayers(project, {"a"});
        QCOMPARE(project.find("c")->share, "b");
        QCOMPARE(trainingProgram(project, schemaFor({4})).states.at("b.weight").shape, (Shape{4, 4}));
    }

    void wiringTheInputToALossMakesAnAutoencoder() {
        Project project = projectOf(
            {}, R"({"name": "out", "type": "dense", "units": 4}, {"name": "loss", "type": "huber"})");
        espalier::connect(project, {"x", "loss"});
        QCOMPARE(project.find("loss")->from, (Names{"out", "x"}));
        QVERIFY(!modelSchema(project, schemaFor({4})).target.isUsed());
        QVERIFY(lowerNetwork(project, schemaFor({4}), Mode::Training).problems.empty());
    }

    void refusedEditsSayWhy() {
        Project project = withHead(R"({"name": "a", "type": "dense"})");
        VERIFY_ERROR(espalier::connect(project, {"out", "a"}), "cycle");
        VERIFY_ERROR(espalier::connect(project, {"a", "x"}), "reads no other layer");
        VERIFY_ERROR(renameLayer(project, "a", "out"), "another layer");
        VERIFY_ERROR(addLayers(project, fragmentOf("relu"), {"loss"}), "is a loss");
    }
};

}  // namespace espalier::test

ESPALIER_TEST(NetworkTest)
#include "network_test.moc"
