#include "core/project/format/migration.h"

namespace espalier {
namespace {

void addIfAbsent(Json& object, const Json& defaults) {
    for (const auto& [key, value] : defaults.items()) {
        if (!object.contains(key)) object[key] = value;
    }
}

}  // namespace

void migrateSchema(Json& schema) {
    // Checkpoints 1 and 2 name no task.
    if (Json& target = schema.at("target"); !target.contains("task")) {
        const bool isUsed = target.at("used");
        if (!isUsed) target["classes"] = Json::array();
        target["task"] = !isUsed ? "none" : target.at("classes").empty() ? "regression" : "classification";
        target["field"] = "target";
    }
    for (Json& input : schema.at("inputs")) {
        // Checkpoint 1 lacks these.
        addIfAbsent(input, {{"squashes", false},
                            {"resized", false},
                            {"window", 0},
                            {"horizon", 0},
                            {"series_column", ""},
                            {"time_column", ""}});
        // So does checkpoint 2. Its dates with no daily cycle are taken to have no times.
        addIfAbsent(input, {{"clock_column", ""},
                            {"ordered", input.at("window") > 0},
                            {"shortest_step", 0.0},
                            {"longest_step", 0.0},
                            {"heeds_gaps", false}});
        if (!input.contains("columns")) continue;
        for (Json& column : input["columns"]) {
            if (column.contains("periods"))
                addIfAbsent(column, {{"fits_floats",
                                      std::ranges::count(column["periods"].get<Numbers>(), 1.0) == 0}});
        }
    }
}

void migrateProgress(Json& progress) {
    // Checkpoint 1 lacks these.
    addIfAbsent(progress, {{"cautions", Json::array()}, {"origin", ""}});
    // So does checkpoint 2.
    addIfAbsent(progress, {{"methods", Json::object()}});
    // Checkpoint 2 keeps the caution of a fork among the others.
    if (progress.contains("inherited_caution")) return;
    std::string inherited;
    for (const std::string& caution : progress["cautions"].get<Names>()) {
        if (caution.starts_with("Its first weights come from")) inherited = caution;
    }
    progress["inherited_caution"] = inherited;
}

}  // namespace espalier
