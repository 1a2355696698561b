"""Statements that update the points of the grid."""

from math import prod

from expressions import FLOAT_FORMS, MATHS
from grid import shifted
from region import block
from statements.reductions import Reduction

STAR_WEIGHTS = ["0.5f * ", "", "-0.3f * ", "alpha * ", "weights[1] * ", "-"]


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
    forms = FLOAT_FORMS if region.exact else MATHS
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


def red_black(region, choose):
    field = region.target(choose, "float")
    neighbours = [
        region.grid.element(
            field, [shifted(i, step if i == moved else 0) for i in region.point]
        )
        for moved in region.point
        for step in (-1, 1)
    ]
    mean = f"{0.5 / region.grid.rank:.3f}f * ({' + '.join(neighbours)})"
    lines = [
        f"if (({' + '.join(region.point)}) % 2 == {choose.pick('colour', [0, 1])})",
        f"  {region.grid.element(field, region.point)} = {mean};",
    ]
    margins = dict.fromkeys(region.grid.axes, (1, 1))
    return region.nest(choose / "loops", margins, lines, "up")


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
    """The sums over neighbours that the back end streams and folds."""
    grid, field = region.grid, region.target(choose, "float")
    terms, count = [], 0
    for number in range(choose.pick("sources", [1, 1, 1, 2])):
        own = choose / number
        more, reads = star_terms(region, own, region.other(own, field))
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
