// Encoded samples in memory, and the gathering of a batch from them.
#pragma once

#include <functional>
#include <set>

#include "core/project/problem.h"
#include "core/project/project.h"
#include "core/runtime/backend.h"
#include "core/samples/text_column.h"

namespace espalier {

/// The values of one of a program's inputs, sample after sample.
struct Field {
    using Reals = std::vector<float>;
    using Indices = std::vector<int32_t>;
    /// Pixels stay bytes until they are gathered, as 0 to 1. They are shared with their source.
    using Pixels = std::shared_ptr<const std::vector<uint8_t>>;
    /// Writes one sample, for data that is kept in a form of its own. Several threads may call it at once.
    template <class T>
    using Decoder = std::function<void(int32_t row, std::span<T> out)>;
    /// Pixels of 16 bits, which stand for 0 to 1.
    using Levels = Decoder<uint16_t>;

    std::string name;
    int64_t width;
    std::variant<Reals, Indices, Pixels, Decoder<float>, Decoder<int32_t>, Levels> values;

    /// One sample, as floats, which hold indices up to 2^24.
    void read(int32_t row, std::span<float> out) const;
    /// It refers to this field.
    OfferedField offered(int32_t samples) const;
};

struct SeriesHistory;

/// What is known of samples that follow one another in time. Each list is by row, or empty.
struct Timeline {
    /// How many samples come before it.
    Rows ranks;
    /// The row whose target is the last that is known, and the one a whole number of seasons back; or -1.
    Rows lastKnown, seasonBefore;
    /// In rows.
    int64_t season = 0;
    /// For a model that forecasts one series of numbers, and else null.
    std::shared_ptr<const SeriesHistory> history;
    /// For a log: the date of each row, in days.
    Numbers moments;
};

/// Rows past the end of a series, whose windows hold forecasts of the rows before them.
struct Feedback {
    /// Each needs the forecasts of those before it.
    std::vector<Rows> waves;
    /// Puts a row's prediction into the windows that follow it.
    std::function<void(int32_t row, std::span<const double> prediction)> take;
};

struct Scenes;

struct Samples {
    int32_t count = 0;
    std::vector<Field> fields;
    /// The rows that have a target, if targets were read and may be missing.
    std::optional<Rows> labelled;
    std::vector<TextColumn> ids;
    /// The cells of the columns that are read as text.
    std::vector<TextColumn> texts;
    /// Why nothing can be predicted for some rows.
    std::map<int32_t, std::string> unusable;
    /// By row, equal for equal inputs, on any machine. Empty if copies are not looked for.
    std::vector<uint64_t> contentKeys;
    std::vector<Problem> notes;
    /// By row, equal for samples that are not independent of one another. Empty if all are.
    std::vector<int32_t> groups;
    Timeline timeline;
    Feedback feedback;
    /// For windows of a table: the rows that a sample is made of. Null if some may be no rows of the table.
    std::function<Rows(int32_t row)> windowOf;
    /// The labels that a merge has applied to.
    std::set<std::string> merged;
    /// By row, for samples that are files. May be null.
    std::shared_ptr<const std::vector<Path>> files;
    /// For a target that lies on its picture: those at their own size. May be null.
    std::shared_ptr<const Scenes> scenes;
    /// For those in training: crops and changes a row's picture together with its target. `key` decides
    /// where.
    std::function<void(int32_t row, const PictureChange& change, uint64_t key, std::span<float> picture,
                       std::span<float> target)>
        crop;

    /// Throws if there is none of that name.
    const Field& field(std::string_view name) const;
    Field& field(std::string_view name);
    Rows labelledRows() const;
};

Rows allRows(int32_t count);
/// At most `most` of `rows`, spread over all of them with no period that the data could share.
Rows someOf(const Rows& rows, size_t most);
/// A copy of these rows, in this order, with all fields in memory.
Samples copyOf(const Samples& samples, const Rows& rows);
/// The same, but each field keeps the type in which it is stored, and reads from `samples`.
Samples viewOf(const Samples& samples, const Rows& rows);

/// Fills each of the executable's inputs that is a field. `backend` compiled it for as many as `rows`.
void gather(const Samples& samples, std::span<const int32_t> rows, Backend& backend, Executable& executable);

}  // namespace espalier
