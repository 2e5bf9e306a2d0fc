// Whole jobs on the command line, on tables that once gave wrong answers without a word.
#include <QDate>
#include <QTest>
#include <numbers>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/table/values/dates.h"
#include "tests/support/shell.h"

namespace espalier::test {
namespace {

using Row = std::function<std::string(int, RandomSequence&)>;

std::string csvOf(const std::string& header, int rows, const Row& row) {
    RandomSequence random(7);
    std::string text = header + '\n';
    for (int index = 0; index < rows; ++index) text += row(index, random) + '\n';
    return text;
}

std::string day(int index) { return dateText(19'000 + index); }

/// Has made a project of t.csv, and trained it into run.
struct Job : Shell {
    explicit Job(const std::string& table, const QString& options = {}) {
        write("t.csv", table);
        created = run("new t.csv -o p.espalier --force " + options);
        run("train p.espalier -o run");
    }

    Json evaluate(const QString& more = {}) const { return run("evaluate run --json " + more).json(); }

    /// The cells of a column of what predict writes. The last column may hold commas.
    Names predicted(const QString& column, const QString& file = "t.csv") const {
        const QStringList lines =
            QString::fromStdString(run("predict run " + file).out).chopped(1).split('\n');
        const auto index = static_cast<int>(lines.front().split(',').indexOf(column));
        Names cells;
        for (const QString& line : lines.sliced(1))
            cells.push_back(line.section(',', index, column == "problem" ? -1 : index).toStdString());
        return cells;
    }
};

double wave(int index) { return 120 + 10 * std::sin(2 * std::numbers::pi * index / 30); }

}  // namespace

class HonestAnswersTest : public QObject {
    Q_OBJECT
private slots:
    void futureRowsAreForecastFromForecasts() {
        const auto row = [](int index, RandomSequence&) {
            return day(index) + ',' + (index < 300 ? fmt::format("{:.2f}", wave(index) + index * 0.05) : "");
        };
        const Job job(csvOf("day,level", 300, row), "--window 10");
        job.write("ahead.csv", csvOf("day,level", 310, row));
        const Names values = job.predicted("prediction", "ahead.csv");
        for (int index = 300; index < 310; ++index)
            QCOMPARE_LT(std::abs(std::stod(values[index]) - wave(index) - index * 0.05), 1.0);
    }

    void aRowThatCannotBeForecastHasNoNumber() {
        const auto row = [](int index, RandomSequence& random) {
            return day(index) +
                   (index < 200 ? fmt::format(",{:.2f},{:.2f}", random.normal(), wave(index)) : ",,");
        };
        const Job job(csvOf("day,rain,level", 200, row), "--window 5");
        job.write("ahead.csv", csvOf("day,rain,level", 203, row));
        const Names values = job.predicted("prediction", "ahead.csv"),
                    problems = job.predicted("problem", "ahead.csv");
        QVERIFY(!values[200].empty() && values[201].empty() && values[202].empty());
        VERIFY_SOUND(lacks(problems[202], {"rain", "line 202"}));
    }

    void aRandomWalkIsNoBetterThanItsLastValue() {
        double price = 100;
        const Job job(csvOf("day,price", 600,
                            [&](int index, RandomSequence& random) {
                                return fmt::format("{},{:.2f}", day(index), price += 0.1 + random.normal());
                            }),
                      "--window 10");
        const Json score = job.evaluate();
        QCOMPARE(score["verdict"]["finding"], "no_better_than_last_value");
        QCOMPARE_LT(score["rmse"].get<double>(), 1.1 * score["last_value"]["rmse"].get<double>());
    }

    void aMonthlySeriesIsForecastAndJudgedByItsSeason() {
        // Newest first, as Excel shows months.
        const Job job(csvOf("month,sales", 180, [](int index, RandomSequence& random) {
            const int month = 179 - index;
            return fmt::format("{},{:.1f}",
                               QDate(2005, 1, 1).addMonths(month).toString("MMM-yy").toStdString(),
                               300 + month + 80 * (month % 12 == 11 ? 1 : 0) + 2 * random.normal());
        }));
        const Json score = job.evaluate();
        QCOMPARE(score["seasonal"]["rows"], 12);
        QCOMPARE_LT(score["rmse"].get<double>(), score["seasonal"]["rmse"].get<double>());
        const Names values = job.predicted("prediction");
        QVERIFY(values.back().empty() && std::abs(std::stod(values.front()) - 559) < 15);
    }

    void eachRowInGivesARowOut() {
        const Job job(csvOf("0,1", 300,
                            [](int, RandomSequence& random) {
                                return fmt::format("{},{}", random.below(2), random.below(2));
                            }),
                      "--set data.header=yes");
        VERIFY_SOUND(lacks(job.created.out, {"300 samples"}));
        QCOMPARE(job.predicted("prediction").size(), 300);

        const Job plants(csvOf("width,depth,mass\ncm,cm,kg", 60,
                               [](int index, RandomSequence& random) {
                                   return index == 20
                                              ? ",,"
                                              : fmt::format("{:.2f},{:.2f},{:.2f}", 1 + random.uniform(),
                                                            1 + random.uniform(), 1 + random.uniform());
                               }) +
                         "Total,90,90\n");
        const Names values = plants.predicted("prediction"), problems = plants.predicted("problem");
        QCOMPARE(values.size(), 62);
        for (size_t row = 0; row < values.size(); ++row) {
            QCOMPARE(values[row].empty(), row == 0 || row == 21 || row == 61);
            QCOMPARE(problems[row].empty(), !values[row].empty());
        }
        plants.write("odd.csv", "width,depth\n1.5,\nabout 2,\n1.2,\n");
        VERIFY_SOUND(
            lacks(plants.run("predict run odd.csv").error, {"\"depth\" is empty in every row", "line 3"}));
        VERIFY_SOUND(lacks(plants.predicted("problem", "odd.csv")[1], {"about 2", "not a number"}));
    }

    void aTargetOfAnySizeIsLearnt_data() {
        QTest::addColumn<double>("origin");
        QTest::addColumn<double>("unit");
        QTest::newRow("far from zero") << 1.7e9 << 30.0;
        for (const double unit : {1e19, 1e-19, 1e45}) QTest::addRow("%g", unit) << 0.0 << unit;
    }

    void aTargetOfAnySizeIsLearnt() {
        QFETCH(double, origin);
        QFETCH(double, unit);
        Numbers truth;
        const Job job(csvOf("x,y", 300, [&](int, RandomSequence& random) {
            const double x = random.normal();
            return fmt::format("{:.4f},{}", x,
                               truth.emplace_back(origin + unit * (x + 0.1 * random.normal())));
        }));
        double squares = 0;
        for (size_t row = 0; const std::string& value : job.predicted("prediction"))
            squares += std::pow((std::stod(value) - truth[row++]) / unit, 2);
        const double rmse = job.evaluate("t.csv")["rmse"].get<double>() / unit;
        QVERIFY(rmse > 0.05 && rmse < 0.2);
        QCOMPARE_LT(std::abs(std::sqrt(squares / 300) / rmse - 1), 1e-3);
    }

    void aLongTailGivesNoNegativePrediction() {
        Numbers truth, misses;
        const Job job(csvOf("u,v,loss", 800, [&](int, RandomSequence& random) {
            const double u = random.normal(), v = random.normal();
            return fmt::format("{:.2f},{:.2f},{:.2f}", u, v,
                               truth.emplace_back(std::exp(6 + 1.5 * u + v + 0.3 * random.normal())));
        }));
        for (const std::string& value : job.predicted("prediction")) {
            QCOMPARE_GT(std::stod(value), 0);
            misses.push_back(std::abs(std::stod(value) / truth[misses.size()] - 1));
        }
        std::ranges::sort(misses);
        QCOMPARE_LT(misses[400], 0.25);
        QVERIFY(job.evaluate()["verdict"]["finding"] != "no_better_than_constant");
    }

    void eachTargetHasItsOwnScore() {
        const Job job(csvOf("x,grams,metres", 300,
                            [](int, RandomSequence& random) {
                                const double x = random.normal();
                                return fmt::format("{:.3f},{:.1f},{:.5f}", x,
                                                   1000 * (x + 0.1 * random.normal()),
                                                   0.01 * (x + 0.1 * random.normal()));
                            }),
                      "--target grams --target metres");
        const Json targets = job.evaluate()["targets"];
        QCOMPARE_LT(std::abs(targets[0]["rmse"].get<double>() - 110), 40);
        QCOMPARE_LT(std::abs(targets[1]["rmse"].get<double>() - 0.0011), 0.0004);
    }

    void theVerdictDoesNotDependOnTheThreshold() {
        for (const double shift : {0.9, 2.6}) {
            const Job job(csvOf("u,v,leaves", 2500, [&](int, RandomSequence& random) {
                const double u = random.normal();
                return fmt::format("{:.2f},{:.2f},{}", u, random.normal(),
                                   u + random.normal() > shift ? "yes" : "no");
            }));
            const Json plain = job.evaluate();
            QVERIFY(plain["verdict"]["finding"] != "no_better_than_constant");
            for (const char* threshold : {"auto", "0.01"}) {
                QCOMPARE(job.run(QString("threshold run ") + threshold).status, 0);
                const Json moved = job.evaluate();
                QCOMPARE(moved["verdict"], plain["verdict"]);
                QVERIFY(moved["accuracy"] != plain["accuracy"]);
            }
        }
    }

    void intervalsCountGroupsAndNotRows() {
        // Each patient's rows share one error, so 1,200 rows say as much as 60.
        const auto row = [](int index, RandomSequence& random) {
            const double x = random.normal();
            return fmt::format("p{},{:.3f},{:.3f}", index / 20, x, x + RandomSequence(index / 20).normal());
        };
        const auto widthOf = [](const Json& score) {
            return score["interval"][1].get<double>() / score["interval"][0].get<double>();
        };
        QCOMPARE_GT(widthOf(Job(csvOf("patient,x,y", 1200, row), "--set training.epochs=3").evaluate()), 1.6);
        QCOMPARE_LT(widthOf(Job(csvOf("ward,x,y", 1200, row),
                                "--set training.epochs=3 --set data.columns.ward.role=ignored")
                                .evaluate()),
                    1.3);
    }

    void anOptionIsHonouredOrRefused() {
        const Shell shell;
        const auto banded = [](const char* end) {
            return csvOf("leaf.width,v,band", 60, [&](int index, RandomSequence& random) {
                return fmt::format("{:.2f},{:.2f},{}{}", random.normal(), random.normal(),
                                   index % 2 == 0 ? "<=9" : ">9", end);
            });
        };
        shell.write("a.csv", banded(""));
        shell.write("b.csv", banded("."));
        QCOMPARE(shell.run("new a.csv --test b.csv --merge <=9.=<=9 --merge >9.=>9 -o m.espalier").status, 0);
        VERIFY_SOUND(
            shell.refuses("new a.csv --merge nine=>9 -o n.espalier", {"\"nine\"", "cannot be merged"}));
        QCOMPARE(shell.run("check m.espalier --json --set data.columns.leaf.width.role=ignored")
                     .json()["data"]["columns"][0]["role"],
                 "ignored");
        VERIFY_SOUND(shell.refuses("new a.csv --sheet Data -o n.espalier", {"not a workbook"}));
        VERIFY_SOUND(
            shell.refuses("new a.csv --set data.horizon=3 -o n.espalier", {"data.horizon", "window"}));
        VERIFY_SOUND(
            shell.refuses("new a.csv --set data.target_scale=log -o n.espalier", {"data.target_scale"}));

        shell.write("faults.csv", csvOf("u,note,crack,rust,tags", 60, [](int index, RandomSequence& random) {
                        return fmt::format("{:.2f},part {} was seen to,{},{},{}", random.normal(), index,
                                           index % 2, index / 2 % 2,
                                           std::array{"ok", "crack", "rust", "crack|rust"}[index % 4]);
                    }));
        VERIFY_SOUND(shell.refuses("new faults.csv --task classification -o n.espalier",
                                   {"several labels", "crack|rust"}));
        VERIFY_SOUND(shell.refuses(
            "new faults.csv --target u --window 4 --set data.columns.note.role=input -o n.espalier",
            {"\"note\" is free text"}));
    }

    void anAutoencoderTakesEveryColumn() {
        const Job job(plantsCsv(), "--template autoencoder --set training.epochs=2");
        const Json columns = job.run("check p.espalier --json").json()["data"]["columns"];
        for (const Json& column : columns) QCOMPARE(column["role"], "input");
        QCOMPARE_GT(job.evaluate()["samples"], 10);
        QCOMPARE(job.run("export run -o model.onnx").status, 0);
    }

    void anExportHoldsNoSingleRowsValue_data() {
        QTest::addColumn<QString>("bins");
        QTest::addColumn<double>("unit");
        QTest::newRow("four bins") << "auto" << 1000.0;
        QTest::newRow("a bin for ten rows") << "fine" << 10.0;
    }

    void anExportHoldsNoSingleRowsValue() {
        QFETCH(const QString, bins);
        QFETCH(const double, unit);
        const Job job(csvOf("salary,y", 800,
                            [](int index, RandomSequence& random) {
                                return fmt::format("{:.2f},{:.2f}",
                                                   index < 40   ? 987'654.32
                                                   : index < 80 ? 12'345.67
                                                                : 50'000 + 9000 * random.normal(),
                                                   random.normal());
                            }),
                      "--set training.epochs=1 --set data.bins=" + bins);
        QCOMPARE(job.run("export run -o model.safetensors").status, 0);
        const std::string bytes = bytesOf(job / "model.safetensors");
        const Json header = Json::parse(bytes.substr(8, *reinterpret_cast<const uint64_t*>(bytes.data())));
        const Json column = Json::parse(
            header["__metadata__"]["espalier.schema"].get<std::string>())["inputs"][0]["columns"][0];
        for (const char* key : {"range", "edges"}) {
            QCOMPARE_GT(column[key].size(), 1U);
            for (const Json& value : column[key])
                QCOMPARE_LT(
                    std::abs(std::remainder(value.get<double>() + column["origin"].get<double>(), unit)),
                    0.1);
        }
    }
};

}  // namespace espalier::test

ESPALIER_TEST(HonestAnswersTest)
#include "honest_answers_test.moc"
