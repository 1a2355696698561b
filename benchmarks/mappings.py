#!/usr/bin/env python3
"""Compares the mapping that the translator chooses with those that a user can force.

Each program is translated for a set of axes and tiles. The default and the forced
mappings that are predicted to be quickest then run in the simulator. It fails if the
default takes over 10% more modelled cycles than the best of them.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

from measure import Bench, Case, CommandError, output_of

ROOT = Path(__file__).resolve().parent.parent
GOAL = 1.1
BLOCKS = ("1x1", "2x1", "1x2", "2x2", "3x3", "6x6")
# A tile that is this many times slower than the best ends the search of its axes.
HOPELESS = 2.5
ROWS = ("1", "2", "4", "8")
COMPARED = re.compile(r"compared: .* over (\d+x\d+) PEs, .* at (\d+) modelled cycles")


def case_of(source: Path, options: list[str]) -> Case:
    text = source.read_text(errors="replace")
    own = " ".join(re.findall(r"^// flags: (.*)", text, re.MULTILINE)).split()
    return Case(source, options=[*options, *own])


def families(kernels: list[Any]) -> Iterator[list[tuple[str, str]]]:
    """For each choice of axes, its mappings from the smallest tile to the largest."""
    rank = max(
        (len(array["shape"]) for k in kernels for array in k["memory"]["arrays"]),
        default=0,
    )
    for count, tiles in ((2, BLOCKS), (1, ROWS)):
        for axes in combinations(range(min(rank, 4)), count):
            option = "--distribute=" + ",".join(map(str, axes))
            yield [(option, f"--tile={tile}") for tile in tiles]


def rank_forced(bench: Bench, case: Case, kernels: list[Any]) -> list[tuple[str, str]]:
    """The forced mappings that use several PEs, quickest first by the model."""
    imported = bench.folder / "imported.mlir"
    imported.write_text(output_of(bench.translation(case, "--emit=imported")))
    found: list[tuple[int, tuple[str, str]]] = []
    for family in families(kernels):
        for options in family:
            command = bench.translation(
                replace(case, source=imported), *options, "--remarks"
            )
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            # Only a want of PEs is cured by a larger tile.
            if "PEs, but the fabric has" in done.stderr:
                continue
            compared = COMPARED.findall(done.stderr)
            if done.returncode != 0 or all(pes == "1x1" for pes, _ in compared):
                break
            cycles = sum(int(number) for _, number in compared)
            found.append((cycles, options))
            if cycles > HOPELESS * min(found)[0]:
                break
    return [options for _, options in sorted(found)]


def compare(bench: Bench, case: Case, simulated: int) -> tuple[int, int, str] | None:
    """The cycles of the default and of the best forced mapping, and its options."""
    try:
        kernels = bench.build(case, "-O0")
    except CommandError:
        return None
    default = bench.run(check=False).cycles
    runs = []
    for options in rank_forced(bench, case, kernels)[:simulated]:
        bench.build(case.given(*options), "-O0")
        runs.append((bench.run(check=False).cycles, " ".join(options)))
    return (default, *min(runs)) if runs else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "paths", nargs="+", type=Path, help="programs, or their folders"
    )
    parser.add_argument(
        "--prefix", type=Path, default=ROOT / "build", help="a build or an installation"
    )
    parser.add_argument(
        "--simulate",
        type=int,
        default=2,
        metavar="N",
        help="the forced mappings to run",
    )
    parser.add_argument("--options", default="", help="for the translator")
    parser.add_argument("-D", action="append", default=[], metavar="NAME=NUMBER")
    arguments = parser.parse_args()
    macros = {name: int(n) for name, n in (d.split("=") for d in arguments.D)}
    sources = [
        file
        for path in arguments.paths
        for file in (sorted(path.glob("*.c*")) if path.is_dir() else [path])
    ]

    has_failed = False
    print(
        "| Program | Default | Best forced | Its options | Ratio |\n" + "|---" * 5 + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.prefix.resolve(), Path(folder))
        for source in sources:
            case = case_of(source, arguments.options.split()).sized(**macros)
            name = f"{source.parent.name}/{source.stem}"
            try:
                result = compare(bench, case, arguments.simulate)
            except (CommandError, FileNotFoundError) as error:
                print(f"error: {name}: {error}", file=sys.stderr)
                has_failed = True
                continue
            if not result:
                print(f"note: {name} has no mappings to compare", file=sys.stderr)
                continue
            default, best, options = result
            miss = " (miss)" * (default > GOAL * best)
            has_failed |= bool(miss)
            print(
                f"| {name} | {default:,} | {best:,} | `{options}` "
                f"| {default / best:.2f}{miss} |",
                flush=True,
            )
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
