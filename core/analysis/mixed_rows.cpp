#include "core/analysis/mixed_rows.h"

#include <algorithm>

namespace espalier {
namespace {

template <class Work>
void withValuesOf(Field& field, Work work) {
    if (auto* reals = std::get_if<Field::Reals>(&field.values)) return work(*reals);
    work(std::get<Field::Indices>(field.values));
}

void appendRowOf(const Field& source, int64_t row, Field& field) {
    withValuesOf(field, [&]<class Values>(Values& values) {
        values.resize(values.size() + field.width);
        std::copy_n(std::get<Values>(source.values).begin() + row * field.width, field.width,
                    values.end() - field.width);
    });
}

}  // namespace

MixedRows::MixedRows(const InputSchema& input, const Samples& own, const Samples& others)
    : variables_(input.variables()) {
    for (const InputVariable& variable : variables_) {
        fieldsOf_.emplace_back();
        for (const std::string& feed : variable.feeds()) {
            fieldsOf_.back().push_back(std::ranges::find(mixed_.fields, feed, &Field::name) -
                                       mixed_.fields.begin());
            if (fieldsOf_.back().back() < mixed_.fields.size()) continue;
            own_.push_back(&own.field(feed));
            others_.push_back(&others.field(feed));
            mixed_.fields.push_back({feed, own_.back()->width});
            if (std::holds_alternative<Field::Indices>(own_.back()->values))
                mixed_.fields.back().values = Field::Indices();
        }
    }
}

void MixedRows::start(int32_t other) {
    for (size_t field = 0; field < others_.size(); ++field)
        appendRowOf(*others_[field], other, mixed_.fields[field]);
    ++mixed_.count;
}

void MixedRows::repeat() {
    for (Field& field : mixed_.fields) appendRowOf(field, mixed_.count - 1, field);
    ++mixed_.count;
}

void MixedRows::take(size_t variable, int32_t row) {
    for (const size_t field : fieldsOf_[variable]) {
        const Field& source = *own_[field];
        withValuesOf(mixed_.fields[field], [&]<class Values>(Values& values) {
            for (int64_t index = variables_[variable].position; index < source.width;
                 index += variables_[variable].stride)
                values[(mixed_.count - 1) * source.width + index] =
                    std::get<Values>(source.values)[row * source.width + index];
        });
    }
}

}  // namespace espalier
