"""A pack is a zip that Python unpacks, and whose run then works without the original data."""

import json
import shutil
import zipfile

import numpy as np
import pytest
from conftest import espalier, train, write_csv
from PIL import Image


@pytest.mark.parametrize("named_in_a_table", [False, True])
def test_a_pack_of_pictures_scores_the_same_elsewhere(tmp_path, named_in_a_table):
    home = tmp_path / "home"
    random = np.random.default_rng(0)
    rows = [["file", "kind"]]
    for number in range(40):
        kind = ["hell", "trüb"][number % 2]
        rows.append([f"photos/{kind}/{number}.png", kind])
        (home / "photos" / kind).mkdir(parents=True, exist_ok=True)
        pixels = random.integers(0, 250 - 100 * (number % 2), (8, 8), dtype=np.uint8)
        Image.fromarray(pixels).save(home / rows[-1][0])
    (home / "photos" / "diary.txt").write_text("not for others")
    run = train(home, write_csv(home / "list.csv", rows) if named_in_a_table else home / "photos")
    score = json.loads(espalier("evaluate", run.folder, "--json"))

    espalier("pack", home / "project.espalier", run.folder, "--with-data", "-o", tmp_path / "pack.zip")
    shutil.rmtree(home)
    with zipfile.ZipFile(tmp_path / "pack.zip") as pack:
        assert not [name for name in pack.namelist() if "diary" in name]
        pack.extractall(tmp_path / "there")
    unpacked = tmp_path / "there" / "project"
    assert json.loads(espalier("evaluate", unpacked / "project-runs" / "run", "--json")) == score
    assert json.loads(espalier("check", unpacked / "project.espalier", "--json"))["data"]["samples"] == 40
