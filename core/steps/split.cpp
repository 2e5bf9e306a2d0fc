#include "core/steps/split.h"

#include <algorithm>

#include "core/graph/random.h"
#include "core/layers/wording.h"

namespace espalier {
namespace {

/// Rows that cannot be parted.
struct Group {
    std::span<const int32_t> rows;
    int32_t stratum;
};

/// In the order of their first rows. They point into `members`.
std::vector<Group> findGroups(const SplitHints& hints, Rows& members) {
    const auto count = static_cast<int32_t>(hints.rows.size());
    Rows leader = allRows(count);
    const auto leaderOf = [&](int32_t place) {
        while (leader[place] != place) place = leader[place] = leader[leader[place]];
        return place;
    };
    for (const std::vector<uint64_t>& keys : hints.together) {
        std::vector<std::pair<uint64_t, int32_t>> sorted(count);
        for (int32_t place = 0; place < count; ++place) sorted[place] = {keys[place], place};
        std::ranges::sort(sorted);
        for (int32_t rank = 1; rank < count; ++rank) {
            if (sorted[rank - 1].first != sorted[rank].first) continue;
            const int32_t a = leaderOf(sorted[rank - 1].second);
            const int32_t b = leaderOf(sorted[rank].second);
            leader[std::max(a, b)] = std::min(a, b);
        }
    }
    Rows places = allRows(count);
    std::erase_if(
        places, [&](int32_t place) { return !hints.parts.empty() && hints.parts[place] != Part::Training; });
    for (const int32_t place : places) leader[place] = leaderOf(place);
    std::ranges::stable_sort(places, {}, [&](int32_t place) { return leader[place]; });
    members = permuted(hints.rows, places);
    std::vector<Group> groups;
    groups.reserve(places.size());
    for (size_t first = 0, end = 1; first < places.size(); ++end) {
        if (end < places.size() && leader[places[end]] == leader[places[first]]) continue;
        groups.push_back({std::span(members).subspan(first, end - first),
                          hints.strata.empty() ? 0 : hints.strata[places[first]]});
        first = end;
    }
    return groups;
}

struct Shares {
    double validation, test;
};

void add(Rows& part, const Group& group) { part.insert(part.end(), group.rows.begin(), group.rows.end()); }

/// Shares are counted over all strata so far, so that rounding does not add up.
void divideStratum(std::span<const Group> groups, Shares shares, bool ordered, Split& split) {
    auto seen = static_cast<double>(split.training.size() + split.validation.size() + split.test.size());
    for (const Group& group : groups) seen += static_cast<double>(group.rows.size());
    const auto wants = [&](const Rows& part, double share, const Group& group) {
        // A group that would overshoot is passed over, unless order or an empty part forbids it.
        const double half = ordered || part.empty() ? 0.5 : static_cast<double>(group.rows.size()) / 2;
        return static_cast<double>(part.size()) + half <= share * seen;
    };
    add(split.training, groups.front());  // Every class is trained on.
    for (auto group = groups.rbegin(); group + 1 != groups.rend(); ++group) {
        add(wants(split.test, shares.test, *group)               ? split.test
            : wants(split.validation, shares.validation, *group) ? split.validation
                                                                 : split.training,
            *group);
    }
}

/// Deals out again all but the test set. Ordered rows make one part more, and only earlier ones are trained
/// on.
void holdOutFold(std::span<const Group> groups, Fold fold, bool ordered, Split& split) {
    const auto rows = static_cast<int64_t>(split.training.size() + split.validation.size());
    split.training.clear();
    split.validation.clear();
    std::ranges::sort(split.test);
    Integers sizes(fold.count);
    int64_t dealt = 0;
    for (const Group& group : groups) {
        if (std::ranges::binary_search(split.test, group.rows.front())) continue;
        // Groups come stratum by stratum, so filling the smallest part shares out each stratum evenly.
        const auto smallest = std::ranges::min_element(sizes);
        const int64_t part = ordered ? dealt * (fold.count + 1) / rows : smallest - sizes.begin() + 1;
        *smallest += std::ssize(group.rows);
        dealt += std::ssize(group.rows);
        if (!ordered || part <= fold.number)
            add(part == fold.number ? split.validation : split.training, group);
    }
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

Split makeSplit(const SplitHints& hints, const Settings& options, bool hasOwnTestSet, Fold fold) {
    Rows ownValidation;
    Rows ownTest;
    for (size_t place = 0; place < hints.parts.size(); ++place) {
        if (hints.parts[place] != Part::Training)
            (hints.parts[place] == Part::Test ? ownTest : ownValidation).push_back(hints.rows[place]);
    }
    const Shares shares{ownValidation.empty() ? options.number("validation") : 0,
                        hasOwnTestSet || !ownTest.empty() ? 0 : options.number("test")};
    if (shares.validation + shares.test >= 1) {
        throw Error("data.split: validation and test leave nothing to train on. Make their sum less than 1.");
    }
    const bool ordered = hints.ordered || options.flag("ordered");
    Rows members;
    std::vector<Group> groups = findGroups(hints, members);
    if (!ordered) {
        RandomSequence(mix(hashBytes("split"), options.integer("seed"))).shuffle(groups);
        std::ranges::stable_sort(groups, {}, &Group::stratum);
    }
    Split split;
    for (auto begin = groups.begin(); begin != groups.end();) {
        const auto end = std::find_if(begin, groups.end(), [&](const Group& group) {
            return !ordered && group.stratum != begin->stratum;
        });
        divideStratum({begin, end}, shares, ordered, split);
        begin = end;
    }
    if (fold.count > 1) {
        ownValidation.clear();
        holdOutFold(groups, fold, ordered, split);
        if (split.validation.empty())
            throw Error("the data has too few independent samples ({}) for {} folds. Use fewer.",
                        groups.size(), fold.count);
    }
    if (split.training.size() < 2 || (shares.validation > 0 && split.validation.empty()) ||
        (shares.test > 0 && split.test.empty())) {
        throw Error("the data has too few independent samples ({}; copies of a row, and rows with one id, "
                    "count once) to hold some out and train on the rest. Bring more, or set data.split.test "
                    "and data.split.validation to 0.",
                    groups.size());
    }
    if (!ownValidation.empty()) split.validation = std::move(ownValidation);
    if (!ownTest.empty()) split.test = std::move(ownTest);
    for (Rows* part : {&split.training, &split.validation, &split.test}) std::ranges::sort(*part);
    split.run = hints.run;
    split.validation = spelledOut(split.validation, hints.run);
    split.test = spelledOut(split.test, hints.run);
    Rows& last = split.test.empty() ? split.validation : split.test;
    if (!last.empty()) last.insert(last.end(), hints.spare.begin(), hints.spare.end());
    return split;
}

}  // namespace espalier
