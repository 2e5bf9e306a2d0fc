#include "core/data/io/writing.h"

#include <memory>
#include <system_error>

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/data/io/files.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

template <class Work>
decltype(auto) writing(const Path& path, Work work) {
    try {
        return work();
    } catch (const std::system_error& error) {
        throw Error("{} cannot be written: {}. Check that its folder exists, is yours and has room.",
                    named(path), error.code().message());
    }
}

Path followed(Path path) {
    constexpr int kMostLinks = 40;
    for (int hop = 0; hop < kMostLinks && fs::is_symlink(path); ++hop)
        path = path.parent_path() / fs::read_symlink(path);
    return fs::absolute(path);
}

/// Its name follows from the file's, so the next write finds one that was left behind.
LockedFile asideOf(const Path& path) {
    struct stat old{};
    const bool exists = stat(path.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        throw Error("{} is a folder or a device, and not a file. Choose another name.", named(path));
    if (exists) checkSystemCall(access(path.c_str(), W_OK));
    LockedFile aside = *LockedFile::create(
        path.parent_path() / fmt::format(".espalier-{:016x}.new", hashBytes(path.filename().native())),
        LockedFile::Wait::Yes);
    if (exists) fchmod(aside.descriptor(), old.st_mode & 0777);  // FAT has no permissions to keep.
    return aside;
}

void writeAt(int descriptor, std::string_view bytes, int64_t offset) {
    while (!bytes.empty()) {
        const ssize_t done = pwrite(descriptor, bytes.data(), bytes.size(), offset);
        if (done < 0 && errno == EINTR) continue;
        checkSystemCall(done);
        bytes.remove_prefix(done);
        offset += done;
    }
}

void syncFolder(const Path& path) {
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
    // Some file systems cannot sync a folder, and say so with EINVAL.
    if (folder && fsync(dirfd(folder.get())) != 0 && errno != EINVAL) checkSystemCall(-1);
}

}  // namespace

PendingFile::PendingFile(const Path& path)
    : given_(path),
      path_(writing(path, [&] { return followed(path); })),
      aside_(writing(path, [&] { return asideOf(path_); })) {}

void PendingFile::write(std::string_view bytes, int64_t offset) {
    writing(given_, [&] { writeAt(aside_.descriptor(), bytes, offset); });
}

Path PendingFile::sibling(std::string_view ending) const {
    return Path(aside_.path()).replace_extension(ending);
}

void PendingFile::commit(std::span<PendingFile> files) {
    for (const PendingFile& file : files)
        writing(file.given_, [&] { checkSystemCall(fsync(file.aside_.descriptor())); });
    std::error_code ignored;
    std::vector<bool> existed;
    for (const PendingFile& file : files) {
        existed.push_back(fs::exists(file.path_, ignored));
        fs::remove(file.sibling(".old"), ignored);
        fs::create_hard_link(file.path_, file.sibling(".old"), ignored);
    }
    size_t renamed = 0;
    const auto forgetOldFiles = [&] {
        for (const PendingFile& file : files) fs::remove(file.sibling(".old"), ignored);
    };
    try {
        for (; renamed < files.size(); ++renamed) {
            const PendingFile& file = files[renamed];
            writing(file.given_, [&] { fs::rename(file.aside_.path(), file.path_); });
        }
        for (size_t index = 0; index < files.size(); ++index) {
            const Path folder = files[index].path_.parent_path();
            if (index == 0 || folder != files[index - 1].path_.parent_path())
                writing(files[index].given_, [&] { syncFolder(folder); });
        }
    } catch (const Error&) {
        for (size_t index = 0; index < renamed; ++index) {
            if (existed[index]) {
                fs::rename(files[index].sibling(".old"), files[index].path_, ignored);
            } else {
                fs::remove(files[index].path_, ignored);
            }
        }
        forgetOldFiles();
        throw;
    }
    forgetOldFiles();
}

void writeFiles(const std::vector<FileContent>& files) {
    std::vector<PendingFile> pending;
    pending.reserve(files.size());
    for (const auto& [path, bytes] : files) pending.emplace_back(path).write(bytes);
    PendingFile::commit(pending);
}

void writeFile(const Path& path, std::string_view bytes) { writeFiles({{path, bytes}}); }

void appendToFile(const Path& path, std::string_view bytes) {
    writing(path, [&] {
        const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "ae"), std::fclose);
        checkSystemCall(file ? 0 : -1);
        const int descriptor = fileno(file.get());
        const off_t length = lseek(descriptor, 0, SEEK_END);
        try {
            writeAt(descriptor, bytes, length);
        } catch (const std::system_error&) {
            checkSystemCall(ftruncate(descriptor, length));
            throw;
        }
    });
}

void makeFolder(const Path& path) {
    std::error_code problem;
    fs::create_directories(path, problem);
    if (problem)
        throw Error("the folder {} cannot be made: {}. Choose another.", named(path), problem.message());
}

}  // namespace espalier
