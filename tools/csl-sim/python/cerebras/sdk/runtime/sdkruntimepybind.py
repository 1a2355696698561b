"""The SDK's SdkRuntime on csl-sim.

Commands run at once and in order. Only a stream from the device that is asked
for without blocking waits, until its result is needed.
"""

from __future__ import annotations

import enum
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partialmethod
from pathlib import Path
from typing import Any, Literal

import csl_sim
import numpy as np
from numpy.typing import DTypeLike, NDArray

Area = tuple[int, int, int, int]
Words = NDArray[np.uint32]

_MESSAGE_LIMIT = 2**31
_ARGUMENT_TYPES: dict[str, type[np.generic]] = {
    "i16": np.int16,
    "u16": np.uint16,
    "i32": np.int32,
    "u32": np.uint32,
    "f16": np.float16,
    "f32": np.float32,
    "bool": np.bool_,
}

# What debug_util reads in place of a core dump.
last_runs: dict[Path, SdkRuntime] = {}


class MemcpyDataType(enum.Enum):
    MEMCPY_16BIT = enum.auto()
    MEMCPY_32BIT = enum.auto()


class MemcpyOrder(enum.Enum):
    ROW_MAJOR = enum.auto()
    COL_MAJOR = enum.auto()


class Task:
    """The handle of a command."""

    def __init__(self, finish: Callable[[], None] | None = None) -> None:
        self._finish = finish

    def wait(self) -> None:
        finish, self._finish = self._finish, None
        if finish:
            finish()


def _numpy_order(order: MemcpyOrder) -> Literal["C", "F"]:
    """COL_MAJOR has the row fastest and the element slowest, as in the examples."""
    return "C" if MemcpyOrder(order) is MemcpyOrder.ROW_MAJOR else "F"


def _words(array: NDArray[Any], count: int) -> Words:
    """A flat view of the first words of a host array."""
    if not isinstance(array, np.ndarray) or array.itemsize != 4:
        raise TypeError("memcpy needs a NumPy array of 32-bit elements")
    if not array.flags.c_contiguous:
        raise ValueError("memcpy needs a contiguous array")
    if not 0 <= count <= array.size:
        raise ValueError(f"the transfer has {count} words, the array {array.size}")
    if 4 * count >= _MESSAGE_LIMIT:
        raise ValueError("one transfer must stay under 2 GiB")
    return array.reshape(-1).view(np.uint32)[:count]


def _argument_bits(function: str, value: object, csl_type: str) -> int:
    dtype = np.dtype(_ARGUMENT_TYPES[csl_type])
    if isinstance(value, np.generic):
        fits = value.dtype == dtype
    elif dtype.kind in "iu":
        limits = np.iinfo(dtype.str)
        fits = isinstance(value, int) and limits.min <= value <= limits.max
    else:
        fits = isinstance(value, float if dtype.kind == "f" else bool)
    if not fits:
        raise TypeError(f"'{function}' takes a {csl_type} where {value!r} is given")
    return int.from_bytes(np.array(value, dtype).tobytes(), "little")


class SdkRuntime:
    """Loads what the stand-in for cslc wrote to `bindir`."""

    def __init__(
        self,
        bindir: Path | str,
        *,
        cmaddr: str | None = None,
        suppress_simfab_trace: bool = False,
        simfab_numthreads: int = 5,
        msg_level: str = "WARNING",
    ) -> None:
        if cmaddr:
            raise RuntimeError(f"csl-sim cannot reach the system at {cmaddr}")
        self._folder = Path(bindir).resolve()
        compiled = json.loads((self._folder / "csl-sim.json").read_text("utf-8"))
        self._program = csl_sim.Program(
            compiled["flags"], compiled["sdk"], compiled["sources"]
        )
        self._names = self._program.exported_names()
        self._simulator: csl_sim.Simulator | None = None
        self._state = "new"
        self._waiting: list[Task] = []
        # The compiler has printed its own warnings already.
        self._printed_warnings = len(self._program.warnings())

    def _require(self, state: str) -> None:
        if self._state != state:
            raise RuntimeError(
                f"the runtime is {self._state}, not {state}: "
                "call load(), run(), the commands and stop() in that order"
            )

    @contextmanager
    def _running(self) -> Iterator[csl_sim.Simulator]:
        self._require("running")
        assert self._simulator
        try:
            yield self._simulator
        except BaseException:
            self._state = "failed"
            raise
        finally:
            for warning in self._simulator.warnings()[self._printed_warnings :]:
                print(warning, file=sys.stderr)
                self._printed_warnings += 1

    def load(self) -> None:
        self._require("new")
        self._state = "loaded"

    def run(self) -> None:
        self._require("loaded")
        self._simulator = csl_sim.Simulator(self._program)
        self._state = "running"
        last_runs[self._folder] = self

    def stop(self) -> None:
        # Stopping in a `finally` must not hide the error that ended the run.
        if self._state == "failed":
            return
        self._finish_waiting()
        with self._running() as simulator:
            simulator.stop()
        self._state = "stopped"

    def get_id(self, symbol: str) -> int:
        if symbol not in self._names:
            raise RuntimeError(f"the layout exports no '{symbol}'")
        return self._names.index(symbol)

    def _symbol(self, identifier: int) -> str:
        if not 0 <= identifier < len(self._names):
            raise RuntimeError(f"{identifier} is not the id of an exported symbol")
        return self._names[identifier]

    def _finish_waiting(self) -> None:
        while self._waiting:
            self._waiting.pop(0).wait()

    def task_wait(self, task_handle: Task) -> None:
        while task_handle in self._waiting:
            self._waiting.pop(0).wait()

    def is_task_done(self, task_handle: Task) -> bool:
        self.task_wait(task_handle)
        return True

    def launch(self, symbol: str, *args: object, nonblock: bool = False) -> Task:
        types = self._program.parameter_types(symbol)
        if len(args) != len(types):
            raise TypeError(f"'{symbol}' takes {len(types)} arguments, not {len(args)}")
        bits = [_argument_bits(symbol, *pair) for pair in zip(args, types)]
        with self._running() as simulator:
            simulator.launch(symbol, bits)
        return Task()

    def call(
        self, symbol: str, params: Iterable[object], nonblock: bool = False
    ) -> Task:
        """The older form of launch(), which Cerebras's benchmarks still use."""
        return self.launch(symbol, *params, nonblock=nonblock)

    def _send(
        self,
        dest: int,
        src: NDArray[Any],
        area: Area,
        shape: tuple[int, int, int],
        strides: tuple[int, int] = (1, 1),
        *,
        streaming: bool,
        data_type: MemcpyDataType,
        order: MemcpyOrder,
        nonblock: bool,
    ) -> Task:
        """Sends a tensor of rows, columns and elements; a size of 1 is repeated."""
        rows, columns, count = shape
        tensor = _words(src, rows * columns * count).reshape(
            shape, order=_numpy_order(order)
        )
        x, y, width, height = area
        if strides == (1, 1):
            parts = [(area, np.broadcast_to(tensor, (height, width, count)))]
        else:
            parts = [
                ((x + i * strides[0], y + j * strides[1], 1, 1), tensor[j, i])
                for j in range(rows)
                for i in range(columns)
            ]
        is_half = MemcpyDataType(data_type) is MemcpyDataType.MEMCPY_16BIT
        with self._running() as simulator:
            for part, values in parts:
                words = np.ascontiguousarray(values)
                if streaming:
                    simulator.stream_to_device(dest, part, words)
                else:
                    simulator.copy_to_device(self._symbol(dest), part, words, is_half)
        return Task()

    def _send_repeated(
        self,
        along_rows: bool,
        along_columns: bool,
        dest: int,
        src: NDArray[Any],
        px: int,
        py: int,
        w: int,
        h: int,
        elem_per_pe: int,
        **kwargs: Any,
    ) -> Task:
        shape = (1 if along_columns else h, 1 if along_rows else w, elem_per_pe)
        return self._send(dest, src, (px, py, w, h), shape, **kwargs)

    memcpy_h2d = partialmethod(_send_repeated, False, False)
    memcpy_h2d_rowbcast = partialmethod(_send_repeated, True, False)
    memcpy_h2d_colbcast = partialmethod(_send_repeated, False, True)

    def memcpy_h2d_stride(
        self,
        dest: int,
        src: NDArray[Any],
        px: int,
        py: int,
        w: int,
        h: int,
        elem_per_pe: int,
        row_stride: int,
        col_stride: int,
        **kwargs: Any,
    ) -> Task:
        if row_stride < 1 or col_stride < 1:
            raise ValueError("strides must be positive")
        shape = (1 + (h - 1) // col_stride, 1 + (w - 1) // row_stride, elem_per_pe)
        return self._send(
            dest, src, (px, py, w, h), shape, (row_stride, col_stride), **kwargs
        )

    def memcpy_d2h(
        self,
        dest: NDArray[Any],
        src: int,
        px: int,
        py: int,
        w: int,
        h: int,
        elem_per_pe: int,
        *,
        streaming: bool,
        data_type: MemcpyDataType,
        order: MemcpyOrder,
        nonblock: bool,
    ) -> Task:
        target = _words(dest, h * w * elem_per_pe)
        is_half = MemcpyDataType(data_type) is MemcpyDataType.MEMCPY_16BIT
        area = (px, py, w, h)

        def receive() -> None:
            words = np.empty((h, w, elem_per_pe), np.uint32)
            with self._running() as simulator:
                if streaming:
                    simulator.stream_from_device(src, area, words)
                else:
                    simulator.copy_from_device(self._symbol(src), area, words, is_half)
            target[:] = words.ravel(_numpy_order(order))

        self._require("running")
        task = Task(receive)
        self._waiting.append(task)
        if not (streaming and nonblock):
            self._finish_waiting()
        return task

    def read_symbol(
        self, x: int, y: int, symbol_name: str, dtype: DTypeLike = "uint8"
    ) -> NDArray[Any]:
        if self._simulator is None:
            raise RuntimeError("call load() and run() before read_symbol()")
        values = self._simulator.read_symbol(x, y, symbol_name)
        return np.array(values, np.uint8).view(dtype)

    def coord_logical_to_physical(
        self, logical_coords: tuple[int, int]
    ) -> tuple[int, int]:
        x, y = self._program.fabric_offsets()
        return logical_coords[0] + x, logical_coords[1] + y
