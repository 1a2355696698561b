"""Branches on data, and small integers: what the back end turns into masks."""

from region import block

RULES = [
    "around == 2 || ({0} && around == 1)",
    "around > 1 ? around - 1 : {0} + 1",
    "({0} ^ around << 1) & 3",
    "(5 * {0} - around) >> 1 & 1",
    "{0} < around ? {0} : around",
    "-3 * around + 100 * {0}",
]


def upwind(region, choose):
    """The arms agree where the speed is zero, so its rounding does not matter."""
    field = region.target(choose, "float")
    margins = region.margins(choose / "margins", region.grid.axes)
    scope = region.scope(region.reader(margins, [field]), margins)
    place = region.grid.element(field, region.point)
    left, right = (
        [f"{place} = 0.5f * ({place} + speed * {scope.real(choose / side, 1)});"]
        for side in ("left", "right")
    )
    lines = [f"const float speed = {scope.real(choose / 'speed', 1)};"]
    lines += block("if (speed > 0.0f)", left) + block("else", right)
    return region.nest(choose / "loops", margins, lines, "up")


def materials(region, choose):
    """Branches within branches, whose arms store to different fields or to none."""
    first = region.target(choose, "float")
    written = [first, region.other(choose, first), region.target(choose / "third")]
    margins = region.margins(choose / "margins", region.grid.axes)
    scope = region.scope(region.reader(margins, written), margins)
    scope.integers = region.integers

    def arm(own, depth):
        if depth == 2 or (depth == 1 and not own.chance("branches", 40)):
            field = own.pick("field", written)
            value = scope.value(own / "value", field.type, 1)
            return [f"{region.grid.element(field, region.point)} = {value};"]
        lines = block(f"if {scope.condition(own / 'if', 1)}", arm(own / 0, depth + 1))
        if own.chance("has_else", 60):
            lines += block("else", arm(own / 1, depth + 1))
        return lines

    return region.nest(choose / "loops", margins, arm(choose / "arms", 0), "up")


def automaton(region, choose):
    """A rule on small integers, and perhaps a census."""
    grid = region.grid
    type = choose.pick("type", ["unsigned char", "short", "bool", "signed char", "int"])
    fill = f"({type})(state >> {choose.pick('bits', [31, 30, 16])})"
    cells, next = (
        region.add_field(grid.field(f"{name}_{type.replace(' ', '_')}", type), fill)
        for name in ("cells", "next")
    )
    margins = region.margins(choose / "margins", grid.axes)
    read = region.reader(margins, [])
    around = [read(choose / n, cells) for n in range(choose.pick("reads", [2, 4, 8]))]
    old, new = (grid.element(field, region.point) for field in (cells, next))
    step = [
        f"const int around = {' + '.join(around)};",
        f"{new} = ({type})({choose.pick('rule', RULES).format(old)});",
    ]
    copy = [f"{old} = {new}{' % 1000' * (type == 'int')};"]
    if choose.chance("counts", 40):
        term = choose.pick("term", [old, f"{old} == 1"])
        copy.append(f"{region.declare('int', '0')} += {term};")
    return [
        *region.nest(choose / "step", margins, step, "up"),
        *region.nest(choose / "copy", margins, copy, "up"),
    ]


KINDS = {materials: 3, upwind: 2, automaton: 2}
