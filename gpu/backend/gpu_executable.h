// A plan on the device. Each of its two sets of inputs has recordings of its own.
#pragma once

#include "gpu/backend/batch_inputs.h"
#include "gpu/backend/gpu_backend.h"
#include "gpu/backend/method_chooser.h"

namespace espalier::gpu {

class GpuExecutable : public Executable {
public:
    GpuExecutable(DeviceStore& store, const MethodChooser& chooser, Plan plan, int64_t batch,
                  const GpuOptions& options);

    std::span<float> realInput(std::string_view name) override {
        return inputs().toFill<float>(name, filling_);
    }
    std::span<int32_t> indexInput(std::string_view name) override {
        return inputs().toFill<int32_t>(name, filling_);
    }
    std::span<PictureChange> pictureChanges() override { return inputs().pictureChanges(filling_); }
    void computeGradients() override { launch(Stage::Gradients); }
    void update() override { launch(Stage::Update); }
    void run() override { launch(Stage::Whole); }
    void readOutput(const std::string& name, Array& into) override;

private:
    /// Twins fills the 16-bit twins of states, after something else has changed those.
    enum class Stage { Gradients, Update, Whole, Twins };

    struct Recordings {
        std::array<std::unique_ptr<Recording>, 4> byStage;
        Recording* latest = nullptr;
    };

    /// Laid out at first use, since fields may be offered until then.
    BatchInputs& inputs();
    std::byte* addressOf(BufferId id, size_t set);
    LoweringTarget targetFor(std::vector<std::byte*> addresses);
    void lowerStep(Stage stage, Lowering& lowering);
    Recording& recorded(Stage stage);
    void launch(Stage stage);

    DeviceStore& store_;
    const MethodChooser& chooser_;
    Plan plan_;
    GpuOptions options_;
    int64_t batch_;
    size_t workspaceBytes_ = 0;
    bool hasTwins_ = false, changesStates_ = false;
    std::map<BufferId, Allocation> constants_;
    std::optional<BatchInputs> inputs_;
    // After the inputs, as a recording waits for its last launch when it goes.
    std::array<Recordings, 2> recordings_;
    size_t filling_ = 0, lastRun_ = 0;
    int generation_ = 0;
    int64_t changesSeen_ = -1;
};

}  // namespace espalier::gpu
