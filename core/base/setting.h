// Typed settings with ranges and defaults. Layers, optimisers, schedules and training all use them,
// so one description drives the file format, validation and the inspector.
#pragma once

#include <map>
#include <string_view>
#include <variant>

#include "core/base/types.h"

namespace espalier {

using Value = std::variant<bool, int64_t, double, std::string, Integers, Numbers>;
/// Holds only what the user has set.
using SettingValues = std::map<std::string, Value, std::less<>>;

struct Setting {
    /// A Size is one whole number, or two for height and width. A list may be given as a single number.
    enum class Kind { Flag, Integer, Number, Word, Size, IntegerList, NumberList, Text };

    std::string name;
    Kind kind;
    Value defaultValue;
    std::string help;
    double least = 0;
    double most = 0;
    /// The choices of a Word. Other kinds take these as well as numbers.
    std::vector<std::string> words;
    /// Usual values, in rising order, for a slider. Most settings have none.
    Numbers stops;

    static Setting flag(std::string name, bool defaultValue, std::string help);
    static Setting integer(std::string name, int64_t defaultValue, int64_t least, int64_t most,
                           std::string help);
    static Setting number(std::string name, double defaultValue, double least, double most, std::string help);
    static Setting pair(std::string name, int64_t defaultValue, int64_t least, int64_t most,
                        std::string help);
    static Setting integers(std::string name, Integers defaultValue, int64_t least, int64_t most,
                            std::string help);
    static Setting numbers(std::string name, Numbers defaultValue, double least, double most,
                           std::string help);
    /// Any text, and by default none.
    static Setting text(std::string name, std::string help);
    /// The first word is the default.
    static Setting word(std::string name, std::vector<std::string> words, std::string help);

    Setting orWords(std::vector<std::string> more) &&;
    Setting withDefault(Value value) &&;
    Setting withStops(Numbers usual) &&;

    /// "a whole number from 1 to 9, or "auto""
    std::string allowed() const;
    /// Returns the value as its kind stores it, or throws an Error that says what is allowed.
    Value checked(const Value& value) const;
    /// The same for text as toText() writes it or a user types it.
    Value parsed(std::string_view text) const;
};

std::string toText(const Value& value);
/// Null if there is none of that name.
const Setting* findSetting(const std::vector<Setting>& settings, std::string_view name);

/// Reads values by name, with defaults for those that are not set. It refers to both its arguments.
class Settings {
public:
    Settings(const std::vector<Setting>& definitions, const SettingValues& values)
        : definitions_(&definitions), values_(&values) {}

    const Value& operator[](std::string_view name) const;
    bool flag(std::string_view name) const { return std::get<bool>((*this)[name]); }
    int64_t integer(std::string_view name) const { return std::get<int64_t>((*this)[name]); }
    double number(std::string_view name) const { return std::get<double>((*this)[name]); }
    const Integers& integers(std::string_view name) const { return std::get<Integers>((*this)[name]); }
    const Numbers& numbers(std::string_view name) const { return std::get<Numbers>((*this)[name]); }
    Size2d pair(std::string_view name) const;
    /// Empty if the value is a number.
    std::string_view word(std::string_view name) const;

private:
    const std::vector<Setting>* definitions_;
    const SettingValues* values_;
};

/// One of several kinds of thing, such as an optimiser, with its settings.
struct Choice {
    std::string type;
    SettingValues settings;
    bool operator==(const Choice&) const = default;
};

}  // namespace espalier
