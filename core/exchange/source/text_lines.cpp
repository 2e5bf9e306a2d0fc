#include "core/exchange/source/text_lines.h"

#include <algorithm>

namespace espalier {

namespace {

constexpr const char* kChineseLines = R"py(def is_chinese(letter):
    ranges = [(0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x2A6DF), (0x2A700, 0x2B81F), (0x2B920, 0x2CEAF), (0x2F800, 0x2FA1F)]
    return any(first <= ord(letter) <= last for first, last in ranges)


)py";

constexpr const char* kTokenLines = R"py(def in_tokens(text, known):
    """The text's words, pairs of words and groups of letters; and its words in order."""
    import zlib

    def spaced(letter):
        kind = unicodedata.category(letter)
        if kind[0] == "Z" or kind in ("Cc", "Cf"):
            return "" if kind == "Cf" else " "
        return letter if kind[0] in "LMN" and not is_chinese(letter) else f" {letter} "

    if "index" not in known:
        known["index"] = {int(known["hashes"][at : at + 8], 16): at // 8 for at in range(0, len(known["hashes"]), 8)}
    letters = "".join(part.upper().lower() for letter in text for part in unicodedata.normalize("NFKD", letter))
    words, tokens = "".join(map(spaced, letters)).split()[: known["most_words"]], []
    for before, word in zip(["", *words], words):
        lengths = range(2, 6) if 2 <= len(word) <= 100 else []
        tokens += [word, f"{before} {word}", *("\t" + f" {word} "[at : at + n] for n in lengths for at in range(len(word) + 3 - n))]
    tokens += [f"{word} " for word in words[-1:]]
    found = {token: known["index"].get(zlib.crc32(token.encode())) for token in tokens}
    return {
        "tokens": [index for index in dict.fromkeys(found.values()) if index is not None],
        "words": [known["words"] if found[word] is None else min(found[word], known["words"]) for word in words],
    }


)py";

constexpr const char* kPieceLines = R"py(def in_pieces(text, known):
    """WordPiece, as uncased BERT has it."""

    def spaced(letter):
        if letter in "\t\n\r" or unicodedata.category(letter)[0] == "Z":
            return " "
        if unicodedata.category(letter) in ("Cc", "Cf", "Co") or letter == "\ufffd":
            return ""
        parts = [part for part in unicodedata.normalize("NFD", letter) if unicodedata.category(part) != "Mn"]
        alone = [is_chinese(letter) or unicodedata.category(part)[0] in ("PS" if part.isascii() else "P") for part in parts]
        return "".join(f" {part} " if apart else part.lower() for part, apart in zip(parts, alone))

    if "index" not in known:
        known["index"] = {piece: number for number, piece in enumerate(known["pieces"])}
    pieces = ["[CLS]"]
    for word in "".join(map(spaced, text)).split()[: known["most_words"]]:
        own = [] if len(word) <= 100 else [None]
        while word and None not in own:
            mark = "##" if own else ""
            end = next((end for end in range(len(word), 0, -1) if mark + word[:end] in known["index"]), 0)
            own, word = [*own, mark + word[:end] if end else None], word[end:]
        pieces += ["[UNK]"] if None in own else own
    return {"words": [known["index"][piece] for piece in [*pieces[: known["most_words"] - 1], "[SEP]"]]}


)py";

}  // namespace

std::string tokeniserLines(const InputSchema& input) {
    const auto inPieces = [](const ColumnSchema& column) { return column.text->hasPieces(); };
    const bool hasPieces = std::ranges::any_of(textsOf(input), inPieces),
               hasTokens = !std::ranges::all_of(textsOf(input), inPieces);
    return fmt::format(R"py({}{}{}def tokenise(text, column):
    """By the name of each input that this column of text has, its list of indices."""
    known, text = column["text"], "" if text is None or text != text else str(text)
    lists = {}(text, known)
    return {{f"{{column['name']}}.{{name}}": (own + [-1] * known["most_" + name])[: known["most_" + name]] for name, own in lists.items()}}
)py",
                       kChineseLines, hasTokens ? kTokenLines : "", hasPieces ? kPieceLines : "",
                       !hasPieces  ? "in_tokens"
                       : hasTokens ? R"((in_pieces if "pieces" in known else in_tokens))"
                                   : "in_pieces");
}

}  // namespace espalier
