// A convolution as products with the matrix of its windows. That matrix is never written: an element lies
// at its pixel's offset plus its tap's, in a band of the image that has been copied with its padding.
#include <algorithm>

#include "core/cpu/convolution/method.h"

namespace espalier::cpu {
namespace {

using op::ConvSide;

/// Some rows of one sample's output, or all rows of several samples'.
struct Band {
    int64_t sample, samples, row, rows;
};

class DirectConvolution {
public:
    DirectConvolution(ConvSide result, const Sliding& sliding)
        : result_(result), sliding_(sliding), window_(sliding.window) {
        groupChannels_ = sliding.channels / window_.groups;
        groupFilters_ = sliding.filters / window_.groups;
        depth_ = window_.size[0] * window_.size[1] * groupChannels_;
        copied_ = window_.padBefore != Size2d{} || window_.padAfter != Size2d{};
        chooseBands();
        listOffsets();
    }

    /// Rows of the output. Windows overlap, so threads that add to the image take whole samples.
    int64_t units() const { return sliding_.samples * (result_ == ConvSide::Image ? 1 : sliding_.output[0]); }

    int64_t workspaceFloats() const {
        const int64_t patches = result_ == ConvSide::Image ? std::ssize(pixels_) * depth_ : 0;
        return product_.workspaceFloats + copyFloats() + patches;
    }

    void operator()(const ConvCall& call) const {
        const int64_t height = sliding_.output[0];
        const int64_t rowsPerUnit = result_ == ConvSide::Image ? height : 1;
        const int64_t end = call.end * rowsPerUnit;
        for (int64_t row = call.begin * rowsPerUnit; row < end;) {
            Band band{row / height, 1, row % height, std::min({bandRows_, height - row % height, end - row})};
            if (band.rows == height) band.samples = std::min(bandSamples_, (end - row) / height);
            if (result_ == ConvSide::Image) {
                spread(call, band);
            } else {
                multiply(call, band);
            }
            row += band.samples * band.rows;
        }
    }

private:
    int64_t reach(int axis, int64_t outputs) const {
        return (outputs - 1) * window_.stride[axis] + window_.span(axis);
    }

    void chooseBands() {
        const auto [height, width] = sliding_.output;
        const int64_t read = window_.stride[0] * window_.stride[1] * sliding_.channels;
        const int64_t floatsPerPixel = read + sliding_.filters + (result_ == ConvSide::Image ? depth_ : 0);
        // The weights are packed again for each band, which takes many pixels to repay.
        const int64_t pixels = std::clamp<int64_t>(caches().second * 3 / 8 / floatsPerPixel, 192, 2048);
        bandRows_ = divideUp(height, divideUp(height * width, pixels));
        bandSamples_ = std::clamp<int64_t>(pixels / (height * width), 1, sliding_.samples);
        pitch_ = (copied_ ? reach(1, width) : sliding_.image[1]) * sliding_.channels;
        sampleStride_ = (copied_ ? reach(0, bandRows_) : sliding_.image[0]) * pitch_;
    }

    void listOffsets() {
        for (int64_t row = 0; row < bandSamples_ * bandRows_; ++row) {
            const int64_t start =
                row / bandRows_ * sampleStride_ + row % bandRows_ * window_.stride[0] * pitch_;
            for (int64_t column = 0; column < sliding_.output[1]; ++column)
                pixels_.push_back(start + column * window_.stride[1] * sliding_.channels);
        }
        for (int64_t tap = 0; tap < window_.size[0] * window_.size[1]; ++tap) {
            const int64_t start = tap / window_.size[1] * window_.dilation[0] * pitch_ +
                                  tap % window_.size[1] * window_.dilation[1] * sliding_.channels;
            for (int64_t channel = 0; channel < groupChannels_; ++channel) taps_.push_back(start + channel);
        }
    }

    int64_t copyFloats() const { return copied_ ? roundUp(bandSamples_ * sampleStride_, kMostLanes) : 0; }
    int64_t pixelsOf(const Band& band) const { return band.samples * band.rows * sliding_.output[1]; }

    int64_t outputOffset(const Band& band) const {
        return (band.sample * sliding_.output[0] + band.row) * sliding_.output[1] * sliding_.filters;
    }

    /// Of a band that needs no copy.
    int64_t imageOffset(const Band& band) const {
        return band.sample * sampleStride_ + band.row * window_.stride[0] * pitch_;
    }

    /// Calls `visit(offset in the image, offset in the copy, floats)` for each row that the band reads.
    template <class Visit>
    void forEachRow(const Band& band, Visit visit) const {
        const auto [height, width] = sliding_.image;
        const int64_t margin = window_.padBefore[1] * sliding_.channels;
        const int64_t floats = std::min(width * sliding_.channels, pitch_ - margin);
        const int64_t top = band.row * window_.stride[0] - window_.padBefore[0];
        const int64_t bottom = std::min(height, top + reach(0, band.rows));
        for (int64_t sample = 0; sample < band.samples && floats > 0; ++sample) {
            for (int64_t row = std::max<int64_t>(top, 0); row < bottom; ++row) {
                visit(((band.sample + sample) * height + row) * width * sliding_.channels,
                      sample * sampleStride_ + (row - top) * pitch_ + margin, floats);
            }
        }
    }

    void multiply(const ConvCall& call, const Band& band) const {
        const float* image = call.first + (copied_ ? 0 : imageOffset(band));
        if (copied_) {
            float* const copy = call.workspace + product_.workspaceFloats;
            std::fill_n(copy, band.samples * sampleStride_, 0.F);
            forEachRow(band, [&](int64_t from, int64_t to, int64_t floats) {
                std::copy_n(image + from, floats, copy + to);
            });
            image = copy;
        }
        const int64_t stride = sliding_.filters;
        for (int64_t group = 0; group < window_.groups; ++group) {
            const MatrixView windows{image + group * groupChannels_, 0, 0};
            const int64_t column = group * groupFilters_;
            const int64_t offset = outputOffset(band) + column;
            if (result_ == ConvSide::Output) {
                product_.run({.left = windows,
                              .right = call.hasPackedWeights ? product_.packedView(call.second, depth_)
                                                             : MatrixView{call.second + column, stride, 1},
                              .out = call.out + offset,
                              .outStride = stride,
                              .rows = pixelsOf(band),
                              .columns = groupFilters_,
                              .depth = depth_,
                              .rowOffsets = pixels_.data(),
                              .depthOffsets = taps_.data(),
                              .epilogue = call.epilogue.from(offset, column)},
                             call.workspace);
            } else {
                product_.run({.left = windows,
                              .right = {call.second + offset, stride, 1},
                              .out = call.out + column,
                              .outStride = stride,
                              .rows = depth_,
                              .columns = groupFilters_,
                              .depth = pixelsOf(band),
                              .addsToOut = true,
                              .rowOffsets = taps_.data(),
                              .depthOffsets = pixels_.data()},
                             call.workspace);
            }
        }
    }

    /// The image side: each pixel's window is computed, and then added into its place.
    void spread(const ConvCall& call, const Band& band) const {
        const int64_t imageFloats = sliding_.image[0] * sliding_.image[1] * sliding_.channels;
        if (band.row == 0) std::fill_n(call.out + band.sample * imageFloats, band.samples * imageFloats, 0.F);
        float* const copy = call.workspace + product_.workspaceFloats;
        float* const patches = copy + copyFloats();
        if (copied_) std::fill_n(copy, band.samples * sampleStride_, 0.F);
        float* const image = copied_ ? copy : call.out + imageOffset(band);
        const bool rowsAreRuns = window_.groups == 1 && window_.dilation[1] == 1;
        const int64_t run = groupChannels_ * (rowsAreRuns ? window_.size[1] : 1);
        for (int64_t group = 0; group < window_.groups; ++group) {
            const int64_t column = group * groupFilters_;
            product_.run({{call.second + outputOffset(band) + column, sliding_.filters, 1},
                          {call.first + column, 1, sliding_.filters},
                          patches,
                          depth_,
                          pixelsOf(band),
                          depth_,
                          groupFilters_},
                         call.workspace);
            rows_.addPatches(patches, {pixels_.data(), static_cast<size_t>(pixelsOf(band))}, taps_, run,
                             image + group * groupChannels_);
        }
        if (!copied_) return;
        forEachRow(band, [&](int64_t to, int64_t from, int64_t floats) {
            add_(call.out + to, {call.out + to}, {copy + from}, {copy + from}, floats);
        });
    }

    ConvSide result_;
    Sliding sliding_;
    Window window_;
    int64_t groupChannels_, groupFilters_, depth_;
    bool copied_;
    int64_t bandRows_ = 0, bandSamples_ = 0;
    /// Between rows and between samples of what the products read.
    int64_t pitch_ = 0, sampleStride_ = 0;
    std::vector<int64_t> pixels_, taps_;
    ProductRoutine product_ = productRoutine();
    RowRoutines rows_ = rowRoutines();
    MapRoutine add_ = mapRoutine(Function::Add);
};

}  // namespace

ConvMethod directMethod(ConvSide result, const Sliding& sliding) {
    const DirectConvolution convolution(result, sliding);
    return {convolution.units(), convolution.workspaceFloats(), convolution};
}

}  // namespace espalier::cpu
