#include "ui/builder/option_list.h"

#include <QKeyEvent>
#include <QPainter>
#include <QStyledItemDelegate>

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

enum Role { OptionRole = Qt::UserRole, FamilyRole };

bool holdsInOrder(const QString& title, const QString& letters) {
    qsizetype next = 0;
    return std::ranges::all_of(letters,
                               [&](QChar letter) { return (next = title.indexOf(letter, next) + 1) > 0; });
}

/// Lower is better; none if it does not match.
std::optional<int> rankOf(const Option& option, const QString& query) {
    const QString title = option.title.toLower().replace(' ', '_');
    const std::array matches{
        title == query,
        title.startsWith(query),
        title.contains('_' + query) || text(familyName(option.family)).startsWith(query, Qt::CaseInsensitive),
        title.contains(query),
        title.startsWith(query.left(1)) && holdsInOrder(title, query),
        option.detail.toLower().replace(' ', '_').contains(query)};
    const auto match = std::ranges::find(matches, true);
    if (match == matches.end()) return std::nullopt;
    return 2 * static_cast<int>(match - matches.begin()) + (option.isUnlikely ? 1 : 0);
}

class TwoLines : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const int line = option.fontMetrics.height();
        return {0, index.data(OptionRole).isValid() ? 2 * line + 6 : line + (index.row() == 0 ? 4 : 14)};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const theme::Colours& colours = theme::colours();
        const auto write = [&](const QRect& box, const QString& words, double size, QFont::Weight weight,
                               const QColor& colour) {
            QFont font = option.font;
            font.setPointSizeF(font.pointSizeF() * size);
            font.setWeight(weight);
            painter->setFont(font);
            painter->setPen(colour);
            painter->drawText(box, Qt::AlignBottom,
                              QFontMetrics(font).elidedText(words, Qt::ElideRight, box.width()));
        };
        const QRect& area = option.rect;
        if (!index.data(OptionRole).isValid()) {
            write(area.adjusted(6, 0, 0, -3), index.data().toString(), 0.8, QFont::DemiBold, colours.muted);
            return;
        }
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(Qt::NoPen);
        painter->setBrush(option.state.testFlag(QStyle::State_Selected)    ? colours.accentTint
                          : option.state.testFlag(QStyle::State_MouseOver) ? colours.window
                                                                           : colours.surface);
        painter->drawRoundedRect(area, 5, 5);
        painter->setBrush(colours.of(static_cast<Family>(index.data(FamilyRole).toInt())));
        painter->drawRoundedRect(QRect(area.left() + 6, area.top() + 6, 4, area.height() - 12), 2, 2);
        const QRect words = area.adjusted(18, 0, -4, 0);
        write(words.adjusted(0, 0, 0, -area.height() / 2), index.data().toString(), 1, QFont::Medium,
              colours.text);
        write(words.adjusted(0, 0, 0, -4), index.data(Qt::AccessibleDescriptionRole).toString(), 0.85,
              QFont::Normal, colours.muted);
    }
};

}  // namespace

OptionList::OptionList(bool hasHeadings) : hasHeadings_(hasHeadings) {
    setItemDelegate(new TwoLines(this));
    setMouseTracking(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setVerticalScrollMode(ScrollPerPixel);
}

void OptionList::setOptions(std::vector<Option> options) {
    options_ = std::move(options);
    narrow({});
}

void OptionList::narrow(const QString& query) {
    constexpr size_t kMostShown = 300;
    const QString wanted = query.simplified().toLower().replace(' ', '_');
    const bool parted = hasHeadings_ && wanted.isEmpty();
    std::vector<std::pair<int, int>> ranked;
    for (int index = 0; index < std::ssize(options_); ++index) {
        if (const std::optional<int> rank = rankOf(options_[index], wanted))
            ranked.emplace_back(parted ? 0 : *rank, index);
    }
    std::ranges::sort(ranked);
    ranked.resize(std::min(ranked.size(), kMostShown));
    clear();
    std::optional<Family> family;
    for (const auto& [rank, index] : ranked) {
        const Option& option = options_[index];
        if (parted && std::exchange(family, option.family) != option.family)
            (new QListWidgetItem(text(familyName(option.family)).toUpper(), this))->setFlags(Qt::NoItemFlags);
        auto* item = new QListWidgetItem(option.title, this);
        item->setData(OptionRole, index);
        item->setData(FamilyRole, static_cast<int>(option.family));
        item->setData(Qt::AccessibleDescriptionRole, option.detail);
        item->setToolTip(ui::toolTip(option.detail));
    }
    if (!parted) setCurrentRow(0);
}

int OptionList::optionOf(const QListWidgetItem* item) const {
    return item != nullptr && item->data(OptionRole).isValid() ? item->data(OptionRole).toInt() : -1;
}

bool OptionList::eventFilter(QObject* watched, QEvent* event) {
    constexpr std::array kKeys{Qt::Key_Up, Qt::Key_Down, Qt::Key_PageUp, Qt::Key_PageDown};
    auto* key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event) : nullptr;
    if (key == nullptr || std::ranges::count(kKeys, key->key()) == 0)
        return QListWidget::eventFilter(watched, event);
    keyPressEvent(key);
    return true;
}

}  // namespace espalier::ui
