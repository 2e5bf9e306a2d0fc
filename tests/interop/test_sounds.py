"""Sounds: the spectrogram beside torchaudio's, other formats and rates, and the exports on raw samples."""

import json
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
import scipy.signal
import soundfile
import torch
from conftest import espalier, train
from outside import assert_close, in_c, log_mel, torch_source

RATE, MOST_STEPS = 8000, 2400
RANDOM = np.random.default_rng(0)


def whistle(rises, steps):
    ends = RANDOM.uniform(500, 700), RANDOM.uniform(1500, 2500)
    tone = scipy.signal.chirp(np.arange(steps) / RATE, ends[not rises], steps / RATE, ends[rises])
    return (RANDOM.uniform(0.1, 0.5) * (tone * np.hanning(steps) + RANDOM.normal(0, 0.02, steps))).astype(
        np.float32
    )


def write_whistles(folder, lengths):
    folder.mkdir()
    sounds = [whistle(index % 2, steps) for index, steps in enumerate(lengths)]
    for index, sound in enumerate(sounds):
        soundfile.write(folder / f"{index:03}_{['falls', 'rises'][index % 2]}.wav", sound, RATE, "FLOAT")
    return sounds


def trained(folder, *options):
    write_whistles(folder / "set", RANDOM.integers(1200, MOST_STEPS, 60))
    settings = ["--set", "data.label=_(.*)", "--set", f"data.seconds={MOST_STEPS / RATE}"]
    return train(folder, folder / "set", *settings, *options)


@pytest.fixture(scope="module")
def whistles(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("whistles"))


def test_the_spectrogram_is_torchaudio_s(whistles, tmp_path):
    (sound,) = write_whistles(tmp_path / "one", [MOST_STEPS])
    espalier("predict", whistles.folder, tmp_path / "one", "--layer", "spectrogram", "-o", tmp_path / "s.npy")
    decibels = log_mel(torch.from_numpy(sound), RATE, 200, 80, 40).numpy()
    expected = np.maximum(decibels - decibels.max(), -60)
    np.testing.assert_allclose(np.load(tmp_path / "s.npy").reshape(expected.shape), expected, atol=0.01)


@pytest.mark.parametrize(
    ("ending", "subtype", "rate", "channels"),
    [
        ("wav", "PCM_24", 44100, 2),
        ("wav", "PCM_16", 11025, 5),
        ("flac", "PCM_16", 48000, 2),
        ("ogg", "VORBIS", 22050, 1),
        ("MP3", "MPEG_LAYER_III", 44100, 2),
    ],
)
def test_the_form_of_a_file_makes_no_difference(whistles, tmp_path, ending, subtype, rate, channels):
    (tmp_path / "other").mkdir()
    for index, sound in enumerate(write_whistles(tmp_path / "plain", [2000] * 6)):
        steps = np.tile(scipy.signal.resample_poly(sound, rate, RATE)[:, None], channels)
        soundfile.write(tmp_path / "other" / f"{index}.{ending}", steps, rate, subtype)
    expected = whistles.predictions(tmp_path / "plain")
    assert expected.argmax(1).tolist() == [0, 1] * 3
    np.testing.assert_allclose(whistles.predictions(tmp_path / "other"), expected, atol=0.03)

    first = tmp_path / "other" / f"0.{ending}"
    first.write_bytes(first.read_bytes()[: first.stat().st_size * 6 // 10])
    assert np.isnan(whistles.predictions(tmp_path / "other")[0]).all()


@pytest.mark.parametrize("options", [[], ["--template", "keyword_spotter"], ["--task", "anomaly"]], ids=str)
def test_exports_take_raw_samples(options, whistles, tmp_path):
    run = trained(tmp_path, *options) if options else whistles
    lengths = np.array([[3], [79], [80], [81], [777], [1999], [MOST_STEPS]])
    sounds = write_whistles(tmp_path / "new", lengths[:, 0])
    expected = run.predictions(tmp_path / "new")
    close = {"rtol": 1e-3, "atol": 1e-4}
    session = onnxruntime.InferenceSession(run.exported(".onnx"))
    padded = np.ones((len(sounds), MOST_STEPS, 1), np.float32)
    for row, sound in enumerate(sounds):
        padded[row, : len(sound), 0] = sound
        found = session.run(None, {"input": sound[None, :, None], "length": lengths[row : row + 1]})[0]
        np.testing.assert_allclose(found[0], expected[row], **close)
    np.testing.assert_allclose(in_c(run, [padded, lengths]), expected, **close)
    found = torch_source(run).load()(torch.from_numpy(padded), torch.from_numpy(lengths))
    np.testing.assert_allclose(found.detach(), expected, **close)


def test_the_lines_that_the_export_shows(whistles, tmp_path):
    sound = np.concatenate([np.zeros(1500), whistle(1, 2000), np.zeros(300)])
    soundfile.write(
        tmp_path / "sound.wav", np.tile(scipy.signal.resample_poly(sound, 6, 1)[:, None], 2), 6 * RATE
    )
    usage = json.loads(espalier("export", whistles.folder, "-o", tmp_path / "model.onnx", "--json"))["usage"]
    printed = subprocess.run(
        [sys.executable, "-c", usage], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert printed.stdout.splitlines()[0] == "rises"
    assert_close(whistles.predictions(tmp_path / "sound.wav").round(), np.array([[0, 1]]))
