#include "core/data/io/encodings.h"

#include <QStringDecoder>
#include <cerrno>

#include <iconv.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/io/files.h"

namespace espalier {

Transcoder::Transcoder(const std::string& encoding) : converter_(nullptr, iconv_close) {
    iconv_t opened = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<intptr_t>(opened) == -1)
        throw Error("there is no encoding {}. Give a name that iconv knows, such as windows-1252.",
                    inQuotes(encoding));
    converter_.reset(opened);
}

bool Transcoder::convert(std::string_view bytes, std::string& utf8) {
    constexpr size_t kMostGrowth = 4;
    waiting_ += bytes;
    size_t left = waiting_.size(), room = kMostGrowth * left;
    utf8.resize(utf8.size() + room);
    char *from = waiting_.data(), *to = utf8.data() + utf8.size() - room;
    const bool sound =
        iconv(converter_.get(), &from, &left, &to, &room) != SIZE_MAX || (errno == EINVAL && !bytes.empty());
    utf8.resize(utf8.size() - room);
    waiting_.erase(0, waiting_.size() - left);
    return sound;
}

std::vector<EncodingPreview> previewEncodings(const Path& path) {
    constexpr size_t kBytesSearched = size_t{16} << 20, kAround = 16;
    const std::string bytes = firstBytes(path, kBytesSearched);
    if (QStringConverter::encodingForData(QByteArrayView(bytes))) return {};
    std::string text;
    if (Transcoder("UTF-8").convert(bytes, text)) return {};
    const size_t fault = text.size(), line = bytes.find_last_of("\r\n", fault) + 1;
    const size_t start = std::max(line, fault - std::min(fault, kAround));
    const std::string_view sample = std::string_view(bytes).substr(
        start, std::min(bytes.find_first_of("\r\n", fault), fault + kAround) - start);
    std::vector<EncodingPreview> previews;
    for (const char* name : {"windows-1252", "windows-1250", "windows-1251", "macintosh", "ibm850", "cp932",
                             "gb18030", "big5", "cp949"}) {
        text.clear();
        if (Transcoder(name).convert(sample, text) && text.find('\0') == std::string::npos)
            previews.push_back({name, text});
    }
    return previews;
}

}  // namespace espalier
