"""The choice of the translator's options, and of how the simulator runs."""

from grid import KINDS
from statements.histories import FABRICS


def choose_mapping(choose, region):
    grid = region.grid
    if "histories" in region.features:
        return ["--fabric=" + choose.pick("fabric", FABRICS)]
    if grid.kind == "line":
        # Too long for one row of PEs, so it is folded.
        width, height = choose.pick("width", [3, 2, 5]), choose.pick("height", [3, 4])
        tile = -(-(grid.sizes[0] + 8) // (width * height)) + choose.pick("more", [0, 5])
        return [f"--fabric={width}x{height}", f"--tile={tile}"]
    has_columns = grid.kind in ("columns", "tall", "bricks", "sheets") or region.focus
    mappings = {None: 2, "fabric": 2 * (grid.kind != "tall")}
    mapping = choose.pick("mapping", mappings | {"tile": 16 if has_columns else 5})
    if mapping == "fabric":
        width = choose.pick("width", [2, 3, 5])
        return [f"--fabric={width}x{choose.pick('height', [2, 1, 4])}"]
    free = [axis for axis in grid.axes if axis not in region.serial]
    if not mapping or not free:
        return []
    options = [free[:2]] * (30 if has_columns else 4)
    if grid.kind != "tall":
        options += [free[-2:], free[:1], free[-1:]]
    axes = choose.pick("axes", options)
    tile = [choose.pick(("tile", n), KINDS[grid.kind].tiles) for n in range(len(axes))]
    return [
        "--distribute=" + ",".join(map(str, axes)),
        "--tile=" + "x".join(map(str, [*tile, 1][:2])),
    ]


def choose_flags(choose, region):
    flags = [
        choose.pick("target", ["", "--target=wse2"]),
        choose.pick("sdk", {"": 5, "--sdk=1.4": 1}),
    ]
    if region.focus:
        flags.append(choose.pick("focus", region.focus.flags or [""]))
    else:
        exchanges = {"": 12, "--exchange=buffered": 1, "--exchange=streamed": 1}
        flags += [
            choose.pick("general", {"": 8, "-O0": 1}),
            choose.pick("chunks", {"": 18, "--chunks=2": 1, "--chunks=3": 1}),
            choose.pick("exchange", exchanges),
        ]
    return [flag for flag in flags if flag] + choose_mapping(choose, region)


def choose_environment(choose):
    return (
        ("CSL_SIM_SEED", str(choose.pick("shuffle", range(4)))),
        ("CSL_SIM_FMACS", choose.pick("fmacs", {"fused": 2, "unfused": 1})),
    )
