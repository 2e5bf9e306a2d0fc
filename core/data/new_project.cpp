#include "core/data/new_project.h"

#include "core/data/idx_files.h"
#include "core/project/templates.h"

namespace espalier {

DataSpec dataAt(const Path& path) {
    const Path absolute = std::filesystem::absolute(path).lexically_normal();
    if (!std::filesystem::is_directory(path) && !isIdxName(path)) return {.kind = "table", .path = absolute};
    return {.kind = "images", .path = absolute, .split = {{"validation", 0.1}}};
}

Project suggestProject(const DataSpec& spec, const Dataset& dataset, std::string_view templateName) {
    const Schema& schema = dataset.binding.schema;
    Project project{.data = spec};
    if (spec.kind == "table") {
        project.data.target = dataset.summary.target;
        project.data.settings["task"] = schema.target.isClass() ? "classification" : "regression";
    }
    if (dataset.ownTest) project.data.split["test"] = 0.0;
    applyTemplate(project, {schema, std::ssize(dataset.binding.split.training)}, templateName);
    return project;
}

}  // namespace espalier
