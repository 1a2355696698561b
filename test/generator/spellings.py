"""Other ways to write an edge or a nest, which must cost about the same."""


def edge_spellings(edge, i, offset, n):
    """Indices for the counter `i` moved by `offset`, on an axis of `n`."""
    x, depth = f"({i} + {offset})", abs(offset)
    if offset < 0:
        return {
            "wrap": [
                f"{i} < {depth} ? {i} + {n} - {depth} : {x}",
                f"{x} + {n} * ({i} < {depth})",
                f"({x} % {n} + {n}) % {n}",
            ],
            "clamp": [
                f"{i} >= {depth} ? {x} : 0",
                f"{i} - ({i} < {depth} ? {i} : {depth})",
                f"({x} > 0) * {x}",
            ],
            "mirror": [
                f"__builtin_abs({x})",
                f"{i} >= {depth} ? {x} : {depth} - {i}",
            ],
        }[edge]
    return {
        "wrap": [f"{x} < {n} ? {x} : {x} - {n}", f"{x} - {n} * ({x} >= {n})"],
        "clamp": [
            f"{x} < {n} ? {x} : {n} - 1",
            f"{x} - ({x} >= {n}) * ({x} - {n} + 1)",
        ],
        "mirror": [
            f"{n} - 1 - __builtin_abs({n} - 1 - {x})",
            f"{x} < {n} ? {x} : {n} - 2 - ({x} - {n})",
        ],
    }[edge]


def tile_spellings(i, low, end, width):
    """Pairs of heads, over tiles and along one, that count `i` from `low`."""
    tile, count = i + i, f"({end} - {low} + {width - 1}) / {width}"
    corners = f"for (int {tile} = {low}; {tile} < {end}; {tile} += {width})"
    numbers = f"for (int {tile} = 0; {tile} < {count}; ++{tile})"
    stop = f"({tile} + {width} < {end} ? {tile} + {width} : {end})"
    rest = f"{end} - {low} - {tile} * {width}"
    length = f"({tile} == {count} - 1 ? {rest} : {width})"
    start = f"{low} + {tile} * {width}"
    share = f"{low} + ({end} - {low}) * {{}} / 2"
    return [
        (corners, f"for (int {i} = {tile}; {i} < {stop}; ++{i})"),
        (numbers, f"for (int d{i} = 0, {i} = {start}; d{i} < {length}; ++d{i}, ++{i})"),
        (numbers, f"for (int {i} = {start}; {i} < {start} + {length}; ++{i})"),
        (
            f"for (int {tile} = 0; {tile} < 2; ++{tile})",
            f"for (int {i} = {share.format(tile)}; "
            f"{i} < {share.format(f'({tile} + 1)')}; ++{i})",
        ),
    ]
