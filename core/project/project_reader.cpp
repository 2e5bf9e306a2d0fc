#include <set>

#include "core/layers/catalogue.h"
#include "core/layers/wording.h"
#include "core/optim/optimizers.h"
#include "core/optim/schedules.h"
#include "core/project/json.h"
#include "core/project/project_text.h"

namespace espalier {
namespace {

constexpr size_t kMostLayers = 100'000;

/// Calls `read` with a reader for the object at `place`, and then refuses its unknown keys.
template <class Read>
void readObject(const Json* json, std::string_view place, Read read) {
    if (json == nullptr) return;
    at(place, [&] {
        ObjectReader reader(*json);
        read(reader);
        reader.finish();
    });
}

/// For an object whose keys are the user's own names.
template <class Read>
void readEach(const Json* json, std::string_view place, Read read) {
    if (json == nullptr) return;
    at(place, [&] {
        if (!json->is_object()) throw Error("it must be an object in braces, with a key for each name.");
        for (auto member = json->begin(); member != json->end(); ++member) read(member.key(), member.value());
    });
}

RandomField readRandomField(const Json& json, std::string_view place, bool mayBeClasses) {
    RandomField field;
    readObject(&json, place, [&](ObjectReader& reader) {
        if (mayBeClasses && json.contains("classes")) {
            field.classes = std::get<int64_t>(
                reader.settings({Setting::integer("classes", 2, 2, 1'000'000, "")})["classes"]);
            return;
        }
        if (!mayBeClasses && json.contains("features")) {
            const std::vector definitions{Setting::integer("features", 1, 1, 100'000'000, ""),
                                          Setting::integer("active", 1, 1, 1'000'000, "")};
            const SettingValues values = reader.settings(definitions);
            field.features = Settings(definitions, values).integer("features");
            field.shape = {Settings(definitions, values).integer("active")};
            return;
        }
        const Json& shape = reader.required("shape");
        const auto isLength = [](const Json& length) { return length.is_number_integer() && length >= 1; };
        if (!shape.is_array() || shape.empty() || shape.size() > 6 ||
            !std::all_of(shape.begin(), shape.end(), isLength)) {
            throw Error("shape must be a list of one to six whole numbers from 1, such as [1, 28, 28].");
        }
        field.shape = shape.get<Shape>();
    });
    return field;
}

/// Names may be numbers, as those of columns with no header are.
std::string readLabel(const Json& json) {
    if (!json.is_string() && !json.is_number_integer())
        throw Error("it must be text in quotes, or a whole number.");
    return json.is_string() ? json.get<std::string>() : json.dump();
}

/// One, or a list.
std::vector<std::string> readLabels(const Json* json, std::string_view place) {
    std::vector<std::string> labels;
    if (json == nullptr || *json == Json("")) return labels;
    for (const Json& item : json->is_array() ? *json : Json::array({*json}))
        labels.push_back(at(place, [&] { return readLabel(item); }));
    return labels;
}

void readData(ObjectReader& reader, DataSpec& data, const Path& folder) {
    reader.required("kind");
    data.kind = reader.text("kind");
    data.settings = reader.settings(dataSettings(data.kind));
    readObject(reader.optional("split"), "split", [&](ObjectReader& split) {
        data.split = split.settings(splitSettings());
        if (data.hasTable()) data.group = split.text("group");
    });
    if (data.kind == "random") {
        readEach(&reader.required("inputs"), "inputs", [&](const std::string& name, const Json& field) {
            checkLayerName(name);
            data.inputs[name] = readRandomField(field, name, false);
        });
        if (data.inputs.empty()) throw Error("inputs is empty. Add one, such as \"x\": {{\"shape\": [8]}}.");
        data.randomTarget = readRandomField(reader.required("target"), "target", true);
        return;
    }
    const auto pathAt = [&](const std::string& key) {
        const Path path = reader.text(key);
        return path.empty() ? path : (folder / path).lexically_normal();
    };
    data.path = pathAt("path");
    data.testPath = pathAt("test_path");
    if (!data.hasTable()) return;
    data.targets = readLabels(reader.optional("target"), "target");
    data.exclude = readLabels(reader.optional("exclude"), "exclude");
    readEach(reader.optional("merge"), "merge",
             [&](const std::string& label, const Json& into) { data.merge[label] = readLabel(into); });
    if (const Json* sheet = reader.optional("sheet"))
        data.sheet = at("sheet", [&] { return readLabel(*sheet); });
    if (data.kind == "images" || data.kind == "arrays") {
        data.input = reader.text("input");
        readObject(reader.optional("augment"), "augment",
                   [&](ObjectReader& augment) { data.augment = augment.settings(augmentSettings()); });
    }
    if (data.kind == "images") return;
    readEach(reader.optional("columns"), "columns", [&](const std::string& name, const Json& column) {
        readObject(&column, inQuotes(name),
                   [&](ObjectReader& choices) { data.columns[name] = choices.settings(columnSettings()); });
    });
}

template <class Find>
void readChoice(const Json* json, std::string_view place, Choice& choice, Find definitionOfType) {
    const Json object = json == nullptr ? Json::object() : json->is_string() ? Json{{"type", *json}} : *json;
    readObject(&object, place, [&](ObjectReader& reader) {
        if (const std::string type = reader.text("type"); !type.empty()) choice.type = type;
        choice.settings = reader.settings(definitionOfType(choice.type).settings);
    });
}

std::optional<Choice> readOtherOptimizer(ObjectReader& reader, const std::string& key) {
    const Json* json = reader.optional(key);
    if (json == nullptr) return std::nullopt;
    Choice choice = Training().optimizer;
    readChoice(json, key, choice, optimizerDefinition);
    return choice;
}

std::vector<std::string> readNames(const Json& json) {
    if (json.is_string()) return {json.get<std::string>()};
    if (!json.is_array() ||
        !std::all_of(json.begin(), json.end(), [](const Json& name) { return name.is_string(); })) {
        throw Error("from must be a list of layers' names, such as [\"conv1\"].");
    }
    return json.get<std::vector<std::string>>();
}

std::vector<Layer> readNetwork(const Json& json) {
    if (!json.is_array() || json.size() > kMostLayers) {
        throw Error("network must be a list of at most {} layers.", kMostLayers);
    }
    std::vector<Layer> network;
    std::set<std::string> names;
    for (const Json& item : json) {
        const bool named = item.is_object() && item.contains("name");
        const std::string place =
            "layer " + (named ? compactJson(item["name"]) : std::to_string(network.size() + 1));
        Layer layer;
        readObject(&item, place, [&](ObjectReader& reader) {
            reader.required("name");
            reader.required("type");
            layer = {.name = reader.text("name"), .type = reader.text("type"), .share = reader.text("share")};
            checkLayerName(layer.name);
            if (!names.insert(layer.name).second) throw Error("two layers have this name. Rename one.");
            const LayerDefinition& definition = layerDefinition(layer.type);
            layer.settings = reader.settings(definition.settings);
            if (definition.hasParameters) layer.optimizer = readOtherOptimizer(reader, "optimizer");
            if (const Json* from = reader.optional("from")) {
                layer.from = readNames(*from);
            } else if (definition.mostInputs > 0 && !network.empty()) {
                layer.from = {network.back().name};
            }
        });
        network.push_back(std::move(layer));
    }
    return network;
}

void checkFormat(const Json& json) {
    if (!json.is_object() || json.value("format", Json()) != "espalier-project") {
        throw Error("it is not an Espalier project: it lacks \"format\": \"espalier-project\".");
    }
    const Json version = json.value("version", Json());
    if (!version.is_number_integer() || version < 1) throw Error("version must be a whole number from 1.");
    if (version > kProjectVersion) {
        throw Error("it has format version {}, and this Espalier reads up to {}. Install a newer Espalier.",
                    version.dump(), kProjectVersion);
    }
}

Json& memberToSet(Json& parent, const std::string& key) {
    if (parent.is_string()) parent = Json{{"type", parent}};
    if (parent.is_object() || parent.is_null()) return parent[key];
    std::vector<std::string> names;
    for (Json& item : parent) {
        if (!item.is_object() || !item.value("name", Json()).is_string()) continue;
        if (item["name"] == key) return item;
        names.push_back(item["name"]);
    }
    throw Error("there is nothing named {} there. {}", inQuotes(key), suggestion(key, names));
}

void applyOverride(Json& json, const std::string& assignment) {
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos) throw Error("it needs a value, as in training.epochs=5.");
    Json* member = &json;
    for (size_t start = 0; start < equals;) {
        const size_t end = std::min(assignment.find('.', start), equals);
        member = &memberToSet(*member, assignment.substr(start, end - start));
        start = end + 1;
    }
    const std::string value = assignment.substr(equals + 1);
    *member = Json::accept(value) ? parseJson(value) : Json(value);
}

}  // namespace

Project parseProject(std::string_view text, const Path& folder, const std::vector<std::string>& overrides) {
    Json json = parseJson(text);
    checkFormat(json);
    for (const std::string& assignment : overrides) {
        at("setting " + inQuotes(assignment), [&] { applyOverride(json, assignment); });
    }

    Project project;
    ObjectReader top(json);
    top.optional("format");
    top.optional("version");
    const Json* data = top.optional("data");
    const Json* network = top.optional("network");
    const Json* training = top.optional("training");
    const Json* layout = top.optional("layout");
    project.output = top.text("output");
    top.finish();

    readObject(data != nullptr ? data : &top.required("data"), "data",
               [&](ObjectReader& reader) { readData(reader, project.data, folder); });
    project.network = readNetwork(network != nullptr ? *network : top.required("network"));
    readObject(training, "training", [&](ObjectReader& reader) {
        readChoice(reader.optional("optimizer"), "optimizer", project.training.optimizer,
                   optimizerDefinition);
        project.training.biasOptimizer = readOtherOptimizer(reader, "bias_optimizer");
        readChoice(reader.optional("schedule"), "schedule", project.training.schedule, scheduleDefinition);
        project.training.settings = reader.settings(trainingSettings());
    });
    readEach(layout, "layout", [&](const std::string& name, const Json& place) {
        const auto isPlace = [](const Json& value) {
            return value.is_number() && std::abs(value.get<double>()) < 1e8;
        };
        if (!place.is_array() || place.size() != 2 || !isPlace(place[0]) || !isPlace(place[1])) {
            throw Error("the place of {} must be two numbers, [x, y].", inQuotes(name));
        }
        project.layout[name] = {place[0], place[1]};
    });
    return project;
}

}  // namespace espalier
