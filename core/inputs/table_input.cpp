#include "core/inputs/table_input.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

#include "core/base/text.h"
#include "core/graph/composites.h"
#include "core/inputs/input.h"
#include "core/inputs/window_scaling.h"

namespace espalier {
namespace {

using Conversion = InputPort::Conversion;

Shape followedBy(Shape shape, const Shape& more) {
    shape.insert(shape.end(), more.begin(), more.end());
    return shape;
}

class TableEncoding {
public:
    /// With no `chosen`, it takes all columns.
    TableEncoding(Graph& graph, const InputSchema& input, const TableInput& table,
                  std::set<std::string> chosen = {})
        : graph_(graph),
          input_(input),
          table_(table),
          chosen_(std::move(chosen)),
          rows_(table.window > 0 ? Shape{kBatch, table.rows()} : Shape{kBatch}) {
        for (int32_t index = 0; index < std::ssize(table.columns); ++index) {
            if (table.columns[index].categorical || !isChosen(table.columns[index])) continue;
            numbers_.push_back(table.columns[index]);
            numberIndices_.push_back(index);
        }
    }

    Tensor build() {
        if (table_.forecasting) {
            const Tensor series = withGapsFilled(pastOf(slice(allNumbers(), 2, 0, 1)));
            scale =
                scaleOfWindows(select(map(Function::IsFinite, {series}), series, scalar(series, 0)), table_);
        }
        if (!numbers_.empty()) table_.forecasting ? addRelativeNumbers() : addNumbers();
        for (int32_t index = 0; index < std::ssize(table_.columns); ++index) {
            const ColumnSchema& column = table_.columns[index];
            if (!column.categorical || !isChosen(column)) continue;
            const Tensor codes = input(graph_, TableInput::categoryFeed(input_, index), rows_, DType::Int32);
            const Tensor flags = oneHot(codes, std::ssize(column.categories));
            addPart(table_.forecasting && !isKnown(column) ? withNoFuture(pastOf(flags)) : flags, {index});
            pieces.categories.push_back({codes, std::ssize(column.categories)});
        }
        return concat(parts_, lastAxis());
    }

    /// By feature, once it is built.
    std::vector<int32_t> columnOfFeatures;
    TableParts pieces;
    std::optional<WindowScale> scale;

private:
    /// Each of these columns has an equal run of its features.
    void addPart(Tensor part, const std::vector<int32_t>& columns) {
        parts_.push_back(part);
        for (const int32_t column : columns)
            columnOfFeatures.insert(columnOfFeatures.end(), part.shape().back() / std::ssize(columns),
                                    column);
    }

    int lastAxis() const { return static_cast<int>(rows_.size()); }

    bool isChosen(const ColumnSchema& column) const {
        return chosen_.empty() || chosen_.contains(column.name);
    }

    Tensor allNumbers() const {
        return input(graph_, input_.name, followedBy(rows_, {table_.numberColumns()}));
    }

    Tensor chosenNumbers() const {
        const Tensor all = allNumbers();
        if (std::ssize(numbers_) == table_.numberColumns()) return all;
        std::vector<Tensor> some;
        for (const InputPort& port : table_.ports(input_)) {
            if (port.conversion == Conversion::SubtractOrigin && isChosen(*port.column))
                some.push_back(slice(all, lastAxis(), port.position, 1));
        }
        return concat(some, lastAxis());
    }

    void addNumbers() {
        Tensor fed = chosenNumbers();
        if (table_.heedsGaps) fed = withGapsFilled(fed);
        const Tensor present = map(Function::IsFinite, {fed});
        const Tensor x = select(present, fed, perColumn(graph_, numbers_, &ColumnSchema::fill));
        const Tensor scaled = x * perColumn(graph_, numbers_, &ColumnSchema::scale);
        // Nearly straight for usual values, and a logarithm for outliers.
        addPart(table_.squashes ? map(Function::Asinh, {clamp(scaled, -1e15, 1e15) * 0.5}) * 2 : scaled,
                numberIndices_);
        pieces.numbers = parts_.back();
        if (std::ranges::any_of(numbers_, &ColumnSchema::marksGaps))
            addPart(pieces.others.emplace_back((1 - present) *
                                               perColumn(graph_, numbers_, &ColumnSchema::marksGaps)),
                    numberIndices_);
        addBins(x);
        addCycles(x);
    }

    void addCycles(Tensor x) {
        for (int64_t index = 0; index < std::ssize(numbers_); ++index) {
            for (const double period : numbers_[index].periods) {
                const Tensor angle = slice(x, lastAxis(), index, 1) * (2 * std::numbers::pi / period);
                for (const Function wave : {Function::Sin, Function::Cos})
                    addPart(pieces.others.emplace_back(withNoFuture(map(wave, {angle}))),
                            {numberIndices_[index]});
            }
        }
    }

    bool isKnown(const ColumnSchema& column) const {
        return table_.forecasting && std::ranges::count(table_.forecasting->known, column.name) > 0;
    }
    Tensor pastOf(Tensor x) const { return x.shape()[1] > table_.window ? slice(x, 1, 0, table_.window) : x; }
    /// With zeros in any rows for the steps ahead.
    Tensor withNoFuture(Tensor past) const {
        return table_.rows() > table_.window ? pad(past, 1, 0, table_.rows()) : past;
    }

    /// The series is taken from its last value, in units of its spread, and each other column from its mean
    /// over the window. Only the known columns are read for the steps ahead, so nothing else can leak in from
    /// there.
    void addRelativeNumbers() {
        const Tensor fed = chosenNumbers(), filled = withGapsFilled(pastOf(fed));
        const Tensor past = select(map(Function::IsFinite, {filled}), filled, scalar(filled, 0));
        const Tensor means = mean(past, {1}), scales = perColumn(graph_, numbers_, &ColumnSchema::scale);
        const Tensor isSeries = perColumn(graph_, numbers_, [&](const ColumnSchema& column) {
            return column.name == table_.columns.front().name;
        });
        const auto [level, spread, origin] = scale.value();
        Tensor relative =
            select(isSeries, (past - reshape(level, {kBatch, 1, 1})) / reshape(spread, {kBatch, 1, 1}),
                   (past - means) * scales);
        if (const int64_t ahead = table_.rows() - table_.window; ahead > 0) {
            const Tensor continued = withGapsFilled(
                concat({slice(past, 1, table_.window - 1, 1), slice(fed, 1, table_.window, ahead)}, 1));
            const Tensor known =
                perColumn(graph_, numbers_, [&](const ColumnSchema& column) { return isKnown(column); });
            relative = concat(
                {relative, select(known, (slice(continued, 1, 1, ahead) - means) * scales, scalar(past, 0))},
                1);
        }
        addPart(relative, numberIndices_);
        addCycles(past);
    }

    /// For each bin, how far through it the value is, from -1/2 to 1/2. Columns with fewer bins give zeros.
    void addBins(Tensor x) {
        int64_t bins = 0;
        for (const ColumnSchema& column : numbers_) bins = std::max(bins, std::ssize(column.edges) - 1);
        if (bins == 0) return;
        const Shape table{std::ssize(numbers_), bins};
        std::vector<double> middles(elementCount(table));
        std::vector<double> slopes(middles.size());
        for (size_t index = 0; index < numbers_.size(); ++index) {
            const std::vector<double>& edges = numbers_[index].edges;
            for (size_t bin = 0; bin + 1 < edges.size(); ++bin) {
                middles[index * bins + bin] = std::midpoint(edges[bin], edges[bin + 1]);
                slopes[index * bins + bin] = 1 / (edges[bin + 1] - edges[bin]);
            }
        }
        const Tensor offsets = reshape(x, followedBy(x.shape(), {1})) - constant(graph_, middles, table);
        pieces.ramps = clamp(offsets * constant(graph_, slopes, table), -0.5, 0.5);
        addPart(reshape(pieces.ramps, followedBy(rows_, {elementCount(table)})), numberIndices_);
    }

    Graph& graph_;
    const InputSchema& input_;
    const TableInput& table_;
    std::set<std::string> chosen_;
    Shape rows_;
    std::vector<ColumnSchema> numbers_;
    std::vector<int32_t> numberIndices_;
    std::vector<Tensor> parts_;
};

/// A name may hold commas itself, so the longest that fits is taken.
std::set<std::string> columnsListed(std::string_view list, const std::vector<ColumnSchema>& columns) {
    Names names(columns.size());
    std::ranges::transform(columns, names.begin(), &ColumnSchema::name);
    std::set<std::string> chosen;
    for (size_t start = 0; (start = list.find_first_not_of(", ")) != std::string_view::npos;) {
        list.remove_prefix(start);
        std::string_view longest;
        for (const std::string& name : names) {
            if (!list.starts_with(name) || name.size() < longest.size()) continue;
            const size_t next = list.find_first_not_of(' ', name.size());
            if (next == std::string_view::npos || list[next] == ',') longest = name;
        }
        const std::string_view first = list.substr(0, list.find(','));
        if (longest.empty())
            throw Error("no input column is named {}. {}", inQuotes(first), suggestion(first, names));
        list.remove_prefix(chosen.emplace(longest).first->size());
    }
    return chosen;
}

/// The second row lacks every other number.
InputPort numberPort(const InputSchema& input, const ColumnSchema& column, int64_t position, int64_t count) {
    const auto example = [&column, position](int64_t row, int64_t, RandomSequence& random) {
        // Exports take raw values as floats, so it is a float before its origin is subtracted.
        const auto raw = static_cast<float>(column.origin + exampleOf(column, random));
        return row == 1 && position % 2 == 0 ? NAN : raw - column.origin;
    };
    return {.name = column.name,
            .conversion = Conversion::SubtractOrigin,
            .column = &column,
            .feed = input.name,
            .position = position,
            .feedWidth = count,
            .example = example};
}

/// The last row has no category.
InputPort categoryPort(const ColumnSchema& column, std::string feed) {
    const auto example = [&names = column.categories](int64_t row, int64_t rows, RandomSequence& random) {
        // A column that training saw no category of has only "NA", which matches no cell.
        const bool hasNone = row + 1 == rows || names.empty() || names == Names{"NA"};
        return static_cast<double>(hasNone ? kNoCategory : random.below(std::ssize(names)));
    };
    return {.name = column.name,
            .conversion = Conversion::LookUp,
            .column = &column,
            .feed = std::move(feed),
            .type = DType::Int32,
            .limit = std::ssize(column.categories),
            .example = example};
}

/// Each sample has a few indices, and the last has none.
InputPort textPort(const ColumnSchema& column, Conversion conversion, const std::string& feed) {
    const TextInput& text = column.text.value();
    const bool isSet = conversion == Conversion::TokensOfText;
    const int64_t length = isSet ? text.mostTokens : text.mostWords,
                  limit = isSet ? text.tokenCount() : text.wordCount();
    const auto example = [=](int64_t element, int64_t count, RandomSequence& random) {
        return element % length < 12 && element + length < count ? static_cast<double>(random.below(limit))
                                                                 : -1.0;
    };
    return {.name = column.name + (isSet ? ".tokens" : ".words"),
            .conversion = conversion,
            .column = &column,
            .shape = {length},
            .feed = isSet ? feed : TextInput::wordsFeed(feed),
            .type = DType::Int32,
            .limit = limit,
            .example = example};
}

}  // namespace

std::span<const ColumnSchema> textsOf(const InputSchema& input) {
    const auto* table = std::get_if<TableInput>(&input.definition);
    return table != nullptr ? table->texts : std::span<const ColumnSchema>();
}

std::string TableInput::textFeed(const InputSchema& input, size_t text) {
    return fmt::format("{}.text{}", input.name, text);
}

int64_t TableInput::numberColumns() const {
    return std::ranges::count(columns, false, &ColumnSchema::categorical);
}

std::string TableInput::categoryFeed(const InputSchema& input, size_t column) {
    return input.name + "." + std::to_string(column);
}

std::vector<InputPort> TableInput::ports(const InputSchema& input) const {
    const int64_t count = numberColumns();
    std::vector<InputPort> all;
    int64_t position = 0;
    for (const ColumnSchema& column : columns) {
        all.push_back(column.categorical ? categoryPort(column, categoryFeed(input, all.size()))
                                         : numberPort(input, column, position++, count));
        if (window > 0) all.back().shape = {rows()};
    }
    for (size_t index = 0; index < texts.size(); ++index) {
        if (!texts[index].text->hasPieces())
            all.push_back(textPort(texts[index], Conversion::TokensOfText, textFeed(input, index)));
        all.push_back(textPort(texts[index], Conversion::WordsOfText, textFeed(input, index)));
    }
    return all;
}

/// The scaled numbers, marks for gaps, bins, the cycles of dates, and a one-hot run for each category column.
Preprocessed TableInput::preprocess(Graph& graph, const InputSchema& input) const {
    return preprocessSome(graph, input, {});
}

Preprocessed TableInput::preprocessSome(Graph& graph, const InputSchema& input, std::string_view list) const {
    std::set<std::string> chosen =
        list.empty() ? std::set<std::string>() : columnsListed(list, input.columns());
    if (chosen.empty() && columns.empty() && !texts.empty()) chosen = {texts.front().name};
    for (size_t index = 0; index < texts.size(); ++index) {
        if (!chosen.contains(texts[index].name)) continue;
        if (chosen.size() > 1)
            throw Error("{} is text, which needs an input layer of its own.", inQuotes(texts[index].name));
        return texts[index].text->preprocess(graph, textFeed(input, index));
    }
    TableEncoding encoding(graph, input, *this, std::move(chosen));
    Preprocessed row{encoding.build(), std::ranges::any_of(columns, &ColumnSchema::isScaled)};
    if (window == 0) row.table = std::move(encoding.pieces);
    row.scale = encoding.scale;
    return row;
}

std::string TableInput::description(const InputSchema& /*input*/) const {
    std::string count = counted(std::ssize(columns), "column");
    if (!texts.empty()) {
        Names names(texts.size());
        std::ranges::transform(texts, names.begin(), &ColumnSchema::name);
        return fmt::format("the text of {}{}", listed(names),
                           columns.empty() ? "" : ", and " + counted(std::ssize(columns), "other column"));
    }
    if (window == 0) return count;
    return fmt::format("{} of {} {}", count, counted(window, "row"), horizon > 0 ? "before it" : "at a time");
}

std::string TableInput::outline(const InputSchema& input) const { return description(input); }

void TableInput::write(Json& json) const {
    json.update({{"columns", columnsJson(columns)},
                 {"squashes", squashes},
                 {"window", window},
                 {"horizon", horizon},
                 {"series_column", seriesColumn},
                 {"time_column", timeColumn},
                 {"clock_column", clockColumn},
                 {"ordered", ordered},
                 {"shortest_step", shortestStep},
                 {"longest_step", longestStep},
                 {"heeds_gaps", heedsGaps},
                 {"usual_step", usualStep}});
    if (!texts.empty()) json["texts"] = columnsJson(texts);
    if (forecasting)
        json["forecasting"] = {{"steps", forecasting->steps},
                               {"season", forecasting->season},
                               {"known", forecasting->known},
                               {"roughness", forecasting->roughness},
                               {"least_spread", forecasting->leastSpread}};
    if (forecasting && forecasting->timetable)
        json["forecasting"]["timetable"] = timetableJson(*forecasting->timetable);
}

void TableInput::read(const Json& json) {
    columns = readColumns(json.at("columns"));
    squashes = json.at("squashes");
    window = json.at("window");
    horizon = json.at("horizon");
    seriesColumn = json.at("series_column");
    timeColumn = json.at("time_column");
    clockColumn = json.at("clock_column");
    ordered = json.at("ordered");
    shortestStep = json.at("shortest_step");
    longestStep = json.at("longest_step");
    heedsGaps = json.at("heeds_gaps");
    usualStep = json.value("usual_step", 0.0);
    texts = readColumns(json.value("texts", Json::array()));
    const auto isText = [](const ColumnSchema& column) { return column.text && !column.categorical; };
    if (!std::ranges::all_of(texts, isText) ||
        std::ranges::any_of(columns, [](const ColumnSchema& column) { return column.text.has_value(); }) ||
        (window > 0 && !texts.empty()))
        throw Error("its description of the texts is damaged.");
    if (!json.contains("forecasting")) return;
    const Json& plan = json["forecasting"];
    forecasting = Forecasting{plan.at("steps"), plan.at("season"), plan.at("known"), plan.at("roughness"),
                              plan.at("least_spread")};
    if (plan.contains("timetable")) forecasting->timetable = readTimetable(plan["timetable"]);
    if (window < 1 || forecasting->steps < 1 || forecasting->season < 0 || columns.empty() ||
        columns.front().categorical)
        throw Error("its description of the series is damaged.");
}

InputTraits TableInput::traits() const {
    InputTraits own{.window = window,
                    .hasLastValue = heedsGaps && !forecasting,
                    .hasIdleFeatures = squashes,
                    .isRow = window == 0 && texts.empty(),
                    .texts = std::ssize(texts),
                    .isAllText = columns.empty() && !texts.empty()};
    for (const ColumnSchema& column : columns) {
        if (!column.categorical) own.numberNames.push_back(column.name);
        own.categories += std::ssize(column.categories);
        own.bins = std::max(own.bins, std::ssize(column.edges) - 1);
    }
    if (forecasting) std::tie(own.season, own.knownAhead) = std::tie(forecasting->season, forecasting->known);
    return own;
}

std::vector<InputVariable> TableInput::variables(const InputSchema& input) const {
    std::vector<InputVariable> all;
    for (const InputPort& port : ports(input)) {
        const ColumnSchema& column = *port.column;
        if (port.conversion == Conversion::WordsOfText && !column.text->hasPieces()) {
            all.back().furtherFeed = port.feed;
            continue;
        }
        all.push_back({.name = column.name,
                       .feed = port.feed,
                       .position = port.position,
                       .stride = port.feedWidth,
                       .origin = column.origin,
                       .isPlainNumber = window == 0 && !column.categorical && !column.date && !column.text});
    }
    return all;
}

std::vector<int32_t> TableInput::variableOfFeatures(const InputSchema& input) const {
    Graph graph;
    TableEncoding encoding(graph, input, *this);
    encoding.build();
    return encoding.columnOfFeatures;
}

std::map<std::string, std::string> TableInput::metadata(const InputSchema& input) const {
    Json names = Json::array();
    for (const ColumnSchema& column : input.columns()) names.push_back(column.name);
    std::map<std::string, std::string> entries{{"columns", compactJson(names)}};
    if (horizon > 0) entries["horizon"] = std::to_string(forecasting ? forecasting->steps : horizon);
    if (forecasting) entries["known"] = compactJson(forecasting->known);
    return entries;
}

/// A least and a largest value are single rows', so they are rounded outwards.
void TableInput::anonymise() {
    for (ColumnSchema& column : columns) {
        if (column.range.size() != 2) continue;
        const double unit = std::pow(10, std::floor(std::log10((column.range[1] - column.range[0]) / 3)));
        column.range = {std::floor((column.range[0] + column.origin) / unit) * unit - column.origin,
                        std::ceil((column.range[1] + column.origin) / unit) * unit - column.origin};
    }
}

}  // namespace espalier
