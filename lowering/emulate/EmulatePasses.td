include "lowering/model/ChipOption.td"

def SplitArraysPass : Pass<"stencil-split-arrays", "mlir::ModuleOp"> {
  let summary = "Holds each array of doubles as two planes of floats";
  let description = [{
    Expects the stencil stage. An array of `f64` becomes one of `f32` with a new
    first axis, for the high and the low word, unless it is local to control
    code. So distribution moves only floats. What a sweep loads, or converts to
    `f64`, comes from a `stencil.join`, and so do the operands of maths calls.
    Arithmetic on counters that decides a branch or an integer is left exact.
    Refuses nothing.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::math::MathDialect"];
}

def EmulateDoublePass : Pass<"stencil-emulate-double", "mlir::func::FuncOp"> {
  let summary = "Computes doubles as pairs of floats";
  let description = [{
    Expects a distributed function whose arrays are split. Each `f64` that
    follows from a `stencil.join` becomes two `f32`, and its arithmetic becomes
    error-free transformations that are marked `stencil.as_written`. Where the
    code would not fit, the operations that run least become calls of
    `pairs.csl`, as maths functions always do.

    A reduction becomes sums or maxima of floats that are exact in any order. A
    NaN that a comparison or a conversion would hide fails the launch. Pairs
    that loops carry are left in slots, for `stencil-mem2reg`. Refuses nothing.
  }];
  let options = [chip,
    Option<"strict", "strict", "bool", "false",
           "Round each operation to a pair, in the source's order">,
    Option<"vectors", "vectors", "bool", "true",
           "Reduce a tile's terms with vector operations">];
  let dependentDialects = [
    "csl::CslDialect", "mlir::arith::ArithDialect", "mlir::math::MathDialect",
    "mlir::memref::MemRefDialect", "mlir::scf::SCFDialect"];
}
