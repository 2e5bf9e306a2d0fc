// The task of a network that reads no target. It is judged on what its first loss compares its output with.
#include "core/tasks/numeric_task.h"

namespace espalier {
namespace {

class Reconstruction : public NumericTask {
public:
    std::string name() const override { return "none"; }
    TargetCells targetCells() const override { return TargetCells::None; }
};

}  // namespace

const Task& reconstructionTask() {
    static const Reconstruction kTask;
    return kTask;
}

}  // namespace espalier
