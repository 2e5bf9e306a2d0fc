// Blocks, bypassed layers and costs, judged against the same networks written out by hand.
#include "core/project/edits/grouping.h"
#include "core/project/edits/layers.h"
#include "core/project/edits/settings.h"
#include "core/project/format/project_text.h"
#include "core/project/network/costs.h"
#include "core/project/network/expansion.h"
#include "core/project/network/programs.h"
#include "core/project/templates.h"
#include "tests/support/support.h"

namespace espalier::test {
namespace {

constexpr const char* kUnit =
    R"("unit": {"settings": {"width": 4}, "network": [{"name": "in", "type": "input"},
    {"name": "fc", "type": "dense", "units": "$width"}, {"name": "act", "type": "tanh"}, {"name": "sum", "type": "add", "from": ["act", "in"]}]})";

Project withBlocks(const std::string& blocks, const std::string& layers, const Names& overrides = {}) {
    return parseProject(
        fmt::format(
            R"({{"format": "espalier-project", "version": 1, "data": {{"kind": "toy"}}, "blocks": {{{}}},
        "network": [{{"name": "x", "type": "input"}}, {}, {{"name": "out", "type": "dense", "units": "auto"}},
        {{"name": "loss", "type": "softmax_cross_entropy"}}]}})",
            blocks, layers),
        {}, overrides);
}

Project withUnits(const std::string& layers, const Names& overrides = {}) {
    return withBlocks(kUnit, layers, overrides);
}

/// Whether the two predict by the same operations on parameters of the same shapes, whatever their names.
bool computeAlike(const Project& one, const Project& other) {
    const Program a = predictionProgram(one, schemaFor({4})), b = predictionProgram(other, schemaFor({4}));
    if (a.graph->size() != b.graph->size()) return false;
    for (NodeId id = 0; id < a.graph->size(); ++id) {
        const Node &left = (*a.graph)[id], &right = (*b.graph)[id];
        const bool areStates = left.as<op::State>() != nullptr && right.as<op::State>() != nullptr;
        if (left.inputs != right.inputs || left.shape != right.shape || (!areStates && left.op != right.op))
            return false;
    }
    return true;
}

Names parametersOf(const Project& project) {
    Names names;
    for (const auto& [name, gradient] : trainingProgram(project, schemaFor({4})).gradients)
        names.push_back(name);
    return names;
}

constexpr const char* kTwice = R"({"name": "stage", "type": "block", "block": "unit", "repeat": 2})";
constexpr const char* kWrittenOut =
    R"({"name": "a", "type": "dense", "units": 4}, {"name": "b", "type": "tanh"}, {"name": "c", "type": "add", "from": ["b", "x"]},
    {"name": "d", "type": "dense", "units": 4}, {"name": "e", "type": "tanh"}, {"name": "f", "type": "add", "from": ["e", "c"]})";

}  // namespace

class BlocksTest : public QObject {
    Q_OBJECT
private slots:
    void aRepeatedBlockIsItsLayersWrittenOut() {
        QVERIFY(computeAlike(withUnits(kTwice), withUnits(kWrittenOut)));
        QVERIFY(!computeAlike(withUnits(kTwice, {"network.stage.repeat=3"}), withUnits(kWrittenOut)));
        QCOMPARE(parametersOf(withUnits(kTwice)),
                 (Names{"out.bias", "out.weight", "stage.0.fc.bias", "stage.0.fc.weight", "stage.1.fc.bias",
                        "stage.1.fc.weight"}));
        QCOMPARE(parametersOf(withUnits(kTwice, {"network.stage.frozen=true"})),
                 (Names{"out.bias", "out.weight"}));
    }

    void groupingAndUngroupingChangeNoComputation() {
        const Project flat = withBlocks({}, kWrittenOut);
        Project project = flat;
        const std::string inner = groupLayers(project, {"d", "e", "f"}, "inner");
        const std::string outer = groupLayers(project, {"x", "a", "b", "c", inner}, "outer");
        QCOMPARE(project.network.size(), 4U);
        QVERIFY(computeAlike(project, flat));
        const Project nested = project;
        ungroup(project, ungroup(project, outer).back());
        tidyBlocks(project, nested);
        QVERIFY(project == flat);

        project = withUnits(kTwice);
        ungroup(project, "stage");
        QVERIFY(computeAlike(project, flat));
    }

    void groupsThatAreNoBlockSayWhy() {
        Project project = withBlocks({}, kWrittenOut);
        VERIFY_ERROR(groupLayers(project, {"c", "d"}, "two"), "one output", R"("c" and "d")");
        VERIFY_ERROR(groupLayers(project, {"x"}, "none"), "Inputs and losses stay outside");
        project = withUnits(kTwice);
        VERIFY_ERROR(addLayers(Scope(project, {"stage"}), fragmentOfBlock("unit", project.blocks)),
                     "would hold itself");
    }

    void aSettingPassesDownThroughNestedBlocks() {
        const std::string outer =
            R"("outer": {"settings": {"n": 1}, "network": [{"name": "in", "type": "input"},
            {"name": "inner", "type": "block", "block": "unit", "repeat": "$n"}]}, )";
        const Project project =
            withBlocks(outer + kUnit, R"({"name": "s", "type": "block", "block": "outer", "n": 2})");
        QVERIFY(computeAlike(project, withUnits(kWrittenOut)));
        QCOMPARE(parametersOf(project).back(), "s.0.inner.1.fc.weight");
        QVERIFY(parseProject(formatProject(project), {}) == project);
    }

    void twoUsesOfABlockMayShareParameters() {
        Project project =
            withUnits(std::string(kTwice) +
                      R"(, {"name": "again", "type": "block", "block": "unit", "share": "stage"})");
        QCOMPARE(parametersOf(project), parametersOf(withUnits(kTwice)));
        setBypass(project, "stage", true);
        QVERIFY(computeAlike(project, withUnits(kTwice)));
    }

    void aBypassedLayerIsNotThere() {
        QVERIFY(computeAlike(
            withUnits(R"({"name": "a", "type": "relu"}, {"name": "b", "type": "dense", "bypass": true})"),
            withUnits(R"({"name": "a", "type": "relu"})")));
        VERIFY_ERROR(parametersOf(withUnits(kTwice, {"network.loss.bypass=true"})), "no loss");
    }

    void aPastedBlockThatDiffersGetsAnotherName() {
        Project project = withUnits(kTwice);
        addLayers(project, fragmentOfBlock("unit", project.blocks), {"stage"});
        QCOMPARE(project.blocks.size(), 1U);
        const Blocks other = withUnits(kTwice, {"blocks.unit.network.act.type=relu"}).blocks;
        QCOMPARE(project.find(addLayers(project, fragmentOfBlock("unit", other), {"stage"}).front())->block,
                 "unit2");
        QCOMPARE(project.blocks.at("unit").find("act")->type, "tanh");
    }

    void faultyBlocksNameTheCause() {
        VERIFY_ERROR(withUnits(kTwice, {"network.stage.block=unt"}), R"(Did you mean "unit"?)");
        VERIFY_ERROR(withUnits(kTwice, {"network.stage.width=0"}), "width must be a whole number from 1");
        VERIFY_ERROR(withUnits(kTwice, {"network.stage.widht=3"}), R"(Did you mean "width"?)");
        VERIFY_ERROR(withUnits(kTwice, {"blocks.unit.settings.idle=3"}), "no layer uses its setting");
        VERIFY_ERROR(withUnits(kTwice, {"blocks.unit.network.fc.units=$depth"}), R"(no setting "depth")");
        VERIFY_ERROR(
            withBlocks(R"("unit": {"network": [{"name": "me", "type": "block", "block": "unit"}]})", kTwice),
            "would hold itself");
        VERIFY_ERROR(parametersOf(withUnits(kTwice, {"network.stage.width=5"})), R"(add "stage.0.sum")",
                     "[5]");
    }

    void blocksPastTheLimitsAreRefused() {
        std::string blocks = kUnit, held = "unit";
        for (int level = 2; level <= 9; ++level) {
            blocks += fmt::format(
                R"(, "b{}": {{"network": [{{"name": "in", "type": "input"}}, {{"name": "u", "type": "block", "block": "{}", "repeat": 10000}}]}})",
                level, held);
            held = fmt::format("b{}", level);
            const std::string use =
                fmt::format(R"({{"name": "s", "type": "block", "block": "{}", "repeat": 9}})", held);
            if (level == 8) VERIFY_ERROR(parametersOf(withBlocks(blocks, use)), "limit of 100,000 layers");
            if (level == 9) VERIFY_ERROR(withBlocks(blocks, use), "limit of 8 deep");
        }
    }

    void resnet18TakesThePublishedArithmetic() {
        Schema schema = schemaFor({3, 224, 224});
        schema.target = TargetSchema::ofClasses(Names(1000));
        Project project;
        applyTemplate(project, {schema, 1000}, "resnet18");
        const Program training = trainingProgram(project, schema);
        Cost total;
        for (const Cost& cost : costsOfLayers(lowerNetwork(project, schema, Mode::Training), 1, &training))
            total += cost;
        QCOMPARE(std::round(total.multiplyAdds / 1e6), 1814);  // As torchvision states it.
        // Weights, two moments and gradients, at the least.
        QCOMPARE_GT(Device().cpu().plan(training, 1).bytes(), 16.0 * static_cast<double>(total.parameters));
    }
};

}  // namespace espalier::test

ESPALIER_TEST(BlocksTest)
#include "blocks_test.moc"
