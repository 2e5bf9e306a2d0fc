// Text in an encoding that the user has named. None is ever guessed.
#pragma once

#include <memory>

#include "core/base/types.h"

namespace espalier {

class Transcoder {
public:
    /// Throws if iconv does not know the name.
    explicit Transcoder(const std::string& encoding);

    /// Appends UTF-8, and says whether all made sense. A letter may be cut between two calls.
    bool convert(std::string_view bytes, std::string& utf8);

private:
    std::unique_ptr<void, int (*)(void*)> converter_;
    std::string waiting_;
};

struct EncodingPreview {
    std::string encoding, text;
};

/// How the first words of a file that are not UTF-8 read in the usual encodings. Empty if all of it is UTF-8.
std::vector<EncodingPreview> previewEncodings(const Path& path);

}  // namespace espalier
