"""Scores the defaults of `new` on tables, beside CatBoost's defaults on the same rows."""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

import catboost
import numpy as np
import pandas
from command_line import espalier, print_heading, print_row

# Added to each share of mistakes, so that a few rows of an easy table do not decide the score.
FLOOR = 0.005


def processor_seconds() -> float:
    return sum(os.times()[:4])


def catboost_error(training: Path, test: Path, classifies: bool) -> float:
    known, new = pandas.read_csv(training), pandas.read_csv(test)
    words = list(known.iloc[:, :-1].select_dtypes(exclude="number"))
    for table in (known, new):
        table[words] = table[words].fillna("").astype(str)
    kind = catboost.CatBoostClassifier if classifies else catboost.CatBoostRegressor
    model = kind(verbose=False, allow_writing_files=False, cat_features=words)
    predicted = np.ravel(model.fit(known.iloc[:, :-1], known.iloc[:, -1]).predict(new.iloc[:, :-1]))
    truth = new.iloc[:, -1].to_numpy()
    return float(np.mean(predicted != truth) if classifies else np.sqrt(np.mean((predicted - truth) ** 2)))


def compare(training: Path, coded: list[str], folder: Path) -> tuple[float, float, float]:
    """The ratio of the errors, and the processor seconds of each."""
    name = training.name.split("-train")[0]
    test, project = training.with_name(training.name.replace("-train", "-test")), folder / f"{name}.espalier"
    start = processor_seconds()
    options = ["--set", "data.split.test=0", *(["--task", "classification"] if name in coded else [])]
    classifies = espalier("new", training, "-o", project, *options)["task"] == "classification"
    espalier("train", project, "-o", folder / name)
    scores = espalier("evaluate", folder / name, test)
    between = processor_seconds()
    ours = 1 - scores["accuracy"] if classifies else scores["rmse"]
    theirs = catboost_error(training, test, classifies)
    ratio = (ours + FLOOR) / (theirs + FLOOR) if classifies else ours / theirs
    seconds = between - start, processor_seconds() - between
    errors = (f"{error:.2%}" if classifies else f"{error:,.5g}" for error in (ours, theirs))
    coverage = f"{scores['coverage']:.1%}" if "coverage" in scores else ""
    print_row(name, *errors, f"{ratio:.2f}", *(f"{each:.0f}" for each in seconds), coverage)
    return ratio, *seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables",
        nargs="+",
        type=Path,
        help="files NAME-train.csv, each with its target last and NAME-test.csv beside it",
    )
    parser.add_argument(
        "--classes", nargs="+", default=[], metavar="NAME", help="tables whose numbers stand for classes"
    )
    arguments = parser.parse_args()
    print_heading("Table", "Espalier", "CatBoost", "Ratio", "Espalier, s", "CatBoost, s", "Coverage")
    with tempfile.TemporaryDirectory() as scratch:
        ratios, ours, theirs = zip(
            *(compare(path, arguments.classes, Path(scratch)) for path in arguments.tables), strict=True
        )
    print_row(
        "All",
        "",
        "",
        f"{statistics.geometric_mean(ratios):.2f}",
        f"{sum(ours):.0f}",
        f"{sum(theirs):.0f}",
        "",
    )


if __name__ == "__main__":
    main()
