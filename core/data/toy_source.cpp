// Small made-up tables for teaching. The same settings always give the same points.
#include <numbers>

#include "core/base/random.h"
#include "core/data/data_kind.h"
#include "core/data/source.h"

namespace espalier {
namespace {

constexpr double kPi = std::numbers::pi;

struct Point {
    double x, y;
    int side;
};

/// Before noise. Each set spans about -1 to 1.
Point pointOf(std::string_view set, int side, RandomSequence& random) {
    const double along = random.uniform();
    if (set == "spirals") {
        const double radius = 0.1 + 0.9 * std::sqrt(along);
        const double angle = 3.5 * kPi * radius + kPi * side;
        return {radius * std::cos(angle), radius * std::sin(angle), side};
    }
    if (set == "moons") {
        const double sign = side == 0 ? 1 : -1;
        return {sign * (std::cos(kPi * along) - 0.5) / 1.5, sign * (std::sin(kPi * along) - 0.25) / 1.5,
                side};
    }
    if (set == "circles") {
        const double radius = side == 0 ? 1 : 0.5;
        return {radius * std::cos(2 * kPi * along), radius * std::sin(2 * kPi * along), side};
    }
    const double x = 2 * along - 1;
    if (set == "curve") return {x, std::sin(2 * kPi * x) / 2 + x / 2, 0};
    const double y = 2 * random.uniform() - 1;
    return {x, y, x * y > 0 ? 0 : 1};
}

std::optional<DataSpec> recogniseToy(const Path& path, std::string_view /*templateName*/) {
    constexpr std::string_view kPrefix = "toy:";
    if (!path.native().starts_with(kPrefix) || std::filesystem::exists(path)) return {};
    const Value set = findSetting(dataSettings("toy"), "set")->checked(path.native().substr(kPrefix.size()));
    return DataSpec{.kind = "toy", .settings = {{"set", set}}};
}

/// Other data for a model of a toy set is a table.
std::unique_ptr<Source> openToy(const Reading& reading) {
    if (!reading.path.empty()) return tableKind().open(reading);
    const Settings options = reading.spec.options();
    const std::string_view set = options.word("set");
    const bool curve = set == "curve";
    Table table;
    for (const char* name : curve ? std::vector{"x", "y"} : std::vector{"x", "y", "class"})
        table.columns.emplace_back().name = name;
    RandomSequence random(hashBytes(set));
    const auto blurred = [&](double value, double noise) {
        return std::round((value + noise * random.normal()) * 1e5) / 1e5;
    };
    for (int64_t row = 0; row < options.integer("samples"); ++row) {
        const Point point = pointOf(set, static_cast<int>(row % 2), random);
        table.columns[0].appendNumber(blurred(point.x, curve ? 0 : options.number("noise")));
        table.columns[1].appendNumber(blurred(point.y, options.number("noise")));
        if (!curve) table.columns[2].appendWord(point.side == 0 ? "a" : "b");
    }
    return sourceOf(std::move(table), reading);
}

}  // namespace

DataKind toyKind() {
    return {.type = "toy", .recognise = recogniseToy, .open = openToy, .title = [](const DataSpec& spec) {
                return fmt::format("Toy set: {}", spec.options().word("set"));
            }};
}

}  // namespace espalier
