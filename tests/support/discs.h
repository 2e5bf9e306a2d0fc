// Made-up scenes: discs and squares on a noisy ground, with their masks and their boxes.
#pragma once

#include <QImage>

#include "core/tasks/scene.h"
#include "tests/support/support.h"

namespace espalier::test {

struct Discs {
    /// A red disc on the left and a blue square on the right, in each 48 × 48 pixels.
    explicit Discs(uint64_t seed, Size2d size = {48, 48});

    /// With these values for the ground, the disc and the square.
    QImage maskOf(const std::array<QRgb, 3>& colours) const;

    QImage picture, clean;
    ClassMask mask;
    /// The disc's class is 0, and the square's 1.
    std::vector<BoundingBox> boxes;
};

constexpr std::array<QRgb, 3> kGreyLevels{0xff000000, 0xff808080, 0xffffffff};

/// images/0.png and so on, with what the task needs beside them. With no task, they are alone.
Path writeDiscs(const Scratch& scratch, const std::string& folder, int count, const Task* task,
                Size2d size = {48, 48});
void saveImage(const QImage& image, const Path& file, int quality = -1);

}  // namespace espalier::test
