#include "ui/data/pictures_page.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QVBoxLayout>

#include "core/data/images/sample_picture.h"
#include "ui/annotation/annotator.h"
#include "ui/common/widgets.h"
#include "ui/common/wording.h"
#include "ui/data/picture_grid.h"
#include "ui/data/picture_map.h"
#include "ui/document/sample_edits.h"
#include "ui/plots/picture_viewer.h"

namespace espalier::ui {

PicturesPage::PicturesPage(Document& document, LiveRun& run)
    : document_(document),
      review_(new PictureReview(document, run, this)),
      annotator_(new Annotator(*this, document, run)),
      order_(new QComboBox),
      shownClass_(new QComboBox),
      augmented_(new QCheckBox(tr("Preview augmentation"))),
      hint_(paragraph()),
      grid_(new PictureGrid(document, *review_)),
      map_(new PictureMap([this](int32_t row) { return grid_->tileOf(row); })) {
    order_->setAccessibleName(tr("Pictures shown"));
    order_->addItems({tr("All pictures"), tr("Likely wrong labels first"), tr("Unlabelled, least sure first"),
                      tr("Strays first"), tr("Map")});
    shownClass_->setAccessibleName(tr("Class shown"));
    shownClass_->setFixedWidth(170);
    augmented_->setAccessibleName(augmented_->text());
    hint_->setAccessibleName(tr("About the pictures"));
    auto* views = new QWidget;
    bar_ = new LabelBar(document, *views,
                        {[this] { return order() == Map ? map_->chosen() : grid_->selectedSamples(); },
                         [this](int32_t row) { return review_->suggestionFor(row).first; }});
    auto* both = new QVBoxLayout(views);
    both->setContentsMargins(0, 0, 0, 0);
    both->addWidget(grid_);
    both->addWidget(map_);
    map_->hide();
    auto* tools = new QHBoxLayout;
    tools->setSpacing(12);
    for (QWidget* tool : std::array<QWidget*, 3>{order_, shownClass_, augmented_}) tools->addWidget(tool);
    tools->addStretch();
    for (const Task* task : {&segmentationTask(), &detectionTask()}) {
        const bool paints = task == &segmentationTask();
        QPushButton* push = annotateButtons_[task] =
            button(paints ? tr("Paint masks...") : tr("Draw boxes..."));
        push->setToolTip(
            ui::toolTip(paints ? tr("Marks the classes of pixels with a few strokes, to measure areas.")
                               : tr("Marks objects with boxes, to find and count them.")));
        connect(push, &QPushButton::clicked, this,
                [this, task] { annotate(*task, grid_->rows(), std::max(0, grid_->currentIndex().row())); });
        tools->addWidget(push);
    }
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addLayout(tools);
    layout->addWidget(hint_);
    layout->addWidget(views, 1);
    layout->addWidget(bar_);

    connect(order_, &QComboBox::activated, this, [this] {
        isChosen_ = true;
        refresh(true);
        grid_->scrollToTop();
    });
    connect(shownClass_, &QComboBox::activated, this, [this] { refresh(true); });
    connect(augmented_, &QCheckBox::clicked, this, [this] { refresh(false); });
    connect(&document, &Document::dataChanged, this, &PicturesPage::followData);
    connect(&document, &Document::changed, this, &PicturesPage::followData);
    connect(review_, &PictureReview::changed, this, [this] { refresh(!isRanked_ || order() == Unlabelled); });
    connect(review_, &PictureReview::stateChanged, this, &PicturesPage::showHint);
    connect(grid_, &PictureGrid::choiceChanged, bar_, &LabelBar::refresh);
    connect(map_, &PictureMap::choiceChanged, bar_, &LabelBar::refresh);
    connect(grid_, &QListView::activated, this,
            [this](const QModelIndex& index) { enlarge(grid_->rows(), index.row()); });
    connect(map_, &PictureMap::activated, this, [this](int32_t row) { enlarge({row}, 0); });
    connect(bar_, &LabelBar::labelled, this, [this] {
        order() == Map ? map_->chooseNone() : grid_->chooseAt(grid_->currentIndex().row() + 1);
    });
}

PicturesPage::Order PicturesPage::order() const { return static_cast<Order>(order_->currentIndex()); }

void PicturesPage::showEvent(QShowEvent* /*event*/) { followData(); }

void PicturesPage::hideEvent(QHideEvent* /*event*/) { review_->want(false, false); }

void PicturesPage::followData() {
    const std::optional<ProjectPictures> pictures = document_.data().pictures();
    const bool areOthers = !pictures || !shown_ || !pictures->areSameAs(*shown_);
    if (!pictures) {
        isChosen_ = false;
        order_->setCurrentIndex(All);
    }
    if (!isVisible() && !areOthers) return;
    shown_ = pictures;
    const DataSpec& spec = document_.project().data;
    const Names classes = pictures && pictures->takesClasses() ? pictures->classesUnder(spec) : Names();
    const QString before = shownClass_->currentText();
    shownClass_->clear();
    shownClass_->addItem(tr("All classes"));
    for (const std::string& name : classes) shownClass_->addItem(text(name));
    shownClass_->setCurrentText(before);
    for (const Order needsClasses : {LikelyWrong, Unlabelled})
        static_cast<QListView*>(order_->view())
            ->setRowHidden(needsClasses, !pictures || !pictures->takesClasses());

    // Someone who has begun to label a flat folder is given suggestions as soon as there can be any.
    const auto given = std::views::values(spec.labels);
    const bool beginsToSuggest =
        pictures && !isChosen_ && order() == All &&
        std::set<std::string>(given.begin(), given.end()).size() >= 2 &&
        2 * std::ranges::count_if(allRows(pictures->samples->count), [&](int32_t row) {
            return pictures->labelOf(row, spec).empty();
        }) > pictures->samples->count;
    if (beginsToSuggest) order_->setCurrentIndex(Unlabelled);
    refresh(areOthers || beginsToSuggest);
}

Rows PicturesPage::rowsInOrder(const ProjectPictures& pictures) const {
    const DataSpec& spec = document_.project().data;
    Rows rows = allRows(pictures.samples->count);
    const std::vector<LabelOpinion>* opinions = review_->opinions();
    if (opinions != nullptr && (order() == LikelyWrong || order() == Unlabelled))
        rows = permuted(review_->features()->rows,
                        order() == LikelyWrong ? likelyWrongFirst(*opinions) : leastSureFirst(*opinions));
    if (review_->map() != nullptr && order() == Strays)
        rows = permuted(review_->features()->rows, review_->map()->straysFirst());
    const std::set<int32_t> excluded =
        order() == Unlabelled ? excludedSamples(document_) : std::set<int32_t>();
    const std::string only = shownClass_->currentIndex() > 0 ? shownClass_->currentText().toStdString() : "";
    std::erase_if(rows, [&](int32_t row) {
        if (order() != Unlabelled) return !only.empty() && pictures.labelOf(row, spec) != only;
        return excluded.contains(row) || !pictures.labelOf(row, spec).empty() ||
               (!only.empty() && review_->suggestionFor(row).first != only);
    });
    return rows;
}

void PicturesPage::refresh(bool reorders) {
    const std::optional<ProjectPictures> pictures = document_.data().pictures();
    const bool wantsOpinions = order() == LikelyWrong || order() == Unlabelled;
    review_->want(isVisible() && wantsOpinions, isVisible() && (order() == Strays || order() == Map));
    if (!pictures) return grid_->display({}, false);
    const Scenes* scenes = pictures->samples->scenes.get();
    for (const auto& [task, push] : annotateButtons_)
        push->setVisible(pictures->samples->files &&
                         (scenes == nullptr || scenes->task == task ||
                          (scenes->annotated.empty() && scenes->task != &restorationTask())));
    shownClass_->setVisible(shownClass_->count() > 1 && order() != Map);
    augmented_->setVisible(pictures->dataset && scenes == nullptr && document_.project().data.hasTable() &&
                           order() == All);
    grid_->setVisible(order() != Map);
    map_->setVisible(order() == Map);
    if (reorders) isRanked_ = wantsOpinions ? review_->opinions() != nullptr : review_->map() != nullptr;

    Rows rows = reorders ? rowsInOrder(*pictures) : grid_->rows();
    // New suggestions must not change which picture the next key labels.
    const auto current = std::ranges::find(rows, grid_->currentSample());
    const bool keepsCurrent =
        reorders && order() == Unlabelled && current != rows.end() && !order_->hasFocus();
    if (keepsCurrent) std::rotate(rows.begin(), current, current + 1);
    grid_->display(std::move(rows), augmented_->isChecked() && order() == All);
    if (keepsCurrent || (order() == Unlabelled && grid_->hasFocus() && grid_->currentSample() < 0))
        grid_->chooseAt(0);
    if (order() == Map) showMap(*pictures);
    bar_->refresh();
    showHint();
}

void PicturesPage::showMap(const ProjectPictures& pictures) {
    const FeatureMap* map = review_->map();
    if (map == nullptr) return map_->display({}, {});
    const DataSpec& spec = document_.project().data;
    QStringList classes;
    std::map<std::string, int> codes;
    for (const std::string& name : pictures.takesClasses() ? pictures.classesUnder(spec) : Names()) {
        codes[name] = static_cast<int>(classes.size());
        classes << text(name);
    }
    const double leastOfAStray = map->strangeness[map->straysFirst()[map->strangeness.size() / 100]];
    const std::set<int32_t> excluded = excludedSamples(document_);
    std::vector<PictureMap::Point> points;
    for (size_t index = 0; index < map->shown.size(); ++index) {
        const int32_t row = review_->features()->rows[map->shown[index]];
        const auto code = codes.find(pictures.labelOf(row, spec));
        if (!excluded.contains(row))
            points.push_back({row,
                              {map->points[index][0], map->points[index][1]},
                              code == codes.end() ? -1 : code->second,
                              map->strangeness[map->shown[index]] >= leastOfAStray});
    }
    map_->display(std::move(points), classes);
}

void PicturesPage::showHint() {
    QString words =
        std::array{
            QString(),
            tr("Those that look least like their class come first. A question mark shows what each looks "
               "like."),
            tr("Press A to accept the suggestion, or a class's number to give that. The suggestions learn "
               "from each label."),
            tr("Those that are least like any other picture come first."),
            tr("Alike pictures lie together. Click a point to open it, or drag a box to choose several.")}
            [order()];
    if (shown_ && shown_->takesClasses() && order() != Map &&
        shown_->classesUnder(document_.project().data).size() < 2)
        words = tr("Choose a picture, press L and name its class. Once two classes have a picture, the rest "
                   "get suggestions.");
    if (const PictureFeatures* features = review_->features(); features != nullptr && order() != All)
        words += features->arePixels ? tr(" They are compared by their pixels, which says little. A "
                                          "pretrained or trained network does far better.")
                                     : tr(" They are compared by %1.").arg(text(features->origin));
    hint_->setText(review_->state().isEmpty() ? words : review_->state());
    hint_->setVisible(!hint_->text().isEmpty());
}

void PicturesPage::enlarge(const Rows& rows, int index) {
    // Looking asks for no project file, so the editor opens only where annotating has begun.
    if (shown_ && shown_->samples->scenes && !document_.project().data.annotations.empty() &&
        annotateButtons_.contains(shown_->samples->scenes->task))
        return annotate(*shown_->samples->scenes->task, rows, index);
    auto* viewer = new PictureViewer(*this, static_cast<int>(rows.size()), index,
                                     [this, rows](int shown) { return grid_->tileOf(rows[shown]); });
    viewer->offerLabels(
        document_,
        [this, rows](int shown) { return shown_ && rows[shown] < shown_->samples->count ? rows[shown] : -1; },
        [this](int32_t row) { return review_->suggestionFor(row).first; });
}

void PicturesPage::annotate(const Task& task, const Rows& rows, int index) {
    if (shown_ && shown_->samples->files)
        annotator_->open(task, permuted(*shown_->samples->files, rows), index);
}

}  // namespace espalier::ui
