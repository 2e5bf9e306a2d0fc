#include "ui/results/codes_page.h"

#include <qcustomplot.h>

#include "core/base/random.h"
#include "core/data/images/sample_picture.h"
#include "ui/common/widgets.h"
#include "ui/plots/picture_wall.h"
#include "ui/plots/plot_style.h"
#include "ui/results/rebuilt_pictures.h"

namespace espalier::ui {

struct CodesPage::Study {
    explicit Study(const Evaluation& evaluation)
        : codec(Codec::of(*evaluation.model).value()),
          rows(someOf(evaluation.outcomes.rows, 2000)),
          codes(codec.encode(evaluation.samples(), rows)),
          plane(codes) {
        // The network never saw the labels, but they show whether its codes tell them apart.
        const Names& classes = evaluation.dataset->binding.schema.target.classes;
        const auto* labels =
            classes.empty() ? nullptr
                            : std::get_if<Field::Indices>(&evaluation.samples().field(kTargetField).values);
        for (size_t index = 0; index < rows.size(); ++index) {
            const auto [across, up] = plane.project(codeOf(index));
            points[labels != nullptr && classes.size() <= 12 ? text(classes[(*labels)[rows[index]]])
                                                             : QString()]
                .emplace_back(across, up);
        }
        if (!rebuildsPictures(*evaluation.model)) return;
        shape = evaluation.schema.inputs.front().shape;
        levels = std::ranges::minmax(
            reconstruct(*evaluation.model, evaluation.samples(), someOf(rows, 32), {}).wanted);
    }

    std::span<const float> codeOf(size_t index) const {
        return std::span(codes.values).subspan(index * codec.width(), codec.width());
    }

    std::vector<Tile> decoded(std::vector<float> values) const {
        const Array made =
            codec.decode({{std::ssize(values) / codec.width(), codec.width()}, std::move(values)});
        std::vector<Tile> tiles;
        for (size_t first = 0, size = elementCount(shape); first < made.values.size(); first += size)
            tiles.push_back(
                {imageOf(std::span(made.values).subspan(first, size), shape, levels.min, levels.max)});
        return tiles;
    }

    Codec codec;
    Rows rows;
    Array codes;
    CodePlane plane;
    /// By class.
    std::map<QString, std::vector<QPointF>> points;
    /// Empty unless it rebuilds pictures.
    Shape shape;
    std::ranges::minmax_result<float> levels{};
};

CodesPage::CodesPage()
    : map_(new QCustomPlot),
      words_(paragraph()),
      drawnTitle_(label(tr("New samples, from random codes"))),
      pictures_(new QWidget),
      drawn_(new PictureWall(tr("New samples"))),
      between_(new PictureWall(tr("Between two samples"))),
      clicked_(new PictureWall(tr("At the click"))) {
    map_->setAccessibleName(tr("Map of codes"));
    map_->xAxis->setLabel(tr("First principal component"));
    map_->yAxis->setLabel(tr("Second principal component"));
    map_->legend->setBorderPen(Qt::NoPen);
    map_->legend->setIconSize(10, 10);
    map_->legend->setRowSpacing(-1);
    QPushButton* others = button(tr("Show others"));
    between_->setFixedHeight(56);
    clicked_->setFixedSize(64, 64);
    auto* foot = new QHBoxLayout;
    foot->addWidget(clicked_);
    foot->addWidget(paragraph(tr("Click the map to see what a place stands for.")), 1);
    foot->addWidget(others);
    auto* column = new QVBoxLayout(pictures_);
    column->setContentsMargins(0, 0, 0, 0);
    column->addWidget(drawnTitle_);
    column->addWidget(drawn_, 1);
    column->addWidget(label(tr("From one sample to another")));
    column->addWidget(between_);
    column->addLayout(foot);
    column->addStretch();
    pictures_->setFixedWidth(416);
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins(4, 8, 4, 0);
    layout->addWidget(words_, 0, 0);
    layout->addWidget(map_, 1, 0);
    layout->addWidget(pictures_, 0, 1, 2, 1);
    layout->setRowStretch(1, 1);
    connect(others, &QPushButton::clicked, this, &CodesPage::imagine);
    connect(map_, &QCustomPlot::mousePress, this,
            [this](const QMouseEvent* event) { decodeAt(event->position()); });
    for (const Job* job : {&job_, &decoder_})
        connect(job, &Job::failed, this,
                [this](const QString& message) { words_->setText(sentence(message)); });
}

bool CodesPage::display(std::shared_ptr<const Evaluation> evaluation) {
    job_.cancel();
    decoder_.cancel();
    study_.reset();
    evaluation_ = Codec::of(*evaluation->model) ? std::move(evaluation) : nullptr;
    words_->setText(tr("Working it out…"));
    map_->hide();
    pictures_->hide();
    if (isVisible()) study();
    return evaluation_ != nullptr;
}

void CodesPage::showEvent(QShowEvent* /*event*/) { study(); }

void CodesPage::changeEvent(QEvent* event) {
    if (event->type() == QEvent::StyleChange && study_) plot();
}

void CodesPage::study() {
    if (!evaluation_ || study_) return;
    job_.start([this, evaluation = evaluation_](const OnProgress&) {
        return [this, found = std::make_shared<const Study>(*evaluation)] {
            study_ = found;
            words_->setText(
                tr("The codes of %1 samples. Each has %2, and this plane shows %3% of "
                   "their variance.")
                    .arg(countText(std::ssize(found->rows)), text(counted(found->codec.width(), "number")))
                    .arg(qRound(100 * found->plane.share())));
            clicked_->display({}, 0);
            plot();
            imagine();
        };
    });
}

void CodesPage::plot() {
    const theme::Colours& colours = theme::colours();
    map_->clearGraphs();
    for (int index = 0; const auto& [name, points] : study_->points) {
        QColor ink = colours.ofSeries(index);
        ink.setAlphaF(0.6F);
        QCPGraph* graph = map_->addGraph();
        for (const QPointF point : points) graph->addData(point.x(), point.y());
        graph->setName(name.left(20));
        graph->setLineStyle(QCPGraph::lsNone);
        graph->setAdaptiveSampling(false);
        // There are fewer colours than classes.
        graph->setScatterStyle({index++ < 7 ? QCPScatterStyle::ssCircle : QCPScatterStyle::ssTriangle,
                                QPen(Qt::transparent), QBrush(ink), 6});
    }
    stylePlot(*map_);
    map_->legend->setVisible(study_->points.size() > 1);
    map_->legend->setBrush(Qt::NoBrush);
    map_->legend->setFont(map_->xAxis->tickLabelFont());
    map_->legend->setTextColor(colours.text);
    map_->rescaleAxes();
    map_->yAxis->scaleRange(1.1);
    map_->xAxis->scaleRange(map_->legend->visible() ? 1.4 : 1.1,
                            map_->xAxis->range().lower + map_->xAxis->range().size() / 10);
    map_->show();
    map_->replot(QCustomPlot::rpQueuedReplot);
}

void CodesPage::imagine() {
    constexpr int kDrawn = 32, kSteps = 8;
    if (study_->shape.empty()) return;
    job_.start([this, study = study_, draw = ++draws_](const OnProgress&) {
        RandomSequence random(draw);
        const std::span from = study->codeOf(random.below(std::ssize(study->rows))),
                        to = study->codeOf(random.below(std::ssize(study->rows)));
        std::vector<float> way;
        for (int step = 0; step < kSteps; ++step) {
            for (size_t index = 0; index < from.size(); ++index)
                way.push_back(std::lerp(from[index], to[index], static_cast<float>(step) / (kSteps - 1)));
        }
        return [this, between = study->decoded(way),
                drawn = study->codec.isVariational() ? study->decoded(study->codec.draw(kDrawn, draw).values)
                                                     : std::vector<Tile>()] {
            between_->display(between, 42);
            drawn_->display(drawn, 42);
            for (QWidget* part : std::array<QWidget*, 2>{drawnTitle_, drawn_})
                part->setVisible(!drawn.empty());
            pictures_->show();
        };
    });
}

void CodesPage::decodeAt(QPointF pixel) {
    if (!study_ || study_->shape.empty()) return;
    decoder_.start([this, study = study_,
                    code = study_->plane.codeAt(map_->xAxis->pixelToCoord(pixel.x()),
                                                map_->yAxis->pixelToCoord(pixel.y()))](const OnProgress&) {
        return [this, tiles = study->decoded(code)] { clicked_->display(tiles, 54); };
    });
}

}  // namespace espalier::ui
