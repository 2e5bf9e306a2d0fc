#include "core/model/scene_prediction_files.h"

#include <map>
#include <set>

#include "core/data/data_files.h"
#include "core/data/images/picture_png.h"
#include "core/data/io/files.h"
#include "core/data/scenes/mask_file.h"
#include "core/data/table/values/cells.h"
#include "core/model/scene_prediction.h"
#include "core/tasks/scene_figures.h"

namespace espalier {
namespace {

class SceneWriter {
public:
    /// With no folder, it only makes the tables.
    SceneWriter(const PredictionJob& job, Path folder)
        : job_(job),
          samples_(job.samples),
          target_(job.model.schema.target),
          scene_(target_.scene.value()),
          folder_(std::move(folder)),
          stems_(stemsFor(samples_)),
          lines_(samples_.count),
          boxLines_(samples_.count) {}

    /// The names and the texts of the tables, with the main one first.
    std::vector<std::pair<std::string, std::string>> run() {
        Rows rows = allRows(samples_.count);
        std::erase_if(rows, [&](int32_t row) { return samples_.unusable.contains(row); });
        predictScenes(
            job_.model, samples_, rows, job_.device,
            [&](size_t index, const ScenePrediction& prediction) { take(rows[index], prediction); },
            job_.onProgress);
        if (target_.task != &detectionTask())
            return {{scene_.classes.empty() ? "pictures.csv" : "areas.csv", tableOfPictures()}};
        return {{"boxes.csv", fmt::format("file,prediction,score,left,top,right,bottom{}\n{}", flagHeading(),
                                          fmt::join(boxLines_, ""))},
                {"counts.csv", tableOfPictures()}};
    }

private:
    std::string fileCell(int32_t row) const {
        return samples_.files ? csvText(samples_.ids.front()[row]) : std::to_string(row);
    }
    const char* flagHeading() const { return target_.calibration.familiarity ? ",unfamiliar" : ""; }

    void take(int32_t row, const ScenePrediction& prediction) {
        const char* flag = !target_.calibration.familiarity ? "" : prediction.isUnfamiliar ? ",1" : ",0";
        std::string& line = lines_[row];
        if (!folder_.empty() && target_.task != &detectionTask()) {
            const Array& picture = prediction.picture;
            const bool isArray = scene_.classes.empty() &&
                                 (scene_.bits == 32 || (picture.shape[0] != 1 && picture.shape[0] != 3));
            const std::string name = stems_[row] + (isArray ? ".npy" : ".png");
            writeFile(folder_ / name, isArray                  ? npyBytes(picture)
                                      : scene_.classes.empty() ? picturePng(picture, scene_.bits)
                                                               : maskPng(prediction.mask, scene_.coding));
            line += ',' + csvText(name);
        }
        if (target_.task == &segmentationTask()) {
            for (const auto& [area, objects] : extentsOf(prediction.mask, target_.width()))
                line += fmt::format(",{},{}", area, objects);
        }
        for (int32_t label = 0; target_.task == &detectionTask() && label < std::ssize(scene_.classes);
             ++label)
            line += fmt::format(",{}", std::ranges::count(prediction.boxes, label, &BoundingBox::label));
        line += flag;
        for (const BoundingBox& box : prediction.boxes)
            boxLines_[row] += fmt::format("{},{},{},{:.2f},{:.2f},{:.2f},{:.2f}{}\n", fileCell(row),
                                          csvText(scene_.classes[box.label]), box.score, box.left, box.top,
                                          box.right, box.bottom, flag);
    }

    std::string tableOfPictures() const {
        std::string text = folder_.empty() || target_.task == &detectionTask() ? "file" : "file,output";
        int64_t cells = std::ranges::count(text, ',') + (target_.calibration.familiarity ? 1 : 0);
        for (const std::string& name : scene_.classes) {
            for (const char* figure : target_.task == &segmentationTask() ? std::vector{"area_", "count_"}
                                                                          : std::vector{"count_"}) {
                text += ',' + csvText(figure + name);
                ++cells;
            }
        }
        text += fmt::format("{}{}\n", flagHeading(), samples_.unusable.empty() ? "" : ",problem");
        for (int32_t row = 0; row < samples_.count; ++row) {
            const auto problem = samples_.unusable.find(row);
            text +=
                fileCell(row) +
                (problem != samples_.unusable.end() ? std::string(cells + 1, ',') + csvText(problem->second)
                                                    : lines_[row] + (samples_.unusable.empty() ? "" : ",")) +
                '\n';
        }
        return text;
    }

    const PredictionJob& job_;
    const Samples& samples_;
    const TargetSchema& target_;
    const SceneSchema& scene_;
    Path folder_;
    /// By row.
    Names stems_, lines_, boxLines_;
};

}  // namespace

std::string sceneTable(const PredictionJob& job) {
    if (job.model.schema.target.task == &restorationTask())
        throw Error("restored pictures need a folder to go to (-o FOLDER).");
    return SceneWriter(job, {}).run().front().second;
}

void checkSceneFolder(const PredictionJob& job, const Path& folder, bool replace) {
    namespace fs = std::filesystem;
    if (!fs::exists(folder)) return;
    if (!fs::is_directory(folder)) throw Error("{} is a file. Give a folder.", named(folder));
    if (fs::is_empty(folder)) return;
    const DataSpec& data = job.model.project.data;
    std::set<Path> taken{data.annotations, data.annotations / "masks"};
    for (const Path& file : job.samples.files ? *job.samples.files : std::vector<Path>())
        taken.insert(file.parent_path());
    std::error_code ignored;
    for (const Path& path : {data.path, data.testPath}) {
        for (const Path& file : fs::exists(path, ignored) ? filesOfData(data, path) : std::vector<Path>())
            taken.insert((path.parent_path() / file).parent_path());
    }
    if (std::ranges::any_of(taken, [&](const Path& other) { return fs::equivalent(folder, other, ignored); }))
        throw Error("{} belongs to the data, and is never written to. Choose another folder.", named(folder));
    if (!replace)
        throw Error(
            "{} holds files already. Choose another folder, or ask for them to be replaced (--force).",
            named(folder));
}

Names saveScenes(const PredictionJob& job, const Path& folder) {
    makeFolder(folder);
    Names names;
    for (const auto& [name, text] : SceneWriter(job, folder).run())
        writeFile(folder / names.emplace_back(name), text);
    return names;
}

Names stemsFor(const Samples& samples) {
    Names stems(samples.count);
    std::map<std::string, int> counts;
    for (int32_t row = 0; row < samples.count; ++row)
        ++counts[stems[row] =
                     samples.files ? Path(samples.ids.front()[row]).stem().string() : std::to_string(row)];
    std::set<std::string> taken;
    for (int32_t row = 0; row < samples.count; ++row) {
        std::string& stem = stems[row];
        if (counts[stem] > 1) stem = Path(samples.ids.front()[row]).replace_extension().string();
        std::ranges::replace(stem, '/', '_');
        while (!taken.insert(stem).second) stem += '+';
    }
    return stems;
}

}  // namespace espalier
