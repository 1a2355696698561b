"""A whole random program, and the options to translate and run it with."""

import re
from dataclasses import dataclass

from arrays import Array, show
from fields import add_inputs, choose_fields
from flags import choose_environment, choose_flags
from focus import FOCUSES
from grid import SIZES, Grid
from illegal import choose_illegal
from precision import FLAGS, PRECISIONS, with_precision
from region import MOST_STEPS, Region, block, mentions
from rotation import Rotation
from sources import Sources
from statements import statements

# What a program may have besides plain sweeps, and in how many of a hundred.
THEMES = {
    "host": 28,
    "files": 22,
    "points": 18,
    "histories": 8,
    "levels": 14,
    "turns": 10,
    "ordered": 16,
    "scatter": 6,
    "fusion": 14,
    "masks": 25,
    "maths": 22,
    "double": 18,
}
SERIES = "trace|list|past|saved"


@dataclass(frozen=True)
class Program:
    name: str
    # Pairs of a name from `sources.FILES` and a text.
    files: tuple
    flags: tuple
    environment: tuple
    features: frozenset
    # Whether floats must match bit for bit.
    exact: bool
    must_refuse: bool
    # Patterns of the errors that it may rightly get.
    excuses: frozenset

    @property
    def text(self):
        return "".join(text for _, text in self.files)


def choose_themes(choose, is_focused):
    themes = [name for name, share in THEMES.items() if choose.chance(name, share)]
    if not is_focused:
        return themes
    # These two need a grid of their own.
    themes = [name for name in themes if name not in ("levels", "histories")]
    return [name for name in themes if choose.chance(("kept", name), 20)]


def choose_region(choose, themes, focus, precision, strict, spelling):
    grid = Grid.chosen(choose / "grid", themes, focus and focus.grid)
    region = Region(grid, Sources(), themes, focus)
    region.exact = strict and precision not in FLAGS
    region.storage = choose.pick("storage", {"local": 4, "parameter": 3, "global": 3})
    region.has_sizes = region.storage != "parameter"
    region.spelling = spelling + choose.pick("spelling", {0: 9, 10: 1})
    region.fields = [
        region.add_field(field) for field in choose_fields(choose / "fields", grid)
    ]
    region.add(Array("trace", "float", (MOST_STEPS,)))
    add_inputs(region, precision)
    if grid.style == "bound":
        region.scalars |= {
            name: ("int", size) for name, size in zip(SIZES, grid.sizes, strict=False)
        }
    if grid.kind in ("tall", "blocks", "bricks", "sheets"):
        region.excuses.add("bytes|does not fit")
    return region


def time_loop(form, limit, body):
    if form == "for":
        return block(f"for (t = 0; t < {limit}; ++t)", body)
    if form == "while":
        return block(f"while (t < {limit})", [*body, "++t;"])
    if form == "do":
        return [*block("do", body), f"while (++t < {limit});"]
    return block("", body)


def write_kernel(choose, region, clauses, illegal):
    """The region, between the declarations and the printing of its scalars."""
    form = choose.pick("time", {"for": 8, "while": 1, "do": 1, "once": 2})
    region.can_break = form != "once"
    rotation = Rotation(choose / "rotation", region)
    faulty, fault = illegal
    body = fault + statements(region, choose / "body")
    limit = choose.pick("limit", ["steps", "steps", "3"])
    loop = time_loop(form, limit, rotation.start + body + rotation.end)

    steps = choose.pick("steps", {2: 3, 1: 1, 3: 3, 4: 2, MOST_STEPS: 2, 0: 1})
    has_series = re.search(SERIES, "".join(body))
    if region.grid.kind == "tiny" and not has_series:
        # Enough for a loop that is unrolled.
        steps += choose.pick("more_steps", [0, 4, 6, 9])
    scalars = region.scalars | {"steps": ("int", steps)}
    if fault or choose.chance("at_run_time", 80):
        scalars = {n: (type, f"{v} + unknown") for n, (type, v) in scalars.items()}
    if region.storage == "parameter" and has_series:
        # Nothing else says how far an array reaches that the step indexes.
        clauses += f" bind(steps = {steps})"
    if not region.has_sizes:
        # A test of such a number may decide how far a pointer is followed.
        region.excuses.add(r"the extent of .* depends on '(level|t)\b")
    scalars["t"] = ("int", choose.pick("start", {"0": 4, "unknown": 1}))
    return [
        *faulty,
        "volatile int unknown = 0;",
        *(f"{type} {n} = {value};" for n, (type, value) in scalars.items()),
        *region.before,
        *rotation.before,
        f"#pragma stencil {clauses}",
        *loop,
        *rotation.after,
        *region.after,
        *(show(n, type, n) for n, (type, _) in scalars.items()),
    ]


def write_main(choose, region, kernel):
    """Adds `main` to the sources, and gives the arrays that it needs as globals."""
    sources = region.sources
    used = [*kernel, *(line for lines in sources.lines.values() for line in lines)]
    arrays = [array for array in region.arrays.values() if mentions(used, array.name)]
    shown = [array for array in arrays if not array.is_private]
    setup = ["unsigned state = 1;", *(line for a in shown for line in a.filling())]
    report = [*(line for a in shown for line in a.printing()), *sources.report]
    if region.storage == "global":
        # The region may call `exit`.
        sources.define("main", "void report(void)", report)
        setup, report = [*setup, "atexit(report);"], []
    else:
        setup[:0] = [f"static {array.declaration()};" for array in arrays]
    if region.storage == "parameter":
        parameters = ", ".join(array.pointer() for array in arrays) or "void"
        sources.define("main", f"void advance({parameters})", kernel)
        call = f"advance({', '.join(array.name for array in arrays)});"
        kernel = [call] * choose.pick("launches", {1: 6, 2: 1})
    body = [*setup, *kernel, *report, "return 0;"]
    sources.lines["main"] += block("int main(void)", body)
    return arrays if region.storage == "global" else []


def generate(choose, spelling=0):
    name = f"case{choose.seed}" + f"_{spelling}" * bool(spelling)
    aim = choose.pick("focus", {None: 2 * len(FOCUSES)} | dict.fromkeys(FOCUSES, 1))
    themes = choose_themes(choose / "theme", bool(aim))
    precision = choose.pick("precision", PRECISIONS) if "double" in themes else "float"
    strict = choose.chance("strict", 10 if aim or "maths" in themes else 45)
    focus = FOCUSES.get(aim)
    region = choose_region(choose, themes, focus, precision, strict, spelling)
    if aim:
        region.features.add(aim)
    flags = ["--fp=strict"] * strict + FLAGS.get(precision, [])
    if precision != "float":
        region.features.add(precision)

    clauses = f"name({name})"
    illegal = choose_illegal(choose / "illegal")
    if region.grid.style == "bound":
        if not any(illegal) and choose.chance("at_launch", 25):
            flags.append("--bind-at-launch")
            region.features.add("late sizes")
        else:
            sizes = zip(SIZES, region.grid.sizes, strict=False)
            clauses += f" bind({', '.join(f'{n} = {v}' for n, v in sizes)})"
    kernel = write_kernel(choose, region, clauses, illegal)
    texts = region.sources.texts(name, write_main(choose, region, kernel))
    flags += choose_flags(choose / "flags", region)
    texts["main"] = f"// flags: {' '.join(flags)}\n" * bool(flags) + texts["main"]
    return Program(
        name,
        tuple((file, with_precision(text, precision)) for file, text in texts.items()),
        tuple(flags),
        choose_environment(choose / "run"),
        frozenset(region.features or ["plain"]),
        exact=region.exact and not region.has_float_sum,
        must_refuse=any(illegal),
        excuses=frozenset(region.excuses),
    )
