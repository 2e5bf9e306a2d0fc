#include "core/project/network/arrangement.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

namespace espalier {
namespace {

/// Sources first, and then the layers on or after a cycle.
std::vector<int> everyLayerInOrder(const Wiring& wiring) {
    std::vector<int> order = wiring.order;
    std::vector<bool> listed(wiring.sources.size());
    for (const int index : order) listed[index] = true;
    for (int index = 0; index < std::ssize(listed); ++index) {
        if (!listed[index]) order.push_back(index);
    }
    return order;
}

class Arranger {
public:
    explicit Arranger(const Wiring& wiring)
        : wiring_(wiring), rows_(wiring.sources.size()), columns_(rows_.size(), kNone) {}

    Positions run() {
        std::vector<int> order = everyLayerInOrder(wiring_);
        for (const int index : order) {
            for (const int source : wiring_.sources[index])
                rows_[index] = std::max(rows_[index], rows_[source] + 1);
        }
        std::ranges::stable_sort(order, std::greater(), [&](int index) { return rows_[index]; });
        for (const int end : order) {
            for (branches_ = {{end, kNone}}; !branches_.empty();) {
                const Branch branch = branches_.back();
                branches_.pop_back();
                if (columns_[branch.last] == kNone) place(branch);
            }
        }
        Positions positions(rows_.size());
        for (size_t index = 0; index < positions.size(); ++index)
            positions[index] = {columns_[index] * kColumnPitch, rows_[index] * kRowPitch};
        return positions;
    }

private:
    static constexpr int kNone = -1;

    struct Branch {
        int last, reader;
    };

    /// From `last` up through the deepest sources that have no column yet.
    std::vector<int> chainTo(int last) {
        std::vector<int> chain;
        for (int next = last; next != kNone;) {
            chain.push_back(std::exchange(next, kNone));
            columns_[chain.back()] = 0;
            for (const int source : wiring_.sources[chain.back()]) {
                if (columns_[source] == kNone && (next == kNone || rows_[source] > rows_[next]))
                    next = source;
            }
        }
        return chain;
    }

    void place(const Branch& branch) {
        const std::vector<int> chain = chainTo(branch.last);
        const std::vector<int>& origins = wiring_.sources[chain.back()];
        const bool joins = branch.reader != kNone;
        // A chain that hangs from nothing, such as a constant, stands just above its reader.
        const auto hasOneReader = [&](int index) { return wiring_.readers[index].size() == 1; };
        if (joins && origins.empty() && std::ranges::all_of(chain, hasOneReader)) {
            const int slack = rows_[branch.reader] - 1 - rows_[branch.last];
            for (const int index : chain) rows_[index] += slack;
        }
        int column = joins             ? columns_[branch.reader] + 1
                     : origins.empty() ? static_cast<int>(taken_.size())
                                       : columns_[origins.front()];
        // The rows that its wires run through are kept free too.
        const int top =
            origins.empty() ? rows_[chain.back()] : std::min(rows_[chain.back()], rows_[origins.front()] + 1);
        const int bottom = std::max(rows_[branch.last], joins ? rows_[branch.reader] - 1 : 0);
        while (!take(column, top, bottom)) ++column;
        for (const int index : chain) {
            columns_[index] = column;
            for (const int source : std::views::reverse(wiring_.sources[index]))
                branches_.push_back({source, index});
        }
    }

    bool take(int column, int top, int bottom) {
        if (column >= std::ssize(taken_)) taken_.resize(column + 1);
        const auto below = taken_[column].lower_bound(top);
        if (below != taken_[column].end() && below->second <= bottom) return false;
        taken_[column][bottom] = top;
        return true;
    }

    const Wiring& wiring_;
    std::vector<int> rows_, columns_;
    std::vector<Branch> branches_;
    /// For each column, the top row of each stretch that is taken, by its bottom row.
    std::vector<std::map<int, int>> taken_;
};

/// The first position from `wanted` to the right that no other layer stands on. `others` gives x by y.
double freeX(const Position& wanted, const std::multimap<double, double>& others) {
    std::vector<double> inTheRow;
    for (auto other = others.upper_bound(wanted.y - kNodeHeight);
         other != others.end() && other->first < wanted.y + kNodeHeight; ++other)
        inTheRow.push_back(other->second);
    std::ranges::sort(inTheRow);
    double x = wanted.x;
    for (const double other : inTheRow) {
        if (std::abs(other - x) < kNodeWidth) x = other + kColumnPitch;
    }
    return x;
}

}  // namespace

Positions arranged(const Wiring& wiring) { return Arranger(wiring).run(); }

Positions positionsOf(const Diagram& diagram, const Wiring& wiring) {
    if (diagram.layout.empty()) return arranged(wiring);
    Positions positions(diagram.network.size(), diagram.layout.begin()->second);
    std::vector<bool> pushes(positions.size());
    std::vector<int> newcomers;
    std::multimap<double, double> taken;
    for (const int index : everyLayerInOrder(wiring)) {
        const auto stored = diagram.layout.find(diagram.network[index].name);
        const bool isNew = stored == diagram.layout.end();
        const std::vector<int>& sources = wiring.sources[index];
        if (!isNew) positions[index] = stored->second;
        if (isNew && !sources.empty()) positions[index].y = positions[sources.front()].y;
        pushes[index] = isNew;
        for (const int source : sources) {
            if ((!isNew && !pushes[source]) || positions[source].y + kRowPitch <= positions[index].y)
                continue;
            positions[index].y = positions[source].y + kRowPitch;
            pushes[index] = true;
        }
        if (isNew) newcomers.push_back(index);
    }
    if (newcomers.empty()) return positions;
    for (size_t index = 0; index < positions.size(); ++index) {
        if (diagram.layout.contains(diagram.network[index].name))
            taken.emplace(positions[index].y, positions[index].x);
    }
    for (const int index : newcomers) {
        if (!wiring.sources[index].empty()) positions[index].x = positions[wiring.sources[index].front()].x;
        positions[index].x = freeX(positions[index], taken);
        taken.emplace(positions[index].y, positions[index].x);
    }
    return positions;
}

void pinPositions(Diagram& diagram) {
    const auto isPlaced = [&](const Layer& layer) { return diagram.layout.contains(layer.name); };
    if (std::ranges::all_of(diagram.network, isPlaced)) return;
    const Positions positions = positionsOf(diagram, Wiring(diagram.network));
    for (size_t index = 0; index < positions.size(); ++index)
        diagram.layout[diagram.network[index].name] = positions[index];
}

}  // namespace espalier
