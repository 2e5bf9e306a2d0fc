"""On tables with odd spellings, gaps, dates and large offsets, every way to get an answer gives the same."""

import csv
import ctypes
import io
import json
import math
import subprocess
import sys
from datetime import datetime, timedelta

import numpy as np
import onnxruntime
import pytest
from conftest import espalier, train, write_csv
from outside import torch_source

CITIES = ["New York", "São Paulo", "La Paz", "Den Haag"]
TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(string)": object}
START = datetime(2023, 5, 1)


def respelt(random, word):
    """As one of several people typed it."""
    ways = [str, str, str.lower, str.upper, str.swapcase, lambda text: text.replace(" ", "  ")]
    return ways[random.integers(len(ways))](word) + " " * random.choice([0, 0, 0, 1, 3])


def messy_table(seed):
    """(header, rows as in the file, rows as raw values, targets)"""
    random = np.random.default_rng(seed)
    offset, level = random.choice([0, 3e4, 1.7e9]), random.choice([0, 1.7e9])
    cells, values, targets = [], [], []
    for _ in range(random.integers(300, 900)):
        x, gas, city, paid = random.normal(), random.normal(), random.integers(4), random.integers(2)
        moment = START + timedelta(minutes=int(random.integers(60 * 24 * 40)))
        y = x + gas + city + paid + math.sin(2 * math.pi * moment.hour / 24) + 0.1 * random.normal()
        row = {
            "reading": None if random.random() < 0.05 else round(offset + 3 * x, 3),
            "gas": -999.9 if random.random() < 0.1 else round(gas, 2),
            "when": (moment - datetime(1970, 1, 1)) / timedelta(days=1),
            "city": "" if random.random() < 0.05 else respelt(random, CITIES[city]),
            "paid": [["no", "No"], ["yes", "YES"]][paid][random.integers(2)],
            "zip": random.choice(["02411", "06484", "10115"]),
        }
        row = dict(list(row.items())[: 3 if seed % 4 == 3 else None])
        targets.append(
            ["low", "high"][int(y > 2)]
            if seed % 2
            else level + 20 * math.exp(y)
            if seed == 2
            else level + 20 * y
        )
        values.append(row)
        written = {
            **row,
            "when": moment.isoformat(" "),
            "reading": "NA" if row["reading"] is None else row["reading"],
        }
        cells.append([*written.values(), targets[-1]])
    return [*values[0], "y"], cells, values, targets


def in_onnx(run, rows):
    session = onnxruntime.InferenceSession(run.exported(".onnx"))
    columns = {name: [math.nan if row[name] is None else row[name] for row in rows] for name in rows[0]}
    columns["input"] = list(zip(*columns.values(), strict=True))
    feeds = {
        port.name: np.array(columns[port.name], TYPES[port.type]).reshape(len(rows), -1)
        for port in session.get_inputs()
    }
    return session.run(None, feeds)[0]


def in_c(run, rows, outputs):
    source = run.exported(".c")
    flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["gcc", *flags, source, "-o", source.with_suffix(".so"), "-lm"], check=True)
    library = ctypes.CDLL(source.with_suffix(".so"))
    assert library.run_self_test() == 1

    class Input(ctypes.Structure):
        _fields_ = [
            (name, ctypes.c_int32 if isinstance(cell, str) else ctypes.c_double)
            for name, cell in rows[0].items()
        ]

    def member(name, cell):
        if isinstance(cell, str):
            return getattr(library, f"run_code_of_{name}")(cell.encode())
        return math.nan if cell is None else cell

    in_doubles = "double *output" in source.with_suffix(".h").read_text()
    found = np.zeros((len(rows), outputs), np.float64 if in_doubles else np.float32)
    for row, result in zip(rows, found, strict=True):
        library.run_predict(ctypes.byref(Input(*map(member, row, row.values()))), result.ctypes)
    return found


@pytest.mark.parametrize("seed", range(10))
def test_all_answers_agree(seed, tmp_path):
    header, cells, rows, targets = messy_table(seed)
    run = train(tmp_path, write_csv(tmp_path / "messy.csv", [header, *cells]))
    expected = run.predictions()
    source = torch_source(run)
    for found in (
        in_onnx(run, rows),
        source.load()(*source.encode(rows)).detach().numpy(),
        in_c(run, rows, expected.shape[1]),
    ):
        assert np.abs(found - expected).max() < 1e-3 * expected.std()

    answers = [
        row["prediction"] for row in csv.DictReader(io.StringIO(espalier("predict", run.folder, run.data)))
    ]
    score = json.loads(espalier("evaluate", run.folder, run.data, "--json"))
    if seed % 2:
        assert np.mean(np.array(answers) == targets) == pytest.approx(score["accuracy"])
    else:
        assert np.sqrt(np.mean((np.array(answers, float) - targets) ** 2)) == pytest.approx(
            score["rmse"], 1e-4
        )
    assert "real samples" in espalier("export", run.folder, "-o", tmp_path / "again.onnx")
    assert espalier("predict", tmp_path / "again.onnx", run.data) == espalier("predict", run.folder, run.data)


def test_a_forecast_with_gaps_agrees(tmp_path):
    levels = np.cumsum(np.random.default_rng(0).normal(size=200)).round(2) + 500
    rows = [{"level": None if index % 13 in (5, 6) else level} for index, level in enumerate(levels)]
    cells = [["NA" if row["level"] is None else row["level"]] for row in rows]
    run = train(tmp_path, write_csv(tmp_path / "walk.csv", [["level"], *cells]), "--window", 6)
    windows = [rows[start : start + 6] for start in range(194)]
    expected = run.predictions()[6:]
    source = torch_source(run)
    raw = np.array([[[row["level"]] for row in window] for window in windows], np.float32)
    in_runtime = onnxruntime.InferenceSession(run.exported(".onnx")).run(None, {"input": raw})[0]
    for found in (in_runtime, source.load()(*source.encode(windows)).detach().numpy()):
        assert np.abs(found - expected).max() < 1e-3


def test_files_of_different_exports_are_noticed(numbers, penguins, tmp_path):
    for run, name in ((numbers[0], "old"), (penguins, "new")):
        (tmp_path / name).mkdir()
        for ending in (".py", ".c"):
            espalier("export", run.folder, "-o", tmp_path / name / f"model{ending}")
    for companion in ("model.safetensors", "model.h"):
        (tmp_path / "old" / companion).replace(tmp_path / "new" / companion)
    for command in (["gcc", "-c", "model.c"], [sys.executable, "-c", "import model; model.load()"]):
        result = subprocess.run(command, cwd=tmp_path / "new", capture_output=True, text=True, check=False)
        assert result.returncode != 0
        assert "Export again" in result.stderr
