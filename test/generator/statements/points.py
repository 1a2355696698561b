"""Loops over lists of points: sources that feed a field, and receivers."""

from math import prod

from arrays import Array
from region import MOST_STEPS, block

PLACES = {"columns": 3, "rows": 2, "coordinates": 2, "moving": 1}


class PointList:
    """New arrays for one list, and the lines that find the cell of point `s`."""

    def __init__(self, region, choose, window):
        self.region, self.prefix = region, f"list{len(region.arrays)}"
        self.length = choose.pick("length", [3, 1, 2, 7, 20, 45])
        self.window = window
        self.is_guarded = max(window) > 1 and choose.chance("is_guarded", 40)
        rank, way = region.grid.rank, choose.pick("places", PLACES)
        rooms = [
            size if self.is_guarded else size - width + 1
            for size, width in zip(region.grid.sizes, window, strict=True)
        ]
        if choose.chance("is_crowded", 15):
            rooms = [min(room, 2) for room in rooms]
        room = "".join(f"p % {rank} == {n} ? {r} : " for n, r in enumerate(rooms)) + "1"
        cell = f"(int)((state >> 12) % ({room}))"
        if way == "coordinates":
            # A quarter of the way into a cell, so that rounding cannot move it.
            table = self.add("at", "float", (rank,), f"0.5f * {cell} + 0.125f")
            form = choose.pick("rounding", ["(int)floorf({} / 0.5f)", "(int)(2 * {})"])
            cells = [form.format(f"{table}[s][{axis}]") for axis in range(rank)]
        elif way == "rows":
            table = self.add("at", "int", (rank,), cell)
            cells = [f"{table}[s][{axis}]" for axis in range(rank)]
        else:
            cells = [
                self.add(f"at{axis}", "int", (), f"(int)((state >> 12) % {n})") + "[s]"
                for axis, n in enumerate(rooms)
            ]
        if way == "moving":
            cells[0] = f"({cells[0]} + t) % {rooms[0]}"
        for axis in range(1, rank):
            if choose.chance(("is_fixed", axis), 15):
                cells[axis] = str(rooms[axis] // 2)
        self.finding = [
            f"const int {i} = {cell};"
            for i, cell in zip(region.point, cells, strict=True)
        ]

    def add(self, role, type, shape, fill=None):
        """An array whose first index is the point."""
        name = f"{self.prefix}_{role}"
        return self.region.add(Array(name, type, (self.length, *shape), fill))

    def series(self, choose, role):
        """The point's element, for this step, of a new array."""
        step = choose.pick("step", ["t", "t", "t / 2", f"{MOST_STEPS - 1} - t"])
        layout = choose.pick("layout", ["by step", "by point", "flat", "one"])
        shape, subscript = {
            "by step": ((MOST_STEPS, self.length), f"[{step}][s]"),
            "by point": ((self.length, MOST_STEPS), f"[s][{step}]"),
            "flat": ((MOST_STEPS * self.length,), f"[({step}) * {self.length} + s]"),
            "one": ((self.length,), "[s]"),
        }[layout]
        name = self.region.add(Array(f"{self.prefix}_{role}", "float", shape))
        return name + subscript

    def over_window(self, field, form):
        """`form`, with each cell of the window and its weight."""
        grid, offsets, indices = self.region.grid, [], [*self.region.point]
        for axis, width in enumerate(self.window):
            if width > 1:
                offsets.append((f"d{indices[axis]}", width))
                indices[axis] += " + " + offsets[-1][0]
        weights = self.add("weights", "float", tuple(width for _, width in offsets))
        weight = f"{1 / prod(self.window):.3f}f * {weights}[s]" + "".join(
            f"[{d}]" for d, _ in offsets
        )
        lines = [form.format(cell=grid.element(field, indices), weight=weight)]
        if self.is_guarded:
            tests = [f"{index} < {grid.size(n)}" for n, index in enumerate(indices)]
            lines = block(f"if ({' && '.join(tests)})", lines)
        for offset, width in reversed(offsets):
            lines = block(
                f"for (int {offset} = 0; {offset} < {width}; ++{offset})", lines
            )
        return lines

    def loop(self, choose, fields, lines):
        first = choose.pick("first", [0, 0, 0, min(1, self.length - 1)])
        end = self.length
        if self.region.has_sizes and choose.chance("is_counted", 30):
            end = self.region.declare("int", choose.pick("count", [end, end // 2]))
        if choose.chance("has_switch", 15):
            lines = block(f"if ({self.add('live', 'bool', ())}[s])", lines)
        head = f"for (int s = {first}; s < {end}; ++s)"
        return self.reach(choose, fields) + block(head, self.finding + lines)

    def reach(self, choose, fields):
        """Through a pointer, a point must lie where some loop over the grid goes."""
        region = self.region
        if region.has_sizes:
            return []
        lines = [f"{region.grid.element(f, region.point)} *= 0.9f;" for f in fields]
        return region.nest(choose, dict.fromkeys(region.grid.axes, (0, 0)), lines, "up")


def choose_list(region, choose):
    widths = choose.pick("widths", [[1], [1], [2], [1, 2, 3]])
    window = [choose.pick(("width", axis), widths) for axis in region.grid.axes]
    return PointList(region, choose / "list", window)


def inject(region, choose):
    points, field = choose_list(region, choose), region.target(choose, "float")
    signal = choose.pick("signal", [points.series(choose, "signal"), "trace[t]"])
    # Many points may share a cell.
    gain = f"{1 / points.length:.3f}f"
    forms = [
        f"{{cell}} += {gain} * {{weight}} * {signal};",
        f"{{cell}} -= alpha * {gain} * {signal};",
        f"{{cell}} = {{weight}} * {signal};",
        f"{{cell}} = 0.5f * ({{cell}} + {{weight}} * {signal});",
    ]
    return points.loop(
        choose, [field], points.over_window(field, choose.pick("form", forms))
    )


def record(region, choose):
    points, field = choose_list(region, choose), region.target(choose, "float")
    sample = points.series(choose, "samples")
    # The PEs under a window each add up their own part of it.
    region.has_float_sum |= max(points.window) > 1
    if choose.chance("in_place", 25):
        lines = points.over_window(field, sample + " += {weight} * {cell};")
    else:
        lines = [
            "float sum = 0.0f;",
            *points.over_window(field, "sum += {weight} * {cell};"),
            f"{sample} {choose.pick('store', ['=', '+=', '= alpha *'])} sum;",
        ]
        if choose.chance("is_summed", 20):
            region.has_float_sum = True
            lines.append(f"{region.declare('float', '0')} += 0.02f * sum * sum;")
    lines = points.loop(choose, [field], lines)
    if "host" in region.themes and choose.chance("is_printed", 40):
        loop = f"for (int s = 0; s < {points.length}; ++s)"
        lines += block(loop, [f'printf("sample %.8e\\n", {sample});'])
    return lines


def exchange(region, choose):
    """Each point has a state of its own, which it trades with its one cell."""
    points = PointList(region, choose / "list", [1] * region.grid.rank)
    field = region.target(choose, "float")
    cell, state = (
        region.grid.element(field, region.point),
        points.series(choose, "state"),
    )
    other = region.other(choose, field)
    factor = region.grid.element(other, region.point)
    lines = [
        f"const float flow = 0.25f * ({cell} - {factor} * {state});",
        f"{state} += flow;",
        f"{cell} -= flow;",
    ]
    return points.loop(choose, [field, other], lines)


KINDS = {inject: 4, record: 4, exchange: 1}
