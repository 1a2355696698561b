"""Random expressions with no undefined behaviour.

A float is about 1 in size at most, so one tolerance serves every program. An
integer is below 1000 in size, so no product overflows.
"""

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
    "({f} / (2.5f + {f}))": 1,
    "fabsf({f})": 1,
    "fminf({f}, {f})": 1,
    "fmaxf({f}, {f})": 1,
    "0.7f * sqrtf(1.0f + fabsf({f}))": 1,
    "({c} ? {f} : {f})": 3,
    "((float){i} * 0.001f)": 1,
}
INEXACT_FLOAT_FORMS = {"0.4f * expf({f})": 1, "sinf({f})": 1, "(float)(0.9 * {f})": 1}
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
EXACT_INTEGER_FORMS = {"(int)({f} * 100.0f)": 1}


@dataclass
class Scope:
    """What an expression may use."""

    exact: bool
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

    def fill(self, choose, forms, depth):
        form, *holes = choose.pick("form", forms).split("{")
        for number, hole in enumerate(holes):
            make = {"f": self.real, "i": self.integer, "c": self.condition}[hole[0]]
            form += make(choose / number, depth - 1) + hole[2:]
        return form if form.startswith("(") else f"({form})"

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
            "shape", {"leaf": 2, "form": 5, "linear": 6 if depth > 2 else 1}
        )
        if depth <= 0 or shape == "leaf":
            return self.leaf(choose, is_float=True)
        if shape == "linear":
            return self.linear(choose)
        forms = FLOAT_FORMS | ({} if self.exact else INEXACT_FLOAT_FORMS)
        return self.fill(choose, forms, depth)

    def integer(self, choose, depth):
        if depth <= 0 or not choose.chance("compound", 60):
            return self.leaf(choose, is_float=False)
        forms = INTEGER_FORMS | (EXACT_INTEGER_FORMS if self.exact else {})
        return self.fill(choose, forms, depth)

    def condition(self, choose, depth):
        forms = CONDITIONS | (EXACT_CONDITIONS if self.exact else {})
        if depth <= 0:
            forms = {form: n for form, n in forms.items() if "{c}" not in form}
        return self.fill(choose, forms, depth)

    def value(self, choose, type, depth=3):
        if type == "float":
            return self.real(choose, depth)
        text = self.integer(choose, depth)
        if type == "unsigned":
            return f"((unsigned){text} * 2246822519u)"
        return text if type == "int" else f"({type}){text}"
