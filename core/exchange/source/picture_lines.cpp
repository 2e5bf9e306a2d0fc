#include "core/exchange/source/picture_lines.h"

#include <fmt/format.h>

namespace espalier {

std::string pictureLines(const Shape& shape, const std::string& indent) {
    return fmt::format(R"({0}picture = ImageOps.exif_transpose(Image.open(path)).convert("RGBA")
{0}picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
{0}picture = picture.convert("{1}").resize(({4}, {3}), Image.BILINEAR)
{0}pixels = np.asarray(picture, np.float32).reshape({3}, {4}, {2}).transpose(2, 0, 1) / 255
)",
                       indent, shape[0] == 1 ? "L" : "RGB", shape[0], shape[1], shape[2]);
}

}  // namespace espalier
