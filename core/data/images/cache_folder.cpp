#include "core/data/images/cache_folder.h"

#include <QByteArray>
#include <QRandomGenerator>
#include <algorithm>

#include "core/base/error.h"
#include "core/data/io/files.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throwUnwritable(const Path& folder) {
    throw Error("the cache of pictures in {} cannot be written. Make room there, or set XDG_CACHE_HOME to "
                "another folder.",
                named(folder));
}

}  // namespace

/// QStandardPaths would garble a name that is not UTF-8.
Path cacheHome() {
    const Path chosen = qgetenv("XDG_CACHE_HOME").toStdString();
    return (chosen.is_absolute() ? chosen : "/" / Path(qgetenv("HOME").toStdString()) / ".cache") /
           "espalier";
}

Path preparedCacheFolder() {
    Path folder = cacheHome() / "pictures";
    std::error_code problem;
    fs::create_directories(folder, problem);
    if (!problem) fs::permissions(folder, fs::perms::owner_all, problem);
    if (problem) throwUnwritable(folder);
    for (const fs::directory_entry& file : fs::directory_iterator(folder, problem)) {
        if (file.path().stem().extension() == ".pixels" &&
            FileDescriptor(file.path(), FileDescriptor::Use::Change).tryLock() == FileDescriptor::Lock::Taken)
            fs::remove(file.path(), problem);
    }
    return folder;
}

bool cacheHasRoom(double bytes) {
    try {
        const Path folder = preparedCacheFolder();
        return isWritable(folder) && static_cast<double>(fs::space(folder).available) > 2 * bytes;
    } catch (const std::runtime_error&) {
        return false;
    }
}

void shrinkCacheFolder(const Path& folder, double bytes) {
    std::error_code ignored;
    std::vector<std::pair<fs::file_time_type, Path>> files;
    for (const fs::directory_entry& file : fs::directory_iterator(folder, ignored)) {
        if (file.path().extension() == ".pixels" || file.path().extension() == ".outputs")
            files.emplace_back(file.last_write_time(ignored), file.path());
    }
    std::ranges::sort(files, std::greater());
    for (const auto& [time, file] : files) {
        bytes -= static_cast<double>(fs::file_size(file, ignored));
        if (bytes < 0) fs::remove(file, ignored);
    }
}

NewCacheFile::NewCacheFile(Path path)
    : path_(std::move(path)),
      temporary_(fmt::format("{}.{:016x}", path_.native(), QRandomGenerator::system()->generate64())),
      file_(temporary_, FileDescriptor::Use::New) {
    if (!file_.isOpen()) throwUnwritable(path_.parent_path());
    file_.tryLock();
}

NewCacheFile::~NewCacheFile() {
    std::error_code ignored;
    fs::remove(temporary_, ignored);
}

void NewCacheFile::write(const void* from, int64_t offset, int64_t bytes) const {
    if (!file_.write(from, offset, bytes)) throwUnwritable(path_.parent_path());
}

FileDescriptor NewCacheFile::finish() {
    // Its checksums make a flush needless, and it serves this program even if its name has been cleared away.
    std::error_code ignored;
    fs::rename(temporary_, path_, ignored);
    return std::move(file_);
}

}  // namespace espalier
