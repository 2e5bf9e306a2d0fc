#include "gpu/nvrtc/device_code.h"

#include <algorithm>
#include <filesystem>

#include <nvrtc.h>

#include "core/runtime/backend.h"
#include "core/system/process.h"

namespace espalier::gpu {
namespace {

constexpr const char* kPrelude = R"(
#define FUNCTION __device__ __forceinline__
#define ENTRY(name) \
    extern "C" __global__ void __launch_bounds__(BLOCK) name(const name##_source::Arguments given) { \
        name##_source::run(given, blockIdx.x, threadIdx.x, 0); \
    }
#define PHASE(n) if (n > 0) __syncthreads();
#define IS_LAST(counter, blocks) isLastBlock((unsigned*)counter, blocks)

// The first fence publishes this block's stores, and the second lets the last block see all of them.
// atomicInc wraps round to 0, so the counter is ready for the next launch.
FUNCTION bool isLastBlock(unsigned* finished, unsigned blocks) {
    __shared__ bool isLast;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) {
        isLast = atomicInc(finished, blocks - 1) == blocks - 1;
        __threadfence();
    }
    __syncthreads();
    return isLast;
}

FUNCTION unsigned short toF16(float x) {
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
}

FUNCTION float fromF16(unsigned short bits) {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
}
)";

void check(nvrtcResult status) {
    if (status != NVRTC_SUCCESS)
        throw DeviceError("NVRTC, the compiler of kernels, failed: {}.", nvrtcGetErrorString(status));
}

struct DestroyProgram {
    void operator()(nvrtcProgram program) const { nvrtcDestroyProgram(&program); }
};

/// NVRTC opens this library by its bare name, which fails when the toolkit is off the loader's path, unless
/// the library is loaded already. If this fails too, NVRTC's log says so.
void loadBuiltins() {
    int major = 0, minor = 0;
    check(nvrtcVersion(&major, &minor));
    const std::string name = fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
    const SharedLibrary builtins(
        SharedLibrary::holding(reinterpret_cast<void*>(&nvrtcVersion)).replace_filename(name));
}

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
    loadBuiltins();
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
    if (status != NVRTC_SUCCESS) {
        throw DeviceError("a kernel of this network does not compile ({}): {:.500}",
                          nvrtcGetErrorString(status),
                          fetched(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str());
    }
    return exact ? fetched(program, nvrtcGetCUBINSize, nvrtcGetCUBIN)
                 : fetched(program, nvrtcGetPTXSize, nvrtcGetPTX);
}

std::string DeviceCodeCache::codeOf(const SourceFile& file, int capability) {
    constexpr size_t kMostKept = 32;
    const std::scoped_lock lock(mutex_);
    std::pair key(file.text, capability);
    if (const auto found = codes_.find(key); found != codes_.end()) return found->second;
    if (codes_.size() == kMostKept) codes_.clear();
    return codes_.emplace(std::move(key), deviceCode(file, capability)).first->second;
}

}  // namespace espalier::gpu
