// Tables as loggers, spreadsheets and other programs really write them.
#include <QTest>

#include "core/base/random.h"
#include "core/data/io/encodings.h"
#include "core/data/new_project.h"
#include "tests/support/data_support.h"

namespace espalier::test {
namespace {

std::string measured(int row) { return fmt::format("{:.2f}", 20 + RandomSequence(row).normal()); }

/// With this in every tenth row of a column of measurements.
std::string withCode(const std::string& code) {
    return withColumn("gas", [&](int row) { return row % 10 == 3 ? code : measured(row); });
}

/// What reaches the network, without the schema's account of how it was read.
std::string samplesOf(const Dataset& dataset) {
    const std::string all = encoded(dataset);
    return all.substr(all.rfind('}'));
}

std::string labelledBy(const Names& labels) {
    std::string text = "u,v,region\n";
    for (int row = 0; row < 120; ++row)
        text += fmt::format("{},{},{}\n", measured(row), measured(row + 500), labels[row % labels.size()]);
    return text;
}

const ColumnSchema& firstColumn(const Dataset& dataset) {
    return dataset.binding.schema.inputs[0].as<TableInput>().columns[0];
}

}  // namespace

class MessyTableTest : public QObject {
    Q_OBJECT
private slots:
    void aLoneCodeIsMissing() {
        const std::string clean = samplesOf(load(withCode("")));
        for (const std::string code :
             {"-200", "-9999", "-99.9", "9999", "-200.0", "#REF!", "#NAME?", "#SPILL!"}) {
            const Dataset coded = load(withCode(code));
            QVERIFY2(samplesOf(coded) == clean, code.c_str());
            if (code[0] != '#')
                VERIFY_SOUND(lacks(problemsOf(coded), {"\"gas\"", code.substr(0, 4), "counts as missing"}));
        }
        for (const char* value : {"0", "35", "500", "17"})
            QVERIFY2(firstColumn(load(withCode(value))).missing.codes.empty(), value);
        const Dataset ofTarget = load(withCode("-200"), [](DataSpec& spec) { spec.targets = {"gas"}; });
        QCOMPARE(ofTarget.summary.leftOut, 12);
    }

    void aLastRowOfTheCategoryAverageIsNoTotal() {
        const Scratch scratch;
        const Names grades{"Poor", "Good", "Average"};
        const std::string text = withColumn("grade", [&](int row) { return grades[row % 3]; });
        const Dataset dataset = load(text);
        const size_t third = text.find("\nAverage") + 1;
        const std::string few = text.substr(0, text.find('\n', third) + 1);

        const Samples samples =
            loadSamples({.kind = "table"}, dataset.binding.schema, scratch.write("few.csv", few), false);
        QVERIFY(samples.unusable.empty());
        QCOMPARE(sampleOf(samples, 2), sampleOf(dataset.samples, 2));
    }

    void aColumnFarFromZeroIsExportedInDoubles() {
        const auto around = [](double middle, double spread) {
            return load(withColumn("latitude", [=](int row) {
                return fmt::format("{:.7f}", middle + spread * RandomSequence(row).normal());
            }));
        };
        QVERIFY(firstColumn(around(47.6, 0.001)).needsDoubles());
        QVERIFY(!firstColumn(around(47.6, 20)).needsDoubles());
    }

    void theUserListsWhatIsMissing() {
        const std::string clean = samplesOf(load(withCode("")));
        for (const std::string code : {"0", "not read"})
            QCOMPARE(samplesOf(load(withCode(code), [&](DataSpec& spec) { spec.missingIn["gas"] = {code}; })),
                     clean);
        QCOMPARE(load(withCode("-200"), [](DataSpec& spec) { spec.missingIn["gas"] = {""}; })
                     .summary.columns[0]
                     .missing,
                 0);
        QCOMPARE(
            load(labelledBy({"red", "null", "none"}), [](DataSpec& spec) { spec.missing = {"", "none"}; })
                .binding.schema.target.classes,
            (Names{"null", "red"}));
    }

    void naAmongShortCodesIsKept() {
        for (const Names& classes : {Names{"AS", "EU", "NA"}, {"APAC", "EMEA", "NA"}, {"Ca", "K", "Na"}})
            QVERIFY(std::ranges::is_permutation(load(labelledBy(classes)).binding.schema.target.classes,
                                                classes));
        for (const Names& classes : {Names{"F", "M", "NA"}, {"NO", "YES", "NA"}, {"fern", "moss", "NA"}})
            QCOMPARE(load(labelledBy(classes)).binding.schema.target.classes.size(), 2);
    }

    void codesWithLeadingZerosAreCategories() {
        const Scratch scratch;
        const Dataset rents = load(withColumn(
            "area", [](int row) { return std::array{"02411", "06484", "10115", "90210"}[row % 4]; }));
        QCOMPARE(firstColumn(rents).categories, (Names{"02411", "06484", "10115", "90210"}));
        // Saved again by a program that drops the zeros.
        const Samples again =
            loadSamples({.kind = "table"}, rents.binding.schema,
                        scratch.write("again.csv", "area,height,width,soil\n6484,1,1,\n"), false);
        QCOMPARE(sampleOf(again, 0, "x.0")[0], 1);
        QCOMPARE(load(withColumn("hour", [](int row) { return fmt::format("{:02}", row % 24); }))
                     .summary.columns[0]
                     .kindName(),
                 "number");
    }

    void anEncodingIsNamedAndNeverGuessed() {
        const Scratch scratch;
        const std::string clean =
            withColumn("temp (°C)", [](int row) { return row % 2 == 0 ? "tiède" : "€€€"; });
        const Path path = scratch.write(
            "oven.csv", replaced(replaced(replaced(clean, "°", "\xb0"), "è", "\xe8"), "€", "\x80"));
        VERIFY_ERROR(loadAt(path), "line 1", "data.encoding");
        QCOMPARE(encoded(loadAt(path, [](DataSpec& spec) { spec.encoding = "windows-1252"; })),
                 encoded(load(clean)));
        VERIFY_ERROR(loadAt(path, [](DataSpec& spec) { spec.encoding = "klingon"; }),
                     "no encoding \"klingon\"");
        VERIFY_SOUND(lacks(previewEncodings(path).front().text, {"temp (°C)"}));
        QVERIFY(previewEncodings(scratch.write("clean.csv", clean)).empty());
    }

    void aQuoteInsideACellIsText() {
        const Names screens{"\"Big\" one", "13\"", "a \"b\" c"};
        QCOMPARE(
            firstColumn(load(withColumn("screen", [&](int row) { return screens[row % 3]; }))).categories,
            screens);
    }

    void joinedFilesAndCtrlZChangeNothing() {
        const std::string clean = plantsCsv(), mark = "\xef\xbb\xbf";
        const size_t middle = clean.find('\n', clean.size() / 2) + 1;
        QCOMPARE(encoded(load(mark + clean.substr(0, middle) + mark + clean.substr(0, clean.find('\n') + 1) +
                              clean.substr(middle) + '\x1a')),
                 encoded(load(clean)));
    }

    void readsOrangesHeader() {
        std::string text = "ripe\tsize\tgrade\tnote\nd\tc\td\ts\nclass\t\t\tmeta\n";
        for (int row = 0; row < 200; ++row)
            text += fmt::format("{}\t{}\t{}\tseen\n", row % 2 == 0 ? "no" : "yes", measured(row), row % 3);
        const Dataset fruit = load(text);
        QCOMPARE(fruit.summary.samples, 200);
        QCOMPARE(fruit.binding.schema.target.classes, (Names{"no", "yes"}));
        QCOMPARE(fruit.summary.columns[2].kindName(), "category");
        QCOMPARE(fruit.summary.columns[3].roleName(), "ignored");
    }

    void readsArff() {
        std::string csv = "leaf width,depth,verdict\n";
        std::string arff = "% parts\n@RELATION parts\n\n@attribute 'leaf width' numeric\n@attribute depth "
                           "real\n@attribute verdict {keep, 'scrap, at once'}\n@data\n";
        for (int row = 0; row < 90; ++row) {
            csv += fmt::format("{},{}\n", measured(row),
                               std::array{"0,keep", ",\"scrap, at once\"", "2.5,keep"}[row % 3]);
            arff += fmt::format(fmt::runtime(std::array{"{{0 {}}}\n", "{}, ?, 'scrap, at once' % odd\n",
                                                        "{},2.5,keep\n"}[row % 3]),
                                measured(row));
        }
        QCOMPARE(encoded(load(arff)), encoded(load(csv)));
        VERIFY_ERROR(load(arff + "1,2\n"), "line 98", "3 attributes");
    }
};

}  // namespace espalier::test

ESPALIER_TEST(MessyTableTest)
#include "messy_table_test.moc"
