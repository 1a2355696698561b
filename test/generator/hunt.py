"""Hunts for miscompiles with random stencil programs. See docs/testing.md."""

import argparse
import sys
from collections import Counter
from functools import cache
from pathlib import Path

from choices import Choices, shrink
from judge import judge
from program import generate

BATCH = 20
KINDS = ["ok", "rejected", "refused", "accepted", "wrong", "crashed"]


def suffix_of(seed):
    # The text is both C and C++; C++'s headers take far longer to read.
    return ".cpp" if seed // BATCH % 8 == 1 else ".c"


def save_shrunk(seed, verdict, folder):
    @cache
    def fails(program):
        return judge([program], suffix_of(seed))[0].resembles(verdict)

    program = generate(shrink(seed, lambda choose: fails(generate(choose))))
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / (program.name + suffix_of(seed))
    path.write_text(program.text)
    print(f"  shrunk to {path}; run it with CSL_SIM_SEED={program.shuffle}", flush=True)


def verdicts(first, count):
    end = first + count
    while first < end:
        seeds = range(first, min(end, first - first % BATCH + BATCH))
        programs = [generate(Choices(seed)) for seed in seeds]
        yield from zip(seeds, judge(programs, suffix_of(first)), strict=True)
        first = seeds.stop


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=BATCH, help="how many programs")
    parser.add_argument("--show", action="store_true", help="only print the first")
    parser.add_argument(
        "--shrink", type=Path, metavar="DIR", help="shrink one failure of each sort"
    )
    options = parser.parse_args()
    if options.show:
        print(generate(Choices(options.first)).text, end="")
        return 0

    counts, seen = Counter(), []
    for seed, verdict in verdicts(options.first, options.count):
        counts[verdict.kind] += 1
        if verdict.kind in ("ok", "rejected"):
            continue
        print(f"seed {seed} {verdict.kind}: {verdict.detail}", flush=True)
        is_new = verdict.kind == "wrong" or not any(map(verdict.resembles, seen))
        seen.append(verdict)
        if options.shrink and is_new:
            save_shrunk(seed, verdict, options.shrink)
    print(", ".join(f"{counts[kind]} {kind}" for kind in KINDS))
    return 1 if counts["accepted"] + counts["wrong"] + counts["crashed"] else 0


if __name__ == "__main__":
    sys.exit(main())
