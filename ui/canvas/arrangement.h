// Where layers stand on the canvas.
#pragma once

#include "core/project/project.h"

namespace espalier::ui {

constexpr double kNodeWidth = 264;
constexpr double kNodeHeight = 42;
constexpr double kRowPitch = 62;

/// The top left corner of each layer: its stored place, or else one in a row for its depth in the network.
std::map<std::string, Position> placesOf(const Project& project);

/// Stores all places, so that an edit does not move layers that the user did not touch.
void pinPlaces(Project& project);

/// Puts `layer` under `source`, and moves down what is in its way. Unpinned layers need no help.
void placeUnder(Project& project, const std::string& layer, const std::string& source);

}  // namespace espalier::ui
