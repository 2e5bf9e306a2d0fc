#include "ui/data/pretrained_offer.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QPushButton>

#include "core/data/scenes/scene_files.h"
#include "core/data/text/language.h"
#include "core/pretrained/download.h"
#include "ui/common/widgets.h"
#include "ui/common/wording.h"

namespace espalier::ui {
namespace {

const TextColumn& longestText(const LoadedData& loaded) {
    return *std::ranges::max_element(loaded.dataset->samples.texts, {}, &TextColumn::bytes);
}

/// In pictures, or in the short sentences that secondsForASample() times.
double workIn(const LoadedData& loaded) {
    constexpr double kBytesInASentence = 60, kMostSentencesInAText = 16;
    if (!loaded.hasText()) return loaded.pictures().value().samples->count;
    const TextColumn& texts = longestText(loaded);
    double sentences = 0;
    for (size_t row = 0; row < texts.size(); ++row)
        sentences +=
            std::min(0.2 + static_cast<double>(texts[row].size()) / kBytesInASentence, kMostSentencesInAText);
    return sentences;
}

}  // namespace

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

bool PretrainedOffer::isWelcome() const {
    constexpr int64_t kLeastSideOfAPhotograph = 32;
    // A saved project has the network that its user wants.
    if (isDeclined_ || !document_.project().training.startsAfresh() || !document_.file().empty())
        return false;
    if (document_.data().hasText()) return looksEnglish(longestText(document_.data()));
    const ProjectPictures pictures = document_.data().pictures().value();
    const Integers& shape = pictures.input.shape;
    return !pictures.samples->scenes && shape[0] <= 3 &&
           std::min(shape[1], shape[2]) >= kLeastSideOfAPhotograph;
}

void PretrainedOffer::listNetworks() {
    const std::optional<ProjectPictures> pictures = document_.data().pictures();
    const bool forScenes = pictures && pictures->samples->scenes;
    networks_ = pretrainedCatalogue();
    std::erase_if(networks_, [&](const PretrainedNetwork& network) {
        return network.readsText() != document_.data().hasText() || (forScenes && !suitsScenes(network));
    });
    std::string first = document_.project().training.pretrained;
    if (first.empty() && pictures) first = suggestedPretrained(pictures->samples->count, forScenes).type;
    choice_->clear();
    for (const PretrainedNetwork& network : networks_) {
        choice_->addItem(text(network.title));
        if (network.type == first) choice_->setCurrentIndex(choice_->count() - 1);
    }
}

void PretrainedOffer::refresh() {
    if (document_.isLoading() && document_.wantedData().path == document_.data().spec.path) return;
    const LoadedData& loaded = document_.data();
    const bool suits =
        !document_.isLoading() &&
        (loaded.hasText() || (loaded.pictures() && canStartPretrained(document_.project().data)));
    if (!suits || (!isAskedFor_ && !isWelcome())) return hide();
    if (isHidden()) {
        try {
            listNetworks();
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
    const LoadedData& loaded = document_.data();
    const std::optional<ProjectPictures> pictures = loaded.pictures();
    if (networks_.empty() || (!pictures && !loaded.hasText())) return;
    const bool isOfScenes = pictures && pictures->samples->scenes;
    const PretrainedNetwork& network = chosen();
    const bool isThere = isDownloaded(network), trains = loaded.dataset != nullptr;
    for (QWidget* part : std::array<QWidget*, 2>{choice_, accept_}) part->setEnabled(true);
    accept_->setText(isThere ? (trains ? tr("Train") : tr("Use it"))
                             : (trains ? tr("Download and train") : tr("Download and use")));
    decline_->setText(tr("Not now"));
    const auto measured = seconds_.find(network.type);
    const QString time = isOfScenes ? tr("Training takes some minutes.")
                         : measured == seconds_.end()
                             ? tr("Timing it…")
                             : tr("It takes about %1 here.")
                                   .arg(durationText(std::ceil(1 + measured->second * workIn(loaded))));
    setRole(*details_, "muted");
    details_->setText(
        tr("%1 %2 %3 Licence: %4")
            .arg(text(network.help),
                 isThere
                     ? tr("It is on this machine already.")
                     : tr("%1 from %2.").arg(text(network.sizeText()), QUrl(text(addressOf(network))).host()),
                 time, text(network.licence)));
    if (measured != seconds_.end() || isOfScenes) return;
    timer_.start([this, network](const OnProgress&) {
        return [this, name = network.type, seconds = secondsForASample(network)] {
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
    if (!suitsData(start.network, document_.project().data)) return;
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
                if (start.network.readsText()) return;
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
