"""Requires a program to print and return the same offloaded as natively.

It must do so in one launch, within the given numbers of stops and bytes at stops.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("source", type=Path)
parser.add_argument("--stops", type=int, required=True)
parser.add_argument("--bytes", type=int, required=True)
parser.add_argument("--run", action="append", help="the argument of one run")
parser.add_argument("--link", action="append", default=[])
parser.add_argument("--gcc", action="store_true", help="build with GCC too")
parser.add_argument("--plugin", action="store_true", help="and with the plugin")
parser.add_argument("--check", action="store_true", help="run STENCIL_CHECK too")
parser.add_argument("--ranks", type=int, help="run under MPI")
options = parser.parse_args()


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def outcome(binary, argument, **variables):
    launcher = ["mpiexec", "-n", str(options.ranks)] if options.ranks else []
    done = subprocess.run(
        [*launcher, binary, argument],
        env=os.environ | variables,
        stdout=subprocess.PIPE,
    )
    return done.returncode, done.stdout.decode()


is_c = options.source.suffix == ".c"
clang, gcc = ("clang", "gcc") if is_c else ("clang++", "g++")
flags = ["-std=c11" if is_c else "-std=c++17"]
if options.ranks:
    flags += output("pkg-config", "--cflags-only-I", "mpich").split()
    options.link.append("-lmpich")
runtime = output("pkg-config", "--cflags", "--libs", "stencil-runtime").split()
libraries = output("pkg-config", "--variable=libdir", "stencil-runtime").strip()

with tempfile.TemporaryDirectory() as folder:
    binary, report = Path(folder, "program"), Path(folder, "report")

    def build(compiler, *arguments):
        output(compiler, *flags, "-o", binary, *arguments, *options.link, "-lm")

    build(clang, "-w", options.source)
    expected = {run: outcome(binary, run) for run in options.run or ["-"]}
    output("stencil-translate", options.source, "-o", folder, "--", *flags)
    (host,) = Path(folder).glob("*" + options.source.suffix)
    strict = ["-Wall", "-Wextra", "-Werror", host, *runtime]
    builds = [[clang, *strict]]
    if options.gcc:
        builds.append([gcc, "-O2", *strict])
    if options.plugin:
        plugin = f"-fplugin={libraries}/StencilPlugin.so"
        builds.append([clang, plugin, options.source, *runtime])

    for command in builds:
        build(*command)
        for run, wanted in expected.items():
            report.unlink(missing_ok=True)
            got = outcome(binary, run, STENCIL_REPORT=str(report))
            assert got == wanted, f"{command[0]} {run}: {got}\nnot {wanted}"
            launches = list(map(json.loads, report.read_text().splitlines()))
            assert len(launches) == (options.ranks or 1), launches
            for launch in launches:
                assert launch["stops"] <= options.stops, launch
                assert launch["stop_bytes"] <= options.bytes, launch
    for run, wanted in expected.items():
        assert outcome(binary, run, STENCIL_DEVICE="host") == wanted
        assert not options.check or outcome(binary, run, STENCIL_CHECK="1") == wanted
