#include "core/samples/repeats.h"

#include <bit>

#include "core/base/random.h"

namespace espalier {

std::vector<int32_t> firstOfEach(std::span<const uint64_t> keys) {
    // Open addressing, since a node for each key would take longer than sorting them.
    std::vector<int32_t> slots(std::bit_ceil(2 * keys.size() + 1), -1), firsts(keys.size());
    const size_t mask = slots.size() - 1;
    for (int32_t index = 0; index < std::ssize(keys); ++index) {
        size_t slot = mix(0, keys[index]) & mask;
        while (slots[slot] >= 0 && keys[slots[slot]] != keys[index]) slot = (slot + 1) & mask;
        if (slots[slot] < 0) slots[slot] = index;
        firsts[index] = slots[slot];
    }
    return firsts;
}

}  // namespace espalier
