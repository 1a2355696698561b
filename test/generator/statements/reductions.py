"""Statements that combine the points of the grid."""

from region import block

EXTREMES = [
    form.replace("<", order)
    for form in ("{0} = {1} < {0} ? {1} : {0};", "if ({1} < {0}) {0} = {1};")
    for order in "<>"
]
FLOAT_SUMS = ["{0} += {1} / 64;", "{0} -= 0.01f * {1};"]
FLOAT_EXTREMES = [*EXTREMES, "{0} = fmaxf({0}, {1});", "{0} = fminf({1}, {0});"]
INTEGER_UPDATES = [
    *["{0} += {1};"] * 3,
    *EXTREMES,
    *["{0} -= {1};", "{0} |= {1};", "{0} &= {1} | 5;", "{0} = {0} && {1} != 7;"],
    *["if ({1} % 16 == 3) {0} = 2;", "if ({1} % 16 == 3) ++{0};"],
]
# These depend on the order of the points.
LAST_VALUES = ["{0} = {1};", "if ({1} > 0) {0} = {1};"]
SERIAL_UPDATES = ["{0} = {0} / 2 + {1} / 2;", "if ({1} > {0}) {0} = {1} / 2;"]


class Reduction:
    """A new scalar, and one way to update it."""

    def __init__(self, region, choose, type):
        floats = FLOAT_SUMS * 3 + FLOAT_EXTREMES
        forms = (floats if type == "float" else INTEGER_UPDATES) * 4
        self.form = choose.pick("form", forms + LAST_VALUES * 2 + SERIAL_UPDATES)
        self.region, self.type = region, type
        self.name = region.declare(type, choose.pick("start", ["0", "1"]))
        if type == "float" and not region.exact and self.form not in floats:
            # Rounding may decide a test, which only an extreme survives.
            self.form = LAST_VALUES[0]
        region.risk_dependence(self.form in SERIAL_UPDATES)
        region.has_float_sum |= self.form in FLOAT_SUMS

    def update(self, value):
        term = self.name.replace("total", "term")
        return [
            f"const {self.type} {term} = {value};",
            self.form.format(self.name, term),
        ]

    def publish(self):
        """Lets later statements read the result."""
        region, name = self.region, self.name
        if self.type != "float":
            region.integers.append(f"(int)({name} % 1000)")
        elif self.form not in FLOAT_SUMS:
            region.floats.append(name)
        elif not region.exact:
            # The order of a sum is free, so nothing exact may follow from it.
            region.floats.append(f"({name} / (1 + fabsf({name})))")


def reduce_to_scalars(region, choose):
    margins = region.margins(choose / "margins", region.grid.axes)
    scope = region.scope(region.reader(margins, []), margins)
    resets, lines = [], []
    for number in range(choose.pick("count", [1, 1, 2, 3])):
        own = choose / number
        type = own.pick("type", ["int", "unsigned", "float", "float"])
        reduction = Reduction(region, own, type)
        update = reduction.update(scope.value(own / "term", type, 2))
        if own.chance("masked", 15):
            update = block(f"if {scope.condition(own / 'mask', 1)}", update)
        lines += update
        resets += [f"{reduction.name} = 0;"] * own.chance("resets", 50)
        reduction.publish()
    return resets + region.nest(choose / "loops", margins, lines)


def reduce_by_rows(region, choose):
    """Each row has a result of its own, and those are then combined."""
    last = region.grid.rank - 1
    margins = region.margins(choose / "margins", region.grid.axes)
    scope = region.scope(region.reader(margins, []), margins)
    form, name = choose.pick("form", INTEGER_UPDATES[2:7]), region.declare("int", "1")
    step = [f"const int term = {scope.integer(choose / 'term', 2)};"]
    step.append(form.format("row", "term"))
    lines = [
        f"int row = {choose.pick('start', [0, 3])};",
        *block(region.loop(choose, last, *margins.pop(last)), step),
        form.format(name, "row"),
    ]
    return block("", region.nest(choose / "loops", margins, lines))


def reduce_to_array(region, choose):
    """A maximum for each step, or for each index along the profile's axes."""
    grid = region.grid
    profiles = [f for f in region.fields if f.name == "profile" and f.axes != grid.axes]
    places = ["trace[t]"] + [grid.element(f, region.point) for f in profiles] * 2
    margins = region.margins(choose / "margins", grid.axes)
    scope = region.scope(region.reader(margins, []), margins)
    scope.fields = [field for field in region.fields if field not in profiles]
    place = choose.pick("place", places)
    lines = [f"const float term = {scope.real(choose / 'term', 2)};"]
    lines.append(choose.pick("form", FLOAT_EXTREMES).format(place, "term"))
    return region.nest(choose / "loops", margins, lines)
