"""Runs programs natively and on the simulator, and compares what they print.

Each --with gives the translator's flags for one more run. A line `// flags: ...` in a
program adds to all of them, and `// tolerance: T` replaces the usual one.
A first line `// refuse: LINE WORD|WORD` expects an error.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

TOLERANCE = 1e-4


def output(*command, **variables):
    done = subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{command[0]} gave {done.returncode}\n{done.stderr}"
    assert "stencil: warning" not in done.stderr, done.stderr
    return done.stdout


def assert_close(printed, reference, exact, tolerance):
    got, want = (np.array(text.split(), dtype=float) for text in (printed, reference))
    assert want.size and got.size == want.size, "a different number of values"
    typical = np.median(np.abs(want[np.isfinite(want) & (want != 0)]))
    slack = tolerance * (np.abs(want) + typical)
    slack[exact | ((want == np.round(want)) & (got == np.round(got)))] = 0
    same = (got == want) | (np.isnan(got) & np.isnan(want))
    with np.errstate(invalid="ignore"):
        wrong = np.flatnonzero(~(same | (np.abs(got - want) <= slack)))
    assert not wrong.size, f"value {wrong[0]} is {got[wrong[0]]}, not {want[wrong[0]]}"


class Program:
    def __init__(self, source, scratch, options):
        self.source, self.scratch, self.options = source, scratch, options
        self.text = source.read_text()
        is_c = source.suffix == ".c"
        self.compiler = "clang" if is_c else "clang++"
        self.cflags = ["-std=c11" if is_c else "-std=c++20"]
        self.cflags += shlex.split(options.cflags)
        self.reference = None

    def compile(self, source, *more):
        binary = self.scratch / "program"
        plain = ["-w", "-ffp-contract=off", "-o", binary]
        output(self.compiler, *self.cflags, *plain, source, *more, "-lm")
        return binary

    def translation(self, flags):
        folder = self.scratch / "out"
        command = ["stencil-translate", self.source, "-o", folder, *flags]
        return [*command, "--", *self.cflags], folder

    def offload(self, flags):
        link = output("pkg-config", "--cflags", "--libs", "stencil-runtime").split()
        if self.options.plugin:
            plugin = f"-fplugin={self.options.build}/lib/StencilPlugin.so"
            flags = [f"-fplugin-arg-stencil-{flag.lstrip('-')}" for flag in flags]
            return self.compile(self.source, plugin, *flags, *link)
        command, folder = self.translation(flags)
        output(*command)
        host = folder / f"{self.source.stem}.host{self.source.suffix}"
        return self.compile(host, *link)

    def check_refusal(self, flags, line, words):
        command, folder = self.translation(flags)
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 1 and not folder.exists(), done.stderr
        assert f"{self.source.name}:{line}:" in done.stderr, done.stderr
        messages = "\n".join(re.findall(r"(?:error|note): (.*)", done.stderr))
        assert re.search(words, messages, re.IGNORECASE), done.stderr
        return "refused"

    def check(self, flags):
        for own in re.findall(r"^// flags: (.*)", self.text, re.MULTILINE):
            named = {flag.split("=")[0] for flag in own.split()}
            flags = [f for f in flags if f.split("=")[0] not in named] + own.split()
        if refusal := re.match(r"// refuse: (\d+) (.*)", self.text):
            return self.check_refusal(flags, *refusal.groups())

        self.reference = self.reference or output(self.compile(self.source))
        binary = self.offload(flags)
        report = self.scratch / "report.jsonl"
        runs = set()
        for seed in range(self.options.seeds):
            report.unlink(missing_ok=True)
            runs.add(output(binary, CSL_SIM_SEED=str(seed), STENCIL_REPORT=str(report)))
        assert len(runs) == 1, "the result depends on timing"
        own = re.search(r"^// tolerance: (.*)", self.text, re.MULTILINE)
        tolerance = float(own[1]) if own else TOLERANCE
        assert_close(runs.pop(), self.reference, self.options.exact, tolerance)
        launches = [json.loads(line) for line in report.read_text().splitlines()]
        pes = max(launch["pes"] for launch in launches)
        return f"{len(launches)} launches, {pes} PEs"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--build", required=True)
    parser.add_argument("--with", dest="runs", action="append")
    parser.add_argument("--cflags", default="")
    parser.add_argument("--seeds", type=int, default=3, help="the first is unshuffled")
    parser.add_argument("--exact", action="store_true", help="compare bit for bit")
    parser.add_argument("--plugin", action="store_true")
    options = parser.parse_args()

    sources = [
        file
        for path in options.paths
        for file in (sorted(path.glob("*.c*")) if path.is_dir() else [path])
    ]
    failures = 0
    for source in sources:
        with tempfile.TemporaryDirectory() as scratch:
            program = Program(source, Path(scratch), options)
            for flags in options.runs or [""]:
                try:
                    print(f"{source.name} [{flags}]: {program.check(flags.split())}")
                except AssertionError as failure:
                    failures += 1
                    print(f"FAIL {source.name} [{flags}]: {failure}", file=sys.stderr)
    return 1 if failures or not sources else 0


sys.exit(main())
