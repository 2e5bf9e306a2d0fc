#include "app/cli/progress_line.h"

#include <cmath>

#include <unistd.h>

#include "app/cli/output.h"
#include "core/runtime/gpu_module.h"

namespace espalier::cli {
namespace {

constexpr const char* kWipeLine = "\r\033[K";

}  // namespace

ProgressLine::ProgressLine(std::string work)
    : work_(std::move(work)), due_(isatty(STDERR_FILENO) != 0 ? steadySeconds() + 1 : HUGE_VAL) {}

ProgressLine::~ProgressLine() {
    if (isShown_) printAside(kWipeLine);
}

void ProgressLine::show(double share) {
    if (steadySeconds() < due_) return;
    due_ = steadySeconds() + 0.2;
    isShown_ = true;
    printAside(fmt::format("{}{}… {:.0f}%", kWipeLine, work_, 100 * share));
}

}  // namespace espalier::cli
