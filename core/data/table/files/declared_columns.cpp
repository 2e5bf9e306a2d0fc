#include "core/data/table/files/declared_columns.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/io/lines.h"

namespace espalier {
namespace {

bool isAmong(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, word) != words.end();
}

/// Removes one value, which may be in either kind of quotes, and the blanks and any comma after it.
std::string takeArffValue(std::string_view& text) {
    std::string value;
    text = trimmed(text);
    if (text.starts_with('\'') || text.starts_with('"')) {
        size_t end = 1;
        for (; end < text.size() && text[end] != text[0]; ++end)
            value += text[text[end] == '\\' && end + 1 < text.size() ? ++end : end];
        if (end == text.size()) throw Error("a quote is not closed. Correct it; the file may be cut off.");
        text.remove_prefix(end + 1);
    } else {
        value = text.substr(0, text.find_first_of(", \t%"));
        text.remove_prefix(value.size());
    }
    text = trimmed(text);
    if (text.starts_with(',')) text = trimmed(text.substr(1));
    if (text.starts_with('%')) text = {};
    return value;
}

class ArffReader {
public:
    void take(std::string_view text, int line) {
        if (inData_) return addRow(text, line);
        const std::string keyword = foldCase(takeWord(text));
        if (keyword == "@attribute") return addAttribute(text);
        inData_ = keyword == "@data";
        if (!inData_ && keyword != "@relation")
            throw Error("{} is not @relation, @attribute or @data.", inQuotes(keyword));
    }

    Table finish() {
        if (table_.rows() == 0) throw Error("it has no rows under @data.");
        for (Column& column : table_.columns) column.finish();
        return std::move(table_);
    }

private:
    void addAttribute(std::string_view text) {
        const std::string name = takeArffValue(text);
        if (table_.columns.size() >= kMostColumns)
            throw Error("there are more than the limit of {} columns.", kMostColumns);
        if (!table_.declared.try_emplace(name).second)
            throw Error("two attributes are named {}. Rename one.", inQuotes(name));
        if (foldCase(text).starts_with("relational"))
            throw Error("the attribute {} is relational, and a cell cannot hold a table.", inQuotes(name));
        Column& column = table_.columns.emplace_back();
        column.name = name;
        column.position = static_cast<int>(table_.columns.size() - 1);
        zeros_.emplace_back("0");
        if (!text.starts_with('{')) return;
        table_.declared[name]["kind"] = "category";
        text = text.substr(1, text.rfind('}') - 1);
        zeros_.back() = takeArffValue(text);
    }

    /// A row in braces lists only the values that are not zero, or not the first of their categories.
    Names cellsOfSparseRow(std::string_view text) const {
        if (!text.ends_with('}')) throw Error("a brace is not closed. Correct it; the file may be cut off.");
        Names cells = zeros_;
        for (text = trimmed(text.substr(1, text.size() - 2)); !text.empty();) {
            const std::string index = takeArffValue(text);
            const double column = anyNumber(index).value_or(-1);
            if (column < 0 || column >= static_cast<double>(cells.size()))
                throw Error("{} is not the index of an attribute.", inQuotes(index));
            cells[static_cast<size_t>(column)] = takeArffValue(text);
        }
        return cells;
    }

    void addRow(std::string_view text, int line) {
        constexpr size_t kMostCells = 1'000'000'000;
        Names cells;
        if (text.starts_with('{')) cells = cellsOfSparseRow(std::exchange(text, {}));
        while (!text.empty() && cells.size() <= zeros_.size()) cells.push_back(takeArffValue(text));
        if (cells.size() != zeros_.size() || cells.empty())
            throw Error("it does not have one value for each of the {}. Complete or remove it.",
                        counted(std::ssize(zeros_), "attribute"));
        if (table_.lines.size() * cells.size() > kMostCells)
            throw Error("there are more than the limit of {}.", counted(kMostCells, "cell"));
        for (size_t column = 0; column < cells.size(); ++column)
            table_.columns[column].append(trimmed(cells[column]));
        table_.lines.push_back(line);
    }

    Table table_{.naming = Table::Naming::Line, .header = "yes"};
    Names zeros_;
    bool inData_ = false;
};

}  // namespace

bool isArff(std::string_view text) {
    while (!text.empty()) {
        const std::string_view line = trimmed(takeLine(text));
        if (!line.empty() && !line.starts_with('%')) return foldCase(line.substr(0, 9)) == "@relation";
    }
    return false;
}

Table readArff(TextReader& text) {
    ArffReader reader;
    int number = 0;
    for (std::string_view line = text.nextLine(); !line.empty(); line = text.nextLine()) {
        ++number;
        line = trimmed(line);
        if (!line.empty() && !line.starts_with('%'))
            at(fmt::format("line {}", number), [&] { reader.take(line, number); });
    }
    return reader.finish();
}

bool readOrangeHeader(const std::vector<Record>& records, Table& table) {
    if (records.size() < 3 || records[1].line != records[0].line + 1 ||
        records[1].cells.size() != records[0].cells.size())
        return false;
    const Names &names = records[0].cells, &types = records[1].cells;
    // A line of no roles is blank, and so no record.
    Names roles = records[2].line == records[1].line + 1 ? records[2].cells : Names();
    roles.resize(names.size());
    std::map<std::string, SettingValues> declared;
    Names targets;
    bool hasType = false, hasRole = false;
    for (size_t column = 0; column < names.size(); ++column) {
        const std::string& type = types[column];
        const bool numbers = isAmong(type, {"c", "continuous"});
        const bool named = numbers || isAmong(type, {"d", "discrete", "s", "string", "text", "t", "time"});
        const bool listsValues = type.find(' ') != std::string::npos;
        if ((!named && !listsValues && !type.empty()) || type.find_first_of("\r\n") != std::string::npos)
            return false;
        hasType = hasType || named;
        if (numbers) declared[names[column]]["kind"] = "number";
        if (listsValues || type.starts_with('d')) declared[names[column]]["kind"] = "category";
        for (std::string_view rest = roles[column]; !rest.empty();) {
            const std::string_view role = takeWord(rest);
            hasRole = hasRole || role.size() > 1;
            if (isAmong(role, {"class", "c"})) {
                targets.push_back(names[column]);
            } else if (isAmong(role, {"meta", "m", "ignore", "i", "weight", "w"})) {
                declared[names[column]]["role"] = "ignored";
            } else if (role.find('=') == std::string_view::npos) {
                return false;
            }
        }
    }
    // Two rows of single letters may be samples, unless a cell is left empty.
    if (!hasType || (!hasRole && std::ranges::count(roles, "") == 0)) return false;
    table.declared = std::move(declared);
    table.declaredTargets = std::move(targets);
    return true;
}

}  // namespace espalier
