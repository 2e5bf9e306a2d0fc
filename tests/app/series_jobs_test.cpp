// Forecasts, recordings and anomalies as whole jobs on the command line.
#include <QDate>
#include <QTest>
#include <numbers>

#include "core/base/random.h"
#include "core/data/table/values/dates.h"
#include "tests/support/series.h"
#include "tests/support/shell.h"

namespace espalier::test {

class SeriesJobsTest : public QObject {
    Q_OBJECT
private slots:
    void aTrendWithASeasonIsContinued() {
        WholeJob job;
        job.write("t.csv", linesOf("day,sales", 700, weeklyLine));
        job.train("t.csv --horizon 10");
        VERIFY_SOUND(lacks(job.created.error, {"1 day apart", "a season of 7 rows"}));
        const Json score = job.evaluate();
        QCOMPARE_LT(score["rmse"].get<double>(), 0.8 * score["seasonal"]["rmse"].get<double>());
        QCOMPARE_LT(std::abs(score["coverage"].get<double>() - 0.8), 0.12);
        for (const QString command : {"forecast run --steps 15", "forecast run --steps 15 --refit"}) {
            const Names values = job.column(command, "prediction");
            QCOMPARE(values.size(), 15U);
            for (int step = 0; step < 15; ++step)
                QCOMPARE_LT(std::abs(std::stod(values[step]) - weeklyAt(700 + step)), 2.5);
            QCOMPARE(job.column(command, "day").back(), dateText(19'714));
        }
    }

    void onlyASeriesThatPilesUpAtZeroStopsThere() {
        const auto leastOf = [](const WholeJob& job, const QString& column) {
            double least = HUGE_VAL;
            for (const std::string& cell : job.column("forecast run --steps 60", column))
                least = std::min(least, std::stod(cell));
            return least;
        };
        WholeJob rain;
        rain.write("t.csv", linesOf("day,rain", 400, [](int day) {
                       return fmt::format("{},{:.1f}", dayText(day), std::max(0.0, 10 * noiseAt(day)));
                   }));
        rain.train("t.csv --horizon 3");
        QCOMPARE(leastOf(rain, "low"), 0);
        QCOMPARE_GE(leastOf(rain, "prediction"), 0);
        rain.must("export run -o rain.onnx");
        rain.must("export run -o rain.c --precision int8");

        WholeJob balance;
        balance.write("t.csv", linesOf("day,balance", 400, [](int day) {
                          return fmt::format("{},{:.1f}", dayText(day), 410 - day + noiseAt(day));
                      }));
        balance.train("t.csv --horizon 3");
        QCOMPARE_LT(leastOf(balance, "prediction"), -10);
    }

    void aReadingThatCreepsFarFromNormalIsAnAnomaly() {
        const auto logOf = [](int hours, double fall) {
            double wander = 0;
            return linesOf("time,heat", hours, [&](int hour) {
                wander = 0.99 * wander + noiseAt(hour);
                return fmt::format("{},{:.2f}", hourText(hour), 90 + wander - fall * hour / hours);
            });
        };
        WholeJob job;
        job.write("normal.csv", logOf(5000, 0));
        job.train("normal.csv --task anomaly");
        job.write("sound.csv", logOf(600, 0));
        job.write("cooling.csv", logOf(600, 60));
        QCOMPARE_LT(std::ranges::count(job.column("predict run sound.csv", "prediction"), "anomaly"), 30);
        const Names said = job.column("predict run cooling.csv", "prediction");
        QCOMPARE(std::count(said.end() - 100, said.end(), "anomaly"), 100);
    }

    void aSensorThatIsQuietAtNightCanStillBeStuck() {
        const auto logOf = [](int hours, int stuckFrom) {
            std::array<double, 2> air{};
            return linesOf("time,gas,damp", hours, [&](int hour) {
                const double stir = hour % 200 < 100 ? 0.01 : 1;
                if (hour < stuckFrom) air[0] = 0.99 * air[0] + stir * noiseAt(hour);
                air[1] = 0.99 * air[1] + stir * noiseAt(hour + 9999);
                return fmt::format("{},{:.4f}", hourText(hour), fmt::join(air, ","));
            });
        };
        WholeJob job;
        job.write("normal.csv", logOf(3000, 3000));
        job.train("normal.csv --task anomaly");
        job.write("stuck.csv", logOf(200, 140));
        const Names said = job.column("predict run stuck.csv", "prediction");
        QCOMPARE_LT(std::count(said.begin(), said.begin() + 140, "anomaly"), 15);
        QCOMPARE(std::count(said.end() - 30, said.end(), "anomaly"), 30);
    }

    void aRandomWalkIsNotSaidToBeForecast() {
        WholeJob job;
        double level = 1000;
        job.write("t.csv", linesOf("level,day", 800, [&](int day) {
                      return fmt::format("{:.2f},{}", level += noiseAt(day), dateText(19'000 + day));
                  }));
        job.train("t.csv --horizon 5");
        const Json score = job.evaluate();
        QCOMPARE_LT(score["rmse"].get<double>(), 1.03 * score["last_value"]["rmse"].get<double>());
        VERIFY_SOUND(lacks(score["verdict"]["text"], {"No better"}));
    }

    /// The till tells each day's sales exactly, but only on that day.
    void onlyPlansAreReadAhead() {
        const auto isOnOffer = [](int line) { return noiseAt(5000 + line) > 0.5; };
        WholeJob job;
        job.write("t.csv", linesOf("day,shop,offer,till,sales", 2 * 404, [&](int line) {
                      const double sales =
                          (1 + line % 2) * (100 + (isOnOffer(line) ? 30 : 0) + 2 * noiseAt(line));
                      return fmt::format("{},{},{:d},{}", dayText(line / 2), line % 2 == 0 ? "east" : "west",
                                         isOnOffer(line),
                                         line < 800 ? fmt::format("{:.2f},{:.2f}", 3 * sales, sales) : ",");
                  }));
        job.train("t.csv --target sales --horizon 4");
        VERIFY_SOUND(lacks(job.created.error,
                           {"in 2 series", "steps ahead too: \"offer\"", "past is read of \"till\""}));
        const double rmse = job.evaluate()["rmse"];
        QCOMPARE_GT(rmse, 2.5);
        QCOMPARE_LT(rmse, 5);
        const Names values = job.column("forecast run", "prediction");
        QVERIFY(job.column("forecast run", "shop") ==
                (Names{"east", "east", "east", "east", "west", "west", "west", "west"}));
        for (int row = 0; row < 8; ++row)
            QCOMPARE_LT(std::abs(std::stod(values[row]) / (row < 4 ? 1 : 2) -
                                 (isOnOffer(800 + row % 4 * 2 + row / 4) ? 130 : 100)),
                        5);
    }

    void troubleWithTimeIsNamed_data() {
        QTest::addColumn<std::string>("table");
        QTest::addColumn<Names>("words");
        const auto hourly = [](const std::function<int(int)>& hourOf) {
            return linesOf("time,load", 400, [&](int row) {
                return fmt::format("{},{:.2f}", hourText(hourOf(row)), weeklyAt(row));
            });
        };
        QTest::newRow("short") << linesOf("day,sales", 30, weeklyLine)
                               << Names{"too short", "Forecast at most 4 steps"};
        QTest::newRow("repeated") << linesOf("day,sales", 200, [](int row) {
            return weeklyLine(row == 90 ? 89 : row) + (row == 90 ? "1" : "");
        }) << Names{"line 91", "line 92"};
        QTest::newRow("two spacings") << hourly([](int row) { return row < 200 ? 24 * row : 4600 + row; })
                                      << Names{"1 day apart", "1 hour apart", "one spacing"};
        // The last Sundays of March and of October, 2022.
        QTest::newRow("clocks forward")
            << hourly([](int row) { return 78 * 24 - 200 + row + (row >= 202 ? 1 : 0); })
            << Names{"clocks", "UTC"};
        QTest::newRow("clocks back") << hourly([](int row) {
            return 295 * 24 - 200 + row - (row > 202 ? 1 : 0);
        }) << Names{"clocks", "UTC"};
    }

    void troubleWithTimeIsNamed() {
        QFETCH(std::string, table);
        QFETCH(Names, words);
        const Shell shell;
        shell.write("t.csv", table);
        VERIFY_SOUND(lacks(shell.run("new t.csv -o q.espalier --horizon 12").error, words));
    }

    void theCalendarIsKept_data() {
        QTest::addColumn<std::string>("table");
        QTest::addColumn<Names>("notes");
        QTest::addColumn<Names>("times");
        // Day 19,000 is a Saturday.
        const auto where = [](int count, const std::function<std::string(int)>& timeOf,
                              const std::string& header = "date") {
            std::string text = header + ",y\n";
            for (int index = count - 1; index >= 0; --index) {
                if (const std::string time = timeOf(index); !time.empty())
                    text += fmt::format("{},{:.2f}\n", time, weeklyAt(index) + noiseAt(index));
            }
            return text;
        };
        const auto dayAt = [](int day) { return QDate(2022, 1, 8).addDays(day); };
        const auto spelt = [](QDate date, const char* format) { return date.toString(format).toStdString(); };
        QTest::newRow("a tenth missing")
            << where(700,
                     [](int day) {
                         return noiseAt(9000 + day) > 1.3 && day < 690 ? "" : dateText(19'000 + day);
                     })
            << Names{"season of 7 rows", "gaps"} << Names{"2023-12-09", "2023-12-10"};
        QTest::newRow("Sunday to Thursday")
            << where(698, [](int day) { return day % 7 % 6 == 0 ? "" : dateText(19'000 + day); })
            << Names{"season of 5 rows"} << Names{"2023-12-07", "2023-12-10"};
        QTest::newRow("office hours") << where(24 * 69 + 17, [](int hour) {
            return hour / 24 % 7 < 2 || hour % 24 < 9 || hour % 24 > 17 ? "" : hourText(hour);
        }) << Names{"always skipped"} << Names{"2022-03-18 17:00:00", "2022-03-21 09:00:00"};
        QTest::newRow("last working days") << where(99, [&](int month) {
            QDate date = QDate(2015, 12, 1).addMonths(month + 1).addDays(-1);
            while (date.dayOfWeek() > 5) date = date.addDays(-1);
            return spelt(date, "yyyy-MM-dd");
        }) << Names{"1 month apart"} << Names{"2024-03-29", "2024-04-30"};
        QTest::newRow("twice a month")
            << where(200,
                     [&](int half) {
                         return spelt(QDate(2010, 1, 1 + half % 2 * 14).addMonths(half / 2), "yyyy-MM-dd");
                     })
            << Names{"season of 24 rows"} << Names{"2018-05-01", "2018-05-15"};
        QTest::newRow("parts") << where(
                                      300, [&](int day) { return spelt(dayAt(day), "yyyy,MMMM,d"); },
                                      "Year,Month,Day")
                               << Names{"season of 7 rows"} << Names{"2022-11-04", "2022-11-05"};
        QTest::newRow("digits") << where(300, [&](int day) { return spelt(dayAt(day), "yyyyMMdd"); })
                                << Names{"1 day apart"} << Names{"2022-11-04", "2022-11-05"};
        QTest::newRow("seconds")
            << where(
                   300, [](int day) { return std::to_string(int64_t{86'400} * (19'000 + day)); }, "timestamp")
            << Names{"1 day apart"} << Names{"2022-11-04", "2022-11-05"};
        QTest::newRow("years") << where(
                                      90, [](int year) { return std::to_string(1930 + year); }, "year")
                               << Names{"1 year apart"} << Names{"2020-01-01", "2021-01-01"};
        QTest::newRow("weeks") << where(200,
                                        [&](int week) {
                                            int year = 0;
                                            const int number = dayAt(7 * week).weekNumber(&year);
                                            return fmt::format("{}-W{:02}", year, number);
                                        })
                               << Names{"1 week apart"} << Names{"2025-11-03", "2025-11-10"};
        QTest::newRow("shops and articles")
            << where(
                   1200, [](int row) { return fmt::format("{},{},{}", dayText(row / 6), row % 2, row % 3); },
                   "date,shop,article")
            << Names{"in 6 series"} << Names{"2022-07-27", "2022-07-28"};
    }

    void theCalendarIsKept() {
        QFETCH(std::string, table);
        QFETCH(Names, notes);
        QFETCH(Names, times);
        WholeJob job;
        job.write("t.csv", table);
        job.write("copy.csv", table);
        job.train("t.csv --horizon 2 --set training.epochs=1");
        VERIFY_SOUND(lacks(job.created.error, notes));
        VERIFY_SOUND(
            lacks(job.must("forecast run copy.csv").out, {'\n' + times[0] + ',', '\n' + times[1] + ','}));
    }

    void aLogsFaultsAreKeptOutAndAStuckSensorIsOne() {
        const auto log = [](int first, int count, int hours, const std::function<std::string(int)>& ending) {
            return linesOf("time,flow,heat,fault", count, [&](int row) {
                return fmt::format("{},{:.3f},{}", hourText(hours * (first + row)), noiseAt(first + row),
                                   ending(first + row));
            });
        };
        const auto leaks = [](int row) { return row % 500 >= 450; };
        const auto usual = [&](int row) {
            return fmt::format("{:.3f},{}", noiseAt(70'000 + row) + (leaks(row) ? 6 : 0),
                               leaks(row) ? "leak" : "");
        };
        WholeJob job;
        job.write("t.csv", log(0, 3000, 1, usual));
        job.train("t.csv --task anomaly");
        VERIFY_SOUND(lacks(job.created.error, {"a blank cell counts as normal", "300 samples"}));
        QCOMPARE_GT(job.evaluate()["recall"].get<double>(), 0.9);
        job.write("stuck.csv", log(3000, 60, 1, [](int) { return "0.1,"; }));
        QCOMPARE(job.column("predict run stuck.csv", "prediction").back(), "anomaly");
        job.write("slow.csv", log(3000, 60, 5, usual));
        VERIFY_SOUND(job.refuses("predict run slow.csv", {"5 hours apart"}));
    }

    void recordingsThatTheModelCannotJudgeAreNamed() {
        const auto take = [](int number, int pace, const std::string& before = {}) {
            std::string text;
            for (int step = 0; step < 20; ++step)
                text +=
                    fmt::format("{}{},{:.3f}\n", before, pace * step, fmt::join(stepOf(number, step), ","));
            return text;
        };
        WholeJob job;
        std::string table = "take,move,ms,wave,hiss\n";
        for (int number = 0; number < 20; ++number)
            table += take(number, 10, fmt::format("r{},{},", number, moveOf(number)));
        job.write("t.csv", table);
        job.train("t.csv --recording take --set training.epochs=1");
        job.write("slow.csv", "ms,wave,hiss\n" + take(30, 20));
        VERIFY_SOUND(lacks(job.must("predict run slow.csv").error, {"2 times as long"}));
        job.write("deaf.csv", "ms,wave,hiss\n0,,1\n10,,2\n20,,1\n");
        VERIFY_SOUND(lacks(job.must("predict run deaf.csv").out, {"no value of \"\"wave"}));
        job.write("twice.csv", table + take(22, 10, "r2,slow,"));
        VERIFY_SOUND(
            job.refuses("new twice.csv --recording take -o q.espalier", {"starts again at line 402"}));
    }

    void recordingsAreLearnedInEachForm_data() {
        QTest::addColumn<QString>("data");
        for (const char* data :
             {"moves", "long.csv --recording take", "long.csv --recording take --cut 12", "moves.ts"})
            QTest::newRow(data) << data;
    }

    void recordingsAreLearnedInEachForm() {
        QFETCH(QString, data);
        WholeJob job;
        writeMoves(job, "moves", 60);
        std::string table = "take,move,wave,hiss\n",
                    ts = "@problemName moves\n@classLabel true slow quick\n@data\n";
        for (int take = 0; take < 60; ++take) {
            table += recordingLines(take, fmt::format("r{},{},", take, moveOf(take)));
            for (const int channel : {0, 1}) {
                for (int step = 0; step < stepsOf(take); ++step)
                    ts += fmt::format("{:.3f}{}", stepOf(take, step)[channel],
                                      step + 1 < stepsOf(take) ? ',' : ':');
            }
            ts += moveOf(take) + '\n';
        }
        job.write("long.csv", table);
        job.write("moves.ts", ts);
        job.train(data + " --set training.epochs=8");
        QCOMPARE(job.evaluate()["accuracy"].get<double>(), 1);
        const std::string ranking = job.must("explain run").out;
        if (data.endsWith(".ts")) return;
        QCOMPARE_LT(ranking.find("wave"), ranking.find("hiss"));
        // Channels are found by their names.
        job.write("one.csv", linesOf("Hiss;Wave", 12, [](int step) {
                      return fmt::format("{:.3f};{:.3f}", stepOf(61, step)[1], stepOf(61, step)[0]);
                  }));
        QVERIFY(job.column("predict run one.csv", "prediction") == Names{"quick"});
    }

    void otherChannelsAreNamed() {
        const WholeJob job;
        writeMoves(job, "moves", 20);
        job.write("moves/slow/4.csv", "wave,hum\n" + recordingLines(4));
        VERIFY_SOUND(job.refuses("new moves -o q.espalier", {"4.csv", "lacks the channel \"hiss\""}));
        job.write("moves/slow/4.csv", "hum,wave,hiss\n" + recordingLines(4, "0.5,"));
        VERIFY_SOUND(job.refuses("new moves -o q.espalier", {"4.csv", "\"hum\"", "same channels"}));
        job.write("a.ts", "@classLabel true a b\n@data\n1,2:3,4:a\n1,2:b\n");
        VERIFY_SOUND(job.refuses("new a.ts -o q.espalier", {"line 4", "1 channel", "same channels"}));
    }

    void aBrokenLinkBetweenColumnsIsAnAnomaly() {
        const auto normalLine = [](int row) {
            return fmt::format("{:.3f},{:.3f},{:.3f}", noiseAt(row),
                               noiseAt(row) + 0.1 * noiseAt(row + 50'000), noiseAt(row + 99'000));
        };
        WholeJob job;
        job.write("t.csv", linesOf("speed,current,room", 3000, normalLine));
        job.write("more.csv",
                  linesOf("speed,current,room", 2000, [&](int row) { return normalLine(3000 + row); }));
        job.write("odd.csv", "speed,current,room\n0.5,0.5,0\n1,-1,0\n0,0,7\n");
        job.train("t.csv --task anomaly");
        QVERIFY(job.column("predict run odd.csv", "prediction") == (Names{"normal", "anomaly", "anomaly"}));
        const Names blame = job.column("explain run --rows odd.csv", "share_room");
        QCOMPARE_GT(std::stod(blame[2]), 10 * std::abs(std::stod(blame[1])));
        const auto flagged = [&] {
            return std::ranges::count(job.column("predict run more.csv", "prediction"), "anomaly");
        };
        QCOMPARE_LT(flagged(), 50);
        job.must("threshold run --false-alarms 0.1");
        QCOMPARE_LT(std::abs(flagged() - 200), 60);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(SeriesJobsTest)
#include "series_jobs_test.moc"
