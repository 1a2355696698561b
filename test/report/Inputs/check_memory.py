"""Compares the bytes that the report gives with those that the simulator counts."""

import json
import re
import subprocess
import sys

COLUMNS = ["--distribute=0,1", "--tile=1x1"]

folder, *sources = sys.argv[1:]
for source in sources:
    for flags in (COLUMNS, [*COLUMNS, "--exchange=buffered"], ["-O0"]):
        command = ["stencil-translate", source, "-o", folder, "--report=json", *flags]
        for kernel in json.loads(subprocess.check_output(command))["kernels"]:
            layout = f"{folder}/{kernel['name']}/layout.csl"
            said = subprocess.check_output(["csl-sim", "check", layout], text=True)
            counted = int(re.search(r"(\d+) bytes", said)[1])
            assert counted <= kernel["memory"]["total"], (source, flags, counted)
