"""Statements whose points depend on each other, or store to their neighbours."""

from choices import Choices
from grid import bracket, shifted
from reductions import Reduction
from region import Region, block

Margins = dict[int, tuple[int, int]]


def margins_of(region: Region) -> Margins:
    """Which axes can be distributed depends on the order of the loops."""
    region.has_hazard = True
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
    lines = [f"const float next = {' + '.join(terms)};"]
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
