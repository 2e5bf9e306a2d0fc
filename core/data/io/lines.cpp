#include "core/data/io/lines.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/data/io/text_reader.h"

namespace espalier {

void forEachLine(const Path& path, const std::function<void(std::string_view, int)>& take) {
    requireFile(path);
    at(named(path), [&] {
        TextReader text(path);
        int line = 0;
        int taken = 0;
        for (std::string_view words = text.nextLine(); !words.empty(); words = text.nextLine()) {
            ++line;
            words = words.substr(0, words.find_first_of("#\r\n"));
            if (words.find_first_not_of(" \t") == std::string_view::npos) continue;
            try {
                take(words, line);
            } catch (const Error& error) {
                throw Error("line {}: {}", line, error.what());
            }
            ++taken;
        }
        if (taken == 0) throw Error("it holds no samples. Save or copy it again.");
    });
}

std::string_view takeWord(std::string_view& text, std::string_view separators) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(separators)));
    const std::string_view word = text.substr(0, text.find_first_of(separators));
    text.remove_prefix(word.size());
    return word;
}

}  // namespace espalier
