// Lays temporary buffers out in one arena, so that those with separate lifetimes share memory.
#include <algorithm>

#include "core/runtime/compiler.h"

namespace espalier {
namespace {

constexpr int64_t kCacheLine = 64;
/// In elements, so that 16 bits keep no more buffers waiting than floats do.
constexpr int64_t kLargestDelayed = 2 << 20;

int64_t paddedSize(const Buffer& buffer) { return roundUp(buffer.bytes(), kCacheLine); }

class Arena {
public:
    int64_t size() const { return size_; }

    /// Takes the smallest gap that fits, or else grows.
    int64_t take(int64_t length) {
        auto best = gaps_.end();
        for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
            if (gap->second >= length && (best == gaps_.end() || gap->second < best->second)) best = gap;
        }
        if (best == gaps_.end() && !gaps_.empty() &&
            gaps_.rbegin()->first + gaps_.rbegin()->second == size_) {
            best = std::prev(gaps_.end());
        }
        int64_t offset = size_;
        if (best != gaps_.end()) {
            offset = best->first;
            if (best->second > length) gaps_[offset + length] = best->second - length;
            gaps_.erase(best);
        }
        size_ = std::max(size_, offset + length);
        return offset;
    }

    void release(int64_t offset, int64_t length) {
        if (const auto next = gaps_.find(offset + length); next != gaps_.end()) {
            length += next->second;
            gaps_.erase(next);
        }
        const auto after = gaps_.lower_bound(offset);
        if (after != gaps_.begin() && std::prev(after)->first + std::prev(after)->second == offset) {
            std::prev(after)->second += length;
        } else {
            gaps_[offset] = length;
        }
    }

private:
    std::map<int64_t, int64_t> gaps_;
    int64_t size_ = 0;
};

std::vector<size_t> lastReads(const Plan& plan) {
    std::vector<size_t> last(plan.buffers.size());
    for (size_t index = 0; index < plan.kernels.size(); ++index) {
        for (const Operand& input : plan.kernels[index].inputs) last[input.buffer] = index;
    }
    for (const BufferId kept : plan.keptBuffers()) last[kept] = plan.kernels.size();
    return last;
}

}  // namespace

void assignMemory(Plan& plan, const CompileOptions& options) {
    const std::vector<size_t> lastRead = lastReads(plan);
    const auto isTemporary = [&](BufferId id) { return plan.buffers[id].kind == Buffer::Kind::Temporary; };
    Arena arena;
    std::multimap<size_t, BufferId> releases;
    for (size_t index = 0; index < plan.kernels.size(); ++index) {
        const Kernel& kernel = plan.kernels[index];
        std::vector<BufferId> dying;
        for (const Operand& input : kernel.inputs) {
            const bool listed = std::ranges::find(dying, input.buffer) != dying.end();
            if (options.reuseBuffers && isTemporary(input.buffer) && lastRead[input.buffer] == index &&
                !listed) {
                dying.push_back(input.buffer);
            }
        }
        const auto* fused = std::get_if<FusedKernel>(&kernel.op);
        for (size_t output = 0; output < kernel.outputs.size(); ++output) {
            if (!isTemporary(kernel.outputs[output].buffer)) continue;
            Buffer& buffer = plan.buffers[kernel.outputs[output].buffer];
            const auto donor = std::ranges::find_if(dying, [&](BufferId id) {
                const auto viewsIt = [&](const Operand& input) {
                    return input.buffer == id && !input.strides.empty();
                };
                return plan.buffers[id].elements == buffer.elements &&
                       plan.buffers[id].bytes() == buffer.bytes() &&
                       std::ranges::none_of(kernel.inputs, viewsIt);
            });
            if (fused != nullptr && !fused->results[output].reduction && donor != dying.end()) {
                buffer.offset = plan.buffers[*donor].offset;
                dying.erase(donor);
            } else if (buffer.elements > 0) {
                buffer.offset = arena.take(paddedSize(buffer));
            }
        }
        for (const BufferId id : dying)
            releases.emplace(index + (plan.buffers[id].elements <= kLargestDelayed ? options.reuseDelay : 0),
                             id);
        for (; !releases.empty() && releases.begin()->first == index; releases.erase(releases.begin())) {
            const Buffer& released = plan.buffers[releases.begin()->second];
            arena.release(released.offset, paddedSize(released));
        }
    }
    plan.arenaBytes = arena.size();
}

}  // namespace espalier
