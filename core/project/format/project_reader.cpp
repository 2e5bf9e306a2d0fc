#include <charconv>
#include <span>

#include <fmt/ranges.h>

#include "core/base/text.h"
#include "core/project/format/network_json.h"
#include "core/project/format/project_text.h"
#include "core/project/format/sweep_text.h"

namespace espalier {
namespace {

RandomField readRandomField(const Json& json, std::string_view context, bool mayBeClasses) {
    RandomField field;
    readObject(&json, context, [&](ObjectReader& reader) {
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
std::vector<std::string> readLabels(const Json* json, std::string_view context) {
    std::vector<std::string> labels;
    if (json == nullptr || *json == Json("")) return labels;
    for (const Json& item : json->is_array() ? *json : Json::array({*json}))
        labels.push_back(at(context, [&] { return readLabel(item); }));
    return labels;
}

/// Numbers may stand without quotes.
Names readCells(const Json& list) {
    if (!list.is_array()) throw Error(R"(missing must be a list of cells, such as ["", "-200"].)");
    Names cells;
    for (const Json& cell : list)
        cells.push_back(cell.is_number() ? cell.dump() : at("missing", [&] { return readLabel(cell); }));
    return cells;
}

PinnedSamples readPinned(ObjectReader& reader) {
    PinnedSamples pinned;
    pinned.basis = reader.text("for");
    pinned.numbersEqualRows = reader.text("equal_rows") == "numbered";
    pinned.columns = readLabels(reader.optional("columns"), "columns");
    for (size_t part = 0; part < kPartNames.size(); ++part) {
        for (const std::string& text : readLabels(reader.optional(kPartNames[part]), kPartNames[part])) {
            const char* end = text.data() + text.size();
            if (std::from_chars(text.data(), end, pinned.parts[part].emplace_back(), 16).ptr != end)
                throw Error("{} is not the mark of a sample. Remove it.", inQuotes(text));
        }
        std::ranges::sort(pinned.parts[part]);
    }
    return pinned;
}

void readData(ObjectReader& reader, DataSpec& data, const Path& folder) {
    reader.required("kind");
    data.kind = reader.text("kind");
    data.settings = reader.settings(dataSettings(data.kind));
    readObject(reader.optional("split"), "split", [&](ObjectReader& split) {
        data.split = split.settings(splitSettings());
        const std::vector folding{Setting::integer("folds", 1, 1, 20, ""),
                                  Setting::integer("fold", 1, 1, 20, "")};
        const SettingValues fold = split.settings(folding);
        data.fold = {Settings(folding, fold).integer("fold"), Settings(folding, fold).integer("folds")};
        if (data.fold.number > data.fold.count) throw Error("fold must be at most folds.");
        if (data.hasTable()) data.group = split.text("group");
        readObject(split.optional("pinned"), "pinned",
                   [&](ObjectReader& pinned) { data.pinned = readPinned(pinned); });
    });
    if (data.isDeclared()) {
        readEach(&reader.required("inputs"), "inputs", [&](const std::string& name, const Json& field) {
            checkLayerName(name);
            data.inputs[name] = readRandomField(field, name, false);
        });
        if (data.inputs.empty()) throw Error("inputs is empty. Add one, such as \"x\": {{\"shape\": [8]}}.");
        data.randomTarget = readRandomField(reader.required("target"), "target", true);
        return;
    }
    const auto pathAt = [&](const std::string& key) {
        const Path path = pathStoredAs(reader.text(key));
        return path.empty() ? path : (folder / path).lexically_normal();
    };
    data.path = pathAt("path");
    data.testPath = pathAt("test_path");
    if (!data.hasTable()) return;
    data.targets = readLabels(reader.optional("target"), "target");
    data.exclude = readLabels(reader.optional("exclude"), "exclude");
    readEach(reader.optional("merge"), "merge",
             [&](const std::string& label, const Json& into) { data.merge[label] = readLabel(into); });
    data.encoding = reader.text("encoding");
    if (const Json* missing = reader.optional("missing")) data.missing = readCells(*missing);
    if (const Json* sheet = reader.optional("sheet"))
        data.sheet = at("sheet", [&] { return readLabel(*sheet); });
    if (data.format().hasPictures) {
        data.input = reader.text("input");
        data.annotations = pathAt("annotations");
        readEach(reader.optional("labels"), "labels", [&](const std::string& picture, const Json& label) {
            data.labels[picture] = readLabel(label);
        });
        data.addedClasses = readLabels(reader.optional("added_classes"), "added_classes");
    }
    if (data.format().hasPictures || data.format().hasRecordings) {
        readObject(reader.optional("augment"), "augment",
                   [&](ObjectReader& augment) { data.augment = augment.settings(augmentSettings()); });
    }
    if (!data.format().hasColumns) return;
    readEach(reader.optional("columns"), "columns", [&](const std::string& name, const Json& column) {
        readObject(&column, inQuotes(name), [&](ObjectReader& choices) {
            data.columns[name] = choices.settings(columnSettings());
            if (const Json* missing = choices.optional("missing")) data.missingIn[name] = readCells(*missing);
        });
    });
}

std::vector<MidRunChange> readChanges(const Json& list) {
    if (!list.is_array())
        throw Error(R"(it must be a list, such as [{{"step": 100, "learning_rate": 0.01}}].)");
    const std::vector definitions{Setting::integer("step", 0, 0, int64_t{1} << 53, ""),
                                  Setting::number("learning_rate", 0, 0, 1e9, ""),
                                  Setting::integer("epochs", 0, 0, 1'000'000, "")};
    std::vector<MidRunChange> changes;
    for (const Json& item : list) {
        ObjectReader reader(item);
        reader.required("step");
        const SettingValues values = reader.settings(definitions);
        reader.finish();
        const Settings read(definitions, values);
        changes.push_back({read.integer("step"), read.number("learning_rate"), read.integer("epochs")});
    }
    std::ranges::stable_sort(changes, {}, &MidRunChange::step);
    return changes;
}

void checkVersion(const Json& json) {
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

/// The keys before the value's equals sign. A column, a label or a varied key is one, whatever it holds.
Names keysOf(const std::string& assignment) {
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos) throw Error("it needs a value, as in training.epochs=5.");
    constexpr std::string_view kColumns = "data.columns.", kMerge = "data.merge.", kLabels = "data.labels.";
    if (assignment.starts_with(kColumns)) {
        for (const std::string setting : {"kind", "role", "missing"}) {
            const size_t end = assignment.find('.' + setting + '=', kColumns.size());
            if (end != std::string::npos)
                return {"data", "columns", assignment.substr(kColumns.size(), end - kColumns.size()),
                        setting};
        }
    }
    if (assignment.starts_with(kLabels))
        return {"data", "labels", assignment.substr(kLabels.size(), equals - kLabels.size())};
    if (assignment.starts_with(kMerge))
        return {"data", "merge", assignment.substr(kMerge.size(), equals - kMerge.size())};
    Names keys;
    for (size_t start = 0; start < equals;) {
        const size_t end = std::min(assignment.find('.', start), equals);
        keys.push_back(assignment.substr(start, end - start));
        start = end + 1;
    }
    constexpr std::array<std::string_view, 2> kVary{"sweep", "vary"};
    if (keys.size() <= kVary.size() || !std::ranges::equal(std::span(keys).first(2), kVary)) return keys;
    const bool ofRange = keys.back() == "from" || keys.back() == "to" || keys.back() == "log";
    Names varied{"sweep", "vary",
                 fmt::format("{}", fmt::join(keys.begin() + 2, keys.end() - (ofRange ? 1 : 0), "."))};
    if (ofRange) varied.push_back(keys.back());
    return varied;
}

void applyOverride(Json& json, const std::string& assignment) {
    Json* member = &json;
    size_t length = 0;
    for (const std::string& key : keysOf(assignment)) {
        member = &memberToSet(*member, key);
        length += key.size() + 1;
    }
    const size_t equals = assignment.find('=', std::max<size_t>(length, 1) - 1);
    const std::string value = assignment.substr(equals + 1);
    *member = Json::accept(value) ? parseJson(value) : Json(value);
}

}  // namespace

Project parseProject(std::string_view text, const Path& folder, const std::vector<std::string>& overrides) {
    Json json = parseJson(text);
    if (!json.is_object() || json.value("format", Json()) != kProjectFormat)
        throw Error(R"(it is not an Espalier project: it lacks "format": "{}".)", kProjectFormat);
    checkVersion(json);
    for (const std::string& assignment : overrides) {
        at("setting " + inQuotes(assignment), [&] { applyOverride(json, assignment); });
    }

    checkVersion(json);
    Project project;
    project.data.version = json["version"];
    ObjectReader top(json);
    top.optional("format");
    top.optional("version");
    const Json* data = top.optional("data");
    const Json* training = top.optional("training");
    const Json* sweep = top.optional("sweep");
    for (const char* key : {"network", "output", "blocks", "layout"}) top.optional(key);
    top.finish();

    readObject(data != nullptr ? data : &top.required("data"), "data",
               [&](ObjectReader& reader) { readData(reader, project.data, folder); });
    static_cast<Fragment&>(project) = readFragment(top);
    readObject(training, "training", [&](ObjectReader& reader) {
        Training& chosen = project.training;
        chosen.optimizer = readOptimizer(reader, "optimizer").value_or(chosen.optimizer);
        chosen.biasOptimizer = readOptimizer(reader, "bias_optimizer");
        chosen.schedule = readSchedule(reader).value_or(chosen.schedule);
        chosen.settings = reader.settings(trainingSettings());
        if (const Path run = pathStoredAs(reader.text("start_from")); !run.empty())
            chosen.startFrom = (folder / run).lexically_normal();
        chosen.pretrained = reader.text("pretrained");
        if (const Json* changes = reader.optional("changes"))
            chosen.changes = at("changes", [&] { return readChanges(*changes); });
    });
    readObject(sweep, "sweep", [&](ObjectReader& reader) { project.sweep = readSweep(reader); });
    return project;
}

Fragment parseFragment(std::string_view text) {
    const Json json = parseJson(text);
    const Json format = json.is_object() ? json.value("format", Json()) : Json();
    if (format != kFragmentFormat && format != kProjectFormat)
        throw Error("it holds neither Espalier's layers nor a project.");
    checkVersion(json);
    ObjectReader top(json);
    return readFragment(top);
}

}  // namespace espalier
