// The part of a backend that is the same whenever tensors lie in host memory. Subclasses add the kernels.
#pragma once

#include <functional>

#include "core/base/memory.h"
#include "core/runtime/backend.h"
#include "core/runtime/compiler.h"

namespace espalier {

/// Where a kernel's operands lie, in the order of Kernel::inputs and Kernel::outputs.
struct KernelMemory {
    std::vector<void*> inputs;
    std::vector<void*> outputs;
    std::byte* workspace = nullptr;
    /// In a Pipeline: where this slice starts in the batch, and a bit for each output that it must add to.
    int64_t firstSample = 0;
    uint64_t begunSums = 0;
    /// If given, a Pipeline adds its kernels' times to it, by layer.
    std::map<int, double>* seconds = nullptr;

    bool addsTo(size_t output) const { return ((begunSums >> output) & 1U) != 0; }
    template <class T>
    const T* input(size_t index) const {
        return static_cast<const T*>(inputs[index]);
    }
    template <class T>
    T* output(size_t index = 0) const {
        return static_cast<T*>(outputs[index]);
    }
};

struct HostKernel {
    std::function<void(const KernelMemory&)> run;
    /// Scratch memory that all kernels share; its content is lost between runs.
    size_t workspaceBytes = 0;
};

/// Runs it, and adds its time to the layer's if there are `seconds`.
void runTimed(const HostKernel& kernel, const KernelMemory& memory, int layer,
              std::map<int, double>* seconds);

template <class Real>
class HostBackend : public Backend {
public:
    explicit HostBackend(CompileOptions options) : options_(options) {}

    std::unique_ptr<Executable> compile(const Program& program, int64_t batch) override;
    void write(const std::string& name, const Array& value) override;
    Array read(const std::string& name) override;
    Totals totals() override { return totals_; }
    void setTotals(const Totals& totals) override;
    int64_t refusedSteps() override { return refusedSteps_; }

protected:
    struct Task {
        HostKernel kernel;
        KernelMemory memory;
    };

    virtual BackendPasses passesFor(int64_t /*batch*/) const { return {}; }
    /// `kernel` and `plan` outlive the result.
    virtual HostKernel prepare(const Kernel& kernel, const Plan& plan) = 0;
    virtual void execute(std::span<const Task> tasks);

private:
    class HostExecutable;
    struct State {
        Shape shape;
        AlignedMemory memory;
    };

    std::span<Real> storage(const std::string& name);

    CompileOptions options_;
    std::map<std::string, State> states_;
    Totals totals_;
    int64_t refusedSteps_ = 0;
    /// Goes up whenever states change, so that executables prepare again.
    int64_t changes_ = 0;
    // Executables take turns, so they share these. Each growth starts a new generation of addresses.
    AlignedMemory arena_;
    AlignedMemory workspace_;
    int generation_ = 0;
};

extern template class HostBackend<float>;
extern template class HostBackend<double>;

}  // namespace espalier
