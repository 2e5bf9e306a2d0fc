#include "core/data/table/table_file.h"

#include "core/data/table/csv_records.h"
#include "core/data/table/table_builder.h"
#include "core/data/table/workbook.h"
#include "core/data/zip_archive.h"
#include "core/layers/wording.h"

namespace espalier {
namespace {

Table readText(const Reading& reading, const Settings& options, bool verbatim) {
    TextReader text(reading.path, reading.onProgress);
    const std::string_view choice = options.word("separator");
    const Separator separator = choice == "auto" ? findSeparator(text.start()) : separatorNamed(choice);
    TableBuilder builder({.naming = Table::Naming::Line, .separator = separator.name},
                         firstRecords(text.start(), separator.letter), options["header"], verbatim);
    forEachRecord(text, separator.letter, std::ref(builder),
                  std::bind_front(&TableBuilder::takeLines, &builder, separator.letter));
    return builder.finish();
}

Table readSheet(const Reading& reading, const Settings& options) {
    const Workbook book(reading.path);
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
    TableBuilder builder(std::move(table), book.firstRecords(sheet), options["header"], false);
    const std::vector<CellRange> merged = book.forEachRecord(sheet, std::ref(builder), reading.onProgress);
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

/// Another file may be saved another way, but has names if the model's columns do.
SettingValues settingsFor(const Reading& reading) {
    SettingValues values = reading.spec.settings;
    if (reading.isOwn || reading.known == nullptr) return values;
    values.erase("separator");
    values.erase("header");
    const auto isPlace = [](const ColumnSchema& column) {
        return column.name.find_first_not_of("0123456789") == std::string::npos;
    };
    if (!std::ranges::all_of(reading.known->inputs.front().columns, isPlace)) {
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
    requireFile(reading.path);
    const SettingValues values = settingsFor(reading);
    const Settings options(dataSettings("table"), values);
    return at(named(reading.path), [&] {
        return isZipArchive(reading.path) ? readSheet(reading, options)
                                          : readText(reading, options, verbatim);
    });
}

}  // namespace espalier
