"""The statements of a random region. Each is a list of lines."""

from itertools import permutations

from expressions import Scope
from grid import COUNTERS, bracket, shifted


def block(head, lines):
    return [head + " {", *("  " + line for line in lines), "}"]


class Statements:
    def __init__(self, grid, fields, exact, can_break):
        self.can_break = can_break
        self.grid, self.fields, self.exact = grid, fields, exact
        self.floats, self.integers = ["alpha"], ["t", "level"]
        # Declarations before the region: name to type and initial value.
        self.scalars = {"alpha": ("float", "0.8f"), "level": ("int", "5")}
        # Axes that carry a recurrence, and so cannot be distributed.
        self.serial = set()
        self.has_float_sum = False
        # Whether a sweep may read what it has just written at other points.
        self.has_hazard = False
        self.point = list(COUNTERS[: grid.rank])

    def any(self, choose):
        kinds = {None: 8, self.sweep: 14, self.face: 4, self.reduction: 4}
        kinds |= {self.recurrence: 2, self.source: 2, self.red_black: 1}
        kinds |= {self.radius_loop: 1, self.scalar_update: 1}
        kinds |= {self.column_sum: 3, self.scratch: 2, self.copy_back: 2}
        kind = choose.pick("kind", kinds)
        lines = kind(choose / "body") if kind else []
        guard = choose.pick("guard", {None: 14, "t % 2 == 0": 1, "level > t": 1})
        return block(f"if ({guard})", lines) if guard and lines else lines

    def target(self, choose, type=None):
        fields = [f for f in self.fields if f.writable and type in (None, f.type)]
        return choose.pick("target", fields)

    def scope(self, read, axes):
        counters = [f"(int){COUNTERS[axis]}" for axis in axes]
        return Scope(
            self.exact, self.fields, read, [*self.floats], self.integers + counters
        )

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
        form = form or choose.pick("form", dict.fromkeys(forms, 1) | {"up": 24})
        return f"for ({forms[form]})"

    def nest(self, choose, margins, lines, form=None):
        orders = list(permutations(margins))
        order = choose.pick("order", [orders[0]] * 4 * len(orders) + orders)
        for axis in reversed(order):
            lines = block(self.loop(choose / axis, axis, *margins[axis], form), lines)
        return lines

    def margins(self, choose, axes):
        def margin(axis, side):
            radius = self.grid.radius[axis]
            return (choose / axis).pick(side, [radius] * 4 + [0, 1])

        return {axis: (margin(axis, "low"), margin(axis, "high")) for axis in axes}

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
                edge = (choose / axis).pick("edge", ["centre", "wrap", "clamp"])
                index = {
                    "centre": indices[axis],
                    "wrap": f"({signed} + {n}) % {n}",
                    "clamp": f"{signed} < 0 ? 0 : {signed}"
                    if offset < 0
                    else f"{signed} >= {n} ? {n} - 1 : {signed}",
                }[edge]
            indices[axis] = index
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

    def sweep(self, choose):
        margins = self.margins(choose / "margins", self.grid.axes)
        written = [self.target(choose)]
        if choose.chance("two", 25):
            written.append(self.target(choose / "second"))
        forward = choose.chance("forward", 8)
        hazard = choose.chance("hazard", 8)
        self.has_hazard |= hazard
        read = self.reader(margins, [] if hazard else written, forward)
        scope = self.scope(read, margins)
        lines = []
        if choose.chance("skips", 6):
            lines += [f"if {scope.condition(choose / 'skip', 1)}", "  continue;"]
        if choose.chance("has_local", 25):
            lines.append(f"const float local = {scope.real(choose / 'local', 2)};")
            scope.floats += ["local"] * 3
        for number, field in enumerate(written):
            store = choose / number
            taken = self.assign(store, scope, field, self.point)
            branch = store.pick("branch", {None: 10, "if": 1, "else": 1})
            if branch:
                taken = block(f"if {scope.condition(store / 'if', 2)}", taken)
            if branch == "else":
                other = self.assign(store / "else", scope, field, self.point)
                taken += block("else", other)
            lines += taken
        return self.nest(choose / "loops", margins, lines, "up" if forward else None)

    def face(self, choose):
        field, axis = self.target(choose), choose.pick("axis", self.grid.axes)
        first, last = "0", self.grid.size(axis, -1)
        inner = ["1", self.grid.size(axis, -2)]
        sources = choose.pick("from", [inner, inner[::-1], None])
        lines = []
        for side in choose.pick("sides", [[0], [1], [0, 1], [0, 1]]):
            ghost, source = [*self.point], [*self.point]
            ghost[axis] = [first, last][side]
            source[axis] = sources[side] if sources else ghost[axis]
            value = self.grid.element(field, source) if sources else "1"
            lines.append(f"{self.grid.element(field, ghost)} = {value};")
        trim = choose.pick("trim", [0, 1])
        margins = {other: (trim, trim) for other in self.grid.axes if other != axis}
        return self.nest(choose / "loops", margins, lines)

    def reduction(self, choose):
        margins = self.margins(choose / "margins", self.grid.axes)
        scope = self.scope(self.reader(margins, []), margins)
        type = choose.pick("type", ["int", "unsigned", "float", "float"])
        kind = choose.pick("combiner", ["+", "<", ">"])
        name = f"total{len(self.scalars)}"
        self.scalars[name] = (type, "0" if kind == "+" else "1")
        lines = [f"const {type} term = {scope.value(choose / 'term', type, 2)};"]
        if kind == "+":
            lines.append(f"{name} += term{' / 64' if type == 'float' else ''};")
        elif choose.chance("by_branch", 50):
            lines += [f"if (term {kind} {name})", f"  {name} = term;"]
        else:
            lines.append(f"{name} = term {kind} {name} ? term : {name};")
        if choose.chance("masked", 15):
            lines = block(f"if {scope.condition(choose / 'mask', 1)}", lines)

        if type != "float":
            self.integers.append(f"(int)({name} % 1000)")
        elif kind != "+":
            self.floats.append(name)
        else:
            # The order of a sum is free, so nothing exact may follow from it.
            self.has_float_sum = True
            self.floats += [] if self.exact else [f"({name} / (1 + fabsf({name})))"]
        reset = [f"{name} = 0;"] if choose.chance("resets", 50) else []
        return reset + self.nest(choose / "loops", margins, lines)

    def recurrence(self, choose):
        axis = self.grid.rank - 1
        if axis == 0:
            return []
        self.serial.add(axis)
        field = self.target(choose, "float")
        margins = self.margins(choose / "margins", self.grid.axes[:-1])
        scope = self.scope(self.reader(margins | {axis: (1, 1)}, [field]), margins)
        form = choose.pick("direction", ["up", "down"])
        before = [*self.point[:-1], shifted(self.point[-1], -1 if form == "up" else 1)]
        place = self.grid.element(field, self.point)
        value = scope.real(choose / "value", 2)
        head = self.loop(choose, axis, 1, 1, form)
        if choose.chance("in_scalar", 40):
            step = [f"running = 0.5f * (running + {value});", f"{place} = running;"]
            lines = ["float running = 0.5f;", *block(head, step)]
        else:
            previous = self.grid.element(field, before)
            lines = block(head, [f"{place} = 0.5f * ({previous} + {value});"])
        return self.nest(choose / "loops", margins, lines)

    def column_sum(self, choose):
        surfaces = [field for field in self.fields if field.name == "surface"]
        if not surfaces:
            return []
        axis = self.grid.rank - 1
        self.serial.add(axis)
        margins = self.margins(choose / "margins", self.grid.axes[:-1])
        scope = self.scope(self.reader(margins | {axis: (1, 0)}, surfaces), margins)
        place = self.grid.element(surfaces[0], self.point)
        step = [f"{place} += 0.05f * {scope.real(choose / 'value', 2)};"]
        lines = [f"{place} = 0.0f;", *block(self.loop(choose, axis, 1, 0), step)]
        return self.nest(choose / "loops", margins, lines)

    def scratch(self, choose):
        """Two sweeps that meet in an array which the region declares."""
        own = self.grid.field("flux", "float")
        whole = dict.fromkeys(self.grid.axes, (0, 0))
        inner = self.margins(choose / "margins", self.grid.axes)
        value = self.scope(self.reader(whole, []), whole).real(choose / "value", 2)
        reads = [self.reader(inner, [])(choose / n, own) for n in range(2)]
        place = self.grid.element(self.target(choose, "float"), self.point)
        fill = [f"{self.grid.element(own, self.point)} = {value};"]
        use = [f"{place} = 0.5f * ({reads[0]} - 0.9f * {reads[1]});"]
        lines = [f"float flux{self.grid.dimensions(own)};"]
        lines += self.nest(choose / "fill", whole, fill, "up")
        return block("", lines + self.nest(choose / "use", inner, use))

    def copy_back(self, choose):
        to, origin = (
            self.grid.element(self.target(choose / side, "float"), self.point)
            for side in ("to", "from")
        )
        margins = self.margins(choose / "margins", self.grid.axes)
        return self.nest(choose / "loops", margins, [f"{to} = {origin};"])

    def source(self, choose):
        field = self.target(choose, "float")
        indices = [
            str(choose.pick(axis, range(size)))
            for axis, size in enumerate(self.grid.sizes)
        ]
        place = self.grid.element(field, indices)
        forms = ["{} += 0.25f * trace[t];", "trace[t] = {};", "alpha = 0.5f * {};"]
        return [choose.pick("form", forms).format(place)]

    def red_black(self, choose):
        field = self.target(choose, "float")
        neighbours = [
            self.grid.element(
                field, [shifted(i, step if i == moved else 0) for i in self.point]
            )
            for moved in self.point
            for step in (-1, 1)
        ]
        mean = f"{0.5 / self.grid.rank:.3f}f * ({' + '.join(neighbours)})"
        lines = [
            f"if (({' + '.join(self.point)}) % 2 == {choose.pick('colour', [0, 1])})",
            f"  {self.grid.element(field, self.point)} = {mean};",
        ]
        margins = dict.fromkeys(self.grid.axes, (1, 1))
        return self.nest(choose / "loops", margins, lines, "up")

    def radius_loop(self, choose):
        field = self.target(choose, "float")
        others = [f for f in self.fields if f.type == "float" and f != field]
        source, radius = choose.pick("source", others), min(self.grid.radius)
        terms = [
            self.grid.element(
                source, [f"{i} {sign} r" if i == moved else i for i in self.point]
            )
            for moved in self.point
            for sign in "+-"
        ]
        lines = [
            "float sum = 0.0f;",
            f"for (int r = 1; r <= {radius}; ++r)",
            f"  sum += weights[r - 1] * ({' + '.join(terms)});",
            f"{self.grid.element(field, self.point)} = sum;",
        ]
        margins = dict.fromkeys(self.grid.axes, (radius, radius))
        return self.nest(choose / "loops", margins, lines)

    def scalar_update(self, choose):
        forms = ["alpha *= 0.9f;", "level = (level * 3 + t) % 7;", "--level;"]
        if self.can_break:
            forms += [f"if ({self.integers[-1]} % 3 == 1) break;"] * 2
        return [choose.pick("form", forms)]
