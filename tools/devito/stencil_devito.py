"""Importing this makes Devito run the time loops of its operators on the wafer.

Operators that were built before the import, and those that step no field through
time, stay on the CPU.
"""

import ctypes
import hashlib
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import cgen
from devito import configuration
from devito.arch.compiler import GNUCompiler, compiler_registry
from devito.exceptions import CompilationError, ExecutionError
from devito.ir.iet import (
    Expression,
    FindNodes,
    Iteration,
    List,
    Section,
    TimedList,
    Transformer,
)
from devito.logger import perf, warning
from devito.operator.profiling import Profiler, profiler_registry

__all__ = ["options"]

# For stencil-translate, such as "--target=wse2". An operator takes them when it is
# first applied.
options: list[str] = []

_HERE = Path(__file__).resolve().parent
_PREFIX = _HERE.parents[2]
_TRANSLATOR = _PREFIX / "bin" / "stencil-translate"
_PRAGMA = "stencil"


def _steps_a_field(loop: Any) -> bool:
    written = (each.write for each in FindNodes(Expression).visit(loop))
    return loop.dim.is_Time and any(
        getattr(field, "is_Function", False) and not field.is_SparseFunction
        for field in written
    )


def _time_loops(tree: Any) -> list[Any]:
    """The outermost loops that step a field through time."""
    loops = list(filter(_steps_a_field, FindNodes(Iteration).visit(tree)))
    inner = [each for loop in loops for each in FindNodes(Iteration).visit(loop.nodes)]
    return [loop for loop in loops if loop not in inner]


class WaferProfiler(Profiler):  # type: ignore[misc]
    """Marks each time loop, and times it as a whole: a clock inside it would stop
    the wafer at every step."""

    _default_includes = ("stencil_devito.h",)

    def instrument(self, iet: Any, timer: Any) -> Any:
        marked = {}
        for loop in _time_loops(iet):
            region = List(
                header=[cgen.Line("STENCIL_TRY {"), cgen.Pragma(_PRAGMA)],
                body=loop,
                footer=cgen.Line("}"),
            )
            sections = FindNodes(Section).visit(loop)
            marked[loop] = (
                TimedList(timer=timer, lname=sections[0].name, body=region)
                if sections
                else region
            )
        if not marked:
            return super().instrument(iet, timer)
        return Transformer(marked).visit(iet)


class _Library:
    """A compiled operator, whose functions raise an exception if a launch fails."""

    def __init__(self, path: Path) -> None:
        self._library = ctypes.CDLL(str(path))
        self._name = str(path)

    def __getattr__(self, name: str) -> Any:
        take_failure = self._library["__stencil_take_failure"]
        take_failure.restype = ctypes.c_char_p

        def check(result: Any, _function: Any, _arguments: Any) -> Any:
            if failure := take_failure():
                raise ExecutionError(failure.decode(errors="replace"))
            return result

        function = getattr(self._library, name)
        function.errcheck = check
        return function


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise CompilationError(done.stderr)
    if said := (done.stdout + done.stderr).strip():
        warning(said)


class WaferCompiler(GNUCompiler):  # type: ignore[misc]
    def __init_finalize__(self, **settings: Any) -> None:
        super().__init_finalize__(**settings)
        self.add_include_dirs([str(_HERE)])

    def _path_of(self, soname: str) -> Path:
        """Devito's name for an operator covers neither options nor our release."""
        key = repr((options, _TRANSLATOR, _TRANSLATOR.stat().st_mtime_ns))
        digest = hashlib.sha256(key.encode()).hexdigest()[:16]
        return Path(self.get_jit_dir()) / f"{soname}-wafer-{digest}.so"

    def jit_compile(self, soname: str, code: str) -> Any:
        if f"#pragma {_PRAGMA}" not in code:
            perf("This operator steps no field through time, so it runs on the CPU")
            return super().jit_compile(soname, code)
        library = self._path_of(soname)
        source = library.with_suffix(f".{self.src_ext}")
        if library.exists():
            return False, str(source)
        flags = [f"-std={self.std}", *(f"-I{path}" for path in self.include_dirs)]
        flags += [f"-D{name}" for name in self.defines]
        flags += [flag for flag in self.cflags if flag == "-fopenmp"]
        # Other processes may be compiling the same operator.
        with tempfile.TemporaryDirectory(dir=library.parent) as name:
            work = Path(name)
            (work / "operator").write_text(code)
            (work / "operator").replace(source)
            _run(
                *(_TRANSLATOR, source, "-o", work, "--bind-at-launch"),
                *(*options, "--", *flags),
            )
            _run(
                *(self.cc, "-O2", "-shared", "-fPIC", "-w", *flags),
                *(work / f"{source.stem}.host{source.suffix}", "-o", work / "library"),
                *(f"-I{_PREFIX / 'include'}", f"-L{_PREFIX / 'lib'}"),
                *("-Xlinker", f"-rpath={_PREFIX / 'lib'}", "-lstencil-runtime", "-lm"),
            )
            (work / "library").replace(library)
        return True, str(source)

    def load(self, soname: str) -> Any:
        library = self._path_of(Path(soname).name)
        return _Library(library) if library.exists() else super().load(soname)


compiler_registry["wafer"] = WaferCompiler
profiler_registry["wafer"] = WaferProfiler
configuration._accepted["profiling"].append("wafer")
configuration["compiler"] = "wafer"
configuration["profiling"] = "wafer"
# A PE has no cache to block for.
configuration["opt-options"] = {**configuration["opt-options"], "blocklevels": 0}
