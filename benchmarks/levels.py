#!/usr/bin/env python3
"""Prints the tables of docs/performance.md on levels, far reads and pipelines."""

import argparse
import json
import tempfile
from pathlib import Path

from measure import Bench, Case, output_of

ROOT = Path(__file__).resolve().parent.parent
LEVELS = ROOT / "test" / "programs" / "levels"
PROGRAMS = ROOT / "benchmarks" / "programs"
ORDERED = ROOT / "test" / "programs" / "ordered"
# The share of a row's tiles that cross its middle, on average.
CROSSINGS = {"a[N-1-i][j]": 1, "a[(i+N/2)%N][j]": 1, "a[j][i]": 0.5}


def second_step(bench: Bench, case: Case) -> tuple[int, float, int]:
    """Its cycles on the simulator and as predicted, and the bytes on a PE."""
    cycles = []
    for steps in (1, 2):
        (kernel,) = bench.build(case.sized(STEPS=steps))
        cycles.append(bench.run().cycles)
    return cycles[1] - cycles[0], kernel["step"]["cycles"], kernel["memory"]["total"]


def vcycle(bench: Bench) -> None:
    depth = 64
    print("| PEs | Levels | Cycles a V-cycle | A fine point of a PE | Predicted |")
    print("|---|---|---|---|---|")
    for side in (16, 32, 64):
        case = Case(LEVELS / "vcycle_arrays.cpp", {"SIDE": side, "DEPTH": depth})
        cycles, predicted, _ = second_step(
            bench, case.given("--distribute=0,1", "--tile=1x1")
        )
        print(
            f"| {side + 2}x{side + 2} | {side.bit_length()} | {cycles:,} "
            f"| {cycles / depth:.0f} | {predicted / depth:.0f} |"
        )


def crossing(bench: Bench) -> None:
    tile = 16
    print(
        "| Read | PEs | Cycles | For each word of a middle link | Predicted | Bytes |"
    )
    print("|---|---|---|---|---|---|")
    for read, share in CROSSINGS.items():
        for side in (8, 16, 32):
            case = Case(PROGRAMS / "crossing.cpp", {"N": side * tile, "READ": read})
            cycles, predicted, used = second_step(
                bench, case.given("--distribute=0,1", f"--tile={tile}x{tile}")
            )
            words = side * tile * tile * share
            print(
                f"| `{read}` | {side}x{side} | {cycles:,} | {cycles / words:.2f} "
                f"| {predicted:,.0f} | {used:,} |"
            )


def line(bench: Bench) -> None:
    print("| Points | PEs | Tile | Predicted cycles a point of a PE |")
    print("|---|---|---|---|")
    for points in (10**6, 10**9):
        case = Case(PROGRAMS / "line.cpp", {"N": points})
        report = json.loads(output_of(bench.translation(case, "--report=json")))
        (kernel,) = report["kernels"]
        (width, height), (tile, _) = kernel["fabric"], kernel["tile"]
        cycles = kernel["step"]["cycles"] / tile
        print(f"| {points:,} | {width}x{height:,} | {tile:,} | {cycles:.1f} |")


def pipelines(bench: Bench) -> None:
    print("| Program | Grid | PEs | Predicted cycles a step | Chain of points |")
    print("|---|---|---|---|---|")
    for name, grid, sizes in (
        ("nonlinear_relaxation.c", "2000x2000", {"N": 2000}),
        ("box_in_place.c", "256x257x256", {"N": 256, "K": 256, "STEPS": 10}),
    ):
        case = Case(ORDERED / name, sizes)
        report = json.loads(output_of(bench.translation(case, "--report=json")))
        (kernel,) = report["kernels"]
        (width, height), step = kernel["fabric"], kernel["step"]
        print(
            f"| `{name}` | {grid} | {width}x{height:,} "
            f"| {step['cycles']:,.0f} | {step['bound']['chain']:,.0f} |"
        )


def main() -> None:
    tables = {table.__name__: table for table in (vcycle, crossing, line, pipelines)}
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
