#include "core/exchange/source/c_tokeniser.h"

#include <QString>
#include <algorithm>
#include <numeric>
#include <ranges>

#include "core/data/text/tokeniser.h"
#include "core/exchange/source/spelling.h"

namespace espalier {

namespace {

constexpr const char* kReadingOfWords = R"(
/* From each character in `firsts` on: 0 a letter, 1 a word by itself, 2 a blank, 3 nothing, 4 a Korean syllable, or else 5 plus an offset into `spellings`. */
typedef struct { const uint32_t *firsts, *kinds; long count; const unsigned char *spellings; } Alphabet;
/* `word` has a blank at each end, and holds up to 101 letters. `crc` is of all of them, and `pair` goes on from the word before. */
typedef struct {
    const unsigned char *text, *next;
    unsigned char spelt[16], word[412];
    int starts[104], letters;
    uint32_t crc, pair;
} Reader;

static uint32_t crc_after(uint32_t crc, const unsigned char *bytes, long count) {
    crc = ~crc;
    while (count-- > 0) {
        crc ^= *bytes++;
        for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320u : 0);
    }
    return ~crc;
}

static int spell_next(Reader *reader, const Alphabet *alphabet) {
    const unsigned char *first = reader->text;
    unsigned char *out = reader->spelt;
    uint32_t code = *first, kind;
    long low = 0, high = alphabet->count;
    if (!code) return 0;
    while ((*++reader->text & 0xc0) == 0x80 && reader->text < first + 4) code = code << 6 | (*reader->text & 0x3f);
    code = reader->text - first > 1 ? code & ((1u << (5 * (reader->text - first) + 1)) - 1) : code < 0x80 ? code : 0xfffd;
    while (high - low > 1) *(alphabet->firsts[(low + high) / 2] <= code ? &low : &high) = (low + high) / 2;
    kind = alphabet->kinds[low];
    if (kind == 1 || kind == 2) *out++ = ' ';
    while (kind < 2 && first < reader->text) *out++ = *first++;
    if (kind == 1) *out++ = ' ';
    for (int part = 0; kind == 4 && part < ((code - 0xac00) % 28 ? 3 : 2); ++part) {
        const uint32_t at = code - 0xac00, jamo = part == 0 ? 0x1100 + at / 588 : part == 1 ? 0x1161 + at % 588 / 28 : 0x11a7 + at % 28;
        *out++ = 0xe1, *out++ = (unsigned char)(0x80 | (jamo >> 6 & 0x3f)), *out++ = (unsigned char)(0x80 | (jamo & 0x3f));
    }
    *out = 0;
    reader->next = kind < 5 ? reader->spelt : alphabet->spellings + (kind - 5);
    return 1;
}

static int read_word(Reader *reader, const Alphabet *alphabet) {
    int size = 1;
    reader->word[0] = ' ';
    reader->pair = crc_after(reader->crc, reader->word, 1);
    reader->crc = 0, reader->letters = 0, reader->starts[0] = 0;
    while (*reader->next || spell_next(reader, alphabet)) {
        const unsigned char *byte = reader->next;
        if (!*byte) continue;
        ++reader->next;
        if (*byte == ' ' && size > 1) break;
        if (*byte == ' ') continue;
        reader->crc = crc_after(reader->crc, byte, 1), reader->pair = crc_after(reader->pair, byte, 1);
        if (reader->letters > 100) continue;
        if ((*byte & 0xc0) != 0x80) reader->starts[++reader->letters] = size;
        reader->word[size++] = *byte;
    }
    reader->word[size] = ' ';
    reader->starts[reader->letters + 1] = size, reader->starts[reader->letters + 2] = size + 1;
    return size > 1;
}
)";

constexpr const char* kFindingOfTokens = R"c(
/* The hashes rise within each of three runs, which end at `ends`. */
typedef struct { const uint32_t *hashes; long ends[3]; unsigned char *taken; int32_t *tokens, *words; long most_tokens, most_words; } Tokens;

static int32_t add_token(const Tokens *to, long *count, uint32_t hash) {
    for (long run = 0; run < 3; ++run) {
        long low = run ? to->ends[run - 1] : 0, high = to->ends[run];
        while (high - low > 1) *(to->hashes[(low + high) / 2] <= hash ? &low : &high) = (low + high) / 2;
        if (low == high || to->hashes[low] != hash) continue;
        if (!(to->taken[low / 8] >> low % 8 & 1) && *count < to->most_tokens) to->tokens[(*count)++] = (int32_t)low;
        to->taken[low / 8] |= (unsigned char)(1 << low % 8);
        return (int32_t)low;
    }
    return INT32_MAX;
}

static void find_tokens(const char *text, const Tokens *to) {
    Reader reader = {0};
    long tokens = 0, words = 0;
    uint32_t last = 0;
    reader.text = (const unsigned char *)(text ? text : ""), reader.next = reader.spelt;
    for (long i = 0; i <= to->ends[2] / 8; ++i) to->taken[i] = 0;
    while (words < to->most_words && read_word(&reader, &own_alphabet)) {
        const int32_t word = add_token(to, &tokens, last = reader.crc);
        to->words[words++] = word < to->ends[0] ? word : (int32_t)to->ends[0];
        add_token(to, &tokens, reader.pair);
        for (int length = 2; length <= 5 && reader.letters >= 2 && reader.letters <= 100; ++length)
            for (const int *start = reader.starts; start + length <= reader.starts + reader.letters + 2; ++start)
                add_token(to, &tokens, crc_after(crc_after(0, (const unsigned char *)"\t", 1), reader.word + *start, start[length] - *start));
    }
    if (words > 0) add_token(to, &tokens, crc_after(last, reader.word, 1));
    while (tokens < to->most_tokens) to->tokens[tokens++] = -1;
    while (words < to->most_words) to->words[words++] = -1;
}
)c";

constexpr const char* kFindingOfPieces = R"(
/* The pieces are sorted by their bytes. `marks` are those of the start, the end and an unknown word. */
typedef struct { const char *const *pieces; const int32_t *numbers; long count; int32_t marks[3], *words; long most_words; } Pieces;

static int32_t piece_at(const Pieces *to, const Reader *reader, int first, int end) {
    unsigned char wanted[412] = "##", *out = wanted + (first > 1 ? 2 : 0);
    for (int at = reader->starts[first]; at < reader->starts[end]; ++at) *out++ = reader->word[at];
    *out = 0;
    for (long low = 0, high = to->count; low < high;) {
        const long middle = (low + high) / 2;
        const unsigned char *a = (const unsigned char *)to->pieces[middle], *b = wanted;
        while (*a && *a == *b) ++a, ++b;
        if (*a == *b) return to->numbers[middle];
        if (*a < *b) low = middle + 1; else high = middle;
    }
    return -1;
}

static void find_pieces(const char *text, const Pieces *to) {
    Reader reader = {0};
    long count = 1;
    reader.text = (const unsigned char *)(text ? text : ""), reader.next = reader.spelt;
    to->words[0] = to->marks[0];
    while (count < to->most_words - 1 && read_word(&reader, &bert_alphabet)) {
        const long before = count;
        for (int first = 1, end; first <= reader.letters; first = end) {
            int32_t piece = -1;
            for (end = reader.letters + 1; reader.letters <= 100 && end > first && (piece = piece_at(to, &reader, first, end)) < 0;) --end;
            if (piece < 0) count = before, piece = to->marks[2], end = reader.letters + 1;
            if (count < to->most_words - 1) to->words[count++] = piece;
        }
    }
    to->words[count++] = to->marks[1];
    while (count < to->most_words) to->words[count++] = -1;
}
)";

template <class Values>
Names spelt(const Values& values) {
    Names texts;
    for (const auto value : values) texts.push_back(fmt::format("{}", value));
    return texts.empty() ? Names{"0"} : texts;
}

}  // namespace

std::string CTokeniser::addArray(const char* type, int64_t bytesEach, const std::string& name,
                                 const Names& values) {
    definitions += fmt::format("static const {} {}[] = {{{}}};\n", type, name, wrapped(values, "    "));
    flashBytes += bytesEach * std::ssize(values);
    return name;
}

void CTokeniser::addAlphabet(Folding folding) {
    constexpr uint32_t kKorean = 4, kSpeltOut = 5;
    if (foldings_.empty()) definitions += kReadingOfWords;
    if (!foldings_.insert(folding).second) return;
    std::vector<uint32_t> firsts, kinds, spellings;
    for (char32_t character = 0; character <= QChar::LastValidCodePoint; ++character) {
        if (QChar::isSurrogate(character) ||
            (character > 0 && QChar::category(character) == QChar::Other_NotAssigned &&
             QChar::category(character - 1) == QChar::Other_NotAssigned && character > 0x323af))
            continue;
        const std::string own = QString::fromUcs4(&character, 1).toStdString(),
                          folded = foldedCharacter(character, folding);
        const Names usual{own, ' ' + own + ' ', " ", ""};
        auto kind =
            static_cast<uint32_t>(folded == " " ? 2 : std::ranges::find(usual, folded) - usual.begin());
        if (kind == kKorean && (character < 0xac00 || character > 0xd7a3)) {
            kind = kSpeltOut + static_cast<uint32_t>(spellings.size());
            for (const char byte : folded + '\0') spellings.push_back(static_cast<uint8_t>(byte));
        }
        if (!kinds.empty() && kinds.back() == kind) continue;
        firsts.push_back(character);
        kinds.push_back(kind);
    }
    const std::string name = folding == Folding::Own ? "own" : "bert";
    addArray("uint32_t", 4, name + "_firsts", spelt(firsts));
    addArray("uint32_t", 4, name + "_kinds", spelt(kinds));
    addArray("unsigned char", 1, name + "_spellings", spelt(spellings));
    definitions += fmt::format(
        "static const Alphabet {0}_alphabet = {{{0}_firsts, {0}_kinds, {1}, {0}_spellings}};\n{2}", name,
        firsts.size(), folding == Folding::Own ? kFindingOfTokens : kFindingOfPieces);
}

std::string CTokeniser::add(const TextInput& text, const std::string& name, const std::string& source) {
    const Vocabulary& known = *text.vocabulary;
    const Tokeniser tokeniser(text);
    addAlphabet(tokeniser.folding());
    definitions += fmt::format("static int32_t {}_words[{}];\n", name, text.mostWords);
    staticBytes += 4 * (text.mostWords + text.mostTokens);
    if (!text.hasPieces()) {
        addArray("uint32_t", 4, name + "_hashes", spelt(known.hashes));
        const auto count = std::ssize(known.hashes);
        definitions += fmt::format(
            "static int32_t {0}_tokens[{1}];\nstatic unsigned char {0}_taken[{2}];\nstatic const Tokens {0} "
            "= {{{0}_hashes, {{{3}, {4}, {5}}}, {0}_taken, {0}_tokens, {0}_words, {1}, {6}}};\n",
            name, text.mostTokens, count / 8 + 1, known.words, known.words + known.pairs, count,
            text.mostWords);
        staticBytes += count / 8 + 1;
        return fmt::format("    find_tokens({}, &{});\n", source, name);
    }
    std::map<std::string, int32_t> sorted;
    for (const std::string& piece : known.pieces) sorted[piece] = tokeniser.pieceNamed(piece);
    Names pieces;
    for (const auto& [piece, number] : sorted) {
        pieces.push_back(cText(piece));
        flashBytes += std::ssize(piece) + 1;
    }
    addArray("char *const", 4, name + "_pieces", pieces);
    addArray("int32_t", 4, name + "_numbers", spelt(std::views::values(sorted)));
    definitions += fmt::format(
        "static const Pieces {0} = {{{0}_pieces, {0}_numbers, {1}, {{{2}, {3}, {4}}}, {0}_words, {5}}};\n",
        name, sorted.size(), tokeniser.pieceNamed("[CLS]"), tokeniser.pieceNamed("[SEP]"),
        tokeniser.pieceNamed("[UNK]"), text.mostWords);
    return fmt::format("    find_pieces({}, &{});\n", source, name);
}

}  // namespace espalier
