#include "ui/data/forecast_offer.h"

#include <QtWidgets>

#include "core/data/data_kind.h"
#include "ui/common/widgets.h"
#include "ui/common/wording.h"

namespace espalier::ui {

ForecastOffer::ForecastOffer(Document& document) : document_(document), steps_(new QSpinBox) {
    setObjectName("question");
    steps_->setAccessibleName(tr("How far ahead"));
    steps_->setRange(1, 10'000);
    steps_->setSuffix(tr(" steps"));
    QPushButton *yes = button(tr("Forecast it")), *no = button(tr("No"));
    yes->setProperty("primary", true);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(14, 6, 8, 6);
    row->setSpacing(12);
    row->addWidget(label(tr("This is a series. How far ahead do you want to forecast it?"), "heading"), 1);
    for (QWidget* part : std::array<QWidget*, 3>{steps_, yes, no}) row->addWidget(part);
    hide();
    connect(&document, &Document::dataChanged, this, &ForecastOffer::refresh);
    connect(yes, &QPushButton::clicked, this, &ForecastOffer::accept);
    connect(no, &QPushButton::clicked, this, [this] {
        declined_ = document_.data().spec.path;
        hide();
    });
}

void ForecastOffer::refresh() {
    if (document_.isLoading()) return;
    const LoadedData& loaded = document_.data();
    // A project that has been saved has had its answer.
    setVisible(loaded.summary.isSeries && loaded.spec.offers("horizon") &&
               loaded.spec.task() != &forecastTask() && loaded.spec.path != declined_ &&
               document_.file().empty());
    steps_->setValue(static_cast<int>(loaded.summary.usualHorizon));
}

void ForecastOffer::accept() {
    DataSpec spec = document_.wantedData();
    setTask(spec, forecastTask().name());
    spec.settings["horizon"] = int64_t{steps_->value()};
    document_.editData(tr("forecast the series"), spec, "forecaster");
}

}  // namespace espalier::ui
