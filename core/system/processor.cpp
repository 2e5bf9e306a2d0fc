#include "core/system/processor.h"

#include <fpu_control.h>
#include <sched.h>
#include <unistd.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace espalier {
namespace {

#ifdef __x86_64__
constexpr unsigned kFlushToZero = 0x8040;
unsigned floatMode() { return _mm_getcsr(); }
void setFloatMode(unsigned mode) { _mm_setcsr(mode); }
#elif defined(__aarch64__)
constexpr unsigned kFlushToZero = 1 << 24;
unsigned floatMode() {
    fpu_control_t mode = 0;
    _FPU_GETCW(mode);
    return mode;
}
void setFloatMode(unsigned mode) { _FPU_SETCW(mode); }
#else
#error "Espalier needs an x86-64 or a 64-bit ARM processor."
#endif

}  // namespace

CoreSet coresOf(int process) {
    CoreSet cores;
    if (cpu_set_t set; sched_getaffinity(process, sizeof set, &set) == 0) {
        for (size_t core = 0; core < cores.size(); ++core) cores[core] = CPU_ISSET(core, &set);
    }
    return cores;
}

void runOn(const CoreSet& cores) {
    cpu_set_t set{};
    for (size_t core = 0; core < cores.size(); ++core) {
        if (cores[core]) CPU_SET(core, &set);
    }
    sched_setaffinity(0, sizeof set, &set);
}

std::int64_t cacheBytes(int level) {
    return sysconf(level == 1 ? _SC_LEVEL1_DCACHE_SIZE : _SC_LEVEL2_CACHE_SIZE);
}

FlushDenormals::FlushDenormals() : before_(floatMode()) { setFloatMode(before_ | kFlushToZero); }
FlushDenormals::~FlushDenormals() { setFloatMode(before_); }

}  // namespace espalier
