// How samples reach the network and how its output becomes a prediction. It is fitted on training
// samples only, and is part of the model.
//
// A reader only encodes: it looks up categories, subtracts origins and divides bytes by 255. All
// else is written here as operations, which training, prediction and every export share.
#pragma once

#include <optional>

#include "core/graph/graph.h"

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

    /// Whether rounding an input's raw values to floats would change the answers.
    bool needsDoubles() const;
    /// A target's value in its own unit, from the one that the network learns.
    double unscaled(double learnt) const;

    bool operator==(const ColumnSchema&) const = default;
};

struct InputSchema {
    enum class Kind { Raw, Table, Image, Indices };

    std::string name;
    Kind kind = Kind::Raw;
    /// Of one sample, as the network sees it.
    Shape shape;
    /// A table's. Its numbers are fed together under `name`, and each category under categoryFeed().
    /// Raw samples may have one for each channel.
    std::vector<ColumnSchema> columns;
    /// An image's, over all pixels.
    double mean = 0, deviation = 1;
    /// Indices lie below this, in a list padded with -1. If `valued`, each has a number under valuesFeed().
    int64_t features = 0;
    bool valued = false;
    /// Whether a table's scaled numbers x become 2 asinh(x / 2).
    bool squashes = false;
    /// Whether pictures are resized to the shape.
    bool resized = false;
    /// If not 0, a sample is this many rows of a table, the last of them `horizon` rows before the target's.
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

    int64_t numberColumns() const;
    bool hasCategories() const { return numberColumns() < std::ssize(columns); }
    std::string valuesFeed() const { return name + ".values"; }
    std::string categoryFeed(size_t column) const { return name + "." + std::to_string(column); }
    bool operator==(const InputSchema&) const = default;
};

struct TargetSchema {
    /// Empty for regression.
    std::vector<std::string> classes;
    /// Of one sample: [classes] for classification. Empty if the data has no target.
    Shape shape;
    /// The table columns that it comes from, if any.
    std::vector<ColumnSchema> columns;

    /// False if the network never reads it, as in an autoencoder. Its output is then the prediction.
    bool used = true;

    bool isClass() const { return used && !classes.empty(); }
    /// They may then be in different units.
    bool hasSeveralColumns() const { return used && columns.size() > 1; }
    /// Whether floats cannot hold its values. prediction() then leaves them as the network learns them.
    bool needsDoubles() const;
    /// That of the squared errors that programs add up, which would else overflow or vanish in floats.
    double errorUnit() const;
    bool operator==(const TargetSchema&) const = default;
};

struct Schema {
    std::vector<InputSchema> inputs;
    TargetSchema target;
    /// Columns that are copied to predictions, to say which row is which.
    std::vector<std::string> idColumns;

    /// Samples of [channels, height, width].
    bool hasPictures() const { return inputs.size() == 1 && inputs.front().shape.size() == 3; }
    bool operator==(const Schema&) const = default;
};

/// The shape that preprocessing gives a table's sample: the scaled numbers, marks for gaps, bins, the cycles
/// of dates, and a one-hot run for each category column.
Shape tableShape(const InputSchema& schema);
Tensor preprocessedInput(Graph& graph, const InputSchema& schema);
/// Class codes, or numbers in the scaled unit that the network learns.
Tensor targetInput(Graph& graph, const TargetSchema& schema);
/// The difference between scaled values, in the target's errorUnit().
Tensor errorOf(Tensor output, Tensor truth, const TargetSchema& schema);
/// Probabilities, or values in the target's own unit.
Tensor prediction(Tensor output, const TargetSchema& schema);

std::string formatSchema(const Schema& schema);
Schema parseSchema(std::string_view text);

}  // namespace espalier
