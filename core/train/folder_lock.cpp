#include "core/train/folder_lock.h"

#include <QFile>
#include <QLockFile>
#include <QSysInfo>
#include <csignal>

#include "core/data/files.h"
#include "core/graph/error.h"

namespace espalier {
namespace {

QString lockOf(const Path& folder) { return QFile::decodeName((folder / ".lock").c_str()); }

}  // namespace

std::unique_ptr<QLockFile> lockFolder(const Path& folder) {
    auto lock = std::make_unique<QLockFile>(lockOf(folder));
    lock->setStaleLockTime(0);  // A lock is stale when its program has gone, however old it is.
    // One that names no program is from a kill just after it was made. Qt removes it only if nobody holds it.
    if (!lock->getLockInfo(nullptr, nullptr, nullptr)) lock->removeStaleLockFile();
    if (lock->tryLock(0)) return lock;
    if (QString host; lock->getLockInfo(nullptr, &host, nullptr) && host != QSysInfo::machineHostName()) {
        throw Error("another program, on the machine \"{}\", is training in {}. If it has ended, delete {}.",
                    host.toStdString(), named(folder), named(folder / ".lock"));
    }
    if (lock->error() == QLockFile::LockFailedError)
        throw Error("another program is training in {}. Stop it first, or choose another folder.",
                    named(folder));
    throw Error("{} cannot be written. Check that it is yours and has room.", named(folder));
}

bool isLocked(const Path& folder) {
    // Trying to take the lock would turn away a program that starts just then.
    qint64 process = 0;
    QString host;
    if (!QLockFile(lockOf(folder)).getLockInfo(&process, &host, nullptr)) return false;
    return host != QSysInfo::machineHostName() || kill(static_cast<pid_t>(process), 0) == 0 || errno == EPERM;
}

}  // namespace espalier
