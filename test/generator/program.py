"""A whole random program, and the options to translate and run it with."""

from dataclasses import dataclass, replace
from math import prod

from grid import SIZES, Grid
from region import Region, block
from statements import statements

MOST_STEPS = 5
FILLS = {
    "float": "(float)(state >> 20) / 2048.0f - 1.0f",
    "int": "(int)(state >> 22) - 512",
    "short": "(short)((int)(state >> 22) - 512)",
    "unsigned": "state",
    "signed char": "(signed char)((int)(state >> 24) - 128)",
    "bool": "state >> 31",
    "unsigned char": "(unsigned char)(state >> 24)",
}
TILES = {"small": [1, 1, 1, 2, 3, 4], "columns": [1] * 12 + [2], "wide": range(3, 10)}
BLEND = "static float blend(float x, float y) { x += y; return 0.5f * x; }"
FORMATS = {"float": "%.8e", "unsigned": "%u"}
# Each needs a refusal: a declaration, and the body of a nest over `bad`.
ILLEGAL = {
    "out of bounds": ("", "bad[i][j] = other[i + 2][j];"),
    "input and output": ("", 'printf("%f", bad[i][j]);'),
    "double": ("static double wide[6][7];", "wide[i][j] += bad[i][j];"),
    "gather": ("static int to[6][7], *p;", "bad[i][j] = p[to[i][j]];"),
    "scatter": ("static int to[6][7], *p;", "p[to[i][j]] = other[i][j];"),
    "opaque call": ("float opaque(float);", "bad[i][j] = opaque(other[i][j]);"),
}


@dataclass(frozen=True)
class Program:
    name: str
    text: str
    flags: tuple
    shuffle: int
    # Whether floats must match bit for bit.
    exact: bool
    must_refuse: bool
    may_refuse: bool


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


class Rotation:
    """Time levels that trade places after each step."""

    def __init__(self, choose, grid):
        styles = {None: 4, "pointers": 4, "modulo": 2, "parity": 1}
        style = choose.pick("style", styles)
        count = 2 if style == "parity" else choose.pick("levels", [2, 3])
        level = grid.field("levels", "float")
        self.arrays, self.before, self.start, self.end, names = [], [], [], [], []
        if style == "modulo":
            self.arrays = [("levels", level, count)]
            names = [f"levels[(t + {n}) % {count}]" for n in range(count)]
        elif style:
            self.arrays = [(f"level{n}", level, None) for n in range(count)]
            names = [f"u{n}" for n in range(count)]
        if style == "parity":
            self.start = [
                f"{grid.pointer(level, f'u{n}')} = t % 2 ? level{1 - n} : level{n};"
                for n in range(count)
            ]
        if style == "pointers":
            self.before = [
                f"{grid.pointer(level, f'u{n}')} = level{n};" for n in range(count)
            ]
            self.end = [f"{grid.pointer(level, 'oldest')} = u0;"]
            self.end += [f"u{n} = u{n + 1};" for n in range(count - 1)]
            self.end += [f"u{count - 1} = oldest;"]
            if choose.chance("sometimes", 15):
                self.end = block("if (t != 1)", self.end)
        self.after = ['printf("%d\\n", u0 == level0);'] if self.before else []
        self.fields = [replace(level, name=name) for name in names]


def time_loop(form, limit, body):
    if form == "for":
        return block(f"for (t = 0; t < {limit}; ++t)", body)
    if form == "while":
        return block(f"while (t < {limit})", [*body, "++t;"])
    if form == "do":
        return [*block("do", body), f"while (++t < {limit});"]
    return block("", body)


def choose_flags(choose, grid, region):
    flags = [
        choose.pick("target", ["", "--target=wse2"]),
        choose.pick("sdk", {"": 5, "--sdk=1.4": 1}),
        choose.pick("general", {"": 5, "-O0": 1}),
        choose.pick("chunks", {"": 9, "--chunks=2": 1, "--chunks=3": 1}),
        choose.pick(
            "exchange", {"": 6, "--exchange=buffered": 1, "--exchange=streamed": 1}
        ),
    ]
    mappings = {None: 2, "fabric": 2, "tile": 16 if grid.kind == "columns" else 5}
    mapping = choose.pick("mapping", mappings)
    if mapping == "fabric":
        width, height = (
            choose.pick("width", [2, 3, 5]),
            choose.pick("height", [2, 1, 4]),
        )
        flags.append(f"--fabric={width}x{height}")
    if mapping == "tile":
        free = [axis for axis in grid.axes if axis not in region.serial]
        options = [free[:2]] * (30 if grid.kind == "columns" else 4)
        axes = choose.pick("axes", [*options, free[-2:], free[:1], free[-1:]])
        tile = [choose.pick(("tile", n), TILES[grid.kind]) for n in range(len(axes))]
        flags.append("--distribute=" + ",".join(map(str, axes)))
        flags.append("--tile=" + "x".join(map(str, [*tile, 1][:2])))
    return [flag for flag in flags if flag]


def choose_illegal(choose):
    """The declarations and the statement of a fault, or nothing."""
    kind = choose.pick("kind", {None: 130} | dict.fromkeys(ILLEGAL, 1))
    if not kind:
        return [], []
    declaration, body = ILLEGAL[kind]
    nest = block(
        "for (int i = 1; i < 5; ++i)", block("for (int j = 1; j < 7; ++j)", [body])
    )
    return ["static float bad[6][7], other[6][7];", declaration], nest


def print_line(type, value):
    return f'printf("{FORMATS.get(type, "%d")}\\n", {value});'


def array_lines(grid, name, field, levels):
    """Lines that declare and fill an array, and lines that print it."""
    outer = f"[{levels}]" if levels else ""
    loop = f"for (int p = 0; p < {prod(field.shape) * (levels or 1)}; ++p)"
    element = f"(({field.type} *){name})[p]"
    return [
        f"static {field.type} {name}{outer}{grid.dimensions(field)};",
        loop,
        f"  state = state * 1664525u + 1013904223u, {element} = {FILLS[field.type]};",
    ], [loop, "  " + print_line(field.type, element)]


def generate(choose, spelling=0):
    name = f"case{choose.seed}" + f"_{spelling}" * bool(spelling)
    grid = Grid(choose / "grid")
    strict = choose.chance("strict", 15 if grid.kind == "columns" else 50)
    rotation = Rotation(choose / "rotation", grid)
    fields = choose_fields(choose / "fields", grid)
    form = choose.pick("time", {"for": 8, "while": 1, "do": 1, "once": 2})
    limit = choose.pick("limit", ["steps", "steps", "3"])
    by_pointer = choose.chance("by_pointer", 35)
    usable = rotation.fields * 2 + fields
    region = Region(grid, usable, strict, form != "once", by_pointer, spelling)
    body = statements(region, choose / "body")
    fields += [grid.matrix()] * region.has_matrix
    faulty, fault = choose_illegal(choose / "illegal")

    clauses = f"name({name})"
    scalars = region.scalars | {"t": ("int", "0")}
    scalars["steps"] = ("int", choose.pick("steps", [2, 1, 3, 4, MOST_STEPS, 0]))
    if fault or choose.chance("at_run_time", 80):
        scalars = {n: (type, f"{v} + unknown") for n, (type, v) in scalars.items()}
        scalars["t"] = ("int", choose.pick("start", {"0": 4, "unknown": 1}))
    if grid.style == "bound":
        sizes = dict(zip(SIZES, grid.sizes, strict=False))
        scalars |= {size: ("int", value) for size, value in sizes.items()}
        clauses += f" bind({', '.join(f'{n} = {v}' for n, v in sizes.items())})"
    loop = time_loop(form, limit, rotation.start + fault + body + rotation.end)
    kernel = [
        *faulty,
        "volatile int unknown = 0;",
        "static const float weights[3] = {0.1f, -0.04f, 0.02f};",
        f"float trace[{MOST_STEPS}] = {{0.5f, -0.75f, 1.0f, 0.25f, -0.5f}};",
        *(f"{type} {n} = {value};" for n, (type, value) in scalars.items()),
        *rotation.before,
        f"#pragma stencil {clauses}",
        *loop,
        *rotation.after,
        *(print_line(type, n) for n, (type, _) in scalars.items()),
        f"for (int p = 0; p < {MOST_STEPS}; ++p)",
        "  " + print_line("float", "trace[p]"),
    ]

    arrays = rotation.arrays + [(f.name, f, None) for f in fields if not f.component]
    setup, report = ["unsigned state = 1;"], []
    for array in arrays:
        filling, printing = array_lines(grid, *array)
        setup += filling
        report += printing
    functions = []
    if by_pointer:
        parameters = [
            f"float {n}[][{grid.dimensions(field)[1:]}"
            if levels
            else grid.pointer(field, n)
            for n, field, levels in arrays
        ]
        functions = block(f"static void {name}({', '.join(parameters)})", kernel)
        kernel = [f"{name}({', '.join(n for n, _, _ in arrays)});"]
    functions += block("int main(void)", [*setup, *kernel, *report, "return 0;"])

    if any("blend(" in line for line in functions):
        functions = [BLEND.replace("blend", name + "_blend")] + [
            line.replace("blend(", name + "_blend(") for line in functions
        ]

    flags = ["--fp=strict"] * strict + choose_flags(choose / "flags", grid, region)
    head = [f"// flags: {' '.join(flags)}"] if flags else []
    head += [f"#include <{n}.h>" for n in ("math", "stdbool", "stdio", "string")]
    return Program(
        name,
        "\n".join([*head, "", *functions, ""]),
        tuple(flags),
        shuffle=choose.pick("shuffle", range(4)),
        exact=strict and not region.has_float_sum,
        must_refuse=bool(fault),
        may_refuse=bool(fault) or region.has_hazard,
    )
