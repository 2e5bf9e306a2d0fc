#include "core/project/format/sweep_text.h"

#include <algorithm>

#include <fmt/ranges.h>

namespace espalier {
namespace {

constexpr std::string_view kThrough = " to ";

void checkRange(const Varied& range) {
    const auto isNumber = [](const Value& end) {
        return std::holds_alternative<int64_t>(end) || std::holds_alternative<double>(end);
    };
    if (!std::ranges::all_of(range.values, isNumber))
        throw Error("only numbers make a range. List the values instead.");
    if (range.end(0) >= range.end(1)) throw Error("a range must go from a smaller number to a larger one.");
    if (range.kind == Varied::Kind::LogRange && range.end(0) <= 0)
        throw Error("a range on a logarithmic scale must start above 0.");
}

/// A range that spans a factor of ten or more is about orders of size.
Varied::Kind usualScale(const Varied& range) {
    return range.end(0) > 0 && range.end(1) >= 10 * range.end(0) ? Varied::Kind::LogRange
                                                                 : Varied::Kind::Range;
}

Varied rangeOf(const std::string& key, const Value& from, const Value& to) {
    Varied range{key, Varied::Kind::Range, {from, to}};
    checkRange(range);
    range.kind = usualScale(range);
    return range;
}

Varied readVaried(const std::string& key, const Json& json) {
    if (!canBeSwept(key)) {
        throw Error("all trials must be scored on the same samples, so only these can be varied: keys under "
                    "network, blocks, training and data.augment, and the data's bins, window, scaling, "
                    "target_scale, size and colour.");
    }
    if (key == "training.start_from") throw Error("it cannot be varied. Sweep once from each run.");
    if (json.is_array() && !json.empty()) {
        Varied list{key};
        for (const Json& item : json) {
            if (item.is_object())
                throw Error("a list holds plain values. Vary each key of an object by itself.");
            list.values.push_back(toValue(item));
        }
        return list;
    }
    if (!json.is_object())
        throw Error(R"(it must be a list such as [16, 32], or a range such as {{"from": 1, "to": 9}}.)");
    ObjectReader reader(json);
    const Value from = toValue(reader.required("from"));
    Varied range = rangeOf(key, from, toValue(reader.required("to")));
    if (const SettingValues scale = reader.settings({Setting::flag("log", false, "")}); !scale.empty())
        range.kind = std::get<bool>(scale.at("log")) ? Varied::Kind::LogRange : Varied::Kind::Range;
    reader.finish();
    checkRange(range);
    return range;
}

std::string_view trimmed(std::string_view text) {
    const size_t first = text.find_first_not_of(' ');
    return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(' ') + 1 - first);
}

}  // namespace

SweepSpec readSweep(ObjectReader& reader) {
    SweepSpec sweep{reader.settings(sweepSettings())};
    readEach(reader.optional("vary"), "vary", [&](const std::string& key, const Json& json) {
        sweep.varied.push_back(at(inQuotes(key), [&] { return readVaried(key, json); }));
    });
    return sweep;
}

Json sweepJson(const SweepSpec& sweep) {
    Json json = Json::object();
    addSettings(json, sweepSettings(), sweep.settings);
    for (const Varied& varied : sweep.varied) {
        Json& item = json["vary"][varied.key];
        if (varied.kind == Varied::Kind::List) {
            for (const Value& value : varied.values) item.push_back(toJson(value));
            continue;
        }
        item = {{"from", toJson(varied.values[0])}, {"to", toJson(varied.values[1])}};
        if (varied.kind != usualScale(varied)) item["log"] = varied.kind == Varied::Kind::LogRange;
    }
    return json;
}

Varied parseVaried(const std::string& key, const Setting& setting, std::string_view text) {
    if (const size_t middle = text.find(kThrough); middle != std::string_view::npos) {
        const Value from = setting.parsed(trimmed(text.substr(0, middle)));
        return rangeOf(key, from, setting.parsed(trimmed(text.substr(middle + kThrough.size()))));
    }
    Varied list{key};
    int depth = 0;
    for (size_t start = 0, index = 0; index <= text.size(); ++index) {
        if (index < text.size() && (text[index] != ',' || depth > 0)) {
            depth += static_cast<int>(text[index] == '[') - static_cast<int>(text[index] == ']');
            continue;
        }
        const bool decimalComma =
            setting.kind == Setting::Kind::Number && index + 1 < text.size() && text[index + 1] != ' ';
        if (decimalComma)
            throw Error("write decimals with a point, and put a space after each comma between values.");
        list.values.push_back(setting.parsed(trimmed(text.substr(start, index - start))));
        start = index + 1;
    }
    return list;
}

std::string toText(const Varied& varied) {
    Names values(varied.values.size());
    std::ranges::transform(varied.values, values.begin(), [](const Value& value) { return toText(value); });
    return fmt::format("{}", fmt::join(values, varied.kind == Varied::Kind::List ? ", " : kThrough));
}

}  // namespace espalier
