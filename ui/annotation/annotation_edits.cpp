#include "ui/annotation/annotation_edits.h"

#include "core/data/new_project.h"
#include "core/data/scenes/drawn_annotations.h"
#include "core/pretrained/start.h"
#include "ui/common/user_folders.h"

namespace espalier::ui {
namespace {

/// What is left open stays so, as later annotations may call for another size.
Project suggestionFor(const Project& project, const LoadedData& loaded) {
    DataSpec spec = project.data;
    spec.augment.clear();
    const Training& training = project.training;
    Project suggested =
        training.pretrained.empty()
            ? suggestProject(spec, *loaded.dataset)
            : PretrainedStart{pretrainedNetwork(training.pretrained), training.startFrom}.projectFor(
                  spec, *loaded.dataset);
    suggested.data.settings = spec.settings;
    suggested.sweep = project.sweep;
    return suggested;
}

}  // namespace

void beginAnnotating(Document& document, const Task& task) {
    DataSpec spec = document.project().data;
    const std::optional<ProjectPictures> pictures = document.data().pictures();
    const bool keepsTask = pictures && pictures->samples->scenes && pictures->samples->scenes->task == &task;
    spec.settings["task"] = task.name();
    if (spec.annotations.empty()) spec.annotations = freePath(DrawnAnnotations::folderFor(document.file()));
    if (!keepsTask) {
        for (const char* name : {"size", "scale"}) spec.settings.erase(name);
        spec.targets.clear();
        spec.pinned.reset();
        spec.merge.clear();
    }
    document.editDataAndDesign(QObject::tr("annotate the pictures"), spec,
                               [keepsTask](Project& project, const LoadedData& loaded) {
                                   if (keepsTask) return;
                                   Project fresh{.data = project.data};
                                   // It was chosen for these pictures, and is taken up once they can be
                                   // learnt.
                                   if (!project.training.pretrained.empty() &&
                                       suitsScenes(pretrainedNetwork(project.training.pretrained)))
                                       fresh.training.pretrained = project.training.pretrained;
                                   project = loaded.dataset ? suggestionFor(fresh, loaded) : fresh;
                               });
}

void readAnnotations(Document& document) {
    const Project& now = document.project();
    const Project suggested = document.data().dataset ? suggestionFor(now, document.data()) : Project();
    const bool isOwnDesign = !now.network.empty() && document.data().dataset && !isSameDesign(now, suggested);
    const bool isOwnAugmentation = !now.network.empty() && now.data.augment != suggested.data.augment;
    document.editDataAndDesign(QObject::tr("read the annotations"), now.data,
                               [=](Project& project, const LoadedData& loaded) {
                                   if (isOwnDesign || !loaded.dataset) return;
                                   const SettingValues augment = project.data.augment;
                                   project = suggestionFor(project, loaded);
                                   if (isOwnAugmentation) project.data.augment = augment;
                               });
}

}  // namespace espalier::ui
