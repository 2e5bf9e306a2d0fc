// A model's outcomes on one part of its data, with all that the views need to show them.
#pragma once

#include "core/analysis/verdict.h"
#include "ui/tasks/task_page.h"

namespace espalier::ui {

struct Scored {
    Part part;
    Schema schema;
    std::shared_ptr<const Dataset> dataset;
    Outcomes outcomes;
    /// Places among the outcomes.
    std::vector<int32_t> worst = worstFirst(outcomes);

    const TaskPage& page() const { return pageOf(schema); }
    const Samples& samples() const { return dataset->samplesOf(part); }
    /// The samples' cells; null if they are not to hand.
    const Table* table() const {
        return &samples() == &dataset->samples ? dataset->summary.table.get() : dataset->ownTestTable.get();
    }
};

struct Evaluation : Scored {
    std::shared_ptr<const Model> model;
    /// On some training samples, for the verdict.
    Outcomes training;
};

}  // namespace espalier::ui
