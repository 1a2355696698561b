"""Nests that hand values on in a work array, and what may stop them being fused."""

from dataclasses import replace

from region import block
from statements import sweeps
from statements.reductions import Reduction

# Only an array that nothing reads afterwards can be dropped.
HOMES = {"inside": 4, "private": 4, "printed": 1}
BETWEEN = {None: 6, sweeps.copy_back: 3, sweeps.face: 1, sweeps.source: 1}


def work_array(region, choose, number):
    """A field, and the lines that declare it if the region must."""
    home = choose.pick("home", HOMES)
    field = region.grid.field(f"{home}{len(region.arrays)}_{number}", "float")
    array = replace(region.grid.array(field), is_private=home == "private")
    if home == "inside":
        return field, [array.declaration() + ";"]
    region.add(array)
    return field, []


def fill(region, choose, margins, field, earlier):
    scope = region.scope(region.reader(margins, earlier), margins)
    scope.fields = region.fields + earlier * 2
    value = scope.real(choose / "value", choose.pick("depth", [1, 2, 3]))
    store = f"{region.grid.element(field, region.point)} = {value};"
    return region.nest(choose / "loops", margins, [store], "up")


def hand_on(region, choose):
    """The last nest may overwrite what the others read, at the point or beside it."""
    grid, works, lines = region.grid, [], []
    margins = {axis: (r, r) for axis, r in enumerate(grid.radius)}
    for number in range(choose.pick("count", [1, 1, 2, 3])):
        own = choose / number
        field, declaration = work_array(region, own, number)
        box = own.pick("box", [margins] * 7 + [dict.fromkeys(margins, (0, 0))])
        if any(box != other for _, other in works):
            box = margins
        lines += declaration + fill(region, own, box, field, [f for f, _ in works])
        works.append((field, box))
        if between := own.pick("between", BETWEEN):
            lines += between(region, own / "between")
    reads = [grid.element(field, region.point) for field, _ in works]
    place = grid.element(region.target(choose, "float"), region.point)
    mean = f"({' - '.join(reads)}) / {len(reads)}.0f"
    use = [choose.pick("use", [f"{place} = {mean};", f"{place} += 0.25f * {mean};"])]
    if choose.chance("reduces", 20):
        use += Reduction(region, choose / "reduction", "float").update(reads[0])
    return block("", lines + region.nest(choose / "use", margins, use, "up"))


KINDS = {hand_on: 1}
