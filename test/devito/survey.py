"""Translates Devito's acoustic operators at survey size.

Their C does not depend on the sizes, so it is generated for a small model.
"""

import json
import subprocess
from pathlib import Path

import stencil_devito
from devito import ConditionalDimension, Eq, Operator, TimeFunction, solve
from examples.seismic.acoustic import acoustic_setup

SHAPE, STEPS, RECEIVERS, INTERVAL = (700, 700, 600), 1000, 10_000, 10
POINTS = SHAPE[0] * SHAPE[1] * SHAPE[2]
SMALL = {"shape": (8, 7, 12), "spacing": (15.0,) * 3, "nbl": 2, "tn": 24.0}


def subsampled(solver):
    model, source, receivers = solver.model, solver.geometry.src, solver.geometry.rec
    grid = model.grid
    rare = ConditionalDimension("rare", parent=grid.time_dim, factor=INTERVAL)
    saved = TimeFunction(name="saved", grid=grid, time_order=0, save=3, time_dim=rare)
    u = TimeFunction(name="u", grid=grid, time_order=2, space_order=8)
    wave = model.m * u.dt2 - u.laplace + model.damp * u.dt
    scale = grid.time_dim.spacing**2 / model.m
    steps = [Eq(u.forward, solve(wave, u.forward))]
    steps += source.inject(u.forward, source * scale) + receivers.interpolate(u)
    return Operator([*steps, Eq(saved, u)], subs=model.spacing_map, name="Subsampled")


def sizes_of(operator):
    sizes = {"time_m": 1, "time_M": STEPS, "raref": INTERVAL}
    extents = dict(zip("xyz", SHAPE, strict=True), p_rec=RECEIVERS, p_src=1)
    for name, extent in extents.items():
        sizes |= {f"{name}_m": 0, f"{name}_M": extent - 1}
    sizes = {p.name: sizes[p.name] for p in operator.parameters if p.name in sizes}
    for field in operator.input:
        shape = list(getattr(field, "shape_allocated", ()))
        if field.name == "rec":
            shape[1] = RECEIVERS
        elif len(shape) >= 3:
            padded = zip(SHAPE, field.halo[-3:], strict=True)
            shape[-3:] = [extent + sum(halo) for extent, halo in padded]
        for axis, extent in list(enumerate(shape))[1:]:
            sizes[f"{field.name}_vec->size[{axis}]"] = extent
    return sizes


def translate(operator):
    source = Path(f"{operator.name}.c")
    source.write_text(str(operator))
    command = ["stencil-translate", source, "-o", "out", "--report=json"]
    command += [f"--bind={name}={size}" for name, size in sizes_of(operator).items()]
    command += ["--", f"-I{Path(stencil_devito.__file__).parent}"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
    manifest = json.loads(Path("out", operator.name, "kernel.json").read_text())
    windows = {a["name"]: a["shape"][0] for a in manifest["arrays"]}
    report = json.loads(done.stdout)["kernels"][0]
    step, run = report["step"], report["run"]
    copied = (run[way] / (4 * POINTS) for way in ("bytes_in", "bytes_out"))
    assert step["cycles"] < 2 * step["bound"]["cycles"], step
    gigabytes = (run["bytes_in"] + run["bytes_out"]) / 1e9
    print(
        f"{operator.name}: {step['cycles'] / SHAPE[2]:.1f} cycles a point,",
        f"{run['stops']:.0f} stops, {gigabytes:.0f} GB copied; levels: {windows}",
    )
    return windows, run["stops"], *copied


# Copies are counted in levels of the grid. Devito pads each by 7%.
solver = acoustic_setup(space_order=8, **SMALL)
windows, stops, sent, fetched = translate(solver.op_fwd())
assert windows["u"] == 3 and stops <= 10

windows, stops, sent, fetched = translate(solver.op_grad())
assert windows["u"] >= 5 and stops <= STEPS / windows["u"]
assert STEPS < sent < 1.15 * STEPS and fetched < 10

# A step reads two levels, which neighbouring windows share.
windows, stops, sent, fetched = translate(solver.op_fwd(save=True))
assert windows["u"] >= 6 and stops <= 2 + STEPS / (windows["u"] - 2)

windows, stops, sent, fetched = translate(subsampled(solver))
assert stops <= 2 * STEPS / INTERVAL / windows["saved"] and sent < 10
assert STEPS / INTERVAL < fetched < 1.5 * STEPS / INTERVAL
