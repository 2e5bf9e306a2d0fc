#include "core/data/table_encoding.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/data/table_study.h"
#include "core/layers/layer.h"
#include "core/layers/wording.h"

namespace espalier {
namespace {

class Encoder {
public:
    Encoder(const TextTable& table, Rows rows, std::string_view decimal)
        : table_(table),
          rows_(std::move(rows)),
          finder_(table),
          reader_(table, decimal),
          samples_{table.rows()} {}

    void encodeTarget(const TargetSchema& schema) {
        const ColumnSchema& column = schema.columns.front();
        const std::string name(kTargetField);
        if (schema.isClass()) {
            Coded coded = lookUp(column.name, schema.classes);
            if (!coded.unknown.empty()) {
                const int32_t row = coded.unknown.front();
                throw Error("line {}: the model has no class {}. {}", table_.lines[row],
                            inQuotes(cells(column.name)[row]),
                            suggestion(cells(column.name)[row], schema.classes));
            }
            std::erase_if(rows_, [&](int32_t row) { return coded.codes[row] == kNoCategory; });
            samples_.fields.push_back({name, 1, std::move(coded.codes)});
        } else {
            const std::vector<double> values = numbers(column);
            Field::Reals scaled(values.size());
            std::ranges::transform(values, scaled.begin(),
                                   [&](double value) { return value / column.scale; });
            std::erase_if(rows_, [&](int32_t row) { return std::isnan(values[row]); });
            samples_.fields.push_back({name, 1, std::move(scaled)});
        }
        samples_.labelled = rows_;
    }

    void encodeInput(const InputSchema& schema) {
        const int64_t width = std::ranges::count(schema.columns, false, &ColumnSchema::categorical);
        Field::Reals reals(width * table_.rows());
        int64_t filled = 0;
        for (size_t place = 0; place < schema.columns.size(); ++place) {
            const ColumnSchema& column = schema.columns[place];
            if (column.categorical) {
                Coded coded = lookUp(column.name, column.categories);
                noteUnknown(column.name, coded.unknown);
                samples_.fields.push_back({schema.categoryFeed(place), 1, std::move(coded.codes)});
                continue;
            }
            const std::vector<double> values = numbers(column);
            for (const int32_t row : rows_) reals[row * width + filled] = static_cast<float>(values[row]);
            ++filled;
        }
        if (width > 0) samples_.fields.push_back({schema.name, width, std::move(reals)});
    }

    void copyIds(const std::vector<std::string>& names) {
        for (const std::string& name : names) {
            if (const auto place = finder_.find(name)) samples_.ids.push_back(table_.columns[*place]);
        }
    }

    Samples take() { return std::move(samples_); }

private:
    struct Coded {
        Field::Indices codes;
        Rows unknown;
    };

    const TextColumn& cells(const std::string& name) const { return table_.columns[finder_.require(name)]; }

    /// With the origin subtracted.
    std::vector<double> numbers(const ColumnSchema& column) const {
        NumberValues read = reader_.read(cells(column.name), rows_);
        const std::string complaint = reader_.complaint(cells(column.name), read);
        if (!complaint.empty()) throw Error("{}", complaint);
        for (const int32_t row : rows_) {
            constexpr double kLargest = 1e37;
            read.values[row] -= column.origin;
            if (std::abs(read.values[row]) > kLargest) {
                throw Error("line {}, column {}: {} is too large for 32-bit arithmetic. Rescale the column, "
                            "or empty the cell.",
                            table_.lines[row], inQuotes(column.name), inQuotes(cells(column.name)[row]));
            }
        }
        return std::move(read.values);
    }

    Coded lookUp(const std::string& name, const std::vector<std::string>& known) const {
        std::unordered_map<std::string, int32_t> codeOfKey;
        for (int32_t code = 0; code < std::ssize(known); ++code) codeOfKey[categoryKey(known[code])] = code;
        CategoryValues read = readCategories(cells(name), rows_);
        std::vector<int32_t> translated;
        translated.reserve(read.names.size());
        for (const std::string& category : read.names) {
            const auto found = codeOfKey.find(categoryKey(category));
            translated.push_back(found == codeOfKey.end() ? kNoCategory : found->second);
        }
        Coded coded{std::move(read.codes)};
        for (const int32_t row : rows_) {
            int32_t& code = coded.codes[row];
            if (code == kNoCategory) continue;
            code = translated[code];
            if (code == kNoCategory) coded.unknown.push_back(row);
        }
        return coded;
    }

    void noteUnknown(const std::string& name, const Rows& unknown) {
        if (unknown.empty()) return;
        samples_.notes.push_back(
            {Problem::Severity::Warning,
             fmt::format("In {}, {} has a category that training never saw, first {} on line {}. It counts "
                         "as missing.",
                         counted(std::ssize(unknown), "row"), inQuotes(name),
                         inQuotes(cells(name)[unknown.front()]), table_.lines[unknown.front()])});
    }

    const TextTable& table_;
    Rows rows_;
    ColumnFinder finder_;
    NumberReader reader_;
    Samples samples_;
};

}  // namespace

Samples encodeTable(const TextTable& table, const Rows& rows, const Schema& schema, std::string_view decimal,
                    bool withTarget) {
    Encoder encoder(table, rows, decimal);
    if (withTarget) encoder.encodeTarget(schema.target);
    encoder.encodeInput(schema.inputs.front());
    if (!withTarget) encoder.copyIds(schema.idColumns);
    return encoder.take();
}

}  // namespace espalier
