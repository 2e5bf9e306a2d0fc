// Each template fits itself to data of its kind, and learns it.
#include "core/project/templates.h"

#include <cmath>

#include "core/base/random.h"
#include "core/data/new_project.h"
#include "core/project/network/lowering.h"
#include "core/train/trainer.h"
#include "tests/support/support.h"

namespace espalier::test {
namespace {

/// Five words of any kind, and one that gives the class away.
std::string wordsLibsvm() {
    RandomSequence random(4);
    std::string text;
    for (int row = 0; row < 600; ++row) {
        text += fmt::format("{} {}:1", row % 3, row % 12);
        for (int word = 1; word <= 5; ++word)
            text += fmt::format(" {}:0.5", int64_t{20} * word + random.below(20));
        text += '\n';
    }
    return text;
}

/// Whoever has the queen wins. The targets are about 0.06 and 0.94.
std::string chessText() {
    RandomSequence random(5);
    const auto rankWith = [&](char piece) {
        std::string rank(8, '1');
        rank[random.below(8)] = piece;
        return rank;
    };
    std::string text;
    for (int row = 0; row < 3000; ++row) {
        const bool white = random.below(2) == 0;
        text += fmt::format("{}/{}/8/{}/8/8/{}/{} {} - - 0 1 | {}\n", rankWith('k'), rankWith('p'),
                            rankWith(white ? 'Q' : 'q'), rankWith('P'), rankWith('K'),
                            random.below(2) == 0 ? 'w' : 'b', white ? "1000 | 1.0" : "-1000 | 0.0");
    }
    return text;
}

/// Sixteen readings of a wave of one of three lengths.
std::string wavesCsv() {
    RandomSequence random(3);
    std::string text;
    for (int column = 0; column < 16; ++column) text += fmt::format("t{},", column);
    text += "wave\n";
    for (int row = 0; row < 300; ++row) {
        const double phase = random.uniform();
        for (int column = 0; column < 16; ++column)
            text += fmt::format("{:.4f},",
                                std::sin(0.4 * (1 + row % 3) * column + phase) + 0.05 * random.normal());
        text += fmt::format("length {}\n", row % 3);
    }
    return text;
}

std::string tidesCsv() {
    RandomSequence random(6);
    std::string text = "level\n";
    for (int row = 0; row < 600; ++row)
        text += fmt::format("{:.3f}\n", std::sin(row * 0.5) + 0.05 * random.normal());
    return text;
}

}  // namespace

class TemplatesTest : public QObject {
    Q_OBJECT
private slots:
    void halvesTheLossOfAConstant_data() {
        QTest::addColumn<QString>("type");
        // Those for scenes, recordings, sounds, texts and anomalies are trained with their tasks.
        const Names elsewhere{
            "unet",          "detector",        "residual_1d",     "recurrent", "anomaly_detector",
            "sound_cnn",     "keyword_spotter", "gesture_spotter", "text",      "text_transformer",
            "text_recurrent"};
        for (const Template& chosen : templateCatalogue()) {
            if (std::ranges::count(elsewhere, chosen.type) == 0)
                QTest::newRow(chosen.type.c_str()) << chosen.type.c_str();
        }
    }

    void halvesTheLossOfAConstant() {
        QFETCH(QString, type);
        const Scratch scratch;
        const bool images =
            type == "cnn" || type == "deep_cnn" || type == "tiny_cnn" || type.startsWith("res");
        DataSpec spec = dataAt(images ? writeStripes(scratch, 300)
                                      : scratch.write("data.txt", type == "nnue"              ? chessText()
                                                                  : type.startsWith("sparse") ? wordsLibsvm()
                                                                  : type == "forecaster"      ? tidesCsv()
                                                                                              : wavesCsv()),
                               type.toStdString());
        if (type == "forecaster") spec.settings["window"] = 12;
        const auto dataset = std::make_shared<Dataset>(loadDataset(spec));
        Project project = suggestProject(spec, *dataset, type.toStdString());
        project.training.settings["epochs"] = images ? 4 : 12;
        Trainer trainer(project, dataset, scratch / "run", {});
        while (!trainer.finished()) trainer.advance();
        // Three classes of one size, inputs of variance 1, or targets of variance 0.1 at the least.
        const double constant = !trainer.schema().target.classes.empty() ? std::log(3.0)
                                : type == "nnue"                         ? 0.1
                                                                         : 1;
        QCOMPARE_LT(trainer.progress().bestScore().loss, constant / 2);
        QCOMPARE_LT(scoreOnTestSet(loadCheckpoint(scratch / "run/best.h5"), {}).loss, constant / 2);
    }

    void resnet18HasThePublishedNumberOfParameters() {
        Schema schema = schemaFor({3, 224, 224});
        schema.target = TargetSchema::ofClasses(Names(1000));
        Project project;
        applyTemplate(project, {schema, 1000}, "resnet18");
        int64_t parameters = 0;
        for (const LoweredLayer& layer : lowerNetwork(project, schema, Mode::Inference).layers)
            parameters += layer.parameters;
        QCOMPARE(parameters, 11'689'512);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(TemplatesTest)
#include "templates_test.moc"
