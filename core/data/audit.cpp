#include "core/data/audit.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/data/text/near_repeats.h"
#include "core/layers/layer.h"
#include "core/samples/repeats.h"

namespace espalier {
namespace {

using Severity = Problem::Severity;

struct Finding {
    uint64_t key;
    Part part;
    int32_t row;

    auto operator<=>(const Finding&) const = default;
};

class Auditor {
public:
    Auditor(Dataset& dataset, const Table* testTable)
        : dataset_(dataset), summary_(dataset.summary), testTable_(testTable) {}

    void findRepeats() {
        const std::vector<Finding> entries = repeatedEntries();
        std::vector<std::pair<Finding, Finding>> across;
        std::vector<std::pair<Finding, Finding>> conflicting;
        const bool ownSplit = dataset_.ownTest || (summary_.table && !summary_.table->parts.empty());
        int64_t copies = 0;
        const auto labelOf = [&](const Finding& entry) {
            const Field& target = samplesOf(entry).field(kTargetField);
            std::vector<float> values(target.width);
            target.read(entry.row, values);
            return values;
        };
        for (size_t first = 0, index = 1; index < entries.size(); ++index) {
            if (entries[index].key != entries[first].key) {
                first = index;
                continue;
            }
            ++copies;
            if (ownSplit && entries[index].part != entries[first].part)
                across.emplace_back(entries[index], entries[first]);
            if (dataset_.binding.schema.target.isUsed() && labelOf(entries[index]) != labelOf(entries[first]))
                conflicting.emplace_back(entries[index], entries[first]);
        }
        if (!across.empty()) {
            summary_.caution("The data's own split has {} on both sides: {}. Exclude the copies.",
                             counted(std::ssize(across), "sample"), pairsText(across, "is"));
        } else if (copies > 0) {
            summary_.report(Severity::Note,
                            "Copies of other samples: {}. Each stays on its original's side of the split.",
                            copies);
        }
        if (!conflicting.empty())
            summary_.report(Severity::Warning, "Equal inputs have conflicting targets in {}: {}.",
                            counted(std::ssize(conflicting), "case"), pairsText(conflicting, "against"));
    }

    void findNearCopies(const std::vector<Thumbnail>& own, const std::vector<Thumbnail>& ofTestSet) {
        std::vector<Finding> entries = allEntries();
        std::erase_if(entries, [&](const Finding& entry) { return isApart(entry) && ofTestSet.empty(); });
        std::vector<Thumbnail> thumbnails;
        thumbnails.reserve(entries.size());
        for (Finding& entry : entries) {
            thumbnails.push_back((isApart(entry) ? ofTestSet : own)[entry.row]);
            entry.key = samplesOf(entry).contentKeys[entry.row];
        }
        auto [across, together] = pairsOf(entries, firstCopies(thumbnails));
        if (!across.empty())
            summary_.caution(
                "Resized or re-saved copies lie on both sides of the split: {}. Exclude the copies.",
                pairsText(across, "is like"));
        if (!together.empty())
            summary_.report(Severity::Note, "Resized or re-saved copies stay on one side of the split: {}.",
                            pairsText(together, "is like"));
    }

    void findNearRepeats(size_t text) {
        std::vector<Finding> entries = allEntries();
        std::vector<std::string_view> texts;
        for (Finding& entry : entries) {
            texts.push_back(samplesOf(entry).texts[text][entry.row]);
            entry.key = samplesOf(entry).contentKeys[entry.row];
        }
        auto [across, together] = pairsOf(entries, firstNearRepeats(texts));
        const std::string name = inQuotes(dataset_.samples.texts[text].name);
        const size_t heldOut = dataset_.binding.split.validation.size() + dataset_.testRows().size();
        const bool isAlone = dataset_.binding.schema.inputs.front().variables().size() == 1;
        if (!across.empty()) {
            summary_.report(100 * across.size() > heldOut ? Severity::Warning : Severity::Note,
                            "In {}, held-out texts that repeat another part's, or nearly: {} of {} ({}).{}",
                            name, across.size(), heldOut, pairsText(across, "is like"),
                            isAlone ? "" : " If later texts will be new ones, make that column the group.");
            summary_.problems.back().flattersScore = (isAlone ? 20 : 4) * across.size() > heldOut;
        }
        if (!together.empty())
            summary_.report(
                Severity::Note,
                "In {}, texts that nearly repeat another on their own side of the split: {} ({}).", name,
                together.size(), pairsText(together, "is like"));
    }

    void findSharedGroups(const std::vector<int32_t>& groups) {
        std::map<int32_t, Finding> firstOfGroup;
        std::vector<std::pair<Finding, Finding>> across;
        for (const Finding& entry : allEntries()) {
            if (isApart(entry) || groups[entry.row] < 0) continue;
            const Finding& first = firstOfGroup.try_emplace(groups[entry.row], entry).first->second;
            if (first.part != entry.part) across.emplace_back(entry, first);
        }
        if (across.empty()) return;
        summary_.caution("The data's own split has the same {} on both sides: {}. "
                         "Move or exclude them.",
                         inQuotes(summary_.group), pairsText(across, "with"));
    }

    void findRareClasses() {
        const std::vector<std::string>& classes = dataset_.binding.schema.target.classes;
        const std::vector<std::array<int64_t, 3>> counts = classCounts(dataset_);
        const int64_t all = dataset_.binding.split.trainingSamples();
        std::array<std::vector<std::string>, 3> found;
        auto& [untrained, unscored, rare] = found;
        for (size_t code = 0; code < counts.size(); ++code) {
            const auto [training, validation, test] = counts[code];
            if (training == 0) {
                untrained.push_back(classes[code]);
            } else if (validation == 0 && !dataset_.binding.split.validation.empty()) {
                unscored.push_back(classes[code]);
            } else if (training < 50 && training * std::ssize(classes) * 10 < all) {
                rare.push_back(classes[code]);
            }
        }
        if (!untrained.empty())
            summary_.report(Severity::Warning,
                            "Training has no sample of {}, so the model will get those wrong. Add some, or "
                            "merge the label into another.",
                            listed(untrained));
        if (!unscored.empty())
            summary_.report(
                Severity::Warning,
                "There are too few samples of {} to hold any out, so validation does not score them.",
                listed(unscored));
        if (!rare.empty())
            summary_.report(Severity::Warning,
                            "Rare classes, which will be learnt poorly: {}. Add samples, or merge them into "
                            "other classes.",
                            listed(rare));
    }

private:
    /// Those that share their content with another, in order.
    std::vector<Finding> repeatedEntries() {
        std::vector<Finding> entries = allEntries(), repeated;
        std::vector<uint64_t> keys;
        keys.reserve(entries.size());
        for (Finding& entry : entries) keys.push_back(entry.key = samplesOf(entry).contentKeys[entry.row]);
        const Rows firsts = firstOfEach(keys);
        std::vector<int32_t> counts(keys.size());
        for (const int32_t first : firsts) ++counts[first];
        for (size_t index = 0; index < entries.size(); ++index) {
            if (counts[firsts[index]] > 1) repeated.push_back(entries[index]);
        }
        std::ranges::sort(repeated);
        return repeated;
    }

    using Pairs = std::vector<std::pair<Finding, Finding>>;

    /// Each near copy with its original: first those in different parts, and then the others.
    static std::pair<Pairs, Pairs> pairsOf(const std::vector<Finding>& entries, const Rows& firsts) {
        Pairs across, together;
        for (size_t index = 0; const int32_t first : firsts) {
            const Finding &copy = entries[index++], &original = entries[first];
            if (copy.key != original.key)
                (copy.part == original.part ? together : across).emplace_back(copy, original);
        }
        return {across, together};
    }

    bool isApart(const Finding& entry) const { return entry.part == Part::Test && dataset_.ownTest; }
    const Samples& samplesOf(const Finding& entry) const {
        return isApart(entry) ? *dataset_.ownTest : dataset_.samples;
    }

    std::vector<Finding> allEntries() const {
        const Split& split = dataset_.binding.split;
        std::vector<Finding> entries;
        for (const auto& [part, rows] : {std::pair{Part::Training, &split.training},
                                         {Part::Validation, &split.validation},
                                         {Part::Test, &dataset_.testRows()}}) {
            for (const int32_t row : *rows) entries.push_back({0, part, row});
        }
        return entries;
    }

    std::string nameOf(const Finding& entry) const {
        const Table* table = isApart(entry) ? testTable_ : summary_.table.get();
        return (table != nullptr ? table->nameOf(entry.row) : fmt::format("sample {}", entry.row)) +
               (isApart(entry) ? " of the test set" : "");
    }

    std::string pairsText(std::vector<std::pair<Finding, Finding>>& pairs, std::string_view between) const {
        std::ranges::sort(pairs, {},
                          [](const auto& pair) { return std::pair(pair.first.part, pair.first.row); });
        return joined(std::ssize(pairs), [&](int64_t index) {
            return fmt::format("{} {} {}", nameOf(pairs[index].first), between, nameOf(pairs[index].second));
        });
    }

    Dataset& dataset_;
    DataSummary& summary_;
    const Table* testTable_;
};

}  // namespace

void audit(Dataset& dataset, const Study& study, const Source& source, const Source* testSource) {
    Auditor auditor(dataset, testSource != nullptr ? testSource->table().get() : nullptr);
    if (const std::vector<Thumbnail> own = source.thumbnails(); !own.empty())
        auditor.findNearCopies(own,
                               testSource != nullptr ? testSource->thumbnails() : std::vector<Thumbnail>());
    if (study.repeatsAreCopies && !dataset.samples.contentKeys.empty()) auditor.findRepeats();
    for (size_t text = 0; text < dataset.samples.texts.size(); ++text) auditor.findNearRepeats(text);
    if (!study.groupKeys.empty()) auditor.findSharedGroups(study.groupKeys);
    auditor.findRareClasses();
}

std::vector<std::array<int64_t, 3>> classCounts(const Dataset& dataset) {
    if (dataset.binding.schema.target.classes.empty()) return {};
    std::vector<std::array<int64_t, 3>> counts(dataset.binding.schema.target.classes.size());
    const auto count = [&](const Samples& samples, const Rows& rows, Part part) {
        const auto& codes = std::get<Field::Indices>(samples.field(kTargetField).values);
        for (const int32_t row : rows) ++counts[codes[row]][static_cast<size_t>(part)];
    };
    count(dataset.samples, dataset.binding.split.training, Part::Training);
    count(dataset.samples, dataset.binding.split.validation, Part::Validation);
    count(dataset.testSamples(), dataset.testRows(), Part::Test);
    return counts;
}

}  // namespace espalier
