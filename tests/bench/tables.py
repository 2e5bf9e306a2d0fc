"""Scores the defaults of `new` on tables, beside scikit-learn on the very same splits."""

import argparse
import statistics
import tempfile
import warnings
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas
from command_line import espalier
from sklearn import compose, datasets, ensemble, impute, linear_model, neural_network, pipeline, preprocessing

PEERS = ("Linear", "MLP", "Boosted trees")


def peer(name: str, classifies: bool) -> Any:
    """With scikit-learn's defaults, but for time enough to converge."""
    if name == "Linear":
        return linear_model.LogisticRegression(max_iter=2000) if classifies else linear_model.RidgeCV()
    if name == "MLP":
        if classifies:
            return neural_network.MLPClassifier(max_iter=500, random_state=0)
        network = neural_network.MLPRegressor(max_iter=500, random_state=0)
        return compose.TransformedTargetRegressor(network, transformer=preprocessing.StandardScaler())
    trees = ensemble.HistGradientBoostingClassifier if classifies else ensemble.HistGradientBoostingRegressor
    return trees(random_state=0)


def peer_score(name: str, table: Any, run: Path, classifies: bool) -> float:
    with h5py.File(run / "last.h5") as file:
        training, test = (file[f"split/{part}"][:] for part in ("training", "test"))
    inputs, target = table.iloc[:, :-1], table.iloc[:, -1]
    scaled = pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler())
    one_hot = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    numbers = list(inputs.select_dtypes("number"))
    encoder = compose.make_column_transformer(
        ("passthrough" if name == "Boosted trees" else scaled, numbers), remainder=one_hot
    )
    model = pipeline.make_pipeline(encoder, peer(name, classifies))
    predicted = model.fit(inputs.iloc[training], target.iloc[training]).predict(inputs.iloc[test])
    truth = target.iloc[test].to_numpy()
    return float(np.mean(predicted == truth) if classifies else np.sqrt(np.mean((predicted - truth) ** 2)))


def compare(path: Path, seeds: int, folder: Path) -> str:
    table = pandas.read_csv(path, sep=None, engine="python")
    project = folder / f"{path.stem}.espalier"
    classifies = espalier("new", path, "-o", project)["task"] == "classification"
    rounds, seconds = [], []
    for seed in range(1, seeds + 1):
        run = folder / f"{path.stem}-{seed}"
        seconds.append(espalier("train", project, "-o", run, "--set", f"data.split.seed={seed}")["seconds"])
        ours = espalier("evaluate", run)["accuracy" if classifies else "rmse"]
        rounds.append([ours, *(peer_score(name, table, run, classifies) for name in PEERS)])
    means = [statistics.mean(scores) for scores in zip(*rounds, strict=True)]
    cells = [f"{mean:.1%}" if classifies else f"{mean:.5g}" for mean in means]
    figure = "accuracy" if classifies else "RMSE"
    return (
        f"| {path.stem} | {len(table):,} | {figure} | {' | '.join(cells)} | {statistics.mean(seconds):.1f} |"
    )


def bundled(folder: Path) -> list[Path]:
    paths = []
    for name in ("breast_cancer", "diabetes", "digits"):
        paths.append(folder / f"{name}.csv")
        getattr(datasets, f"load_{name}")(as_frame=True).frame.to_csv(paths[-1], index=False)
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", type=Path, help="more CSV files, each with its target last")
    parser.add_argument("--seeds", type=int, default=3, help="the mean over this many splits is shown")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"| Table | Rows | Figure | Espalier | {' | '.join(PEERS)} | Training, s |\n{'|---' * 8}|")
    with tempfile.TemporaryDirectory() as scratch:
        for path in [*bundled(Path(scratch)), *arguments.tables]:
            print(compare(path, arguments.seeds, Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
