"""Statements that the host runs: output, input, library calls and early exits."""

from math import prod

from arrays import format_of
from grid import COUNTERS
from region import block

# Each prints a line, or changes some floats, where the translator cannot see it.
LIBRARY = {
    "list": (
        "void list(const float *from, int count)",
        ['for (int n = 0; n < count; ++n) printf("listed %.8e\\n", from[n]);'],
    ),
    "damp": (
        "void damp(float *to, int count, int step)",
        ["for (int n = step % 2; n < count; n += 2) to[n] = 0.25f - 0.5f * to[n];"],
    ),
    "mix": (
        "void mix(float *to, const float *from)",
        ["*to = 0.5f * (*to - *from);"],
    ),
    "ask": ("int ask(int step)", ["static int calls;", "return (++calls + step) % 4;"]),
}
FEED_FLOATS = 23


def library(region, name):
    region.sources.define("library", *LIBRARY[name])
    return name


def stream(region, name):
    """`feed` runs out after a few reads. What `tape` takes is printed at the end."""
    if name not in region.pointers:
        region.pointers[name] = f"FILE *{name}"
        region.before.append(f"FILE *{name} = tmpfile();")
        if name == "feed":
            region.before += [
                f"for (float x = 0.0f; x < {FEED_FLOATS / 32}f; x += 0.03125f)",
                "  fwrite(&x, sizeof x, 1, feed);",
                "rewind(feed);",
            ]
        else:
            region.after += [
                "rewind(tape);",
                "for (float x; fread(&x, sizeof x, 1, tape) == 1;)",
                '  printf("taped %.8e\\n", x);',
            ]
    return name


def index(choose, size):
    fixed = choose.pick("fixed", range(size))
    return choose.pick("index", [str(fixed), str(fixed), f"({fixed} + t) % {size}"])


def cell(region, choose, field):
    sizes = enumerate(region.grid.sizes)
    return region.grid.element(field, [index(choose / n, size) for n, size in sizes])


def over_slice(region, choose, field, form):
    """`form` at each element of a line, a plane or a strided box."""
    indices, heads = [], []
    for axis, size in enumerate(region.grid.sizes):
        own, i = choose / axis, COUNTERS[axis]
        low = own.pick("low", [0, 1, "t", size // 2])
        step = own.pick("step", [1, 1, 2, 3]) * (1 + size // 100)
        ways = [
            None,
            f"for (int {i} = {low}; {i} < {region.grid.size(axis)}; {i} += {step})",
            f"for (int {i} = {size - 2}; {i} >= {low}; {i} -= {step})",
        ]
        head = own.pick("way", [*ways[:2], *ways])
        heads += [head] if head else []
        indices.append(i if head else index(own, size))
    lines = [form.replace("CELL", region.grid.element(field, indices))]
    for head in reversed(heads):
        lines = block(head, lines)
    return lines


def run_of(region, choose):
    """The address and the length of some adjacent floats: a row, or all of a field."""
    grid, field = region.grid, region.target(choose, "float")
    if not grid.is_dense(field):
        return "&" + cell(region, choose, field), 1
    if prod(field.shape) < 2000 and choose.chance("is_whole", 30):
        return "&" + grid.element(field, ["0"] * grid.rank), prod(field.shape)
    row = [index(choose / n, size) for n, size in enumerate(grid.sizes[:-1])]
    first = choose.pick("first", [0, 1])
    return "&" + grid.element(field, [*row, str(first)]), grid.sizes[-1] - first


def log(region, choose):
    field = choose.pick("field", region.fields)
    values = [(type, name) for name, (type, _) in region.scalars.items()]
    values += [(field.type, cell(region, choose, field))] * len(values)
    count = choose.pick("count", [1, 2, 3])
    types, texts = zip(*(choose.pick(n, values) for n in range(count)), strict=True)
    formats = " ".join(map(format_of, types))
    return [f'printf("logged {formats}\\n", {", ".join(texts)});']


def print_slice(region, choose):
    field = choose.pick("field", region.fields)
    form = f'printf("sliced {format_of(field.type)}\\n", CELL);'
    return over_slice(region, choose / "slice", field, form)


def change_slice(region, choose):
    field = region.target(choose)
    value = "0.5f * CELL - 0.25f" if field.type == "float" else "CELL / 2 + t"
    form = f"CELL = ({field.type})({value});"
    lines = over_slice(region, choose / "slice", field, form)
    return block("", ["#pragma stencil host", *lines])


def write_out(region, choose):
    start, count = run_of(region, choose)
    if choose.chance("by_library", 40):
        return [f"{library(region, 'list')}({start}, {count});"]
    return [f"fwrite({start}, sizeof(float), {count}, {stream(region, 'tape')});"]


def read_in(region, choose):
    start, count = run_of(region, choose)
    if choose.chance("by_library", 40):
        return [f"{library(region, 'damp')}({start}, {count}, t);"]
    call = f"fread({start}, sizeof(float), {count}, {stream(region, 'feed')})"
    if region.can_break and choose.chance("is_tested", 30):
        return [f"if ({call} != {count}) break;"]
    return [call + ";"]


def couple(region, choose):
    """A library call, with or without clauses that say what it touches."""
    to = region.target(choose, "float")
    origin = region.other(choose, to)
    cells = [cell(region, choose / n, field) for n, field in enumerate((to, origin))]
    lines = [f"{library(region, 'mix')}(&{cells[0]}, &{cells[1]});"]
    if choose.chance("has_clauses", 50):
        clauses = f"reads({origin.name}) writes({to.name})"
        return block("", [f"#pragma stencil host {clauses}", *lines])
    return lines


def touch_global(region, choose):
    """A function with no arguments, in the library or called back from there."""
    fields = [f for f in region.fields if f.name in region.arrays and f.type == "float"]
    if region.storage != "global" or region.grid.style == "bound" or not fields:
        return []
    field, name = choose.pick("field", fields), f"touch{len(region.sources.prototypes)}"
    indices = [
        str(choose.pick(n, range(size))) for n, size in enumerate(region.grid.sizes)
    ]
    file = choose.pick("file", ["library", "main"])
    body = [f"{region.grid.element(field, indices)} *= -0.5f;"]
    region.sources.define(file, f"void {name}(void)", body)
    if file == "library":
        return [f"{name}();"]
    region.sources.define("library", "void call(void (*back)(void))", ["back();"])
    return [f"call({name});"]


def ask(region, choose):
    """The host gives the device a number, or decides a branch."""
    answer = choose.pick("answer", ["rand() % 4", f"{library(region, 'ask')}(t)"])
    place = cell(region, choose, region.target(choose, "float"))
    forms = [
        f"level = {answer};",
        f"alpha = 0.25f * (float)({answer});",
        f"{place} = 0.25f * (float)({answer});",
        f"if ({answer} > 1) {place} *= alpha;",
        f"fread(&alpha, sizeof alpha, 1, {stream(region, 'feed')});",
    ]
    if region.can_break:
        forms.append(f"if ({answer} == 3) break;")
    return [choose.pick("form", forms)]


def leave(region, choose):
    """Leaves the region, so that the arrays must be written back on the way."""
    way = {"global": "exit(0);", "parameter": "return;"}.get(region.storage)
    test = choose.pick("test", ["t == 1", "t > 7", f"{region.integers[-1]} % 3 == 1"])
    if not way:
        return ["assert(t < 100 + level);"]
    return block(f"if ({test})", ['printf("leaving %d\\n", t);', way])


KINDS = {
    log: 5,
    print_slice: 4,
    change_slice: 3,
    write_out: 3,
    read_in: 3,
    couple: 2,
    touch_global: 2,
    ask: 3,
    leave: 2,
}
