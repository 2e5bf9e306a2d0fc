#include "core/steps/split_groups.h"

#include <algorithm>

#include "core/graph/random.h"

namespace espalier {
namespace {

constexpr std::array kHeldOut{Part::Test, Part::Validation};
/// Among fewer groups than this in all, or in a stratum, chance alone gives uneven parts.
constexpr int64_t kEnoughInAll = 1000, kEnoughInAStratum = 250;

/// The rows in each part.
struct Tally {
    std::array<double, 3> rows{};

    double& operator[](Part part) { return rows[static_cast<size_t>(part)]; }
    double all() const { return rows[0] + rows[1] + rows[2]; }

    void move(SplitGroup& group, Part part) {
        (*this)[group.part] -= group.size();
        (*this)[group.part = part] += group.size();
    }
    /// A group that would overshoot is passed over, unless order or an empty part forbids it.
    bool wants(const SplitGroup& group, Part part, double share, bool ordered = false) {
        return (*this)[part] + (ordered || (*this)[part] == 0 ? 0.5 : group.size() / 2) <= share * all();
    }
};

Tally tallyOf(std::span<const SplitGroup> groups) {
    Tally tally;
    for (const SplitGroup& group : groups) tally[group.part] += group.size();
    return tally;
}

template <class Work>
void forEachStratum(std::span<SplitGroup> groups, Work work) {
    for (auto begin = groups.begin(); begin != groups.end();) {
        const auto end = std::find_if(
            begin, groups.end(), [&](const SplitGroup& group) { return group.stratum != begin->stratum; });
        work(std::span(begin, end));
        begin = end;
    }
}

class Lottery {
public:
    Lottery(const SplitHints& hints, SplitShares shares, const DataSpec& spec)
        : hints_(hints),
          shares_(shares),
          key_(mix(hashBytes("split"), spec.splitOptions().integer("seed"))),
          basis_(fmt::format("seed {}, validation {}, test {}{}", spec.splitOptions().integer("seed"),
                             shares.validation, shares.test,
                             hints.group.empty() ? "" : ", group " + hints.group)) {
        if (spec.pinned && spec.pinned->basis == basis_ && spec.pinned->columns == hints.identityColumns)
            pinned_ = &*spec.pinned;
    }

    /// Null if none were pinned for these settings.
    const PinnedSamples* pinned() const { return pinned_; }
    const std::string& basis() const { return basis_; }

    /// From 0 to 1. The test set lies at one end and validation at the other, so neither share moves the
    /// other.
    double draw(uint64_t identity) const { return static_cast<double>(mix(key_, identity) >> 11) * 0x1p-53; }
    uint64_t identityOf(const SplitGroup& group) const {
        return hints_.identities[std::ranges::min(group.members, {},
                                                  [&](int32_t member) { return hints_.identities[member]; })];
    }
    Part drawnSide(uint64_t identity) const {
        const double drawn = draw(identity);
        return drawn < shares_.test              ? Part::Test
               : drawn >= 1 - shares_.validation ? Part::Validation
                                                 : Part::Training;
    }

    /// Where samples from two sides have come to belong together, none that may have been learnt is held out.
    Part sideOf(const SplitGroup& group) const {
        if (group.tooLarge) return Part::Training;
        if (pinned_ == nullptr) return drawnSide(identityOf(group));
        Part side = Part::Test;
        for (const int32_t member : group.members) side = std::min(side, sideOf(hints_.identities[member]));
        return side;
    }

private:
    Part sideOf(uint64_t identity) const {
        for (size_t part = 0; part < pinned_->parts.size(); ++part) {
            if (std::ranges::binary_search(pinned_->parts[part], identity)) return static_cast<Part>(part);
        }
        return drawnSide(identity);
    }

    const SplitHints& hints_;
    SplitShares shares_;
    uint64_t key_;
    std::string basis_;
    const PinnedSamples* pinned_ = nullptr;
};

/// Moves the limits between the parts until they have their shares. The groups are in the order of their
/// draws. Shares are counted over all strata so far, so that rounding does not add up.
void evenOut(std::span<SplitGroup> stratum, SplitShares shares, Tally& tally) {
    for (SplitGroup& group : stratum) {
        group.part = Part::Training;
        if (!group.tooLarge) tally[Part::Training] += group.size();
    }
    const double middle = (shares.test + 1 - shares.validation) / 2;
    const SplitGroup& kept = stratum[static_cast<size_t>(middle * static_cast<double>(stratum.size()))];
    const auto offer = [&](SplitGroup& group, Part part) {
        // Every class is trained on.
        if (&group != &kept && !group.tooLarge && group.part == Part::Training &&
            tally.wants(group, part, shares.of(part)))
            tally.move(group, part);
    };
    for (SplitGroup& group : stratum) offer(group, Part::Test);
    for (auto group = stratum.rbegin(); group != stratum.rend(); ++group) offer(*group, Part::Validation);
}

/// The rest make up for groups that are too large to hold out, as far as training can spare them.
SplitShares madeUpFor(std::span<const SplitGroup> groups, SplitShares shares) {
    double eligible = 0;
    for (const SplitGroup& group : groups) eligible += group.tooLarge ? 0 : group.size();
    const double most = std::clamp(0.6 / (shares.validation + shares.test), 1.0, 2.0);
    const double factor = std::min(tallyOf(groups).all() / std::max(eligible, 1.0), most);
    return {shares.validation * factor, shares.test * factor};
}

/// Gives an empty part the smallest group, and takes from a part what it has over twice its share.
void keepWithinBounds(std::span<SplitGroup> groups, SplitShares shares) {
    Tally tally = tallyOf(groups);
    for (const Part part : kHeldOut) {
        for (SplitGroup& group : groups) {
            if (group.part == part && tally[part] > std::max(group.size(), 2 * shares.of(part) * tally.all()))
                tally.move(group, Part::Training);
        }
        const auto sizeInTraining = [](const SplitGroup& group) {
            return group.part == Part::Training ? group.size() : HUGE_VAL;
        };
        if (shares.of(part) > 0 && tally[part] == 0 &&
            std::ranges::count(groups, Part::Training, &SplitGroup::part) > 1)
            tally.move(*std::ranges::min_element(groups, {}, sizeInTraining), part);
    }
}

}  // namespace

void dealFromTheEnd(std::span<SplitGroup> groups, SplitShares shares, bool ordered) {
    Tally tally;
    const auto deal = [&](std::span<SplitGroup> some) {
        for (SplitGroup& group : some) tally[group.part = Part::Training] += group.size();
        // The first stays, so that every class is trained on.
        for (auto group = some.rbegin(); group + 1 < some.rend(); ++group) {
            const auto* part = std::ranges::find_if(
                kHeldOut, [&](Part one) { return tally.wants(*group, one, shares.of(one), ordered); });
            if (part != kHeldOut.end() && !(ordered && group->tooLarge)) tally.move(*group, *part);
        }
    };
    if (groups.empty()) return;
    if (ordered) return deal(groups);
    forEachStratum(groups, deal);
}

void dealByIdentity(std::vector<SplitGroup>& groups, const SplitHints& hints, SplitShares shares,
                    const DataSpec& spec) {
    const Lottery lottery(hints, shares, spec);
    for (SplitGroup& group : groups) group.part = lottery.sideOf(group);
    if (lottery.pinned() == nullptr || spec.fold.count > 1) {
        std::vector<std::tuple<int32_t, double, int32_t>> order(groups.size());
        for (int32_t index = 0; index < std::ssize(groups); ++index)
            order[index] = {groups[index].stratum, lottery.draw(lottery.identityOf(groups[index])), index};
        std::ranges::sort(order);
        const std::vector<SplitGroup> unsorted = groups;
        std::ranges::transform(order, groups.begin(),
                               [&](const auto& entry) { return unsorted[std::get<2>(entry)]; });
    }
    if (lottery.pinned() == nullptr) {
        Tally drawn = tallyOf(groups), evened;
        const bool isUneven =
            std::ssize(groups) < kEnoughInAll || std::ranges::any_of(groups, &SplitGroup::tooLarge) ||
            std::ranges::any_of(
                kHeldOut,
                [&](Part part) {
                    return std::abs(drawn[part] / drawn.all() - shares.of(part)) > shares.of(part) / 3;
                });
        const SplitShares wanted = madeUpFor(groups, shares);
        forEachStratum(groups, [&](std::span<SplitGroup> stratum) {
            if (isUneven || std::ssize(stratum) < kEnoughInAStratum) evenOut(stratum, wanted, evened);
        });
    }
    keepWithinBounds(groups, shares);
}

PinnedSamples pinsFor(const std::vector<SplitGroup>& groups, const SplitHints& hints, SplitShares shares,
                      const DataSpec& spec) {
    const Lottery lottery(hints, shares, spec);
    // Those of samples that are gone for now are kept, as they may come back.
    std::map<uint64_t, Part> pins;
    for (size_t part = 0; lottery.pinned() != nullptr && part < kPartNames.size(); ++part) {
        for (const uint64_t identity : lottery.pinned()->parts[part])
            pins[identity] = static_cast<Part>(part);
    }
    for (const SplitGroup& group : groups) {
        for (const int32_t member : group.members) {
            const uint64_t identity = hints.identities[member];
            if (group.part != lottery.drawnSide(identity) || pins.contains(identity))
                pins[identity] = group.part;
        }
    }
    PinnedSamples pinned{lottery.basis(), hints.identityColumns};
    for (const auto& [identity, part] : pins) pinned.parts[static_cast<size_t>(part)].push_back(identity);
    return pinned;
}

}  // namespace espalier
