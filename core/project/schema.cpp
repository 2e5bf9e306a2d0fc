#include "core/project/schema.h"

#include <algorithm>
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
        const Tensor fed = input(graph_, schema_.name, followedBy(rows_, {std::ssize(numbers_)}));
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

Tensor inTargetUnit(Tensor difference, const TargetSchema& schema) {
    if (schema.columns.empty() || !schema.used) return difference;
    return difference * perColumn(*difference.graph, schema.columns, &ColumnSchema::scale);
}

Tensor prediction(Tensor output, const TargetSchema& schema) {
    if (schema.isClass()) return softmax(output, 1);
    if (schema.columns.empty() || !schema.used) return output;
    return inTargetUnit(output, schema) + perColumn(*output.graph, schema.columns, &ColumnSchema::origin);
}

}  // namespace espalier
