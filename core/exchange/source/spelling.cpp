#include "core/exchange/source/spelling.h"

#include <QRegularExpression>

#include "core/project/json.h"

namespace espalier {

std::string identifierOf(std::string_view name) {
    static const QRegularExpression kOther("[^A-Za-z0-9]+"), kEnds("^_|_$");
    const QString plain = QString::fromUtf8(QByteArrayView(name)).replace(kOther, "_").left(48).remove(kEnds);
    return (plain.isEmpty() || plain.front().isDigit() ? "n" + plain : plain).toStdString();
}

std::string upperCase(const std::string& name) {
    return QByteArray::fromStdString(name).toUpper().toStdString();
}

std::string pythonText(std::string_view text) {
    return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string cText(std::string_view text) {
    std::string literal = "\"";
    // A question mark could begin a trigraph.
    for (const unsigned char letter : text)
        literal += letter < ' ' || letter > '~' || letter == '"' || letter == '\\' || letter == '?'
                       ? fmt::format("\\{:03o}", letter)
                       : std::string(1, static_cast<char>(letter));
    return literal + '"';
}

std::string wrapped(const std::vector<std::string>& items, const std::string& indent) {
    constexpr size_t kWidth = 100;
    std::string text;
    size_t lineStart = 0;
    for (const std::string& item : items) {
        if (text.empty() || text.size() - lineStart + item.size() > kWidth) {
            lineStart = text.size();
            text += '\n' + indent;
        } else {
            text += ' ';
        }
        text += item + ',';
    }
    return text + '\n' + indent.substr(4);
}

Identifiers::Identifiers(std::string_view taken) {
    for (const QByteArray& word : QByteArrayView(taken).toByteArray().split(' '))
        taken_.insert(word.toStdString());
}

std::string Identifiers::claim(std::string_view wanted) {
    const std::string stem = identifierOf(wanted);
    std::string name = stem;
    while (!taken_.insert(name).second) name = fmt::format("{}_{}", stem, ++serial_);
    return name;
}

}  // namespace espalier
