"""Compares what a program printed on the simulator with its native output.

Each line is a label and numbers. A number's format says how close it must be.
"""

import math
import re

FLOAT_TOLERANCE, DOUBLE_TOLERANCE = 5e-5, 1e-10
# The tolerances are for values near 1. Past this, errors have grown with them.
LARGEST = 30


def is_real(word):
    return "." in word or word.lstrip("-") in ("nan", "inf")


def agree(want, got, exact, any_zero):
    if not (is_real(want) and is_real(got)):
        return False
    a, b = float(want), float(got)
    if math.isnan(a) or math.isnan(b):
        return math.isnan(a) and math.isnan(b)
    if exact:
        return any_zero and a == b
    tolerance = DOUBLE_TOLERANCE if len(want) > 20 else FLOAT_TOLERANCE
    return math.isfinite(a) and abs(a - b) <= tolerance * (1 + abs(a))


def difference(program, expected, actual):
    """The first place where the outputs differ by more than they may, or nothing."""
    # C leaves open which zero fmin and fmax give, and so do reductions.
    any_zero = bool(re.search("fmin|fmax|float term", program.text))
    lines = expected.splitlines(), actual.splitlines()
    for number, pair in enumerate(zip(*lines, strict=False), 1):
        if pair[0] == pair[1]:
            continue
        want, got = (line.split() for line in pair)
        if len(want) != len(got):
            return f"line {number} has {len(got)} words, not {len(want)}"
        for place, (a, b) in enumerate(zip(want, got, strict=True)):
            if a != b and not agree(a, b, program.exact, any_zero):
                return f"line {number}: {want[0]}[{place - 1}] is {b}, not {a}"
    if len(lines[0]) != len(lines[1]):
        return f"{len(lines[1])} lines, not {len(lines[0])}"
    return None


def has_blown_up(expected):
    """Whether the native run's fields grew so far that no tolerance is sound."""
    return any(
        is_real(word) and not abs(float(word)) < LARGEST
        for line in expected.splitlines()
        if not line.startswith(("gaps", "total", "list"))
        for word in line.split()[1:]
    )
