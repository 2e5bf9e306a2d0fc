// Crashes, moved data, packs, diagrams, and what the window remembers.
#include <QProcess>
#include <QSplitter>
#include <QXmlStreamReader>
#include <csignal>

#include "core/data/io/files.h"
#include "core/data/io/zip_archive.h"
#include "core/train/run_folder.h"
#include "tests/support/runs.h"
#include "tests/support/support.h"
#include "tests/ui/builder.h"
#include "ui/common/preferences.h"

namespace espalier::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDoomedHome = "ESPALIER_DOOMED_HOME";

/// Runs isKilledWithUnsavedEdits() in a program of its own, with this home.
void crashIn(const Scratch& home) {
    QProcess doomed;
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert(kDoomedHome, ui::pathText(home / ""));
    doomed.setProcessEnvironment(environment);
    doomed.start(QCoreApplication::applicationFilePath(), {"nothing_lost_test", "isKilledWithUnsavedEdits"});
    if (!doomed.waitForFinished(User::kPatience) || doomed.exitCode() != SIGKILL)
        throw std::runtime_error(doomed.readAll().toStdString());
}

void unpack(const Path& zip, const Path& folder) {
    const ZipArchive archive(zip);
    for (const auto& [name, size] : archive.entries()) {
        const std::vector<uint8_t> bytes = readExactly(archive.open(name), size);
        fs::create_directories((folder / name).parent_path());
        writeFile(folder / name, std::string(bytes.begin(), bytes.end()));
    }
}

void saveAs(User& user, const Path& file) {
    user.willChooseFile(file);
    user.press("Ctrl+S");
}

}  // namespace

class NothingLostTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() { ui::theme::apply(); }

    void aFailedSaveLeavesTheOldProjectWhole() {
        for (const int layers : {0, 400}) {
            User user;
            Project project = plantsProject(user.home);
            for (int layer = 0; layer < layers; ++layer)
                project.network.push_back({fmt::format("spare{}", layer), "relu", {"x"}});
            user.openProject(project);
            const std::string old = bytesOf(user.home / "p.espalier");
            user.goTo(ui::Tab::Train);
            user.type("Epochs", "7");
            QTest::qWait(1200);  // Until the copy against a crash is written.
            for (const char* plan : {"write:0", "sync:0", "sync:1", "rename:0"}) {
                qputenv("FAILING_DISK", plan);
                user.press("Ctrl+S");
                qunsetenv("FAILING_DISK");
                VERIFY_SOUND(lacks(user.news().toStdString(), {"p.espalier", "No space left"}));
                QCOMPARE(bytesOf(user.home / "p.espalier"), old);
                QVERIFY(user.window.isWindowModified());
            }
            user.press("Ctrl+S");
            QVERIFY(loadProject(user.home / "p.espalier") == user.project());
        }
    }

    void runsFollowTheProjectAndTheLatestIsShown() {
        User user;
        user.openData(user.home.write("plants.csv", plantsCsv()));
        for (int run = 0; run < 2; ++run) {
            user.click("Train");
            QVERIFY(user.runBecomes(ui::RunState::Finished));
        }
        const Path before = user.window.run().folder();
        saveAs(user, user.home / "mine.espalier");
        QVERIFY(!fs::exists(before));
        QCOMPARE(runsIn(user.home / "mine-runs").size(), 2);
        user.choose({"File", "Close"});
        fs::create_directory(user.home / "moved");
        for (const char* name : {"mine.espalier", "mine-runs", "plants.csv"})
            fs::rename(user.home / name, user.home / "moved" / name);
        user.window.open(user.home / "moved/mine.espalier");
        user.waitForData();
        QCOMPARE(user.window.run().folder(), user.home / "moved/mine-runs/run-2");
        user.goTo(ui::Tab::Results);
        QVERIFY(user.verdictArrives() && user.sees("Scores"));
    }

    void isKilledWithUnsavedEdits() {
        if (!qEnvironmentVariableIsSet(kDoomedHome)) QSKIP("This is the program that the next test kills.");
        const Path home = qgetenv(kDoomedHome).toStdString();
        User user(installedGpu(),
                  [&](const Scratch&) { qputenv("XDG_DATA_HOME", (home / ".local").c_str()); });
        writeFile(home / "plants.csv", plantsCsv());
        user.openData(home / "plants.csv");
        saveAs(user, home / "mine.espalier");
        user.goTo(ui::Tab::Network);
        user.clickAt(user.middleOf("dense1"));
        user.type("Units", "77");
        QTRY_VERIFY(ui::findOrphans().empty() &&
                    !QDir(ui::pathText(home / ".local/espalier/unsaved")).entryList({"*.json"}).empty());
        std::raise(SIGKILL);
    }

    void theEditsOfAKilledProgramAreOfferedBack() {
        User user(installedGpu(), crashIn);
        VERIFY_SOUND(
            lacks(user.find<ui::Banner>("Unsaved edits").message().toStdString(), {"unsaved edits to mine"}));
        user.click("Restore");
        user.waitForData();
        QCOMPARE(user.node("dense1").shape(), "77");
        QVERIFY(user.window.isWindowModified());
        user.press("Ctrl+S");
        QVERIFY(loadProject(user.home / "mine.espalier") == user.project());
        QTRY_VERIFY(fs::is_empty(user.home / ".local/espalier/unsaved"));
    }

    void movedDataIsFoundOrAskedFor() {
        Builder user;
        saveAs(user, user.home / "mine.espalier");
        const Project before = user.project();
        fs::create_directories(user.home / "tables");
        fs::rename(user.home / "plants.csv", user.home / "tables/plants.csv");
        user.press("Ctrl+W");
        user.click("mine.espalier");
        user.waitForData();
        user.click("Use That");
        user.waitForData();
        QCOMPARE(user.project().data.path, user.home / "tables/plants.csv");
        QVERIFY(user.project().network == before.network);

        user.press("F5");
        QVERIFY(user.runBecomes(ui::RunState::Finished));
        fs::rename(user.home / "tables/plants.csv", user.home / "renamed.csv");
        user.willAnswer(QMessageBox::Discard);
        user.window.open(Path(user.window.run().folder()));
        user.waitForData();
        user.willChooseFile(user.home / "renamed.csv");
        user.click("Locate…");
        user.waitForData();
        user.goTo(ui::Tab::Results);
        user.click("Score the test set");
        QVERIFY(user.verdictArrives());
        QVERIFY(user.find<ui::Figure>("Its test accuracy").value().endsWith('%'));
    }

    void aPackWorksElsewhereAndNamesNoFolderOfOurs() {
        Builder user;
        saveAs(user, user.home / "mine.espalier");
        user.press("F5");
        QVERIFY(user.runBecomes(ui::RunState::Finished));
        const Score score = scoreOnTestSet(loadCheckpoint(user.window.run().folder() / "best.h5"), {});
        for (const auto answer : {QMessageBox::No, QMessageBox::Yes}) {
            const Scratch elsewhere;
            user.willAnswer(answer, [&] { user.willChooseFile(elsewhere / "pack.zip"); });
            user.choose({"File", "Pack into a Zip"});
            QTRY_VERIFY(user.news().startsWith("Packed"));
            unpack(elsewhere / "pack.zip", elsewhere / "");
            QCOMPARE(fs::exists(elsewhere / "mine/data/plants.csv"), answer == QMessageBox::Yes);
            QCOMPARE(loadProject(elsewhere / "mine/mine.espalier").data.path,
                     elsewhere / "mine/data/plants.csv");
            const Path best = elsewhere / "mine/mine-runs/run-1/best.h5";
            QCOMPARE(bytesOf(best).find((user.home / "").string()), std::string::npos);
            if (answer == QMessageBox::Yes)
                QCOMPARE(scoreOnTestSet(loadCheckpoint(best), {}).loss, score.loss);
        }
    }

    void theDiagramExportsWithNamesAsText() {
        Builder user(Builder::Data::Pictures);
        user.clickAt(user.middleOf("relu1"));
        user.addByKeys("residual");
        user.type("Name", "<b>&a very long name that no node on the canvas has room for");
        for (const QString format : {"SVG", "PDF", "PNG"}) {
            user.willChooseFile(user.home / ("diagram." + format.toLower().toStdString()));
            user.choose({"File", "Export Diagram", format});
            VERIFY_SOUND(lacks(user.news().toStdString(),
                               {"Exported", "diagram." + format.toLower().toStdString() + "."}));
        }
        QStringList texts;
        QXmlStreamReader svg(QByteArray::fromStdString(bytesOf(user.home / "diagram.svg")));
        while (!svg.atEnd()) {
            if (svg.readNext() == QXmlStreamReader::StartElement && svg.name() == u"text")
                texts << svg.readElementText().trimmed();
        }
        QVERIFY(!svg.hasError());
        QVERIFY(texts.contains(ui::text(user.window.editor().cursor())) && texts.contains("bn2") &&
                texts.contains("32 × 8 × 8"));
        QVERIFY(bytesOf(user.home / "diagram.pdf").starts_with("%PDF"));
        const QImage picture(ui::pathText(user.home / "diagram.png"));
        QCOMPARE(qRound(picture.dotsPerMeterX() * 0.0254), 300);
        QCOMPARE(picture.pixelColor(0, 0), QColor(Qt::white));
    }

    void theWindowRemembersItsLayoutAndTheme() {
        const Scratch settings;
        const auto remembering = [&](const Scratch&) { qputenv("XDG_CONFIG_HOME", (settings / "").c_str()); };
        QList<int> widths;
        for (const bool first : {true, false}) {
            User user(installedGpu(), remembering);
            if (first) user.window.resize(790, 640);
            user.openData(user.home.write("plants.csv", plantsCsv()));
            user.goTo(ui::Tab::Network);
            auto& columns = user.find<QSplitter>();
            if (!first) {
                QCOMPARE(user.window.height(), 640);
                QCOMPARE(columns.sizes().front(), widths.front());
                QVERIFY(user.find<QLabel>("Totals").isVisible());
                break;
            }
            columns.setSizes({180, 2000, 304});
            widths = columns.sizes();
            user.press("Ctrl+T");
            user.choose({"View", "Dark Theme"});
            QVERIFY(ui::theme::isDark() && ui::preferences().value("dark").toBool());
            user.choose({"View", "Dark Theme"});
            user.window.close();
        }
    }
};

}  // namespace espalier::test

ESPALIER_TEST(NothingLostTest)
#include "nothing_lost_test.moc"
