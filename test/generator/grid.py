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
    # Which of two interleaved fields this is, if it is one.
    component: int | None = None


def shifted(base, offset):
    if offset == 0:
        return base
    return f"{base} {'+' if offset > 0 else '-'} {abs(offset)}"


def bracket(text):
    return f"({text})" if " " in text else text


class Grid:
    def __init__(self, choose):
        # The back end's fast paths need long columns, or else large tiles.
        self.kind = choose.pick("kind", {"small": 5, "columns": 3, "wide": 2})
        ranks = {3: 6, 2: 1} if self.kind == "columns" else {2: 4, 3: 4, 1: 1}
        self.rank = choose.pick("rank", ranks)
        self.axes = tuple(range(self.rank))
        self.radius, self.sizes = [], []
        for axis in self.axes:
            radii = {1: 5, 2: 3, 3: 1} | ({4: 2} if self.kind == "columns" else {})
            radius = (choose / axis).pick("radius", radii)
            self.radius.append(radius)
            self.sizes.append(
                2 * radius + (choose / axis).pick("spare", self.spare(axis))
            )
        self.style = choose.pick(
            "style", {"nested": 5, "horner": 2, "strides": 1, "bound": 1}
        )

    def spare(self, axis):
        """How many points the axis may have besides its margins."""
        is_last = axis == self.rank - 1
        if self.kind == "wide":
            return range(2, 5) if axis == 2 else range(6, 12 if self.rank == 3 else 30)
        if self.kind == "columns" and axis == 2:
            return range(3, 40)
        return range(2, 15 if is_last else 6)

    def matrix(self):
        return self.field("matrix", "float", self.axes[-1:] * 2, writable=False)

    def is_dense(self, field):
        """Whether the last axis of the grid is contiguous in the field."""
        return field.component is None and field.axes == self.axes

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
        return self.subscript(field, [indices[axis] for axis in field.axes])

    def subscript(self, field, indices):
        sizes = [
            self.size(axis, extent - self.sizes[axis])
            for axis, extent in zip(field.axes, field.shape, strict=False)
        ]
        if field.component is not None:
            indices, sizes = [*indices, str(field.component)], [*sizes, "2"]
        if self.style == "nested":
            return field.name + "".join(f"[{index}]" for index in indices)
        if self.style == "strides":
            terms = [
                f"{prod(field.shape[n + 1 :])} * {bracket(index)}"
                for n, index in enumerate(indices[:-1])
            ]
            return f"{field.name}[{' + '.join([bracket(indices[-1]), *terms])}]"
        flat = indices[0]
        for size, index in zip(sizes[1:], indices[1:], strict=True):
            flat = f"{bracket(flat)} * {bracket(size)} + {bracket(index)}"
        return f"{field.name}[{flat}]"
