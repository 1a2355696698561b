#!/usr/bin/env python3
"""Prints the tables of docs/mapping.md, on small tiles and on bundles of columns."""

import argparse
import tempfile
from pathlib import Path

from measure import Bench, Case

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "benchmarks" / "programs"


def small(bench: Bench) -> None:
    print("| Tile | Five-point star | Nine-point box |")
    print("|---|---|---|")
    for side in (1, 2, 4, 10):
        size = 6 * side - 2
        case = Case(PROGRAMS / "plane.cpp", {"NX": size, "NY": size}).given(
            "--distribute=0,1", f"--tile={side}x{side}"
        )
        # Whole turns of the loop, which may make four steps each.
        steps = [bench.step(case.sized(BOX=box), (12, 24)) for box in (0, 1)]
        cells = (f"{step.cycles:.1f} ({step.predicted:.1f})" for step in steps)
        print(f"| {side}x{side} | {' | '.join(cells)} |")


def bundles(bench: Bench) -> None:
    print("| Tile | Column | Radius 1 | Radius 4 |")
    print("|---|---|---|---|")
    for tile, height in (
        ("1x1", 400),
        ("2x1", 400),
        ("2x2", 400),
        ("4x4", 100),
        ("2x2", 1100),
        ("4x4", 280),
    ):
        case = Case(PROGRAMS / "star.cpp", {"N": 16, "NZ": height}).given(
            "--distribute=0,1", f"--tile={tile}"
        )
        cells = []
        for radius in (1, 4):
            step = bench.step(case.sized(R=radius), (2, 4))
            points = int(tile[0]) * int(tile[2]) * (height - 2 * radius)
            cells.append(f"{step.cycles / points:.1f} ({step.predicted / points:.1f})")
        print(f"| {tile} | {height:,} | {' | '.join(cells)} |")


def main() -> None:
    tables = {table.__name__: table for table in (small, bundles)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="|".join(tables))
    parser.add_argument("--prefix", type=Path, default=ROOT / "build")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(tables):
        parser.error(f"no such table: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.tables or tables:
            tables[name](Bench(options.prefix, Path(folder)))
            print(flush=True)


if __name__ == "__main__":
    main()
