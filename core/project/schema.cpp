#include "core/project/schema.h"

#include "core/layers/layer.h"

namespace espalier {
namespace {

/// One value for each number column.
Tensor perColumn(Graph& graph, const std::vector<ColumnSchema>& columns, double ColumnSchema::* member) {
    std::vector<double> values;
    for (const ColumnSchema& column : columns) {
        if (!column.categorical) values.push_back(column.*member);
    }
    const Shape shape{std::ssize(values)};
    return constant(graph, std::move(values), shape);
}

/// The numbers come first, then a one-hot run for each category column.
Tensor preprocessedTable(Graph& graph, const InputSchema& schema) {
    std::vector<Tensor> parts;
    int64_t numbers = 0;
    for (size_t place = 0; place < schema.columns.size(); ++place) {
        const ColumnSchema& column = schema.columns[place];
        if (column.categorical) {
            const Tensor codes = input(graph, schema.categoryFeed(place), {kBatch}, ElementType::Index);
            parts.push_back(oneHot(codes, std::ssize(column.categories)));
        } else {
            ++numbers;
        }
    }
    if (numbers > 0) {
        const Tensor x = input(graph, schema.name, {kBatch, numbers});
        const Tensor fill = perColumn(graph, schema.columns, &ColumnSchema::fill);
        const Tensor scale = perColumn(graph, schema.columns, &ColumnSchema::scale);
        parts.insert(parts.begin(), select(map(Function::IsFinite, {x}), x, fill) * scale);
    }
    return concat(parts, 1);
}

}  // namespace

Tensor preprocessedInput(Graph& graph, const InputSchema& schema) {
    if (schema.kind == InputSchema::Kind::Table) return preprocessedTable(graph, schema);
    if (schema.kind == InputSchema::Kind::Indices)
        return input(graph, schema.name, withBatch(schema.shape), ElementType::Index);
    const Tensor x = input(graph, schema.name, withBatch(schema.shape));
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
