// The ways in which Improve changes a design: its widths, its depth, its regularisation and its rate.
#pragma once

#include "core/project/project.h"
#include "core/project/schema.h"

namespace espalier {

/// Relative to a project. As it is made, it changes nothing.
struct Variation {
    /// Hidden layers get two to this power times their units or filters.
    int widthPower = 0;
    /// Hidden layers that are added, or removed.
    int depth = 0;
    int epochsFactor = 1;
    std::optional<double> rate, dropout, weightDecay, l1;

    /// As in "4 times as wide, rate 0.01".
    std::string text() const;
    auto operator<=>(const Variation&) const = default;
};

/// What can be varied in one project.
class DesignSpace {
public:
    DesignSpace(Project project, Schema schema);

    /// Without what this project has no use for, or has already.
    Variation simplified(Variation variation) const;
    /// Its network may be unsound.
    Project projectOf(const Variation& variation) const;
    /// Of the hidden layers that can be resized; 0 if there are none.
    int64_t widest() const { return widest_; }

private:
    void findResizable();
    void findLastStage();
    void resize(Project& project, const Names& layers, int power) const;
    void deepen(Project& project, int depth) const;
    bool isSound(const Project& project) const;

    Project project_;
    Schema schema_;
    Names resizable_;
    int64_t widest_ = 0;
    /// The last hidden layer, with the norm and the activation that follow it.
    Names lastStage_;
    /// What the output layer reads, where a first hidden layer would go.
    std::string beforeHead_, head_;
};

}  // namespace espalier
