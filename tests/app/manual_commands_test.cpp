// Runs the commands of each page of the manual, in order and as they are written, on small made-up data.
#include <QDir>
#include <QRegularExpression>
#include <QTest>

#include "core/model/prediction_files.h"
#include "tests/support/data_support.h"
#include "tests/support/discs.h"
#include "tests/support/made_up_hub.h"
#include "tests/support/reviews.h"
#include "tests/support/series.h"
#include "tests/support/shell.h"
#include "tests/support/whistles.h"

namespace espalier::test {
namespace {

/// Those of a page's blocks, and then those within its sentences.
QStringList commandsIn(QString page) {
    QStringList commands;
    const QRegularExpression block("```sh\n(.*?)```", QRegularExpression::DotMatchesEverythingOption);
    for (const QRegularExpressionMatch& match : block.globalMatch(page)) {
        if (!match.captured(1).contains("#SBATCH"))
            commands << match.captured(1).remove("\\\n").split('\n', Qt::SkipEmptyParts);
    }
    for (const QRegularExpressionMatch& match :
         QRegularExpression("`(espalier-cli [^`]+)`").globalMatch(page.remove(block))) {
        // A command's name alone stands for its use.
        const bool isName = match.captured(1).count(' ') == 1;
        commands << match.captured(1) + (isName ? " --help" : "");
    }
    return commands;
}

/// It installs or builds, which tests/systems tries, or it needs a GPU.
bool cannotRunHere(const QString& command) {
    return command.contains(QRegularExpression(
        R"(^(\./dev |sudo apt |cmake |tar -xf espalier-|cd espalier-|\./add-to-menu|bin/espalier|export PATH=|\./check)|--device cuda)"));
}

void copyPenguins(const WholeJob& job) {
    for (const char* name : {"penguins.csv", "resources/examples/penguins.csv"})
        job.write(name, bytesOf(ESPALIER_SOURCE "/resources/examples/penguins.csv"));
}

void makePenguinProject(const WholeJob& job) {
    copyPenguins(job);
    job.must("new penguins.csv --target species -o penguins.espalier");
}

void makePenguinRun(const WholeJob& job) {
    copyPenguins(job);
    job.must("new penguins.csv --target sex -o penguins.espalier");
    job.must("train penguins.espalier -o run");
}

void makeTwoInputProject(const WholeJob& job) {
    copyPenguins(job);
    job.write("two.espalier", R"({"format": "espalier-project", "version": 2,
        "data": {"kind": "table", "path": "penguins.csv", "target": "body_mass_g"}, "network": [
        {"name": "x", "type": "input", "columns": "bill_length_mm, bill_depth_mm"},
        {"name": "dense1", "type": "dense", "units": 32}, {"name": "relu1", "type": "relu"},
        {"name": "input1", "type": "input", "columns": "species, sex"},
        {"name": "concat1", "type": "concat", "from": ["relu1", "input1"]},
        {"name": "dense2", "type": "dense", "units": "auto"}, {"name": "loss1", "type": "mean_squared_error"}]})");
}

void writeSensorLogs(const WholeJob& job) {
    const auto line = [](int hour) {
        return fmt::format("{},{:.2f},{:.2f}", hourText(hour), std::sin(hour * 0.4) + 0.1 * noiseAt(hour),
                           noiseAt(hour + 999));
    };
    job.write("normal.csv", linesOf("time,flow,heat", 400, line));
    job.write("today.csv", linesOf("time,flow,heat", 40, line));
}

void writeModelsToImport(const WholeJob& job) {
    writePictures(job, "pictures", 20);
    Array x{{40, 3, 16, 16}, {}}, y{{40}, {}};
    for (int index = 0; index < elementCount(x.shape); ++index)
        x.values.push_back(static_cast<float>(noiseAt(index)));
    for (int index = 0; index < 40; ++index) y.values.push_back(static_cast<float>(index % 2));
    job.write("x.npy", npyBytes(x));
    job.write("a.npz", zipped({{"x.npy", npyBytes(x)}, {"y.npy", npyBytes(y)}}));
    job.must("new a.npz -o my.espalier --set training.epochs=1");
    job.must("train my.espalier -o first");
    job.must("export first -o model.onnx");
    job.must("export first -o weights.safetensors");
}

void writeSpokenWords(const WholeJob& job) {
    writeWhistles(job, "words", 24);
    job.write("meeting.wav", bytesOf(*std::filesystem::directory_iterator(job / "words/rises")));
}

/// The files that each page speaks of.
const std::map<QString, std::function<void(const WholeJob&)>>& filesOfPages() {
    static const std::map<QString, std::function<void(const WholeJob&)>> kFiles{

        {"anomalies.md", writeSensorLogs},
        {"architecture.md", [](const WholeJob& job) { job.write("docs/reference.md", ""); }},
        {"clusters.md", makePenguinProject},
        {"command-line.md", copyPenguins},
        {"export.md", makePenguinRun},
        {"import.md", writeModelsToImport},
        {"masks-and-boxes.md",
         [](const WholeJob& job) {
             writeDiscs(job, "cells", 14, &segmentationTask());
             writeDiscs(job, "new-pictures", 2, nullptr);
             writeDiscs(job, "parts", 14, &detectionTask());
         }},
        {"microcontrollers.md", writeSpokenWords},
        {"own-design.md", makeTwoInputProject},
        {"photographs.md",
         [](const WholeJob& job) {
             writeScenes(job, "flowers", 12);
             writeScenes(job, "new-pictures", 1, true);
         }},
        {"recordings.md",
         [](const WholeJob& job) {
             writeMoves(job, "gestures", 30);
             job.write("new-take.csv", "wave,hiss\n" + recordingLines(99));
         }},
        {"results.md", makePenguinRun},
        {"series.md",
         [](const WholeJob& job) {
             job.write("sales.csv", linesOf("day,sales", 400, weeklyLine));
             job.write("weather.csv", linesOf("day,rain", 200, weeklyLine));
         }},
        {"sounds.md", writeSpokenWords},
        {"sweeps.md", makePenguinProject},
        {"text.md",
         [](const WholeJob& job) {
             job.write("questions.csv", replaced(reviewsCsv(), "review,mood", "question,intent"));
             job.write("new.txt", reviewOf(true, 1) + '\n' + reviewOf(false, 2) + '\n');
         }},
        {"workbook.md", copyPenguins}};
    return kFiles;
}

}  // namespace

class ManualCommandsTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() {
        qputenv("PATH",
                (QCoreApplication::applicationDirPath() + "/../bin:").toLocal8Bit() + qgetenv("PATH"));
        for (const char* name : {"OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM",
                                 "OMPI_MCA_rmaps_base_oversubscribe"})
            qputenv(name, "1");
        qputenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe");
        qputenv("OMPI_MCA_pml", "ob1");
        qputenv("OMPI_MCA_btl", "self,tcp");
        qputenv("OMPI_MCA_btl_tcp_if_include", "lo");
    }

    void everyCommandSucceeds_data() {
        QTest::addColumn<QStringList>("commands");
        QFileInfoList pages = QDir(ESPALIER_SOURCE "/docs").entryInfoList({"*.md"});
        pages << QFileInfo(ESPALIER_SOURCE "/README.md");
        int64_t count = 0;
        for (const QFileInfo& page : pages) {
            QStringList commands = commandsIn(QString::fromStdString(bytesOf(page.filePath().toStdString())));
            commands.removeIf(cannotRunHere);
            count += commands.size();
            if (!commands.empty()) QTest::newRow(qPrintable(page.fileName())) << commands;
        }
        QCOMPARE_GT(count, 50);
    }
    void everyCommandSucceeds() {
        QFETCH(QStringList, commands);
        WholeJob job;
        // A small network on a local server stands in for the one that would be downloaded.
        const MadeUpHub hub(job);
        if (const auto files = filesOfPages().find(QTest::currentDataTag()); files != filesOfPages().end())
            files->second(job);
        for (QString command : commands) {
            for (const auto& [word, value] : {std::pair{"RUN", "run"},
                                              {"FILE", "model.onnx"},
                                              {"PROJECT", "flowers.espalier"},
                                              {"NAME", "tiny"},
                                              {"dinov2_small", "tiny"}})
                command.replace(word, value);
#ifndef ESPALIER_MPI
            command.remove("mpirun -n 2 ");
#endif
            QProcess shell;
            shell.setWorkingDirectory(QString::fromStdString(job / ""));
            shell.start("bash", {"-c", command});
            shell.waitForFinished(-1);
            QVERIFY2(shell.exitStatus() == QProcess::NormalExit && shell.exitCode() == 0,
                     qPrintable(command + '\n' + shell.readAllStandardError()));
        }
    }
};

}  // namespace espalier::test

ESPALIER_TEST(ManualCommandsTest)
#include "manual_commands_test.moc"
