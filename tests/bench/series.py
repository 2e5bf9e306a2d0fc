"""Scores and times the default settings on series, recordings, sounds and anomalies."""

import argparse
import csv
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from command_line import espalier, print_heading, print_row
from scipy.signal import resample_poly
from sklearn.ensemble import IsolationForest
from sklearn.metrics import f1_score, roc_auc_score

SKAB_TRAINING_ROWS = 400


def trained(data: Path, scratch: Path, *options: str) -> tuple[Path, float]:
    """Returns the run, and the seconds that `new` and `train` took."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    start = time.perf_counter()
    espalier("new", data, "-o", folder / "p.espalier", *options)
    espalier("train", folder / "p.espalier", "-o", folder / "run")
    return folder / "run", time.perf_counter() - start


def predicted(run: Path, data: Path) -> list[dict[str, str]]:
    espalier("predict", run, data, "-o", run.parent / "predicted.csv")
    with (run.parent / "predicted.csv").open() as file:
        return list(csv.DictReader(file))


def forecasts(paths: list[Path], scratch: Path, options: list[str]) -> None:
    print_heading(
        "Series", "RMSE", "Last value", "Last season", "Linear", "In the band", "Seconds", "Verdict"
    )
    for path in paths:
        run, seconds = trained(path, scratch, "--task", "forecast", *options)
        scores = espalier("evaluate", run)
        rivals = [scores.get(name) for name in ("last_value", "seasonal", "linear")]
        errors = [f"{one['rmse']:.4g}" if one else "" for one in [scores, *rivals]]
        print_row(
            path.name, *errors, f"{scores['coverage']:.0%}", f"{seconds:.1f}", scores["verdict"]["text"]
        )


def recordings(paths: list[Path], scratch: Path, options: list[str]) -> None:
    print_heading("Recordings", "Seed", "Accuracy", "Linear", "Seconds")
    for path in paths:
        for seed in range(1, 6):
            run, seconds = trained(path, scratch, "--set", f"training.seed={seed}", *options)
            scores = espalier("evaluate", run)
            shares = [f"{one['accuracy']:.1%}" for one in (scores, scores["linear"])]
            print_row(path.name, str(seed), *shares, f"{seconds:.1f}")


def digits(paths: list[Path], scratch: Path, options: list[str]) -> None:
    """For files DIGIT_SPEAKER_N.wav: on their own test set in three forms, and then by speaker."""
    files = sorted(paths[0].glob("*.wav"))

    def run_without(name: str, held: list[Path]) -> tuple[Path, float]:
        for file in files:
            link = scratch / name / ("test" if file in held else "train") / file.name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(file.resolve())
        return trained(scratch / name, scratch, *options)

    test = [file for file in files if int(file.stem.split("_")[2]) < 5]
    run, seconds = run_without("own", test)
    for form in ("stereo", "mp3"):
        (scratch / form).mkdir()
    for file in test:
        sound, rate = soundfile.read(file)
        stereo = np.outer(resample_poly(sound, 44100, rate), [1, 0.7]).clip(-1, 1)
        soundfile.write(scratch / "stereo" / file.name, stereo, 44100)
        soundfile.write(scratch / "mp3" / f"{file.stem}.mp3", sound, rate)
    print_heading("Test set", "Accuracy", "Seconds")
    for form in ("own/test", "stereo", "mp3"):
        print_row(form, f"{espalier('evaluate', run, scratch / form)['accuracy']:.1%}", f"{seconds:.0f}")
    for speaker in sorted({file.stem.split("_")[1] for file in files}):
        run, seconds = run_without(speaker, [file for file in files if f"_{speaker}_" in file.name])
        print_row(speaker, f"{espalier('evaluate', run)['accuracy']:.1%}", f"{seconds:.0f}")


def anomalies(paths: list[Path], scratch: Path, options: list[str]) -> None:
    """Half of the normal rows are trained on. The other half and all anomalies are scored."""
    print_heading("Table", "ROC area", "Isolation forest", "False alarms", "Seconds")
    for path in paths:
        with np.load(path) as arrays:
            rows, labels = arrays["X"], arrays["y"]
        normal = np.random.default_rng(0).permutation(np.flatnonzero(labels == 0))
        learnt = normal[: len(normal) // 2]
        held = np.setdiff1d(np.arange(len(labels)), learnt)
        np.savez(scratch / "normal.npz", X=rows[learnt])
        np.savez(scratch / "held.npz", X=rows[held])
        run, seconds = trained(scratch / "normal.npz", scratch, "--task", "anomaly", *options)
        found = predicted(run, scratch / "held.npz")
        ours = roc_auc_score(labels[held], [float(row["score"]) for row in found])
        forests = [IsolationForest(random_state=seed).fit(rows[learnt]) for seed in range(5)]
        theirs = np.mean([roc_auc_score(labels[held], -one.score_samples(rows[held])) for one in forests])
        alarms = np.mean(np.array([row["prediction"] == "anomaly" for row in found])[labels[held] == 0])
        print_row(path.name, f"{ours:.4f}", f"{theirs:.4f}", f"{alarms:.1%}", f"{seconds:.1f}")


def skab(paths: list[Path], scratch: Path, options: list[str]) -> None:
    """By SKAB's protocol: each file's first rows are trained on, and the rest of all files are pooled."""
    truth: list[bool] = []
    flagged: list[bool] = []
    total = 0.0
    for path in paths:
        lines = path.read_text().splitlines()
        if "anomaly" not in lines[0]:
            continue
        unlabelled = [line.rsplit(";", 2)[0] for line in lines]
        (scratch / "first.csv").write_text("\n".join(unlabelled[: 1 + SKAB_TRAINING_ROWS]))
        (scratch / "all.csv").write_text("\n".join(unlabelled))
        run, seconds = trained(scratch / "first.csv", scratch, "--task", "anomaly", *options)
        total += seconds
        truth += [float(line.split(";")[-2]) > 0 for line in lines[1 + SKAB_TRAINING_ROWS :]]
        flagged += [row["prediction"] == "anomaly" for row in predicted(run, scratch / "all.csv")][
            SKAB_TRAINING_ROWS:
        ]
    said, real = np.array(flagged), np.array(truth)
    print_heading("F1", "False alarms", "Missed", "Seconds for all")
    print_row(
        f"{f1_score(real, said):.3f}",
        f"{said[~real].mean():.1%}",
        f"{1 - said[real].mean():.1%}",
        f"{total:.0f}",
    )


def main() -> None:
    parts: dict[str, Any] = {part.__name__: part for part in (forecasts, recordings, digits, anomalies, skab)}
    parser = argparse.ArgumentParser(description=__doc__, epilog="Further options go to espalier-cli new.")
    parser.add_argument("part", choices=list(parts))
    parser.add_argument("paths", type=Path, nargs="+")
    args, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[args.part](args.paths, Path(scratch), options)


if __name__ == "__main__":
    main()
