#include "gpu/lowering/packing.h"

#include <algorithm>
#include <list>
#include <numeric>

namespace espalier::gpu {
namespace {

/// How many waiting commands another may overtake. It keeps the time linear.
constexpr size_t kMostOvertaken = 64;
/// A kernel's arguments must fit in 4 KB.
constexpr size_t kMostArguments = 400;
/// A large GPU runs about this many blocks at once.
constexpr int64_t kResidentBlocks = 512;
constexpr int64_t kMostChainBlocks = 4096;
// Times are in rounds: the turns that a thread takes, each of which waits for memory once.
constexpr int64_t kTermsInARound = 8;
constexpr int64_t kEpilogueRounds = 2;
/// Joining a launch may leave some of the GPU idle, for at most this long.
constexpr int64_t kMostAddedRounds = 16;

bool mustStayInOrder(const Command& a, const Command& b) {
    const auto meet = [](const std::vector<Region>& some, const std::vector<Region>& others) {
        return std::ranges::any_of(some, [&](Region one) {
            return std::ranges::any_of(others, [&](Region other) { return overlap(one, other); });
        });
    };
    return meet(a.writes, b.reads) || meet(a.writes, b.writes) || meet(a.reads, b.writes);
}

/// 0 if they are independent. Else a barrier within each block orders them, if the blocks divide the result.
int64_t commonSlices(const KernelPart& earlier, const KernelPart& later) {
    int64_t slices = 0;
    for (const KernelPart::Argument& a : earlier.arguments) {
        for (const KernelPart::Argument& b : later.arguments) {
            if (!a.conflictsWith(b)) continue;
            const bool isSame = a.region.data() == b.region.data() && a.region.size() == b.region.size();
            slices = std::gcd(slices, isSame ? std::gcd(a.slices, b.slices) : 1);
        }
    }
    return slices;
}

int64_t roundsOf(const KernelPart& part, int64_t blocks) {
    return divideUp(part.indices, std::min(blocks, kResidentBlocks) * kBlock) *
           divideUp(part.terms, kTermsInARound);
}

/// One launch while it is being filled. It points to its parts, so a copy is cheap.
class Pack {
public:
    /// Takes all the parts of `kernel`, or none if one would add more than `mostRounds` to its own time.
    bool tryToAdd(Generated& kernel, int64_t mostRounds) {
        Pack grown = *this;
        for (Generated::Chain& chain : kernel.chains) {
            if (!grown.add({&chain.phases.front(), &kernel}, mostRounds)) return false;
        }
        if (grown.arguments_ > kMostArguments && !chains_.empty()) return false;
        *this = std::move(grown);
        return true;
    }

    /// Moves the parts out of their commands.
    Command finish(uint32_t* finishedBlocks) {
        Generated kernel{.finishedBlocks = finishedBlocks};
        for (const Chain& chain : chains_) {
            Generated::Chain& made = kernel.chains.emplace_back();
            made.blocks = chain.blocks();
            for (const Member& member : chain.members) made.phases.push_back(std::move(*member.part));
        }
        for (const Member& member : epilogue_) kernel.epilogue.push_back(std::move(*member.part));
        return commandOf(std::move(kernel));
    }

private:
    struct Member {
        KernelPart* part;
        /// The parts of one command need no order.
        const Generated* command;
    };

    struct Chain {
        std::vector<Member> members;
        /// The blocks must divide it, unless it is 0.
        int64_t slices = 0;

        int64_t blocks() const {
            int64_t count = 1;
            for (const Member& member : members)
                count = std::max(count, divideUp(member.part->indices, kBlock));
            if (slices == 0) return count;
            count = std::min({count, slices, kMostChainBlocks});
            while (slices % count != 0) --count;
            return count;
        }

        int64_t rounds() const {
            const int64_t count = blocks();
            int64_t total = 0;
            for (const Member& member : members) total += roundsOf(*member.part, count);
            return total;
        }
    };

    static int64_t slicesAfter(const std::vector<Member>& members, const Member& next) {
        int64_t slices = 0;
        for (const Member& member : members) {
            if (member.command != next.command)
                slices = std::gcd(slices, commonSlices(*member.part, *next.part));
        }
        return slices;
    }

    bool add(const Member& next, int64_t mostRounds) {
        arguments_ += next.part->arguments.size();
        Chain joined;
        std::vector<Chain> others;
        int64_t longest = 0;
        for (const Chain& chain : chains_) {
            const int64_t slices = slicesAfter(chain.members, next);
            if (slices == 0) {
                others.push_back(chain);
                continue;
            }
            joined.members.insert(joined.members.end(), chain.members.begin(), chain.members.end());
            joined.slices = std::gcd(joined.slices, std::gcd(chain.slices, slices));
            longest = std::max(longest, chain.rounds());
        }
        joined.members.push_back(next);

        const int64_t alone = roundsOf(*next.part, kResidentBlocks);
        const int64_t asPhase = joined.rounds() - longest - alone;
        const int64_t inEpilogue = roundsOf(*next.part, 1) - alone + kEpilogueRounds;
        if (slicesAfter(epilogue_, next) == 0 && asPhase <= std::min(inEpilogue, mostRounds)) {
            chains_ = std::move(others);
            chains_.push_back(std::move(joined));
            return true;
        }
        epilogue_.push_back(next);
        return inEpilogue <= mostRounds;
    }

    std::vector<Chain> chains_;
    std::vector<Member> epilogue_;
    size_t arguments_ = 0;
};

/// Takes out, in order, each command that `wants` and that waits for none that stays.
template <class Wants>
std::list<Command> takeReady(std::list<Command>& waiting, const Wants& wants) {
    std::list<Command> taken;
    std::vector<const Command*> overtaken;
    for (auto next = waiting.begin(); next != waiting.end() && overtaken.size() < kMostOvertaken;) {
        const auto command = next++;
        const bool isReady = std::none_of(overtaken.rbegin(), overtaken.rend(), [&](const Command* earlier) {
            return mustStayInOrder(*earlier, *command);
        });
        if (isReady && wants(*command)) {
            taken.splice(taken.end(), waiting, command);
        } else {
            overtaken.push_back(&*command);
        }
    }
    return taken;
}

}  // namespace

std::vector<Command> packed(std::vector<Command> commands, uint32_t* finishedBlocks) {
    std::list<Command> waiting(std::make_move_iterator(commands.begin()),
                               std::make_move_iterator(commands.end()));
    std::vector<Command> result;
    while (!waiting.empty()) {
        // Other calls go first, so that as many parts as possible are ready together.
        std::list<Command> calls = takeReady(
            waiting, [](const Command& command) { return !std::holds_alternative<Generated>(command.work); });
        std::ranges::move(calls, std::back_inserter(result));
        if (!calls.empty()) continue;
        Pack pack;
        std::list<Command> members;
        // A part that narrows a chain to few blocks would shut large ones out, so those that cost nothing go
        // first.
        for (const int64_t mostRounds : {int64_t{0}, kMostAddedRounds}) {
            members.splice(members.end(), takeReady(waiting, [&](Command& command) {
                               auto* kernel = std::get_if<Generated>(&command.work);
                               return kernel != nullptr && pack.tryToAdd(*kernel, mostRounds);
                           }));
        }
        result.push_back(pack.finish(finishedBlocks));
    }
    return result;
}

}  // namespace espalier::gpu
