#include "core/project/text_templates.h"

#include <algorithm>

#include "core/project/series_templates.h"
#include "core/project/template_parts.h"

namespace espalier::templates {

namespace {

std::span<const ColumnSchema> textsIn(const DataOutline& data) { return textsOf(data.schema.inputs.front()); }

/// Each appends the layers that read the last one, and puts `number` after their names.
using AppendReader = std::function<void(const TextInput& text, const std::string& number)>;

/// The network has an input for the other columns, which a text takes over if there are none. Returns the end
/// of each text's branch.
Names appendBranches(Project& project, const DataOutline& data, const AppendReader& appendReader,
                     const ColumnSchema* except = nullptr) {
    Names ends;
    for (const ColumnSchema& column : textsIn(data)) {
        if (&column == except) continue;
        const std::string number = ends.empty() ? "" : std::to_string(ends.size() + 1);
        if (project.network.size() > 1 || !data.traits().isAllText) append(project, "text" + number, "input");
        if (data.schema.inputs.front().variables().size() > 1)
            project.network.back().settings["columns"] = column.name;
        appendReader(*column.text, number);
        ends.push_back(project.network.back().name);
    }
    return ends;
}

/// Joins the `ends`, and what two layers make of the columns that `input` gives.
void appendOtherColumns(Project& project, const DataOutline& data, const std::string& input, Names ends) {
    if (!data.traits().isAllText) {
        appendColumnEmbeddings(project, data, input);
        for (const std::string number : {"1", "2"}) {
            append(project, "dense" + number, "dense", {{"units", 128}});
            append(project, "relu" + number, "relu");
        }
        ends.push_back(project.network.back().name);
    }
    if (ends.size() > 1) append(project, "joined", "concat", {}, ends);
}

void appendTokenLayer(Project& project, const TextInput& /*text*/, const std::string& number) {
    append(project, "tokens" + number, "sparse_dense",
           {{"units", 128}, {"dropout", 0.5}, {"initializer", "zeros"}});
    project.network.back().optimizer = Choice{"row_adamax", {}};
}

/// A step's time grows with the length that it is padded to, so only the first words are read.
void appendWords(Project& project, const TextInput& text, const std::string& number) {
    constexpr int64_t kMostSteps = 64;
    append(project, "words" + number, "embedding", {{"units", 32}, {"initializer", "xavier_normal"}});
    project.network.back().optimizer = Choice{"row_adamax", {}};
    if (text.mostWords > kMostSteps) append(project, "first_words" + number, "slice", {{"stop", kMostSteps}});
    append(project, "word_drop" + number, "dropout", {{"rate", 0.2}});
}

struct Plan {
    int64_t steps = 3000, mostEpochs = 20;
    double rate = 0.004, dropout = 0.2;
};

void finishForText(Project& project, const DataOutline& data, const Plan& plan) {
    constexpr int64_t kLeastSteps = 300;
    append(project, "drop", "dropout", {{"rate", plan.dropout}});
    appendHead(project, data);
    const int64_t batch = data.trainingSamples > 50'000 ? 128 : 32;
    const int64_t stepsInAnEpoch = divideUp(data.trainingSamples, batch);
    setTraining(project, data, batch, std::clamp(plan.mostEpochs * stepsInAnEpoch, kLeastSteps, plan.steps),
                4);
    project.training.settings["learning_rate"] = plan.rate;
    if (data.schema.target.classes.empty()) return;
    // Smoothing makes the probabilities too low, and calibration puts them right.
    for (Layer& layer : project.network) {
        if (layer.type == "softmax_cross_entropy") layer.settings["smoothing"] = 0.1;
    }
    project.training.settings["calibrate"] = true;
}

void buildAround(Project& project, const DataOutline& data, const AppendReader& appendReader) {
    const std::string input = project.network.front().name;
    appendOtherColumns(project, data, input, appendBranches(project, data, appendReader));
    finishForText(project, data, {});
}

}  // namespace

void textClassifier(Project& project, const DataOutline& data) {
    buildAround(project, data, std::bind_front(appendTokenLayer, std::ref(project)));
    // A small head would grow sure of itself long before the rare tokens are learnt.
    if (const auto classes = static_cast<double>(data.schema.target.classes.size());
        classes > 0 && classes < 20 && data.traits().isAllText)
        std::ranges::find(project.network, "out", &Layer::name)->settings["rate_factor"] = classes / 20;
}

void textTransformer(Project& project, const DataOutline& data) {
    buildAround(project, data, [&](const TextInput& text, const std::string& number) {
        appendWords(project, text, number);
        append(project, "places" + number, "position_embedding");
        appendEncoderBlock(project, "block" + number + '_', 32);
        append(project, "norm" + number, "layer_norm");
        append(project, "pool" + number, "mean", {{"axis", Integers{0}}});
    });
}

void textRecurrent(Project& project, const DataOutline& data) {
    buildAround(project, data, [&](const TextInput& text, const std::string& number) {
        appendWords(project, text, number);
        append(project, "memory" + number, "gru",
               {{"units", 48}, {"bidirectional", true}, {"sequence", true}});
        append(project, "pool" + number, "reduce_max", {{"axis", Integers{0}}});
    });
}

void detectorOfStrangeTexts(Project& project, const DataOutline& data) {
    const std::string input = project.network.front().name;
    Names scores = appendBranches(project, data, [&](const TextInput&, const std::string& number) {
        append(project, "word_surprise" + number, "word_surprise", {{"rate_factor", 5.0}});
    });
    if (!data.traits().isAllText)
        scores.push_back(append(project, "surprise", "normal_mixture", {{"components", 1}}, {input}));
    if (scores.size() > 1) append(project, "score", "add", {}, scores);
    finishForAnomalies(project, data);
}

void appendHeadForText(Project& project, const DataOutline& data) {
    const auto read = std::ranges::find_if(
        textsIn(data), [](const ColumnSchema& column) { return column.text->hasPieces(); });
    if (read == textsIn(data).end())
        throw Error("a pretrained network for text needs a column of text among the inputs.");
    const bool isAlone = data.schema.inputs.front().variables().size() == 1;
    if (!isAlone) project.network.front().settings["columns"] = read->name;
    if (data.schema.target.isAnomaly()) return appendDensityOfFeatures(project, data);
    append(project, "head_norm", "layer_norm");
    append(project, "head_drop", "dropout", {{"rate", 0.1}});
    append(project, "hidden", "dense", {{"units", 1024}});
    Names ends{append(project, "hidden_relu", "relu")};
    std::ranges::copy(
        appendBranches(project, data, std::bind_front(appendTokenLayer, std::ref(project)), &*read),
        std::back_inserter(ends));
    const std::string others = data.traits().isAllText ? "" : append(project, "others", "input");
    appendOtherColumns(project, data, others, ends);
    finishForText(project, data, {.steps = 7000, .mostEpochs = 30, .rate = 0.001, .dropout = 0.4});
}

}  // namespace espalier::templates
