"""Reads variables from the last simulation of a compiled folder."""

from __future__ import annotations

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
