// More shapes of table on the command line: labels, heads, weights, chosen columns and folders.
#include <QTest>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/project/format/project_text.h"
#include "core/train/checkpoint.h"
#include "core/train/moving.h"
#include "tests/support/runs.h"
#include "tests/support/shell.h"

namespace espalier::test {
namespace {

/// `rest` gives the cells after a and b.
std::string tableOf(const std::string& header, int rows,
                    const std::function<std::string(double, double, int)>& rest, uint64_t seed = 3) {
    RandomSequence random(seed);
    std::string text = header + '\n';
    for (int row = 0; row < rows; ++row) {
        const double a = std::round(1000 * random.normal()) / 1000,
                     b = std::round(1000 * random.normal()) / 1000;
        text += fmt::format("{},{},{}\n", a, b, rest(a, b, row));
    }
    return text;
}

struct Trained : Shell {
    Trained(const std::string& table, const QString& options) {
        write("t.csv", table);
        write("new.csv", "a,b\n2,2\n2,-2\n-2,-2\n");
        created = run("new t.csv -o t.espalier " + options);
        run("train t.espalier -o run");
    }

    /// One column of what `predict` writes for new.csv.
    Names predicted(const std::string& heading, const QString& options = {}) const {
        const QStringList lines = QString::fromStdString(run("predict run new.csv " + options).out)
                                      .remove("\"")
                                      .split('\n', Qt::SkipEmptyParts);
        Names cells;
        for (const QString& line : lines.mid(1))
            cells.push_back(line.split(',')
                                .value(lines[0].split(',').indexOf(QString::fromStdString(heading)), "absent")
                                .toStdString());
        return cells;
    }
};

std::string twoTargets() {
    return tableOf("a,b,kind,size", 400, [](double a, double b, int row) {
        return fmt::format("{},{}", a > 0 ? "high" : "low", 100 + 10 * b + row % 3);
    });
}

}  // namespace

class TableShapesTest : public QObject {
    Q_OBJECT
private slots:
    void severalLabelsAreLearntHoweverTheyAreWritten_data() {
        QTest::addColumn<QString>("header");
        QTest::addColumn<QStringList>("cells");
        QTest::addColumn<QString>("options");
        QTest::newRow("tags") << "faults" << QStringList{"", "crack", "rust", "crack;rust"} << "";
        QTest::newRow("a list") << "faults"
                                << QStringList{"[]", "['crack']", "['rust']", "\"['crack', 'rust']\""} << "";
        QTest::newRow("blanks") << "faults" << QStringList{"none", "crack", "rust", "rust crack"}
                                << "--task multilabel";
        QTest::newRow("numbers") << "crack,rust" << QStringList{"0,0", "1,0", "0,1", "1,1"}
                                 << "--target crack --target rust";
        QTest::newRow("words") << "crack,rust" << QStringList{"No,false", "yes,false", "no,TRUE", "Yes,true"}
                               << "--target crack --target rust";
    }

    void severalLabelsAreLearntHoweverTheyAreWritten() {
        QFETCH(const QString, header);
        QFETCH(const QStringList, cells);
        QFETCH(const QString, options);
        const Trained job(tableOf("a,b," + header.toStdString(), 400,
                                  [&](double a, double b, int) {
                                      return cells[(a > 0 ? 1 : 0) + (b > 0 ? 2 : 0)].toStdString();
                                  }),
                          options);
        QCOMPARE(job.predicted("prediction"), (Names{"crack;rust", "crack", ""}));
        QCOMPARE_GT(std::stod(job.predicted("p_rust").at(0)), 0.9);
        const Json scores = job.run("evaluate run --json").json();
        QVERIFY(scores["f1"] > 0.9 && scores["constant"]["f1"] < 0.7 && scores["roc_auc"] > 0.99);
    }

    void aClassAndANumberEachHaveAHead() {
        const Trained job(twoTargets(), "--target kind --target size");
        QCOMPARE(job.predicted("prediction_kind"), (Names{"high", "high", "low"}));
        QCOMPARE_LT(std::abs(std::stod(job.predicted("prediction_size").at(1)) - 81), 4);
        QCOMPARE_LT(std::stod(job.predicted("low_size", "--interval 0.9").at(1)),
                    std::stod(job.predicted("prediction_size").at(1)));
        const Json heads = job.run("evaluate run --json").json()["heads"];
        QVERIFY(heads["kind"]["accuracy"] > 0.9 && heads["size"]["rmse"] < 2 &&
                heads["size"]["linear"]["rmse"] < 1.2);
        VERIFY_SOUND(job.refuses("predict run new.csv -o p.npy", {"several heads", ".csv"}));
    }

    void membersAveragesAndIntervalsResumeToTheSameBits() {
        const Trained job(twoTargets(),
                          "--target kind --target size --template tabular --set training.epochs=8");
        const Project project = openProject(job / "t.espalier");
        QCOMPARE_GT(project.training.members(), 1);
        train(project, job / "whole");
        train(project, job / "broken", 7);
        resume(job / "broken");
        VERIFY_SOUND(differenceBetween(job / "whole", job / "broken"));
        const Schema schema = loadCheckpoint(job / "whole/best.h5").model.schema;
        QVERIFY(schema.furtherTargets.at(0).calibration.intervals &&
                schema == loadCheckpoint(job / "broken/best.h5").model.schema);
        QCOMPARE(
            job.run("train t.espalier -o more --from whole --set training.members=6 --set training.epochs=1")
                .status,
            0);
    }

    void tooFewRowsGiveNoIntervalAndSaySo() {
        const auto sum = [](double a, double b, int row) { return std::to_string(a + b + row % 5); };
        VERIFY_SOUND(
            Trained(tableOf("a,b,y", 60, sum), "")
                .refuses("predict run new.csv --interval 0.9", {"no intervals", "30 validation samples"}));
        VERIFY_SOUND(Trained(tableOf("a,b,y", 300, sum), "")
                         .refuses("predict run new.csv --interval 0.99", {"too few", "at most"}));
    }

    void costsStayARuleForBetterEpochs() {
        const Trained job(tableOf("a,b,y", 450,
                                  [](double a, double, int row) {
                                      return a + (row * 7 % 11 - 5) / 3.0 > 0 ? "yes" : "no";
                                  }),
                          "--set training.epochs=1");
        const double first = job.run("threshold run --costs 1,8 --json").json()["threshold"];
        QCOMPARE(job.run("resume run --epochs 30").status, 0);
        const Json later = job.run("evaluate run --validation --json").json();
        QVERIFY(later["threshold"] != first &&
                later["threshold"] == job.run("threshold run --costs 1,8 --json").json()["threshold"]);
        const Json& confusion = later["confusion"];
        QCOMPARE(later["cost"].get<double>(),
                 (confusion[0][1].get<double>() + 8 * confusion[1][0].get<double>()) /
                     later["samples"].get<double>());
        VERIFY_SOUND(job.refuses("threshold run --costs 0,1", {"above 0"}));
    }

    void weightsSayHowMuchEachRowCounts() {
        const auto cells = [](double, double, int row) { return row % 2 == 0 ? "9,10" : "1,0"; };
        const Trained job(tableOf("a,b,w,y", 400, cells),
                          "--task regression --template linear --set data.columns.w.role=weight");
        QCOMPARE_LT(std::abs(std::stod(job.predicted("prediction").at(1)) - 9), 1.2);
        const Json scores = job.run("evaluate run --json").json();
        QCOMPARE_LT(std::abs(scores["constant"]["rmse"].get<double>() - scores["rmse"].get<double>()), 0.5);
        job.write("bad.csv", tableOf("a,b,w,y", 400, cells) + "0,0,-1,3\n");
        VERIFY_SOUND(job.refuses("new bad.csv --set data.columns.w.role=weight -o n.espalier",
                                 {"line 402", "no weight"}));
    }

    void anInputLayerReadsOnlyItsColumns() {
        const Trained job(
            tableOf("a,b,y", 300,
                    [](double a, double b, int row) { return std::to_string(a + b + row % 2); }),
            "--set network.x.columns=a");
        const Names answers = job.predicted("prediction");
        QVERIFY(answers.at(0) == answers.at(1) && answers[0] != answers.at(2));
        VERIFY_SOUND(job.refuses("train t.espalier -o other --set network.x.columns=a,c",
                                 {"no input column is named \"c\""}));
    }

    void filesOfAFolderMayHaveTheirOwnDecimalMarks() {
        const Shell shell;
        std::filesystem::create_directory(shell / "both");
        const auto cells = [](double a, double, int row) { return fmt::format("{:.2f}", a + row % 3); };
        const std::string first = tableOf("a,b,y", 100, cells), second = tableOf("a,b,y", 100, cells, 4);
        shell.write("both/1.csv", first);
        shell.write("both/2.csv",
                    QString::fromStdString(second).replace(',', ';').replace('.', ',').toStdString());
        shell.write("one.csv", first + second.substr(6));
        shell.run("new one.csv -o o.espalier");
        shell.run("train o.espalier -o run --set training.epochs=1");
        QCOMPARE(shell.run("predict run both").out, shell.run("predict run one.csv").out);
    }

    void eachOfSeveralTargetsHasItsOwnRanking() {
        const Trained job(tableOf("a,b,large,small", 300,
                                  [](double a, double b, int) { return fmt::format("{},{}", 1000 * a, b); }),
                          "--target large --target small");
        QCOMPARE(job.run("explain run --of small --json").json()["columns"][0]["name"], "b");
        QCOMPARE(job.run("explain run --of large --json").json()["columns"][0]["name"], "a");
    }

    void aFolderOfLikeFilesIsOneTable() {
        const Shell shell;
        std::filesystem::create_directory(shell / "months");
        const auto cells = [](double a, double, int) { return a > 0 ? "up" : "down"; };
        shell.write("months/2.csv", tableOf("a,b,y", 50, cells));
        shell.write("months/10.csv",
                    "Report\n\n" + replaced(tableOf("b,A,y", 70, cells, 4), "b,A,y\n", "b,A,y\n1,2,\n"));
        const CommandResult made = shell.run("new months -o m.espalier");
        VERIFY_SOUND(lacks(made.out + made.error, {"121 samples", "2 files", "line 4 of 10.csv"}));
        QCOMPARE(shell.run("train m.espalier -o run --set training.epochs=1").status, 0);
        QCOMPARE(shell.run("predict run months -o all.csv --json").json()["samples"], 121);
        shell.write("months/11.csv", tableOf("a,c,y", 20, cells));
        VERIFY_SOUND(shell.refuses("new months -o n.espalier", {"11.csv", "\"c\"", "same columns"}));
    }

    void theAuditFindsALinearMix() {
        const Shell shell;
        shell.write("sum.csv", tableOf("a,b,c,total", 200, [](double a, double b, int row) {
                        return fmt::format("{},{:.3f}", row * 37 % 101, 1.2 * a - 3 * b + 7);
                    }));
        VERIFY_SOUND(lacks(shell.run("new sum.csv -o s.espalier").error, {"linear mix of \"a\" and \"b\"."}));
        shell.write("gaps.csv", bytesOf(shell / "sum.csv") + ",1,5,40\n2,,6,-30\n");
        VERIFY_SOUND(lacks(shell.run("new gaps.csv -o g.espalier").error, {"linear mix"}));
        QVERIFY(shell
                    .run("new sum.csv -o v.espalier --set data.columns.a.role=input --set "
                         "data.columns.b.role=input")
                    .error.find("linear mix") == std::string::npos);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(TableShapesTest)
#include "table_shapes_test.moc"
