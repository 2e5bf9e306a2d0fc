"""Builds runs for a Cortex-M4, in floats and in int8, and counts their memory and their instructions."""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

from command_line import ROOT, espalier, print_heading, print_row

COMPILER = "arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -O2 -ffunction-sections -fdata-sections"
LINKING = "-Wl,--gc-sections,--undefined=board_vectors,--section-start=.vectors=0 -specs=nano.specs"
# With -icount shift=0, an instruction takes a nanosecond, and this board's timer ticks every 40.
INSTRUCTIONS_IN_A_TICK = 40
PROGRAM = """#include <stdio.h>
#include "model.h"
#define TIMER ((volatile uint32_t *)0x40000000)
static __attribute__((noipa)) float predict(void) {
%s
    return (float)output[0];
}
int main(void) {
    volatile char *top;
    long stack = 8000;
    __asm__("mov %%0, sp" : "=r"(top));
    for (long i = 1; i <= stack; ++i) top[-i] = 0x5a;
    TIMER[2] = TIMER[1] = 0xffffffff;
    TIMER[0] = 1;
    const int failed = predict() < 0;
    const unsigned long ticks = 0xffffffff - TIMER[1];
    while (top[-stack] == 0x5a) --stack;
#ifdef REPORTS
    printf("%%lu %%ld %%d\\n", ticks, stack, model_self_test());
#endif
    return failed && ticks;
}
"""


def run(command: str, folder: Path) -> str:
    return subprocess.run(command.split(), cwd=folder, capture_output=True, text=True, check=True).stdout


def measure(source: Path, folder: Path, precision: str) -> None:
    report = espalier("export", source, "-o", folder / "model.c", "--precision", precision, "--force")
    # An empty recording would have one step.
    calls = report["usage"].split("static model_outputs")[0]
    if steps := re.search(r"/\* \[(\d+), \d+\], steps by", (folder / "model.h").read_text()):
        calls = calls.replace("model_predict(", f"input.length[0] = {steps[1]};\nmodel_predict(")
    (folder / "main.c").write_text(PROGRAM % calls)
    (folder / "start.c").write_bytes((ROOT / "tests/support/board_start.c").read_bytes())
    run(f"{COMPILER} -c model.c", folder)
    link = f"{COMPILER} {LINKING} main.c start.c model.o -lm"
    run(f"{link} -specs=nosys.specs -o bare.elf", folder)
    text, data, zeroed = map(int, run("arm-none-eabi-size bare.elf", folder).split()[6:9])
    run(f"{link} -specs=rdimon.specs -DREPORTS -o timed.elf", folder)
    emulator = "qemu-system-arm -M mps2-an386 -nographic -semihosting -icount shift=0 -kernel timed.elf"
    ticks, stack, passes = map(int, run(emulator, folder).split())
    if not passes:
        raise SystemExit(f"{source} fails its self-test in {precision}.")
    score = f"{report['float_score']:.2%} → {report['int8_score']:.2%}" if precision == "int8" else ""
    sizes = report["flash"], text + data, report["ram"], data + zeroed + stack
    millions = f"{ticks * INSTRUCTIONS_IN_A_TICK / 1e6:.1f}"
    print_row(source.name, precision, score, *(f"{size / 1024:.1f}" for size in sizes), millions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="*")
    if runs := parser.parse_args().runs:
        print_heading(
            "Run",
            "Precision",
            "Validation",
            "Weights, KB",
            "All flash, KB",
            "Arena, KB",
            "All RAM, KB",
            "Million instructions",
        )
    for source in runs:
        for precision in ("f32", "int8"):
            with tempfile.TemporaryDirectory() as folder:
                measure(source, Path(folder), precision)


if __name__ == "__main__":
    main()
