"""Translates and runs programs, and compares them with their native builds."""

import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

TOLERANCE = 1e-4
SECONDS = 900


@dataclass(frozen=True)
class Verdict:
    # "ok", "rejected" (rightly), "refused", "accepted" (wrongly), "wrong" or
    # "crashed"; or "slow", for one spelling beside another.
    kind: str
    detail: str = ""
    cycles: int = 0

    def resembles(self, other):
        def gist(verdict):
            text = re.sub(r"'[^']*'|\S*[\d/]\S*", "", verdict.detail)
            return verdict.kind, "" if verdict.kind == "wrong" else text

        return gist(self) == gist(other)


def run(command, **variables):
    try:
        return subprocess.run(
            command,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=SECONDS,
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, -1, "", "error: timed out")


def complaint(done):
    found = re.search(r"(?:error:|Assertion|#\d+ \w+ stencil::) ?(.*)", done.stderr)
    return (found[1] if found else f"status {done.returncode} {done.stderr}")[:200]


@cache
def runtime_flags():
    command = ["pkg-config", "--cflags", "--libs", "stencil-runtime"]
    return subprocess.check_output(command, text=True).split()


def translate(program, source):
    """Nothing if there is now a host source to run."""
    out = source.with_suffix("")
    done = run(["stencil-translate", source, "-o", out, *program.flags, "--"])
    if done.returncode == 0:
        return Verdict("accepted") if program.must_refuse else None
    located = re.search(rf"{source.name}:\d+:\d+: error: ", done.stderr)
    internal = re.search(r"' op |not dominate|Stack dump|internal error", done.stderr)
    if done.returncode != 1 or not located or internal or any(out.glob("*")):
        return Verdict("crashed", complaint(done))
    return Verdict("rejected" if program.may_refuse else "refused", complaint(done))


def build(sources, binary, flags):
    """Builds one executable that runs the source whose name it is given."""
    lines = ["#include <string.h>"]
    for name, source in sources.items():
        lines += [f"#define main main_{name}", f'#include "{source}"', "#undef main"]
    lines.append("int main(int count, char **words) {")
    lines += [f'if (!strcmp(words[1], "{n}")) return main_{n}();' for n in sources]
    lines.append("return 2; }")
    batch = binary.with_suffix(source.suffix)
    batch.write_text("\n".join(lines))
    compiler = "clang" if source.suffix == ".c" else "clang++"
    common = ["-w", "-ffp-contract=off", "-fuse-ld=lld", "-lm"]
    return run([compiler, batch, "-o", binary, *flags, *common])


def difference(program, expected, actual):
    want, got = expected.split(), actual.split()
    if len(want) != len(got):
        return f"{len(got)} values, not {len(want)}"
    # C leaves open which zero fminf and fmaxf give, and so do reductions.
    any_zero = re.search("fminf|fmaxf|float term", program.text)
    for place, (a, b) in enumerate(zip(want, got, strict=True)):
        if a == b or (any_zero and float(a) == float(b)):
            continue
        close = abs(float(a) - float(b)) <= TOLERANCE * (1 + abs(float(a)))
        if program.exact or "." not in a or not close:
            return f"value {place} is {b}, not {a}"
    return None


def compare(program, native, offloaded):
    expected = run([native, program.name])
    expected.check_returncode()
    report = offloaded.with_name(program.name + ".jsonl")
    actual = run(
        [offloaded, program.name],
        STENCIL_DEVICE="sim",
        STENCIL_REPORT=str(report),
        CSL_SIM_SEED=str(program.shuffle),
    )
    if actual.returncode != 0:
        return Verdict("crashed", complaint(actual))
    found = difference(program, expected.stdout, actual.stdout)
    cycles = sum(json.loads(line)["cycles"] for line in report.read_text().splitlines())
    return Verdict("wrong", found) if found else Verdict("ok", cycles=cycles)


def judge(programs, suffix):
    """A verdict for each program. All share two compiles."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        verdicts, sources, hosts = [], {}, {}
        for program in programs:
            source = folder / (program.name + suffix)
            source.write_text(program.text)
            verdicts.append(translate(program, source))
            if not verdicts[-1]:
                sources[program.name] = source
                hosts[program.name] = (
                    folder / program.name / f"{program.name}.host{suffix}"
                )
        if not sources:
            return verdicts

        native, offloaded = folder / "native", folder / "offloaded"
        build(sources, native, []).check_returncode()
        built = build(hosts, offloaded, runtime_flags())
        if built.returncode != 0:
            failure = Verdict("crashed", "host source: " + complaint(built))
            return [verdict or failure for verdict in verdicts]
        return [
            verdict or compare(program, native, offloaded)
            for program, verdict in zip(programs, verdicts, strict=True)
        ]
