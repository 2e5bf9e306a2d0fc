// Samples that are a table's rows, or windows of them. The numbers are fed together under the input's name,
// and each category and each text by itself.
#pragma once

#include "core/inputs/input_kind.h"
#include "core/inputs/timetable.h"

namespace espalier {

/// What a table's window needs in order to forecast several steps. The series is the first column.
struct Forecasting {
    int64_t steps = 1, season = 0;
    /// The columns whose values are known for those steps. If there are any, a sample has rows for the steps
    /// too.
    Names known;
    /// A window's spread goes by its deviation and by its changes from row to row. This is their usual ratio.
    double roughness = 1;
    /// In the unit of the series. It keeps a flat window from being blown up.
    double leastSpread = 1;
    /// If the series skips some times of each week or day.
    std::optional<Timetable> timetable;

    bool operator==(const Forecasting&) const = default;
};

struct TableInput : InputKind {
    static constexpr const char* kName = "table";

    std::vector<ColumnSchema> columns;
    /// Each reaches the network through an input layer that names it.
    std::vector<ColumnSchema> texts;
    /// Whether its scaled numbers x become 2 asinh(x / 2).
    bool squashes = false;
    /// If not 0, a sample is this many rows of a table, the last of them `horizon` rows before the target's.
    /// For anomalies, that is 0.
    int64_t window = 0, horizon = 0;
    /// For rows in the order of time: the columns that tell series apart, and that hold the date and the time
    /// of day. Any may be empty.
    std::string seriesColumn, timeColumn, clockColumn;
    /// Whether the latest rows were held out.
    bool ordered = false;
    /// In days. A window reaches across no step that is shorter or longer. Zero if there are no dates.
    double shortestStep = 0, longestStep = 0;
    /// Whether a missing number in a window is the nearest one before it, and a window never spans a gap.
    bool heedsGaps = false;
    /// In days. Zero if there are no dates.
    double usualStep = 0;
    std::optional<Forecasting> forecasting;

    /// Of a sample that is a window.
    int64_t rows() const {
        return window + (forecasting && !forecasting->known.empty() ? forecasting->steps : 0);
    }

    int64_t numberColumns() const;
    static std::string categoryFeed(const InputSchema& input, size_t column);
    static std::string textFeed(const InputSchema& input, size_t text);

    std::vector<InputPort> ports(const InputSchema& input) const override;
    Preprocessed preprocess(Graph& graph, const InputSchema& input) const override;
    Preprocessed preprocessSome(Graph& graph, const InputSchema& input, std::string_view list) const override;
    std::string description(const InputSchema& input) const override;
    std::string outline(const InputSchema& input) const override;
    void write(Json& json) const override;
    void read(const Json& json) override;
    InputTraits traits() const override;
    std::vector<InputVariable> variables(const InputSchema& input) const override;
    std::vector<int32_t> variableOfFeatures(const InputSchema& input) const override;
    std::map<std::string, std::string> metadata(const InputSchema& input) const override;
    void anonymise() override;

    bool operator==(const TableInput&) const = default;
};

/// Empty unless it is a table that has some.
std::span<const ColumnSchema> textsOf(const InputSchema& input);

}  // namespace espalier
