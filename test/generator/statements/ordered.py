"""Statements whose points depend on each other, or store to their neighbours."""

from choices import Choices
from grid import bracket, shifted
from region import Region, block
from statements.reductions import Reduction

Margins = dict[int, tuple[int, int]]


def margins_of(region: Region) -> Margins:
    """Which axes can be distributed depends on the order of the loops."""
    region.risk_dependence()
    return {axis: (min(r, 2),) * 2 for axis, r in enumerate(region.grid.radius)}


def neighbour(region: Region, choose: Choices, margins: Margins) -> list[str]:
    axes = list(margins)
    moved = choose.pick("moved", [[axis] for axis in axes] * 2 + [axes, axes[:2]])
    indices = [*region.point]
    for axis in moved:
        reach = margins[axis][0]
        offset = choose.pick(axis, [-1, 1, -1, 1, -reach, reach])
        indices[axis] = shifted(indices[axis], offset)
    return indices


def loops(
    region: Region, choose: Choices, margins: Margins, lines: list[str]
) -> list[str]:
    forms = {"up": 4, "down": 3, None: 1}
    for axis in choose.pick("order", [list(margins)[::-1]] * 2 + [list(margins)]):
        form = (choose / axis).pick("direction", forms)
        lines = block(region.loop(choose / axis, axis, *margins[axis], form), lines)
    return lines


def in_place(region: Region, choose: Choices) -> list[str]:
    """Reads new values on one side and old ones on the other."""
    field, margins = region.target(choose, "float"), margins_of(region)
    place = region.grid.element(field, region.point)
    terms = [
        f"{0.3 - 0.07 * n:.2f}f * "
        + region.grid.element(field, neighbour(region, choose / n, margins))
        for n in range(choose.pick("terms", [1, 2, 3, 4, 6]))
    ]
    scope = region.scope(region.reader(margins, [field]), margins)
    terms.append(f"0.1f * {scope.real(choose / 'value', 1)}")
    lines = []
    if choose.chance("has_series", 15):
        lines = scope.series(choose / "series")
        terms.append("0.1f * series")
    if choose.chance("divides", 20):
        terms[0] += f" / (1.0f + fabsf({scope.real(choose / 'divisor', 1)}))"
    lines.append(f"const float next = {' + '.join(terms)};")
    if choose.chance("reduces", 20):
        reduction = Reduction(region, choose / "reduction", "float")
        lines += reduction.update(f"fabsf(next - {place})")
        reduction.publish()
    store = [f"{place} = next;"]
    if choose.chance("is_guarded", 15):
        store = block(f"if {scope.condition(choose / 'if', 1)}", store)
    if choose.chance("pushes", 20):
        at = neighbour(region, choose / "push", margins)
        store.append(f"{region.grid.element(field, at)} += 0.1f * next;")
    return loops(region, choose / "loops", margins, lines + store)


def gauss_seidel(region: Region, choose: Choices) -> list[str]:
    """A star or a box in place, which must be accepted; perhaps there and back."""
    grid, field = region.grid, region.target(choose, "float")
    margins = dict.fromkeys(grid.axes, (1, 1))
    points = [region.moved(axis, step) for axis in grid.axes for step in (-1, 1)]
    if grid.rank > 1 and choose.chance("has_corners", 30):
        i, j, *rest = region.point
        points += [[f"{i} {x} 1", f"{j} {y} 1", *rest] for x in "-+" for y in "-+"]
    total = " + ".join(grid.element(field, point) for point in points)
    scope = region.scope(region.reader(margins, [field]), margins)
    place, source = grid.element(field, region.point), scope.real(choose / "value", 2)
    step = [f"{place} = 0.2f * {source} + {0.8 / len(points):.3f}f * ({total});"]
    lines = []
    for form in choose.pick("directions", [["up"], ["down"], ["up", "down"]]):
        nest = step
        for axis in reversed(grid.axes):
            nest = block(region.loop(choose, axis, 1, 1, form), nest)
        lines += nest
    return lines


def tridiagonal(region: Region, choose: Choices) -> list[str]:
    """Elimination along any one axis, and substitution back."""
    grid, field = region.grid, region.target(choose, "float")
    axis, work = choose.pick("axis", grid.axes), region.other(choose, field)
    u, u_before, u_after, w, w_before = (
        grid.element(own, region.moved(axis, step))
        for own, step in [(field, 0), (field, -1), (field, 1), (work, 0), (work, -1)]
    )
    eliminate = [
        f"const float pivot = 1.0f / (2.0f + 0.25f * {w_before} * {w_before});",
        f"{w} = pivot;",
        f"{u} = ({u} + {u_before}) * pivot;",
    ]
    substitute = [f"{u} = 0.5f * {u} - {w} * {u_after};"]
    passes = [
        block(region.loop(choose, axis, 1, 0, "up"), eliminate),
        block(region.loop(choose, axis, 1, 1, "down"), substitute),
    ]
    across = region.margins(choose / "margins", [n for n in grid.axes if n != axis])
    if choose.chance("is_one_nest", 60):
        passes = [passes[0] + passes[1]]
    return [line for own in passes for line in region.nest(choose, across, own, "up")]


def carried(region: Region, choose: Choices) -> list[str]:
    """A scalar that passes along one axis, or a line that passes across them."""
    field, margins = region.target(choose, "float"), margins_of(region)
    place = region.grid.element(field, region.point)
    axis = choose.pick("axis", list(margins))
    own = {axis: margins.pop(axis)}
    update = choose.pick("update", ["0.5f * (state + old)", "old", "0.5f * state"])
    step = [
        f"const float old = {place};",
        f"{place} = 0.5f * (old - state);",
        f"state = {update};",
    ]
    if choose.chance("is_line", 40):
        element = f"line[{region.point[axis]}]"
        step = [line.replace("state", element) for line in step]
        lines = loops(region, choose / "inner", own, step)
        declaration = f"float line[{region.grid.sizes[axis]}] = {{0.5f}};"
        return block(
            "", [declaration, *loops(region, choose / "outer", margins, lines)]
        )
    first = [*region.point]
    first[axis] = "0"
    start = choose.pick("start", ["alpha", region.grid.element(field, first)])
    lines = [f"float state = {start};", *loops(region, choose / "inner", own, step)]
    if choose.chance("is_kept", 30):
        lines.append(f"{region.grid.element(field, first)} = state;")
    return block("", loops(region, choose / "outer", margins, lines))


def scatter(region: Region, choose: Choices) -> list[str]:
    """Stores or adds one value at a few points, which may wrap round."""
    field, margins = region.target(choose, "float"), margins_of(region)
    source = region.grid.element(region.other(choose, field), region.point)
    wraps = choose.chance("wraps", 60)
    lines = [f"const float flow = 0.25f * {source};"]
    for number in range(choose.pick("stores", [1, 2, 3])):
        own = choose / number
        at = neighbour(region, own, margins)
        for axis, index in enumerate(at):
            size = bracket(region.grid.size(axis))
            if wraps and index != region.point[axis]:
                at[axis] = f"((int){index} + {size}) % {size}"
        store = own.pick("store", ["+=", "-=", "="])
        lines.append(f"{region.grid.element(field, at)} {store} flow;")
    whole = dict.fromkeys(margins, (0, 0))
    return loops(region, choose / "loops", whole if wraps else margins, lines)


def chosen_by_data(region: Region, choose: Choices) -> list[str]:
    """Adds to the neighbour that the data points at."""
    grid, field = region.grid, region.target(choose, "float")
    margins = dict.fromkeys(grid.axes, (1, 1))
    scope = region.scope(region.reader(margins, []), margins)
    scope.fields = [other for other in region.fields if other != field]
    at = [*region.point]
    for axis in choose.pick("axes", [[axis] for axis in grid.axes] + [grid.axes[:2]]):
        at[axis] += f" + ({scope.condition(choose / axis, 1)} ? 1 : -1)"
    store = f"{grid.element(field, at)} += 0.125f * {scope.real(choose / 'value', 1)};"
    return region.nest(choose / "loops", margins, [store], "up")
