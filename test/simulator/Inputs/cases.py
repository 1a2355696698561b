"""Runs the small CSL programs of a test file against what their comments expect.

A line `//--- name options...` starts a case: a PE's program that defines `run`,
and may use support.csl: `done()`, its column `x`, an array `out` and helpers.
Options: `wse2` or `wse3` (default both), `1.4`, `pes=N` in a row, `unshuffled`,
and `layout` if the case is a layout file and is only compiled.

`// error: TEXT` and `// warning: TEXT` expect that message at their own line, and
`// message: TEXT` anywhere in the error. `// out: NUMBERS` are the first values of
`out` on the last PE. Any other warning or error fails the case.
"""

from __future__ import annotations

import itertools
import os
import re
import sys
from pathlib import Path

import csl_sim
import numpy as np

LAYOUT = Path(__file__).with_name("layout.csl").read_text()
SUPPORT = Path(__file__).with_name("support.csl").read_text()


def simulate(
    text: str, options: list[str], chip: str, seed: int
) -> tuple[list[str], str, list[float]]:
    """The warnings, the error and the output of one run."""
    pes = next((int(word[4:]) for word in options if word.startswith("pes=")), 1)
    flags = [f"--arch={chip}", "--memcpy"]
    if "layout" in options:
        flags, sources = [*flags, "case.csl"], {"case.csl": text}
    else:
        flags += ["layout.csl", f"--params=pes:{pes}"]
        sources = {"layout.csl": LAYOUT, "case.csl": text + SUPPORT}
    os.environ.update(CSL_SIM_SEED=str(seed), CSL_SIM_MAX_CYCLES="1000000")
    warner: csl_sim.Program | csl_sim.Simulator | None = None
    error, words = "", np.zeros(8, np.uint32)
    try:
        sdk = "1.4" if "1.4" in options else "2.10"
        warner = program = csl_sim.Program(flags, sdk, sources)
        if "layout" not in options:
            warner = simulator = csl_sim.Simulator(program)
            simulator.launch("run", [])
            simulator.copy_from_device("out", (pes - 1, 0, 1, 1), words, False)
            simulator.stop()
    except csl_sim.SimulatorError as failure:
        error = str(failure)
    return warner.warnings() if warner else [], error, list(words.view(np.float32))


def mismatches(
    text: str, warnings: list[str], error: str, out: list[float]
) -> list[str]:
    problems = []
    unexplained = warnings + error.splitlines()[:1]
    for number, line in enumerate(text.splitlines(), 1):
        match = re.search(r"// (error|warning|message|out): (.*)", line)
        if not match:
            continue
        kind, wanted = match.groups()
        if kind == "out":
            values = [float(word) for word in wanted.split()]
            if values != out[: len(values)]:
                problems.append(f"out is {out}")
            continue
        if kind == "message":
            found = error.splitlines()[:1] if wanted in error else []
        else:
            pattern = rf"case.csl:{number}:\d+: {kind}: .*{re.escape(wanted)}"
            found = [each for each in unexplained if re.match(pattern, each)]
        if not found:
            problems.append(f"line {number} expects '{wanted}'")
        unexplained = [each for each in unexplained if each not in found]
    return problems + [f"unexpected: {each}" for each in unexplained]


def main() -> int:
    content = Path(sys.argv[1]).read_text()
    cases = list(re.finditer(r"^//--- (.*)\n((?:(?!//---).*\n)*)", content, re.M))
    failures = 0 if cases else 1
    for case in cases:
        name, *options = case[1].split()
        # Padding makes a message's line that of the test file.
        text = "\n" * content.count("\n", 0, case.start(2)) + case[2]
        chips = [chip for chip in ("wse2", "wse3") if chip in options]
        seeds = range(1 if "unshuffled" in options else 6)
        for chip, seed in itertools.product(chips or ["wse2", "wse3"], seeds):
            problems = mismatches(text, *simulate(text, options, chip, seed))
            if problems:
                print(f"{name} on {chip}, seed {seed}:", *problems, sep="\n  ")
                failures += 1
                break
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
