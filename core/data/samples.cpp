#include "core/data/samples.h"

#include <algorithm>
#include <numeric>

namespace espalier {
namespace {

template <class From, class To>
void gatherRows(const std::vector<From>& values, int64_t width, std::span<const int32_t> rows,
                std::span<To> batch) {
    if (batch.empty()) return;
    To* to = batch.data();
    for (const int32_t row : rows) {
        const From* from = values.data() + row * width;
        if constexpr (std::is_same_v<From, uint8_t>) {
            to = std::transform(from, from + width, to, [](uint8_t level) { return level * (1.F / 255); });
        } else {
            to = std::copy_n(from, width, to);
        }
    }
}

}  // namespace

Rows allRows(int32_t count) {
    Rows rows(count);
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
}

void gather(const Samples& samples, std::span<const int32_t> rows, Executable& executable) {
    for (const auto& [name, width, values] : samples.fields) {
        if (const auto* indices = std::get_if<Field::Indices>(&values)) {
            gatherRows(*indices, width, rows, executable.indexInput(name));
        } else if (const auto* pixels = std::get_if<Field::Pixels>(&values)) {
            gatherRows(**pixels, width, rows, executable.realInput(name));
        } else {
            gatherRows(std::get<Field::Reals>(values), width, rows, executable.realInput(name));
        }
    }
}

}  // namespace espalier
