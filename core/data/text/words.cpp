#include "core/data/text/words.h"

#include <QString>
#include <algorithm>
#include <array>
#include <unordered_map>

namespace espalier {

namespace {

bool isChinese(char32_t character) {
    constexpr std::array<std::array<char32_t, 2>, 7> kRanges{{{0x3400, 0x4dbf},
                                                              {0x4e00, 0x9fff},
                                                              {0xf900, 0xfaff},
                                                              {0x20000, 0x2a6df},
                                                              {0x2a700, 0x2b81f},
                                                              {0x2b920, 0x2ceaf},
                                                              {0x2f800, 0x2fa1f}}};
    return std::ranges::any_of(
        kRanges, [&](const auto& range) { return character >= range[0] && character <= range[1]; });
}

QString stringOf(char32_t character) { return QStringView(QChar::fromUcs4(character)).toString(); }

QString ownFolding(char32_t character) {
    QString folded;
    for (const char32_t part : stringOf(character).normalized(QString::NormalizationForm_KD).toUcs4()) {
        // By way of capitals, so that both forms of a sigma are one.
        for (const char32_t lower : stringOf(part).toUpper().toLower().toUcs4()) {
            const QChar::Category category = QChar::category(lower);
            if (category == QChar::Other_Format) continue;
            const bool joins = (QChar::isLetterOrNumber(lower) || QChar::isMark(lower)) && !isChinese(lower);
            folded += QChar::isSpace(lower) || category == QChar::Other_Control ? " "
                      : joins                                                   ? stringOf(lower)
                                                                                : ' ' + stringOf(lower) + ' ';
        }
    }
    return folded;
}

QString bertFolding(char32_t character) {
    if (character == '\t' || character == '\n' || character == '\r') return " ";
    const QChar::Category category = QChar::category(character);
    if (category == QChar::Other_Control || category == QChar::Other_Format ||
        category == QChar::Other_PrivateUse || character == QChar::ReplacementCharacter)
        return {};
    if (QChar::isSpace(character)) return " ";
    QString folded;
    for (const char32_t part : stringOf(character).normalized(QString::NormalizationForm_D).toUcs4()) {
        if (QChar::category(part) == QChar::Mark_NonSpacing) continue;
        const bool standsAlone =
            isChinese(character) || QChar::isPunct(part) || (part < 0x80 && QChar::isSymbol(part));
        folded += standsAlone ? ' ' + stringOf(part) + ' ' : stringOf(part).toLower();
    }
    return folded;
}

/// `bytes` are those of one character.
const std::string& foldingOfBytes(std::string_view bytes, Folding folding) {
    thread_local std::array<std::unordered_map<uint32_t, std::string>, 2> known;
    uint32_t key = 0;
    for (const char byte : bytes) key = key << 8 | static_cast<uint8_t>(byte);
    const auto [entry, isNew] = known[static_cast<size_t>(folding)].try_emplace(key);
    for (const char32_t character : isNew ? QString::fromUtf8(QByteArrayView(bytes)).toUcs4() : QList<uint>())
        entry->second += foldedCharacter(character, folding);
    return entry->second;
}

size_t endOfCharacter(std::string_view text, size_t begin) {
    size_t end = begin + 1;
    while (end < text.size() && end < begin + 4 && (text[end] & 0xc0) == 0x80) ++end;
    return end;
}

}  // namespace

std::string foldedCharacter(char32_t character, Folding folding) {
    return (folding == Folding::Own ? ownFolding : bertFolding)(character).toStdString();
}

std::vector<Word> wordsOf(std::string_view text, Folding folding, size_t most) {
    std::vector<Word> words;
    bool isInAWord = false;
    for (size_t begin = 0, end = 0; begin < text.size(); begin = end) {
        end = endOfCharacter(text, begin);
        for (const char byte : foldingOfBytes(text.substr(begin, end - begin), folding)) {
            if (byte != ' ' && !isInAWord) {
                if (words.size() == most) return words;
                words.push_back({.begin = begin});
            }
            isInAWord = byte != ' ';
            if (!isInAWord) continue;
            words.back().folded += byte;
            words.back().end = end;
        }
    }
    return words;
}

std::vector<size_t> characterStarts(std::string_view text) {
    std::vector<size_t> starts{0};
    while (starts.back() < text.size()) starts.push_back(endOfCharacter(text, starts.back()));
    return starts;
}

}  // namespace espalier
