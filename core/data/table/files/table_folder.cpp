#include "core/data/table/files/table_folder.h"

#include <QString>
#include <algorithm>

#include "core/data/io/files.h"
#include "core/data/table/files/margins.h"
#include "core/data/table/values/cells.h"
#include "core/data/table/values/column_values.h"

namespace espalier {
namespace {

Path withoutGz(const Path& file) { return endingOf(file) == ".gz" ? file.stem() : file.filename(); }

/// Totals and notes are left out here, as they are known by their place at a file's ends.
void appendTable(Table& whole, const Table& part, const std::string& name, const DataSpec& spec) {
    if (whole.files.empty()) {
        for (const Column& column : part.columns) {
            whole.columns.emplace_back().name = column.name;
            whole.columns.back().position = column.position;
        }
        whole.separator = part.separator;
        whole.header = part.header;
    }
    whole.files.emplace_back(whole.rows(), name);
    if (part.separator != whole.separator) whole.separator.clear();
    if (part.header != whole.header) whole.header = "auto";
    const std::map<int32_t, Margin> margins = findMargins(part);
    const Rows rows = rowsWithinMargins(part, margins);
    const ColumnFinder finder(part), known(whole);
    const auto requireIn = [&](const ColumnFinder& other, const Column& column) {
        const std::optional<size_t> index = other.find(column.name);
        if (!index)
            throw Error("only one of {} and {} has the column {}. A folder opens as one table if all its "
                        "files have the same columns.",
                        inQuotes(whole.files.front().second), inQuotes(name), inQuotes(column.name));
        return *index;
    };
    const bool hasCommas = NumberReader(part, spec, false).usualMark() == DecimalMark::Comma;
    for (const Column& column : part.columns) requireIn(known, column);
    for (Column& column : whole.columns) {
        const Column& cells = part.columns[requireIn(finder, column)];
        for (const int32_t row : rows) {
            const std::string cell = cells.text(row);
            // Another file may have the other decimal mark.
            const std::optional<double> number = hasCommas && cell.find_first_of(",.") != std::string::npos
                                                     ? parseNumber(cell, DecimalMark::Comma)
                                                     : std::nullopt;
            number ? column.append(fmt::format("{}", *number), true) : column.append(cell);
        }
    }
    for (const int32_t row : rows) whole.lines.push_back(part.lines[row]);
    for (const Problem& note : part.notes)
        whole.notes.push_back({note.severity, fmt::format("{}: {}", inQuotes(name), note.message)});
    for (const auto& [row, margin] : margins)
        whole.notes.push_back(
            {Problem::Severity::Warning, fmt::format("In {}, {} is {}, not a sample, and is left out.",
                                                     inQuotes(name), part.nameOf(row), describe(margin))});
}

}  // namespace

std::vector<Path> tablesIn(const Path& folder) {
    std::vector<Path> files;
    std::error_code ignored;
    for (const std::filesystem::directory_entry& entry :
         std::filesystem::directory_iterator(folder, ignored)) {
        const Path name = withoutGz(entry.path());
        if ((endingOf(name) == ".csv" || endingOf(name) == ".tsv") && !name.string().starts_with('.') &&
            entry.is_regular_file(ignored))
            files.push_back(entry.path());
    }
    std::ranges::sort(files, naturalLess, &Path::native);
    return files;
}

Table joinTables(const Reading& reading, const std::function<Table(const Reading&)>& read) {
    const std::vector<Path> files = tablesIn(reading.path);
    if (files.empty())
        throw Error("{} is a folder with no CSV files in it. Give a file.", named(reading.path));
    const auto partOf = [](const Path& file) { return partNamed(withoutGz(file).stem().string()); };
    const bool hasParts = std::ranges::count(files, Part::Training, partOf) > 0 &&
                          std::ranges::count(files, std::optional<Part>(), partOf) == 0;
    Table whole{.naming = Table::Naming::Line};
    for (const Path& file : files) {
        if (reading.onProgress)
            reading.onProgress(static_cast<double>(whole.files.size()) / static_cast<double>(files.size()));
        Reading one = reading;
        one.path = file;
        one.onProgress = {};
        const Table part = read(one);
        at(named(reading.path), [&] {
            appendTable(whole, part, QString::fromStdString(file.filename()).toStdString(), reading.spec);
        });
        if (hasParts) whole.parts.resize(whole.rows(), partOf(file).value_or(Part::Training));
    }
    for (Column& column : whole.columns) column.finish();
    whole.notes.push_back({Problem::Severity::Note,
                           fmt::format("Read as one table: {} ({}).", counted(std::ssize(files), "file"),
                                       joined(std::ssize(files), [&](int64_t index) {
                                           return inQuotes(whole.files[index].second);
                                       }))});
    return whole;
}

}  // namespace espalier
