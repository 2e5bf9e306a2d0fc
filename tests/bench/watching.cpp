// What watching a run costs: the window beside the command line, its pauses, a long curve, and its memory.
#include <QProcess>
#include <QTabWidget>
#include <fstream>

#include <unistd.h>

#include "core/base/random.h"
#include "core/data/io/files.h"
#include "tests/bench/pause_watch.h"
#include "tests/support/shell.h"
#include "tests/ui/user.h"
#include "ui/plots/curve_plot.h"

namespace espalier::test {
namespace {

using ui::RunState;

double median(Numbers values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

double secondsOf(const std::function<void()>& work) {
    QElapsedTimer clock;
    clock.start();
    work();
    return static_cast<double>(clock.nsecsElapsed()) / 1e9;
}

/// Unlike QTest's waiting, this sleeps as an idle window does.
void idle(int milliseconds) {
    QEventLoop loop;
    QTimer::singleShot(milliseconds, &loop, &QEventLoop::quit);
    loop.exec();
}

void idleUntil(User& user, RunState state) {
    QEventLoop loop;
    QObject::connect(&user.window.run(), &ui::LiveRun::stateChanged, &loop, &QEventLoop::quit);
    while (user.window.run().status().state != state) {
        if (user.window.run().status().state == RunState::Failed)
            throw std::runtime_error(user.window.run().status().failure);
        loop.exec();
    }
}

void openWorkload(User& user, const std::string& name, int epochs) {
    user.openProject(loadProject(ESPALIER_SOURCE "/tests/bench/workloads/" + name + ".espalier",
                                 {fmt::format("training.epochs={}", epochs)}));
    user.window.resize(1280, 720);
    user.goTo(ui::Tab::Train);
}

void compareWithCommandLine(const std::string& workload, int epochs, int rounds) {
    User user;
    openWorkload(user, workload, epochs);
    const std::array<QString, 3> pages{"Curves", "Layers", "Predictions"};
    Numbers alone;
    std::array<Numbers, 3> ratios;
    qint64 longest = 0;
    for (int round = 0; round < rounds; ++round) {
        alone.push_back(
            secondsOf([&] { runCommand(user.home, QString("train p.espalier -o run%1").arg(round)); }));
        for (size_t page = 0; page < pages.size(); ++page) {
            user.turnTo(pages[page]);
            PauseWatch pauses;
            ratios[page].push_back(secondsOf([&] {
                                       user.press("F5");
                                       idleUntil(user, RunState::Finished);
                                   }) /
                                   alone.back());
            longest = std::max(longest, pauses.takeLongest());
            idle(500);
        }
    }
    fmt::print("{}: {:.1f} s on the command line. In the window, times that: curves {:.3f}, layers {:.3f}, "
               "predictions {:.3f}. Longest pause {} ms.\n",
               workload, median(alone), median(ratios[0]), median(ratios[1]), median(ratios[2]), longest);
}

/// The worker is asked directly, since only it can tell at which step the command came.
void timeCommands() {
    const Scratch scratch;
    const Project project =
        loadProject(ESPALIER_SOURCE "/tests/bench/workloads/resnet.espalier", {"training.epochs=100"});
    const auto dataset = std::make_shared<Dataset>(loadDataset(project.data));
    using Command = ui::TrainingWorker::Command;
    ui::TrainingWorker worker(
        [&](const OnProgress&) {
            return std::make_unique<Trainer>(project, dataset, scratch / "run", Device());
        },
        Command::Run);
    int64_t mostSteps = 0;
    Numbers waits;
    for (int trial = 0; trial <= 20; ++trial) {
        worker.send(Command::Run);
        idle(300 + 7 * trial);
        const int64_t before = worker.takeEvent().status.step;
        worker.send(trial < 20 ? Command::Pause : Command::Stop);
        waits.push_back(secondsOf([&] {
            while (worker.takeEvent().status.state == RunState::Running) idle(1);
        }));
        mostSteps = std::max(mostSteps, worker.takeEvent().status.step - before);
    }
    fmt::print("After a pause or a stop, at most {} step ends. The run is saved {:.0f} ms later, with steps "
               "of {:.0f} ms.\n",
               mostSteps, 1e3 * median(waits),
               1e3 * static_cast<double>(project.training.options().integer("batch_size")) /
                   worker.takeEvent().status.samplesPerSecond);
}

void timeLongCurve() {
    const ui::Document document;
    ui::CurvePlot plot(document);
    ui::Chart chart{.figure = "Loss", .across = "Step", .series = {{"Training"}}};
    RandomSequence random(1);
    for (int step = 0; step < 1'000'000; ++step)
        chart.series[0].points.emplace_back(step, std::exp(-step / 3e5) + random.uniform() / 10);
    plot.resize(1280, 720);
    plot.show();
    plot.display(std::move(chart));
    idle(100);
    Numbers frames;
    for (int frame = 0; frame < 60; ++frame) {
        frames.push_back(secondsOf([&] {
            plot.zoomTo({{frame * 1e3, 1e6 - frame * 1e3}});
            for (int pass = 0; pass < 3; ++pass) QApplication::processEvents();
        }));
    }
    fmt::print("A frame of zooming on a million points: {:.1f} ms, and at worst {:.1f} ms.\n",
               1e3 * median(frames), 1e3 * std::ranges::max(frames));
}

/// In a process of its own, so that loading the libraries counts.
void plotPenguins() {
    User user;
    user.click("Penguins");
    const auto isPlotted = [&] {
        const auto hasPoints = [](const auto& series) { return !series.points.empty(); };
        return std::ranges::any_of(
            user.window.findChildren<ui::CurvePlot*>(), [&](const ui::CurvePlot* plot) {
                return plot->isVisible() && std::ranges::any_of(plot->chart().series, hasPoints);
            });
    };
    while (!isPlotted()) idle(2);
    for (int pass = 0; pass < 3; ++pass) QApplication::processEvents();
    fmt::print("plotted\n");
    std::fflush(stdout);
}

void timeFirstPoint() {
    Numbers times;
    for (int round = 0; round < 5; ++round) {
        QProcess child;
        times.push_back(secondsOf([&] {
            child.start(QApplication::applicationFilePath(), {"penguins"});
            if (!child.waitForReadyRead()) throw std::runtime_error("nothing was plotted");
        }));
        child.waitForFinished();
    }
    fmt::print("From starting the program to the first plotted point: {:.2f} s.\n", median(times));
}

void watchMemory(int minutes) {
    User user;
    openWorkload(user, "table-mlp", 1'000'000);
    user.press("F5");
    fmt::print("Resident MB after each minute of table-mlp, with each page in turn:");
    for (int minute = 0; minute < minutes; ++minute) {
        for (const char* page : {"Layers", "Predictions", "Runs", "Curves"}) {
            user.turnTo(page);
            idle(15'000);
        }
        int64_t pages = 0;
        std::ifstream("/proc/self/statm") >> pages >> pages;
        fmt::print(" {}", pages * sysconf(_SC_PAGESIZE) / 1'000'000);
        std::fflush(stdout);
    }
    fmt::print(", over {} steps.\n", user.window.run().status().step);
}

}  // namespace
}  // namespace espalier::test

int main(int argc, char** argv) try {
    using namespace espalier;
    const QApplication application(argc, argv);
    const QStringList parts = QApplication::arguments().mid(1);
    const auto wants = [&](const char* part) { return parts.empty() || parts.contains(part); };
    ui::theme::apply();
    if (parts.contains("penguins")) test::plotPenguins();
    if (wants("start")) test::timeFirstPoint();
    if (wants("speed")) {
        test::compareWithCommandLine("table-mlp", 150, 5);
        test::compareWithCommandLine("fashion-cnn", 2, 5);
    }
    if (wants("commands")) test::timeCommands();
    if (wants("curve")) test::timeLongCurve();
    if (wants("memory")) test::watchMemory(10);
    return 0;
} catch (const std::exception& error) {
    qCritical("%s", error.what());
    return 1;
}
