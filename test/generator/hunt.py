"""Hunts for miscompiles with random stencil programs. See docs/internals/testing.md."""

import argparse
import sys
from collections import Counter
from functools import cache
from pathlib import Path

from choices import Choices, shrink
from judge import Verdict, judge
from program import generate

BATCH = 20
KINDS = ["ok", "rejected", "refused", "accepted", "wrong", "crashed", "slow"]
# How many times the cycles of one spelling may be those of another.
MOST_SPREAD = 2


def suffix_of(seed):
    # The text is both C and C++; C++'s headers take far longer to read.
    return ".cpp" if seed // BATCH % 8 == 1 else ".c"


def save_shrunk(seed, spelling, verdict, folder):
    @cache
    def fails(program):
        return judge([program], suffix_of(seed))[0].resembles(verdict)

    simplest = shrink(seed, lambda choose: fails(generate(choose, spelling)))
    program = generate(simplest, spelling)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / (program.name + suffix_of(seed))
    path.write_text(program.text)
    print(f"  shrunk to {path}; run it with CSL_SIM_SEED={program.shuffle}", flush=True)


def spellings_of(seed, count):
    """The spellings that differ, by number. Tiles would change a hazard's meaning."""
    found = {}
    for spelling in range(count):
        program = generate(Choices(seed), spelling)
        found.setdefault(program.text.replace(program.name, ""), (spelling, program))
        if program.may_refuse:
            break
    return dict(found.values())


def weigh(verdicts):
    """Marks each spelling that is refused, or far slower, where another runs."""
    least = min((v.cycles for v in verdicts if v.kind == "ok"), default=None)
    for verdict in verdicts:
        if least is not None and verdict.kind == "refused":
            yield Verdict("slow", "only some spellings run: " + verdict.detail)
        elif verdict.kind == "ok" and verdict.cycles > MOST_SPREAD * least:
            yield Verdict("slow", f"{verdict.cycles} cycles against {least}")
        else:
            yield verdict


def verdicts(first, count, spellings):
    end = first + count
    while first < end:
        seeds = range(first, min(end, first - first % BATCH + BATCH))
        families = [spellings_of(seed, spellings) for seed in seeds]
        programs = [program for family in families for program in family.values()]
        judged = iter(judge(programs, suffix_of(first)))
        for seed, family in zip(seeds, families, strict=True):
            own = weigh([next(judged) for _ in family])
            for spelling, verdict in zip(family, own, strict=True):
                yield seed, spelling, verdict
        first = seeds.stop


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=BATCH, help="how many programs")
    parser.add_argument(
        "--spellings", type=int, default=3, help="how many ways to write each"
    )
    parser.add_argument(
        "--show",
        type=int,
        nargs="?",
        const=0,
        metavar="SPELLING",
        help="only print the first",
    )
    parser.add_argument(
        "--shrink", type=Path, metavar="DIR", help="shrink one failure of each sort"
    )
    options = parser.parse_args()
    if options.show is not None:
        print(generate(Choices(options.first), options.show).text, end="")
        return 0

    counts, seen = Counter(), []
    judged = verdicts(options.first, options.count, options.spellings)
    for seed, spelling, verdict in judged:
        counts[verdict.kind] += 1
        if verdict.kind in ("ok", "rejected"):
            continue
        print(f"seed {seed}/{spelling} {verdict.kind}: {verdict.detail}", flush=True)
        is_new = verdict.kind == "wrong" or not any(map(verdict.resembles, seen))
        seen.append(verdict)
        if options.shrink and is_new and verdict.kind != "slow":
            save_shrunk(seed, spelling, verdict, options.shrink)
    print(", ".join(f"{counts[kind]} {kind}" for kind in KINDS))
    return int(any(counts[kind] for kind in ("accepted", "wrong", "crashed", "slow")))


if __name__ == "__main__":
    sys.exit(main())
