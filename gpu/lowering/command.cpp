#include "gpu/lowering/command.h"

#include <algorithm>

namespace espalier::gpu {
namespace {

/// How far back a command looks for another to join. It keeps the time linear.
constexpr size_t kMostLookBack = 32;
/// A kernel's arguments must fit in 4 KB.
constexpr size_t kMostArguments = 400;

bool overlap(const std::vector<Region>& some, const std::vector<Region>& others) {
    return std::ranges::any_of(some, [&](Region a) {
        return std::ranges::any_of(others, [&](Region b) { return gpu::overlap(a, b); });
    });
}

bool mustStayInOrder(const Command& a, const Command& b) {
    return overlap(a.writes, b.reads) || overlap(a.writes, b.writes) || overlap(a.reads, b.writes);
}

size_t argumentCount(const Generated& kernel) {
    size_t count = 0;
    for (const Generated::Part& part : kernel.parts) count += part.arguments.size();
    return count;
}

bool hasRoomFor(const Command& host, const Command& guest) {
    if (host.work.index() != guest.work.index()) return false;
    if (const auto* kernel = std::get_if<Generated>(&host.work))
        return argumentCount(*kernel) + argumentCount(std::get<Generated>(guest.work)) <= kMostArguments;
    const auto* folds = std::get_if<Folds>(&host.work);
    return folds != nullptr && folds->count + std::get<Folds>(guest.work).count <= Folds::kMost;
}

}  // namespace

int64_t Generated::blocks() const {
    int64_t total = 0;
    for (const Part& part : parts) total += divideUp(part.threads, kBlock);
    return total;
}

std::vector<void*> Generated::arguments() const {
    std::vector<void*> all;
    for (const Part& part : parts) all.insert(all.end(), part.arguments.begin(), part.arguments.end());
    return all;
}

void join(Command& host, Command guest) {
    if (auto* kernel = std::get_if<Generated>(&host.work)) {
        std::ranges::move(std::get<Generated>(guest.work).parts, std::back_inserter(kernel->parts));
    } else {
        auto& all = std::get<Folds>(host.work);
        const auto& more = std::get<Folds>(guest.work);
        std::copy_n(more.folds.begin(), more.count, all.folds.begin() + all.count);
        all.count += more.count;
    }
    host.reads.insert(host.reads.end(), guest.reads.begin(), guest.reads.end());
    host.writes.insert(host.writes.end(), guest.writes.begin(), guest.writes.end());
}

std::vector<Command> merged(std::vector<Command> commands) {
    std::vector<Command> result;
    for (Command& command : commands) {
        Command* earliest = nullptr;
        for (size_t back = 1; back <= std::min(kMostLookBack, result.size()); ++back) {
            Command& earlier = result[result.size() - back];
            if (mustStayInOrder(earlier, command)) break;
            if (hasRoomFor(earlier, command)) earliest = &earlier;
        }
        if (earliest != nullptr) {
            join(*earliest, std::move(command));
        } else {
            result.push_back(std::move(command));
        }
    }
    return result;
}

}  // namespace espalier::gpu
