"""Weighted sums over neighbours, which the back end streams and folds."""

from itertools import product
from math import prod

from grid import shifted
from region import block
from statements.reductions import Reduction

STAR_WEIGHTS = ["0.5f * ", "", "-0.3f * ", "alpha * ", "weights[1] * ", "-"]
STAR_WEIGHTS += [*STAR_WEIGHTS, "0.25f * (float)(t & 3) * "]
PROFILES = [[1, 1, 1], [1, 2, 1], [-1, 0, 1], [1, -2, 1], [0, 1, 1], [0, 1, 0]]


def star_terms(region, choose, field):
    """Weighted reads along the arms of a star, and how many reads there are."""
    grid, terms, count = region.grid, [], 0
    style = choose.pick("style", ["by distance", "by term", "unweighted"])
    for distance in range(max(grid.radius) + 1):
        ring = choose / distance
        steps = [
            (axis, step)
            for axis in grid.axes
            for step in (-distance, distance)
            if 0 < distance <= grid.radius[axis] and not ring.chance((axis, step), 12)
        ]
        reads = [
            grid.element(field, region.moved(axis, step))
            for axis, step in steps or [(0, 0)] * (distance == 0)
        ]
        count += len(reads)
        if style == "by distance" and reads:
            terms.append(f"{ring.pick('weight', STAR_WEIGHTS)}({' + '.join(reads)})")
        elif style == "by term":
            terms += [ring.pick(n, STAR_WEIGHTS) + read for n, read in enumerate(reads)]
        else:
            terms += reads
    return terms, count


def star(region, choose):
    field, count = region.target(choose, "float"), choose.pick("sources", [1, 1, 1, 2])
    sources = [region.other(choose / number, field) for number in range(count)]
    return star_into(region, choose, field, sources)


def star_into(region, choose, field, sources):
    grid, terms, count = region.grid, [], 0
    for number, source in enumerate(sources):
        more, reads = star_terms(region, choose / number, source)
        terms, count = terms + more, count + reads
    scaling = choose.pick("scaling", ["{1:.4f}f * ({0})", "({0}) / {2}.0f"])
    total = scaling.format(" + ".join(terms), 1 / count, count)
    place = grid.element(field, region.point)
    factor = grid.element(region.other(choose / "factor", field), region.point)
    forms = [
        f"{place} = {total};",
        f"{place} = 0.5f * ({total} - {place});",
        f"{place} = 0.5f * {factor} + 0.5f * {factor} * ({total});",
        f"{place} += 0.25f * alpha * ({total});",
        f"{place} = fmaxf({total}, -0.1f);",
    ]
    lines = [choose.pick("form", forms)]
    if choose.chance("reduces", 25):
        reduction = Reduction(region, choose / "reduction", "float")
        lines += reduction.update(f"fabsf({place} - {factor})")
        reduction.publish()
    margins = {
        axis: tuple(
            radius + (choose / axis).pick(side, [0, 0, 0, 1]) for side in range(2)
        )
        for axis, radius in enumerate(grid.radius)
    }
    return region.nest(choose / "loops", margins, lines)


def there_and_back(region, choose):
    """Two stars, so that what each one reads has changed since the last step."""
    field = region.target(choose, "float")
    pair, lines = [field, region.other(choose, field)], []
    for number, fields in enumerate([pair, pair[::-1]]):
        lines += star_into(region, choose / number, fields[0], fields[1:])
    return lines


def box(region, choose):
    """A sum with corners. Its rows are multiples of each other, or nearly."""
    grid, field = region.grid, region.target(choose, "float")
    source = region.other(choose, field)
    profiles = [choose.pick(axis, PROFILES[: 5 + (axis == 2)]) for axis in grid.axes]
    weights = {
        at: prod(own[n + 1] for own, n in zip(profiles, at, strict=True))
        + choose.chance(("is_odd", at), 3)
        for at in product((-1, 0, 1), repeat=grid.rank)
    }
    factor = choose.pick("factor", ["", "", "alpha * "])
    terms = [
        f"{factor}{weight}.0f * "
        + grid.element(source, list(map(shifted, region.point, at)))
        for at, weight in weights.items()
        if weight
    ]
    total = f"({' + '.join(terms)}) / {sum(map(abs, weights.values()))}.0f"
    place = grid.element(field, region.point)
    store = choose.pick("store", [f"{total}", f"0.5f * ({total} - {place})"])
    margins = dict.fromkeys(grid.axes, (1, 1))
    return region.nest(choose / "loops", margins, [f"{place} = {store};"])


def red_black(region, choose):
    """One colour is picked by a test, or by a last loop that takes steps of two."""
    grid, field = region.grid, region.target(choose, "float")
    neighbours = [
        grid.element(field, region.moved(axis, step))
        for axis in grid.axes
        for step in (-1, 1)
    ]
    mean = f"{0.5 / grid.rank:.3f}f * ({' + '.join(neighbours)})"
    store = [f"{grid.element(field, region.point)} = {mean};"]
    colour = choose.pick("colour", ["0", "1", "t"])
    margins = dict.fromkeys(grid.axes, (1, 1))
    if choose.chance("is_tested", 35):
        lines = block(f"if (({' + '.join(region.point)}) % 2 == {colour} % 2)", store)
        return region.nest(choose / "loops", margins, lines, "up")
    *others, k = region.point
    first = choose.pick("first", ["1 + ({}) % 2", "2 - (({}) & 1)"])
    first = first.format(" + ".join([*others, colour]))
    end = grid.size(margins.popitem()[0], -1)
    lines = block(f"for (int {k} = {first}; {k} < {end}; {k} += 2)", store)
    return region.nest(choose / "loops", margins, lines, "up")
