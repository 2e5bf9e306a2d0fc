// A table as a source of samples: it is read, studied, fitted and encoded.
#include <utility>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/data_kind.h"
#include "core/data/io/files.h"
#include "core/data/table/files/table_file.h"
#include "core/data/table/files/table_folder.h"
#include "core/data/table/sample_weights.h"
#include "core/data/table/series/joined_columns.h"
#include "core/data/table/table_encoding.h"
#include "core/data/table/table_fitting.h"
#include "core/data/text/text_files.h"

namespace espalier {
namespace {

class TableSource : public Source {
public:
    TableSource(Table table, Reading reading)
        : reading_(std::move(reading)), table_(std::make_shared<Table>(std::move(table))) {
        DataSpec& spec = reading_.spec;
        if (spec.targets.empty()) spec.targets = table_->declaredTargets;
        for (const auto& [name, choices] : table_->declared)
            spec.columns[name].insert(choices.begin(), choices.end());
    }

    Study study() override {
        study_ = studyTable(*table_, reading_);
        if (study_.result.summary.found.contains("target_scale"))
            reading_.spec.settings["target_scale"] = "log";
        return std::exchange(study_.result, {});
    }

    Schema fit(const Rows& training) const override {
        std::vector<StudiedColumn> targets;
        targets.reserve(study_.targets.size());
        for (const size_t index : study_.targets) targets.push_back(study_.columns[index]);
        Schema schema = fitTargets(targets, reading_.spec, training);
        schema.inputs = {fitInputs(*table_, study_, reading_.spec, training)};
        if (study_.forecasting) schema.target.shape = {study_.forecasting->steps};
        schema.idColumns = study_.idColumns;
        schema.weight = fitWeights(study_, training);
        return schema;
    }

    Samples encode(const Schema& schema, bool withTarget) override {
        study_ = {};
        return at(named(reading_.path), [&] { return encodeTable(*table_, reading_, schema, withTarget); });
    }

    uint64_t fingerprint() const override { return table_->hash(); }

    uint64_t firstFingerprint() const override {
        if (table_->naming != Table::Naming::Line) return fingerprint();
        uint64_t hash = 0;
        for (const Column& column : readTable(reading_, true).columns) {
            hash = mix(hash, hashBytes(column.name));
            for (int32_t row = 0; row < column.size(); ++row) hash = mix(hash, hashBytes(column.text(row)));
        }
        return hash;
    }

    std::shared_ptr<const Table> table() const override { return table_; }

private:
    Reading reading_;
    std::shared_ptr<Table> table_;
    TableStudy study_;
};

}  // namespace

std::unique_ptr<Source> sourceOf(Table table, const Reading& reading) {
    return std::make_unique<TableSource>(std::move(table), reading);
}

DataKind tableKind() {
    return {.type = "table",
            .recognise =
                [](const Path& path, std::string_view templateName) {
                    return std::optional(specForRows("table", path, templateName));
                },
            .open =
                [](const Reading& reading) {
                    Table table = readTable(reading);
                    joinColumnsOfSeries(table, reading);
                    return sourceOf(std::move(table), reading);
                },
            .files =
                [](const DataSpec&, const Path& path) {
                    if (!std::filesystem::is_directory(path)) return std::vector{path};
                    return holdsTextFiles(path) ? textFilesIn(path) : tablesIn(path);
                }};
}

}  // namespace espalier
