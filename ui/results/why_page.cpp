#include "ui/results/why_page.h"

#include <QVBoxLayout>

#include "core/analysis/explanations.h"
#include "core/layers/wording.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/data/sample_image.h"
#include "ui/plots/bar_list.h"
#include "ui/plots/picture_wall.h"
#include "ui/results/sample_list.h"

namespace espalier::ui {
namespace {

/// The picture, dimmed, glowing where the saliency is high.
QImage lit(const QImage& picture, const Array& saliency) {
    // A few pixels far above the rest would leave all else dark.
    std::vector<float> sorted = saliency.values;
    const auto high = sorted.begin() + std::ssize(sorted) * 99 / 100;
    std::ranges::nth_element(sorted, high);
    QImage result = picture;
    for (int place = 0; place < std::ssize(saliency.values); ++place) {
        const QPoint pixel(place % picture.width(), place / picture.width());
        const double glow = *high > 0 ? std::pow(std::min(1.F, saliency.values[place] / *high), 1.5) : 0;
        const int grey = qGray(picture.pixel(pixel)) * 3 / 10;
        result.setPixelColor(pixel, theme::mixed({grey, grey, grey}, {255, 196, 48}, glow));
    }
    return result;
}

}  // namespace

bool WhyPage::canExplain(const Schema& schema) {
    return schema.target.used && (hasColumns(schema) || schema.hasPictures());
}

WhyPage::WhyPage()
    : words_(paragraph()), bars_(new BarList(tr("Importance"))), wall_(new PictureWall(tr("Saliency"))) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(4, 8, 4, 0);
    layout->addWidget(words_, 0, Qt::AlignTop);
    layout->addWidget(bars_, 1);
    layout->addWidget(wall_, 1);
    connect(&job_, &Job::progressed, this, [this](double share) {
        words_->setText(tr("Shuffling each column… %1%").arg(qRound(100 * share)));
    });
    connect(&job_, &Job::failed, this,
            [this](const QString& message) { words_->setText(sentence(message)); });
}

void WhyPage::display(std::shared_ptr<const Judged> judged) {
    job_.cancel();
    waiting_ = std::move(judged);
    words_->setText(tr("Working it out…"));
    bars_->hide();
    wall_->hide();
    if (isVisible()) explain();
}

void WhyPage::showEvent(QShowEvent* /*event*/) { explain(); }

void WhyPage::explain() {
    if (!waiting_) return;
    job_.start([this, judged = std::exchange(waiting_, {})](const OnProgress& onProgress) {
        return judged->schema.hasPictures() ? lightPictures(*judged) : rankColumns(*judged, onProgress);
    });
}

std::function<void()> WhyPage::rankColumns(const Judged& judged, const OnProgress& onProgress) {
    const std::vector<Importance> ranking =
        permutationImportance(*judged.model, *judged.dataset, {}, onProgress);
    const bool classes = judged.schema.target.isClass();
    const auto figure = [&](double value) {
        return classes ? QString::number(100 * value, 'f', 1) : text(figureText(value, 2));
    };
    std::vector<BarList::Bar> bars;
    bars.reserve(ranking.size());
    for (const auto& [column, cost, deviation] : ranking)
        bars.push_back({text(column), cost > 0 ? cost / ranking.front().cost : 0,
                        figure(cost) + " ± " + figure(deviation), cost > 2 * deviation});
    return [this, bars, classes] {
        words_->setText(
            (classes ? tr("The points of mean recall that are lost") : tr("The RMSE that is added")) +
            tr(" when a column of the validation set is shuffled. Columns that say the same thing may each "
               "look small."));
        bars_->display(bars);
        bars_->show();
    };
}

std::function<void()> WhyPage::lightPictures(const Judged& judged) {
    constexpr size_t kWorst = 6, kShown = 36;
    const size_t count = judged.worst.size(), shown = std::min(count, kShown);
    Rows places, rows;
    for (size_t rank = 0; rank < shown; ++rank) {
        places.push_back(
            judged.worst[rank < kWorst ? rank
                                       : kWorst + (rank - kWorst) * (count - kWorst) / (shown - kWorst)]);
        rows.push_back(judged.outcomes.rows[places.back()]);
    }
    const std::vector<Array> maps = saliencyOf(*judged.model, judged.samples(), rows, {});
    std::vector<Tile> tiles;
    for (size_t rank = 0; rank < shown; ++rank) {
        const QImage picture = pictureOf(judged.samples(), judged.schema.inputs.front(), rows[rank]);
        tiles.push_back(tileOf(judged.outcomes, places[rank], judged.schema,
                               sideBySide(picture, lit(picture, maps[rank]))));
    }
    return [this, tiles] {
        words_->setText(
            tr("Bright pixels are those that move the prediction most. The worst pictures come first."));
        wall_->display(tiles, 80);
        wall_->show();
    };
}

}  // namespace espalier::ui
