#include "core/data/table/target_guess.h"

#include <QRegularExpression>

#include "core/data/table/column_study.h"
#include "core/data/table/free_text.h"
#include "core/data/table/values/raw_values.h"

namespace espalier {
namespace {

/// "SalePrice" and "sale_price ($)" both give "sale price".
QString wordsIn(const std::string& name) {
    static const QRegularExpression kUnit(R"(\s*[(\[].*)"), kBreak(R"([^\pL\d]+|(?<=\p{Ll})(?=\p{Lu}))");
    return QString::fromStdString(name).remove(kUnit).split(kBreak, Qt::SkipEmptyParts).join(' ').toLower();
}

int scoreOfName(const std::string& name) {
    static const QRegularExpression kSaysSo(
        "^(target|label|class|y|outcome|response|output)( label| class| value| variable)?$");
    static const QRegularExpression kEvent(
        "(^| "
        ")(target|label|outcome|churn(ed)?|survived|fraud|default(ed)?|attrition|exited|diagnosis|species|"
        "failure|fault|"
        "anomaly|spam|stroke|approved|admitted|purchased|converted|cancell?ed)( flag| label| status| yn)?$");
    static const QRegularExpression kAmount(
        "(^| )(price|saleprice|quality|strength|yield|sales|revenue|demand|mpg|medv|house "
        "value|(machine|loan) status)$|^status$");
    static const QRegularExpression kUnlikely(
        "(^| "
        ")(lat|latitude|lon|long|lng|longitude|zip|zipcode|date|time|timestamp|year|name|notes?|comments?|"
        "description|url|split|set|fold)$");
    const QString words = wordsIn(name);
    if (words.isEmpty() || namedLikeId(name) || words.contains(kUnlikely)) return -20;
    if (words.contains(kEvent) || (words.contains(kSaysSo) && words != "y"))
        return words.contains(kSaysSo) ? 40 : 30;
    return words.contains(kAmount) ? 20 : 0;
}

bool holdsNumbers(const Column& column) {
    return std::ranges::any_of(someOf(allRows(column.size()), 100),
                               [&](int32_t row) { return anyNumber(column.text(row)).has_value(); });
}

size_t likeliestColumn(const Table& table, bool needsNumbers) {
    // The last column beats a plain name elsewhere, but not a telling one. A telling name counts most at
    // either end.
    const auto scoreOf = [&](size_t index) {
        if (needsNumbers && !holdsNumbers(table.columns[index])) return -100;
        const int score = scoreOfName(table.columns[index].name);
        if (score < 40 && table.columns[index].words().size() > 0 && holdsProse(table.columns[index]))
            return -50;
        const bool isLast = index + 1 == table.columns.size();
        if (isLast && wordsIn(table.columns[index].name) == "y") return 40;
        return score + (isLast ? 9 : index == 0 && score > 0 ? 9 : 0);
    };
    size_t best = 0;
    int bestScore = scoreOf(0);
    for (size_t index = 1; index < table.columns.size(); ++index) {
        if (const int score = scoreOf(index);
            score > bestScore || (score == bestScore && (best > 0 || score <= 0)))
            std::tie(best, bestScore) = std::pair(index, score);
    }
    return best;
}

}  // namespace

size_t guessTarget(const Table& table) { return likeliestColumn(table, false); }
size_t guessNumericTarget(const Table& table) { return likeliestColumn(table, true); }

}  // namespace espalier
