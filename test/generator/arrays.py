"""The arrays of a random program: how each is declared, filled and printed."""

from dataclasses import dataclass
from math import prod

# Each is made from the bits of `state`.
FILLS = {
    "float": "(float)(state >> 8) / 8388607.0f - 1.0f",
    "int": "(int)(state >> 22) - 512",
    "short": "(short)((int)(state >> 22) - 512)",
    "unsigned": "state",
    "signed char": "(signed char)((int)(state >> 24) - 128)",
    "bool": "state >> 31",
    "unsigned char": "(unsigned char)(state >> 24)",
}
FORMATS = {"float": "%.8e", "single": "%.7e", "double": "%.16e", "unsigned": "%u"}


def format_of(type):
    return FORMATS.get(type, "%d")


def show(label, type, value):
    return f'printf("{label} {format_of(type)}\\n", {value});'


@dataclass(frozen=True)
class Array:
    name: str
    type: str
    shape: tuple
    # The element at position `p`, if the type's usual fill will not do.
    fill: str | None = None
    # Whether only the region names it.
    is_private: bool = False

    def declaration(self):
        return f"{self.type} {self.name}" + "".join(f"[{n}]" for n in self.shape)

    def pointer(self):
        """Declares the name as what the array decays to."""
        rest = "".join(f"[{n}]" for n in self.shape[1:])
        return f"{self.type} " + (f"(*{self.name}){rest}" if rest else f"*{self.name}")

    def for_each(self, statement):
        element = f"(({self.type} *){self.name})[p]"
        loop = f"for (int p = 0; p < {prod(self.shape)}; ++p)"
        return [loop, "  " + statement.replace("ELEMENT", element)]

    def filling(self):
        value = self.fill or FILLS[self.type]
        step = "state = state * 1664525u + 1013904223u"
        return self.for_each(f"{step}, ELEMENT = {value};")

    def printing(self):
        values = self.for_each(f'printf(" {format_of(self.type)}", ELEMENT);')
        return [f'printf("{self.name}");', *values, 'printf("\\n");']
