#!/usr/bin/env python3
"""Prints the table of docs/points.md on what receivers add to a step."""

import argparse
import json
import tempfile
from pathlib import Path

from measure import Bench, Case, output_of

ROOT = Path(__file__).resolve().parent.parent
SOURCE = ROOT / "benchmarks" / "programs" / "receivers.c"
SURVEY = {"N": 700, "DEPTH": 600, "STEPS": 1000}
SURVEY_RECEIVERS = 10_000


def row(run: str, radius: int, dense: float, full: float) -> str:
    return (
        f"| {run} | {2 * radius} | {dense:,.0f} | {full:,.0f} "
        f"| {full / dense - 1:.1%} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", type=Path, default=ROOT / "build")
    parser.add_argument("--side", type=int, default=40, help="PEs along x and y")
    parser.add_argument("--target", default="wse3")
    options = parser.parse_args()
    side = options.side
    print("| Run | Order in space | Cycles a step | With receivers | Added |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.prefix, Path(folder))
        for radius in (1, 4):
            case = Case(SOURCE, {"R": radius}, [f"--target={options.target}"])
            small = case.sized(N=side, DEPTH=400).given(
                "--distribute=0,1", "--tile=1x1"
            )
            dense, full = (
                bench.step(small.sized(RECEIVERS=count), (2, 4))
                for count in (0, side * side)
            )
            name = f"{side}x{side}x400, {side * side:,} receivers"
            print(row(f"{name}, simulated", radius, dense.cycles, full.cycles))
            print(row("The same, predicted", radius, dense.predicted, full.predicted))
            surveys = (
                bench.translation(case.sized(**SURVEY, RECEIVERS=n), "--report=json")
                for n in (0, SURVEY_RECEIVERS)
            )
            cycles = (
                json.loads(output_of(command))["kernels"][0]["step"]["cycles"]
                for command in surveys
            )
            name = f"700x700x600, {SURVEY_RECEIVERS:,} receivers, predicted"
            print(row(name, radius, *cycles), flush=True)


if __name__ == "__main__":
    main()
