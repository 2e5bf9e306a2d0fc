#include "ui/training/predictions_page.h"

#include <QStackedLayout>

#include "core/analysis/explanations.h"
#include "core/analysis/some_rows.h"
#include "core/data/images/sample_picture.h"
#include "ui/common/widgets.h"
#include "ui/plots/landscape_plot.h"
#include "ui/plots/picture_wall.h"
#include "ui/plots/scene_pictures.h"
#include "ui/results/rebuilt_pictures.h"
#include "ui/results/sample_list.h"
#include "ui/results/scene_tiles.h"

namespace espalier::ui {
namespace {

constexpr int kTileHeight = 80;

bool isHeldOut(const ModelSnapshot& snapshot) { return !snapshot.dataset->binding.split.validation.empty(); }

}  // namespace

PredictionsPage::PredictionsPage(const LiveRun& run)
    : caption_(paragraph()),
      forms_(new QStackedLayout),
      landscape_(new LandscapePlot),
      wall_(new PictureWall(tr("Live predictions"))),
      list_(new SampleList),
      watch_(*this, run, [this] { return std::bind_front(&PredictionsPage::look, this); }) {
    list_->setObjectName({});
    list_->layout()->setContentsMargins(0, 0, 0, 0);
    for (QWidget* form : std::array<QWidget*, 4>{new QWidget, landscape_, wall_, list_})
        forms_->addWidget(form);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 10, 4, 0);
    layout->addWidget(caption_);
    layout->addLayout(forms_, 1);
    const auto clear = [this] {
        say(tr("While a network trains, its predictions for some validation samples are shown here."));
    };
    clear();
    connect(&run, &LiveRun::replaced, this, clear);
    connect(&watch_, &Watch::failed, this, [this](const QString& message) { say(sentence(message)); });
}

void PredictionsPage::say(const QString& words) {
    caption_->setText(words);
    forms_->setCurrentIndex(0);
}

void PredictionsPage::present(QWidget* form, const QString& words, int64_t step, bool held) {
    caption_->setText(
        tr("%1, after step %2.").arg(words.arg(held ? tr("validation") : tr("training")), countText(step)));
    forms_->setCurrentWidget(form);
}

std::function<void()> PredictionsPage::look(const ModelSnapshot& snapshot, const Device& device) {
    const Model& model = snapshot.model;
    if (!canBeJudged(model))
        throw Error("this network compares its output with nothing, so there is no truth to show beside it.");
    if (hasLandscape(model.schema)) {
        return [this, land = landscapeOf(model, *snapshot.dataset, device), target = model.schema.target,
                step = snapshot.step, held = isHeldOut(snapshot)] {
            landscape_->display(land, target);
            present(landscape_,
                    held ? tr("What the network predicts everywhere, under training samples (small) and %1 "
                              "samples (outlined)")
                         : tr("What the network predicts everywhere, under the true values of %1 samples"),
                    step, held);
        };
    }
    if (model.schema.target.scene) return lookAtScenes(snapshot, device);
    const Rows rows =
        someValidationRows(snapshot.dataset->binding.split, model.schema.hasPictures() ? 36 : 100);
    if (model.schema.hasPictures() && pageOf(model.schema).hasMistakes())
        return lookAtPictures(snapshot, rows, device);
    auto scored =
        std::make_shared<Scored>(Scored{Part::Validation, model.schema, snapshot.dataset,
                                        outcomesOf(model, snapshot.dataset->samples, rows, device)});
    if (model.schema.hasPictures() &&
        scored->outcomes.width == elementCount(model.schema.inputs.front().shape))
        return lookAtReconstructions(snapshot, rows, device);
    return [this, scored, step = snapshot.step, held = isHeldOut(snapshot)] {
        list_->displayInOrder(scored);
        present(list_, tr("Predictions for some %1 samples"), step, held);
    };
}

std::function<void()> PredictionsPage::lookAtPictures(const ModelSnapshot& snapshot, const Rows& rows,
                                                      const Device& device) {
    const Schema& schema = snapshot.model.schema;
    const Outcomes outcomes = outcomesOf(snapshot.model, snapshot.dataset->samples, rows, device);
    std::vector<Tile> tiles;
    tiles.reserve(rows.size());
    for (size_t index = 0; index < rows.size(); ++index) {
        tiles.push_back(
            pageOf(schema).tileOf(outcomes, index, schema.target,
                                  pictureOf(snapshot.dataset->samples, schema.inputs.front(), rows[index])));
        tiles.back().file = fileOf(snapshot.dataset->samples, rows[index]);
    }
    return [this, tiles, step = snapshot.step, held = isHeldOut(snapshot)] {
        wall_->display(tiles, kTileHeight);
        present(wall_, tr("The classes predicted for some %1 pictures"), step, held);
    };
}

std::function<void()> PredictionsPage::lookAtReconstructions(const ModelSnapshot& snapshot, const Rows& rows,
                                                             const Device& device) {
    std::vector<Tile> tiles;
    for (QImage& pair : rebuiltPictures(snapshot.model, snapshot.dataset->samples, rows, device))
        tiles.push_back({std::move(pair)});
    return [this, tiles, step = snapshot.step, held = isHeldOut(snapshot)] {
        wall_->display(tiles, kTileHeight);
        present(wall_, tr("Some %1 pictures, each with the network's own on its right"), step, held);
    };
}

std::function<void()> PredictionsPage::lookAtScenes(const ModelSnapshot& snapshot, const Device& device) {
    const Rows rows = someValidationRows(snapshot.dataset->binding.split, 12);
    const Task* task = snapshot.model.schema.target.task;
    const QString words = task == &segmentationTask() ? tr("The masks predicted for some %1 pictures")
                          : task == &detectionTask()
                              ? tr("The boxes predicted for some %1 pictures")
                              : tr("Some %1 pictures, each with the network's own on its right");
    return [this, words, legend = legendOfClasses(snapshot.model.schema.target),
            tiles = predictedCrops(snapshot.model, snapshot.dataset->samples, rows, device),
            step = snapshot.step, held = isHeldOut(snapshot)] {
        wall_->display(tiles, 2 * kTileHeight);
        present(wall_, words, step, held);
        caption_->setText(caption_->text() + ' ' + legend);
    };
}

}  // namespace espalier::ui
