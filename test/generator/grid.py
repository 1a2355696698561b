"""The grid of a random program, its arrays, and how subscripts are written."""

from dataclasses import dataclass
from math import prod

COUNTERS = "ijk"
SIZES = ["nx", "ny", "nz"]


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    axes: tuple  # of the grid, along which it extends
    shape: tuple
    writable: bool = True


def shifted(base, offset):
    if offset == 0:
        return base
    return f"{base} {'+' if offset > 0 else '-'} {abs(offset)}"


def bracket(text):
    return f"({text})" if " " in text else text


class Grid:
    def __init__(self, choose):
        self.rank = choose.pick("rank", {2: 4, 3: 5, 1: 1})
        self.axes = tuple(range(self.rank))
        self.radius, self.sizes = [], []
        for axis in self.axes:
            radius = (choose / axis).pick("radius", {1: 5, 2: 3, 3: 1})
            spare = range(2, 15 if axis == self.rank - 1 else 6)
            self.radius.append(radius)
            self.sizes.append(2 * radius + (choose / axis).pick("spare", spare))
        self.style = choose.pick(
            "style", {"nested": 5, "horner": 2, "strides": 1, "bound": 1}
        )

    def field(self, name, type, axes=None, padding=0, writable=True):
        axes = self.axes if axes is None else axes
        shape = tuple(self.sizes[axis] + padding for axis in axes)
        return Field(name, type, axes, shape, writable)

    def size(self, axis, plus=0):
        if self.style == "bound":
            return shifted(SIZES[axis], plus)
        return str(self.sizes[axis] + plus)

    def dimensions(self, field):
        shape = field.shape if self.style == "nested" else [prod(field.shape)]
        return "".join(f"[{extent}]" for extent in shape)

    def pointer(self, field, name):
        """Declares `name` as what the field's array decays to."""
        rest = self.dimensions(field).partition("]")[2]
        return f"{field.type} (*{name}){rest}" if rest else f"{field.type} *{name}"

    def element(self, field, indices):
        """The field's element at `indices`, which has one for each grid axis."""
        own = [indices[axis] for axis in field.axes]
        if self.style == "nested":
            return field.name + "".join(f"[{index}]" for index in own)
        if self.style == "strides":
            terms = [
                f"{prod(field.shape[n + 1 :])} * {bracket(index)}"
                for n, index in enumerate(own[:-1])
            ]
            return f"{field.name}[{' + '.join([bracket(own[-1]), *terms])}]"
        flat = own[0]
        for axis, extent, index in zip(field.axes, field.shape, own, strict=True):
            if axis != field.axes[0]:
                size = self.size(axis, extent - self.sizes[axis])
                flat = f"{bracket(flat)} * {bracket(size)} + {bracket(index)}"
        return f"{field.name}[{flat}]"
