"""Compares the excerpts of architecture.md with what the translator prints.

A block's language is followed by a pass, by `imported` or by a file. Its lines must
come in that order. `...` stands for any text, and `%name` for one value throughout.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path


def as_checks(excerpt):
    seen = set()

    def convert(token):
        name = token[0][1:]
        if token[0] == "...":
            return "{{.*}}"
        if token[0] in "[{":
            return "{{[" + token[0] + "]}}"
        if re.fullmatch(r"c-?\d+", name):
            return token[0]
        pattern = "" if name in seen else ":%[-_a-z0-9]+"
        seen.add(name)
        return f"[[{name}{pattern}]]"

    lines = re.sub(r"\.\.\.|[\[{]|%[-\w]+", convert, excerpt)
    return "".join(f"CHECK: {line}\n" for line in lines.splitlines())


def main():
    page = Path(sys.argv[1]).read_text()
    blocks = re.findall(r"^```(\S*) ?(\S*)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
    (_, source, text), (_, _, command), *excerpts = blocks
    Path(source).write_text(text)
    *command, last = shlex.split(command)
    assert last == "--print-after=all" and excerpts
    for language, name, excerpt in excerpts:
        option = "--emit" if name == "imported" else "--print-after"
        if language == "csl":
            printed = Path(name).read_text()
        else:
            run = [*command, f"{option}={name}"]
            printed = subprocess.check_output(run, stderr=subprocess.STDOUT, text=True)
        Path("checks").write_text(as_checks(excerpt))
        subprocess.run(["FileCheck", "checks"], input=printed, text=True, check=True)


main()
