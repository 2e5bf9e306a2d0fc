#include "core/project/json.h"

#include <set>

#include "core/layers/wording.h"

namespace espalier {
namespace {

/// Reads through the text before a tree is built from it.
struct Inspector : Json::json_sax_t {
    static constexpr size_t kDeepest = 32;
    std::vector<std::set<std::string>> keys;

    bool open() {
        if (keys.size() == kDeepest)
            throw Error("it is nested more than {} levels deep, which no project is.", kDeepest);
        keys.emplace_back();
        return true;
    }
    bool close() {
        keys.pop_back();
        return true;
    }

    bool key(string_t& name) override {
        if (!keys.back().insert(name).second)
            throw Error("the key {} stands twice in one object. Remove one.", inQuotes(name));
        return true;
    }
    bool parse_error(size_t, const std::string&, const Json::exception& error) override {
        const std::string_view message = error.what();
        throw Error("it is not valid JSON ({}). Correct it there, or go back to a whole copy.",
                    message.substr(message.find("] ") + 2, 200));
    }
    bool start_object(size_t) override { return open(); }
    bool start_array(size_t) override { return open(); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }
    bool null() override { return true; }
    bool boolean(bool) override { return true; }
    bool number_integer(number_integer_t) override { return true; }
    bool number_unsigned(number_unsigned_t) override { return true; }
    bool number_float(number_float_t, const string_t&) override { return true; }
    bool string(string_t&) override { return true; }
    bool binary(binary_t&) override { return true; }
};

Value toValue(const Json& json) {
    if (json.is_boolean()) return json.get<bool>();
    if (json.is_number_integer()) return json.get<int64_t>();
    if (json.is_number()) return json.get<double>();
    if (json.is_array() &&
        std::all_of(json.begin(), json.end(), [](const Json& item) { return item.is_number_integer(); })) {
        return json.get<Integers>();
    }
    if (json.is_array() &&
        std::all_of(json.begin(), json.end(), [](const Json& item) { return item.is_number(); }))
        return json.get<Numbers>();
    return json.is_string() ? json.get<std::string>() : compactJson(json);
}

/// The members or items of `json`, each written by `write`.
template <class Write>
std::string joined(const Json& json, std::string_view separator, Write write) {
    std::string text;
    for (auto item = json.begin(); item != json.end(); ++item) {
        if (item != json.begin()) text += separator;
        if (json.is_object()) text += compactJson(item.key()) + ": ";
        text += write(item.value());
    }
    return text;
}

std::string formatMember(const Json& json, const std::string& indent) {
    constexpr size_t kLongestLine = 160;
    std::string compact = compactJson(json);
    if (!json.is_structured() || json.empty()) return compact;
    const bool ofObjects =
        std::all_of(json.begin(), json.end(), [](const Json& item) { return item.is_structured(); });
    if (!ofObjects && (json.is_array() || compact.size() <= kLongestLine)) return compact;
    const std::string inner = indent + "  ";
    const std::string items = joined(json, "," + inner, [&](const Json& item) {
        return ofObjects ? compactJson(item) : formatMember(item, inner);
    });
    return (json.is_object() ? "{" : "[") + inner + items + indent + (json.is_object() ? "}" : "]");
}

}  // namespace

Json parseJson(std::string_view text) {
    Inspector inspector;
    Json::sax_parse(text, &inspector);
    return Json::parse(text);
}

std::string compactJson(const Json& json) {
    if (!json.is_structured()) return json.dump(-1, ' ', false, Json::error_handler_t::replace);
    const std::string items = joined(json, ", ", compactJson);
    return json.is_object() ? "{" + items + "}" : "[" + items + "]";
}

std::string formatJson(const Json& object) {
    return "{\n  " + joined(object, ",\n  ", [](const Json& item) { return formatMember(item, "\n  "); }) +
           "\n}\n";
}

Json toJson(const Value& value) {
    return std::visit([](const auto& held) { return Json(held); }, value);
}

void addSettings(Json& object, const std::vector<Setting>& definitions, const SettingValues& values) {
    for (const Setting& setting : definitions) {
        if (const auto set = values.find(setting.name); set != values.end())
            object[setting.name] = toJson(set->second);
    }
}

ObjectReader::ObjectReader(const Json& object) : object_(object) {
    if (!object.is_object())
        throw Error("it must be an object in braces, but is {}.", inQuotes(compactJson(object)));
}

const Json* ObjectReader::optional(const std::string& key) {
    if (std::ranges::count(known_, key) == 0) known_.push_back(key);
    const auto found = object_.find(key);
    return found == object_.end() ? nullptr : &*found;
}

const Json& ObjectReader::required(const std::string& key) {
    const Json* found = optional(key);
    if (found == nullptr)
        throw Error("the key {} is missing. Add it, or correct its spelling.", inQuotes(key));
    return *found;
}

std::string ObjectReader::text(const std::string& key) {
    const Json* found = optional(key);
    if (found == nullptr) return {};
    if (found->is_number_integer()) return found->dump();  // Columns without a header are named 1, 2, ...
    if (!found->is_string())
        throw Error("{} must be text in quotes, but is {}.", key, inQuotes(compactJson(*found)));
    return found->get<std::string>();
}

SettingValues ObjectReader::settings(const std::vector<Setting>& definitions) {
    SettingValues values;
    for (const Setting& setting : definitions) {
        if (const Json* found = optional(setting.name))
            values[setting.name] = setting.checked(toValue(*found));
    }
    return values;
}

void ObjectReader::finish() const {
    for (auto member = object_.begin(); member != object_.end(); ++member) {
        if (std::ranges::find(known_, member.key()) == known_.end()) {
            throw Error("the key {} is unknown. {}", inQuotes(member.key()),
                        suggestion(member.key(), known_));
        }
    }
}

}  // namespace espalier
