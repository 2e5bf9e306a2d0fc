// Compares the document's pictures by their features, off the window's thread, and keeps up with their
// labels.
#pragma once

#include "core/analysis/feature_map.h"
#include "ui/common/job.h"
#include "ui/runs/live_run.h"

namespace espalier::ui {

class PictureReview : public QObject {
    Q_OBJECT

public:
    PictureReview(Document& document, LiveRun& run, QObject* parent);

    /// It works only on what is wanted.
    void want(bool opinions, bool map);

    /// Each is null until it has been worked out. The others are by row of the features.
    const PictureFeatures* features() const { return features_.get(); }
    const std::vector<LabelOpinion>* opinions() const { return opinions_ ? &*opinions_ : nullptr; }
    const FeatureMap* map() const { return map_ ? &*map_ : nullptr; }

    /// For a row of the pictures: a class other than its label, and how likely that is. Empty if there is
    /// none.
    std::pair<std::string, double> suggestionFor(int32_t row) const;
    /// What it is busy with, or why it has failed. Empty otherwise.
    const QString& state() const { return state_; }

signals:
    void changed();
    void stateChanged();

private:
    void follow();
    void findFeatures();
    void findOpinions();
    void setState(const QString& state);

    Document& document_;
    LiveRun& run_;
    bool wantsOpinions_ = false, wantsMap_ = false;
    /// What the features are of, and the labels that the opinions are on.
    std::optional<ProjectPictures> pictures_;
    std::string network_;
    std::optional<DataSpec> judged_;
    std::shared_ptr<const PictureFeatures> features_;
    std::optional<std::vector<LabelOpinion>> opinions_;
    Names classes_;
    std::optional<FeatureMap> map_;
    QString state_;
    Job featuresJob_, opinionsJob_, mapJob_;
};

}  // namespace espalier::ui
