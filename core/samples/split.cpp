#include "core/samples/split.h"

#include <algorithm>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/samples/repeats.h"
#include "core/samples/split_groups.h"

namespace espalier {
namespace {

/// In the order of their first rows. They point into `members`.
std::vector<SplitGroup> findGroups(const SplitHints& hints, std::span<const std::vector<uint64_t>> together,
                                   Rows& members) {
    const auto count = static_cast<int32_t>(hints.rows.size());
    Rows leader = allRows(count);
    const auto leaderOf = [&](int32_t index) {
        while (leader[index] != index) index = leader[index] = leader[leader[index]];
        return index;
    };
    for (const std::vector<uint64_t>& keys : together) {
        const Rows firsts = firstOfEach(std::span(keys).first(count));
        for (int32_t index = 0; index < count; ++index) {
            const int32_t a = leaderOf(firsts[index]);
            const int32_t b = leaderOf(index);
            leader[std::max(a, b)] = std::min(a, b);
        }
    }
    Rows indices = allRows(count);
    std::erase_if(
        indices, [&](int32_t index) { return !hints.parts.empty() && hints.parts[index] != Part::Training; });
    for (const int32_t index : indices) leader[index] = leaderOf(index);
    std::ranges::stable_sort(indices, {}, [&](int32_t index) { return leader[index]; });
    members = indices;
    std::vector<SplitGroup> groups;
    groups.reserve(indices.size());
    for (size_t first = 0, end = 1; first < indices.size(); ++end) {
        if (end < indices.size() && leader[indices[end]] == leader[indices[first]]) continue;
        groups.push_back({std::span(members).subspan(first, end - first),
                          hints.strata.empty() ? 0 : hints.strata[indices[first]]});
        first = end;
    }
    return groups;
}

/// Equal rows that would tie most of the user's groups together are coincidences, and no copies.
std::vector<SplitGroup> unitsOf(const SplitHints& hints, const DataSpec& spec, Rows& members) {
    if (hints.group.empty() || spec.version == 1) return findGroups(hints, hints.together, members);
    const std::span named = std::span(hints.together).last(1);
    const size_t tied = findGroups(hints, hints.together, members).size();
    return findGroups(hints, 2 * tied < findGroups(hints, named, members).size() ? named : hints.together,
                      members);
}

/// A block of copies must leave a part varied. A group is varied in itself, and only must fit.
void markTooLarge(std::vector<SplitGroup>& groups, double rows, SplitShares shares, bool areCopies) {
    const double share =
        std::min(shares.validation > 0 ? shares.validation : 1, shares.test > 0 ? shares.test : 1);
    const double usual = rows / static_cast<double>(groups.size());
    const double most =
        areCopies ? std::min(std::max({share * rows / 4, 2 * usual, 3.0}), std::max(2 * share * rows, 1.0))
                  : std::max(2 * share * rows, 1.0);
    for (SplitGroup& group : groups) group.tooLarge = group.size() > most;
}

/// Deals out again all but the test set, and drops the groups that this fold does not use. Ordered rows make
/// one part more, and only earlier ones are trained on.
void holdOutFold(std::vector<SplitGroup>& groups, Fold fold, bool ordered) {
    const auto isDealt = [](const SplitGroup& group) { return group.part != Part::Test && !group.tooLarge; };
    int64_t rows = 0, dealt = 0;
    for (const SplitGroup& group : groups) rows += isDealt(group) ? std::ssize(group.members) : 0;
    Integers sizes(fold.count);
    for (SplitGroup& group : groups) {
        if (group.part == Part::Validation) group.part = Part::Training;
        if (!isDealt(group)) continue;
        // Groups come stratum by stratum, so filling the smallest part shares out each stratum evenly.
        const auto smallest = std::ranges::min_element(sizes);
        const int64_t part = ordered ? dealt * (fold.count + 1) / rows : smallest - sizes.begin() + 1;
        *smallest += std::ssize(group.members);
        dealt += std::ssize(group.members);
        if (part == fold.number) group.part = Part::Validation;
        if (ordered && part > fold.number) group.members = {};
    }
}

/// Returns false if the pinned sides had to be given up.
bool deal(std::vector<SplitGroup>& groups, const SplitHints& hints, SplitShares shares, const DataSpec& spec,
          bool ordered) {
    if (ordered) {
        dealFromTheEnd(groups, shares, true);
        return true;
    }
    if (hints.identities.empty() || spec.version == 1) {
        RandomSequence(mix(hashBytes("split"), spec.splitOptions().integer("seed"))).shuffle(groups);
        std::ranges::stable_sort(groups, {}, &SplitGroup::stratum);
        dealFromTheEnd(groups, shares, false);
        const auto crowdsAPart = [](const SplitGroup& group) {
            return group.tooLarge && group.part != Part::Training;
        };
        if (hints.identities.empty() || std::ranges::none_of(groups, crowdsAPart)) return true;
    }
    return dealByIdentity(groups, hints, shares, spec);
}

/// The held-out parts keep their sizes, and training gives up what they need.
void keepApartInTime(Split& split, const SplitHints& hints) {
    Rows indices(std::ranges::max(hints.rows) + 1);
    for (int32_t index = 0; index < std::ssize(hints.rows); ++index) indices[hints.rows[index]] = index;
    const auto indexOf = [&](int32_t row) { return indices[row]; };
    Rows earlier = std::exchange(split.training, {});
    earlier.insert(earlier.end(), split.validation.begin(), split.validation.end());
    std::ranges::sort(earlier, {}, indexOf);
    const auto clearOf = [&](const Rows& part) {
        if (part.empty()) return;
        const int32_t start = indexOf(std::ranges::min(part, {}, indexOf));
        std::erase_if(earlier, [&](int32_t row) { return hints.clearFrom[indexOf(row)] > start; });
    };
    clearOf(split.test);
    const auto kept = static_cast<ptrdiff_t>(std::min(split.validation.size(), earlier.size()));
    split.validation.assign(earlier.end() - kept, earlier.end());
    clearOf(split.validation);
    if (earlier.size() < 2)
        throw Error(
            "the series is too short to hold out this much of it. Forecast fewer steps, or hold out less.");
    split.training = std::move(earlier);
}

/// Each row occurs once, so marking them is quicker than comparing them.
void sortRows(Rows& rows) {
    std::vector<bool> isIn(rows.empty() ? 0 : std::ranges::max(rows) + 1);
    for (const int32_t row : rows) isIn[row] = true;
    rows.clear();
    for (int32_t row = 0; row < std::ssize(isIn); ++row) {
        if (isIn[row]) rows.push_back(row);
    }
}

std::vector<int32_t> groupsByRow(const std::vector<SplitGroup>& groups, const SplitHints& hints) {
    if (std::ranges::all_of(groups, [](const SplitGroup& group) { return group.members.size() < 2; }))
        return {};
    std::vector<int32_t> byRow = allRows(std::ranges::max(hints.rows) + 1);
    for (const SplitGroup& group : groups) {
        for (const int32_t member : group.members)
            byRow[hints.rows[member]] = hints.rows[group.members.front()];
    }
    return byRow;
}

}  // namespace

Rows spelledOut(std::span<const int32_t> starts, int32_t run) {
    Rows rows;
    rows.reserve(starts.size() * run);
    for (const int32_t start : starts) {
        for (int32_t row = start; row < start + run; ++row) rows.push_back(row);
    }
    return rows;
}

std::string pinnedGroup(const DataSpec& spec) {
    const size_t start = spec.pinned ? spec.pinned->basis.find(kBeforeGroup) : std::string::npos;
    return start == std::string::npos ? "" : spec.pinned->basis.substr(start + kBeforeGroup.size());
}

Division divide(const SplitHints& hints, const DataSpec& spec, bool hasOwnTestSet) {
    const Settings options = spec.splitOptions();
    const Fold fold = spec.fold;
    Rows ownValidation;
    Rows ownTest;
    for (size_t index = 0; index < hints.parts.size(); ++index) {
        if (hints.parts[index] != Part::Training)
            (hints.parts[index] == Part::Test ? ownTest : ownValidation).push_back(hints.rows[index]);
    }
    const auto shareOf = [&](const char* part, size_t fewestRows) {
        return hints.fewSuffice && hints.rows.size() < fewestRows && !spec.split.contains(part) &&
                       fold.count == 1
                   ? 0
                   : options.number(part);
    };
    const SplitShares shares{ownValidation.empty() ? shareOf("validation", 6) : 0,
                             hasOwnTestSet || !ownTest.empty() ? 0 : shareOf("test", 12)};
    if (shares.validation + shares.test >= 1) {
        throw Error("data.split: validation and test leave nothing to train on. Make their sum less than 1.");
    }
    const bool ordered = hints.ordered || options.flag("ordered");
    Rows members;
    std::vector<SplitGroup> groups = unitsOf(hints, spec, members);
    markTooLarge(groups, static_cast<double>(members.size()), shares, hints.group.empty());
    // If groups are few and all are large, some must be held out all the same.
    if (ordered && !hints.group.empty())
        std::ranges::for_each(groups, [](SplitGroup& group) { group.tooLarge = false; });
    const bool keepsPins = deal(groups, hints, shares, spec, ordered);
    Division division{.groups = groupsByRow(groups, hints), .isDealtAnew = !keepsPins};
    if (!ordered && !hints.identities.empty()) division.pinned = pinsFor(groups, hints, shares, spec);
    if (fold.count > 1) {
        for (SplitGroup& group : groups) group.tooLarge = group.tooLarge && hints.group.empty();
        holdOutFold(groups, fold, ordered);
    }
    Split& split = division.split;
    for (const SplitGroup& group : groups) {
        Rows& part = group.part == Part::Training ? split.training
                     : group.part == Part::Test   ? split.test
                                                  : split.validation;
        for (const int32_t member : group.members) part.push_back(hints.rows[member]);
    }
    if (fold.count > 1) {
        ownValidation.clear();
        if (split.validation.empty())
            throw Error("the data has too few independent samples ({}) for {} folds. Use fewer.",
                        groups.size(), fold.count);
    }
    if (split.training.size() < (hints.fewSuffice ? 1 : 2) ||
        (shares.validation > 0 && split.validation.empty()) || (shares.test > 0 && split.test.empty())) {
        throw Error("the data has too few independent samples ({}; copies of a row, and rows with one id, "
                    "count once) to hold some out and train on the rest. Bring more, or set data.split.test "
                    "and data.split.validation to 0.",
                    groups.size());
    }
    if (!ownValidation.empty()) split.validation = std::move(ownValidation);
    if (!ownTest.empty()) split.test = std::move(ownTest);
    if (!hints.clearFrom.empty()) keepApartInTime(split, hints);
    std::erase_if(split.training,
                  [&](int32_t row) { return std::ranges::binary_search(hints.untrainable, row); });
    if (split.training.empty())
        throw Error("all the samples for training are labelled as anomalies. Bring normal ones.");
    for (Rows* part : {&split.training, &split.validation, &split.test}) sortRows(*part);
    split.run = hints.run;
    split.validation = spelledOut(split.validation, hints.run);
    split.test = spelledOut(split.test, hints.run);
    Rows& last = split.test.empty() ? split.validation : split.test;
    if (!last.empty()) std::ranges::copy(hints.spare, std::back_inserter(last));
    return division;
}

}  // namespace espalier
