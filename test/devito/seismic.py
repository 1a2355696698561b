"""Runs Devito's own seismic operators, and saves or compares what they give.

`seismic.py cpu FILE KIND...` uses Devito alone; `wafer` compares with that file.
"""

import sys

import numpy as np

device, file, *kinds = sys.argv[1:]
if device == "wafer":
    import stencil_devito  # noqa: F401

MODEL = {"shape": (8, 7, 12), "spacing": (15.0,) * 3, "nbl": 2, "tn": 24.0}


def acoustic():
    from examples.seismic.acoustic import acoustic_setup

    solver = acoustic_setup(space_order=4, **MODEL)
    traces, saved, _ = solver.forward(save=True)
    yield "traces", traces.data
    yield "last field", solver.forward()[1].data
    source = solver.adjoint(traces)[0]
    yield "adjoint source", source.data
    yield "gradient", solver.jacobian_adjoint(traces, saved)[0].data
    forward = np.vdot(traces.data, traces.data)
    backward = np.vdot(source.data, solver.geometry.src.data)
    assert np.isclose(forward, backward, rtol=1e-4, atol=0), (forward, backward)


def elastic():
    from examples.seismic.elastic import elastic_setup

    pressure, divergence, velocity, *_ = elastic_setup(space_order=4, **MODEL).forward()
    yield "pressure", pressure.data
    yield "divergence", divergence.data
    yield "velocity", velocity[0].data


def tti():
    from examples.seismic.tti import tti_setup

    traces, field, *_ = tti_setup(space_order=4, **MODEL).forward()
    yield "tilted traces", traces.data
    yield "tilted field", field.data


results = {name: np.array(data) for kind in kinds for name, data in globals()[kind]()}
if device == "cpu":
    np.savez(file, **results)
else:
    for name, data in results.items():
        expected = np.load(file)[name]
        largest = np.abs(expected).max()
        assert largest > 0, name
        np.testing.assert_allclose(data, expected, rtol=0, atol=1e-4 * largest)
        print(f"{name} agrees to {np.abs(data - expected).max() / largest:.0e}")
