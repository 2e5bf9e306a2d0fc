"""Generated source and the lines on loading an export work as they stand, whatever things are named."""

import csv
import json
import subprocess
import sys
from html.parser import HTMLParser

import h5py
import numpy as np
import onnxruntime
import pytest
from conftest import Run, espalier, train, write_csv
from outside import assert_all_exports_agree, assert_close, in_c, torch_source
from PIL import Image
from safetensors import safe_open

ODD = ["=1+1", "<b>x", 'a"b', "*/", "a/b", "\\n??/", "é{0}"]


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """A table in which every column, category and class has an awkward name: (run, its rows)."""
    folder, random = tmp_path_factory.mktemp("secret-folder"), np.random.default_rng(0)
    rows = [
        [
            *random.normal(size=2).round(3) + place % 7,
            1.7e9 + 128 * place,
            *random.choice(ODD, 2),
            ODD[place % 7],
        ]
        for place in range(210)
    ]
    header = ["*/", "int", "a/b", "<b>x", 'a"b', "=1+1"]
    kinds = ["--set", "data.columns.a/b.role=input"]
    return train(folder, write_csv(folder / "secret-data.csv", [header, *rows]), *kinds), header, rows


def test_odd_names_in_source(odd):
    run, header, rows = odd
    source = torch_source(run)
    assert sorted(source.CLASSES) == sorted(ODD)
    arguments = source.encode([dict(zip(header, row, strict=True)) for row in rows])
    assert_close(source.load()(*arguments).detach(), run.predictions())
    columns = list(zip(*rows, strict=True))
    codes = [[source.CATEGORIES[header[place]][cell] for cell in columns[place]] for place in (3, 4)]
    assert_close(in_c(run, [*columns[:3], *codes]), run.predictions())
    assert b'\0a"b\0' in next(run.folder.parent.glob("*.so")).read_bytes()


def test_timestamps_keep_their_digits_in_onnx(odd):
    run, header, rows = odd
    feeds = {
        name: np.array(cells, object if isinstance(cells[0], str) else np.float32)[:, None]
        for name, *cells in list(zip(header, *rows, strict=True))[:5]
    }
    assert_close(onnxruntime.InferenceSession(run.exported(".onnx")).run(None, feeds)[0], run.predictions())


def test_the_report_keeps_text_as_text(odd):
    class Page(HTMLParser):
        tags, texts = set(), set()

        def handle_starttag(self, tag, attributes):
            self.tags.add(tag)

        def handle_data(self, data):
            self.texts.add(data)

    run, *_ = odd
    Page().feed(run.exported(".html").read_text())
    accuracy = json.loads(espalier("evaluate", run.folder, "--validation", "--json"))["accuracy"]
    assert {*ODD, f"{accuracy:.2%}"} < Page.texts
    assert "svg" in Page.tags
    assert not {"b", "script", "img", "link"} & Page.tags


@pytest.mark.parametrize("ending", [".onnx", ".safetensors", ".h5", ".py", ".c", ".html"])
def test_an_export_holds_the_user_s_metadata_and_no_path(odd, ending, tmp_path):
    run, *_ = odd
    result = espalier(
        "export", run.folder, "-o", tmp_path / f"m{ending}", "--metadata", "owner=Zed Quux", "--json"
    )
    files = [(tmp_path / name).read_bytes() for name in json.loads(result)["files"]]
    assert b"Zed Quux" in files[0]
    assert not any(b"secret" in content for content in files)


def output_of(usage, folder):
    return subprocess.run(
        [sys.executable, "-c", usage], cwd=folder, capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.parametrize("ending", [".onnx", ".safetensors", ".h5", ".py"])
def test_the_lines_for_loading_run(odd, ending, tmp_path):
    result = espalier("export", odd[0].folder, "-o", tmp_path / f"my model{ending}", "--json")
    assert output_of(json.loads(result)["usage"], tmp_path)


def test_a_jpeg_gets_the_workbench_s_class_by_those_lines(tmp_path):
    random, turned = np.random.default_rng(0), Image.Exif()
    turned[0x0112] = 6

    def picture(side):
        pixels = random.integers(0, 120, (90, 120, 3), dtype=np.uint8)
        pixels[{"top": np.s_[:30], "left": np.s_[:, :40], "right": np.s_[:, 80:]}[side]] += 120
        return Image.fromarray(pixels)

    for side in ("top", "left", "right"):
        (tmp_path / "data" / side).mkdir(parents=True)
        for number in range(40):
            picture(side).save(tmp_path / "data" / side / f"{number}.jpg")
    run = train(tmp_path, tmp_path / "data", "--set", "data.size=[12,16]")
    usage = json.loads(espalier("export", run.folder, "-o", tmp_path / "m.onnx", "--json"))["usage"]
    # A camera that was held on its side stores the left at the bottom, and the right at the top.
    for stored, seen, exif in (("left", "left", Image.Exif()), ("top", "right", turned)):
        picture(stored).save(tmp_path / "picture.jpg", exif=exif)
        (ours,) = csv.DictReader(espalier("predict", run.folder, tmp_path / "picture.jpg").splitlines())
        assert output_of(usage, tmp_path).splitlines()[0] == ours["prediction"] == seen
    source = torch_source(run)
    theirs = source.load()(source.read_picture(tmp_path / "picture.jpg")[None]).detach()
    np.testing.assert_allclose(theirs, run.predictions(tmp_path / "picture.jpg"), atol=1e-4)


def test_branches_and_shared_blocks(images):
    run, pixels = images
    assert_all_exports_agree(run, [pixels])


def test_a_forecast(tmp_path):
    level, days = np.sin(np.arange(200) / 5).round(4), ["mon", "tue", "wed"] * 70
    rows = [{"day": days[place], "level": level[place]} for place in range(200)]
    data = write_csv(tmp_path / "data.csv", [["day", "level"], *(row.values() for row in rows)])
    run = train(tmp_path, data, "--window", "4")
    windows, source = [rows[start : start + 4] for start in range(196)], torch_source(run)
    numbers, codes = source.encode(windows)
    assert_close(source.load()(numbers, codes).detach(), run.predictions()[4:])
    assert_close(
        in_c(run, [codes, [[row["level"] for row in window] for window in windows]]), run.predictions()[4:]
    )


def test_a_fixed_batch(numbers, tmp_path):
    run, x = numbers
    espalier("export", run.folder, "-o", tmp_path / "m.onnx", "--batch", "7")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    assert session.get_inputs()[0].shape == [7, 3]
    assert_close(session.run(None, {"input": x[:7]})[0], run.predictions()[:7])


@pytest.mark.parametrize(("precision", "kind"), [("f16", "half"), ("bf16", "bfloat16")])
def test_narrow_weights_are_rounded_as_pytorch_does(numbers, precision, kind, tmp_path):
    run, _ = numbers
    espalier("export", run.folder, "-o", tmp_path / "m.safetensors", "--precision", precision)
    with (
        safe_open(tmp_path / "m.safetensors", "pt") as narrow,
        safe_open(run.exported(".safetensors"), "pt") as wide,
    ):
        names = wide.keys()
        assert all(getattr(wide.get_tensor(name), kind)().equal(narrow.get_tensor(name)) for name in names)


@pytest.mark.parametrize("ending", [".onnx", ".safetensors", ".h5"])
def test_an_export_opens_again_as_the_same_model(odd, ending, tmp_path):
    run, *_ = odd
    espalier("import", run.exported(ending), "-o", tmp_path / "again")
    np.testing.assert_array_equal(Run(tmp_path / "again", run.data).predictions(), run.predictions())
    assert espalier("predict", run.exported(ending), run.data) == espalier("predict", run.folder, run.data)


def test_h5py_browses_the_export(odd):
    with h5py.File(odd[0].exported(".h5")) as file:
        assert sorted(json.loads(json.loads(file["metadata"][0])["classes"])) == sorted(ODD)
        assert file["weights/out.bias"].shape == (len(ODD),)
