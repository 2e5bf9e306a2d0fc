#include "gpu/backend/gpu_executable.h"

#include <cstring>

#include "gpu/lowering/packing.h"

namespace espalier::gpu {
namespace {

constexpr int64_t kInputAlignment = 256;

}  // namespace

GpuExecutable::GpuExecutable(DeviceStore& store, Plan plan, int64_t batch, const GpuOptions& options)
    : store_(store), plan_(std::move(plan)), options_(options), batch_(batch) {
    for (BufferId id = 0; id < std::ssize(plan_.buffers); ++id) {
        const Buffer& buffer = plan_.buffers[id];
        if (buffer.kind != Buffer::Kind::Constant) continue;
        std::vector<float> values(buffer.elements);
        for (size_t index = 0; index < values.size(); ++index)
            values[index] = static_cast<float>(buffer.values[index % buffer.values.size()]);
        own_[id] = store_.machine().allocate(buffer.bytes());
        store_.machine().upload(own_[id].get(), values.data(), buffer.bytes());
    }
    // A lowering with no addresses finds the workspace's size, so a step that does not fit fails here.
    const LoweringTarget nowhere = targetFor(std::vector<std::byte*>(plan_.buffers.size()));
    Lowering lowering(plan_, nowhere);
    for (const Phase phase : {Phase::Gradients, Phase::Check, Phase::Update}) lowering.addPhase(phase);
    workspaceBytes_ = lowering.workspaceBytes;
    store_.arena(plan_.arenaBytes);
    store_.workspace(workspaceBytes_);
}

template <class T>
std::span<T> GpuExecutable::input(std::string_view name, DType type) {
    layOutInputs();
    const auto found = fed_.find(name);
    if (found == fed_.end() || found->second.type != type) return {};
    return {reinterpret_cast<T*>(inputs_[filling_].pinned.get() + found->second.offset), found->second.count};
}

template std::span<float> GpuExecutable::input(std::string_view, DType);
template std::span<int32_t> GpuExecutable::input(std::string_view, DType);

void GpuExecutable::layOutInputs() {
    if (inputs_.back().onDevice) return;
    const auto feed = [&](const std::string& name, int64_t count, DType type) {
        if (fed_.try_emplace(name, fedBytes_, count, type).second)
            fedBytes_ += roundUp(count * traitsOf(type).bytes, kInputAlignment);
    };
    for (BufferId id = 0; id < std::ssize(plan_.buffers); ++id) {
        const Buffer& buffer = plan_.buffers[id];
        if (buffer.kind != Buffer::Kind::Input) continue;
        if (store_.kept(buffer.name) != nullptr) {
            own_[id] = store_.machine().allocate(buffer.bytes());
            feed(kRowsInput, batch_, DType::Int32);
        } else {
            feed(buffer.name, buffer.elements, buffer.type);
        }
    }
    const size_t bytes = std::max<size_t>(fedBytes_, 1);
    for (InputSet& inputs : inputs_) {
        inputs.pinned = store_.machine().allocatePinned(bytes);
        std::memset(inputs.pinned.get(), 0, bytes);
        inputs.onDevice = store_.machine().allocate(bytes);
    }
}

std::byte* GpuExecutable::addressOf(BufferId id, const InputSet& inputs) {
    const Buffer& buffer = plan_.buffers[id];
    if (own_.contains(id)) return own_[id].get();
    if (buffer.kind == Buffer::Kind::State) return store_.addressOfState(buffer);
    if (buffer.kind == Buffer::Kind::Input) return inputs.onDevice.get() + fed_.at(buffer.name).offset;
    return store_.arena(plan_.arenaBytes) + buffer.offset;
}

LoweringTarget GpuExecutable::targetFor(std::vector<std::byte*> addresses) {
    return {std::move(addresses), store_.workspace(workspaceBytes_), store_.ledgerOf(plan_),
            options_.mostPatchBytes,
            [this](int count, int bits) { return store_.machine().sortScratchBytes(count, bits); }};
}

std::unique_ptr<Recording> GpuExecutable::record(Stage stage, const InputSet& inputs) {
    std::vector<std::byte*> addresses(plan_.buffers.size());
    for (BufferId id = 0; id < std::ssize(addresses); ++id) addresses[id] = addressOf(id, inputs);
    const LoweringTarget target = targetFor(std::move(addresses));
    Lowering lowering(plan_, target);
    if (stage != Stage::Update) {
        for (const auto& [id, memory] : own_) {
            if (plan_.buffers[id].kind != Buffer::Kind::Input) continue;
            const Fed& rows = fed_.at(kRowsInput);
            lowering.addDraw(*store_.kept(plan_.buffers[id].name),
                             {reinterpret_cast<int32_t*>(inputs.onDevice.get() + rows.offset), rows.count},
                             id);
        }
    }
    // Every phase is lowered for every stage, so that each uses the workspace as it was measured.
    lowering.addPhase(Phase::Gradients);
    const auto firstOfUpdate = std::ssize(lowering.commands);
    lowering.addPhase(Phase::Check);
    lowering.addPhase(Phase::Update);
    std::vector<Command>& commands = lowering.commands;
    if (stage == Stage::Gradients) commands.erase(commands.begin() + firstOfUpdate, commands.end());
    if (stage == Stage::Update) commands.erase(commands.begin(), commands.begin() + firstOfUpdate);
    if (options_.packsLaunches) commands = packed(std::move(commands), store_.finishedBlocks());
    store_.compile(commands);
    return store_.machine().record(std::move(commands));
}

void GpuExecutable::launch(Stage stage) {
    layOutInputs();
    if (generation_ != store_.generation()) {
        for (InputSet& stale : inputs_) {
            stale.recordings = {};
            stale.latest = nullptr;
        }
        generation_ = store_.generation();
    }
    InputSet& inputs = inputs_[filling_];
    std::unique_ptr<Recording>& recording = inputs.recordings[static_cast<size_t>(stage)];
    if (!recording) recording = record(stage, inputs);
    recording->launch({inputs.onDevice.get(), inputs.pinned.get(), stage == Stage::Update ? 0 : fedBytes_});
    inputs.latest = recording.get();
    lastRun_ = filling_;
    if (stage != Stage::Gradients) filling_ = 1 - filling_;
    // The step that last read the next inputs must be over. This one stays queued, so the device never idles.
    if (Recording* reader = inputs_[filling_].latest) reader->wait();
}

void GpuExecutable::readOutput(const std::string& name, Array& into) {
    const Operand& operand = plan_.outputs.at(name);
    into.shape = operand.shape;
    into.values.resize(elementCount(operand.shape));
    store_.machine().download(into.values.data(), addressOf(operand.buffer, inputs_[lastRun_]),
                              into.values.size() * sizeof(float));
}

}  // namespace espalier::gpu
