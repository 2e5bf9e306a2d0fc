#include "core/data/table/table_fitting.h"

#include <algorithm>

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/data/text/vocabulary.h"
#include "core/project/templates.h"

namespace espalier {
namespace {

using Kind = ColumnSummary::Kind;
using Role = ColumnSummary::Role;

constexpr size_t kRowsForQuantiles = 20'000;

double quantile(const std::vector<double>& sorted, double share) {
    return sorted[static_cast<size_t>(std::lround(share * static_cast<double>(sorted.size() - 1)))];
}

/// The deviation of a normal distribution with the same middle. No outlier can move it.
double robustSpread(const std::vector<double>& sorted, double median) {
    const double spread = std::max((quantile(sorted, 0.75) - quantile(sorted, 0.25)) / 1.349,
                                   (quantile(sorted, 0.9) - quantile(sorted, 0.1)) / 2.563);
    if (spread > 0) return spread;
    std::vector<double> distances;
    for (const double value : sorted) {
        if (value != median) distances.push_back(std::abs(value - median));
    }
    std::ranges::sort(distances);
    return distances.empty() ? 0 : quantile(distances, 0.5) / 2;
}

std::vector<double> binEdges(const std::vector<double>& sorted, int64_t bins, double origin) {
    std::vector<double> edges;
    for (int64_t edge = 0; bins > 0 && edge <= bins; ++edge) {
        const double value = static_cast<float>(
            quantile(sorted, static_cast<double>(edge) / static_cast<double>(bins)) - origin);
        if (std::isfinite(value) && (edges.empty() || value - edges.back() > 1e-30)) edges.push_back(value);
    }
    return edges.size() > 2 ? edges : std::vector<double>();  // One bin would only repeat the number.
}

/// The same values, but none more often than fills one bin. Else a common value, such as 0, would take up the
/// bins that the others need.
std::vector<double> withoutCrowds(const std::vector<double>& sorted, int64_t bins) {
    std::vector<double> thinned = sorted;
    for (size_t before = 0; bins > 0 && thinned.size() != before;) {
        before = thinned.size();
        const auto most = static_cast<size_t>(divideUp(std::ssize(thinned), bins));
        std::vector<double> kept;
        for (const double value : thinned) {
            if (kept.size() < most || kept[kept.size() - most] != value) kept.push_back(value);
        }
        thinned = std::move(kept);
    }
    return thinned;
}

/// To the coarsest power of ten that is within `most`.
double rounded(double value, double most) {
    if (!(most > 1e-300) || !std::isfinite(most)) return value;
    const double unit = std::pow(10, std::floor(std::log10(most)));
    return unit < 1 ? std::round(value * std::round(1 / unit)) / std::round(1 / unit)
                    : std::round(value / unit) * unit;
}

/// A quantile is one row's value, and the model may go to a stranger.
std::vector<double> roundedEdges(const std::vector<double>& edges, double origin) {
    std::vector<double> result = edges;
    for (size_t index = 0; index < edges.size(); ++index) {
        const double below = index > 0 ? edges[index] - edges[index - 1] : HUGE_VAL;
        const double above = index + 1 < edges.size() ? edges[index + 1] - edges[index] : HUGE_VAL;
        result[index] =
            static_cast<float>(rounded(edges[index] + origin, std::min(below, above) / 2) - origin);
    }
    return std::ranges::adjacent_find(result, std::greater_equal()) == result.end() ? result : edges;
}

/// The year, the week and the day, if the dates go round them twice and fall in different parts of them.
std::vector<double> cyclesIn(const std::vector<double>& days) {
    std::vector<double> periods;
    for (const double period : {365.2425, 7.0, 1.0}) {
        const bool varies = std::ranges::any_of(days, [&](double day) {
            return std::abs(std::remainder(day - days.front(), period)) > period / 50;
        });
        const bool isTimeOfDay = period == 1 && days.front() >= 0 && days.back() < 1;
        if (varies && (isTimeOfDay || days.back() - days.front() >= 1.5 * period)) periods.push_back(period);
    }
    return periods;
}

/// A category that a long list has only once can teach nothing but that row's target.
ColumnSchema fitCategories(const StudiedColumn& column, const Rows& training) {
    constexpr int64_t kLongList = 100;
    std::vector<int64_t> counts(column.categories.names.size());
    for (const int32_t row : training) {
        if (const int32_t code = column.categories.codes[row]; code != kNoCategory) ++counts[code];
    }
    int64_t least = column.distinct > kLongList ? 2 : 1;
    while (std::ranges::count_if(counts, [&](int64_t count) { return count >= least; }) > kMostCategories)
        least += 1 + least / 4;
    ColumnSchema schema{column.summary.name, true};
    for (size_t code = 0; code < counts.size(); ++code) {
        if (counts[code] >= least) schema.categories.push_back(column.categories.names[code]);
    }
    if (schema.categories.empty())
        schema.categories = {"NA"};  // Matches no cell, but keeps the column's input.
    schema.missing = column.categories.missing;
    const std::map<std::string, int32_t> usual =
        column.categories.spellings.empty() ? std::map<std::string, int32_t>() : spellingsOf(schema);
    const CategoryLookup lookup(schema.categories);
    std::ranges::copy_if(column.categories.spellings, std::back_inserter(schema.spellings),
                         [&](const std::string& spelling) {
                             return !usual.contains(spelling) && lookup.codeOf(spelling) != kNoCategory;
                         });
    return schema;
}

std::vector<ColumnSchema> fitTexts(const Table& table, const TableStudy& study, const DataSpec& spec,
                                   const Rows& training) {
    std::vector<TextColumn> cells;
    for (size_t index = 0; index < study.columns.size(); ++index) {
        if (study.columns[index].isText()) cells.push_back(textOf(table.columns[index]));
    }
    const Settings options(dataSettings("table"), spec.settings);
    const int64_t words = options.word("words") == "auto" ? 0 : options.integer("words");
    const std::string network(options.word("tokeniser"));
    const auto longest = std::ranges::max_element(cells, {}, &TextColumn::bytes);
    std::vector<ColumnSchema> texts;
    for (const TextColumn& own : cells) {
        TextInput text = !network.empty() && &own == &*longest ? fitPieces(own, training, words, network)
                                                               : fitTokens(own, training, words);
        text.isOfFiles = table.naming == Table::Naming::File;
        texts.push_back({.name = own.name, .text = std::move(text)});
    }
    return texts;
}

class Fitter {
public:
    Fitter(const TableStudy& study, const DataSpec& spec, const Rows& training)
        : options_(dataSettings("table"), spec.settings),
          training_(training),
          some_(someOf(training, kRowsForQuantiles)),
          ordered_(study.ordered),
          rounds_(spec.version > 1),
          findsAnomalies_(spec.task() == &anomalyTask()) {
        input_.window = study.window;
        input_.horizon = study.window == 0 || findsAnomalies_ ? 0
                         : study.forecasting                  ? 1
                                                              : options_.integer("horizon");
        input_.forecasting = study.forecasting;
        input_.usualStep = study.spacing.usual;
        input_.seriesColumn = study.series;
        input_.timeColumn = study.time;
        input_.clockColumn = study.clock;
        input_.ordered = study.ordered;
        input_.shortestStep = study.spacing.shortest;
        input_.longestStep = study.spacing.longest;
        input_.heedsGaps = study.window > 0;
        // A series may drift far from its start, and that must not be flattened.
        input_.squashes = options_.word("scaling") == "robust" && input_.window == 0;
        for (const StudiedColumn& column : study.columns) {
            if ((column.summary.role == Role::Input && !column.isText()) || column.isPastAnInput)
                columns_.push_back(&column);
        }
        if (study.forecasting) std::ranges::stable_partition(columns_, &StudiedColumn::isPastAnInput);
        bins_ = input_.window > 0                ? 0
                : !options_.word("bins").empty() ? suitableBins()
                                                 : options_.integer("bins");
    }

    InputSchema run(std::vector<ColumnSchema> texts) {
        input_.texts = std::move(texts);
        input_.columns.resize(columns_.size());
        forEachInParallel(std::ssize(columns_), [&](int64_t index) {
            const StudiedColumn& column = *columns_[index];
            input_.columns[index] =
                column.hasNumbers() ? fitNumbers(column) : fitCategories(column, training_);
        });
        InputSchema input{.name = kMainInput, .definition = std::move(input_)};
        Graph graph;
        input.shape = withoutBatch(input.preprocess(graph).values.shape());
        return input;
    }

private:
    /// Each bin needs rows enough to be learnt, and very wide tables are pixels or spectra, which need none.
    int64_t suitableBins() const {
        const auto rows = std::ssize(training_);
        if (columns_.size() > 200 || rows < 500) return 0;
        // With very many categories, the network has no embedding of numbers.
        int64_t categories = 0;
        for (const StudiedColumn* column : columns_) categories += std::ssize(column->categories.names);
        if (options_.word("bins") == "fine" && categories < kManySparseFeatures)
            return std::min<int64_t>(128, rows / 10);
        return rows < 3000 ? 4 : rows < 20'000 ? 16 : 24;
    }

    ColumnSchema fitNumbers(const StudiedColumn& column) const {
        ColumnSchema fitted{.name = column.summary.name,
                            .date = column.summary.kind == Kind::Date,
                            .missing = column.missing()};
        std::vector<double> sorted = sortedValues(column.numbers, some_);
        const size_t missing = some_.size() - sorted.size();
        // What is rare may have been passed over.
        if (sorted.empty() || sorted.front() == sorted.back())
            sorted = sortedValues(column.numbers, training_);
        if (sorted.empty()) sorted = {0};
        fitted.fitsFloats =
            std::ranges::all_of(sorted, [](double value) { return value == static_cast<float>(value); });
        Moments middle{quantile(sorted, 0.5)};
        if (input_.squashes) {
            middle.deviation = robustSpread(sorted, middle.mean);
            if (rounds_) middle.mean = rounded(middle.mean, middle.deviation / 5);
        } else {
            middle = momentsOf(column.numbers, training_);
        }
        constexpr double kSmallest = 1e-35;
        if (options_.word("scaling") == "none") {
            fitted.fill = middle.mean;
        } else if (middle.deviation > 0 && middle.deviation < kSmallest) {
            throw Error("the values in {} are too small for 32-bit arithmetic. Rescale the column.",
                        inQuotes(fitted.name));
        } else {
            fitted.origin = fitted.date && !column.isTimeOfDay() ? std::round(middle.mean) : middle.mean;
            // Nothing can be learnt from a constant, so other values in it later must change nothing.
            fitted.scale = middle.deviation > 0 ? 1 / middle.deviation : 0;
            // But that a constant changes is an anomaly.
            if (middle.deviation == 0 && findsAnomalies_)
                fitted.scale =
                    1 / (middle.mean == 0 ? 0.1 : std::max(std::abs(middle.mean) / 100, kSmallest));
        }
        fitted.marksGaps = input_.squashes && missing >= 5;
        if (fitted.date) fitted.periods = cyclesIn(sorted);
        if (fitted.date && ordered_ && !column.isTimeOfDay()) {
            fitted.scale = 0;  // Every later date lies outside the training range.
        } else {
            fitted.edges = binEdges(rounds_ ? withoutCrowds(sorted, bins_) : sorted, bins_, fitted.origin);
            if (rounds_) fitted.edges = roundedEdges(fitted.edges, fitted.origin);
        }
        if (fitted.scale != 0) fitted.range = rangeOf(column.numbers, fitted.origin);
        // A trained network may be ten times as steep as its inputs.
        fitted.inDoubles = rounds_ && 10 * fitted.roundingShare() > kHarmlessShare;
        return fitted;
    }

    Numbers rangeOf(const NumberValues& values, double origin) const {
        double least = HUGE_VAL, most = -HUGE_VAL;
        values.forEach(training_, [&](int32_t, double value) {
            least = std::min(least, value);  // In this order, a NaN is passed over.
            most = std::max(most, value);
        });
        return least < most ? Numbers{least - origin, most - origin} : Numbers();
    }

    Settings options_;
    const Rows& training_;
    Rows some_;
    bool ordered_, rounds_, findsAnomalies_;
    std::vector<const StudiedColumn*> columns_;
    int64_t bins_;
    TableInput input_;
};

}  // namespace

InputSchema fitInputs(const Table& table, const TableStudy& study, const DataSpec& spec,
                      const Rows& training) {
    return Fitter(study, spec, training).run(fitTexts(table, study, spec, training));
}

}  // namespace espalier
