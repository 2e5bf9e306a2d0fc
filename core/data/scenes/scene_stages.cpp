#include "core/data/scenes/scene_stages.h"

#include "core/base/moments.h"
#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/data/scenes/crops.h"
#include "core/data/scenes/symmetry.h"
#include "core/data/table/exclusions.h"
#include "core/tasks/box_grid.h"

namespace espalier {
namespace {

/// Those of the input serve if they are alike, as the network can then add to its input.
void fitWantedLevels(const Scenes& scenes, const Rows& training, const ChannelScaling& input,
                     SceneSchema& scene) {
    RunningMoments running;
    for (const int32_t row : someOf(training, 30)) {
        for (const float value : planesOf(scenes.wanted(row, scenes.tile()))) running.add(value);
    }
    const auto [mean, deviation] = running.moments();
    const bool isAlike = std::abs(mean - input.mean.front()) < deviation &&
                         std::abs(std::log2(deviation / input.deviation.front())) < 1;
    scene.origin = isAlike ? input.mean.front() : mean;
    scene.spread = isAlike ? input.deviation.front() : deviation > 0 ? deviation : 1;
}

double labelledShareOf(const Scenes& scenes, const Rows& training) {
    const Rows rows = someOf(training, scenes.schema.tiles > 50 ? 4 : 30);
    double ignored = 0;
    for (const int32_t row : rows) {
        const std::vector<uint8_t> classes = scenes.mask(row).classes;
        ignored += static_cast<double>(std::ranges::count(classes, ClassMask::kIgnored)) /
                   static_cast<double>(classes.size() * rows.size());
    }
    return 1 - ignored;
}

}  // namespace

Scenes scenesFor(const Task& task, const Reading& reading) {
    if (reading.known == nullptr) return {.task = &task};
    return {.task = &task,
            .schema = reading.known->target.scene.value(),
            .shape = reading.known->inputs.front().shape};
}

std::string whyUnlearnable(const Scenes& scenes) {
    if (const Problem* error = firstError(scenes.notes)) return error->message;
    std::string why;
    if (scenes.task == &restorationTask()) {
        if (scenes.annotated.empty())
            why = "No picture has another as its target. Put them in two folders with the same file names, "
                  "called input and target, noisy and clean, or before and after. Or list the pairs in a "
                  "table.";
    } else if (scenes.task == &detectionTask()) {
        if (scenes.schema.classes.empty())
            why = "No picture has a box. Add files in the form of Pascal VOC, YOLO or COCO, or draw boxes "
                  "under Data in the window.";
    } else if (scenes.schema.classes.size() < 2) {
        why = scenes.annotated.empty()
                  ? "No picture has a mask. Put the masks in a folder named masks, with the names of their "
                    "pictures, or paint them under Data in the window."
                  : "The masks have one class only. They need two at least, such as the background and the "
                    "objects.";
    }
    std::string causes;
    for (const Problem& note : scenes.notes) {
        if (note.severity == Problem::Severity::Warning && !note.message.starts_with("Unlabelled"))
            causes += ' ' + note.message;
    }
    if (why.empty() || causes.empty()) return why;
    why = scenes.annotated.empty() && scenes.task != &restorationTask()
              ? fmt::format("No picture has a {} that can be used.",
                            scenes.task == &detectionTask() ? "box" : "mask")
              : why;
    why += causes;
    return why;
}

Study studyScenes(const Scenes& scenes, const Table& table, const std::vector<uint64_t>& keys,
                  const Reading& reading) {
    Study study{{.samples = table.rows(), .problems = table.notes},
                {.rows = withoutExcluded(table, scenes.annotated, reading), .fewSuffice = true}};
    study.hints.together = {permuted(keys, study.hints.rows)};
    study.hints.identities = permuted(table.contents, study.hints.rows);
    DataSummary& summary = study.summary;
    std::ranges::copy(scenes.notes, std::back_inserter(summary.problems));
    const double scale = scenes.schema.framing.scale;
    summary.found["task"] = scenes.task->name();
    summary.found["scale"] = scale > 0 ? Value(scale) : Value("fit");
    if (scenes.schema.tiles > 1)
        summary.report(Problem::Severity::Note,
                       "The pictures are large for their detail, so they are learnt in crops and predicted "
                       "in tiles, at {:g}% of their size.",
                       100 * scale);
    return study;
}

Schema fitScenes(const Scenes& scenes, InputSchema input, const Rows& training) {
    SceneSchema scene = scenes.schema;
    scene.mirrors = findMirrors(scenes, training);
    if (scenes.mask) scene.labelled = labelledShareOf(scenes, training);
    Shape shape{std::ssize(scene.classes), scenes.shape[1], scenes.shape[2]};
    if (scenes.task == &detectionTask())
        shape = {shape[0] + kBoxValues, shape[1] / kCellSide, shape[2] / kCellSide};
    if (scenes.wanted) {
        shape[0] = scenes.wantedChannels;
        fitWantedLevels(scenes, training, input.kind().channelScaling(), scene);
    }
    return {{std::move(input)}, {.task = scenes.task, .shape = shape, .scene = std::move(scene)}};
}

void encodeScenes(Scenes scenes, const Schema& schema, bool withTarget, const Table& table,
                  const Reading& reading, Samples& samples) {
    scenes.schema = schema.target.scene.value();
    constexpr int64_t kMostShrinking = 16;
    Names tiled, shrunk;
    for (int32_t row = 0; row < samples.count && scenes.schema.framing.scale == 0; ++row) {
        if (scenes.sizes[row][0] > 0 && scenes.workingSize(row) != scenes.tile())
            tiled.push_back(table.keyOf(row));
        if (!reading.isOwn && scenes.schema.framing.usual[0] == 0 &&
            scenes.sizes[row][0] > kMostShrinking * scenes.tile()[0])
            shrunk.push_back(table.keyOf(row));
    }
    if (!tiled.empty())
        samples.notes.push_back(
            {Problem::Severity::Note,
             fmt::format(
                 "Taken in tiles at the scale of the training pictures, as the size is far from theirs: {}.",
                 listed(tiled))});
    if (!shrunk.empty())
        samples.notes.push_back(
            {Problem::Severity::Note,
             fmt::format("Shrunk over {} times, as the training pictures had no one size: {}. For a wider "
                         "view at their magnification, train with data.scale.",
                         kMostShrinking, listed(shrunk))});
    samples.scenes = std::make_shared<const Scenes>(std::move(scenes));
    if (!withTarget) return;
    const Scenes& own = *samples.scenes;
    if (own.annotated.empty())
        throw Error("{}: {}", named(reading.path),
                    whyUnlearnable({.task = own.task, .notes = own.notes}) +
                        (own.schema.classes.empty()
                             ? ""
                             : fmt::format(" The model's classes are {}.", listed(own.schema.classes))));
    std::ranges::copy(own.notes, std::back_inserter(samples.notes));
    samples.merged = own.merged;
    Rows& rows = samples.labelled.emplace(withoutExcluded(table, own.annotated, reading));
    std::erase_if(rows, [&](int32_t row) { return samples.unusable.contains(row); });
    addCrops(samples, schema, rows, reading.spec, reading.onProgress);
}

}  // namespace espalier
