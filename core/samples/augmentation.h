// Random changes to training pictures, so that a network sees each a little differently every time.
#pragma once

#include <span>

#include "core/project/project.h"

namespace espalier {

class Augmentation {
public:
    /// `shape` is a sample's. Only those of [channels, height, width] are changed.
    Augmentation(const DataSpec& spec, Shape shape);

    bool isActive() const { return active_; }
    /// What it does follows from `key` alone.
    void apply(std::span<float> picture, uint64_t key) const;

private:
    void move(std::span<float> picture, bool mirrored, bool upsideDown, double angle, double down,
              double right) const;
    void cutOut(std::span<float> picture, double down, double right) const;

    Shape shape_;
    bool active_, mirrors_, flipsUpsideDown_;
    double shift_, rotate_, brightness_, cutOut_;
};

}  // namespace espalier
