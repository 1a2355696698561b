include "mlir/Pass/PassBase.td"

def AdoptModule : Pass<"adopt-module", "mlir::ModuleOp"> {
  let summary = "Makes a kernel of another front end's module";
  let description = [{
    Expects one function with a body, in xDSL's stencil dialect.

    Drops calls of `timer_start` and `timer_end`, with a remark, and the pointer
    that receives their result. Gives each field the bounds that a cast states,
    names the arguments and results, and writes `math.fpowi` with a constant
    exponent as products.

    Refuses any other call, an op that no later pass reads, a field without
    bounds or whose elements are not scalars, and a temp that passes through
    control flow.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect"];
}

def BufferizeTemps : Pass<"bufferize-temps", "mlir::func::FuncOp"> {
  let summary = "Gives every temp a field to live in";
  let description = [{
    Expects a function that `adopt-module` accepts.

    Leaves only `stencil.alloc` and the `outs` form of `stencil.apply`. No point
    of an apply reads what another point writes. An apply covers the points
    that its uses need, and writes straight to the field that it is stored in
    unless that could be seen. A loaded field is copied only if it may change
    while its temp is in use.

    Refuses an access outside its field.
  }];
}

def ApplyToLoops : Pass<"apply-to-loops", "mlir::func::FuncOp"> {
  let summary = "Writes each apply as a loop nest over flat buffers";
  let description = [{
    Expects what `bufferize-temps` leaves, and gives the imported stage: the
    first point of a field is element 0 of its buffer, and its last axis is the
    fastest.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::memref::MemRefDialect",
                           "mlir::scf::SCFDialect"];
}

def SweepsToApplies : Pass<"sweeps-to-applies", "mlir::func::FuncOp"> {
  let summary = "Writes a kernel of pointwise sweeps in xDSL's dialect";
  let description = [{
    Expects the stencil stage. A sweep is pointwise if it stores to every point
    of a box, reads at constant offsets and reduces nothing. If all are, each
    becomes loads, an apply and stores, distributed arrays become fields, and
    the mapping is dropped. Otherwise nothing changes, and a remark says why.
  }];
}
