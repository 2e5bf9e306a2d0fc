#include "core/analysis/scene_rivals.h"

#include <algorithm>
#include <mutex>

#include "core/analysis/scene_outcomes.h"
#include "core/data/scenes/scenes.h"

namespace espalier {
namespace {

/// Colours fall into a few thousand bins, and each bin gets the class that was commonest in it.
class ColourClassifier {
public:
    ColourClassifier(const Scenes& scenes, const Rows& training, const OnProgress& onProgress)
        : least_(std::min(scenes.shape[0], kMostChannels), HUGE_VALF),
          most_(least_.size(), -HUGE_VALF),
          steps_(std::clamp(static_cast<int>(std::pow(kBins + 1, 1 / static_cast<double>(least_.size()))), 2,
                            64)) {
        std::vector<float> pixels(scenes.overview.width);
        const size_t area = pixels.size() / scenes.shape[0];
        for (const int32_t row : training) {
            scenes.overview.read(row, pixels);
            for (size_t channel = 0; channel < least_.size(); ++channel) {
                const auto [least, most] =
                    std::ranges::minmax(std::span(pixels).subspan(channel * area, area));
                least_[channel] = std::min(least_[channel], least);
                most_[channel] = std::max(most_[channel], most);
            }
        }
        const size_t classes = scenes.schema.classes.size();
        // The last is of all bins together.
        std::vector<Integers> counts(kBins + 1, Integers(classes));
        std::mutex mutex;
        forEachRow(training, onProgress, [&](int32_t row) {
            const std::vector<uint16_t> bins = binsOf(scenes, row);
            const ClassMask mask = scenes.mask(row).resized(scenes.workingSize(row));
            const std::scoped_lock lock(mutex);
            for (size_t pixel = 0; pixel < bins.size(); ++pixel) {
                if (mask.classes[pixel] >= classes) continue;
                ++counts[bins[pixel]][mask.classes[pixel]];
                ++counts.back()[mask.classes[pixel]];
            }
        });
        for (const Integers& own : counts) {
            const Integers& seen = std::ranges::max(own) > 0 ? own : counts.back();
            classes_.push_back(static_cast<uint8_t>(std::ranges::max_element(seen) - seen.begin()));
        }
    }

    uint8_t commonest() const { return classes_.back(); }

    ClassMask maskOf(const Scenes& scenes, int32_t row) const {
        const std::vector<uint16_t> bins = binsOf(scenes, row);
        ClassMask mask{scenes.workingSize(row), std::vector<uint8_t>(bins.size())};
        std::ranges::transform(bins, mask.classes.begin(), [&](uint16_t bin) { return classes_[bin]; });
        return mask;
    }

private:
    static constexpr int64_t kBins = 4096, kMostChannels = 12;

    std::vector<uint16_t> binsOf(const Scenes& scenes, int32_t row) const {
        const RowSource picture = scenes.picture(row, scenes.workingSize(row));
        std::vector<float> line(picture.width * picture.lanes);
        std::vector<uint16_t> bins(int64_t{picture.height} * picture.width);
        const auto steps = static_cast<float>(steps_);
        for (int64_t pixel = 0; pixel < std::ssize(bins); pixel += picture.width) {
            picture.read(static_cast<int>(pixel / picture.width), line);
            for (size_t channel = 0; channel < least_.size(); ++channel) {
                const float scale =
                    most_[channel] > least_[channel] ? steps / (most_[channel] - least_[channel]) : 0;
                for (int64_t column = 0; column < picture.width; ++column) {
                    const float step = std::clamp(
                        (line[column * picture.lanes + channel] - least_[channel]) * scale, 0.F, steps - 1);
                    bins[pixel + column] =
                        static_cast<uint16_t>(bins[pixel + column] * steps_ + static_cast<int>(step));
                }
            }
        }
        return bins;
    }

    /// By channel.
    std::vector<float> least_, most_;
    int steps_;
    /// By bin.
    std::vector<uint8_t> classes_;
};

/// For each class, the mean of its boxes, in shares of the picture.
std::vector<BoundingBox> usualBoxes(const Scenes& scenes, const Rows& training) {
    std::vector<BoundingBox> means(scenes.schema.classes.size());
    std::vector<float> counts(means.size());
    for (const int32_t row : training) {
        for (const BoundingBox& own : scenes.boxes[row]) {
            const BoundingBox box = own.scaled(1 / static_cast<double>(scenes.sizes[row][0]),
                                               1 / static_cast<double>(scenes.sizes[row][1]));
            const float count = ++counts[box.label];
            means[box.label].label = box.label;
            for (const auto edge :
                 {&BoundingBox::left, &BoundingBox::top, &BoundingBox::right, &BoundingBox::bottom})
                means[box.label].*edge += (box.*edge - means[box.label].*edge) / count;
        }
    }
    std::erase_if(means, [](const BoundingBox& box) { return box.area() == 0; });
    return means;
}

}  // namespace

SceneRivals sceneRivalsOf(const TargetSchema& target, const Samples& samples, const Rows& training,
                          const Samples& held, const Rows& rows, const OnProgress& onProgress) {
    const Scenes& scenes = *held.scenes;
    const auto judged = [&](const std::function<void(int32_t, ScenePrediction&)>& fill) {
        return sceneOutcomesOf(
            target, held, rows,
            [&](int32_t row) {
                ScenePrediction prediction{scenes.sizes[row]};
                fill(row, prediction);
                return prediction;
            },
            onProgress);
    };
    const auto areaOf = [](const ScenePrediction& prediction) {
        return prediction.size[0] * prediction.size[1];
    };
    if (scenes.mask) {
        const ColourClassifier colours(*samples.scenes, training, onProgress);
        return {judged([&](int32_t, ScenePrediction& own) {
                    own.mask = {own.size, std::vector(areaOf(own), colours.commonest())};
                }),
                judged([&](int32_t row, ScenePrediction& own) {
                    own.mask = colours.maskOf(scenes, row).resized(own.size);
                })};
    }
    if (!scenes.wanted) {
        const std::vector<BoundingBox> usual = usualBoxes(*samples.scenes, training);
        return {judged([&](int32_t, ScenePrediction& own) {
            for (const BoundingBox& box : usual)
                own.boxes.push_back(
                    box.scaled(static_cast<double>(own.size[0]), static_cast<double>(own.size[1])));
        })};
    }
    SceneRivals rivals{judged([&](int32_t, ScenePrediction& own) {
        own.picture = {{target.width(), own.size[0], own.size[1]},
                       std::vector(target.width() * areaOf(own), static_cast<float>(scenes.schema.origin))};
    })};
    if (scenes.shape[0] == target.width())
        rivals.unchanged = judged([&](int32_t row, ScenePrediction& own) {
            own.picture = {{target.width(), own.size[0], own.size[1]},
                           planesOf(scenes.picture(row, own.size))};
        });
    return rivals;
}

}  // namespace espalier
