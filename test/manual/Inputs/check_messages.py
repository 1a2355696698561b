"""Checks that the translator's source has each message that errors.md quotes."""

import re
import sys
from pathlib import Path

ROOT = Path(sys.argv[1])
source = "".join(
    file.read_text()
    for folder in ("frontend", "lowering", "tools")
    for file in (ROOT / folder).rglob("*")
    if file.suffix in (".h", ".cpp")
)
source = re.sub(r'"\s*\n\s*"', "", source)

cells = re.findall(
    r"^\| (`.*?) \|", (ROOT / "docs/errors.md").read_text(), re.MULTILINE
)
quotes = re.findall(r"`([^`]+)`", " ".join(cells))
assert quotes, "the page quotes no message"
sys.exit("\n".join(f"no message has: {q}" for q in quotes if q not in source) or 0)
