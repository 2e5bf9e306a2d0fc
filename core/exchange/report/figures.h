// The pieces of a report: text as HTML, and drawings as SVG.
#pragma once

#include <optional>

#include "core/project/network/lowering.h"
#include "core/train/progress.h"

namespace espalier {

/// Users' text, for HTML or SVG.
std::string escaped(std::string_view text);
std::string paragraph(const std::string& text, const char* style = "");
/// The first row is the heading.
std::string table(const TextRows& rows);

/// With each block as one box.
std::string diagramSvg(const Project& project, const LoweredNetwork& network);
struct Bar {
    std::string name;
    double length;
    std::string figure;
};

/// The longest comes first.
std::string barsSvg(const std::vector<Bar>& bars, const std::string& title);
/// A line over numbers, in a band if `low` and `high` are given.
struct Drawing {
    std::string title, across;
    Numbers x, y, low, high;
    /// Both axes run from 0 to 1, and the diagonal is shown.
    bool isUnitSquare = false;
    /// A point to ring.
    std::optional<std::pair<double, double>> mark;
    /// If given, `x` counts these.
    Names categories;
};

std::string drawingSvg(const Drawing& drawing);

/// One figure of the scores by epoch, times `unit`, with the epoch `chosen` marked.
std::string curvesSvg(const History<EpochRecord>& history, double Score::* figure, double unit,
                      const std::string& title, int64_t chosen);

}  // namespace espalier
