#include "core/data/io/text_reader.h"

#include <QStringDecoder>
#include <algorithm>

#include "core/base/error.h"

namespace espalier {
namespace {

constexpr size_t kPieceBytes = size_t{1} << 19;
constexpr size_t kStartBytes = size_t{4} << 20;
constexpr size_t kLongestLine = size_t{64} << 20;

/// In blocks, so that a file with one kind of break is not searched to its end for the other.
size_t findBreak(std::string_view text) {
    constexpr size_t kBlock = 4096;
    for (size_t start = 0; start < text.size(); start += kBlock) {
        const std::string_view block = text.substr(start, kBlock);
        const size_t feed = block.find('\n');
        const size_t found = std::min(feed, block.substr(0, feed).find('\r'));
        if (found != std::string_view::npos) return start + found;
    }
    return text.size();
}

[[noreturn]] void throwTooLarge() {
    throw Error("it holds more than the limit of {} MB of text.", kMostUnpackedBytes >> 20);
}

/// Unpacking alone is quick, so a file past the limit is refused before any of it is kept.
void requireModestSize(const Path& path) {
    constexpr size_t kBestCompression = 1032;
    if (!std::filesystem::is_regular_file(path)) return;
    const size_t size = std::filesystem::file_size(path);
    if (size > kMostUnpackedBytes) throwTooLarge();
    FileReader file(path);
    if (size * kBestCompression <= kMostUnpackedBytes || !file.isGzipped()) return;
    std::vector<char> piece(kPieceBytes);
    for (size_t total = 0, got = 1; got > 0; total += got) {
        if (total > kMostUnpackedBytes) throwTooLarge();
        got = file.read(piece.data(), piece.size());
    }
}

}  // namespace

std::string_view takeLine(std::string_view& text) {
    const size_t length = findBreak(text);
    const std::string_view line = text.substr(0, length + (text.substr(length).starts_with("\r\n") ? 2 : 1));
    text.remove_prefix(line.size());
    return line;
}

struct TextReader::Piece {
    QByteArray utf8;
    bool isLast;
};

TextReader::TextReader(const Path& path, OnProgress onProgress, std::string encoding)
    : file_(path), onProgress_(std::move(onProgress)), encoding_(std::move(encoding)) {
    requireModestSize(path);
}

TextReader::~TextReader() = default;

void TextReader::readAhead() {
    if (ended_ || ahead_) return;
    // As much again as is waiting, so that a long line is searched only a few times.
    QByteArray bytes(
        static_cast<qsizetype>(
            std::max(kPieceBytes, buffer_.size() - taken_ > 2 * kPieceBytes ? buffer_.size() - taken_ : 0)),
        Qt::Uninitialized);
    bytes.resize(static_cast<qsizetype>(file_.read(bytes.data(), bytes.size())));
    const bool isLast = bytes.isEmpty();
    bytesRead_ += bytes.size();
    if (bytesRead_ == 0) throw Error("it is empty. Save or copy it again.");
    if (bytesRead_ > kMostUnpackedBytes) throwTooLarge();
    if (!decoder_) {
        const auto marked = QStringConverter::encodingForData(bytes);
        if (!encoding_.empty() && !marked) transcoder_.emplace(encoding_);
        decoder_ = std::make_unique<QStringDecoder>(marked.value_or(QStringConverter::Utf8));
    }
    if (transcoder_) {
        std::string utf8;
        if (!transcoder_->convert({bytes.constData(), static_cast<size_t>(bytes.size())}, utf8))
            throwMisread(utf8);
        bytes = QByteArray::fromStdString(utf8);
    }
    const QString text = (*decoder_)(bytes);
    QByteArray utf8 = text.toUtf8();
    const auto holds = [&](std::string_view mark) {
        return std::string_view(utf8.constData(), utf8.size()).find(mark) != std::string_view::npos;
    };
    if (holds({"\0", 1}))
        throw Error("it is not a table or other text. If it is a spreadsheet, save it as .xlsx or CSV.");
    if (decoder_->hasError())
        throwMisread(text.left(text.indexOf(QChar::ReplacementCharacter)).toStdString());
    // Files that were joined each bring their byte-order mark, and DOS ends a file with Ctrl-Z.
    for (const char* const mark : {"\uFEFF", "\x1a"}) {
        if (holds(mark)) utf8.replace(mark, "");
    }
    ahead_ = std::make_unique<Piece>(Piece{std::move(utf8), isLast});
}

bool TextReader::readMore() {
    if (ended_) return false;
    readAhead();
    buffer_.erase(0, std::exchange(taken_, 0));
    buffer_.append(ahead_->utf8.constData(), ahead_->utf8.size());
    ended_ = ahead_->isLast;
    ahead_.reset();
    if (onProgress_) onProgress_(file_.shareRead());
    return !ended_;
}

void TextReader::throwMisread(std::string_view before) const {
    throw Error(
        "line {} is not in the {} encoding. Save the file as UTF-8, or name its encoding as data.encoding "
        "(--encoding); Excel's is often windows-1252.",
        linesTaken_ + std::ranges::count(std::string_view(buffer_).substr(taken_), '\n') +
            std::ranges::count(before, '\n') + 1,
        transcoder_ ? encoding_ : "UTF-8");
}

std::string_view TextReader::start() {
    while (buffer_.size() < kStartBytes && readMore()) {
    }
    return buffer_;
}

std::string_view TextReader::linesAhead() {
    if (buffer_.size() - taken_ < kPieceBytes / 2) readMore();
    const std::string_view rest = std::string_view(buffer_).substr(taken_, 2 * kPieceBytes);
    return rest.substr(0, rest.rfind('\n') + 1);
}

void TextReader::skip(size_t bytes, int64_t lines) {
    taken_ += bytes;
    linesTaken_ += lines;
}

std::string_view TextReader::nextLine() {
    for (;; readMore()) {
        std::string_view rest = std::string_view(buffer_).substr(taken_);
        const std::string_view line = takeLine(rest);
        if (line.size() > kLongestLine)
            throw Error("line {} is longer than the limit of {} MB.", linesTaken_ + 1, kLongestLine >> 20);
        if (rest.empty() && !ended_) continue;  // The line, or its break, may go on.
        taken_ += line.size();
        ++linesTaken_;
        return line;
    }
}

}  // namespace espalier
