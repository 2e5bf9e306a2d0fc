// Marking settings, sweeping them and taking the result, by mouse and keys; and the manual.
#include "ui/sweeps/sweep_view.h"

#include <QComboBox>
#include <QRegularExpression>
#include <QTableWidget>
#include <QTextBlock>

#include "tests/support/runs.h"
#include "tests/ui/user.h"
#include "ui/shell/manual.h"

namespace espalier::test {
namespace {

void vary(User& user, const QString& setting, const QString& values) {
    auto& adder = user.find<QComboBox>("Vary a setting");
    QTest::mouseClick(&adder, Qt::LeftButton);
    for (int index = 0; index < adder.count() && adder.view()->currentIndex().data() != setting; ++index)
        QTest::keyClick(adder.view(), Qt::Key_Down);
    QTest::keyClick(adder.view(), Qt::Key_Return);
    QVERIFY(user.sees("Values of " + setting));
    user.type("Values of " + setting, values);
}

bool ends(User& user) {
    return QTest::qWaitFor([&] { return !user.window.sweep().isRunning(); }, 60'000);
}

}  // namespace

class SweepViewTest : public QObject {
    Q_OBJECT
private slots:
    void settingsAreMarkedSweptAndTaken() {
        User user;
        user.openProject(plantsProject(user.home));
        user.goTo(ui::Tab::Sweep);
        vary(user, "Learning rate", "0.00001 to 0.03");
        vary(user, "dense1 ▸ Units", "4, 16, 0");
        QCOMPARE(user.project().sweep.varied[1].values,
                 (std::vector<Value>{int64_t{32}, int64_t{64}, int64_t{128}}));
        user.type("Values of dense1 ▸ Units", "4, 16");
        user.type("Trials", "6");
        user.click("Start the sweep");
        QVERIFY(ends(user));
        const SweepResults results = user.window.sweep().results();
        QVERIFY(results.finished);
        QCOMPARE(user.find<QTableWidget>("Trials").rowCount(), 6);

        const Project before = user.project();
        user.click("Use these settings");
        QVERIFY(user.project().training.settings.at("learning_rate") == results.best()->values[0]);
        QVERIFY(user.project().find("dense1")->settings.at("units") == results.best()->values[1]);
        user.press("Ctrl+Z");
        QVERIFY(user.project() == before);

        const Trial& worst = *results.ranked().back();
        auto& plot = user.find<ui::TrialPlot>("Score against size");
        QTest::mouseClick(&plot, Qt::LeftButton, {}, plot.positionOf(worst.number)->toPoint());
        user.click("Open its run");
        QCOMPARE(user.window.run().folder().filename(), fmt::format("trial-{}", worst.number));

        user.press("Ctrl+S");
        const Path folder = user.window.sweep().folder();
        user.press("Ctrl+W");
        user.willChooseFile(folder);
        user.click("Open Folder");
        QCOMPARE(user.find<QTableWidget>("Trials").rowCount(), 6);
    }

    void aSweepStopsResumesAndEndsWithTheWindow() {
        User user;
        Project project = plantsProject(user.home);
        project.training.settings["epochs"] = 1'000'000;
        project.training.settings["patience"] = 0;
        project.sweep.settings["repeats"] = 2;
        user.openProject(project);
        user.goTo(ui::Tab::Sweep);
        user.click("Start the sweep");
        const Path folder = user.window.sweep().folder();
        QVERIFY(QTest::qWaitFor([&] { return isRunFolder(runOfTrial(folder, project.sweep, 1)); }, 60'000));
        user.click("Stop the sweep");
        QVERIFY(ends(user));
        user.click("Resume the sweep");
        QVERIFY(user.window.sweep().isRunning());
        QCOMPARE(user.window.sweep().folder(), folder);
    }

    void eachLinkInTheManualLeadsToAPageAndAHeading() {
        User user;
        user.press("F1");
        auto& manual = user.find<ui::Manual>("Manual");
        std::set<QUrl> seen{manual.source()};
        for (QList<QUrl> pending{manual.source()}; !pending.empty();) {
            const QUrl page = pending.takeFirst();
            manual.setSource(page);
            QVERIFY2(QFile::exists(":" + page.path()), qPrintable(page.toString()));
            QStringList anchors{""};
            for (QTextBlock block = manual.document()->begin(); block.isValid(); block = block.next()) {
                for (const QTextLayout::FormatRange& range : block.textFormats()) {
                    anchors << range.format.anchorNames();
                    const QUrl link = page.resolved(QUrl(range.format.anchorHref()));
                    if (!range.format.anchorHref().isEmpty() && link.scheme() == "qrc" &&
                        seen.insert(link).second)
                        pending << link;
                }
            }
            QVERIFY2(anchors.contains(page.fragment()), qPrintable(page.toString()));
        }
        QCOMPARE_GT(seen.size(), 30U);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(SweepViewTest)
#include "sweep_view_test.moc"
