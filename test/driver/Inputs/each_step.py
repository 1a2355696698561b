"""Spoils each step of writing in turn, with faults.so from the working folder.

usage: each_step.py output|cache kill|full
"""

import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path


def run(command, **variables):
    return subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True
    )


def spoilt_runs(command, program, kind, prepare):
    for step in itertools.count(1):
        prepare()
        fault = f"{program} {step} {kind}"
        done = run(command, FAULT=fault, LD_PRELOAD=os.path.abspath("faults.so"))
        if "fault injected" not in done.stderr:
            assert done.returncode == 0 and step > 4, (step, done.stderr)
            return
        print(fault)
        yield done


def contents(path):
    if path.is_symlink():
        return os.readlink(path)
    if path.is_dir():
        return {entry.name: contents(entry) for entry in path.iterdir()}
    return path.read_bytes()


def check_output(kind):
    """`old` and `new` are what `out` should be before and after."""
    old, new = contents(Path("old")), contents(Path("new"))
    command = ["stencil-translate", "fill.c", "-o", "out", "--", "-DN=5"]

    def prepare():
        shutil.rmtree("out", ignore_errors=True)
        shutil.copytree("old", "out", symlinks=True)

    seen = set()
    for done in spoilt_runs(command, "stencil-translate", kind, prepare):
        left = contents(Path("out"))
        if done.returncode == 1:
            assert "No space left" in done.stderr and left == old, done.stderr
            continue
        assert done.returncode == (-9 if kind == "kill" else 0), done.stderr
        if "NO_EXCHANGE" in os.environ and "fill" not in left:
            left["fill"] = left["fill.stencil-old"]
        for name in old:
            assert left[name] in (old[name], new[name]), name
        state = tuple(left[name] == new[name] for name in sorted(old)), len(left)
        if state not in seen or "fill.stencil-old" in left:
            assert run(command).returncode == 0 and contents(Path("out")) == new
        seen.add(state)
    assert kind != "kill" or len(seen) >= 3, "the kills missed the exchanges"


def check_cache(kind):
    """`a.out` specialises its kernel, and checks its own answer."""
    os.environ["XDG_CACHE_HOME"] = os.path.abspath("cache")

    def prepare():
        shutil.rmtree("cache", ignore_errors=True)

    own = spoilt_runs(["./a.out"], "a.out", kind, prepare)
    translators = spoilt_runs(["./a.out"], "stencil-translate", kind, prepare)
    for done in itertools.chain(own, itertools.islice(translators, 3, 5)):
        assert done.returncode != 0, done.stderr
        again = run(["./a.out"])
        assert again.returncode == 0, again.stderr


{"output": check_output, "cache": check_cache}[sys.argv[1]](sys.argv[2])
