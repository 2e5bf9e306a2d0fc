#include "core/model/device.h"

#include <algorithm>

#include "core/cpu/cores.h"
#include "core/cpu/cpu_backend.h"
#include "core/layers/wording.h"
#include "core/project/programs.h"
#include "core/runtime/reference_backend.h"

namespace espalier {

Device Device::resolved() const {
    if (name == "reference") return {name, 1, gpu, crew};
    if (name == "auto") return Device{gpu->isInstalled() ? "cuda" : "cpu", threads, gpu, crew}.resolved();
    if (name == "cpu" || name == "cuda") return {name, threads > 0 ? threads : availableCores(), gpu, crew};
    throw Error("this Espalier has no backend for the device {}. Use --device cpu.", inQuotes(name));
}

Device Device::forShortJob() const { return name == "auto" ? cpu() : resolved(); }

std::string Device::description() const {
    const Device chosen = resolved();
    if (chosen.name == "reference") return "Reference, slow and plain";
    return chosen.name == "cuda" ? gpu->description() : "CPU, " + counted(chosen.threads, "thread");
}

std::unique_ptr<Backend> Device::open() const {
    const Device chosen = resolved();
    if (chosen.name == "reference") return std::make_unique<ReferenceBackend<float>>();
    return chosen.name == "cuda" ? gpu->open() : makeCpuBackend(chosen.threads);
}

void Device::verify(const std::function<TrialStep()>& makeStep) const {
    if (resolved().name != "cuda") return;
    const std::string found = differenceIn(makeStep(), [&] { return open(); }, [&] { return cpu().open(); });
    if (!found.empty()) throw DeviceError("in a trial step, the GPU and the CPU disagree about {}.", found);
}

void Device::verifyTraining(const Project& project, const TrainingData& data) const {
    const NamedArrays none;
    const std::span rows(data.split.training);
    const size_t batch = std::min<size_t>(rows.size(), project.training.batchSize());
    verify([&] {
        return TrialStep{trainingProgram(project, modelSchema(project, data.schema)), none, data.samples,
                         rows.first(batch)};
    });
}

void Device::withFallback(const std::function<void(const Device&)>& work,
                          const std::function<void(const std::string&)>& tell) const {
    try {
        work(resolved());
    } catch (const DeviceError& error) {
        if (name != "auto") throw DeviceError("{} Choose the CPU instead (--device cpu).", error.what());
        tell(fmt::format("The CPU is used instead of the GPU: {}", error.what()));
        work(cpu());
    }
}

}  // namespace espalier
