// What a model of one or two numbers predicts over the whole of their range.
#pragma once

#include "core/data/dataset.h"
#include "core/model/model.h"

namespace espalier {

struct Landscape {
    struct Axis {
        std::string name;
        /// The first and last of the values at which the model is asked, in the input's own unit.
        double least = 0, most = 0;
        int cells = 1;
    };
    struct Point {
        double x, y;
        /// Its class, or its target.
        double truth;
        bool isHeldOut;
    };

    /// With one input, `up` has one cell.
    Axis across, up;
    /// For each cell, row after row from the least: its class or value, and for a class its probability.
    Numbers predicted, chances;
    /// Some training samples, and then some validation samples.
    std::vector<Point> points;
};

/// Two numbers that predict a class or a number, or one that predicts a number.
bool hasLandscape(const Schema& schema);
Landscape landscapeOf(const Model& model, const Dataset& dataset, const Device& device);

}  // namespace espalier
