#!/usr/bin/env python3
"""Prints the tables of docs/performance.md on what receivers add to a step."""

import json

from measure import Bench, Case, output_of
from tables import ROOT, Table, print_tables

SOURCE = ROOT / "benchmarks" / "programs" / "receivers.c"
RADII = (1, 4)
COLUMNS = ("Order in space", "Dense step", "With receivers", "Added")


def row(radius: int, dense: float, full: float) -> tuple[str, ...]:
    return (str(2 * radius), f"{dense:,.0f}", f"{full:,.0f}", f"{full / dense - 1:.1%}")


def receivers(bench: Bench) -> Table:
    """Modelled cycles a step at 40x40x400, with 1,600 receivers"""
    yield (*COLUMNS, "Prediction")
    for radius in RADII:
        case = Case(SOURCE, {"R": radius, "N": 40, "DEPTH": 400}).given(
            "--distribute=0,1", "--tile=1x1"
        )
        # In two steps, the time levels would pass for an axis of the grid.
        dense, full = (bench.step(case.sized(RECEIVERS=n), (3, 5)) for n in (0, 1600))
        error = full.predicted / full.cycles - 1
        yield (*row(radius, dense.cycles, full.cycles), f"{error:+.1%}")


def survey(bench: Bench) -> Table:
    """Predicted cycles a step at 700x700x600, with 10,000 receivers"""
    yield COLUMNS
    for radius in RADII:
        case = Case(SOURCE, {"R": radius, "N": 700, "DEPTH": 600, "STEPS": 1000})
        reports = (
            output_of(bench.translation(case.sized(RECEIVERS=n), "--report=json"))
            for n in (0, 10_000)
        )
        steps = (json.loads(report)["kernels"][0]["step"] for report in reports)
        yield row(radius, *(step["cycles"] for step in steps))


if __name__ == "__main__":
    print_tables(__doc__, receivers, survey)
