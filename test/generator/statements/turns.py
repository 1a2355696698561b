"""Statements that reach across the grid: transposes, reversals and long shifts."""

from itertools import permutations

from grid import shifted


def turned(region, choose):
    """Indices far from the point, and margins that keep them on the grid."""
    grid = region.grid
    orders = list(permutations(grid.axes))
    order = choose.pick("order", orders[:1] * len(orders) + orders[1:] * 2)
    indices, margins = [], {}
    for axis, source in enumerate(order):
        own, counter = choose / axis, region.point[source]
        count = min(grid.sizes[axis], grid.sizes[source])
        way = own.pick("way", {"same": 5, "reversed": 4, "shifted": 3, "rolled": 2})
        distance = own.pick("distance", [count // 2, 1, count - 2, 2 * count // 3])
        offset = own.pick("offset", [0, 0, 0, 1])
        if way == "shifted":
            offset = distance
        indices.append(
            {
                "same": shifted(counter, offset),
                "shifted": shifted(counter, offset),
                "reversed": f"{grid.size(axis, -1 - offset)} - {counter}",
                "rolled": f"({counter} + {distance}) % {count}",
            }[way]
        )
        margins[source] = (0, grid.sizes[source] - count + offset)
    return indices, dict(sorted(margins.items()))


def read_turned(region, choose):
    grid, field = region.grid, region.target(choose, "float")
    indices, margins = turned(region, choose / "turn")
    far = grid.element(region.other(choose, field), indices)
    scope = region.scope(region.reader(margins, [field]), margins)
    value = choose.pick("value", [far, f"0.5f * ({far} - {{}})"])
    store = grid.element(field, region.point) + " = " + value + ";"
    lines = [store.format(scope.real(choose / "more", 1))]
    return region.nest(choose / "loops", margins, lines)


def store_turned(region, choose):
    grid, field = region.grid, region.target(choose, "float")
    indices, margins = turned(region, choose / "turn")
    value = grid.element(region.other(choose, field), region.point)
    store = choose.pick("store", ["=", "-= 0.25f *"])
    lines = [f"{grid.element(field, indices)} {store} {value};"]
    return region.nest(choose / "loops", margins, lines)


def reflect(region, choose):
    """Makes one half of a field the mirror image of the other."""
    grid, field = region.grid, region.target(choose)
    axis, image = choose.pick("axis", grid.axes), [*region.point]
    image[axis] = f"{grid.size(axis, -1)} - {image[axis]}"
    margins = dict.fromkeys(grid.axes, (0, 0))
    margins[axis] = (0, (grid.sizes[axis] + 1) // 2)
    places = [grid.element(field, at) for at in (region.point, image)]
    to, origin = choose.pick("direction", [places, places[::-1]])
    return region.nest(choose / "loops", margins, [f"{to} = {origin};"], "up")


KINDS = {read_turned: 5, store_turned: 2, reflect: 1}
