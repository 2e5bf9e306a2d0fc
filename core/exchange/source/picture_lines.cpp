#include "core/exchange/source/picture_lines.h"

#include <fmt/format.h>

namespace espalier {
namespace {

// Pillow alone would clip 16-bit grey, round 16-bit colour to 8 bits, and misread many TIFFs.
constexpr std::string_view kDecoding = R"py(import io, re
with open(path, "rb") as file:
    data = file.read()
noted = re.search(rb'tiff:Orientation(?:="|>)(\d)', data)
turn, page = int(noted[1]) if noted else 1, None
if data[:2] in (b"II", b"MM"):
    import tifffile  # For LZW and JPEG compression, it needs imagecodecs.
    page = tifffile.TiffFile(io.BytesIO(data)).pages[0]
    turn = page.tags.valueof(274, turn)
if page and page.photometric <= 2 and (page.dtype not in ("?", "u1") or page.extrasamples or turn != 1):
    bands = page.asarray().reshape(page.shaped)[:, 0].transpose(0, 3, 1, 2)
    bands = np.ma.masked_invalid(bands.reshape(-1, *bands.shape[2:]).astype(float))
    bands = np.ma.masked_outside(bands, -1e30, 1e30)
    bands = np.where(bands.mask, bands.mean((1, 2), keepdims=True).filled(0), bands.data)
    if page.dtype.kind != "f" and page.dtype.itemsize <= 2:
        bands /= 2**page.bitspersample - 1
    if page.dtype.kind in "bu" and page.dtype.itemsize <= 2:
        alpha, opacity = (0, *page.extrasamples)[-1], bands[-1]
        bands = 1 - bands if page.photometric == 0 else bands
        bands = bands[:-1] * (opacity if alpha == 2 else 1) + 1 - opacity if alpha else bands
else:
    picture = Image.open(io.BytesIO(data))
    turn = 1 if page else picture.getexif().get(274, turn)  # Pillow turns a TIFF itself.
    sides = np.array(picture.size)
    seen = sides[::-1] if turn in (5, 6, 7, 8) else sides
    exact = [d for d in (2, 4, 8) if not any(sides % d) and all(seen // d >= 4 * np.array(size))]
    picture.draft(None, tuple(sides // max([1, *exact])))  # A large JPEG is decoded smaller.
    picture.load()
    if picture.mode.startswith("I"):
        bands = np.asarray(picture)[None] / 65535
    else:
        bands = np.asarray(picture.convert("RGBA"), np.float32).transpose(2, 0, 1) / 255
        if picture.format == "PNG" and data[24:26] in (b"\x10\x02", b"\x10\x06"):
            low = Image.open(io.BytesIO(data))
            low.tile = [(*low.tile[0][:3], low.mode + ";16L")]  # The low bytes of 16-bit colour.
            bands = (bands * 256 + np.asarray(low.convert("RGBA")).transpose(2, 0, 1) / 255) / 257
        bands = bands[:3] * bands[3] + 1 - bands[3]
bands = bands[:, :: -1 if turn in (3, 4, 6, 7) else 1, :: -1 if turn in (2, 3, 7, 8) else 1]
bands = bands.transpose(0, 2, 1) if turn in (5, 6, 7, 8) else bands
)py";

constexpr std::string_view kWithoutPadding =
    "bands = bands[:-1] if len(bands) in (2, 4) and (bands[-1] == 1).all() else bands\n";

std::string toChannels(int64_t channels) {
    if (channels == 1)
        return fmt::format(
            "{}bands = np.tensordot([[0.299, 0.587, 0.114]], bands, 1) if len(bands) == 3 else bands\n",
            kWithoutPadding);
    return channels == 3
               ? fmt::format("{}bands = bands.repeat(3, 0) if len(bands) == 1 else bands\n", kWithoutPadding)
               : "";
}

}  // namespace

std::string decodingLines(int64_t channels) { return fmt::format("{}{}", kDecoding, toChannels(channels)); }

std::string pictureLines(const Shape& shape, const std::string& indent) {
    return indentedLines(fmt::format(
                             R"(size = ({3}, {2})
{0}bands = [Image.fromarray(np.ascontiguousarray(band, np.float32)) for band in bands]
pixels = np.stack([band.resize(size, Image.BILINEAR) for band in bands]).reshape({1}, {2}, {3})
)",
                             decodingLines(shape[0]), shape[0], shape[1], shape[2]),
                         indent);
}

std::string indentedLines(const std::string& lines, const std::string& indent) {
    std::string indented;
    for (const char letter : lines) {
        if (indented.empty() || indented.back() == '\n') indented += indent;
        indented += letter;
    }
    return indented;
}

}  // namespace espalier
