// Where layers stand on the canvas.
#pragma once

#include "core/project/network/wiring.h"

namespace espalier {

constexpr double kNodeWidth = 264;
constexpr double kNodeHeight = 42;
constexpr double kRowPitch = 64;
constexpr double kColumnPitch = 336;
constexpr double kGrid = 16;

/// The top left corner of each layer, in the order of the network.
using Positions = std::vector<Position>;

/// The longest chain runs straight down. Each branch gets a column of its own to the right, inner ones
/// nearer.
Positions arranged(const Wiring& wiring);

/// Arranged, if the diagram stores no positions. Otherwise a layer that has none stands under what it reads,
/// and those after it make room.
Positions positionsOf(const Diagram& diagram, const Wiring& wiring);

/// Stores all positions, so that an edit does not move layers that the user did not touch.
void pinPositions(Diagram& diagram);

}  // namespace espalier
