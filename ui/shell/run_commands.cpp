#include "ui/shell/run_commands.h"

#include "core/exchange/int8_model.h"
#include "core/pretrained/download.h"
#include "core/pretrained/start.h"
#include "ui/common/user_folders.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

bool lacksPretrainedWeights(const Training& training) {
    if (training.pretrained.empty() || !training.startFrom.empty()) return false;
    try {
        return !isDownloaded(pretrainedNetwork(training.pretrained));
    } catch (const Error&) {
        return false;  // The run will say what is wrong.
    }
}

}  // namespace

RunCommands::RunCommands(Document& document, LiveRun& run, Banner& banner, const RunActions& actions)
    : document_(document), run_(run), banner_(banner), actions_(actions) {
    connect(&document, &Document::changed, this, &RunCommands::enableActions);
    connect(&document, &Document::changed, this, [this] {
        if (!refusal_.isEmpty() && banner_.message() == refusal_ && document_.obstacle().isEmpty())
            banner_.hide();
    });
    connect(&document, &Document::dataChanged, this, [this] {
        if (!document_.isLoading() && whenLoaded_) std::exchange(whenLoaded_, {})();
    });
    connect(&run, &LiveRun::changed, this, &RunCommands::enableActions);
    connect(&run, &LiveRun::stateChanged, this, &RunCommands::offerWaysOut);
    connect(&run, &LiveRun::replaced, this, [this] {
        whenLoaded_ = {};
        forker_.cancel();
    });
    connect(&run, &LiveRun::noted, &banner, &Banner::showNews);
    connect(&forker_, &Job::failed, this,
            [this](const QString& message) { banner_.showError(sentence(message)); });
    enableActions();
}

void RunCommands::enableActions() {
    const RunState state = run_.status().state;
    const bool isResting = state == RunState::Paused || state == RunState::Stopped;
    actions_.train->setEnabled(document_.isOpen() && !run_.isActive());
    actions_.pause->setEnabled(state == RunState::Running);
    actions_.resume->setEnabled(isResting);
    actions_.stop->setEnabled(run_.isActive());
    actions_.step->setEnabled(document_.isOpen() && state != RunState::Followed);
    actions_.moreEpochs->setEnabled(isResting || state == RunState::Running ||
                                    (state == RunState::Finished && !run_.record().isImported));
    for (QAction* action : {actions_.fork, actions_.forkLast, actions_.fineTune, actions_.unfreeze})
        action->setEnabled(run_.hasWeights() && !run_.isActive());
    actions_.fromWeights->setEnabled(actions_.train->isEnabled());
    actions_.findRate->setEnabled(document_.isOpen());
    actions_.pretrained->setEnabled((document_.data().summary.pictures || document_.data().hasText()) &&
                                    !run_.isActive());
}

bool RunCommands::canStart() {
    if (run_.isActive()) return false;
    const bool hasNoData = run_.record().isImported && document_.project().data == run_.record().project.data;
    const QString obstacle =
        hasNoData
            ? tr("This model came with no data. Choose Run ▸ Fine-tune, or copy its layers into a project.")
            : document_.obstacle();
    if (obstacle.isEmpty()) return true;
    hasReadAgain_ = false;
    banner_.showError(refusal_ = tr("Training cannot start: %1").arg(obstacle));
    emit tabWanted(document_.network() != nullptr ? Tab::Network : Tab::Data);
    return false;
}

bool RunCommands::waitsForData(std::function<void()> then) {
    // Once only, as a file that a logger adds to would never be current.
    if (!document_.isLoading() && !hasReadAgain_ && document_.dataChangedOnDisk()) {
        hasReadAgain_ = true;
        document_.editData(tr("read the data again"), document_.project().data);
    }
    if (document_.isLoading()) whenLoaded_ = std::move(then);
    return document_.isLoading();
}

void RunCommands::train(TrainingWorker::Command first) {
    if (waitsForData([this, first] { train(first); })) return;
    if (lacksPretrainedWeights(document_.project().training)) {
        emit pretrainedWanted();
    } else if (document_.project().training.startFrom.empty()) {
        startWith({}, first);
    } else {
        startAfter(startOf, first);
    }
}

void RunCommands::startWith(const Inheritance& inheritance, TrainingWorker::Command first) {
    if (!canStart()) return;
    run_.start(nextRunFolder(document_.file(), document_.name()), inheritance, first);
    const QString news =
        (std::exchange(hasReadAgain_, false) ? tr("The data had changed, and was read again. ") : QString()) +
        text(inheritance.summary);
    news.isEmpty() ? banner_.hide() : banner_.showNews(news.trimmed());
    emit tabWanted(Tab::Train);
}

void RunCommands::trainFrom(const Inheritance& weights) {
    if (waitsForData([this, weights] { trainFrom(weights); }) || !canStart()) return;
    startWith(weights, TrainingWorker::Command::Run);
    document_.edit(tr("start from weights"),
                   [&](Project& project) { project.training.startFrom = startingWeightsOf(run_.folder()); });
}

void RunCommands::startAfter(const std::function<Inheritance(const Project&, const Dataset&)>& find,
                             TrainingWorker::Command first) {
    if (!canStart()) return;
    forker_.start([this, find, first, project = document_.project(),
                   dataset = document_.data().dataset](const OnProgress&) {
        return [this, find, first, project, dataset, inheritance = find(project, *dataset)] {
            project == document_.project() && dataset == document_.data().dataset
                ? startWith(inheritance, first)
                : startAfter(find, first);
        };
    });
}

void RunCommands::step() {
    run_.isActive() || run_.status().state == RunState::Stopped ? run_.step()
                                                                : train(TrainingWorker::Command::Step);
}

void RunCommands::fork(Which which) {
    if (waitsForData([this, which] { fork(which); })) return;
    startAfter(
        [which, folder = run_.folder()](const Project& project, const Dataset& dataset) {
            return inherit(checkpointPath(folder, which), project, dataset);
        },
        TrainingWorker::Command::Run);
}

void RunCommands::unfreeze() {
    if (waitsForData([this] { unfreeze(); }) || !canStart()) return;
    const DataBinding& binding = document_.data().dataset->binding;
    try {
        document_.edit(tr("unfreeze the last blocks"), [&](Project& project) {
            unfreezeLastBlocks(project, {binding.schema, binding.split.trainingSamples()}, run_.folder());
        });
        train();
    } catch (const Error& error) {
        banner_.showError(sentence(text(error.what())));
    }
}

void RunCommands::trainForInt8(const Path& run) {
    if (waitsForData([this, run] { trainForInt8(run); }) || !canStart()) return;
    document_.edit(tr("train for int8"), [&](Project& project) { planInt8Training(project.training, run); });
    train();
}

void RunCommands::lowerRate() {
    const double rate = QString::number(run_.record().plan().learningRate / 10).toDouble();
    document_.edit(tr("lower the learning rate"), [&](Project& project) {
        project.training.settings["learning_rate"] = rate;
        project.training.changes.clear();
    });
}

void RunCommands::offerWaysOut() {
    const RunStatus& status = run_.status();
    if (!offer_.isEmpty() && banner_.message() == offer_) banner_.hide();
    if (!status.divergedIn) return;
    std::vector<Banner::Reply> replies;
    if (!status.divergedIn->empty()) {
        replies.push_back({tr("Show the layer"), [this] {
                               emit layersWanted();
                               offerWaysOut();
                           }});
    }
    if (status.bestEpoch > 0) {
        replies.push_back({tr("Go back to epoch %1").arg(status.bestEpoch), [this] {
                               lowerRate();
                               fork(Which::Best);
                           }});
    }
    replies.push_back({tr("Start again"), [this] {
                           lowerRate();
                           train();
                       }});
    replies.push_back({tr("Dismiss"), [] {}});
    offer_ = (status.divergedIn->empty()
                  ? tr("Training turned NaN.")
                  : tr("Training turned NaN, first in the layer “%1”.").arg(text(*status.divergedIn))) +
             tr(" Try a tenth of the learning rate?");
    banner_.offerRemedy(offer_, replies);
}

}  // namespace espalier::ui
