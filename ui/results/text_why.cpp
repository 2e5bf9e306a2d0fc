#include "ui/results/text_why.h"

#include <QtWidgets>

#include "core/analysis/explanations.h"
#include "core/base/text.h"
#include "ui/common/widgets.h"
#include "ui/plots/bar_list.h"
#include "ui/results/coloured_words.h"

namespace espalier::ui {
namespace {

/// Among the outcomes: the worst few, and then others from all the way down the list.
Rows textsToShow(const Evaluation& evaluation) {
    constexpr size_t kWorst = 8, kOthers = 112;
    const auto rest =
        evaluation.worst.begin() + static_cast<int64_t>(std::min(kWorst, evaluation.worst.size()));
    Rows indices(evaluation.worst.begin(), rest);
    std::ranges::copy(someOf(Rows(rest, evaluation.worst.end()), kOthers), std::back_inserter(indices));
    return indices;
}

std::vector<BarList::Bar> barsOfWords(const std::vector<TextShares>& found, const TargetSchema& target) {
    constexpr size_t kMostBars = 40;
    const Names names = target.valueNames();
    const auto totalOf = [](const TellingWord& word) {
        return std::abs(word.share) * static_cast<double>(word.texts);
    };
    std::vector<TellingWord> words = tellingWords(found, target, kMostBars);
    std::ranges::stable_sort(words, std::greater(), totalOf);
    std::vector<BarList::Bar> bars;
    for (const TellingWord& word : words) {
        if (bars.size() == kMostBars || totalOf(word) == 0) break;

        bars.push_back({text(names.size() > 1 ? word.word + " → " + names[word.value] : word.word),
                        totalOf(word) / totalOf(words.front()), text(counted(word.texts, "text")),
                        word.share > 0});
    }
    return bars;
}

}  // namespace

TextWhy::TextWhy()
    : words_(paragraph()), texts_(new ColouredWords), telling_(new BarList(tr("Telling words"))) {
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(words_, 0, 0, 1, 2);
    layout->addWidget(texts_, 1, 0);
    layout->addWidget(telling_, 1, 1);
    layout->setColumnStretch(0, 3);
    layout->setRowStretch(1, 1);
    connect(&job_, &Job::progressed, this, [this](double share) {
        words_->setText(tr("Leaving out each word… %1%").arg(qRound(100 * share)));
    });
    connect(&job_, &Job::failed, this,
            [this](const QString& message) { words_->setText(sentence(message)); });
}

void TextWhy::display(std::shared_ptr<const Evaluation> evaluation, const std::string& column) {
    const bool isAlone = !hasColumns(evaluation->schema);
    texts_->display({});
    telling_->clear();
    telling_->setVisible(isAlone);
    static_cast<QGridLayout*>(layout())->setColumnStretch(1, isAlone ? 2 : 0);
    job_.start([this, evaluation = std::move(evaluation), column](const OnProgress& onProgress) {
        const TargetSchema& target = evaluation->schema.target;
        const Rows indices = textsToShow(*evaluation);
        std::vector<TextShares> found =
            wordShares(*evaluation->model, evaluation->samples(),
                       permuted(evaluation->outcomes.rows, indices), {}, {}, onProgress);
        std::erase_if(found, [&](const TextShares& own) { return own.column != column; });
        std::vector<ColouredWords::Entry> entries;
        for (const TextShares& own : found) {
            const OutcomeCells cells =
                evaluation->page().cellsOf(evaluation->outcomes, indices[entries.size()], target);
            entries.push_back({target.isAnomaly()
                                   ? tr("Score %1").arg(numberText(own.prediction))
                                   : tr("%1, predicted as %2").arg(cells.truth, cells.prediction),
                               own});
        }
        return [this, entries, bars = barsOfWords(found, target), key = ColouredWords::key(target)] {
            words_->setText(
                key + tr(" The worst come first, of %1.").arg(text(counted(std::ssize(entries), "text"))));
            texts_->display(entries);
            telling_->display(bars);
        };
    });
}

}  // namespace espalier::ui
