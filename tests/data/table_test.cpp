// Tables as people save them: each gives the clean file's samples, or a message that names the cause.
#include <QProcess>
#include <QStringEncoder>
#include <clocale>
#include <cmath>
#include <set>

#include "core/data/cells.h"
#include "core/data/new_project.h"
#include "core/project/project_text.h"
#include "tests/support/support.h"

namespace espalier::test {
namespace {

using Names = std::vector<std::string>;

Dataset load(const std::string& text, const std::function<void(DataSpec&)>& adjust = {}) {
    const Scratch scratch;
    DataSpec spec = dataAt(scratch.write("table.csv", text));
    if (adjust) adjust(spec);
    return loadDataset(spec);
}

/// Everything that reaches the network, as text, so that NaN equals NaN.
std::string encoded(const Dataset& dataset) {
    std::string text = formatSchema(dataset.binding.schema);
    for (const int32_t row : dataset.binding.split.training) {
        for (const Field& field : dataset.samples.fields) {
            for (int64_t place = row * field.width; place < (row + 1) * field.width; ++place) {
                const auto* reals = std::get_if<Field::Reals>(&field.values);
                text += fmt::format(" {}", reals != nullptr ? (*reals)[place]
                                                            : std::get<Field::Indices>(field.values)[place]);
            }
        }
    }
    return text;
}

std::string problemsOf(const Dataset& dataset) {
    std::string text;
    for (const Problem& problem : dataset.summary.problems) text += problem.message + '\n';
    return text;
}

/// The plants with another column in front.
std::string withColumn(const std::string& name, const std::function<std::string(int)>& cell) {
    std::string text;
    int row = -1;
    for (const QByteArray& line : QByteArray::fromStdString(plantsCsv()).trimmed().split('\n')) {
        text += fmt::format("{},{}\n", row < 0 ? name : cell(row), line.toStdString());
        ++row;
    }
    return text;
}

std::string firstReplaced(std::string text, std::string_view from, std::string_view to) {
    return text.replace(text.find(from), from.size(), to);
}

}  // namespace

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

    void namesWhatItCannotRead() {
        const std::string clean = plantsCsv();
        VERIFY_ERROR(loadDataset(dataAt("/nowhere/plants.csv")), "/nowhere/plants.csv", "does not exist");
        VERIFY_ERROR(load(""), "is empty");
        VERIFY_ERROR(load("a,b\n"), "no rows");
        VERIFY_ERROR(load(std::string("PK\3\4\0\0", 6)), "not a table", "CSV");
        VERIFY_ERROR(load(clean + "31.5,4."), "line 122", "2 cells", "cut off");
        VERIFY_ERROR(load(gzipped(clean).substr(0, 300)), "cut off");
        VERIFY_ERROR(load(clean + "31.5,4,\"loam,iris\n1,2,clay,fern\n"), "line 122", "quote");
        VERIFY_ERROR(load(clean + "31.5,<0.05,loam,iris\n"), "line 122", R"("width")", "<0.05");
        VERIFY_ERROR(load(clean + "31.5,4,l\xf6ss,iris\n"), "line 122", "UTF-8");
        VERIFY_ERROR(load("a;b\n1,234;x\n2,345;y\n"), "line 2", "1,234", "data.decimal");
        VERIFY_ERROR(load(clean, [](DataSpec& spec) { spec.target = "specie"; }),
                     R"(Did you mean "species"?)");
        VERIFY_ERROR(load("a,b\n1,x\n2,y\n"), "too few");
    }

    void namesColumnsByPlaceWithoutAHeader() {
        const std::string clean = plantsCsv();
        const Dataset plants = load(clean.substr(clean.find('\n') + 1));
        QCOMPARE(plants.summary.samples, 120);
        QCOMPARE(plants.summary.target, "4");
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
            load(withColumn("time", [](int row) { return std::to_string(1'700'000'000 + 3 * row); }));
        double mean = 0;
        for (const int32_t row : plants.binding.split.training)
            mean += 3.0 * row / static_cast<double>(plants.binding.split.training.size());
        const auto& numbers = std::get<Field::Reals>(plants.samples.fields.back().values);
        QVERIFY(std::abs(numbers[0] + mean) < 1e-3);
        QVERIFY(std::abs(numbers[3] - numbers[0] - 3) < 1e-3);
    }

    void aConstantColumnCannotBlowUp() {
        QCOMPARE(
            load(withColumn("site", [](int) { return "0.1"; })).binding.schema.inputs[0].columns[0].scale,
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
            return load(withColumn("y", cell), [](DataSpec& spec) { spec.target = "y"; })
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

    void writesTextAsText() {
        QCOMPARE(csvText("=1+1"), "'=1+1");
        QCOMPARE(csvText("a\"b,c"), R"("a""b,c")");
        QCOMPARE(csvText("-1"), "-1");
    }
};

}  // namespace espalier::test

QTEST_GUILESS_MAIN(espalier::test::TableTest)
#include "table_test.moc"
