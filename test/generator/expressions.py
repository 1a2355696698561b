"""Random expressions with no undefined behaviour.

A float is about 1 in size at most, so one tolerance serves every program. An
integer is below 1000 in size, so no product overflows.

Each hole of a form takes a new float `{f}`, integer `{i}` or condition `{c}`. The
floats `{x}` and `{y}` are the same wherever they stand in one form, and so is a
read of an input: `{s}` is a multiple of 1/8, `{g}` may be NaN or infinite, and
`{n}` is a float among doubles.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

WEIGHTS = ["0.5f", "0.25f", "0.3f", "-0.4f", "0.125f", "0.7f", "-1.0f", "1.0f"]
FLOAT_FORMS = {
    "0.5f * ({f} + {f})": 5,
    "0.5f * ({f} - {f})": 3,
    "({f} * {f})": 3,
    "(0.6f * {f} + 0.4f * {f})": 3,
    "(-{f})": 1,
    "blend({f}, {f})": 1,
    "({f} / 1.7f)": 1,
    "({f} / (1.5f + fabsf({f})))": 1,
    "fabsf({f})": 1,
    "fminf({f}, {f})": 1,
    "fmaxf({f}, {f})": 1,
    "0.7f * sqrtf(1.0f + fabsf({f}))": 1,
    "({c} ? {f} : {f})": 3,
    "((float){i} * 0.001f)": 1,
}
INEXACT_FLOAT_FORMS = {
    "0.4f * expf({f})": 1,
    "sinf({f})": 1,
    "(float)(0.9 * {f})": 1,
    "0.5f * fmaf({f}, {f}, {f})": 1,
    "(0.0f * {x} + 0.5f * ({x} - {f}))": 1,
}
INTEGER_FORMS = {
    "(({i} + {i}) / 2)": 3,
    "(({i} - {i}) % 1000)": 2,
    "({i} * {i} % 997)": 2,
    "({i} & 511)": 1,
    "(({i} ^ {i}) >> 1)": 1,
    "(-{i})": 1,
    "({i} / (1 + ({i} & 7)))": 1,
    "(int)((unsigned){i} * 2654435761u >> 23)": 1,
    "({c} ? {i} : {i})": 2,
    "(int){c}": 1,
}
CONDITIONS = {
    "({i} < {i})": 3,
    "({i} % 2 == 0)": 2,
    "({i} >= 3)": 2,
    "((unsigned){i} > 100u)": 1,
    "({c} && {c})": 1,
    "({c} || !{c})": 1,
}
# Rounding differences would change what these give by more than a rounding.
EXACT_CONDITIONS = {"({f} < {f})": 4, "({f} >= 0.1f)": 2}
EXACT_INTEGER_FORMS = {"(int)(fmaxf(-9.0f, fminf({f}, 9.0f)) * 100.0f)": 1}
# These are continuous where they test a computed float, so rounding cannot matter.
MASKS = {
    "({x} < {y} ? {x} : {y})": 2,
    "({x} > 0.0f ? {x} * {f} : {x} * {f})": 4,
    "({x} > 0.5f ? 0.5f : {x} < -0.5f ? -0.5f : {x})": 2,
    "({x} * {y} <= 0.0f ? 0.0f : fabsf({x}) < fabsf({y}) ? {x} : {y})": 2,
    "({s} > 0.0f ? {f} : {f})": 4,
    "({s} != 0.0f ? 0.125f * {f} / {s} : {f})": 2,
    "({s} >= 0.0f ? sqrtf({s}) : {f})": 2,
    "((float)({s} < 0.3f) * {f})": 1,
    "copysignf(0.5f + 0.5f * fabsf({f}), {s})": 1,
    "({g} > -2.0f ? {g} * {f} : {f})": 2,
    "(!({g} >= -2.0f) ? {f} : 0.5f * ({g} + {f}))": 1,
    "(isfinite({g}) ? {g} : {f})": 1,
    "fmaxf({g}, {f})": 1,
}
MASK_CONDITIONS = {"({s} > 0.0f)": 6, "({s} == 0.25f)": 2, "({g} <= 0.125f)": 2}
MATHS = {
    "0.4f * expf(-{x} * {x})": 3,
    "logf(1.0f + {x} * {x})": 3,
    "(sinf({x}) * cosf({x}))": 2,
    "cosf({f})": 1,
    "tanhf({f})": 2,
    "atanf({f})": 1,
    "({f} / sqrtf(1.0f + {x} * {x}))": 3,
    "({f} / (2.0f + {x} * {x}) - {f} / (2.0f + {x} * {x}))": 3,
    "powf(0.5f + 0.4f * fabsf({f}), 1.5f)": 1,
    "powf(sinf({f}), 3.0f)": 1,
    "powf(1.5f + 0.4f * {s}, -2.0f)": 1,
    "0.5f * powf(1.5f + 0.4f * {s}, sinf({f}))": 1,
}
# These leave the range of the vector forms at some points.
EXTREME_MATHS = {
    "sqrtf(fabsf({s}))": 1,
    "powf(fabsf({s}), 0.7f)": 1,
    "({s} > 0.0f ? {s} * logf({s}) : {f})": 2,
    "sinf(4096.0f * {s})": 1,
    "expf(-128.0f * fabsf({s}))": 1,
    "fmaxf(-1.0f, fminf(0.25f / {g}, 1.0f))": 1,
    "fminf(expf(128.0f * {g}), 1.0f)": 1,
    "(0.25f * floorf(3.0f * {s}))": 1,
    "cbrtf({s})": 1,
    "fmaxf(0.1f * logf({g}), -1.0f)": 2,
    "fminf(0.125f / fabsf({g}), 1.0f)": 2,
    "fminf(1.0f / sqrtf(8.0f * fabsf({g})), 1.0f)": 2,
    "fmaxf(sqrtf({g}), -0.5f)": 2,
    "0.01f * logf(1.0f + expf(80.0f * {s}))": 2,
    "cosf(1048576.0f * {s})": 2,
    "tanhf(200.0f * {s})": 1,
}
MATHS |= EXTREME_MATHS
MIXED = {"((float){n} * {f})": 6}


@dataclass
class Scope:
    """What an expression may use."""

    region: object
    fields: list
    # Writes a read of a field, from some choices.
    read: Callable
    floats: list
    integers: list

    def leaf(self, choose, is_float):
        fields = [f for f in self.fields if (f.type == "float") == is_float]
        scalars = self.floats if is_float else self.integers
        kind = choose.pick("leaf", {"constant": 1, "scalar": 2, "field": 9})
        if kind == "field" and fields:
            field = choose.pick("field", fields)
            text = self.read(choose / "at", field)
            return f"(int)({text} >> 23)" if field.type == "unsigned" else text
        if kind != "constant" and scalars:
            return choose.pick("scalar", scalars)
        return f"({choose.pick('value', WEIGHTS if is_float else [1, 2, -7, 300])})"

    def usable(self, forms):
        """Those of `forms` whose inputs the region has."""
        missing = [f"{{{hole}}}" for hole in "sgn" if hole not in self.region.inputs]
        return {f: n for f, n in forms.items() if not any(h in f for h in missing)}

    def fill(self, choose, forms, depth):
        form = choose.pick("form", self.usable(forms))
        if form in MASKS or form in MASK_CONDITIONS:
            self.region.features.add("masks")
        if form in MATHS:
            self.region.features.add("maths")

        def expression(hole):
            letter = hole[1]
            own = choose / (hole.start() if letter in "fic" else letter)
            if letter in self.region.inputs:
                return self.read(own, self.region.inputs[letter])
            make = {"i": self.integer, "c": self.condition}.get(letter, self.real)
            return make(own, depth - 1)

        return "(" + re.sub(r"{(\w)}", expression, form) + ")"

    def linear(self, choose):
        """A weighted sum of many reads: what the fast paths look for."""
        terms = []
        for number in range(9):
            term = choose / number
            if number == 0 or term.chance("present", 65):
                weight = term.pick("weight", ["", "0.5f * ", "-0.3f * ", "alpha * "])
                terms.append(weight + self.leaf(term, is_float=True))
        return f"({1 / len(terms):.3f}f * ({' + '.join(terms)}))"

    def real(self, choose, depth):
        shape = choose.pick(
            "shape", {"leaf": 2, "form": 5, "linear": 4 if depth > 2 else 1}
        )
        if depth <= 0 or shape == "leaf":
            return self.leaf(choose, is_float=True)
        if shape == "linear":
            return self.linear(choose)
        forms, region = FLOAT_FORMS | MIXED, self.region
        if not region.exact:
            forms |= INEXACT_FLOAT_FORMS | (MATHS if "maths" in region.themes else {})
        if "masks" in region.themes:
            forms |= MASKS
        return self.fill(choose, forms, depth)

    def integer(self, choose, depth):
        if depth <= 0 or not choose.chance("compound", 60):
            return self.leaf(choose, is_float=False)
        forms = INTEGER_FORMS | (EXACT_INTEGER_FORMS if self.region.exact else {})
        return self.fill(choose, forms, depth)

    def condition(self, choose, depth):
        forms = CONDITIONS | (EXACT_CONDITIONS if self.region.exact else {})
        if "masks" in self.region.themes:
            forms |= MASK_CONDITIONS
        if depth <= 0:
            forms = {form: n for form, n in forms.items() if "{c}" not in form}
        return self.fill(choose, forms, depth)

    def series(self, choose):
        """Lines that leave a float in `series`."""
        trips = choose.pick("trips", ["t + 2", "level & 3", "40"])
        steps = ["0.5f * (series + {})", "series + 0.02f * {}", "fmaxf(series, {})"]
        step = choose.pick("step", steps).format(self.real(choose / "term", 2))
        return [
            f"float series = {self.real(choose / 'start', 0)};",
            f"for (int m = 0; m < ({trips}); ++m)",
            f"  series = {step};",
        ]

    def value(self, choose, type, depth=3):
        if type == "float":
            return self.real(choose, depth)
        text = self.integer(choose, depth)
        if type == "unsigned":
            return f"((unsigned){text} * 2246822519u)"
        return text if type == "int" else f"({type}){text}"
