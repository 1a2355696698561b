#!/usr/bin/env python3
"""Prints the tables of docs/mapping.md, on small tiles and on bundles of columns."""

from measure import Bench, Case
from tables import ROOT, Table, print_tables

PROGRAMS = ROOT / "benchmarks" / "programs"


def small(bench: Bench) -> Table:
    """Modelled cycles a step, with the prediction"""
    yield ("Tile", "Five-point star", "Nine-point box")
    for side in (1, 2, 4, 10):
        size = 6 * side - 2
        case = Case(PROGRAMS / "plane.cpp", {"NX": size, "NY": size}).given(
            "--distribute=0,1", f"--tile={side}x{side}"
        )
        # Whole turns of the loop, which may make four steps each.
        steps = [bench.step(case.sized(BOX=box), (12, 24)) for box in (0, 1)]
        cells = (f"{step.cycles:.1f} ({step.predicted:.1f})" for step in steps)
        yield (f"{side}x{side}", *cells)


def bundles(bench: Bench) -> Table:
    """Modelled cycles a point of 3-D stars, with the prediction"""
    yield ("Tile", "Column", "Radius 1", "Radius 4")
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
        yield (tile, f"{height:,}", *cells)


if __name__ == "__main__":
    print_tables(__doc__, small, bundles)
