// pretrained and labels, and explain for pictures.
#include <QBuffer>

#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "app/cli/progress_line.h"
#include "core/analysis/activation_maps.h"
#include "core/analysis/feature_map.h"
#include "core/data/images/sample_picture.h"
#include "core/data/io/files.h"
#include "core/data/io/writing.h"
#include "core/data/table/values/cells.h"
#include "core/model/scene_prediction_files.h"
#include "core/pretrained/download.h"
#include "core/train/moving.h"
#include "core/train/picture_study.h"

namespace espalier::cli {
namespace {

void downloadAloud(const PretrainedNetwork& network) {
    if (isDownloaded(network)) return;
    printAside(fmt::format("Downloading {} ({}) from {}\nLicence: {}\n", network.title, network.sizeText(),
                           addressOf(network), network.licence));
    download(network, ProgressLine("Downloading").callback());
}

/// With too few labels to train on, they can still be given suggestions.
std::pair<ProjectPictures, Rows> picturesAndExcluded(const DataSpec& spec) {
    std::shared_ptr<const Dataset> dataset;
    DataSummary summary;
    try {
        dataset =
            std::make_shared<const Dataset>(loadDataset(spec, ProgressLine("Reading the data").callback()));
        summary = dataset->summary;
    } catch (const UnusableData& unusable) {
        if (!unusable.summary.pictures) throw;
        summary = unusable.summary;
    }
    const std::optional<ProjectPictures> pictures = ProjectPictures::of(dataset, summary);
    if (!pictures || !pictures->takesClasses())
        throw Error("labels can be reviewed only for pictures that have one class each.");
    return {*pictures, summary.excludedRows};
}

}  // namespace

PretrainedStart pretrainedStartFor(const std::string& nameOrFile, const DataSpec& data) {
    if (endingOf(nameOrFile).empty() && !std::filesystem::is_regular_file(nameOrFile)) {
        const PretrainedNetwork network = pretrainedNetwork(nameOrFile);
        requireSuited(network, data);
        downloadAloud(network);
        return {network};
    }
    const std::optional<PretrainedStart> start = pretrainedStartFrom(nameOrFile);
    if (!start)
        throw Error("the tensors in {} are those of no network that Espalier knows. List those with: "
                    "espalier-cli pretrained",
                    named(nameOrFile));
    printProblems({{Problem::Severity::Note,
                    fmt::format("{} holds {}{}.", named(nameOrFile), start->network.title,
                                start->file.empty() ? ""
                                                    : ", with other weights than the published ones. The "
                                                      "project reads it at each run, so keep it there")}});
    return *start;
}

int pretrained(const PretrainedArguments& arguments) {
    const std::vector<PretrainedNetwork> networks =
        arguments.name.empty() ? pretrainedCatalogue() : std::vector{pretrainedNetwork(arguments.name)};
    if (!arguments.name.empty()) downloadAloud(networks.front());
    Json list = Json::array();
    TextRows table{{"name", "size", "downloaded", "licence"}};
    for (const PretrainedNetwork& network : networks) {
        const bool isThere = isDownloaded(network);
        list.push_back({{"name", network.type},
                        {"title", network.title},
                        {"bytes", network.weights.bytes},
                        {"licence", network.licence},
                        {"downloaded", isThere},
                        {"url", addressOf(network)},
                        {"file", storedPath(cachedFileOf(network))}});
        table.push_back({network.type, network.sizeText(), isThere ? "yes" : "no", network.licence});
    }
    printResult(arguments, {{"pretrained", list}}, aligned(table));
    return 0;
}

int labels(const LabelsArguments& arguments) {
    const Project project = openProject(arguments.project, arguments.overrides);
    if (!arguments.output.empty() && endingOf(arguments.output) != ".csv")
        throw Error("{} must end with \".csv\".", named(arguments.output));
    checkOutput(arguments.output, arguments.force, project.data, {arguments.project});
    const auto [pictures, excluded] = picturesAndExcluded(project.data);
    std::optional<Model> trained;
    if (!arguments.run.empty())
        trained = loadCheckpoint(checkpointPath(arguments.run, Which::Best), Tensors::WeightsOnly).model;
    const PictureFeatures features =
        featuresOfPictures(project, trained ? &*trained : nullptr, pictures, arguments.device,
                           ProgressLine("Comparing the pictures").callback());
    if (features.arePixels)
        printProblems({{Problem::Severity::Warning,
                        "The pictures were compared by their pixels, which says little. Give a trained run "
                        "(--run), or start from a pretrained network."}});
    const std::vector<LabelOpinion> opinions = features.opinions(pictures, project.data, excluded);
    const Numbers strangeness = mapOf(features.values).strangeness;
    const Names classes = pictures.classesUnder(project.data);

    Rows order = likelyWrongFirst(opinions);
    std::ranges::copy(leastSureFirst(opinions), std::back_inserter(order));
    const std::set leftOut(excluded.begin(), excluded.end());
    Json list = Json::array();
    std::string csv = "file,label,p_label,suggestion,p_suggestion,strangeness\n";
    const auto cell = [](double value) { return std::isnan(value) ? "" : fmt::format("{:.4g}", value); };
    for (const int32_t index : order) {
        const int32_t row = features.rows[index];
        if (leftOut.contains(row)) continue;
        const auto [code, chance, chanceOfLabel] = opinions[index];
        const std::string label = pictures.labelOf(row, project.data),
                          suggestion = code < 0 ? "" : classes[code];
        list.push_back({{"file", pictures.keyOf(row)},
                        {"label", label},
                        {"p_label", chanceOfLabel},
                        {"suggestion", suggestion},
                        {"p_suggestion", chance},
                        {"strangeness", strangeness[index]}});
        csv += fmt::format("{},{},{},{},{},{}\n", csvText(pictures.keyOf(row)), csvText(label),
                           cell(chanceOfLabel), csvText(suggestion), cell(chance), cell(strangeness[index]));
    }
    if (!arguments.output.empty()) writeFile(arguments.output, csv);
    printResult(arguments, {{"features", features.origin}, {"pictures", list}},
                arguments.output.empty() ? csv : fmt::format("Wrote {}.\n", named(arguments.output)));
    return 0;
}

int explainPictures(const ExplainArguments& arguments, const Model& model) {
    constexpr int64_t kLongestSide = 1600;
    if (model.schema.target.scene)
        throw Error("a model for {} shows by itself where it looks. Use predict.",
                    model.schema.task().name());
    if (arguments.rows.empty() || arguments.output.empty() || !arguments.of.empty())
        throw Error("a model of pictures is explained by a map over each, for its own answer: espalier-cli "
                    "explain RUN --rows PICTURES -o FOLDER");
    checkOutput(arguments.output, arguments.force, model.project.data, {arguments.rows});
    const Samples samples = loadSamples(model.project.data, model.schema, arguments.rows, false,
                                        ProgressLine("Reading the data").callback());
    printProblems(samples.notes);
    Rows rows = allRows(samples.count);
    std::erase_if(rows, [&](int32_t row) { return samples.unusable.contains(row); });
    if (rows.empty()) throw Error("no picture in {} can be read.", named(arguments.rows));
    const std::vector<Array> maps =
        activationMaps(model, samples, rows, arguments.device, ProgressLine("Mapping").callback());
    makeFolder(arguments.output);
    const Names stems = stemsFor(samples);
    for (size_t index = 0; index < rows.size(); ++index) {
        QImage picture = originalPicture(fileOf(samples, rows[index]), kLongestSide);
        if (picture.isNull()) picture = pictureOf(samples, model.schema.inputs.front(), rows[index]);
        QBuffer png;
        withHeatMap(picture, maps[index]).save(&png, "PNG");
        writeFile(Path(arguments.output) / (stems[rows[index]] + ".png"), png.data().toStdString());
    }
    printResult(arguments, {{"folder", arguments.output}, {"samples", rows.size()}},
                fmt::format("Wrote {} to {}.\n", counted(std::ssize(rows), "map"), named(arguments.output)));
    return 0;
}

}  // namespace espalier::cli
