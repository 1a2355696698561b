"""Runs the kernel in this folder with the Cerebras SDK.

    cs_python run.py in.npz out.npz [--name DIR] [--cmaddr IP:PORT]

in.npz holds each array and input of kernel.json under its name. out.npz gets
the arrays that the kernel writes, and its outputs. Or, under cs_python:

    from run import Session, run
    results = run({"u": u, "steps": 10})
    with Session() as session:  # loads the program once for many launches
        results = session.launch({"u": u, "steps": 10})

A kernel with host statements takes a function that stands in for them; see the
class Statement. Without one, the values of those that only print are printed.

    results = run({"u": u, "steps": 10}, host=lambda statement: ...)
"""

from __future__ import annotations

import argparse
import ctypes
import json
import operator
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from cerebras.sdk.runtime.sdkruntimepybind import (
    MemcpyDataType,
    MemcpyOrder,
    SdkRuntime,
)

if TYPE_CHECKING:
    Values = np.typing.NDArray[Any]
    Entry = dict[str, Any]
    # Of PEs in a row: their y, and the first and the last x.
    Run = tuple[int, int, int]
    Host = Callable[["Statement"], Sequence[Any] | None]

FOLDER = Path(__file__).resolve().parent
FORMAT = 3
# A pair of floats whose magnitude is less has lost digits of its low word.
LEAST_PAIR = 2.0**-102
BEYOND_PAIRS = "beyond the range of --emulate-double; scale the data"
MAX_TRANSFER_BYTES = 2_000_000_000
# From this size on, a copy is quicker column-major.
COLUMN_MAJOR_BYTES = 1 << 20
# What one more copy is taken to cost.
WORDS_WORTH_A_COPY = 4096
WIDEST_STRIDE = 127
MOVES_WINDOW = 2**31 - 1
WHOLE_FABRIC = {"wse2": "757,996", "wse3": "762,1172"}
SIDES = {"west": (-1, 0), "east": (1, 0), "north": (0, -1), "south": (0, 1)}
OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": lambda x, y: x << y % 64,
    ">>": lambda x, y: x >> y % 64,
    "==": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    "?:": lambda x, y, z: y if x else z,
    "convert": lambda x: x,
}
C_FUNCTION = (
    "a?(sin|cos|tan)h?|atan2|cbrt|ceil|copysign|erfc?|exp(2|m1)?|fabs|floor|"
    "fm(a|ax|in|od)|log(2|10|1p)?|nextafter|pow|round|sqrt|trunc"
)


class KernelError(Exception):
    """The kernel cannot run on what it was given, or reported a fault."""


def read_manifest() -> Entry:
    manifest: Entry = json.loads((FOLDER / "kernel.json").read_bytes())
    if manifest["format"] > FORMAT:
        raise KernelError(
            f"kernel.json has format {manifest['format']}, but this run.py reads "
            f"up to format {FORMAT}; use the run.py that was written with it"
        )
    return manifest


def dtype_of(host_type: str) -> np.dtype[Any]:
    if host_type == "bool":
        return np.dtype(bool)
    if host_type in ("buffer", "offset"):
        return np.dtype(np.int32)
    return np.dtype(f"{host_type[0]}{int(host_type[1:]) // 8}")


def to_words(given: Values, entry: Entry) -> Values:
    """One 32-bit word for each value."""
    dtype = dtype_of(entry["host_type"])
    if given.dtype.kind not in "biuf":
        raise KernelError(f"'{entry['name']}' holds {given.dtype}, not {dtype}")
    if dtype == np.float16:
        return given.astype(dtype).view(np.uint16).astype(np.uint32)
    if dtype.kind == "f":
        return given.astype(np.float32).view(np.uint32)
    words = given.astype(np.int64).astype(np.uint32)
    if not np.array_equal(from_words(words, entry), given):
        raise KernelError(
            f"'{entry['name']}' has a value that is no {entry['host_type']}, "
            "or does not fit the device's 32 bits"
        )
    return words


def from_words(words: Values, entry: Entry) -> Values:
    dtype = dtype_of(entry["host_type"])
    if dtype == np.float16:
        return words.astype(np.uint16).view(dtype)
    if dtype.kind == "f":
        return words.view(np.float32).astype(dtype)
    return (words & 1 if dtype.kind == "b" else words.view(np.int32)).astype(dtype)


def lookup(values: Mapping[str, Any], entry: Entry) -> Values:
    if entry["name"] not in values:
        raise KernelError(f"'{entry['name']}' is missing; given: {', '.join(values)}")
    return np.asarray(values[entry["name"]])


def is_history(array: Entry) -> bool:
    """Whether the PEs hold only a window of its first axis."""
    return "levels" in array["host"]


def lookup_array(
    values: Mapping[str, Any], array: Entry, whole: bool = False
) -> Values:
    given, shape = lookup(values, array), tuple(array["shape"])
    if whole:
        shape = (array["host"]["levels"], *shape[1:])
    if given.shape not in (shape, (np.prod(shape),)):
        raise KernelError(f"'{array['name']}' has shape {given.shape}, not {shape}")
    return given


def lookup_scalar(values: Mapping[str, Any], name: str, host_type: str) -> Any:
    given = lookup(values, {"name": name}).reshape(-1)
    if given.size != 1 or given.dtype.kind not in "biuf":
        raise KernelError(f"'{name}' must be one number")
    scalar = given.astype(dtype_of(host_type))[0]
    if scalar.dtype.kind != "f" and scalar != given[0]:
        raise KernelError(f"'{name}' has a value that is no {host_type}")
    return scalar


def apply(op: str, operands: list[Any], dtype: np.dtype[Any]) -> Any:
    """What C gives, before the conversion to `dtype`; any number if C is undefined."""
    # Python's integers do not overflow, and numpy's floats do not raise.
    x = [each if each.dtype.kind == "f" else int(each) for each in operands]
    if op in ("/", "%") and dtype.kind != "f":
        quotient = int(Fraction(x[0], x[1])) if x[1] else 0
        return quotient if op == "/" else x[0] - quotient * x[1]
    if op in OPERATORS:
        return OPERATORS[op](*x)
    if not re.fullmatch(C_FUNCTION, op):
        raise KernelError(f"kernel.json has an unknown formula, '{op}'")
    # numpy's functions differ from C's in their last digits.
    real = ctypes.c_float if dtype == np.float32 else ctypes.c_double
    function = ctypes.CDLL("libm.so.6")[op + "f" * (dtype == np.float32)]
    function.restype = real
    return function(*map(real, x))


def element_of(
    manifest: Entry, values: Mapping[str, Any], number: int, index: list[int]
) -> Any:
    array = manifest["arrays"][number]
    if not all(0 <= at < extent for at, extent in zip(index, array["shape"])):
        return 0
    return lookup_array(values, array).reshape(array["shape"])[tuple(index)]


def evaluate(manifest: Entry, values: Mapping[str, Any], **place: int) -> list[Any]:
    """`place` may give a point of a list, and what depends on its PE."""
    results: list[Any] = []
    for formula in manifest.get("formulas", []):
        op, dtype = formula["op"], dtype_of(formula["type"])
        if op == "argument":
            value = lookup_scalar(values, formula["name"], formula["type"])
        elif op in ("point", "column", "row", *SIDES):
            value = place.get(op, 0)
        elif op == "element":
            index = [int(results[term]) for term in formula["of"]]
            value = element_of(manifest, values, formula["array"], index)
        elif op == "constant":
            value = (float if dtype.kind == "f" else int)(formula["value"])
        else:
            value = apply(op, [results[term] for term in formula["of"]], dtype)
        if dtype.kind in "iu":
            value = np.uint64(int(value) % 2**64 if abs(value) < np.inf else 0)
        results.append(np.array(value).astype(dtype)[()])
    return results


def input_words(manifest: Entry, values: Mapping[str, Any]) -> Values:
    with np.errstate(all="ignore"):
        results = evaluate(manifest, values)
    for check in manifest.get("checks", []):
        if not results[check["formula"]]:
            raise KernelError(check["message"])
    words: list[Any] = []
    for entry in manifest["inputs"]:
        if "formula" in entry:
            words.extend(scalar_words(results[entry["formula"]], entry))
        else:
            words.extend(scalar_words(lookup(values, entry), entry))
    return np.array(words, np.uint32)


def has_copies_along(dim: int, array: Entry) -> bool:
    is_folded = (array["grid"][0] or {}).get("folded")
    return array["grid"][dim] is None and "list" not in array and not is_folded


def placement(array: Entry, symbol: Values) -> tuple[Any, Any, Any]:
    """The y, x and position of each element. A slice means a copy on every PE."""
    local = list(np.ix_(*(np.arange(extent) for extent in array["shape"])))
    height, width = symbol.shape[:2]
    pes: list[Any] = [slice(None), slice(None)]
    for dim, grid in enumerate(array["grid"]):
        if grid is None:
            continue
        tile, local[grid["axis"]] = divmod(
            local[grid["axis"]] + grid["origin"], grid["tile"]
        )
        line = width * height if grid.get("folded") else (width, height)[dim]
        pes[dim] = np.minimum(tile * grid.get("pitch", 1), line - 1)
        if grid.get("folded"):
            y, x = divmod(pes[dim], width)
            pes = [np.where(y % 2, width - 1 - x, x), y]
    position = array["offset"] + sum(i * s for i, s in zip(local, array["strides"]))
    return pes[1], pes[0], position


def scatter(words: Values, array: Entry, symbol: Values) -> None:
    if not array.get("held", True):
        return
    if "list" in array:
        for index, places in copies_of(array):
            for number, place in enumerate(places):
                is_part = number > 0 and array["list"]["partial"]
                symbol[place] = 0 if is_part else words.reshape(array["shape"])[index]
        return
    y, x, position = placement(array, symbol)
    for row in range(symbol.shape[0]) if isinstance(y, slice) else [y]:
        for column in range(symbol.shape[1]) if isinstance(x, slice) else [x]:
            symbol[row, column, position] = words.reshape(array["shape"])


def gather_listed(given: Values, array: Entry, symbol: Values) -> Values:
    results = given.astype(dtype_of(array["host_type"])).reshape(array["shape"])
    planes = [0, array["low"]] if "low" in array else [0]
    for index, places in copies_of(array):
        parts = [
            from_words(np.asarray(symbol[y, x, position + plane]), array)
            for y, x, position in places[: None if array["list"]["partial"] else 1]
            for plane in planes
        ]
        results[index] = sum(parts[1:], parts[0])
    return results.reshape(given.shape)


def gather(array: Entry, symbol: Values) -> Values:
    first_copy = tuple(
        0 if isinstance(at, slice) else at for at in placement(array, symbol)
    )
    return np.asarray(symbol[first_copy])


def stations_of(entry: Entry, results: list[Any], last: list[int]) -> list[Any]:
    """The tiles that hold a point's cells, and if sums are to meet, those between."""
    cells = [[int(results[at]) for at in cell] for cell in entry["cells"]]
    tiles = np.clip(np.array(cells) // entry["tile"], 0, last)
    if "span" not in entry:
        return sorted(set(map(tuple, tiles.tolist())))
    least, most = tiles.min(axis=0), tiles.max(axis=0)
    if any((most - least - 1) * entry["tile"] >= entry["span"]):
        raise KernelError(f"{entry['at']}: the cells of a point lie too far apart")
    return [tuple(least + offset) for offset in np.ndindex(*(most - least + 1))]


def deal_points(
    manifest: Entry, entry: Entry, values: Mapping[str, Any], table: Values
) -> dict[int, list[tuple[int, int, int]]]:
    """Fills a list's table, and gives the y, x and slot of each point's copies."""
    height, width = table.shape[:2]
    table, count = table[..., entry["offset"] :], len(entry["values"])
    last = [width * height - 1, 0] if entry["folded"] else [width - 1, height - 1]

    def take_slot(x: int, y: int) -> tuple[int, int, int]:
        if entry["folded"]:
            y, x = divmod(x, width)
            x = width - 1 - x if y % 2 else x
        slot = int(table[y, x, 0])
        if slot == entry["slots"]:
            raise KernelError(
                f"{entry['at']}: more than {slot} points of this list lie on "
                f"the PE at ({x}, {y}), which has room for no more"
            )
        table[y, x, 0] += 1
        return y, x, slot

    owners = {}
    with np.errstate(all="ignore"):
        results = evaluate(manifest, values)
        for point in range(results[entry["first"]], results[entry["end"]]):
            results = evaluate(manifest, values, point=point)
            for check in entry["checks"]:
                if not results[check["formula"]]:
                    raise KernelError(
                        f"{check['message']}, at point {point} of the list"
                    )
            slots = {at: take_slot(*at) for at in stations_of(entry, results, last)}
            owners[point] = list(slots.values())
            for (i, j), (y, x, slot) in slots.items():
                sides = {
                    side: slots.get((i + di, j + dj), [-1])[-1]
                    for side, (di, dj) in SIDES.items()
                }
                results = evaluate(
                    manifest, values, point=point, column=x, row=y, **sides
                )
                table[y, x, 1 + slot * count : 1 + (slot + 1) * count] = [
                    word.view(np.uint32) if word.dtype == "f4" else int(word) % 2**32
                    for word in (results[place] for place in entry["values"])
                ]
    return owners


def copies_of(array: Entry) -> Iterator[tuple[Any, list[Any]]]:
    """For an array of a list: each point's index, and the places of its copies."""
    axis, shift = array["list"]["axis"], array["list"]["shift"]
    shape = [1 if at == axis else extent for at, extent in enumerate(array["shape"])]
    local = np.ix_(*map(np.arange, shape))
    position = array["offset"] + sum(i * s for i, s in zip(local, array["strides"]))
    position = np.take(position, 0, axis)
    for point, slots in array["owners"].items():
        if 0 <= point + shift < array["shape"][axis]:
            stride = array["strides"][axis]
            places = [(y, x, position + slot * stride) for y, x, slot in slots]
            yield (*[slice(None)] * axis, point + shift), places


def runs_around(is_used: Values, elements: int) -> list[Run]:
    """Runs that hold the PEs in use, and others where that saves a copy."""
    runs: list[Run] = []
    for y, x in np.argwhere(is_used).tolist():
        is_in_row = bool(runs) and runs[-1][0] == y
        joins = is_in_row and (x - runs[-1][2] - 1) * elements <= WORDS_WORTH_A_COPY
        runs.append((y, runs.pop()[1] if joins else x, x))
    return runs


def planes_of(array: Entry) -> list[Entry]:
    """Where the high and the low words of an array of pairs lie."""
    return [array, {**array, "offset": array["offset"] + array["low"]}]


def element_name(array: Entry, place: Any) -> str:
    index = np.unravel_index(place, array["shape"])
    return f"{array['name']}{''.join(f'[{at}]' for at in index)}"


def to_pairs(given: Values) -> Values:
    """The high words, which are the floats nearest to the sums, then the low ones."""
    with np.errstate(all="ignore"):
        high = given.astype(np.float32)
        kept = high + (given - high).astype(np.float32).astype(np.float64)
        kept = np.where(np.isfinite(high) & (high != given), kept, high)
        high = kept.astype(np.float32)
        low = np.where(np.isfinite(high), kept - high, 0)
        return np.array([high, low], np.float32)


def from_pairs(high_words: Values, low_words: Values) -> Values:
    high, low = (w.view(np.float32).astype(np.float64) for w in (high_words, low_words))
    with np.errstate(invalid="ignore"):
        return np.where(low == 0, high, high + low)


def scatter_pairs(given: Values, array: Entry, symbol: Values) -> None:
    doubles = given.astype(np.float64).reshape(-1)
    pairs = to_pairs(doubles)
    sizes = np.where(np.isfinite(doubles), np.abs(doubles), 0)
    place = sizes.argmax()
    is_tiny = sys.float_info.min <= sizes[place] < LEAST_PAIR
    if array.get("read", True) and (
        is_tiny or (sizes[place] and np.isinf(pairs[0, place]))
    ):
        raise KernelError(
            f"{element_name(array, place)} is {doubles[place]:.15g}, {BEYOND_PAIRS}"
        )
    for words, plane in zip(pairs.view(np.uint32), planes_of(array)):
        scatter(words, plane, symbol)


def gather_pairs(given: Values, array: Entry, symbol: Values, known: Values) -> Values:
    """`known` has the infinities and NaNs that the launch was given."""
    doubles = given.astype(np.float64).reshape(-1)
    words = np.stack([gather(plane, symbol).reshape(-1) for plane in planes_of(array)])
    changed = (words != to_pairs(doubles).view(np.uint32)).any(axis=0)
    results = np.where(changed, from_pairs(*words), doubles)
    is_known = np.where(np.isnan(results), np.isnan(known).any(), np.isinf(known).any())
    for place in np.flatnonzero(changed & ~np.isfinite(results) & ~is_known):
        raise KernelError(f"{element_name(array, place)} is a NaN, or {BEYOND_PAIRS}")
    return results.reshape(given.shape)


def compile_kernel(manifest: Entry, scratch: str, for_system: bool) -> str:
    """The SDK's container sees only the folder that it starts in."""
    command = list(manifest["cslc"])
    if for_system:
        whole = f"--fabric-dims={WHOLE_FABRIC[manifest['target']]}"
        command = [whole if w.startswith("--fabric-dims=") else w for w in command]
    if not shutil.which(command[0]):
        raise KernelError(
            f"cslc is not on PATH here. In {FOLDER}, run\n  {' '.join(command)}\n"
            "and give the folder that it writes with --name"
        )
    for source in FOLDER.glob("*.csl"):
        shutil.copy(source, scratch)
    if subprocess.run(command, cwd=scratch, check=False).returncode != 0:
        raise KernelError("cslc failed")
    return str(Path(scratch, command[command.index("-o") + 1]))


def order_of(shape: tuple[int, ...]) -> Literal["C", "F"]:
    return "F" if 4 * np.prod(shape) >= COLUMN_MAJOR_BYTES else "C"


def scalar_words(value: Any, entry: Entry) -> Values:
    given = np.array(
        [lookup_scalar({entry["name"]: value}, entry["name"], entry["host_type"])]
    )
    return given.view(np.uint32) if entry.get("words") == 2 else to_words(given, entry)


def lines_of(positions: Values, capacity: int) -> Iterator[tuple[int, int, int]]:
    """Cuts ascending `positions` into evenly spaced runs: start, count and stride."""
    start = 0
    while start < len(positions):
        gaps = np.diff(positions[start : start + capacity])
        stride = int(gaps[0]) if gaps.size and gaps[0] <= WIDEST_STRIDE else 1
        count = 1 + int(np.argmin(np.append(gaps, 0) == stride))
        yield start, count, stride
        start += count


def load_array(given: Values, array: Entry, symbol: Values) -> None:
    if "low" in array and given.dtype.kind in "biuf":
        scatter_pairs(given, array, symbol)
    else:
        scatter(to_words(given, array), array, symbol)


def unload_array(given: Values, array: Entry, symbol: Values, known: Values) -> Values:
    """`given`, with what the kernel has changed. `known` is as for gather_pairs."""
    if "list" in array:
        return gather_listed(given, array, symbol)
    if "low" in array:
        return gather_pairs(given, array, symbol, known)
    words = gather(array, symbol).reshape(given.shape)
    # What the kernel left alone keeps all of its precision.
    return np.where(
        words == to_words(given, array),
        given.astype(dtype_of(array["host_type"])),
        from_words(words, array),
    )


def scalar_from(manifest: Entry, words: Values, entry: Entry) -> Values:
    """The scalar at the start of `words`. A buffer is the name of an array."""
    own = words[: entry.get("words", 1)].copy()
    value = own.view(np.float64) if own.size == 2 else from_words(own, entry)
    if entry["host_type"] != "buffer":
        return value.reshape(())
    names = {array["argument"]: array["name"] for array in manifest["arrays"]}
    return np.array(names.get(int(value[0]), ""))


def name_outputs(manifest: Entry, words: Values) -> dict[str, Values]:
    """A pointer `p` gives `p.buffer`, the name of an array, and `p.offset`."""
    results = {}
    for entry in manifest["outputs"]:
        name, host_type = entry["name"], entry["host_type"]
        if host_type in ("buffer", "offset"):
            name += f".{host_type}"
        results[name] = scalar_from(manifest, words, entry)
        words = words[entry.get("words", 1) :]
    return results


class Link:
    """Copies words to and from the PEs of a loaded kernel, and calls its functions."""

    def __init__(self, compiled: str | None = None, cmaddr: str | None = None):
        self.manifest = read_manifest()
        self.symbols = {symbol["name"]: symbol for symbol in self.manifest["symbols"]}
        # No command blocks, so each array must last until its task has finished.
        self.queued: list[tuple[Any, Values | None]] = []
        with ExitStack() as cleanup:
            if compiled is None:
                scratch = cleanup.enter_context(
                    tempfile.TemporaryDirectory(prefix="compiled-", dir=Path.cwd())
                )
                compiled = compile_kernel(self.manifest, scratch, cmaddr is not None)
            self.runtime = SdkRuntime(
                compiled, cmaddr=cmaddr, suppress_simfab_trace=True
            )
            self.runtime.load()
            self.runtime.run()
            cleanup.callback(self.runtime.stop)
            self.cleanup = cleanup.pop_all()

    def is_16_bit(self, name: str) -> bool:
        kind = self.symbols.get(name, {}).get("type")
        return name == "parcel_16" or kind in ("f16", "i16")

    def fit(self, name: str, words: Values) -> Values:
        return words & 0xFFFF if self.is_16_bit(name) else words

    def options(self, name: str, order: str) -> dict[str, Any]:
        return {
            "streaming": False,
            "nonblock": True,
            "order": MemcpyOrder.COL_MAJOR if order == "F" else MemcpyOrder.ROW_MAJOR,
            "data_type": MemcpyDataType.MEMCPY_16BIT
            if self.is_16_bit(name)
            else MemcpyDataType.MEMCPY_32BIT,
        }

    def bands(
        self, name: str, words: Values, x: int = 0, y: int = 0
    ) -> Iterator[tuple[Values, Any, Any, Any]]:
        """Cuts a transfer into rows of PEs, under the SDK's limit on a message."""
        order = order_of(words.shape)
        rows = max(1, MAX_TRANSFER_BYTES // words[0].nbytes)
        for top in range(0, len(words), rows):
            band = words[top : top + rows]
            height, width, elements = band.shape
            yield (
                band,
                order,
                (x, y + top, width, height, elements),
                self.options(name, order),
            )

    def send_to_all(self, name: str, words: Values) -> None:
        """Every row of PEs gets `words`, which are those of one PE or of a row."""
        if words.size:
            width, height = self.manifest["width"], self.manifest["height"]
            area, words = (0, 0, width, height, words.shape[-1]), self.fit(name, words)
            row = np.broadcast_to(words, (width, words.shape[-1])).flatten()
            send, symbol = self.runtime.memcpy_h2d_colbcast, self.runtime.get_id(name)
            self.queued.append(
                (send(symbol, row, *area, **self.options(name, "C")), row)
            )

    def send(self, name: str, words: Values, x: int = 0, y: int = 0) -> None:
        for band, order, area, options in self.bands(name, self.fit(name, words), x, y):
            flat, symbol = band.ravel(order), self.runtime.get_id(name)
            self.queued.append(
                (self.runtime.memcpy_h2d(symbol, flat, *area, **options), flat)
            )

    def call(self, function: str, *arguments: int) -> None:
        given = map(np.int32, arguments)
        self.queued.append((self.runtime.launch(function, *given, nonblock=True), None))

    def receive(self, *wanted: tuple[str, Values, int, int]) -> None:
        """Fills arrays from a symbol at an x and a y, and waits for all commands."""
        received = []
        for name, words, x, y in wanted:
            for band, order, area, options in self.bands(name, words, x, y):
                flat, symbol = np.zeros(band.size, np.uint32), self.runtime.get_id(name)
                received.append((band, flat.reshape(band.shape, order=order)))
                self.queued.append(
                    (self.runtime.memcpy_d2h(flat, symbol, *area, **options), flat)
                )
        for task, _ in self.queued:
            self.runtime.task_wait(task)
        self.queued.clear()
        for band, words in received:
            band[...] = words

    def copy_part(self, array: Entry, index: Any, new: Values | None = None) -> Values:
        """At a stop, gives the words of `array[index]`, having stored any `new`."""
        whole = [self.manifest["height"], self.manifest["width"]]
        places = placement(array, np.empty((*whole, 0)))
        y, x, position = (
            np.broadcast_to(0 if isinstance(at, slice) else at, array["shape"])[index]
            for at in places
        )
        if position.size == 0:
            return np.zeros(position.shape, np.uint32)
        (top, height), (left, width) = (
            (0, count)
            if isinstance(place, slice) and new is not None
            else (int(at.min()), int(np.ptp(at)) + 1)
            for at, place, count in zip((y, x), places, whole)
        )
        positions = np.unique(position)
        words = np.zeros((height, width, positions.size), np.uint32)
        parcel = "parcel_16" if self.is_16_bit(array["symbol"]) else "parcel_32"
        layout = self.manifest["parcel"]
        symbol = layout["symbols"].index(array["symbol"])
        lines = list(lines_of(positions, layout["elements"]))

        def move(outwards: bool, start: int, count: int, stride: int) -> None:
            area, line = (left, top, width, height), (positions[start], count, stride)
            self.call("move", symbol, outwards, *area, *line, 1, 0, 1, 0)

        for start, count, stride in lines:
            move(True, start, count, stride)
            self.receive((parcel, words[..., start : start + count], left, top))
        at = np.searchsorted(positions, position)
        if new is not None:
            for row in range(height) if isinstance(places[0], slice) else [y - top]:
                for column in (
                    range(width) if isinstance(places[1], slice) else [x - left]
                ):
                    words[row, column, at] = new
            for start, count, stride in lines:
                self.send(parcel, words[..., start : start + count], left, top)
                move(False, start, count, stride)
        return np.asarray(words[y - top, x - left, at])

    def read_log(self) -> tuple[bool, int, Values]:
        """Whether the kernel has finished, the log's length, and its pages."""
        page, elements = self.manifest["log"]["page"], self.manifest["log"]["elements"]
        pages = np.zeros((1, 1, elements), np.uint32)
        self.receive(("log", pages, 0, 0))
        is_finished, length = map(int, pages[0, 0, :2])
        if length > page:
            width, count = self.manifest["width"], -(-length // page)
            rows = min(-(-count // width), self.manifest["height"])
            pages = np.zeros((rows, min(count, width), elements), np.uint32)
            self.receive(("log", pages, 0, 0))
        return bool(is_finished), length, pages.reshape(-1, elements)[:, 2:]


class Statement:
    """A host statement that the kernel has reached.

    `number` and `at` say which, and `values` are the scalars that it reads; a
    pointer is the name of its array, then its offset. The function that is given
    it returns the new values of the scalars that it sets, if it has any.
    """

    def __init__(self, launch: Launch, entry: Entry, values: list[Any]):
        self.launch, self.entry, self.values = launch, entry, values
        self.number, self.at = entry["number"], entry["at"]

    def read(self, name: str, index: Any = ...) -> Values:
        """Copies `array[index]` from the PEs."""
        array = self.find(name, self.entry["reads"] + self.entry["writes"], "read")
        if "list" in array or is_history(array):
            return np.asarray(self.launch.fetch(array)[index])
        if "low" in array:
            planes = planes_of(array)
            return from_pairs(
                *(self.launch.link.copy_part(each, index) for each in planes)
            )
        return from_words(self.launch.link.copy_part(array, index), array)

    def write(self, name: str, index: Any, values: Any) -> None:
        """Does `array[index] = values` on the PEs."""
        array = self.find(name, self.entry["writes"], "write")
        if "list" in array:
            whole = self.launch.fetch(array)
            whole[index] = values
            self.launch.replace(array, whole)
            return
        if "low" not in array:
            self.launch.link.copy_part(
                array, index, to_words(np.asarray(values), array)
            )
            return
        pairs = to_pairs(np.asarray(values, np.float64))
        if (np.isinf(pairs[0]) & np.isfinite(values)).any():
            raise KernelError(f"'{name}' is given a value {BEYOND_PAIRS}")
        for words, plane in zip(pairs.view(np.uint32), planes_of(array)):
            self.launch.link.copy_part(plane, index, words)

    def find(self, name: str, arguments: list[int], verb: str) -> Entry:
        arrays: list[Entry] = self.launch.manifest["arrays"]
        for array in arrays:
            if array["name"] == name and array["argument"] in arguments:
                return array
        raise KernelError(f"the statement at {self.at} does not {verb} '{name}'")


def print_logged(statement: Statement) -> None:
    if not statement.entry["logged"]:
        raise KernelError(
            f"the kernel needs the host to run the statement at {statement.at}; "
            "from Python, give run() a function for it as host="
        )
    print(f"{statement.at}:", *statement.values)


class Launch:
    """One run of a kernel: its data, and the stops on the way."""

    def __init__(self, link: Link, values: Mapping[str, Any]):
        self.link, self.manifest, self.values = link, link.manifest, values
        lists = self.manifest.get("lists", [])
        self.symbols = {
            entry["symbol"]: self.empty_symbol(entry["symbol"])
            for entry in self.manifest["arrays"] + lists
        }
        owners = [
            deal_points(self.manifest, entry, values, self.symbols[entry["symbol"]])
            for entry in lists
        ]
        self.runs = {name: self.runs_using(name) for name in self.symbols}
        # By name: a copy of each history, and the part of each array on the PEs.
        self.histories: dict[str, Values] = {}
        self.held: dict[str, Values] = {}
        self.not_finite = np.zeros(0)
        for array in self.manifest["arrays"]:
            if "list" in array:
                array["owners"] = owners[array["list"]["number"]]
            self.add(array)

    def empty_symbol(self, name: str) -> Values:
        """It has one PE along a dimension in which all hold the same."""
        arrays = [each for each in self.manifest["arrays"] if each["symbol"] == name]
        width, height = (
            1
            if arrays and all(has_copies_along(dim, array) for array in arrays)
            else self.manifest[side]
            for dim, side in enumerate(("width", "height"))
        )
        shape = (height, width, self.link.symbols[name]["elements"])
        # In C's order, the words of PEs with no point take no memory.
        is_listed = bool(self.lists_using(name))
        return np.zeros(shape, np.uint32, order="C" if is_listed else order_of(shape))

    def lists_using(self, name: str) -> list[Entry]:
        """Empty if the symbol holds other data too."""
        lists = self.manifest.get("lists", [])
        arrays = [each for each in self.manifest["arrays"] if each["symbol"] == name]
        if not all("list" in array for array in arrays):
            return []
        tables = [entry for entry in lists if entry["symbol"] == name]
        return tables + [lists[array["list"]["number"]] for array in arrays]

    def runs_using(self, name: str) -> list[Run] | None:
        """None unless only a few PEs use the symbol."""
        counts = [
            self.symbols[entry["symbol"]][..., entry["offset"]]
            for entry in self.lists_using(name)
        ]
        if not counts or (is_used := np.any(counts, axis=0)).mean() >= 0.5:
            return None
        return runs_around(is_used, self.symbols[name].shape[2])

    def parts_of(self, name: str) -> list[tuple[str, Values, int, int]]:
        words, runs = self.symbols[name], self.runs[name]
        if runs is None:
            return [(name, words, 0, 0)]
        return [(name, words[y : y + 1, x : last + 1], x, y) for y, x, last in runs]

    def send(self, name: str, may_change: bool = False) -> None:
        """`may_change` says that the words may change before the copy is made."""
        words = self.symbols[name]
        if len(words) < self.manifest["height"]:
            self.link.send_to_all(name, words[0])
            return
        for _, part, x, y in self.parts_of(name):
            sent = part.copy("K") if may_change else part
            if words.shape[1] == 1:
                shape = (len(part), self.manifest["width"], part.shape[2])
                sent = np.broadcast_to(sent, shape)
            self.link.send(name, sent, x, y)

    def add(self, array: Entry) -> None:
        given = lookup_array(self.values, array, whole=is_history(array))
        if "low" in array and given.dtype.kind == "f":
            self.not_finite = np.union1d(self.not_finite, given[~np.isfinite(given)])
        if is_history(array):
            dtype = np.result_type(given, dtype_of(array["host_type"]))
            levels = given.astype(dtype).reshape(-1, *array["shape"][1:])
            self.histories[array["name"]] = levels
            given = levels[array["host"]["start"] :][: array["shape"][0]]
        self.held[array["name"]] = given
        load_array(given, array, self.symbols[array["symbol"]])

    def unload(self, array: Entry) -> Values:
        """All of an array, once its symbol has been copied back."""
        held, symbol = self.held[array["name"]], self.symbols[array["symbol"]]
        results = unload_array(held, array, symbol, self.not_finite)
        if not is_history(array):
            return results
        held[...] = results
        return self.histories[array["name"]].astype(dtype_of(array["host_type"]))

    def fetch(self, array: Entry) -> Values:
        self.link.receive(*self.parts_of(array["symbol"]))
        results = self.unload(array)
        return results if is_history(array) else results.reshape(array["shape"])

    def replace(self, array: Entry, held: Values) -> None:
        """Expects a copy of the array's symbol that is up to date."""
        self.held[array["name"]] = held
        load_array(held, array, self.symbols[array["symbol"]])
        self.send(array["symbol"], may_change=True)

    def move_window(self, statement: Statement) -> None:
        arrays, (argument,) = self.manifest["arrays"], statement.entry["writes"]
        array = next(each for each in arrays if each["argument"] == argument)
        name, symbol = array["name"], self.symbols[array["symbol"]]
        is_shared = sum(each["symbol"] == array["symbol"] for each in arrays) > 1
        if array["written"] or is_shared:
            self.link.receive(*self.parts_of(array["symbol"]))
            held = self.held[name]
            held[...] = unload_array(held, array, symbol, self.not_finite)
        start = int(statement.values[0])
        self.replace(array, self.histories[name][start : start + array["shape"][0]])

    def run_statement(
        self, entry: Entry, record: Values, replies: Values, host: Host
    ) -> int:
        """Gives the words that the statement's values take in its record."""
        values, used = [], 0
        for value in entry["values"]:
            words = replies[value["reply"] :] if "reply" in value else record[used:]
            values.append(scalar_from(self.manifest, words, value)[()])
            used += 0 if "reply" in value else value.get("words", 1)
        serve = self.move_window if entry["number"] == MOVES_WINDOW else host
        given = serve(Statement(self, entry, values))
        given = [] if given is None else given
        if len(given) != len(entry["replies"]):
            raise KernelError(
                f"the statement at {entry['at']} sets {len(entry['replies'])} "
                f"scalars, but its function gave {len(given)}"
            )
        for number, (value, reply) in enumerate(zip(given, entry["replies"])):
            words = scalar_words(value, {**reply, "name": f"reply {number}"})
            replies[reply["reply"] : reply["reply"] + words.size] = words
        return used

    def serve(self, host: Host) -> None:
        """Runs the host statements until the kernel finishes, or has a fault."""
        statements = self.manifest["statements"]
        count = sum(
            each.get("words", 1) for entry in statements for each in entry["replies"]
        )
        replies = np.zeros(count, np.uint32)
        while True:
            is_finished, length, pages = self.link.read_log()
            position = 0
            while position < length:
                page, inset = divmod(position, self.manifest["log"]["page"])
                kind, record = int(pages[page, inset]), pages[page, inset + 1 :]
                if kind == 0:
                    return
                position += 1 + self.run_statement(
                    statements[kind - 1], record, replies, host
                )
            if is_finished:
                return
            self.link.send_to_all("replies", replies)
            self.link.call("resume")

    def run(self, host: Host) -> dict[str, Values]:
        inputs = input_words(self.manifest, self.values)
        for name, words in self.symbols.items():
            if self.runs[name] is not None:
                self.link.send_to_all(name, np.zeros(words.shape[2], np.uint32))
            self.send(name)
        self.link.send_to_all("inputs", inputs)
        self.link.call(self.manifest["entry"])
        if "log" in self.manifest:
            self.serve(host)

        count = sum(entry.get("words", 1) for entry in self.manifest["outputs"])
        outputs = np.zeros((1, 1, 1 + count), np.uint32)
        written = [array for array in self.manifest["arrays"] if array["written"]]
        names = dict.fromkeys(array["symbol"] for array in written)
        parts = [part for name in names for part in self.parts_of(name)]
        self.link.receive(("outputs", outputs, 0, 0), *parts)
        if fault := outputs[0, 0, 0]:
            raise KernelError(self.manifest["faults"][fault - 1])
        results = name_outputs(self.manifest, outputs[0, 0, 1:])
        for array in written:
            shape = lookup(self.values, array).shape
            results[array["name"]] = self.unload(array).reshape(shape)
        return results


class Session(Link):
    """The kernel, loaded on the system at `cmaddr` or on the SDK's simulator.

    `compiled` is a folder that cslc wrote; without one, cslc is run now.
    """

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cleanup.close()

    def launch(
        self, values: Mapping[str, Any], host: Host = print_logged
    ) -> dict[str, Values]:
        """Gives the written arrays and the outputs. `values` is not changed."""
        return Launch(self, values).run(host)


def run(
    values: Mapping[str, Any],
    compiled: str | None = None,
    cmaddr: str | None = None,
    host: Host = print_logged,
) -> dict[str, Values]:
    """Launches the kernel once."""
    with Session(compiled, cmaddr) as session:
        return session.launch(values, host)


def read_values(path: str) -> dict[str, Values]:
    with open(path, "rb") as file:
        if not zipfile.is_zipfile(file):
            raise KernelError(f"'{path}' is no .npz file; write one with numpy.savez")
    with np.load(path) as archive:
        return dict(archive)


def write_values(path: str, values: Mapping[str, Values]) -> None:
    """Replaces `path` only once the new file is whole."""
    with tempfile.TemporaryDirectory(dir=Path(path).parent) as scratch:
        partial = Path(scratch, "partial.npz")
        # numpy.savez cannot take an array named after one of its own parameters.
        with zipfile.ZipFile(partial, "w") as archive:
            for name, value in values.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, value)
        partial.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("input", help="an .npz file to read")
    parser.add_argument("output", help="an .npz file to write")
    parser.add_argument("--name", help="the folder that cslc wrote (default: run it)")
    parser.add_argument("--cmaddr", help="the system's address (default: simulate)")
    options = parser.parse_args()
    try:
        values = read_values(options.input)
        write_values(options.output, run(values, options.name, options.cmaddr))
    except (KernelError, OSError) as error:
        sys.exit(f"run.py: error: {error}")


if __name__ == "__main__":
    main()
