"""The files of a random program, and the functions that statements move into."""

import re

from region import block, mentions

HEADERS = {
    "assert": "assert",
    "math": r"fabs|fm[ia]|sqrt|cbrt|exp|log|sin|cos|tan|pow|floor|sign|finite|NAN",
    "stdbool": "bool",
    "stdio": "printf|FILE",
    "stdlib": r"rand\(|exit",
    "stddef": "size_t",
    "string": "memcpy|memset",
}
BLEND = "static float blend(float x, float y) { x += y; return 0.5f * x; }"
WEIGHTS = "static const float weights[3] = {0.1f, -0.04f, 0.02f};"
# The translator is given the first two, and never sees the library.
FILES = ["main", "other", "library"]


def assigns(lines, name):
    pattern = rf"\b{name} [-+*|&]?= |(\+\+|--|[( ]&){name}\b"
    return any(re.search(pattern, line) for line in lines)


class Sources:
    def __init__(self):
        self.lines = {file: [] for file in FILES}
        self.prototypes = {}
        # File-scope names, which must differ from those of a batch's other programs.
        self.names = {"blend", "weights"}
        # What `main` does last.
        self.report = []

    def define(self, file, head, body):
        """Adds a function that any file may call, once."""
        name = re.search(r"(\w+)\(", head)[1]
        if name not in self.prototypes:
            self.prototypes[name] = head + ";"
            self.names.add(name)
            self.lines[file] += block(head, body)

    def outline(self, choose, region, lines):
        """Moves a statement into a function, and gives the call."""
        name, passed = f"part{len(self.prototypes)}", {}
        for own, array in region.arrays.items():
            if region.storage != "global" or choose.chance(("passes", own), 30):
                passed[own] = array.pointer()
        passed |= region.pointers
        passed |= {own: f"{type} {own}" for own, (type, _) in region.scalars.items()}
        parameters, arguments = [], []
        for own, parameter in passed.items():
            if not mentions(lines, own):
                continue
            is_result = own in region.scalars and assigns(lines, own)
            if is_result:
                parameter = parameter.removesuffix(own) + "*" + own
                lines = [re.sub(rf"\b{own}\b", f"(*{own})", line) for line in lines]
            parameters.append(parameter)
            arguments.append("&" * is_result + own)
        file = choose.pick("file", {"main": 1, "other": 3})
        if file == "other":
            region.features.add("files")
            if choose.chance("counts", 40):
                lines = self.count_calls(name) + lines
        self.define(file, f"void {name}({', '.join(parameters) or 'void'})", lines)
        return [f"{name}({', '.join(arguments)});"]

    def count_calls(self, name):
        """Has the region change a variable that only the other file can name."""
        counter = name + "_calls"
        self.names.add(counter)
        self.lines["other"].append(f"static int {counter} = 3;")
        self.define("other", f"int get_{counter}(void)", [f"return {counter};"])
        self.report.append(f'printf("calls %d\\n", get_{counter}());')
        return [f"++{counter};"]

    def texts(self, prefix, globals):
        """Each file's text. `globals` are the arrays that `main`'s file defines."""
        names = "|".join(sorted(self.names | {array.name for array in globals}))
        texts = {}
        for file, lines in self.lines.items():
            if not lines:
                continue
            head = [
                "extern " * (file != "main") + array.declaration() + ";"
                for array in globals
                if file == "main" or mentions(lines, array.name)
            ]
            head += [text for n, text in self.prototypes.items() if mentions(lines, n)]
            head += [WEIGHTS] * mentions(lines, "weights")
            head += [BLEND] * mentions(lines, "blend")
            text = "\n".join([*head, *lines, ""])
            text = re.sub(rf'(?<![%"\w])({names})\b', rf"{prefix}_\1", text)
            includes = [
                f"#include <{header}.h>\n"
                for header, words in HEADERS.items()
                if re.search(words, text)
            ]
            texts[file] = "".join(includes) + text
        return texts
