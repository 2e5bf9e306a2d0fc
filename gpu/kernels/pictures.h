// Gathers pictures from where they are stored, and augments them.
#pragma once

#include "core/base/picture_change.h"
#include "core/graph/dtype.h"
#include "gpu/kernels/body.h"

namespace espalier::gpu {

/// Channels first.
struct PictureBatch {
    float* pixels;
    const PictureChange* changes;
    int64_t channels;
    Size2d size;
};

/// A thread for each pixel of each channel.
struct ChangedPictures {
    PictureBatch batch;
    const void* stored;
    const int32_t* rows;
    DType type;

    ESPALIER_ANYWHERE float pixelAt(int64_t offset) const {
        constexpr float kUnit8 = traitsOf(DType::Level8).unit, kUnit16 = traitsOf(DType::Level16).unit;
        if (type == DType::Float32) return static_cast<const float*>(stored)[offset];
        if (type == DType::Level8)
            return static_cast<float>(static_cast<const uint8_t*>(stored)[offset]) * kUnit8;
        return static_cast<float>(static_cast<const uint16_t*>(stored)[offset]) * kUnit16;
    }

    ESPALIER_ANYWHERE void operator()(int64_t index) const {
        const int64_t width = batch.size[1], area = batch.size[0] * width;
        const int64_t plane = index / area, pixel = index % area, sample = plane / batch.channels;
        const int64_t start = (rows[sample] * batch.channels + plane % batch.channels) * area;
        const PictureChange& change = batch.changes[sample];
        const PictureChange::Point source = change.sourceOf({pixel / width, pixel % width}, batch.size);
        batch.pixels[index] = source.valueIn(width, [&](int64_t offset) { return pixelAt(start + offset); }) *
                              change.brightness;
    }
};

/// A thread for each column of each channel, here and in CutOuts.
struct ColumnSums {
    PictureBatch batch;
    float* sums;

    ESPALIER_ANYWHERE void operator()(int64_t index) const {
        const int64_t height = batch.size[0], width = batch.size[1];
        const float* column = batch.pixels + index / width * height * width + index % width;
        float sum = 0;
        for (int64_t row = 0; row < height; ++row) sum += column[row * width];
        sums[index] = sum;
    }
};

struct CutOuts {
    PictureBatch batch;
    const float* columnSums;

    ESPALIER_ANYWHERE void operator()(int64_t index) const {
        const int64_t height = batch.size[0], width = batch.size[1];
        const int64_t plane = index / width, column = index % width;
        const PictureChange& change = batch.changes[plane / batch.channels];
        if (column < change.cutStart[1] || column >= change.cutStart[1] + change.cutSize[1]) return;
        float sum = 0;
        for (int64_t other = 0; other < width; ++other) sum += columnSums[plane * width + other];
        for (int64_t row = change.cutStart[0]; row < change.cutStart[0] + change.cutSize[0]; ++row)
            batch.pixels[(plane * height + row) * width + column] = sum / static_cast<float>(height * width);
    }
};

}  // namespace espalier::gpu
