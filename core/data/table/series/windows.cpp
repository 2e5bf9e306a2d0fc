#include "core/data/table/series/windows.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/data/table/series/series.h"
#include "core/layers/layer.h"

namespace espalier {
namespace {

/// A table's inputs row by row, which the windows of all fields share.
class PastRows {
public:
    PastRows(const InputSchema& schema, Samples& samples)
        : input_(schema.as<TableInput>()), width_(input_.numberColumns()) {
        for (size_t column = 0, number = 0; column < input_.columns.size(); ++column) {
            const bool categorical = input_.columns[column].categorical;
            offsets_.push_back(categorical ? 0 : static_cast<int64_t>(number++));
            codes.push_back(categorical ? std::get<Field::Indices>(std::move(
                                              samples.field(TableInput::categoryFeed(schema, column)).values))
                                        : Field::Indices());
        }
        if (width_ > 0) numbers = std::get<Field::Reals>(std::move(samples.field(schema.name).values));
    }

    bool isMissing(int32_t row, size_t column) const {
        return input_.columns[column].categorical ? codes[column][row] == kNoCategory
                                                  : std::isnan(numbers[row * width_ + offsets_[column]]);
    }

    /// Where the row has no value of that target.
    void fillIn(int32_t row, size_t column, std::span<const double> prediction, size_t target,
                const Names& classes) {
        if (!isMissing(row, column)) return;
        const ColumnSchema& schema = input_.columns[column];
        if (schema.categorical) {
            const auto chosen = std::ranges::find(
                schema.categories, classes[std::ranges::max_element(prediction) - prediction.begin()]);
            if (chosen != schema.categories.end())
                codes[column][row] = static_cast<int32_t>(chosen - schema.categories.begin());
        } else {
            numbers[row * width_ + offsets_[column]] = static_cast<float>(prediction[target] - schema.origin);
        }
    }

    Field::Reals numbers;
    /// By column; empty for those of numbers.
    std::vector<Field::Indices> codes;
    Rows sequence;
    /// By row, where in the sequence its window begins, or -1.
    Rows starts;

private:
    TableInput input_;
    int64_t width_;
    Integers offsets_;
};

template <class T>
Field::Decoder<T> windowsOver(const std::shared_ptr<PastRows>& past, const std::vector<T>& values,
                              int64_t width) {
    return [past, &values, width](int32_t row, std::span<T> out) {
        const int32_t first = past->starts[row];
        if (first < 0) std::ranges::fill(out, 0);
        for (int64_t step = 0; first >= 0 && step * width < std::ssize(out); ++step)
            std::copy_n(&values[past->sequence[first + step] * width], width, &out[step * width]);
    };
}

/// For each target whose past is an input: its index among the inputs, and among the targets.
std::vector<std::pair<size_t, size_t>> pastTargets(const Schema& schema) {
    const std::vector<ColumnSchema>& inputs = schema.inputs.front().as<TableInput>().columns;
    std::vector<std::pair<size_t, size_t>> found;
    for (size_t target = 0; schema.target.isUsed() && target < schema.target.columns.size(); ++target) {
        const auto input = std::ranges::find(inputs, schema.target.columns[target].name, &ColumnSchema::name);
        if (input != inputs.end()) found.emplace_back(input - inputs.begin(), target);
    }
    return found;
}

/// A window with a labelled anomaly anywhere in it is not a normal one.
void spreadWeights(const TimeOrder& order, int64_t window, Samples& samples) {
    auto& weights = std::get<Field::Reals>(samples.field(kWeightField).values);
    const Rows latest = order.latestKnown([&](int32_t row) { return weights[row] == 0; }, 0);
    for (const int32_t row : order.sequence()) {
        if (latest[row] >= 0 && order.rowsBefore(row) - order.rowsBefore(latest[row]) < window)
            weights[row] = 0;
    }
}

class WindowCutter {
public:
    WindowCutter(const Table& table, const TimeOrder& order, const Schema& schema, Samples& samples)
        : table_(table),
          order_(order),
          schema_(schema),
          input_(schema.inputs.front().as<TableInput>()),
          samples_(samples),
          lead_(input_.window + input_.horizon - 1),
          targets_(pastTargets(schema)),
          past_(std::make_shared<PastRows>(schema.inputs.front(), samples)) {}

    void cut() {
        past_->sequence = order_.sequence();
        past_->starts.resize(table_.rows(), -1);
        for (int32_t position = 0; position < std::ssize(order_.sequence()); ++position) {
            const int32_t row = order_.sequence()[position];
            if (order_.rowsBefore(row) >= lead_) {
                past_->starts[row] = static_cast<int32_t>(position - lead_);
            } else {
                samples_.unusable[row] = fmt::format(
                    "it needs {} before it{}", counted(lead_, "row"),
                    order_.followsGap(row) ? ", with no gap and as far apart as in training" : "");
            }
        }
        addWindowsToKeys();
        samples_.windowOf = [past = past_, window = input_.window](int32_t row) {
            const auto first = past->sequence.begin() + past->starts[row];
            return Rows(first, first + window);
        };
        for (size_t column = 0; column < input_.columns.size(); ++column) {
            if (!input_.columns[column].categorical) continue;
            Field& field = samples_.field(TableInput::categoryFeed(schema_.inputs.front(), column));
            field = {field.name, input_.window, windowsOver(past_, past_->codes[column], 1)};
        }
        if (const int64_t width = input_.numberColumns(); width > 0)
            samples_.field(schema_.inputs.front().name) = {schema_.inputs.front().name, width * input_.window,
                                                           windowsOver(past_, past_->numbers, width)};
    }

    /// A row after the last known target of its series is forecast from the forecasts before it.
    void feedBack() {
        const Rows& sequence = order_.sequence();
        for (auto end = sequence.end(); end != sequence.begin() && !targets_.empty();) {
            const auto first = end - order_.rowsBefore(end[-1]) - 1;
            auto future = end;
            while (future != first && !hasTargets(future[-1])) --future;
            addFuture({future, end}, future == first ? -1 : future[-1]);
            end = first;
        }
        samples_.feedback.take = [past = past_, targets = targets_, classes = schema_.target.classes](
                                     int32_t row, std::span<const double> prediction) {
            for (const auto& [column, target] : targets)
                past->fillIn(row, column, prediction, target, classes);
        };
    }

    void requireKnownPast() {
        if (targets_.empty()) return;
        const Rows latest = order_.latestKnown([&](int32_t row) { return hasTargets(row); }, input_.horizon);
        for (const int32_t row : order_.sequence()) {
            const bool isKnown =
                latest[row] >= 0 && order_.rowsBefore(row) - order_.rowsBefore(latest[row]) <= lead_;
            if (!isKnown && !future_.contains(row))
                samples_.unusable.emplace(row, lackOf(targets_.front().first, -1));
        }
    }

private:
    /// A sample is its window too: its own row may be one number that many others share.
    void addWindowsToKeys() {
        constexpr uint64_t kBase = 0x9e3779b97f4a7c15;
        const Rows& sequence = order_.sequence();
        std::vector<uint64_t> prefixes{0};
        for (const int32_t row : sequence)
            prefixes.push_back(prefixes.back() * kBase + samples_.contentKeys[row]);
        uint64_t power = 1;
        for (int64_t step = 0; step < input_.window; ++step) power *= kBase;
        for (const int32_t row : sequence) {
            if (const int32_t start = past_->starts[row]; start >= 0)
                samples_.contentKeys[row] =
                    mix(samples_.contentKeys[row], prefixes[start + input_.window] - prefixes[start] * power);
        }
    }

    bool hasTargets(int32_t row) const {
        return std::ranges::none_of(targets_,
                                    [&](const auto& target) { return past_->isMissing(row, target.first); });
    }

    std::string lackOf(size_t column, int32_t row) const {
        return fmt::format("it needs {} {}", inQuotes(input_.columns[column].name),
                           row < 0 ? "in the rows before it" : "on " + table_.nameOf(row));
    }

    /// What keeps a future row from serving as history, though the last known row had it. Empty if nothing
    /// does.
    std::string lackIn(int32_t row, int32_t lastKnown) const {
        if (samples_.unusable.contains(row)) return lackOf(targets_.front().first, row);
        for (size_t column = 0; column < input_.columns.size(); ++column) {
            const bool isTarget = std::ranges::count(targets_, column, &std::pair<size_t, size_t>::first) > 0;
            if (!isTarget && past_->isMissing(row, column) && !past_->isMissing(lastKnown, column))
                return lackOf(column, row);
        }
        return {};
    }

    void addFuture(std::span<const int32_t> rows, int32_t lastKnown) {
        std::string lack = lastKnown < 0 ? lackOf(targets_.front().first, -1) : "";
        for (int64_t step = 0; step < std::ssize(rows); ++step) {
            future_.insert(rows[step]);
            if (lack.empty() && step >= input_.horizon) lack = lackIn(rows[step - input_.horizon], lastKnown);
            if (!lack.empty()) samples_.unusable.emplace(rows[step], lack);
            if (samples_.unusable.contains(rows[step])) continue;
            std::vector<Rows>& waves = samples_.feedback.waves;
            waves.resize(std::max<size_t>(waves.size(), step / input_.horizon + 1));
            waves[step / input_.horizon].push_back(rows[step]);
        }
    }

    const Table& table_;
    const TimeOrder& order_;
    const Schema& schema_;
    const TableInput& input_;
    Samples& samples_;
    int64_t lead_;
    std::vector<std::pair<size_t, size_t>> targets_;
    std::shared_ptr<PastRows> past_;
    std::set<int32_t> future_;
};

}  // namespace

Timeline timelineOf(const TimeOrder& order, const Schema& schema, const Samples& samples) {
    Timeline timeline{Rows(samples.count)};
    int32_t rank = 0;
    for (const int32_t row : order.sorted(order.sequence())) timeline.ranks[row] = rank++;
    const auto& input = schema.inputs.front().as<TableInput>();
    if (schema.target.isAnomaly() && order.hasDates()) {
        timeline.moments.resize(samples.count);
        for (const int32_t row : order.sequence()) timeline.moments[row] = order.momentOf(row);
    }
    if (schema.target.isAnomaly() || input.forecasting) return timeline;
    const bool knowsThePast =
        input.window > 0 ? !pastTargets(schema).empty() : order.hasDates() && schema.target.classes.empty();
    if (!knowsThePast || order.firstTie()) return timeline;
    std::vector<bool> known(samples.count);
    for (const int32_t row : *samples.labelled) known[row] = true;
    const int64_t horizon = std::max<int64_t>(input.horizon, 1);
    timeline.lastKnown = order.latestKnown([&](int32_t row) { return known[row]; }, horizon);
    if (!schema.target.classes.empty()) return timeline;
    const Field& target = samples.field(kTargetField);
    timeline.season = findSeason(order, [&](int32_t row) {
        return known[row] ? std::get<Field::Reals>(target.values)[row * target.width] : std::nan("");
    });
    if (timeline.season == 0) return timeline;
    timeline.seasonBefore = timeline.lastKnown;
    for (const int32_t row : order.sequence()) {
        const int32_t before = order.earlier(row, divideUp(horizon, timeline.season) * timeline.season);
        if (before >= 0 && known[before]) timeline.seasonBefore[row] = before;
    }
    return timeline;
}

void cutIntoWindows(const Table& table, const TimeOrder& order, const Schema& schema, bool feedsBack,
                    Samples& samples) {
    WindowCutter cutter(table, order, schema, samples);
    cutter.cut();
    if (schema.target.isAnomaly() && !feedsBack)
        spreadWeights(order, schema.inputs.front().traits().window, samples);
    if (feedsBack) cutter.feedBack();
    if (schema.inputs.front().as<TableInput>().heedsGaps) cutter.requireKnownPast();
    if (samples.labelled)
        std::erase_if(*samples.labelled, [&](int32_t row) { return samples.unusable.contains(row); });
}

}  // namespace espalier
