#include "ui/data/class_balance.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include "core/data/audit.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/data/sample_parts.h"

namespace espalier::ui {
namespace {

constexpr size_t kMostBars = 60;
constexpr double kNarrowestNamedBar = 34;

}  // namespace

ClassBalance::ClassBalance() {
    setObjectName("card");
    setAccessibleName(tr("Class balance"));
    setMinimumHeight(84);
    hide();
}

void ClassBalance::display(const Dataset* dataset) {
    bars_.clear();
    for (const std::array<int64_t, 3>& counts :
         dataset != nullptr ? classCounts(*dataset) : std::vector<std::array<int64_t, 3>>())
        bars_.push_back({text(dataset->binding.schema.target.classes[bars_.size()]), counts});
    setVisible(!bars_.empty());
    if (bars_.empty()) return;
    const auto [smallest, largest] = std::ranges::minmax(bars_, {}, &Bar::total);
    caption_ =
        smallest.total() == largest.total()
            ? tr("%L1 classes of %L2").arg(bars_.size()).arg(largest.total())
            : tr("%L1 classes of %L2 to %L3").arg(bars_.size()).arg(smallest.total()).arg(largest.total());
    setAccessibleDescription(caption_);
    if (bars_.size() > kMostBars) {
        // Evenly from the largest to the smallest, which keeps the outline.
        std::ranges::stable_sort(bars_, std::greater(), &Bar::total);
        for (size_t index = 0; index < kMostBars; ++index)
            bars_[index] = bars_[index * (bars_.size() - 1) / (kMostBars - 1)];
        bars_.resize(kMostBars);
    }
    update();
}

QRectF ClassBalance::plotArea() const {
    return QRectF(rect()).adjusted(14, 12 + fontMetrics().height(), -14, -6);
}

double ClassBalance::pitch() const { return plotArea().width() / static_cast<double>(bars_.size()); }

bool ClassBalance::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip || bars_.empty()) return QFrame::event(event);
    const auto& help = static_cast<const QHelpEvent&>(*event);
    const auto index = std::clamp<int64_t>(static_cast<int64_t>((help.x() - plotArea().left()) / pitch()), 0,
                                           std::ssize(bars_) - 1);
    const auto& [name, counts] = bars_[index];
    QToolTip::showText(
        help.globalPos(),
        ui::toolTip(
            name +
            tr(": %L1 training, %L2 validation, %L3 test").arg(counts[0]).arg(counts[1]).arg(counts[2])),
        this);
    return true;
}

void ClassBalance::paintEvent(QPaintEvent* event) {
    QFrame::paintEvent(event);
    if (bars_.empty()) return;
    QPainter painter(this);
    painter.setPen(theme::colours().muted);
    painter.drawText(rect().adjusted(14, 9, -14, 0), Qt::TextSingleLine, caption_);
    QFont small = font();
    small.setPointSizeF(small.pointSizeF() * 0.8);
    painter.setFont(small);
    const int nameHeight = pitch() >= kNarrowestNamedBar ? painter.fontMetrics().height() : 4;
    const QRectF area = plotArea().adjusted(0, 0, 0, -nameHeight);
    const double unit = area.height() / static_cast<double>(std::max<int64_t>(
                                            1, std::ranges::max(bars_, {}, &Bar::total).total()));
    double left = area.left();
    for (const Bar& bar : bars_) {
        double bottom = area.bottom();
        for (const Part part : {Part::Training, Part::Validation, Part::Test}) {
            const double height = unit * static_cast<double>(bar.counts[static_cast<size_t>(part)]);
            painter.fillRect(QRectF(left, bottom -= height, pitch() - std::min(6.0, pitch() / 4), height),
                             colourOf(part));
        }
        if (pitch() >= kNarrowestNamedBar) {
            painter.drawText(
                QRectF(left, area.bottom(), pitch() - 6, nameHeight), Qt::AlignCenter | Qt::TextSingleLine,
                painter.fontMetrics().elidedText(bar.name, Qt::ElideRight, static_cast<int>(pitch()) - 6));
        }
        left += pitch();
    }
}

}  // namespace espalier::ui
