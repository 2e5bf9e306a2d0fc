#include "core/data/table/files/table_file.h"

#include "core/base/text.h"
#include "core/data/io/foreign_formats.h"
#include "core/data/io/zip_archive.h"
#include "core/data/table/files/csv_records.h"
#include "core/data/table/files/declared_columns.h"
#include "core/data/table/files/table_builder.h"
#include "core/data/table/files/table_folder.h"
#include "core/data/table/files/workbook.h"
#include "core/data/text/text_files.h"

namespace espalier {
namespace {

TableBuilder::Options builderOptions(const Reading& reading, bool verbatim) {
    return {
        .verbatim = verbatim, .keepsBlankRows = !reading.wantsTargets, .asInVersion2 = reading.asInVersion2};
}

Table readText(const Reading& reading, const Settings& options, bool verbatim) {
    if (reading.isOwn && !reading.spec.sheet.empty() && reading.known == nullptr)
        throw Error("it is not a workbook, so it has no sheet {}. Leave that out.",
                    inQuotes(reading.spec.sheet));
    TextReader text(reading.path, reading.onProgress, reading.spec.encoding);
    if (isArff(text.start())) return readArff(text);
    const std::string_view choice = options.word("separator");
    const Separator separator = choice == "auto" ? findSeparator(text.start()) : separatorNamed(choice);
    TableBuilder builder({.naming = Table::Naming::Line, .separator = separator.name},
                         firstRecords(text.start(), separator.letter), options["header"],
                         builderOptions(reading, verbatim));
    forEachRecord(text, separator.letter, std::ref(builder),
                  std::bind_front(&TableBuilder::takeLines, &builder, separator.letter));
    return builder.finish();
}

Table readSheet(const Reading& reading, const Settings& options) {
    const Workbook book(reading.path, reading.asInVersion2);
    const std::vector<std::string> sheets = book.sheetNames();
    std::string sheet = reading.spec.sheet;
    const auto isSheet = [&](const std::string& name) { return foldCase(name) == foldCase(sheet); };
    if (const auto found = std::ranges::find_if(sheets, isSheet); found != sheets.end()) {
        sheet = *found;
    } else if (!sheet.empty() && (reading.isOwn || sheets.size() > 1)) {
        throw Error("it has no sheet {}. {}", inQuotes(sheet), suggestion(sheet, sheets));
    } else {
        sheet = book.likeliestSheet();
    }
    Table table{.naming = Table::Naming::SheetRow, .sheet = sheet, .sheets = sheets};
    if (sheets.size() > 1 && reading.spec.sheet.empty()) {
        table.notes.push_back({Problem::Severity::Note,
                               fmt::format("Of the sheets {}, {} was read. data.sheet chooses another.",
                                           listed(sheets), inQuotes(sheet))});
    }
    TableBuilder builder(std::move(table), book.firstRecords(sheet), options["header"],
                         builderOptions(reading, false));
    const std::vector<CellRange> merged =
        book.forEachRow(sheet, std::bind_front(&TableBuilder::takeRow, &builder), reading.onProgress);
    const int firstRow = builder.firstLine();
    table = builder.finish();
    for (const auto& [left, top, right, bottom] : merged) {
        const bool acrossAFooter =
            top == bottom && top >= table.lines.back() && left <= table.columns.front().position;
        if (bottom < firstRow || top > table.lines.back() || left > table.columns.back().position ||
            acrossAFooter)
            continue;
        throw Error(
            "the cells {}:{} are merged, so only the first has a value. Unmerge them, and fill each in.",
            cellReference(left, top), cellReference(right, bottom));
    }
    return table;
}

std::vector<ColumnSchema> columnsReadBy(const Schema& known) {
    const InputSchema& input = known.inputs.front();
    const auto* sequence = std::get_if<SequenceInput>(&input.definition);
    return sequence != nullptr ? sequence->channels : input.columns();
}

/// With no header, columns are known only by their positions, so an added row or column of numbers shifts
/// all.
void refuseLabelsOfPandas(const Table& table, const Schema& known) {
    constexpr int32_t kFewestRows = 5;
    const auto counts = [](const Column::Cell& cell, int64_t index) {
        return cell.spelling == 0 && cell.value == static_cast<double>(index);
    };
    const Column& first = table.columns.front();
    if (table.columns.size() > 2 && std::ranges::all_of(table.columns, [&](const Column& column) {
            return counts(column[0], column.position);
        }))
        throw Error(
            "its first line, 0, 1, 2, …, is a header, but the model's table had none. Save it without one.");
    const std::vector<ColumnSchema> inputs = columnsReadBy(known);
    if (inputs.size() > 1 && inputs.front().name == first.name && table.rows() >= kFewestRows &&
        std::ranges::all_of(allRows(table.rows()), [&](int32_t row) { return counts(first[row], row); }))
        throw Error("its first column, 0, 1, 2, …, numbers the rows, but the model takes an input there. "
                    "Save it without that index.");
}

/// Another file may be saved another way, but has names if the model's columns do.
SettingValues settingsFor(const Reading& reading) {
    SettingValues values = reading.spec.settings;
    if (reading.isOwn || reading.known == nullptr) return values;
    values.erase("separator");
    values.erase("header");
    const auto isNumbered = [](const ColumnSchema& column) {
        return column.name.find_first_not_of("0123456789") == std::string::npos;
    };
    if (!std::ranges::all_of(columnsReadBy(*reading.known), isNumbered)) {
        values["header"] = "yes";
    } else if (const auto header = reading.spec.settings.find("header");
               header != reading.spec.settings.end()) {
        values["header"] =
            header->second == Value("no") || header->second == Value("auto") ? header->second : "yes";
    }
    return values;
}

}  // namespace

Table readTable(const Reading& reading, bool verbatim) {
    if (std::optional<Table> texts = readBareTexts(reading)) return std::move(*texts);
    if (holdsTextFiles(reading.path)) return readTextFiles(reading);
    if (std::filesystem::is_directory(reading.path))
        return joinTables(reading, [&](const Reading& one) { return readTable(one, verbatim); });
    requireFile(reading.path);
    refuseForeignFormat(reading.path);
    const SettingValues values = settingsFor(reading);
    const Settings options(dataSettings("table"), values);
    return at(named(reading.path), [&] {
        Table table =
            isZipArchive(reading.path) ? readSheet(reading, options) : readText(reading, options, verbatim);
        if (!reading.isOwn && reading.known != nullptr && table.header == Value("no"))
            refuseLabelsOfPandas(table, *reading.known);
        return table;
    });
}

}  // namespace espalier
