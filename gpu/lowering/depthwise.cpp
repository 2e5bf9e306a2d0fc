// A convolution in which each filter sees one channel. It has too little arithmetic to repay patches.
#include <algorithm>

#include "gpu/lowering/methods.h"

namespace espalier::gpu {
namespace {

/// A thread for each element of the output, or of the image.
void addSlidingSums(const Convolution& convolution, Lowering& to) {
    const Slide slide = slideOf(convolution);
    const int64_t filters = convolution.weight[3], perChannel = filters / convolution.window.groups;
    const Values source = sideValues(slide.reversed ? op::ConvSide::Output : op::ConvSide::Image, to);
    const int64_t filtersEach = slide.reversed ? perChannel : 1;
    PartWriter part = to.newPart();
    part.line("const Index position = index / {0}, first = index % {0} * {1};", slide.positions.channels,
              filtersEach);
    part.line("float sum = 0;");
    openTaps(part, slide);
    const std::string value =
        part.load(source, {convolution.image[0]},
                  fmt::format("pixel * {} + filter / {}", slide.from.channels, perChannel / filtersEach));
    const std::string weight =
        part.load(sideValues(op::ConvSide::Weight, to), {}, fmt::format("tap * {} + filter", filters));
    part.line("for (Index filter = first; fits && filter < first + {}; ++filter) sum = fmaf({}, {}, sum);",
              filtersEach, value, weight);
    part.line("{}", kEndOfTaps);
    part.store(to.outputValues(), kInStep, "index", "sum");
    to.add(part.finish(to.outputValues().count, convolution.weight[0] * convolution.weight[1] * filtersEach));
}

/// A thread for each filter and share of the positions. It keeps a sum for each tap.
void addTapSums(const Convolution& convolution, Lowering& to) {
    constexpr int64_t kWantedThreads = 1 << 16, kLeastInAShare = 16, kMostShares = 1024;
    const Slide slide = slideOf(convolution);
    const int64_t filters = convolution.weight[3], taps = convolution.weight[0] * convolution.weight[1];
    const int64_t positions = elementCount(convolution.output) / filters;
    const int64_t shares =
        std::clamp<int64_t>(std::min(kWantedThreads / filters, positions / kLeastInAShare), 1, kMostShares);
    const Values sums = to.scratch(shares * taps * filters, DType::Float32);
    PartWriter part = to.newPart();
    part.line("const Index share = index / {0}, filter = index % {0};", filters);
    part.line("float sums[{}] = {{}};", taps);
    part.line("for (Index position = share; position < {}; position += {}) {{", positions, shares);
    part.line("const float gradient = {};", part.load(sideValues(op::ConvSide::Output, to), {},
                                                      fmt::format("position * {} + filter", filters)));
    openTaps(part, slide);
    part.line("if (fits) sums[tap] = fmaf({}, gradient, sums[tap]);",
              part.load(sideValues(op::ConvSide::Image, to), {},
                        fmt::format("pixel * {} + filter / {}", slide.from.channels,
                                    filters / slide.from.channels)));
    part.line("{}\n}}", kEndOfTaps);
    part.line("for (Index tap = 0; tap < {}; ++tap)", taps);
    part.store(sums, {shares}, fmt::format("(share * {} + tap) * {} + filter", taps, filters), "sums[tap]");
    to.add(part.finish(shares * filters, divideUp(positions, shares) * taps, positions + shares));
    addSumOfShares(sums, to.outputValues(), to);
}

}  // namespace

void addDepthwise(const Convolution& convolution, Lowering& to) {
    (convolution.result == op::ConvSide::Weight ? addTapSums : addSlidingSums)(convolution, to);
}

}  // namespace espalier::gpu
