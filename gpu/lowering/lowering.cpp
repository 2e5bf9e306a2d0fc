#include "gpu/lowering/lowering.h"

#include <algorithm>

namespace espalier::gpu {
namespace {

constexpr int64_t kScratchAlignment = 256;
/// Kernels take scratch memory in turn, so that neighbours stay independent and can share a launch.
constexpr int64_t kScratchBeforeReuse = 32 << 20;

}  // namespace

int asInt(int64_t size) {
    if (size > INT32_MAX)
        throw DeviceError("a tensor with {} rows is too large for the GPU. Lower the batch size.", size);
    return static_cast<int>(size);
}

Plane planeOf(const Shape& channelsLast) { return {channelsLast[1], channelsLast[2], channelsLast[3]}; }

void lower(const op::Composite&, Lowering&) { throw std::logic_error("the GPU keeps no composites"); }
void lower(const Pipeline&, Lowering&) { throw std::logic_error("a GPU plans no pipelines"); }

void Lowering::addPhase(Phase phase) {
    if (phase == Phase::Update) addLedgerEntry();
    for (const Kernel& kernel : plan_.kernels) {
        if (kernel.phase != phase) continue;
        kernel_ = &kernel;
        if (scratchUsed_ > kScratchBeforeReuse) scratchUsed_ = 0;
        std::visit([&](const auto& op) { lower(op, *this); }, kernel.op);
    }
}

void Lowering::addLedgerEntry() {
    if (!plan_.guard && plan_.totals.empty()) return;
    PartWriter part;
    if (plan_.guard) {
        const std::string guard = part.reads(buffer<float>(plan_.guard->buffer));
        const std::string refused = part.writes(target_.ledger.refusedSteps);
        part.line("if (*{0} == 0 || *{1} > 0) {{ ++*{1}; return; }}", guard, refused);
    }
    for (const auto& [name, operand] : plan_.totals) {
        const std::string value = part.reads(buffer<float>(operand.buffer));
        part.line("*{} += *{};", part.writes(target_.ledger.totals.at(name)), value);
    }
    add(part.finish(1));
}

void Lowering::addTwinsOfStates() {
    std::map<std::string, BufferId> states;
    // A twin comes after its state.
    for (BufferId id = 0; id < std::ssize(plan_.buffers); ++id) {
        const Buffer& buffer = plan_.buffers[id];
        if (buffer.kind != Buffer::Kind::State || states.try_emplace(buffer.name, id).second) continue;
        PartWriter part;
        part.store(values(id), kInStep, "index", part.load(values(states[buffer.name]), kInStep, "index"));
        add(part.finish(buffer.elements));
    }
}

void Lowering::add(KernelPart part) {
    std::vector<KernelPart> alone;
    alone.push_back(std::move(part));
    commands.push_back(commandOf(std::move(alone)));
}

std::byte* Lowering::takeScratch(int64_t bytes) {
    std::byte* start = target_.workspace + scratchUsed_;
    scratchUsed_ += roundUp(bytes, kScratchAlignment);
    workspaceBytes = std::max(workspaceBytes, scratchUsed_);
    return start;
}

PartWriter Lowering::newPart() const {
    PartWriter part;
    const bool changesState = std::ranges::any_of(kernel_->outputs, [&](const Operand& operand) {
        return plan_.buffers[operand.buffer].kind == Buffer::Kind::State;
    });
    if (plan_.guard && changesState)
        part.line("if (*{} > 0) return;", part.reads(target_.ledger.refusedSteps));
    return part;
}

}  // namespace espalier::gpu
