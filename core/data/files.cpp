#include "core/data/files.h"

#include <QFile>
#include <QSaveFile>
#include <QStringDecoder>
#include <algorithm>
#include <cstring>

#include <zlib.h>

#include "core/layers/wording.h"
#include "core/project/project_text.h"

namespace espalier {

namespace fs = std::filesystem;

std::string named(const Path& path) { return fmt::format("\"{}\"", path.string()); }

std::string endingOf(const Path& path) {
    return QString::fromStdString(path.extension().string()).toLower().toStdString();
}

void requireFile(const Path& path) {
    std::error_code problem;
    const fs::file_status status = fs::status(path, problem);
    if (status.type() == fs::file_type::not_found)
        throw Error("{} does not exist. Check the path.", named(path));
    if (problem) throw Error("{} cannot be opened: {}.", named(path), problem.message());
    if (fs::is_directory(status)) throw Error("{} is a folder, but a file is needed here.", named(path));
}

FileReader::FileReader(const Path& path) : path_(path), file_(nullptr, gzclose) {
    requireFile(path);
    file_.reset(gzopen(path.c_str(), "rb"));
    if (!file_) throw Error("{} cannot be opened: {}.", named(path), std::strerror(errno));
    gzbuffer(file_.get(), 1 << 17);
}

size_t FileReader::read(void* to, size_t bytes) {
    const size_t got = gzfread(to, 1, bytes, file_.get());
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) throw Error("{} cannot be read: {}.", named(path_), std::strerror(errno));
    if (status != Z_OK) throw Error("{} is cut off or damaged. Copy or download it again.", named(path_));
    return got;
}

std::string readFile(const Path& path, size_t mostBytes) {
    const auto tooLarge = [&] {
        return Error("{} holds more than the limit of {} MB.", named(path), mostBytes >> 20);
    };
    FileReader reader(path);
    if (fs::is_regular_file(path) && fs::file_size(path) > mostBytes) throw tooLarge();
    std::string bytes;
    std::vector<char> chunk(size_t{1} << 18);
    while (const size_t got = reader.read(chunk.data(), chunk.size())) {
        if (bytes.size() + got > mostBytes) throw tooLarge();
        bytes.append(chunk.data(), got);
    }
    if (bytes.empty()) throw Error("{} is empty. Save or copy it again.", named(path));
    return bytes;
}

std::string readText(const Path& path) {
    const std::string bytes = readFile(path, size_t{2000} << 20);
    const QByteArrayView view(bytes);
    QStringDecoder decoder(QStringConverter::encodingForData(view).value_or(QStringConverter::Utf8),
                           QStringConverter::Flag::Stateless);
    const QString text = decoder(view);
    if (text.contains(QChar::Null)) {
        throw Error("{} is not a table or other text. If it is a spreadsheet, save it as CSV; for IDX "
                    "images, give their folder.",
                    named(path));
    }
    if (decoder.hasError()) {
        const auto line = text.left(text.indexOf(QChar::ReplacementCharacter)).count('\n') + 1;
        throw Error("{}: line {} is not in the UTF-8 encoding. Save the file as UTF-8.", named(path), line);
    }
    return text.toStdString();
}

void writeFile(const Path& path, std::string_view bytes) {
    QSaveFile file(QFile::decodeName(path.c_str()));
    if (!file.open(QIODevice::WriteOnly) ||
        file.write(QByteArrayView(bytes).data(), std::ssize(bytes)) != std::ssize(bytes) || !file.commit()) {
        throw Error("{} cannot be written: {}. Check that its folder exists, is yours and has room.",
                    named(path), file.errorString().toStdString());
    }
}

Project loadProject(const Path& path, const std::vector<std::string>& overrides) {
    const std::string text = readFile(path, size_t{32} << 20);
    return at(named(path), [&] {
        return parseProject(text, fs::weakly_canonical(fs::absolute(path)).parent_path(), overrides);
    });
}

void saveProject(const Project& project, const Path& path) {
    writeFile(path, formatProject(project, fs::weakly_canonical(fs::absolute(path)).parent_path()));
}

}  // namespace espalier
