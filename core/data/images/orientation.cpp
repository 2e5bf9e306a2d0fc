#include "core/data/images/orientation.h"

#include <QByteArray>
#include <algorithm>
#include <string>

#include <zlib.h>

namespace espalier {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kExifPrefix = "Exif\0\0"sv;

/// Shorter, or empty, where the bytes end.
std::string_view slice(std::string_view bytes, size_t offset, size_t count = std::string_view::npos) {
    return bytes.substr(std::min(offset, bytes.size()), count);
}

size_t numberOf(std::string_view bytes, bool bigEndian) {
    size_t number = 0;
    for (size_t index = 0; index < bytes.size(); ++index)
        number = number << 8 | static_cast<uint8_t>(bytes[bigEndian ? index : bytes.size() - 1 - index]);
    return number;
}

/// EXIF is laid out as a TIFF file, with the tag in its first directory. 0 if it is not there.
int exifOrientation(std::string_view exif) {
    constexpr size_t kOrientationTag = 0x112, kEntryBytes = 12, kLongType = 4;
    while (exif.starts_with(kExifPrefix)) exif.remove_prefix(kExifPrefix.size());
    if (!exif.starts_with("MM") && !exif.starts_with("II")) return 0;
    const auto number = [&](size_t offset, size_t bytes) {
        return numberOf(slice(exif, offset, bytes), exif[0] == 'M');
    };
    const size_t directory = number(4, 4);
    const size_t end = std::min(exif.size(), directory + 2 + kEntryBytes * number(directory, 2));
    for (size_t entry = directory + 2; entry + kEntryBytes <= end; entry += kEntryBytes) {
        if (number(entry, 2) == kOrientationTag)
            return static_cast<int>(
                std::clamp<size_t>(number(entry + 8, number(entry + 2, 2) == kLongType ? 4 : 2), 1, 9));
    }
    return 0;
}

/// The first tag that each kind of metadata gives.
struct Tags {
    int exif = 0, xmp = 0;

    void seeExif(std::string_view bytes) {
        if (exif == 0) exif = exifOrientation(bytes);
    }
    void seeXmp(std::string_view bytes) {
        if (xmp == 0) xmp = xmpOrientation(bytes);
    }
};

void readJpeg(std::string_view file, Tags& tags) {
    for (size_t offset = 2; slice(file, offset).starts_with('\xff');) {
        const size_t marker = numberOf(slice(file, offset + 1, 1), true);
        if (marker == 0xda) return;  // The pixels begin.
        const size_t length = marker == 0xff ? 1 : 2 + numberOf(slice(file, offset + 2, 2), true);
        const std::string_view content = slice(slice(file, offset, length), 4);
        if (marker == 0xe1 && content.starts_with(kExifPrefix)) tags.seeExif(content);
        if (marker == 0xe1 && content.starts_with("http://ns.adobe.com/xap/")) tags.seeXmp(content);
        offset += length;
    }
}

/// The first megabyte.
std::string inflated(std::string_view packed) {
    std::string text(1 << 20, '\0');
    uLongf size = text.size();
    uncompress(reinterpret_cast<Bytef*>(text.data()), &size, reinterpret_cast<const Bytef*>(packed.data()),
               packed.size());
    text.resize(size);
    return text;
}

/// Takes the bytes up to the next `end`, and that too.
std::string_view takeUntil(std::string_view& bytes, char end) {
    const std::string_view taken = bytes.substr(0, bytes.find(end));
    bytes = slice(bytes, taken.size() + 1);
    return taken;
}

void readPngText(std::string_view type, std::string_view content, Tags& tags) {
    const std::string_view keyword = takeUntil(content, '\0');
    const bool isXmp = keyword == "XML:com.adobe.xmp";
    if (!isXmp && keyword != "Raw profile type exif") return;
    const bool packed = type == "zTXt" || (type == "iTXt" && content.starts_with('\1'));
    content = slice(content, type == "iTXt" ? 2 : type == "zTXt" ? 1 : 0);
    for (int field = 0; type == "iTXt" && field < 2; ++field) takeUntil(content, '\0');
    const std::string text = packed ? inflated(content) : std::string(content);
    if (isXmp) return tags.seeXmp(text);
    // ImageMagick writes three lines, and then the bytes in hexadecimal.
    std::string_view digits = text;
    for (int line = 0; line < 3; ++line) takeUntil(digits, '\n');
    tags.seeExif(QByteArray::fromHex(QByteArrayView(digits).toByteArray()).toStdString());
}

void readPng(std::string_view file, Tags& tags) {
    for (size_t offset = 8; offset + 12 <= file.size();) {
        const size_t length = numberOf(slice(file, offset, 4), true);
        const std::string_view type = slice(file, offset + 4, 4), content = slice(file, offset + 8, length);
        if (type == "IEND") return;
        if (type == "eXIf") tags.seeExif(content);
        if (type == "tEXt" || type == "zTXt" || type == "iTXt") readPngText(type, content, tags);
        offset += 12 + length;
    }
}

void readWebp(std::string_view file, Tags& tags) {
    for (size_t offset = 12; offset + 8 <= file.size();) {
        const size_t length = numberOf(slice(file, offset + 4, 4), false);
        const std::string_view type = slice(file, offset, 4), content = slice(file, offset + 8, length);
        if (type == "EXIF") tags.seeExif(content);
        if (type == "XMP ") tags.seeXmp(content);
        offset += 8 + length + length % 2;
    }
}

}  // namespace

Orientation Orientation::ofTag(int tag) {
    return {tag == 2 || tag == 3 || tag == 7 || tag == 8, tag == 3 || tag == 4 || tag == 6 || tag == 7,
            tag >= 5 && tag <= 8};
}

int xmpOrientation(std::string_view xmp) {
    for (const std::string_view start : {"tiff:Orientation=\""sv, "tiff:Orientation>"sv}) {
        const size_t found = xmp.find(start);
        if (found == std::string_view::npos || found + start.size() == xmp.size()) continue;
        if (const char digit = xmp[found + start.size()]; digit >= '0' && digit <= '9') return digit - '0';
    }
    return 0;
}

Orientation orientationOf(std::string_view file) {
    Tags tags;
    if (file.starts_with("\xff\xd8")) readJpeg(file, tags);
    if (file.starts_with("\x89PNG")) readPng(file, tags);
    if (file.starts_with("RIFF")) readWebp(file, tags);
    return Orientation::ofTag(tags.exif != 0 ? tags.exif : tags.xmp);
}

}  // namespace espalier
