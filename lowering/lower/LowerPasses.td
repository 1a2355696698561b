include "lowering/model/ChipOption.td"

def LowerBufferedExchangePass
    : Pass<"csl-lower-buffered-exchange", "mlir::func::FuncOp"> {
  let summary = "Lowers csl_stencil.apply to the library's chunked communicate";
  let description = [{
    The first region becomes a callback, and the second follows the call. An
    access becomes a row of the receive buffer. A row is scaled as it arrives,
    unless it is relayed. Additions of consecutive rows onto one accumulator,
    with nothing in between, fold into one operation of two dimensions.
  }];
  let dependentDialects = ["csl::CslDialect", "mlir::linalg::LinalgDialect",
    "mlir::math::MathDialect", "mlir::memref::MemRefDialect"];
}

def CountRemaindersPass : Pass<"csl-count-remainders"> {
  let summary = "Counts in place of dividing a loop's counter";
  let description = [{
    A remainder takes 50 cycles, as long as a whole step on a small tile. Where
    a loop takes `t % every` of a counter that is never negative, it carries a
    count that starts again at `every`. Refuses nothing.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect"];
}

def LeaveEarlyPass : Pass<"csl-leave-early", "mlir::func::FuncOp"> {
  let summary = "Ends a loop once it has nothing left to do";
  let description = [{
    A loop that may be left early keeps its count until here, so that the
    analyses know its bounds, and idles once a flag is cleared. It becomes an
    `scf.while` that also tests the flag. Refuses nothing.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect"];
}

def LowerBundleSumsPass : Pass<"csl-lower-bundle-sums", "mlir::func::FuncOp"> {
  let summary = "Lowers csl_stencil.stream_bundle to partial sums that pass on";
  let description = [{
    Each term takes one multiply-add, which sends or receives where it can. Along
    a dimension in which the tile is one column thick, each column gets a
    `csl_stencil.stream`. Refuses nothing.
  }];
  let dependentDialects = ["csl::CslDialect", "mlir::memref::MemRefDialect"];
}

def LowerExchangesPass : Pass<"csl-lower-exchanges", "mlir::func::FuncOp"> {
  let summary = "Lowers the other collective ops to calls of the CSL library";
  let description = [{
    With `rounds`, short messages between adjacent PEs are sent in a row and
    received in a row, unless the kernel has a pipeline. Refuses nothing.
  }];
  let options = [chip,
    Option<"rounds", "rounds", "bool", "false", "Overlap short messages">];
  let dependentDialects = ["csl::CslDialect", "mlir::memref::MemRefDialect",
    "mlir::scf::SCFDialect"];
}

def LowerVectorOpsPass : Pass<"csl-lower-vector-ops", "mlir::func::FuncOp"> {
  let summary = "Lowers linalg ops to DSD builtins";
  let description = [{
    Expects the output of `csl-vectorise`. An op that is one DSD operation
    becomes that builtin, with contiguous axes merged and the smallest stride
    innermost. A reduction that no builtin computes, such as any of integers,
    becomes a `csl.map` if that is quicker than a loop. Other ops stay. Refuses
    nothing.
  }];
  let options = [chip];
  let dependentDialects = ["csl::CslDialect", "mlir::memref::MemRefDialect"];
}

def LegaliseMathPass : Pass<"csl-legalise-math", "mlir::func::FuncOp"> {
  let summary = "Expands the arithmetic that CSL lacks";
  let description = [{
    Builds the functions that CSL's `<math>` lacks from those that it has, from
    MLIR's polynomials and from the CSL library, which also does all arithmetic
    on `f64`. Refuses one that can be built from none of them.
  }];
  let options = [
    Option<"strict", "strict", "bool", "false", "Round `math.fma` only once">];
  let dependentDialects = ["csl::CslDialect", "mlir::math::MathDialect", "mlir::scf::SCFDialect"];
}

def GuardUndefinedPass : Pass<"csl-guard-undefined", "mlir::func::FuncOp"> {
  let summary = "Gives conversions, shifts and remainders a result for any operand";
  let description = [{
    Earlier passes move these ops out of loops and branches, so they may run on
    values that the source never gave them. CSL leaves that undefined. A float
    that the integer type cannot hold is converted as zero, the count of a shift
    is taken modulo the width, and a remainder by zero is zero.
  }];
}

def FollowPipelinesPass : Pass<"csl-follow-pipelines", "mlir::func::FuncOp"> {
  let summary = "Orders the halves of each shift to suit a full pipeline";
  let description = [{
    Expects the output of `csl-lower-exchanges`. In a shift, every second PE
    receives first, so a PE waits for the next two. In a loop whose steps follow
    each other through a pipeline, those lag behind. There each PE deals first
    with the PE before it, which is waiting, and so waits only for the next.
    Refuses nothing.
  }];
}

def AllocateMemoryPass : Pass<"csl-allocate-memory", "mlir::ModuleOp"> {
  let summary = "Gives every buffer a place in a PE's memory";
  let description = [{
    Arrays that trade places share one global array, and the pointers to them
    become offsets. Temporaries overlay each other by liveness. Views become
    DSDs. Arguments and results go through exported arrays, which a `csl.layout`
    describes.
  }];
  let options = [chip,
    Option<"sdk", "sdk", "std::string", "\"2.10\"", "The CSL dialect">];
  let dependentDialects = ["csl::CslDialect", "mlir::memref::MemRefDialect",
    "mlir::scf::SCFDialect"];
}

def ShareSweepsPass : Pass<"csl-share-sweeps", "mlir::ModuleOp"> {
  let summary = "Makes one function of code that differs only in its operands";
  let description = [{
    Expects memory that has just been allocated, and does nothing to a kernel
    that fits. Otherwise the arrays are put end to end, so that they differ only
    in offsets. Then runs of statements that differ only in offsets, bounds,
    scalars and tables become calls, those first that save most code for each
    call, until the kernel fits. Refuses nothing.
  }];
  let options = [chip,
    Option<"always", "always", "bool", "false", "Share even if the kernel fits">];
  let dependentDialects = ["mlir::memref::MemRefDialect"];
}

def CheckMemoryPass : Pass<"csl-check-memory", "mlir::ModuleOp"> {
  let summary = "Refuses a kernel that needs more than a PE has";
  let description = [{
    Expects allocated memory. If code takes more than data, the error names the
    largest sweeps.
  }];
  let options = [chip];
}

def SpecialiseRotationsPass
    : Pass<"csl-specialise-rotations", "mlir::ModuleOp"> {
  let summary = "Copies a loop's body for each arrangement of its buffers";
  let description = [{
    Expects allocated memory. A loop that swaps or rotates pointers makes its
    DSDs anew in each turn. This gives it a branch for each arrangement that the
    pointers pass through, in which those DSDs are constants. A loop whose copies
    would take too much of the PE's memory stays as it is. Time levels such as
    `t % 3` first become variables that rotate in the same way.
  }];
  let options = [chip];
}

def KeepDescriptorsPass : Pass<"csl-keep-descriptors", "mlir::ModuleOp"> {
  let summary = "Keeps the descriptors of short operations in registers";
  let description = [{
    Expects allocated memory. An operation takes five or six cycles to load its
    DSDs, and one if they are in DSRs. The constant DSDs of one dimension that
    loops use most get a DSR each for the whole program, if that saves 2% of a
    launch. Refuses nothing.
  }];
  let dependentDialects = ["csl::CslDialect"];
}

def LoadRegistersPass : Pass<"csl-load-registers", "mlir::ModuleOp"> {
  let summary = "Adds a function that loads the DSRs before the program starts";
  let description = [{
    Expects outlined functions. Afterwards no `csl.dsr` has operands. Refuses
    nothing.
  }];
  let dependentDialects = ["csl::CslDialect", "mlir::scf::SCFDialect"];
}

def PlanUnrollingPass : Pass<"csl-plan-unrolling", "mlir::ModuleOp"> {
  let summary = "Chooses the time loops whose turns should make several steps";
  let description = [{
    Expects allocated memory. A loop of short steps with rounds in it gets
    `csl.copies`, a multiple of the period in which its buffers trade places, if
    there is room for the code. The predictions count on that. Refuses nothing.
  }];
}

def UnrollStepsPass : Pass<"csl-unroll-steps", "mlir::func::FuncOp"> {
  let summary = "Unrolls the loops that have `csl.copies`";
  let description = [{
    The steps that are left over follow the loop. Refuses nothing.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect"];
}

def PlaceStopsPass : Pass<"csl-place-stops", "mlir::func::FuncOp"> {
  let summary = "Hands control to the host after the statements that need it";
  let description = [{
    Expects allocated memory. Puts a call of `stops.keep_place` after each
    `stencil.host` that is not logged. Statements share one if only scalar
    arithmetic, or branches and loops of other statements, stand between them.
    If all are conditional, so is the stop, by a slot. Refuses nothing.
  }];
  let dependentDialects = ["csl::CslDialect", "mlir::memref::MemRefDialect",
    "mlir::scf::SCFDialect"];
}

def LowerHostStatementsPass
    : Pass<"csl-lower-host-statements", "mlir::ModuleOp"> {
  let summary = "Turns each host statement into a record in the log";
  let description = [{
    Expects placed stops. Replies are loaded after the stop. A loop that logs
    also stops when the log is full or a second old. Adds the functions `resume`
    and `move`, and describes the statements in the manifest. Warns of a
    statement whose copies outweigh the sweeps.
  }];
  let dependentDialects = ["csl::CslDialect", "mlir::memref::MemRefDialect",
    "mlir::scf::SCFDialect"];
}

def OutlineTasksPass : Pass<"csl-outline-tasks", "mlir::ModuleOp"> {
  let summary = "Cuts the kernel into the functions that tasks run";
  let description = [{
    Callbacks, and what follows a call that suspends, become functions. So does
    each block of the control flow around such a call; a loop's back edge goes
    through a task. Values that cross from one function to another are
    recomputed if that is free, and otherwise kept in global variables.
  }];
  let dependentDialects = ["csl::CslDialect", "mlir::cf::ControlFlowDialect",
    "mlir::memref::MemRefDialect", "mlir::scf::SCFDialect"];
}

def NameValuesPass : Pass<"csl-name-values", "mlir::ModuleOp"> {
  let summary = "Chooses the identifiers of the printed CSL";
  let description = [{
    Expects outlined functions. A value takes the source's name from its
    location, or else a word for what it is. Names are made ASCII, and kept clear
    of CSL's own and of all others that are visible. A small expression with one
    use and no name in the source gets none, and is printed inside its user. A
    constant DSD moves to where it is first used.
  }];
  let dependentDialects = ["csl::CslDialect"];
}

def QuoteSourcePass : Pass<"csl-quote-source", "mlir::ModuleOp"> {
  let summary = "Gives each statement the line of the source that it came from";
  let description = [{
    The line's text is quoted too, if its file can be read. A line is not
    repeated for the other statements of its sweep.
  }];
  let dependentDialects = ["csl::CslDialect"];
}
