#include "gpu/backend/device_store.h"

#include "core/runtime/stored_states.h"

namespace espalier::gpu {
namespace {

constexpr size_t kMostTotals = 64;
using TotalValues = std::array<double, kMostTotals>;

}  // namespace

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

std::byte* DeviceStore::addressOfState(const Buffer& buffer) const {
    return stateFor(states_, buffer).block.memory.get();
}

void DeviceStore::keep(std::span<const KeptField> fields) {
    // The other half is for later executables, and for whoever else uses the GPU.
    size_t room = machine_->freeBytes() / 2;
    for (const KeptField& field : fields) {
        std::visit(
            [&]<class T>(std::span<const T> values) {
                if (values.empty() || values.size_bytes() > room || kept_.contains(field.name)) return;
                room -= values.size_bytes();
                const Allocation memory = machine_->allocate(values.size_bytes());
                machine_->upload(memory.get(), values.data(), values.size_bytes());
                kept_[field.name] = {
                    {field.name, std::span(reinterpret_cast<const T*>(memory.get()), values.size())}, memory};
            },
            field.values);
    }
}

const KeptField* DeviceStore::kept(const std::string& name) const {
    const auto found = kept_.find(name);
    return found == kept_.end() ? nullptr : &found->second.field;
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
