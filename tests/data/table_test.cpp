// Tables as people save them: each gives the clean file's samples, or a message that names the cause.
#include <QProcess>
#include <QStringEncoder>
#include <clocale>
#include <cmath>
#include <set>

#include "core/data/table/table_encoding.h"
#include "core/data/table/values/cells.h"
#include "core/project/format/project_text.h"
#include "tests/support/data_support.h"

namespace espalier::test {
class TableTest : public QObject {
    Q_OBJECT
private slots:
    void understandsNumbersCategoriesAndGaps() {
        const Dataset plants = load(plantsCsv());
        QCOMPARE(plants.binding.schema.target.classes, (Names{"fern", "iris", "sedge"}));
        QCOMPARE(plants.binding.schema.inputs[0].shape, Shape{2 + 3});
        QCOMPARE(plants.summary.columns[1].missing, 7);
        QCOMPARE(plants.summary.columns[2].missing, 5);
        QCOMPARE(plants.summary.columns[2].kindName(), "category");
    }

    void readsTheSameTableHoweverItWasSaved() {
        const std::string clean = plantsCsv();
        const QByteArray utf16 = QStringEncoder(QStringEncoder::Utf16LE, QStringEncoder::Flag::WriteBom)(
            QString::fromStdString(replaced(clean, ",", "\t")));
        const std::map<std::string, std::string> variants{
            {"semicolons and decimal commas", replaced(replaced(clean, ",", ";"), ".", ",")},
            {"tabs", replaced(clean, ",", "\t")},
            {"Unicode text", utf16.toStdString()},
            {"byte-order mark and CRLF", "\xef\xbb\xbf" + replaced(clean, "\n", "\r\n")},
            {"blanks", replaced(replaced(clean, ",,", ",NA,"), ",", "  ")},
            {"blanks and decimal commas",
             replaced(replaced(replaced(clean, ",,", ",NA,"), ",", " "), ".", ",")},
            {"blanks under a title",
             "A survey of plants\n# " + replaced(replaced(clean, ",,", ",NA,"), ",", " ")},
            {"exponents", replaced(replaced(clean, ".5,", ".50e+00,"), ".2,", ".2E0,")},
            {"CR", replaced(clean, "\n", "\r")},
            {"title", "Plant survey\n\nSpring, plot 4\n" + clean},
            {"padded title", "Plant survey,,,\n,,,\n" + clean},
            {"blank rows", replaced(clean, "iris\n", "iris\n\n,,,\n")},
            {"spaces and quotes", replaced(replaced(clean, ",", " , "), "loam", "\"loam\"")},
            {"trailing separators", replaced(clean, "\n", ",\n")},
            {"trailing separators under the header only",
             firstReplaced(replaced(clean, "\n", ",\n"), "species,", "species")},
            {"no last newline", clean.substr(0, clean.size() - 1)},
            {"other marks for missing",
             firstReplaced(firstReplaced(replaced(clean, "NA", "#N/A"), "#N/A", "?"), "#N/A", "inf")},
            {"letter case", firstReplaced(firstReplaced(clean, "clay", "CLAY"), "fern", "Fern")},
            {"header again", firstReplaced(clean, "iris\n", "iris\nheight,width,soil,species\n")},
            {"total", clean + "Total,480,,\n"},
            {"gzip", gzipped(clean)},
        };
        for (const auto& [name, text] : variants)
            QVERIFY2(encoded(load(text)) == encoded(load(clean)), name.c_str());
    }

    void ignoresTheUsersLocale() {
        const Scratch scratch;
        QCOMPARE(QProcess::execute("localedef", {"-i", "de_DE", "-f", "UTF-8", (scratch / "de_DE").c_str()}),
                 0);
        qputenv("LOCPATH", (scratch / "").c_str());
        const auto readAndWrite = [] {
            const Project project = projectOf({}, R"({"name": "drop", "type": "dropout", "rate": 0.25})");
            return encoded(load(plantsCsv())) + formatProject(project);
        };
        const std::string expected = readAndWrite();
        QLocale::setDefault(QLocale("de_DE"));
        QVERIFY(std::setlocale(LC_ALL, "de_DE") != nullptr);
        const std::string actual = readAndWrite();
        std::setlocale(LC_ALL, "C");
        QLocale::setDefault(QLocale::c());
        QCOMPARE(actual, expected);
    }

    void readsNumbersAsTheyAreWritten() {
        for (const auto& [cell, value] : {std::pair{"1,234.5", 1234.5},
                                          {"+2e3", 2000.0},
                                          {"−0.5", -0.5},
                                          {"$12", 12.0},
                                          {"(7.5)", -7.5},
                                          {"12.5 %", 0.125},
                                          {"1 000 000", 1e6}}) {
            QCOMPARE(parseNumber(cell, DecimalMark::Point).value_or(0), value);
        }
        QCOMPARE(parseNumber("1.234,5", DecimalMark::Comma).value_or(0), 1234.5);
        for (const char* cell : {"1,23", "0,123", "1.2.3", "<0.05", "--1", "nan", "12 kg", "0x10"})
            QVERIFY2(!parseNumber(cell, DecimalMark::Point), cell);
    }

    void groupedThousandsAreKnownByTheirNeighbours() {
        const auto priced = [](const char* cell, int step) {
            return withColumn("price", [=](int row) {
                return row % 9 == 4 ? cell : std::to_string(9999 + row % 31 * step);
            });
        };
        QCOMPARE(encoded(load(priced("\"$59,222\"", 1000))), encoded(load(priced("59222", 1000))));
        VERIFY_ERROR(load("a;b\n1,234;x\n9999;y\n9999;x\n2,345;y\n"), "1,234", "data.decimal");
    }

    void subtotalsAreNoSamples() {
        std::string clean = "shop,film,staff,sales\n", totalled = clean;
        for (int row = 0, staff = 0, sales = 0; row < 60; ++row) {
            const std::string line =
                fmt::format("{},{},{},{}\n", row < 30 ? "east" : "west",
                            row % 2 == 0 ? "Total Recall" : "Alien", 1 + row % 7, 100 + row * row % 41);
            clean += line;
            totalled += line;
            staff += 1 + row % 7;
            sales += 100 + row * row % 41;
            if (row == 29) totalled += fmt::format("east Total,,{},{}\n", staff, sales);
            if (row == 44) totalled += "Subtotal:,,,12345\n";
        }
        const Dataset dataset = load(totalled);
        QCOMPARE(dataset.summary.leftOut, 2);
        VERIFY_SOUND(lacks(problemsOf(dataset), {"ine 32", "line 48", "a total"}));
        QCOMPARE(load(clean).summary.leftOut, 0);
        QCOMPARE(load(totalled, [](DataSpec& spec) { spec.settings.erase("subtotals"); }).summary.leftOut, 0);
    }

    void rowNamesOfRNeedNoHeading() {
        const std::string numbered = withColumn("", [](int row) { return fmt::format("\"{}\"", row + 1); });
        QCOMPARE(encoded(load(numbered.substr(1))), encoded(load(numbered)));
    }

    void namesWhatItCannotRead() {
        const std::string clean = plantsCsv();
        VERIFY_ERROR(loadDataset(dataAt("/nowhere/plants.csv")), "/nowhere/plants.csv", "does not exist");
        VERIFY_ERROR(load(""), "is empty");
        VERIFY_ERROR(load("a,b\n"), "no rows");
        VERIFY_ERROR(load(std::string("\xd0\xcf\x11\xe0\0\0", 6)), ".xls workbook", "CSV");
        VERIFY_ERROR(load(clean + "31.5,4."), "line 122", "2 cells", "cut off");
        VERIFY_ERROR(load(gzipped(clean).substr(0, 300)), "cut off");
        VERIFY_ERROR(load(clean + "31.5,4,\"loam,iris\n1,2,clay,fern\n"), "line 122", "quote");
        VERIFY_ERROR(load(clean + "31.5,<0.05,loam,iris\n"), "line 122", R"("width")", "<0.05");
        VERIFY_ERROR(load(clean + "31.5,4,l\xf6ss,iris\n"), "line 122", "UTF-8");
        VERIFY_ERROR(load("a;b\n1,234;x\n2,345;y\n"), "line 2", "1,234", "data.decimal");
        VERIFY_ERROR(load(clean, [](DataSpec& spec) { spec.targets = {"specie"}; }),
                     R"(Did you mean "species"?)");
        VERIFY_ERROR(load("a,b\n1,x\n2,y\n"), "too few");
    }

    void namesColumnsByPlaceWithoutAHeader() {
        const std::string clean = plantsCsv();
        const Dataset plants = load(clean.substr(clean.find('\n') + 1));
        QCOMPARE(plants.summary.samples, 120);
        QCOMPARE(plants.summary.targets, Names{"4"});
    }

    void leavesOutAndCountsRowsWithNoTarget() {
        const Dataset plants = load(plantsCsv() + "31.5,4,loam,NA\n");
        const Split& split = plants.binding.split;
        QCOMPARE(plants.summary.samples, 121);
        QCOMPARE(plants.summary.leftOut, 1);
        QCOMPARE(split.training.size() + split.validation.size() + split.test.size(), 120);
    }

    void fitsOnTrainingRowsOnlyAndInDoublePrecision() {
        const Dataset plants =
            load(withColumn("time", [](int row) { return std::to_string(1'700'000'000 + 3 * row); }),
                 [](DataSpec& spec) { spec.settings["scaling"] = "standard"; });
        double mean = 0;
        for (const int32_t row : plants.binding.split.training)
            mean += 3.0 * row / static_cast<double>(plants.binding.split.training.size());
        const auto& numbers = std::get<Field::Reals>(plants.samples.fields.back().values);
        QVERIFY(std::abs(numbers[0] + mean) < 1e-3);
        QVERIFY(std::abs(numbers[3] - numbers[0] - 3) < 1e-3);
    }

    void aConstantColumnCannotBlowUp() {
        QCOMPARE(load(withColumn("site", [](int) { return "0.1"; }))
                     .binding.schema.inputs[0]
                     .as<TableInput>()
                     .columns[0]
                     .scale,
                 0.0);
    }

    void setsIdsAsideAndSaysSo() {
        for (const std::string name : {"", "n", "PlantID"}) {
            const Dataset plants = load(withColumn(name, [](int row) { return std::to_string(row + 1); }));
            QCOMPARE(plants.summary.columns[0].roleName(), "ignored");
            QCOMPARE(plants.binding.schema.idColumns.size(), 1);
            VERIFY_SOUND(lacks(problemsOf(plants), {"is ignored"}));
        }
    }

    void splitsByAnIdThatRepeats() {
        const Dataset plants =
            load(withColumn("plant_id", [](int row) { return fmt::format("P{}", row / 4); }));
        std::set<int> trainedOn;
        for (const int32_t row : plants.binding.split.training) trainedOn.insert(row / 4);
        QCOMPARE(4 * trainedOn.size(), plants.binding.split.training.size());
        VERIFY_SOUND(lacks(problemsOf(plants), {R"(same "plant_id" stay on one side)"}));
    }

    void keepsCopiesOfARowOnOneSide() {
        const Rows training = load(plantsCsv() + plantsCsv()).binding.split.training;
        for (const int32_t row : training) QVERIFY(std::ranges::binary_search(training, (row + 120) % 240));
    }

    void tellsClassCodesFromAmounts() {
        const auto asTarget = [](const std::function<std::string(int)>& cell) {
            return load(withColumn("y", cell), [](DataSpec& spec) { spec.targets = {"y"}; })
                .binding.schema.target.classes;
        };
        const Names classes = asTarget([](int row) { return std::to_string(row % 12); });
        QCOMPARE(classes, (Names{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11"}));
        QVERIFY(asTarget([](int row) { return std::to_string(3 + row % 6); }).empty());
        VERIFY_ERROR(asTarget([](int row) { return fmt::format("remark {}", row); }), "free text",
                     "--target");
    }

    void matchesOtherFilesByName() {
        const Scratch scratch;
        const Schema schema = load(plantsCsv()).binding.schema;
        const auto read = [&](const std::string& text, bool withTarget) {
            return loadSamples({.kind = "table"}, schema, scratch.write("new.csv", text), withTarget);
        };
        const Samples samples = read("SOIL;Width;height\nSand;4,5;20\npeat;3;21\n", false);
        QCOMPARE(std::get<Field::Indices>(samples.fields[0].values), (Field::Indices{2, kNoCategory}));
        VERIFY_SOUND(lacks(samples.notes.at(0).message, {"1 row", "peat"}));
        VERIFY_ERROR(read("height,soil\n20,clay\n", false), R"(no column "width")");
        VERIFY_ERROR(read("height,width,soil,species\n20,4,clay,oak\n", true), "line 2", R"(no class "oak")");
    }

    void aLineBreakMayFallBetweenTwoReads() {
        std::string text = "a,b\r\n";
        for (int row = 0; text.size() < 6'000'000; ++row)
            text += fmt::format("{},{}\r\n", row % 977, row % 3 == 0 ? "é" : "\"o\r\nu\"");
        const Dataset dataset = load(text);
        QCOMPARE(dataset.binding.schema.target.classes.size(), 2);
        QCOMPARE(dataset.summary.table->lines.back(),
                 std::ranges::count(text, '\n') - (text.ends_with("\"\r\n") ? 1 : 0));
    }

    void aLongFileReadsAlikeWithAndWithoutQuotes() {
        const std::string plain = plantsCsv(90'000);
        const std::string clean = encoded(load(replaced(plain, "loam", "\"loam\"")));
        QVERIFY(encoded(load(plain)) == clean);
        QVERIFY(encoded(load(replaced(plain, "\n", "\r\n"))) == clean);
        QVERIFY(encoded(load(replaced(plain, "\n", "\r"))) == clean);
        QVERIFY(encoded(load(firstReplaced(plain, "sedge\n", "sedge\n,,,\nheight,width,soil,species\n"))) ==
                clean);
        VERIFY_ERROR(load(plain + "1,2,3\n"), "line 90002");
        VERIFY_ERROR(load(plain + "31.5,4,l\xf6ss,iris\n"), "line 90002", "UTF-8");
    }

    void aLargeTableGivesUpItsCellsButStillShowsThem() {
        std::string text;
        for (int row = 0; row < 41'000; ++row) {
            for (int column = 0; column < 100; ++column)
                text += fmt::format("{}.25,", 1000 + (row * 7 + column * row) % 5003);
            text += row % 2 == 0 ? "even\n" : "odd\n";
        }
        const Dataset dataset = load(text);
        const Column& column = dataset.summary.table->columns[3];
        QVERIFY(column.moved);
        QCOMPARE(cellText(column, 40'000, &dataset.samples), fmt::format("{}.25", 1000 + 400'000 % 5003));
    }

    void keepsTheSpellingOfCodes() {
        const Dataset plants =
            load(withColumn("code", [](int row) { return std::array{"007", "7", "1.50", "12E3"}[row % 4]; }),
                 [](DataSpec& spec) { spec.columns["code"]["kind"] = "category"; });
        QCOMPARE(plants.binding.schema.inputs[0].as<TableInput>().columns[0].categories,
                 (Names{"1.50", "7", "007", "12E3"}));
    }

    void takesRowNamesAsRWritesThem() {
        std::string text = R"("size" "kind")"
                           "\n";
        for (int row = 1; row <= 40; ++row)
            text += fmt::format(R"("{}" {} "{}")"
                                "\n",
                                row, row % 7 + 0.5, row % 2 == 0 ? "a b" : "c");
        const Dataset dataset = load(text);
        QCOMPARE(dataset.binding.schema.target.classes, (Names{"a b", "c"}));
        QCOMPARE(dataset.binding.schema.inputs[0].as<TableInput>().columns.size(), 1);
        QCOMPARE(dataset.binding.schema.inputs[0].as<TableInput>().columns[0].name, "size");
    }

    void knowsATotalByItsSumsAndAHeaderByItsSteps() {
        std::string rows;
        for (int row = 1; row <= 40; ++row)
            rows += fmt::format("{},{},{},{},{}\n", row % 2, row % 4, row % 5, row % 8, row % 10);
        const Dataset dataset = load("400,410,420,430,440\n" + rows + ",60,80,140,180\n");
        QCOMPARE(dataset.summary.targets, Names{"440"});
        VERIFY_SOUND(lacks(problemsOf(dataset), {"Line 42 is a total"}));
    }

    void noticesAnotherFileThatIsShiftedOrInAnotherUnit() {
        const Scratch scratch;
        const std::string clean = plantsCsv();
        const DataSpec spec = dataAt(scratch.write("bare.csv", clean.substr(clean.find('\n') + 1)));
        const Dataset dataset = loadDataset(spec);
        const auto read = [&](const std::string& text) {
            return loadSamples(spelledOut(spec, dataset), dataset.binding.schema,
                               scratch.write("new.csv", text), false);
        };
        VERIFY_ERROR(read("0,1,2\n20,4,clay\n"), "is a header");
        VERIFY_ERROR(read("0,20,4,clay\n1,20,4,clay\n2,20,4,clay\n3,20,4,clay\n4,20,4,clay\n"),
                     "numbers the rows");
        for (const char* text : {"2000,4,clay\n", "20%,4,clay\n"})
            VERIFY_SOUND(lacks(read(text).notes.at(0).message, {"Check its unit"}));
        QVERIFY(read("20,4,clay\n").notes.empty());
    }

    void renamesARepeatedHeaderVisibly() {
        const Dataset plants = load(withColumn("width", [](int row) { return std::to_string(row % 9); }));
        QCOMPARE(plants.summary.columns[2].name, "width (3)");
        VERIFY_SOUND(lacks(problemsOf(plants), {"Two columns are named"}));
    }

    void storesWhatItFoundAndFollowsOverrides() {
        const Scratch scratch;
        const DataSpec spec =
            dataAt(scratch.write("t.csv", "Plants\n" + replaced(replaced(plantsCsv(), ",", ";"), ".", ",")));
        const Dataset dataset = loadDataset(spec);
        const std::string stored = formatProject(suggestProject(spec, dataset));
        VERIFY_SOUND(lacks(stored, {R"("separator": "semicolon")", R"("decimal": "comma")", R"("header": 2)",
                                    R"("soil": {"kind": "category"})"}));
        QCOMPARE(encoded(loadDataset(parseProject(stored, {}).data)), encoded(dataset));
        // Another file is read by its own marks.
        const Samples other =
            loadSamples(parseProject(stored, {}).data, dataset.binding.schema,
                        scratch.write("u.csv", "height,width,soil\n1.234,2.5,clay\n"), false);
        QCOMPARE_LT(std::abs(sampleOf(other, 0)[0] +
                             dataset.binding.schema.inputs[0].as<TableInput>().columns[0].origin - 1.234),
                    1e-4);
        QCOMPARE(load("p,q,r,s\n" + plantsCsv(), [](DataSpec& chosen) { chosen.settings["header"] = 2; })
                     .summary.samples,
                 120);
    }

    void missingNumbersAreFilledFromTrainingRowsAndMarked() {
        const Dataset plants = load(withColumn("dose", [](int row) {
            return std::array{"", "NA", "?", "NaN", "#N/A", "1", "2", "4", "4", "9"}[row % 10];
        }));
        QCOMPARE(plants.summary.columns[0].missing, 60);
        const Array inputs = inputsOf(plants.binding.schema, plants.samples);
        QCOMPARE(plants.binding.schema.inputs[0].as<TableInput>().columns[0].origin, 4.0);
        QVERIFY(inputs.values[0] == 0 && inputs.values[3] == 1 &&
                inputs.values[5 * inputs.shape[1] + 3] == 0);
    }

    void anOutlierDoesNotFlattenItsColumn() {
        const Dataset plants = load(withColumn(
            "dose", [](int row) { return row % 30 == 0 ? "999999999" : std::to_string(row % 10); }));
        const Array inputs = inputsOf(plants.binding.schema, plants.samples);
        QCOMPARE_GT(inputs.values[9 * inputs.shape[1]] - inputs.values[inputs.shape[1]], 1.5F);
        QCOMPARE_LT(inputs.values[0], 45.F);
    }

    void aColumnConstantInTrainingHasNoEffectLater() {
        const Scratch scratch;
        const Schema schema = load(withColumn("site", [](int) { return "0.1"; })).binding.schema;
        const Samples later =
            loadSamples({.kind = "table"}, schema,
                        scratch.write("new.csv", "site,height,width,soil\n1e30,20,4,clay\n"), false);
        QVERIFY(inputsOf(schema, later).values[0] == 0);
    }

    void keepsThousandsOfCategories() {
        std::string text = "town,size,y\n";
        for (int row = 0; row < 30'000; ++row)
            text += fmt::format("town {},{},{}\n", row % 3000, row % 7, row % 11 * 0.5);
        const Dataset towns = load(text);
        QCOMPARE(towns.summary.columns[0].kindName(), "category");
        QCOMPARE_GT(towns.binding.schema.inputs[0].as<TableInput>().columns[0].categories.size(), 2900U);
    }

    void booleansMatchInAnySpelling() {
        const Scratch scratch;
        const Schema schema =
            load(withColumn("wet", [](int row) { return row % 2 == 0 ? "TRUE" : "FALSE"; })).binding.schema;
        const Samples other = loadSamples(
            {.kind = "table"}, schema,
            scratch.write("new.csv", "wet,height,width,soil\nyes,1,1,clay\n0,1,1,clay\nTrue,1,1,clay\n"),
            false);
        QCOMPARE(std::get<Field::Indices>(other.fields[0].values), (Field::Indices{1, 0, 1}));
    }

    void takesSeveralTargets() {
        const Dataset plants = load(plantsCsv(), [](DataSpec& spec) { spec.targets = {"height", "width"}; });
        QCOMPARE(plants.binding.schema.target.shape, Shape{2});
        QCOMPARE(plants.summary.leftOut, 7);
        const Schema mixed = load(plantsCsv(), [](DataSpec& spec) {
                                 spec.targets = {"height", "soil", "width"};
                             }).binding.schema;
        QVERIFY(mixed.target.shape == Shape{2} && mixed.furtherTargets.at(0).task == &classificationTask());
    }

    void excludesRowsAndMergesLabels() {
        const std::string text = plantsCsv() + "31.5,<0.05,loam,iris\n";
        const Dataset plants = load(text, [](DataSpec& spec) {
            spec.exclude = {"122", "2"};
            spec.merge = {{"Iris", "fern"}};
        });
        QCOMPARE(plants.summary.leftOut, 2);
        QVERIFY(std::ranges::count(plants.samples.labelledRows(), 0) == 0);
        QCOMPARE(plants.binding.schema.target.classes, (Names{"fern", "sedge"}));
        QCOMPARE(sampleOf(plants.samples, 50, "target")[0], 0.F);
        VERIFY_ERROR(load(text, [](DataSpec& spec) { spec.exclude = {"500"}; }), "data.exclude", "500");
    }

    void refusesWhatIsPastTheLimits() {
        VERIFY_ERROR(load(replaced(std::string(100'001, 'a'), "a", "a,")), "limit of 100000 cells");
        VERIFY_ERROR(load(gzipped(std::string(70 << 20, 'a'))), "longer than the limit");
        std::string text = "x,y\n";
        for (int row = 0; row < 26'000; ++row) text += fmt::format("{},c{}\n", row % 99, row);
        VERIFY_ERROR(load(text, [](DataSpec& spec) { spec.settings["task"] = "classification"; }),
                     "26,000 classes", "limit");
        const Scratch scratch;
        std::filesystem::resize_file(scratch.write("huge.csv", "a,b\n"), 3'000'000'000);
        VERIFY_ERROR(loadAt(scratch / "huge.csv"), "limit of 2000 MB");
    }

    void loadingReportsProgressAndCanBeCancelled() {
        const Scratch scratch;
        const DataSpec spec = dataAt(scratch.write("plants.csv", plantsCsv(50'000)));
        struct Cancelled {};
        std::vector<double> shares;
        QVERIFY_THROWS_EXCEPTION(Cancelled, loadDataset(spec, [&](double share) {
                                     if (shares.emplace_back(share) > 0.9) throw Cancelled();
                                 }));
        QVERIFY(shares.size() > 1 && std::ranges::is_sorted(shares));
    }

    void writesTextAsText() {
        QCOMPARE(csvText("=1+1"), "'=1+1");
        QCOMPARE(csvText("a\"b,c"), R"("a""b,c")");
        QCOMPARE(csvText("-1"), "-1");
    }
};

}  // namespace espalier::test

ESPALIER_TEST(TableTest)
#include "table_test.moc"
