// Times edits and panning in the real window, on a network of 500 layers with 100 skips and on one ten times
// as large.
#include "tests/ui/builder.h"

#include <chrono>

#include "core/data/io/files.h"

namespace espalier::test {
namespace {

/// Each residual unit is five layers, with one skip.
Project residualTower(const DataSpec& data, int layers) {
    Project project{.data = data};
    const auto append = [&](const std::string& name, const char* type, const SettingValues& settings = {}) {
        project.network.push_back({name,
                                   type,
                                   project.network.empty() ? Names() : Names{project.network.back().name},
                                   {},
                                   settings});
    };
    const SettingValues convolution{{"filters", 8}, {"padding", "same"}};
    append("x", "input");
    append("stem", "conv2d", convolution);
    for (int unit = 0; unit < layers / 5; ++unit) {
        const std::string skip = project.network.back().name, number = std::to_string(unit);
        append("first" + number, "conv2d", convolution);
        append("norm" + number, "batch_norm");
        append("relu" + number, "relu");
        append("second" + number, "conv2d", convolution);
        append("add" + number, "add");
        project.network.back().from.push_back(skip);
    }
    append("pool", "global_avg_pool2d");
    append("out", "dense", {{"units", "auto"}});
    append("loss", "softmax_cross_entropy");
    return project;
}

/// Until the window has been painted. `prepare` is not timed.
double medianMilliseconds(const std::function<void(int)>& work,
                          const std::function<void(int)>& prepare = {}) {
    std::vector<double> times;
    for (int round = 0; round < 41; ++round) {
        if (prepare) prepare(round);
        QTest::qWait(2);
        const auto start = std::chrono::steady_clock::now();
        work(round);
        for (int pass = 0; pass < 3; ++pass) QCoreApplication::processEvents();
        times.push_back(
            std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

using Timings = std::vector<std::pair<const char*, double>>;

Timings timingsFor(int layers) {
    Builder user(Builder::Data::Pictures);
    user.window.resize(1280, 720);
    saveProject(residualTower(user.project().data, layers), user.home / "tower.espalier");
    user.window.open(user.home / "tower.espalier");
    user.waitForData();
    if (!user.window.document().obstacle().isEmpty()) throw std::runtime_error("the network is faulty");
    ui::Canvas& canvas = user.canvas();
    const auto key = [](Qt::Key which) { QTest::keyClick(QApplication::focusWidget(), which); };
    const auto pan = [&](int round) {
        QWheelEvent turn({100, 100}, {}, {0, round % 2 == 0 ? -40 : 30}, {}, {}, {}, Qt::NoScrollPhase,
                         false);
        QApplication::sendEvent(&canvas, &turn);
    };
    const auto enter = [&](int) { key(Qt::Key_Return); };

    Timings timings;
    user.clickAt(user.middleOf("first0"));
    timings.emplace_back("Change a setting", medianMilliseconds(enter, [&](int round) {
                             canvas.setFocus();
                             key(Qt::Key_Return);
                             QTest::keyClicks(QApplication::focusWidget(), QString::number(16 + round));
                         }));
    canvas.setFocus();
    timings.emplace_back("Add a layer", medianMilliseconds(enter, [&](int) {
                             key(Qt::Key_Tab);
                             QTest::keyClicks(QApplication::focusWidget(), "relu");
                         }));
    timings.emplace_back("Delete a layer", medianMilliseconds([&](int) { key(Qt::Key_Delete); }));
    if (std::ssize(user.project().network) != layers + 5 || user.steps() != 3 * 41)
        throw std::runtime_error("edits were lost");
    timings.emplace_back("Move a layer", medianMilliseconds([&](int) {
                             QTest::keyClick(&canvas, Qt::Key_Right, Qt::ControlModifier);
                         }));
    timings.emplace_back("A frame of panning", medianMilliseconds(pan));
    canvas.zoom(0.35 / canvas.scale(), {100, 100});
    timings.emplace_back("The same at 35%", medianMilliseconds(pan));
    canvas.fit();
    timings.emplace_back("The same, zoomed right out", medianMilliseconds(pan));
    return timings;
}

}  // namespace
}  // namespace espalier::test

int main(int argc, char** argv) try {
    const QApplication application(argc, argv);
    espalier::ui::theme::apply();
    const auto small = espalier::test::timingsFor(500), large = espalier::test::timingsFor(5000);
    fmt::print("| | 500 layers, ms | 5,000 layers, ms | Ratio |\n|---|---|---|---|\n");
    for (size_t row = 0; row < small.size(); ++row)
        fmt::print("| {} | {:.1f} | {:.1f} | {:.1f} |\n", small[row].first, small[row].second,
                   large[row].second, large[row].second / small[row].second);
    return 0;
} catch (const std::exception& error) {
    qCritical("%s", error.what());
    return 1;
}
