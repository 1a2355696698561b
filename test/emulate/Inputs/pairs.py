"""run.py converts and checks the pairs of test/emulate/range.c."""

import sys

import numpy as np

sys.path.insert(0, "scale")
import run

a = 1 / np.arange(1.0, 17).reshape(4, 4)
with run.Session() as session:
    b = session.launch({"a": a, "b": a, "w": 0.3})["b"]
    assert np.allclose(b, a * 0.3, rtol=1e-13, atol=0)
    for factor, w, message in [
        (1e39, 1, "a[0][0] is 1e+39, beyond"),
        (1e-35, 1, "a[0][0] is 1e-35, beyond"),
        (1e30, 1e30, "b[0][0] is a NaN"),
    ]:
        try:
            session.launch({"a": a * factor, "b": a, "w": w})
            sys.exit(f"{factor} was accepted")
        except run.KernelError as error:
            assert message in str(error), error
