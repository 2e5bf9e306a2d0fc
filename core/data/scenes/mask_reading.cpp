#include "core/data/scenes/mask_reading.h"

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/scenes/drawn_annotations.h"
#include "core/data/scenes/mask_values.h"

namespace espalier {
namespace {

struct Examined {
    /// Zeros if there is no mask.
    Size2d size{};
    MaskCensus census;
    bool isDrawn = false;
    std::string failure;
};

/// Its values are the numbers of its classes.
StoredMask storedForm(const ClassMask& mask) {
    return {mask.size, [&mask](int64_t row, std::span<uint32_t> out) {
                std::copy_n(&mask.classes[row * mask.size[1]], out.size(), out.begin());
            }};
}

std::vector<Examined> examine(const Scenes& scenes, const MaskSources& sources, const DrawnAnnotations& drawn,
                              const Reading& reading) {
    std::vector<Examined> masks(scenes.sizes.size());
    forEachRow(allRows(static_cast<int32_t>(masks.size())), reading.onProgress, [&](int32_t row) {
        Examined& mask = masks[row];
        mask.isDrawn = drawn.hasMask(sources.pictures[row]);
        if (scenes.sizes[row][0] == 0 || (!mask.isDrawn && sources.masks[row].empty())) return;
        try {
            const ClassMask painted = mask.isDrawn ? drawn.mask(sources.pictures[row]) : ClassMask();
            const StoredMask stored = mask.isDrawn ? storedForm(painted) : sources.read(row);
            mask.census = censusOf(stored);
            // All of its strokes may have been erased.
            if (!mask.isDrawn || mask.census.counts.begin()->first != ClassMask::kIgnored)
                mask.size = stored.size;
        } catch (const Error& error) {
            mask.failure = error.what();
        }
    });
    return masks;
}

void nameClasses(Names& classes, const MaskCoding& coding, const ClassList& list,
                 std::vector<Problem>& notes) {
    const std::vector<uint32_t>& numbers = coding.indices.empty() ? coding.values : coding.indices;
    Names names = list.names;
    if (!names.empty() && numbers.back() == names.size() && numbers.front() == 0)
        names.insert(names.begin(), "background");
    if (std::ranges::all_of(coding.values, [&](uint32_t value) { return list.ofValues.contains(value); })) {
        std::ranges::transform(coding.values, classes.begin(),
                               [&](uint32_t value) { return list.ofValues.at(value); });
    } else if (numbers.back() < names.size()) {
        std::ranges::transform(numbers, classes.begin(), [&](uint32_t number) { return names[number]; });
    } else if (names.size() == classes.size() && numbers.back() < MaskCoding::kColour) {
        classes = names;
    } else if (!names.empty() || !list.ofValues.empty()) {
        notes.push_back({Problem::Severity::Warning,
                         "The list of classes does not fit the masks' values, so its names are not used."});
    }
}

void chooseClasses(const std::vector<Examined>& masks, const ClassList& list, const Reading& reading,
                   Scenes& scenes) {
    std::vector<MaskCensus> own;
    for (size_t row = 0; row < masks.size(); ++row) {
        if (masks[row].size[0] > 0 && masks[row].size == scenes.sizes[row] && !masks[row].isDrawn)
            own.push_back(masks[row].census);
    }
    if (own.empty()) return;
    const MaskCoding& coding = scenes.schema.coding = codingFor(own, reading.spec.options());
    Names& classes = scenes.schema.classes = classNamesOf(coding);
    if (!coding.numbersObjects && !classes.empty()) nameClasses(classes, coding, list, scenes.notes);
    double pixels = 0, strays = 0;
    for (const MaskCensus& census : own) {
        const std::vector<uint32_t> values = spellingFor(census, coding).values;
        for (const auto& [value, count] : census.counts) {
            pixels += static_cast<double>(count.pixels);
            if (value != coding.ignored && std::ranges::count(values, value) == 0)
                strays += static_cast<double>(count.pixels);
        }
    }
    std::string words =
        coding.numbersObjects
            ? "The masks give each object a number of its own, so all objects count as one class."
            : fmt::format("The masks have the classes {}.", fmt::join(classes, ", "));
    if (coding.ignored) words += fmt::format(" Pixels of {} are ignored.", valueText(*coding.ignored));
    if (strays > 0 && !coding.numbersObjects)
        words += fmt::format(" Other values, in {:.2g}% of the pixels, count as the nearest class.",
                             100 * strays / pixels);
    scenes.notes.push_back({Problem::Severity::Note, words});
    // Smoothing and JPEG leave far fewer.
    if (strays > 0.5 * pixels && !coding.numbersObjects)
        scenes.notes.push_back({Problem::Severity::Error,
                                "most pixels of the masks are of no class, so these look like "
                                "pictures. To predict them, choose the task restoration."});
}

/// Classes that were only drawn get values that are still free.
void extendCoding(MaskCoding& coding, size_t classes) {
    if (coding.values.empty()) coding = paletteCoding(classes);
    const bool hasColours = !coding.values.empty() && std::ranges::max(coding.values) >= MaskCoding::kColour;
    for (uint32_t number = 1; coding.values.size() < classes; ++number) {
        const uint32_t value = hasColours ? colourOfClass(number) : number;
        if (std::ranges::count(coding.values, value) > 0 || std::ranges::count(coding.indices, number) > 0 ||
            value == coding.ignored)
            continue;
        coding.values.push_back(value);
        if (!coding.indices.empty()) coding.indices.push_back(number);
    }
}

}  // namespace

void addMasks(Scenes& scenes, const MaskSources& sources, const Reading& reading) {
    const DrawnAnnotations drawn(reading.isOwn ? reading.spec.annotations : Path());
    const std::vector<Examined> masks = examine(scenes, sources, drawn, reading);
    SceneSchema& schema = scenes.schema;
    if (reading.known == nullptr) chooseClasses(masks, sources.classList, reading, scenes);

    scenes.ownClasses = std::ssize(schema.classes);
    // A class that was named but never painted is none.
    const Names drawnNames = drawn.maskClasses();
    std::vector<uint8_t> ofDrawn(drawnNames.size(), ClassMask::kIgnored);
    const MaskCoding ofFiles = schema.coding;
    for (size_t label = 0; label < drawnNames.size(); ++label) {
        const auto hasIt = [&](const Examined& mask) {
            return mask.isDrawn && mask.census.counts.contains(label);
        };
        const bool isKnown = std::ranges::count(schema.classes, drawnNames[label]) > 0;
        if (isKnown || (reading.known == nullptr && std::ranges::any_of(masks, hasIt)))
            ofDrawn[label] = indicesAmong(schema.classes, {drawnNames[label]}).front();
    }
    extendCoding(schema.coding, schema.classes.size());

    Faults faults;
    std::vector<bool> isDrawn(masks.size());
    std::map<int32_t, MaskCoding> spellings;
    for (int32_t row = 0; row < std::ssize(masks); ++row) {
        const Examined& mask = masks[row];
        const std::string name = inQuotes(mask.isDrawn ? sources.pictures[row] : sources.masks[row]);
        const MaskCoding spelling = mask.isDrawn ? ofFiles : spellingFor(mask.census, ofFiles);
        if (spelling != ofFiles) {
            spellings[row] = spelling;
            faults.add(fmt::format("In these masks {} is taken for {}", spelling.values.back(),
                                   ofFiles.values.back()),
                       name);
        }
        // The classes of the data's own masks were chosen to fit them.
        const std::vector<uint32_t> unknown = mask.isDrawn || (reading.isOwn && !reading.skipsStrangeRows)
                                                  ? std::vector<uint32_t>()
                                                  : unknownValuesOf(mask.census, spelling);
        if (!mask.failure.empty()) {
            faults.add("Left out, as the mask cannot be read", fmt::format("{} ({})", name, mask.failure));
        } else if (mask.size[0] > 0 && mask.size != scenes.sizes[row]) {
            faults.add("Left out, as the mask has another size than its picture",
                       fmt::format("{} ({}×{}, not {}×{})", name, mask.size[1], mask.size[0],
                                   scenes.sizes[row][1], scenes.sizes[row][0]));
        } else if (!unknown.empty()) {
            faults.add("Left out, as the mask has a class that the model does not know",
                       fmt::format("{} ({})", name, valueText(unknown.front())));
        } else if (mask.size[0] > 0) {
            scenes.annotated.push_back(row);
            scenes.stamp = mix(mix(scenes.stamp, row), mask.census.hash);
            isDrawn[row] = mask.isDrawn;
        } else if (scenes.sizes[row][0] > 0) {
            faults.add("Unlabelled, as there is no mask", inQuotes(sources.pictures[row]));
        }
    }
    faults.tell(scenes.notes);
    scenes.mask = [=](int32_t row) {
        return isDrawn[row]
                   ? renumbered(drawn.mask(sources.pictures[row]), ofDrawn)
                   : decodeMask(sources.read(row), spellings.contains(row) ? spellings.at(row) : ofFiles);
    };
}

}  // namespace espalier
