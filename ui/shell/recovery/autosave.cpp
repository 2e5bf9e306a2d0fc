#include "ui/shell/recovery/autosave.h"

#include <QDir>
#include <QStandardPaths>
#include <QUuid>

#include "core/base/json.h"
#include "core/data/io/files.h"
#include "core/project/format/project_text.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

QString copiesFolder() {
    return QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/espalier/unsaved";
}

/// Null if a running program has it.
std::shared_ptr<QLockFile> lockOf(const Path& copy) {
    auto lock = std::make_shared<QLockFile>(pathText(copy) + ".lock");
    lock->setStaleLockTime(0);  // A lock is stale when its program has gone, however old it is.
    return lock->tryLock(0) ? lock : nullptr;
}

}  // namespace

void Orphan::remove() const { QFile::remove(pathText(copy)); }

std::vector<Orphan> findOrphans() {
    std::vector<Orphan> orphans;
    for (const QFileInfo& entry : QDir(copiesFolder()).entryInfoList({"*.json"}, QDir::Files, QDir::Time)) {
        Orphan orphan{toPath(entry.filePath()), lockOf(toPath(entry.filePath())), QObject::tr("a project"),
                      entry.lastModified()};
        if (!orphan.lock) continue;
        try {
            const Json json = parseJson(readFile(orphan.copy, size_t{64} << 20));
            orphan.name = text(json.at("name").get<std::string>());
            orphan.file = json.at("file").get<std::string>();
            orphan.fileTime =
                Document::FileTime(Document::FileTime::duration(json.at("file_time").get<int64_t>()));
            orphan.project = json.at("project");
        } catch (const std::exception&) {
            orphan.project.clear();
        }
        orphans.push_back(std::move(orphan));
    }
    return orphans;
}

Autosave::Autosave(Document& document) : document_(document) {
    disk_.setMaxThreadCount(1);
    timer_.setSingleShot(true);
    timer_.setInterval(500);
    connect(&timer_, &QTimer::timeout, this, &Autosave::write);
    connect(&document.history(), &QUndoStack::indexChanged, this, &Autosave::update);
    connect(&document.history(), &QUndoStack::cleanChanged, this, &Autosave::update);
}

void Autosave::adopt(const Orphan& orphan) {
    copy_ = orphan.copy;
    lock_ = orphan.lock;
}

void Autosave::update() {
    if (!document_.history().isClean()) {
        if (!timer_.isActive()) timer_.start();
        return;
    }
    timer_.stop();
    if (lock_) disk_.start([copy = copy_, lock = std::move(lock_)] { QFile::remove(pathText(copy)); });
}

void Autosave::write() {
    if (!lock_) {
        QDir().mkpath(copiesFolder());
        QFile::setPermissions(copiesFolder(), QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
        copy_ = toPath(copiesFolder() + '/' + QUuid::createUuid().toString(QUuid::Id128) + ".json");
        lock_ = lockOf(copy_);
    }
    const Json about{{"name", document_.name().toStdString()},
                     {"file", document_.file().string()},
                     {"file_time", document_.fileTime().time_since_epoch().count()}};
    disk_.start([this, copy = copy_, about, project = document_.project()] {
        try {
            Json json = about;
            json["project"] = formatProject(project);
            writeFile(copy, compactJson(json));
        } catch (const Error& error) {
            emit failed(tr("Unsaved edits cannot be kept against a crash: %1").arg(text(error.what())));
        }
    });
}

}  // namespace espalier::ui
