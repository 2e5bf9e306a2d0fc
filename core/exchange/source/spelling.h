// Users' names and text in generated source, where they must stay names and text.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace espalier {

/// ASCII letters, digits and single underscores, from a letter.
std::string identifierOf(std::string_view name);
std::string upperCase(const std::string& name);

std::string pythonText(std::string_view text);
std::string cText(std::string_view text);

/// Items with commas between them, on lines of about 100 letters.
std::string wrapped(const std::vector<std::string>& items, const std::string& indent);

constexpr const char* kPythonWords =
    "False None True and as assert async await break class continue def del elif else except finally for "
    "from global if import in is lambda nonlocal not or "
    "pass raise return try while with yield ";

/// For Identifiers: the keywords of C, GNU C and C++, and the macros that a member cannot be named after in
/// an export whose names begin with `prefix`.
std::string reservedInC(const std::string& prefix);

/// Hands out identifiers that differ from each other, and from the words that are `taken`.
class Identifiers {
public:
    /// With spaces between them.
    explicit Identifiers(std::string_view taken);

    std::string claim(std::string_view wanted);

private:
    std::set<std::string> taken_;
    int serial_ = 0;
};

}  // namespace espalier
