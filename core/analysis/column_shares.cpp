#include "core/analysis/column_shares.h"

#include <algorithm>

#include "core/analysis/explanations.h"
#include "core/analysis/mixed_rows.h"
#include "core/analysis/some_rows.h"
#include "core/base/random.h"

namespace espalier {
namespace {

/// Evenly spread over the predictions, so that a few have the mean of all.
Samples usualRows(const Model& model, const Dataset& dataset, int64_t count, const Device& device) {
    const Samples many =
        copyOf(dataset.samples, someTrainingRows(dataset.binding.split, model.schema.hasText() ? 200 : 2000));
    const Numbers predicted = predictExactly(model, many, device).values;
    const size_t width = predicted.size() / many.count;
    Rows order = allRows(many.count), chosen(std::min<int64_t>(count, many.count));
    std::ranges::stable_sort(order, {}, [&](int32_t row) {
        const std::span own = std::span(predicted).subspan(row * width, width);
        return std::pair(model.schema.target.classes.empty() ? 0 : chosenClass(own, {}), own.front());
    });
    for (size_t index = 0; index < chosen.size(); ++index)
        chosen[index] = order[(2 * index + 1) * order.size() / (2 * chosen.size())];
    return copyOf(many, chosen);
}

/// Every second one is the one before it backwards, which evens out who comes first of any two.
std::vector<Rows> ordersOf(int32_t variables, int32_t count) {
    RandomSequence random(1);
    std::vector<Rows> orders;
    orders.reserve(count);
    for (Rows order = allRows(variables); std::ssize(orders) < count; std::ranges::reverse(order)) {
        if (orders.size() % 2 == 0) random.shuffle(order);
        orders.push_back(order);
    }
    return orders;
}

/// `steps` has, for each order, the predictions as a usual row turns into this one, a column at a time.
ColumnShares sharesAlong(std::span<const double> steps, const std::vector<Rows>& orders,
                         const TargetSchema& target, std::optional<size_t> value) {
    const auto width = static_cast<size_t>(elementCount(target.shape));
    const std::span own = steps.last(width);
    ColumnShares found{value.value_or(target.classes.size() == 2 ? 1
                                      : target.units().empty()   ? static_cast<size_t>(chosenClass(own, {}))
                                                                 : 0)};
    found.prediction = own[found.value];
    found.shares.resize(orders.front().size());
    const auto count = static_cast<double>(orders.size());
    size_t cell = found.value;
    for (const Rows& order : orders) {
        found.usual += steps[cell] / count;
        for (const int32_t variable : order) {
            found.shares[variable] += (steps[cell + width] - steps[cell]) / count;
            cell += width;
        }
        cell += width;
    }
    return found;
}

}  // namespace

std::vector<ColumnShares> columnShares(const Model& model, const Dataset& dataset, const Samples& samples,
                                       const Rows& rows, std::optional<size_t> value, const Device& device,
                                       const OnProgress& onProgress) {
    constexpr int64_t kMostColumns = 500, kStepsForARow = 2048, kValuesAtOnce = 4'000'000;
    if (!hasColumns(model.schema) || !model.schema.target.isRead())
        throw Error("columns have shares only in a network that predicts a target from a table, or from "
                    "arrays with one axis.");
    const InputSchema& input = model.schema.inputs.front();
    const auto variables = static_cast<int32_t>(input.variables().size());
    if (variables > kMostColumns)
        throw Error("shares are found for up to {} columns, and this model has {}.", kMostColumns, variables);
    const Samples usual = usualRows(
        model, dataset, std::clamp<int64_t>(kStepsForARow / variables, 16, model.schema.hasText() ? 16 : 128),
        device);
    const std::vector<Rows> orders = ordersOf(variables, usual.count);
    const int64_t valuesOfAStep = variables * std::max<int64_t>(1, input.traits().window) +
                                  elementCount(model.schema.target.shape) + indicesOfTexts(model.schema);
    const int64_t atOnce =
        std::clamp<int64_t>(kValuesAtOnce / valuesOfAStep / (variables + 1) / usual.count, 1, 64);
    std::vector<ColumnShares> all;
    while (all.size() < rows.size()) {
        if (onProgress) onProgress(static_cast<double>(all.size()) / static_cast<double>(rows.size()));
        const Samples own =
            copyOf(samples, {rows.begin() + std::ssize(all),
                             rows.begin() + std::min(std::ssize(rows), std::ssize(all) + atOnce)});
        MixedRows mixed(input, own, usual);
        for (int32_t row = 0; row < own.count; ++row) {
            for (int32_t other = 0; other < usual.count; ++other) {
                mixed.start(other);
                for (const int32_t variable : orders[other]) {
                    mixed.repeat();
                    mixed.take(variable, row);
                }
            }
        }
        const Numbers steps = predictExactly(model, mixed.samples(), device).values;
        for (size_t first = 0, each = steps.size() / own.count; first < steps.size(); first += each)
            all.push_back(
                sharesAlong(std::span(steps).subspan(first, each), orders, model.schema.target, value));
    }
    return all;
}

}  // namespace espalier
