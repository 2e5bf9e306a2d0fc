// Makes a trained model's int8 twin: finds its ranges on training samples, and what it loses on validation.
#pragma once

#include "core/data/dataset.h"
#include "core/model/model.h"

namespace espalier {

struct Int8Options {
    /// The layers, or whole blocks, that stay in floats. With none given, a few do if over a point is lost.
    /// An empty list also keeps channels from being balanced.
    std::optional<Names> floatLayers;

    /// As a user lists them: nothing or "auto", "none", or names.
    static Int8Options keeping(const Names& layers) {
        if (layers.empty() || layers == Names{"auto"}) return {};
        return {layers == Names{"none"} ? Names() : layers};
    }
};

/// One head's, on the validation set.
struct Int8Score {
    std::string target;
    const Metric* metric;
    double inFloats, inInt8;

    /// In points of a share, or else in per cent.
    double loss() const;
};

struct Int8Report {
    int64_t samples = 0;
    std::vector<Int8Score> scores;
    /// Each layer's share in the error that rounding adds, the largest first.
    std::vector<std::pair<std::string, double>> errorShares;
    /// All that compute in floats; those kept so for accuracy; and those whose sums could overflow.
    Names floatLayers, keptLayers, overflowing;
    /// As in Int8Scheme.
    bool balancesChannels = false;
    bool hasIntegers = false;

    /// If the alarm's limit has moved, so that as many validation samples lie above it.
    std::optional<double> limit;

    /// That of the head that loses most.
    double loss() const;
    bool losesOverAPoint() const { return loss() > 1; }
    std::string text() const;
};

struct Int8Model {
    Model model;
    Int8Report report;
};

Int8Model inInt8(const Model& model, const Dataset& dataset, const Int8Options& options,
                 const OnProgress& onProgress = {});

/// A short and slow run that starts from the weights of `run`, and rounds as int8 does.
void planInt8Training(Training& training, const Path& run);

}  // namespace espalier
