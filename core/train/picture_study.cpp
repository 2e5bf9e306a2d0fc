#include "core/train/picture_study.h"

#include "core/analysis/features.h"
#include "core/analysis/matrices.h"
#include "core/data/images/near_copies.h"
#include "core/data/table/table.h"
#include "core/data/table/values/cells.h"
#include "core/pretrained/download.h"
#include "core/pretrained/start.h"
#include "core/pretrained/weights.h"
#include "core/train/fork.h"

namespace espalier {
namespace {

Array thumbnailsOf(const ProjectPictures& pictures, const Rows& rows, const OnProgress& onProgress) {
    Array all{{std::ssize(rows), std::ssize(Thumbnail())}};
    std::vector<float> pixels(elementCount(pictures.input.shape));
    for (const int32_t row : rows) {
        if (onProgress) onProgress(static_cast<double>(row) / pictures.samples->count);
        pictures.samples->field(pictures.input.name).read(row, pixels);
        std::ranges::copy(thumbnailOf(pixels, pictures.input.shape, std::ranges::max(pixels)),
                          std::back_inserter(all.values));
    }
    return all;
}

}  // namespace

std::optional<ProjectPictures> ProjectPictures::of(const std::shared_ptr<const Dataset>& dataset,
                                                   const DataSummary& summary) {
    if (dataset && dataset->binding.schema.hasPictures())
        return ProjectPictures{dataset->binding.schema.inputs.front(),
                               {dataset, &dataset->samples},
                               summary.table,
                               summary.labelColumn,
                               dataset};
    if (!summary.pictures) return {};
    return ProjectPictures{summary.pictures->input,
                           {summary.pictures, &summary.pictures->samples},
                           summary.table,
                           summary.labelColumn};
}

bool ProjectPictures::takesClasses() const {
    if (samples->scenes) return false;
    return dataset ? labelColumn && !dataset->binding.schema.target.classes.empty()
                   : labelColumn || table->naming == Table::Naming::File;
}

std::string ProjectPictures::keyOf(int32_t row) const {
    return samples->files ? std::string(samples->ids.front()[row]) : std::to_string(row);
}

std::string ProjectPictures::labelOf(int32_t row, const DataSpec& spec) const {
    const auto given = spec.labels.find(keyOf(row));
    const std::string label = given != spec.labels.end() ? given->second
                              : labelColumn              ? table->columns[*labelColumn].text(row)
                                                         : "";
    const auto merged = spec.merge.find(label);
    return merged != spec.merge.end() ? merged->second : isMissing(label) ? "" : label;
}

Names ProjectPictures::classesUnder(const DataSpec& spec) const {
    std::set<std::string> labels;
    if (dataset)
        labels.insert(dataset->binding.schema.target.classes.begin(),
                      dataset->binding.schema.target.classes.end());
    for (int32_t row = 0; !dataset && row < samples->count; ++row) labels.insert(labelOf(row, spec));
    for (const auto& [picture, label] : spec.labels) {
        if (!spec.merge.contains(label)) labels.insert(label);
    }
    labels.erase("");
    for (const std::string& added : spec.addedClasses) labels.erase(added);
    Names classes(labels.begin(), labels.end());
    std::ranges::stable_sort(classes, naturalLess);
    classes.insert(classes.end(), spec.addedClasses.begin(), spec.addedClasses.end());
    return classes;
}

bool ProjectPictures::areSameAs(const ProjectPictures& other) const {
    return input.shape == other.input.shape && !samples->contentKeys.empty() &&
           samples->contentKeys == other.samples->contentKeys;
}

std::vector<LabelOpinion> PictureFeatures::opinions(const ProjectPictures& pictures, const DataSpec& spec,
                                                    const Rows& excluded) const {
    std::map<std::string, int32_t> byKey, codes;
    for (int32_t code = 0; const std::string& name : pictures.classesUnder(spec))
        byKey.emplace(categoryKey(name), code++);
    const std::set leftOut(excluded.begin(), excluded.end());
    Rows labels(rows.size(), -1);
    for (size_t index = 0; index < rows.size(); ++index) {
        const auto [code, isNew] = codes.try_emplace(pictures.labelOf(rows[index], spec), -1);
        if (isNew && byKey.contains(categoryKey(code->first))) code->second = byKey[categoryKey(code->first)];
        if (!leftOut.contains(rows[index])) labels[index] = code->second;
    }
    return opinionsOn(values, labels);
}

bool comparesByPretrained(const Training& training, bool hasRun) {
    if (training.pretrained.empty()) return false;
    return (startsFromPublishedFormat(training) && (!training.startFrom.empty() || !hasRun)) ||
           isDownloaded(pretrainedNetwork(training.pretrained));
}

PictureFeatures featuresOfPictures(const Project& project, const Model* trained,
                                   const ProjectPictures& pictures, const Device& device,
                                   const OnProgress& onProgress) {
    constexpr int64_t kComponents = 192;
    const Samples& samples = *pictures.samples;
    PictureFeatures features{allRows(samples.count)};
    std::erase_if(features.rows, [&](int32_t row) { return samples.unusable.contains(row); });

    std::optional<Model> body;
    std::string layer;
    if (comparesByPretrained(project.training, trained != nullptr)) {
        const PretrainedNetwork pretrained = pretrainedNetwork(project.training.pretrained);
        Schema schema = standInSchema(pretrained);
        schema.inputs = {pictures.input};
        body = Model{pretrainedProject(pretrained, project.data, {schema, 1}), schema};
        body->weights = pretrainedWeights(
            pretrained, lowerNetwork(body->project, schema, Mode::Training),
            startsFromPublishedFormat(project.training) ? project.training.startFrom : Path());
        layer = pretrained.body.network.back().name;
        features.origin = pretrained.title;
    } else if (trained != nullptr && trained->schema.inputs.front().shape == pictures.input.shape) {
        layer = featureLayerOf(trained->project, trained->schema);
        features.origin = "the trained network";
    }
    features.arePixels = layer.empty();
    if (features.arePixels) features.origin = "their pixels";
    features.values = features.arePixels ? thumbnailsOf(pictures, features.rows, onProgress)
                                         : featuresAt(layer, body ? *body : *trained, samples, features.rows,
                                                      device, onProgress);

    // The first pass takes out how strongly a picture excites the network.
    normaliseRows(features.values);
    subtractFromRows(features.values, columnMeansOf(features.values));
    normaliseRows(features.values);
    features.values = principalComponents(features.values, kComponents);
    return features;
}

}  // namespace espalier
