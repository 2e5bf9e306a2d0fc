"""int8 in ONNX Runtime and as C, raw bytes and sound, the figures beside the compiler's, and the library."""

import ctypes
import json
import re
import subprocess
import zipfile

import numpy as np
import onnx
import onnxruntime
import pytest
import soundfile
from conftest import IMAGE_NETWORK, espalier, train
from outside import assert_close, compiled, in_c

RANDOM = np.random.default_rng(0)
INT8 = ("--precision", "int8", "--floats", "none")


def pictures(folder, *options, network=None):
    labels = np.arange(600) % 3
    pixels = RANDOM.integers(0, 200, (600, 12, 16, 3), dtype=np.uint8)
    pixels[np.arange(600), 3 * labels, :, labels] += 55
    np.savez(folder / "data.npz", x=pixels, y=labels)
    return train(folder, folder / "data.npz", *options, network=network), pixels


def as_floats(pixels):
    return np.ascontiguousarray(pixels.transpose(0, 3, 1, 2) / 255, np.float32)


def ports_of(path):
    graph = onnx.load(path).graph
    return [(port.name, port.type) for port in [*graph.input, *graph.output]]


@pytest.mark.parametrize("template", ["cnn", "tiny_cnn", "residual_cnn", "deep_cnn", None])
def test_onnx_runtime_computes_in_integers_what_the_c_does(template, tmp_path):
    options = ["--template", template] if template else []
    run, pixels = pictures(tmp_path, *options, network=None if template else IMAGE_NETWORK)
    ports = ports_of(run.exported(".onnx"))
    assert ports_of(run.exported(".onnx", *INT8)) == ports
    settings = onnxruntime.SessionOptions()
    settings.optimized_model_filepath = str(tmp_path / "run_as.onnx")
    found = onnxruntime.InferenceSession(tmp_path / "run.onnx", settings).run(
        None, {"input": as_floats(pixels)}
    )[0]
    kinds = {node.op_type for node in onnx.load(tmp_path / "run_as.onnx").graph.node}
    assert {"QLinearConv", "QGemm"} <= kinds
    assert not {"Conv", "FusedConv", "BatchNormalization"} & kinds
    in_integers = in_c(run, [as_floats(pixels)], *INT8)
    assert (found.argmax(1) == in_integers.argmax(1)).mean() >= 0.995
    assert np.abs(found - in_integers).mean() < 0.002
    assert np.abs(found - run.predictions()).mean() < 0.02


def test_the_c_takes_a_camera_s_bytes(tmp_path):
    run, pixels = pictures(tmp_path, "--template", "tiny_cnn")
    code, prefix = compiled(run)
    outputs = np.zeros((20, 3), np.float32)
    for picture, output in zip(pixels, outputs, strict=False):
        code[f"{prefix}_predict_bytes"](*(ctypes.c_void_p(part.ctypes.data) for part in (picture, output)))
    assert_close(outputs, run.predictions()[:20])


def test_the_c_takes_16_bit_sound(tmp_path):
    (tmp_path / "set").mkdir()
    sounds = [
        (9000 * np.sin(np.arange(1500 + 9 * n) * (0.3 + n % 2)) + RANDOM.normal(0, 300, 1500 + 9 * n)).astype(
            np.int16
        )
        for n in range(40)
    ]
    for number, sound in enumerate(sounds):
        soundfile.write(tmp_path / f"set/{number:02}_{'ab'[number % 2]}.wav", sound, 8000)
    run = train(
        tmp_path,
        tmp_path / "set",
        "--template",
        "keyword_spotter",
        "--set",
        "data.label=_(.*)",
        "--set",
        "data.seconds=0.25",
    )
    for options, tolerance in [((), 1e-3), (INT8, 0.05)]:
        code, prefix = compiled(run, *options)
        outputs = np.zeros((len(sounds), 2), np.float32)
        for sound, output in zip(sounds, outputs, strict=True):
            code[f"{prefix}_predict_pcm"](
                ctypes.c_void_p(sound.ctypes.data), len(sound), ctypes.c_void_p(output.ctypes.data)
            )
        np.testing.assert_allclose(outputs, run.predictions(), atol=tolerance)


def test_the_figures_before_training_are_the_compiler_s(tmp_path):
    run, _ = pictures(tmp_path, "--template", "residual_cnn", "--set", "training.ram=32")
    foreseen = json.loads(espalier("check", tmp_path / "project.espalier", "--json"))
    subprocess.run(["gcc", "-O2", "-c", run.exported(".c", *INT8), "-o", tmp_path / "run.o"], check=True)
    sizes = subprocess.run(
        ["size", "-A", tmp_path / "run.o"], capture_output=True, text=True, check=True
    ).stdout
    for figure, section in [("flash", "rodata"), ("ram", "bss")]:
        assert sum(map(int, re.findall(rf"^\.{section}\S* +(\d+)", sizes, re.MULTILINE))) == pytest.approx(
            foreseen[figure], rel=0.05
        )


def test_the_library_builds_with_cmake_and_as_a_sketch(penguins, tmp_path):
    espalier("export", penguins.folder, "-o", tmp_path / "my birds.zip", *INT8)
    zipfile.ZipFile(tmp_path / "my birds.zip").extractall(tmp_path)
    folder = tmp_path / "my_birds"
    (folder / "Arduino.h").write_text(
        "struct Port { void begin(long) {} explicit operator bool() { return true; }\n"
        "template <class T> void println(T) {} } Serial;\n"
        "void delay(long) {}\nvoid setup();\nvoid loop();\nint main() { setup(); loop(); }\n"
    )
    for command in [
        "cmake -B build -G Ninja",
        "cmake --build build",
        "ctest --test-dir build --no-tests=error",
        "g++ -include Arduino.h -Isrc -x c++ examples/predict/predict.ino -Lbuild -lmy_birds_model -o sketch",
        "./sketch",
    ]:
        subprocess.run(command.split(), cwd=folder, check=True)
