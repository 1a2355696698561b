"""Holds each program of test/programs to the cycles that ceilings.csv records.

A program may take 2% more modelled cycles than its row says. The error of the report's
prediction may grow by 2 points, or up to 5%, and no run may beat the report's lower
bound. `steps` is the number of steps that the report cannot know, over all launches;
--record guesses it for a new row, so check it.
"""

import argparse
import csv
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.dont_write_bytecode = True
sys.path.insert(0, str(ROOT / "benchmarks"))
from measure import Bench, Case, CommandError  # noqa: E402

PROGRAMS = ROOT / "test" / "programs"
CHIPS = ("wse2", "wse3")
COLUMNS = ("program", "chip", "cycles", "steps", "error")
SLOWER, ERROR_GROWTH, SMALL_ERROR = 1.02, 2, 5


def cases(words, chips):
    for source in sorted(PROGRAMS.glob("*/*.c*")):
        name, text = str(source.relative_to(PROGRAMS)), source.read_text()
        if text.startswith("// refuse:") or not any(word in name for word in words):
            continue
        flags = " ".join(re.findall(r"^// flags: (.*)", text, re.MULTILINE)).split()
        own = [chip for chip in CHIPS if f"--target={chip}" in flags]
        for chip in chips:
            if chip in (own or CHIPS):
                yield name, chip, Case(source, options=[f"--target={chip}", *flags])


def measure(bench, case, steps):
    """The cycles, steps and error of a row. An open loop leaves no prediction."""
    kernels = {kernel["name"]: kernel for kernel in bench.build(case, "-O0")}
    run = bench.run(check=False)
    known, least, open_steps = 0, 0, []
    for name, launches in Counter(run.kernels).items():
        kernel = kernels[name]
        step = kernel["step"]["cycles"]
        # A loop that ends early takes fewer steps than the report gives.
        own = None if steps and len(kernels) == 1 else kernel["steps"]
        known += launches * (kernel["other_cycles"] + step * (own or 0))
        least += launches * kernel["step"]["bound"]["cycles"] * (own or 0)
        if kernel["step"]["has_open_loop"]:
            return {"cycles": run.cycles, "steps": "", "error": ""}
        if own is None:
            open_steps += [step] * launches
    if least > run.cycles:
        raise CommandError(f"{run.cycles} cycles, below the bound of {least:.0f}")
    if open_steps:
        step = sum(open_steps) / len(open_steps)
        steps = int(steps or round((run.cycles - known) / step))
        known += steps * step
    return {
        "cycles": run.cycles,
        "steps": steps if open_steps else "",
        "error": f"{100 * (known / run.cycles - 1):+.1f}",
    }


def faults(now, row):
    if now["cycles"] > int(row["cycles"]) * SLOWER:
        yield "slower"
    if row["error"]:
        most = max(abs(float(row["error"])) + ERROR_GROWTH, SMALL_ERROR)
        if not now["error"] or abs(float(now["error"])) > most:
            yield "worse predicted"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "words", nargs="*", help="only the paths that hold one of these"
    )
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--chip", choices=CHIPS)
    parser.add_argument(
        "--table", type=Path, default=Path(__file__).with_suffix(".csv")
    )
    parser.add_argument("--record", action="store_true", help="rewrite their rows")
    options = parser.parse_args()

    with options.table.open() as file:
        table = {(row["program"], row["chip"]): row for row in csv.DictReader(file)}
    chosen = list(
        cases(options.words or [""], [options.chip] if options.chip else CHIPS)
    )
    failures = [] if chosen else ["no program has such a name"]
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.build.resolve(), Path(folder))
        for name, chip, case in chosen:
            row = table.get((name, chip))
            if not row and not options.record:
                failures.append(f"{name} {chip}: no row; add it with --record")
                continue
            try:
                now = measure(bench, case, row and row["steps"])
            except CommandError as error:
                failures.append(f"{name} {chip}: {error}")
                continue
            line = f"{name} {chip}: {now['cycles']} cycles, error {now['error'] or '-'}"
            if row:
                change = now["cycles"] / int(row["cycles"]) - 1
                line += f" ({change:+.1%} on {row['cycles']}, {row['error'] or '-'})"
            print(line, flush=True)
            if options.record:
                table[name, chip] = {"program": name, "chip": chip, **now}
            else:
                failures += [f"{line}: {fault}" for fault in faults(now, row)]

    if options.record:
        with options.table.open("w") as file:
            writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
            writer.writeheader()
            writer.writerows(
                row
                for key, row in sorted(table.items())
                if (PROGRAMS / key[0]).exists()
            )
    for failure in failures:
        print("FAIL", failure, file=sys.stderr)
    return bool(failures)


sys.exit(main())
