"""The choice of a statement of a random region. Each is a list of lines."""

from region import block, mentions
from statements import (
    columns,
    edges,
    fusion,
    histories,
    host,
    levels,
    masks,
    ordered,
    points,
    reductions,
    sums,
    sweeps,
    turns,
)


def scalar_update(region, choose):
    forms = ["alpha *= 0.9f;", "level = (level * 3 + t) % 7;", "--level;"]
    if region.can_break:
        forms += [f"if ({region.integers[-1]} % 3 == 1) break;"] * 2
    return [choose.pick("form", forms)]


def clock(region, choose):
    """A double in control code, which is exact and so may decide a branch."""
    name = region.declare("double", "0.1")
    update = choose.pick("update", ["+= 0.1", "*= 1.7", f"= 0.3 / (0.7 + {name})"])
    region.floats.append(f"(float){name}")
    region.integers.append(f"(int)({name} * 10)")
    body = sweeps.sweep(region, choose / "sweep")
    return [f"{name} {update};", *block(f"if ({name} <= 0.3)", body)]


def repeat(region, choose):
    """Two sweeps, run a few times or not at all."""
    trips = choose.pick("trips", ["2", "t", "level % 3"])
    body = sums.star(region, choose / 0) + sweeps.copy_back(region, choose / 1)
    return block(f"for (int pass = 0; pass < {trips}; ++pass)", body)


PLAIN = {
    None: 22,
    sweeps.sweep: 14,
    sums.star: 4,
    sweeps.chain: 4,
    sweeps.face: 4,
    sweeps.source: 2,
    sweeps.scratch: 2,
    sweeps.copy_back: 2,
    sweeps.staggered: 2,
    sums.box: 2,
    sums.red_black: 1,
    sweeps.series: 2,
    sweeps.coefficient: 2,
    edges.absorb: 1,
    edges.wrap_round: 1,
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

# What the fast paths for each kind of grid look for.
SUITED = {
    "columns": {sums.star: 16, sums.box: 8, sums.red_black: 4},
    "tall": {sums.star: 16, sums.box: 4},
    "wide": {sums.star: 10},
}

THEMED = {
    "host": host.KINDS,
    "points": points.KINDS,
    "histories": histories.KINDS,
    "levels": levels.KINDS,
    "turns": turns.KINDS,
    "ordered": {
        ordered.gauss_seidel: 3,
        ordered.in_place: 3,
        ordered.tridiagonal: 2,
        ordered.carried: 1,
    },
    "scatter": {ordered.scatter: 2, ordered.chosen_by_data: 1},
    "fusion": fusion.KINDS,
    "masks": masks.KINDS,
    "maths": {sweeps.formula: 3, sweeps.fluxes: 1},
    "double": {sums.star: 2, clock: 2, sweeps.narrow_copy: 1},
}
# These count as features only by what they come to hold.
INDIRECT = [None, "focus", "maths", "double"]


def statement(region, choose, theme):
    plain = PLAIN | SUITED.get(region.grid.kind, {})
    kinds = region.focus.statements if theme == "focus" else THEMED.get(theme, plain)
    kind = choose.pick("kind", kinds)
    lines = kind(region, choose / "body") if kind else []
    if not lines:
        return []
    if theme not in INDIRECT:
        region.features.add(theme)
    guard = choose.pick("guard", {None: 14, "t % 2 == 0": 1, "level > t": 1})
    lines = block(f"if ({guard})", lines) if guard else lines
    can_move = not mentions(lines, "break") and not mentions(lines, "return")
    if "files" in region.themes and can_move and choose.chance("is_called", 60):
        return region.sources.outline(choose / "call", region, lines)
    return lines


def statements(region, choose):
    """A sweep, then a few plain statements and one to three of each theme, mixed."""
    slots = [(None, number) for number in range(3)]
    if region.focus:
        others = [[], [], [("focus", 1)], [(None, 0)], [("focus", 1), (None, 0)]]
        slots = [("focus", 0), *choose.pick("others", others)]
    for theme in THEMED:
        if theme in region.themes:
            count = (choose / theme).pick("count", [1, 2, 2 + (theme == "host")])
            slots += [(theme, number) for number in range(count)]
    slots.sort(key=lambda slot: (choose / "place").pick(slot, range(100)))
    first = sums.star if region.grid.kind in ("columns", "tall") else sweeps.sweep
    has_first = not region.focus and choose.chance("has_first", 90)
    lines = first(region, choose / "first") if has_first else []
    for slot in slots:
        if choose.chance(("has", slot), 95):
            lines += statement(region, choose / slot, slot[0])
    return lines
