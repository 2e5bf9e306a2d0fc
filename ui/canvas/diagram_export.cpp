#include "ui/canvas/diagram_export.h"

#include <QBuffer>
#include <QImage>
#include <QPdfWriter>
#include <QSvgGenerator>

#include "core/data/io/files.h"
#include "ui/canvas/diagram_painter.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

constexpr double kPageMargin = 12;
constexpr double kPanelGap = 48;
constexpr double kHeading = 30;
constexpr int kDotsPerInch = 96;

QString titleOf(const std::string& name, const Block& block) {
    QStringList defaults;
    for (const auto& [setting, value] : block.defaults) defaults << text(setting + " = " + toText(value));
    return defaults.empty() ? text(name) : QString("%1 (%2)").arg(text(name), defaults.join(", "));
}

/// From left to right, and on in a new row like a line of text.
Positions inRows(const Wiring& wiring, int rowLength) {
    Positions positions = arranged(wiring);
    std::map<int, double> tops;
    const auto rankOf = [](const Position& position) { return qRound(position.y / kRowPitch); };
    for (const Position& position : positions) {
        double& height = tops[rankOf(position) / rowLength];
        height = std::max(
            height, drawnPosition(position, Flow::Across).y + nodeSizeIn(Flow::Across).height() + kPanelGap);
    }
    for (double top = 0; auto& [row, height] : tops) height = std::exchange(top, top + height);
    for (Position& position : positions) {
        const int rank = rankOf(position);
        position = {rank % rowLength * kRowPitch * kAcrossStretch,
                    tops[rank / rowLength] + drawnPosition(position, Flow::Across).y};
    }
    return positions;
}

class Sheet {
public:
    /// On a slide, rows have at most `rowLength` layers.
    Sheet(const Project& project, const LoweredNetwork* network, DiagramForm form, int rowLength = 0)
        : definitions_(project.blocks),
          flow_(form == DiagramForm::Down ? Flow::Down : Flow::Across),
          rowLength_(rowLength) {
        const Blocks used = blocksUsedBy(project.network, project.blocks);
        Drawing main(project, definitions_, flow_);
        if (network != nullptr) main.annotate(*network, {});
        const double top = used.empty() ? kPageMargin : kPageMargin + kHeading;
        add(std::move(main), used.empty() ? QString() : QObject::tr("Network"), {kPageMargin, top});

        // Shapes within a block differ from use to use, and so are left out.
        const double height = panels_.front().box.bottom();
        QPointF corner(extent_.right() + kPanelGap, top);
        for (const auto& [name, block] : used) {
            Drawing drawing(project.blocks.at(name), definitions_, flow_);
            if (flow_ == Flow::Across) {
                corner = {kPageMargin, extent_.bottom() + kPanelGap};
            } else if (corner.y() > top && corner.y() + drawing.bounds().height() > height) {
                corner = {extent_.right() + kPanelGap, top};
            }
            add(std::move(drawing), titleOf(name, block), corner);
            corner.ry() = panels_.back().box.bottom() + kPanelGap;
        }
    }

    QSizeF size() const {
        const QSizeF used(std::ceil(extent_.right() + kPageMargin),
                          std::ceil(extent_.bottom() + kPageMargin));
        if (rowLength_ == 0) return used;
        const double unit =
            std::ceil(std::max({60.0, (used.width() + kPanelGap) / 16, (used.height() + kPanelGap) / 9}));
        return {16 * unit, 9 * unit};
    }

    void paint(QPaintDevice& device, double scale = 1) const {
        QPainter painter(&device);
        painter.scale(scale, scale);
        painter.fillRect(QRectF({}, size()), Qt::white);
        if (rowLength_ > 0) painter.translate(QRectF({}, size()).center() - extent_.center());
        DiagramPainter diagram(painter, theme::light(), true);
        for (const Panel& panel : panels_) {
            diagram.paintHeading(
                {panel.box.left(), panel.box.top() - kHeading, panel.box.width(), kHeading - 8}, panel.title);
            diagram.paint(panel.drawing, panel.box);
        }
    }

private:
    struct Panel {
        Drawing drawing;
        QString title;
        QRectF box;
    };

    /// Its nodes are made as wide as their text needs.
    void add(Drawing drawing, const QString& title, QPointF corner) {
        QPainter unused;
        const DiagramPainter measure(unused, theme::light(), true);
        double width = kNodeWidth / 2;
        for (const DrawnLayer& node : drawing.nodes)
            width = std::max(width, std::ceil(measure.widthFor(node)));
        Positions positions = drawing.positions();
        const double usual = nodeSizeIn(flow_).width(),
                     pitch = flow_ == Flow::Down ? kColumnPitch : kRowPitch * kAcrossStretch;
        if (rowLength_ > 0) positions = inRows(drawing.wiring, rowLength_);
        for (Position& position : positions)
            position.x *= std::max(rowLength_ > 0 ? 0 : width / usual, (width + pitch - usual) / pitch);
        drawing.moveTo(positions, width);
        const QPointF shift = corner - drawing.bounds().topLeft();
        for (Position& position : positions) position = {position.x + shift.x(), position.y + shift.y()};
        drawing.moveTo(positions, width);
        const bool shares =
            std::ranges::any_of(drawing.nodes, [](const DrawnLayer& node) { return node.owner != kNoLayer; });
        QRectF box = drawing.bounds().adjusted(0, 0, shares ? 30 : 4, 4);
        box.setWidth(std::max(box.width(), measure.widthOfHeading(title)));
        extent_ |= box;
        panels_.push_back({std::move(drawing), title, box});
    }

    Definitions definitions_;
    Flow flow_;
    int rowLength_;
    std::vector<Panel> panels_;
    QRectF extent_;
};

void writeSvg(const Sheet& sheet, QBuffer& buffer) {
    QSvgGenerator svg;
    svg.setOutputDevice(&buffer);
    svg.setResolution(kDotsPerInch);
    svg.setSize(sheet.size().toSize());
    svg.setViewBox(QRectF({}, sheet.size()));
    svg.setTitle("Network");
    svg.setDescription("Drawn by Espalier");
    sheet.paint(svg);
}

void writePdf(const Sheet& sheet, QBuffer& buffer) {
    constexpr double kLargestPageInches = 200;
    const QSizeF inches = sheet.size() / kDotsPerInch;
    const double scale = std::min(1.0, kLargestPageInches / std::max(inches.width(), inches.height()));
    QPdfWriter pdf(&buffer);
    pdf.setCreator("Espalier");
    pdf.setResolution(kDotsPerInch);
    pdf.setPageLayout(
        {QPageSize(inches * scale, QPageSize::Inch, {}, QPageSize::ExactMatch), QPageLayout::Portrait, {}});
    sheet.paint(pdf, scale);
}

void writePng(const Sheet& sheet, QBuffer& buffer) {
    constexpr double kLongestSide = 32'000, kMostPixels = 1e8, kMetresInAnInch = 0.0254;
    const QSizeF size = sheet.size();
    const double scale = std::min({300.0 / kDotsPerInch, kLongestSide / std::max(size.width(), size.height()),
                                   std::sqrt(kMostPixels / size.width() / size.height())});
    if (scale < 1)
        throw Error(
            "this diagram is too large for a readable PNG. Export it as SVG, or group layers into blocks.");
    // With an alpha channel, text is smoothed in grey, not for a screen's coloured stripes.
    QImage image((size * scale).toSize(), QImage::Format_ARGB32_Premultiplied);
    image.fill(Qt::white);
    sheet.paint(image, scale);
    image.setDotsPerMeterX(qRound(scale * kDotsPerInch / kMetresInAnInch));
    image.setDotsPerMeterY(image.dotsPerMeterX());
    image.save(&buffer, "PNG");
}

}  // namespace

void exportDiagram(const Project& project, const LoweredNetwork* network, const Path& file,
                   DiagramForm form) {
    if (project.network.empty()) throw Error("the network has no layers to draw.");
    int rowLength = 0;
    double narrowest = HUGE_VAL;
    for (int length = 3; form == DiagramForm::Slide && length < 200; length += 1 + length / 12) {
        const double width = Sheet(project, network, form, length).size().width();
        if (width > 2 * narrowest) break;
        if (width <= narrowest) std::tie(narrowest, rowLength) = std::pair(width, length);
    }
    const Sheet sheet(project, network, form, rowLength);
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    const std::string ending = endingOf(file);
    (ending == ".svg" ? writeSvg : ending == ".pdf" ? writePdf : writePng)(sheet, buffer);
    writeFile(file, buffer.data().toStdString());
}

}  // namespace espalier::ui
