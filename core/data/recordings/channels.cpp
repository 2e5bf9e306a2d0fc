#include "core/data/recordings/channels.h"

#include <algorithm>
#include <unordered_set>

#include "core/data/table/column_study.h"
#include "core/data/table/faults.h"
#include "core/data/table/files/margins.h"
#include "core/data/table/series/series.h"

namespace espalier {

Channels::Channels(const Table& table, const Reading& reading, const Names& expected,
                   const std::vector<size_t>& others)
    : rows_(rowsWithinMargins(table, findMargins(table))), names_(expected) {
    const NumberReader reader(table, reading.spec, reading.isOwn);
    const ColumnFinder finder(table);
    std::vector<size_t> indices;
    for (const std::string& name : expected) {
        const std::optional<size_t> index = finder.find(name);
        if (!index)
            throw Error("it lacks the channel {}. All recordings must have the same channels: {}.",
                        inQuotes(name), listed(expected));
        indices.push_back(*index);
    }
    for (size_t index = 0; index < table.columns.size(); ++index) {
        const Column& column = table.columns[index];
        if (std::ranges::count(others, index) > 0 || std::ranges::count(indices, index) > 0) continue;
        const auto chosen = reading.spec.columns.find(column.name);
        const std::string_view role = chosen == reading.spec.columns.end()
                                          ? "auto"
                                          : Settings(columnSettings(), chosen->second).word("role");
        const StudiedColumn studied = studyColumn(column, rows_, reader, "auto");
        const bool isTime = role != "input" && studied.hasNumbers() &&
                            (studied.numbers.dates || isNamedLikeTime(column.name));
        if (isTime && !time_ && studied.summary.missing == 0 && studied.complaint.empty())
            time_ = studied.numbers;
        // pandas writes its index under no name, which the reader replaces by a number.
        const bool numbersRows =
            index == 0 && table.columns.size() > 1 && rows_.size() > 3 && holdsRowNumbers(studied);
        const bool mayBeNumbers = studied.hasNumbers() || !studied.complaint.empty() || studied.present == 0;
        if (isTime || role == "ignored" || (role != "input" && numbersRows)) continue;
        if (!expected.empty() || !mayBeNumbers ||
            (role != "input" && (namedLikeId(column.name) || isNamedLikeFaults(column.name)))) {
            passedOver_.push_back(column.name);
            continue;
        }
        names_.push_back(column.name);
        indices.push_back(index);
    }
    if (names_.empty()) throw Error("it has no column of numbers to be a channel.");
    for (const size_t index : indices) {
        const Column& column = table.columns[index];
        values_.push_back(reader.read(column, rows_, reader.missingIn(column)));
        if (const std::string complaint = reader.complaint(values_.back()); !complaint.empty())
            throw Error("{}", complaint);
    }
}

void Channels::sort(Rows& rows) const {
    if (time_) std::ranges::stable_sort(rows, {}, [&](int32_t row) { return (*time_)[row]; });
}

void Channels::addRecording(std::span<const int32_t> rows, Recordings& to) const {
    for (const int32_t row : rows) {
        for (const NumberValues& channel : values_) to.values.push_back(recordedValue(channel[row]));
    }
    to.close();
    Numbers steps;
    for (size_t index = 1; time_ && index < rows.size(); ++index)
        steps.push_back((*time_)[rows[index]] - (*time_)[rows[index - 1]]);
    std::ranges::sort(steps);
    // A coarse clock shows no steps.
    if (!steps.empty() && steps[steps.size() / 2] > 0) to.paces.push_back(steps[steps.size() / 2]);
}

std::optional<int32_t> Channels::firstRestart(const Rows& rows) const {
    constexpr size_t kFewest = 3;
    std::unordered_set<double> seen;
    Rows restarts;
    for (size_t index = 0; time_ && index < rows.size(); ++index) {
        const double time = (*time_)[rows[index]];
        if (!seen.insert(time).second && time != (*time_)[rows[index - 1]]) restarts.push_back(rows[index]);
        if (restarts.size() == kFewest) return restarts.front();
    }
    return {};
}

Names knownChannels(const Reading& reading) {
    return reading.known == nullptr ? Names()
                                    : reading.known->inputs.front().as<SequenceInput>().channelNames();
}

}  // namespace espalier
