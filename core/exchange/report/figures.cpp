#include "core/exchange/report/figures.h"

#include <QString>
#include <algorithm>
#include <cmath>

#include "core/project/network/arrangement.h"

namespace espalier {
namespace {

std::string clipped(const std::string& text, int letters) {
    const QString whole = QString::fromStdString(text);
    return escaped((whole.size() > letters ? whole.left(letters - 1) + "…" : whole).toStdString());
}

std::string svg(double width, double height, const std::string& label, const std::string& content) {
    return fmt::format(R"(<svg viewBox="0 0 {0} {1}" width="{0}" role="img" aria-label="{2}">{3}</svg>)",
                       width, height, escaped(label), content) +
           '\n';
}

/// Round values within the range, about five of them.
Numbers ticksIn(double least, double most, double finest = 0) {
    const double rough = (most - least) / 5, power = std::pow(10, std::floor(std::log10(rough)));
    const double step = std::max(finest, power * (rough > 5 * power   ? 10
                                                  : rough > 2 * power ? 5
                                                  : rough > power     ? 2
                                                                      : 1));
    Numbers ticks;
    for (int index = 0; index < 8 && (std::ceil(least / step) + index) * step <= most; ++index)
        ticks.push_back((std::ceil(least / step) + index) * step);
    return ticks;
}

}  // namespace

std::string escaped(std::string_view text) {
    return QString::fromUtf8(QByteArrayView(text)).toHtmlEscaped().toStdString();
}

std::string diagramSvg(const Project& project, const LoweredNetwork& network) {
    const Wiring wiring(project.network);
    const Positions positions = arranged(wiring);
    std::string wires, boxes;
    double width = 0, height = 0;
    for (size_t index = 0; index < positions.size(); ++index) {
        const auto [x, y] = positions[index];
        for (const int source : wiring.sources[index]) {
            const Position from = positions[source];
            const double bulge = std::min(60.0, (y - from.y) / 5);
            // A skip goes round the boxes that it passes.
            wires += from.x == x && y - from.y > kRowPitch
                         ? fmt::format(R"(<path d="M{0} {1}C{2} {1} {2} {3} {0} {3}"/>)", x + kNodeWidth,
                                       from.y + kNodeHeight / 2, x + kNodeWidth + bulge, y + kNodeHeight / 2)
                         : fmt::format(R"(<path d="M{} {}V{}H{}V{}"/>)", from.x + kNodeWidth / 2,
                                       from.y + kNodeHeight, from.x > x ? y - 11 : from.y + kNodeHeight + 11,
                                       x + kNodeWidth / 2, y);
        }
        const Layer& layer = project.network[index];
        const Tensor output = network.find(layer.name)->output;
        boxes += fmt::format(
            R"svg(<g transform="translate({} {})"><rect x="1" y="1" width="{}" height="{}" rx="7"/>)svg"
            R"(<text x="12" y="18" font-weight="600">{}</text><text x="12" y="34" class="muted">{}</text>)"
            R"(<text x="{}" y="34" text-anchor="end">{}</text></g>)",
            x, y, kNodeWidth - 2, kNodeHeight - 2, clipped(layer.name, 30),
            clipped(layer.kind() + (layer.bypass ? ", bypassed" : ""), 22), kNodeWidth - 12,
            output.rank() > 0 ? describe(withoutBatch(output.shape())) : "");
        width = std::max(width, x + kNodeWidth + 60);
        height = std::max(height, y + kNodeHeight);
    }
    return svg(width, height, "The network", R"(<g class="wires">)" + wires + "</g>" + boxes);
}

std::string barsSvg(const std::vector<Bar>& bars, const std::string& title) {
    constexpr double kLeft = 200, kLongest = 340, kPitch = 22;
    std::string content;
    double top = 0;
    for (const auto& [name, length, figure] : bars) {
        const double width = length > 0 ? kLongest * length / bars.front().length : 0;
        content += fmt::format(
            R"(<text y="{0}">{1}</text><rect class="bar" x="{2}" y="{3}" width="{4:.1f}" height="12"/><text x="{5:.1f}" y="{0}" class="muted">{6}</text>)",
            top + 15, clipped(name, 30), kLeft, top + 5, width, kLeft + width + 6, escaped(figure));
        top += kPitch;
    }
    return svg(kLeft + kLongest + 90, top, title, content);
}

std::string curvesSvg(const History<EpochRecord>& history, double Score::* figure, double unit,
                      const std::string& title, int64_t chosen) {
    constexpr double kLeft = 56, kRight = 420, kTop = 28, kBottom = 230;
    double least = HUGE_VAL, most = -HUGE_VAL;
    for (const EpochRecord& record : history) {
        for (const Score* score : {&record.training, &record.validation}) {
            least = std::min(least, unit * score->*figure);
            most = std::max(most, unit * score->*figure);
        }
    }
    if (!std::isfinite(most - least)) return {};
    const double margin = most > least ? (most - least) / 20 : 1,
                 epochs = static_cast<double>(history.size());
    const auto across = [&](double epoch) { return std::lerp(kLeft, kRight, epoch / epochs); };
    const auto up = [&](double value) {
        return std::lerp(kBottom, kTop, (value - least + margin) / (most - least + 2 * margin));
    };
    std::string content = fmt::format(
        R"(<text x="{}" y="16" font-weight="600">{}</text><text x="{}" y="266" text-anchor="middle" class="muted">Epoch</text>)",
        kLeft, escaped(title), across(epochs / 2));
    for (const double tick : ticksIn(least - margin, most + margin))
        content += fmt::format(
            R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end" class="muted">{4:.6g}</text>)",
            kLeft, up(tick), kRight, kLeft - 6, tick + 0.0);
    for (const double tick : ticksIn(0, epochs, 1))
        content += fmt::format(R"(<text x="{:.1f}" y="248" text-anchor="middle" class="muted">{:.0f}</text>)",
                               across(tick), tick);
    if (chosen > 0)
        content += fmt::format(R"(<path class="chosen" d="M{:.1f} {}V{}"/>)",
                               across(static_cast<double>(chosen)), kTop, kBottom);
    for (const bool isTraining : {true, false}) {
        std::string points;
        for (const EpochRecord& record : history) {
            const double value = unit * (isTraining ? record.training : record.validation).*figure;
            if (std::isfinite(value))
                points += fmt::format("{:.1f},{:.1f} ", across(static_cast<double>(record.epoch)), up(value));
        }
        // Twice, so that a single point shows as a dot.
        content +=
            fmt::format(R"(<polyline class="{}" points="{}{}"/>)", isTraining ? "training" : "validation",
                        points, history.size() == 1 ? points : "");
    }
    return svg(436, 272, title, content);
}

}  // namespace espalier
