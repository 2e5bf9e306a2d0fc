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
    void startWith(const Inheritance& inheritance,
                   TrainingWorker::Command first = TrainingWorker::Command::Run);

signals:
    void placeWanted(espalier::ui::Place place);
    void layersWanted();

private:
    /// Says why, if not.
    bool canStart();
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
    std::optional<TrainingWorker::Command> whenLoaded_;
    QString offer_;
    Job forker_;
};

}  // namespace espalier::ui
