"""Runs a fuzzer of the preset `sanitize`, from seeds that are cut out of the tests.

Further arguments go to libFuzzer. The corpus and the inputs that fail are kept in
build-sanitize/fuzz/NAME.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = ROOT / "build-sanitize"


def texts(*patterns):
    for pattern in patterns:
        for file in sorted(ROOT.glob(pattern)):
            yield file.read_text(errors="replace")


def without_comments(text):
    return re.sub(r"//(?!--- ).*", "", text)


def csl_seeds(folder):
    for text in texts("test/simulator/*.csl", "backend/library/*.csl"):
        yield from re.split(r"(?m)^(?=//--- )", without_comments(text))


def dialect_seeds(folder):
    for text in texts("test/dialects/**/*.mlir", "test/interop/*.mlir"):
        yield from map(without_comments, text.split("// -----"))


def manifest_seeds(folder):
    sources = [ROOT / "tools/stencil-self-test/self_test.c", ROOT / "examples/heat.cpp"]
    translator = BUILD / "bin/stencil-translate"
    subprocess.run([translator, *sources, "-o", folder / "kernels"], check=True)
    for file in sorted(folder.glob("kernels/*/kernel.json")):
        yield json.dumps(json.loads(file.read_text()), separators=(",", ":"))


def pragma_seeds(folder):
    for text in texts("test/**/*.c", "test/**/*.cpp"):
        yield from re.findall(r"pragma stencil (.+)", text.replace("\\\n", ""))


SEEDS = {
    "csl": csl_seeds,
    "dialects": dialect_seeds,
    "manifest": manifest_seeds,
    "pragma": pragma_seeds,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=SEEDS)
    parser.add_argument("flags", nargs=argparse.REMAINDER)
    options = parser.parse_args()

    presets = json.loads((ROOT / "CMakePresets.json").read_text())
    os.environ.update(presets["testPresets"][0]["environment"])
    folder = BUILD / "fuzz" / options.name
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[options.name](folder)):
        (corpus / f"seed-{number}").write_text(seed.strip())
    flags = ["-max_total_time=600", "-timeout=60", "-max_len=4096", "-close_fd_mask=3"]
    flags += ["-mutate_depth=2", "-print_final_stats=1", f"-artifact_prefix={folder}/"]
    flags += options.flags
    return subprocess.call([BUILD / "bin" / f"fuzz-{options.name}", *flags, corpus])


if __name__ == "__main__":
    sys.exit(main())
