// What a network's int8 C export will take on a microcontroller, known before it is trained.
#pragma once

#include "core/embedded/quantisation.h"
#include "core/project/network/lowering.h"

namespace espalier {

constexpr int64_t kKilobyte = 1024;

struct Board {
    const char* name;
    /// In KB.
    int64_t flash, ram;
};

std::span<const Board> boards();

struct Footprint {
    /// In bytes, less the code. `input` is one sample as it comes from a camera or a microphone.
    int64_t flash = 0, ram = 0, input = 0;
    /// Among the expanded layers: the one with the most weights, and the one that sets the peak of RAM.
    int heaviestLayer = kNoLayer, peakLayer = kNoLayer;

    /// With room for the code, and for the input and the stack.
    int64_t flashNeeded() const { return flash + 12 * kKilobyte; }
    int64_t ramNeeded() const { return ram + input + kKilobyte; }
};

bool hasBudget(const Project& project);
/// Throws if the network is unsound, or cannot be written as C.
Footprint footprintOf(const Project& project, const Schema& schema);
/// A warning for each of flash and RAM that is over the project's budget.
std::vector<Problem> excessesOf(const Footprint& footprint, const Project& project);

/// Of the layers that stay in floats whatever the user chooses.
Int8Scheme schemeFor(const Project& project);
/// Its prediction, as the int8 C has it: with no output `unfamiliar`, which would outweigh a small network.
Program programForBoards(const Project& project, Schema schema);

/// "5.2 KB"
std::string kilobytesText(int64_t bytes);

}  // namespace espalier
