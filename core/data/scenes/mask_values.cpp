#include "core/data/scenes/mask_values.h"

#include <ranges>
#include <set>
#include <unordered_map>

#include "core/base/random.h"
#include "core/base/text.h"

namespace espalier {
namespace {

std::array<int64_t, 3> bandsOfValue(uint32_t value) {
    if (value < MaskCoding::kColour) return {value, value, value};
    return {value >> 16 & 255, value >> 8 & 255, value & 255};
}

/// In the band in which they differ most.
int64_t distanceBetween(uint32_t one, uint32_t other) {
    const std::array<int64_t, 3> a = bandsOfValue(one), b = bandsOfValue(other);
    return std::max({std::abs(a[0] - b[0]), std::abs(a[1] - b[1]), std::abs(a[2] - b[2])});
}

/// As a blend of the two would.
bool liesBetween(uint32_t value, uint32_t one, uint32_t other) {
    const std::array<int64_t, 3> own = bandsOfValue(value), a = bandsOfValue(one), b = bandsOfValue(other);
    return value != one && value != other && std::ranges::all_of(std::array{0, 1, 2}, [&](int band) {
               return (own[band] - a[band]) * (own[band] - b[band]) <= 0;
           });
}

/// How far from its class the noise of a JPEG file puts a level. A PNG file may have been one.
int64_t reachOfStrays(const MaskCensus& census) {
    constexpr int64_t kManyStrays = 32;
    const auto isScattered = [](const auto& entry) { return !entry.second.isSolid(); };
    return census.isLossy || std::ranges::count_if(census.counts, isScattered) > kManyStrays ? 24 : 0;
}

/// It has indices only if all have one palette that is more than greys.
MaskCensus pooled(std::span<const MaskCensus> masks) {
    MaskCensus all;
    bool sharePalette = true;
    for (const MaskCensus& mask : masks) {
        all.isLossy |= mask.isLossy;
        for (const auto& [value, count] : mask.counts) {
            MaskCensus::Count& total = all.counts[value];
            total = {total.pixels + count.pixels, total.solid + count.solid, total.between + count.between};
            sharePalette = sharePalette && mask.indices.contains(value) &&
                           all.indices.try_emplace(value, mask.indices.at(value)).first->second ==
                               mask.indices.at(value);
        }
    }
    const auto numbers = std::views::values(all.indices);
    if (!sharePalette || all.counts.empty() || all.counts.rbegin()->first < MaskCoding::kColour ||
        std::set(numbers.begin(), numbers.end()).size() < all.indices.size())
        all.indices.clear();
    return all;
}

/// Each mask has the numbers 1 to n, with another n from mask to mask. Classes would leave gaps.
bool numbersObjects(std::span<const MaskCensus> masks) {
    constexpr size_t kFewestObjects = 6;
    std::set<size_t> counts;
    size_t unbroken = 0;
    for (const MaskCensus& mask : masks) {
        const size_t objects = mask.counts.size() - mask.counts.count(0);
        const auto isSolid = [](const auto& entry) { return entry.second.isSolid(); };
        if (mask.isLossy || mask.counts.rbegin()->first != objects ||
            2 * std::ranges::count_if(mask.counts, isSolid) < std::ssize(mask.counts))
            continue;
        ++unbroken;
        counts.insert(objects);
    }
    return 10 * unbroken >= 9 * masks.size() && !counts.empty() &&
           ((counts.size() > 2 && *counts.rbegin() >= kFewestObjects) ||
            *counts.rbegin() >= ClassMask::kIgnored);
}

bool isMiddling(uint32_t value) { return value >= 64 && value != 255; }

/// Classes that are spread over the greys or the colours leave room for slips of the brush near them. Class
/// numbers leave none.
int64_t reachOfSlips(const std::vector<uint32_t>& classes) {
    int64_t gap = std::ranges::any_of(classes, isMiddling) && classes.size() > 1 ? 255 : 0;
    for (size_t one = 0; one < classes.size() && gap > 0; ++one) {
        for (size_t other = 0; other < one; ++other)
            gap = std::min(gap, distanceBetween(classes[one], classes[other]));
    }
    return gap / 4;
}

std::vector<uint32_t> classValuesOf(const MaskCensus& census) {
    const auto keys = std::views::keys(census.counts);
    std::vector<uint32_t> values(keys.begin(), keys.end()), classes;
    // Class numbers are not blended, and nor are the indices of a palette.

    const bool mayBlend = census.isLossy || (census.indices.empty() && values.size() > 3 &&
                                             std::ranges::any_of(values, isMiddling));
    const int64_t reach = mayBlend ? reachOfStrays(census) : 0;
    std::ranges::stable_sort(values, std::greater(),
                             [&](uint32_t value) { return census.counts.at(value).pixels; });
    for (const uint32_t value : values) {
        const MaskCensus::Count& own = census.counts.at(value);
        const bool isBlend = mayBlend && !own.isSolid() && (reach > 0 || 2 * own.between > own.pixels);
        const int64_t slips = reachOfSlips(classes);
        const auto isStrayOf = [&](uint32_t other) {
            // A speck that is a level or two off, among classes that lie far apart.
            const bool isSpeck = !own.isSolid() && 1000 * own.pixels < census.counts.at(other).pixels &&
                                 classes.size() > 1 && distanceBetween(classes[0], classes[1]) >= 32;
            const bool isSlip =
                census.indices.empty() && 10'000 * own.pixels < census.counts.at(classes.front()).pixels;
            return distanceBetween(value, other) <=
                   std::max<int64_t>({reach, isSpeck ? 4 : 0, isSlip ? slips : 0});
        };
        if (!isBlend && std::ranges::none_of(classes, isStrayOf)) classes.push_back(value);
        if (classes.size() > ClassMask::kIgnored) return values;
    }
    // Thin lines that were smoothed have no solid level.
    if (classes.size() == 1 && reach > 0) {
        const uint32_t furthest = std::ranges::max(
            values, {}, [&](uint32_t value) { return distanceBetween(value, classes.front()); });
        if (distanceBetween(furthest, classes.front()) > 4 * reach) classes.push_back(furthest);
    }
    return classes;
}

/// Some masks have 0 and 1, and the others 0 and 255.
bool mixesTwoSpellings(std::span<const MaskCensus> masks, const std::vector<uint32_t>& values) {
    return values == std::vector<uint32_t>{0, 1, 255} &&
           std::ranges::none_of(masks, [](const MaskCensus& mask) {
               return mask.counts.contains(1) && mask.counts.contains(255);
           });
}

/// A grey mask may hold the indices of a palette.
std::optional<uint8_t> exactClassOf(uint32_t value, const MaskCoding& coding) {
    if (coding.numbersObjects) return value > 0 ? 1 : 0;
    for (const std::vector<uint32_t>* known : {&coding.values, &coding.indices}) {
        if (const auto found = std::ranges::find(*known, value); found != known->end())
            return found - known->begin();
    }
    return value == coding.ignored || (value == 255 && !coding.indices.empty())
               ? std::optional(ClassMask::kIgnored)
               : std::nullopt;
}

}  // namespace

MaskCensus censusOf(const StoredMask& mask) {
    constexpr size_t kMostValues = 50'000;
    const auto [height, width] = mask.size;
    const int64_t tolerance = mask.isLossy ? 6 : 0;
    MaskCensus census{.isLossy = mask.isLossy};
    std::unordered_map<uint32_t, MaskCensus::Count> counts;
    std::vector<uint32_t> above(width), own(width), below(width);
    mask.read(0, own);
    above = own;
    for (int64_t row = 0; row < height; ++row) {
        below = own;
        if (row + 1 < height) mask.read(row + 1, below);
        MaskCensus::Count* count = nullptr;
        for (int64_t column = 0; column < width; ++column) {
            const uint32_t value = own[column];
            const std::array around{own[std::max<int64_t>(column - 1, 0)],
                                    own[std::min(column + 1, width - 1)], above[column], below[column]};
            if (column == 0 || value != around[0]) {
                count = &counts[value];
                census.hash = mix(mix(census.hash, row * width + column), value);
            }
            ++count->pixels;
            if (std::ranges::all_of(around, [&](uint32_t other) {
                    return other == value || distanceBetween(value, other) <= tolerance;
                })) {
                ++count->solid;
            } else if (liesBetween(value, around[0], around[1]) || liesBetween(value, around[2], around[3])) {
                ++count->between;
            }
        }
        if (counts.size() > kMostValues)
            throw Error("it has over {}, and so is no mask", counted(kMostValues, "value"));
        above.swap(own);
        own.swap(below);
    }
    census.counts.insert(counts.begin(), counts.end());
    for (uint32_t index = 0; const uint32_t value : mask.palette) {
        if (counts.contains(value)) census.indices.emplace(value, index);
        ++index;
    }
    return census;
}

MaskCoding codingFor(std::span<const MaskCensus> masks, const Settings& options) {
    if (numbersObjects(masks)) return {.values = {0, 255}, .numbersObjects = true};
    const MaskCensus all = pooled(masks);
    MaskCoding coding{classValuesOf(all)};
    const auto numberOf = [&](uint32_t value) { return all.indices.empty() ? value : all.indices.at(value); };
    std::ranges::sort(coding.values, {}, numberOf);
    if (!coding.values.empty() && options.word("ignore") != "none") {
        const bool isAuto = options.word("ignore") == "auto";
        const auto ignored =
            std::ranges::find(coding.values, isAuto ? 255 : options.integer("ignore"), numberOf);
        // Beside small class numbers, 255 marks what is not labelled. Beside other levels, it is white.
        const size_t others = coding.values.size() - 1;
        if (ignored != coding.values.end() &&
            (!isAuto ||
             (others >= 2 && numberOf(coding.values[others - 1]) < std::min<size_t>(4 * others + 16, 200) &&
              *ignored == coding.values.back()))) {
            const auto masksWith = [&](uint32_t value) {
                return std::ranges::count_if(
                    masks, [&](const MaskCensus& mask) { return mask.counts.contains(value); });
            };
            if (!isAuto || !mixesTwoSpellings(masks, coding.values)) coding.ignored = *ignored;
            coding.values.erase(coding.ignored || masksWith(1) > masksWith(255) ? ignored : ignored - 1);
        }
    }
    if (coding.values.size() >= ClassMask::kIgnored)
        throw Error(
            "the masks have {}, and the limit is {}. If they are pictures to restore, choose that task.",
            counted(std::ssize(coding.values), "class"), ClassMask::kIgnored - 1);
    if (!all.indices.empty())
        std::ranges::transform(coding.values, std::back_inserter(coding.indices), numberOf);
    return coding;
}

std::string valueText(uint32_t value) {
    return value >= MaskCoding::kColour ? fmt::format("#{:06x}", value & 0xff'ffff) : std::to_string(value);
}

Names classNamesOf(const MaskCoding& coding) {
    if (coding.numbersObjects) return {"background", "object"};
    Names names;
    std::ranges::transform(coding.indices.empty() ? coding.values : coding.indices, std::back_inserter(names),
                           valueText);
    return names;
}

MaskCoding spellingFor(const MaskCensus& mask, MaskCoding coding) {
    if (coding.values.size() != 2 || coding.values[0] != 0 ||
        (coding.values[1] != 1 && coding.values[1] != 255) || coding.ignored || coding.numbersObjects)
        return coding;
    const uint32_t other = 256 - coding.values[1];
    const std::vector<uint32_t> values = classValuesOf(mask);
    if (std::ranges::count(values, other) > 0 &&
        std::ranges::count(values, other) + std::ranges::count(values, 0) == std::ssize(values))
        coding.values[1] = other;
    return coding;
}

std::vector<uint32_t> unknownValuesOf(const MaskCensus& mask, const MaskCoding& coding) {
    std::vector<uint32_t> values = coding.numbersObjects ? std::vector<uint32_t>() : classValuesOf(mask);
    const int64_t commonest = values.empty() ? 0 : mask.counts.at(values.front()).pixels;
    std::erase_if(values, [&](uint32_t value) {
        const bool isSlip = coding.indices.empty() && 100 * mask.counts.at(value).pixels < commonest;
        const auto isNear = [&](uint32_t known) {
            return distanceBetween(value, known) <=
                   std::max(reachOfStrays(mask), isSlip ? reachOfSlips(coding.values) : 0);
        };
        return !mask.counts.at(value).isSolid() || exactClassOf(value, coding) ||
               std::ranges::any_of(coding.values, isNear);
    });
    return values;
}

ClassMask decodeMask(const StoredMask& mask, const MaskCoding& coding) {
    std::unordered_map<uint32_t, uint8_t> known;
    const auto classOf = [&](uint32_t value) {
        const auto [entry, isNew] = known.try_emplace(value);
        if (isNew)
            entry->second = exactClassOf(value, coding)
                                .value_or(std::ranges::min_element(
                                              coding.values, {},
                                              [&](uint32_t own) { return distanceBetween(value, own); }) -
                                          coding.values.begin());
        return entry->second;
    };
    ClassMask decoded{mask.size, std::vector<uint8_t>(mask.size[0] * mask.size[1])};
    std::vector<uint32_t> line(mask.size[1]);
    for (int64_t row = 0; row < mask.size[0]; ++row) {
        mask.read(row, line);
        uint8_t* to = &decoded.classes[row * mask.size[1]];
        for (size_t column = 0; column < line.size(); ++column)
            to[column] =
                column > 0 && line[column] == line[column - 1] ? to[column - 1] : classOf(line[column]);
    }
    return decoded;
}

}  // namespace espalier
