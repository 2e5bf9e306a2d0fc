#include "core/samples/samples.h"

#include <algorithm>
#include <cstring>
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
    std::transform(from, from + out.size(), out.begin(),
                   [](uint8_t level) { return level * traitsOf(DType::Level8).unit; });
}

void readRow(const Field::Levels& decode, int32_t row, std::span<float> out) {
    thread_local std::vector<uint16_t> levels;
    levels.resize(out.size());
    decode(row, levels);
    std::ranges::transform(levels, out.begin(),
                           [](uint16_t level) { return level * traitsOf(DType::Level16).unit; });
}

template <class T>
void readRow(const Field::Decoder<T>& decode, int32_t row, std::span<T> out) {
    decode(row, out);
}

constexpr DType storedType(const float*) { return DType::Float32; }
constexpr DType storedType(const int32_t*) { return DType::Int32; }
constexpr DType storedType(const uint8_t*) { return DType::Level8; }
constexpr DType storedType(const uint16_t*) { return DType::Level16; }

template <class T>
void setReader(OfferedField& field, const std::vector<T>& values) {
    field.type = storedType(values.data());
    field.read = [&values, width = field.width](int32_t row, std::byte* out) {
        std::memcpy(out, values.data() + row * width, width * sizeof(T));
    };
}

void setReader(OfferedField& field, const Field::Pixels& pixels) { setReader(field, *pixels); }

template <class T>
void setReader(OfferedField& field, const Field::Decoder<T>& decode) {
    field.type = storedType(static_cast<const T*>(nullptr));
    field.isWorthKeeping = field.type == DType::Level16;
    field.read = [&decode, width = field.width](int32_t row, std::byte* out) {
        decode(row, std::span(reinterpret_cast<T*>(out), width));
    };
}

template <class T>
std::vector<T> picked(const std::vector<T>& values, const Rows& rows, int64_t width) {
    std::vector<T> copy;
    for (const int32_t row : rows) std::copy_n(values.begin() + row * width, width, std::back_inserter(copy));
    return copy;
}

Field::Pixels picked(const Field::Pixels& pixels, const Rows& rows, int64_t width) {
    return std::make_shared<const std::vector<uint8_t>>(picked(*pixels, rows, width));
}

template <class T>
Field::Decoder<T> picked(const Field::Decoder<T>& decode, const Rows& rows, int64_t /*width*/) {
    return [&decode, rows](int32_t row, std::span<T> out) { decode(rows[row], out); };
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
    if (const auto* levels = std::get_if<Levels>(&values)) return readRow(*levels, row, out.first(width));
    if (const auto* decode = std::get_if<Decoder<int32_t>>(&values)) {
        Indices indices(width);
        (*decode)(row, indices);
        return readRow(indices, 0, out.first(width));
    }
    std::get<Decoder<float>>(values)(row, out);
}

OfferedField Field::offered(int32_t samples) const {
    OfferedField field{.name = name, .samples = samples, .width = width};
    std::visit([&](const auto& stored) { setReader(field, stored); }, values);
    return field;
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
            copy.fields.push_back({field.name, field.width, picked(*indices, rows, field.width)});
        } else if (const auto* decode = std::get_if<Field::Decoder<int32_t>>(&field.values)) {
            copy.fields.push_back(filled(Field::Indices(), *decode));
        } else {
            copy.fields.push_back(
                filled(Field::Reals(), [&](int32_t row, std::span<float> out) { field.read(row, out); }));
        }
    }
    return copy;
}

Samples viewOf(const Samples& samples, const Rows& rows) {
    Samples view{static_cast<int32_t>(rows.size())};
    for (const Field& field : samples.fields) {
        std::visit(
            [&](const auto& values) {
                view.fields.push_back({field.name, field.width, picked(values, rows, field.width)});
            },
            field.values);
    }
    return view;
}

void gather(const Samples& samples, std::span<const int32_t> rows, Backend& backend, Executable& executable) {
    std::copy_n(rows.begin(), executable.indexInput(kRowsInput).size(),
                executable.indexInput(kRowsInput).begin());
    for (const Field& field : samples.fields)
        std::visit([&](const auto& values) { gatherField(field, values, rows, backend, executable); },
                   field.values);
}

}  // namespace espalier
