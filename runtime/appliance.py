"""Compiles and runs the kernel in this folder on a Wafer-Scale Cluster.

The runtime's `appliance` device runs this on a user node. `compile` takes the
arguments of cslc. `serve` keeps one job, and answers as `run.py --serve` does.
"""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

from cerebras.sdk.client import SdkCompiler, SdkLauncher

# The cache moves this folder, so the path that it records is relative.
ARTIFACT_RECORD = Path("artifact-path")
RUN = "echo launch | cs_python run.py --name=out --serve --cmaddr=%CMADDR% 2>&1"
LAUNCHED = "stencil: launched"


def compile_kernel(layout: str, *flags: str) -> None:
    with SdkCompiler() as compiler:
        artifact = compiler.compile(".", layout, " ".join(flags), ".")
    ARTIFACT_RECORD.write_text(os.path.relpath(artifact))


def serve() -> None:
    arrays = json.loads(Path("kernel.json").read_bytes())["arrays"]
    sent = {"inputs"} | {array["symbol"] for array in arrays}
    returned = {"outputs"} | {array["symbol"] for array in arrays if array["written"]}
    with SdkLauncher(ARTIFACT_RECORD.read_text(), simulator=False) as launcher:
        launcher.stage("run.py")
        launcher.stage("kernel.json")
        while sys.stdin.readline():
            for name in sorted(sent):
                launcher.stage(f"{name}.in")
            # A failed command must not leave the last launch's results to fetch.
            log = launcher.run("rm -f ./*.out", RUN)
            try:
                for name in sorted(returned):
                    launcher.download_artifact(f"{name}.out", f"./{name}.out")
            except Exception:
                print(log, flush=True)
                raise
            print(LAUNCHED, flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "compile":
        compile_kernel(*sys.argv[2:])
    else:
        serve()
