"""Runs a run's exports in the programs that they are meant for."""

import ctypes
import importlib.util
import re
import subprocess

import numpy as np
import onnx
import onnxruntime
import torch
import torchaudio
from conftest import imported

C_TYPES = {"float": np.float32, "double": np.float64, "int32_t": np.int32}


def log_mel(sound, rate, window, hop, bands):
    spectrogram = torchaudio.transforms.MelSpectrogram(
        rate, n_fft=window, hop_length=hop, f_max=0.45 * rate, n_mels=bands, pad_mode="constant"
    )
    return torchaudio.transforms.AmplitudeToDB()(spectrogram.double()(sound.double())).float()


def torch_source(run):
    spec = importlib.util.spec_from_file_location("source", run.exported(".py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def compiled(run, *options):
    """Its C export as a library that has passed its own test, and how the names in that begin."""
    source = run.exported(".c", *options)
    library = source.with_suffix(".so")
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-shared", "-fPIC"]
    subprocess.run(["gcc", *flags, source, "-o", library, "-lm"], check=True)
    # Under a name of its own, as a library stays loaded.
    code = ctypes.CDLL(library.rename(library.with_name(f"{library.stat().st_mtime_ns}.so")))
    assert code[f"{source.stem}_self_test"]() == 1
    return code, source.stem


def in_c(run, members, *options):
    """`members` holds the values of all samples, for each member of the input's struct."""
    code, prefix = compiled(run, *options)
    header = run.folder.with_suffix(".h").read_text()
    fields = re.findall(r"^    (float|double|int32_t) (\w+)(?:\[(\d+)\])?;", header, re.MULTILINE)
    layout = np.dtype(
        [(name, C_TYPES[kind], (int(length or 1),)) for kind, name, length in fields], align=True
    )
    samples = np.zeros(len(members[0]), layout)
    for name, values in zip(layout.names, members, strict=True):
        samples[name] = np.reshape(values, (len(samples), -1))
    outputs = np.zeros((len(samples), int(re.search(r"_OUTPUTS (\d+)", header)[1])), np.float32)
    for row in range(len(samples)):
        code[f"{prefix}_predict"](*(ctypes.c_void_p(part[row:].ctypes.data) for part in (samples, outputs)))
    return outputs


def as_a_stranger_s(run):
    """Its ONNX graph imported anew, with nothing to say which layers it came from."""
    model = onnx.load(run.exported(".onnx"))
    del model.metadata_props[:]
    onnx.save(model, run.folder.with_name("bare.onnx"))
    return imported(run.folder.with_name("bare.onnx"), run.folder.with_name("bare"))


def assert_close(found, expected):
    np.testing.assert_allclose(np.reshape(found, expected.shape), expected, rtol=0, atol=1e-4)


def assert_all_exports_agree(run, arrays, expected=None):
    """`arrays` are the raw inputs of the ONNX file, in its order."""
    expected = (run.predictions() if expected is None else expected)[: len(arrays[0])]
    session = onnxruntime.InferenceSession(run.exported(".onnx"))
    for batch in (1, 5, 64):
        feeds = {port.name: values[:batch] for port, values in zip(session.get_inputs(), arrays, strict=True)}
        assert_close(session.run(None, feeds)[0], expected[:batch])
    source = torch_source(run)
    is_table = hasattr(source, "ORIGINS")
    if is_table:
        arguments = source.encode([dict(zip(source.ORIGINS, row, strict=True)) for row in arrays[0].tolist()])
    else:
        arguments = map(torch.from_numpy, arrays)
    assert_close(source.load()(*arguments).detach(), expected)
    few = [values[:5] for values in arrays]
    assert_close(in_c(run, few[0].T if is_table else few), expected[:5])
