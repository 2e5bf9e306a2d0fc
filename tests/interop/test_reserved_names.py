"""Columns and layers may be named after any word that C, C++ or Python keeps for itself."""

import builtins
import keyword
import re
import subprocess

import numpy as np
import torch
from conftest import train, write_csv
from outside import assert_close, torch_source

KEYWORDS = (
    "asm typeof typeof_unqual alignas nullptr constexpr thread_local static_assert friend try and not xor"
)
KEYWORDS += " export using virtual explicit requires co_await wchar_t char8_t int32_t int class"
HARMLESS = ["isnan", "INT8_C", "UINT8_MIN", "USED_RAM", "M_X", "final", "exp", "input", "size_t"]
DIALECTS = [["gcc", "-std=c99"], ["gcc", "-std=gnu2x", "-D_GNU_SOURCE"]]


def test_columns_in_c(tmp_path):
    headers = "#include <math.h>\n#include <stdint.h>\n"
    defined = subprocess.check_output([*DIALECTS[1], "-dM", "-E", "-"], input=headers, text=True)
    macros = re.findall(r"^#define ([A-Za-z]\w*) ", defined, re.MULTILINE)
    names = [*macros, *KEYWORDS.split(), "RUN_H", "RUN_RAM", "RUN_FLASH", "RUN_OUTPUTS", *HARMLESS]
    numbers = np.random.default_rng(0).normal(size=(60, len(names) + 1)).round(3).tolist()
    rows = [[*row[:-1], "ab"[index % 2], row[-1]] for index, row in enumerate(numbers)]
    source = train(tmp_path, write_csv(tmp_path / "d.csv", [[*names, "kind", "y"], *rows])).exported(".c")
    header = source.with_suffix(".h")
    members = re.findall(r"^    double (\w+);", header.read_text(), re.MULTILINE)
    assert len(members) == len(names)
    assert members[-len(HARMLESS) :] == HARMLESS
    (tmp_path / "main.c").write_text(
        headers + '#include "run.h"\nint main(void) { return !run_self_test(); }\n'
    )
    for compiler in DIALECTS:
        subprocess.run([*compiler, "-Wall", "-Werror", "main.c", source, "-lm"], cwd=tmp_path, check=True)
        subprocess.run([tmp_path / "a.out"], check=True)
    subprocess.run(["g++", "-std=gnu++20", "-fsyntax-only", "-xc++", header], check=True)


def test_columns_and_layers_in_python(tmp_path):
    words = [*keyword.kwlist, *dir(builtins), *dir(torch.nn.Module()), "torch", "F", "nn", "math", "self"]
    words = sorted({word for word in words if word[0] != "_"} - {"input", "target"})
    network = [{"name": "input", "type": "input"}, {"name": "offset", "type": "parameter", "shape": [2]}]
    for word in words:
        network.append({"name": word, "type": "dense", "units": 2})
        network.append({"name": f"{word}_sum", "type": "add", "from": [word, "offset"]})
    network[2]["from"] = ["input"]
    network += [{"name": "out", "type": "dense", "units": 1}, {"name": "loss", "type": "mean_squared_error"}]
    header, rows = ["lambda", "None", "self", "y"], np.random.default_rng(0).normal(size=(60, 4)).tolist()
    run = train(tmp_path, write_csv(tmp_path / "d.csv", [header, *rows]), network=network)
    source = torch_source(run)
    arguments = source.encode([dict(zip(header, row, strict=True)) for row in rows])
    assert_close(source.load()(*arguments).detach(), run.predictions())
