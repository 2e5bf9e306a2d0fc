"""Files that other programs write are read as those programs read them."""

import csv
import datetime
import json

import h5py
import numpy as np
import onnxruntime
import openpyxl
import pandas
import pytest
from conftest import ROOT, espalier, train, write_csv
from PIL import Image, ImageOps


def fed(run, data, tmp_path):
    """What the run's input layer gives for each sample of some data."""
    espalier("predict", run.folder, data, "--layer", "x", "-o", tmp_path / "fed.npy", "--force")
    return np.load(tmp_path / "fed.npy")


@pytest.fixture(scope="module")
def orders():
    random = np.random.default_rng(0)
    count = 900
    table = pandas.DataFrame(
        {
            "day": pandas.Timestamp("2021-01-01") + pandas.to_timedelta(np.arange(count), "D"),
            "weight": np.where(random.random(count) < 0.1, np.nan, random.lognormal(size=count).round(3)),
            "gift": random.random(count) < 0.3,
            "town": random.choice(["Zürich", "Saint-Étienne", "a, b"], count),
        }
    )
    table["cost"] = (table.weight.fillna(1) + table.gift + table.day.dt.weekday).round(3)
    return table


@pytest.fixture(scope="module")
def orders_run(orders, tmp_path_factory):
    folder = tmp_path_factory.mktemp("orders")
    orders.to_csv(folder / "orders.csv", index=False)
    return train(folder, folder / "orders.csv")


def test_tables_that_pandas_writes(orders, orders_run, tmp_path):
    expected = orders_run.predictions()
    with pandas.ExcelWriter(tmp_path / "orders.xlsx") as book:
        pandas.DataFrame({"About": ["Orders"]}).to_excel(book, sheet_name="Notes")
        orders.to_excel(book, sheet_name="Orders", startrow=2, startcol=1)
    orders.to_csv(tmp_path / "german.csv.gz", sep=";", decimal=",", date_format="%d.%m.%Y", na_rep="#N/A")
    orders.to_csv(tmp_path / "blanks.txt", sep=" ", index=False, date_format="%m/%d/%Y", na_rep="NA")
    orders.to_csv(tmp_path / "unicode.txt", sep="\t", index=False, encoding="utf-16", float_format="%.18e")
    for name in ("orders.xlsx", "german.csv.gz", "blanks.txt", "unicode.txt"):
        np.testing.assert_array_equal(orders_run.predictions(tmp_path / name), expected, name)


def test_a_workbook_of_openpyxl_with_merged_cells(tmp_path):
    book = openpyxl.Workbook()
    for row in [["when", "y"], *([datetime.date(2024, 1, day), day % 2] for day in range(1, 30))]:
        book.active.append(row)
    book.active.merge_cells("B3:B4")
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(AssertionError, match="B3:B4 are merged"):
        espalier("new", tmp_path / "book.xlsx", "-o", tmp_path / "p.espalier")


def test_onnx_with_dates_gaps_and_bins(orders, orders_run):
    feeds = {
        "day": (orders.day - pandas.Timestamp("1970-01-01")).dt.days.to_numpy(np.float32),
        "weight": orders.weight.to_numpy(np.float32),
        "gift": orders.gift.astype(str).to_numpy(object),
        "town": orders.town.to_numpy(object),
    }
    model = onnxruntime.InferenceSession(orders_run.exported(".onnx"))
    assert all(name in orders_run.exported(".onnx").read_bytes() for name in (b"Asinh", b"Sin"))
    (value,) = model.run(["value"], {name: values[:, None] for name, values in feeds.items()})
    np.testing.assert_allclose(value, orders_run.predictions(), rtol=0, atol=1e-4)


def test_onnx_of_a_forecast_with_two_targets(tmp_path):
    steps = np.arange(300)
    series = np.column_stack([np.sin(steps / 3), np.cos(steps / 5) * 4]).round(4).astype(np.float32)
    shifts = np.array(["day", "night"], object)[steps % 2]
    data = write_csv(tmp_path / "s.csv", [["a", "b", "shift"], *zip(*series.T, shifts, strict=True)])
    run = train(tmp_path, data, "--window", 6, "--target", "a", "--target", "b")
    expected = run.predictions()
    assert np.isnan(expected[:6]).all() and expected[6:].std(axis=0).min() > 0.1
    windows = steps[:-6, None, None] + np.arange(6)[:, None]
    model = onnxruntime.InferenceSession(run.exported(".onnx"))
    (value,) = model.run(
        ["value"], {"a": series[windows, 0], "b": series[windows, 1], "shift": shifts[windows]}
    )
    np.testing.assert_allclose(value, expected[6:], rtol=0, atol=1e-4)
    header = next(csv.reader(espalier("predict", run.folder, data).splitlines()))
    assert header == ["prediction_a", "prediction_b", "problem"]


@pytest.fixture(scope="module")
def signals(tmp_path_factory):
    """A run on unscaled signals with their channels last: (run, its inputs)."""
    folder = tmp_path_factory.mktemp("signals")
    x = np.random.default_rng(0).integers(0, 100, (60, 20, 3))
    np.savez_compressed(folder / "signals.npz", x=x, y=np.array(["low", "high"])[np.arange(60) % 2])
    return train(folder, folder / "signals.npz", "--set", "data.scaling=none"), x


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(
    "kind", ["i1", "u1", "<i2", ">u2", ">i4", "<u4", ">i8", "<u8", "<f2", ">f2", ">f4", ">f8"]
)
def test_arrays_of_any_type(signals, kind, order, tmp_path):
    run, x = signals
    stored = x.astype(kind, order=order)
    np.save(tmp_path / "x.npy", stored)
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.create_dataset("group/x", data=stored, compression="gzip", shuffle=True, fletcher32=True)
    for name in ("x.npy", "x.h5"):
        np.testing.assert_array_equal(fed(run, tmp_path / name, tmp_path), x.transpose(0, 2, 1))


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (np.array([True, False]), ["0", "1"]),
        (np.array([b"cat", b"dog"]), ["cat", "dog"]),
        (np.array(["chat", "bête"], h5py.string_dtype()), ["bête", "chat"]),
        (np.array([b"cat   ", b"dog   "]), ["cat", "dog"]),
        (np.array([-7, 300], h5py.enum_dtype({"cat": -7, "dog": 300}, ">i2")), ["cat", "dog"]),
        (np.eye(2), ["0", "1"]),
    ],
)
def test_hdf5_labels(labels, classes, tmp_path):
    with h5py.File(tmp_path / "data.h5", "w") as file:
        file["images"] = np.random.default_rng(0).integers(0, 256, (40, 6, 6), np.uint8)
        file["labels"] = labels[np.arange(40) % 2]
    espalier("new", tmp_path / "data.h5", "-o", tmp_path / "p.espalier")
    checked = json.loads(espalier("check", tmp_path / "p.espalier", "--json"))
    assert checked["data"]["classes"] == classes and checked["layers"][0]["shape"] == [1, 6, 6]


def test_booleans_are_zeros_and_ones(tmp_path):
    masks = np.random.default_rng(0).random((40, 6, 8)) < 0.4
    np.savez(tmp_path / "masks.npz", x=masks, y=np.arange(40) % 2)
    np.save(tmp_path / "floats.npy", masks.astype(np.float32))
    with h5py.File(tmp_path / "masks.h5", "w") as file:
        file["x"] = masks
    run = train(tmp_path, tmp_path / "masks.npz", "--set", "data.scaling=none")
    for name in ("masks.npz", "floats.npy", "masks.h5"):
        np.testing.assert_array_equal(fed(run, tmp_path / name, tmp_path)[:, 0], masks)


@pytest.mark.parametrize("newer", ["x", "y"])
def test_hdf5_of_a_newer_format_is_read_or_named(newer, tmp_path):
    with h5py.File(tmp_path / "data.h5", "w", libver="latest") as file:
        for name, values in {"x": np.random.default_rng(0).random((40, 3)), "y": np.arange(40) % 2}.items():
            file.create_dataset(name, data=values, compression="gzip" if name == newer else None)
    try:
        espalier("new", tmp_path / "data.h5", "-o", tmp_path / "p.espalier")
    except AssertionError as error:
        assert f'the array "{newer}"' in str(error) and "libver" in str(error)
    else:
        data = json.loads((tmp_path / "p.espalier").read_text())["data"]
        assert (data["input"], data["target"]) == ("x", "y")


def test_hdf5_links_within_the_file_are_followed(tmp_path):
    with h5py.File(tmp_path / "data.h5", "w") as file:
        file["x"] = np.random.default_rng(0).random((40, 3))
        file["raw/kinds"] = np.arange(40) % 2
        file["raw/times"] = np.arange(40)
        file["y"] = h5py.SoftLink("/raw/kinds")
    espalier("new", tmp_path / "data.h5", "-o", tmp_path / "p.espalier")
    assert json.loads((tmp_path / "p.espalier").read_text())["data"]["target"] == "y"


@pytest.mark.parametrize("groups", [["model_weights"], ["layers", "vars"]])
def test_a_keras_model_is_no_data(groups, tmp_path):
    with h5py.File(tmp_path / "model.h5", "w") as file:
        file[f"{groups[0]}/dense/kernel"] = np.ones((40, 3))
        file.require_group(groups[-1])
    with pytest.raises(AssertionError, match="Keras model.*ONNX"):
        espalier("new", tmp_path / "model.h5", "-o", tmp_path / "p.espalier")


@pytest.mark.parametrize("trick", ["link", "storage", "virtual", "plugin", "unwritten", "huge"])
def test_hdf5_reaches_nothing_outside_itself(trick, tmp_path):
    with h5py.File(tmp_path / "secret.h5", "w") as file:
        file["x"] = np.ones((40, 3))
    with h5py.File(tmp_path / "data.h5", "w") as file:
        file["y"] = np.arange(40) % 2
        if trick == "link":
            file["x"] = h5py.ExternalLink(tmp_path / "secret.h5", "x")
        elif trick == "storage":
            file.create_dataset("x", (40, 3), "u1", external=[(ROOT / "LICENSE", 0, 120)])
        elif trick == "virtual":
            layout = h5py.VirtualLayout((40, 3), float)
            layout[:] = h5py.VirtualSource(tmp_path / "secret.h5", "x", (40, 3))
            file.create_virtual_dataset("x", layout)
        elif trick == "plugin":
            file.create_dataset("x", data=np.ones((40, 3)), compression="lzf")
        else:
            file.create_dataset("x", (40, 3 if trick == "unwritten" else 10**10), float, chunks=(1, 3))
    reason = {"unwritten": "nothing was ever written", "huge": "limit is 64 GB"}
    with pytest.raises(AssertionError, match=reason.get(trick, "lies in other files")):
        espalier("new", tmp_path / "data.h5", "--input", "x", "-o", tmp_path / "p.espalier")


def test_pictures_are_resized_as_pillow_does(tmp_path):
    random = np.random.default_rng(0)
    endings = {"png": {}, "jpg": {"quality": 95}, "tiff": {}, "bmp": {}, "webp": {"lossless": True}}
    for number in range(30):
        size = [(13, 9), (40, 64), (1201, 903), (1200, 904)][number % 4]
        picture = Image.fromarray(random.integers(0, 256, (7, 7, 3), np.uint8)).resize(size, Image.BICUBIC)
        ending = list(endings)[number % 5]
        exif = Image.Exif()
        exif[0x0112] = number % 8 + 1
        path = tmp_path / "set" / "ab"[number % 3 % 2] / f"{number:02}.{ending}"
        path.parent.mkdir(parents=True, exist_ok=True)
        picture.save(path, **endings[ending], **({"exif": exif} if ending == "jpg" else {}))
    run = train(tmp_path, tmp_path / "set", "--set", "data.size=[20,24]", "--set", "data.scaling=none")
    pictures = [ImageOps.exif_transpose(Image.open(path)) for path in sorted(run.data.glob("*/*"))]
    resized = [np.asarray(picture.resize((24, 20), Image.BILINEAR)) for picture in pictures]
    pixels = fed(run, run.data, tmp_path)
    # Pillow rounds to 8 bits after each axis.
    np.testing.assert_allclose(pixels * 255, np.stack(resized).transpose(0, 3, 1, 2), rtol=0, atol=2)
    model = onnxruntime.InferenceSession(run.exported(".onnx"))
    np.testing.assert_allclose(model.run(None, {"input": pixels})[0], run.predictions(), rtol=0, atol=1e-4)
    assert "20 rows and 24 columns" in model.get_modelmeta().custom_metadata_map["resize"]
