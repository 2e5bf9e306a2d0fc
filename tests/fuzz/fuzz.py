"""Builds the fuzzer with AddressSanitizer and UBSan, and runs each target from small sound inputs."""

import argparse
import io
import os
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import onnx
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build-fuzz"
NODE_TESTS = Path("/usr/share/libonnx-testdata/data/node")
SANITIZERS = (
    "-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS -O1 -g1"
)

TABLE = """Title

id,day,size,kind,y
1,2024-01-02,1.5,"a, b",0
2,3/14/2024 5:00 PM,"1,234.5",c,1
3,5 Jan 24,NA,C,0
4,2024-02-01T10:00Z,$12,c,1
5,6.7.2024,2e-3,c,1
Total,,,,
"""
ROW = (
    '<row r="{0}"><c r="A{0}" s="1"><v>4500{0}</v></c><c t="s"><v>0</v></c><c><f>1</f><v>{0}.5</v></c></row>'
)
WORKBOOK = (
    '<w><row><c t="inlineStr"><is><t>a</t></is></c><c t="b"><v>1</v></c><c t="str"><v>y</v></c></row>'
    + "".join(ROW.format(row) for row in range(2, 6))
    + '<mergeCell ref="A9:B9"/></w>\f<s><si><t>x</t><rPh><t>y</t></rPh></si></s>\f'
    '<s><numFmt numFmtId="164" formatCode="d/m"/><cellXfs><xf/><xf numFmtId="164"/></cellXfs></s>\f'
    '<b><workbookPr date1904="0"/><sheet name="S" id="1"/></b>\f'
    '<r><Relationship Id="1" Type="/worksheet" Target="worksheets/sheet1.xml"/>'
    '<Relationship Type="/styles" Target="styles.xml"/>'
    '<Relationship Type="/sharedStrings" Target="sharedStrings.xml"/></r>'
)
BLOCKS = """{"format": "espalier-project", "version": 1, "data": {"kind": "toy"}, "blocks": {
"a": {"settings": {"w": 2}, "network": [{"name": "i", "type": "input"},
 {"name": "d", "type": "dense", "units": "$w"}, {"name": "e", "type": "dense", "share": "d"}]},
"b": {"settings": {"n": 2}, "output": "u", "layout": {"u": [0, 1]}, "network": [
 {"name": "i", "type": "input"}, {"name": "u", "type": "block", "block": "a", "repeat": "$n", "w": 3}]}},
"network": [{"name": "x", "type": "input"}, {"name": "s", "type": "block", "block": "b", "frozen": true},
 {"name": "t", "type": "block", "block": "b", "share": "s", "bypass": true}]}"""


def npy(*arrays: Any) -> bytes:
    file = io.BytesIO()
    for array in arrays:
        np.save(file, array)
    return file.getvalue()


def picture(mode: str, kind: str) -> bytes:
    file = io.BytesIO()
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.linear_gradient("L").resize((70, 50) if kind != "TIFF" else (7, 5)).convert(mode).save(
        file, kind, exif=turned
    )
    return file.getvalue()


def with_constants(case: Path) -> bytes:
    """One of ONNX's own test models, with every input but the first as a constant."""
    model = onnx.load(case / "model.onnx")
    for place, port in enumerate(model.graph.input):
        if place > 0 and port.type.HasField("tensor_type"):
            model.graph.initializer.append(onnx.load_tensor(case / f"test_data_set_0/input_{place}.pb"))
            model.graph.initializer[-1].name = port.name
    return bytes(model.SerializeToString())


def exported_weights() -> bytes:
    file = BUILD / "seed.safetensors"
    checkpoint = ROOT / "tests/train/version-1/orders.h5"
    command = [ROOT / "build/bin/espalier-cli", "export", checkpoint, "--force", "-o", file]
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
    return file.read_bytes()


def checkpoint_parts() -> bytes:
    with h5py.File(ROOT / "tests/train/version-2/run/last.h5") as file:
        texts = [bytes(file[part][0]) for part in ("header", "project", "schema", "progress")]
    return b"\f".join([*texts, b"\1", b"\0\1", b"\2", b"\3", b"\0\0\2\3", b"keys"])


def seeds() -> dict[str, list[bytes]]:
    grid = np.arange(72).reshape(4, 3, 3, 2)
    position = b"4k3/8/8/3q4/8/8/4P3/4K3 w - - 0 1 | -900 | 0.0\n"
    projects = [ROOT / "tests/bench/workloads/nnue.espalier", ROOT / "tests/train/version-1/orders.espalier"]
    return {
        "table": [
            TABLE.encode(),
            b"a;b\n1,5;2\n2,5;3\n4;1\n",
            b'"a" "b"\n"1" 5 x\n"2" 6 y\n"3" 7 y\n',
            b"@relation r\n@attribute 'a b' real\n@attribute c {x,'y\\'z'}\n"
            b"@data\n1,x\n{0 2, 1 'y\\'z'}\n?,x\n",
            b"a\tb\nc\td\n\tclass\n1\tx\n2\ty\n3\tx\n",
            b"day,shop,y\n" + b"".join(b"Jan-%d,%c,%d.5\n" % (10 + n // 2, 97 + n % 2, n) for n in range(24)),
        ],
        "workbook": [WORKBOOK.encode()],
        "cells": [b"1.234,5\f12", b"Mon, Jan 5th, 2024 1:02:03.5 pm +01:00", b"-0.12345678901234567\fa10"],
        "arrays": [
            npy(grid.astype(np.uint8), np.array(["a", "b", "a", "b"])),
            npy(np.asfortranarray(grid.reshape(4, 18)).astype(">f2"), np.eye(4, dtype=bool)),
            npy(grid.reshape(4, 9, 2).astype(float), np.arange(4)),
        ],
        "idx": [
            struct.pack(">2I4B", 0x801, 4, 0, 1, 0, 1) + b"\f" + struct.pack(">4I", 0x803, 4, 1, 1) + b"abcd"
        ],
        "picture": [
            picture("RGB", "JPEG"),
            picture("LA", "PNG"),
            picture("P", "BMP"),
            picture("RGB", "TIFF"),
            picture("F", "TIFF"),
        ],
        "mask": [picture("L", "PNG"), picture("P", "PNG"), picture("RGB", "TIFF"), npy(grid[0, :, :, 0])],
        "voc": [
            b"<annotation><filename>a.png</filename><size><width>9</width><height>8</height></size><object>"
            b"<name>a</name><bndbox><xmin>1</xmin><ymin>2</ymin><xmax>3</xmax><ymax>4</ymax></bndbox>"
            b"</object></annotation>"
        ],
        "coco": [
            b'{"images": [{"id": 1, "file_name": "a", "width": 9}], "categories": [{"id": 2, "name": "a"}],'
            b'"annotations": [{"image_id": 1, "category_id": 2, "bbox": [1, 2, 3, 4], "iscrowd": 0}]}'
        ],
        "yolo": [
            b"a\nb\f1 .5 .5 .1 .1\n0 0 0 1 0 1 1",
            b"names:\n  0: a\n  - 'b'\f0 1 1 1 1",
            b"names: [a, b]",
        ],
        "texts": [
            "".join(
                f'{"ab"[n % 2]}\t"Où est le café {n}? 很好 ½ {"xyz"[n % 3]}\n' for n in range(12)
            ).encode()
        ],
        "sound": [
            struct.pack(
                "<4sI8sI2H2I2H4sI", b"RIFF", 548, b"WAVEfmt ", 16, 1, 1, 1000, 1000, 1, 8, b"data", 512
            )
            + bytes([128] * 256)
            + bytes(range(256))
        ],
        "series": [
            b"day,y,plan\n"
            + b"".join(b"2020-01-%02d,%d,%d\n" % (n, n * n % 7, n % 2) for n in range(1, 31))
            + end
            for end in (b"", b"\n")
        ],
        "recordings": [
            b"@problemName a\n@classLabel true x y\n@data\n1,2,?:4,5,6:x\n1,2:3,4:y\n0,1:2,2:x\n",
            b"take,time,a,y\n"
            + b"".join(b"%d,%d,%d.5,%c\n" % (n // 4, n % 4, n, 97 + n // 4 % 2) for n in range(24)),
        ],
        "libsvm": [b"1 0:1.5 3:2 # note\n0 2:-1e3\n1 1:1\n", b"1 qid:1 1:2\n0 qid:2 2:1\n"],
        "chess": [position * 3, struct.pack("<Q16sh6B", 3, b"\xd5", 10, 1, 0, 57, 0, 0, 0) * 3],
        "project": [*(path.read_bytes() for path in projects), BLOCKS.encode()],
        "onnx": [with_constants(case) for case in sorted(NODE_TESTS.glob("test_*"))],
        "safetensors": [exported_weights()],
        "checkpoint": [checkpoint_parts()],
        "pretrained": [path.read_bytes() for path in sorted((ROOT / "resources/pretrained").iterdir())],
    }


def run(target: str, inputs: list[bytes], seconds: int) -> bool:
    corpus = BUILD / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(inputs):
        (corpus / f"seed-{number}").write_bytes(content)
    limits = [
        f"-max_total_time={seconds}",
        "-timeout=20",
        "-rss_limit_mb=3000",
        f"-max_len={65536 if target in ('safetensors', 'checkpoint', 'pretrained') else 4096}",
    ]
    command = [str(BUILD / "tests/fuzz"), *limits, f"-artifact_prefix={BUILD}/{target}-", str(corpus)]
    settings = {"ESPALIER_FUZZ": target, "OMP_THREAD_LIMIT": "1", "KMP_WARNINGS": "0"}
    result = subprocess.run(command, env=os.environ | settings, capture_output=True, check=False)
    lines = result.stderr.decode(errors="replace").splitlines()
    shown = [line for line in lines if line.startswith("Done")] if result.returncode == 0 else lines[-45:]
    print(f"{target}:", "\n".join(shown), flush=True)
    return result.returncode == 0


def main() -> int:
    BUILD.mkdir(exist_ok=True)
    inputs = seeds()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", action="append", choices=inputs)
    parser.add_argument("--seconds", type=int, default=180, help="for each target")
    arguments = parser.parse_args()
    options = {
        "CMAKE_BUILD_TYPE": "None",
        "CMAKE_CXX_COMPILER": "clang++-22",
        "CMAKE_CXX_FLAGS": f"{SANITIZERS} -w",
        "ESPALIER_CUDA": "OFF",
        "ESPALIER_WINDOW": "OFF",
    }
    defines = [f"-D{name}={value}" for name, value in options.items()]
    subprocess.run(["cmake", "-S", str(ROOT), "-B", str(BUILD), "-G", "Ninja", *defines], check=True)
    subprocess.run(["cmake", "--build", str(BUILD), "--target", "fuzz"], check=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = pool.map(
            lambda name: run(name, inputs[name], arguments.seconds), arguments.target or inputs
        )
        return 0 if all(list(results)) else 1


if __name__ == "__main__":
    sys.exit(main())
