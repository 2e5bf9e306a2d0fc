// Workbooks, written here part by part. tests/interop also reads those of openpyxl and pandas.
#include "core/data/table/table.h"
#include "tests/support/data_support.h"

namespace espalier::test {
namespace {

/// Numbers as numbers, and other cells as inline text. The table begins at B3.
std::string rowsOf(const std::string& csv) {
    std::string xml;
    int row = 2;
    for (const QByteArray& line : QByteArray::fromStdString(csv).trimmed().split('\n')) {
        xml += fmt::format(R"(<row r="{}">)", ++row);
        int column = 0;
        for (const QString cell : line.split(',')) {
            const std::string place = cellReference(++column, row);
            if (cell.isEmpty()) continue;
            xml += anyNumber(cell.toStdString())
                       ? fmt::format(R"(<c r="{}"><v>{:.17g}</v></c>)", place, cell.toDouble())
                       : fmt::format(R"(<c r="{}" t="inlineStr"><is><t>{}</t></is></c>)", place,
                                     cell.toHtmlEscaped().toStdString());
        }
        xml += "</row>";
    }
    return xml;
}

std::string sheetOf(const std::string& rows, const std::string& after = {}) {
    return fmt::format("<worksheet><sheetData>{}</sheetData>{}</worksheet>", rows, after);
}

/// A page of notes, and then `sheet`.
std::string bookOf(const std::string& sheet, const std::string& properties = {}) {
    return zipped({
        {"xl/workbook.xml",
         R"(<workbook xmlns:r="r">)" + properties +
             R"(<sheets><sheet name="Notes" r:id="a"/><sheet name="Plants" r:id="b"/></sheets></workbook>)"},
        {"xl/_rels/workbook.xml.rels",
         R"(<Relationships><Relationship Id="a" Type="x/worksheet" Target="a.xml"/>)"
         R"(<Relationship Id="b" Type="x/worksheet" Target="/xl/b.xml"/><Relationship Type="x/styles" Target="styles.xml"/>)"
         R"(<Relationship Type="x/sharedStrings" Target="words.xml"/></Relationships>)"},
        {"xl/words.xml", "<sst><si><r><t>cl</t></r><r><t>ay</t></r><rPh><t>no</t></rPh></si></sst>"},
        {"xl/styles.xml",
         R"(<s><numFmt numFmtId="164" formatCode="d-mmm"/><numFmt numFmtId="165" formatCode="0&quot; days&quot;"/>)"
         R"(<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></s>)"},
        {"xl/a.xml", sheetOf(rowsOf("About,this\nsurvey,2024"))},
        {"xl/b.xml", sheet},
    });
}

constexpr const char* kTitle = R"(<row r="1"><c r="B1" t="str"><v>Survey</v></c></row>)";

}  // namespace

class WorkbookTest : public QObject {
    Q_OBJECT
private slots:
    void givesTheSameSamplesAsTheCsv() {
        const std::string rows =
            replaced(rowsOf(plantsCsv()), R"(t="inlineStr"><is><t>clay</t></is>)", R"(t="s"><v>0</v>)");
        const Dataset plants = load(bookOf(sheetOf(kTitle + rows, R"(<mergeCell ref="B1:E1"/>)")));
        QCOMPARE(encoded(plants), encoded(load(plantsCsv())));
        VERIFY_SOUND(lacks(problemsOf(plants), {R"("Plants" was read)"}));
    }

    void anySheetCanBeChosen() {
        const std::string book = bookOf(sheetOf(rowsOf(plantsCsv())));
        QCOMPARE(load(book, [](DataSpec& spec) { spec.sheet = "plants"; }).summary.sheet, "Plants");
        VERIFY_ERROR(load(book, [](DataSpec& spec) { spec.sheet = "Notes"; }), R"("this" never varies)");
        VERIFY_ERROR(load(book, [](DataSpec& spec) { spec.sheet = "Plant"; }), R"(Did you mean "Plants")");
    }

    void knowsDatesByTheirStyle() {
        const std::string rows =
            rowsOf(withColumn("sown", [](int row) { return std::to_string(45'366 + 3 * row); }));
        const auto firstCell = [&](const char* style, const std::string& properties = {}) {
            const std::string styled = replaced(rows, "<c r=\"B", fmt::format("<c s=\"{}\" r=\"B", style));
            return load(bookOf(sheetOf(styled), properties)).summary.table->columns[0].text(0);
        };
        QCOMPARE(firstCell("1"), "2024-03-15");
        QCOMPARE(firstCell("1", R"(<workbookPr date1904="true"/>)"), "2028-03-16");
        QCOMPARE(firstCell("2"), "45366");
    }

    void pointsOutWhatIsNoDataByItsCell() {
        const std::string rows = rowsOf(plantsCsv());
        VERIFY_ERROR(load(bookOf(sheetOf(rows, R"(<mergeCell ref="E4:E9"/>)"))), "E4:E9", "merged");
        VERIFY_ERROR(load(bookOf(sheetOf(rowsOf(plantsCsv() + "31.5,<0.05,loam,iris")))), "cell C124",
                     "<0.05");
        VERIFY_ERROR(
            load(bookOf(sheetOf(rows + R"(<row r="130"><c r="B130"><f>SUM(B4:B9)</f><v/></c></row>)"))),
            "B130", "formula");
        const Dataset totalled = load(bookOf(sheetOf(rowsOf(plantsCsv() + "Total,480,,"))));
        VERIFY_SOUND(lacks(problemsOf(totalled), {"Row 124 is a total"}));
        QCOMPARE(totalled.summary.leftOut, 1);
    }

    void refusesWhatIsDamagedOrHostile() {
        const std::string whole = bookOf(sheetOf(rowsOf(plantsCsv())));
        VERIFY_ERROR(load(whole.substr(0, whole.size() / 2)), "cut off");
        VERIFY_ERROR(load(zipped({{"plants.csv", plantsCsv()}})), "no .xlsx workbook");
        VERIFY_ERROR(load(bookOf(sheetOf(rowsOf(plantsCsv())).substr(0, 3000))), "damaged");
        VERIFY_ERROR(load(bookOf(R"(<!DOCTYPE w [<!ENTITY a "b">]><w>&a;</w>)")), "damaged");
        VERIFY_ERROR(load(bookOf(replaced(std::string(100, 'x'), "x", "<x>"))), "nested deeper");
        VERIFY_ERROR(load(bookOf(sheetOf(R"(<row><c r="ZZZZZZZZ1"><v>1</v></c></row>)"))),
                     "outside the sheet");
    }
};

}  // namespace espalier::test

QTEST_GUILESS_MAIN(espalier::test::WorkbookTest)
#include "workbook_test.moc"
