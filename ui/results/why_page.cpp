#include "ui/results/why_page.h"

#include <QVBoxLayout>

#include "core/analysis/activation_maps.h"
#include "core/analysis/explanations.h"
#include "core/analysis/recording_maps.h"
#include "core/base/text.h"
#include "core/data/images/sample_picture.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/plots/bar_list.h"
#include "ui/plots/picture_wall.h"
#include "ui/results/column_plot.h"
#include "ui/results/job_button.h"
#include "ui/results/recording_why.h"
#include "ui/results/sample_list.h"
#include "ui/results/text_why.h"

namespace espalier::ui {

bool WhyPage::canExplain(const Schema& schema) {
    return schema.target.isUsed() && !schema.target.scene &&
           (hasColumns(schema) || schema.hasText() || schema.hasPictures() ||
            schema.inputs.front().traits().isRecording);
}

WhyPage::WhyPage()
    : words_(paragraph()),
      bars_(new BarList(tr("Importance"))),
      curve_(new ColumnPlot),
      wall_(new PictureWall(tr("Activation maps"))),
      recording_(new RecordingWhy),
      texts_(new TextWhy) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(4, 8, 4, 0);
    layout->addWidget(words_, 0, Qt::AlignTop);
    button_ = new JobButton(job_, [this] { words_->setText(tr("Cancelled.")); }, [this] { display(begun_); });
    layout->addWidget(button_, 1, Qt::AlignLeft | Qt::AlignTop);
    auto* halves = new QHBoxLayout;
    halves->setSpacing(18);
    halves->addWidget(bars_, 4);
    halves->addWidget(curve_, 5);
    halves->addWidget(wall_, 1);
    halves->addWidget(recording_, 7);
    halves->addWidget(texts_, 5);
    layout->addLayout(halves, 1);
    connect(bars_, &QListWidget::currentTextChanged, this, &WhyPage::showColumn);
    connect(&job_, &Job::progressed, this, [this](double share) {
        words_->setText(
            (!hasColumns(begun_->schema) ? tr("Working it out… %1%") : tr("Shuffling each column… %1%"))
                .arg(qRound(100 * share)));
    });
    connect(&job_, &Job::failed, this,
            [this](const QString& message) { words_->setText(sentence(message)); });
}

void WhyPage::display(std::shared_ptr<const Evaluation> evaluation) {
    job_.cancel();
    button_->hide();
    waiting_ = std::move(evaluation);
    words_->setText(tr("Working it out…"));
    bars_->hide();
    curve_->hide();
    wall_->hide();
    recording_->hide();
    texts_->hide();
    if (isVisible()) explain();
}

void WhyPage::showEvent(QShowEvent* /*event*/) { explain(); }

void WhyPage::explain() {
    if (!waiting_) return;
    begun_ = std::exchange(waiting_, {});
    const bool isOneText = begun_->schema.hasText() && !hasColumns(begun_->schema);
    words_->setVisible(!isOneText);
    if (isOneText) return showColumn(text(textsOf(begun_->schema.inputs.front()).front().name));
    job_.start([this, evaluation = begun_](const OnProgress& onProgress) {
        if (evaluation->schema.inputs.front().traits().isRecording)
            return mapRecordings(evaluation, onProgress);
        return evaluation->schema.hasPictures() ? lightPictures(*evaluation, onProgress)
                                                : rankColumns(*evaluation, onProgress);
    });
}

void WhyPage::showColumn(const QString& column) {
    if (column.isEmpty()) return;
    const bool isText = begun_->schema.isText(column.toStdString());
    texts_->setVisible(isText);
    curve_->setVisible(!isText && hasCurves(begun_->schema));
    if (isText) texts_->display(begun_, column.toStdString());
    if (!curve_->isHidden()) curve_->display(begun_, column);
}

std::function<void()> WhyPage::rankColumns(const Evaluation& evaluation, const OnProgress& onProgress) {
    const std::vector<Importance> ranking =
        permutationImportance(*evaluation.model, *evaluation.dataset, {}, onProgress);
    const TaskPage& page = evaluation.page();
    std::vector<BarList::Bar> bars;
    bars.reserve(ranking.size());
    for (const auto& [column, cost, deviation] : ranking)
        bars.push_back({text(column), cost > 0 ? cost / ranking.front().cost : 0,
                        page.importanceText(cost) + " ± " + page.importanceText(deviation),
                        cost > 2 * deviation});
    return [this, bars, &page, drawsCurves = hasCurves(evaluation.schema)] {
        words_->setText(
            page.importanceWords() +
            tr(" when a column of the validation set is shuffled. Columns that say the same thing may each "
               "look small.") +
            (drawsCurves ? tr(" Click a column for its curve.") : QString()));
        bars_->display(bars);
        bars_->show();

        bars_->setSelectionMode(drawsCurves ? QListWidget::SingleSelection : QListWidget::NoSelection);
        bars_->setCurrentRow(0);
    };
}

std::function<void()> WhyPage::lightPictures(const Evaluation& evaluation, const OnProgress& onProgress) {
    constexpr size_t kWorst = 6, kShown = 36;
    const size_t count = evaluation.worst.size(), shown = std::min(count, kShown);
    Rows indices, rows;
    for (size_t rank = 0; rank < shown; ++rank) {
        indices.push_back(
            evaluation.worst[rank < kWorst ? rank
                                           : kWorst + (rank - kWorst) * (count - kWorst) / (shown - kWorst)]);
        rows.push_back(evaluation.outcomes.rows[indices.back()]);
    }
    const std::vector<Array> maps =
        activationMaps(*evaluation.model, evaluation.samples(), rows, {}, onProgress);
    std::vector<Tile> tiles;
    for (size_t rank = 0; rank < shown; ++rank) {
        const QImage picture = pictureOf(evaluation.samples(), evaluation.schema.inputs.front(), rows[rank])
                                   .scaled(256, 256, Qt::KeepAspectRatio, Qt::SmoothTransformation);
        tiles.push_back(evaluation.page().tileOf(evaluation.outcomes, indices[rank], evaluation.schema.target,
                                                 withHeatMap(picture, maps[rank])));
        tiles.back().file = fileOf(evaluation.samples(), rows[rank]);
        tiles.back().heat = maps[rank];
    }
    return [this, tiles] {
        words_->setText(tr("The lit parts speak most for the predicted answer. The worst pictures come "
                           "first; click one to enlarge it."));
        wall_->display(tiles, 120);
        wall_->show();
    };
}

std::function<void()> WhyPage::mapRecordings(const std::shared_ptr<const Evaluation>& evaluation,
                                             const OnProgress& onProgress) {
    const Rows indices = someOf(evaluation->worst, 200);
    const std::vector<Array> maps =
        recordingMaps(*evaluation->model, evaluation->samples(), permuted(evaluation->outcomes.rows, indices),
                      {}, onProgress);
    const std::vector<Importance> ranking = channelShares(maps, evaluation->schema);
    std::vector<BarList::Bar> bars;
    bars.reserve(ranking.size());
    for (const Importance& channel : ranking)
        bars.push_back({text(channel.column), channel.cost > 0 ? channel.cost / ranking.front().cost : 0,
                        tr("%1%").arg(100 * channel.cost, 0, 'f', 1), true});
    return [this, evaluation, indices, maps, bars] {
        words_->setText(
            tr("The bars show each channel's share in these predictions. The plot has the channels that "
               "mattered most in one recording, with rings on the moments that did."));
        bars_->display(bars);
        bars_->setSelectionMode(QListWidget::NoSelection);
        bars_->show();
        recording_->display(evaluation, indices, maps);
        recording_->show();
    };
}

}  // namespace espalier::ui
