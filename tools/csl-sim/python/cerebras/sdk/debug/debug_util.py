"""Reads variables from the last simulation of a compiled folder."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cerebras.sdk.runtime.sdkruntimepybind import last_runs


class debug_util:
    """Coordinates count from the corner of the fabric, not of the rectangle."""

    def __init__(self, bindir: Path | str, cmaddr: str | None = None) -> None:
        runtime = last_runs.get(Path(bindir).resolve())
        if cmaddr or runtime is None:
            raise RuntimeError(f"this process has not simulated '{bindir}'")
        self._runtime = runtime

    def get_symbol(
        self, col: int, row: int, symbol: str, dtype: DTypeLike
    ) -> NDArray[Any]:
        x, y = self._runtime.coord_logical_to_physical((0, 0))
        return self._runtime.read_symbol(col - x, row - y, symbol, dtype)

    def read_trace(self, px: int, py: int, name: str) -> list[Any]:
        """What <debug> has recorded under a key; its source gives the format."""
        words = self.get_symbol(px, py, f"<debug> {name}", np.uint16)
        if words[1]:
            print(
                f"csl-sim: warning: the trace '{name}' at ({px}, {py}) is cut short; "
                "give it a larger buffer_size",
                file=sys.stderr,
            )
        rest = words[2 : 2 + words[0]].tobytes()
        values: list[Any] = []
        while rest:
            letter, size = chr(rest[0]), rest[1]
            entry, rest = rest[2 : 2 + size], rest[2 + size + size % 2 :]
            if letter == "S":
                values.append(entry.decode(errors="replace"))
            elif letter == "T":
                values.append(int.from_bytes(entry, "little"))
            else:
                values.append(np.frombuffer(entry, letter)[0].item())
        return values

    def get_symbol_rect(
        self,
        rectangle: tuple[tuple[int, int], tuple[int, int]],
        symbol: str,
        dtype: DTypeLike,
    ) -> NDArray[Any]:
        (col, row), (width, height) = rectangle
        return np.array(
            [
                [self.get_symbol(x, y, symbol, dtype) for y in range(row, row + height)]
                for x in range(col, col + width)
            ]
        )
