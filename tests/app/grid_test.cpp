// Every kind of data, with every task and every export: each cell works, or is refused by name at once.
#include <QTest>

#include "core/model/prediction_files.h"
#include "tests/support/data_support.h"
#include "tests/support/discs.h"
#include "tests/support/reviews.h"
#include "tests/support/series.h"
#include "tests/support/shell.h"
#include "tests/support/whistles.h"

namespace espalier::test {
namespace {

struct GridRow {
    std::string kind;
    /// Returns the arguments of `new`.
    std::function<std::string(const Scratch&, const std::string& task)> write;
    /// The tasks that must work.
    Names tasks;
};

/// A column that suits the task, so that only the kind of data can be a reason to refuse it.
std::string targetCell(const std::string& task, int row) {
    if (task == "classification") return row % 2 == 0 ? "even" : "odd";
    if (task == "multilabel") return std::array{"a;b", "a", "b;c", "c"}[row % 4];
    if (task == "anomaly") return row % 200 > 34 && row % 200 < 39 ? "fault" : "normal";
    if (task == "counts") return std::to_string(row % 2 * 3 + row % 3);
    return fmt::format("{:.3f}", row % 2 * 3 + noiseAt(row));
}

std::string writeTable(const Scratch& folder, const std::string& task, const std::string& header, int rows,
                       const std::function<std::string(int)>& cells) {
    folder.write("t.csv", linesOf(header + ",y", rows,
                                  [&](int row) { return cells(row) + ',' + targetCell(task, row); }));
    return "t.csv --target y";
}

std::string writeGridPictures(const Scratch& folder, const std::string& name) {
    if (name == "segmentation" || name == "detection" || name == "restoration")
        return writeDiscs(folder, "discs", 14, findTask(name));
    writeDiscs(folder, "discs", 40, nullptr);
    return writeTable(folder, name, "file", 40,
                      [](int row) { return fmt::format("discs/images/{}.png", row); });
}

std::string writeGridArrays(const Scratch& folder, const std::string& task) {
    Array inputs{{120, 4}, {}}, targets{{120}, {}};
    for (int row = 0; row < 120; ++row) {
        for (int column = 0; column < 4; ++column)
            inputs.values.push_back(static_cast<float>(row % 2 + noiseAt(4 * row + column)));
        targets.values.push_back(task == "anomaly"
                                     ? static_cast<float>(row % 20 == 19)
                                     : std::stof(targetCell(task == "regression" ? task : "counts", row)));
    }
    return folder.write("a.npz", zipped({{"x.npy", npyBytes(inputs)}, {"y.npy", npyBytes(targets)}}));
}

const std::vector<GridRow>& gridRows() {
    using Folder = const Scratch&;
    using Name = const std::string&;
    static const std::vector<GridRow> kRows{
        {"table",
         [](Folder folder, Name task) {
             return writeTable(folder, task, "size,shade", 160, [](int row) {
                 return fmt::format("{:.3f},{}", row % 2 + noiseAt(row + 999),
                                    row % 3 == 0 ? "dark" : "light");
             });
         },
         {"classification", "regression", "counts", "multilabel", "forecast", "anomaly"}},
        {"log",
         [](Folder folder, Name task) {
             return writeTable(folder, task, "time,level", 400, [](int row) {
                 return fmt::format("{},{:.2f}", hourText(row), weeklyAt(row) + noiseAt(row + 999));
             });
         },
         {"forecast", "classification", "regression", "counts", "multilabel", "anomaly"}},
        {"text",
         [](Folder folder, Name task) {
             return writeTable(folder, task, "review", 160,
                               [](int row) { return reviewOf(row % 2 == 1, row); });
         },
         {"classification", "regression", "counts", "multilabel", "forecast", "anomaly"}},
        {"recordings",
         [](Folder folder, Name task) {
             std::string text = "take,y,wave,hiss\n";
             for (int take = 0; take < 60; ++take)
                 text += recordingLines(take, fmt::format("{},{},", take, targetCell(task, take)));
             folder.write("t.csv", text);
             return "t.csv --recording take --target y";
         },
         {"classification", "regression", "counts", "multilabel", "anomaly"}},
        {"sounds",
         [](Folder folder, Name task) {
             writeWhistles(folder, "sounds", 40);
             return writeTable(folder, task, "file", 40, [](int row) {
                 return fmt::format("sounds/{}/{}.wav", row % 2 == 0 ? "falls" : "rises", row);
             });
         },
         {"classification", "regression", "counts", "multilabel", "anomaly"}},
        {"pictures",
         writeGridPictures,
         {"classification", "regression", "counts", "multilabel", "anomaly", "segmentation", "detection",
          "restoration"}},
        {"arrays", writeGridArrays, {"classification", "regression", "counts", "multilabel", "anomaly"}},
        {"sparse",
         [](Folder folder, Name task) {
             std::string text;
             for (int row = 0; row < 120; ++row)
                 text +=
                     fmt::format("{} {}:1 {}:0.5\n", targetCell(task == "regression" ? task : "counts", row),
                                 1 + row % 2, 3 + row);
             return folder.write("s.svm", text).string();
         },
         {"classification", "regression", "counts"}},
        {"chess",
         [](Folder folder, Name) {
             std::string text;
             for (int row = 0; row < 36 * 2; ++row)
                 text += fmt::format("{}k{}/8/8/8/8/8/{}{}{}/4K3 w - - 0 1 | {} | 1.0\n", 1 + row % 6,
                                     6 - row % 6, 1 + row / 6 % 6, row < 36 ? 'P' : 'R', 6 - row / 6 % 6,
                                     100 + row);
             return folder.write("positions.txt", text).string();
         },
         {"regression"}}};
    return kRows;
}

int64_t countFilesIn(const Scratch& folder) {
    return std::ranges::distance(std::filesystem::directory_iterator(folder / ""));
}

/// Says what is amiss unless the command is refused for one of these reasons, and leaves nothing behind.
std::string faultInRefusing(const WholeJob& job, const std::string& command, const Names& reasons) {
    const int64_t files = countFilesIn(job);
    const CommandResult outcome = job.run(QString::fromStdString(command));
    const bool isNamed = std::ranges::any_of(
        reasons, [&](const std::string& word) { return lacks(outcome.error, {word}).empty(); });
    if (outcome.status == 1 && isNamed && countFilesIn(job) == files) return {};
    return fmt::format("{} ends with {}: {}\n", command, outcome.status, outcome.error);
}

std::string faultInExports(const WholeJob& job, const std::string& kind) {
    std::string faults = kind == "chess" ? "" : faultInRefusing(job, "export run -o m.nnue", {"NNUE"});
    Names exports{"m.onnx",
                  "m.safetensors",
                  "m.h5",
                  "p.py",
                  "m.c",
                  "m.html",
                  "q.onnx --precision int8",
                  "q.zip --precision int8"};
    if (kind == "chess") exports.emplace_back("m.nnue");
    for (const std::string& file : exports) {
        const CommandResult outcome = job.run(QString::fromStdString("export run --json -o " + file));
        if (outcome.status != 0)
            faults += fmt::format("{}: {}\n", file, outcome.error);
        else if (std::filesystem::file_size(job / outcome.json()["file"]) == 0)
            faults += file + " is empty\n";
    }
    return faults;
}

}  // namespace

class GridTest : public QObject {
    Q_OBJECT
private slots:
    void eachCellWorksOrIsRefusedByName_data() {
        QTest::addColumn<size_t>("index");
        QTest::addColumn<std::string>("task");
        for (size_t index = 0; index < gridRows().size(); ++index) {
            for (const char* task : {"classification", "regression", "counts", "multilabel", "forecast",
                                     "anomaly", "segmentation", "detection", "restoration"})
                QTest::addRow("%s %s", gridRows()[index].kind.c_str(), task) << index << std::string(task);
        }
    }
    void eachCellWorksOrIsRefusedByName() {
        QFETCH(size_t, index);
        QFETCH(std::string, task);
        const GridRow& row = gridRows()[index];
        WholeJob job;
        const std::string command = fmt::format("new {} --task {} -o g.espalier", row.write(job, task), task);
        if (std::ranges::count(row.tasks, task) == 0) {
            VERIFY_SOUND(faultInRefusing(job, command, {task}));
            return;
        }
        const CommandResult made = job.run(QString::fromStdString(command + " --json"));
        QVERIFY2(made.status == 0, made.error.c_str());
        QCOMPARE(made.json()["task"], task);
        const CommandResult trained = job.run("train g.espalier -o run --set training.epochs=1");
        QVERIFY2(trained.status == 0, trained.error.c_str());
        VERIFY_SOUND(faultInExports(job, row.kind));
    }
};

}  // namespace espalier::test

ESPALIER_TEST(GridTest)
#include "grid_test.moc"
