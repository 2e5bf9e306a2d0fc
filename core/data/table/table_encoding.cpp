#include "core/data/table/table_encoding.h"

#include <algorithm>

#include "core/data/parallel.h"
#include "core/data/table/table_study.h"
#include "core/data/table/time_order.h"
#include "core/graph/random.h"
#include "core/layers/wording.h"
#include "core/runtime/memory.h"

namespace espalier {
namespace {

/// Below this, keeping each cell's spelling for the user to see costs little.
constexpr int64_t kCellsWorthReleasing = 4'000'000;

/// For each row, the rows of a field that lead up to it.
template <class T>
Field::Decoder<T> windowsOver(std::vector<T> values, int64_t width, const InputSchema& input,
                              const TimeOrder& order) {
    struct Shared {
        std::vector<T> values;
        Rows sequence, firstOfWindow;
    };
    const auto shared = std::make_shared<Shared>(Shared{std::move(values), order.sequence()});
    shared->firstOfWindow.resize(shared->values.size() / width, -1);
    const int64_t lead = input.window + input.horizon - 1;
    for (int32_t place = 0; place < std::ssize(shared->sequence); ++place) {
        const int32_t row = shared->sequence[place];
        if (order.rowsBefore(row) >= lead) shared->firstOfWindow[row] = static_cast<int32_t>(place - lead);
    }
    return [shared, width](int32_t row, std::span<T> out) {
        const int32_t first = shared->firstOfWindow[row];
        if (first < 0) std::ranges::fill(out, 0);
        for (int64_t step = 0; first >= 0 && step * width < std::ssize(out); ++step)
            std::copy_n(&shared->values[shared->sequence[first + step] * width], width, &out[step * width]);
    };
}

class Encoder {
public:
    Encoder(Table& table, const Reading& reading, const Schema& schema)
        : table_(table),
          reading_(reading),
          schema_(schema),
          input_(schema.inputs.front()),
          finder_(table),
          reader_(table, reading.spec, reading.isOwn),
          samples_{table.rows()} {}

    Samples run(bool withTarget) {
        rows_ =
            withTarget ? withoutExcluded(table_, rowsAboveFooter(table_), reading_) : allRows(table_.rows());
        if (withTarget) {
            std::vector<size_t> places;
            places.reserve(schema_.target.columns.size());
            for (const ColumnSchema& column : schema_.target.columns)
                places.push_back(finder_.require(column.name));
            encodeTargets(table_, places, reading_, schema_.target, rows_, samples_);
            if (input_.window == 0) rows_ = *samples_.labelled;
        } else {
            if (reading_.isOwn) rows_ = withoutExcluded(table_, rowsAboveFooter(table_), reading_);
            copyIds();
        }
        const size_t firstInput = samples_.fields.size();
        samples_.contentKeys.resize(table_.rows());
        encodeCategories();
        encodeNumbers();
        if (input_.window > 0) cutIntoWindows(std::span(samples_.fields).subspan(firstInput));
        return std::move(samples_);
    }

private:
    Column& cells(const std::string& name) const { return table_.columns[finder_.require(name)]; }

    void copyIds() {
        std::vector<std::string> names = schema_.idColumns;
        for (const std::string& name : {input_.seriesColumn, input_.timeColumn}) {
            if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
        }
        for (const std::string& name : names) {
            if (finder_.find(name)) samples_.ids.push_back(textOf(cells(name)));
        }
    }

    /// By name, since categories that the model does not know still tell rows apart.
    void addToKeys(const CategoryValues& read) {
        std::vector<uint64_t> ofCodes{0};
        for (const std::string& name : read.names) ofCodes.push_back(hashBytes(categoryKey(name)));
        for (const int32_t row : rows_)
            samples_.contentKeys[row] = mix(samples_.contentKeys[row], ofCodes[read.codes[row] + 1]);
    }

    void encodeCategories() {
        for (size_t place = 0; place < input_.columns.size(); ++place) {
            const ColumnSchema& column = input_.columns[place];
            if (!column.categorical) continue;
            const bool isTarget =
                schema_.target.isClass() && column.name == schema_.target.columns.front().name;
            CategoryValues read = readCategories(
                cells(column.name), rows_, isTarget ? reading_.spec.merge : decltype(DataSpec::merge)());
            addToKeys(read);
            CategoryCodes coded = matchCategories(std::move(read), rows_, column.categories);
            if (!coded.unknown.empty()) {
                const int32_t first = coded.unknown.front();
                samples_.notes.push_back(
                    {Problem::Severity::Warning,
                     fmt::format("In {}, {} has a category that training saw rarely or never, first {} on "
                                 "{}. It counts as missing.",
                                 counted(std::ssize(coded.unknown), "row"), inQuotes(column.name),
                                 inQuotes(cells(column.name).text(first)), table_.nameOf(first))});
            }
            samples_.fields.push_back({input_.categoryFeed(place), 1, std::move(coded.codes)});
        }
    }

    struct NumberColumn {
        Column* cells;
        NumberValues values;
        double origin;
    };

    /// Values that are mostly far from those of training are likely to be in another unit.
    void checkUnit(const ColumnSchema& column, const NumberValues& values) {
        constexpr double kFarAway = 30;
        const std::vector<double> sorted = sortedValues(values, someOf(rows_, 1000));
        if (reading_.isOwn || column.date || sorted.empty() || (column.origin == 0 && column.scale == 1))
            return;
        const double median = sorted[sorted.size() / 2];
        const TextColumn& words = values.column->words();
        const bool newlyPerCent = words.size() > 0 && words[words.size() - 1].ends_with('%') &&
                                  std::abs(column.origin) > 10 * std::abs(median);
        if (!newlyPerCent && std::abs(median - column.origin) * column.scale < kFarAway) return;
        samples_.notes.push_back(
            {Problem::Severity::Warning, fmt::format("The column {} is about {:g} here, but was about {:g} "
                                                     "in training. Check its unit; 45% is read as 0.45.",
                                                     inQuotes(column.name), median, column.origin)});
    }

    /// By row, the first of its columns that is far outside the range of training.
    using FarValues = std::map<int32_t, const ColumnSchema*>;

    void findFarValues(const ColumnSchema& column, const NumberValues& values, FarValues& far) const {
        if (column.range.size() != 2) return;
        const double margin = (column.range[1] - column.range[0]) / 4;
        for (const int32_t row : rows_) {
            const double value = values[row] - column.origin;
            if (value < column.range[0] - margin || value > column.range[1] + margin)
                far.emplace(row, &column);
        }
    }

    void noteFarValues(const FarValues& far) {
        if (far.empty()) return;
        const auto describe = [&](int64_t place) {
            const auto& [row, column] = *std::next(far.begin(), place);
            return fmt::format(
                "{} is {}{}{}", inQuotes(column->name), cells(column->name).text(row),
                table_.rows() > 1 ? " on " + table_.nameOf(row) : "",
                column->date ? ""
                             : fmt::format(" (training had {:g} to {:g})", column->range[0] + column->origin,
                                           column->range[1] + column->origin));
        };
        samples_.notes.push_back(
            {Problem::Severity::Warning,
             fmt::format("Far outside the range of training, where predictions cannot be trusted: {}. {}.",
                         counted(std::ssize(far), "row"), joined(std::ssize(far), describe))});
    }

    std::vector<NumberColumn> readNumbers() {
        std::vector<NumberColumn> sources;
        FarValues far;
        for (const ColumnSchema& column : input_.columns) {
            if (column.categorical) continue;
            Column& read = cells(column.name);
            sources.push_back({&read,
                               column.date ? reader_.readDates(read, rows_) : reader_.read(read, rows_),
                               column.origin});
            if (const std::string complaint = reader_.complaint(sources.back().values); !complaint.empty())
                throw Error("{}", complaint);
            checkUnit(column, sources.back().values);
            if (!reading_.wantsTargets) findFarValues(column, sources.back().values, far);
        }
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
            for (int64_t place = 0; place < width; ++place) {
                for (const int32_t row : some)
                    reals[row * width + place] =
                        centred(table_, sources[place].values, row, sources[place].origin);
            }
            for (const int32_t row : some) {
                const std::string_view bytes(reinterpret_cast<const char*>(&reals[row * width]),
                                             width * sizeof(float));
                samples_.contentKeys[row] += std::hash<std::string_view>()(bytes);
            }
        }
    }

    /// Some chunks of rows at a time, so that the cells shrink as the samples grow.
    void encodeNumbers() {
        constexpr int32_t kRowsAtOnce = 16 * Column::kChunkRows;
        const std::vector<NumberColumn> sources = readNumbers();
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
            for (int64_t place = 0; releases && place < width; ++place) {
                if (sources[place].values.dates) continue;
                sources[place].cells->moved = {place, sources[place].origin};
                for (int32_t row = first; row < end; row += Column::kChunkRows)
                    sources[place].cells->release(row);
            }
            if (releases) returnFreedMemory();
        }
        samples_.fields.push_back({input_.name, width, std::move(reals)});
    }

    void cutIntoWindows(std::span<Field> fields) {
        const TimeOrder order(table_, reader_, input_.seriesColumn, input_.timeColumn, rows_);
        order.requireOneRowAtATime();
        for (Field& field : fields) {
            if (auto* reals = std::get_if<Field::Reals>(&field.values)) {
                field.values = windowsOver(std::move(*reals), field.width, input_, order);
            } else {
                field.values = windowsOver(std::get<Field::Indices>(std::move(field.values)), field.width,
                                           input_, order);
            }
            field.width *= input_.window;
        }
        const int64_t lead = input_.window + input_.horizon - 1;
        const auto tooEarly = [&](int32_t row) { return order.rowsBefore(row) < lead; };
        for (const int32_t row : rows_) {
            if (tooEarly(row))
                samples_.unusable[row] = fmt::format("it needs {} before it", counted(lead, "row"));
        }
        if (samples_.labelled) std::erase_if(*samples_.labelled, tooEarly);
    }

    Table& table_;
    const Reading& reading_;
    const Schema& schema_;
    const InputSchema& input_;
    ColumnFinder finder_;
    NumberReader reader_;
    Rows rows_;
    Samples samples_;
};

}  // namespace

Samples encodeTable(Table& table, const Reading& reading, const Schema& schema, bool withTarget) {
    return Encoder(table, reading, schema).run(withTarget);
}

std::string cellText(const Column& column, int32_t row, const Samples* samples) {
    if (!column.moved) return column.text(row);
    if (samples == nullptr) return {};
    const Field& field = samples->field(kMainInput);
    const double centred = std::get<Field::Reals>(field.values)[row * field.width + column.moved->place];
    if (std::isnan(centred)) return {};
    // Six digits of the distance from the origin are safe in a float.
    const double unit = std::pow(10, std::floor(std::log10(std::max(std::abs(centred), 1e-300))) - 5);
    const double value = centred + column.moved->origin;
    return fmt::format("{:.15g}", centred == 0 ? value : std::round(value / unit) * unit + 0.0);
}

}  // namespace espalier
