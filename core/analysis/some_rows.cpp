#include "core/analysis/some_rows.h"

#include <algorithm>

#include "core/base/random.h"
#include "core/samples/samples.h"

namespace espalier {

Rows someTrainingRows(const Split& split, int64_t most) {
    if (split.trainingSamples() <= most) return spelledOut(split.training, split.run);
    if (split.run == 1) return someOf(split.training, most);
    RandomSequence random(1);
    Rows rows(most);
    for (int32_t& row : rows) {
        const int64_t index = random.below(split.trainingSamples());
        row = split.training[index / split.run] + static_cast<int32_t>(index % split.run);
    }
    std::ranges::sort(rows);
    return rows;
}

Rows someValidationRows(const Split& split, int64_t most) {
    return split.validation.empty() ? someTrainingRows(split, most) : someOf(split.validation, most);
}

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

}  // namespace espalier
