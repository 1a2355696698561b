include "lowering/model/ChipOption.td"

def HoistInvariantsPass : Pass<"stencil-hoist-invariants", "mlir::func::FuncOp"> {
  let summary = "Moves unchanging arithmetic and table reads out of loops and sweeps";
  let description = [{
    Coefficients then stand outside the sweep that uses them, which is how the
    later passes know them. A load moves only if nothing in the loop may write
    its array and the loop is sure to run.
  }];
}

def FuseSweepsPass : Pass<"stencil-fuse-sweeps", "mlir::func::FuncOp"> {
  let summary = "Drops temporary grids, by joining the sweeps that fill and read them";
  let description = [{
    Expects the stencil stage. An argument with `stencil.unobserved` becomes a
    temporary grid if it is read only where it has just been filled. A sweep that
    fills a temporary joins the one sweep that reads it, if both have the same
    points and no other dependence is at a distance. The value then takes a strip
    at most. No result changes. Refuses nothing.
  }];
  let dependentDialects = ["mlir::memref::MemRefDialect"];
}

def PackColoursPass : Pass<"stencil-pack-colours", "mlir::func::FuncOp"> {
  let summary = "Sends only one colour of a red-black column";
  let description = [{
    Expects the stencil stage. A test of a point's colour gets a branch of its
    own. A loop along the column takes steps of 2 in place of that; any other is
    marked `stencil.colour`, for distribution to split. Where a loop of step 2
    starts by the parity of its point, each point first copies the half of its
    column that its neighbours will read. The loop then has step 1, and reads
    those copies. Refuses nothing.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
    "mlir::memref::MemRefDialect"];
}

def CutColumnsPass : Pass<"stencil-cut-columns", "mlir::func::FuncOp"> {
  let summary = "Runs a sweep a strip of its columns at a time";
  let description = [{
    Expects the stencil stage, and does nothing unless the function has
    `stencil.strip_room`, the bytes that a strip may take. A sweep that is one
    parallel loop along the column then runs in a loop over strips. What it reads
    from neighbours is first copied to a temporary grid of one strip, so only
    that has a halo or is fetched. With `sums`, the terms of a sum that will be
    streamed need no copy. Refuses nothing.
  }];
  let options = [chip,
    Option<"sums", "sums", "bool", "true", "Count on streamed sums">];
  let dependentDialects = ["mlir::arith::ArithDialect",
    "mlir::memref::MemRefDialect"];
}

def FlattenBranchesPass : Pass<"stencil-flatten-branches", "mlir::func::FuncOp"> {
  let summary = "Turns branches on data or indices into choices, which can be masks";
  let description = [{
    Expects the stencil stage. Both arms of a branch in a sweep then run at every
    point, and `arith.select` picks what is stored or yielded. That needs vector
    forms for all of it, accesses that are in bounds or in a halo regardless, and a
    gain in modelled time. Arms that do the same to different operands run once, on
    chosen operands. Where an arm is not taken, a reduction gets its identity,
    and a divisor or the argument of a root or a logarithm is 1. Refuses nothing.
  }];
  let options = [
    Option<"strict", "strict", "bool", "false", "Keep every result exact">];
  let dependentDialects = ["mlir::arith::ArithDialect"];
}

def ShareShiftedValuesPass
    : Pass<"stencil-share-shifted-values", "mlir::func::FuncOp"> {
  let summary = "Computes once what neighbouring points each compute";
  let description = [{
    Expects the stencil stage. A costly formula that a sweep evaluates at several
    shifts, such as the flux through each face of a cell, moves to a sweep of its
    own, and is read from a temporary grid. It needs room for that grid. With
    `strict` no result changes. Without it, formulas are alike even if their terms
    or factors are in another order, or their signs are opposite. Refuses nothing.
  }];
  let options = [chip,
    Option<"strict", "strict", "bool", "false", "Keep every result exact">];
  let dependentDialects = ["mlir::arith::ArithDialect",
    "mlir::memref::MemRefDialect", "mlir::scf::SCFDialect"];
}

def HoistFieldsPass : Pass<"stencil-hoist-fields", "mlir::func::FuncOp"> {
  let summary = "Computes before the steps what follows from unchanging fields";
  let description = [{
    Expects a distributed function. A value in a parallel loop that is the same
    at every step is kept for each point, if that saves more than narrower strips
    then cost. So is a streamed sum. A value takes the place of an argument that
    nothing else reads, which becomes `stencil.read_only`. Without `strict`, what
    is kept of a divisor is its reciprocal, except on a PE where one of them is
    denormal. Refuses nothing.
  }];
  let options = [chip,
    Option<"strict", "strict", "bool", "false", "Keep every result exact">];
  let dependentDialects = ["mlir::arith::ArithDialect",
    "mlir::math::MathDialect", "mlir::memref::MemRefDialect",
    "mlir::scf::SCFDialect"];
}

def DistributePass : Pass<"stencil-distribute", "mlir::func::FuncOp"> {
  let summary = "Rewrites the grid's program as one PE's";
  let description = [{
    Expects the stencil stage. Arrays become tiles and sweeps become loops over
    the tile. What a sweep reads from other PEs is fetched before it: by
    transfers, or, on a tile of one column, into a buffer of neighbours' columns.
    A loop that reads a coarser level is split by the residue of its counter.
    With `sums`, weighted sums of such columns are formed
    as they arrive, and so are those of a star on a tile of several columns,
    unless a halo is quicker and small. Reductions end in an all-reduce. An ordered sweep becomes a
    pipeline, in chunks of the size that the model finds quickest.
  }];
  let options = [chip,
    Option<"columns", "columns", "bool", "true",
           "Give tiles of one column no halo">,
    Option<"sums", "sums", "bool", "true", "Reorder sums over neighbours">,
    Option<"forced", "forced", "bool", "false",
           "Form those sums even where fetching the columns is quicker">,
    Option<"chunks", "chunks", "int64_t", "0",
           "Buffer those sums in this many chunks; 0 streams them">];
  let dependentDialects = [
    "csl_stencil::CslStencilDialect", "mlir::affine::AffineDialect",
    "mlir::arith::ArithDialect",
    "mlir::linalg::LinalgDialect", "mlir::math::MathDialect",
    "mlir::memref::MemRefDialect", "mlir::scf::SCFDialect"];
}

def MeetSumsPass : Pass<"stencil-meet-sums", "mlir::func::FuncOp"> {
  let summary = "Adds up the parts of a window's sum between neighbouring PEs";
  let description = [{
    Expects the output of `stencil-distribute`. Before a loop with `stencil.meet`,
    each PE computes its part for all of its points. Shifts gather the parts on the
    first PE of each point, and take the total back. A sum over the whole list ends
    in an all-reduce, after the outermost loop that only adds to it. Refuses nothing.
  }];
  let dependentDialects = ["csl_stencil::CslStencilDialect",
    "mlir::arith::ArithDialect", "mlir::memref::MemRefDialect",
    "mlir::scf::SCFDialect"];
}

def FitWindowsPass : Pass<"stencil-fit-windows", "mlir::func::FuncOp"> {
  let summary = "Confines the window of each point of a list to the PE's own cells";
  let description = [{
    Expects the output of `stencil-meet-sums`. Each `stencil.load_owned` and
    `store_owned` gets a test that its cell lies on the PE, and `surely`. A loop
    across the window gets no more turns than the tile has lines, and a nest that
    then has few turns is unrolled. Refuses nothing.
  }];
  let options = [chip,
    Option<"optimise", "optimise", "bool", "true", "Narrow and unroll loops">];
  let dependentDialects = ["csl_stencil::CslStencilDialect",
    "mlir::arith::ArithDialect", "mlir::scf::SCFDialect"];
}

def ServePointsPass : Pass<"stencil-serve-points", "mlir::func::FuncOp"> {
  let summary = "Gives each PE a table of its points of a list, and room for them";
  let description = [{
    Expects the output of `stencil-fit-windows`. The weights, guards and offsets
    that are the same at each step become words of the list's table, which the
    host fills. Each `stencil.load_owned` and `store_owned` becomes an access to
    the tile, and the arrays of each list get as many slots as memory allows. A
    check in a list's loop may fail on one PE alone, so it sets a flag, which is
    gathered before each stop and at the end. Refuses nothing.
  }];
  let options = [chip,
    Option<"optimise", "optimise", "bool", "true", "Leave work to the host">,
    Option<"strict", "strict", "bool", "false", "Keep every result exact">];
  let dependentDialects = ["csl_stencil::CslStencilDialect",
    "mlir::arith::ArithDialect", "mlir::memref::MemRefDialect",
    "mlir::scf::SCFDialect"];
}

def PlaceExchangesPass : Pass<"stencil-place-exchanges", "mlir::func::FuncOp"> {
  let summary = "Exchanges data only when it is stale";
  let description = [{
    Moves a fetch out of a loop that never writes its array, drops a fetch or a
    streamed sum whose data an earlier one still holds, and merges all-reduces
    that do not depend on each other.
  }];
}

def SplitRangesPass : Pass<"stencil-split-ranges", "mlir::func::FuncOp"> {
  let summary = "Splits a column's loop where a test of its counter changes";
  let description = [{
    A parallel loop, or a scalar recurrence, that compares its counter
    with constants, as in `if (k > 0)`, becomes one loop for each range in which
    those tests are constant. That needs room for the code, and a branch that
    depends on them or a gain over masks. At the stencil stage it splits only a
    loop in which such a branch would keep one on data from becoming masks.
    Refuses nothing.
  }];
  let options = [chip];
  let dependentDialects = ["mlir::arith::ArithDialect"];
}

def StreamFetchedSumsPass
    : Pass<"stencil-stream-fetched-sums", "mlir::func::FuncOp"> {
  let summary = "Streams sums over corners, and sums whose weights vary by column";
  let description = [{
    Expects a distributed function. Where a sum has terms from diagonal
    neighbours, each PE adds up those of its own row, and only that sum travels
    along y. A sum over the four adjacent PEs is streamed by the multicast even
    if each PE has its own weights. The fetch keeps the columns that are still
    read. Both reorder sums, and need a gain in modelled time. Refuses nothing.
  }];
  let options = [chip];
  let dependentDialects = ["mlir::arith::ArithDialect",
    "mlir::memref::MemRefDialect"];
}

def TabulateIndicesPass : Pass<"stencil-tabulate-indices", "mlir::func::FuncOp"> {
  let summary = "Reads the counters of parallel loops from a table of words";
  let description = [{
    Expects a distributed function. A comparison or a conversion to float of a
    sum of counters then has a vector form. The table is filled once, and needs
    room. Refuses nothing.
  }];
  let options = [chip];
  let dependentDialects = ["mlir::arith::ArithDialect",
    "mlir::memref::MemRefDialect", "mlir::scf::SCFDialect"];
}

def RestrictColumnsPass : Pass<"stencil-restrict-columns", "mlir::func::FuncOp"> {
  let summary = "Coarsens each fine column before it is sent";
  let description = [{
    Expects a raised function, and changes only one with tiles of one column. If
    a sum on a coarse level weights several fine columns alike, up to a factor
    for each, a sweep ahead forms that part of the sum where each column lies.
    Only the shorter columns then travel. This changes rounding, so
    `--fp=strict` leaves it out. Refuses nothing.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::memref::MemRefDialect"];
}

def ShortenPipelinesPass : Pass<"stencil-shorten-pipelines", "mlir::func::FuncOp"> {
  let summary = "Leaves in an ordered sweep only what its later points wait for";
  let description = [{
    Expects a raised function. What needs no new value moves to a plain sweep
    ahead, and what only a reduction needs to one behind, if that is quicker and
    there is room for the temporary grids between them. All PEs run those at
    once, as vectors. Unless `strict`, sums are reordered and divisions become
    products, so that more can move. Refuses nothing.
  }];
  let options = [chip,
    Option<"strict", "strict", "bool", "false", "Keep the order of sums">];
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::memref::MemRefDialect"];
}

def SplitRecurrencesPass : Pass<"stencil-split-recurrences", "mlir::func::FuncOp"> {
  let summary = "Leaves in a scalar recurrence only what needs the trip before";
  let description = [{
    Expects a distributed function. In `u[k] = a[k] + b[k] + w * u[k - 1]`, the
    part `a[k] + b[k]` moves to a parallel loop ahead, if that is quicker and
    there is room for its results. Unless `strict`, sums are reordered to make
    such parts large. The value of the trip before is carried, not loaded. A
    recurrence inside a parallel loop is left to become vectors. A loop with an
    all-reduce is split around that, if its turns can share one. Refuses nothing.
  }];
  let options = [chip,
    Option<"strict", "strict", "bool", "false", "Keep the order of sums">];
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::memref::MemRefDialect"];
}

def FoldLinearTermsPass : Pass<"stencil-fold-linear-terms", "mlir::func::FuncOp"> {
  let summary = "Rewrites linear expressions with the fewest multiplications";
  let description = [{
    In each loop, coefficients are multiplied out ahead of the loop, a division
    by one becomes a product, and terms of equal weight are added before they
    are scaled. A scaled factor of several products is computed once. This
    changes rounding, so `--fp=strict` leaves it out. Small whole powers
    become products. A term of weight zero is dropped only where an infinity or a
    NaN in it would spread by another path.
  }];
  let options = [
    Option<"pairs", "pairs", "bool", "false",
           "First add the terms that lie in opposite banks">];
}

def TransposeTablesPass : Pass<"stencil-transpose-tables", "mlir::func::FuncOp"> {
  let summary = "Stores each replicated array so that its vectors are contiguous";
  let description = [{
    A matrix times a vector runs down the matrix's columns, and a strided
    operand is slow. The host transposes as it copies, so this costs nothing.
  }];
}

def CountRepeatsPass : Pass<"csl-count-repeats", "mlir::func::FuncOp"> {
  let summary = "Estimates how much of a long kernel's code will be shared";
  let description = [{
    The passes that follow trade memory for speed, and would find none in a
    kernel whose inlined calls fill a PE. On such a function this sets
    `csl.distinct_code`, by which they scale every allowance for code.
    `csl-share-sweeps` later makes that true. Refuses nothing.
  }];
  let options = [chip];
}
