// Each warning, and each fix: it is offered for its problem, and leaves none.
#include "core/project/edits/fixes.h"

#include <fmt/ranges.h>

#include "tests/support/support.h"

namespace espalier::test {
namespace {

constexpr const char* kLoss = R"({"name": "loss", "type": "softmax_cross_entropy"})";
constexpr const char* kOut = R"({"name": "out", "type": "dense", "units": "auto"})";

}  // namespace

class FixesTest : public QObject {
    Q_OBJECT
private slots:
    void aFixLeavesNoProblem_data() {
        QTest::addColumn<Names>("layers");
        QTest::addColumn<Shape>("sample");
        QTest::addColumn<QString>("fix");
        const auto row = [](const char* name, const Names& layers, const Shape& sample, const char* fix) {
            QTest::newRow(name) << layers << sample << fix;
        };
        const auto joined = [](const std::string& branch) {
            return Names{branch, R"({"name": "sum", "type": "add", "from": ["x", "branch"]})",
                         R"({"name": "flat", "type": "flatten"})", kOut, kLoss};
        };
        row("dense on an image", {kOut, kLoss}, {2, 4, 4}, "Insert a flatten");
        row("wrong width", {R"({"name": "out", "type": "dense"})", kLoss}, {4},
            "Match the output to the target");
        row("no head", {R"({"name": "a", "type": "conv2d"})", kLoss}, {2, 4, 4},
            "Match the output to the target");
        row("wrong loss", {kOut, R"({"name": "loss", "type": "huber"})"}, {4}, "Use softmax_cross_entropy");
        row("no loss", {kOut}, {4}, "Add a loss");
        row("only a body", {R"({"name": "a", "type": "conv2d"})"}, {2, 4, 4}, "Add an output and a loss");
        row("other channels", joined(R"({"name": "branch", "type": "conv2d", "padding": "same"})"), {2, 7, 7},
            "Add a 1×1 convolution to the skip");
        row("other size", joined(R"({"name": "branch", "type": "conv2d", "padding": "same", "stride": 2})"),
            {2, 7, 8}, "Add a 1×1 convolution to the skip");
        row("a signal", joined(R"({"name": "branch", "type": "conv1d", "padding": "same"})"), {2, 7},
            "Add a 1×1 convolution to the skip");
        row("no padding", joined(R"({"name": "branch", "type": "conv2d", "filters": 2})"), {2, 7, 7},
            "Pad the convolutions to keep their size");
        row("other units", joined(R"({"name": "branch", "type": "dense"})"), {4},
            "Add a dense layer to the skip");
        row("softmax twice", {kOut, R"({"name": "p", "type": "softmax"})", kLoss}, {4}, "Remove the softmax");
        row("two dense",
            {R"({"name": "a", "type": "dense"})", R"({"name": "b", "type": "dropout"})", kOut, kLoss}, {4},
            "Insert a relu");
        row("bypassed activation",
            {R"({"name": "a", "type": "dense"})", R"({"name": "b", "type": "relu", "bypass": true})", kOut,
             kLoss},
            {4}, "Insert a relu");
        row("idle", {kOut, kLoss, R"({"name": "a", "type": "relu", "from": ["x"]})"}, {4}, "Delete it");
    }

    void aFixLeavesNoProblem() {
        QFETCH(Names, layers);
        QFETCH(Shape, sample);
        QFETCH(QString, fix);
        const Schema schema = schemaFor(sample);
        Project project = projectOf({}, fmt::format("{}", fmt::join(layers, ", ")));
        const LoweredNetwork network = lowerNetwork(project, schema, Mode::Training);
        QCOMPARE(network.problems.size(), 1U);
        const Fix offered = fixesFor(network.problems.front(), network, schema.target).at(0);
        QCOMPARE(offered.title, fix.toStdString());
        offered.apply(Scope(project, offered.path));
        for (const Problem& left : lowerNetwork(project, schema, Mode::Training).problems)
            QFAIL(left.message.c_str());
    }

    void theLossReplacesAFinalActivation_data() {
        QTest::addColumn<Names>("layers");
        QTest::addColumn<TargetSchema>("target");
        QTest::addColumn<QString>("types");
        const auto row = [](const char* name, int units, const char* activation, const TargetSchema& target,
                            const char* types, const Names& more = {}) {
            Names layers{fmt::format(R"({{"name": "out", "type": "dense", "units": {}}})", units),
                         fmt::format(R"({{"name": "p", "type": "{}"}})", activation)};
            layers.insert(layers.end(), more.begin(), more.end());
            QTest::newRow(name) << layers << target << types;
        };
        const TargetSchema two = TargetSchema::ofClasses({"a", "b"}),
                           three = TargetSchema::ofClasses({"a", "b", "c"});
        const char* const usual = "input dense softmax_cross_entropy";
        row("softmax", 3, "softmax", three, usual);
        row("log-softmax", 3, "log_softmax", three, usual);
        row("a sigmoid for each class", 3, "sigmoid", three, usual);
        row("another width", 10, "softmax", three, usual);
        row("another width, with a loss", 10, "softmax", three, usual, {kLoss});
        row("one sigmoid", 1, "sigmoid", two, "input dense binary_cross_entropy");
        row("labels", 4, "sigmoid", {.shape = {4}}, "input dense binary_cross_entropy");
        row("a standardised number", 1, "sigmoid", {.shape = {1}, .columns = {{.origin = 5}}},
            "input dense mean_squared_error");
        row("a hidden sigmoid", 8, "sigmoid", three, "input dense sigmoid dense softmax_cross_entropy");
        row("a bypassed layer after it", 3, "softmax", three, "input dense relu softmax_cross_entropy",
            {R"({"name": "off", "type": "relu", "bypass": true})"});
    }

    void theLossReplacesAFinalActivation() {
        QFETCH(Names, layers);
        QFETCH(TargetSchema, target);
        QFETCH(QString, types);
        Schema schema = schemaFor({4});
        schema.target = target;
        Project project = projectOf({}, fmt::format("{}", fmt::join(layers, ", ")));
        const LoweredNetwork network = lowerNetwork(project, schema, Mode::Training);
        const Fix offered = fixesFor(network.problems.front(), network, target).at(0);
        offered.apply(Scope(project, offered.path));
        Names found;
        for (const Layer& layer : project.network) found.push_back(layer.type);
        QCOMPARE(fmt::format("{}", fmt::join(found, " ")), types.toStdString());
        QVERIFY(lowerNetwork(project, schema, Mode::Training).problems.empty());
    }
};

}  // namespace espalier::test

ESPALIER_TEST(FixesTest)
#include "fixes_test.moc"
