"""Statements on an array of so many time levels that it must stay on the host."""

from dataclasses import replace
from math import prod

from region import MOST_STEPS, block
from statements import host, points, reductions, sums, sweeps

FABRICS = ["2x2", "2x1", "3x1", "1x3"]
# More floats than four PEs hold.
ELEMENTS = 52_000
USES = {
    sweeps.copy_back: 5,
    sweeps.sweep: 4,
    sums.star: 3,
    sweeps.face: 1,
    sweeps.source: 1,
    reductions.reduce_to_scalars: 1,
}


def visit(region, choose):
    """Any of the usual statements, with two adjacent levels among its fields."""
    field = region.grid.field(choose.pick("name", ["past", "past", "saved"]), "float")
    count = max(ELEMENTS // prod(field.shape), 4 * MOST_STEPS)
    region.add_field(field, levels=count)
    stride = (count - 2) // choose.pick("jumps", [MOST_STEPS, MOST_STEPS + 2, 13])
    steps = [f"t * {stride}", f"{count - 2} - t * {stride}", f"t / 2 * {2 * stride}"]
    loops = [
        None,
        f"for (int at = t; at < {count - 1}; at += {stride})",
        f"for (int at = {count - 2} - t; at >= 0; at -= {stride})",
    ]
    loop = choose.pick("loop", loops[:1] * 5 + loops)
    step = "at" if loop else choose.pick("step", [*steps, "t"])
    levels = [replace(field, name=f"{field.name}[{step}{n}]") for n in ("", " + 1")]
    uses = (
        USES | {host.print_slice: 2, host.log: 1} if "host" in region.themes else USES
    )
    if "points" in region.themes:
        uses = uses | {points.record: 2}
    others = region.fields[: choose.pick("others", [1, 2, 4])]
    with region.on(region.grid, levels + others):
        lines = choose.pick("use", uses)(region, choose / "body")
    return block(loop, lines) if loop else lines


KINDS = {visit: 1}
