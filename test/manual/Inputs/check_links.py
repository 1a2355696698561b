"""Checks that each link in the manual leads to a file, and to a heading in it."""

import re
import sys
from pathlib import Path

ROOT = Path(sys.argv[1])


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^-\w ]", "", text.lower()).replace(" ", "-") for text in headings]


def broken_links(page):
    text = re.sub(r"`[^`]*`", "", prose(page))
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", text):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{page.relative_to(ROOT)}: {link} leads nowhere"


pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.md")]
assert pages, "no page was found"
sys.exit("\n".join(fault for page in pages for fault in broken_links(page)) or 0)
