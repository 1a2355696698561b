"""Runs the kernel of runs.mlir through its run.py, and compares it with NumPy."""

import runpy
import sys

import numpy as np

random = np.random.default_rng(1)
a, b = random.random((2, 9, 6, 6), dtype=np.float32)
damping = random.random(6, dtype=np.float32)
run = runpy.run_path(sys.argv[1] + "/run.py")["run"]
results = run({"a": a.copy(), "b": b.copy(), "damping": damping, "steps": 3})

u, v = a, b
for _ in range(3):
    flux = u[1:] - u[:-1]
    place = np.arange(3, 8).reshape(5, 1, 1)
    v[2:7, 1:5] = (flux[2:7, 1:5] - flux[0:5, 2:6]) * damping + place
    v[2:7, 1:5, 1:5] = v[2:7, 0:4, 1:5].copy()
    u, v = v, u

np.testing.assert_allclose(results["a"], a, rtol=1e-5, atol=1e-5)
np.testing.assert_allclose(results["b"], b, rtol=1e-5, atol=1e-5)
