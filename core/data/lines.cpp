#include "core/data/lines.h"

#include <algorithm>

#include "core/data/files.h"
#include "core/graph/error.h"

namespace espalier {

void forEachLine(const Path& path, const std::function<void(std::string_view, int)>& take) {
    const std::string text = readText(path);
    int line = 0;
    int taken = 0;
    for (size_t start = 0; start < text.size();) {
        const size_t end = std::min(text.find_first_of("\r\n", start), text.size());
        std::string_view words = std::string_view(text).substr(start, end - start);
        words = words.substr(0, words.find('#'));
        start = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
        ++line;
        if (words.find_first_not_of(" \t") == std::string_view::npos) continue;
        try {
            take(words, line);
        } catch (const Error& error) {
            throw Error("{}: line {}: {}", named(path), line, error.what());
        }
        ++taken;
    }
    if (taken == 0) throw Error("{} holds no samples. Save or copy it again.", named(path));
}

std::string_view takeWord(std::string_view& text, std::string_view separators) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(separators)));
    const std::string_view word = text.substr(0, text.find_first_of(separators));
    text.remove_prefix(word.size());
    return word;
}

}  // namespace espalier
