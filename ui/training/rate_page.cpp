#include "ui/training/rate_page.h"

#include <QHBoxLayout>
#include <QPushButton>

#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

Project withoutRate(Project project) {
    project.training.settings.erase("learning_rate");
    return project;
}

}  // namespace

RatePage::RatePage(Document& document, const LiveRun& run)
    : document_(document),
      run_(run),
      words_(paragraph()),
      use_(button(tr("Use this rate"))),
      cancel_(button(tr("Cancel"))),
      plot_(new CurvePlot(document)) {
    QPushButton* start = button(tr("Find a rate"));
    use_->setProperty("fix", true);
    auto* top = new QHBoxLayout;
    top->setContentsMargins(4, 0, 4, 0);
    top->setSpacing(12);
    top->addWidget(start);
    top->addWidget(cancel_);
    top->addWidget(words_, 1);
    top->addWidget(use_);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(4, 8, 0, 0);
    layout->addLayout(top);
    layout->addWidget(plot_, 1);
    const auto clear = [this] {
        job_.cancel();
        display({}, tr("It trains the network for a few steps, each at a higher rate, and finds where the "
                       "loss is least."));
    };
    clear();
    connect(&document, &Document::changed, this, [this, clear] {
        if (!swept_ || *swept_ == withoutRate(document_.project())) return;
        swept_.reset();
        clear();
    });
    connect(start, &QPushButton::clicked, this, &RatePage::find);
    connect(cancel_, &QPushButton::clicked, this, clear);
    connect(use_, &QPushButton::clicked, this, [this] {
        document_.edit(tr("set learning rate"), [this](Project& project) {
            project.training.settings["learning_rate"] = suggestion_;
        });
    });
    connect(&job_, &Job::progressed, this,
            [this](double share) { words_->setText(tr("Trying rates… %1%").arg(qRound(100 * share))); });
    connect(&job_, &Job::failed, this, [this](const QString& message) { display({}, sentence(message)); });
}

void RatePage::find() {
    if (const QString obstacle = document_.obstacle(); !obstacle.isEmpty()) return display({}, obstacle);
    display({}, tr("Trying rates…"));
    cancel_->show();
    swept_ = withoutRate(document_.project());
    job_.start([this, project = document_.project(), dataset = document_.data().dataset,
                device = run_.device()](const OnProgress& onProgress) {
        return [this, sweep = sweepRates(project, *dataset, startOf(project, *dataset).weights, device,
                                         onProgress)] {
            display(sweep, sweep.suggestion
                               ? tr("Try %1, a tenth of the rate with the least loss.").arg(*sweep.suggestion)
                               : tr("The loss did not fall at any rate, so none can be suggested."));
        };
    });
}

void RatePage::display(const RateSweep& sweep, const QString& words) {
    Chart chart{.figure = tr("Loss"),
                .across = tr("Learning rate"),
                .isLogAcross = true,
                .series = {{tr("Training")}}};
    for (size_t step = 0; step < sweep.rates.size(); ++step)
        chart.series.front().points.emplace_back(sweep.rates[step], sweep.losses[step]);
    suggestion_ = sweep.suggestion.value_or(0);
    if (sweep.suggestion) chart.marks.push_back({suggestion_, QString::number(suggestion_), true});
    plot_->display(std::move(chart));
    words_->setText(words);
    use_->setVisible(sweep.suggestion.has_value());
    cancel_->hide();
}

}  // namespace espalier::ui
