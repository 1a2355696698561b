#!/usr/bin/env python3
"""Prints the table of docs/limits.md: how translation grows with a program."""

from collections.abc import Callable

from measure import Bench, Case, Usage
from tables import Table, print_tables

RUNS = 3
SCALE = 10
POINT = "[i][j][k]"


def nest(body: str, margin: int = 1) -> str:
    loops = (f"for (int {i} = {margin}; {i} < {i}s - {margin}; ++{i})" for i in "ijk")
    return f"{' '.join(loops)} {{\n{body}\n}}"


def program(names: list[str], nests: list[str], column: int = 40) -> str:
    arrays = ", ".join(f"{name}[is][js][ks]" for name in names)
    return "\n".join(
        [
            f"enum {{ is = 200, js = 200, ks = {column} }};",
            f"float {arrays};",
            "void advance(int steps) {",
            "#pragma stencil",
            "for (int t = 0; t < steps; ++t) {",
            *nests,
            "}}",
        ]
    )


def star(name: str, radius: int) -> list[str]:
    """The reads along the arms of a star, each with a weight of its own."""
    reads = [
        name + POINT.replace(i, f"{i} {sign} {distance}")
        for distance in range(1, radius + 1)
        for i in "ijk"
        for sign in "+-"
    ]
    return [f"{1 / (n + 2):.5f}f * {read}" for n, read in enumerate(reads)]


def sweeps(count: int) -> str:
    """Six-point stars, back and forth between two fields."""
    bodies = (
        f"{'ab'[n % 2]}{POINT} = {' + '.join(star('ba'[n % 2], 1))};"
        for n in range(count)
    )
    return program(["a", "b"], [nest(body) for body in bodies])


def terms(count: int) -> str:
    """One star, of whatever radius has that many terms, and a copy back."""
    radius = count // 6
    update = nest(f"b{POINT} = {' + '.join(star('a', radius))};", radius)
    return program(["a", "b"], [update, nest(f"a{POINT} = b{POINT};")], column=100)


def statements(count: int) -> str:
    """The same, with each term added to the array by a statement of its own."""
    radius = count // 6
    update = nest("\n".join(f"b{POINT} += {t};" for t in star("a", radius)), radius)
    return program(["a", "b"], [update, nest(f"a{POINT} = b{POINT};")], column=100)


def branches(count: int) -> str:
    """The same, with each statement under a condition on the data."""
    radius = count // 6
    lines = (f"if ({t} > 1) b{POINT} += {t};" for t in star("a", radius))
    update = nest("\n".join(lines), radius)
    return program(
        ["a", "b"], [update, nest(f"a{POINT} = b{POINT};")], column=20 + 2 * radius
    )


def fields(count: int) -> str:
    """One nest in which each field of a pair is updated from the other."""
    pairs = [(f"u{n}", f"v{n}") for n in range(count // 2)]
    body = (f"{u}{POINT} += {v}[i + 1][j][k] - {v}[i][j - 1][k];" for u, v in pairs)
    return program([name for pair in pairs for name in pair], [nest("\n".join(body))])


USUAL: dict[Callable[[int], str], int] = {
    sweeps: 4,
    terms: 24,
    statements: 24,
    branches: 12,
    fields: 6,
}


def least_usage(bench: Bench, text: str) -> Usage:
    source = bench.folder / "grown.c"
    source.write_text(text)
    runs = (bench.translate(Case(source)) for _ in range(RUNS))
    return min(runs, key=lambda usage: usage.cpu_seconds)


def growth(bench: Bench) -> Table:
    """Translation of a usual program, and of one ten times as long"""
    yield ("What grows", "Count", "CPU seconds", "Peak MiB")
    for write, count in USUAL.items():
        usual, grown = (least_usage(bench, write(count * n)) for n in (1, SCALE))
        yield (
            *(write.__name__.capitalize(), f"{count} → {count * SCALE}"),
            f"{usual.cpu_seconds:.2f} → {grown.cpu_seconds:.2f}",
            f"{usual.peak_mebibytes:.0f} → {grown.peak_mebibytes:.0f}",
        )


if __name__ == "__main__":
    print_tables(__doc__, growth)
