// What pictures and arrays share: their samples are no table, but their labels are.
#pragma once

#include "core/data/table/targets.h"

namespace espalier {

class LabelledSource : public Source {
public:
    std::shared_ptr<const Table> table() const override { return table_; }
    void relabel() override;

protected:
    explicit LabelledSource(Reading reading) : reading_(std::move(reading)) {}

    /// What data.labels calls the row.
    virtual std::string labelKey(int32_t row) const { return table_->keyOf(row); }
    bool lacksLabels() const { return targetColumns_.empty() && reading_.spec.task() != &anomalyTask(); }
    /// Unless the user has chosen a task.
    void takeLabelsAsClasses() {
        if (reading_.spec.task() == nullptr) reading_.spec.settings["task"] = classificationTask().name();
    }
    /// `keyOf` is equal for samples with the same content.
    Study studyLabels(Rows usable, const std::function<uint64_t(int32_t)>& keyOf);
    Schema withLabelsFitted(InputSchema input, const Rows& training) const {
        Schema schema = fitTargets(targets_, reading_.spec, training);
        schema.inputs = {std::move(input)};
        return schema;
    }
    void encodeLabels(const Schema& schema, Rows usable, Samples& samples) const;

    Reading reading_;
    std::shared_ptr<Table> table_ = std::make_shared<Table>();
    /// Among the table's columns. Empty if the data has no labels, and then `whyUnlabelled_` is the Error.
    std::vector<size_t> targetColumns_;
    std::string whyUnlabelled_;

private:
    std::vector<StudiedColumn> targets_;
};

/// Fits the mean and deviation of pixels that lie in 0..1, over some thousands of training samples.
ImageInput fitBrightness(const Field& pixels, const DataSpec& spec, const Rows& training);

}  // namespace espalier
