#include "ui/data/recordings_page.h"

#include <QtWidgets>

#include "core/data/sounds/sound_source.h"
#include "ui/common/widgets.h"
#include "ui/common/wording.h"
#include "ui/data/sample_parts.h"
#include "ui/plots/recording_plot.h"
#include "ui/sound/loudspeaker.h"
#include "ui/sound/sound_view.h"

namespace espalier::ui {
namespace {

constexpr int kLanes = 8;

}  // namespace

RecordingsPage::RecordingsPage()
    : list_(new QListWidget),
      first_(new QSpinBox),
      plot_(new TimePlot(tr("Channels"))),
      sound_(new SoundView),
      play_(button(tr("Play"))),
      trouble_(label({}, "warning")),
      loudspeaker_(new Loudspeaker(this)) {
    list_->setAccessibleName(tr("Recordings"));
    list_->setUniformItemSizes(true);
    list_->setTextElideMode(Qt::ElideMiddle);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list_->setSelectionMode(QListWidget::ExtendedSelection);
    first_->setAccessibleName(tr("First channel shown"));
    first_->setPrefix(tr("From channel "));
    first_->setSingleStep(kLanes);
    auto* right = new QVBoxLayout;
    auto* controls = new QHBoxLayout;
    controls->addStretch();
    for (QWidget* part : std::array<QWidget*, 3>{trouble_, play_, first_}) controls->addWidget(part);
    right->addLayout(controls);
    right->addWidget(plot_, 1);
    right->addWidget(sound_, 1);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(list_, 1);
    layout->addLayout(right, 2);
    connect(list_, &QListWidget::currentRowChanged, this, &RecordingsPage::plot);
    connect(list_, &QListWidget::itemSelectionChanged, this, &RecordingsPage::choiceChanged);
    connect(first_, &QSpinBox::valueChanged, this, &RecordingsPage::plot);
    connect(play_, &QPushButton::clicked, this, &RecordingsPage::play);
    connect(list_, &QListWidget::itemActivated, this, &RecordingsPage::play);
}

void RecordingsPage::display(const LoadedData& loaded) {
    const int shown = list_->currentRow();
    dataset_.reset();
    list_->clear();
    setVisible(loaded.dataset && loaded.dataset->binding.schema.inputs.front().traits().isRecording);
    if (isHidden()) return;
    const Table& labels = *loaded.summary.table;
    const SampleParts parts(loaded);
    for (int32_t row = 0; row < labels.rows(); ++row) {
        Names cells;
        for (const Column& column : labels.columns) {
            if (labels.naming != Table::Naming::File || cells.empty()) cells.push_back(column.text(row));
        }
        list_->addItem(text(fmt::format("{}  ·  ", fmt::join(cells, "  ·  "))) + parts.text(row));
    }
    const auto channels = static_cast<int>(loaded.dataset->binding.schema.inputs.front().shape[1]);
    first_->setRange(1, channels);
    first_->setVisible(channels > kLanes);
    plot_->setVisible(!loaded.spec.format().hasSounds);
    for (QWidget* part : std::array<QWidget*, 2>{sound_, play_})
        part->setVisible(loaded.spec.format().hasSounds);
    trouble_->clear();
    dataset_ = loaded.dataset;
    list_->setCurrentRow(std::clamp(shown, 0, list_->count() - 1));
}

Rows RecordingsPage::selectedSamples() const {
    Rows rows;
    for (const QModelIndex& line : list_->selectionModel()->selectedRows()) rows.push_back(line.row());
    return rows;
}

void RecordingsPage::plot() {
    if (!dataset_ || list_->currentRow() < 0) return;
    if (const InputSchema& input = dataset_->binding.schema.inputs.front(); input.traits().sampleRate > 0) {
        try {
            const auto fault = dataset_->samples.unusable.find(list_->currentRow());
            if (fault != dataset_->samples.unusable.end()) throw Error("{}.", fault->second);
            sound_->display(soundOf(dataset_->samples, input, list_->currentRow()));
        } catch (const Error& error) {
            sound_->say(sentence(text(error.what())));
        }
        return;
    }
    Rows channels(std::min(kLanes, first_->maximum() - first_->value() + 1));
    std::iota(channels.begin(), channels.end(), first_->value() - 1);
    plot_->display(figureOfRecording(dataset_->samples, dataset_->binding.schema.inputs.front(),
                                     list_->currentRow(), channels));
}

void RecordingsPage::play() {
    if (sound_->isVisible() && !sound_->sound().steps.empty())
        trouble_->setText(loudspeaker_->play(sound_->sound()) ? QString() : tr("No loudspeaker was found."));
}

}  // namespace espalier::ui
