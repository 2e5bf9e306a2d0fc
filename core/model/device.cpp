#include "core/model/device.h"

#include <algorithm>

#include "core/base/cores.h"
#include "core/base/text.h"
#include "core/cpu/cpu_backend.h"
#include "core/runtime/reference_backend.h"

namespace espalier {

DeviceType deviceTypeNamed(std::string_view name) {
    const auto* found = std::ranges::find(kDeviceNames, name);
    if (found == kDeviceNames.end())
        throw Error("this Espalier has no backend for the device {}. Install a newer one.", inQuotes(name));
    return static_cast<DeviceType>(found - kDeviceNames.begin());
}

Device Device::resolved() const {
    Device chosen = *this;
    if (type == DeviceType::Auto) chosen.type = gpu->isInstalled() ? DeviceType::Cuda : DeviceType::Cpu;
    if (threads == 0) chosen.threads = availableCores();
    if (type == DeviceType::Reference) chosen.threads = 1;
    return chosen;
}

Device Device::forShortJob() const { return type == DeviceType::Auto ? cpu() : resolved(); }

std::string Device::description() const {
    const Device chosen = resolved();
    if (chosen.type == DeviceType::Reference) return "Reference, slow and plain";
    return chosen.type == DeviceType::Cuda ? gpu->description() : "CPU, " + counted(chosen.threads, "thread");
}

std::unique_ptr<Backend> Device::open() const {
    const Device chosen = resolved();
    if (chosen.type == DeviceType::Reference) return std::make_unique<ReferenceBackend<float>>();
    if (chosen.type == DeviceType::Cpu) return makeCpuBackend(chosen.threads);
    std::unique_ptr<Backend> backend = gpu->open();
    backend->prefer(methods);
    return backend;
}

Plan Device::plan(const Program& program, int64_t batch) const {
    const Device chosen = resolved();
    if (chosen.type == DeviceType::Cpu) return compile(program, batch, {}, cpuPasses(batch, chosen.threads));
    return compile(program, batch,
                   chosen.type == DeviceType::Cuda ? CompileOptions::forGpu() : CompileOptions::plain());
}

void Device::verify(const std::function<VerificationStep()>& makeStep) const {
    if (resolved().type != DeviceType::Cuda) return;
    const std::string found = differenceIn(makeStep(), [&] { return open(); }, [&] { return cpu().open(); });
    if (!found.empty()) throw DeviceError("in a trial step, the GPU and the CPU disagree about {}.", found);
}

void Device::verifyTraining(const Project& project, const TrainingData& data) const {
    verify([&] {
        if (communicator == nullptr) return trainingStepOf(project, data);
        // The whole batch may fit only when it is shared. Batch norm needs two samples.
        Project share = project;
        const int64_t batch = project.training.batchSize();
        share.training.settings["batch_size"] =
            std::min(batch, std::max<int64_t>(2, divideUp(batch, communicator->size())));
        return trainingStepOf(share, data);
    });
}

void Device::withFallback(const std::function<void(const Device&)>& work,
                          const std::function<void(const std::string&)>& tell) const {
    try {
        work(resolved());
    } catch (const DeviceError& error) {
        if (type != DeviceType::Auto)
            throw DeviceError("{} Choose the CPU instead (--device cpu).", error.what());
        tell(fmt::format("The CPU is used instead of the GPU: {}", error.what()));
        work(cpu());
    }
}

}  // namespace espalier
