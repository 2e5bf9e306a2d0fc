#include "tests/support/whistles.h"

#include <numbers>

#include "core/base/random.h"

namespace espalier::test {

Sound whistleOf(bool rises, int seed) {
    RandomSequence random(mix(3, seed));
    const double low = 500 + 200 * random.uniform(), high = 1500 + 1000 * random.uniform(),
                 volume = 0.1 + 0.4 * random.uniform();
    Sound sound{std::vector<float>(2000 + random.below(400)), 8000};
    double phase = 0;
    for (size_t step = 0; step < sound.steps.size(); ++step) {
        const double share = static_cast<double>(step) / static_cast<double>(sound.steps.size());
        phase += 2 * std::numbers::pi * std::lerp(low, high, rises ? share : 1 - share) / 8000;
        sound.steps[step] = static_cast<float>(
            volume * (std::sin(std::numbers::pi * share) * std::sin(phase) + 0.004 * random.normal()));
    }
    return sound;
}

Path writeWhistles(const Scratch& scratch, const std::string& name, int count) {
    for (int index = 0; index < count; ++index)
        scratch.write(fmt::format("{}/{}/{}.wav", name, index % 2 == 1 ? "rises" : "falls", index),
                      wavBytes(whistleOf(index % 2 == 1, index)));
    return scratch / name;
}

}  // namespace espalier::test
