// The real espalier-cli, run as a script would run it.
#include "tests/support/data_support.h"
#include "tests/support/shell.h"

namespace espalier::test {

class CommandLineTest : public QObject {
    Q_OBJECT
private slots:
    void aRunIsNotWrittenAmongTheData() {
        const Shell shell;
        shell.write("parts/a.csv", plantsCsv());
        shell.write("parts/b.csv", plantsCsv(60));
        QCOMPARE(shell.run("new parts -o parts.espalier").status, 0);
        VERIFY_SOUND(shell.refuses("train parts.espalier -o parts/", {"is the data"}));
        QVERIFY(!std::filesystem::exists(shell / "parts/curve.csv"));
    }

    void goesFromDataToAnExport() {
        const Shell shell;
        VERIFY_SOUND(lacks(shell.created.out, {R"(Target "species": classification)"}));
        const Json checked = shell.run("check p.espalier --json").json();
        QVERIFY(checked["data"]["samples"] == 120 && checked["data"]["classes"].size() == 3 &&
                checked["problems"].empty());
        QCOMPARE(compactJson(checked["data"]["columns"][1]),
                 R"({"name": "width", "kind": "number", "role": "input", "missing": 7})");
        QVERIFY(checked["layers"][1]["shape"] == Json{64} &&
                checked["layers"][1]["parameters"] == 5 * 64 + 64);

        const Json trained =
            shell.run("train p.espalier -o run --set training.epochs=20 --threads 1 --json").json();
        QVERIFY2(trained["steps"] == 60 && trained["validation"]["accuracy"] > 0.9 &&
                     trained["samples_per_second"] > 0,
                 trained.dump().c_str());
        const Json scored = shell.run("evaluate run --json").json();
        QVERIFY(scored["samples"] == 18 && scored["accuracy"] > 0.9);
        QVERIFY(shell.run("evaluate run plants.csv --checkpoint last --json").json()["samples"] == 120);
        QVERIFY(shell.run("bench p.espalier --seconds 0 --json").json()["step_ms"] > 0);

        // Prediction and export need nothing but the run.
        std::filesystem::remove(shell / "plants.csv");
        shell.write("new.csv", "soil,width,height\nclay,3,40\n,,20\n");
        const QStringList rows = QString::fromStdString(shell.run("predict run new.csv").out).split('\n');
        QCOMPARE(rows[0], "prediction,p_fern,p_iris,p_sedge");
        QVERIFY(rows.size() == 4 && rows[1].startsWith("sedge,"));
        VERIFY_SOUND(lacks(shell.run("predict run new.csv --layer relu1").out, {"relu1_63\n"}));
        for (const std::string file : {"m.onnx", "m.safetensors"}) {
            QCOMPARE(shell.run(QString::fromStdString("export run -o " + file)).status, 0);
            QCOMPARE(bytesOf(shell / file).find("plants"), std::string::npos);
        }
    }

    void replacesFilesOnlyWhenAskedAndInputsNever() {
        const Shell shell;
        shell.run("train p.espalier -o run --set training.epochs=1");
        shell.write("m.onnx", "older");
        VERIFY_SOUND(shell.refuses("export run -o m.onnx", {"--force"}));
        QCOMPARE(bytesOf(shell / "m.onnx"), "older");
        QCOMPARE(shell.run("export run -o m.onnx --force").status, 0);
        VERIFY_SOUND(shell.refuses("predict run plants.csv -o ./plants.csv --force", {"never replaced"}));
        VERIFY_SOUND(shell.refuses("predict run plants.csv -o run/metrics.csv --force", {"never replaced"}));
        VERIFY_SOUND(shell.refuses("new plants.csv -o plants.csv --force", {"never replaced"}));
        VERIFY_SOUND(shell.refuses("new plants.csv -o run/project.espalier --force", {"never replaced"}));
        VERIFY_SOUND(shell.refuses("train p.espalier -o run", {"holds a run"}));
    }

    void theReferencePageIsCurrent() {
        QVERIFY2(Shell().run("layers --markdown").out == bytesOf(ESPALIER_SOURCE "/docs/reference.md"),
                 "Run: build/bin/espalier-cli layers --markdown > docs/reference.md");
    }

    void tellsBadInputFromWrongUsage() {
        const Shell shell;
        QCOMPARE(shell.run("train p.espalier").status, 2);
        QCOMPARE(shell.run("dance").status, 2);
        VERIFY_SOUND(shell.refuses("check missing.espalier", {"missing.espalier", "does not exist"}));
        VERIFY_SOUND(shell.refuses("check plants.csv", {"plants.csv", "not valid JSON"}));
        VERIFY_SOUND(shell.refuses("check p.espalier --set network.out.units=7", {"3 classes", "[7]"}));
        VERIFY_SOUND(shell.refuses("train p.espalier -o bad --set network.out.units=7", {"3 classes"}));
        QVERIFY(!std::filesystem::exists(shell / "bad"));
        VERIFY_SOUND(shell.refuses("evaluate .", {"is not a run"}));
        VERIFY_SOUND(shell.refuses("train p.espalier -o gpu --device cuda", {"--device cpu"}));
        QVERIFY(!std::filesystem::exists(shell / "gpu"));
    }

    void aFindingThatFlattersIsRepeatedBesideEachScore() {
        const Shell shell;
        shell.write("leaky.csv", withColumn("ward", [](int row) {
                        return std::array{"east", "west", "north"}[row / 40];
                    }));
        VERIFY_SOUND(
            lacks(shell.run("new leaky.csv -o leaky.espalier").error, {R"("ward")", "gives the target"}));
        QVERIFY(shell.run("check leaky.espalier --json").json()["problems"][0]["flatters_score"] == true);
        VERIFY_SOUND(lacks(shell.run("train leaky.espalier -o run --set training.epochs=2").out,
                           {"may be too good", "ward"}));
        VERIFY_SOUND(lacks(shell.run("evaluate run").out, {"may be too good", "ward"}));
        shell.run(
            "train leaky.espalier -o mended --set training.epochs=2 --set data.columns.ward.role=ignored");
        QVERIFY(shell.run("evaluate mended --json").json()["cautions"].empty());
    }

    void learnsPicturesAndKeepsTheRowOfABrokenOne() {
        const Shell shell;
        writePictures(shell, "pictures", 30);
        QCOMPARE(shell.run("new pictures -o q.espalier").status, 0);
        QVERIFY(shell.run("train q.espalier -o run --set training.epochs=10 --json")
                    .json()["validation"]["accuracy"] == 1);
        writePictures(shell, "more", 1, 2);
        shell.write("more/dark/1.png", "broken");
        const QStringList rows =
            QString::fromStdString(shell.run("predict run more").out).trimmed().split('\n');
        QCOMPARE(rows.size(), 4);
        QCOMPARE(rows[0], "file,prediction,p_dark,p_light,unfamiliar,problem");
        QVERIFY(rows[1].startsWith("dark/0.png,dark,") &&
                rows[2].startsWith("dark/1.png,,,,,\"it is no PNG") &&
                rows[3].startsWith("light/0.png,light,"));

        std::filesystem::rename(shell / "more/light", shell / "more/pale");
        VERIFY_SOUND(shell.refuses("evaluate run more", {R"(no class "pale")", "--merge"}));
        QVERIFY(shell.run("evaluate run more --merge pale=light --json").json()["accuracy"] == 1);
    }

    void learnsEachToySet() {
        const Shell shell;
        for (const QString name : {"spirals", "moons", "circles", "xor", "curve"}) {
            QCOMPARE(shell.run(QString("new toy:%1 -o %1.espalier").arg(name)).status, 0);
            const Json score =
                shell.run(QString("train %1.espalier -o %1 --json").arg(name)).json()["validation"];
            QVERIFY2(name == "curve" ? score["rmse"] < 0.07 : score["accuracy"] > 0.92, score.dump().c_str());
        }
    }

    void listsAndChecksDevices() {
        const Shell shell;
        const Json devices = shell.run("devices --json").json()["devices"];
        QVERIFY(devices[0]["available"] == true && devices[1]["name"] == "cuda" &&
                devices[1]["available"] == false);
        VERIFY_SOUND(lacks(shell.run("devices").out, {"Not available", "driver"}));
        VERIFY_SOUND(shell.refuses("devices --check --device cuda", {"driver"}));
        const Json checked = shell.run("devices --check --device cpu --json").json();
        QVERIFY2(checked["passed"] == true && checked["checks"][0]["cases"] > 200, checked.dump().c_str());
        const CommandResult narrow =
            shell.run("train p.espalier -o run --device cpu --set training.precision=f16 --json");
        VERIFY_SOUND(lacks(narrow.error, {"The CPU computes in f32"}));
        QVERIFY(narrow.json()["device"] == "cpu" && narrow.json()["validation"]["accuracy"] > 0.9);
    }

    void findsARateForksAndTrainsOn() {
        const Shell shell;
        const double rate = shell.run("find-rate p.espalier --json").json()["learning_rate"];
        QVERIFY(rate > 1e-4 && rate < 0.1);
        shell.run("train p.espalier -o run --set training.epochs=2");
        VERIFY_SOUND(shell.refuses("resume run --epochs 2", {"2 epochs already"}));
        QVERIFY(shell.run("resume run --epochs 20 --learning-rate 0.01 --json").json()["steps"] == 60);
        const CommandResult fork =
            shell.run("train p.espalier -o fork --from run --set training.epochs=1 --set "
                      "training.learning_rate=0 --json");
        VERIFY_SOUND(lacks(fork.error, {"Keeps the weights of 3 layers"}));
        QVERIFY(fork.json()["validation"]["loss"] ==
                shell.run("evaluate run --validation --json").json()["loss"]);
        QVERIFY(shell.run("explain run --json").json()["columns"][2]["name"] == "soil");
        VERIFY_SOUND(shell.refuses("threshold run 0.3", {"two classes"}));
    }
};

}  // namespace espalier::test

ESPALIER_TEST(CommandLineTest)
#include "command_line_test.moc"
