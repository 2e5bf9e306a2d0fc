#include "core/steps/samples.h"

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

template <class T>
void decodeRows(const Field::Decoder<T>& decode, int64_t width, std::span<const int32_t> rows,
                std::span<T> batch) {
    if (batch.empty()) return;
    for (size_t place = 0; place < rows.size(); ++place)
        decode(rows[place], batch.subspan(place * width, width));
}

}  // namespace

void Field::read(int32_t row, std::span<float> out) const {
    if (const auto* pixels = std::get_if<Pixels>(&values)) return gatherRows(**pixels, width, {&row, 1}, out);
    if (const auto* reals = std::get_if<Reals>(&values)) return gatherRows(*reals, width, {&row, 1}, out);
    if (const auto* indices = std::get_if<Indices>(&values))
        return gatherRows(*indices, width, {&row, 1}, out);
    std::get<Decoder<float>>(values)(row, out);
}

Rows allRows(int32_t count) {
    Rows rows(count);
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
}

Rows Samples::labelledRows() const { return labelled ? *labelled : allRows(count); }

void keepOn(Backend& backend, const Samples& samples, std::string_view except) {
    std::vector<KeptField> kept;
    for (const auto& [name, width, values] : samples.fields) {
        if (name == except) continue;
        if (const auto* reals = std::get_if<Field::Reals>(&values)) kept.push_back({name, std::span(*reals)});
        if (const auto* indices = std::get_if<Field::Indices>(&values))
            kept.push_back({name, std::span(*indices)});
        if (const auto* pixels = std::get_if<Field::Pixels>(&values))
            kept.push_back({name, std::span(**pixels)});
    }
    backend.keep(kept);
}

void gather(const Samples& samples, std::span<const int32_t> rows, Executable& executable) {
    std::copy_n(rows.begin(), executable.indexInput(kRowsInput).size(),
                executable.indexInput(kRowsInput).begin());
    for (const auto& [name, width, values] : samples.fields) {
        if (const auto* indices = std::get_if<Field::Indices>(&values)) {
            gatherRows(*indices, width, rows, executable.indexInput(name));
        } else if (const auto* pixels = std::get_if<Field::Pixels>(&values)) {
            gatherRows(**pixels, width, rows, executable.realInput(name));
        } else if (const auto* ofIndices = std::get_if<Field::Decoder<int32_t>>(&values)) {
            decodeRows(*ofIndices, width, rows, executable.indexInput(name));
        } else if (const auto* ofReals = std::get_if<Field::Decoder<float>>(&values)) {
            decodeRows(*ofReals, width, rows, executable.realInput(name));
        } else {
            gatherRows(std::get<Field::Reals>(values), width, rows, executable.realInput(name));
        }
    }
}

}  // namespace espalier
