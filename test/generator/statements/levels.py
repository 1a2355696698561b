"""Statements on coarser grids, and those that pass values between two levels."""

from grid import Grid, shifted
from statements import ordered, reductions, sums, sweeps

LEAST_SIZE = 4
SMOOTHERS = {
    sweeps.sweep: 3,
    sums.star: 3,
    sums.red_black: 1,
    sweeps.face: 1,
    sweeps.source: 1,
    ordered.gauss_seidel: 1,
    reductions.reduce_to_scalars: 1,
}


class Level:
    """A grid that is coarser than `finer` by `ratios`, with two fields of its own."""

    def __init__(self, region, finer, ratios):
        self.finer, self.ratios = finer, ratios
        sizes = [-(-n // ratio) for n, ratio in zip(finer.sizes, ratios, strict=True)]
        style = "nested" if finer.style == "bound" else finer.style
        self.grid = Grid(finer.kind, style, sizes, [1] * finer.rank)
        name = "x".join(map(str, sizes))
        with region.on(self.grid, []):
            self.fields = [
                region.add_field(self.grid.field(f"{role}{name}", "float"))
                for role in ("error", "residual")
            ]


def coarsen(region, choose):
    options = choose.pick("ratios", [[2], [2], [2], [2, 1], [3], [4], [2, 3, 4]])
    ratios = []
    for axis, size in enumerate(region.grid.sizes):
        ratio = choose.pick(axis, options)
        while ratio > 1 and -(-size // ratio) < LEAST_SIZE:
            ratio -= 1
        ratios.append(ratio)
    return Level(region, region.grid, ratios) if max(ratios) > 1 else None


def children(region, choose, level):
    """The indices of some fine points under a coarse one, and the coarse margins."""
    offsets, margins = [], {}
    for axis, ratio in enumerate(level.ratios):
        own = choose.pick(axis, [range(ratio), range(ratio), [0], [-1, 0, 1]])
        count = (level.finer.sizes[axis] - 1 - max(own)) // ratio + 1
        offsets.append(own)
        margins[axis] = (int(min(own) < 0), level.grid.sizes[axis] - count)
    points = [[]]
    for i, ratio, own in zip(region.point, level.ratios, offsets, strict=True):
        scaled = i if ratio == 1 else f"{ratio} * {i}"
        points = [[*at, shifted(scaled, offset)] for at in points for offset in own]
    most = choose.pick("most", [10, 30])
    return points[:: 1 + len(points) // most], margins


def restrict(region, choose, level):
    fine = region.target(choose, "float")
    points, margins = children(region, choose / "children", level)
    total = " + ".join(level.finer.element(fine, at) for at in points)
    place = level.grid.element(choose.pick("coarse", level.fields), region.point)
    lines = [f"{place} = {1 / len(points):.3f}f * ({total});"]
    with region.on(level.grid, level.fields):
        return region.nest(choose / "loops", margins, lines)


def interpolate(region, choose, level):
    """Each fine point reads the coarse ones over it."""
    coarse, reads = choose.pick("coarse", level.fields), []
    margins = dict.fromkeys(region.grid.axes, (0, 0))
    for number in range(choose.pick("reads", [1, 2, 4])):
        indices = []
        for axis, ratio in enumerate(level.ratios):
            i = region.point[axis]
            forms = [f"{i} / {ratio}", f"({i} + 1) / {ratio}", f"({i} - 1) / {ratio}"]
            if ratio == 2:
                forms += [f"{i} >> 1", f"{i} / 2 + ({i} & 1)"]
            indices.append((choose / number).pick(axis, forms[:1] * 2 + forms))
            if indices[-1] != forms[0]:
                margins[axis] = (1, 1)
        reads.append(level.grid.element(coarse, indices))
    place = region.grid.element(region.target(choose, "float"), region.point)
    old = choose.pick("old", ["", f"0.5f * {place} + "])
    lines = [f"{place} = {old}{0.5 / len(reads):.3f}f * ({' + '.join(reads)});"]
    return region.nest(choose / "loops", margins, lines)


def spread(region, choose, level):
    """Each coarse point stores to the fine ones under it."""
    fine = region.target(choose, "float")
    points, margins = children(region, choose / "children", level)
    store, lines = choose.pick("store", ["=", "+= 0.125f *"]), []
    with region.on(level.grid, level.fields):
        read = region.reader(margins, [])
        for number, at in enumerate(points):
            value = read(choose / number, level.fields[0])
            lines.append(f"{level.finer.element(fine, at)} {store} {value};")
        return region.nest(choose / "loops", margins, lines, "up")


def cycle(region, choose):
    """Down to a coarser level, some work there or further down, and back up."""
    level = coarsen(region, choose / "level")
    if not level:
        return []
    lines = []
    if choose.chance("restricts", 90):
        lines += restrict(region, choose / "down", level)
    with region.on(level.grid, level.fields):
        if choose.chance("smooths", 70):
            lines += choose.pick("smoother", SMOOTHERS)(region, choose / "smooth")
        if choose.chance("descends", 50):
            lines += cycle(region, choose / "coarser")
    back = choose.pick("back", {None: 1, interpolate: 6, spread: 3})
    return lines + (back(region, choose / "up", level) if back else [])


KINDS = {cycle: 1}
