#include "core/analysis/sound_picture.h"

#include "core/graph/ops.h"
#include "core/layers/spectrograms.h"
#include "core/model/device.h"

namespace espalier {

Array spectrogramToShow(std::span<const float> sound, int64_t sampleRate) {
    const MelScale scale{.sampleRate = sampleRate, .bands = 48, .window = 0.032, .hop = 0.005};
    Program program;
    const Tensor x = input(*program.graph, "x", {kBatch, std::ssize(sound), 1});
    program.outputs["levels"] = spectrogramOf(x, {}, scale).decibels * (1 / scale.range) + 1;
    const auto backend = Device{DeviceType::Cpu, 1}.open();
    const auto executable = backend->compile(program, 1);
    std::ranges::copy(sound, executable->realInput("x").begin());
    executable->run();
    Array levels = executable->output("levels");
    levels.shape = {scale.bands, levels.shape.back()};
    return levels;
}

}  // namespace espalier
