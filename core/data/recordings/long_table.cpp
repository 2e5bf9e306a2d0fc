#include "core/data/recordings/long_table.h"

#include <algorithm>

#include "core/data/io/files.h"
#include "core/data/recordings/channels.h"
#include "core/data/table/column_study.h"
#include "core/data/table/faults.h"
#include "core/data/table/files/table_file.h"
#include "core/data/table/target_guess.h"

namespace espalier {
namespace {

class LongTable {
public:
    LongTable(const Table& table, const Reading& reading)
        : table_(table),
          reading_(reading),
          finder_(table),
          cut_(reading.spec.options().integer("cut")),
          all_(allRows(table.rows())) {
        // Other data may be a single recording.
        const std::string name(reading.spec.options().word("recording"));
        if (!name.empty() && (reading.isOwn || finder_.find(name))) id_ = finder_.require(name);
        if (!reading.spec.group.empty() && (reading.isOwn || finder_.find(reading.spec.group)))
            group_ = finder_.require(reading.spec.group);
        findTargets();
    }

    Recordings run() {
        std::vector<size_t> others = targets_;
        for (const std::optional<size_t>& index : {id_, group_}) {
            if (index) others.push_back(*index);
        }
        const Channels channels(table_, reading_, knownChannels(reading_), others);
        const std::vector<Rows> whole = wholeRecordings(channels);
        if (!group_ && reading_.isOwn) group_ = findGroup(channels, whole);
        if (!group_ && cut_ > 0 && whole.size() >= kFewestGroups) group_ = id_;

        read_ = {.channels = channels.names(),
                 .labels = {.naming = table_.naming, .notes = table_.notes},
                 .areInTime = cut_ > 0 && !group_};
        if (id_) addColumn(*id_);
        if (cut_ > 0 || !id_) read_.labels.columns.emplace_back().name = "first_row";
        for (const size_t target : targets_) read_.targets.push_back(addColumn(target));
        if (group_) read_.group = group_ == id_ ? 0 : addColumn(*group_);
        if (!channels.passedOver().empty() && reading_.known == nullptr)
            read_.labels.notes.push_back(
                {Problem::Severity::Note, fmt::format("No channels, as they hold text, ids or labels: {}.",
                                                      listed(channels.passedOver()))});
        for (const Rows& rows : whole) cut_ > 0 ? addPieces(rows, channels) : addWhole(rows, channels);
        if (read_.count() == 0)
            throw Error("no stretch of it with one label is half of {} long. Cut it into shorter samples.",
                        counted(cut_, "row"));
        for (Column& column : read_.labels.columns) column.finish();
        return std::move(read_);
    }

private:
    static constexpr size_t kFewestGroups = 5;

    void findTargets() {
        const bool findsAnomalies = reading_.spec.task() == &anomalyTask();
        for (const std::string& name : reading_.wantsTargets ? reading_.spec.targets : Names()) {
            if (!findsAnomalies || finder_.find(name)) targets_.push_back(finder_.require(name));
        }
        if (!reading_.wantsTargets || !targets_.empty()) return;
        const std::optional<size_t> found = findsAnomalies ? findFaultColumn(table_) : guessLabel();
        if (found && found == id_)
            throw Error("{} tells the recordings apart, so it is no target. Name the target (--target).",
                        inQuotes(table_.columns[*found].name));
        if (found) targets_ = {*found};
    }

    /// The usual guess, unless that changes from step to step and another column does not.
    std::optional<size_t> guessLabel() const {
        const Rows recordings = id_ ? readCategories(table_.columns[*id_], all_).codes : Rows(table_.rows());
        const auto isSteady = [&](size_t index) {
            if (index == id_ || index == group_ || namedLikeId(table_.columns[index].name)) return false;
            const CategoryValues values = readCategories(table_.columns[index], all_);
            std::unordered_map<int32_t, int32_t> latest;
            int64_t changes = 0;
            for (const int32_t row : all_) {
                const int32_t code = values.codes[row];
                if (code != kNoCategory &&
                    std::exchange(latest.try_emplace(recordings[row], code).first->second, code) != code)
                    ++changes;
            }
            return values.names.size() > 1 && changes <= (cut_ > 0 ? table_.rows() / cut_ : 0);
        };
        const std::optional<size_t> usual = guessTarget(table_);
        if (usual && isSteady(*usual)) return usual;
        for (size_t index = table_.columns.size(); index-- > 0;) {
            if (isSteady(index)) return index;
        }
        return usual;
    }

    /// In the order of their first rows.
    std::vector<Rows> wholeRecordings(const Channels& channels) const {
        const Rows codes =
            id_ ? readCategories(table_.columns[*id_], channels.rows()).codes : Rows(table_.rows());
        std::vector<Rows> whole;
        std::unordered_map<int32_t, size_t> indices;
        for (const int32_t row : channels.rows()) {
            if (id_ && codes[row] == kNoCategory)
                throw Error("{} is empty, so the row is in no recording. Fill it in.",
                            table_.nameOf(row, table_.columns[*id_]));
            const auto [entry, isNew] = indices.try_emplace(codes[row], whole.size());
            (isNew ? whole.emplace_back() : whole[entry->second]).push_back(row);
        }
        // A log with no column of recordings may start its clock again.
        if (!id_) return whole;
        for (Rows& rows : whole) {
            if (const std::optional<int32_t> row = channels.firstRestart(rows))
                throw Error(
                    "the time starts again at {}, within one {}. Give each recording a name of its own.",
                    table_.nameOf(*row), inQuotes(table_.columns[*id_].name));
            channels.sort(rows);
        }
        return whole;
    }

    /// An id that several recordings share, such as a subject's.
    std::optional<size_t> findGroup(const Channels& channels, const std::vector<Rows>& whole) const {
        for (const std::string& name : channels.passedOver()) {
            const size_t index = finder_.require(name),
                         count = readCategories(table_.columns[index], channels.rows()).names.size();
            if (namedLikeId(name) && count >= kFewestGroups && (count < whole.size() || (cut_ > 0 && !id_)))
                return index;
        }
        return std::nullopt;
    }

    size_t addColumn(size_t source) {
        read_.labels.columns.emplace_back().name = table_.columns[source].name;
        copied_[read_.labels.columns.size() - 1] = source;
        return read_.labels.columns.size() - 1;
    }

    void addSample(std::span<const int32_t> rows, const Channels& channels) {
        channels.addRecording(rows, read_);
        read_.labels.lines.push_back(table_.lines[rows.front()]);
        for (size_t index = 0; index < read_.labels.columns.size(); ++index) {
            Column& column = read_.labels.columns[index];
            if (!copied_.contains(index)) {
                column.appendNumber(table_.lines[rows.front()]);
                continue;
            }
            // A label may be written once for its recording.
            const Column& source = table_.columns[copied_.at(index)];
            const auto filled =
                std::find_if(rows.rbegin(), rows.rend(), [&](int32_t row) { return !source.isEmptyAt(row); });
            column.append(filled == rows.rend() ? "" : source.text(*filled));
        }
    }

    void addWhole(const Rows& rows, const Channels& channels) {
        for (const size_t target : targets_) {
            const Column& cells = table_.columns[target];
            const auto first = std::ranges::find_if(rows, [&](int32_t row) { return !cells.isEmptyAt(row); });
            const auto other = std::find_if(first, rows.end(), [&](int32_t row) {
                return !cells.isEmptyAt(row) && valueKey(cells.text(row)) != valueKey(cells.text(*first));
            });
            if (other != rows.end())
                throw Error("the target {} changes within one recording, from {} to {}. Name another target "
                            "(--target), or cut the recordings into samples (--cut ROWS).",
                            inQuotes(cells.name), table_.nameOf(*first), table_.nameOf(*other));
        }
        addSample(rows, channels);
    }

    /// No piece reaches across a change of class or of group. For a number, a piece has that of its last row.
    void addPieces(std::span<const int32_t> rows, const Channels& channels) {
        if (bounds_.empty()) {
            for (const size_t index : targets_) {
                CategoryValues labels = readCategories(table_.columns[index], all_);
                const Task* task = reading_.spec.task();
                if (task != nullptr ? task->targetCells() != TargetCells::Numeric
                                    : std::ssize(labels.names) * cut_ <= table_.rows())
                    bounds_.push_back(std::move(labels.codes));
            }
            bounds_.push_back(group_ ? readCategories(table_.columns[*group_], all_).codes
                                     : Rows(table_.rows()));
        }
        while (!rows.empty()) {
            const std::span some = rows.first(std::min<size_t>(rows.size(), cut_));
            const auto end = std::ranges::find_if(some, [&](int32_t row) {
                return std::ranges::any_of(
                    bounds_, [&](const Rows& codes) { return codes[row] != codes[some.front()]; });
            });
            const auto length = static_cast<size_t>(end - some.begin());
            if (2 * length >= static_cast<size_t>(cut_) || !reading_.wantsTargets)
                addSample(some.first(length), channels);
            rows = rows.subspan(length);
        }
    }

    const Table& table_;
    const Reading& reading_;
    ColumnFinder finder_;
    int64_t cut_;
    Rows all_;
    std::optional<size_t> id_, group_;
    std::vector<size_t> targets_;
    /// By row, codes whose change ends a piece.
    std::vector<Rows> bounds_;
    Recordings read_;
    /// By column of the labels, the table's column that it is copied from.
    std::map<size_t, size_t> copied_;
};

}  // namespace

Recordings readLongTable(const Reading& reading) {
    const Table table = readTable(reading);
    return at(named(reading.path), [&] { return LongTable(table, reading).run(); });
}

}  // namespace espalier
