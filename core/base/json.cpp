#include "core/base/json.h"

#include <charconv>
#include <set>

#include "core/base/text.h"

namespace espalier {
namespace {

/// Builds the tree itself, since the library's parser searches an ordered object for each key that it adds.
struct TreeBuilder : Json::json_sax_t {
    static constexpr size_t kDeepest = 32;

    struct Level {
        std::vector<Json> items;
        std::vector<std::string> keys;
        std::set<std::string> known;
    };
    /// The first holds the result.
    std::vector<Level> levels{1};

    bool add(Json value) {
        levels.back().items.push_back(std::move(value));
        return true;
    }
    bool open() {
        if (levels.size() > kDeepest) throw Error("it is nested more than {} levels deep.", kDeepest);
        levels.emplace_back();
        return true;
    }
    bool close(Json whole) {
        levels.pop_back();
        return add(std::move(whole));
    }

    bool key(string_t& name) override {
        if (!levels.back().known.insert(name).second)
            throw Error("the key {} stands twice in one object. Remove one.", inQuotes(name));
        levels.back().keys.push_back(name);
        return true;
    }
    bool end_object() override {
        Level& level = levels.back();
        Json::object_t object;
        object.reserve(level.keys.size());
        for (size_t index = 0; index < level.keys.size(); ++index)
            object.emplace_back(std::move(level.keys[index]), std::move(level.items[index]));
        return close(std::move(object));
    }
    bool parse_error(size_t, const std::string&, const Json::exception& error) override {
        const std::string_view message = error.what();
        throw Error("it is not valid JSON ({}). Correct it there, or go back to a whole copy.",
                    message.substr(message.find("] ") + 2, 200));
    }
    bool start_object(size_t) override { return open(); }
    bool start_array(size_t) override { return open(); }
    bool end_array() override { return close(std::move(levels.back().items)); }
    bool null() override { return add(nullptr); }
    bool boolean(bool value) override { return add(value); }
    bool number_integer(number_integer_t value) override { return add(value); }
    bool number_unsigned(number_unsigned_t value) override { return add(value); }
    bool number_float(number_float_t value, const string_t&) override { return add(value); }
    bool string(string_t& value) override { return add(std::move(value)); }
    bool binary(binary_t&) override { return false; }
};

constexpr std::string_view kEncodedPath = "file:";

bool isUnicode(const std::string& text) {
    return Json(text).dump(-1, ' ', false, Json::error_handler_t::ignore) == compactJson(text);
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
    const auto holdsNetwork = [](const Json& item) { return item.is_object() && item.contains("network"); };
    const bool ofObjects =
        !holdsNetwork(json) && std::none_of(json.begin(), json.end(), holdsNetwork) &&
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
    TreeBuilder builder;
    Json::sax_parse(text, &builder);
    return std::move(builder.levels.front().items.front());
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

std::string storedPath(const std::filesystem::path& path) {
    if (isUnicode(path.native())) return path.native();
    std::string text(kEncodedPath);
    for (const unsigned char byte : path.native())
        text += byte == '%' || byte > 127 ? fmt::format("%{:02X}", byte)
                                          : std::string(1, static_cast<char>(byte));
    return text;
}

std::filesystem::path pathStoredAs(const std::string& text) {
    std::string bytes;
    for (size_t index = kEncodedPath.size(); text.starts_with(kEncodedPath) && index < text.size(); ++index) {
        unsigned char byte = text[index];
        if (byte == '%' && index + 2 < text.size()) {
            std::from_chars(&text[index + 1], &text[index + 3], byte, 16);
            index += 2;
        }
        bytes += static_cast<char>(byte);
    }
    return isUnicode(bytes) ? text : bytes;
}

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
