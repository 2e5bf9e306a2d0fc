"""Masks and boxes beside scikit-learn and pycocotools, in each format, and in each export."""

import csv
import json
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
import tifffile
import torch
from conftest import ROOT, Run, espalier, write_csv
from outside import assert_close, in_c, torch_source
from PIL import Image, ImageDraw
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scipy import ndimage
from sklearn.metrics import f1_score, jaccard_score

NAMES = ["disc", "square"]
FRAMINGS = {
    "whole": ["--set", "data.size=[48,64]"],
    "tiles": ["--set", "data.size=[40,48]", "--set", "data.scale=0.75"],
}


def scene(seed, size=(90, 70)):
    """(picture, mask, boxes). The shapes are faint and may overlap, so that a model makes mistakes."""
    random = np.random.default_rng(seed)
    mask, boxes = Image.new("L", size), []
    for _ in range(random.integers(0, 5) * (size[0] // 90) ** 2):
        label, side = int(random.integers(2)), int(random.integers(14, 26))
        left, top = (int(random.integers(0, length - side)) for length in size)
        draw = ImageDraw.Draw(mask)
        (draw.rectangle if label else draw.ellipse)(
            [left, top, left + side - 1, top + side - 1], 100 + 100 * label
        )
        boxes.append((label, left, top, left + side, top + side))
    levels = np.array(mask)[..., None] * [0.3, 0.1, -0.2] + random.normal(120, 22, (*size[::-1], 3))
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8)), mask, boxes


def coco_of(scenes):
    boxes = [(number, *box) for number, (_, _, own) in enumerate(scenes) for box in own]
    return {
        "info": {},
        "images": [
            {"id": number, "file_name": f"{number}.png", "width": picture.width, "height": picture.height}
            for number, (picture, _, _) in enumerate(scenes)
        ],
        "categories": [{"id": label + 1, "name": name} for label, name in enumerate(NAMES)],
        "annotations": [
            {
                "id": index + 1,
                "image_id": number,
                "category_id": label + 1,
                "bbox": [x, y, r - x, b - y],
                "area": (r - x) * (b - y),
                "iscrowd": 0,
            }
            for index, (number, label, x, y, r, b) in enumerate(boxes)
        ],
    }


def voc_of(boxes, size):
    corners = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
    objects = "".join(
        f"<object><name>{NAMES[label]}</name>{corners.format(*box)}</object>" for label, *box in boxes
    )
    return (
        f"<annotation><size><width>{size[0]}</width><height>{size[1]}</height></size>{objects}</annotation>"
    )


def write_set(folder, form, seeds=range(40)):
    scenes = [scene(seed) for seed in seeds]
    for part in ("images", "masks" if form == "masks" else "labels"):
        (folder / part).mkdir(parents=True)
    for number, (picture, mask, boxes) in enumerate(scenes):
        picture.save(folder / f"images/{number}.png")
        if form == "masks":
            mask.save(folder / f"masks/{number}.png")
        if form == "voc":
            (folder / f"labels/{number}.xml").write_text(voc_of(boxes[::-1], picture.size))
        if form == "yolo":
            lines = [
                f"{1 - n} {(x + r) / 180:.6f} {(y + b) / 140:.6f} {(r - x) / 90:.6f} {(b - y) / 70:.6f}"
                for n, x, y, r, b in boxes
            ]
            (folder / f"labels/{number}.txt").write_text("\n".join(lines))
    if form == "yolo":
        (folder / "data.yaml").write_text(f"names: {NAMES[::-1]}\n")
    if form == "coco":
        (folder / "labels/all.json").write_text(json.dumps(coco_of(scenes)))
    if form == "table":
        rows = [
            [f"{n}.png", *([NAMES[box[0]], *box[1:]] if box else [""] * 5)]
            for n, (_, _, boxes) in enumerate(scenes)
            for box in boxes or [None]
        ]
        write_csv(folder / "boxes.csv", [["file", "class", "xmin", "ymin", "xmax", "ymax"], *rows[::-1]])
    return scenes


def trained(data, *options, epochs=8):
    espalier("new", data, "-o", data.with_suffix(".espalier"), *options)
    espalier(
        "train",
        data.with_suffix(".espalier"),
        "-o",
        data.with_name(f"{data.name}_run"),
        "--set",
        f"training.epochs={epochs}",
        "--set",
        "training.draws=4",
    )
    return Run(data.with_name(f"{data.name}_run"), data)


def run_on(form, framing, factory):
    data = factory.mktemp(form) / "set"
    write_set(data, form)
    return trained(data, *FRAMINGS[framing])


@pytest.fixture(scope="module", params=FRAMINGS)
def masks(request, tmp_path_factory):
    return run_on("masks", request.param, tmp_path_factory)


@pytest.fixture(scope="module", params=FRAMINGS)
def boxes(request, tmp_path_factory):
    return run_on("coco", request.param, tmp_path_factory)


def rows_of(text):
    return list(csv.DictReader(text.splitlines()))


def test_dice_agrees_with_scikit_learn(masks, tmp_path):
    scenes = write_set(tmp_path / "other", "masks", range(100, 120))
    ours = json.loads(espalier("evaluate", masks.folder, tmp_path / "other", "--json"))
    espalier("predict", masks.folder, tmp_path / "other/images", "-o", tmp_path / "out")
    truth = np.array([np.array(mask) for _, mask, _ in scenes])
    found = np.array([np.array(Image.open(tmp_path / f"out/{number}.png")) for number in range(20)])
    assert 0.6 < ours["dice"] < 0.999
    assert ours["dice"] == pytest.approx(f1_score(truth.ravel(), found.ravel(), average="macro"), abs=1e-9)
    assert ours["iou"] == pytest.approx(
        jaccard_score(truth.ravel(), found.ravel(), average="macro"), abs=1e-9
    )
    for row in rows_of((tmp_path / "out/areas.csv").read_text()):
        own = found[int(row["file"].removesuffix(".png"))] == 200
        assert (int(row["area_200"]), int(row["count_200"])) == (
            own.sum(),
            ndimage.label(own, np.ones((3, 3)))[1],
        )


def test_average_precision_agrees_with_pycocotools(boxes, tmp_path):
    write_set(tmp_path / "other", "coco", range(100, 140))
    run = shutil.copytree(boxes.folder, boxes.folder.with_name("eager"))
    ours = json.loads(espalier("evaluate", run, tmp_path / "other", "--json"))
    assert 0.2 < ours["map50"] < 0.999
    for key in ("map50_above_threshold", "map50"):
        found = [
            {
                "image_id": int(row["file"].removesuffix(".png")),
                "category_id": NAMES.index(row["prediction"]) + 1,
                "score": float(row["score"]),
                "bbox": [x, y, r - x, b - y],
            }
            for row in rows_of(espalier("predict", run, tmp_path / "other/images"))
            for x, y, r, b in [[float(row[edge]) for edge in ("left", "top", "right", "bottom")]]
        ]
        truth = COCO(tmp_path / "other/labels/all.json")
        judge = COCOeval(truth, truth.loadRes(found), "bbox")
        judge.evaluate()
        judge.accumulate()
        assert ours[key] == pytest.approx(judge.eval["precision"][0, :, :, 0, -1].mean(), abs=1e-3)
        espalier("threshold", run, "none")


def test_all_formats_of_boxes_train_to_the_same_bits(tmp_path):
    def weights(form):
        write_set(tmp_path / form, form)
        with h5py.File(trained(tmp_path / form, epochs=2).folder / "last.h5") as file:
            return {name: values[:].tobytes() for name, values in file["weights"].items()}

    assert weights("voc") == weights("yolo") == weights("coco") == weights("table")


@pytest.mark.parametrize("is_as_stored", [False, True])
def test_boxes_follow_the_orientation_tag(boxes, is_as_stored, tmp_path):
    tag = Image.Exif()
    tag[274] = 6
    scenes = write_set(tmp_path / "plain", "voc", range(10))
    write_set(tmp_path / "turned", "voc", range(10))
    for number, (picture, _, own) in enumerate(scenes):
        picture.transpose(Image.ROTATE_90).save(tmp_path / f"turned/images/{number}.png", exif=tag)
        if is_as_stored:
            (tmp_path / f"turned/labels/{number}.xml").write_text(
                voc_of([(n, y, 90 - r, b, 90 - x) for n, x, y, r, b in own], (70, 90))
            )
    plain, turned = (
        json.loads(espalier("evaluate", boxes.folder, tmp_path / name, "--json"))
        for name in ("plain", "turned")
    )
    assert plain["map50"] == turned["map50"] > 0.2


def by_the_lines(run, ending, folder):
    """What the lines that come with an export give for picture.jpg."""
    usage = json.loads(espalier("export", run.folder, "-o", folder / f"m{ending}", "--force", "--json"))[
        "usage"
    ]
    subprocess.run(
        [sys.executable, "-c", f"{usage}\nimport numpy\nnumpy.save('result.npy', result)"],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    return np.load(folder / "result.npy")


SIZES = [(90, 70), (300, 220), (120, 30)]


@pytest.mark.parametrize(("ending", "size"), [*((".onnx", size) for size in SIZES), (".py", SIZES[1])])
def test_exports_give_our_masks_and_boxes(masks, boxes, ending, size, tmp_path):
    scene(2, size)[0].save(tmp_path / "picture.jpg", "PNG")
    espalier("predict", masks.folder, tmp_path / "picture.jpg", "-o", tmp_path / "out")
    ours = np.array(Image.open(tmp_path / "out/picture.png"))
    assert len(np.unique(ours)) > 1
    assert (by_the_lines(masks, ending, tmp_path) * 100 != ours).mean() < 1e-3
    rows = rows_of(espalier("predict", boxes.folder, tmp_path / "picture.jpg"))
    ours = [
        [
            *(float(row[key]) for key in ("left", "top", "right", "bottom", "score")),
            NAMES.index(row["prediction"]),
        ]
        for row in rows
    ]
    assert ours
    np.testing.assert_allclose(by_the_lines(boxes, ending, tmp_path), ours, atol=0.03)


def test_the_c_export_gives_what_pytorch_does(masks, boxes):
    for run in (masks, boxes):
        source = torch_source(run)
        pixels = torch.stack([source.read_picture(run.data / f"images/{number}.png") for number in range(3)])
        expected = source.load()(pixels).detach().numpy()
        assert expected.max() > 0.5
        assert_close(in_c(run, [pixels.numpy()]), expected)


def test_dim_bands_of_sixteen_bits_keep_their_levels(tmp_path):
    """Only the fifth band shows the objects, by far less than one level in 256."""
    for part in ("images", "masks"):
        (tmp_path / "set" / part).mkdir(parents=True)
    for number in range(30):
        mask = np.array(scene(number)[1]) > 0
        bands = np.random.default_rng(number).integers(1030, 1050, (5, *mask.shape)).astype(np.uint16)
        bands[4][mask] += 30
        tifffile.imwrite(
            tmp_path / f"set/images/{number}.tif", bands, photometric="minisblack", planarconfig="separate"
        )
        tifffile.imwrite(tmp_path / f"set/masks/{number}.tif", mask.astype(np.uint16))
    assert json.loads(espalier("evaluate", trained(tmp_path / "set").folder, "--json"))["dice"] > 0.97


def test_a_huge_picture_is_segmented_in_under_a_gigabyte(tmp_path):
    write_set(tmp_path / "set", "masks")
    run = trained(tmp_path / "set", "--set", "data.scale=0.5")
    picture, mask, _ = scene(2, (400, 400))
    Image.fromarray(np.tile(picture, (20, 20, 1))).save(tmp_path / "huge.bmp")
    # A child's peak starts at its parent's size, so a small program stands between.
    command = [
        ROOT / "build/bin/espalier-cli",
        "predict",
        run.folder,
        tmp_path / "huge.bmp",
        "-o",
        tmp_path / "out",
    ]
    watcher = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2][2])"
    output = subprocess.run([sys.executable, "-c", watcher, *command], check=True, capture_output=True).stdout
    assert int(output.split()[-1]) * 1024 < 1e9
    assert (np.array(Image.open(tmp_path / "out/huge.png")) == np.tile(mask, (20, 20))).mean() > 0.9
