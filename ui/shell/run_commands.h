// Starting, forking and steering runs, and the ways out that are offered when one turns NaN.
#pragma once

#include "ui/common/actions.h"
#include "ui/runs/live_run.h"
#include "ui/shell/banner.h"

namespace espalier::ui {

class RunCommands : public QObject {
    Q_OBJECT
public:
    RunCommands(Document& document, LiveRun& run, Banner& banner, const RunActions& actions);

    /// If the data is loading, once it is there.
    void train(TrainingWorker::Command first = TrainingWorker::Command::Run);
    void step();
    /// The document's project, from the weights of the run that is shown.
    void fork(Which which);
    /// The second stage of transfer learning, from the run that is shown.
    void unfreeze();
    /// A short run from those weights, with the rounding simulated.
    void trainForInt8(const Path& run);
    /// The project keeps these weights as those that its later runs start from.
    void trainFrom(const Inheritance& weights);

signals:
    void tabWanted(espalier::ui::Tab tab);
    void layersWanted();
    /// The project's pretrained weights must be downloaded first.
    void pretrainedWanted();

private:
    /// Says why, if not.
    bool canStart();
    /// Whether `then` has been put off until the data is read, as it is now on disk.
    bool waitsForData(std::function<void()> then);
    void startWith(const Inheritance& inheritance, TrainingWorker::Command first);
    /// `find` reads weights, and so runs off the window's thread.
    void startAfter(const std::function<Inheritance(const Project&, const Dataset&)>& find,
                    TrainingWorker::Command first);
    void enableActions();
    void offerWaysOut();
    void lowerRate();

    Document& document_;
    LiveRun& run_;
    Banner& banner_;
    const RunActions& actions_;
    std::function<void()> whenLoaded_;
    bool hasReadAgain_ = false;
    QString offer_;
    /// Why training could not start, which is shown until that is mended.
    QString refusal_;
    Job forker_;
};

}  // namespace espalier::ui
