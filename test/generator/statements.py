"""The choice of a statement of a random region. Each is a list of lines."""

import columns
import ordered
import reductions
import sweeps
from region import block


def scalar_update(region, choose):
    forms = ["alpha *= 0.9f;", "level = (level * 3 + t) % 7;", "--level;"]
    if region.can_break:
        forms += [f"if ({region.integers[-1]} % 3 == 1) break;"] * 2
    return [choose.pick("form", forms)]


def repeat(region, choose):
    """Two sweeps, run a few times or not at all."""
    trips = choose.pick("trips", ["2", "t", "level % 3"])
    body = sweeps.star(region, choose / 0) + sweeps.copy_back(region, choose / 1)
    return block(f"for (int pass = 0; pass < {trips}; ++pass)", body)


KINDS = {
    None: 14,
    sweeps.sweep: 14,
    sweeps.star: 4,
    sweeps.face: 4,
    sweeps.source: 2,
    sweeps.scratch: 2,
    sweeps.copy_back: 2,
    sweeps.staggered: 2,
    sweeps.red_black: 1,
    sweeps.radius_loop: 1,
    sweeps.walk: 1,
    sweeps.whole_copy: 1,
    reductions.reduce_to_scalars: 5,
    reductions.reduce_by_rows: 1,
    reductions.reduce_to_array: 2,
    columns.recurrence: 2,
    columns.column_sum: 3,
    columns.two_passes: 1,
    columns.contraction: 1,
    scalar_update: 2,
    repeat: 1,
}
ORDERED = {ordered.in_place: 3, ordered.carried: 1, ordered.scatter: 1}
ORDERED_PERCENT = 4


def statement(region, choose):
    more_stars = {sweeps.star: 16} if region.grid.kind == "columns" else {}
    kind = choose.pick("kind", KINDS | more_stars)
    if choose.chance("is_ordered", ORDERED_PERCENT):
        kind = choose.pick("ordered", ORDERED)
    lines = kind(region, choose / "body") if kind else []
    guard = choose.pick("guard", {None: 14, "t % 2 == 0": 1, "level > t": 1})
    return block(f"if ({guard})", lines) if guard and lines else lines


def statements(region, choose):
    first = sweeps.star if region.grid.kind == "columns" else sweeps.sweep
    lines = first(region, choose / "first") if choose.chance("has_first", 97) else []
    for number in range(4):
        lines += statement(region, choose / number)
    return lines
