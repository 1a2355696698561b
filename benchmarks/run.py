#!/usr/bin/env python3
"""Prints the tables of docs/performance.md. A figure past its goal is marked."""

import argparse
import json
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from measure import Bench, Case, CommandError, output_of

ROOT = Path(__file__).resolve().parent.parent
WORKLOADS = ROOT / "test" / "programs"
PROGRAMS = ROOT / "benchmarks" / "programs"
CHIPS = ("wse2", "wse3")
WAFER = (750, 994)
COLUMN_A_PE = ("--distribute=0,1", "--tile=1x1")
COLUMN = 400

# The test programs that run until their data says so, and the mean steps of a launch
# in those that pass the number at run time.
CONVERGING = ("adaptive_dt", "conjugate_gradient", "jacobi_tolerance")
STEPS = {
    "box27": 3,
    "column_matvec": 5,
    "copyback_vla": 4,
    "fdtd3d": 4,
    "flat_macro_bind": 5,
    "game_of_life": 5,
    "hdiff_limiter": 3,
    "lbm_d2q9": 5,
    "neumann_clamp": 5,
    "periodic_wrap": 6,
    "pointer_offsets_omp": 3,
    "radius_loop": 6,
    "red_black": 3,
    "signed_unsigned_stats": 3,
    "sliced_matmul": 3,
    "source_receiver": 7,
    "struct_members": 3.5,
    "thomas": 4,
    "time_index": 7,
    "variable_coefficients": 6,
    "vector_swap": 5,
    "view_template": 4,
}

# A table's heading, then its rows.
Table = Iterator[tuple[str, ...]]


@dataclass(frozen=True)
class Workload:
    name: str
    # The PEs of a row that hold only boundary values.
    border: int
    most_operations: int
    least_column: int

    def on(self, chip: str, width: int, height: int, column: int = COLUMN) -> Case:
        return Case(
            WORKLOADS / "paper" / f"{self.name}.cpp",
            {"NX": width - self.border, "NY": height - self.border, "NZ": column},
            (f"--target={chip}", *COLUMN_A_PE),
        )


SEISMIC = Workload("seismic25", 8, 29, 2500)
JACOBIAN = Workload("jacobian", 2, 10, 3500)
PAPER = (
    JACOBIAN,
    Workload("diffusion", 4, 17, 3000),
    Workload("acoustic", 4, 18, 2400),
    SEISMIC,
    Workload("uvbke", 1, 12, 1300),
)


def marked(figure: str, is_met: bool) -> str:
    return figure if is_met else f"**{figure}** (miss)"


def at_most(value: float, goal: float, form: str = ",.0f") -> str:
    return marked(format(value, form), value <= goal)


def change(value: float, reference: float, goal: float) -> str:
    share = value / reference - 1
    return marked(f"{share:+.1%}", abs(share) <= goal)


def cycles(bench: Bench) -> Table:
    """Operations a point and modelled cycles a step, on 20x20 PEs"""
    yield (
        *("Workload", "Chip", "Operations", "Goal", "Cycles", "Buffered", "Gain"),
        *("Bound", "Over bound", "Prediction"),
    )
    for workload in PAPER:
        for chip in CHIPS:
            case = workload.on(chip, 20, 20)
            step = bench.step(case)
            buffered = bench.step(case.given("--exchange=buffered"))
            # WSE-2's switches are weaker, which tells beyond a radius of 1.
            goal = workload.most_operations + 4 * (
                chip == "wse2" and workload.border > 2
            )
            yield (
                *(workload.name, chip),
                *(at_most(step.operations_per_point, goal, ".1f"), str(goal)),
                *(f"{step.cycles:,.0f}", f"{buffered.cycles:,.0f}"),
                *(f"{buffered.cycles / step.cycles:.2f}", f"{step.bound:,.0f}"),
                at_most(step.cycles / step.bound, 1.25, ".2f"),
                change(step.predicted, step.cycles, 0.1),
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
    yield ("Workload", *CHIPS, "Goal")
    for workload in PAPER:
        goal = workload.least_column
        heights = [tallest_column(bench, workload.on(chip, 12, 12)) for chip in CHIPS]
        yield (
            workload.name,
            *(marked(f"{n:,}", n >= goal) for n in heights),
            f"{goal:,}",
        )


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
                change(large, small, 0.05),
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
                at_most(step.cycles / step.bound, 1.3, ".2f"),
                change(step.predicted, step.cycles, 0.1),
            )


def reduce(bench: Bench) -> Table:
    """Modelled cycles of a step that is one all-reduce, with the prediction's error"""
    kinds = {"Float sum": 1, "Integer sum": 2, "Integer maximum": 4, "All three": 7}
    yield ("PEs", "Chip", "Goal", *kinds)
    case = Case(PROGRAMS / "all_reduce.cpp", options=COLUMN_A_PE)
    for side in (8, 32, 100):
        for chip, slope in zip(CHIPS, (6, 9), strict=True):
            sized = case.sized(NX=side, NY=side).given(f"--target={chip}")
            steps = [bench.step(sized.sized(KINDS=bits)) for bits in kinds.values()]
            goal = slope * 2 * side + 200
            yield (
                *(f"{side}x{side}", chip, f"{goal:,}"),
                *(
                    f"{at_most(step.cycles, goal)} "
                    f"({change(step.predicted, step.cycles, 0.1)})"
                    for step in steps
                ),
            )


def matvec(bench: Bench) -> Table:
    """Modelled cycles of a 64x64 matrix times each column"""
    yield ("Chip", "Cycles", "Over 4,096", "Prediction")
    case = Case(PROGRAMS / "matvec.cpp", {"NX": 4, "NY": 4, "NZ": 64}, COLUMN_A_PE)
    for chip in CHIPS:
        step = bench.step(case.given(f"--target={chip}"))
        yield (
            *(chip, f"{step.cycles:,.0f}", at_most(step.cycles / 4096, 1.3, ".2f")),
            change(step.predicted, step.cycles, 0.1),
        )


def solver(bench: Bench) -> Table:
    """Modelled cycles of an iteration of conjugate gradients on 8x8x400 unknowns"""
    yield ("Chip", "Cycles", "Prediction")
    sizes = {"NX": 8, "NY": 8, "NZ": COLUMN}
    case = Case(PROGRAMS / "conjugate_gradient.cpp", sizes, COLUMN_A_PE)
    for chip in CHIPS:
        step = bench.step(case.given(f"--target={chip}"), (2, 4))
        yield (chip, f"{step.cycles:,.0f}", change(step.predicted, step.cycles, 0.1))


def predictions(bench: Bench) -> Table:
    """Predicted against simulated cycles of each test program, as it is mapped"""
    yield (
        "Program",
        *(f"{chip} {what}" for chip in CHIPS for what in ("cycles", "prediction")),
    )
    for folder in ("paper", "idioms", "shapes", "columns", "reductions"):
        for source in sorted((WORKLOADS / folder).iterdir()):
            if source.stem in CONVERGING:
                continue
            row = [source.stem]
            for chip in CHIPS:
                kernels = bench.build(Case(source, options=[f"--target={chip}"]))
                run = bench.run()
                predicted = (
                    len(run.kernels)
                    // len(kernels)
                    * sum(
                        kernel["other_cycles"]
                        + kernel["step"]["cycles"]
                        * (kernel["steps"] or STEPS[source.stem])
                        for kernel in kernels
                    )
                )
                row += [f"{run.cycles:,}", change(predicted, run.cycles, 0.1)]
            yield tuple(row)


def translation(bench: Bench) -> Table:
    """Translation from C++ for WSE-3: CPU time (median of 5) and peak memory"""
    yield ("Program", "Grid", "Seconds", "Goal", "MiB")
    cases = [(w.on("wse3", *pes), 0.3) for w in PAPER for pes in ((20, 20), WAFER)]
    cases += [
        (Case(PROGRAMS / "plane.cpp", {"NX": 20000, "NY": 20000}), 1),
        (
            Case(JACOBIAN.on("wse3", 2, 2).source, {"NX": 2000, "NY": 2000, "NZ": 200}),
            1,
        ),
    ]
    for case, goal in cases:
        runs = [bench.translate(case.sized(STEPS=1000)) for _ in range(5)]
        yield (
            case.source.stem,
            "x".join(map(str, case.macros.values())),
            at_most(statistics.median(run.cpu_seconds for run in runs), goal, ".2f"),
            f"{goal:g}",
            f"{max(run.peak_mebibytes for run in runs):.0f}",
        )


def simulation(bench: Bench) -> Table:
    """Two steps of seismic25 on 100x100 PEs with columns of 450: the whole program"""
    yield ("Chip", "CPU seconds", "MiB")
    for chip in CHIPS:
        bench.build(SEISMIC.on(chip, 100, 100, 450).sized(STEPS=2))
        usage = bench.run(check=False).usage
        yield (
            chip,
            at_most(usage.cpu_seconds, 30, ".1f"),
            at_most(usage.peak_mebibytes, 2048),
        )


TABLES: dict[str, Callable[[Bench], Table]] = {
    table.__name__: table
    for table in (
        *(cycles, profile, columns, scaling, tiles, reduce, matvec),
        *(solver, predictions, translation, simulation),
    )
}


def print_table(table: Callable[[Bench], Table], bench: Bench) -> None:
    print(f"{table.__doc__}\n")
    for number, row in enumerate(table(bench)):
        print("| " + " | ".join(row) + " |", flush=True)
        if number == 0:
            print("|---" * len(row) + "|")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables",
        nargs="*",
        metavar="TABLE",
        help=f"of {', '.join(TABLES)}; default all",
    )
    parser.add_argument(
        "--prefix", type=Path, default=ROOT / "build", help="a build or an installation"
    )
    arguments = parser.parse_args()
    for name in arguments.tables:
        if name not in TABLES:
            parser.error(f"there is no table '{name}'; choose from {', '.join(TABLES)}")
    has_failed = False
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.prefix.resolve(), Path(folder))
        for name in arguments.tables or TABLES:
            try:
                print_table(TABLES[name], bench)
            except (CommandError, FileNotFoundError) as error:
                print(f"error: {error}", file=sys.stderr)
                has_failed = True
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
