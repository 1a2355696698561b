"""Compiles and runs the kernel in this folder on a Wafer-Scale Cluster.

    python3 appliance.py compile OPTIONS ARGUMENTS_OF_CSLC...
    python3 appliance.py serve OPTIONS

The runtime's `appliance` device runs this on a user node. OPTIONS is JSON, for the
client. `serve` answers as worker.py does, by keeping that running in one job.
"""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any

from cerebras.sdk.client import SdkCompiler, SdkLauncher, sdk_appliance_client

# The cache moves this folder, so the path that it records is relative.
ARTIFACT_RECORD = Path("artifact-path")
# The client cuts a larger file into chunks that, with their headers, are too long
# for a message. It also holds each file in memory several times over.
PIECE_BYTES = min(sdk_appliance_client.MAX_MESSAGE_LENGTH // 2, 1 << 28)


def compile_kernel(options: dict[str, Any], layout: str, *flags: str) -> None:
    options.pop("simulator", None)
    with SdkCompiler(**options) as compiler:
        artifact = compiler.compile(".", layout, " ".join(flags), ".")
    ARTIFACT_RECORD.write_text(os.path.relpath(artifact))


def stage_request(launcher: SdkLauncher) -> None:
    with open("request", "rb") as request:
        for number, words in enumerate(iter(lambda: request.read(PIECE_BYTES), b"")):
            piece = Path(f"request.{number:06}")
            piece.write_bytes(words)
            launcher.stage(str(piece))
            piece.unlink()
    Path("request").unlink()


def order(launcher: SdkLauncher, verb: str) -> list[str]:
    """Waits until the worker has obeyed, and names the pieces of its reply."""
    collect = f"sh relay.sh collect {PIECE_BYTES}"
    said = launcher.run(f"sh relay.sh {verb}", collect)
    while "stencil: busy" in said:
        said = launcher.run(collect)
    if ("stencil: stopped" if verb == "stop" else "stencil: pieces") not in said:
        log = said.replace("stencil: failed", "").strip()
        sys.exit(f"the worker node failed:\n{log}")
    return [word for word in said.split() if word.startswith("reply.")]


def fetch_reply(launcher: SdkLauncher, pieces: list[str]) -> None:
    piece = Path("piece").resolve()
    with open("reply", "wb") as reply:
        for name in pieces:
            launcher.download_artifact(name, str(piece))
            reply.write(piece.read_bytes())
            piece.unlink()


def serve(options: dict[str, Any]) -> None:
    system = "" if options.get("simulator") else " --cmaddr=%CMADDR%"
    with SdkLauncher(ARTIFACT_RECORD.read_text(), **options) as launcher:
        launcher.stage("worker.py")
        launcher.stage("relay.sh")
        launcher.run(f"sh relay.sh start cs_python worker.py{system}")
        while sys.stdin.readline() == "go\n":
            stage_request(launcher)
            fetch_reply(launcher, order(launcher, "send"))
            print("stencil: answered", flush=True)
        order(launcher, "stop")


if __name__ == "__main__":
    if sys.argv[1] == "compile":
        compile_kernel(json.loads(sys.argv[2]), *sys.argv[3:])
    else:
        serve(json.loads(sys.argv[2]))
