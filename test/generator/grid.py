"""The grid of a random program, its arrays, and how subscripts are written."""

from dataclasses import dataclass
from math import prod

from arrays import Array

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


def spare(kind, rank, axis):
    """How many points an axis may have besides its margins."""
    if kind == "wide":
        return range(2, 5) if axis == 2 else range(6, 12 if rank == 3 else 30)
    if kind == "levels":
        return range(2, 12) if axis == 2 else range(5, 12 if rank == 3 else 32)
    if kind == "line":
        return range(40, 900)
    if kind == "tall":
        return range(1200, 3600) if axis == 2 else range(1, 3)
    if kind == "columns" and axis == 2:
        return [*range(3, 40), *range(56, 140, 5)]
    return range(2, 15 if axis == rank - 1 else 6)


class Grid:
    def __init__(self, kind, style, sizes, radius):
        self.kind, self.style, self.sizes, self.radius = kind, style, sizes, radius
        self.rank = len(sizes)
        self.axes = tuple(range(self.rank))

    @staticmethod
    def chosen(choose, themes):
        # The back end's fast paths need long columns, or else large tiles. A tall
        # column nearly fills its PE.
        kinds = {"small": 16, "columns": 14, "wide": 8, "line": 2, "tall": 1}
        if "levels" in themes:
            kinds = {"levels": 12, "line": 1}
        kind = "small" if "histories" in themes else choose.pick("kind", kinds)
        ranks = {"columns": {3: 6, 2: 1}, "line": [1], "tall": [3]}
        rank = choose.pick("rank", ranks.get(kind, {2: 4, 3: 4, 1: 1}))
        radii = {1: 5, 2: 3, 3: 1} | ({4: 2} if kind == "columns" else {})
        if kind in ("levels", "tall"):
            radii = {1: 5, 2: 1}
        radius = [(choose / axis).pick("radius", radii) for axis in range(rank)]
        sizes = [
            2 * radius[axis] + (choose / axis).pick("spare", spare(kind, rank, axis))
            for axis in range(rank)
        ]
        styles = {"nested": 5, "horner": 2, "strides": 1, "bound": 1}
        return Grid(kind, choose.pick("style", styles), sizes, radius)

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

    def array(self, field, fill=None, levels=None):
        """What holds the field, or that many of it."""
        shape = field.shape if self.style == "nested" else (prod(field.shape),)
        return Array(field.name, field.type, (levels,) * bool(levels) + shape, fill)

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
