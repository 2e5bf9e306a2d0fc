// Each finding names its rows, columns or files, and sound data has none.
#include "core/base/random.h"
#include "tests/support/data_support.h"

namespace espalier::test {
namespace {

std::string cautionsOf(const Dataset& dataset) {
    std::string text;
    for (const std::string& caution : dataset.summary.cautions()) text += caution;
    return text;
}

/// A price from its size and some noise, beside one more column.
std::string pricesWith(const std::function<double(double price, RandomSequence&)>& other) {
    RandomSequence random(7);
    std::string text = "size,other,price\n";
    for (int row = 0; row < 400; ++row) {
        const double size = random.uniform();
        const double price = std::exp(3 * size + 0.1 * random.normal());
        text += fmt::format("{:.4f},{:.4f},{:.4f}\n", size, other(price, random), price);
    }
    return text;
}

}  // namespace

class AuditTest : public QObject {
    Q_OBJECT
private slots:
    void soundDataHasNoFindings() {
        QCOMPARE(problemsOf(load(plantsCsv())), "");
        QCOMPARE(problemsOf(load(pricesWith([](double, RandomSequence& random) { return random.normal(); }))),
                 "");
        QCOMPARE(cautionsOf(loadAt(ESPALIER_SOURCE "/resources/examples/penguins.csv",
                                   [](DataSpec& spec) { spec.targets = {"species"}; })),
                 "");
    }

    void findsAColumnThatGivesTheTargetAway() {
        const std::vector<std::function<std::string(int)>> leaks{
            [](int row) { return fmt::format("ward {}", row / 10); },
            [](int row) { return std::to_string((row - row % 40) * 0.25 + row % 7 * 0.37 + row * 1e-3); },
            [](int row) { return std::array{"", "1", "2"}[row / 40]; }};
        for (const auto& leak : leaks) {
            const std::string text = withColumn("later", leak);
            VERIFY_SOUND(lacks(cautionsOf(load(text)), {R"("later" gives the target "species" away)"}));
            for (const char* role : {"ignored", "input"})
                QCOMPARE(
                    cautionsOf(load(text, [&](DataSpec& spec) { spec.columns["later"]["role"] = role; })),
                    "");
        }
        VERIFY_SOUND(
            lacks(cautionsOf(load(pricesWith([](double price, RandomSequence&) { return std::log(price); }))),
                  {R"("other")"}));
    }

    void findsRepeatsAcrossTheUsersOwnSplit() {
        const Scratch scratch;
        const std::string rows = plantsCsv();
        const std::string copied = QByteArray::fromStdString(rows).split('\n')[4].toStdString();
        const Path test = scratch.write("test.csv", "height,width,soil,species\n1,1,clay,fern\n" + copied);
        const Dataset plants = load(rows, [&](DataSpec& spec) { spec.testPath = test; });
        VERIFY_SOUND(
            lacks(cautionsOf(plants), {"1 sample on both sides", "line 3 of the test set is line 5"}));
        QCOMPARE(cautionsOf(load(rows + copied)), "");
    }

    void findsConflictingLabels() {
        const std::string problems = problemsOf(load(plantsCsv() + "31.55,4,loam,iris\n31.55,4,Loam,fern\n"));
        VERIFY_SOUND(lacks(problems, {"conflicting targets", "line 123 against line 122"}));
    }

    void findsConstantColumnsAndTotals() {
        VERIFY_SOUND(
            lacks(problemsOf(load(withColumn("site", [](int) { return "7"; }))), {R"("site")", "constant"}));
        const std::string text = withColumn("bed", [](int row) {
            return row == 60 ? "Subtotal" : row % 2 == 0 ? "east" : "west";
        });
        VERIFY_SOUND(lacks(problemsOf(load(text)), {"totals", "line 62"}));
    }

    void namesClassesThatAreRareOrCannotBeScored() {
        VERIFY_SOUND(
            lacks(problemsOf(load(plantsCsv() + "9,9,clay,oak\n")), {R"(too few samples of "oak")"}));
        std::string text = plantsCsv(3000);
        for (int row = 0; row < 20; ++row) text += fmt::format("{},9,clay,oak\n", row);
        VERIFY_SOUND(lacks(problemsOf(load(text)), {"Rare classes", R"("oak")"}));
        const Split twelve = load(plantsCsv(12)).binding.split;
        QVERIFY(twelve.training.size() >= 8 && !twelve.validation.empty() && !twelve.test.empty());
    }

    void namesStrayText() {
        const std::string text = plantsCsv() + "31.5,n.d.,loam,iris\n31.5,4,loam,iris\n31.5,~4,loam,iris\n";
        VERIFY_ERROR(load(text), R"(line 122, column "width": "n.d.")", "also line 124");
    }
};

}  // namespace espalier::test

ESPALIER_TEST(AuditTest)
#include "audit_test.moc"
