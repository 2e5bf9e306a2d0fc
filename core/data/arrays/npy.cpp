// NumPy's files: one array in a .npy, or several in a folder or a .npz archive.
#include <QRegularExpression>
#include <QStringDecoder>
#include <algorithm>
#include <bit>

#include "core/base/text.h"
#include "core/data/arrays/stored_array.h"
#include "core/data/io/zip_archive.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;
using ElementKind = StoredArray::Kind;

static_assert(std::endian::native == std::endian::little);

struct Header {
    Shape shape;
    /// NumPy's letter, and its count of bytes or of letters.
    char type;
    int size;
    bool bigEndian, columnOrder;
};

[[noreturn]] void throwNoArray() {
    throw Error("it is no NumPy array, or its header is damaged. Save it again with numpy.save.");
}

QString headerText(const ReadBytes& read) {
    constexpr uint32_t kLongestHeader = 1 << 16;
    std::array<char, 8> start{};
    uint32_t length = 0;
    if (read(start.data(), start.size()) < start.size() || std::string_view(start.data(), 6) != "\x93NUMPY")
        throwNoArray();
    const size_t lengthBytes = start[6] == 1 ? 2 : 4;
    if (read(&length, lengthBytes) < lengthBytes || length > kLongestHeader) throwNoArray();
    const std::vector<uint8_t> text = readExactly(read, length);
    return QString::fromUtf8(QByteArrayView(text));
}

Header readHeader(const ReadBytes& read) {
    static const QRegularExpression kType(R"('descr': *(?:'([<>|=])([a-zA-Z])(\d{0,6})[^']*'|\[))");
    static const QRegularExpression kOrder(R"('fortran_order': *(True|False))");
    static const QRegularExpression kShape(R"('shape': *\(((?: *\d{1,15}L? *(?:,|(?=\)))){0,32}) *\))");
    const QString text = headerText(read);
    const QRegularExpressionMatch type = kType.match(text);
    const QRegularExpressionMatch order = kOrder.match(text);
    const QRegularExpressionMatch shape = kShape.match(text);
    if (!type.hasMatch() || !order.hasMatch() || !shape.hasMatch()) throwNoArray();
    Header header{{},
                  type.hasCaptured(2) ? type.captured(2)[0].toLatin1() : 'V',
                  type.captured(3).toInt(),
                  type.captured(1) == ">",
                  order.captured(1) == "True"};
    for (const QString& length : shape.captured(1).remove('L').split(',', Qt::SkipEmptyParts))
        header.shape.push_back(length.toLongLong());
    return header;
}

ElementKind kindOf(const Header& header) {
    const bool usualSize = header.size <= 8 && std::has_single_bit(static_cast<unsigned>(header.size));
    if (header.type == 'U' || header.type == 'S') return ElementKind::Text;
    if (header.type == 'f' && usualSize && header.size > 1) return ElementKind::Real;
    if (header.type == 'i' && usualSize) return ElementKind::Signed;
    if ((header.type == 'u' || header.type == 'b') && usualSize) return ElementKind::Unsigned;
    const std::map<char, const char*> kNames{
        {'O', "Python objects"}, {'V', "records"}, {'c', "complex numbers"}, {'M', "dates"}};
    throw Error("it holds {}, and only plain numbers and text are read. Convert it with astype(float) or "
                "astype(str).",
                kNames.contains(header.type) ? kNames.at(header.type) : "values of an unusual type");
}

std::vector<uint8_t> inRowOrder(const std::vector<uint8_t>& bytes, const Shape& shape, int64_t size) {
    Strides strides = denseStrides({shape.rbegin(), shape.rend()});
    std::ranges::reverse(strides);
    std::vector<uint8_t> ordered(bytes.size());
    for (int64_t index = 0; index * size < std::ssize(bytes); ++index)
        std::copy_n(&bytes[offsetOf(index, shape, strides) * size], size, &ordered[index * size]);
    return ordered;
}

void decodeTexts(StoredArray& array, bool wide) {
    QStringDecoder decoder(wide ? QStringDecoder::Utf32LE : QStringDecoder::Utf8,
                           QStringDecoder::Flag::Stateless);
    for (size_t start = 0; start < array.bytes.size(); start += array.size) {
        const QString text = decoder(QByteArrayView(&array.bytes[start], array.size));
        array.texts.push_back(text.left(text.indexOf(QChar::Null)).trimmed().toStdString());
    }
    array.bytes = {};
}

/// Arrays that are each opened as a stream of their own.
class NpyFiles : public ArrayFile {
public:
    explicit NpyFiles(std::map<std::string, std::function<ReadBytes()>> openers)
        : openers_(std::move(openers)) {}

    std::vector<std::string> names() const override {
        std::vector<std::string> all;
        all.reserve(openers_.size());
        for (const auto& [name, open] : openers_) all.push_back(name);
        return all;
    }
    Shape shapeOf(const std::string& name) const override { return readHeader(openers_.at(name)()).shape; }
    StoredArray read(const std::string& name) const override { return readNpy(openers_.at(name)()); }

private:
    std::map<std::string, std::function<ReadBytes()>> openers_;
};

bool isNpyName(const Path& path) {
    return endingOf(path) == ".npy" && !path.filename().string().starts_with('.');
}

}  // namespace

StoredArray readNpy(const ReadBytes& read) {
    const Header header = readHeader(read);
    StoredArray array{header.shape, kindOf(header), header.size * (header.type == 'U' ? 4 : 1)};
    array.boolean = header.type == 'b';
    requireUsable(array.shape, array.size);
    array.bytes = readExactly(read, elementCount(array.shape) * array.size);
    // Reading on to the end also makes an archive check its sum.
    if (char more = 0; read(&more, 1) != 0)
        throw Error("it is longer than its header says. Save one array to a file.");
    const int unit = header.type == 'U' ? 4 : header.type == 'S' ? 1 : array.size;
    for (auto number = array.bytes.begin(); header.bigEndian && number != array.bytes.end(); number += unit)
        std::reverse(number, number + unit);
    if (header.columnOrder && array.shape.size() > 1)
        array.bytes = inRowOrder(array.bytes, array.shape, array.size);
    if (array.kind == ElementKind::Text) decodeTexts(array, header.type == 'U');
    return array;
}

std::unique_ptr<ArrayFile> openNpyFolder(const Path& folder) {
    std::map<std::string, std::function<ReadBytes()>> openers;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        if (!isNpyName(entry.path())) continue;
        openers[entry.path().stem()] = [path = entry.path()] {
            return std::bind_front(&FileReader::read, std::make_shared<FileReader>(path));
        };
    }
    return std::make_unique<NpyFiles>(std::move(openers));
}

std::unique_ptr<ArrayFile> openNpz(const Path& path) {
    const auto archive = std::make_shared<ZipArchive>(path);
    std::map<std::string, std::function<ReadBytes()>> openers;
    for (const auto& entry : archive->entries()) {
        if (isNpyName(entry.first))
            openers[Path(entry.first).replace_extension()] = [archive, name = entry.first] {
                return archive->open(name);
            };
    }
    return std::make_unique<NpyFiles>(std::move(openers));
}

}  // namespace espalier
