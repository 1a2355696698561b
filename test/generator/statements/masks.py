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
# On unsigned words of 32 bits, where nothing overflows.
WORDS = [
    "{0} + {1}",
    "{0} - {1}",
    "{0} ^ {1} << {n}",
    "{0} >> {n} | {1} << (31 - {n})",
    "(unsigned)((int){0} >> {n}) + {1}",
    "(unsigned)((int){0} / (1 << {n} % 31)) ^ {1}",
    "(unsigned)((int){0} % (1 << {n} % 31)) - {1}",
    "{0} % (1u << {n}) + {1}",
    "{0} * ((1u << {n}) + 2) - {1}",
    "{0} < {1} ? {0} : ~{1}",
    "(int){0} < (int){1} ? {0} : {1} + 1",
    "(unsigned)((short){0} / 4 + (signed char){1})",
    "(unsigned)((unsigned short){0} >> {n} % 16) + ({1} == {0})",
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


def sponge(region, choose):
    """Tests and weights that follow from the indices, as in a damping layer."""
    grid, field = region.grid, region.target(choose, "float")
    margins = region.margins(choose / "margins", grid.axes)
    scope = region.scope(region.reader(margins, [field]), margins)

    def position(own):
        names = [*region.point, "t", "t", "level"]
        forms = ["{0}", "{0} + {1}", "{0} - 2 * {1}", "3 * {0} - {1} + 40000"]
        counters = own.pick(0, region.point[::-1]), own.pick(1, names)
        return own.pick("form", forms).format(*counters)

    def test(own):
        bound = own.pick(
            "bound", [3, grid.sizes[-1] - 3, "level - t", "t * 30000", 40005]
        )
        return f"{position(own)} {own.pick('is', ['<', '>=', '==', '!=', '>'])} {bound}"

    tests = [test(choose / n) for n in range(choose.pick("tests", [1, 2, 3]))]
    if choose.chance("has_data", 40):
        tests.append(scope.condition(choose / "data", 0))
    condition = choose.pick("joined", [" && ", " || "]).join(tests)
    place, value = grid.element(field, region.point), scope.real(choose / "value", 1)
    ramp = position(choose / "ramp").removesuffix(" + 40000")
    forms = [
        f"{place} = {condition} ? {value} : 0.5f * {place};",
        f"if ({condition}) {place} = 0.5f * ({place} + {value});",
        f"{place} = 0.5f * {value} + (float)({ramp}) / {5 * max(grid.sizes) + 20}.0f;",
    ]
    return region.nest(choose / "loops", margins, [choose.pick("form", forms)], "up")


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


def scramble(region, choose):
    """Arithmetic that carries between the halves of a word."""
    grid = region.grid
    fields = [region.add_field(grid.field(n, "unsigned")) for n in ("keys", "hashes")]
    field, source = choose.pick("fields", [fields, fields[::-1]])
    margins = region.margins(choose / "margins", grid.axes)
    read = region.reader(margins, [field])
    lines = [f"unsigned word = {read(choose, field)};"]
    for number in range(choose.pick("count", [1, 2, 4])):
        own = choose / number
        others = [read(own, source), read(own, source), "(unsigned)level", "word"]
        other, bits = own.pick("other", others), own.pick("bits", range(32))
        lines.append(f"word = {own.pick('form', WORDS).format('word', other, n=bits)};")
    lines.append(f"{grid.element(field, region.point)} = word;")
    return region.nest(choose / "loops", margins, lines, "up")


KINDS = {materials: 3, upwind: 2, sponge: 2, automaton: 2, scramble: 2}
