// Makes a project that keeps a trained network's body and fits a new head to the user's own pictures.
#pragma once

#include "core/data/dataset.h"
#include "core/model/model.h"

namespace espalier {

/// How the pixels, from 0 to 1, were scaled when a body was trained.
struct Normalisation {
    std::string type, help;
    /// One number for all channels, or one for each.
    Numbers mean, deviation;
    /// From RGB to BGR, before the mean is taken off.
    bool reversesChannels = false;
};

/// Those that suit this body, the likeliest first. A model that knows its own has only that.
std::vector<Normalisation> normalisationsFor(const Model& body);

struct FineTuning {
    /// Its weights are taken from there when training starts.
    Path run;
    /// One of normalisationsFor(); empty for the first.
    std::string normalisation;
    bool freezes = true;
};

/// `pictures` with the size and the colours that the body takes. Throws unless it takes pictures and ends in
/// a dense layer.
DataSpec dataForBody(const Model& body, DataSpec pictures);

/// `data` is from dataForBody(), and `dataset` is what it gives.
Project fineTuningProject(const Model& body, const FineTuning& choices, const DataSpec& data,
                          const Dataset& dataset);

}  // namespace espalier
