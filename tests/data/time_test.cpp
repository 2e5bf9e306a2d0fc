// Dates in their many spellings, and series cut into windows.
#include <QDate>
#include <cmath>

#include "core/base/random.h"
#include "core/data/table/values/dates.h"
#include "tests/support/data_support.h"

namespace espalier::test {
namespace {

std::string withDates(const char* format, int step = 9) {
    return withColumn("sown", [&](int row) {
        return '"' + QDate(2021, 1, 1).addDays(qint64{row} * step).toString(format).toStdString() + '"';
    });
}

/// Two shops, day by day and newest first. Sales are the day's number, plus 1000 at the second shop.
std::string salesCsv(int days) {
    std::string text = "day,shop,sales\n";
    for (int day = days - 1; day >= 0; --day) {
        for (const int shop : {0, 1})
            text += fmt::format("{},{},{}\n", dateText(19'000 + day), shop == 0 ? "east" : "west",
                                day + 1000 * shop);
    }
    return text;
}

void asSeries(DataSpec& spec) {
    spec.settings = {{"window", 3}, {"horizon", 2}, {"scaling", "none"}};
    spec.group = "shop";
}

std::string tableOf(const std::string& header, int rows, const std::function<std::string(int)>& row) {
    std::string text = header + '\n';
    for (int index = 0; index < rows; ++index) text += row(index) + '\n';
    return text;
}

double noise(int index) { return RandomSequence(index).normal(); }
void byThrees(DataSpec& spec) { spec.settings = {{"window", 3}, {"scaling", "none"}}; }

}  // namespace

class TimeTest : public QObject {
    Q_OBJECT
private slots:
    void readsDatesAsTheyAreWritten() {
        constexpr double kDay = 19'797;  // 15 March 2024
        for (const auto& [cell, days] : {std::pair{"2024-03-15", kDay},
                                         {"2024/3/15", kDay},
                                         {"15.03.2024", kDay},
                                         {"15/3/24", kDay},
                                         {"15-Mar-24", kDay},
                                         {"Fri, March 15th, 2024", kDay},
                                         {"15 MAR 2024", kDay},
                                         {"2024-03", kDay - 14},
                                         {"Mar-24", kDay - 14},
                                         {"03/2024", kDay - 14},
                                         {"2024-Q1", kDay - 74},
                                         {"18:00", 0.75},
                                         {"6:00:00 pm", 0.75},
                                         {"2024-03-15T18:00:00Z", kDay + 0.75},
                                         {"2024-03-15 12:00 AM", kDay},
                                         {"2024-03-15 18:00:00.000+06:00", kDay + 0.5}}) {
            QCOMPARE(parseDate(cell).dayFirst.value_or(0), days);
        }
        QVERIFY(!parseDate("3/15/2024").dayFirst && parseDate("3/15/2024").monthFirst == kDay);
        for (const char* cell :
             {"2024-02-30", "1.2.3", "12:60:00", "20240315", "2024-03-15 25:00", "Plot 2024"})
            QVERIFY2(!parseDate(cell).dayFirst && !parseDate(cell).monthFirst, cell);
    }

    void everySpellingGivesTheSameSamples() {
        const Dataset clean = load(withDates("yyyy-MM-dd"));
        QCOMPARE(clean.summary.columns[0].kindName(), "date");
        QCOMPARE(clean.binding.schema.inputs[0].as<TableInput>().columns[0].periods, (Numbers{365.2425, 7}));
        for (const char* format :
             {"dd/MM/yyyy", "M/d/yy", "d.M.yyyy", "MMM d, yyyy", "dd-MMM-yy", "yyyy/MM/dd 00:00:00"})
            QVERIFY2(encoded(load(withDates(format))) == encoded(clean), format);
    }

    void doesNotGuessWhetherTheDayOrTheMonthIsFirst() {
        const auto monthly = [](const char* format) {
            return withColumn("sown", [&](int row) {
                return QDate(2001, 1, 2).addMonths(row).toString(format).toStdString();
            });
        };
        const Dataset unsure = load(monthly("dd/MM/yyyy"));
        QCOMPARE(unsure.summary.columns[0].roleName(), "ignored");
        VERIFY_SOUND(lacks(problemsOf(unsure), {"line 2", "02/01/2001", "data.dates"}));
        QCOMPARE(encoded(load(monthly("dd/MM/yyyy"),
                              [](DataSpec& spec) { spec.settings["dates"] = "day_first"; })),
                 encoded(load(monthly("yyyy-MM-dd"))));
        VERIFY_ERROR(load(firstReplaced(withDates("yyyy-MM-dd"), "2021-01-10", "soon")), "line 3", "soon",
                     "not a date");
    }

    void saysWhenDatesAreOnlyNumbers() {
        VERIFY_SOUND(
            lacks(problemsOf(load(withColumn(
                      "Date sown", [](int row) { return std::to_string(45'000 + row * 37 % 101); }))),
                  {"Date sown", "plain numbers"}));
    }

    void aWindowHoldsOnlyThePastOfItsOwnSeries() {
        const Dataset sales = load(salesCsv(50), asSeries);
        QCOMPARE(sales.summary.leftOut, 8);
        QCOMPARE(sales.samples.labelledRows().size(), 92);
        for (const int32_t row : sales.samples.labelledRows()) {
            const float target = sampleOf(sales.samples, row, "target")[0];
            const std::vector<float> window =
                sampleOf(sales.samples, row);  // A date and the sales, three times.
            QCOMPARE((std::vector{window[1], window[3], window[5]}),
                     (std::vector{target - 4, target - 3, target - 2}));
        }
    }

    void theLatestRowsAreHeldOut() {
        const Adjust inOrder = [](DataSpec& spec) { spec.split["ordered"] = true; };
        for (const Adjust& adjust : {Adjust(asSeries), inOrder}) {
            const Split split = load(salesCsv(50), adjust).binding.split;
            // The file is newest first, and rows of one day are neighbours.
            QVERIFY(split.test.back() / 2 <= split.validation.front() / 2 &&
                    split.validation.back() / 2 <= split.training.front() / 2);
        }
    }

    void aSeriesIsNeverReadBackwards() {
        VERIFY_ERROR(load(firstReplaced(salesCsv(50), dateText(19'040), ""), asSeries), "line 20",
                     "has no date");
        std::string years = "year,yield\n";
        for (int year = 2020; year > 1950; --year) years += fmt::format("{},{}\n", year, year % 7 + 0.5);
        VERIFY_ERROR(load(years, [](DataSpec& spec) { spec.settings["window"] = 3; }),
                     "newest rows come first");
    }

    void rowsThatAreAlikeInTimeAreSplitInOrder() {
        const auto logOf = [](double drift) {
            return tableOf("date,load,oil", 400, [&](int row) {
                return fmt::format("{},{:.2f},{:.2f}", dateText(19'000 + row / 24.0), noise(row),
                                   noise(-row) + drift * std::sin(row / 30.0));
            });
        };
        const Dataset series = load(logOf(5));
        QCOMPARE(series.binding.split.test.front(), 340);
        QVERIFY(series.summary.cautions().empty());
        VERIFY_SOUND(lacks(
            load(logOf(5), [](DataSpec& spec) { spec.split["ordered"] = false; }).summary.cautions().at(0),
            {"neighbours", "data.split.ordered"}));
        QCOMPARE_LT(load(logOf(0)).binding.split.test.front(), 50);
    }

    void severalSeriesAreFound_data() {
        QTest::addColumn<QString>("header");
        QTest::addColumn<bool>("inTurns");
        for (const char* header : {"date,country,gdp", "year,country,gdp", "rain,country,gdp"}) {
            for (const bool inTurns : {false, true})
                QTest::addRow("%s %d", header, inTurns) << header << inTurns;
        }
    }

    void severalSeriesAreFound() {
        QFETCH(QString, header);
        QFETCH(bool, inTurns);
        const Dataset panel = load(
            tableOf(header.toStdString(), 120,
                    [&](int row) {
                        const int year = inTurns ? row / 3 : row % 40, country = inTurns ? row % 3 : row / 40;
                        const std::string first = header[0] == 'd'   ? fmt::format("{}-01-01", 1980 + year)
                                                  : header[0] == 'y' ? std::to_string(1980 + year)
                                                                     : fmt::format("{:.2f}", noise(row));
                        return fmt::format("{},{},{}.5", first, std::array{"Chad", "Fiji", "Peru"}[country],
                                           1000 * country + year);
                    }),
            byThrees);
        QCOMPARE(panel.samples.labelledRows().size(), 111);
        for (const int32_t row : panel.samples.labelledRows())
            QCOMPARE(sampleOf(panel.samples, row)[1], sampleOf(panel.samples, row, "target")[0] - 3);
    }

    void anHourThatComesTwiceIsNamed() {
        const std::string log = tableOf("time,temp", 400, [](int row) {
            return fmt::format("{},{}.5", dateText(19'000 + (row < 200 ? row : row - 1) / 24.0), row);
        });
        VERIFY_ERROR(load(log, byThrees), "line 201 and line 202", "same date");
    }

    void noWindowReachesAcrossAGap() {
        const Scratch scratch;
        const auto waterOf = [](int rows, int step, int gap) {
            return tableOf("day,temp", rows, [=](int row) {
                return fmt::format("{},{}.5", dateText(19'000 + row * step + (row < 50 ? 0 : gap)), row);
            });
        };
        const Dataset water = load(waterOf(100, 1, 30), byThrees);
        VERIFY_SOUND(lacks(problemsOf(water), {"1 gap", "line 52"}));
        QCOMPARE(water.summary.leftOut, 6);
        const auto unusableIn = [&](const std::string& text) {
            return loadSamples({.kind = "table"}, water.binding.schema, scratch.write("next.csv", text),
                               false)
                .unusable;
        };
        VERIFY_SOUND(lacks(unusableIn(waterOf(60, 1, 1)).at(52), {"no gap"}));
        QCOMPARE(unusableIn(waterOf(20, 7, 0)).size(), 20);
        const Dataset shares =
            load(tableOf("day,price", 100,
                         [](int row) {
                             return fmt::format("{},{}.5", dateText(19'002 + row + std::floor(row / 5.0) * 2),
                                                row);
                         }),
                 byThrees);
        QCOMPARE(shares.summary.leftOut, 3);
    }

    void aMissingValueInAWindowIsTheOneBefore() {
        const Dataset level =
            load(tableOf("level", 100, [](int row) { return row == 50 ? "NA" : fmt::format("{}.5", row); }),
                 byThrees);
        const std::vector<float> inputs = inputsOf(level.binding.schema, level.samples).values;
        QCOMPARE(std::vector(&inputs[size_t{3} * 51], &inputs[size_t{3} * 52]),
                 (std::vector{48.5F, 49.5F, 49.5F}));
    }

    void aDateAndATimeInTwoColumnsAreJoined() {
        const Dataset power = load(
            tableOf("Date,Time,kw", 100,
                    [](int row) {
                        return fmt::format("{},{}:08,{}.5", dateText(19'000 + std::floor((99 - row) / 24.0)),
                                           (99 - row) % 24, 99 - row);
                    }),
            byThrees);
        QCOMPARE(power.binding.schema.inputs[0].as<TableInput>().columns[1].periods, Numbers{1});
        QCOMPARE(power.samples.labelledRows().size(), 97);
        QCOMPARE(sampleOf(power.samples, 0).back(), 98.5F);
    }

    void daysWithNoYearAreNotMonths() {
        const Dataset days = load(withColumn(
            "sown", [](int row) { return QDate(2021, 1, 1).addDays(row).toString("MMM-dd").toStdString(); }));
        QCOMPARE(days.summary.columns[0].roleName(), "ignored");
    }

    void aClassesPastIsAnInputOnlyOnRequest() {
        const std::string states = tableOf("shake,state", 200, [](int row) {
            return fmt::format("{:.2f},{}", noise(row), row / 20 % 2 == 0 ? "idle" : "busy");
        });
        QCOMPARE(load(states, byThrees).binding.schema.inputs[0].as<TableInput>().columns.size(), 1);
        QCOMPARE(load(states,
                      [](DataSpec& spec) {
                          byThrees(spec);
                          spec.columns["state"]["role"] = "input";
                      })
                     .binding.schema.inputs[0]
                     .as<TableInput>()
                     .columns.size(),
                 2);
    }

    void mixedSeriesAreRefusedAndEarlyRowsKeepTheirPlace() {
        VERIFY_ERROR(load(replaced(salesCsv(50), "west", "east"), byThrees), "same date", "--group");
        const Scratch scratch;
        const Schema schema = load(salesCsv(50), asSeries).binding.schema;
        const Samples next =
            loadSamples({.kind = "table"}, schema,
                        scratch.write("next.csv", salesCsv(4) + dateText(19'004) + ",west,\n"), false);
        QCOMPARE(next.count, 9);
        QCOMPARE(next.unusable.size(), 8);
        QCOMPARE(sampleOf(next, 8)[5], 1002.F);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(TimeTest)
#include "time_test.moc"
