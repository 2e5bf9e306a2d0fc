"""Forecasts, recordings and anomalies give our answers in ONNX Runtime, as PyTorch source and as C."""

import csv
import json

import numpy as np
import onnxruntime
import pytest
import torch
from conftest import espalier, train, write_csv
from outside import assert_close, in_c, torch_source
from sklearn.metrics import f1_score, roc_auc_score

RANDOM = np.random.default_rng(0)
MOST_STEPS = 40


def printed(*arguments):
    return list(csv.DictReader(espalier(*arguments).splitlines()))


def numbers_in(rows, *names):
    return np.array([[float(row[name] or "nan") for name in names] for row in rows])


def test_a_forecast_with_a_plan(tmp_path):
    days, offers = np.arange(18000, 18305), RANDOM.integers(0, 2, 305)
    sales = (5 + np.sin(days * 2 * np.pi / 7) + offers + RANDOM.normal(0, 0.1, 305)).round(3)
    sales[[290, 300, 301, 302, 303, 304]] = np.nan
    rows = zip(days.astype("datetime64[D]"), offers, sales, strict=True)
    data = write_csv(tmp_path / "sales.csv", [["day", "offer", "sales"], *rows])
    run = train(tmp_path, data, "--target", "sales", "--horizon", 5, "--window", 15)
    expected = numbers_in(printed("forecast", run.folder), "prediction", "low", "high").T
    columns = {"sales": sales[-20:], "day": days[-20:], "offer": offers[-20:]}
    window = np.column_stack(list(columns.values()))[None]

    session = onnxruntime.InferenceSession(run.exported(".onnx"))
    assert_close(session.run(["value", "low", "high"], {"input": window.astype(np.float32)}), expected)
    assert_close(in_c(run, window.transpose(2, 0, 1)), expected[0])
    source = torch_source(run)
    cells = [
        {name: None if np.isnan(part[row]) else part[row] for name, part in columns.items()}
        for row in range(20)
    ]
    assert_close(source.load()(*source.encode([cells])).detach(), expected[0])
    # Whatever stands for the target in the steps ahead is not read.
    window[0, -5:, 0] = 1000
    assert_close(session.run(["value"], {"input": window.astype(np.float32)}), expected[0])


def write_recordings(path, recordings):
    rows = [
        [f"r{take}", *step, "ab"[take % 2]]
        for take, steps in enumerate(recordings)
        for step in steps.tolist()
    ]
    return write_csv(path, [["take", "x", "y", "z", "move"], *rows])


def recording(steps, kind):
    return (RANDOM.normal(3, 1, (steps, 3)) + kind * np.sin(np.arange(steps))[:, None]).astype(np.float32)


@pytest.mark.parametrize(
    "options",
    [["--template", name] for name in ("residual_1d", "recurrent", "transformer")] + [["--task", "anomaly"]],
    ids=lambda options: options[1],
)
def test_recordings_of_every_length(options, tmp_path):
    data = write_recordings(tmp_path / "a.csv", [recording(10 + take % 17, take % 2) for take in range(60)])
    run = train(tmp_path, data, "--recording", "take", "--set", f"data.length={MOST_STEPS}", *options)
    others = [recording(steps, steps % 2) for steps in range(1, MOST_STEPS + 1)]
    expected = run.predictions(write_recordings(tmp_path / "b.csv", others))
    assert expected.std(axis=0).min() > 1e-3

    session = onnxruntime.InferenceSession(run.exported(".onnx"))
    for steps, answer in zip(others, expected, strict=True):
        assert_close(session.run(None, {"input": steps[None], "length": [[len(steps)]]})[0], answer)
    padded, lengths = (
        np.full((MOST_STEPS, MOST_STEPS, 3), 99, np.float32),
        np.arange(1, MOST_STEPS + 1)[:, None],
    )
    for row, steps in enumerate(others):
        padded[row, : len(steps)] = steps
    assert_close(session.run(None, {"input": padded, "length": lengths})[0], expected)
    assert_close(in_c(run, [padded, lengths]), expected)
    assert_close(
        torch_source(run).load()(torch.from_numpy(padded), torch.from_numpy(lengths)).detach(), expected
    )
    with pytest.raises(Exception, match="ConstantOfShape"):
        session.run(None, {"input": recording(MOST_STEPS + 1, 0)[None], "length": [[MOST_STEPS + 1]]})


@pytest.mark.parametrize("window", [0, 6])
def test_anomalies(window, tmp_path):
    common = np.sin(np.arange(900) / 9)
    x = (np.column_stack([common, 2 * common, -common]) + RANDOM.normal(0, 0.1, (900, 3))).astype(np.float32)
    faults = (np.arange(900) > 700) & (RANDOM.random(900) < 0.15)
    x[faults, 1] += RANDOM.normal(0, 1, faults.sum())
    rows = [[*cells, int(fault)] for cells, fault in zip(x.tolist(), faults, strict=True)]
    data = write_csv(tmp_path / "normal.csv", [[*"abc", "fault"], *rows[:700]])
    later = write_csv(tmp_path / "later.csv", [[*"abc", "fault"], *rows[700:]])
    run = train(tmp_path, data, "--task", "anomaly", "--target", "fault", "--window", window)
    first = max(window - 1, 0)
    answers = printed("predict", run.folder, later)[first:]
    scores, flags = (
        numbers_in(answers, "score"),
        np.array([row["prediction"] == "anomaly" for row in answers]),
    )
    assert 0 < flags.mean() < 1

    x = x[700:]
    inputs = np.stack([x[start : start + window] for start in range(200 - first)]) if window else x
    score, flag = onnxruntime.InferenceSession(run.exported(".onnx")).run(
        ["score", "anomaly"], {"input": inputs}
    )
    np.testing.assert_allclose(score, scores, rtol=1e-4, atol=1e-4)
    np.testing.assert_array_equal(flag[:, 0], flags)
    np.testing.assert_allclose(in_c(run, np.moveaxis(inputs, -1, 0)), scores, rtol=1e-4, atol=1e-4)

    figures, truth = json.loads(espalier("evaluate", run.folder, later, "--json")), faults[700 + first :]
    assert figures["roc_auc"] == pytest.approx(roc_auc_score(truth, scores), abs=1e-4)
    assert figures["f1"] == pytest.approx(f1_score(truth, flags), abs=1e-4)
