#include "core/runtime/host_backend.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/base/error.h"
#include "core/runtime/stored_states.h"

namespace espalier {

void runTimed(const HostKernel& kernel, const KernelMemory& memory, int layer,
              std::map<int, double>* seconds) {
    if (seconds == nullptr) return kernel.run(memory);
    const auto start = std::chrono::steady_clock::now();
    kernel.run(memory);
    (*seconds)[layer] += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Real>
class HostBackend<Real>::HostExecutable : public Executable {
public:
    HostExecutable(HostBackend& backend, Plan plan)
        : backend_(backend), plan_(std::move(plan)), own_(plan_.buffers.size()) {
        requireRoom(0);
        size_t workspaceBytes = 0;
        for (const Kernel& kernel : plan_.kernels) {
            std::vector<Task>& tasks = tasks_[static_cast<size_t>(kernel.phase)];
            tasks.push_back({backend.prepare(kernel, plan_), {}});
            workspaceBytes = std::max(workspaceBytes, tasks.back().kernel.workspaceBytes);
        }
        requireRoom(workspaceBytes);
        for (size_t id = 0; id < own_.size(); ++id) allocate(plan_.buffers[id], own_[id]);
        for (const auto& [name, operand] : plan_.totals)
            totals_.emplace_back(&backend.totals_[name], operand.buffer);
        if (backend.arena_.reserve(plan_.arenaBytes * kWidening)) ++backend.generation_;
        if (backend.workspace_.reserve(workspaceBytes)) ++backend.generation_;
        resolveAddresses();
    }

    std::span<float> realInput(std::string_view name) override { return input<float>(name, DType::Float32); }
    std::span<int32_t> indexInput(std::string_view name) override {
        return input<int32_t>(name, DType::Int32);
    }

    void computeGradients() override {
        if (generation_ != backend_.generation_) resolveAddresses();
        if constexpr (kWidens) widenInputs();
        if (std::exchange(changesSeen_, backend_.changes_) != backend_.changes_) execute(Phase::Preparation);
        execute(Phase::Gradients);
    }

    std::map<int, double> secondsByLayer() override {
        computeGradients();  // Warms the caches.
        std::map<int, double> seconds;
        auto task = tasks_[static_cast<size_t>(Phase::Gradients)].begin();
        for (const Kernel& kernel : plan_.kernels) {
            if (kernel.phase != Phase::Gradients) continue;
            KernelMemory memory = task->memory;
            memory.seconds = &seconds;
            runTimed(task++->kernel, memory, kernel.layer,
                     std::holds_alternative<Pipeline>(kernel.op) ? nullptr : &seconds);
        }
        return seconds;
    }

    void update() override {
        execute(Phase::Check);
        if (plan_.guard && (*reals(plan_.guard->buffer) == 0 || backend_.refusedSteps_ > 0)) {
            ++backend_.refusedSteps_;
            return;
        }
        for (const auto& [total, buffer] : totals_) *total += *reals(buffer);
        execute(Phase::Update);
        // What this one prepares does not depend on what it updates.
        if (!tasks_[static_cast<size_t>(Phase::Update)].empty() && changesSeen_ == backend_.changes_++)
            ++changesSeen_;
    }

    void readOutput(const std::string& name, Array& into) override {
        const Operand& operand = plan_.outputs.at(name);
        const Real* values = reals(operand.buffer);
        into.shape = operand.shape;
        into.values.assign(values, values + elementCount(operand.shape));
    }

private:
    /// Callers always fill floats. A wider backend stages them behind the input's own values.
    static constexpr bool kWidens = !std::is_same_v<Real, float>;
    /// Such a backend spreads the whole arena by this factor.
    static constexpr int64_t kWidening = kWidens ? 2 : 1;

    void requireRoom(size_t workspaceBytes) const {
        auto bytes = static_cast<double>(plan_.arenaBytes);
        for (const Buffer& buffer : plan_.buffers) {
            if (buffer.kind != Buffer::Kind::Temporary && buffer.kind != Buffer::Kind::State)
                bytes += static_cast<double>(buffer.bytes());
        }
        requireMemory(bytes * kWidening + static_cast<double>(workspaceBytes), "One step of this network",
                      "Lower the batch size, or make the layers smaller.");
    }

    void allocate(const Buffer& buffer, AlignedMemory& memory) {
        if (buffer.kind == Buffer::Kind::Input) {
            memory.reserve(buffer.elements * (sizeof(Real) + (kWidens ? sizeof(float) : 0)));
            inputs_[buffer.name] = static_cast<BufferId>(&memory - own_.data());
        } else if (buffer.kind == Buffer::Kind::Prepared) {
            memory.reserve(buffer.elements * sizeof(Real));
        } else if (buffer.kind == Buffer::Kind::Constant) {
            memory.reserve(buffer.elements * sizeof(Real));
            for (int64_t index = 0; index < buffer.elements; ++index) {
                memory.as<Real>()[index] = static_cast<Real>(buffer.values[index % buffer.values.size()]);
            }
        }
    }

    Real* addressOf(BufferId id) const {
        const Buffer& buffer = plan_.buffers[id];
        if (buffer.kind == Buffer::Kind::Temporary)
            return reinterpret_cast<Real*>(backend_.arena_.template as<std::byte>() +
                                           buffer.offset * kWidening);
        if (buffer.kind != Buffer::Kind::State) return own_[id].template as<Real>();
        return stateFor(backend_.states_, buffer).memory.template as<Real>();
    }

    void resolveAddresses() {
        addresses_.clear();
        for (BufferId id = 0; id < std::ssize(plan_.buffers); ++id) addresses_.push_back(addressOf(id));
        std::array<size_t, kPhaseCount> done{};
        for (const Kernel& kernel : plan_.kernels) {
            const auto phase = static_cast<size_t>(kernel.phase);
            KernelMemory& memory = tasks_[phase][done[phase]++].memory;
            memory = {.workspace = backend_.workspace_.template as<std::byte>()};
            for (const Operand& operand : kernel.inputs) memory.inputs.push_back(reals(operand.buffer));
            for (const Operand& operand : kernel.outputs) memory.outputs.push_back(reals(operand.buffer));
        }
        generation_ = backend_.generation_;
    }

    template <class T>
    std::span<T> input(std::string_view name, DType type) {
        const auto found = inputs_.find(name);
        if (found == inputs_.end() || plan_.buffers[found->second].type != type) return {};
        const auto elements = static_cast<size_t>(plan_.buffers[found->second].elements);
        const bool staged = kWidens && type == DType::Float32;
        return {reinterpret_cast<T*>(reals(found->second) + (staged ? elements : 0)), elements};
    }

    void widenInputs() {
        for (const auto& [name, id] : inputs_) std::ranges::copy(realInput(name), reals(id));
    }

    Real* reals(BufferId id) const { return addresses_[id]; }

    void execute(Phase phase) {
        const std::vector<Task>& tasks = tasks_[static_cast<size_t>(phase)];
        if (!tasks.empty()) backend_.execute(tasks);
    }

    HostBackend& backend_;
    Plan plan_;
    std::vector<AlignedMemory> own_;
    std::vector<Real*> addresses_;
    std::map<std::string, BufferId, std::less<>> inputs_;
    std::array<std::vector<Task>, kPhaseCount> tasks_;
    std::vector<std::pair<double*, BufferId>> totals_;
    int generation_ = 0;
    int64_t changesSeen_ = -1;
};

template <class Real>
std::unique_ptr<Executable> HostBackend<Real>::compile(const Program& program, int64_t batch) {
    return std::make_unique<HostExecutable>(*this,
                                            espalier::compile(program, batch, options_, passesFor(batch)));
}

template <class Real>
void HostBackend<Real>::write(const std::string& name, const Array& value) {
    State& state = states_[name];
    state.shape = value.shape;
    ++changes_;
    if (state.memory.reserve(value.values.size() * sizeof(Real))) ++generation_;
    Real* stored = state.memory.template as<Real>();
    forEachStored(value.shape, options_.channelsLast,
                  [&](int64_t from, int64_t to) { stored[to] = value.values[from]; });
}

template <class Real>
Array HostBackend<Real>::read(const std::string& name) {
    const std::span<Real> stored = storage(name);
    Array array{states_[name].shape, std::vector<float>(stored.size())};
    forEachStored(array.shape, options_.channelsLast,
                  [&](int64_t to, int64_t from) { array.values[to] = static_cast<float>(stored[from]); });
    return array;
}

template <class Real>
std::span<Real> HostBackend<Real>::storage(const std::string& name) {
    const State& state = stateNamed(states_, name);
    return {state.memory.template as<Real>(), static_cast<size_t>(elementCount(state.shape))};
}

template <class Real>
void HostBackend<Real>::setTotals(const Totals& totals) {
    // Executables point at the entries, so none is erased.
    for (auto& [name, value] : totals_) value = 0;
    for (const auto& [name, value] : totals) totals_[name] = value;
}

template <class Real>
void HostBackend<Real>::execute(std::span<const Task> tasks) {
    for (const Task& task : tasks) task.kernel.run(task.memory);
}

template class HostBackend<float>;
template class HostBackend<double>;

}  // namespace espalier
