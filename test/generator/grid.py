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


@dataclass(frozen=True)
class Kind:
    """The grids of one kind, and the sides of a tile that suit them."""

    ranks: dict
    radii: dict
    # How many points each axis may have besides its margins.
    spares: tuple
    tiles: tuple


def kind_of(ranks, radii, spares, tiles):
    return Kind(ranks, radii, tuple(range(*ends) for ends in spares), tuple(tiles))


ANY_RANK, NEAR, FAR = {2: 4, 3: 4, 1: 1}, {1: 5, 2: 1}, {1: 5, 2: 3, 3: 1, 4: 2}
USUAL = {1: 5, 2: 3, 3: 1}
# The back end's fast paths need long columns, large tiles or many PEs. A tall
# column nearly fills its PE, as does a tile of bricks or sheets, and a line must be
# folded.
KINDS = {
    "small": kind_of(ANY_RANK, USUAL, [(2, 6), (2, 12), (2, 15)], [1, 1, 1, 2, 3, 4]),
    "columns": kind_of(
        {3: 6, 2: 1}, FAR, [(2, 6), (2, 6), (3, 100)], [1] * 10 + [2, 2, 3]
    ),
    "wide": kind_of(ANY_RANK, USUAL, [(6, 24), (6, 24), (2, 5)], range(3, 10)),
    "line": kind_of({1: 1}, USUAL, [(40, 900)], [1]),
    "tall": kind_of({3: 1}, NEAR, [(1, 3), (1, 3), (1200, 3600)], [1]),
    "bricks": kind_of({3: 1}, NEAR, [(6, 11), (6, 11), (20, 70)], range(4, 9)),
    "sheets": kind_of({2: 1}, NEAR, [(40, 70), (40, 70)], range(30, 50)),
    "levels": kind_of(
        ANY_RANK, NEAR, [(5, 26), (5, 26), (2, 10)], [1, 2, 2, 3, 4, 6, 8]
    ),
    "deep levels": kind_of({3: 1}, {1: 1}, [(5, 10), (5, 10), (8, 30)], [1]),
    "deep": kind_of({3: 1}, FAR, [(3, 6), (3, 6), (30, 90)], [1]),
    "blocks": kind_of({3: 1}, FAR, [(2, 6), (2, 6), (60, 240)], [2, 1, 2, 2, 3]),
    "tiny": kind_of({2: 3, 3: 1}, {1: 1}, [(3, 6), (3, 6), (2, 5)], [1, 1, 1, 2]),
    "long": kind_of({2: 1, 3: 1}, NEAR, [(18, 44), (2, 5), (1, 4)], [1] * 5 + [2]),
    "square": kind_of(
        {2: 4, 3: 1}, {1: 1}, [(8, 30), (8, 30), (1, 3)], [1, 2, 2, 3, 4]
    ),
}


class Grid:
    def __init__(self, kind, style, sizes, radius):
        self.kind, self.style, self.sizes, self.radius = kind, style, sizes, radius
        self.rank = len(sizes)
        self.axes = tuple(range(self.rank))

    @staticmethod
    def chosen(choose, themes, kind=None):
        kinds = {"small": 16, "columns": 12, "wide": 8, "line": 2, "tall": 1}
        kinds |= {"bricks": 1, "sheets": 1}
        if "ordered" in themes or "turns" in themes:
            kinds["square"] = 12
        if "levels" in themes:
            kinds = {"levels": 12, "line": 1}
        kind = kind or (
            "small" if "histories" in themes else choose.pick("kind", kinds)
        )
        own = KINDS[kind]
        rank = choose.pick("rank", own.ranks)
        radius = [(choose / axis).pick("radius", own.radii) for axis in range(rank)]
        spares = own.spares
        if rank == 3 and kind in ("wide", "levels"):
            spares = [spare[:7] for spare in spares]
        if rank == 2 and kind == "columns":
            spares = spares[1:]
        sizes = [
            2 * radius[axis] + (choose / axis).pick("spare", spares[axis])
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
