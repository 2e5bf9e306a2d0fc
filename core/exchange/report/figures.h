// The drawings of a report, as SVG.
#pragma once

#include "core/project/network/lowering.h"
#include "core/train/progress.h"

namespace espalier {

/// Users' text, for HTML or SVG.
std::string escaped(std::string_view text);

/// With each block as one box.
std::string diagramSvg(const Project& project, const LoweredNetwork& network);
struct Bar {
    std::string name;
    double length;
    std::string figure;
};

/// The longest comes first.
std::string barsSvg(const std::vector<Bar>& bars, const std::string& title);
/// One figure of the scores by epoch, times `unit`, with the epoch `chosen` marked.
std::string curvesSvg(const History<EpochRecord>& history, double Score::* figure, double unit,
                      const std::string& title, int64_t chosen);

}  // namespace espalier
