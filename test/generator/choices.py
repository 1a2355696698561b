"""Seeded choices that can be simplified, one subtree at a time.

Each choice has a path and depends only on the seed and that path, so changing
one leaves the others as they were. Under a simplified path every choice takes
its first option. Any set of simplified paths therefore gives a valid program.
"""

from dataclasses import dataclass, field
from hashlib import blake2b


@dataclass(frozen=True)
class Choices:
    seed: int
    simplified: frozenset = frozenset()
    path: tuple = ()
    # The paths at which something other than the first option was taken.
    varied: list = field(default_factory=list)

    def __truediv__(self, name):
        return Choices(self.seed, self.simplified, (*self.path, name), self.varied)

    def pick(self, name, options):
        """One of `options`: a sequence, or a dict from option to weight."""
        if isinstance(options, dict):
            options = [key for key, weight in options.items() for _ in range(weight)]
        path = (*self.path, name)
        if any(path[:n] in self.simplified for n in range(len(path) + 1)):
            return options[0]
        digest = blake2b(repr((self.seed, path)).encode(), digest_size=4).digest()
        option = options[int.from_bytes(digest, "little") % len(options)]
        if option != options[0]:
            self.varied.append(path)
        return option

    def chance(self, name, percent):
        return self.pick(name, {False: 100 - percent, True: percent})


def shrink(seed, still_fails):
    """The simplest choices for which `still_fails`, which must use them, holds."""
    best = Choices(seed)
    still_fails(best)
    tried = set()
    while True:
        paths = [path[:n] for path in best.varied for n in range(1, len(path) + 1)]
        untried = [path for path in paths if path not in tried]
        if not untried:
            return Choices(seed, best.simplified)
        path = min(untried, key=len)
        tried.add(path)
        candidate = Choices(seed, best.simplified | {path})
        if still_fails(candidate):
            best = candidate
