"""Time levels that trade places after each step."""

from dataclasses import replace

from region import block


class Rotation:
    """Adds its levels to a region's fields, and holds the lines that turn them."""

    def __init__(self, choose, region):
        styles = {None: 4, "pointers": 4, "modulo": 2, "parity": 1}
        style = choose.pick("style", styles)
        count = 2 if style == "parity" else choose.pick("levels", [2, 3])
        level = region.grid.field("levels", "float")
        self.before, self.start, self.end, self.after, names = [], [], [], [], []
        if style == "modulo":
            region.add_field(level, levels=count)
            names = [f"levels[(t + {n}) % {count}]" for n in range(count)]
        elif style:
            names = [f"u{n}" for n in range(count)]
        region.fields[:0] = [replace(level, name=name) for name in names] * 2
        if style not in ("parity", "pointers"):
            return

        def pointer(name):
            return region.grid.array(replace(level, name=name)).pointer()

        for n, name in enumerate(names):
            region.add_field(replace(level, name=f"level{n}"))
            region.pointers[name] = pointer(name)
        if style == "parity":
            self.start = [
                f"{pointer(f'u{n}')} = t % 2 ? level{1 - n} : level{n};" for n in (0, 1)
            ]
            return
        region.has_sizes = False
        self.before = [f"{pointer(f'u{n}')} = level{n};" for n in range(count)]
        self.end = [f"{pointer('oldest')} = u0;"]
        self.end += [f"u{n} = u{n + 1};" for n in range(count - 1)]
        self.end += [f"u{count - 1} = oldest;"]
        if choose.chance("sometimes", 15):
            self.end = block("if (t != 1)", self.end)
        self.after = ['printf("turned %d\\n", u0 == level0);']
