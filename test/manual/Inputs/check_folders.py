"""Checks the includes against the table in architecture.md, and that no two
files or classes share a name."""

import re
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(sys.argv[1])
OUTSIDE = {"clang": "Clang", "mlir": "MLIR", "llvm": "LLVM"}


def read_table():
    text = (ROOT / "docs/internals/architecture.md").read_text()
    rows = re.findall(r"^\| `([\w/*]+)` \|[^|]*\|([^|]*)\|$", text, re.MULTILINE)
    return {
        folder: re.findall(r"[\w/*]+/|Clang|MLIR|LLVM", uses)
        for folder, uses in rows
        if folder.endswith("/")
    }


def row_of(path, table):
    """The row that governs a file, and the folder that the row means for it."""
    top, below = path.parts[0] + "/", "/".join(path.parts[:2]) + "/"
    if len(path.parts) > 2 and below in table:
        return table[below], below
    if len(path.parts) > 2 and top + "*/" in table:
        return table[top + "*/"], below
    return table[top], top


def misuses(path, text, table):
    allowed, own = row_of(path, table)
    for header in re.findall(r'^#include "([^"]+)"', text, re.MULTILINE):
        library = OUTSIDE.get(header.split("/")[0])
        if library not in allowed and not header.startswith((own, *allowed)):
            yield f"{path} may not include {header}"


def main():
    table = read_table()
    faults, homes = [], defaultdict(set)
    for top in sorted({folder.split("/")[0] for folder in table}):
        for file in sorted((ROOT / top).rglob("*")):
            if file.suffix not in (".h", ".cpp"):
                continue
            path, text = file.relative_to(ROOT), file.read_text()
            faults += misuses(path, text, table)
            homes[f"the file {path.stem}"].add(path.parent / path.stem)
            pattern = r"^(?:class|struct|enum class) (\w+)(?:\s+final)?\s*(?::[^:]|\{)"
            for name in re.findall(pattern, text, re.MULTILINE):
                homes[f"the type {name}"].add(path)
    faults += [
        f"{name} is in {' and '.join(map(str, sorted(paths)))}"
        for name, paths in homes.items()
        if len(paths) > 1
    ]
    assert homes, "no source was found"
    return "\n".join(faults) or 0


sys.exit(main())
