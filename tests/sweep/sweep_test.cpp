// Sweeps: what is tried, what is dropped, folds, and going on after a stop.
#include "core/sweep/sweep.h"

#include <set>

#include "core/data/io/files.h"
#include "core/data/new_project.h"
#include "core/project/edits/layers.h"
#include "core/project/format/project_text.h"
#include "core/project/format/sweep_text.h"
#include "core/sweep/trials.h"
#include "core/train/run_record.h"
#include "tests/support/runs.h"

namespace espalier::test {
namespace {

using State = Trial::State;

Project withSweep(const Project& project, const std::string& sweep, Names more = {}) {
    more.push_back("sweep=" + sweep);
    return parseProject(formatProject(project), {}, more);
}

SweepResults swept(
    const Project& project, const Path& folder, std::function<bool()> mustStop = [] { return false; }) {
    return runSweep(project, folder, {DeviceType::Cpu, 2}, {std::move(mustStop), [](const SweepResults&) {}});
}

constexpr const char* kRates =
    R"({"trials": 12, "vary": {"training.learning_rate": {"from": 1e-7, "to": 0.03}}})";

}  // namespace

class SweepTest : public QObject {
    Q_OBJECT
private slots:
    void trialsWithOtherWindowsAreJudgedOnTheSameSamples() {
        const Scratch scratch;
        std::string text = "level\n";
        for (int row = 0; row < 600; ++row)
            text += fmt::format("{:.3f}\n", std::sin(row * 0.7) + std::sin(row * 0.11));
        DataSpec spec = dataAt(scratch.write("series.csv", text));
        spec.settings["window"] = 8;
        const Project project = withSweep(suggestProject(spec, loadDataset(spec)),
                                          R"({"vary": {"data.window": [2, 40]}})", {"training.epochs=2"});
        QVERIFY(swept(project, scratch / "s").finished);
        const Checkpoint narrow = loadCheckpoint(scratch / "s/trial-1/best.h5"),
                         wide = loadCheckpoint(scratch / "s/trial-2/best.h5");
        QCOMPARE(wide.model.schema.inputs.front().traits().window, 40);
        QVERIFY(narrow.split.validation == wide.split.validation && narrow.split.validation.size() > 60);
        for (const Checkpoint* trial : {&narrow, &wide})
            QVERIFY(trial->split.training.back() < wide.split.validation.front() &&
                    trial->split.test.front() > wide.split.validation.back());
        QCOMPARE(runsAndTrialsIn(scratch / "s").size(), 2);
        VERIFY_ERROR(withSweep(project, R"({"vary": {"data.horizon": [1, 2]}})"), "same samples");
    }

    void aGridHasEachCombinationOnceAndTheFileKeepsIt() {
        const Scratch scratch;
        const Project project = withSweep(plantsProject(scratch), R"({"search": "grid", "points": 3, "vary": {
            "network.dense1.units": [4, 8], "training.learning_rate": {"from": 0.001, "to": 0.1},
            "network.drop.rate": {"from": 0, "to": 0.5}, "training.l2": {"from": 0, "to": 1}}})");
        const auto trials = valuesToTry(project);
        QCOMPARE(trials.size(), 2 * 27);
        QVERIFY(trials[13] == (std::vector<Value>{int64_t{4}, 0.01, 0.25, 0.5}));
        QVERIFY(parseProject(formatProject(project), {}) == project);
    }

    void aRandomSearchCoversEachDecadeAlike() {
        const Scratch scratch;
        const Project project =
            withSweep(plantsProject(scratch),
                      R"({"trials": 40, "vary": {"training.learning_rate": {"from": 1e-5, "to": 0.1}}})");
        std::map<int, int> decades;
        for (const auto& values : valuesToTry(project))
            ++decades[static_cast<int>(std::floor(std::log10(std::get<double>(values[0]))))];
        for (const int decade : {-5, -4, -3, -2}) QVERIFY(std::abs(decades[decade] - 10) <= 1);
    }

    void typedValuesAreCheckedByTheirSetting() {
        const Setting rate = Setting::number("rate", 0, 0, 1, "");
        QCOMPARE(toText(parseVaried("k", rate, " 0.1, 0.25")), "0.1, 0.25");
        QVERIFY(parseVaried("k", rate, "0.001 to 0.1").kind == Varied::Kind::LogRange);
        QCOMPARE(parseVaried("k", Setting::pair("kernel", 3, 1, 9, ""), "3, [1, 5]").values.size(), 2);
        VERIFY_ERROR(parseVaried("k", rate, "0.5 to 0.1"), "smaller");
        VERIFY_ERROR(parseVaried("k", rate, "0,1"), "point");
        VERIFY_ERROR(parseVaried("k", rate, "0.1, 7"), "rate");
    }

    void mistakesAreNamedBeforeAnythingIsWritten() {
        const Scratch scratch;
        const Project plain = plantsProject(scratch);
        VERIFY_ERROR(swept(plain, scratch / "s"), "no sweep");
        VERIFY_ERROR(withSweep(plain, R"({"vary": {"data.split.seed": [1, 2]}})"), "same samples");
        VERIFY_ERROR(swept(withSweep(plain, R"({"vary": {"network.dense1.unit": [1, 2]}})"), scratch / "s"),
                     "units");
        VERIFY_ERROR(swept(withSweep(plain, kRates, {"data.split.validation=0"}), scratch / "s"),
                     "validation");
        QVERIFY(!std::filesystem::exists(scratch / "s"));
        VERIFY_ERROR(swept(withSweep(plain, kRates), scratch / ""), "other than a sweep");
    }

    void halvingDropsTheWeakAndTheWinnerEqualsAPlainRun() {
        const Scratch scratch;
        const Project project =
            withSweep(plantsProject(scratch), kRates, {"training.epochs=18", "training.patience=0"});
        const SweepResults results = swept(project, scratch / "s");
        std::map<int64_t, int> byEpochs;
        for (const Trial& trial : results.trials) ++byEpochs[trial.epochs];
        QVERIFY(byEpochs == (std::map<int64_t, int>{{2, 8}, {6, 2}, {18, 2}}));
        QCOMPARE_GT(std::get<double>(results.best()->values[0]), 1e-3);

        Project best = loadProject(bestProjectFile(scratch / "s"));
        best.sweep = {};
        train(best, scratch / "plain");
        QCOMPARE(results.best()->metric.mean, readRun(scratch / "plain").progress.bestScore().metric);
        QCOMPARE(results.best()->loss.mean, readRun(scratch / "plain").progress.bestScore().loss);
        QCOMPARE(jsonOf(loadResults(scratch / "s")).dump(), jsonOf(results).dump());
        VERIFY_ERROR(swept(withSweep(project, kRates, {"training.epochs=5"}), scratch / "s"),
                     "other settings");
        scratch.write("plants.csv", plantsCsv(126));
        VERIFY_ERROR(swept(project, scratch / "s"), "changed");
        QCOMPARE(jsonOf(loadResults(scratch / "s")).dump(), jsonOf(results).dump());
    }

    void takingItUpAgainLosesNoRanking() {
        const Scratch scratch;
        const Project project = withSweep(plantsProject(scratch), kRates, {"training.epochs=3"});
        const std::string whole = jsonOf(swept(project, scratch / "s")).dump();
        QCOMPARE(jsonOf(swept(project, scratch / "s", [] { return true; })).dump(), whole);
        QCOMPARE(jsonOf(loadResults(scratch / "s")).dump(), whole);
    }

    void changedDataIsRefusedBeforeAnyRunBegins() {
        const Scratch scratch;
        const Project project = withSweep(plantsProject(scratch), kRates);
        swept(project, scratch / "s", [] { return true; });
        scratch.write("plants.csv", plantsCsv(126));
        VERIFY_ERROR(swept(project, scratch / "s"), "changed");
        QVERIFY(!std::filesystem::exists(scratch / "s/trial-1"));
    }

    void weightsThatMayHaveSeenTheSamplesBringTheirCaution() {
        const Scratch scratch;
        Project project = withSweep(plantsProject(scratch), R"({"folds": 2})", {"training.epochs=1"});
        train(project, scratch / "first");
        scratch.write("plants.csv", plantsCsv(126));
        project.training.startFrom = scratch / "first";
        VERIFY_SOUND(lacks(swept(project, scratch / "s").cautions.at(0), {"first weights"}));
    }

    void aRangeIsWholeOnlyIfItsSettingIs() {
        const Scratch scratch;
        const Project project =
            withSweep(plantsProject(scratch), R"({"search": "grid", "points": 3, "vary": {
            "network.dense1.units": {"from": 4.0, "to": 9.0}, "blocks.unit.settings.p": {"from": 0, "to": 1},
            "blocks.unit.network.fc.units": {"from": 2, "to": 5}, "training.optimizer.momentum": {"from": 0, "to": 1}}})",
                      {R"(blocks={"unit": {"settings": {"p": 1}, "network": [{"name": "in", "type": "input"},
                {"name": "fc", "type": "dense", "units": 2, "rate_factor": "$p"}]}})"});
        QVERIFY(valuesToTry(project)[40] == (std::vector<Value>{int64_t{7}, 0.5, int64_t{4}, 0.5}));
    }

    void whenAllThatWereKeptFailTheBestOfTheDroppedGoOn() {
        const Scratch scratch;
        const Project project = withSweep(
            plantsProject(scratch, "height"), R"({"vary": {"training.learning_rate": [3, 4, 1e-6, 2e-6]}})",
            {"version=1", "training.optimizer=sgd", "training.epochs=12", "training.patience=0",
             R"(training.schedule={"type": "constant", "warmup": 0.9})"});
        const SweepResults results = swept(project, scratch / "s");
        QCOMPARE(std::ranges::count(results.trials, State::Failed, &Trial::state), 2);
        QCOMPARE_GE(readRun(scratch / "s/trial-2").progress.history.size(), 4U);
        QCOMPARE_GT(results.best()->number, 2);
    }

    void failedTrialsDoNotStopTheOthers() {
        const Scratch scratch;
        const Project project = withSweep(plantsProject(scratch, "height"), R"({"halving": 1, "vary": {
            "training.learning_rate": [1e8, 0.01], "network.out.units": ["auto", 7]}})",
                                          {"training.optimizer=sgd", "training.epochs=4"});
        const SweepResults results = swept(project, scratch / "s");
        QCOMPARE(std::ranges::count(results.trials, State::Failed, &Trial::state), 3);
        VERIFY_SOUND(lacks(results.trials[0].failure, {"NaN"}));
        QCOMPARE(results.best()->number, 3);
        QCOMPARE(jsonOf(swept(project, scratch / "s")).dump(), jsonOf(results).dump());
    }

    void aStoppedSweepEndsAsAnUnbrokenOneAndTakesNoStepTwice() {
        const Scratch scratch;
        const Project project = withSweep(plantsProject(scratch), kRates, {"training.epochs=9"});
        const std::string unbroken = jsonOf(swept(project, scratch / "whole")).dump();
        SweepResults results;
        for (int sitting = 0; !results.finished; ++sitting) {
            QVERIFY(sitting < 50);
            std::atomic<int> asked = 0;
            results = swept(project, scratch / "broken", [&] { return ++asked > 40; });
            QVERIFY(sitting > 0 || !results.finished);
        }
        QCOMPARE(jsonOf(results).dump(), unbroken);
    }

    void foldsShareOutAllButTheTestSetAndFitTheirOwnScaling() {
        const Scratch scratch;
        const Project project =
            withSweep(plantsProject(scratch), R"({"folds": 4, "repeats": 2})", {"training.epochs=3"});
        const SweepResults results = swept(project, scratch / "s");
        const Split plain = loadDataset(project.data).binding.split;
        std::multiset<int32_t> validated;
        std::set<std::string> schemas;
        Numbers losses;
        for (int fold = 1; fold <= 4; ++fold) {
            for (const int repeat : {1, 2}) {
                const Checkpoint run = loadCheckpoint(
                    scratch / fmt::format("s/trial-1/fold-{}-repeat-{}/last.h5", fold, repeat));
                QCOMPARE(run.split.test, plain.test);
                QCOMPARE(run.split.training.size() + run.split.validation.size(),
                         plain.training.size() + plain.validation.size());
                if (repeat == 1) validated.insert(run.split.validation.begin(), run.split.validation.end());
                schemas.insert(formatSchema(run.model.schema));
                losses.push_back(run.progress.bestScore().loss);
            }
        }
        std::multiset<int32_t> expected(plain.training.begin(), plain.training.end());
        expected.insert(plain.validation.begin(), plain.validation.end());
        QVERIFY(validated == expected);
        QCOMPARE(schemas.size(), 4);
        QCOMPARE(std::set(losses.begin(), losses.end()).size(), 8);
        QCOMPARE(results.best()->loss.mean, std::reduce(losses.begin(), losses.end()) / 8);
        QCOMPARE_GT(results.best()->loss.deviation, 0);
    }

    void foldsKeepGroupsTogetherAndNeverTrainOnTheFuture() {
        SplitHints hints{.rows = allRows(200), .together = {{}}};
        for (const int32_t row : hints.rows) hints.together[0].push_back(row / 5);
        for (const bool ordered : {false, true}) {
            hints.ordered = ordered;
            for (int64_t fold = 1; fold <= 3; ++fold) {
                const Split split = divide(hints, {.fold = {fold, 3}}, false).split;
                QCOMPARE_GT(split.validation.size(), 35U);
                for (const int32_t row : split.validation) {
                    QCOMPARE(
                        std::ranges::count(split.training, row / 5, [](int32_t other) { return other / 5; }),
                        0);
                    QVERIFY(!ordered || (row > split.training.back() && row < split.test.front()));
                }
            }
        }
    }

    void aVariedSettingFollowsItsLayersName() {
        const Scratch scratch;
        Project project = withSweep(plantsProject(scratch), R"({"vary": {"network.dense1.units": [4, 8]}})");
        renameLayer(project, "dense1", "first");
        QCOMPARE(project.sweep.varied[0].key, "network.first.units");
    }
};

}  // namespace espalier::test

ESPALIER_TEST(SweepTest)
#include "sweep_test.moc"
