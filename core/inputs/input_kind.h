// What a kind of input must define. Each is one class in this folder, and is listed in input.h.
//
// A raw value reaches the network in two stages. A port says how it becomes a feed of the program, by one of
// a few conversions that every reader and exporter has. All that follows is operations of the graph.
#pragma once

#include <map>
#include <optional>

#include "core/base/error.h"
#include "core/inputs/column.h"

namespace espalier {

struct InputSchema;

/// One raw value, or array of them, that a model takes for each sample.
struct InputPort {
    enum class Conversion {
        None,
        /// A picture's file becomes levels from 0 to 1. An exporter that reads no files takes those levels.
        DecodePicture,
        /// The column's origin is subtracted in double precision, and its codes for a missing value become
        /// NaN.
        SubtractOrigin,
        /// Text becomes the index of one of the column's categories, or kNoCategory.
        LookUp,
        /// Text becomes the set of its tokens, or its words in order, as core/data/text finds them.
        TokensOfText,
        WordsOfText,
    };

    /// That of its column, or else what it holds, such as "pixels".
    std::string name;
    Conversion conversion = Conversion::None;
    /// Points into the input's schema. Null for an array.
    const ColumnSchema* column = nullptr;
    /// Of one sample. For a column, it is empty or the number of rows.
    Shape shape;

    /// The program's input that it goes to, as number `position` of the `feedWidth` ports that share its last
    /// axis.
    std::string feed;
    int64_t position = 0, feedWidth = 1;
    DType type = DType::Float32;
    /// Whole numbers lie below this.
    int64_t limit = 0;
    /// The caller may pad it to any length.
    bool hasFreeLength = false;
    /// Its first axis is padded at the end. A format that can do so takes it shorter too.
    bool isPadded = false;

    bool isOfText() const { return column != nullptr && column->text; }

    /// For a comment in generated source, as in ", padded with -1".
    std::string remark;
    /// A made-up value, as it is fed, for one of `count` elements of several samples.
    std::function<double(int64_t element, int64_t count, RandomSequence& random)> example;
};

/// A table's row in pieces, for the layers that take it column by column. Any of the tensors may be none.
struct TableParts {
    struct Category {
        /// [N]
        Tensor codes;
        int64_t count;
    };

    /// [N, columns], scaled.
    Tensor numbers;
    /// [N, columns, bins]: how far each number is through each of its bins.
    Tensor ramps;
    /// What else is known of the numbers: marks for gaps, and the cycles of dates.
    std::vector<Tensor> others;
    std::vector<Category> categories;
};

/// What a forecast is relative to. Both are [N, 1], in the unit of the series, and `level` is less `origin`.
struct WindowScale {
    Tensor level, spread;
    double origin;
};

/// A text's words in order.
struct WordSequence {
    /// [N, steps], and [N, steps, 1] with 1 for a step that is there.
    Tensor indices, mask;
    int64_t vocabulary;
};

struct Preprocessed {
    /// What the input layer gives.
    Tensor values;
    bool isStandardised = false;
    /// For indices: how many there can be, and a factor for each, which may be none.
    int64_t vocabulary = 0;
    Tensor factors;
    /// For a padded sequence: [N, steps, 1], with 1 for a step that is there.
    Tensor mask;
    std::optional<TableParts> table;
    std::optional<WindowScale> scale;
    std::optional<WordSequence> words;
};

/// What templates and baselines go by.
struct InputTraits {
    /// How many indices there can be; 0 for numbers.
    int64_t vocabulary = 0;
    /// How many rows of a series a sample is; 0 unless it is a window of them.
    int64_t window = 0;
    /// Each window holds a last known value to forecast from.
    bool hasLastValue = false;
    /// Many of its features are likely to say little.
    bool hasIdleFeatures = false;
    /// How many of its features are those of categories, of which a sample has few.
    int64_t categories = 0;
    /// A sample is one row of a table.
    bool isRow = false;
    /// The most that any of its columns has.
    int64_t bins = 0;
    /// The names of its first features, where those are numbers as the data has them.
    Names numberNames;
    /// Of a forecast of several steps: its season in rows, and the columns that are known for those steps.
    int64_t season = 0;
    Names knownAhead;
    /// A sample is [steps, channels], and may be shorter.
    bool isRecording = false;
    /// Of a recording that is a sound: its steps in a second. Else 0.
    int64_t sampleRate = 0;
    /// Of a table: how many of its columns are text, and whether all are.
    int64_t texts = 0;
    bool isAllText = false;
};

/// One thing that a sample measures, which can be shuffled or plotted. It lies at `position` among each
/// `stride` values of a feed.
struct InputVariable {
    std::string name, feed;
    int64_t position = 0, stride = 1;
    /// What has been subtracted from it.
    double origin = 0;
    /// It is one number, and no category, date or window.
    bool isPlainNumber = true;
    /// A text may have a second feed.
    std::string furtherFeed;

    Names feeds() const { return furtherFeed.empty() ? Names{feed} : Names{feed, furtherFeed}; }
};

/// One value for all channels, or one for each.
struct ChannelScaling {
    Numbers mean{0}, deviation{1};
};

/// Each function is given the input that it is the kind of.
class InputKind {
public:
    virtual ~InputKind() = default;

    virtual std::vector<InputPort> ports(const InputSchema& input) const = 0;
    virtual Preprocessed preprocess(Graph& graph, const InputSchema& input) const = 0;
    /// Of the columns that are listed, with commas between them. Throws unless it has those.
    virtual Preprocessed preprocessSome(Graph& /*graph*/, const InputSchema& /*input*/,
                                        std::string_view /*list*/) const {
        throw Error("only a table has columns to choose from. Leave its columns empty.");
    }
    /// For the user, as in "grey pictures of 28 × 28".
    virtual std::string description(const InputSchema& input) const = 0;
    /// What a report says that it holds, as in "pictures of [1, 28, 28]".
    virtual std::string outline(const InputSchema& input) const = 0;

    /// Its own keys of the input's JSON object.
    virtual void write(Json& json) const = 0;
    virtual void read(const Json& json) = 0;

    virtual InputTraits traits() const { return {}; }
    virtual std::vector<InputVariable> variables(const InputSchema& /*input*/) const { return {}; }
    /// For each feature along the last axis, the index of the one variable that it follows from.
    virtual std::vector<int32_t> variableOfFeatures(const InputSchema& /*input*/) const { return {}; }
    virtual ChannelScaling channelScaling() const { return {}; }
    /// What an export must tell its caller.
    virtual std::map<std::string, std::string> metadata(const InputSchema& /*input*/) const { return {}; }
    /// Blurs what would give a single sample away to a stranger.
    virtual void anonymise() {}

    bool operator==(const InputKind& /*other*/) const { return true; }
};

}  // namespace espalier
