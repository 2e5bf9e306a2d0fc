// Finds which of a table's columns are a recording's channels, and reads them.
#pragma once

#include "core/data/recordings/recordings.h"
#include "core/data/table/values/column_values.h"

namespace espalier {

class Channels {
public:
    /// They are the `expected` ones or, if none are, its columns of numbers other than times, ids and the
    /// `others`. It refers to the table.
    Channels(const Table& table, const Reading& reading, const Names& expected,
             const std::vector<size_t>& others = {});

    const Names& names() const { return names_; }
    /// Those that are no totals or notes.
    const Rows& rows() const { return rows_; }
    /// Columns that might have been channels, but are not.
    const Names& passedOver() const { return passedOver_; }
    /// By its time, if the table has that.
    void sort(Rows& rows) const;
    /// Where earlier times come round again, as when two recordings have one name.
    std::optional<int32_t> firstRestart(const Rows& rows) const;
    void addRecording(std::span<const int32_t> rows, Recordings& to) const;

private:
    Rows rows_;
    Names names_, passedOver_;
    std::vector<NumberValues> values_;
    std::optional<NumberValues> time_;
};

/// Those of the model that the data is read for; else none.
Names knownChannels(const Reading& reading);

}  // namespace espalier
