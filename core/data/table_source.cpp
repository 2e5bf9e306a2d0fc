// A table as a source of samples: it is read, studied, fitted and encoded.
#include <algorithm>
#include <cmath>

#include "core/data/files.h"
#include "core/data/table_encoding.h"
#include "core/data/table_study.h"
#include "core/graph/random.h"
#include "core/layers/wording.h"

namespace espalier {
namespace {

class TableSource : public Source {
public:
    TableSource(DataSpec spec, Path path, const Schema* known)
        : spec_(std::move(spec)), path_(std::move(path)) {
        if (known != nullptr) {
            // Another file may be saved another way, but has names if the model's columns do.
            const auto isPlace = [](const ColumnSchema& column) {
                return column.name.find_first_not_of("0123456789") == std::string::npos;
            };
            if (path_ != spec_.path) spec_.settings.erase("separator");
            if (!std::ranges::all_of(known->inputs.front().columns, isPlace))
                spec_.settings["header"] = "yes";
        }
        table_ = readCsv(path_, spec_.options());
    }

    Study study() override {
        study_ = studyTable(table_, spec_);
        const DataSummary& summary = study_.result.summary;
        const auto error = std::ranges::find(summary.problems, Problem::Severity::Error, &Problem::severity);
        if (error != summary.problems.end())
            throw UnusableData(named(path_) + ": " + error->message, summary);
        return study_.result;
    }

    Schema fit(const Rows& training) const override {
        InputSchema input{kMainInput, InputSchema::Kind::Table, {0}};
        for (const StudiedColumn& column : study_.columns) {
            if (column.summary.role != ColumnSummary::Role::Input) continue;
            ColumnSchema fitted =
                column.isNumber() ? fitNumbers(column, training) : fitCategories(column, training);
            input.shape[0] += fitted.categorical ? std::ssize(fitted.categories) : 1;
            input.columns.push_back(std::move(fitted));
        }
        const StudiedColumn& target = study_.columns[study_.target];
        Schema schema{{input}, {target.categories.names, {1}, {{target.summary.name}}}, study_.idColumns};
        if (!target.isNumber()) {
            schema.target.shape = {target.distinct};
        } else if (standardises()) {
            const Moments moments = momentsOf(target.numbers.values, training);
            schema.target.columns[0].origin = moments.mean;
            if (moments.deviation > 0) schema.target.columns[0].scale = moments.deviation;
        }
        return schema;
    }

    Samples encode(const Schema& schema, bool withTarget) const override {
        const Rows rows = withTarget ? rowsAboveFooter(table_) : allRows(table_.rows());
        return at(named(path_), [&] {
            return encodeTable(table_, rows, schema, spec_.options().word("decimal"), withTarget);
        });
    }

    uint64_t fingerprint() const override {
        uint64_t hash = 0;
        for (const TextColumn& column : table_.columns) {
            hash = mix(hash, hashBytes(column.name));
            for (size_t row = 0; row < column.size(); ++row) hash = mix(hash, hashBytes(column[row]));
        }
        return hash;
    }

private:
    bool standardises() const { return spec_.options().word("scaling") == "standard"; }

    ColumnSchema fitNumbers(const StudiedColumn& column, const Rows& training) const {
        const Moments moments = momentsOf(column.numbers.values, training);
        if (!standardises()) return {.name = column.summary.name, .fill = moments.mean};
        constexpr double kSmallest = 1e-35;
        if (moments.deviation > 0 && moments.deviation < kSmallest) {
            throw Error("{}: the values in {} are too small for 32-bit arithmetic. Rescale the column.",
                        named(path_), inQuotes(column.summary.name));
        }
        // Nothing can be learnt from a constant, so other values in it later must change nothing.
        return {.name = column.summary.name,
                .origin = moments.mean,
                .scale = moments.deviation > 0 ? 1 / moments.deviation : 0};
    }

    static ColumnSchema fitCategories(const StudiedColumn& column, const Rows& training) {
        std::vector<bool> seen(column.categories.names.size());
        for (const int32_t row : training) {
            if (const int32_t code = column.categories.codes[row]; code != kNoCategory) seen[code] = true;
        }
        ColumnSchema schema{column.summary.name, true};
        for (size_t code = 0; code < seen.size(); ++code) {
            if (seen[code]) schema.categories.push_back(column.categories.names[code]);
        }
        if (schema.categories.empty())
            schema.categories = {"NA"};  // Matches no cell, but keeps the column's place.
        return schema;
    }

    DataSpec spec_;
    Path path_;
    TextTable table_;
    TableStudy study_;
};

}  // namespace

std::unique_ptr<Source> openTable(const DataSpec& spec, const Path& path, const Schema* known) {
    return std::make_unique<TableSource>(spec, path, known);
}

}  // namespace espalier
