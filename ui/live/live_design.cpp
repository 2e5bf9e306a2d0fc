#include "ui/live/live_design.h"

#include <QElapsedTimer>

#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

TriedDesign judged(BriefRun run, const std::shared_ptr<const Dataset>& dataset, const Device& device) {
    const Model& model = run.model;
    if (!canBeJudged(model))
        throw Error("this network compares its output with nothing, so it has no score.");
    TriedDesign design;
    design.scored = std::make_shared<Scored>(Scored{Part::Validation, model.schema, dataset,
                                                    outcomesOf(model, dataset->samples, run.rows, device)});
    const Outcomes& outcomes = design.scored->outcomes;
    design.score = model.schema.task().standingOf(outcomes.errors, outcomes).score;
    if (hasLandscape(model.schema)) design.landscape = landscapeOf(model, *dataset, device);
    design.run = std::move(run);
    design.run.model.weights.clear();
    return design;
}

}  // namespace

LiveDesign::LiveDesign(Document& document, QObject* parent) : QObject(parent), document_(document) {
    delay_.setSingleShot(true);
    delay_.setInterval(30);
    connect(&delay_, &QTimer::timeout, this, &LiveDesign::train);
    connect(&document, &Document::changed, this, &LiveDesign::follow);
    connect(&document, &Document::dataChanged, this, &LiveDesign::follow);
    connect(&job_, &Job::failed, this, [this](const QString& message) {
        obstacle_ = sentence(message);
        emit changed();
    });
}

void LiveDesign::setOn(bool on) {
    if (std::exchange(isOn_, on) != on) follow();
}

bool LiveDesign::isStale() const {
    return shown_ && !isSameDesign(shown_->run.model.project, document_.project());
}

void LiveDesign::goBackTo(int64_t number) {
    const Project design = tried_.at(number - 1).run.model.project;
    document_.edit(tr("go back to design %1").arg(number), [&](Project& project) {
        static_cast<Fragment&>(project) = design;
        project.training = design.training;
    });
}

void LiveDesign::follow() {
    const bool hasOtherData = dataset_ != document_.data().dataset;
    if (hasOtherData) {
        dataset_ = document_.data().dataset;
        shown_.reset();
        tried_.clear();
        previous_ = 0;
    }
    if (isOn_ && !hasOtherData && inTraining_ && isSameDesign(*inTraining_, document_.project())) return;
    ++serial_;
    job_.cancel();
    delay_.stop();
    inTraining_.reset();
    if (!isOn_) return;
    obstacle_ = sentence(document_.obstacle());
    const auto known = std::ranges::find_if(tried_, [&](const TriedDesign& design) {
        return isSameDesign(design.run.model.project, document_.project());
    });
    if (known != tried_.end()) return display(*known);
    if (obstacle_.isEmpty()) delay_.start();
    emit changed();
}

void LiveDesign::train() {
    inTraining_ = document_.project();
    job_.start([this, project = *inTraining_, dataset = dataset_, serial = serial_,
                parameters = document_.network()->parameters()](const OnProgress& onProgress) {
        const Device device{DeviceType::Cpu};
        const auto presenting = [&](BriefRun run, bool isFinal) {
            TriedDesign design = judged(std::move(run), dataset, device);
            design.parameters = parameters;
            design.run.model.project = project;
            design.isFinal = isFinal;
            return [this, design, serial]() mutable {
                if (serial != serial_) return;
                design.number = std::ssize(tried_) + 1;
                if (design.isFinal) tried_.push_back(design);
                display(design);
            };
        };
        QElapsedTimer sinceShown;
        sinceShown.start();
        qint64 wait = 200;
        const auto onLook = [&](const BriefRun& run) {
            if (sinceShown.elapsed() < wait) return;
            sinceShown.start();
            QMetaObject::invokeMethod(this, presenting(run, false));
            // Scoring is to take a small share of the time.
            wait = std::max<qint64>(400, 8 * sinceShown.restart());
        };
        return presenting(trainBriefly(project, *dataset, device, kSeconds, onProgress, onLook), true);
    });
}

void LiveDesign::display(TriedDesign design) {
    if (shown_ && shown_->isFinal && shown_->number != design.number) previous_ = shown_->number;
    if (previous_ == design.number) previous_ = 0;
    shown_ = std::move(design);
    emit changed();
}

}  // namespace espalier::ui
