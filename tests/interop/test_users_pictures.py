"""Pictures are read as tifffile and Pillow read them, and the lines that exports print do the same."""

import io
import json
import struct
import zlib

import numpy as np
import pytest
import tifffile
from conftest import espalier, train
from PIL import Image, ImageOps, PngImagePlugin

HEIGHT, WIDTH = 20, 24
RANDOM = np.random.default_rng(0)


def noise(kind, bands, least, most):
    """Bands first."""
    return RANDOM.uniform(least, most, (bands, HEIGHT, WIDTH)).astype(kind)


def write_tiff(path, bands, planarconfig="contig", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    options.setdefault("photometric", "minisblack")
    if len(bands) == 1:
        tifffile.imwrite(path, bands[0], **options)
    else:
        stored = bands if planarconfig == "separate" else bands.transpose(1, 2, 0)
        tifffile.imwrite(path, stored, planarconfig=planarconfig, **options)


def write_set(folder, make):
    for number in range(20):
        write_tiff(folder / "ab"[number % 2] / f"{number:02}.tif", make(number))
    return folder


class Reader:
    """What an unscaled model of so many bands is given, by the workbench and by the lines of its export."""

    def __init__(self, folder, bands):
        data = write_set(folder / "set", lambda _: noise("u1", bands, 0, 256))
        self.run = train(folder, data, "--set", "data.scaling=none")
        usage = json.loads(espalier("export", self.run.folder, "-o", folder / "m.onnx", "--json"))["usage"]
        self.lines = usage.split('path = "picture.jpg"\n')[1].split("feeds =")[0]

    def check(self, path, expected, tolerance=2e-5):
        espalier("predict", self.run.folder, path, "--layer", "x", "-o", path.with_suffix(".npy"), "--force")
        names = {"path": path, "np": np, "Image": Image}
        exec(self.lines, names)
        for pixels in (np.load(path.with_suffix(".npy"))[0], names["pixels"]):
            assert pixels.dtype == np.float32
            np.testing.assert_allclose(pixels, expected, rtol=1e-6, atol=tolerance, err_msg=path.name)


@pytest.fixture(scope="module")
def readers(tmp_path_factory):
    return {bands: Reader(tmp_path_factory.mktemp("bands"), bands) for bands in (1, 3, 4, 6)}


@pytest.mark.parametrize(
    ("kind", "least", "most", "full"),
    [
        ("u1", 0, 256, 255),
        ("u2", 0, 65536, 65535),
        ("i1", -128, 127, 255),
        ("i2", -1000, 1000, 65535),
        ("u4", 0, 4e9, 1),
        ("i4", -1e6, 1e6, 1),
        ("f2", -2, 2, 1),
        ("f4", -50, 4000, 1),
        ("f8", 0, 1, 1),
    ],
)
def test_tiffs_give_their_stored_values(readers, kind, least, most, full, tmp_path):
    for count, options in [
        (1, {"byteorder": ">", "rowsperstrip": 7}),
        (3, {"photometric": "rgb", "planarconfig": "separate", "rowsperstrip": 8}),
        (3, {"tile": (16, 16), "compression": "zlib"}),
        (4, {"photometric": "rgb", "extrasamples": ["unspecified"], "bigtiff": True}),
        (6, {"planarconfig": "separate", "tile": (16, 16)}),
    ]:
        bands = noise(kind, count, least, most)
        write_tiff(tmp_path / "a.tif", bands, **options)
        readers[count].check(tmp_path / "a.tif", bands.astype(float) / full)


def test_tiffs_with_alpha_gaps_or_other_colours(readers, tmp_path):
    path, stored = tmp_path / "a.tif", noise("u1", 4, 0, 256)
    colour, alpha = stored[:3] / 255, stored[3] / 255
    write_tiff(path, stored, photometric="rgb", extrasamples=["unassalpha"])
    readers[3].check(path, colour * alpha + 1 - alpha)
    readers[1].check(path, np.tensordot([[0.299, 0.587, 0.114]], colour * alpha + 1 - alpha, 1))
    stored[3] = 255
    write_tiff(path, stored, photometric="rgb", extrasamples=["unspecified"])
    readers[3].check(path, colour)
    write_tiff(path, stored[:1], photometric="miniswhite")
    readers[3].check(path, 1 - colour[[0, 0, 0]])

    heights = noise("f4", 1, 0, 900)
    heights[0, 0, :2] = np.nan, np.finfo("f4").min
    write_tiff(path, heights)
    heights[0, 0, :2] = heights.ravel()[2:].mean(dtype=float)
    readers[1].check(path, heights)

    picture = Image.fromarray(stored[:3].transpose(1, 2, 0))
    for mode, compression in [("P", "tiff_lzw"), ("1", "group4"), ("CMYK", None), ("RGB", "tiff_lzw")]:
        picture.convert(mode).save(path, compression=compression)
        readers[3].check(path, np.asarray(Image.open(path).convert("RGB")).transpose(2, 0, 1) / 255)


def test_tiffs_that_would_mislead_are_named(readers, tmp_path):
    def new(name, make):
        return espalier("new", write_set(tmp_path / name, make), "-o", tmp_path / f"{name}.espalier")

    write_tiff(tmp_path / "four.tif", noise("u1", 4, 0, 256))
    with pytest.raises(AssertionError, match="values up to .* in one type"):
        new("mixed", lambda number: noise("f4" if number % 2 else "i2", 1, 0, 4000))
    assert "it has 4 bands" in espalier("predict", readers[3].run.folder, tmp_path)
    (tmp_path / "stacks/a").mkdir(parents=True)
    tifffile.imwrite(tmp_path / "stacks/a/stack.tif", noise("u1", 5, 0, 256), photometric="minisblack")
    with pytest.raises(AssertionError, match='stack.tif" has 5 pages'):
        new("stacks", lambda _: noise("u1", 1, 0, 256))
    run = train(tmp_path, write_set(tmp_path / "floats", lambda _: noise("f4", 1, 0, 4000)))
    assert "trained on larger values" in espalier("predict", run.folder, tmp_path / "mixed")


def chunk(kind, content):
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


@pytest.mark.parametrize("count", [1, 3])
def test_pngs_keep_sixteen_bits(readers, count, tmp_path):
    bands = noise(">u2", count, 0, 65536)
    header = struct.pack(">IIBBBBB", WIDTH, HEIGHT, 16, count - 1, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in bands.transpose(1, 2, 0)))
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    readers[count].check(tmp_path / "a.png", bands / 65535)


def turned_files(picture, exif):
    """The picture with its orientation in each form that programs write, by file name."""

    def saved(kind, **options):
        picture.save(file := io.BytesIO(), kind, **options)
        return file.getvalue()

    def with_text(key, text):
        (info := PngImagePlugin.PngInfo()).add_text(key, text, zip=key.startswith("Raw"))
        return saved("PNG", pnginfo=info)

    def after_xmp(jpeg, xmp):
        content = b"http://ns.adobe.com/xap/1.0/\0" + xmp.encode()
        return jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(content) + 2) + content + jpeg[2:]

    raw, xmp, png = exif.tobytes(), f'<a tiff:Orientation="{exif[274]}"/>', saved("PNG")
    return {
        "exif.png": saved("PNG", exif=exif),
        "late.png": png[:-12] + chunk(b"eXIf", raw[6:]) + png[-12:],
        "magick.png": with_text("Raw profile type exif", f"\nexif\n{len(raw):8}\n{raw.hex()}\n"),
        "xmp.png": with_text("XML:com.adobe.xmp", xmp),
        "exif.webp": saved("WEBP", exif=exif, lossless=True),
        "both.jpg": after_xmp(saved("JPEG", exif=exif, quality=100), '<a tiff:Orientation="1"/>'),
        "xmp.jpg": after_xmp(saved("JPEG", quality=100), xmp),
        "tag.tif": saved("TIFF", tiffinfo={274: exif[274]}),
    }


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_found_wherever_it_lies(readers, orientation, tmp_path):
    stored = noise("u1", 1, 0, 256)[0]
    picture, exif = Image.fromarray(stored.T if orientation > 4 else stored), Image.Exif()
    exif[274] = orientation
    files = turned_files(picture, exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(files["exif.png"]))))[None] / 255
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        readers[1].check(tmp_path / name, expected, 0.01)
