// Reads a text file a line at a time, so that its size costs no memory.
#pragma once

#include <memory>

#include "core/data/io/encodings.h"
#include "core/data/io/files.h"

class QStringDecoder;

namespace espalier {

/// The file may be gzipped. It is in what a byte-order mark says, or else in `encoding`; lines are UTF-8.
class TextReader {
public:
    explicit TextReader(const Path& path, OnProgress onProgress = {}, std::string encoding = {});
    ~TextReader();

    /// The first few megabytes, before any line is taken.
    std::string_view start();
    /// With its line break. Empty at the end, and valid until the next call.
    std::string_view nextLine();
    /// Some of the whole lines that come next, without taking them. There may be none.
    std::string_view linesAhead();
    void skip(size_t bytes, int64_t lines);
    /// Reads and decodes what will be wanted next. Lines that have been given stay valid.
    void readAhead();

private:
    struct Piece;

    bool readMore();
    [[noreturn]] void throwMisread(std::string_view before) const;

    FileReader file_;
    OnProgress onProgress_;
    std::unique_ptr<QStringDecoder> decoder_;
    std::string encoding_;
    std::optional<Transcoder> transcoder_;
    std::string buffer_;
    std::unique_ptr<Piece> ahead_;
    size_t taken_ = 0, bytesRead_ = 0;
    int64_t linesTaken_ = 0;
    bool ended_ = false;
};

/// Removes the first line, with its break, from `text` and returns it.
std::string_view takeLine(std::string_view& text);

}  // namespace espalier
