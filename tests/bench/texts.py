"""Scores and times the defaults on texts, beside TF-IDF with a linear SVM, and MiniLM beside PyTorch."""

import argparse
import csv
import os
import shutil
import tempfile
import time
from pathlib import Path

import torch
from command_line import espalier, print_heading, print_row
from safetensors.torch import load_file
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC
from transformers import BertConfig, BertModel, BertTokenizerFast


def read(file: Path) -> tuple[list[str], list[str]]:
    with file.open(newline="") as lines:
        rows = list(csv.reader(lines))[1:]
    return [row[0] for row in rows], [row[1] for row in rows]


def ours(data: Path, scratch: Path, *options: str) -> tuple[str, str]:
    """From the files to the score, with nothing in the cache but the weights."""
    for folder in (scratch / "cache/espalier/pictures", scratch / "run"):
        shutil.rmtree(folder, ignore_errors=True)
    project = scratch / "project.espalier"
    start = time.perf_counter()
    espalier("new", data / "train.csv", "--test", data / "test.csv", *options, "-o", project, "--force")
    espalier("train", project, "-o", scratch / "run")
    accuracy = espalier("evaluate", scratch / "run")["accuracy"]
    return f"{accuracy:.1%}", f"{time.perf_counter() - start:.0f}"


def svm(data: Path) -> tuple[str, str]:
    start = time.perf_counter()
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    model = make_pipeline(features, LinearSVC()).fit(*read(data / "train.csv"))
    return f"{model.score(*read(data / 'test.csv')):.1%}", f"{time.perf_counter() - start:.0f}"


def pytorch_seconds(data: Path, published: Path) -> str:
    """For the features alone, in batches sorted by length, as sentence-transformers makes them."""
    network = BertModel(BertConfig(hidden_size=384, num_hidden_layers=6, intermediate_size=1536)).eval()
    network.load_state_dict(load_file(published / "model.safetensors"), strict=False)
    tokenise = BertTokenizerFast(str(published / "vocab.txt"))
    start = time.perf_counter()
    texts = sorted(read(data / "train.csv")[0] + read(data / "test.csv")[0], key=len)
    with torch.inference_mode():
        for first in range(0, len(texts), 32):
            batch = tokenise(
                texts[first : first + 32], padding=True, truncation=True, max_length=256, return_tensors="pt"
            )
            (network(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1)
    return f"{time.perf_counter() - start:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="each with train.csv and test.csv: text, label")
    parser.add_argument("--minilm", action="store_true", help="also download and try MiniLM")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
        further = ["MiniLM", "Seconds", f"PyTorch {torch.__version__}, seconds"] if args.minilm else []
        if args.minilm:
            espalier("pretrained", "minilm")
        print_heading("Texts", "Ours", "Seconds", "SVM", "Seconds", *further)
        for data in args.folders:
            cells = [*ours(data, scratch), *svm(data)]
            if args.minilm:
                cells += ours(data, scratch, "--pretrained", "minilm")
                cells.append(pytorch_seconds(data, scratch / "cache/espalier/pretrained/minilm"))
            print_row(data.name, *cells)


if __name__ == "__main__":
    main()
