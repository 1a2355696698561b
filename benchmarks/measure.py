"""Translates, builds and runs one program, and reads back its figures."""

import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

# Their difference holds whole periods of two or three rotating buffers.
STEP_COUNTS = (6, 12)


class CommandError(Exception):
    """A command failed; the message holds what it said."""


@dataclass(frozen=True)
class Case:
    """A program, the macros that size it, and the options to translate it."""

    source: Path
    macros: Mapping[str, int | str] = field(default_factory=dict)
    options: Sequence[str] = ()

    def sized(self, **macros: int) -> "Case":
        return replace(self, macros={**self.macros, **macros})

    def given(self, *options: str) -> "Case":
        return replace(self, options=(*self.options, *options))

    def compiler_flags(self) -> list[str]:
        standard = "-std=c11" if self.source.suffix == ".c" else "-std=c++20"
        return [standard, *(f"-D{name}={n}" for name, n in self.macros.items())]


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    peak_mebibytes: float


@dataclass(frozen=True)
class Launches:
    """What the simulator counted in one run of a program."""

    kernels: Sequence[str]
    cycles: int
    operations: int
    usage: Usage


@dataclass(frozen=True)
class Step:
    """One step as the simulator ran it, and as `--report` describes it."""

    cycles: float
    operations_per_point: float
    predicted: float
    bound: float


def execute(
    command: Sequence[str | Path], environment: Mapping[str, str] | None = None
) -> Usage:
    """Runs a command for its effects and its use of the machine."""
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(
            command,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env={**os.environ, **(environment or {})},
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        said = errors.read()
    if process.returncode != 0 or "stencil: warning:" in said:
        raise CommandError(f"{shlex.join(map(str, command))}\n{said}")
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def output_of(command: Sequence[str | Path]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise CommandError(f"{shlex.join(map(str, command))}\n{done.stderr}")
    return done.stdout


class Bench:
    """A build or an installation, and a folder to work in."""

    def __init__(self, prefix: Path, folder: Path) -> None:
        self.translator = prefix / "bin" / "stencil-translate"
        self.package = prefix / "lib" / "pkgconfig" / "stencil-runtime.pc"
        self.folder = folder

    def translation(self, case: Case, *options: str) -> list[str | Path]:
        return [
            *(self.translator, case.source, "-o", self.folder / case.source.stem),
            *(*case.options, *options, "--", *case.compiler_flags()),
        ]

    def translate(self, case: Case) -> Usage:
        return execute(self.translation(case))

    def build(self, case: Case, level: str = "-O1") -> list[Any]:
        """Makes the program that `run` runs, and gives its kernels' reports."""
        report = json.loads(output_of(self.translation(case, "--report=json")))
        stem, suffix = case.source.stem, case.source.suffix
        libraries = output_of(["pkg-config", "--cflags", "--libs", self.package])
        execute(
            [
                "cc" if suffix == ".c" else "c++",
                *(level, *case.compiler_flags(), f"-o{self.folder / 'program'}"),
                self.folder / stem / f"{stem}.host{suffix}",
                *shlex.split(libraries),
                "-lm",
            ]
        )
        return list(report["kernels"])

    def run(self, check: bool = True) -> Launches:
        """With `check`, the results must also match the original loop's."""
        log = self.folder / "launches.jsonl"
        log.unlink(missing_ok=True)
        usage = execute(
            [self.folder / "program"],
            {
                "STENCIL_DEVICE": "sim",
                "STENCIL_CHECK": str(int(check)),
                "STENCIL_REPORT": str(log),
            },
        )
        launches = [json.loads(line) for line in log.read_text().splitlines()]
        return Launches(
            [launch["kernel"] for launch in launches],
            sum(launch["cycles"] for launch in launches),
            sum(launch["element_ops"] for launch in launches),
            usage,
        )

    def step(self, case: Case, counts: Sequence[int] = STEP_COUNTS) -> Step:
        """Takes the difference of two runs, which leaves out the set-up."""
        runs = []
        for steps in counts:
            (kernel,) = self.build(case.sized(STEPS=steps))
            runs.append(self.run())
        steps = counts[1] - counts[0]
        points = steps * kernel["step"]["points_per_pe"]
        return Step(
            (runs[1].cycles - runs[0].cycles) / steps,
            (runs[1].operations - runs[0].operations) / points,
            kernel["step"]["cycles"],
            kernel["step"]["bound"]["cycles"],
        )
