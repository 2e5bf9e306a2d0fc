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

std::string paragraph(const std::string& text, const char* style) {
    return fmt::format("<p class=\"{}\">{}</p>\n", style, escaped(text));
}

std::string table(const TextRows& rows) {
    std::string html = "<table>\n";
    for (const Names& row : rows) {
        html += "<tr>";
        for (const std::string& cell : row)
            html += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escaped(cell));
        html += "</tr>\n";
    }
    return html + "</table>\n";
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

std::string drawingSvg(const Drawing& drawing) {
    constexpr double kLeft = 64, kRight = 276, kTop = 28, kBottom = 170;
    const auto rangeOf = [&](const Numbers& lows, const Numbers& highs) {
        const double least = std::ranges::min(lows), most = std::ranges::max(highs),
                     margin = most > least ? (most - least) / 20 : 1;
        return drawing.isUnitSquare ? std::pair(0.0, 1.0) : std::pair(least - margin, most + margin);
    };
    const bool hasBand = !drawing.low.empty(), hasCategories = !drawing.categories.empty();
    const auto xs = hasCategories ? std::pair(-0.5, static_cast<double>(drawing.x.size()) - 0.5)
                                  : rangeOf(drawing.x, drawing.x);
    const auto ys = hasBand ? rangeOf(drawing.low, drawing.high) : rangeOf(drawing.y, drawing.y);
    const auto across = [&](double x) {
        return std::lerp(kLeft, kRight, (x - xs.first) / (xs.second - xs.first));
    };
    const auto up = [&](double y) {
        return std::lerp(kBottom, kTop, (y - ys.first) / (ys.second - ys.first));
    };
    const auto point = [&](double x, double y) { return fmt::format("{:.1f},{:.1f} ", across(x), up(y)); };
    std::string content = fmt::format(
        R"(<text x="{}" y="16" font-weight="600">{}</text><text x="{}" y="206" text-anchor="middle" class="muted">{}</text>)",
        kLeft, clipped(drawing.title, 34), (kLeft + kRight) / 2, clipped(drawing.across, 36));
    for (const double tick : ticksIn(ys.first, ys.second))
        content += fmt::format(
            R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end" class="muted">{4}</text>)",
            kLeft, up(tick), kRight, kLeft - 6, figureText(tick + 0.0));
    const Numbers ticks = hasCategories ? drawing.x : ticksIn(xs.first, xs.second);
    for (size_t index = 0; index < ticks.size(); index += divideUp(std::ssize(ticks), 5))
        content += fmt::format(
            R"(<text x="{:.1f}" y="188" text-anchor="middle" class="muted">{}</text>)", across(ticks[index]),
            hasCategories
                ? clipped(drawing.categories[index], 34 / std::min(5, static_cast<int>(ticks.size())))
                : figureText(ticks[index] + 0.0));
    if (drawing.isUnitSquare)
        content += fmt::format(R"(<path class="chosen" d="M{}L{}"/>)", point(0, 0), point(1, 1));
    std::string line, band;
    for (size_t index = 0; index < drawing.x.size(); ++index) {
        const double x = drawing.x[index];
        if (const std::string next = point(x, drawing.y[index]); !line.ends_with(next)) line += next;
        if (hasBand) band = point(x, drawing.low[index]).append(band).append(point(x, drawing.high[index]));
        if (hasCategories)
            content += fmt::format(
                R"(<path class="range" d="M{}L{}"/><circle class="dot" cx="{:.1f}" cy="{:.1f}" r="3"/>)",
                point(x, drawing.low[index]), point(x, drawing.high[index]), across(x), up(drawing.y[index]));
    }
    if (!hasCategories)
        content += fmt::format(
            R"(<polygon class="band" points="{}"/><polyline class="training" points="{}"/>)", band, line);
    if (drawing.mark)
        content += fmt::format(R"(<circle class="mark" cx="{:.1f}" cy="{:.1f}" r="5"/>)",
                               across(drawing.mark->first), up(drawing.mark->second));
    return svg(292, 214, drawing.title, content);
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
