// Improve: which designs it makes, and whether they are better.
#include "core/sweep/improvement.h"

#include "core/data/new_project.h"
#include "core/project/network/lowering.h"
#include "core/project/templates.h"
#include "core/train/run_record.h"
#include "tests/support/runs.h"

namespace espalier::test {
namespace {

Project fromTemplate(const Schema& schema, const std::string& name) {
    Project project{.data = {.kind = "arrays"}};
    applyTemplate(project, {schema, 1000}, name);
    return project;
}

int64_t unitsOf(const Project& project, const std::string& layer) {
    return std::get<int64_t>(project.find(layer)->settings.at("units"));
}

}  // namespace

class ImprovementTest : public QObject {
    Q_OBJECT
private slots:
    void everyTemplateCanBeWidenedAndNoneDrawsAWarning() {
        for (const Shape& shape : {Shape{2}, Shape{12}, Shape{3, 16, 16}}) {
            const Schema schema = schemaFor(shape);
            for (const Template& known : templateCatalogue()) {
                if (!known.suits({schema, 1000})) continue;
                const Project project = fromTemplate(schema, known.type);
                const LoweredNetwork before = lowerNetwork(project, schema, Mode::Training);
                VERIFY_SOUND(before.problems.empty() ? ""
                                                     : known.type + ": " + before.problems.front().message);
                const DesignSpace space(project, schema);
                QVERIFY(space.projectOf({}) == project);
                const LoweredNetwork wider =
                    lowerNetwork(space.projectOf({.widthPower = 1}), schema, Mode::Training);
                QVERIFY2(wider.problems.empty() &&
                             (wider.parameters() > before.parameters()) == (known.type != "linear"),
                         known.type.c_str());
            }
        }
    }

    void depthAddsWholeStagesAndACodeKeepsItsWidth() {
        const Schema schema = schemaFor({12});
        const Project mlp = fromTemplate(schema, "mlp");
        for (const int depth : {-1, 2}) {
            const Project changed = DesignSpace(mlp, schema).projectOf({.depth = depth});
            QCOMPARE(std::ssize(changed.network), std::ssize(mlp.network) + 2 * int64_t{depth});
            QVERIFY(lowerNetwork(changed, schema, Mode::Training).problems.empty());
        }
        const Project autoencoder = fromTemplate(schema, "autoencoder");
        const Project wider = DesignSpace(autoencoder, schema).projectOf({.widthPower = 1});
        QCOMPARE(unitsOf(wider, "code"), unitsOf(autoencoder, "code"));
        QCOMPARE(unitsOf(wider, "encoder"), 2 * unitsOf(autoencoder, "encoder"));
    }

    void aRealRunOfTheBestDesignSolvesTheSpiralsAndTheTestSetIsNotRead() {
        const Scratch scratch;
        Dataset dataset = loadDataset(dataAt("toy:spirals"));
        Project project = suggestProject(dataAt("toy:spirals"), dataset);
        for (Layer& layer : project.network) {
            if (layer.name.starts_with("dense")) layer.settings["units"] = 4;
        }
        project.training.settings["learning_rate"] = 0.0001;
        dataset.binding.split.test = {INT32_MAX};
        // By count, not by time, so that a slow machine finds the same.
        std::atomic<size_t> tried = 0;
        const Improvement found = improve(
            project, dataset, {DeviceType::Cpu, 1}, 60,
            {[&] { return tried >= 12; }, [&](const Improvement& now) { tried = now.designs.size(); }});
        const std::vector<Design> best = found.bestForEachSize();
        QVERIFY(best.front().lead == Lead::Ahead);
        QCOMPARE(std::ranges::count(best, 1, &Design::number), 1);
        train(found.projectOf(best.front()), scratch / "run");
        QCOMPARE_GE(scoreOnTestSet(loadCheckpoint(scratch / "run/best.h5"), {}).metric, 0.95);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(ImprovementTest)
#include "improvement_test.moc"
