// Probes, saliency, maps and the rate finder, judged by predictions and by finite differences.
#include "core/analysis/activation_maps.h"
#include "core/analysis/explanations.h"
#include "core/analysis/landscape.h"
#include "core/analysis/probes.h"
#include "core/analysis/rate_finder.h"
#include "core/analysis/shuffled_columns.h"
#include "core/analysis/some_rows.h"
#include "core/analysis/verdict.h"
#include "core/base/random.h"
#include "core/data/new_project.h"
#include "tests/support/data_support.h"
#include "tests/support/runs.h"

namespace espalier::test {
namespace {

Checkpoint trained(const Scratch& scratch, const Project& project) {
    train(project, scratch / "run");
    return loadCheckpoint(scratch / "run/best.h5");
}

int indexOf(const Model& model, const std::string& layer) {
    return static_cast<int>(model.project.find(layer) - model.project.network.data());
}

}  // namespace

class AnalysisTest : public QObject {
    Q_OBJECT
private slots:
    void shufflingAColumnsTermsEqualsShufflingTheColumn() {
        for (const std::string target : {"species", "height"}) {
            const Scratch scratch;
            const Checkpoint run = trained(scratch, plantsProject(scratch, target));
            const Samples rows = copyOf(datasetOf(run).samples, run.split.training);
            Rows donors = allRows(rows.count);
            RandomSequence(1).shuffle(donors);
            const auto quick = shuffledSums(run.model, rows, donors, {}),
                       plain = shuffledInputs(run.model, rows, donors, {});
            QVERIFY(quick != nullptr);
            for (const std::optional<size_t> column : std::vector<std::optional<size_t>>{{}, 0, 1, 2}) {
                const Numbers found = quick->outcomesWith(column).predicted,
                              wanted = plain->outcomesWith(column).predicted;
                QVERIFY(!wanted.empty() && found.size() == wanted.size());
                for (size_t index = 0; index < wanted.size(); ++index)
                    QCOMPARE_LT(std::abs(found[index] - wanted[index]), 1e-4 * (1 + std::abs(wanted[index])));
            }
        }
    }

    void predictionsInManyRunsAreThoseOfEachRowAlone() {
        const Scratch scratch;
        const Checkpoint run = trained(scratch, plantsProject(scratch));
        const Samples few = datasetOf(run).samples;
        Rows repeated(40'001);
        for (int32_t row = 0; row < std::ssize(repeated); ++row) repeated[row] = row % few.count;
        const Array once = predict(run.model, few, {});
        int64_t runs = 0, seen = 0;
        double largest = 0;
        predictInRuns(run.model, copyOf(few, repeated), {}, {}, [&](int32_t first, const Predictions& some) {
            ++runs;
            QCOMPARE(seen, first * some.shape[1]);
            for (const double value : some.values)
                largest = std::max(largest, std::abs(value - once.values[seen++ % std::ssize(once.values)]));
        });
        QVERIFY(runs > 1 && seen == std::ssize(repeated) * once.shape[1]);
        QCOMPARE_LT(largest, 1e-5);
    }

    void aProbeAgreesWithPredictionsAndFiniteDifferences() {
        const Scratch scratch;
        Project project =
            projectOf({}, R"({"name": "hidden", "type": "dense", "units": 4}, {"name": "act", "type": "relu"},
            {"name": "out", "type": "dense", "units": "auto"}, {"name": "loss", "type": "softmax_cross_entropy"})");
        project.data = plantsProject(scratch).data;
        Checkpoint run = trained(scratch, project);
        Model& model = run.model;
        const Dataset dataset = datasetOf(run);
        model.weights["hidden.bias"].values = {-100, 9, 9, 9};
        const Probe probe = probeLayers(model, dataset, {.layer = indexOf(model, "act"), .timed = true}, 1);
        QCOMPARE(probe.layers[indexOf(model, "act")].deadShare, 0.25);
        const Histogram seen(predict(model, copyOf(dataset.samples, run.split.training), {}, "act").values);
        QCOMPARE(probe.activations.counts, seen.counts);
        QCOMPARE_LT(std::abs(probe.layers[indexOf(model, "act")].activationSize -
                             std::hypot(seen.mean, seen.deviation)),
                    1e-4);
        QCOMPARE_GT(probe.layers[indexOf(model, "hidden")].timeShare, 0);

        Numbers squares;
        for (const char* name : {"out.weight", "out.bias"}) {
            for (float& weight : model.weights[name].values) {
                const auto lossAt = [&](float value) {
                    const float before = std::exchange(weight, value);
                    const double loss = evaluate(model, dataset.samples, run.split.training, {}).loss;
                    weight = before;
                    return loss;
                };
                squares.push_back(std::pow((lossAt(weight + 1e-3F) - lossAt(weight - 1e-3F)) / 2e-3, 2));
            }
        }
        QCOMPARE_LT(
            std::abs(probe.layers[indexOf(model, "out")].gradientSize / std::sqrt(Mean(squares).value) - 1),
            0.01);
    }

    void aConvolutionShowsItsFiltersAndTheMapsOfASample() {
        const Scratch scratch;
        const Checkpoint run = trained(scratch, stripesProject(scratch));
        const Dataset dataset = datasetOf(run);
        const Probe probe = probeLayers(run.model, dataset, {indexOf(run.model, "c/1"), 7}, 1);
        QVERIFY(probe.filters == run.model.weights.at("c/1.weight"));
        QVERIFY(probe.featureMaps ==
                predict(run.model, copyOf(dataset.samples, {7}), {DeviceType::Cpu, 1}, "c/1"));
    }

    void withNoConvolutionAMapIsTheSlopeOfTheTopClassesLead() {
        const Scratch scratch;
        Project project =
            projectOf({}, R"({"name": "flat", "type": "flatten"}, {"name": "hidden", "type": "dense"},
        {"name": "act", "type": "tanh"}, {"name": "out", "type": "dense", "units": "auto"},
        {"name": "loss", "type": "softmax_cross_entropy"})");
        project.data = dataAt(writeStripes(scratch));
        const Checkpoint run = trained(scratch, project);
        Samples sample = copyOf(datasetOf(run).samples, {4});
        const Array saliency = activationMaps(run.model, sample, {0}, {}).front();
        auto& pixels =
            std::get<Field::Reals>(std::ranges::find(sample.fields, kMainInput, &Field::name)->values);
        const auto lead = [&] {
            const std::vector<float> scores =
                predict(run.model, sample, {DeviceType::Reference}, "out").values;
            return std::ranges::max(scores) - (scores[0] + scores[1] + scores[2]) / 3;
        };
        const double usual = lead();
        int agreeing = 0;
        for (size_t index = 0; index < pixels.size(); ++index) {
            pixels[index] += 1e-3F;
            agreeing += std::abs(std::abs(lead() - usual) / 1e-3 - saliency.values[index]) < 2e-3 ? 1 : 0;
            pixels[index] -= 1e-3F;
        }
        QCOMPARE(agreeing, 64);
        QCOMPARE_GT(std::ranges::max(saliency.values), 0.1F);
    }

    void theMapOfTwoInputsIsInTheirOwnUnitsAndTheRightWayUp() {
        const Scratch scratch;
        std::string text = "east,north,side\n";
        for (int row = 0; row < 400; ++row)
            text += fmt::format("{},{},{}\n", 1000 + row % 20, row / 20 - 50, row / 20 < 5 ? "low" : "top");
        const DataSpec spec = dataAt(scratch.write("field.csv", text));
        const Checkpoint run = trained(scratch, suggestProject(spec, loadDataset(spec)));
        const Landscape land = landscapeOf(run.model, datasetOf(run), {});
        QVERIFY(land.across.least < 1001 && land.across.most > 1018 && land.up.name == "north");
        for (int row = 0; row < land.up.cells; ++row) {
            const double north = std::lerp(land.up.least, land.up.most, row / (land.up.cells - 1.0));
            if (std::abs(north + 45.5) > 1)
                QCOMPARE(land.predicted[row * land.across.cells + 40], north > -45.5 ? 1 : 0);
        }
    }

    void theRateThatIsFoundTrainsWell() {
        const Scratch scratch;
        for (const char* optimizer : {"adamw", "sgd"}) {
            Project project = plantsProject(scratch);
            project.training = {.optimizer = {optimizer},
                                .settings = {{"learning_rate", 1e-6}, {"epochs", 100}}};
            project.training.settings["learning_rate"] =
                sweepRates(project, loadDataset(project.data), {}, {}).suggestion.value();
            train(project, scratch / optimizer);
            QCOMPARE_GT(loadCheckpoint(scratch / optimizer / "last.h5").progress.bestScore().metric, 0.9);
        }
    }

    void theMajorityIsShownBesideTheAccuracy() {
        const Scratch scratch;
        int row = 0;
        DataSpec spec = dataAt(scratch.write(
            "rare.csv", withColumn("sick", [&](int) { return row++ % 10 == 0 ? "yes" : "no"; })));
        spec.targets = {"sick"};
        const Checkpoint run = trained(scratch, suggestProject(spec, loadDataset(spec)));
        const Verdict verdict = assess(run.model, datasetOf(run), Part::Validation, {}).verdict;
        QCOMPARE_LT(std::abs(verdict.constant.score.value - 0.9), 0.02);
        QVERIFY(verdict.measure.weighsClasses && verdict.finding == Verdict::Finding::NoBetterThanConstant);
    }

    void aTrueZeroIsShownAsZero() {
        const Scratch scratch;
        DataSpec spec = dataAt(scratch.write("rain.csv", withColumn("rain", [](int row) {
                                                 return row % 2 == 0 ? "0" : fmt::format("{}.37", row);
                                             })));
        spec.targets = {"rain"};
        const Checkpoint run = trained(scratch, suggestProject(spec, loadDataset(spec)));
        const Outcomes outcomes = assess(run.model, datasetOf(run), Part::Validation, {}).outcomes;
        QVERIFY(std::ranges::count(outcomes.truth, 0) > 0);
        QVERIFY(std::ranges::all_of(outcomes.truth, [](double truth) { return truth == 0 || truth > 1; }));
    }

    void aTypedRowReadsAsOneInAFileAndFarValuesAreNamed() {
        const Scratch scratch;
        const Model model = trained(scratch, plantsProject(scratch)).model;
        const Samples filed =
            loadSamples(model.project.data, model.schema,
                        scratch.write("new.csv", "height,width,soil\n30.125,,clay\n75,4,loam\n"), false);
        VERIFY_SOUND(lacks(filed.notes.at(0).message, {"1 row", R"("height" is 75 on line 3)"}));
        for (const char* height : {"30.125", "30,1250"}) {
            const Samples typed = typedSample(model.project.data, model.schema, {height, "", "Clay"});
            QVERIFY(typed.notes.empty());
            QVERIFY(predict(model, typed, {}) == predict(model, copyOf(filed, {0}), {}));
        }
        VERIFY_ERROR(typedSample(model.project.data, model.schema, {"tall", "", ""}), "height", "tall");
    }
};

}  // namespace espalier::test

ESPALIER_TEST(AnalysisTest)
#include "analysis_test.moc"
