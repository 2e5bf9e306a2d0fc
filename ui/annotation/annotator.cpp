#include "ui/annotation/annotator.h"

#include "ui/annotation/annotation_dialog.h"
#include "ui/annotation/annotation_edits.h"
#include "ui/common/widgets.h"
#include "ui/document/dialogs.h"

namespace espalier::ui {

Annotator::Annotator(QWidget& view, Document& document, LiveRun& run)
    : QObject(&view), view_(view), document_(document), run_(run) {
    connect(&document, &Document::dataChanged, this, &Annotator::followData);
    connect(&document, &Document::opened, this, [this] {
        opening_ = {};
        keepsSaved_ = false;
    });
}

void Annotator::open(const Task& task, std::vector<Path> files, int index) {
    if (document_.file().empty()) {
        if (ask(*view_.window(),
                tr("What you draw is kept in a folder beside the project, so save the project first."),
                QMessageBox::Save) == QMessageBox::Save)
            emit saveWanted();
        if (document_.file().empty()) return;
    }
    const auto show = [this, &task, files = std::move(files), index] {
        const std::optional<ProjectPictures> pictures = document_.data().pictures();
        if (!pictures || !pictures->samples->scenes || pictures->samples->scenes->task != &task ||
            document_.project().data.annotations.empty())
            return;
        // Masks that were taken for pictures are gone now.
        std::map<Path, int32_t> known;
        for (int32_t row = 0; row < pictures->samples->count; ++row) {
            if (!pictures->samples->unusable.contains(row)) known[(*pictures->samples->files)[row]] = row;
        }
        Rows rows;
        int first = 0;
        for (int place = 0; place < std::ssize(files); ++place) {
            if (place == index) first = static_cast<int>(rows.size());
            if (known.contains(files[place])) rows.push_back(known[files[place]]);
        }
        if (rows.empty()) return;
        try {
            const auto* dialog = new AnnotationDialog(view_, document_, run_, std::move(rows), first);
            connect(dialog, &AnnotationDialog::trainingWanted, this, &Annotator::trainingWanted);
            connect(dialog, &QDialog::finished, this,
                    [this] { keepsSaved_ = keepsSaved_ && document_.isLoading(); });
            dialog_ = dialog;
        } catch (const Error& error) {
            emit refused(sentence(text(error.what())));
        }
    };
    keepsSaved_ = document_.history().isClean();
    const DataSpec& spec = document_.project().data;
    if (spec.task() == &task && !spec.annotations.empty() && !document_.isLoading() &&
        !document_.dataChangedOnDisk())
        return show();
    beginAnnotating(document_, task);
    opening_ = show;
}

void Annotator::followData() {
    if (document_.isLoading()) return;
    try {
        if (keepsSaved_ && !document_.history().isClean() && !document_.changedOnDisk())
            document_.save(Path(document_.file()));
    } catch (const Error& error) {
        emit refused(sentence(text(error.what())));
    }
    if (opening_) std::exchange(opening_, {})();
    keepsSaved_ = keepsSaved_ && !dialog_.isNull() && dialog_->isVisible();
}

}  // namespace espalier::ui
