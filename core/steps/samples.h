// Encoded samples in memory, and the gathering of a batch from them.
#pragma once

#include <functional>

#include "core/project/problem.h"
#include "core/project/project.h"
#include "core/runtime/backend.h"
#include "core/steps/text_column.h"

namespace espalier {

using Rows = std::vector<int32_t>;

/// The values of one of a program's inputs, sample after sample.
struct Field {
    using Reals = std::vector<float>;
    using Indices = std::vector<int32_t>;
    /// Pixels stay bytes until they are gathered, as 0 to 1. They are shared with their source.
    using Pixels = std::shared_ptr<const std::vector<uint8_t>>;
    /// Writes one sample, for data that is kept in a form of its own. Several threads may call it at once.
    template <class T>
    using Decoder = std::function<void(int32_t row, std::span<T> out)>;

    std::string name;
    int64_t width;
    std::variant<Reals, Indices, Pixels, Decoder<float>, Decoder<int32_t>> values;

    /// One sample, as floats. It is not for lists of indices.
    void read(int32_t row, std::span<float> out) const;
};

struct Samples {
    int32_t count = 0;
    std::vector<Field> fields;
    /// The rows that have a target, if targets were read and may be missing.
    std::optional<Rows> labelled;
    std::vector<TextColumn> ids;
    /// Why nothing can be predicted for some rows.
    std::map<int32_t, std::string> unusable;
    /// By row, equal for equal inputs. Empty if copies are not looked for.
    std::vector<uint64_t> contentKeys;
    std::vector<Problem> notes;

    /// Throws if there is none of that name.
    const Field& field(std::string_view name) const;
    Field& field(std::string_view name);
    Rows labelledRows() const;
};

Rows allRows(int32_t count);
/// At most `most` of `rows`, spread over all of them with no period that the data could share.
Rows someOf(const Rows& rows, size_t most);

/// Offers the fields that lie in memory to a backend, which from then on serves these samples alone.
void keepOn(Backend& backend, const Samples& samples, std::string_view except = {});

/// Fills each of the executable's inputs that is a field. `backend` compiled it for as many as `rows`.
void gather(const Samples& samples, std::span<const int32_t> rows, Backend& backend, Executable& executable);

}  // namespace espalier
