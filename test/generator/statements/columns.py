"""Statements in which each point works through the whole of the last axis."""

from grid import shifted
from region import block


def recurrence(region, choose):
    axis = region.grid.rank - 1
    if axis == 0:
        return []
    region.serial.add(axis)
    field = region.target(choose, "float")
    margins = region.margins(choose / "margins", region.grid.axes[:-1])
    scope = region.scope(region.reader(margins | {axis: (1, 1)}, [field]), margins)
    form = choose.pick("direction", ["up", "down"])
    before = [*region.point[:-1], shifted(region.point[-1], -1 if form == "up" else 1)]
    place = region.grid.element(field, region.point)
    value = scope.real(choose / "value", 2)
    head = region.loop(choose, axis, 1, 1, form)
    if choose.chance("in_scalar", 40):
        step = [f"running = 0.5f * (running + {value});", f"{place} = running;"]
        lines = ["float running = 0.5f;", *block(head, step)]
    else:
        previous = region.grid.element(field, before)
        lines = block(head, [f"{place} = 0.5f * ({previous} + {value});"])
    return region.nest(choose / "loops", margins, lines)


def column_sum(region, choose):
    surfaces = [field for field in region.fields if field.name == "surface"]
    if not surfaces:
        return []
    axis = region.grid.rank - 1
    region.serial.add(axis)
    margins = region.margins(choose / "margins", region.grid.axes[:-1])
    scope = region.scope(region.reader(margins | {axis: (1, 0)}, surfaces), margins)
    place = region.grid.element(surfaces[0], region.point)
    step = [f"{place} += 0.05f * {scope.real(choose / 'value', 2)};"]
    lines = [f"{place} = 0.0f;", *block(region.loop(choose, axis, 1, 0), step)]
    return region.nest(choose / "loops", margins, lines)


def two_passes(region, choose):
    """Down a column into a scratch array, and back up it."""
    grid, axis = region.grid, region.grid.rank - 1
    if axis == 0:
        return []
    region.serial.add(axis)
    field, k = region.target(choose, "float"), region.point[-1]
    margins = region.margins(choose / "margins", grid.axes[:-1])
    scope = region.scope(region.reader(margins | {axis: (1, 1)}, [field]), margins)
    down = f"work[{k}] = 0.5f * (work[{k} - 1] + {scope.real(choose / 'value', 2)});"
    place, below = (grid.element(field, region.moved(axis, n)) for n in (0, 1))
    up = f"{place} = 0.5f * (work[{k}] - {below});"
    lines = [
        "work[0] = 0.25f;",
        *block(region.loop(choose, axis, 1, 1, "up"), [down]),
        *block(region.loop(choose, axis, 0, 1, "down"), [up]),
    ]
    work = [f"float work[{grid.sizes[axis]}];"]
    if choose.chance("shared", 40):
        return block("", work + region.nest(choose / "loops", margins, lines))
    return region.nest(choose / "loops", margins, work + lines)


def contraction(region, choose):
    """A small matrix times each column."""
    grid, axis = region.grid, region.grid.rank - 1
    size = grid.sizes[axis]
    if axis == 0 or size > 24:
        return []
    region.serial.add(axis)
    matrix = grid.field(f"matrix{size}", "float", (axis, axis), writable=False)
    region.add_field(matrix)
    field, k = region.target(choose, "float"), region.point[-1]
    entry = grid.subscript(matrix, choose.pick("entry", [[k, "m"], ["m", k]]))
    read = grid.element(region.other(choose, field), [*region.point[:-1], "m"])
    lines = [
        "float sum = 0.0f;",
        *block(f"for (int m = 0; m < {size}; ++m)", [f"sum += {entry} * {read};"]),
        f"{grid.element(field, region.point)} = {1 / size:.3f}f * sum;",
    ]
    margins = region.margins(choose / "margins", grid.axes)
    return region.nest(choose / "loops", margins, lines)
