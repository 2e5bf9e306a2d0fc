#include "core/exchange/check_samples.h"

#include <algorithm>

#include "core/analysis/some_rows.h"
#include "core/data/table/cells.h"
#include "core/data/table/column_values.h"
#include "core/graph/random.h"

namespace espalier {
namespace {

using namespace onnx_in;

constexpr int32_t kSamples = 4;

double madeUpNumber(const ColumnSchema& column, RandomSequence& random) {
    if (column.range.size() == 2) return std::lerp(column.range[0], column.range[1], random.uniform());
    return column.fill + random.normal() / (column.scale > 0 ? column.scale : 1);
}

void addTable(const InputSchema& input, RandomSequence& random, Samples& samples) {
    const int64_t steps = std::max<int64_t>(input.window, 1), rows = kSamples * steps;
    Field::Reals numbers;
    for (int64_t row = 0; row < rows; ++row) {
        for (const ColumnSchema& column : input.columns) {
            if (column.categorical) continue;
            // Exports take raw values as floats, so these are floats before they are centred.
            const auto raw = static_cast<float>(column.origin + madeUpNumber(column, random));
            numbers.push_back(row == 1 && numbers.size() % 2 == 0 ? std::nanf("")
                                                                  : static_cast<float>(raw - column.origin));
        }
    }
    if (!numbers.empty()) samples.fields.push_back({input.name, std::ssize(numbers) / kSamples, numbers});
    for (size_t place = 0; place < input.columns.size(); ++place) {
        const Names& categories = input.columns[place].categories;
        if (!input.columns[place].categorical) continue;
        Field::Indices codes(rows, kNoCategory);
        // A column that training saw no category of has only "NA", which matches no cell.
        for (int64_t row = 0; row + 1 < rows && categories != Names{"NA"} && !categories.empty(); ++row)
            codes[row] = static_cast<int32_t>(random.below(std::ssize(categories)));
        samples.fields.push_back({input.categoryFeed(place), steps, codes});
    }
}

void addOther(const InputSchema& input, RandomSequence& random, Samples& samples) {
    const int64_t width = elementCount(input.shape);
    Field::Reals reals(kSamples * width);
    for (int64_t place = 0; place < std::ssize(reals); ++place) {
        const ColumnSchema channel = input.columns.empty()
                                         ? ColumnSchema()
                                         : input.columns[place % width * std::ssize(input.columns) / width];
        reals[place] = static_cast<float>(input.kind == InputSchema::Kind::Image
                                              ? random.uniform()
                                              : channel.origin + madeUpNumber(channel, random));
    }
    if (input.kind != InputSchema::Kind::Indices) return samples.fields.push_back({input.name, width, reals});
    Field::Indices indices(reals.size());
    for (int32_t& index : indices)
        index = static_cast<int32_t>(random.below(std::max<int64_t>(input.features, 1)));
    if (width > 1) indices.back() = -1;
    samples.fields.push_back({input.name, width, indices});
    if (input.valued) samples.fields.push_back({input.valuesFeed(), width, reals});
}

/// By input column, the cells of some rows as another program would read them from the file. Empty for a
/// column whose cells a large table has given up.
using RawCells = std::vector<Known>;

RawCells rawCellsOf(const Table& table, const Model& model, const Rows& rows) {
    const ColumnFinder finder(table);
    const NumberReader reader(table, model.project.data, true);
    RawCells cells;
    for (const ColumnSchema& column : model.schema.inputs.front().columns) {
        const Column& source = table.columns[finder.require(column.name)];
        Known& own = cells.emplace_back();
        if (column.categorical) {
            std::map<std::string_view, std::string> padded;
            for (const std::string& spelling : source.padded()) padded[trimmed(spelling)] = spelling;
            for (const int32_t row : rows) {
                const std::string text = source.text(row);
                own.texts.push_back(row % 2 == 0 && padded.contains(text) ? padded[text] : text);
            }
        } else if (!source.moved) {
            const NumberValues values = reader.read(source, rows, column);
            for (const int32_t row : rows) own.values.push_back(values.asWritten(row));
        }
    }
    return cells;
}

/// In the order of the export's inputs. What `cells` lack is worked back from the samples.
void addRawTable(const InputSchema& input, const Samples& samples, const std::optional<RawCells>& cells,
                 std::vector<Known>& raw) {
    const Shape rows = input.window > 0 ? Shape{samples.count, input.window, 1} : Shape{samples.count, 1};
    const int64_t numbers = input.numberColumns();
    const bool isOneInput = !input.hasCategories();
    Known all{Type::Real, rows, Numbers(elementCount(rows) * numbers)};
    all.shape.back() = numbers;
    int64_t number = 0;
    for (size_t place = 0; place < input.columns.size(); ++place) {
        const ColumnSchema& column = input.columns[place];
        Known own{column.categorical ? Type::Text : Type::Real, rows};
        for (int64_t row = 0; row < elementCount(rows); ++row) {
            if (column.categorical) {
                const int32_t code =
                    std::get<Field::Indices>(samples.field(input.categoryFeed(place)).values)[row];
                own.texts.push_back(cells                 ? (*cells)[place].texts[row]
                                    : code == kNoCategory ? "\x01 never seen"
                                                          : column.categories[code]);
            } else {
                const int64_t cell = row * numbers + number;
                all.values[cell] =
                    cells && !(*cells)[place].values.empty()
                        ? (*cells)[place].values[row]
                        : std::get<Field::Reals>(samples.field(input.name).values)[cell] + column.origin;
                own.values.push_back(all.values[cell]);
            }
        }
        number += column.categorical ? 0 : 1;
        if (!isOneInput) raw.push_back(std::move(own));
    }
    if (isOneInput) raw.push_back(std::move(all));
}

std::vector<Known> rawInputs(const Schema& schema, const Samples& samples,
                             const std::optional<RawCells>& cells) {
    std::vector<Known> raw;
    for (const InputSchema& input : schema.inputs) {
        if (input.kind == InputSchema::Kind::Table) {
            addRawTable(input, samples, cells, raw);
            continue;
        }
        for (const Field& field : samples.fields) {
            if (field.name != input.name && field.name != input.valuesFeed()) continue;
            Known& own =
                raw.emplace_back(Known{Type::Real, bindBatch(withBatch(input.shape), samples.count)});
            if (const auto* indices = std::get_if<Field::Indices>(&field.values)) {
                own = {Type::Integer, own.shape, {indices->begin(), indices->end()}};
            } else {
                own.values.assign(std::get<Field::Reals>(field.values).begin(),
                                  std::get<Field::Reals>(field.values).end());
            }
        }
    }
    return raw;
}

}  // namespace

Samples madeUpSamples(const Schema& schema) {
    Samples samples{kSamples};
    RandomSequence random(1);
    for (const InputSchema& input : schema.inputs)
        (input.kind == InputSchema::Kind::Table ? addTable : addOther)(input, random, samples);
    return samples;
}

CheckSamples madeUpCheckSamples(const Schema& schema) {
    CheckSamples made{madeUpSamples(schema)};
    made.raw = rawInputs(schema, made.samples, {});
    return made;
}

CheckSamples realCheckSamples(const Model& model, const Dataset& dataset) {
    constexpr int64_t kFewest = 4, kMost = 256, kMostValues = 50'000;
    const InputSchema& input = model.schema.inputs.front();
    const Rows rows = someValidationRows(dataset.binding.split,
                                         std::clamp(kMostValues / elementCount(input.shape), kFewest, kMost));
    CheckSamples real{copyOf(dataset.samples, rows)};
    std::optional<RawCells> cells;
    if (input.kind == InputSchema::Kind::Table) {
        Rows all;
        for (const int32_t row : rows)
            std::ranges::copy(input.window > 0 ? dataset.samples.windowOf(row) : Rows{row},
                              std::back_inserter(all));
        cells = rawCellsOf(*dataset.summary.table, model, all);
    }
    real.raw = rawInputs(model.schema, real.samples, cells);
    return real;
}

}  // namespace espalier
