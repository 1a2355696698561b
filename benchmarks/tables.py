"""The command line of a benchmark that prints Markdown tables."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import Bench, CommandError

ROOT = Path(__file__).resolve().parent.parent

# A table's heading, then its rows.
Table = Iterator[tuple[str, ...]]


def print_table(table: Callable[[Bench], Table], bench: Bench) -> None:
    print(f"{table.__doc__}\n")
    for number, row in enumerate(table(bench)):
        print("| " + " | ".join(row) + " |", flush=True)
        if number == 0:
            print("|---" * len(row) + "|")
    print()


def print_tables(description: str, *tables: Callable[[Bench], Table]) -> None:
    """Prints those that the command line names, or all of them."""
    named = {table.__name__: table for table in tables}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "tables", nargs="*", metavar="TABLE", help=f"of {', '.join(named)}; default all"
    )
    parser.add_argument(
        "--prefix", type=Path, default=ROOT / "build", help="a build or an installation"
    )
    arguments = parser.parse_args()
    for name in arguments.tables:
        if name not in named:
            parser.error(f"there is no table '{name}'; choose from {', '.join(named)}")
    has_failed = False
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.prefix.resolve(), Path(folder))
        for name in arguments.tables or named:
            try:
                print_table(named[name], bench)
            except (CommandError, FileNotFoundError) as error:
                print(f"error: {error}", file=sys.stderr)
                has_failed = True
    sys.exit(has_failed)
