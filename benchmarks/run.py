#!/usr/bin/env python3
"""Prints the tables of docs/performance.md."""

import csv
import json
import re
import statistics
from dataclasses import dataclass

from measure import Bench, Case, CommandError, output_of
from tables import ROOT, Table, print_tables

WORKLOADS = ROOT / "test" / "programs"
PROGRAMS = ROOT / "benchmarks" / "programs"
CHIPS = ("wse2", "wse3")
WAFER = (750, 994)
COLUMN_A_PE = ("--distribute=0,1", "--tile=1x1")
COLUMN = 400

# The inputs of peer_inputs.cpp in order, and the columns computed along each side.
PEER_INPUTS = {
    "Jacobi": 18,
    "25-point": 12,
    "Diffusion": 16,
    "Acoustic": 16,
    "UVBKE": 18,
    "Seismic 25-point": 20,
}


@dataclass(frozen=True)
class Workload:
    name: str
    # The PEs of a row that hold only boundary values.
    border: int

    def on(self, chip: str, width: int, height: int, column: int = COLUMN) -> Case:
        return Case(
            WORKLOADS / "paper" / f"{self.name}.cpp",
            {"NX": width - self.border, "NY": height - self.border, "NZ": column},
            (f"--target={chip}", *COLUMN_A_PE),
        )


SEISMIC = Workload("seismic25", 8)
JACOBIAN = Workload("jacobian", 2)
PAPER = (
    JACOBIAN,
    Workload("diffusion", 4),
    Workload("acoustic", 4),
    SEISMIC,
    Workload("uvbke", 1),
)


def change(value: float, reference: float) -> str:
    return f"{value / reference - 1:+.1%}"


def cycles(bench: Bench) -> Table:
    """Operations a point and modelled cycles a step, on 20x20 PEs"""
    yield (
        *("Workload", "Chip", "Operations", "Cycles", "Buffered", "Gain"),
        *("Bound", "Over bound", "Prediction"),
    )
    for workload in PAPER:
        for chip in CHIPS:
            case = workload.on(chip, 20, 20)
            step = bench.step(case)
            buffered = bench.step(case.given("--exchange=buffered"))
            yield (
                *(workload.name, chip),
                f"{step.operations_per_point:.1f}",
                *(f"{step.cycles:,.0f}", f"{buffered.cycles:,.0f}"),
                *(f"{buffered.cycles / step.cycles:.2f}", f"{step.bound:,.0f}"),
                f"{step.cycles / step.bound:.2f}",
                change(step.predicted, step.cycles),
            )


def profile(bench: Bench) -> Table:
    """Where the report says that the cycles of a point go, on WSE-3"""
    yield ("Workload", "Transfers", "Local arithmetic", "The rest", "Total", "Bound")
    for workload in PAPER:
        command = bench.translation(workload.on("wse3", 20, 20), "--report=json")
        step = json.loads(output_of(command))["kernels"][0]["step"]
        transfers, local = step["breakdown"]["exchange"], step["breakdown"]["vector"]
        parts = (transfers, local, step["cycles"] - transfers - local, step["cycles"])
        yield (
            workload.name,
            *(f"{n / COLUMN:.1f}" for n in (*parts, step["bound"]["cycles"])),
        )


def tallest_column(bench: Bench, case: Case) -> int:
    """The most points that translate. They must also run in the simulator."""
    fits, too_tall = COLUMN, 48 * 1024 // 4
    while too_tall - fits > 1:
        column = (fits + too_tall) // 2
        try:
            bench.translate(case.sized(NZ=column))
            fits = column
        except CommandError as error:
            if "bytes" not in str(error):
                raise
            too_tall = column
    bench.build(case.sized(NZ=fits))
    bench.run()
    return fits


def columns(bench: Bench) -> Table:
    """The tallest column that a PE holds and runs"""
    yield ("Workload", *CHIPS)
    for workload in PAPER:
        heights = [tallest_column(bench, workload.on(chip, 12, 12)) for chip in CHIPS]
        yield (workload.name, *(f"{n:,}" for n in heights))


def scaling(bench: Bench) -> Table:
    """Modelled cycles a step as the fabric grows"""
    yield ("Workload", "Chip", "20x20 PEs", "100x100 PEs", "Change")
    for workload in PAPER:
        for chip in CHIPS:
            small, large = (
                bench.step(workload.on(chip, n, n)).cycles for n in (20, 100)
            )
            yield (
                *(workload.name, chip, f"{small:,.0f}", f"{large:,.0f}"),
                change(large, small),
            )


def tiles(bench: Bench) -> Table:
    """Modelled cycles a step of 2-D stencils on tiles of 64x64"""
    yield ("Stencil", "Chip", "Cycles", "Bound", "Over bound", "Prediction")
    plane = Case(PROGRAMS / "plane.cpp", {"NX": 254, "NY": 254}, ["--tile=64x64"])
    for is_box, name in enumerate(("five-point star", "nine-point box")):
        for chip in CHIPS:
            step = bench.step(plane.sized(BOX=is_box).given(f"--target={chip}"))
            yield (
                *(name, chip, f"{step.cycles:,.0f}", f"{step.bound:,.0f}"),
                f"{step.cycles / step.bound:.2f}",
                change(step.predicted, step.cycles),
            )


def reduce(bench: Bench) -> Table:
    """Modelled cycles of a step that is one all-reduce, with the prediction's error"""
    kinds = {"Float sum": 1, "Integer sum": 2, "Integer maximum": 4, "All three": 7}
    yield ("PEs", "Chip", *kinds)
    case = Case(PROGRAMS / "all_reduce.cpp", options=COLUMN_A_PE)
    for side in (8, 32, 100):
        for chip in CHIPS:
            sized = case.sized(NX=side, NY=side).given(f"--target={chip}")
            steps = [bench.step(sized.sized(KINDS=bits)) for bits in kinds.values()]
            yield (
                *(f"{side}x{side}", chip),
                *(
                    f"{step.cycles:,.0f} ({change(step.predicted, step.cycles)})"
                    for step in steps
                ),
            )


def matvec(bench: Bench) -> Table:
    """Modelled cycles of a 64x64 matrix times each column"""
    yield ("Chip", "Cycles", "Cycles a product", "Prediction")
    case = Case(PROGRAMS / "matvec.cpp", {"NX": 4, "NY": 4, "NZ": 64}, COLUMN_A_PE)
    for chip in CHIPS:
        step = bench.step(case.given(f"--target={chip}"))
        yield (
            *(chip, f"{step.cycles:,.0f}", f"{step.cycles / 4096:.2f}"),
            change(step.predicted, step.cycles),
        )


def production(bench: Bench) -> Table:
    """Modelled cycles a point of the production kernels, on WSE-3"""
    yield ("Kernel", "Points on a PE", "Cycles", "Bound", "Prediction")
    line = re.compile(r"^// measure: (\S+) points=(\S+) \S+ \S+ (.*)", re.M)
    for source in sorted((WORKLOADS / "production").iterdir()):
        for size, points, options in line.findall(source.read_text()):
            macros = dict(
                zip(("NX", "NY", "NZ"), map(int, size.split("x")), strict=False)
            )
            step = bench.step(Case(source, macros, options.split()), (2, 8))
            yield (
                *(source.stem, points, f"{step.cycles / int(points):.1f}"),
                f"{step.bound / int(points):.1f}",
                change(step.predicted, step.cycles),
            )


def cycles_on_input(bench: Bench, name: str, chip: str) -> float:
    """Our cycles for a step that a row of peers.csv times."""
    options = (f"--target={chip}", *COLUMN_A_PE)
    if name == "Conjugate gradient":
        sizes = {"NX": 8, "NY": 8, "NZ": COLUMN}
        case = Case(PROGRAMS / "conjugate_gradient.cpp", sizes, options)
        return bench.step(case, (2, 4)).cycles
    side = PEER_INPUTS[name]
    sizes = {"NX": side, "NY": side, "NZ": COLUMN}
    case = Case(PROGRAMS / "peer_inputs.cpp", sizes, options)
    case = case.sized(INPUT=list(PEER_INPUTS).index(name))
    if name != "UVBKE":
        return bench.step(case).cycles
    # The peer's input has no time loop.
    bench.build(case.sized(STEPS=1))
    return bench.run().cycles


def peers(bench: Bench) -> Table:
    """Modelled cycles a point, against those of other codes that peers.csv records"""
    yield ("Peer", "Input", "Chip", "Theirs", "Realigned", "Ours", "Ratio")
    with (ROOT / "benchmarks" / "peers.csv").open() as file:
        for row in csv.DictReader(file):
            ours = cycles_on_input(bench, row["input"], row["chip"])
            yield (
                *(row["peer"], row["input"], row["chip"]),
                *(
                    f"{float(figure) / COLUMN:.1f}" if figure else ""
                    for figure in (row["cycles"], row["realigned"], ours)
                ),
                f"{int(row['cycles']) / ours:.2f}",
            )


def translation(bench: Bench) -> Table:
    """Translation from C++ for WSE-3: CPU time (median of 5) and peak memory"""
    yield ("Program", "Grid", "Seconds", "MiB")
    cases = [
        *(workload.on("wse3", *WAFER) for workload in PAPER),
        Case(PROGRAMS / "plane.cpp", {"NX": 20000, "NY": 20000}),
        Case(JACOBIAN.on("wse3", 2, 2).source, {"NX": 2000, "NY": 2000, "NZ": 200}),
    ]
    for case in cases:
        runs = [bench.translate(case.sized(STEPS=1000)) for _ in range(5)]
        yield (
            case.source.stem,
            "x".join(map(str, case.macros.values())),
            f"{statistics.median(run.cpu_seconds for run in runs):.2f}",
            f"{max(run.peak_mebibytes for run in runs):.0f}",
        )


def simulation(bench: Bench) -> Table:
    """Two steps of seismic25 on 100x100 PEs with columns of 450: the whole program"""
    yield ("Chip", "CPU seconds", "MiB")
    for chip in CHIPS:
        bench.build(SEISMIC.on(chip, 100, 100, 450).sized(STEPS=2))
        usage = bench.run(check=False).usage
        yield (chip, f"{usage.cpu_seconds:.1f}", f"{usage.peak_mebibytes:.0f}")


if __name__ == "__main__":
    print_tables(
        __doc__,
        *(peers, production, cycles, profile, columns, scaling, tiles, reduce),
        *(matvec, translation, simulation),
    )
