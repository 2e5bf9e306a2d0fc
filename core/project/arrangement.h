// Where layers stand on the canvas.
#pragma once

#include "core/project/wiring.h"

namespace espalier {

constexpr double kNodeWidth = 264;
constexpr double kNodeHeight = 42;
constexpr double kRowPitch = 64;
constexpr double kColumnPitch = 336;
constexpr double kGrid = 16;

/// The top left corner of each layer, in the order of the network.
using Places = std::vector<Position>;

/// The longest chain runs straight down. Each branch gets a column of its own to the right, inner ones
/// nearer.
Places arranged(const Wiring& wiring);

/// Arranged, if the diagram stores no places. Otherwise a layer that has none stands under what it reads, and
/// those after it make room.
Places placesOf(const Diagram& diagram, const Wiring& wiring);

/// Stores all places, so that an edit does not move layers that the user did not touch.
void pinPlaces(Diagram& diagram);

}  // namespace espalier
