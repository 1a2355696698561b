"""Keeps the program in `out` loaded, and carries out the runtime's commands.

    cs_python worker.py [--cmaddr=IP:PORT]

For each line "go" of its input, it reads the file `request`: a line of JSON that
lists the commands, then the words of each write. It answers with the file `reply`,
which has the words of each read. Any other line ends it.
"""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from cerebras.sdk.runtime.sdkruntimepybind import (
    MemcpyDataType,
    MemcpyOrder,
    SdkRuntime,
)


def options_of(command: dict[str, Any]) -> dict[str, Any]:
    return {
        "streaming": False,
        "nonblock": True,
        "order": MemcpyOrder.COL_MAJOR
        if command["is_column_major"]
        else MemcpyOrder.ROW_MAJOR,
        "data_type": MemcpyDataType.MEMCPY_16BIT
        if command["is_16_bit"]
        else MemcpyDataType.MEMCPY_32BIT,
    }


def answer(runtime: SdkRuntime) -> None:
    # The SDK merges commands that do not block, and uses their arrays later.
    tasks, sent, received = [], [], []
    with open("request", "rb") as request:
        for command in json.loads(request.readline()):
            if command["do"] == "run":
                given = map(np.int32, command.get("arguments", []))
                tasks.append(runtime.launch(command["function"], *given, nonblock=True))
                continue
            symbol, area = runtime.get_id(command["symbol"]), command["area"]
            options = options_of(command)
            words = np.zeros(command["words"], np.uint32)
            if command["do"] == "read":
                received.append(words)
                tasks.append(runtime.memcpy_d2h(words, symbol, *area, **options))
                continue
            if request.readinto(words.data) != words.nbytes:
                sys.exit("worker.py: the request is cut short")
            if command["is_16_bit"]:
                words &= 0xFFFF
            sent.append(words)
            is_whole = command["do"] == "write"
            send = runtime.memcpy_h2d if is_whole else runtime.memcpy_h2d_colbcast
            tasks.append(send(symbol, words, *area, **options))
    Path("request").unlink()
    for task in tasks:
        runtime.task_wait(task)
    with open("partial-reply", "wb") as reply:
        reply.writelines(words.data for words in received)
    Path("partial-reply").replace("reply")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--cmaddr")
    runtime = SdkRuntime(
        "out", cmaddr=parser.parse_args().cmaddr, suppress_simfab_trace=True
    )
    runtime.load()
    runtime.run()
    try:
        while sys.stdin.readline() == "go\n":
            answer(runtime)
            print("stencil: answered", flush=True)
    finally:
        runtime.stop()


if __name__ == "__main__":
    main()
