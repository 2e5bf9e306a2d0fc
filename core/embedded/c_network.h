// A program for one sample as C99 with no heap: its arrays, its arena, and a function that runs it.
#pragma once

#include "core/embedded/stage_writer.h"

namespace espalier {

class CNetwork {
public:
    /// An input that is not among the `feeds` is taken for a pointer.
    explicit CNetwork(const Program& program, std::map<std::string, CFeed> feeds = {});

    /// The numbers that ESPALIER_WATCH is given are those of its nodes.
    const Program& bound() const { return bound_; }
    /// It ends with `static void run_network(void)`. `layerNames` go into comments.
    std::string source(const NamedArrays& weights, const Names& layerNames) const;
    /// Of a float pointer, once that has run.
    std::string addressOf(const std::string& output) const;
    const std::map<std::string, CFeed>& feeds() const { return feeds_; }

    /// By layer.
    std::map<int, int64_t> flashBytes() const;
    int64_t ramBytes() const;
    int peakLayer() const;

private:
    std::map<CArray, int> arrays() const;
    std::string arraysText(const NamedArrays& weights) const;
    std::string functionOf(size_t index, const Names& layerNames) const;

    Program bound_;
    Staging staging_;
    std::map<std::string, CFeed> feeds_;
    RowPlan plan_;
    std::vector<WrittenStage> written_;
};

}  // namespace espalier
