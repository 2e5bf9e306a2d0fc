#include "core/data/io/writing.h"

#include <system_error>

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
    std::error_code ignored;
    const fs::file_status old = fs::status(path, ignored);
    const bool exists = fs::exists(old);
    if (exists && !fs::is_regular_file(old))
        throw Error("{} is a folder or a device, and not a file. Choose another name.", named(path));
    if (exists) checkSystemCall(isWritable(path));
    LockedFile aside = *LockedFile::create(
        path.parent_path() / fmt::format(".espalier-{:016x}.new", hashBytes(path.filename().native())),
        LockedFile::Wait::Yes);
    // FAT has no permissions to keep.
    if (exists) fs::permissions(aside.path(), old.permissions() & fs::perms::all, ignored);
    return aside;
}

void syncFolder(const Path& path) {
    const FileDescriptor folder(path, FileDescriptor::Use::Read);
    checkSystemCall(!folder.isOpen() || folder.sync());
}

}  // namespace

PendingFile::PendingFile(const Path& path)
    : given_(path),
      path_(writing(path, [&] { return followed(path); })),
      aside_(writing(path, [&] { return asideOf(path_); })) {}

void PendingFile::write(std::string_view bytes, int64_t offset) {
    writing(given_,
            [&] { checkSystemCall(aside_.descriptor().write(bytes.data(), offset, std::ssize(bytes))); });
}

Path PendingFile::sibling(std::string_view ending) const {
    return Path(aside_.path()).replace_extension(ending);
}

void PendingFile::commit(std::span<PendingFile> files) {
    for (const PendingFile& file : files)
        writing(file.given_, [&] { checkSystemCall(file.aside_.descriptor().sync()); });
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
        const FileDescriptor file(path, FileDescriptor::Use::Log);
        checkSystemCall(file.isOpen());
        const int64_t length = file.size();
        if (file.write(bytes.data(), length, std::ssize(bytes))) return;
        const int cause = errno;
        checkSystemCall(file.cutTo(length));
        throw std::system_error(cause, std::generic_category());
    });
}

void makeFolder(const Path& path) {
    std::error_code problem;
    fs::create_directories(path, problem);
    if (problem)
        throw Error("the folder {} cannot be made: {}. Choose another.", named(path), problem.message());
}

}  // namespace espalier
