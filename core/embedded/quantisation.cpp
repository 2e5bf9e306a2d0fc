#include "core/embedded/quantisation.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/embedded/folded_products.h"
#include "core/graph/integers.h"

namespace espalier {
namespace {

struct Grid {
    double step = 1, zero = 0;
    /// Values are divided by these first, channel by channel. Empty for ones.
    Numbers scales;
};

struct Levels {
    Tensor tensor;
    Grid grid;
};

/// Turns `range` into that of the channels, each divided by its scale. No scale is above `most`.
Numbers scalesOfChannels(ValueRange& range, double most) {
    Numbers scales(range.mostOfChannels.size());
    std::ranges::transform(range.leastOfChannels, range.mostOfChannels, scales.begin(),
                           [](double low, double high) { return std::max(-low, high); });
    Numbers sorted = scales;
    std::ranges::sort(sorted);
    // A channel that hardly stirred in these samples may do so in others.
    const double least = std::max({sorted[sorted.size() / 2] / 4, sorted.back() / 1000, 1e-12});
    range.least = range.most = 0;
    for (size_t channel = 0; channel < scales.size(); ++channel) {
        const double scale = scales[channel] =
            static_cast<float>(std::min(most, std::max(least, scales[channel])));
        range.least = std::min(range.least, range.leastOfChannels[channel] / scale);
        range.most = std::max(range.most, std::min(1.0, range.mostOfChannels[channel] / scale));
    }
    return scales;
}

class Quantiser {
public:
    Quantiser(const Program& program, const NamedArrays& weights, const Int8Scheme& scheme)
        : program_(program),
          source_(*program.graph),
          weights_(weights),
          scheme_(scheme),
          readers_(source_.size()),
          isShown_(source_.size()),
          feedsProduct_(source_.size()),
          isFolded_(source_.size()),
          reals_(source_.size()),
          levels_(source_.size()),
          argumentOf_(source_.size(), kNoNode) {
        for (const NodeId root : program.roots()) isShown_[root] = true;
        for (NodeId id = source_.size() - 1; id >= 0; --id) {
            firstOfLayer_[source_[id].layer] = id;
            if (!isShown_[id]) continue;
            const bool isInALayer = source_[id].layer != kNoLayer;
            const std::optional<FoldedProduct> folded =
                isInALayer ? foldedProductAt(source_, id, readers_) : std::nullopt;
            if (folded) products_[folded->end()] = *folded;
            for (const NodeId input : source_[id].inputs) {
                isShown_[input] = true;
                if (isInALayer)
                    readers_[input].push_back(scheme.floatLayers.contains(source_[id].layer) ? kNoNode : id);
                if (folded || feedsProduct_[id]) feedsProduct_[input] = true;
            }
        }
    }

    Quantised run() {
        for (NodeId id = 0; id < source_.size(); ++id) {
            const Node& node = source_[id];
            graph_->setLayer(node.layer);
            if (reals_[id]) continue;
            reals_[id] = copyOf(id, permuted(reals_, node.inputs));
            if (!isShown_[id] || node.layer == kNoLayer || scheme_.floatLayers.contains(node.layer)) continue;
            if (const auto found = products_.find(id); found != products_.end()) {
                addProduct(found->second);
            } else if (feedsProduct_[id] && !node.inputs.empty()) {
                std::visit([&](const auto& op) { visit(op, id); }, node.op);
            }
        }
        findFloatLayers();
        result_.program = program_.movedTo(std::move(graph_), [&](NodeId id, bool) { return reals_[id]; });
        for (const auto& [name, levels] : result_.weights)
            result_.program.states[name] = {.shape = levels.shape, .role = StateSpec::Role::Parameter};
        result_.program.dropUnusedStates();
        return std::move(result_);
    }

private:
    Tensor copyOf(NodeId id, const std::vector<Tensor>& inputs) {
        Node node = source_[id];
        std::ranges::transform(inputs, node.inputs.begin(), &Tensor::id);
        if (node.expansion != kNoNode) node.expansion = reals_[node.expansion].id;
        return graph_->add(std::move(node));
    }

    Tensor number(double value) { return scalar(*graph_, value); }

    Grid gridOf(NodeId id) {
        const Site site{source_[id].layer, id - firstOfLayer_.at(source_[id].layer)};
        result_.sites[site] = id;
        const auto found = scheme_.ranges.find(site);
        if (found == scheme_.ranges.end() && !scheme_.ranges.empty())
            throw Error(
                "this network cannot be quantised, as its loss and its prediction part ways inside a layer.");
        ValueRange range = found != scheme_.ranges.end() ? found->second : ValueRange();
        // A folded clamp works by the ends of the range.
        const auto* op = source_[id].as<op::Map>();
        const auto boundAt = [&](size_t input, double none) {
            return op != nullptr && op->function == Function::Clamp
                       ? uniformValue(source_[source_[id].inputs[input]]).value_or(none)
                       : none;
        };
        const double lowest = boundAt(1, -HUGE_VAL), highest = boundAt(2, HUGE_VAL);
        range.least = std::max(range.least, lowest);
        range.most = std::min(range.most, highest);
        Numbers scales;
        if (scheme_.balancesChannels && !range.mostOfChannels.empty() &&
            (lowest == 0 || lowest == -HUGE_VAL) && highest > 0)
            scales = scalesOfChannels(range, highest);
        // Zero is a level, so that padding and relu are exact.
        const double least = std::min(range.least, 0.0), span = std::max(range.most, 0.0) - least;
        const double step = static_cast<float>(std::max(span, 1e-12) / UINT8_MAX);
        return {step, INT8_MIN - std::round(least / step), std::move(scales)};
    }

    Tensor realOf(const Levels& levels) {
        return dequantise(levels.tensor, number(levels.grid.step), number(levels.grid.zero));
    }
    Tensor onGrid(Tensor x, const Grid& grid) { return quantise(x, number(grid.step), number(grid.zero)); }
    static Tensor centred(const Levels& levels) { return levels.tensor - levels.grid.zero; }

    Tensor scalesFor(Tensor x, const Grid& grid) {
        Shape shape(x.rank(), 1);
        shape[1] = x.shape()[1];
        return constant(*graph_, grid.scales, shape);
    }

    bool isWhole(NodeId id) const { return levels_[id].tensor && isFolded_[id] && !scheme_.balancesChannels; }
    /// So is a function of one tensor of levels, as a table of 256 entries gives it.
    bool canBeWhole(NodeId id) const { return isWhole(id) || argumentOf_[id] != kNoNode; }

    Levels levelsOf(NodeId id) {
        if (!levels_[id].tensor) {
            const Grid grid = gridOf(id);
            const Tensor x = reals_[id];
            levels_[id] = {onGrid(grid.scales.empty() ? x : x * (1 / scalesFor(x, grid)), grid), grid};
        }
        return levels_[id];
    }

    void give(NodeId id, Tensor stated, Tensor computed, const Grid& grid) {
        const Shape& shape = source_[id].shape;
        levels_[id] = {inIntegers(onGrid(stated, grid), computed), grid};
        if (stated.shape() != shape)
            levels_[id].tensor =
                inIntegers(onGrid(reshape(realOf(levels_[id]), shape), grid), reshape(computed, shape));
        reals_[id] = realOf(levels_[id]);
        if (!grid.scales.empty()) reals_[id] = reals_[id] * scalesFor(reals_[id], grid);
        isFolded_[id] = true;
    }

    /// One of the `sums` stands for `unit`.
    Tensor rescaled(Tensor sums, double unit, const Grid& grid) {
        return rescale(sums, number(FixedPoint(unit / grid.step).value()), number(grid.zero));
    }

    void addProduct(const FoldedProduct& folded) {
        const Node& node = source_[folded.product];
        const bool isDense = folded.isDense;
        // A dense layer on a sequence has its channels last, where they are not measured.
        if (scheme_.floatLayers.contains(node.layer) ||
            (scheme_.balancesChannels && isDense && node.shape.size() != 2) ||
            (folded.hasNoWeights && !canBeWhole(node.inputs[0])))
            return;
        graph_->setLayer(node.layer);
        const Levels x = levelsOf(node.inputs[0]);
        const NodeId end = folded.end();
        // The last layer keeps all the digits of its sums.
        const bool isLast = isDense && !feedsProduct_[end] && folded.followers.empty();
        const Grid grid = isLast ? Grid() : gridOf(end);
        WeightLevels weights =
            weightLevelsOf(source_, folded, weights_, x.grid.step, {x.grid.scales, grid.scales});
        if (weights.overflows) {
            result_.overflowing.insert(node.layer);
            return;
        }
        const Shape shape = weights.levels.shape, list{shape[0]},
                    channels = isDense ? list : Shape{shape[0], 1, 1};
        std::string name =
            fmt::format("int8.{}.{}", node.layer, folded.product - firstOfLayer_.at(node.layer));
        // A layer that runs twice, as for a mirrored view, stores its weights once.
        if (const std::string& first = namesOfWeights_.try_emplace(node.inputs[1], name).first->second;
            !folded.hasNoWeights && first != name && result_.weights.at(first) == weights.levels)
            name = first;
        const Tensor levels = state(*graph_, name, shape);
        if (result_.weights.try_emplace(name, std::move(weights.levels)).second)
            result_.products[node.layer] += elementCount(shape);

        Numbers units = weights.steps, offsets = weights.biases;
        for (double& unit : units) unit = static_cast<float>(unit * x.grid.step);
        // The input's zero goes into the bias, so the inner loop only multiplies and adds.
        for (size_t out = 0; out < offsets.size(); ++out) offsets[out] -= x.grid.zero * weights.sums[out];
        Shape rows(shape.size(), 1);
        rows[0] = shape[0];
        const Tensor weight = dequantise(levels, constant(*graph_, weights.steps, rows), number(0)),
                     bias = dequantise(constant(*graph_, weights.biases, list),
                                       constant(*graph_, units, list), number(0));
        const Tensor stated =
            isDense ? linear(realOf(x), weight, bias) : convolution(realOf(x), weight, bias, folded.window);
        Window window = folded.window;
        const Tensor padded = isDense ? Tensor() : withPaddingDone(centred(x), window);
        const Tensor sums =
            (isDense ? linear(x.tensor, levels, {})
                     : conv(window == folded.window ? x.tensor : padded + x.grid.zero, levels, window)) +
            constant(*graph_, offsets, channels);

        isFolded_[folded.product] = true;
        for (const NodeId follower : folded.followers) isFolded_[follower] = true;
        if (isLast) {
            reals_[end] = inIntegers(stated, dequantise(sums, constant(*graph_, units, channels), number(0)));
            return;
        }
        for (double& unit : units) unit = FixedPoint(unit / grid.step).value();
        give(end, stated, rescale(sums, constant(*graph_, units, channels), number(grid.zero)), grid);
    }

    /// For an operation that only moves or picks values.
    void passThrough(NodeId id) {
        const NodeId input = source_[id].inputs[0];
        if (!canBeWhole(input)) return;
        const Levels x = levelsOf(input);
        give(id, copyOf(id, {realOf(x)}), copyOf(id, {x.tensor}), x.grid);
    }

    void visit(const op::Reshape&, NodeId id) { passThrough(id); }
    void visit(const op::Permute&, NodeId id) { passThrough(id); }
    void visit(const op::Slice&, NodeId id) { passThrough(id); }
    void visit(const op::Broadcast&, NodeId id) { passThrough(id); }
    void visit(const op::MaxPool&, NodeId id) { passThrough(id); }

    bool canBeAddedUp(const Node& node) const {
        return canBeWhole(node.inputs[0]) &&
               elementCount(source_[node.inputs[0]].shape) / elementCount(node.shape) <=
                   INT32_MAX / UINT8_MAX;
    }

    void visit(const op::Reduce& op, NodeId id) {
        if (op.reduction == Reduction::Max) return passThrough(id);
        if (!canBeAddedUp(source_[id])) return;
        const Levels x = levelsOf(source_[id].inputs[0]);
        reals_[id] = inIntegers(sum(realOf(x), op.axes),
                                dequantise(sum(centred(x), op.axes), number(x.grid.step), number(0)));
        isFolded_[id] = true;
    }

    void visit(const op::Composite& op, NodeId id) {
        const Node& node = source_[id];
        if (op.kind == CompositeKind::Gelu) noteFunction(id);
        if (op.kind != CompositeKind::Mean || !canBeAddedUp(node) || !hasBatch(node.shape)) return;
        const Levels x = levelsOf(node.inputs[0]);
        const Grid grid = gridOf(id);
        const double count = uniformValue(countAlong(x.tensor, op.axes).node()).value();
        give(id, mean(realOf(x), op.axes), rescaled(sum(centred(x), op.axes), x.grid.step / count, grid),
             grid);
    }

    void visit(const op::Concat& op, NodeId id) {
        if (!std::ranges::all_of(source_[id].inputs, [&](NodeId input) { return canBeWhole(input); })) return;
        const Grid grid = gridOf(id);
        std::vector<Tensor> stated, computed;
        for (const NodeId input : source_[id].inputs) {
            const Levels x = levelsOf(input);
            stated.push_back(realOf(x));
            computed.push_back(rescaled(centred(x), x.grid.step, grid));
        }
        give(id, concat(stated, op.axis), concat(computed, op.axis), grid);
    }

    bool noteFunction(NodeId id) {
        std::set<NodeId> arguments;
        for (const NodeId input : source_[id].inputs) {
            if (!uniformValue(source_[input])) arguments.insert(isWhole(input) ? input : argumentOf_[input]);
        }
        if (arguments.size() == 1 && *arguments.begin() != kNoNode &&
            source_[*arguments.begin()].shape == source_[id].shape)
            argumentOf_[id] = *arguments.begin();
        return argumentOf_[id] != kNoNode;
    }

    void visit(const op::Map& op, NodeId id) {
        const std::vector<NodeId>& inputs = source_[id].inputs;
        if (isFolded_[id] || noteFunction(id)) return;
        if (op.function == Function::Select) return addMask(id);
        const bool adds = op.function == Function::Add || op.function == Function::Subtract;
        if ((!adds && op.function != Function::Multiply) || !canBeWhole(inputs[0]) || !canBeWhole(inputs[1]))
            return;
        const Levels a = levelsOf(inputs[0]), b = levelsOf(inputs[1]);
        // The relu after a skip needs no rounding of its own.
        const auto* next = readers_[id].size() == 1 && readers_[id].front() != kNoNode
                               ? source_[readers_[id].front()].as<op::Map>()
                               : nullptr;
        const NodeId end = next != nullptr && next->function == Function::Relu ? readers_[id].front() : id;
        const Grid grid = gridOf(end);
        const double unit = adds ? std::max(a.grid.step, b.grid.step) / (1 << 14) : a.grid.step * b.grid.step;
        const auto term = [&](const Levels& x) {
            return adds ? centred(x) * std::round(x.grid.step / unit) : centred(x);
        };
        give(end, map(op.function, {realOf(a), realOf(b)}),
             rescaled(map(op.function, {term(a), term(b)}), unit, grid), grid);
        isFolded_[id] = true;
    }

    /// Padding becomes zero, or less than any value.
    void addMask(NodeId id) {
        const std::vector<NodeId>& inputs = source_[id].inputs;
        const double filler = uniformValue(source_[inputs[2]]).value_or(1);
        if (!canBeWhole(inputs[1]) || (filler != 0 && filler > -1e30)) return;
        const Levels x = levelsOf(inputs[1]);
        const double level = filler == 0 ? x.grid.zero : INT8_MIN;
        give(id, select(reals_[inputs[0]], realOf(x), number((level - x.grid.zero) * x.grid.step)),
             select(reals_[inputs[0]], x.tensor, number(level)), x.grid);
    }

    template <class Other>
    void visit(const Other&, NodeId) {}

    void findFloatLayers() {
        std::set<int> others, heavy;
        std::vector<bool> varies(source_.size());
        for (NodeId id = 0; id < source_.size(); ++id) {
            const Node& node = source_[id];
            const bool isInput = node.as<op::Input>() != nullptr;
            varies[id] =
                isInput || std::ranges::any_of(node.inputs, [&](NodeId input) { return varies[input]; });
            if (!isShown_[id] || !varies[id]) continue;
            const auto* op = node.as<op::Map>();
            const bool onlyMoves = (op != nullptr && op->function == Function::Select &&
                                    uniformValue(source_[node.inputs[2]])) ||
                                   node.as<op::Reshape>() != nullptr || node.as<op::Permute>() != nullptr ||
                                   node.as<op::Slice>() != nullptr;
            const bool isHeavy = node.as<op::Composite>() != nullptr || node.as<op::Matmul>() != nullptr ||
                                 node.as<op::Conv>() != nullptr || node.as<op::SparseAffine>() != nullptr;
            if (isHeavy && !isFolded_[id] && argumentOf_[id] == kNoNode) heavy.insert(node.layer);
            // The lengths of padded samples are worked out beside the integers.
            if (isInput || isFolded_[id] || argumentOf_[id] != kNoNode) {
                others.insert(node.layer);
            } else if (!onlyMoves && node.layer != kNoLayer) {
                result_.floatLayers.insert(node.layer);
            }
        }
        std::erase_if(result_.floatLayers,
                      [&](int layer) { return others.contains(layer) && !heavy.contains(layer); });
    }

    const Program& program_;
    const Graph& source_;
    const NamedArrays& weights_;
    const Int8Scheme& scheme_;
    std::unique_ptr<Graph> graph_ = std::make_unique<Graph>();
    Quantised result_;

    std::map<int, NodeId> firstOfLayer_;
    std::map<NodeId, std::string> namesOfWeights_;
    /// By their last nodes.
    std::map<NodeId, FoldedProduct> products_;
    std::vector<std::vector<NodeId>> readers_;
    /// A node is shown if the outputs need it and it is in no composite's expansion. It is folded once
    /// integers do its work.
    std::vector<bool> isShown_, feedsProduct_, isFolded_;
    std::vector<Tensor> reals_;
    std::vector<Levels> levels_;
    /// For an element-wise function of one node of levels.
    std::vector<NodeId> argumentOf_;
};

}  // namespace

Quantised quantised(const Program& program, const NamedArrays& weights, const Int8Scheme& scheme) {
    return Quantiser(program, weights, scheme).run();
}

}  // namespace espalier
