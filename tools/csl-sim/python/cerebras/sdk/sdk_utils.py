"""Helpers for memcpy's 32-bit containers and for timestamps."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


def memcpy_view(arr: NDArray[Any], datatype: DTypeLike) -> NDArray[Any]:
    """A view of the low 8, 16 or 32 bits of each word."""
    size = np.dtype(datatype).itemsize
    if arr.itemsize != 4 or size > 4:
        raise ValueError("memcpy_view looks at 32-bit words as values of 1 to 4 bytes")
    return arr.view(datatype)[..., :: 4 // size]


def input_array_to_u32(
    np_arr: NDArray[Any], sentinel: int | None, fast_dim_sz: int
) -> NDArray[np.uint32]:
    """One word for each value; with a sentinel, 16-bit values carry their index.

    The documents call the first parameter `arr` and test the sentinel against
    None. This follows Cerebras's programs, which pass `np_arr=` and 0.
    """
    flat = np.ascontiguousarray(np_arr).ravel()
    if flat.itemsize == 4:
        return flat.view(np.uint32)
    if flat.itemsize != 2:
        raise ValueError("input_array_to_u32 takes values of 2 or 4 bytes")
    words = flat.view(np.uint16).astype(np.uint32)
    if sentinel:
        words |= (np.arange(words.size) % fast_dim_sz << 16).astype(np.uint32)
    return words


def calculate_cycles(timestamp_buf: NDArray[Any]) -> np.int64:
    """The cycles between two 48-bit timestamps packed into three words."""
    packed = np.ascontiguousarray(timestamp_buf).tobytes()
    if len(packed) != 12:
        raise ValueError("calculate_cycles takes three 32-bit words")
    start, end = (int.from_bytes(half, "little") for half in (packed[:6], packed[6:]))
    return np.int64(end - start)
