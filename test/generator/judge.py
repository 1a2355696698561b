"""Translates and runs programs, and compares them with their native builds."""

import json
import os
import re
import resource
import signal
import subprocess
import tempfile
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from outputs import difference, has_blown_up
from sources import FILES

KINDS = [
    "ok",
    "rejected",
    "refused",
    "unstable",
    "accepted",
    "wrong",
    "crashed",
    "slow",
]
FAILURES = KINDS[4:]
# A limit on CPU time does not depend on the machine's load.
CPU_SECONDS = 60
WAITING_SECONDS = 1800
# The one limit that only the launch can find.
CROWDED = r":\d+:\d+: more than \d+ points of this list lie on"


@dataclass(frozen=True)
class Verdict:
    kind: str
    detail: str = ""
    cycles: int = 0
    # CPU seconds, by the stage of the judging that took them.
    seconds: dict = field(default_factory=dict)

    def gist(self):
        """The message, without the names and numbers of one program."""
        if self.kind in ("wrong", "unstable"):
            return ""
        return re.sub(r"'[^' ]*'|[^\s']*[\d/]\S*", "_", self.detail)

    def resembles(self, other):
        return (self.kind, self.gist()) == (other.kind, other.gist())


def limit_cpu():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS + 5))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def run(command, **variables):
    try:
        return subprocess.run(
            command,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=WAITING_SECONDS,
            preexec_fn=limit_cpu,
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, -1, "", "error: it never ended")


@contextmanager
def timing(cases, stage):
    """Shares the CPU time of the commands that run meanwhile among `cases`."""
    start = os.times()
    yield
    spent = sum(os.times()[2:4]) - sum(start[2:4])
    for case in cases:
        case.seconds[stage] += round(spent / len(cases), 3)


def complaint(done):
    found = re.search(r"(?:error:|Assertion|#\d+ \w+ stencil::) ?(.*)", done.stderr)
    return (found[1] if found else f"status {done.returncode} {done.stderr}")[:200]


def failure(program, done, can_refuse):
    """The verdict on a translation, or a run, that did not succeed."""
    if done.returncode in (-signal.SIGXCPU, -signal.SIGKILL):
        return Verdict("slow", f"{Path(done.args[0]).name} ran out of CPU time")
    if re.search(CROWDED, done.stderr):
        return Verdict("refused", "too many points of a list lie on one PE")
    located = re.search(rf"{program.name}\S*:\d+:\d+: error: ", done.stderr)
    internal = re.search(r"' op |not dominate|Stack dump|internal error", done.stderr)
    message = complaint(done)
    if not can_refuse or not located or internal:
        return Verdict("crashed", message)
    is_excused = any(re.search(excuse, message) for excuse in program.excuses)
    return Verdict(
        "rejected" if program.must_refuse or is_excused else "refused", message
    )


@cache
def runtime_flags():
    command = ["pkg-config", "--cflags", "--libs", "stencil-runtime"]
    return subprocess.check_output(command, text=True).split()


def save(program, folder, suffix):
    """Writes the program's files, and gives the path of each."""
    paths = {}
    for file, text in program.files:
        paths[file] = folder / (program.name + f"_{file}" * (file != "main") + suffix)
        paths[file].write_text(text)
    return paths


class Case:
    """A program on disk, with the files of its native and its offloaded build."""

    def __init__(self, program, folder, suffix):
        self.program, self.out = program, folder / program.name
        self.seconds = Counter()
        self.native = save(program, folder, suffix)
        self.given = {f: path for f, path in self.native.items() if f != "library"}
        self.offloaded = self.native | {
            file: self.out / f"{path.stem}.host{suffix}"
            for file, path in self.given.items()
        }

    def translate(self):
        """Nothing if there are now host sources to run."""
        program, sources = self.program, self.given.values()
        with timing([self], "translating"):
            done = run(
                ["stencil-translate", *sources, "-o", self.out, *program.flags, "--"]
            )
        if "--fp=strict cannot keep its order" in done.stderr:
            # The mapper has spread the terms of a column's sum over PEs.
            self.program = replace(program, exact=False)
        if done.returncode == 0:
            return Verdict("accepted") if program.must_refuse else None
        return failure(program, done, done.returncode == 1 and not self.out.exists())

    def compare(self, native, offloaded):
        program, report = self.program, self.out / "report.jsonl"
        report.touch()
        with timing([self], "running"):
            expected = run([native, program.name])
            actual = run(
                [offloaded, program.name],
                STENCIL_DEVICE="sim",
                STENCIL_REPORT=str(report),
                XDG_CACHE_HOME=str(self.out),
                **dict(program.environment),
            )
        expected.check_returncode()
        if actual.returncode != 0:
            return failure(program, actual, "--bind-at-launch" in program.flags)
        if found := difference(program, expected.stdout, actual.stdout):
            is_unstable = not program.exact and has_blown_up(expected.stdout)
            return Verdict("unstable" if is_unstable else "wrong", found)
        launches = [json.loads(line) for line in report.read_text().splitlines()]
        return Verdict("ok", cycles=sum(launch["cycles"] for launch in launches))


def build(programs, binary, suffix, flags):
    """Builds one executable that runs the program whose name it is given.

    `programs` has the paths of each one's files, by its name.
    """
    units = {file: [] for file in FILES}
    for name, paths in programs.items():
        for file, path in paths.items():
            units[file] += [f"#define main {name}", f'#include "{path}"', "#undef main"]
    units["main"] += ["#include <string.h>", "int main(int count, char **words) {"]
    units["main"] += [f'if (!strcmp(words[1], "{n}")) return {n}();' for n in programs]
    units["main"].append("return 2; }")
    sources = {Path(f"{binary}_{file}{suffix}"): lines for file, lines in units.items()}
    for source, lines in sources.items():
        source.write_text("\n".join(lines))
    compiler = "clang" if suffix == ".c" else "clang++"
    common = ["-w", "-ffp-contract=off", "-fuse-ld=lld", "-lm"]
    return run([compiler, *filter(sources.get, sources), "-o", binary, *flags, *common])


def run_together(cases, folder, suffix):
    """A verdict for each case. They share two builds, unless one of those fails."""
    native, offloaded = folder / "native", folder / "offloaded"
    hosts = {case.program.name: case.offloaded for case in cases}
    with timing(cases, "compiling"):
        built = build(hosts, offloaded, suffix, runtime_flags())
    if built.returncode != 0 and len(cases) > 1:
        return [run_together([case], folder, suffix)[0] for case in cases]
    originals = {case.program.name: case.native for case in cases}
    with timing(cases, "compiling"):
        build(originals, native, suffix, []).check_returncode()
    if built.returncode != 0:
        return [Verdict("crashed", "host source: " + complaint(built))]
    return [case.compare(native, offloaded) for case in cases]


def judge(programs, suffix):
    """A verdict for each program, as C or as C++."""
    with tempfile.TemporaryDirectory() as scratch:
        cases = [Case(program, Path(scratch), suffix) for program in programs]
        verdicts = {case: case.translate() for case in cases}
        if ready := [case for case in cases if not verdicts[case]]:
            found = run_together(ready, Path(scratch), suffix)
            verdicts.update(zip(ready, found, strict=True))
        return [replace(verdicts[case], seconds=dict(case.seconds)) for case in cases]
