#include "core/model/forecasting.h"

#include <algorithm>

#include "core/data/data_kind.h"
#include "core/data/dataset.h"
#include "core/data/table/series/calendar.h"
#include "core/data/table/series/grid.h"
#include "core/data/table/values/cells.h"
#include "core/data/table/values/dates.h"

namespace espalier {
namespace {

class Forecaster {
public:
    Forecaster(const Model& model, const SeriesHistory& history, int64_t steps)
        : model_(model),
          input_(model.schema.inputs.front()),
          table_(input_.as<TableInput>()),
          history_(history),
          steps_(steps),
          atOnce_(elementCount(model.schema.target.shape)),
          lead_(table_.window + table_.horizon - 1),
          ports_(input_.ports()),
          target_(*std::ranges::find(ports_, model.schema.target.columns.front().name, &InputPort::name)),
          work_{.width = history.width, .codes = std::vector<Rows>(history.codes.size())} {}

    Forecasts run(const Device& device) {
        constexpr double kMostValues = 2e8;
        if (static_cast<double>(history_.series.size()) *
                static_cast<double>((lead_ + steps_ + atOnce_) * std::ssize(ports_)) >
            kMostValues)
            throw Error("{} of {} series would not fit in memory. Ask for fewer.", counted(steps_, "step"),
                        history_.series.size());
        const Origins origins(history_, table_.window, atOnce_);
        Names tooShort;
        for (const SeriesHistory::OneSeries& series : history_.series) {
            int32_t origin = series.end;
            while (origin > series.first && std::isnan(history_.values[origin - 1])) --origin;
            origins.hasPast(series, origin) ? add(series, origin) : tooShort.push_back(series.name);
        }
        const std::string need =
            fmt::format("at least {} of {} in its last {}", counted(divideUp(table_.window, 2), "value"),
                        inQuotes(target_.name), counted(table_.window, "row"));
        if (result_.series.empty())
            throw Error("the series is too short, or its last rows follow a long gap: a forecast needs {}. "
                        "Give more of its past, or check its latest dates.",
                        need);
        if (!tooShort.empty())
            warn(fmt::format("There is no forecast for {}: a series needs {}.", listed(tooShort), need));
        if (!heldColumns_.empty())
            warn(fmt::format("The data has no {} for some steps ahead, so the last known value is taken to "
                             "go on. To plan otherwise, add rows with a time and those values, but no {}.",
                             listed({heldColumns_.begin(), heldColumns_.end()}), inQuotes(target_.name)));
        if (steps_ > horizonOf(model_.schema))
            warn(fmt::format("The model was trained to look {} ahead. Later steps build on its own "
                             "forecasts, and their band is a guess.",
                             counted(horizonOf(model_.schema), "step")));
        for (int64_t done = 0; done < steps_; done += atOnce_)
            take(done, predictExactly(model_, windowsAfter(done), device));
        return std::move(result_);
    }

private:
    void warn(const std::string& message) { result_.notes.push_back({Problem::Severity::Warning, message}); }

    /// Copies the end of a series, with room for the steps ahead.
    void add(const SeriesHistory::OneSeries& series, int32_t origin) {
        const int64_t first = work_.series.empty() ? 0 : work_.series.back().end,
                      count = lead_ + steps_ + atOnce_;
        work_.series.push_back(
            {series.name, static_cast<int32_t>(first), static_cast<int32_t>(first + count)});
        work_.numbers.resize((first + count) * work_.width);
        history_.readNumbers(series, origin - lead_, std::span(work_.numbers).subspan(first * work_.width));
        SeriesForecast& forecast =
            result_.series.emplace_back(SeriesForecast{series.name, momentsFrom(series, origin)});
        for (size_t column = 0; column < ports_.size(); ++column) {
            const InputPort& port = ports_[column];
            const bool isKnown =
                table_.forecasting && std::ranges::count(table_.forecasting->known, port.name) > 0;
            if (port.column->categorical) {
                work_.codes[column].resize(first + count);
                history_.readCodes(column, series, origin - lead_,
                                   std::span(work_.codes[column]).subspan(first));
            }
            for (int64_t step = 0; step < steps_; ++step) {
                const int64_t slot = first + lead_ + step;
                const bool lacks = port.column->categorical ? work_.codes[column][slot] == kNoCategory
                                                            : std::isnan(numberAt(slot, port));
                if (lacks && isKnown) heldColumns_.insert(port.name);
                if (lacks && port.column->categorical)
                    work_.codes[column][slot] = work_.codes[column][slot - 1];
                if (port.name == table_.timeColumn)
                    numberAt(slot, port) = static_cast<float>(
                        (table_.clockColumn.empty() ? forecast.moments[step]
                                                    : std::floor(forecast.moments[step] + 1e-9)) -
                        port.column->origin);
                if (port.name == table_.clockColumn)
                    numberAt(slot, port) = static_cast<float>(
                        (forecast.moments[step] - std::floor(forecast.moments[step] + 1e-9)) *
                            (port.column->date ? 1 : 24) -
                        port.column->origin);
            }
        }
    }

    /// Those that the data has rows for, and then more in the same rhythm.
    Numbers momentsFrom(const SeriesHistory::OneSeries& series, int32_t origin) const {
        if (history_.moments.empty()) return {};
        Numbers written;
        for (int32_t slot = series.first; slot < series.end; ++slot) {
            if (history_.rows[slot] >= 0) written.push_back(history_.moments[slot]);
        }
        Numbers moments(history_.moments.begin() + origin, history_.moments.begin() + series.end);
        Numbers steps(written.size());
        std::adjacent_difference(written.begin(), written.end(), steps.begin());
        steps.erase(steps.begin());
        const double step = table_.usualStep > 0 ? table_.usualStep : spacingOf(steps).usual;
        std::ranges::copy(
            momentsAfter(written, step,
                         table_.forecasting ? table_.forecasting->timetable : findTimetable(written, step),
                         steps_),
            std::back_inserter(moments));
        moments.resize(steps_);
        return moments;
    }

    float& numberAt(int64_t slot, const InputPort& port) {
        return work_.numbers[slot * work_.width + port.position];
    }

    Samples windowsAfter(int64_t done) const {
        Samples windows{static_cast<int32_t>(work_.series.size())};
        const auto addField = [&]<class T>(const std::string& name, int64_t width, std::vector<T> values,
                                           const auto& read) {
            values.resize(windows.count * width);
            for (int64_t index = 0; index < windows.count; ++index)
                read(work_.series[index], work_.series[index].first + done,
                     std::span(values).subspan(index * width, width));
            windows.fields.push_back({name, width, std::move(values)});
        };
        addField(input_.name, table_.rows() * work_.width, Field::Reals(),
                 std::bind_front(&SeriesHistory::readNumbers, &work_));
        for (size_t column = 0; column < ports_.size(); ++column) {
            if (ports_[column].column->categorical)
                addField(ports_[column].feed, table_.rows(), Field::Indices(),
                         std::bind_front(&SeriesHistory::readCodes, &work_, column));
        }
        return windows;
    }

    void take(int64_t done, const Predictions& predicted) {
        const bool hasBand = model_.schema.target.calibration.intervals.has_value();
        const int64_t horizon = horizonOf(model_.schema);
        const double least = model_.schema.target.calibration.stopsAtZero ? 0 : -HUGE_VAL;
        for (int64_t index = 0; index < std::ssize(result_.series); ++index) {
            SeriesForecast& forecast = result_.series[index];
            for (int64_t step = done; step < std::min(steps_, done + atOnce_); ++step) {
                const int64_t cell = index * atOnce_ + step - done;
                const double value = forecast.values.emplace_back(predicted.values[cell]);
                numberAt(work_.series[index].first + lead_ + step, target_) =
                    static_cast<float>(value - target_.column->origin);
                if (!hasBand) continue;
                // Beyond the horizon, the band widens as a random walk's would.
                const double reach =
                    step < horizon
                        ? predicted.others[1].values[cell] - value
                        : (forecast.high[horizon - 1] - forecast.values[horizon - 1]) *
                              std::sqrt(static_cast<double>(step + 1) / static_cast<double>(horizon));
                forecast.low.push_back(std::max(least, value - reach));
                forecast.high.push_back(value + reach);
            }
        }
    }

    const Model& model_;
    const InputSchema& input_;
    const TableInput& table_;
    const SeriesHistory& history_;
    /// `lead_` is how far before a sample's first step its window begins.
    int64_t steps_, atOnce_, lead_;
    std::vector<InputPort> ports_;
    const InputPort& target_;
    SeriesHistory work_;
    std::set<std::string> heldColumns_;
    Forecasts result_;
};

}  // namespace

bool canForecast(const Schema& schema) {
    const auto* table = std::get_if<TableInput>(&schema.inputs.front().definition);
    return table != nullptr && table->horizon > 0 && table->heedsGaps && schema.target.units().size() == 1 &&
           std::ranges::count(table->columns, schema.target.columns.front().name, &ColumnSchema::name) > 0;
}

int64_t horizonOf(const Schema& schema) {
    const auto& table = schema.inputs.front().as<TableInput>();
    return table.forecasting ? table.forecasting->steps : table.horizon;
}

Samples samplesToContinue(const Model& model, const Path& data, const OnProgress& onProgress) {
    const DataSpec& spec = model.project.data;
    std::error_code ignored;
    const bool isOwn =
        model.schema.target.isForecast() && std::filesystem::equivalent(data, spec.path, ignored);
    return isOwn ? openSource({spec, data, &model.schema, onProgress})->encode(model.schema, false)
                 : loadSamples(spec, model.schema, data, false, onProgress);
}

Forecasts forecastBeyond(const Model& model, const Samples& samples, int64_t steps, const Device& device) {
    if (!canForecast(model.schema))
        throw Error("this model does not forecast a series. Make a project with the task forecast (--task "
                    "forecast).");
    if (!samples.timeline.history) throw Error("the data has no rows to forecast from.");
    return Forecaster(model, *samples.timeline.history, steps).run(device);
}

std::string forecastsCsv(const Forecasts& forecasts, const Schema& schema) {
    const auto& table = schema.inputs.front().as<TableInput>();
    const bool isNamed = !table.seriesColumn.empty();
    std::string text = fmt::format("{},{}prediction,low,high\n",
                                   csvText(table.timeColumn.empty() ? "step" : table.timeColumn),
                                   isNamed ? csvText(table.seriesColumn) + ',' : "");
    const auto cellOf = [&](const Numbers& values, size_t step) {
        return values.empty()                 ? ""
               : schema.target.needsDoubles() ? fmt::format("{}", values[step])
                                              : fmt::format("{}", static_cast<float>(values[step]));
    };
    for (const auto& [name, moments, values, low, high] : forecasts.series) {
        // All are written alike, so midnight gets its time too.
        const bool hasTimes =
            std::ranges::any_of(moments, [](double moment) { return dateText(moment).size() > 10; }) ||
            (!moments.empty() && table.usualStep > 0 && table.usualStep < 1);
        for (size_t step = 0; step < values.size(); ++step) {
            std::string time = moments.empty() ? std::to_string(step + 1) : dateText(moments[step]);
            if (hasTimes && time.size() == 10) time += " 00:00:00";
            text += fmt::format("{},{}{},{},{}\n", time, isNamed ? csvText(name) + ',' : "",
                                cellOf(values, step), cellOf(low, step), cellOf(high, step));
        }
    }
    return text;
}

}  // namespace espalier
