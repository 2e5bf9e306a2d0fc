#include "core/data/images/tiff_bands.h"

#include <algorithm>
#include <cmath>

#include "core/data/images/picture.h"

namespace espalier {
namespace {

/// NaN, the infinities and the ends of the floats' range are what maps mark gaps with.
bool isData(double value) { return std::abs(value) < 1e30; }

}  // namespace

TiffBands::TiffBands(const TiffLayout& layout, StoredArray samples)
    : layout_(layout),
      samples_(std::move(samples)),
      full_(layout.staysAsStored() ? 1 : (1 << layout.bits) - 1) {
    if (layout_.kind == StoredArray::Kind::Real) findFills();
}

void TiffBands::findFills() {
    for (int band = 0; band < layout_.samples; ++band) {
        double sum = 0, known = 0;
        for (int64_t pixel = 0; pixel < layout_.height * layout_.width; ++pixel) {
            const double value = samples_.numberAt(pixel * layout_.samples + band);
            if (!isData(value)) continue;
            sum += value;
            ++known;
        }
        fills_.push_back(static_cast<float>(sum / std::max(known, 1.0)));
    }
}

bool TiffBands::lastIsPadding() const {
    if ((count() != 2 && count() != 4) || !layout_.holdsLevels()) return false;
    for (int64_t pixel = 0; pixel < layout_.height * layout_.width; ++pixel) {
        if (samples_.numberAt(pixel * layout_.samples + count() - 1) != full_) return false;
    }
    return true;
}

float TiffBands::valueAt(int64_t pixel, int band) const {
    const double stored = samples_.numberAt(pixel * layout_.samples + band);
    if (layout_.kind == StoredArray::Kind::Real)
        return isData(stored) ? static_cast<float>(stored) : fills_[band];
    if (!layout_.holdsLevels()) return static_cast<float>(stored / full_);
    const auto level =
        static_cast<float>((layout_.zeroIsWhite ? full_ - stored : stored) * (kFullLevel / full_));
    if (layout_.alpha == TiffLayout::Alpha::None) return level;
    const auto opacity = static_cast<float>(samples_.numberAt((pixel + 1) * layout_.samples - 1) / full_);
    return layout_.alpha == TiffLayout::Alpha::Straight ? std::lerp(kFullLevel, level, opacity)
                                                        : level + kFullLevel * (1 - opacity);
}

RowSource TiffBands::rows() const {
    const Orientation turn = layout_.orientation;
    const auto height = static_cast<int>(turn.transposes ? layout_.width : layout_.height);
    const auto width = static_cast<int>(turn.transposes ? layout_.height : layout_.width);
    const int64_t lanes = roundUp(count(), kLanes);
    return {height, width,
            [=, this](int row, std::span<float> out) {
                for (int column = 0; column < width; ++column) {
                    const int64_t y = turn.transposes ? column : row, x = turn.transposes ? row : column;
                    const int64_t pixel = (turn.mirrorsRows ? layout_.height - 1 - y : y) * layout_.width +
                                          (turn.mirrorsColumns ? layout_.width - 1 - x : x);
                    for (int band = 0; band < count(); ++band)
                        out[column * lanes + band] = valueAt(pixel, band);
                }
            },
            lanes};
}

}  // namespace espalier
