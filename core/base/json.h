// Strict reading of JSON, with errors that name the place, and writing that reads well in a diff.
#pragma once

#include <filesystem>

#include <nlohmann/json.hpp>

#include "core/base/setting.h"
#include "core/base/text.h"

namespace espalier {

using Json = nlohmann::ordered_json;

/// Also refuses repeated keys and deep nesting.
Json parseJson(std::string_view text);
/// A line for each top-level key, and for each item of a list of objects or of a long object under one.
std::string formatJson(const Json& object);
/// On one line.
std::string compactJson(const Json& json);

/// JSON holds only Unicode, so a path with other bytes is written as "file:" and percent-encoded.
std::string storedPath(const std::filesystem::path& path);
std::filesystem::path pathStoredAs(const std::string& text);

Value toValue(const Json& json);
Json toJson(const Value& value);
/// Adds the values that are set, in the order of their definitions.
void addSettings(Json& object, const std::vector<Setting>& definitions, const SettingValues& values);

/// Hands out the members of an object, and remembers which were asked for.
class ObjectReader {
public:
    explicit ObjectReader(const Json& object);

    /// Null if it is absent.
    const Json* optional(const std::string& key);
    const Json& required(const std::string& key);
    /// Empty if it is absent.
    std::string text(const std::string& key);
    SettingValues settings(const std::vector<Setting>& definitions);
    /// Throws for a member that nobody asked for.
    void finish() const;

private:
    const Json& object_;
    std::vector<std::string> known_;
};

/// Calls `read` with a reader for the object at `context`, and then refuses its unknown keys.
template <class Read>
void readObject(const Json* json, std::string_view context, Read read) {
    if (json == nullptr) return;
    at(context, [&] {
        ObjectReader reader(*json);
        read(reader);
        reader.finish();
    });
}

/// For an object whose keys are the user's own names.
template <class Read>
void readEach(const Json* json, std::string_view context, Read read) {
    if (json == nullptr) return;
    at(context, [&] {
        if (!json->is_object()) throw Error("it must be an object in braces, with a key for each name.");
        for (auto member = json->begin(); member != json->end(); ++member) read(member.key(), member.value());
    });
}

}  // namespace espalier
