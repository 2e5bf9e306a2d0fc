// A plan on the device. It has two sets of inputs, each with its own recordings: while one step runs,
// the host fills the other set and its copy is under way.
#pragma once

#include "gpu/backend/device_store.h"
#include "gpu/backend/gpu_backend.h"

namespace espalier::gpu {

class GpuExecutable : public Executable {
public:
    GpuExecutable(DeviceStore& store, Plan plan, int64_t batch, const GpuOptions& options);

    std::span<float> realInput(std::string_view name) override { return input<float>(name, DType::Float32); }
    std::span<int32_t> indexInput(std::string_view name) override {
        return input<int32_t>(name, DType::Int32);
    }
    void computeGradients() override { launch(Stage::Gradients); }
    void update() override { launch(Stage::Update); }
    void run() override { launch(Stage::Whole); }
    void readOutput(const std::string& name, Array& into) override;

private:
    enum class Stage { Gradients, Update, Whole };

    /// An input that comes from the host.
    struct Fed {
        size_t offset, count;
        DType type;
    };
    struct InputSet {
        Allocation pinned, onDevice;
        /// By stage.
        std::array<std::unique_ptr<Recording>, 3> recordings;
        Recording* latest = nullptr;
    };

    template <class T>
    std::span<T> input(std::string_view name, DType type);
    void layOutInputs();
    std::byte* addressOf(BufferId id, const InputSet& inputs);
    LoweringTarget targetFor(std::vector<std::byte*> addresses);
    std::unique_ptr<Recording> record(Stage stage, const InputSet& inputs);
    void launch(Stage stage);

    DeviceStore& store_;
    Plan plan_;
    GpuOptions options_;
    int64_t batch_;
    size_t workspaceBytes_ = 0;
    /// Constants, and the inputs that are drawn from fields on the device.
    std::map<BufferId, Allocation> own_;
    std::map<std::string, Fed, std::less<>> fed_;
    size_t fedBytes_ = 0;
    std::array<InputSet, 2> inputs_;
    size_t filling_ = 0, lastRun_ = 0;
    int generation_ = 0;
};

}  // namespace espalier::gpu
