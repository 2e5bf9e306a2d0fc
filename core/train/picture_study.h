// The features by which a project's pictures are compared: to review labels, to suggest them, and for a map.
#pragma once

#include "core/analysis/label_review.h"
#include "core/data/dataset.h"
#include "core/model/model.h"

namespace espalier {

/// A project's own pictures, which may have too few labels to be trained on.
struct ProjectPictures {
    InputSchema input;
    std::shared_ptr<const Samples> samples;
    std::shared_ptr<const Table> table;
    std::optional<size_t> labelColumn;
    /// Null while the data cannot be used.
    std::shared_ptr<const Dataset> dataset;

    /// None unless the data is pictures that could be read.
    static std::optional<ProjectPictures> of(const std::shared_ptr<const Dataset>& dataset,
                                             const DataSummary& summary);

    /// Whether each has one class, or may be given one.
    bool takesClasses() const;
    /// What data.labels calls the picture.
    std::string keyOf(int32_t row) const;
    /// Its label under `spec`, which may be newer than what was read. Empty if it has none.
    std::string labelOf(int32_t row, const DataSpec& spec) const;
    /// Those of the data in their order, and then those that the user has added.
    Names classesUnder(const DataSpec& spec) const;
    /// Equal for the same pictures, whatever their labels.
    bool areSameAs(const ProjectPictures& other) const;
};

struct PictureFeatures {
    /// The pictures that can be read, and the principal components of their features.
    Rows rows;
    Array values;
    /// What the features are of, as in "EfficientNet-B0".
    std::string origin;
    bool arePixels = false;

    /// By row of `values`. Those of `excluded` count as unlabelled.
    std::vector<LabelOpinion> opinions(const ProjectPictures& pictures, const DataSpec& spec,
                                       const Rows& excluded) const;
};

/// A body that was not tuned cannot have learnt the wrong labels, so it comes first if its weights are at
/// hand.
bool comparesByPretrained(const Training& training, bool hasRun);

/// Those of the project's pretrained body; else of `trained`, which may be null; else small copies of the
/// pixels.
PictureFeatures featuresOfPictures(const Project& project, const Model* trained,
                                   const ProjectPictures& pictures, const Device& device,
                                   const OnProgress& onProgress);

}  // namespace espalier
