#include "core/data/table/linear_mix.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/samples/samples.h"

namespace espalier {
namespace {

/// Of length 1 and about 0. All zeros if it never varies.
Numbers standardisedCells(const StudiedColumn& column, const Rows& rows) {
    Numbers values;
    values.reserve(rows.size());
    for (const int32_t row : rows)
        values.push_back(std::isnan(column.numbers[row]) ? 0 : column.numbers[row]);
    const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
    for (double& value : values) value -= mean;
    const double length = std::sqrt(std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0));
    for (double& value : values) value = std::isnormal(length) ? value / length : 0;
    return values;
}

/// The sweep operator of stepwise regression. It takes a column into the fit, or out again.
void sweepColumn(std::vector<Numbers>& products, size_t pivot) {
    const double divisor = std::exchange(products[pivot][pivot], 1);
    for (double& value : products[pivot]) value /= divisor;
    for (size_t row = 0; row < products.size(); ++row) {
        if (row == pivot) continue;
        const double factor = std::exchange(products[row][pivot], 0);
        for (size_t column = 0; column < products.size(); ++column)
            products[row][column] -= factor * products[pivot][column];
    }
}

using StudiedColumns = std::vector<const StudiedColumn*>;

StudiedColumns termsOn(const Rows& some, const StudiedColumn& target, const StudiedColumns& inputs) {
    constexpr double kUnexplained = 1e-6;
    constexpr size_t kMostInputs = 300, kMostTerms = 40, kRowsForATerm = 8;
    if (inputs.size() > kMostInputs || some.size() < kRowsForATerm) return {};

    std::vector<Numbers> columns;
    columns.reserve(inputs.size() + 1);
    for (const StudiedColumn* input : inputs) columns.push_back(standardisedCells(*input, some));
    columns.push_back(standardisedCells(target, some));
    std::vector products(columns.size(), Numbers(columns.size()));
    for (size_t row = 0; row < columns.size(); ++row) {
        for (size_t column = 0; column <= row; ++column)
            products[row][column] = products[column][row] =
                std::transform_reduce(columns[row].begin(), columns[row].end(), columns[column].begin(), 0.0);
    }

    const size_t last = inputs.size();
    const auto shareOf = [&](size_t input) {
        return products[input][input] > 1e-10 ? std::pow(products[input][last], 2) / products[input][input]
                                              : 0;
    };
    Rows waiting = allRows(static_cast<int32_t>(last)), taken;
    while (products[last][last] > kUnexplained) {
        const auto best = std::ranges::max_element(waiting, {}, shareOf);
        if (best == waiting.end() || shareOf(*best) == 0 ||
            taken.size() >= std::min(kMostTerms, some.size() / kRowsForATerm))
            return {};
        sweepColumn(products, taken.emplace_back(*best));
        waiting.erase(best);
    }
    std::ranges::sort(taken);
    std::vector<const StudiedColumn*> needed;
    for (const int32_t input : taken) {
        if (products[last][last] + shareOf(input) > kUnexplained) {
            needed.push_back(inputs[input]);
        } else {
            sweepColumn(products, input);
        }
    }
    return needed;
}

}  // namespace

StudiedColumns linearMixFor(const StudiedColumn& target, const StudiedColumns& inputs, const Rows& rows) {
    Rows some = someOf(rows, 600);
    if (StudiedColumns terms = termsOn(some, target, inputs); !terms.empty()) return terms;
    StudiedColumns full = inputs;
    std::erase_if(full,
                  [](const StudiedColumn* input) { return 4 * input->summary.missing > input->present; });
    const size_t dropped = std::erase_if(some, [&](int32_t row) {
        return std::ranges::any_of(
            full, [&](const StudiedColumn* input) { return std::isnan(input->numbers[row]); });
    });
    return dropped > 0 ? termsOn(some, target, full) : StudiedColumns();
}

}  // namespace espalier
