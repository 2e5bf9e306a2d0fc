#include "ui/data/pretrained_offer.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QPushButton>

#include "core/data/scenes/scene_files.h"
#include "core/pretrained/download.h"
#include "ui/common/widgets.h"
#include "ui/common/wording.h"

namespace espalier::ui {

PretrainedOffer::PretrainedOffer(Document& document)
    : document_(document),
      choice_(new QComboBox),
      details_(paragraph()),
      accept_(button(tr("Use the pretrained network"))),
      decline_(button(tr("Not now"))) {
    setObjectName("question");
    choice_->setAccessibleName(tr("Pretrained network"));
    details_->setAccessibleName(tr("About the pretrained network"));
    details_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    accept_->setProperty("primary", true);
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins(14, 6, 8, 6);
    layout->setHorizontalSpacing(12);
    layout->setVerticalSpacing(2);
    layout->addWidget(label(tr("Start from a pretrained network?"), "heading"), 0, 0);
    layout->addWidget(choice_, 0, 1);
    layout->setColumnStretch(2, 1);
    layout->addWidget(decline_, 0, 3);
    layout->addWidget(accept_, 0, 4);
    layout->addWidget(details_, 1, 0, 1, 5);
    hide();
    connect(&document, &Document::dataChanged, this, &PretrainedOffer::refresh);
    connect(&document, &Document::opened, this, [this] {
        isDeclined_ = isAskedFor_ = false;
        downloader_.cancel();
        hide();
    });
    connect(choice_, &QComboBox::activated, this, &PretrainedOffer::describe);
    connect(accept_, &QPushButton::clicked, this, &PretrainedOffer::accept);
    connect(decline_, &QPushButton::clicked, this, [this] {
        if (downloader_.isRunning()) {
            downloader_.cancel();
            return describe();
        }
        isDeclined_ = true;
        isAskedFor_ = false;
        hide();
    });
    connect(&downloader_, &Job::progressed, this, [this](double share) {
        details_->setText(
            tr("Downloading %1… %2%").arg(text(chosen().sizeText()), QString::number(qRound(100 * share))));
    });
    connect(&downloader_, &Job::failed, this, [this](const QString& message) {
        timer_.cancel();
        describe();
        details_->setText(sentence(message) + tr(" Or drop that file on this window."));
        setRole(*details_, "error");
    });
}

const PretrainedNetwork& PretrainedOffer::chosen() const { return networks_[choice_->currentIndex()]; }

void PretrainedOffer::bringUp() {
    isAskedFor_ = true;
    refresh();
    accept_->setFocus();
}

void PretrainedOffer::refresh() {
    constexpr int64_t kLeastSideOfAPhotograph = 32;
    if (document_.isLoading() && document_.wantedData().path == document_.data().spec.path) return;
    const Project& project = document_.project();
    const std::optional<ProjectPictures> pictures = document_.data().pictures();
    const bool suits = !document_.isLoading() && pictures && canStartPretrained(project.data);
    // A saved project has the network that its user wants.
    const bool isWelcome =
        suits && !isDeclined_ && !pictures->samples->scenes && project.training.startsAfresh() &&
        document_.file().empty() && pictures->input.shape[0] <= 3 &&
        std::min(pictures->input.shape[1], pictures->input.shape[2]) >= kLeastSideOfAPhotograph;
    if (!suits || (!isWelcome && !isAskedFor_)) return hide();
    if (isHidden()) {
        try {
            const bool forScenes = pictures->samples->scenes != nullptr;
            networks_ = pretrainedCatalogue();
            std::erase_if(networks_, [&](const PretrainedNetwork& network) {
                return forScenes && !suitsScenes(network);
            });
            const std::string first = project.training.pretrained.empty()
                                          ? suggestedPretrained(pictures->samples->count, forScenes).type
                                          : project.training.pretrained;
            choice_->clear();
            for (const PretrainedNetwork& network : networks_) {
                choice_->addItem(text(network.title));
                if (network.type == first) choice_->setCurrentIndex(choice_->count() - 1);
            }
        } catch (const Error& error) {
            networks_.clear();
            accept_->setEnabled(false);
            details_->setText(sentence(text(error.what())));
        }
    }
    show();
    if (!downloader_.isRunning()) describe();
}

void PretrainedOffer::describe() {
    const std::optional<ProjectPictures> pictures = document_.data().pictures();
    if (networks_.empty() || !pictures) return;
    const PretrainedNetwork& network = chosen();
    const bool isThere = isDownloaded(network), trains = pictures->dataset != nullptr;
    for (QWidget* part : std::array<QWidget*, 2>{choice_, accept_}) part->setEnabled(true);
    accept_->setText(isThere ? (trains ? tr("Train") : tr("Use it"))
                             : (trains ? tr("Download and train") : tr("Download and use")));
    decline_->setText(tr("Not now"));
    const auto measured = seconds_.find(network.type);
    const QString time =
        pictures->samples->scenes ? tr("Training takes some minutes.")
        : measured == seconds_.end()
            ? tr("Timing it…")
            : tr("It takes about %1 here.")
                  .arg(durationText(std::ceil(1 + measured->second * pictures->samples->count)));
    setRole(*details_, "muted");
    details_->setText(
        tr("%1 %2 %3 Licence: %4")
            .arg(text(network.help),
                 isThere
                     ? tr("It is on this machine already.")
                     : tr("%1 from %2.").arg(text(network.sizeText()), QUrl(text(addressOf(network))).host()),
                 time, text(network.licence)));
    if (measured != seconds_.end() || pictures->samples->scenes) return;
    timer_.start([this, network](const OnProgress&) {
        return [this, name = network.type, seconds = secondsForAPicture(network)] {
            seconds_[name] = seconds;
            if (!downloader_.isRunning() && details_->property("role") != "error") describe();
        };
    });
}

void PretrainedOffer::accept() {
    for (QWidget* part : std::array<QWidget*, 2>{choice_, accept_}) part->setEnabled(false);
    decline_->setText(tr("Cancel"));
    setRole(*details_, "muted");
    details_->setText(tr("Downloading…"));
    downloader_.start([this, network = chosen()](const OnProgress& onProgress) {
        download(network, onProgress);
        return [this, network] { use({network}); };
    });
}

void PretrainedOffer::use(const PretrainedStart& start) {
    if (!canStartPretrained(document_.project().data)) return;
    isAskedFor_ = false;
    hide();
    const Training& training = document_.project().training;
    // A project that only lacked the weights keeps its own head.
    if (training.pretrained != start.network.type || training.startFrom != start.file)
        document_.editDataAndDesign(
            tr("start from %1").arg(text(start.network.title)),
            dataForPretrained(start.network, document_.project().data),
            [start](Project& project, const LoadedData& loaded) {
                if (loaded.dataset) {
                    project = start.projectFor(loaded.spec, *loaded.dataset);
                    return;
                }
                // A decoder is made once there are annotations to fit it to.
                project =
                    holdsScenes(loaded.spec)
                        ? Project{.data = loaded.spec, .training = {.pretrained = start.network.type}}
                        : pretrainedProject(start.network, loaded.spec, {standInSchema(start.network), 1});
                project.training.startFrom = start.file;
            });
    if (document_.data().dataset) emit readyToTrain();
}

}  // namespace espalier::ui
