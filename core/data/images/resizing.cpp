#include "core/data/images/resizing.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace espalier {
namespace {

/// The pixels along one axis that make up one of the result's, with weights that add up to 1.
struct Taps {
    int first = 0;
    std::vector<float> weights;

    int end() const { return first + static_cast<int>(weights.size()); }
};

/// A triangle as wide as two pixels of the coarser side.
std::vector<Taps> tapsFor(int from, int64_t to) {
    const double step = from / static_cast<double>(to);
    const double reach = std::max(step, 1.0);
    std::vector<Taps> all(to);
    for (int64_t index = 0; index < to; ++index) {
        const double centre = (static_cast<double>(index) + 0.5) * step;
        Taps& taps = all[index];
        taps.first = std::max(0, static_cast<int>(std::lround(centre - reach)));
        float total = 0;
        for (int pixel = taps.first; pixel < std::min(from, static_cast<int>(std::lround(centre + reach)));
             ++pixel)
            total += taps.weights.emplace_back(
                static_cast<float>(std::max(0.0, 1 - std::abs(pixel + 0.5 - centre) / reach)));
        for (float& weight : taps.weights) weight /= total;
    }
    return all;
}

class Resizer {
public:
    Resizer(RowSource source, Size2d size)
        : source_(std::move(source)),
          down_(tapsFor(source_.height, size[0])),
          across_(tapsFor(source_.width, size[1])),
          wide_(source_.width * source_.lanes) {
        for (const Taps& taps : down_) keptRows_ = std::max(keptRows_, static_cast<int>(taps.weights.size()));
        narrow_.resize(keptRows_ * across_.size() * source_.lanes);
    }

    void operator()(int row, std::span<float> out) {
        const Taps& taps = down_[row];
        while (rowsRead_ < taps.end()) readRow(rowsRead_++);
        std::ranges::fill(out, 0.F);
        for (int own = taps.first; const float weight : taps.weights)
            std::transform(out.begin(), out.end(), narrowed(own++), out.begin(),
                           [weight](float sum, float value) { return sum + weight * value; });
    }

private:
    float* narrowed(int row) { return &narrow_[row % keptRows_ * across_.size() * source_.lanes]; }

    void readRow(int row) {
        source_.read(row, wide_);
        float* to = narrowed(row);
        const int64_t lanes = source_.lanes;
        for (const Taps& taps : across_) {
            for (int64_t first = 0; first < lanes; first += kLanes) {
                std::array<float, kLanes> sum{};
                const float* pixel = &wide_[taps.first * lanes + first];
                for (const float weight : taps.weights) {
                    for (int64_t lane = 0; lane < kLanes; ++lane) sum[lane] += weight * pixel[lane];
                    pixel += lanes;
                }
                to = std::ranges::copy(sum, to).out;
            }
        }
    }

    RowSource source_;
    std::vector<Taps> down_, across_;
    /// One row of the source, and a ring of the latest ones at the new width.
    std::vector<float> wide_, narrow_;
    int keptRows_ = 1, rowsRead_ = 0;
};

}  // namespace

RowSource resizedRows(RowSource source, Size2d size) {
    if (source.height == size[0] && source.width == size[1]) return source;
    const int64_t lanes = source.lanes;
    return {static_cast<int>(size[0]), static_cast<int>(size[1]), Resizer(std::move(source), size), lanes};
}

std::vector<float> planesOf(const RowSource& source) {
    const int64_t width = source.width, area = source.height * width;
    std::vector<float> planes(source.lanes * area), line(source.lanes * width);
    for (int row = 0; row < source.height; ++row) {
        source.read(row, line);
        for (int64_t lane = 0; lane < source.lanes; ++lane) {
            float* const to = &planes[lane * area + row * width];
            for (int64_t column = 0; column < width; ++column)
                to[column] = line[column * source.lanes + lane];
        }
    }
    return planes;
}

RowSource rowsOfPlanes(std::vector<float> planes, Size2d size) {
    const int64_t channels = std::ssize(planes) / (size[0] * size[1]), lanes = roundUp(channels, kLanes);
    const auto read = [=, planes = std::move(planes)](int row, std::span<float> out) {
        std::ranges::fill(out, 0.F);
        for (int64_t channel = 0; channel < channels; ++channel) {
            const float* line = &planes[(channel * size[0] + row) * size[1]];
            for (int64_t column = 0; column < size[1]; ++column)
                out[column * lanes + channel] = std::isfinite(line[column]) ? line[column] : 0;
        }
    };
    return {static_cast<int>(size[0]), static_cast<int>(size[1]), read, lanes};
}

RowSource withLanes(RowSource source, int64_t lanes) {
    RowSource rows{.height = source.height, .width = source.width, .lanes = lanes};
    std::vector<float> line(source.width * source.lanes);
    rows.read = [lanes, source = std::move(source), line = std::move(line)](int row,
                                                                            std::span<float> out) mutable {
        source.read(row, line);
        for (int64_t column = 0; column < source.width; ++column)
            std::copy_n(&line[column * source.lanes], lanes, &out[column * lanes]);
    };
    return rows;
}

}  // namespace espalier
