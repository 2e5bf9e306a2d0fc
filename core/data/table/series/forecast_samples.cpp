#include "core/data/table/series/forecast_samples.h"

#include <algorithm>

#include "core/data/table/series/grid.h"

namespace espalier {
namespace {

template <class T>
std::vector<T> bySlot(const SeriesHistory& history, const Field& field, T missing) {
    const auto& byRow = std::get<std::vector<T>>(field.values);
    std::vector<T> values(history.rows.size() * field.width, missing);
    for (size_t slot = 0; slot < history.rows.size(); ++slot) {
        if (history.rows[slot] >= 0)
            std::copy_n(&byRow[history.rows[slot] * field.width], field.width, &values[slot * field.width]);
    }
    return values;
}

}  // namespace

std::shared_ptr<const SeriesHistory> historyOf(const Table& table, const TimeOrder& order,
                                               const InputSchema& input, const NumberValues& values,
                                               const CategoryValues& names, const Samples& samples) {
    const auto& own = input.as<TableInput>();
    const int64_t reach = own.window + (own.forecasting ? own.forecasting->steps : own.horizon);
    const double usual = own.usualStep > 0 ? own.usualStep : spacingOf(order).usual;
    SeriesHistory history =
        gridOf(table, order, {usual, own.shortestStep, own.longestStep > 0 ? own.longestStep : HUGE_VAL},
               own.forecasting ? own.forecasting->timetable : std::nullopt, reach,
               [&](int32_t row) { return values[row]; });
    for (SeriesHistory::OneSeries& series : history.series) {
        if (const int32_t code = names.codes.empty() ? kNoCategory : names.codes[history.rows[series.first]];
            code != kNoCategory)
            series.name = names.names[code];
    }
    history.width = own.numberColumns();
    history.numbers = bySlot<float>(history, samples.field(input.name), NAN);
    history.codes.resize(own.columns.size());
    for (size_t column = 0; column < own.columns.size(); ++column) {
        if (own.columns[column].categorical)
            history.codes[column] =
                bySlot<int32_t>(history, samples.field(TableInput::categoryFeed(input, column)), kNoCategory);
    }
    return std::make_shared<const SeriesHistory>(std::move(history));
}

void cutIntoForecasts(const Schema& schema, bool withTarget, Samples& samples) {
    const InputSchema& input = schema.inputs.front();
    const auto& table = input.as<TableInput>();
    const Forecasting& plan = table.forecasting.value();
    const std::shared_ptr<const SeriesHistory> history = samples.timeline.history;
    const Origins origins(*history, table.window, plan.steps);
    Rows scored;
    for (int32_t row = 0; row < samples.count; ++row) {
        const int32_t slot = history->slotOf[row];
        if (slot < 0) continue;
        if (!origins.hasPast(history->seriesAt(slot), slot))
            samples.unusable.emplace(
                row, fmt::format("it needs {} in the {} before it", inQuotes(table.columns.front().name),
                                 counted(table.window, "row")));
        if (origins.canBeScored(slot) && !samples.unusable.contains(row)) scored.push_back(row);
        // With no date, a row may be one number that many others share.
        for (int32_t before = std::max(0, slot - 8); before < slot; ++before)
            samples.contentKeys[row] = mix(samples.contentKeys[row], valueKey(history->values[before]));
    }

    const auto slotOf = [history](int32_t row) { return std::max(0, history->slotOf[row]); };
    samples.field(input.name) = {
        input.name, table.rows() * history->width,
        Field::Decoder<float>([history, slotOf, window = table.window](int32_t row, std::span<float> out) {
            history->readNumbers(history->seriesAt(slotOf(row)), slotOf(row) - window, out);
        })};
    for (size_t column = 0; column < table.columns.size(); ++column) {
        if (!table.columns[column].categorical) continue;
        Field& field = samples.field(TableInput::categoryFeed(input, column));
        field = {field.name, table.rows(),
                 Field::Decoder<int32_t>([history, slotOf, column, window = table.window](
                                             int32_t row, std::span<int32_t> out) {
                     history->readCodes(column, history->seriesAt(slotOf(row)), slotOf(row) - window, out);
                 })};
    }
    if (!withTarget) return;

    const ColumnSchema& target = schema.target.columns.front();
    auto learnt = std::make_shared<std::vector<float>>(origins.truths().size() + plan.steps);
    std::ranges::transform(origins.truths(), learnt->begin(), [&](double value) {
        return static_cast<float>((value - target.origin) / target.scale);
    });
    samples.field(schema.target.field) = {
        schema.target.field, plan.steps,
        Field::Decoder<float>([learnt, slotOf](int32_t row, std::span<float> out) {
            std::copy_n(learnt->begin() + slotOf(row), out.size(), out.begin());
        })};
    samples.labelled = std::move(scored);
    samples.timeline.season = plan.season;
}

}  // namespace espalier
