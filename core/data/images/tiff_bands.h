// A TIFF's stored samples as rows of bands: upright, over white, and with gaps filled.
#pragma once

#include "core/data/images/resizing.h"
#include "core/data/images/tiff_file.h"

namespace espalier {

class TiffBands {
public:
    TiffBands(const TiffLayout& layout, StoredArray samples);

    int count() const { return layout_.bands(); }
    /// Whether it is RGB or grey with one more sample that is full everywhere, as in RGBX.
    bool lastIsPadding() const;
    /// A lane for each band. Levels run up to kFullLevel. Signed integers of up
    /// to 16 bits are divided as unsigned ones are for the network, and any other values are as stored.
    RowSource rows() const;

private:
    float valueAt(int64_t pixel, int band) const;
    void findFills();

    TiffLayout layout_;
    StoredArray samples_;
    double full_;
    /// By band: what stands in for a float that marks no data.
    std::vector<float> fills_;
};

}  // namespace espalier
