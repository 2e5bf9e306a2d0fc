#include "core/embedded/budget.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/embedded/c_network.h"
#include "core/project/network/expansion.h"
#include "core/project/network/programs.h"

namespace espalier {
namespace {

/// Adds what the C needs to take one input's raw values.
void addInput(Footprint& footprint, const InputSchema& input) {
    using Conversion = InputPort::Conversion;
    for (const InputPort& port : input.ports()) {
        const int64_t count = elementCount(port.shape);
        if (port.isOfText()) {
            constexpr int64_t kTablesOfLetters = 72 * kKilobyte;
            footprint.ram += 4 * count;
            if (port.conversion == Conversion::TokensOfText)
                footprint.flash += 4 * port.limit + kTablesOfLetters;
        } else if (port.conversion == Conversion::SubtractOrigin) {
            footprint.ram += 4 * count;
            footprint.input += 8 * count;
        } else {
            footprint.input += count * (port.conversion == Conversion::DecodePicture     ? 1
                                        : port.isPadded && input.traits().sampleRate > 0 ? 2
                                                                                         : 4);
        }
    }
}

}  // namespace

std::span<const Board> boards() {
    static constexpr std::array<Board, 7> kBoards{{{"STM32F103C8 (Blue Pill)", 64, 20},
                                                   {"Arduino Uno R4", 256, 32},
                                                   {"STM32F411 (Black Pill)", 512, 128},
                                                   {"Arduino Nano 33 BLE", 1024, 256},
                                                   {"Raspberry Pi Pico", 2048, 264},
                                                   {"ESP32", 4096, 320},
                                                   {"Raspberry Pi Pico 2", 4096, 520}}};
    return kBoards;
}

bool hasBudget(const Project& project) {
    const Settings options = project.training.options();
    return options.integer("flash") > 0 || options.integer("ram") > 0;
}

Int8Scheme schemeFor(const Project& project) {
    Int8Scheme scheme;
    for (int index = 0; const Layer& layer : expandBlocks(project).layers) {
        // A mixture's work is to measure values beyond the usual range, at which int8 stops.
        if (layer.type == "normal_mixture" || countsAsLoss(layer)) scheme.floatLayers.insert(index);
        ++index;
    }
    return scheme;
}

Program programForBoards(const Project& project, Schema schema) {
    schema.target.calibration.familiarity.reset();
    return predictionProgram(project, schema);
}

Footprint footprintOf(const Project& project, const Schema& schema) {
    const CNetwork network(quantised(programForBoards(project, schema), {}, schemeFor(project)).program);
    Footprint footprint{.ram = network.ramBytes(), .peakLayer = network.peakLayer()};
    for (int64_t most = 0; const auto& [layer, bytes] : network.flashBytes()) {
        footprint.flash += bytes;
        if (bytes > most) std::tie(most, footprint.heaviestLayer) = std::pair(bytes, layer);
    }
    for (const InputSchema& input : schema.inputs) addInput(footprint, input);
    return footprint;
}

std::vector<Problem> excessesOf(const Footprint& footprint, const Project& project) {
    const std::vector<Layer> layers = expandBlocks(project).layers;
    std::vector<Problem> problems;
    const auto check = [&](const char* setting, const char* memory, int64_t needed, int layer,
                           const char* why) {
        const int64_t allowed = project.training.options().integer(setting) * kKilobyte;
        if (allowed == 0 || needed <= allowed) return;
        problems.push_back({Problem::Severity::Warning,
                            fmt::format("In int8 it needs {} of {}, which is {} over the budget. {}",
                                        kilobytesText(needed), memory, kilobytesText(needed - allowed),
                                        layer == kNoLayer ? "Make the input smaller."
                                                          : fmt::format("Shrink {}, which {}.",
                                                                        inQuotes(layers[layer].name), why)),
                            layer});
    };
    check("flash", "flash", footprint.flashNeeded(), footprint.heaviestLayer,
          project.training.members() > 1 ? "has the most weights, or train fewer members"
                                         : "has the most weights");
    check("ram", "RAM", footprint.ramNeeded(),
          footprint.input > footprint.ram ? kNoLayer : footprint.peakLayer, "sets the peak");
    return problems;
}

std::string kilobytesText(int64_t bytes) {
    const double kilobytes = std::ceil(10 * static_cast<double>(bytes) / kKilobyte) / 10;
    return kilobytes < 100 ? fmt::format("{:.1f} KB", kilobytes)
                           : fmt::format("{} KB", divideUp(bytes, kKilobyte));
}

}  // namespace espalier
