#!/usr/bin/env python3
"""Prints the tables of docs/performance.md on levels, far reads and pipelines."""

import json

from measure import Bench, Case, output_of
from tables import ROOT, Table, print_tables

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


def vcycle(bench: Bench) -> Table:
    """Modelled cycles of a 3-D V-cycle"""
    depth = 64
    yield ("PEs", "Levels", "Cycles a V-cycle", "A fine point of a PE", "Predicted")
    for side in (16, 32, 64):
        case = Case(LEVELS / "vcycle_arrays.cpp", {"SIDE": side, "DEPTH": depth})
        cycles, predicted, _ = second_step(
            bench, case.given("--distribute=0,1", "--tile=1x1")
        )
        yield (
            *(f"{side + 2}x{side + 2}", str(side.bit_length()), f"{cycles:,}"),
            *(f"{cycles / depth:.0f}", f"{predicted / depth:.0f}"),
        )


def crossing(bench: Bench) -> Table:
    """Modelled cycles of a read from across the mesh"""
    tile = 16
    yield (
        *("Read", "PEs", "Cycles"),
        *("For each word of a middle link", "Predicted", "Bytes"),
    )
    for read, share in CROSSINGS.items():
        for side in (8, 16, 32):
            case = Case(PROGRAMS / "crossing.cpp", {"N": side * tile, "READ": read})
            cycles, predicted, used = second_step(
                bench, case.given("--distribute=0,1", f"--tile={tile}x{tile}")
            )
            words = side * tile * tile * share
            yield (
                *(f"`{read}`", f"{side}x{side}", f"{cycles:,}"),
                *(f"{cycles / words:.2f}", f"{predicted:,.0f}", f"{used:,}"),
            )


def line(bench: Bench) -> Table:
    """A grid of one axis, translated but not run"""
    yield ("Points", "PEs", "Tile", "Predicted cycles a point of a PE")
    for points in (10**6, 10**9):
        case = Case(PROGRAMS / "line.cpp", {"N": points})
        report = json.loads(output_of(bench.translation(case, "--report=json")))
        (kernel,) = report["kernels"]
        (width, height), (tile, _) = kernel["fabric"], kernel["tile"]
        cycles = kernel["step"]["cycles"] / tile
        yield (f"{points:,}", f"{width}x{height:,}", f"{tile:,}", f"{cycles:.1f}")


def pipelines(bench: Bench) -> Table:
    """Ordered sweeps, translated but not run"""
    yield ("Program", "Grid", "PEs", "Predicted cycles a step", "Chain of points")
    for name, grid, sizes in (
        ("nonlinear_relaxation.c", "2000x2000", {"N": 2000}),
        ("box_in_place.c", "256x257x256", {"N": 256, "K": 256, "STEPS": 10}),
    ):
        case = Case(ORDERED / name, sizes)
        report = json.loads(output_of(bench.translation(case, "--report=json")))
        (kernel,) = report["kernels"]
        (width, height), step = kernel["fabric"], kernel["step"]
        yield (
            *(f"`{name}`", grid, f"{width}x{height:,}"),
            *(f"{step['cycles']:,.0f}", f"{step['bound']['chain']:,.0f}"),
        )


if __name__ == "__main__":
    print_tables(__doc__, vcycle, crossing, line, pipelines)
