#include "core/samples/split_groups.h"

#include <algorithm>
#include <ranges>

#include "core/base/random.h"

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
        : shares_(shares),
          key_(mix(hashBytes("split"), spec.splitOptions().integer("seed"))),
          basis_(fmt::format("seed {}, validation {}, test {}", spec.splitOptions().integer("seed"),
                             shares.validation, shares.test)),
          identities_(&hints.identities) {
        const auto applies = [&] {
            return spec.pinned && spec.pinned->basis == basis_ &&
                   spec.pinned->columns == hints.identityColumns;
        };
        // A group that the data has only just come to have keeps its rows together, but moves no others.
        if (!hints.group.empty() && spec.group.empty() && applies() && !hints.ungroupedIdentities.empty()) {
            identities_ = &hints.ungroupedIdentities;
        } else if (!hints.group.empty()) {
            basis_ += std::string(kBeforeGroup) + hints.group;
        }
        if (applies()) pinned_ = &*spec.pinned;
    }

    void forgetPins() { pinned_ = nullptr; }
    uint64_t identityOf(int32_t member) const { return (*identities_)[member]; }

    /// Null if none were pinned for these settings.
    const PinnedSamples* pinned() const { return pinned_; }
    const std::string& basis() const { return basis_; }

    /// From 0 to 1. The test set lies at one end and validation at the other, so neither share moves the
    /// other.
    double draw(uint64_t identity) const { return static_cast<double>(mix(key_, identity) >> 11) * 0x1p-53; }
    uint64_t identityOf(const SplitGroup& group) const {
        return identityOf(
            std::ranges::min(group.members, {}, [&](int32_t member) { return identityOf(member); }));
    }

    Part drawnSide(uint64_t identity) const {
        const double drawn = draw(identity);
        return drawn < shares_.test              ? Part::Test
               : drawn >= 1 - shares_.validation ? Part::Validation
                                                 : Part::Training;
    }

    /// Whether its members were pinned or drawn to different sides.
    bool isTorn(const SplitGroup& group) const {
        return std::ranges::any_of(group.members, [&](int32_t member) {
            return sideOf(identityOf(member)) != sideOf(identityOf(group.members.front()));
        });
    }

    /// Where samples from two sides have come to belong together, none that may have been learnt is held out.
    Part sideOf(const SplitGroup& group) const {
        if (pinned_ == nullptr) return drawnSide(identityOf(group));
        Part side = Part::Test;
        for (const int32_t member : group.members) side = std::min(side, sideOf(identityOf(member)));
        return side;
    }

private:
    Part sideOf(uint64_t identity) const {
        for (size_t part = 0; part < pinned_->parts.size(); ++part) {
            if (std::ranges::binary_search(pinned_->parts[part], identity)) return static_cast<Part>(part);
        }
        return drawnSide(identity);
    }

    SplitShares shares_;
    uint64_t key_;
    std::string basis_;
    const std::vector<uint64_t>* identities_;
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
    for (SplitGroup& group : std::views::reverse(stratum)) offer(group, Part::Validation);
}

/// The rest make up for groups that are too large to hold out, as far as training can spare them.
SplitShares madeUpFor(std::span<const SplitGroup> groups, SplitShares shares) {
    double eligible = 0;
    for (const SplitGroup& group : groups) eligible += group.tooLarge ? 0 : group.size();
    const double most = std::clamp(0.6 / (shares.validation + shares.test), 1.0, 2.0);
    const double factor = std::min(tallyOf(groups).all() / std::max(eligible, 1.0), most);
    return {shares.validation * factor, shares.test * factor};
}

/// Gives an empty part a group that was pinned to it or else the smallest, and takes from a part what it has
/// over twice its share.
void keepWithinBounds(std::span<SplitGroup> groups, SplitShares shares, const Lottery& lottery) {
    Tally tally = tallyOf(groups);
    for (const Part part : kHeldOut) {
        for (SplitGroup& group : groups) {
            if (group.part == part && tally[part] > std::max(group.size(), 2 * shares.of(part) * tally.all()))
                tally.move(group, Part::Training);
        }
        const auto reluctance = [&](const SplitGroup& group) {
            const bool isPinned = lottery.pinned() != nullptr;
            const Part side = isPinned ? lottery.sideOf(group) : part;
            return std::tuple(group.part != Part::Training, side != part, side != Part::Training,
                              group.size());
        };
        if (shares.of(part) > 0 && tally[part] == 0 &&
            std::ranges::count(groups, Part::Training, &SplitGroup::part) > 1)
            tally.move(*std::ranges::min_element(groups, {}, reluctance), part);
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

bool dealByIdentity(std::vector<SplitGroup>& groups, const SplitHints& hints, SplitShares shares,
                    const DataSpec& spec) {
    Lottery lottery(hints, shares, spec);
    const auto drawSides = [&] {
        for (SplitGroup& group : groups) group.part = group.tooLarge ? Part::Training : lottery.sideOf(group);
        return tallyOf(groups);
    };
    Tally drawn = drawSides();
    const auto isStarved = [&](Part part) { return drawn[part] < shares.of(part) * drawn.all() / 2; };
    double torn = 0;
    if (lottery.pinned() != nullptr && std::ranges::any_of(kHeldOut, isStarved)) {
        for (const SplitGroup& group : groups) torn += lottery.isTorn(group) ? group.size() : 0;
    }
    const bool keepsPins = torn < std::min(shares.validation + shares.test, 0.2) * drawn.all() || torn == 0;
    if (!keepsPins) {
        lottery.forgetPins();
        drawn = drawSides();
    }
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
        Tally evened;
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
    keepWithinBounds(groups, shares, lottery);
    return keepsPins;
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
            const uint64_t identity = lottery.identityOf(member);
            if (group.part != lottery.drawnSide(identity) || pins.contains(identity))
                pins[identity] = group.part;
        }
    }
    PinnedSamples pinned{.basis = lottery.basis(),
                         .columns = hints.identityColumns,
                         .numbersEqualRows = hints.numbersEqualRows};
    for (const auto& [identity, part] : pins) pinned.parts[static_cast<size_t>(part)].push_back(identity);
    return pinned;
}

}  // namespace espalier
