#include "core/project/schema.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/layers/layer.h"

namespace espalier {
namespace {

/// One value for each number column.
template <class Of>
Tensor perColumn(Graph& graph, const std::vector<ColumnSchema>& columns, Of of) {
    std::vector<double> values;
    for (const ColumnSchema& column : columns) {
        if (!column.categorical) values.push_back(std::invoke(of, column));
    }
    const Shape shape{std::ssize(values)};
    return constant(graph, std::move(values), shape);
}

Shape followedBy(Shape shape, const Shape& more) {
    shape.insert(shape.end(), more.begin(), more.end());
    return shape;
}

/// A float has seven digits. Its rounding may move a value by this share of its spread.
constexpr double kFloatRounding = 0x1p-24, kHarmlessShare = 3e-4;

/// Gives each missing value of [batch, steps, columns] the nearest before it, or else after it.
Tensor withGapsFilled(Tensor x) {
    const int64_t steps = x.shape()[1];
    for (const bool forwards : {true, false}) {
        for (int64_t reach = 1; reach < steps; reach *= 2) {
            const int64_t rest = steps - reach;
            const Tensor others = forwards ? concat({slice(x, 1, 0, reach), slice(x, 1, 0, rest)}, 1)
                                           : concat({slice(x, 1, reach, rest), slice(x, 1, rest, reach)}, 1);
            x = select(map(Function::IsFinite, {x}), x, others);
        }
    }
    return x;
}

class TableEncoding {
public:
    TableEncoding(Graph& graph, const InputSchema& schema)
        : graph_(graph),
          schema_(schema),
          rows_(schema.window > 0 ? Shape{kBatch, schema.window} : Shape{kBatch}) {
        std::ranges::copy_if(schema.columns, std::back_inserter(numbers_),
                             [](const ColumnSchema& column) { return !column.categorical; });
    }

    Tensor build() {
        if (!numbers_.empty()) addNumbers();
        for (size_t place = 0; place < schema_.columns.size(); ++place) {
            const ColumnSchema& column = schema_.columns[place];
            if (column.categorical)
                parts_.push_back(oneHot(input(graph_, schema_.categoryFeed(place), rows_, ElementType::Index),
                                        std::ssize(column.categories)));
        }
        return concat(parts_, lastAxis());
    }

private:
    int lastAxis() const { return static_cast<int>(rows_.size()); }

    void addNumbers() {
        Tensor fed = input(graph_, schema_.name, followedBy(rows_, {std::ssize(numbers_)}));
        if (schema_.heedsGaps) fed = withGapsFilled(fed);
        const Tensor present = map(Function::IsFinite, {fed});
        const Tensor x = select(present, fed, perColumn(graph_, numbers_, &ColumnSchema::fill));
        const Tensor scaled = x * perColumn(graph_, numbers_, &ColumnSchema::scale);
        // Nearly straight for usual values, and a logarithm for outliers.
        parts_.push_back(schema_.squashes ? map(Function::Asinh, {clamp(scaled, -1e15, 1e15) * 0.5}) * 2
                                          : scaled);
        if (std::ranges::any_of(numbers_, &ColumnSchema::marksGaps))
            parts_.push_back((1 - present) * perColumn(graph_, numbers_, &ColumnSchema::marksGaps));
        addBins(x);
        for (int64_t place = 0; place < std::ssize(numbers_); ++place) {
            for (const double period : numbers_[place].periods) {
                const Tensor angle = slice(x, lastAxis(), place, 1) * (2 * std::numbers::pi / period);
                parts_.insert(parts_.end(), {map(Function::Sin, {angle}), map(Function::Cos, {angle})});
            }
        }
    }

    /// For each bin, how far through it the value is, from -1/2 to 1/2. Columns with fewer bins give zeros.
    void addBins(Tensor x) {
        int64_t bins = 0;
        for (const ColumnSchema& column : numbers_) bins = std::max(bins, std::ssize(column.edges) - 1);
        if (bins == 0) return;
        const Shape table{std::ssize(numbers_), bins};
        std::vector<double> middles(elementCount(table));
        std::vector<double> slopes(middles.size());
        for (size_t place = 0; place < numbers_.size(); ++place) {
            const std::vector<double>& edges = numbers_[place].edges;
            for (size_t bin = 0; bin + 1 < edges.size(); ++bin) {
                middles[place * bins + bin] = std::midpoint(edges[bin], edges[bin + 1]);
                slopes[place * bins + bin] = 1 / (edges[bin + 1] - edges[bin]);
            }
        }
        const Tensor offsets = reshape(x, followedBy(x.shape(), {1})) - constant(graph_, middles, table);
        parts_.push_back(reshape(clamp(offsets * constant(graph_, slopes, table), -0.5, 0.5),
                                 followedBy(rows_, {elementCount(table)})));
    }

    Graph& graph_;
    const InputSchema& schema_;
    Shape rows_;
    std::vector<ColumnSchema> numbers_;
    std::vector<Tensor> parts_;
};

/// Each channel has its own middle and scale, as they may be in different units.
Tensor scaledByChannel(Tensor x, const std::vector<ColumnSchema>& channels) {
    Shape shape(x.rank() - 1, 1);
    shape[0] = std::ssize(channels);
    const auto each = [&](double ColumnSchema::* member) {
        return reshape(perColumn(*x.graph, channels, member), shape);
    };
    return select(map(Function::IsFinite, {x}), x - each(&ColumnSchema::origin), each(&ColumnSchema::fill)) *
           each(&ColumnSchema::scale);
}

}  // namespace

int64_t InputSchema::numberColumns() const {
    return std::ranges::count(columns, false, &ColumnSchema::categorical);
}

Shape tableShape(const InputSchema& schema) {
    Graph graph;
    return withoutBatch(preprocessedInput(graph, schema).shape());
}

Tensor preprocessedInput(Graph& graph, const InputSchema& schema) {
    if (schema.kind == InputSchema::Kind::Table) return TableEncoding(graph, schema).build();
    if (schema.kind == InputSchema::Kind::Indices)
        return input(graph, schema.name, withBatch(schema.shape), ElementType::Index);
    const Tensor x = input(graph, schema.name, withBatch(schema.shape));
    if (!schema.columns.empty()) return scaledByChannel(x, schema.columns);
    return (schema.mean == 0 ? x : x - schema.mean) * (1 / schema.deviation);
}

Tensor targetInput(Graph& graph, const TargetSchema& schema) {
    if (schema.isClass()) return input(graph, std::string(kTargetField), {kBatch}, ElementType::Index);
    return input(graph, std::string(kTargetField), withBatch(schema.shape));
}

bool ColumnSchema::needsDoubles() const {
    if (categorical || fitsFloats) return false;
    double steepness = scale;
    for (const double period : periods) steepness = std::max(steepness, 2 * std::numbers::pi / period);
    // A bin is one input among many, and matters less.
    for (size_t bin = 0; bin + 1 < edges.size(); ++bin)
        steepness = std::max(steepness, 0.1 / (edges[bin + 1] - edges[bin]));
    return std::abs(origin + fill) * kFloatRounding * steepness > kHarmlessShare;
}

double ColumnSchema::unscaled(double learnt) const {
    return logarithmic ? std::exp(std::clamp(learnt, -kWidestLog, kWidestLog) * scale + origin)
                       : learnt * scale + origin;
}

bool TargetSchema::needsDoubles() const {
    return used && classes.empty() && std::ranges::any_of(columns, [](const ColumnSchema& column) {
               return !column.logarithmic &&
                      (std::abs(column.origin) * kFloatRounding > kHarmlessShare * column.scale ||
                       std::abs(std::log10(column.scale)) > 30);
           });
}

double TargetSchema::errorUnit() const {
    if (columns.empty() || !used || !classes.empty()) return 1;
    const ColumnSchema& widest = *std::ranges::max_element(columns, {}, &ColumnSchema::scale);
    const double size = widest.logarithmic ? std::exp(widest.origin) : widest.scale;
    return std::abs(std::log10(size)) > 9 ? size : 1;
}

Tensor errorOf(Tensor output, Tensor truth, const TargetSchema& schema) {
    if (schema.columns.empty() || !schema.used) return output - truth;
    const double unit = schema.errorUnit();
    if (schema.columns.front().logarithmic)
        return (prediction(output, schema) - prediction(truth, schema)) * (1 / unit);
    return (output - truth) * perColumn(*output.graph, schema.columns,
                                        [&](const ColumnSchema& column) { return column.scale / unit; });
}

Tensor prediction(Tensor output, const TargetSchema& schema) {
    if (schema.isClass()) return softmax(output, 1);
    if (schema.columns.empty() || !schema.used || schema.needsDoubles()) return output;
    const bool logarithmic = schema.columns.front().logarithmic;
    const Tensor value = (logarithmic ? clamp(output, -kWidestLog, kWidestLog) : output) *
                             perColumn(*output.graph, schema.columns, &ColumnSchema::scale) +
                         perColumn(*output.graph, schema.columns, &ColumnSchema::origin);
    return logarithmic ? exp(value) : value;
}

}  // namespace espalier
