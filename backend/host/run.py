"""Runs the kernel in this folder with the Cerebras SDK.

    cs_python run.py in.npz out.npz [--name DIR] [--cmaddr IP:PORT]

in.npz holds each array and input of kernel.json under its name. out.npz gets
the arrays that the kernel writes, and its outputs. Or, under cs_python:

    from run import Session, run
    results = run({"u": u, "steps": 10})
    with Session() as session:  # loads the program once for many launches
        results = session.launch({"u": u, "steps": 10})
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
from collections.abc import Callable, Iterator, Mapping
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

FOLDER = Path(__file__).resolve().parent
FORMAT = 3
MAX_TRANSFER_BYTES = 2_000_000_000
# From this size on, a copy is quicker column-major.
COLUMN_MAJOR_BYTES = 1 << 20
WHOLE_FABRIC = {"wse2": "757,996", "wse3": "762,1172"}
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


def lookup_array(values: Mapping[str, Any], array: Entry) -> Values:
    given, shape = lookup(values, array), tuple(array["shape"])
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


def evaluate(formulas: list[Entry], values: Mapping[str, Any]) -> list[Any]:
    results: list[Any] = []
    for formula in formulas:
        op, dtype = formula["op"], dtype_of(formula["type"])
        if op == "argument":
            value = lookup_scalar(values, formula["name"], formula["type"])
        elif op == "constant":
            value = (float if dtype.kind == "f" else int)(formula["value"])
        else:
            value = apply(op, [results[place] for place in formula["of"]], dtype)
        if dtype.kind in "iu":
            value = np.uint64(int(value) % 2**64 if abs(value) < np.inf else 0)
        results.append(np.array(value).astype(dtype)[()])
    return results


def input_words(manifest: Entry, values: Mapping[str, Any]) -> Values:
    with np.errstate(all="ignore"):
        results = evaluate(manifest.get("formulas", []), values)
    for check in manifest.get("checks", []):
        if not results[check["formula"]]:
            raise KernelError(check["message"])
    words: list[Any] = []
    for entry in manifest["inputs"]:
        if "formula" in entry:
            given = np.array([results[entry["formula"]]])
        else:
            given = np.array([lookup_scalar(values, entry["name"], entry["host_type"])])
        is_whole = entry.get("words") == 2
        words.extend(given.view(np.uint32) if is_whole else to_words(given, entry))
    return np.array(words, np.uint32)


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
    y, x, position = placement(array, symbol)
    for row in range(symbol.shape[0]) if isinstance(y, slice) else [y]:
        for column in range(symbol.shape[1]) if isinstance(x, slice) else [x]:
            symbol[row, column, position] = words.reshape(array["shape"])


def gather(array: Entry, symbol: Values) -> Values:
    first_copy = tuple(
        0 if isinstance(at, slice) else at for at in placement(array, symbol)
    )
    return np.asarray(symbol[first_copy])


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


class Session:
    """The kernel, loaded on the system at `cmaddr` or on the SDK's simulator.

    `compiled` is a folder that cslc wrote; without one, cslc is run now.
    """

    def __init__(self, compiled: str | None = None, cmaddr: str | None = None):
        self.manifest = read_manifest()
        self.symbols = {symbol["name"]: symbol for symbol in self.manifest["symbols"]}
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

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cleanup.close()

    def empty_symbols(self) -> dict[str, Values]:
        pes = self.manifest["height"], self.manifest["width"]
        names = dict.fromkeys(array["symbol"] for array in self.manifest["arrays"])
        shapes = {name: (*pes, self.symbols[name]["elements"]) for name in names}
        return {
            name: np.zeros(shape, np.uint32, order=order_of(shape))
            for name, shape in shapes.items()
        }

    def written_arrays(self) -> list[Entry]:
        return [array for array in self.manifest["arrays"] if array["written"]]

    def written_symbols(self) -> list[str]:
        return sorted({array["symbol"] for array in self.written_arrays()})

    def options(self, name: str, order: str) -> dict[str, Any]:
        is_16_bit = self.symbols.get(name, {}).get("type") in ("f16", "i16")
        return {
            "streaming": False,
            "nonblock": True,
            "order": MemcpyOrder.COL_MAJOR if order == "F" else MemcpyOrder.ROW_MAJOR,
            "data_type": MemcpyDataType.MEMCPY_16BIT
            if is_16_bit
            else MemcpyDataType.MEMCPY_32BIT,
        }

    def bands(self, name: str, words: Values) -> Iterator[tuple[Values, Any, Any, Any]]:
        """Cuts a transfer into rows of PEs, under the SDK's limit on a message."""
        order = order_of(words.shape)
        rows = max(1, MAX_TRANSFER_BYTES // words[0].nbytes)
        for y in range(0, len(words), rows):
            band = words[y : y + rows]
            height, width, elements = band.shape
            yield (
                band,
                order,
                (0, y, width, height, elements),
                self.options(name, order),
            )

    def launch_words(self, symbols: dict[str, Values], inputs: Values) -> Values:
        """Updates the written symbols, and gives the fault word and the outputs."""
        # No command blocks, so each array must last until all have finished.
        runtime, tasks, sent, received = self.runtime, [], [], []
        for name, words in symbols.items():
            if self.symbols[name]["type"] in ("f16", "i16"):
                words &= 0xFFFF
            for band, order, area, options in self.bands(name, words):
                sent.append(band.ravel(order))
                symbol = runtime.get_id(name)
                tasks.append(runtime.memcpy_h2d(symbol, sent[-1], *area, **options))
        if inputs.size:
            width, height = self.manifest["width"], self.manifest["height"]
            sent.append(np.tile(inputs, width))
            symbol, area = runtime.get_id("inputs"), (0, 0, width, height, inputs.size)
            options = self.options("inputs", "C")
            tasks.append(
                runtime.memcpy_h2d_colbcast(symbol, sent[-1], *area, **options)
            )

        tasks.append(runtime.launch(self.manifest["entry"], nonblock=True))

        count = sum(entry.get("words", 1) for entry in self.manifest["outputs"])
        outputs = np.zeros((1, 1, 1 + count), np.uint32)
        wanted = {name: symbols[name] for name in self.written_symbols()}
        for name, words in {"outputs": outputs, **wanted}.items():
            for band, order, area, options in self.bands(name, words):
                flat, symbol = np.zeros(band.size, np.uint32), runtime.get_id(name)
                received.append((band, flat.reshape(band.shape, order=order)))
                tasks.append(runtime.memcpy_d2h(flat, symbol, *area, **options))
        for task in tasks:
            runtime.task_wait(task)
        for band, words in received:
            band[...] = words
        return outputs.reshape(-1)

    def launch(self, values: Mapping[str, Any]) -> dict[str, Values]:
        """Gives the written arrays and the outputs. `values` is not changed."""
        symbols = self.empty_symbols()
        for array in self.manifest["arrays"]:
            words = to_words(lookup_array(values, array), array)
            scatter(words, array, symbols[array["symbol"]])

        outputs = self.launch_words(symbols, input_words(self.manifest, values))
        if outputs[0]:
            raise KernelError(self.manifest["faults"][outputs[0] - 1])

        results = self.name_outputs(outputs[1:])
        for array in self.written_arrays():
            given = lookup(values, array)
            words = gather(array, symbols[array["symbol"]]).reshape(given.shape)
            # What the kernel left alone keeps all of its precision.
            results[array["name"]] = np.where(
                words == to_words(given, array),
                given.astype(dtype_of(array["host_type"])),
                from_words(words, array),
            )
        return results

    def name_outputs(self, words: Values) -> dict[str, Values]:
        """A pointer `p` gives `p.buffer`, the name of an array, and `p.offset`."""
        names = {array["argument"]: array["name"] for array in self.manifest["arrays"]}
        results = {}
        for entry in self.manifest["outputs"]:
            name, host_type = entry["name"], entry["host_type"]
            own, words = np.split(words, [entry.get("words", 1)])
            value = own.view(np.float64) if own.size == 2 else from_words(own, entry)
            value = value.reshape(())
            if host_type in ("buffer", "offset"):
                name += f".{host_type}"
            if host_type == "buffer":
                value = np.array(names.get(int(value), ""))
            results[name] = value
        return results


def run(
    values: Mapping[str, Any], compiled: str | None = None, cmaddr: str | None = None
) -> dict[str, Values]:
    """Launches the kernel once."""
    with Session(compiled, cmaddr) as session:
        return session.launch(values)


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
