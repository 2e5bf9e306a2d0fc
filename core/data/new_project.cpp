#include "core/data/new_project.h"

#include "core/base/text.h"
#include "core/data/data_kind.h"
#include "core/data/io/foreign_formats.h"
#include "core/project/templates.h"

namespace espalier {

DataSpec dataAt(const Path& path, std::string_view templateName) {
    const Path absolute = std::filesystem::absolute(path).lexically_normal();
    refuseForeignFormat(absolute);
    for (const DataKind& kind : dataKinds()) {
        if (kind.recognise == nullptr) continue;
        // Made-up data is asked for by a name, which is no file's.
        if (std::optional<DataSpec> spec =
                kind.recognise(dataFormat(kind.type).isGenerated ? path : absolute, templateName))
            return std::move(*spec);
    }
    throw std::logic_error("any other file is taken for a table");
}

DataSpec withSamplesPinned(DataSpec spec, const DataSummary& summary) {
    constexpr size_t kMostPinned = 400'000;  // More would not fit in a project's file.
    if (!summary.exclude.empty()) spec.exclude = summary.exclude;
    const auto isTooLong = [](const std::vector<uint64_t>& identities) {
        return identities.size() > kMostPinned;
    };
    if (spec.version > 1 && summary.pinned && std::ranges::none_of(summary.pinned->parts, isTooLong))
        spec.pinned = summary.pinned;
    if (summary.ordered && Settings(dataSettings("table"), spec.settings)["window"] == Value(int64_t{0}))
        spec.split["ordered"] = true;
    return spec;
}

DataSpec spelledOut(DataSpec spec, const Dataset& dataset) {
    constexpr size_t kMostColumnsListed = 500;
    const DataSummary& summary = dataset.summary;
    for (const Setting& setting : dataSettings(spec.kind)) {
        const auto found = summary.found.find(setting.name);
        if (found != summary.found.end() && spec.options().word(setting.name) == "auto")
            spec.settings[setting.name] = setting.checked(found->second);
    }
    for (const char* name : {"window", "target_scale", "free_text"}) {
        if (spec.offers(name) && spec.options().word(name) == "auto") spec.settings.erase(name);
    }
    spec = withSamplesPinned(std::move(spec), summary);
    if ((spec.format().hasColumns && !spec.format().isGenerated) || !summary.input.empty())
        spec.targets = summary.targetArray.empty() ? summary.targets : std::vector{summary.targetArray};
    spec.sheet = summary.sheet;
    spec.input = summary.input;
    if (!spec.format().isSpreadsheet) return spec;
    for (const ColumnSchema& text : textsOf(dataset.binding.schema.inputs.front())) {
        spec.columns[text.name]["kind"] = "text";
        spec.columns[text.name]["role"] = "input";
    }
    if (summary.columns.size() > kMostColumnsListed) return spec;
    std::map<std::string, SettingValues> columns;
    const ColumnFinder finder(*summary.table);
    for (const auto& [name, choices] : spec.columns)
        columns[summary.columns[finder.require(name)].name].insert(choices.begin(), choices.end());
    for (const ColumnSummary& column : summary.columns) {
        // Ignored columns are left open, so that one is read anew once its cells are mended.
        if (column.role == ColumnSummary::Role::Input || column.role == ColumnSummary::Role::Known)
            columns[column.name].try_emplace("kind", column.kindName());
        if (column.role == ColumnSummary::Role::Known) columns[column.name]["role"] = "known";
    }
    spec.columns = std::move(columns);
    return spec;
}

Project suggestProject(const DataSpec& spec, const Dataset& dataset, std::string_view templateName) {
    Project project{.data = spelledOut(spec, dataset)};
    if (dataset.ownTest) project.data.split["test"] = 0.0;
    applyTemplate(project, {dataset.binding.schema, dataset.binding.split.trainingSamples()}, templateName);
    return project;
}

}  // namespace espalier
