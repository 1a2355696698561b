#!/usr/bin/env python3
"""Prints the table of docs/host-statements.md on what output costs."""

import json

from measure import Bench, Case
from tables import ROOT, Table, print_tables

SOURCE = ROOT / "benchmarks" / "programs" / "reporting.cpp"
LONG = {"N": 4, "DEPTH": 100, "STEPS": 10_000, "PRINTS": 0, "SAVES": 0}
ROWS = {
    "10,000 steps of 4x4x100": LONG,
    "The same, printing each residual": LONG | {"PRINTS": 1},
    "10,000 steps of 4x4x400": LONG | {"DEPTH": 400},
    "Those, printing each residual": LONG | {"DEPTH": 400, "PRINTS": 1},
    "One step of 100x100x100, saving a plane of 40,000 bytes": LONG
    | {"N": 100, "STEPS": 1, "SAVES": 1},
}


def output(bench: Bench) -> Table:
    """What printing and saving add to a run"""
    yield ("Run", "Modelled cycles", "Stops", "Bytes at stops")
    for name, macros in ROWS.items():
        bench.build(Case(SOURCE, macros).given("--distribute=0,1", "--tile=1x1"))
        bench.run(check=False)
        launch = json.loads((bench.folder / "launches.jsonl").read_text())
        yield (name, *(f"{launch[key]:,}" for key in ("cycles", "stops", "stop_bytes")))


if __name__ == "__main__":
    print_tables(__doc__, output)
