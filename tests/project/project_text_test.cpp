// The project file: what it keeps, and what it says about mistakes.
#include "core/project/format/project_text.h"

#include "core/data/io/files.h"
#include "tests/support/support.h"

namespace espalier::test {
namespace {

constexpr const char* kText = R"({
  "format": "espalier-project",
  "version": 1,
  "data": {"kind": "table", "path": "plants.csv", "target": "species", "columns": {"soil": {"role": "ignored"}}, "split": {"seed": 4, "group": "plot"}},
  "network": [
    {"name": "x", "type": "input"},
    {"name": "a", "type": "dense", "units": 8},
    {"name": "b", "type": "dense", "from": ["x"], "share": "a"},
    {"name": "sum", "type": "add", "from": ["a", "b"]},
    {"name": "loose", "type": "conv2d", "from": [], "kernel": [3, 5], "padding": "same"}
  ],
  "output": "sum",
  "training": {"optimizer": {"type": "sgd", "momentum": 0.9}, "schedule": {"type": "cosine"}, "learning_rate": 0.01},
  "layout": {
    "a": [10.0, -20.0]
  }
}
)";

Project edited(std::string_view from, std::string_view to) {
    return parseProject(replaced(kText, from, to), "/home/work");
}

}  // namespace

class ProjectTextTest : public QObject {
    Q_OBJECT
private slots:
    void readsAndWritesTheSameText() {
        const Project project = parseProject(kText, "/home/work");
        QCOMPARE(project.data.path, "/home/work/plants.csv");
        QCOMPARE(project.network[1].from, std::vector<std::string>{"x"});
        QCOMPARE(formatProject(project, "/home/work").c_str(), kText);
    }

    void findsItsDataWhenSavedElsewhere() {
        const Scratch scratch;
        const Project project = parseProject(kText, scratch / "here");
        for (const std::string name : {"there/p.espalier", "far/down/below/p.espalier"}) {
            saveProject(project, scratch.write(name, "old"));
            QVERIFY(loadProject(scratch / name) == project);
        }
    }

    void namesAnUnknownKeyAndTheNearestKnownOne() {
        VERIFY_ERROR(edited("units", "unit"), R"(layer "a")", R"("unit" is unknown)",
                     R"(Did you mean "units"?)");
        VERIFY_ERROR(edited("learning_rate", "learningrate"), "training", R"("learning_rate"?)");
        VERIFY_ERROR(edited("momentum", "momentun"), "training: optimizer", R"("momentum"?)");
        VERIFY_ERROR(edited(R"("seed")", R"("sead")"), "data: split", R"("seed"?)");
        VERIFY_ERROR(edited("network", "netwrk"), R"("network"?)");
        VERIFY_ERROR(edited("conv2d", "Conv2D"), R"(layer "loose")", R"("conv2d"?)");
    }

    void saysWhatIsAllowed() {
        VERIFY_ERROR(edited(": 8", ": 0"), R"(layer "a")", "units must be a whole number from 1", "but is 0");
        VERIFY_ERROR(edited(": 8", ": 2.5"), "whole number");
        VERIFY_ERROR(edited("[3, 5]", "[3, 5, 7]"), "kernel", "two for height and width");
        VERIFY_ERROR(edited(R"("loose")", R"("a.b")"), "no dots");
        VERIFY_ERROR(edited(R"("loose")", R"("a")"), "two layers have this name");
    }

    void refusesWhatIsNoProject() {
        VERIFY_ERROR(edited(R"("version": 1)", R"("version": 3)"), "version 3", "newer Espalier");
        VERIFY_ERROR(edited(R"("units": 8)", R"("units": 8, "units": 9)"), "twice");
        VERIFY_ERROR(parseProject(std::string(kText, 200), {}), "not valid JSON", "line 4");
        VERIFY_ERROR(parseProject("[1, 2]", {}), "not an Espalier project");
        VERIFY_ERROR(parseProject(std::string(1'000'000, '['), {}), "nested");
    }

    void overridesAnyKey() {
        const Project project = parseProject(kText, {},
                                             {"training.epochs=5", "network.a.units=auto",
                                              "data.split.test=0.25", "training.optimizer=adamw"});
        QCOMPARE(project.training.options().integer("epochs"), 5);
        QCOMPARE(toText(project.network[1].settings.at("units")), "auto");
        QCOMPARE(project.data.splitOptions().number("test"), 0.25);
        QCOMPARE(project.training.optimizer.type, "adamw");
        VERIFY_ERROR(parseProject(kText, {}, {"network.sun.units=3"}), R"("sum"?)");
        VERIFY_ERROR(parseProject(kText, {}, {"training.epoch=3"}), R"("epochs"?)");
    }
};

}  // namespace espalier::test

ESPALIER_TEST(ProjectTextTest)
#include "project_text_test.moc"
