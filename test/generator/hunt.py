"""Hunts for miscompiles with random stencil programs.

See docs/internals/testing.md.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import groupby
from pathlib import Path

from choices import Choices, shrink
from journal import Entry, Journal
from judge import Verdict, judge, save
from program import generate
from region import DEPENDENCE

BATCH = 20
# How many times the cycles of one spelling may be those of another.
MOST_SPREAD = 2


def suffix_of(seed):
    # The text is both C and C++; C++'s headers take far longer to read.
    return ".cpp" if seed // BATCH % 8 == 1 else ".c"


def save_shrunk(entry, folder):
    @cache
    def fails(program):
        return judge([program], suffix_of(entry.seed))[0].resembles(entry.verdict)

    simplest = shrink(entry.seed, lambda c: fails(generate(c, entry.spelling)))
    program = generate(simplest, entry.spelling)
    folder.mkdir(parents=True, exist_ok=True)
    paths = " ".join(map(str, save(program, folder, suffix_of(entry.seed)).values()))
    environment = " ".join(f"{name}={value}" for name, value in program.environment)
    print(f"  shrunk to {paths}; run it with {environment}", flush=True)


def spellings_of(seed, count):
    """The spellings that differ, by number. Tiles would change a hazard's meaning."""
    found = {}
    for spelling in range(count):
        program = generate(Choices(seed), spelling)
        found.setdefault(program.text.replace(program.name, ""), (spelling, program))
        if DEPENDENCE in program.excuses or program.must_refuse:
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


def judge_batch(spellings, seeds):
    families = [spellings_of(seed, spellings) for seed in seeds]
    programs = [program for family in families for program in family.values()]
    judged, entries = iter(judge(programs, suffix_of(seeds[0]))), []
    for seed, family in zip(seeds, families, strict=True):
        own = weigh([next(judged) for _ in family])
        for (spelling, program), verdict in zip(family.items(), own, strict=True):
            entries.append(Entry(seed, spelling, sorted(program.features), verdict))
    return entries


def batches(options, journal):
    """The seeds that are still to be judged, in groups of one language."""
    done = {entry.seed for entry in journal.entries}
    seeds = options.seeds or range(options.first, options.first + options.count)
    seeds = [seed for seed in seeds if seed not in done]
    if options.only:
        seeds = [s for s in seeds if options.only in generate(Choices(s)).features]
    for _, group in groupby(sorted(seeds, key=suffix_of), suffix_of):
        own = list(group)
        yield from (own[n : n + BATCH] for n in range(0, len(own), BATCH))


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("seeds", type=int, nargs="*", help="these seeds, in place of a range")
    add("--first", type=int, default=0, help="the first seed")
    add("--count", type=int, default=BATCH, help="how many seeds")
    add("--only", metavar="FEATURE", help="skip the programs without this feature")
    add("--spellings", type=int, default=1, help="how many ways to write each")
    add("--jobs", type=int, default=1, help="how many batches to judge at once")
    add("--journal", type=Path, help="keep the verdicts here, and skip its seeds")
    add("--save", type=Path, metavar="DIR", help="only write the programs there")
    add("--shrink", type=Path, metavar="DIR", help="shrink one failure of each sort")
    return parser.parse_args()


def main():
    options = parse_options()
    journal = Journal(options.journal)
    if options.save:
        options.save.mkdir(parents=True, exist_ok=True)
        for seed in (seed for batch in batches(options, journal) for seed in batch):
            for program in spellings_of(seed, options.spellings).values():
                save(program, options.save, suffix_of(seed))
        return 0

    seen = []
    with ProcessPoolExecutor(options.jobs) as pool:
        work = partial(judge_batch, options.spellings)
        for entries in pool.map(work, batches(options, journal)):
            journal.add(entries)
            for entry in entries:
                verdict = entry.verdict
                if verdict.kind in ("ok", "rejected"):
                    continue
                print(f"seed {entry} {verdict.kind}: {verdict.detail}", flush=True)
                is_new = verdict.kind == "wrong" or not any(
                    map(verdict.resembles, seen)
                )
                seen.append(verdict)
                if options.shrink and is_new and verdict.kind != "slow":
                    save_shrunk(entry, options.shrink)
    print("\n".join(journal.summary()))
    return int(journal.has_failure())


if __name__ == "__main__":
    sys.exit(main())
