#!/usr/bin/env python3
"""Draws the README's chart from what `run.py peers` prints.

benchmarks/run.py peers | benchmarks/chart.py > docs/images/peers.svg
"""

import sys
from html import escape

# Cerebras's 25-point stencil runs on no other chip.
CHIP = "wse2"
WIDTH, LABELS, TOP, ROW, BAR, FIGURES = 680, 190, 62, 40, 14, 44
THEIRS, OURS = "#9aa5b1", "#1565c0"


def rows_of(table: str) -> list[dict[str, str]]:
    heading, *rows = (
        [cell.strip() for cell in line.strip("|").split("|")]
        for line in table.splitlines()
        if line.startswith("| ")
    )
    return [dict(zip(heading, row, strict=True)) for row in rows]


def text(x: float, y: float, words: str, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{more}>{escape(words)}</text>'


def bar(x: float, y: float, length: float, colour: str, words: str) -> str:
    return (
        f'<rect x="{x:.0f}" y="{y:.0f}" width="{length:.1f}" height="{BAR}" '
        f'fill="{colour}"/>' + text(x + length + 5, y + BAR - 3, words)
    )


def chart(rows: list[dict[str, str]]) -> list[str]:
    scale = (WIDTH - LABELS - FIGURES) / max(float(row["Theirs"]) for row in rows)
    height = TOP + ROW * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        'font-family="sans-serif" font-size="12" fill="#1f2933">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(
            10,
            22,
            "Modelled cycles a point on WSE-2 (fewer is faster)",
            ' font-size="15"',
        ),
        bar(LABELS, 34, BAR, THEIRS, "the peer"),
        bar(LABELS + 100, 34, BAR, OURS, "stencil-translate"),
    ]
    for number, row in enumerate(rows):
        y = TOP + ROW * number
        label = f"{row['Peer']}: {row['Input']}"
        parts += [
            text(LABELS - 8, y + BAR + 4, label, ' text-anchor="end"'),
            bar(LABELS, y, scale * float(row["Theirs"]), THEIRS, row["Theirs"]),
            bar(LABELS, y + BAR + 1, scale * float(row["Ours"]), OURS, row["Ours"]),
        ]
    return [*parts, "</svg>"]


if __name__ == "__main__":
    table = rows_of(sys.stdin.read())
    print("\n".join(chart([row for row in table if row["Chip"] == CHIP])))
