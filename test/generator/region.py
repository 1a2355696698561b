"""What the statements of a random region share: its variables, loops and reads."""

import re
from contextlib import contextmanager
from itertools import permutations

from expressions import Scope
from grid import COUNTERS, bracket, shifted
from spellings import edge_spellings, tile_spellings

EDGES = ["centre", "wrap", "clamp", "mirror"]
MOST_STEPS = 5
DEPENDENCE = "depends on a store|is carried|every point of the grid stores"


def block(head, lines):
    return [head + " {", *("  " + line for line in lines), "}"]


def mentions(lines, name):
    word = re.compile(rf'(?<![%"\w]){name}\b')
    return any(word.search(line) for line in lines if name in line)


class Region:
    def __init__(self, grid, sources, themes, focus):
        self.grid, self.sources = grid, sources
        self.themes, self.focus = themes, focus
        self.point = list(COUNTERS[: grid.rank])
        # Spelling 0 is the program as it was chosen. The others mean the same.
        self.spelling = 0
        # Where the arrays are declared, as the region's function sees it.
        self.storage = "local"
        # Whether the translator sees how large each array is declared.
        self.has_sizes = True
        # Whether a float has the same bits on the device, so that it may be tested.
        self.exact = False
        self.can_break = False

        # What an expression may use.
        self.fields, self.inputs = [], {}
        self.floats, self.integers = ["alpha"], ["t", "level"]
        # By name: each Array, each pointer's declaration, and each scalar's type
        # and first value.
        self.arrays, self.pointers = {}, {}
        self.scalars = {
            "alpha": ("float", "0.8f"),
            "level": ("int", 5),
            "t": ("int", 0),
        }
        # Other lines of the region's function.
        self.before, self.after = [], []

        # Axes that carry a recurrence, and so cannot be distributed.
        self.serial = set()
        self.has_float_sum = False
        self.features, self.excuses = set(), set()

    def add(self, array):
        return self.arrays.setdefault(array.name, array).name

    def add_field(self, field, fill=None, levels=None):
        self.add(self.grid.array(field, fill, levels))
        return field

    @contextmanager
    def on(self, grid, fields):
        """Has statements work on other fields for a while."""
        outer = self.grid, self.fields, self.inputs
        if grid is not self.grid:
            self.inputs = {}
        self.grid, self.fields = grid, fields
        yield
        self.grid, self.fields, self.inputs = outer

    def risk_dependence(self, is_risky=True):
        """Notes that a point may need what its nest computes at any other point."""
        if is_risky:
            self.excuses.add(DEPENDENCE)

    def target(self, choose, type=None):
        fields = [f for f in self.fields if f.writable and type in (None, f.type)]
        return choose.pick("target", fields)

    def other(self, choose, field):
        """A float field that spans the grid, and is not `field`."""
        fields = [f for f in self.fields if f.writable and f.type == "float"]
        return choose.pick("other", [f for f in fields if f != field])

    def declare(self, type, value):
        name = f"total{len(self.scalars)}"
        self.scalars[name] = (type, value)
        return name

    def scope(self, read, axes):
        counters = [f"(int){COUNTERS[axis]}" for axis in axes]
        return Scope(self, self.fields, read, [*self.floats], self.integers + counters)

    def loop(self, choose, axis, low, high, form=None):
        """Counts from `low` up to `high` short of the axis's size."""
        i = COUNTERS[axis]
        end, last = self.grid.size(axis, -high), self.grid.size(axis, -high - 1)
        forms = {
            "up": f"int {i} = {low}; {i} < {end}; ++{i}",
            "inclusive": f"int {i} = {low}; {i} <= {last}; {i}++",
            "down": f"int {i} = {last}; {i} >= {low}; --{i}",
            "long": f"long {i} = {low}; {i} != {end}; {i} += 1",
            "size_t": f"size_t {i} = {low}; {i} < (size_t)({end}); ++{i}",
            "unsigned": f"unsigned {i} = {low}; {i} < (unsigned)({end}); ++{i}",
            "strided": f"int {i} = {low}; {i} < {end}; {i} += 2",
        }
        # Through a pointer, such an end would be a size that nothing fixes.
        if self.has_sizes:
            cut = f"(level < {end} ? level : {end})"
            forms["cut"] = f"int {i} = {low}; {i} < {cut}; ++{i}"
        form = form or choose.pick("form", dict.fromkeys(forms, 1) | {"up": 30})
        return f"for ({forms[form]})"

    def nest(self, choose, margins, lines, form=None):
        orders = list(permutations(margins))
        order = choose.pick("order", [orders[0]] * 4 * len(orders) + orders)
        shape = choose.pick("shape", {None: 22, "tiled": 1, "flat": 1, "triangle": 1})
        if shape and not form and len(order) > 1:
            return getattr(self, shape + "_nest")(choose, margins, lines)
        heads = [self.loop(choose / axis, axis, *margins[axis], form) for axis in order]
        if self.spelling and not any("break" in line for line in lines):
            own = choose / "spelling" / self.spelling
            heads = self.in_tiles(own, order, margins, heads, lines)
        for head in reversed(heads):
            lines = block(head, lines)
        return lines

    def in_tiles(self, choose, order, margins, heads, lines):
        """Cuts plain loops into tiles; only the first if the order may matter."""
        is_ordered = any(re.search("total|trace|alpha =", line) for line in lines)
        outer, inner = [], [*heads]
        for place, axis in enumerate(order):
            low, high = margins[axis]
            if heads[place] != self.loop(choose, axis, low, high, "up"):
                break
            end = bracket(self.grid.size(axis, -high))
            width = (choose / axis).pick("width", [2, 3, 4])
            pairs = tile_spellings(COUNTERS[axis], low, end, width)
            tiles, inner[place] = (choose / axis).pick("tiles", pairs)
            outer.append(tiles)
            if is_ordered:
                break
        return outer + inner

    def tiled_nest(self, choose, margins, lines):
        tiles = []
        for axis, (low, high) in reversed(margins.items()):
            i, end = COUNTERS[axis], self.grid.size(axis, -high)
            width = (choose / axis).pick("width", [2, 3, 4])
            test = f"{i} < {i}{i} + {width} && {i} < {end}"
            lines = block(f"for (int {i} = {i}{i}; {test}; ++{i})", lines)
            tiles.append(f"int {i}{i} = {low}; {i}{i} < {end}; {i}{i} += {width}")
        for tile in tiles:
            lines = block(f"for ({tile})", lines)
        return lines

    def flat_nest(self, choose, margins, lines):
        """One loop, whose counter is taken apart by division."""
        counters, tests, stride = [], [], 1
        for axis, (low, high) in reversed(margins.items()):
            i, size = COUNTERS[axis], self.grid.sizes[axis]
            counters.append(f"{i} = n / {stride} % {size}")
            tests.append(f"{i} >= {low} && {i} < {size - high}")
            stride *= size
        head = f"const int {', '.join(counters)};"
        body = [head, *block(f"if ({' && '.join(tests)})", lines)]
        return block(f"for (int n = 0; n < {stride}; ++n)", body)

    def triangle_nest(self, choose, margins, lines):
        first, second = (COUNTERS[axis] for axis in list(margins)[:2])
        guarded = block(f"if ({second} <= {first} + 1)", lines)
        return self.nest(choose, margins, guarded, "up")

    def margins(self, choose, axes):
        def margin(axis, side):
            radius = self.grid.radius[axis]
            return (choose / axis).pick(side, [radius] * 4 + [0, 1])

        return {axis: (margin(axis, "low"), margin(axis, "high")) for axis in axes}

    def moved(self, axis, step):
        return [shifted(i, step * (n == axis)) for n, i in enumerate(self.point)]

    def near(self, choose, margins, forward=False):
        """Indices close to the point that stay inside the grid."""
        axes = list(margins)
        moved = choose.pick("moved", [[]] + [[axis] for axis in axes] * 2 + [axes])
        indices = [*self.point]
        for axis in moved:
            low, high = margins[axis]
            radius, size = self.grid.radius[axis], self.grid.size(axis)
            if forward:
                indices[axis] = shifted(indices[axis], min(high, 1))
                continue
            offsets = sorted(range(-radius, radius + 1), key=lambda n: abs(n) or 9)
            offset = (choose / axis).pick("offset", offsets)
            index = shifted(indices[axis], offset)
            if not -low <= offset <= high:
                signed, n = shifted(f"(int){indices[axis]}", offset), bracket(size)
                edge = (choose / axis).pick("edge", EDGES)
                index = {
                    "centre": indices[axis],
                    "wrap": f"({signed} + {n}) % {n}",
                    "clamp": f"{signed} < 0 ? 0 : {signed}"
                    if offset < 0
                    else f"{signed} >= {n} ? {n} - 1 : {signed}",
                    "mirror": f"{signed} < 0 ? -({signed}) : {signed}"
                    if offset < 0
                    else f"{signed} >= {n} ? 2 * {n} - 2 - ({signed}) : {signed}",
                }[edge]
                if self.spelling and edge != "centre":
                    others = edge_spellings(edge, f"(int){indices[axis]}", offset, n)
                    index = (choose / axis).pick(("spelling", self.spelling), others)
            far = ["0", f"{size} - 1 - {indices[axis]}", f"{indices[axis]} / 2"]
            indices[axis] = (choose / axis).pick("far", [index] * 120 + far)
        return indices

    def reader(self, margins, written, forward=False):
        """Reads what the nest writes only where it has not been written yet."""

        def read(choose, field):
            if field not in written:
                return self.grid.element(field, self.near(choose, margins))
            indices = self.near(choose, margins, True) if forward else self.point
            return self.grid.element(field, indices)

        return read

    def assign(self, choose, scope, field, indices):
        place = self.grid.element(field, indices)
        value = scope.value(choose / "value", field.type)
        if field.type == "float" and choose.chance("accumulates", 15):
            return [f"{place} += 0.25f * {value};"]
        return [f"{place} = {value};"]
