// Workbooks, written here part by part. tests/interop also reads those of openpyxl and pandas.
#include "core/data/table/files/table_file.h"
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
            const std::string context = cellReference(++column, row);
            if (cell.isEmpty()) continue;
            xml += anyNumber(cell.toStdString())
                       ? fmt::format(R"(<c r="{}"><v>{:.17g}</v></c>)", context, cell.toDouble())
                       : fmt::format(R"(<c r="{}" t="inlineStr"><is><t>{}</t></is></c>)", context,
                                     cell.toHtmlEscaped().toStdString());
        }
        xml += "</row>";
    }
    return xml;
}

std::string sheetOf(const std::string& rows, const std::string& after = {}) {
    return fmt::format("<worksheet><sheetData>{}</sheetData>{}</worksheet>", rows, after);
}

/// The columns a, b and y, with 40 rows from row 2 on. `cell` writes those of b.
std::string sheetWithCells(const std::function<std::string(int)>& cell) {
    std::string rows = R"(<row><c t="str"><v>a</v></c><c t="str"><v>b</v></c><c t="str"><v>y</v></c></row>)";
    for (int row = 0; row < 40; ++row)
        rows +=
            fmt::format("<row><c><v>{}.5</v></c>{}<c><v>{}</v></c></row>", row * 7 % 11, cell(row), row % 2);
    return sheetOf(rows);
}

using Parts = std::map<std::string, std::string>;

/// A page of notes, and then `sheet`.
Parts partsOf(const std::string& sheet, const std::string& properties = {}) {
    return {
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
         R"(<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf/><xf numFmtId="164"/><xf numFmtId="165"/>)"
         R"(<xf numFmtId="71"/><xf numFmtId="81"/><xf numFmtId="75"/></cellXfs></s>)"},
        {"xl/a.xml", sheetOf(rowsOf("About,this\nsurvey,2024"))},
        {"xl/b.xml", sheet},
    };
}

std::string bookOf(const std::string& sheet, const std::string& properties = {}) {
    return zipped(partsOf(sheet, properties));
}

Table tableInBook(const std::string& book) {
    const Scratch scratch;
    return readTable({{.kind = "table"}, scratch.write("book.xlsx", book)});
}

std::string cellOf(const std::string& book, int32_t row) { return tableInBook(book).columns.at(1).text(row); }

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

    void aFormulaNeedsItsResult() {
        const std::string uncalculated = R"(<calcPr fullCalcOnLoad="1"/>)";
        const auto book = [](const std::string& early, const std::string& late,
                             const std::string& properties = {}) {
            return bookOf(sheetWithCells([&](int row) { return row < 20 ? early : late; }), properties);
        };
        const std::string number = "<c><v>3.5</v></c>", zero = "<c><f>A1*2</f><v>0</v></c>";
        const std::string emptyText = R"(<c t="str"><f>""</f><v></v></c>)";
        VERIFY_ERROR(load(book(number, R"(<c t="str"><f>A1*2</f></c>)")), "B22", "formula but no result");
        VERIFY_ERROR(load(book(number, zero, uncalculated)), "B22", "formula but no result");
        VERIFY_ERROR(load(book(number, emptyText, uncalculated)), "B22", "formula but no result");
        VERIFY_ERROR(load(book(number, zero, R"(<calcPr calcOnSave="0"/>)")), "B22");
        QCOMPARE(cellOf(book(number, zero), 30), "0");
        QCOMPARE(cellOf(book(number, emptyText), 30), "");
        QCOMPARE(cellOf(book("<c><f>A1*2</f><v>7</v></c>", zero, uncalculated), 30), "0");
    }

    void readsEachKindOfCell() {
        const auto read = [](const std::string& cell) {
            return cellOf(bookOf(sheetWithCells([&](int) { return cell; })), 3);
        };
        const auto text = [](const std::string& content) {
            return fmt::format(R"(<c t="inlineStr"><is><t>{}</t></is></c>)", content);
        };
        QCOMPARE(read(text("cat_x000D_\n")), "cat");
        QCOMPARE(read(text("a_x0020_b_x00e9_")), "a bé");
        QCOMPARE(read(text("a_x005F_x0020_b")), "a_x0020_b");
        QCOMPARE(read(R"(<c t="inlineStr"><v>1</v><is><t>1</t></is></c>)"), "1");
        QCOMPARE(read(R"(<c t="inlineStr"><v>clay</v></c>)"), "clay");
        for (const char* error : {"#VALUE!", "#PYTHON!", "#REF!", "#NAME?", "#NULL!", "#SPILL!", "#N/A"})
            QVERIFY(isMissing(read(fmt::format(R"(<c t="e"><v>{}</v></c>)", error))));
        QCOMPARE(read(R"(<c s="3"><v>45366</v></c>)"), "2024-03-15");
        QCOMPARE(read(R"(<c s="4"><v>45366</v></c>)"), "2024-03-15");
        QCOMPARE(read(R"(<c s="5"><v>0.5</v></c>)"), "0.5");
    }

    void aNumericCellIsNeverParsedAgain() {
        const auto valuesWith = [](const std::string& text, const char* decimal) {
            const Dataset dataset =
                load(bookOf(sheetWithCells([&](int row) {
                         return row == 1 ? fmt::format(R"(<c t="str"><v>{}</v></c>)", text)
                                         : fmt::format("<c><v>1.{}</v></c>", 101 + 10 * row);
                     })),
                     [&](DataSpec& spec) { spec.settings = {{"scaling", "none"}, {"decimal", decimal}}; });
            return std::pair(sampleOf(dataset.samples, 0)[1], sampleOf(dataset.samples, 1)[1]);
        };
        QCOMPARE(valuesWith("1,5", "auto"), std::pair(1.101F, 1.5F));
        QCOMPARE(valuesWith("1,500", "comma"), std::pair(1.101F, 1.5F));
        QCOMPARE(valuesWith("1.500", "comma"), std::pair(1.101F, 1500.F));
        VERIFY_ERROR(valuesWith("1,500", "auto"), "data.decimal");
    }

    void aHiddenSheetIsReadOnlyByName() {
        Parts parts = partsOf(sheetOf(rowsOf("sales\n1\n2\n4")));
        parts["xl/a.xml"] = sheetOf(rowsOf(plantsCsv()));
        parts["xl/workbook.xml"] =
            replaced(parts["xl/workbook.xml"], R"("Notes")", R"("Notes" state="veryHidden")");
        QCOMPARE(tableInBook(zipped(parts)).sheet, "Plants");
        QCOMPARE(load(zipped(parts), [](DataSpec& spec) { spec.sheet = "Notes"; }).summary.samples, 120);
        parts["xl/b.xml"] = sheetOf("");
        VERIFY_ERROR(tableInBook(zipped(parts)), "no visible sheet", "data.sheet");
    }

    void findsPartsByTheirRelationships() {
        const std::string sheet = sheetOf(rowsOf(plantsCsv()));
        Parts usual = partsOf(sheet);
        const Parts odd{
            {"_rels/.rels",
             R"(<Relationships><Relationship Type="x/officeDocument" Target="/Book/main2.xml"/></Relationships>)"},
            {"book/Main2.xml", usual["xl/workbook.xml"]},
            {"book\\_rels\\main2.xml.rels",
             R"(<Relationships><Relationship Id="b" Type="x/worksheet" Target="../my%20sheets/B.xml"/></Relationships>)"},
            {"my sheets/b.xml", sheet}};
        QCOMPARE(encoded(load(zipped(odd))), encoded(load(plantsCsv())));
    }

    void otherFormatsAreRefusedByName() {
        const Scratch scratch;
        const auto open = [&](const std::string& name, const std::string& bytes) {
            return dataAt(scratch.write(name, bytes));
        };
        VERIFY_ERROR(open("a.parquet", "PAR1"), "Parquet", "read_parquet");
        VERIFY_ERROR(open("part-0", "PAR1\x15\x04"), "Parquet");
        VERIFY_ERROR(open("a.XLS", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), ".xls", "save it as .xlsx");
        VERIFY_ERROR(open("a.xls", "<html><table>"), ".xls");
        VERIFY_ERROR(open("a.mat", "MATLAB 5.0 MAT-file"), "MATLAB", "loadmat");
        VERIFY_ERROR(open("a.keras", zipped({{"config.json", "{}"}})), "Keras", "ONNX");
        VERIFY_ERROR(open("a.ods", zipped({{"content.xml", "<a/>"}})), ".ods");
        QCOMPARE(open("text.xls", plantsCsv()).kind, "table");
        QCOMPARE(open("a.csv", "PAR1,PAR2\n1,2\n").kind, "table");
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

ESPALIER_TEST(WorkbookTest)
#include "workbook_test.moc"
