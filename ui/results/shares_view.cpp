#include "ui/results/shares_view.h"

#include <QLabel>
#include <QVBoxLayout>
#include <algorithm>

#include "core/analysis/column_shares.h"
#include "core/analysis/explanations.h"
#include "ui/common/widgets.h"
#include "ui/plots/bar_list.h"
#include "ui/results/coloured_words.h"

namespace espalier::ui {

SharesView::SharesView() : words_(paragraph()), texts_(new ColouredWords), bars_(new BarList(tr("Shares"))) {
    words_->setAccessibleName(tr("What the shares add up to"));
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(texts_, 1);
    layout->addWidget(words_);
    layout->addWidget(bars_, 1);
    hide();
    // The prediction says what is wrong with the row.
    connect(&job_, &Job::failed, this, [this] {
        words_->clear();
        bars_->clear();
        texts_->display({});
    });
}

void SharesView::explain(std::shared_ptr<const Evaluation> evaluation, std::function<Samples()> read) {
    job_.cancel();
    evaluation_ = std::move(evaluation);
    read_ = std::move(read);
    setVisible(evaluation_ && evaluation_->schema.target.isRead());
    texts_->setVisible(evaluation_ && evaluation_->schema.hasText());
    bars_->setVisible(evaluation_ && hasColumns(evaluation_->schema));
    if (isVisible()) work();
}

void SharesView::showEvent(QShowEvent* /*event*/) { work(); }

void SharesView::work() {
    if (!read_) return;
    job_.start([this, evaluation = evaluation_,
                read = std::exchange(read_, {})](const OnProgress&) -> std::function<void()> {
        const Samples row = read();
        if (!row.unusable.empty()) throw Error("{}.", row.unusable.begin()->second);
        std::vector<ColouredWords::Entry> texts;
        for (const TextShares& own : wordShares(*evaluation->model, row, {0}, {}, {}))
            texts.push_back({hasColumns(evaluation->schema) ? text(own.column) : QString(), own});
        if (!hasColumns(evaluation->schema))
            return [this, texts, key = ColouredWords::key(evaluation->schema.target)] {
                words_->setText(key);
                texts_->display(texts);
            };
        const ColumnShares found =
            columnShares(*evaluation->model, *evaluation->dataset, row, {0}, {}, {}).front();
        const TargetSchema& target = evaluation->schema.target;
        const bool isChance = target.units().empty() && !target.isAnomaly();
        const auto figure = [&](double value, int digits) {
            return isChance ? QString::number(100 * value, 'f', 1) : numberText(value, digits);
        };
        const double largest =
            std::abs(std::ranges::max(found.shares, {}, [](double share) { return std::abs(share); }));
        std::vector<BarList::Bar> bars;
        for (const InputVariable& variable : evaluation->schema.inputs.front().variables()) {
            const double share = found.shares[bars.size()];
            bars.push_back({text(variable.name), largest > 0 ? std::abs(share) / largest : 0,
                            (share < 0 ? "−" : "+") + figure(std::abs(share), 3), share > 0});
        }
        std::ranges::stable_sort(bars, std::greater(), &BarList::Bar::share);
        const QString words =
            (isChance ? tr("For usual rows, the probability of “%1” is %2%. These points take it to %3%:")
                      : tr("For usual rows, %1 is %2. These shares take it to %3:"))
                .arg(text(target.valueNames()[found.value]), figure(found.usual, 6),
                     figure(found.prediction, 6));
        return [this, words, bars, texts] {
            texts_->display(texts);
            words_->setText(words);
            bars_->display(bars);
        };
    });
}

}  // namespace espalier::ui
