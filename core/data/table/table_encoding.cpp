#include "core/data/table/table_encoding.h"

#include <algorithm>

#include "core/base/memory.h"
#include "core/base/parallel.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/table/faults.h"
#include "core/data/table/files/margins.h"
#include "core/data/table/sample_weights.h"
#include "core/data/table/series/calendar.h"
#include "core/data/table/series/forecast_samples.h"
#include "core/data/table/series/series.h"
#include "core/data/table/series/windows.h"
#include "core/data/table/targets.h"
#include "core/data/table/values/dates.h"
#include "core/data/text/language.h"
#include "core/data/text/text_fields.h"

namespace espalier {
namespace {

/// Below this, keeping each cell's spelling for the user to see costs little.
constexpr int64_t kCellsWorthReleasing = 4'000'000;

class Encoder {
public:
    Encoder(Table& table, const Reading& reading, const Schema& schema)
        : table_(table),
          reading_(reading),
          schema_(schema),
          input_(schema.inputs.front().as<TableInput>()),
          finder_(table),
          reader_(table, reading.spec, reading.isOwn),
          samples_{table.rows()} {}

    Samples run(bool withTarget) {
        rows_ = predicts()
                    ? rowsToPredict()
                    : withoutExcluded(
                          table_,
                          rowsWithinMargins(
                              table_, reading_.isOwn ? findMargins(table_, leavesOutSubtotals(reading_.spec))
                                                     : marginsOfOtherData()),
                          reading_);

        if (withTarget) {
            encodeTargets(table_, targetColumns(), reading_, schema_, rows_, samples_);
            if (input_.window == 0) rows_ = *samples_.labelled;
        } else {
            copyIds();
            if (!predicts()) samples_.labelled = rows_;
        }
        if (schema_.weight && !predicts())
            samples_.fields.push_back(encodeWeights(table_, reader_, *schema_.weight, rows_));
        samples_.contentKeys.resize(table_.rows());
        const std::vector<NumberColumn> numbers = readNumbers();
        const std::optional<TimeOrder> order = orderInTime(numbers);
        if (!reading_.isOwn && finder_.find(reading_.spec.group) && input_.window == 0 && !predicts())
            samples_.groups = readCategories(cells(reading_.spec.group), rows_).codes;
        encodeCategories();
        addTexts();
        encodeNumbers(numbers);
        if (order && withTarget) samples_.timeline = timelineOf(*order, schema_, samples_);
        if (order && input_.window > 0) cut(*order, numbers, withTarget);
        return std::move(samples_);
    }

private:
    struct NumberColumn {
        Column* cells;
        NumberValues values;
        double origin;
    };

    bool predicts() const { return !reading_.wantsTargets; }
    /// Labels of anomalies may be absent, or be there though training had none.
    std::vector<size_t> targetColumns() const {
        std::vector<size_t> indices;
        for (const ColumnSchema& column : schema_.target.columns) {
            if (!schema_.target.isAnomaly() || finder_.find(column.name))
                indices.push_back(finder_.require(column.name));
        }
        if (!schema_.target.isAnomaly() || !indices.empty() || reading_.isOwn) return indices;
        const std::optional<size_t> found =
            reading_.spec.targets.empty() ? std::nullopt : finder_.find(reading_.spec.targets.front());
        const std::optional<size_t> labels = found ? found : findFaultColumn(table_);
        if (labels &&
            std::ranges::count(input_.columns, table_.columns[*labels].name, &ColumnSchema::name) == 0)
            indices.push_back(*labels);
        return indices;
    }

    void cut(const TimeOrder& order, const std::vector<NumberColumn>& numbers, bool withTarget) {
        const std::span targets = schema_.target.units();
        const auto series =
            targets.size() == 1
                ? std::ranges::find_if(numbers,
                                       [&](const NumberColumn& read) {
                                           return finder_.find(targets.front().name) ==
                                                  static_cast<size_t>(read.cells - table_.columns.data());
                                       })
                : numbers.end();
        if (series != numbers.end() && !order.sequence().empty() && (input_.forecasting || predicts()))
            samples_.timeline.history =
                historyOf(table_, unbroken_ ? *unbroken_ : order, schema_.inputs.front(), series->values,
                          input_.seriesColumn.empty() ? CategoryValues()
                                                      : readCategories(cells(input_.seriesColumn), rows_),
                          samples_);
        if (!input_.forecasting) return cutIntoWindows(table_, order, schema_, predicts(), samples_);
        if (!samples_.timeline.history) throw Error("it has no rows with a date.");
        cutIntoForecasts(schema_, withTarget, samples_);
    }

    /// Windows would stand for another length of time.
    void requireSpacingOfTraining(const TimeOrder& order) const {
        Numbers steps = order.steps();
        if (reading_.isOwn || steps.empty() || input_.usualStep == 0) return;
        steps.erase(steps.begin(),
                    steps.end() - std::min(std::ssize(steps), std::max<ptrdiff_t>(input_.window, 20)));
        if (const double usual = spacingOf(steps).usual;
            usual < input_.usualStep / 2.1 || usual > 2.1 * input_.usualStep ||
            (input_.forecasting && (usual < input_.shortestStep || usual > input_.longestStep)))
            throw Error("its rows are {} apart, but the model was trained on rows that are {} apart. Save it "
                        "at that spacing.",
                        stepText(usual), stepText(input_.usualStep));
    }

    Column& cells(const std::string& name) const { return table_.columns[finder_.require(name)]; }

    template <class... Args>
    void warn(fmt::format_string<Args...> message, Args&&... args) {
        samples_.notes.push_back(
            {Problem::Severity::Warning, fmt::format(message, std::forward<Args>(args)...)});
    }

    /// Whether a row that looks like a footer has what only a sample would: an input that the model knows,
    /// and no number far beyond training.
    bool looksLikeASample(int32_t row) const {
        bool known = std::ranges::any_of(
            input_.texts, [&](const ColumnSchema& column) { return !cells(column.name).isEmptyAt(row); });
        for (const ColumnSchema& column : input_.columns) {
            const std::string cell = cells(column.name).text(row);
            const std::optional<double> number = column.categorical ? std::nullopt : anyNumber(cell);
            if (number && isFar(column, *number)) return false;
            known = known || number || (column.date && parseDate(cell).dayFirst) ||
                    (column.date && parseDate(cell).monthFirst) ||
                    (column.categorical && CategoryLookup(column.categories).codeOf(cell) != kNoCategory);
        }
        return known;
    }

    /// "Average" is no total where the model knows it as a category.
    std::map<int32_t, Margin> marginsOfOtherData() const {
        std::map<int32_t, Margin> margins = findMargins(table_, true);
        std::erase_if(margins, [&](const auto& margin) {
            const auto first = std::ranges::find_if(
                table_.columns, [&](const Column& column) { return !column.isEmptyAt(margin.first); });
            const auto knows = [&](const ColumnSchema& column, const Names& categories) {
                return finder_.find(column.name) == static_cast<size_t>(first - table_.columns.begin()) &&
                       CategoryLookup(categories).codeOf(first->text(margin.first)) != kNoCategory;
            };
            return margin.second == Margin::NamedTotal &&
                   (std::ranges::any_of(
                        input_.columns,
                        [&](const ColumnSchema& column) { return knows(column, column.categories); }) ||
                    (!schema_.target.columns.empty() &&
                     knows(schema_.target.columns.front(), schema_.target.classes)));
        });
        return margins;
    }

    Rows rowsToPredict() {
        std::map<int32_t, Margin> margins = marginsOfOtherData();
        std::erase_if(margins, [&](const auto& margin) {
            return (margin.second == Margin::Note || margin.second == Margin::Sums) &&
                   looksLikeASample(margin.first);
        });
        for (const auto& [row, margin] : margins)
            samples_.unusable[row] = fmt::format("it is {}", describe(margin));
        for (const int32_t row : table_.blankRows) samples_.unusable[row] = "it is empty";
        return rowsWithinMargins(table_, margins);
    }

    void dropUnusable() {
        const auto isUnusable = [&](int32_t row) { return samples_.unusable.contains(row); };
        std::erase_if(rows_, isUnusable);
        if (samples_.labelled) std::erase_if(*samples_.labelled, isUnusable);
    }

    /// A few cells that are no values cost their own rows an answer. Many mean that the column is another.
    void checkCells(const NumberValues& values) {
        const std::string complaint = reader_.complaint(values);
        if (complaint.empty()) return;
        if (values.ambiguous || !(predicts() || reading_.skipsStrangeRows) ||
            2 * values.strays.size() > rows_.size())
            throw Error("{}", complaint);
        warn("{} No answer is given for such a row.", complaint);
        for (const int32_t row : values.strays)
            samples_.unusable.emplace(
                row, fmt::format("{} in {} is not a {}", inQuotes(values.column->text(row)),
                                 inQuotes(values.column->name), values.dates ? "date" : "number"));
    }

    void checkNotEmpty(const ColumnSchema& column, const std::function<bool(int32_t)>& isFilled) {
        const bool counts = column.categorical || column.scale != 0 || !column.periods.empty();
        if (!reading_.isOwn && !reading_.path.empty() && counts && !rows_.empty() &&
            std::ranges::none_of(rows_, isFilled))
            warn("The column {} is empty in every row, so the model must do without it.",
                 inQuotes(column.name));
    }

    NumberValues valuesOf(const std::string& name, bool dates, const std::vector<NumberColumn>& read) {
        const Column& column = cells(name);
        const auto found = std::ranges::find(read, &column, &NumberColumn::cells);
        if (found != read.end()) return found->values;
        NumberValues values = dates ? reader_.readDates(column, rows_, reader_.missingIn(column))
                                    : reader_.read(column, rows_, reader_.missingIn(column));
        checkCells(values);
        return values;
    }

    /// A forecast needs it. Otherwise it serves only the verdict.
    std::optional<TimeOrder> orderInTime(const std::vector<NumberColumn>& read) {
        const auto isThere = [&](const std::string& name) { return name.empty() || finder_.find(name); };
        if (input_.window == 0 &&
            (predicts() || !input_.ordered ||
             !std::ranges::all_of(std::array{input_.seriesColumn, input_.timeColumn, input_.clockColumn},
                                  isThere)))
            return std::nullopt;
        std::vector<double> moments;
        if (!input_.timeColumn.empty()) {
            std::optional<NumberValues> clock;
            if (!input_.clockColumn.empty())
                clock = valuesOf(input_.clockColumn, mayHoldDates(cells(input_.clockColumn)), read);
            moments = momentsIn(valuesOf(input_.timeColumn, true, read), clock ? &*clock : nullptr);
            dropUnusable();
        }
        TimeOrder order(
            table_, rows_,
            input_.seriesColumn.empty() ? Rows() : readCategories(cells(input_.seriesColumn), rows_).codes,
            std::move(moments));
        if (input_.window == 0) return order;
        for (const int32_t row : order.undated()) samples_.unusable[row] = "it has no date";
        if (!schema_.target.isAnomaly()) order.requireOneRowAtATime();
        if (input_.forecasting || schema_.target.isAnomaly()) requireSpacingOfTraining(order);
        if (input_.forecasting) return order;
        if (predicts()) unbroken_.emplace(order);
        const Rows afterGaps =
            input_.heedsGaps ? order.breakAtGaps(input_.shortestStep, input_.longestStep) : Rows();
        if (!afterGaps.empty() && !reading_.isOwn)
            warn("There is a gap, or another spacing than in training, before {}. No window reaches across "
                 "it.",
                 table_.namesOf(afterGaps));
        return order;
    }

    void copyIds() {
        std::vector<std::string> names = schema_.idColumns;
        if (table_.naming == Table::Naming::File && !input_.texts.empty())
            names = {table_.columns.front().name};
        for (const std::string& name : {input_.seriesColumn, input_.timeColumn, input_.clockColumn}) {
            if (input_.window > 0 && !name.empty() && std::ranges::count(names, name) == 0)
                names.push_back(name);
        }
        for (const std::string& name : names) {
            if (finder_.find(name)) samples_.ids.push_back(textOf(cells(name)));
        }
    }

    /// By name, since categories that the model does not know still tell rows apart.
    void addToKeys(const CategoryValues& read) {
        std::vector<uint64_t> ofCodes{0};
        for (const std::string& name : read.names) ofCodes.push_back(valueKey(name));
        for (const int32_t row : rows_)
            samples_.contentKeys[row] = mix(samples_.contentKeys[row], ofCodes[read.codes[row] + 1]);
    }

    void encodeCategories() {
        for (size_t index = 0; index < input_.columns.size(); ++index) {
            const ColumnSchema& column = input_.columns[index];
            if (!column.categorical) continue;
            const bool isTarget =
                !schema_.target.classes.empty() && column.name == schema_.target.columns.front().name;
            CategoryValues read = readCategories(cells(column.name), rows_, column.missing,
                                                 isTarget ? reading_.spec.merge : decltype(DataSpec::merge)(),
                                                 column.categories);
            checkNotEmpty(column, [&](int32_t row) { return read.codes[row] != kNoCategory; });
            addToKeys(read);
            CategoryCodes coded = matchCategories(std::move(read), rows_, column.categories);
            if (!coded.unknown.empty()) {
                const int32_t first = coded.unknown.front();
                warn("In {}, {} has a category that training saw rarely or never, first {} on {}. It counts "
                     "as missing.",
                     counted(std::ssize(coded.unknown), "row"), inQuotes(column.name),
                     inQuotes(cells(column.name).text(first)), table_.nameOf(first));
            }
            samples_.fields.push_back(
                {TableInput::categoryFeed(schema_.inputs.front(), index), 1, std::move(coded.codes)});
        }
    }

    void addTexts() {
        for (const ColumnSchema& column : input_.texts) {
            const Column& read = cells(column.name);
            checkNotEmpty(column, [&](int32_t row) { return !read.isEmptyAt(row); });
            addToKeys(readCategories(read, rows_));
            auto [fields, cut] = encodeTexts(schema_.inputs.front(), &column - input_.texts.data(),
                                             samples_.texts.emplace_back(textOf(read)));
            std::ranges::move(fields, std::back_inserter(samples_.fields));
            if (reading_.isOwn && column.text->hasPieces() && !looksEnglish(samples_.texts.back()))
                warn("{} does not look like English, and the pretrained network knows no other language.",
                     inQuotes(column.name));
            if (!cut.empty())
                warn("The model reads up to {} {} of {}, so it takes only the start of {}: {}.",
                     column.text->mostWords,
                     column.text->hasPieces() ? "word pieces"
                                              : fmt::format("words and {} tokens", column.text->mostTokens),
                     inQuotes(column.name), counted(std::ssize(cut), "text"), table_.namesOf(cut));
        }
    }

    /// Values that are mostly far from those of training are likely to be in another unit.
    void checkUnit(const ColumnSchema& column, const NumberValues& values) {
        constexpr double kFarAway = 30;
        if (reading_.isOwn || column.date || input_.forecasting || (column.origin == 0 && column.scale == 1))
            return;
        const std::vector<double> sorted = sortedValues(values, someOf(rows_, 1000));
        if (sorted.empty()) return;
        const double median = sorted[sorted.size() / 2];
        const TextColumn& words = values.column->words();
        const bool newlyPerCent = words.size() > 0 && words[words.size() - 1].ends_with('%') &&
                                  std::abs(column.origin) > 10 * std::abs(median);
        if (!newlyPerCent && std::abs(median - column.origin) * column.scale < kFarAway) return;
        warn("The column {} is about {:g} here, but was about {:g} in training. Check its unit; 45% is read "
             "as 0.45.",
             inQuotes(column.name), median, column.origin);
    }

    /// By row, the first of its columns that is far outside the range of training.
    using FarValues = std::map<int32_t, const ColumnSchema*>;

    static bool isFar(const ColumnSchema& column, double value) {
        if (column.range.size() != 2) return false;
        const double margin = (column.range[1] - column.range[0]) / 4;
        return value - column.origin < column.range[0] - margin ||
               value - column.origin > column.range[1] + margin;
    }

    void noteFarValues(const FarValues& far) {
        if (far.empty()) return;
        const auto describe = [&](int64_t index) {
            const auto& [row, column] = *std::next(far.begin(), index);
            return fmt::format(
                "{} is {}{}{}", inQuotes(column->name), cells(column->name).text(row),
                table_.rows() > 1 ? " on " + table_.nameOf(row) : "",
                column->date ? ""
                             : fmt::format(" (training had {:g} to {:g})", column->range[0] + column->origin,
                                           column->range[1] + column->origin));
        };
        warn("Far outside the range of training, where predictions cannot be trusted: {}. {}.",
             counted(std::ssize(far), "row"), joined(std::ssize(far), describe));
    }

    std::vector<NumberColumn> readNumbers() {
        std::vector<NumberColumn> sources;
        FarValues far;
        for (const ColumnSchema& column : input_.columns) {
            if (column.categorical) continue;
            Column& read = cells(column.name);
            sources.push_back({&read, reader_.read(read, rows_, column), column.origin});
            const NumberValues& values = sources.back().values;
            checkCells(values);
            checkUnit(column, values);
            checkNotEmpty(column, [&](int32_t row) { return !std::isnan(values[row]); });
            // A forecast goes by the changes within its window, so a series may leave the range of training.
            for (const int32_t row : predicts() && !input_.heedsGaps && !schema_.target.isAnomaly()
                                         ? std::span(rows_)
                                         : std::span<int32_t>()) {
                if (isFar(column, values[row])) far.emplace(row, &column);
            }
        }
        dropUnusable();
        noteFarValues(far);
        return sources;
    }

    void encodeChunk(const std::vector<NumberColumn>& sources, int32_t first, Field::Reals& reals) {
        const auto width = std::ssize(sources);
        const std::span rows(std::ranges::lower_bound(rows_, first),
                             std::ranges::lower_bound(rows_, first + Column::kChunkRows));
        // A few hundred rows of all columns stay in the cache.
        constexpr size_t kRowsAtOnce = 256;
        for (size_t done = 0; done < rows.size(); done += kRowsAtOnce) {
            const std::span some = rows.subspan(done, std::min(kRowsAtOnce, rows.size() - done));
            for (int64_t index = 0; index < width; ++index) {
                const NumberColumn& source = sources[index];
                source.values.forEach(some, [&, out = &reals[index], keys = samples_.contentKeys.data()](
                                                int32_t row, double value) {
                    // centred() explains what does not fit.
                    const double moved = value - source.origin;
                    out[row * width] = std::abs(moved) < 1e30
                                           ? static_cast<float>(moved)
                                           : centred(table_, source.values, row, source.origin);
                    keys[row] = mix(keys[row], valueKey(value));
                });
            }
        }
    }

    /// Some chunks of rows at a time, so that the cells shrink as the samples grow.
    void encodeNumbers(const std::vector<NumberColumn>& sources) {
        constexpr int32_t kRowsAtOnce = 16 * Column::kChunkRows;
        const auto width = std::ssize(sources);
        if (width == 0) return;
        const bool releases = input_.window == 0 && width * table_.rows() > kCellsWorthReleasing;
        Field::Reals reals;
        reals.reserve(width * table_.rows());
        for (int32_t first = 0; first < table_.rows(); first += kRowsAtOnce) {
            const int32_t end = std::min(table_.rows(), first + kRowsAtOnce);
            reals.resize(end * width, std::nanf(""));
            forEachInParallel(divideUp(end - first, Column::kChunkRows), [&](int64_t chunk) {
                encodeChunk(sources, static_cast<int32_t>(first + chunk * Column::kChunkRows), reals);
            });
            for (int64_t index = 0; releases && index < width; ++index) {
                if (sources[index].values.dates) continue;
                sources[index].cells->moved = {index, sources[index].origin};
                for (int32_t row = first; row < end; row += Column::kChunkRows)
                    sources[index].cells->release(row);
            }
            if (releases) returnFreedMemory();
        }
        samples_.fields.push_back({schema_.inputs.front().name, width, std::move(reals)});
    }

    Table& table_;
    const Reading& reading_;
    const Schema& schema_;
    const TableInput& input_;
    ColumnFinder finder_;
    NumberReader reader_;
    Rows rows_;
    Samples samples_;
    /// The order of the rows before it was broken at gaps.
    std::optional<TimeOrder> unbroken_;
};

}  // namespace

Samples encodeTable(Table& table, const Reading& reading, const Schema& schema, bool withTarget) {
    return Encoder(table, reading, schema).run(withTarget);
}

std::string cellText(const Column& column, int32_t row, const Samples* samples) {
    if (!column.moved) return column.text(row);
    if (samples == nullptr) return {};
    const Field& field = samples->field(kMainInput);
    const double centred = std::get<Field::Reals>(field.values)[row * field.width + column.moved->index];
    if (std::isnan(centred)) return {};
    // Six digits of the distance from the origin are safe in a float.
    const double unit = std::pow(10, std::floor(std::log10(std::max(std::abs(centred), 1e-300))) - 5);
    const double value = centred + column.moved->origin;
    return fmt::format("{:.15g}", centred == 0 ? value : std::round(value / unit) * unit + 0.0);
}

}  // namespace espalier
