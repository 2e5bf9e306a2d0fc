// Runs a Pipeline. Each thread takes its samples through all the kernels, a slice at a time, with memory of
// its own for what stays within the pipeline. Sums over samples are kept by thread, and added in a fixed
// order.
#include "core/cpu/kernels.h"
#include "core/cpu/planning/cuts.h"

namespace espalier::cpu {
namespace {

constexpr int64_t kFloatBytes = sizeof(float);

/// Where an operand of one of the pipeline's kernels lies.
struct Location {
    enum class In { Thread, Input, Output, Sum };
    In in;
    /// Among a thread's floats, or the pipeline's inputs, outputs or sums.
    int64_t index;
    int64_t floatsPerSample = 0;
};

/// An output that is summed. The first thread adds to the output itself, and the others at `offset`.
struct Sum {
    int64_t output, offset;
    PartialSums parts;
};

/// The kernels for one size of slice.
struct Slice {
    struct Step {
        HostKernel kernel;
        std::vector<Location> inputs, outputs;
    };
    Plan plan;
    std::vector<Step> steps;
};

/// Each thread must fetch the weights and hand back their gradients. On the other hand, what earlier kernels
/// left spread over the threads' caches is best read where it lies.
int64_t threadsWorthUsing(const Request& request) {
    constexpr int64_t kCostOfMovingAFloat = 12;
    int64_t work = request.cost();
    int64_t costOfAThread = 400'000;
    for (const Operand& input : request.kernel.inputs) {
        const Buffer& buffer = request.plan.buffers[input.buffer];
        if (buffer.kind == Buffer::Kind::State) costOfAThread += 2 * kCostOfMovingAFloat * buffer.elements;
        if (buffer.kind == Buffer::Kind::Temporary) work += 2 * kCostOfMovingAFloat * buffer.elements;
    }
    return work / costOfAThread;
}

class PipelineRunner {
public:
    PipelineRunner(const Pipeline& pipeline, const Request& request) : pipeline_(pipeline) {
        const int parts = request.parallelFor(pipeline.batch, threadsWorthUsing(request)).parts();
        count_ = std::min(pipeline.batch, parts * divideUp(divideUp(pipeline.batch, parts), pipeline.slice));
        parallelFor_ = request.parallelFor(count_, parts);
        findOperands(request);
        prepareSlice(slices_[0], pipeline.batch / count_, request.plan);
        if (pipeline.batch % count_ != 0) prepareSlice(slices_[1], pipeline.batch / count_ + 1, request.plan);
        // Room to spare keeps the threads' lists off each other's cache lines.
        for (KernelMemory& memory : memories_ = std::vector<KernelMemory>(parts)) {
            memory.inputs.reserve(mostOperands_ + 16);
            memory.outputs.reserve(mostOperands_ + 16);
        }
    }

    size_t workspaceBytes() const { return parallelFor_.parts() * floatsPerPart() * sizeof(float); }

    void run(const KernelMemory& memory) {
        parallelFor_([&](int part, int64_t begin, int64_t end) {
            for (int64_t slice = begin; slice < end; ++slice) runSlice(memory, part, slice, slice > begin);
        });
        for (const Sum& sum : sums_)
            sum.parts.addUp(memory.output<float>(sum.output), floatsOf(memory, 0) + sum.offset,
                            floatsPerPart());
    }

private:
    void findOperands(const Request& request) {
        const Kernel& whole = request.kernel;
        for (int64_t index = 0; index < std::ssize(whole.inputs); ++index)
            outside_[whole.inputs[index].buffer] = {Location::In::Input, index};
        for (int64_t index = 0; index < std::ssize(whole.outputs); ++index)
            outside_[whole.outputs[index].buffer] = {Location::In::Output, index};
        for (const Kernel& kernel : pipeline_.kernels) {
            const Cut& cut = cuts_.emplace_back(cutOf(kernel, pipeline_.batch).value());
            mostOperands_ = std::max({mostOperands_, kernel.inputs.size(), kernel.outputs.size()});
            for (size_t output = 0; output < cut.outputs.size(); ++output) {
                if (cut.outputs[output] != Use::Summed) continue;
                Location& index = outside_.at(kernel.outputs[output].buffer);
                const int64_t elements = elementCount(kernel.outputs[output].shape);
                sums_.push_back({index.index, sumFloats_, {request, parallelFor_.parts(), elements}});
                sumFloats_ += roundUp(elements, kMostLanes);
                index = {Location::In::Sum, std::ssize(sums_) - 1};
            }
        }
    }

    /// Makes a plan of its own, in which all that lies outside the pipeline counts as an input.
    void prepareSlice(Slice& slice, int64_t samples, const Plan& outer) {
        std::map<BufferId, BufferId> renamed;
        const auto rename = [&](Operand& operand) {
            const auto [found, isNew] = renamed.try_emplace(operand.buffer, std::ssize(slice.plan.buffers));
            if (isNew) {
                slice.plan.buffers.push_back(
                    {.kind =
                         outside_.contains(operand.buffer) ? Buffer::Kind::Input : Buffer::Kind::Temporary,
                     .elements = outer.buffers[operand.buffer].elements / pipeline_.batch * samples});
            }
            operand.buffer = found->second;
        };
        for (size_t step = 0; step < cuts_.size(); ++step) {
            Kernel& kernel = slice.plan.kernels.emplace_back(
                resized(pipeline_.kernels[step], cuts_[step], pipeline_.batch, samples));
            std::ranges::for_each(kernel.inputs, rename);
            std::ranges::for_each(kernel.outputs, rename);
        }
        assignMemory(slice.plan, {});
        arenaFloats_ = std::max(arenaFloats_, slice.plan.arenaBytes / kFloatBytes);

        const auto locationsOf = [&](const std::vector<Operand>& operands, const std::vector<Use>& uses) {
            std::vector<Location> indices;
            for (size_t index = 0; index < operands.size(); ++index) {
                const BufferId buffer = operands[index].buffer;
                if (!outside_.contains(buffer)) {
                    indices.push_back(
                        {Location::In::Thread, slice.plan.buffers[renamed[buffer]].offset / kFloatBytes});
                    continue;
                }
                indices.push_back(outside_[buffer]);
                if (uses[index] == Use::Part)
                    indices.back().floatsPerSample = outer.buffers[buffer].elements / pipeline_.batch;
            }
            return indices;
        };
        for (size_t step = 0; step < cuts_.size(); ++step) {
            const Kernel& kernel = pipeline_.kernels[step];
            slice.steps.push_back({prepare({slice.plan.kernels[step], slice.plan, nullptr}),
                                   locationsOf(kernel.inputs, cuts_[step].inputs),
                                   locationsOf(kernel.outputs, cuts_[step].outputs)});
            const auto floats =
                static_cast<int64_t>(slice.steps.back().kernel.workspaceBytes / sizeof(float));
            scratchFloats_ = std::max(scratchFloats_, roundUp(floats, kMostLanes));
        }
    }

    /// A thread's floats are its sums, its arena, and then the kernels' workspace.
    int64_t floatsPerPart() const { return sumFloats_ + arenaFloats_ + scratchFloats_; }

    float* floatsOf(const KernelMemory& memory, int part) const {
        return reinterpret_cast<float*>(memory.workspace) + part * floatsPerPart();
    }

    void runSlice(const KernelMemory& outer, int part, int64_t index, bool addsToSums) {
        const int64_t first = pipeline_.batch * index / count_;
        const int64_t samples = pipeline_.batch * (index + 1) / count_ - first;
        const Slice& slice = slices_[samples - pipeline_.batch / count_];
        float* const own = floatsOf(outer, part);
        const auto addressOf = [&](const Location& position) -> void* {
            if (position.in == Location::In::Thread) return own + sumFloats_ + position.index;
            if (position.in == Location::In::Sum)
                return part == 0 ? outer.outputs[sums_[position.index].output]
                                 : own + sums_[position.index].offset;
            void* start = (position.in == Location::In::Input ? outer.inputs : outer.outputs)[position.index];
            return static_cast<float*>(start) + first * position.floatsPerSample;
        };
        KernelMemory memory = std::move(memories_[part]);
        memory.workspace = reinterpret_cast<std::byte*>(own + sumFloats_ + arenaFloats_);
        memory.firstSample = first;
        for (size_t position = 0; position < slice.steps.size(); ++position) {
            const Slice::Step& step = slice.steps[position];
            memory.inputs.clear();
            memory.outputs.clear();
            for (const Location& input : step.inputs) memory.inputs.push_back(addressOf(input));
            memory.begunSums = 0;
            for (const Location& output : step.outputs) {
                if (addsToSums && output.in == Location::In::Sum)
                    memory.begunSums |= uint64_t{1} << memory.outputs.size();
                memory.outputs.push_back(addressOf(output));
            }
            runTimed(step.kernel, memory, pipeline_.kernels[position].layer,
                     part == 0 ? outer.seconds : nullptr);
        }
        memories_[part] = std::move(memory);
    }

    const Pipeline& pipeline_;
    std::vector<Cut> cuts_;
    std::map<BufferId, Location> outside_;
    std::vector<Sum> sums_;
    /// The second has one sample more.
    std::array<Slice, 2> slices_;
    int64_t count_ = 0;
    int64_t sumFloats_ = 0, arenaFloats_ = 0, scratchFloats_ = 0;
    size_t mostOperands_ = 0;
    ParallelFor parallelFor_;
    std::vector<KernelMemory> memories_;
};

}  // namespace

HostKernel prepare(const Pipeline& pipeline, const Request& request) {
    const auto runner = std::make_shared<PipelineRunner>(pipeline, request);
    return {[runner](const KernelMemory& memory) { runner->run(memory); }, runner->workspaceBytes()};
}

}  // namespace espalier::cpu
