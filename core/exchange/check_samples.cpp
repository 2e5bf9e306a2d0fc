#include "core/exchange/check_samples.h"

#include <algorithm>
#include <utility>

#include "core/analysis/some_rows.h"
#include "core/base/random.h"
#include "core/data/table/values/cells.h"
#include "core/data/table/values/column_values.h"
#include "core/exchange/onnx_out/onnx_ports.h"

namespace espalier {
namespace {

using namespace onnx_in;

constexpr int32_t kSamples = 4;

using Conversion = InputPort::Conversion;

template <class Values>
void addExamples(const InputPort& port, RandomSequence& random, Samples& samples) {
    const int64_t count = kSamples * elementCount(port.shape);
    if (port.position == 0)
        samples.fields.push_back(
            {port.feed, elementCount(port.shape) * port.feedWidth, Values(count * port.feedWidth)});
    auto& values = std::get<Values>(samples.field(port.feed).values);
    for (int64_t element = 0; element < count; ++element)
        values[element * port.feedWidth + port.position] =
            static_cast<typename Values::value_type>(port.example(element, count, random));
}

/// By input column, the cells of some rows as another program would read them from the file. Empty for a
/// column whose cells a large table has given up.
using RawCells = std::vector<ConstantTensor>;

RawCells rawCellsOf(const Table& table, const Model& model, const Rows& rows) {
    const ColumnFinder finder(table);
    const NumberReader reader(table, model.project.data, true);
    RawCells cells;
    for (const ColumnSchema& column : model.schema.inputs.front().columns()) {
        // Texts come last, and are fed as they were tokenised.
        if (column.text) break;
        const Column& source = table.columns[finder.require(column.name)];
        ConstantTensor& own = cells.emplace_back();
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

/// Works a port's raw values back from what was fed.
ConstantTensor rawOf(const InputPort& port, const Samples& samples) {
    const Field& field = samples.field(port.feed);
    ConstantTensor raw{port.type == DType::Int32 ? Type::Integer : Type::Real};
    if (const auto* indices = std::get_if<Field::Indices>(&field.values)) {
        raw.values.assign(indices->begin(), indices->end());
    } else {
        const auto& reals = std::get<Field::Reals>(field.values);
        for (size_t index = port.position; index < reals.size(); index += port.feedWidth)
            raw.values.push_back(reals[index] + (port.column != nullptr ? port.column->origin : 0));
    }
    if (port.conversion != Conversion::LookUp) return raw;
    raw.type = Type::Text;
    for (const double code : std::exchange(raw.values, {}))
        raw.texts.push_back(code == kNoCategory ? "\x01 never seen"
                                                : port.column->categories[static_cast<size_t>(code)]);
    return raw;
}

ConstantTensor sideBySide(const std::vector<ConstantTensor>& columns) {
    ConstantTensor all{Type::Real, columns.front().shape};
    all.shape.back() = std::ssize(columns);
    for (size_t row = 0; row < columns.front().values.size(); ++row) {
        for (const ConstantTensor& column : columns) all.values.push_back(column.values[row]);
    }
    return all;
}

/// In the order of an ONNX export's inputs. `cells` are empty, or those of the first input.
std::vector<ConstantTensor> rawInputs(const Schema& schema, const Samples& samples, RawCells cells) {
    std::vector<ConstantTensor> all;
    for (const InputSchema& input : schema.inputs) {
        const std::vector<InputPort> ports = input.ports();
        std::vector<ConstantTensor> own;
        for (const InputPort& port : ports) {
            const size_t index = own.size();
            ConstantTensor& raw = own.emplace_back(rawOf(port, samples));
            raw.shape = bindBatch(withBatch(port.shape), samples.count);
            if (port.column != nullptr && !port.isOfText()) raw.shape.push_back(1);
            if (index < cells.size() && !cells[index].values.empty()) raw.values = cells[index].values;
            if (index < cells.size() && !cells[index].texts.empty()) raw.texts = cells[index].texts;
        }
        if (shareOnnxInput(ports)) own = {sideBySide(own)};
        std::ranges::move(own, std::back_inserter(all));
        cells.clear();
    }
    return all;
}

}  // namespace

Samples madeUpSamples(const Schema& schema) {
    Samples samples{kSamples};
    RandomSequence random(1);
    for (const InputSchema& input : schema.inputs) {
        for (const InputPort& port : input.ports())
            (port.type == DType::Int32 ? addExamples<Field::Indices>
                                       : addExamples<Field::Reals>)(port, random, samples);
    }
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
    RawCells cells;
    if (!input.columns().empty() && !model.schema.target.isForecast()) {
        Rows all;
        for (const int32_t row : rows)
            std::ranges::copy(dataset.samples.windowOf ? dataset.samples.windowOf(row) : Rows{row},
                              std::back_inserter(all));
        cells = rawCellsOf(*dataset.summary.table, model, all);
    }
    real.areRounded = std::ranges::any_of(input.columns(), [](const ColumnSchema& column) {
        return !column.needsDoubles() && 10 * column.roundingShare() > kHarmlessShare;
    });
    real.raw = rawInputs(model.schema, real.samples, cells);
    return real;
}

}  // namespace espalier
