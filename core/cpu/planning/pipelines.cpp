// Walks the kernels in order with one pipeline open. A kernel that cannot join it goes before it if it can,
// or else waits behind it. The pipeline ends when a kernel that could join needs what is not yet whole.
#include <algorithm>
#include <set>
#include <utility>

#include "core/cpu/caches.h"
#include "core/cpu/planning/cuts.h"
#include "core/cpu/planning/passes.h"
#include "core/cpu/planning/work.h"

namespace espalier::cpu {
namespace {

/// What one kernel of a pipeline may read and write for a slice.
int64_t sliceFloats() { return caches().second * 3 / 8; }
/// Weights up to this size stay in a core's cache from slice to slice.
int64_t cachedFloats() { return caches().second * 3 / 4; }

/// A kernel's elements: those that are cut, and those that each slice goes through again.
struct Traffic {
    int64_t parts = 0, wholes = 0;
};

Traffic trafficOf(const Kernel& kernel, const Cut& cut) {
    Traffic traffic;
    const auto add = [&](const std::vector<Operand>& operands, const std::vector<Use>& uses) {
        for (size_t index = 0; index < uses.size(); ++index)
            (uses[index] == Use::Part ? traffic.parts : traffic.wholes) +=
                elementCount(operands[index].shape);
    };
    add(kernel.inputs, cut.inputs);
    add(kernel.outputs, cut.outputs);
    return traffic;
}

class PipelineGatherer {
public:
    PipelineGatherer(Plan& plan, int64_t batch, int threads)
        : plan_(plan),
          batch_(batch),
          threads_(threads),
          state_(plan.buffers.size(), State::Ready),
          bySample_(plan.buffers.size()),
          readers_(plan.buffers.size()) {
        for (size_t id = 0; id < plan.buffers.size(); ++id)
            bySample_[id] = plan.buffers[id].kind == Buffer::Kind::Input;
        for (const Kernel& kernel : plan.kernels) {
            for (const Operand& input : kernel.inputs) ++readers_[input.buffer];
        }
        for (const BufferId kept : plan.keptBuffers()) ++readers_[kept];
    }

    void run() {
        for (Kernel& kernel : std::exchange(plan_.kernels, {})) {
            if (kernel.phase != Phase::Gradients) close();
            place(std::move(kernel));
        }
        close();
    }

private:
    /// Of a buffer, as the open pipeline sees it.
    enum class State { Ready, InSlices, Later };

    /// Weights whose first length happens to fit the batch are not cut.
    bool readsSamples(const Kernel& kernel, const Cut& cut) const {
        for (size_t index = 0; index < cut.inputs.size(); ++index) {
            if (cut.inputs[index] == Use::Part && bySample_[kernel.inputs[index].buffer]) return true;
        }
        return std::holds_alternative<op::Random>(kernel.op);
    }

    void place(Kernel kernel) {
        std::optional<Cut> cut = kernel.phase == Phase::Gradients ? cutOf(kernel, batch_) : std::nullopt;
        if (cut && readsSamples(kernel, *cut)) {
            for (size_t index = 0; index < cut->outputs.size(); ++index)
                bySample_[kernel.outputs[index].buffer] = cut->outputs[index] == Use::Part;
            const Traffic traffic = trafficOf(kernel, *cut);
            // Larger weights are better shared out among the threads than gone through by each.
            if (traffic.wholes <= std::max(cachedFloats(), traffic.parts / (2 * threads_)))
                return join(std::move(kernel), *cut);
        }
        const bool waits = std::ranges::any_of(
            kernel.inputs, [&](const Operand& input) { return state_[input.buffer] != State::Ready; });
        for (const Operand& output : kernel.outputs)
            state_[output.buffer] = waits ? State::Later : State::Ready;
        (waits ? waiting_ : plan_.kernels).push_back(std::move(kernel));
    }

    void join(Kernel kernel, const Cut& cut) {
        for (size_t index = 0; index < cut.inputs.size(); ++index) {
            const State state = state_[kernel.inputs[index].buffer];
            if (state == State::Later || (state == State::InSlices && cut.inputs[index] == Use::Whole))
                close();
        }
        for (size_t index = 0; index < cut.outputs.size(); ++index)
            state_[kernel.outputs[index].buffer] =
                cut.outputs[index] == Use::Part ? State::InSlices : State::Later;
        const Traffic traffic = trafficOf(kernel, cut);
        widest_ = std::max(widest_, traffic.parts / batch_);
        // A call, and packing or adding to what is whole.
        costOfASlice_ += 4000 + 2 * traffic.wholes;
        members_.push_back(std::move(kernel));
    }

    void close() {
        for (const auto* kernels : {&members_, &waiting_}) {
            for (const Kernel& kernel : *kernels) {
                for (const Operand& output : kernel.outputs) state_[output.buffer] = State::Ready;
            }
        }
        if (!members_.empty()) plan_.kernels.push_back(members_.size() == 1 ? members_.front() : pipeline());
        std::ranges::move(waiting_, std::back_inserter(plan_.kernels));
        members_.clear();
        waiting_.clear();
        widest_ = costOfASlice_ = 0;
    }

    /// Its operands are only the buffers that the world outside has a part in.
    Kernel pipeline() const {
        Kernel whole{.op = Pipeline{members_, batch_}};
        std::set<BufferId> seen;
        std::map<BufferId, int> reads;
        for (const Kernel& member : members_) {
            for (const Operand& input : member.inputs) {
                ++reads[input.buffer];
                if (seen.insert(input.buffer).second) whole.inputs.push_back(input);
            }
            for (const Operand& output : member.outputs) seen.insert(output.buffer);
        }
        for (const Kernel& member : members_) {
            for (const Operand& output : member.outputs) {
                if (reads[output.buffer] < std::max(1, readers_[output.buffer]))
                    whole.outputs.push_back(output);
            }
        }
        // As many samples as fit the cache, but enough that starting a slice is a twentieth of its work.
        const int64_t costOfASample = std::max<int64_t>(1, costOf(whole) / batch_);
        std::get<Pipeline>(whole.op).slice =
            std::max(sliceFloats() / widest_, divideUp(20 * costOfASlice_, costOfASample));
        return whole;
    }

    Plan& plan_;
    int64_t batch_, threads_;
    std::vector<State> state_;
    std::vector<bool> bySample_;
    std::vector<int> readers_;
    std::vector<Kernel> members_, waiting_;
    int64_t widest_ = 0, costOfASlice_ = 0;
};

}  // namespace

void gatherPipelines(Plan& plan, int64_t batch, int threads) {
    // Where samples would leave threads idle, each kernel shares out its own work instead.
    if (batch > 1 && 4 * roundUp(batch, threads) <= 5 * batch) PipelineGatherer(plan, batch, threads).run();
}

}  // namespace espalier::cpu
