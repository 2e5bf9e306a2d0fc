#include "gpu/backend/batch_inputs.h"

#include <cstring>
#include <numeric>

namespace espalier::gpu {
namespace {

constexpr int64_t kInputAlignment = 256;
constexpr const char* kChangesInput = "step.picture_changes";
/// 0, 1, 2 and so on. With these as its rows, a streamed batch is drawn by the kernel that draws a kept one.
constexpr const char* kPositionsInput = "step.positions";

bool isAugmented(const OfferedField& field) { return field.augmentedSize[0] > 0; }

int64_t columnsIn(const OfferedField& field, int64_t batch) {
    return field.cutsOut ? batch * field.width / field.augmentedSize[0] : 0;
}

}  // namespace

template <class T>
void BatchInputs::feed(const std::string& name, int64_t count) {
    const int64_t bytes = count * static_cast<int64_t>(sizeof(T));
    if (fed_.try_emplace(name, fedBytes_, bytes, &typeid(T)).second)
        fedBytes_ += roundUp(bytes, kInputAlignment);
}

void BatchInputs::addDrawn(BufferId id, const DeviceStore::Source& source, Machine& machine) {
    const OfferedField& field = source.field;
    Drawn& drawn = drawn_[id] = {&source, machine.allocate(plan_.buffers[id].bytes())};
    if (field.cutsOut) drawn.columnSums = machine.allocate(columnsIn(field, batch_) * sizeof(float));
    feed<int32_t>(kRowsInput, batch_);
    if (isAugmented(field)) feed<PictureChange>(kChangesInput, batch_);
    if (source.kept) return;
    feed<int32_t>(kPositionsInput, batch_);
    feed<std::byte>(field.name, batch_ * field.width * traitsOf(field.type).bytes);
}

BatchInputs::BatchInputs(DeviceStore& store, const Plan& plan, int64_t batch) : plan_(plan), batch_(batch) {
    for (BufferId id = 0; id < std::ssize(plan.buffers); ++id) {
        const Buffer& buffer = plan.buffers[id];
        if (buffer.kind != Buffer::Kind::Input) continue;
        if (const DeviceStore::Source* source = store.source(buffer.name)) {
            addDrawn(id, *source, store.machine());
        } else if (buffer.type == DType::Int32) {
            feed<int32_t>(buffer.name, buffer.elements);
        } else {
            feed<float>(buffer.name, buffer.elements);
        }
    }
    const size_t bytes = std::max<size_t>(fedBytes_, 1);
    for (Set& set : sets_) {
        set = {store.machine().allocatePinned(bytes), store.machine().allocate(bytes)};
        std::memset(set.pinned.get(), 0, bytes);
        const std::span positions = spanIn<int32_t>(set.pinned, kPositionsInput);
        std::iota(positions.begin(), positions.end(), 0);
        std::ranges::fill(spanIn<PictureChange>(set.pinned, kChangesInput), PictureChange());
    }
}

std::span<PictureChange> BatchInputs::pictureChanges(size_t set) const {
    return toFill<PictureChange>(kChangesInput, set);
}

Transfer BatchInputs::complete(size_t set) const {
    for (const auto& [id, drawn] : drawn_) {
        const OfferedField& field = drawn.source->field;
        if (!drawn.source->kept)
            readSamples(field, toFill<int32_t>(kRowsInput, set), toFill<std::byte>(field.name, set).data());
    }
    return {sets_[set].onDevice.get(), sets_[set].pinned.get(), fedBytes_};
}

std::byte* BatchInputs::addressOf(BufferId id, size_t set) const {
    if (const auto drawn = drawn_.find(id); drawn != drawn_.end()) return drawn->second.batch.get();
    return sets_[set].onDevice.get() + fed_.at(plan_.buffers[id].name).offset;
}

void BatchInputs::addDraws(size_t set, Lowering& to) const {
    const Allocation& memory = sets_[set].onDevice;
    for (const auto& [id, drawn] : drawn_) {
        const auto& [field, kept] = *drawn.source;
        const Values stored =
            kept ? Values{kept.get(), field.samples * field.width, field.type}
                 : Values{spanIn<std::byte>(memory, field.name).data(), batch_ * field.width, field.type};
        addDraw({.field = field,
                 .stored = stored,
                 .rows = spanIn<int32_t>(memory, kept ? kRowsInput : kPositionsInput),
                 .changes = isAugmented(field) ? spanIn<PictureChange>(memory, kChangesInput)
                                               : std::span<PictureChange>(),
                 .columnSums = {reinterpret_cast<float*>(drawn.columnSums.get()),
                                static_cast<size_t>(columnsIn(field, batch_))}},
                to.values(id), to);
    }
}

}  // namespace espalier::gpu
