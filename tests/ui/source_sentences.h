// The sentences that a source file holds.
#pragma once

#include "tests/support/support.h"
#include "ui/common/widgets.h"

namespace espalier::test {

/// Literals that follow one another are joined, as the compiler joins them.
inline QStringList sentencesIn(const QString& file) {
    static const QRegularExpression kLiterals(
        R"re(//[^\n]*|R"(\w*)\([\s\S]*?\)\1"|'(?:[^'\\\n]|\\.)'|((?:"(?:[^"\\\n]|\\.)*+"\s*)+))re");
    static const QRegularExpression kJoint(R"re((?<!\\)"\s*(?:"|$)|^")re");
    QStringList sentences;
    for (const QRegularExpressionMatch& match : kLiterals.globalMatch(ui::text(bytesOf(ui::toPath(file))))) {
        const QString words = match.captured(2).remove(kJoint).replace("\\\"", "\"");
        if (words.count(' ') >= 3) sentences << words;
    }
    return sentences;
}

}  // namespace espalier::test
