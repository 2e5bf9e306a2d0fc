#include "ui/data/picture_review.h"

#include "ui/common/wording.h"
#include "ui/document/sample_edits.h"

namespace espalier::ui {

PictureReview::PictureReview(Document& document, LiveRun& run, QObject* parent)
    : QObject(parent), document_(document), run_(run) {
    connect(&document, &Document::changed, this, &PictureReview::follow);
    connect(&run, &LiveRun::stateChanged, this, &PictureReview::follow);
    connect(&featuresJob_, &Job::progressed, this,
            [this](double share) { setState(tr("Comparing the pictures… %1%").arg(qRound(100 * share))); });
    for (const Job* job : {&featuresJob_, &opinionsJob_, &mapJob_})
        connect(job, &Job::failed, this, [this](const QString& message) { setState(sentence(message)); });
}

void PictureReview::want(bool opinions, bool map) {
    wantsOpinions_ = opinions;
    wantsMap_ = map;
    if (!opinions && !map) {
        featuresJob_.cancel();
        setState({});
    }
    follow();
}

void PictureReview::setState(const QString& state) {
    state_ = state;
    emit stateChanged();
}

void PictureReview::follow() {
    const std::optional<ProjectPictures> pictures = document_.data().pictures();
    const Training& training = document_.project().training;
    const std::string network = startsFromPublishedFormat(training)
                                    ? training.pretrained + training.startFrom.native()
                                : run_.hasWeights() ? run_.folder().native()
                                                    : "";
    if (!pictures || !pictures_ || !pictures->areSameAs(*pictures_) || network != network_) {
        for (Job* job : {&featuresJob_, &opinionsJob_, &mapJob_}) job->cancel();
        opinions_.reset();
        judged_.reset();
        map_.reset();
        if (std::exchange(features_, {})) emit changed();
    }
    // A label that was undone is known only once the data has been read again.
    if (pictures && pictures_ && pictures->table != pictures_->table) judged_.reset();
    pictures_ = pictures;
    network_ = network;
    if (!pictures || (!wantsOpinions_ && !wantsMap_)) return;
    if (!features_) return findFeatures();
    if (wantsOpinions_ && judged_ != document_.project().data) findOpinions();
    if (!wantsMap_ || map_ || mapJob_.isRunning()) return;
    mapJob_.start([this, features = features_](const OnProgress& onProgress) {
        return [this, map = mapOf(features->values, onProgress)] {
            map_ = map;
            emit changed();
        };
    });
}

void PictureReview::findFeatures() {
    // The pictures may be about to change their size, to suit another network.
    if (featuresJob_.isRunning() || !pictures_ ||
        document_.data().spec.settings != document_.project().data.settings)
        return;
    setState(tr("Comparing the pictures…"));

    featuresJob_.start([this, project = document_.project(), pictures = *pictures_,
                        run = run_.hasWeights() ? run_.folder() : Path(),
                        device = run_.device()](const OnProgress& onProgress) {
        std::optional<Model> trained;
        if (!run.empty() && !comparesByPretrained(project.training, true))
            trained = loadCheckpoint(checkpointPath(run, Which::Best), Tensors::WeightsOnly).model;
        return [this, found = std::make_shared<const PictureFeatures>(featuresOfPictures(
                          project, trained ? &*trained : nullptr, pictures, device, onProgress))] {
            features_ = found;
            setState({});
            follow();
        };
    });
}

void PictureReview::findOpinions() {
    if (!pictures_ || !pictures_->takesClasses()) return;
    const DataSpec& spec = judged_.emplace(document_.project().data);
    const std::set<int32_t> excluded = excludedSamples(document_);
    opinionsJob_.start(
        [this, features = features_, pictures = *pictures_, spec, excluded](const OnProgress&) {
            return [this, opinions = features->opinions(pictures, spec, {excluded.begin(), excluded.end()}),
                    classes = pictures.classesUnder(spec)] {
                opinions_ = opinions;
                classes_ = classes;
                emit changed();
            };
        });
}

std::pair<std::string, double> PictureReview::suggestionFor(int32_t row) const {
    if (!opinions_ || !pictures_ || !wantsOpinions_) return {};
    const auto found = std::ranges::lower_bound(features_->rows, row);
    if (found == features_->rows.end() || *found != row) return {};
    const LabelOpinion& opinion = (*opinions_)[found - features_->rows.begin()];
    if (opinion.suggestion < 0 ||
        classes_[opinion.suggestion] == pictures_->labelOf(row, document_.project().data))
        return {};
    return {classes_[opinion.suggestion], opinion.chanceOfSuggestion};
}

}  // namespace espalier::ui
