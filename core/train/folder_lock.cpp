#include "core/train/folder_lock.h"

#include "core/base/error.h"
#include "core/data/io/files.h"

namespace espalier {

LockedFile lockFolder(const Path& folder) {
    try {
        if (auto lock = LockedFile::create(folder / ".lock", LockedFile::Wait::No)) return std::move(*lock);
    } catch (const std::system_error& error) {
        if (error.code().value() == ENOLCK)
            throw Error("another program may be training in {}, whose file system has no locks to tell by. "
                        "If none is, delete {}.",
                        named(folder), named(folder / ".lock"));
        throw Error("{} cannot be written: {}. Check that it is yours and has room.", named(folder),
                    error.code().message());
    }
    throw Error("another program is training in {}. Stop it first, or choose another folder.", named(folder));
}

bool isLocked(const Path& folder) { return LockedFile::isHeld(folder / ".lock"); }

}  // namespace espalier
