"""Texts: the exports on raw sentences, and MiniLM beside Hugging Face's tokeniser and network."""

import ctypes
import json
from pathlib import Path

import numpy as np
import pytest
import tokenizers
import torch
import transformers
from conftest import espalier, train, write_csv
from outside import assert_close, compiled, torch_source
from safetensors.torch import load_file

RANDOM = np.random.default_rng(0)
SENTENCES = [
    "Où est le café? Crème brûlée, naïve FAÇADE, Straße.",
    "Cafe\u0301 de\u0301compose\u0301",
    "这家餐厅的菜很好吃,服务也不错。",
    "ＦＵＬＬ ｗｉｄｔｈ ﬁne ½ ™",
    "ΟΔΟΣ οδός İstanbul ıı Привет",
    "한국어 문장 입니다 カタカナ が",
    "नमस्ते दुनिया مرحبا",
    "good👍🏽 so\u200bft\u00adhy\u00a0phen \u2028 tab\there\nline",
    "don't-stop: $5.00 (a+b)^2 #tag @you",
    "x" * 100 + " " + "y" * 101 + " unaffable",
    "word " * 400,
    "?",
]
WORDS = " ".join(SENTENCES[:9]).split(" ")


def table(folder, is_mixed=False):
    rows = [["text", *(["size", "kind"] if is_mixed else []), "label"]]
    for row in range(240):
        label = RANDOM.integers(3)
        text = " ".join([*RANDOM.choice(WORDS, 6), ["good", "好", "café"][label]])
        rows.append([text, *([RANDOM.normal(label), "uvw"[row % 3]] if is_mixed else []), "abc"[label]])
    return write_csv(folder / "texts.csv", rows)


def rows_for(is_mixed):
    texts = [*SENTENCES, ""] if is_mixed else SENTENCES
    return [{"text": text, **({"size": 0.5, "kind": "v"} if is_mixed else {})} for text in texts]


def our_answers(run, rows):
    cells = [rows[0].keys(), *(row.values() for row in rows)]
    return run.predictions(write_csv(run.folder.with_name("new.csv"), cells))


def by_the_lines_shown(run, monkeypatch):
    monkeypatch.chdir(run.folder.parent)
    names = {}
    exec(json.loads(espalier("export", run.folder, "-o", "model.onnx", "--json"))["usage"], names)
    return names


def in_c(run, rows):
    code, prefix = compiled(run)
    others = [("size", ctypes.c_double), ("kind", ctypes.c_int32)] if len(rows[0]) > 1 else []
    sample = type("Input", (ctypes.Structure,), {"_fields_": [*others, ("text", ctypes.c_char_p)]})
    outputs = np.zeros((len(rows), 3), np.float32)
    for row, output in zip(rows, outputs, strict=True):
        given = sample(*([row["size"], "uvw".index(row["kind"])] if others else []), row["text"].encode())
        code[f"{prefix}_predict"](ctypes.byref(given), ctypes.c_void_p(output.ctypes.data))
    return outputs


@pytest.mark.parametrize(
    ("options", "is_mixed"),
    [
        ([], False),
        ([], True),
        (["--template", "text_transformer"], False),
        (["--template", "text_recurrent"], False),
        (["--task", "anomaly", "--target", "label"], False),
        (["--pretrained", "minilm"], True),
    ],
    ids=str,
)
def test_exports_take_raw_sentences(options, is_mixed, tmp_path, monkeypatch):
    run = train(tmp_path, table(tmp_path, is_mixed), *options, "--set", "data.columns.text.role=input")
    rows = rows_for(is_mixed)
    expected = our_answers(run, rows)
    assert len(np.unique(expected[:, 0])) > len(rows) / 2
    shown = by_the_lines_shown(run, monkeypatch)
    assert_close([shown["session"].run(None, shown["feeds_of"](row))[0] for row in rows], expected)
    source = torch_source(run)
    assert_close(source.load()(*source.encode(rows)).detach(), expected)
    if "minilm" not in options:  # Its 23 million weights are too many for a compiler.
        assert_close(in_c(run, rows)[:, : expected.shape[1]], expected)


def test_minilm_is_the_published_one(tmp_path, monkeypatch):
    run = train(tmp_path, table(tmp_path), "--pretrained", "minilm", "--set", "data.words=128")
    weights = Path(json.loads(espalier("pretrained", "minilm", "--json"))["pretrained"][0]["file"])
    tokeniser = tokenizers.BertWordPieceTokenizer(str(weights.with_name("vocab.txt")))
    tokeniser.enable_truncation(128)
    letters = [chr(code) for code in [*range(1, 0x530), *range(0x2000, 0x2060), *range(0x3000, 0x3097)]]
    texts = [*SENTENCES, *("a" + "".join(RANDOM.choice([*letters, *"abc  " * 100], 40)) for _ in range(60))]
    pieces = [tokeniser.encode(text).ids for text in texts]

    shown = by_the_lines_shown(run, monkeypatch)
    for text, expected in zip(texts, pieces, strict=True):
        assert [
            piece for piece in shown["feeds_of"]({"text": text})["text.words"][0] if piece >= 0
        ] == expected

    config = transformers.BertConfig(hidden_size=384, num_hidden_layers=6, intermediate_size=1536)
    network = transformers.BertModel(config).eval()
    network.load_state_dict(load_file(weights), strict=False)
    with torch.no_grad():
        features = [network(torch.tensor([own])).last_hidden_state[0].mean(0) for own in pieces]
    data = write_csv(tmp_path / "new.csv", [["text"], *([text] for text in texts)])
    espalier("predict", run.folder, data, "--layer", "features", "-o", tmp_path / "features.npy")
    assert_close(
        np.load(tmp_path / "features.npy"), torch.nn.functional.normalize(torch.stack(features)).numpy()
    )

    # The C tokeniser of pieces, in front of a small network.
    (tmp_path / "small").mkdir()
    small = train(tmp_path / "small", run.data, "--set", "data.tokeniser=minilm")
    rows = [{"text": text} for text in texts]
    assert_close(in_c(small, rows), our_answers(small, rows))
