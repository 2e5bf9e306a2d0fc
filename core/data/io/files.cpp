#include "core/data/io/files.h"

#include <QString>
#include <algorithm>
#include <cstring>

#include <zlib.h>

#include "core/base/text.h"
#include "core/project/format/project_text.h"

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

FileReader::FileReader(const Path& path) : file_(nullptr, gzclose) {
    requireFile(path);
    file_.reset(gzopen(path.c_str(), "rb"));
    if (!file_) throw Error("{} cannot be opened: {}.", named(path), std::strerror(errno));
    gzbuffer(file_.get(), 1 << 17);
    if (fs::is_regular_file(path)) size_ = static_cast<double>(fs::file_size(path));
}

bool FileReader::isGzipped() const { return gzdirect(file_.get()) == 0; }

double FileReader::shareRead() const {
    return size_ > 0 ? static_cast<double>(gzoffset(file_.get())) / size_ : 0;
}

size_t FileReader::read(void* to, size_t bytes) {
    const size_t got = gzfread(to, 1, bytes, file_.get());
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) throw Error("it cannot be read: {}.", std::strerror(errno));
    if (status != Z_OK) throw Error("it is cut off or damaged. Copy or download it again.");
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
    while (const size_t got = at(named(path), [&] { return reader.read(chunk.data(), chunk.size()); })) {
        if (bytes.size() + got > mostBytes) throw tooLarge();
        bytes.append(chunk.data(), got);
    }
    if (bytes.empty()) throw Error("{} is empty. Save or copy it again.", named(path));
    return bytes;
}

std::string firstBytes(const Path& path, size_t count) {
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored)) return {};
    std::string bytes(count, '\0');
    try {
        bytes.resize(FileReader(path).read(bytes.data(), count));
    } catch (const Error&) {
        return {};  // Its reader will say what is wrong.
    }
    return bytes;
}

std::vector<uint8_t> readExactly(const ReadBytes& read, size_t count) {
    std::vector<uint8_t> bytes;
    while (bytes.size() < count) {
        const size_t done = bytes.size();
        const size_t wanted = std::min(count - done, size_t{1} << 22);
        if (done + wanted > bytes.capacity())
            bytes.reserve(std::min(count, std::max(8 * done, size_t{1} << 28)));
        bytes.resize(done + wanted);
        if (const size_t got = read(&bytes[done], wanted); got < wanted) {
            throw Error("it is cut off: it has {} of its {}. Copy or download it again.", done + got,
                        counted(static_cast<int64_t>(count), "byte"));
        }
    }
    return bytes;
}

Project loadProject(const Path& path, const std::vector<std::string>& overrides) {
    const std::string text = readFile(path, size_t{32} << 20);
    return at(named(path), [&] { return parseProject(text, folderOf(path), overrides); });
}

Path folderOf(const Path& file) { return fs::weakly_canonical(fs::absolute(file)).parent_path(); }

void saveProject(const Project& project, const Path& path) {
    writeFile(path, formatProject(project, folderOf(path)));
}

}  // namespace espalier
