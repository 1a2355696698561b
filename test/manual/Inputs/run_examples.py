"""Runs the examples of a page of the manual, in order, in the working folder.

A block whose language is followed by a file name is saved under that name, or
is applied to that file if it is a `diff`. Commands are in `sh` blocks, or follow
`$ ` in `console` blocks, which also show all that they print; there `...` stands
for any text. A command must succeed unless an error is shown.
"""

import argparse
import re
import subprocess
from pathlib import Path


def apply_diff(path, diff):
    def side(sign):
        return "".join(line[1:] for line in diff.splitlines(True) if line[0] in sign)

    text = path.read_text()
    assert text.count(side(" -")) == 1, f"the diff does not fit {path}"
    path.write_text(text.replace(side(" -"), side(" +")))


def commands_in(language, block):
    """Each command, with what it should print if that is shown."""
    if language == "sh":
        return [(line, None) for line in block.replace("\\\n", "").splitlines()]
    if language == "console":
        return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)
    return []


def run(command, shown):
    print("$", command, flush=True)
    done = subprocess.run(
        ["bash", "-c", command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == ("error: " in (shown or "")), done.stdout
    if shown is not None:
        pattern = ".*".join(map(re.escape, shown.split("...")))
        assert re.fullmatch(pattern, done.stdout, re.DOTALL), done.stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("--skip", default="$^", help="a pattern of commands to leave")
    options = parser.parse_args()

    count = 0
    blocks = r"^```(\S*) ?(\S*)\n(.*?)^```$"
    page = options.page.read_text()
    for language, name, block in re.findall(blocks, page, re.MULTILINE | re.DOTALL):
        if language == "diff":
            apply_diff(Path(name), block)
        elif name:
            Path(name).write_text(block)
        for command, shown in commands_in(language, block):
            if not re.search(options.skip, command):
                run(command, shown)
                count += 1
    assert count, "the page has no commands"


main()
