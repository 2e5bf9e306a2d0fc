// Designing with Live switched on, judged by real runs of the same projects.
#include "core/sweep/brief_run.h"
#include "tests/support/runs.h"
#include "tests/ui/builder.h"
#include "ui/live/live_strip.h"
#include "ui/sweeps/trial_plot.h"

namespace espalier::test {
namespace {

bool showsDesign(User& user, const QString& opening) {
    return QTest::qWaitFor(
        [&] {
            const QString title = user.find<QLabel>("Design").text();
            return title.startsWith(opening) && !title.endsWith("…");
        },
        User::kPatience);
}

int64_t filesUnder(const Path& folder) {
    return std::filesystem::exists(folder)
               ? std::distance(std::filesystem::recursive_directory_iterator(folder), {})
               : 0;
}

}  // namespace

class LiveDesignTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() { ui::theme::apply(); }

    void eachEditIsScoredAndAClickGoesBack() {
        Builder user;
        const Project first = user.project();
        user.window.resize(1280, 680);
        user.click("Live");
        QVERIFY(showsDesign(user, "Design 1"));
        QCOMPARE(user.window.height(), 680);
        const QString score = user.find<QLabel>("Live score").text();
        user.clickAt(user.middleOf("dense1"));
        user.type("Units", "3");
        QVERIFY(showsDesign(user, "Design 2"));
        QVERIFY(user.find<QLabel>("Comparison").text().contains("design 1"));

        auto& plot = user.find<ui::TrialPlot>();
        QTest::mouseClick(&plot, Qt::LeftButton, {}, plot.positionOf(1).value().toPoint());
        QVERIFY(user.project() == first);
        QVERIFY(showsDesign(user, "Design 1"));
        QCOMPARE(user.find<QLabel>("Live score").text(), score);
        user.canvas().setFocus();
        user.press("Ctrl+Z");
        QCOMPARE(user.setting("dense1", "units"), "3");
        QTest::mouseClick(&plot, Qt::LeftButton, {}, {2, 2});
        user.press("Left");
        QVERIFY(user.project() == first);
        QCOMPARE(user.find<ui::LiveStrip>().design().tried().size(), 2);
        QCOMPARE(filesUnder(user.home / "Documents"), 0);
    }

    void aFaultyDesignIsNamedAndMovingALayerIsNoNewDesign() {
        Builder user;
        user.press("Ctrl+L");
        QVERIFY(showsDesign(user, "Design 1"));
        user.drag(user.middleOf("relu1"), user.middleOf("relu1") + QPointF(101, 3));
        QVERIFY(!user.find<ui::LiveStrip>().design().isStale());
        user.type("Search layers", "add");
        QVERIFY(showsDesign(user, "Design 1, out of date"));
        QVERIFY(user.find<QLabel>("Comparison").text().contains("needs 2 inputs"));
    }

    void aRealRunKeepsItsBits() {
        Builder user;
        const Project project = user.project();
        user.click("Live");
        user.click("Train");
        user.press("Ctrl+2");
        user.clickAt(user.middleOf("dense1"));
        user.type("Units", "300");
        QVERIFY(user.runBecomes(ui::RunState::Finished));
        train(project, user.home / "alone");
        VERIFY_SOUND(differenceBetween(user.window.run().folder(), user.home / "alone"));
    }

    void withTimeEnoughABriefRunIsTheRealOneAndNeedsNoTestSet() {
        const Scratch scratch;
        const Project project = plantsProject(scratch);
        train(project, scratch / "run", INT64_MAX, {DeviceType::Cpu});
        Dataset dataset = loadDataset(project.data);
        dataset.binding.split.test = {INT32_MAX};
        const BriefRun run = trainBriefly(project, dataset, {DeviceType::Cpu}, 1e6);
        QVERIFY(!run.wasHurried &&
                run.model.weights == loadCheckpoint(scratch / "run/best.h5").model.weights);

        const BriefRun hurried = trainBriefly(project, dataset, {DeviceType::Cpu}, 1e-9);
        QVERIFY(hurried.wasHurried && hurried.steps < hurried.plannedSteps && !hurried.model.weights.empty());
    }
};

}  // namespace espalier::test

ESPALIER_TEST(LiveDesignTest)
#include "live_design_test.moc"
