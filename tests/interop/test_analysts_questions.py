"""Intervals, curves, shares, calibration and trees beside scikit-learn; and all outputs in every export."""

import ctypes
import io
import json
import re
import subprocess

import numpy as np
import onnxruntime
import pandas
import pytest
from conftest import Run, espalier
from outside import C_TYPES, torch_source
from sklearn import base, ensemble, inspection, metrics

COLUMNS = ["a", "b", "noise", "idle"]


def made_up(rows, seed):
    """An additive target, whose noise is ten times as large where the column `noise` is positive."""
    random = np.random.default_rng(seed)
    table = pandas.DataFrame(random.uniform(-2, 2, (rows, 4)).round(3), columns=COLUMNS)
    table["y"] = (
        3 * np.sin(2 * table.a) + table.b**2 + np.where(table.noise > 0, 1, 0.1) * random.normal(size=rows)
    )
    return table


def trained(folder, table, *options):
    table.to_csv(folder / "t.csv", index=False)
    espalier("new", folder / "t.csv", "-o", folder / "p.espalier", *options)
    espalier("train", folder / "p.espalier", "-o", folder / "run")
    return Run(folder / "run", folder / "t.csv")


def answers(run, table, command, *options):
    table.to_csv(path := run.folder.with_name("asked.csv"), index=False)
    return espalier(command, run.folder, *(["--rows"] if command == "explain" else []), path, *options)


def predicted(run, table, *options):
    return pandas.read_csv(io.StringIO(answers(run, table, "predict", *options)))


@pytest.fixture(scope="module")
def additive(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("additive"), made_up(8000, 0), "--set", "data.split.test=0")


@pytest.mark.parametrize("level", [0.9, 0.5])
def test_intervals_cover_the_quiet_and_the_noisy_part(additive, level):
    new = made_up(8000, 1)
    ends = predicted(additive, new, "--interval", level)
    covered, noisy = (ends.low <= new.y) & (new.y <= ends.high), new.noise > 0
    assert covered.mean() == pytest.approx(level, abs=0.02 if level == 0.9 else 0.04)
    assert [covered[noisy].mean(), covered[~noisy].mean()] == pytest.approx([level, level], abs=0.06)
    assert (ends.high - ends.low)[noisy].mean() > 4 * (ends.high - ends.low)[~noisy].mean()
    assert json.loads(answers(additive, new, "evaluate", "--interval", level, "--json"))[
        "coverage"
    ] == pytest.approx(covered.mean(), abs=1e-3)


def test_intervals_grow_with_a_price(tmp_path):
    def houses(rows, seed):
        random = np.random.default_rng(seed)
        table = pandas.DataFrame(random.uniform(-1, 1, (rows, 12)).round(3)).add_prefix("x")
        return table.assign(y=np.exp(table.x0 + table.x1 / 2) * (1 + 0.1 * random.normal(size=rows)))

    new = houses(4000, 1)
    ends = predicted(trained(tmp_path, houses(2000, 0)), new, "--interval", 0.9)
    covered = (ends.low <= new.y) & (new.y <= ends.high)
    assert list(covered.groupby(pandas.qcut(ends.prediction, 3)).mean()) == pytest.approx([0.9] * 3, abs=0.08)


def test_a_curve_is_the_partial_dependence(additive):
    class Wrapped(base.RegressorMixin, base.BaseEstimator):
        def fit(self):
            self.fitted_ = True
            return self

        def predict(self, rows):
            return predicted(additive, rows).prediction.to_numpy()

    rows = made_up(200, 2)[COLUMNS]
    curve = json.loads(answers(additive, rows, "explain", "--column", "a", "--json"))
    expected = inspection.partial_dependence(Wrapped().fit(), rows, ["a"], grid_resolution=30, kind="both")
    np.testing.assert_allclose(
        curve["values"], expected.get("grid_values", expected.get("values"))[0], atol=1e-5
    )
    (line,) = curve["curves"]
    np.testing.assert_allclose(line["mean"], expected["average"][0], atol=1e-4)
    np.testing.assert_allclose(
        [line["low"], line["high"]], np.percentile(expected["individual"][0], [10, 90], axis=0), atol=1e-4
    )


def test_shares_add_up_and_recover_the_terms(additive):
    rows = made_up(100, 3)
    shares = pandas.read_csv(io.StringIO(answers(additive, rows, "explain")))
    np.testing.assert_allclose(
        shares.base + shares.filter(like="share_").sum(axis=1),
        predicted(additive, rows).prediction,
        atol=1e-4,
    )
    for found, term in (
        (shares.share_a, 3 * np.sin(2 * rows.a)),
        (shares.share_b, rows.b**2 - 4 / 3),
        (shares.share_idle, 0 * rows.a),
    ):
        assert metrics.mean_squared_error(found, term) ** 0.5 < 0.2


def test_the_trees_are_as_good_as_scikit_learns(additive):
    table, new = made_up(8000, 0), made_up(8000, 1)
    theirs = (
        ensemble.HistGradientBoostingRegressor(random_state=0)
        .fit(table[COLUMNS], table.y)
        .predict(new[COLUMNS])
    )
    trees = json.loads(espalier("evaluate", additive.folder, "--validation", "--json"))["trees"]
    assert trees["rmse"] == pytest.approx(metrics.mean_squared_error(new.y, theirs) ** 0.5, rel=0.1)


def test_calibration_mends_smoothed_probabilities(tmp_path):
    def coin_tosses(rows, seed):
        table = made_up(rows, seed)
        chance = 1 / (1 + np.exp(-2 * table.a))
        return table.assign(y=np.random.default_rng(seed + 10).random(rows) < chance), chance

    run = trained(
        tmp_path, coin_tosses(4000, 0)[0], "--template", "mlp", "--set", "network.loss.smoothing=0.4"
    )
    new, chance = coin_tosses(2000, 1)
    assert np.abs(predicted(run, new).p_True - chance).mean() < 0.05


def all_outputs_in_c(run, members):
    source = run.exported(".c")
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-shared", "-fPIC"]
    subprocess.run(["gcc", *flags, source, "-o", source.with_suffix(".so"), "-lm"], check=True)
    header = source.with_suffix(".h").read_text()
    samples, outputs = (
        np.zeros(
            len(members[0]),
            np.dtype(
                [
                    (name, C_TYPES[kind], (int(length or 1),))
                    for kind, name, length in re.findall(
                        opening + r"(float|double|int32_t) (\w+)(?:\[(\d+)\])?;", header
                    )
                ],
                align=True,
            ),
        )
        for opening in ("\n    ", r"\*/ ")
    )
    for name, values in zip(samples.dtype.names, members, strict=True):
        samples[name][:, 0] = values
    predict_all = ctypes.CDLL(source.with_suffix(".so"))["run_predict_all"]
    for row in range(len(samples)):
        predict_all(*(ctypes.c_void_p(part[row:].ctypes.data) for part in (samples, outputs)))
    return outputs


@pytest.mark.parametrize("offset", [0, 1e9], ids=["floats", "doubles"])
def test_members_heads_and_intervals_in_every_export(tmp_path, offset):
    table = made_up(900, 0)
    table = table.assign(
        shop=[f"shop{row % 12}" for row in range(900)],
        big=np.where(table.a > 0, "yes", "no"),
        y=table.y + offset,
    )
    table.loc[::7, "b"] = np.nan
    run = trained(tmp_path, table, "--target", "big", "--target", "y", "--set", "training.epochs=5")
    assert json.loads((tmp_path / "p.espalier").read_text())["training"]["members"] > 1
    espalier("threshold", run.folder, "--costs", "1,3")
    rows = table[:20]
    own = predicted(run, rows, "--interval", 0.9)
    expected = {
        "probabilities": own[["p_big_no", "p_big_yes"]],
        "value_y": own[["prediction_y"]],
        "low_y": own[["low_y"]],
        "high_y": own[["high_y"]],
    }

    session = onnxruntime.InferenceSession(run.exported(".onnx"))
    feeds = {
        port.name: rows[[port.name]].to_numpy(object if port.name == "shop" else np.float32)
        for port in session.get_inputs()
    }
    in_onnx = dict(zip((port.name for port in session.get_outputs()), session.run(None, feeds), strict=True))
    assert list(in_onnx)[:2] == ["probabilities", "class_index"]
    source = torch_source(run)
    in_torch = source.load().outputs(*source.encode(rows.to_dict("records")))
    in_c = all_outputs_in_c(
        run, [*(rows[name] for name in COLUMNS), [source.CATEGORIES["shop"][cell] for cell in rows.shop]]
    )
    for name, values in expected.items():
        for found in (in_onnx[name], in_torch[name].detach(), in_c[name]):
            np.testing.assert_allclose(found, values, rtol=0, atol=1e-4)
    again = predicted(Run(run.folder.with_suffix(".onnx"), None), rows, "--interval", 0.9)
    pandas.testing.assert_frame_equal(again, own)


def test_labels_are_scored_as_scikit_learn_does(tmp_path):
    table = made_up(450, 0)
    labels = pandas.DataFrame(
        {"east": table.a + table.y > 1, "north": table.b > 1, "odd": table.idle * table.noise > 0}
    ).astype(int)
    table = pandas.concat([table[COLUMNS], labels], axis=1)
    run = trained(tmp_path, table, *(part for name in labels for part in ("--target", name)))
    chances = predicted(run, table).filter(like="p_")
    scores = json.loads(answers(run, table, "evaluate", "--json"))
    assert scores["f1"] == pytest.approx(
        metrics.f1_score(labels, chances > 0.5, average="samples", zero_division=1)
    )
    assert scores["roc_auc"] == pytest.approx(metrics.roc_auc_score(labels, chances), abs=1e-4)
    found = onnxruntime.InferenceSession(run.exported(".onnx")).run(
        None, {"input": table[COLUMNS].to_numpy(np.float32)}
    )
    np.testing.assert_allclose(found[0], chances, atol=1e-4)
    assert list(labels) == torch_source(run).LABELS
