// Keeps a copy of unsaved edits on disk, and finds the copies of programs that ended without a word.
#pragma once

#include <QDateTime>
#include <QLockFile>
#include <QThreadPool>
#include <QTimer>

#include "ui/document/document.h"

namespace espalier::ui {

/// Unsaved edits that no running program owns. No other window is offered them while this lives.
struct Orphan {
    Path copy;
    std::shared_ptr<QLockFile> lock;
    QString name;
    QDateTime written;
    Path file;
    Document::FileTime fileTime;
    /// As text, so that edits which cannot be read are still listed.
    std::string project;

    void remove() const;
};

/// The latest first.
std::vector<Orphan> findOrphans();

class Autosave : public QObject {
    Q_OBJECT
public:
    explicit Autosave(Document& document);

    /// Takes over the copy of edits that the document has just been given.
    void adopt(const Orphan& orphan);

signals:
    void failed(const QString& message);

private:
    void update();
    void write();

    Document& document_;
    Path copy_;
    std::shared_ptr<QLockFile> lock_;
    QTimer timer_;
    /// One thread, so that writes and removals keep their order. It is last, and so waited for first.
    QThreadPool disk_;
};

}  // namespace espalier::ui
