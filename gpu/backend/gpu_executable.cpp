#include "gpu/backend/gpu_executable.h"

#include "gpu/lowering/packing.h"

namespace espalier::gpu {

GpuExecutable::GpuExecutable(DeviceStore& store, const MethodChooser& chooser, Plan plan, int64_t batch,
                             const GpuOptions& options)
    : store_(store), chooser_(chooser), plan_(std::move(plan)), options_(options), batch_(batch) {
    for (BufferId id = 0; id < std::ssize(plan_.buffers); ++id) {
        const Buffer& buffer = plan_.buffers[id];
        if (buffer.kind == Buffer::Kind::State && buffer.type != DType::Float32) {
            hasTwins_ = true;
            store_.addressOfState(buffer);  // Makes room for it.
        }
        if (buffer.kind != Buffer::Kind::Constant) continue;
        std::vector<float> values(buffer.elements);
        for (size_t index = 0; index < values.size(); ++index)
            values[index] = static_cast<float>(buffer.values[index % buffer.values.size()]);
        constants_[id] = store_.machine().allocate(buffer.bytes());
        store_.machine().upload(constants_[id].get(), values.data(), buffer.bytes());
    }
    changesStates_ = std::ranges::any_of(plan_.kernels,
                                         [](const Kernel& kernel) { return kernel.phase == Phase::Update; });
    // A lowering with no addresses finds the workspace's size, so a step that does not fit fails here.
    const LoweringTarget nowhere = targetFor(std::vector<std::byte*>(plan_.buffers.size()));
    Lowering lowering(plan_, nowhere);
    for (const Phase phase : {Phase::Gradients, Phase::Check, Phase::Update}) lowering.addPhase(phase);
    workspaceBytes_ = lowering.workspaceBytes;
    store_.arena(plan_.arenaBytes);
    store_.workspace(workspaceBytes_);
}

BatchInputs& GpuExecutable::inputs() {
    if (!inputs_) inputs_.emplace(store_, plan_, batch_);
    return *inputs_;
}

std::byte* GpuExecutable::addressOf(BufferId id, size_t set) {
    const Buffer& buffer = plan_.buffers[id];
    if (buffer.kind == Buffer::Kind::Constant) return constants_[id].get();
    if (buffer.kind == Buffer::Kind::State) return store_.addressOfState(buffer);
    if (buffer.kind == Buffer::Kind::Input) return inputs().addressOf(id, set);
    return store_.arena(plan_.arenaBytes) + buffer.offset;
}

LoweringTarget GpuExecutable::targetFor(std::vector<std::byte*> addresses) {
    return {.addresses = std::move(addresses),
            .workspace = store_.workspace(workspaceBytes_),
            .ledger = store_.ledgerOf(plan_),
            .limits = options_.limits,
            .sortScratchBytes = [this](int count,
                                       int bits) { return store_.machine().sortScratchBytes(count, bits); },
            .methodOf = [this](const Convolution& convolution) { return chooser_.methodOf(convolution); }};
}

void GpuExecutable::lowerStep(Stage stage, Lowering& lowering) {
    inputs().addDraws(filling_, lowering);
    // Every phase is lowered for every stage, so that each uses the workspace as it was measured.
    lowering.addPhase(Phase::Gradients);
    const auto firstOfUpdate = std::ssize(lowering.commands);
    lowering.addPhase(Phase::Check);
    lowering.addPhase(Phase::Update);
    std::vector<Command>& commands = lowering.commands;
    if (stage == Stage::Gradients) commands.erase(commands.begin() + firstOfUpdate, commands.end());
    if (stage == Stage::Update) commands.erase(commands.begin(), commands.begin() + firstOfUpdate);
}

Recording& GpuExecutable::recorded(Stage stage) {
    std::unique_ptr<Recording>& recording = recordings_[filling_].byStage[static_cast<size_t>(stage)];
    if (recording) return *recording;
    std::vector<std::byte*> addresses(plan_.buffers.size());
    for (BufferId id = 0; id < std::ssize(addresses); ++id) addresses[id] = addressOf(id, filling_);
    const LoweringTarget target = targetFor(std::move(addresses));
    Lowering lowering(plan_, target);
    if (stage == Stage::Twins) {
        lowering.addTwinsOfStates();
    } else {
        lowerStep(stage, lowering);
    }
    std::vector<Command>& commands = lowering.commands;
    if (options_.packsLaunches) commands = packed(std::move(commands), store_.finishedBlocks());
    store_.compile(commands);
    recording = store_.machine().record(std::move(commands));
    return *recording;
}

void GpuExecutable::launch(Stage stage) {
    if (generation_ != store_.generation()) {
        recordings_ = {};
        generation_ = store_.generation();
    }
    const bool twinsAreStale = hasTwins_ && changesSeen_ != store_.changes();
    if (twinsAreStale) recorded(Stage::Twins).launch({});
    Recording& recording = recorded(stage);
    recording.launch(stage == Stage::Update ? Transfer() : inputs().complete(filling_));
    if (twinsAreStale || changesStates_) changesSeen_ = store_.countChange();
    recordings_[filling_].latest = &recording;
    lastRun_ = filling_;
    if (stage != Stage::Gradients) filling_ = 1 - filling_;
    // The step that last read the next inputs must be over. This one stays queued, so the device never idles.
    if (Recording* reader = recordings_[filling_].latest) reader->wait();
}

void GpuExecutable::readOutput(const std::string& name, Array& into) {
    const Operand& operand = plan_.outputs.at(name);
    into.shape = operand.shape;
    into.values.resize(elementCount(operand.shape));
    store_.machine().download(into.values.data(), addressOf(operand.buffer, lastRun_),
                              into.values.size() * sizeof(float));
}

}  // namespace espalier::gpu
