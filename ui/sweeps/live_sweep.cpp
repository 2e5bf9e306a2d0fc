#include "ui/sweeps/live_sweep.h"

#include "core/data/io/files.h"
#include "core/train/moving.h"
#include "ui/common/user_folders.h"
#include "ui/common/widgets.h"

namespace espalier::ui {

LiveSweep::LiveSweep(const Document& document) : document_(document) {
    connect(&job_, &Job::failed, this, [this](const QString& message) {
        failure_ = sentence(message);
        emit changed();
    });
}

LiveSweep::~LiveSweep() { stop(); }

void LiveSweep::stop() { *stopping_ = true; }

void LiveSweep::reset(Path folder, Project project, SweepResults results) {
    stop();
    job_.cancel();
    stopping_ = std::make_shared<std::atomic<bool>>();
    folder_ = std::move(folder);
    project_ = std::move(project);
    results_ = std::move(results);
    failure_.clear();
    progress_ = {};
    emit changed();
}

void LiveSweep::display(const Path& folder) {
    try {
        Project project = openProject(sweptProjectFile(folder));
        reset(folder, std::move(project), loadResults(folder));
    } catch (const Error& error) {
        failure_ = sentence(text(error.what()));
        emit changed();
    }
}

void LiveSweep::displayLatest() {
    const Path latest = sweepFolder(document_.file(), document_.name(), Numbered::Latest);
    if (isSweepFolder(latest)) display(latest);
}

bool LiveSweep::canResume() const {
    return !results_.trials.empty() && !results_.finished && failure_.isEmpty() &&
           isSameSweep(project_, document_.project());
}

void LiveSweep::start(const Device& device) {
    if (canResume()) {
        reset(folder_, document_.project(), results_);
    } else {
        reset(sweepFolder(document_.file(), document_.name(), Numbered::Next), document_.project(), {});
    }
    job_.start([this, device, project = project_, folder = folder_, stopping = stopping_](const OnProgress&) {
        const auto show = [this, stopping](const SweepResults& results) {
            if (stopping != stopping_) return;
            results_ = results;
            emit changed();
        };
        const auto post = [&](const SweepResults& results) {
            QMetaObject::invokeMethod(this, [show, results] { show(results); });
        };
        const auto postProgress = [&](const SweepProgress& progress) {
            QMetaObject::invokeMethod(this, [this, progress] {
                progress_ = progress;
                emit progressed();
            });
        };
        return [show, results = runSweep(project, folder, device,
                                         {[&] { return stopping->load(); }, post, postProgress})] {
            show(results);
        };
    });
    emit changed();
}

}  // namespace espalier::ui
