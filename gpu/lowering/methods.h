// What the methods of convolution share.
#pragma once

#include "gpu/lowering/lowering.h"

namespace espalier::gpu {

/// Row-major. `stride` leads from one matrix of a batch to the next.
struct Matrices {
    Values values;
    int64_t rowLength, stride;
    bool transposed = false;
};

struct BatchedGemm {
    Matrices left, right, result;
    int64_t rows, columns, depth, batch;
    bool adds = false;
};

void addProduct(const BatchedGemm& product, Lowering& to);

/// A window that slides over `from`, to make a tensor with the height and width of `positions`.
struct Slide {
    Window window;
    Plane from, positions;
    /// `from` is a convolution's output, and the positions are its image's pixels.
    bool reversed;
};

/// The slide that makes the output, or the image. The weight's gradient takes the former.
Slide slideOf(const Convolution& convolution);
/// Opens two loops over the window at the part's `position`, to be closed with kEndOfTaps. In them, `tap`
/// counts from 0, and if `fits`, then `pixel` is the number of the pixel that it lies on.
void openTaps(PartWriter& part, const Slide& slide);
constexpr const char* kEndOfTaps = "}\n}";

Values sideValues(op::ConvSide side, const Lowering& to);

void addByPatches(const Convolution& convolution, Lowering& to);
void addDepthwise(const Convolution& convolution, Lowering& to);

}  // namespace espalier::gpu
