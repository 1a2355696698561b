"""run.py deals out the points of test/runtime/points.c as the runtime does."""

import json
import sys

import numpy as np

sys.path.insert(0, "average")
import run

with open("average/kernel.json") as file:
    shapes = {array["name"]: array["shape"] for array in json.load(file)["arrays"]}
u = np.arange(64.0).reshape(shapes["u"])
px, py = np.arange(16) % 7, np.arange(16) // 2
results = run.run({"u": u, "px": px, "py": py, "mean": np.ones(16)})
assert np.array_equal(results["mean"], 4 + 0.75 * (u[px, py] + u[px + 1, py]))
