"""The choice of the fields that a random region works on."""

from dataclasses import replace

from arrays import FILLS

# Eighths, so that ties and zeros are common and no rounding can move them.
ROCK = "(float)((int)(state >> 28) - 8) / 8.0f"
GAPS = f"(state >> 20 & 7) > 1 ? {ROCK} : state >> 20 & 1 ? NAN : -INFINITY"


def choose_fields(choose, grid):
    fields = [grid.field("a", "float"), grid.field("b", "float")]
    for name in "cde":
        own = choose / name
        type = own.pick(
            "type", {None: 10, "float": 7} | dict.fromkeys(list(FILLS)[1:], 1)
        )
        if type:
            padding = own.pick("padding", {0: 8, 1: 1, 3: 1})
            axes = grid.axes[::-1] if own.chance("transposed", 8) else None
            fields.append(grid.field(name, type, axes, padding))
    if choose.chance("has_pair", 8):
        pair = grid.field("pair", "float")
        fields += [replace(pair, shape=(*pair.shape, 2), component=n) for n in (0, 1)]
    axes = tuple(axis for axis in grid.axes if choose.chance(("profile", axis), 25))
    if axes:
        fields.append(grid.field("profile", "float", axes, writable=False))
    if grid.rank > 1 and choose.chance("has_surface", 25):
        fields.append(grid.field("surface", "float", grid.axes[:-1], writable=False))
    return fields


def add_inputs(region, precision):
    """Fields that nothing stores to, by the hole of a form that reads each."""
    inputs = {"s": ("rock", "float", ROCK)}
    if precision == "emulated":
        inputs["n"] = ("narrow", "single", FILLS["float"])
    else:
        inputs["g"] = ("gaps", "float", GAPS)
    for hole, (name, type, fill) in inputs.items():
        field = region.grid.field(name, type, writable=False)
        region.inputs[hole] = region.add_field(field, fill)
