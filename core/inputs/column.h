// What a model knows of one column of a table, as an input or as a target.
#pragma once

#include <functional>
#include <optional>

#include "core/base/json.h"
#include "core/base/random.h"
#include "core/graph/ops.h"
#include "core/inputs/text_input.h"

namespace espalier {

/// The code of a category that is missing or was not seen in training.
constexpr int32_t kNoCategory = -1;

/// A target's logarithm is taken to be within this many deviations, so that no prediction overflows.
constexpr double kWidestLog = 8;

/// Which cells of a column hold no value, beside empty ones.
struct MissingCells {
    /// None for the usual words, such as NA.
    std::optional<std::vector<std::string>> words;
    /// Numbers that stand for none, such as -9999.
    std::vector<double> codes;
    bool operator==(const MissingCells&) const = default;
};

/// A float has seven digits. Its rounding may move a value by this share of its spread.
constexpr double kFloatRounding = 0x1p-24, kHarmlessShare = 3e-4;

struct ColumnSchema {
    std::string name;
    bool categorical = false;
    std::vector<std::string> categories;
    /// Subtracted in double precision, so that values far from zero keep their digits.
    double origin = 0;
    /// Stands in for a missing value, after the origin is subtracted.
    double fill = 0;
    /// Multiplies an input. A target is divided by it.
    double scale = 1;
    /// Its cells are dates, fed as days since 1970.
    bool date = false;
    /// Adds an input that is 1 where the value is missing.
    bool marksGaps = false;
    /// Of its bins, less the origin. Each bin adds an input.
    std::vector<double> edges;
    /// In days. Each adds a sine and a cosine.
    std::vector<double> periods;
    /// The least and the largest value in training, less the origin. Empty if that is not known.
    std::vector<double> range;
    MissingCells missing;
    /// Other ways in which the data spelt its categories.
    std::vector<std::string> spellings;
    /// Floats held all its values exactly, as they do small whole numbers and dates with no time.
    bool fitsFloats = false;
    /// Of a target: the network learns its logarithm, and `origin` and `scale` are of that.
    bool logarithmic = false;
    /// Exports take it in doubles, even if needsDoubles() would let floats pass.
    bool inDoubles = false;
    /// For a column that is read as text.
    std::optional<TextInput> text;

    /// Whether training changed its values at all.
    bool isScaled() const { return origin != 0 || scale != 1; }
    /// Whether rounding an input's raw values to floats would change the answers.
    bool needsDoubles() const;
    /// By what share of its spread, or of a bin or a cycle, that would move a value.
    double roundingShare() const;
    /// A target's value in its own unit, from the one that the network learns.
    double unscaled(double learnt) const;

    bool operator==(const ColumnSchema&) const = default;
};

/// A constant with one value for each column of numbers.
Tensor perColumn(Graph& graph, const std::vector<ColumnSchema>& columns,
                 const std::function<double(const ColumnSchema&)>& of);
/// A made-up value, less the origin, that lies where those of training did.
double exampleOf(const ColumnSchema& column, RandomSequence& random);

Json columnsJson(const std::vector<ColumnSchema>& columns);
std::vector<ColumnSchema> readColumns(const Json& list);

}  // namespace espalier
