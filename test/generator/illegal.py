"""Loop nests that the translator must refuse."""

from region import block

# A declaration, and the body of a nest over `bad`.
FAULTS = {
    "out of bounds": ("", "bad[i][j] = other[i + 2][j];"),
    "input and output": ("", "bad[i][j] = other[i][j] + (float)getchar();"),
    "long double": ("static long double wide[6][7];", "bad[i][j] += wide[i][j];"),
    "gather": ("static int to[6][7], *p;", "bad[i][j] = p[to[i][j]];"),
    "scatter": ("static int to[6][7], *p;", "p[to[i][j]] = other[i][j];"),
    "opaque call": ("float opaque(float);", "bad[i][j] = opaque(other[i][j]);"),
}


def choose_illegal(choose):
    """The declarations and the statement of a fault, or nothing."""
    kind = choose.pick("kind", {None: 300} | dict.fromkeys(FAULTS, 1))
    if not kind:
        return [], []
    declaration, body = FAULTS[kind]
    nest = block(
        "for (int i = 1; i < 5; ++i)", block("for (int j = 1; j < 7; ++j)", [body])
    )
    return ["static float bad[6][7], other[6][7];", declaration], nest
