"""Short programs that meet the preconditions of one fast path, or nearly do.

A program that mixes everything seldom meets them.
"""

from dataclasses import dataclass

from statements import edges, levels, masks, sums, sweeps, turns


@dataclass(frozen=True)
class Focus:
    # The kind of grid.
    grid: str
    statements: dict
    flags: tuple = ()


BUFFERED = ("--exchange=buffered", "--chunks=2", "--chunks=3")
FOCUSES = {
    "bundles": Focus("blocks", {sums.there_and_back: 3, sums.star: 1}),
    "streams": Focus("deep", {sums.star: 1, sums.there_and_back: 1, sums.box: 3}),
    "buffered": Focus("deep", {sums.star: 1}, BUFFERED),
    "strips": Focus("bricks", {sums.there_and_back: 2, sums.star: 2, sums.box: 1}),
    "colours": Focus("deep", {sums.red_black: 1}),
    "formulas": Focus("deep", {sweeps.fluxes: 2, sweeps.formula: 3, masks.scramble: 1}),
    "layers": Focus("wide", {masks.sponge: 1}),
    "steady": Focus("columns", {sweeps.coefficient: 1}),
    "ranges": Focus("deep", {masks.sponge: 1}),
    "rounds": Focus("tiny", {sums.there_and_back: 2, sums.star: 3, sums.box: 1}),
    "faces": Focus("long", {edges.absorb: 1, edges.wrap_round: 1}),
    "far reads": Focus("square", turns.KINDS),
    "coarsening": Focus("deep levels", levels.KINDS),
}
