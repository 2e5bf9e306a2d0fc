#include "gpu/backend/device_store.h"

#include <numeric>

#include "core/base/parallel.h"
#include "core/runtime/stored_states.h"

namespace espalier::gpu {
namespace {

constexpr size_t kMostTotals = 64;
using TotalValues = std::array<double, kMostTotals>;

}  // namespace

void inRanges(int64_t count, int64_t cost, const Backend::RangeWork& work) {
    constexpr int64_t kCostOfARange = 1 << 18;
    const int64_t ranges = std::min(count, divideUp(cost, kCostOfARange));
    forEachInParallel(ranges,
                      [&](int64_t range) { work(count * range / ranges, count * (range + 1) / ranges); });
}

void readSamples(const OfferedField& field, std::span<const int32_t> rows, std::byte* out) {
    constexpr int64_t kCostOfAMiss = 1000;
    const int64_t bytes = field.width * traitsOf(field.type).bytes;
    inRanges(std::ssize(rows), std::ssize(rows) * (kCostOfAMiss + bytes), [&](int64_t begin, int64_t end) {
        for (int64_t index = begin; index < end; ++index) field.read(rows[index], out + index * bytes);
    });
}

DeviceStore::DeviceStore(std::unique_ptr<Machine> machine)
    : machine_(std::move(machine)),
      refusedSteps_(machine_->allocate(sizeof(int64_t))),
      finishedBlocks_(machine_->allocate(sizeof(uint32_t))),
      totals_(machine_->allocate(sizeof(TotalValues))) {
    const int64_t none = 0;
    machine_->upload(refusedSteps_.get(), &none, sizeof(none));
    machine_->upload(finishedBlocks_.get(), &none, sizeof(uint32_t));
    setTotals({});
}

std::byte* DeviceStore::atLeast(Block& block, size_t bytes) {
    if (bytes > block.bytes) {
        machine_->finish();
        ++generation_;
        block = {};  // The old and the new may not fit together.
        block = {machine_->allocate(bytes), bytes};
    }
    return block.memory.get();
}

void DeviceStore::write(const std::string& name, const Array& value) {
    std::vector<float> stored(value.values.size());
    forEachStored(value.shape, true, [&](int64_t from, int64_t to) { stored[to] = value.values[from]; });
    State& state = states_[name];
    state.shape = value.shape;
    countChange();
    const size_t bytes = stored.size() * sizeof(float);
    machine_->upload(atLeast(state.block, bytes), stored.data(), bytes);
}

Array DeviceStore::read(const std::string& name) const {
    const State& state = stateNamed(states_, name);
    std::vector<float> stored(elementCount(state.shape));
    machine_->download(stored.data(), state.block.memory.get(), stored.size() * sizeof(float));
    Array array{state.shape, std::vector<float>(stored.size())};
    forEachStored(state.shape, true, [&](int64_t to, int64_t from) { array.values[to] = stored[from]; });
    return array;
}

std::byte* DeviceStore::addressOfState(const Buffer& buffer) {
    std::byte* state = stateFor(states_, buffer).block.memory.get();
    return buffer.type == DType::Float32 ? state : atLeast(states_[buffer.name].twin, buffer.bytes());
}

void DeviceStore::offer(std::span<const OfferedField> fields) {
    constexpr int64_t kBytesAtOnce = 32 << 20;
    // The other half is for later executables, and for whoever else uses the GPU.
    auto room = static_cast<int64_t>(machine_->freeBytes() / 2);
    for (const OfferedField& field : fields) {
        const auto [source, isNew] = sources_.try_emplace(field.name, field);
        const int64_t each = field.width * traitsOf(field.type).bytes, bytes = field.samples * each;
        if (!isNew || !field.isWorthKeeping || bytes == 0 || bytes > room) continue;
        room -= bytes;
        source->second.kept = machine_->allocate(bytes);
        std::vector<int32_t> rows(std::min(field.samples, divideUp(kBytesAtOnce, each)));
        std::vector<std::byte> piece(rows.size() * each);
        for (int64_t first = 0; first < field.samples; first += std::ssize(rows)) {
            rows.resize(std::min(std::ssize(rows), field.samples - first));
            std::iota(rows.begin(), rows.end(), first);
            readSamples(field, rows, piece.data());
            machine_->upload(source->second.kept.get() + first * each, piece.data(), rows.size() * each);
        }
    }
}

const DeviceStore::Source* DeviceStore::source(const std::string& name) const {
    const auto found = sources_.find(name);
    return found == sources_.end() ? nullptr : &found->second;
}

size_t DeviceStore::indexOfTotal(const std::string& name) {
    if (totalIndices_.size() == kMostTotals && !totalIndices_.contains(name))
        throw DeviceError("the GPU keeps at most {} running totals.", kMostTotals);
    return totalIndices_.try_emplace(name, totalIndices_.size()).first->second;
}

Ledger DeviceStore::ledgerOf(const Plan& plan) {
    Ledger ledger{{reinterpret_cast<int64_t*>(refusedSteps_.get()), 1}};
    for (const auto& [name, operand] : plan.totals)
        ledger.totals[name] = {reinterpret_cast<double*>(totals_.get()) + indexOfTotal(name), 1};
    return ledger;
}

Totals DeviceStore::totals() const {
    TotalValues values;
    machine_->download(values.data(), totals_.get(), sizeof(values));
    Totals totals;
    for (const auto& [name, index] : totalIndices_) totals[name] = values[index];
    return totals;
}

void DeviceStore::setTotals(const Totals& totals) {
    TotalValues values{};
    for (const auto& [name, value] : totals) values[indexOfTotal(name)] = value;
    machine_->upload(totals_.get(), values.data(), sizeof(values));
}

int64_t DeviceStore::refusedSteps() const {
    int64_t count = 0;
    machine_->download(&count, refusedSteps_.get(), sizeof(count));
    return count;
}

void DeviceStore::compile(std::vector<Command>& commands) {
    std::map<std::string, std::vector<Generated*>> missing;
    for (Command& command : commands) {
        auto* kernel = std::get_if<Generated>(&command.work);
        if (kernel == nullptr) continue;
        std::string source = sourceOf(*kernel);
        if (const auto known = entries_.find(source); known != entries_.end()) {
            kernel->entry = known->second;
        } else {
            missing[std::move(source)].push_back(kernel);
        }
    }
    if (missing.empty()) return;
    SourceFile file;
    for (const auto& [source, kernels] : missing) file.add(source);
    const std::vector<void*> entries = machine_->compile(file);
    auto entry = entries.begin();
    for (const auto& [source, kernels] : missing) {
        for (Generated* kernel : kernels) kernel->entry = *entry;
        entries_[source] = *entry++;
    }
}

}  // namespace espalier::gpu
