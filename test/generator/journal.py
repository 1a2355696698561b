"""The verdicts of a hunt, kept in a file so that it can go on later."""

import json
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass

from judge import FAILURES, KINDS, Verdict


@dataclass(frozen=True)
class Entry:
    seed: int
    spelling: int
    features: list
    verdict: Verdict

    def __str__(self):
        return f"{self.seed}/{self.spelling}"


class Journal:
    def __init__(self, path):
        self.path, self.entries = path, []
        if path and path.exists():
            for line in path.read_text().splitlines():
                fields = json.loads(line)
                fields["verdict"] = Verdict(**fields["verdict"])
                self.entries.append(Entry(**fields))

    def add(self, entries):
        self.entries += entries
        if self.path:
            with self.path.open("a") as file:
                file.write("".join(json.dumps(asdict(e)) + "\n" for e in entries))

    def has_failure(self):
        return any(entry.verdict.kind in FAILURES for entry in self.entries)

    def summary(self):
        """Lines that count the verdicts by feature, then by message, then in all."""
        counts, messages = defaultdict(Counter), defaultdict(list)
        for entry in self.entries:
            for feature in entry.features:
                counts[feature][entry.verdict.kind] += 1
            if entry.verdict.kind != "ok":
                messages[entry.verdict.kind, entry.verdict.gist()].append(entry)
        yield " " * 11 + "".join(f"{kind:>9}" for kind in KINDS)
        for feature, own in sorted(counts.items()):
            yield f"{feature:11}" + "".join(f"{own[kind]:9}" for kind in KINDS)
        for (kind, gist), entries in sorted(messages.items()):
            seeds = ", ".join(map(str, entries[:5]))
            yield f"{len(entries):5} {kind}: {gist} (seeds {seeds})"
        seconds = sum((Counter(e.verdict.seconds) for e in self.entries), Counter())
        yield "CPU seconds a program: " + ", ".join(
            f"{spent / len(self.entries):.2f} {stage}"
            for stage, spent in seconds.items()
        )
        total = Counter(entry.verdict.kind for entry in self.entries)
        yield ", ".join(f"{total[kind]} {kind}" for kind in KINDS)
