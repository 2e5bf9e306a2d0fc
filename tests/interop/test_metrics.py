"""What `evaluate` reports, judged by scikit-learn on the same predictions and the same split."""

import csv
import json
from types import SimpleNamespace

import h5py
import numpy as np
import onnxruntime
import pytest
import safetensors
from conftest import espalier, write_csv
from scipy import stats
from sklearn import datasets, inspection, linear_model, metrics, pipeline, preprocessing


class Scored:
    """A run with default settings on a table of `x` and `y`, and its report on the test set."""

    def __init__(self, folder, x, y, *options):
        self.x, self.y = x, y
        targets = [f"y{place}" for place in range(y.reshape(len(y), -1).shape[1])]
        header = [*(f"x{place}" for place in range(x.shape[1])), *targets]
        data = write_csv(folder / "data.csv", [header, *np.column_stack([x, y]).tolist()])
        project, run = folder / "p.espalier", folder / "run"
        espalier("new", data, "-o", project, *(f"--target={name}" for name in targets), *options)
        espalier("train", project, "-o", run)
        espalier("predict", run, data, "-o", folder / "p.npy")
        with h5py.File(run / "best.h5") as file:
            self.training, self.validation, self.test = (
                file[f"split/{part}"][:] for part in ("training", "validation", "test")
            )
        self.truth, self.predicted = y[self.test], np.load(folder / "p.npy")[self.test]
        self.report = json.loads(espalier("evaluate", run, "--json"))

    def predicted_by(self, model):
        scaled = pipeline.make_pipeline(preprocessing.StandardScaler(), model)
        return scaled.fit(self.x[self.training], self.y[self.training]).predict(self.x[self.test])


PLAIN = ("--set", "data.scaling=standard", "--set", "data.bins=0")


def close(ours, theirs, within=1e-5):
    np.testing.assert_allclose(ours, theirs, rtol=within, atol=within / 10)


# The network leads by five points on the smaller set too, but its rare class has only 52 test samples.
@pytest.mark.parametrize(("samples", "finding"), [(3000, "no_better_than_linear"), (9000, "better")])
def test_classes(tmp_path, samples, finding):
    x, y = datasets.make_classification(
        samples, 8, n_informative=5, n_classes=3, weights=[0.75, 0.15], flip_y=0.1, random_state=0
    )
    run = Scored(tmp_path, x, y, *PLAIN)
    report, truth, chosen = run.report, run.truth, run.predicted.argmax(axis=1)
    assert report["confusion"] == metrics.confusion_matrix(truth, chosen).tolist()
    close(report["balanced_accuracy"], metrics.balanced_accuracy_score(truth, chosen))
    right = stats.binomtest(int((truth == chosen).sum()), len(truth))
    close(report["interval"], right.proportion_ci(method="wilson"))
    for label, ours in enumerate(report["classes"]):
        close(ours["precision"], metrics.precision_score(truth == label, chosen == label))
        close(ours["recall"], metrics.recall_score(truth == label, chosen == label))
        close(ours["roc_auc"], metrics.roc_auc_score(truth == label, run.predicted[:, label]), 1e-4)
        close(
            ours["average_precision"],
            metrics.average_precision_score(truth == label, run.predicted[:, label]),
            1e-4,
        )
    close(report["constant"]["accuracy"], np.mean(truth == 0))
    close(
        report["linear"]["accuracy"],
        np.mean(truth == run.predicted_by(linear_model.LogisticRegression())),
        0.02,
    )
    assert report["verdict"]["rare_classes"]
    assert report["verdict"]["finding"] == finding


def test_two_targets_far_from_zero(tmp_path):
    x, y = datasets.make_regression(1500, 6, n_targets=2, noise=60, random_state=0)
    run = Scored(tmp_path, x, y + [5000, -300], *PLAIN)

    def rmse(predicted):
        return np.sqrt(metrics.mean_squared_error(run.truth, predicted))

    report = run.report
    close(report["rmse"], rmse(run.predicted))
    close(report["mae"], metrics.mean_absolute_error(run.truth, run.predicted))
    close(report["r2"], metrics.r2_score(run.truth, run.predicted))
    close(report["constant"]["rmse"], rmse(run.truth * 0 + run.y[run.training].mean(axis=0)))
    close(report["linear"]["rmse"], rmse(run.predicted_by(linear_model.Ridge())), 0.01)
    squares = ((run.truth - run.predicted) ** 2).mean(axis=1)
    resampled = stats.bootstrap([squares], np.mean, random_state=0).confidence_interval
    close(report["interval"], np.sqrt(resampled), 0.01)
    assert report["verdict"]["finding"] == "no_better_than_linear"
    assert not report["verdict"]["overfits"]


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("template", ["mlp", "tabular"])
def test_shuffled_labels_are_no_better_than_the_baseline(tmp_path, task, template):
    x, y = datasets.load_digits(return_X_y=True)
    run = Scored(tmp_path, x, np.random.default_rng(0).permutation(y), "--task", task, "--template", template)
    assert run.report["verdict"]["finding"] == "no_better_than_constant"
    # Either may be ahead by chance, and the words must say which.
    name, sign = ("accuracy", 1) if task == "classification" else ("rmse", -1)
    is_ahead = sign * (run.report[name] - run.report["constant"][name]) > 1e-6
    opening = "Not clearly better" if is_ahead else "No better"
    assert run.report["verdict"]["text"].startswith(f"{opening} than the baseline")


def test_learning_noise_by_heart_is_called_overfitting(tmp_path):
    x, y = datasets.make_classification(600, 40, flip_y=0.4, random_state=0)
    Scored(tmp_path, x, y, "--set", "training.patience=0", "--set", "training.l1=0")
    last = json.loads(
        espalier("evaluate", tmp_path / "run", "--checkpoint", "last", "--validation", "--json")
    )
    assert last["verdict"]["overfits"]
    assert last["training"]["accuracy"] > last["accuracy"] + 0.2


def test_a_threshold_is_the_best_on_validation_and_all_outputs_follow_it(tmp_path):
    x, y = datasets.make_classification(3000, 6, weights=[0.9], class_sep=0.6, random_state=0)
    run, folder = Scored(tmp_path, x, y), tmp_path / "run"
    chances = np.load(tmp_path / "p.npy")[:, 1]
    threshold = json.loads(espalier("threshold", folder, "--json"))["threshold"]
    chosen = chances > threshold
    false_rates, recalls, _ = metrics.roc_curve(y[run.validation], chances[run.validation])
    close(
        metrics.balanced_accuracy_score(y[run.validation], chosen[run.validation]),
        max(recalls + 1 - false_rates) / 2,
    )
    assert (chosen != (chances > 0.5)).any()
    report = json.loads(espalier("evaluate", folder, "--json"))
    assert report["confusion"] == metrics.confusion_matrix(run.truth, chosen[run.test]).tolist()
    close(report["accuracy"], np.mean(run.truth == chosen[run.test]))
    rows = csv.DictReader(espalier("predict", folder, tmp_path / "data.csv").splitlines())
    assert [float(row["prediction"]) for row in rows] == chosen.tolist()
    espalier("export", folder, "-o", tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    assert session.run(["class_index"], {"input": x.astype(np.float32)})[0][:, 0].tolist() == chosen.tolist()
    espalier("export", folder, "-o", tmp_path / "m.safetensors")
    with safetensors.safe_open(tmp_path / "m.safetensors", "np") as file:
        assert float(file.metadata()["threshold"]) == threshold


def test_a_threshold_does_not_make_a_linear_problem_look_otherwise(tmp_path):
    random = np.random.default_rng(3)
    x = random.normal(size=(4000, 5))
    Scored(tmp_path, x, (x[:, 0] + x[:, 1] + random.normal(size=4000) > 2.5).astype(int))
    espalier("threshold", tmp_path / "run")
    report = json.loads(espalier("evaluate", tmp_path / "run", "--json"))
    assert report["linear"]["balanced_accuracy"] > 0.8
    assert report["verdict"]["finding"] == "no_better_than_linear"


def test_importance_is_that_of_scikit_learn(tmp_path):
    x, y = datasets.make_regression(6000, 5, n_informative=3, noise=10, random_state=0)
    run = Scored(tmp_path, x, y, *PLAIN)
    espalier("export", tmp_path / "run", "-o", tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    exported = SimpleNamespace(
        fit=None, predict=lambda rows: session.run(None, {"input": rows.astype(np.float32)})[0]
    )
    theirs = inspection.permutation_importance(
        exported,
        x[run.validation],
        y[run.validation],
        scoring="neg_root_mean_squared_error",
        n_repeats=20,
        random_state=0,
    ).importances_mean
    ours = {
        column["name"]: column["importance"]
        for column in json.loads(espalier("explain", tmp_path / "run", "--json"))["columns"]
    }
    np.testing.assert_allclose([ours[f"x{place}"] for place in range(5)], theirs, rtol=0.05, atol=0.2)
