// int8: the C beside the reference backend, and what the export reports and refuses.
#include "core/analysis/outcomes.h"
#include "core/analysis/some_rows.h"
#include "core/embedded/budget.h"
#include "core/embedded/c_block.h"
#include "core/embedded/c_network.h"
#include "core/exchange/int8_model.h"
#include "core/graph/integers.h"
#include "core/project/network/expansion.h"
#include "core/runtime/reference_backend.h"
#include "core/runtime/rewriting.h"
#include "core/train/run_folder.h"
#include "tests/support/discs.h"
#include "tests/support/shell.h"
#include "tests/support/whistles.h"

namespace espalier::test {
namespace {

constexpr const char* kMobileLayers = R"([{"name": "x", "type": "input"},
  {"name": "stem", "type": "conv2d", "filters": 12, "stride": 2, "padding": "same"}, {"name": "swish", "type": "hard_swish"},
  {"name": "depth", "type": "conv2d", "filters": 12, "groups": 12, "padding": "same"}, {"name": "norm", "type": "batch_norm"},
  {"name": "gelu", "type": "gelu"}, {"name": "squeeze", "type": "global_avg_pool2d"}, {"name": "excite", "type": "dense", "units": 12},
  {"name": "gate", "type": "sigmoid"}, {"name": "gates", "type": "reshape", "shape": [12, 1, 1]},
  {"name": "gated", "type": "multiply", "from": ["gelu", "gates"]}, {"name": "both", "type": "concat", "from": ["gated", "swish"]},
  {"name": "grouped", "type": "conv2d", "filters": 8, "groups": 2, "dilation": 2, "padding": "same"}, {"name": "tanh", "type": "tanh"},
  {"name": "most", "type": "max_pool2d", "size": 3, "stride": 1, "padding": "same"}, {"name": "mean", "type": "avg_pool2d"},
  {"name": "flat", "type": "flatten"}, {"name": "out", "type": "dense", "units": "auto"}, {"name": "loss", "type": "softmax_cross_entropy"}])";

void replaceLayers(const WholeJob& job, const char* layers) {
    Json project = Json::parse(bytesOf(job / "p.espalier"));
    project["network"] = Json::parse(layers);
    job.write("p.espalier", project.dump());
}

std::string dataFor(const WholeJob& job, const std::string& name) {
    if (name == "mlp" || name == "tabular" || name == "linear") return "plants.csv";
    if (name == "keyword_spotter" || name == "sound_cnn") return writeWhistles(job, "set", 24);
    if (name == "unet" || name == "detector")
        return writeDiscs(job, "set", 10, name == "unet" ? &segmentationTask() : &detectionTask());
    if (name != "residual_1d" && name != "gesture_spotter") return writeStripes(job);
    std::string table = "take,a,b,kind\n";
    for (int take = 0; take < 24; ++take) {
        for (int step = 0; step < 20 + take; ++step)
            table += fmt::format("t{},{:.3f},{:.3f},k{}\n", take, std::sin(step * (1 + take % 2) * 0.3),
                                 std::cos(step + take), take % 2);
    }
    return job.write("moves.csv", table).string() + " --recording take";
}

std::vector<float> valuesOfFeed(const Samples& samples, const std::string& feed, int32_t row) {
    std::vector<float> values(samples.field(feed).width);
    samples.field(feed).read(row, values);
    return values;
}

/// It writes a node, an index and a level for each 8-bit value, and a node of -1 after each sample.
std::string watchingProgram(const CNetwork& network, const Model& model, const Samples& samples,
                            const Rows& rows) {
    std::string pointers, calls;
    const Graph& graph = *network.bound().graph;
    for (const int32_t row : rows) {
        for (NodeId id = 0; id < graph.size(); ++id) {
            const auto* fed = graph[id].as<op::Input>();
            if (fed == nullptr) continue;
            const std::string name = network.feeds().at(fed->name).name;
            const char* type = traitsOf(graph[id].type).cName;
            if (row == rows.front()) pointers += fmt::format("static const {} *{};\n", type, name);
            calls += fmt::format("{{ static const {} values[] = {{", type);
            for (const float value : valuesOfFeed(samples, fed->name, row)) calls += cNumber(value) + ',';
            calls += fmt::format("}}; {} = values; }}\n", name);
        }
        calls += "run_network(); watch(-1, 0, 0);\n";
    }
    return fmt::format(
        R"c(#include <math.h>
#include <stdint.h>
#include <stdio.h>
static FILE *file;
static void watch(int32_t node, int32_t index, int32_t level) {{ const int32_t all[] = {{node, index, level}}; fwrite(all, 4, 3, file); }}
#define ESPALIER_WATCH watch
{}{}
int main(void) {{ file = fopen("watched", "wb"); {} return fclose(file); }}
)c",
        pointers, network.source(model.weights, Names(expandBlocks(model.project).layers.size())), calls);
}

/// It also gives each node's levels. Where floats are rounded, it goes on from the levels that it is given,
/// since a last bit of a logarithm may differ between libraries.
Program oracleOf(const Program& bound, const Staging& staging) {
    std::map<std::string, NodeId> watched;
    Graph* made = nullptr;
    Program oracle = rewritten(bound, [&](NodeId id, const Node& node, const Rewritten& done) {
        const auto* op = node.as<op::Composite>();
        if (op == nullptr) return Tensor();
        const std::vector<Tensor> x = permuted(done, node.inputs);
        if (op->kind == CompositeKind::Dequantise) return dequantise(x[0], x[1], x[2]);
        const Tensor levels = (op->kind == CompositeKind::Quantise ? quantise : rescale)(x[0], x[1], x[2]);
        watched[std::to_string(id)] = levels.id;
        made = levels.graph;
        if (op->kind == CompositeKind::Rescale || staging.nodes[id].tableIndex != kNoNode) return levels;
        const Tensor given = input(*made, std::to_string(id), node.shape);
        return select(map(Function::IsFinite, {given}), given, levels);
    });
    for (const auto& [name, id] : watched) oracle.outputs[name] = oracle.graph->tensor(id);
    return oracle;
}

/// Says what differs.
std::string compareWithOracle(const CNetwork& network, const Model& model, const Samples& samples,
                              const Rows& rows, const std::string& bytes) {
    const Staging staging(network.bound());
    const Program oracle = oracleOf(network.bound(), staging);
    ReferenceBackend<double> backend;
    for (const auto& [name, spec] : oracle.states) backend.write(name, model.weights.at(name));
    const std::unique_ptr<Executable> executable = backend.compile(oracle, 1);
    std::vector<std::array<int32_t, 3>> records(bytes.size() / 12);
    std::memcpy(records.data(), bytes.data(), bytes.size());
    int64_t rounded = 0, offByOne = 0;
    auto next = records.begin();
    for (const int32_t row : rows) {
        std::map<std::string, std::map<int32_t, int32_t>> seen;
        for (; next != records.end() && next->front() >= 0; ++next)
            seen[std::to_string(next->front())][(*next)[1]] = next->back();
        if (next++ == records.end() || seen.empty()) return "the C did not get to the end";
        for (const auto& [name, feed] : network.feeds()) {
            const std::vector<float> values = valuesOfFeed(samples, name, row);
            std::ranges::copy_n(values.begin(), std::ssize(executable->realInput(name)),
                                executable->realInput(name).begin());
            std::ranges::copy_n(values.begin(), std::ssize(executable->indexInput(name)),
                                executable->indexInput(name).begin());
        }
        std::set<std::string> areOfFloats;
        for (const auto& [name, tensor] : oracle.outputs) {
            const std::span given = executable->realInput(name);
            if (given.empty()) continue;
            areOfFloats.insert(name);
            std::ranges::fill(given, NAN);
            for (const auto& [index, level] : seen[name]) given[index] = static_cast<float>(level);
        }
        executable->run();
        for (const auto& [name, levels] : seen) {
            const std::vector<float> expected = executable->output(name).values;
            for (const auto& [index, level] : levels) {
                const int32_t difference = std::abs(level - static_cast<int32_t>(expected.at(index)));
                if (difference > (areOfFloats.contains(name) ? 1 : 0))
                    return fmt::format("node {} has {} for {} at {}", name, level, expected[index], index);
                rounded += areOfFloats.contains(name) ? 1 : 0;
                offByOne += difference;
            }
        }
    }
    return offByOne > 1 + rounded / 1000
               ? fmt::format("{} of {} floats are rounded otherwise", offByOne, rounded)
               : "";
}

std::string outputOfFailure(const Scratch& folder, const QString& command) {
    QProcess process;
    process.setWorkingDirectory(QString::fromStdString(folder / ""));
    process.setProcessChannelMode(QProcess::MergedChannels);
    process.startCommand(command);
    const bool succeeds = process.waitForFinished(120'000) && process.exitStatus() == QProcess::NormalExit &&
                          process.exitCode() == 0;
    return succeeds ? "" : (command + ": " + process.readAll()).toStdString();
}

}  // namespace

class Int8Test : public QObject {
    Q_OBJECT
private slots:
    void theCGivesTheOraclesIntegers_data() {
        QTest::addColumn<QString>("name");
        for (const char* name : {"cnn", "tiny_cnn", "residual_cnn", "deep_cnn", "mobile", "mlp", "tabular",
                                 "linear", "autoencoder", "transformer", "residual_1d", "gesture_spotter",
                                 "keyword_spotter", "sound_cnn", "unet", "detector"})
            QTest::newRow(name) << name;
    }

    void theCGivesTheOraclesIntegers() {
        QFETCH(const QString, name);
        const WholeJob job;
        job.must(QString("new %1 -o p.espalier --force --template %2")
                     .arg(QString::fromStdString(dataFor(job, name.toStdString())),
                          name == "mobile" ? "cnn" : name));
        if (name == "mobile") replaceLayers(job, kMobileLayers);
        job.must("train p.espalier -o run --set training.epochs=2 --set training.draws=1");
        const Checkpoint checkpoint = loadCheckpoint(checkpointPath(job / "run", Which::Best));
        const Dataset dataset = loadDataset(checkpoint.model.project.data);
        const auto [model, report] = inInt8(checkpoint.model, dataset, {Names()});
        if (name == "mobile" || name.endsWith("_1d") || (name.endsWith("cnn") && name != "sound_cnn"))
            QCOMPARE(report.floatLayers, Names());

        const CNetwork network(model.rewritten(programForBoards(model.project, model.schema)));
        const Rows rows = someTrainingRows(dataset.binding.split, 3);
        job.write("watch.c", watchingProgram(network, model, dataset.samples, rows));
        std::vector<QStringList> ways{
            {"cc -std=c99 -O1 -fsanitize=undefined -fno-sanitize-recover=all watch.c -o watch -lm",
             QString::fromStdString(job / "watch")}};
        // ./dev boards installs these.
        if (qEnvironmentVariableIsSet("ESPALIER_BOARD"))
            ways.push_back({"arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -O2 -specs=rdimon.specs "
                            "-Wl,--section-start=.vectors=0 watch.c \"" ESPALIER_SOURCE
                            "/tests/support/board_start.c\" -o watch.elf -lm",
                            "qemu-system-arm -M mps2-an386 -nographic -semihosting -kernel watch.elf"});
        for (const QStringList& commands : ways) {
            std::filesystem::remove(job / "watched");
            for (const QString& command : commands) VERIFY_SOUND(outputOfFailure(job, command));
            VERIFY_SOUND(compareWithOracle(network, model, dataset.samples, rows, bytesOf(job / "watched")));
        }
    }

    void aSumThatCouldOverflowStaysInFloats() {
        constexpr int64_t kInputs = 70'000;
        Program program;
        program.graph->setLayer(0);
        const Tensor weight =
            program.declare("w", {.shape = {1, kInputs}, .role = StateSpec::Role::Parameter});
        program.outputs["y"] = linear(input(*program.graph, "x", {kBatch, kInputs}), weight, {});
        NamedArrays weights{{"w", {{1, kInputs}, std::vector<float>(kInputs, 1)}}};
        QVERIFY(quantised(program, weights, {}).overflowing == std::set{0});
        QVERIFY(quantised(program, weights, {}).products.empty());
        weights["w"].values.front() = 2;
        QVERIFY(quantised(program, weights, {}).overflowing.empty());
    }

    void theExportReportsAndKeepsLayersInFloats() {
        WholeJob job;
        job.train(QString::fromStdString(writeStripes(job)) +
                  " --template cnn --set training.epochs=8 --set training.flash=16");
        const Json floats = job.must("export run -o f.c --json").json(),
                   all = job.must("export run -o q.c --precision int8 --json").json(),
                   kept = job.must("export run -o k.c --precision int8 --floats hidden --json").json();
        QCOMPARE(all["float_score"].get<double>(), job.evaluate("--validation")["accuracy"].get<double>());
        QCOMPARE(all["int8_score"].get<double>(), 1);
        QCOMPARE_LT(3 * all["flash"].get<int>(), floats["flash"].get<int>());
        QCOMPARE_GT(kept["flash"].get<int>(), all["flash"].get<int>() + 3 * 250 * 128);
        QCOMPARE(kept["float_layers"][0].get<std::string>(), "hidden");
        VERIFY_SOUND(lacks(job.must("check p.espalier").error, {"over the budget", "Shrink \"hidden\""}));
        VERIFY_SOUND(
            job.refuses("export run -o n.c --precision int8 --floats nowhere", {"no layer \"nowhere\""}));
        VERIFY_SOUND(job.refuses("export run -o n.py --precision int8", {"ONNX or C"}));
    }

    void alarmsAndIntervalsKeepTheirRates() {
        WholeJob job;
        RandomSequence random(1);
        std::string log = "time,a,b\n";
        for (int row = 0; row < 1200; ++row)
            log += fmt::format(
                "{},{:.4f},{:.4f}\n", QDate(2020, 1, 1).addDays(row).toString(Qt::ISODate).toStdString(),
                std::sin(row * 0.1) + 0.01 * random.normal(), std::cos(row * 0.1) + 0.01 * random.normal());
        job.write("log.csv", log);
        const auto outputsOfTwin = [&](size_t output) {
            const Model model = loadCheckpoint(checkpointPath(job / "run", Which::Best)).model;
            const Dataset dataset = loadDataset(model.project.data);
            const Samples rows = copyOf(dataset.samples, dataset.binding.split.validation);
            const Model twin = inInt8(model, dataset, {Names()}).model;
            const Outcomes outcomes = outcomesOf(twin, dataset.samples, dataset.binding.split.validation, {});
            return std::tuple(predictExactly(model, rows, {}).others[output].values,
                              predictExactly(twin, rows, {}).others[output].values, outcomes);
        };
        job.train("log.csv --task anomaly");
        const auto [inFloats, inIntegers, unused] = outputsOfTwin(0);
        QCOMPARE_LE(std::ranges::count(inIntegers, 1), std::ranges::count(inFloats, 1) + 1);

        std::string table = "a,y\n";
        for (int row = 0; row < 2000; ++row)
            table += fmt::format("{:.4f},{:.4f}\n", row * 0.37 - 100 * std::floor(row * 0.0037),
                                 row * 0.37 - 100 * std::floor(row * 0.0037) + 0.01 * random.normal());
        job.write("line.csv", table);
        std::filesystem::remove_all(job / "run");
        job.train("line.csv --template linear --window 0");
        const Outcomes outcomes = std::get<2>(outputsOfTwin(0));
        size_t held = 0;
        for (size_t row = 0; row < outcomes.truth.size(); ++row)
            held +=
                outcomes.low[row] <= outcomes.truth[row] && outcomes.truth[row] <= outcomes.high[row] ? 1 : 0;
        QCOMPARE_GT(100 * held, 88 * outcomes.truth.size());
    }

    void trainingCanSimulateTheRounding() {
        WholeJob job;
        job.train(QString::fromStdString(writeStripes(job)) +
                  " --template cnn --set training.epochs=8 --set training.simulate_int8=true");
        QCOMPARE(job.evaluate()["accuracy"].get<double>(), 1);
        job.must("train p.espalier -o plain --set training.simulate_int8=false");
        QVERIFY(loadCheckpoint(checkpointPath(job / "run", Which::Last)).model.weights !=
                loadCheckpoint(checkpointPath(job / "plain", Which::Last)).model.weights);
    }

    void improveStaysWithinTheBudget() {
        const WholeJob job;
        job.must("new plants.csv -o p.espalier --force --template mlp --set training.flash=14 --set "
                 "training.epochs=3");
        VERIFY_SOUND(lacks(job.must("check p.espalier").error, {"over the budget"}));
        job.must("sweep p.espalier -o search --seconds 2");
        QCOMPARE(job.must("check search/best.espalier").error.find("over the budget"), std::string::npos);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(Int8Test)
#include "int8_test.moc"
