#include "core/data/table/values/raw_values.h"

#include <QString>
#include <algorithm>

#include "core/data/table/values/cells.h"

namespace espalier {
namespace {

bool isListed(std::string_view cell, const Names& words) {
    const std::string key = categoryKey(cell);
    return cell.empty() || std::ranges::any_of(words, [&](const std::string& word) {
               return categoryKey(trimmed(word)) == key;
           });
}

/// As a spreadsheet or pandas saves a code such as 02411 again.
std::string withoutLeadingZeros(const std::string& code) {
    if (code.empty() || code.find_first_not_of("0123456789") != std::string::npos) return code;
    return code.substr(std::min(code.find_first_not_of('0'), code.size() - 1));
}

Names letterCasesOf(const std::string& category) {
    const QString text = QString::fromStdString(category);
    QString title = text.toLower(), sentence = title;
    for (qsizetype index = 0; index < title.size(); ++index) {
        if (index == 0 || !title[index - 1].isLetter()) title[index] = title[index].toUpper();
    }
    sentence.replace(0, 1, title.left(1));
    return {category, text.toLower().toStdString(), text.toUpper().toStdString(), sentence.toStdString(),
            title.toStdString()};
}

}  // namespace

bool isMissing(std::string_view cell, const MissingCells& missing) {
    return missing.words ? isListed(cell, *missing.words) : isMissing(cell);
}

bool isMissingNumber(std::string_view cell, const MissingCells& missing) {
    return missing.words ? isListed(cell, *missing.words) : isMissingNumber(cell);
}

CategoryLookup::CategoryLookup(const Names& categories) {
    if (categories == Names{"NA"}) return;  // It stands in where training saw no category at all.
    for (int32_t code = 0; code < std::ssize(categories); ++code)
        byKey_[categoryKey(categories[code])] = code;
    for (int32_t code = 0; code < std::ssize(categories); ++code)
        byKey_.emplace(withoutLeadingZeros(categoryKey(categories[code])), code);
    if (categories.size() != 2) return;
    const std::optional<bool> first = truthOf(categories[0]), second = truthOf(categories[1]);
    if (first && second && first != second) truths_ = *first ? std::array{1, 0} : std::array{0, 1};
}

int32_t CategoryLookup::codeOf(std::string_view cell) const {
    cell = trimmed(cell);
    if (const auto found = byKey_.find(categoryKey(cell)); found != byKey_.end()) return found->second;
    const std::optional<bool> truth = truths_ ? truthOf(cell) : std::nullopt;
    return truth ? (*truths_)[*truth ? 1 : 0] : kNoCategory;
}

std::map<std::string, int32_t> spellingsOf(const ColumnSchema& column) {
    const CategoryLookup lookup(column.categories);
    std::map<std::string, int32_t> codes;
    const auto offer = [&](const std::string& spelling) {
        const int32_t code = lookup.codeOf(spelling);
        if (code == kNoCategory) return;
        for (const std::string& padded : {spelling, spelling + ' ', ' ' + spelling, ' ' + spelling + ' '})
            codes[padded] = code;
    };
    Names usual{"true", "false", "yes", "no", "t", "f", "y", "n", "1", "0"};
    usual.insert(usual.end(), column.categories.begin(), column.categories.end());
    for (const std::string& category : usual) {
        std::ranges::for_each(letterCasesOf(category), offer);
        for (const std::string& key : {categoryKey(category), withoutLeadingZeros(category)}) {
            offer(key);
            offer(key + ".0");
        }
    }
    std::ranges::for_each(column.spellings, offer);
    return codes;
}

}  // namespace espalier
