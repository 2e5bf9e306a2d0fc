#include "core/model/device.h"

#include "core/cpu/cpu_backend.h"
#include "core/layers/wording.h"
#include "core/runtime/reference_backend.h"

namespace espalier {

Device Device::resolved() const {
    if (name == "reference") return {name, 1};
    if (name == "auto" || name == "cpu") return {"cpu", threads > 0 ? threads : availableCores()};
    throw Error("this Espalier has no backend for the device {}. Use --device cpu.", inQuotes(name));
}

std::unique_ptr<Backend> Device::open() const {
    const Device chosen = resolved();
    if (chosen.name == "reference") return std::make_unique<ReferenceBackend<float>>();
    return makeCpuBackend(chosen.threads);
}

}  // namespace espalier
