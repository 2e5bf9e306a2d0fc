// How the data was understood, for showing to the user.
#pragma once

#include "core/base/error.h"
#include "core/data/table/table.h"
#include "core/inputs/input.h"
#include "core/samples/samples.h"

namespace espalier {

struct ColumnSummary {
    enum class Kind { Number, Category, Date, Text };
    enum class Role { Input, Target, Ignored, Weight, Known };

    std::string name;
    Kind kind = Kind::Number;
    Role role = Role::Input;
    int64_t missing = 0;
    /// Its range or its categories, in a few words.
    std::string values;
    /// Why it is ignored, if the user did not ask for that.
    std::string reason;
    /// Counts in even bins, or of the commonest categories.
    std::vector<int64_t> histogram;

    const char* kindName() const {
        return std::array{"number", "category", "date", "text"}[static_cast<size_t>(kind)];
    }
    const char* roleName() const {
        return std::array{"input", "target", "ignored", "weight", "known"}[static_cast<size_t>(role)];
    }
};

/// Pictures as a network gets them, whether or not they have labels.
struct UnsplitPictures {
    InputSchema input;
    Samples samples;
};

struct DataSummary {
    /// All that were read from the path, whether or not they can be used.
    int64_t samples = 0;
    int64_t leftOut = 0;
    std::vector<std::string> targets;
    /// Empty unless the data is a table; then one for each of its columns.
    std::vector<ColumnSummary> columns;
    std::vector<Problem> problems;
    /// The settings that were worked out from the data, and the sheet and the arrays that were taken.
    SettingValues found;
    std::string sheet, input, targetArray;
    /// What the split is grouped by, if anything.
    std::string group;
    /// What there is to choose from.
    Names sheets, arrays;
    std::shared_ptr<const Table> table;
    /// The entries of data.exclude with their marks, and the row of each, or -1.
    Names exclude;
    Rows excludedRows;
    bool ordered = false;
    /// It may be forecast: its target is a number that is much like the one before it in time.
    bool isSeries = false;
    /// A horizon to suggest for that.
    int64_t usualHorizon = 1;
    std::optional<PinnedSamples> pinned;
    /// The table's column that data.labels changes, if it has just one of labels.
    std::optional<size_t> labelColumn;
    /// For picture files. They can be shown and labelled before the data can be used.
    std::shared_ptr<const UnsplitPictures> pictures;

    template <class... Args>
    void report(Problem::Severity severity, fmt::format_string<Args...> message, Args&&... args) {
        problems.push_back({severity, fmt::format(message, std::forward<Args>(args)...)});
    }

    /// A warning that is repeated beside every score of a run on this data.
    template <class... Args>
    void caution(fmt::format_string<Args...> message, Args&&... args) {
        report(Problem::Severity::Warning, message, std::forward<Args>(args)...);
        problems.back().flattersScore = true;
    }

    std::vector<std::string> cautions() const {
        std::vector<std::string> messages;
        for (const Problem& problem : problems) {
            if (problem.flattersScore) messages.push_back(problem.message);
        }
        return messages;
    }

    /// An Error in `work` becomes a problem with the setting `key`.
    template <class Work>
    void attempt(std::string_view key, Work work) {
        try {
            work();
        } catch (const Error& error) {
            report(Problem::Severity::Error, "{}: {}", key, error.what());
        }
    }
};

/// The data could be read but not used. The summary lets the user choose differently.
class UnusableData : public Error {
public:
    UnusableData(const std::string& message, DataSummary seen)
        : Error("{}", message), summary(std::move(seen)) {}

    DataSummary summary;
};

}  // namespace espalier
