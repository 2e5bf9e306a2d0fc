#include "core/samples/samples.h"

#include <algorithm>
#include <numeric>

#include "core/base/random.h"

namespace espalier {
namespace {

size_t indexOf(const std::vector<Field>& fields, std::string_view name) {
    const auto found = std::ranges::find(fields, name, &Field::name);
    if (found == fields.end()) throw Error("the data has no field \"{}\".", name);
    return found - fields.begin();
}

template <class T>
void readRow(const std::vector<T>& values, int32_t row, auto out) {
    std::copy_n(values.begin() + row * std::ssize(out), out.size(), out.begin());
}

void readRow(const Field::Pixels& pixels, int32_t row, std::span<float> out) {
    const uint8_t* from = pixels->data() + row * out.size();
    std::transform(from, from + out.size(), out.begin(), [](uint8_t level) { return level * (1.F / 255); });
}

template <class T>
void readRow(const Field::Decoder<T>& decode, int32_t row, std::span<T> out) {
    decode(row, out);
}

template <class Values>
void gatherField(const Field& field, const Values& values, std::span<const int32_t> rows, Backend& backend,
                 Executable& executable) {
    const auto batch = [&] {
        if constexpr (std::is_same_v<Values, Field::Indices> ||
                      std::is_same_v<Values, Field::Decoder<int32_t>>) {
            return executable.indexInput(field.name);
        } else {
            return executable.realInput(field.name);
        }
    }();
    if (batch.empty()) return;
    const auto work = [&](int64_t begin, int64_t end) {
        for (int64_t index = begin; index < end; ++index)
            readRow(values, rows[index], batch.subspan(index * field.width, field.width));
    };
    // Rows come from all over memory, and each is a wait.
    backend.parallelFor(std::ssize(rows), std::ssize(rows) * (1000 + 8 * field.width), std::cref(work));
}

}  // namespace

void Field::read(int32_t row, std::span<float> out) const {
    if (const auto* pixels = std::get_if<Pixels>(&values)) return readRow(*pixels, row, out.first(width));
    if (const auto* reals = std::get_if<Reals>(&values)) return readRow(*reals, row, out.first(width));
    if (const auto* indices = std::get_if<Indices>(&values)) return readRow(*indices, row, out.first(width));
    std::get<Decoder<float>>(values)(row, out);
}

Rows allRows(int32_t count) {
    Rows rows(count);
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
}

const Field& Samples::field(std::string_view name) const { return fields[indexOf(fields, name)]; }
Field& Samples::field(std::string_view name) { return fields[indexOf(fields, name)]; }

Rows someOf(const Rows& rows, size_t most) {
    if (rows.size() <= most) return rows;
    Rows some(most);
    for (size_t index = 0; index < most; ++index) {
        const size_t first = index * rows.size() / most;
        some[index] = rows[first + mix(0, index) % ((index + 1) * rows.size() / most - first)];
    }
    return some;
}

Rows Samples::labelledRows() const { return labelled ? *labelled : allRows(count); }

Samples copyOf(const Samples& samples, const Rows& rows) {
    Samples copy{static_cast<int32_t>(rows.size())};
    for (const Field& field : samples.fields) {
        const auto filled = [&](auto values, const auto& read) {
            values.resize(rows.size() * field.width);
            for (size_t index = 0; index < rows.size(); ++index)
                read(rows[index], std::span(values).subspan(index * field.width, field.width));
            return Field{field.name, field.width, std::move(values)};
        };
        if (const auto* indices = std::get_if<Field::Indices>(&field.values)) {
            copy.fields.push_back(filled(Field::Indices(), [&](int32_t row, std::span<int32_t> out) {
                std::copy_n(indices->begin() + row * field.width, field.width, out.begin());
            }));
        } else if (const auto* decode = std::get_if<Field::Decoder<int32_t>>(&field.values)) {
            copy.fields.push_back(filled(Field::Indices(), *decode));
        } else {
            copy.fields.push_back(
                filled(Field::Reals(), [&](int32_t row, std::span<float> out) { field.read(row, out); }));
        }
    }
    return copy;
}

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

void gather(const Samples& samples, std::span<const int32_t> rows, Backend& backend, Executable& executable) {
    std::copy_n(rows.begin(), executable.indexInput(kRowsInput).size(),
                executable.indexInput(kRowsInput).begin());
    for (const Field& field : samples.fields)
        std::visit([&](const auto& values) { gatherField(field, values, rows, backend, executable); },
                   field.values);
}

}  // namespace espalier
