"""Statements that update the points of the grid."""

from math import prod

from expressions import EXTREME_MATHS, FLOAT_FORMS, MATHS
from region import block


def sweep(region, choose):
    margins = region.margins(choose / "margins", region.grid.axes)
    written = [region.target(choose)]
    if choose.chance("two", 25):
        written.append(region.target(choose / "second"))
    forward = choose.chance("forward", 8)
    hazard = choose.chance("hazard", 8)
    region.risk_dependence(hazard)
    read = region.reader(margins, [] if hazard else written, forward)
    scope = region.scope(read, margins)
    lines = []
    if choose.chance("skips", 6):
        lines += [f"if {scope.condition(choose / 'skip', 1)}", "  continue;"]
    if choose.chance("has_local", 25):
        lines.append(f"const float local = {scope.real(choose / 'local', 2)};")
        scope.floats += ["local"] * 3
    for number, field in enumerate(written):
        store = choose / number
        taken = region.assign(store, scope, field, region.point)
        branch = store.pick("branch", {None: 10, "if": 1, "else": 1})
        if branch:
            taken = block(f"if {scope.condition(store / 'if', 2)}", taken)
        if branch == "else":
            other = region.assign(store / "else", scope, field, region.point)
            taken += block("else", other)
        lines += taken
    return region.nest(choose / "loops", margins, lines, "up" if forward else None)


def formula(region, choose):
    """One deep expression in a plain nest, where it can run as vectors."""
    field = region.target(choose, "float")
    margins = region.margins(choose / "margins", region.grid.axes)
    scope = region.scope(region.reader(margins, [field]), margins)
    forms = (
        FLOAT_FORMS if region.exact else choose.pick("forms", [MATHS, EXTREME_MATHS])
    )
    value = scope.fill(choose / "value", forms, 2)
    store = f"{region.grid.element(field, region.point)} = {value};"
    return region.nest(choose / "loops", margins, [store], "up")


def chain(region, choose):
    """Nests over one box, each using what the last stored. Some may be fused."""
    margins = {axis: (r, r) for axis, r in enumerate(region.grid.radius)}
    field, lines = region.target(choose, "float"), []
    for number in range(choose.pick("count", [2, 3])):
        own = choose / number
        source, field = field, region.other(own, field)
        at = own.pick("at", [region.point, region.near(own / "near", margins)])
        scope = region.scope(region.reader(margins, [field]), margins)
        terms = region.grid.element(source, at), scope.real(own / "value", 2)
        place = region.grid.element(field, region.point)
        store = f"{place} = 0.5f * ({terms[0]} + {terms[1]});"
        lines += region.nest(choose / "loops", margins, [store], "up")
    return lines


def fluxes(region, choose):
    """One costly formula at several offsets, as for the faces of a cell."""
    grid, field = region.grid, region.target(choose, "float")
    forms = FLOAT_FORMS if region.exact else MATHS
    axes = choose.pick("axes", [grid.axes, *([axis] for axis in grid.axes)])
    terms = []
    for axis, step in [(axis, step) for axis in axes for step in (0, -1)]:

        def read(own, source, axis=axis, step=step):
            return grid.element(source, region.moved(axis, step + own.pick(0, [0, 1])))

        scope = region.scope(read, [])
        scope.fields = [other for other in region.fields if other != field]
        terms.append("+-"[step] + " " + scope.fill(choose / "flux", forms, 2))
    store = f"+= {0.25 / len(axes):.3f}f * ({' '.join(terms)});"
    lines = [f"{grid.element(field, region.point)} {store}"]
    return region.nest(choose / "loops", dict.fromkeys(grid.axes, (1, 1)), lines, "up")


def coefficient(region, choose):
    """A function of an array that nothing else reads, which may be kept in it."""
    grid, field = region.grid, region.target(choose, "float")
    axes = tuple(axis for axis in grid.axes[:-1] if choose.chance(axis, 65))
    own = grid.field(f"given{len(region.arrays)}", "float", (*axes, grid.rank - 1))
    given = grid.element(region.add_field(own), region.point)
    place = grid.element(field, region.point)
    forms = [
        f"{place} * sqrtf(0.5f + 0.4f * {given})",
        f"0.5f * ({place} + alpha) / (2.0f + {given})",
        f"{given} * {given} > 0.25f ? 0.5f * {place} : 0.25f * (alpha - {place})",
    ]
    lines = [f"{place} = {choose.pick('form', forms[: 2 + region.exact])};"]
    margins = region.margins(choose / "margins", grid.axes)
    if choose.chance("repeats", 40):
        axis, ends = margins.popitem()
        lines = block(region.loop(choose, axis, *ends), lines)
        lines = block("for (int m = 0; m < (level & 3) + 1; ++m)", lines)
    return region.nest(choose / "loops", margins, lines)


def narrow_copy(region, choose):
    """Rounds to an array that stays float, and which nothing reads."""
    field = region.add_field(region.grid.field("rounded", "single"), "0")
    margins = region.margins(choose / "margins", region.grid.axes)
    value = region.scope(region.reader(margins, []), margins).real(choose / "value", 2)
    store = f"{region.grid.element(field, region.point)} = (single){value};"
    return region.nest(choose / "loops", margins, [store])


def face(region, choose):
    field, axis = region.target(choose), choose.pick("axis", region.grid.axes)
    first, last = "0", region.grid.size(axis, -1)
    inner = ["1", region.grid.size(axis, -2)]
    sources = choose.pick("from", [inner, inner[::-1], None])
    lines = []
    for side in choose.pick("sides", [[0], [1], [0, 1], [0, 1]]):
        ghost, source = [*region.point], [*region.point]
        ghost[axis] = [first, last][side]
        source[axis] = sources[side] if sources else ghost[axis]
        value = region.grid.element(field, source) if sources else "1"
        lines.append(f"{region.grid.element(field, ghost)} = {value};")
    trim = choose.pick("trim", [0, 1])
    margins = {other: (trim, trim) for other in region.grid.axes if other != axis}
    return region.nest(choose / "loops", margins, lines)


def scratch(region, choose):
    """Two sweeps that meet in an array which the region declares."""
    own = region.grid.field("flux", "float")
    whole = dict.fromkeys(region.grid.axes, (0, 0))
    inner = region.margins(choose / "margins", region.grid.axes)
    value = region.scope(region.reader(whole, []), whole).real(choose / "value", 2)
    reads = [region.reader(inner, [])(choose / n, own) for n in range(2)]
    place = region.grid.element(region.target(choose, "float"), region.point)
    fill = [f"{region.grid.element(own, region.point)} = {value};"]
    use = [f"{place} = 0.5f * ({reads[0]} - 0.9f * {reads[1]});"]
    lines = [region.grid.array(own).declaration() + ";"]
    lines += region.nest(choose / "fill", whole, fill, "up")
    return block("", lines + region.nest(choose / "use", inner, use))


def copy_back(region, choose):
    to, origin = (
        region.grid.element(region.target(choose / side, "float"), region.point)
        for side in ("to", "from")
    )
    margins = region.margins(choose / "margins", region.grid.axes)
    return region.nest(choose / "loops", margins, [f"{to} = {origin};"])


def source(region, choose):
    field = region.target(choose, "float")
    indices = [
        str(choose.pick(axis, range(size)))
        for axis, size in enumerate(region.grid.sizes)
    ]
    place = region.grid.element(field, indices)
    forms = ["{} += 0.25f * trace[t];", "trace[t] = {};", "alpha = 0.5f * {};"]
    return [choose.pick("form", forms).format(place)]


def radius_loop(region, choose):
    field = region.target(choose, "float")
    others = [f for f in region.fields if f.type == "float" and f != field]
    source, radius = choose.pick("source", others), min(region.grid.radius)
    terms = [
        region.grid.element(
            source, [f"{i} {sign} r" if i == moved else i for i in region.point]
        )
        for moved in region.point
        for sign in "+-"
    ]
    lines = [
        "float sum = 0.0f;",
        f"for (int r = 1; r <= {radius}; ++r)",
        f"  sum += weights[r - 1] * ({' + '.join(terms)});",
        f"{region.grid.element(field, region.point)} = sum;",
    ]
    margins = dict.fromkeys(region.grid.axes, (radius, radius))
    return region.nest(choose / "loops", margins, lines)


def staggered(region, choose):
    """One value, stored at two different points of two fields."""
    first = region.target(choose, "float")
    written = [first, region.other(choose, first)]
    margins = dict.fromkeys(region.grid.axes, (1, 1))
    scope = region.scope(region.reader(margins, []), margins)
    scope.fields = [field for field in region.fields if field not in written]
    lines = [f"const float flow = {scope.real(choose / 'value', 3)};"]
    for number, field in enumerate(written):
        own = choose / number
        at = region.moved(
            own.pick("axis", region.grid.axes), own.pick("by", [1, 0, -1])
        )
        store = own.pick("store", ["= flow", "-= 0.25f * flow"])
        lines.append(f"{region.grid.element(field, at)} {store};")
    return region.nest(choose / "loops", margins, lines)


def walk(region, choose):
    """Pointers that step along the last axis."""
    grid, field = region.grid, region.target(choose, "float")
    origin, last = region.other(choose, field), grid.rank - 1
    if not (grid.is_dense(field) and grid.is_dense(origin)):
        return []
    start = [*region.point[:-1], "1"]
    step = ["*to++ = 0.3f * (from[-1] + from[0] + from[1]);", "++from;"]
    lines = [
        f"float *to = &{grid.element(field, start)};",
        f"const float *from = &{grid.element(origin, start)};",
        *block(region.loop(choose, last, 1, 1, "up"), step),
    ]
    margins = region.margins(choose / "margins", grid.axes[:-1])
    return block("", region.nest(choose / "loops", margins, lines))


def whole_copy(region, choose):
    to = region.target(choose, "float")
    origin, size = region.other(choose, to), f"{prod(to.shape)} * sizeof(float)"
    if to.shape != origin.shape or to.axes != origin.axes:
        return []
    if not (region.grid.is_dense(to) and region.grid.is_dense(origin)):
        return []
    forms = [
        f"memcpy({to.name}, {origin.name}, {size});",
        f"memset({to.name}, 0, {size});",
    ]
    return [choose.pick("form", forms)]


def series(region, choose):
    """A loop at each point, too long or too uncertain to be unrolled."""
    field = region.target(choose, "float")
    margins = region.margins(choose / "margins", region.grid.axes)
    scope = region.scope(region.reader(margins, [field]), margins)
    place = region.grid.element(field, region.point)
    lines = [*scope.series(choose / "series"), f"{place} = 0.5f * ({place} + series);"]
    return region.nest(choose / "loops", margins, lines)
