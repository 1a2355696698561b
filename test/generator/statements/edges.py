"""Statements at the faces of the grid that keep a state, or reach the far side."""

from statements import sweeps


def absorb(region, choose):
    """A face has an array of its own, in which it remembers the step before."""
    grid, field = region.grid, region.target(choose, "float")
    axis = choose.pick("axis", [0, 0, *grid.axes])
    across = tuple(other for other in grid.axes if other != axis)
    if not across:
        return []
    edge, inner = [*region.point], [*region.point]
    ends = [("0", "1"), (grid.size(axis, -1), grid.size(axis, -2))]
    side = choose.pick("side", [0, 1])
    edge[axis], inner[axis] = ends[side]
    name = f"edge{axis}{choose.pick('shared_with', [side, side, side, 0])}"
    own = region.add_field(grid.field(name, "float", across))
    state, outside, inside = (
        grid.element(*pair) for pair in [(own, edge), (field, edge), (field, inner)]
    )
    steps = [
        [f"{outside} = 0.5f * {state} + 0.3f * ({inside} - {outside});"],
        [f"{state} = 0.25f * {state} + 0.75f * {inside};"],
    ]
    if choose.chance("is_one_nest", 25):
        steps = [steps[0] + steps[1]]
    margins = region.margins(choose / "margins", across)
    lines = [n for step in steps for n in region.nest(choose, margins, step, "up")]
    if "host" in region.themes and choose.chance("is_printed", 50):
        lines.append(f'printf("edge %.8e\\n", {grid.element(own, ["1"] * grid.rank)});')
    return lines


def wrap_round(region, choose):
    """Each ghost face takes the far side's values, in a nest of its own."""
    grid, lines = region.grid, []
    axis = max(grid.axes, key=grid.sizes.__getitem__)
    pairs = [("0", grid.size(axis, -2)), (grid.size(axis, -1), "1")]
    for number in range(choose.pick("count", [2, 3, 4])):
        own, ghost, far = choose / number, [*region.point], [*region.point]
        field = region.target(own if own.chance("differs", 30) else choose, "float")
        source = own.pick("source", [field, field, region.other(own, field)])
        ghost[axis], far[axis] = pairs[number % 2]
        if own.chance("is_ghost", 30):
            far[axis] = pairs[1 - number % 2][0]
        margins = {other: (0, 0) for other in grid.axes if other != axis}
        store = f"{grid.element(field, ghost)} = {grid.element(source, far)};"
        lines += region.nest(own, margins, [store], "up")
        if own.chance("is_interrupted", 20):
            lines += sweeps.copy_back(region, own / "between")
    return lines
