#include "app/cli/progress_line.h"

#include <cmath>
#include <utility>

#include "app/cli/output.h"
#include "core/runtime/gpu_module.h"
#include "core/system/process.h"

namespace espalier::cli {
namespace {

constexpr const char* kWipeLine = "\r\033[K";

}  // namespace

ProgressLine::ProgressLine(std::string work)
    : work_(std::move(work)), due_(errorsGoToTerminal() ? steadySeconds() + 1 : HUGE_VAL) {}

ProgressLine::~ProgressLine() { wipe(); }

void ProgressLine::wipe() {
    if (std::exchange(isShown_, false)) printAside(kWipeLine);
}

void ProgressLine::show(double share, double secondsLeft) {
    if (steadySeconds() < due_) return;
    due_ = steadySeconds() + 0.2;
    isShown_ = true;
    printAside(fmt::format("{}{}… {:.0f}%{}", kWipeLine, work_, 100 * share,
                           secondsLeft > 0 ? fmt::format(", {:.0f} s left", secondsLeft) : ""));
}

}  // namespace espalier::cli
