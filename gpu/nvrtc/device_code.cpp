#include "gpu/nvrtc/device_code.h"

#include <algorithm>

#include <nvrtc.h>

#include "core/runtime/backend.h"

namespace espalier::gpu {
namespace {

constexpr const char* kPrelude = R"(
#define FUNCTION __device__ __forceinline__
#define ENTRY(name) \
    extern "C" __global__ void __launch_bounds__(BLOCK) name(const name##_source::Arguments given) { \
        name##_source::run(given, (long long)blockIdx.x * BLOCK + threadIdx.x); \
    }
)";

void check(nvrtcResult status) {
    if (status != NVRTC_SUCCESS)
        throw DeviceError("NVRTC, the compiler of kernels, failed: {}.", nvrtcGetErrorString(status));
}

struct DestroyProgram {
    void operator()(nvrtcProgram program) const { nvrtcDestroyProgram(&program); }
};

int nearestKnown(int capability) {
    int count = 0;
    check(nvrtcGetNumSupportedArchs(&count));
    std::vector<int> known(count);
    check(nvrtcGetSupportedArchs(known.data()));
    const auto after = std::ranges::upper_bound(known, capability);
    if (after == known.begin()) throw DeviceError("this GPU is too old for the installed CUDA Toolkit.");
    return *std::prev(after);
}

std::string fetched(nvrtcProgram program, nvrtcResult (*size)(nvrtcProgram, size_t*),
                    nvrtcResult (*get)(nvrtcProgram, char*)) {
    size_t bytes = 0;
    check(size(program, &bytes));
    std::string text(bytes, '\0');
    check(get(program, text.data()));
    return text;
}

}  // namespace

std::string deviceCode(const SourceFile& file, int capability) {
    nvrtcProgram program = nullptr;
    check(nvrtcCreateProgram(&program, (kPrelude + file.text).c_str(), "generated.cu", 0, nullptr, nullptr));
    const std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, DestroyProgram> owner(program);

    const int target = nearestKnown(capability);
    const bool exact = target == capability;
    const std::string architecture =
        fmt::format("--gpu-architecture={}_{}", exact ? "sm" : "compute", target);
    const std::string block = fmt::format("--define-macro=BLOCK={}", kBlock);
    // A value that two kernels both compute must round alike in each, as a maximum is found again by
    // equality.
    const std::array options{architecture.c_str(), block.c_str(), "--fmad=false", "--disable-warnings"};
    const nvrtcResult status = nvrtcCompileProgram(program, options.size(), options.data());
    if (status == NVRTC_ERROR_COMPILATION) {
        throw DeviceError("a kernel of this network does not compile: {:.500}",
                          fetched(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str());
    }
    check(status);
    return exact ? fetched(program, nvrtcGetCUBINSize, nvrtcGetCUBIN)
                 : fetched(program, nvrtcGetPTXSize, nvrtcGetPTX);
}

}  // namespace espalier::gpu
