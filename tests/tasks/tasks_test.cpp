// Each task learns, is judged, predicts and exports through the command line. A task needs one row here.
#include "core/base/random.h"
#include "core/cpu/cpu_backend.h"
#include "core/samples/random_samples.h"
#include "core/steps/stepper.h"
#include "tests/support/shell.h"

namespace espalier::test {
namespace {

struct TaskRow {
    const char* task;
    /// The target's cell, for a signal from -1 to 1 and a standard normal noise.
    std::string (*cell)(double signal, double noise);
};

constexpr auto kTaskRows = std::to_array<TaskRow>({
    {"classification",
     [](double signal, double noise) -> std::string { return signal > noise / 9 ? "up" : "down"; }},
    {"regression", [](double signal, double noise) { return std::to_string(40 * signal + noise); }},
    {"multilabel",
     [](double signal, double noise) {
         return std::string(signal > noise / 9 ? "up" : "") + (std::abs(signal) > 0.3 ? ";far" : "");
     }},
    {"counts",
     [](double signal, double noise) {
         const double mean = 5 * std::exp(2 * signal);
         return std::to_string(std::lround(std::max(0.0, mean + std::sqrt(mean) * noise)));
     }},
});

std::string tableFor(const TaskRow& row) {
    RandomSequence random(3);
    std::string text = "a,b,y\n";
    for (int sample = 0; sample < 600; ++sample) {
        const double a = random.uniform(), b = random.uniform();
        text += fmt::format("{:.4f},{:.4f},{}\n", a, b, row.cell(a - b, random.normal()));
    }
    return text;
}

}  // namespace

class TasksTest : public QObject {
    Q_OBJECT
private slots:
    void everyTaskOfATableHasARow() {
        for (const std::string& name : taskNames()) {
            const bool hasOwnTests = findTask(name)->targetCells() == TargetCells::Annotations ||
                                     name == "forecast" || name == "anomaly";
            QCOMPARE(std::ranges::count(kTaskRows, name, &TaskRow::task), hasOwnTests ? 0 : 1);
        }
    }

    void aTaskDoesItsWholeJob_data() {
        QTest::addColumn<int>("index");
        for (int index = 0; index < std::ssize(kTaskRows); ++index)
            QTest::newRow(kTaskRows[index].task) << index;
    }

    void aTaskDoesItsWholeJob() {
        QFETCH(int, index);
        const TaskRow& row = kTaskRows[index];
        const Scratch folder;
        folder.write("t.csv", tableFor(row));
        const auto run = [&](const QString& arguments) {
            const CommandResult outcome = runCommand(folder, arguments);
            if (outcome.status != 0) throw Error("{}: {}", arguments.toStdString(), outcome.error);
            return outcome.out;
        };
        run(QString("new t.csv -o p.espalier --task ") + row.task);
        run("train p.espalier -o run");
        QCOMPARE(loadCheckpoint(folder / "run/best.h5").model.schema.task().name(), row.task);
        QCOMPARE_NE(Json::parse(run("evaluate run --json")).at("verdict").at("finding"),
                    Json("no_better_than_constant"));
        const std::string predictions = run("predict run t.csv");
        QCOMPARE(std::ranges::count(predictions, '\n'), 601);
        for (const QString ending : {"onnx", "safetensors", "h5", "py", "c", "html"})
            run("export run --force -o model." + ending);
        for (const QString ending : {"onnx", "safetensors", "h5"})
            QCOMPARE(run("predict model." + ending + " t.csv"), predictions);
    }

    void countsAreNeverNegativeAndAreNotForecast() {
        const Shell shell;
        const std::string table =
            tableFor(*std::ranges::find(kTaskRows, std::string("counts"), &TaskRow::task));
        shell.write("t.csv", table);
        shell.write("negative.csv", table + "0.5,0.5,-3\n");
        VERIFY_SOUND(shell.refuses("new negative.csv -o n.espalier --task counts", {"below 0"}));
        VERIFY_SOUND(shell.refuses("new t.csv -o w.espalier --task counts --window 3", {"cannot forecast"}));
        shell.run("new t.csv -o c.espalier --task counts");
        shell.run("train c.espalier -o run");
        VERIFY_SOUND(shell.refuses("evaluate run negative.csv", {"line 602", "below 0"}));
    }

    void theLinearBaselineOfCountsIsLeastSquares() {
        const Shell shell;
        RandomSequence random(1);
        std::string table;
        for (int column = 0; column < 80; ++column) table += fmt::format("x{},", column);
        table += "y\n";
        for (int row = 0; row < 300; ++row) {
            double sum = 1000;
            for (int column = 0; column < 80; ++column) {
                const double value = std::round(100 * random.uniform());
                table += fmt::format("{},", value);
                sum += value;
            }
            table += fmt::format("{}\n", sum);
        }
        shell.write("t.csv", table);
        shell.run("new t.csv -o c.espalier --task counts --set data.bins=0 --set data.scaling=standard");
        shell.run("train c.espalier -o run --set training.epochs=1");
        const Json report = shell.run("evaluate run --json").json();
        QCOMPARE_LT(report["linear"]["rmse"].get<double>(), 0.1 * report["constant"]["rmse"].get<double>());
    }

    void eachHeadHasItsOwnLossAndMetric() {
        const Project project = projectOf({}, R"(
            {"name": "body", "type": "dense", "units": 32}, {"name": "act", "type": "relu"},
            {"name": "size", "type": "dense", "units": 1},
            {"name": "size_loss", "type": "mean_squared_error", "from": ["size", "target.size"]},
            {"name": "kind", "type": "dense", "units": 3, "from": ["act"]},
            {"name": "kind_loss", "type": "softmax_cross_entropy"})",
                                          R"({"batch_size": 20, "learning_rate": 0.01})");
        Schema schema = schemaFor({3});
        schema.furtherTargets.push_back({.shape = {1}, .field = "target.size"});
        QVERIFY(parseSchema(formatSchema(schema)) == schema);

        Samples samples = randomSamples(schema, 300);
        const auto valuesOf = [&](const char* field) -> auto& {
            return std::get<Field::Reals>(samples.field(field).values);
        };
        for (size_t row = 0; row < 300; ++row) {
            const std::span x = std::span(valuesOf("x")).subspan(3 * row, 3);
            std::get<Field::Indices>(samples.field("target").values)[row] = chosenClass<float>(x, {});
            valuesOf("target.size")[row] = x[0] - x[1];
        }
        const Split split = divide({.rows = allRows(300)}, project.data, false).split;
        Stepper stepper(project, {schema, samples, split}, makeCpuBackend(1));
        QCOMPARE_GT(stepper.validate().others.at("target.size.rmse"), 0.8);
        for (int64_t step = 0; step < stepper.totalSteps(); ++step) stepper.take(step);
        const Score score = stepper.validate();
        QCOMPARE_GT(score.metric, 0.85);
        QCOMPARE_LT(score.others.at("target.size.rmse"), 0.3);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(TasksTest)
#include "tasks_test.moc"
