#include "ui/training/time_controls.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QSlider>

#include "core/train/replay.h"
#include "ui/common/widgets.h"

namespace espalier::ui {

TimeControls::TimeControls(LiveRun& run)
    : run_(run),
      pace_(new QComboBox),
      play_(button(tr("Replay"))),
      slider_(new QSlider(Qt::Horizontal)),
      moment_(label({}, "muted")) {
    pace_->setAccessibleName(tr("Speed"));
    pace_->addItem(tr("Full speed"), 0.0);
    for (const double pace : {1000, 200, 50, 10, 3})
        pace_->addItem(tr("%1 steps a second").arg(numberText(pace)), pace);
    play_->setToolTip(tr("Shows under Predictions and Layers how the run came along"));
    play_->setMinimumWidth(80);
    slider_->setAccessibleName(tr("Replayed step"));
    moment_->setAccessibleName(tr("Replayed moment"));
    moment_->setFixedWidth(200);
    player_.setInterval(120);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 0, 0);
    row->addWidget(label(tr("Speed"), "muted"));
    row->addWidget(pace_);
    row->addSpacing(12);
    row->addWidget(play_);
    row->addWidget(slider_, 1);
    row->addWidget(moment_);

    connect(pace_, &QComboBox::activated, this, [this] { run_.setPace(pace_->currentData().toDouble()); });
    connect(play_, &QPushButton::clicked, this, [this] { play(!player_.isActive()); });
    connect(slider_, &QSlider::valueChanged, this, &TimeControls::showFrame);
    connect(slider_, &QSlider::sliderPressed, this, [this] { play(false); });
    connect(&player_, &QTimer::timeout, this, [this] {
        if (slider_->value() == slider_->maximum()) return play(false);
        if (slider_->value() < std::ssize(*frames_)) slider_->setValue(slider_->value() + 1);
    });
    connect(&job_, &Job::progressed, this, [this](double share) {
        if (slider_->value() >= std::ssize(*frames_) && slider_->value() < slider_->maximum())
            moment_->setText(tr("Training it again… %1%").arg(qRound(100 * share)));
    });
    connect(&job_, &Job::failed, this, [this](const QString& message) {
        play(false);
        slider_->setValue(slider_->maximum());
        frames_ = std::make_shared<decltype(frames_)::element_type>();
        emit refused(sentence(message));
    });
    connect(&run, &LiveRun::changed, this, &TimeControls::refresh);
    refresh();
}

void TimeControls::refresh() {
    pace_->setCurrentIndex(pace_->findData(run_.pace()));
    const bool can =
        run_.hasWeights() && !run_.record().isImported && run_.status().state != RunState::Failed;
    play_->setEnabled(can);
    slider_->setEnabled(can);
    const auto source = can ? std::pair(run_.folder(), run_.status().step) : std::pair<Path, int64_t>();
    if (std::exchange(source_, source) == source && frames_) return;
    job_.cancel();
    play(false);
    frames_ = std::make_shared<decltype(frames_)::element_type>();
    steps_ = can ? replayedSteps(run_.record()) : Integers();
    const QSignalBlocker quiet(slider_);
    slider_->setRange(0, static_cast<int>(steps_.size()));
    slider_->setValue(slider_->maximum());
    moment_->clear();
}

void TimeControls::play(bool on) {
    play_->setText(on ? tr("Hold") : tr("Replay"));
    if (!on) return player_.stop();
    if (slider_->value() == slider_->maximum()) slider_->setValue(0);
    player_.start();
}

void TimeControls::makeFrames() {
    job_.start([this, frames = frames_, folder = run_.folder(),
                load = run_.loaderOf(Which::Last)](const OnProgress& onProgress) {
        const ModelSnapshot last = load(onProgress);
        replay(readRun(folder), *last.dataset, onProgress, [&](int64_t step, NamedArrays weights) {
            auto frame = std::make_shared<const ModelSnapshot>(ModelSnapshot{
                {last.model.project, last.model.schema, std::move(weights)}, step, last.dataset});
            QMetaObject::invokeMethod(this, [this, frames, frame] {
                frames->push_back(frame);
                if (frames == frames_ && slider_->value() + 1 == std::ssize(*frames)) showFrame();
            });
        });
        return [] {};
    });
}

void TimeControls::showFrame() {
    const int index = slider_->value();
    if (index == slider_->maximum()) {
        moment_->clear();
        return run_.showReplayed(nullptr);
    }
    emit replayed();
    if (frames_->empty() && !job_.isRunning()) makeFrames();
    if (index >= std::ssize(*frames_)) return moment_->setText(tr("Training it again…"));
    const std::shared_ptr<const ModelSnapshot> frame = (*frames_)[index];
    moment_->setText(
        tr("Step %1, in epoch %2")
            .arg(countText(frame->step), countText(divideUp(frame->step, run_.status().stepsPerEpoch))));
    run_.showReplayed(frame);
}

}  // namespace espalier::ui
