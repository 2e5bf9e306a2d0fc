#include "ui/builder/template_gallery.h"

#include <QBoxLayout>
#include <QListWidget>
#include <QPainter>
#include <QStyledItemDelegate>

#include "core/base/text.h"
#include "core/layers/catalogue.h"
#include "core/project/network/expansion.h"
#include "core/project/network/lowering.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/document/dialogs.h"

namespace espalier::ui {
namespace {

constexpr QSize kCard(250, 178);

struct Portrait {
    struct Bar {
        /// The logarithm of the size of the layer's output.
        double height;
        Family family;
    };

    const Template* shown;
    std::vector<Bar> bars;
    int64_t parameters;
};

Portrait portraitOf(const Template& known, const DataOutline& data) {
    Project project;
    project.network = {{.name = data.schema.inputs.front().name, .type = "input"}};
    known.build(project, data);
    const LoweredNetwork network = lowerNetwork(project, data.schema, Mode::Training);
    Portrait portrait{&known, {}, network.parameters()};
    const auto loss = std::ranges::find_if(network.expanded, countsAsLoss);
    const std::vector<bool> predicts =
        network.wiring.upstreamOf({static_cast<int>(loss - network.expanded.begin())});
    for (const int index : network.wiring.order) {
        const Layer& layer = network.expanded[index];
        const Tensor output = network.layers[index].output;
        if (predicts[index] && output && output.rank() > 0 && !passesThrough(layer) && !isLoss(layer))
            portrait.bars.push_back(
                {std::log(2.0 + static_cast<double>(elementCount(withoutBatch(output.shape())))),
                 layerDefinition(layer.type).family});
    }
    return portrait;
}

class CardPainter : public QStyledItemDelegate {
public:
    CardPainter(std::vector<Portrait> portraits, QObject* parent)
        : QStyledItemDelegate(parent), portraits_(std::move(portraits)) {}

    QSize sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& /*index*/) const override {
        return kCard;
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const theme::Colours& colours = theme::colours();
        const Portrait& portrait = portraits_[index.row()];
        const bool isChosen = option.state.testFlag(QStyle::State_Selected);
        const QRectF card = option.rect.adjusted(4, 4, -4, -4), inside = card.adjusted(12, 10, -12, -6);
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(QPen(isChosen ? colours.accent : colours.border, isChosen ? 2 : 1));
        painter->setBrush(colours.surface);
        painter->drawRoundedRect(card, 10, 10);
        paintBars(*painter, portrait.bars, {inside.topLeft(), QSizeF(inside.width(), 60)});
        painter->setPen(colours.muted);
        QFont font = option.font;
        font.setPointSizeF(font.pointSizeF() * 0.9);
        painter->setFont(font);
        painter->drawText(inside.adjusted(0, 86, 0, 0), Qt::TextWordWrap, text(portrait.shown->help));
        painter->drawText(inside, Qt::AlignBottom | Qt::AlignRight,
                          text(counted(portrait.parameters, "parameter")));
        font = option.font;
        font.setWeight(QFont::DemiBold);
        painter->setFont(font);
        painter->setPen(colours.text);
        painter->drawText(inside.adjusted(0, 66, 0, 0), text(portrait.shown->title));
        painter->restore();
    }

private:
    /// A bar for each layer, in the colour that it has on the canvas.
    static void paintBars(QPainter& painter, const std::vector<Portrait::Bar>& bars, const QRectF& area) {
        if (bars.empty()) return;
        const double tallest = std::ranges::max(bars, {}, &Portrait::Bar::height).height,
                     count = static_cast<double>(bars.size());
        const double pitch = std::min(20.0, area.width() / count);
        double left = area.center().x() - pitch * count / 2;
        painter.setPen(Qt::NoPen);
        for (const auto& [height, family] : bars) {
            const double half = area.height() / 2 * std::pow(height / tallest, 1.5);
            painter.setBrush(theme::colours().of(family));
            painter.drawRoundedRect(
                QRectF(std::exchange(left, left + pitch), area.center().y() - half, pitch * 0.6, 2 * half), 2,
                2);
        }
    }

    std::vector<Portrait> portraits_;
};

}  // namespace

const Template* chooseTemplate(QWidget& window, const DataOutline& data) {
    QDialog dialog(&window);
    dialog.setWindowTitle(QObject::tr("Start from a Template"));
    auto* cards = new QListWidget;
    std::vector<Portrait> portraits;
    for (const Template& known : templateCatalogue()) {
        if (!known.fits(data)) continue;
        portraits.push_back(portraitOf(known, data));
        (new QListWidgetItem(text(known.title), cards))
            ->setData(Qt::AccessibleDescriptionRole, text(known.help));
    }
    const int columns = std::clamp(cards->count(), 2, cards->count() > 6 ? 4 : 3);
    cards->setAccessibleName(QObject::tr("Templates"));
    cards->setViewMode(QListView::IconMode);
    cards->setMovement(QListView::Static);
    cards->setItemDelegate(new CardPainter(portraits, cards));
    cards->setFixedSize(columns * kCard.width() + 16,
                        static_cast<int>(divideUp(cards->count(), columns)) * kCard.height() + 4);
    cards->setCurrentRow(0);
    QObject::connect(cards, &QListWidget::itemDoubleClicked, &dialog, &QDialog::accept);
    auto* layout = new QVBoxLayout(&dialog);
    layout->addWidget(cards);
    layout->addLayout(
        answerRow(dialog, QObject::tr("Use this template"),
                  paragraph(QObject::tr("It replaces the network and the training settings."))));
    return dialog.exec() == QDialog::Accepted ? portraits[cards->currentRow()].shown : nullptr;
}

}  // namespace espalier::ui
