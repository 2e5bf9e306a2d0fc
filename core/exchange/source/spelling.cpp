#include "core/exchange/source/spelling.h"

#include <QRegularExpression>

#include "core/base/json.h"

namespace espalier {
namespace {

constexpr const char* kKeywordsOfC =
    "alignas alignof asm auto bool break case char const constexpr continue default do double else enum "
    "extern "
    "false float for goto if inline int long nullptr register restrict return short signed sizeof static "
    "static_assert struct switch thread_local true typedef typeof typeof_unqual union unsigned void volatile "
    "while ";
constexpr const char* kKeywordsOfCpp =
    "and and_eq bitand bitor catch char8_t char16_t char32_t class co_await co_return co_yield compl concept "
    "const_cast consteval constinit contract_assert decltype delete dynamic_cast explicit export friend "
    "mutable "
    "namespace new noexcept not not_eq operator or or_eq private protected public reinterpret_cast requires "
    "static_cast template this throw try typeid typename using virtual wchar_t xor xor_eq ";
/// In C++, a member would hide the type of the members after it.
constexpr const char* kTypesOfMembers = "int32_t ";
/// Macros with arguments, such as isnan, do no harm to a member.
constexpr const char* kSingleMacros = "NULL NAN INFINITY MAXFLOAT MATH_ERRNO MATH_ERREXCEPT math_errhandling "
                                      "SIZE_MAX SIZE_WIDTH linux unix i386 ";

/// Each stem with each ending, and a space after each word.
std::string combinations(const std::vector<std::string>& stems, const std::vector<std::string>& endings) {
    std::string words;
    for (const std::string& stem : stems) {
        for (const std::string& ending : endings) words += stem + ending + ' ';
    }
    return words;
}

std::string macrosOfStdint() {
    std::vector<std::string> signedTypes{"INTMAX", "INTPTR"}, unsignedTypes;
    for (const char* kind : {"INT", "INT_LEAST", "INT_FAST"}) {
        for (const int bits : {8, 16, 32, 64}) signedTypes.push_back(kind + std::to_string(bits));
    }
    unsignedTypes.reserve(signedTypes.size());
    for (const std::string& type : signedTypes) unsignedTypes.push_back('U' + type);
    signedTypes.insert(signedTypes.end(), {"PTRDIFF", "SIG_ATOMIC", "WCHAR", "WINT"});
    return combinations(signedTypes, {"_MIN", "_MAX", "_WIDTH"}) +
           combinations(unsignedTypes, {"_MAX", "_WIDTH"});
}

std::string macrosOfMath() {
    return combinations({"M_E", "M_LOG2E", "M_LOG10E", "M_LN2", "M_LN10", "M_PI", "M_PI_2", "M_PI_4",
                         "M_1_PI", "M_2_PI", "M_2_SQRTPI", "M_SQRT2", "M_SQRT1_2"},
                        {"", "f", "l", "f32", "f32x", "f64", "f64x", "f128"}) +
           combinations({"HUGE_VAL", "SNAN"}, {"", "F", "L"}) +
           combinations({"HUGE_VAL_F", "SNANF"}, {"32", "32X", "64", "64X", "128"}) +
           combinations({"FP_"}, {"NAN", "INFINITE", "ZERO", "SUBNORMAL", "NORMAL", "ILOGB0", "ILOGBNAN",
                                  "LLOGB0", "LLOGBNAN", "FAST_FMA", "FAST_FMAF", "FAST_FMAL"}) +
           combinations({"FP_INT_"}, {"UPWARD", "DOWNWARD", "TOWARDZERO", "TONEAREST", "TONEARESTFROMZERO"});
}

}  // namespace

std::string reservedInC(const std::string& prefix) {
    return std::string(kKeywordsOfC) + kKeywordsOfCpp + kTypesOfMembers + kSingleMacros + macrosOfStdint() +
           macrosOfMath() + combinations({upperCase(prefix)}, {"_H", "_FLASH", "_RAM", "_OUTPUTS", "_STAMP"});
}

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
