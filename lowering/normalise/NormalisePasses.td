include "mlir/Pass/PassBase.td"

class NormalisePass<string name, string anchor = "mlir::func::FuncOp">
    : Pass<name, anchor> {
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::math::MathDialect",
                           "mlir::memref::MemRefDialect",
                           "mlir::scf::SCFDialect", "mlir::ub::UBDialect",
                           "stencil::StencilDialect"];
}

def PromoteSlots : NormalisePass<"stencil-mem2reg"> {
  let summary = "Turns slots into values, through regions and across blocks";
  let description = [{
    Promotes each slot whose uses can all be removed. A value passes through the
    regions of a `PromotableRegionOpInterface`, and between blocks at the
    iterated dominance frontier of the stores. A read of a slot that was never
    written gives `ub.poison`. No unused op, argument or result is left.
  }];
}

def CheckLimits : NormalisePass<"stencil-check-limits"> {
  let summary = "Refuses a kernel that would take long to find too large";
  let description = [{
    Expects propagated constants, and counts nothing that they rule out. Changes
    nothing.
  }];
  let options = [
    Option<"mostDepth", "most-depth", "int64_t", "256",
           "The deepest that branches may nest">,
    Option<"mostFloatOps", "most-float-ops", "int64_t", "30000",
           "The most operations on floats">];
}

def Simplify : NormalisePass<"stencil-simplify"> {
  let summary = "Folds and cleans up, keeping the order of float arithmetic";
  let description = [{
    Canonicalises, removes common subexpressions and dead cycles of carried
    values, reads constant tables, and turns integer branches with no effects
    into selects, minima and maxima.
  }];
}

def NumberBuffers : NormalisePass<"stencil-number-buffers"> {
  let summary = "Compares pointers by a number that travels with each buffer";
  let description = [{
    Expects no slots. Removes every `memref.extract_aligned_pointer_as_index`,
    whose results must only be tested for equality.
  }];
}

def NarrowFloats : NormalisePass<"stencil-narrow-floats", "mlir::ModuleOp"> {
  let summary = "Shares out the doubles: to the host, to f32, or left exact";
  let description = [{
    Expects flat arrays. A double that does not change becomes an argument with
    a formula. One that need not be exact becomes an `f32`; `docs/numbers.md`
    has the rules. Refuses a shared array of double without `demote-double` or
    `emulate-double`, and a constant that the arithmetic cannot hold.
  }];
  let options = [
    Option<"demoteDouble", "demote-double", "bool", "false",
           "Narrow shared arrays too">,
    Option<"emulateDouble", "emulate-double", "bool", "false",
           "Narrow nothing, and mark the kernel `stencil.pairs`">,
    Option<"strictFloats", "strict", "bool", "false",
           "Keep every double exact that can be">];
}

def CountLoops : NormalisePass<"stencil-count-loops"> {
  let summary = "Gives each counted loop one counter, and the others formulae";
  let description = [{
    Expects no slots. An `scf.while` that counts becomes an `scf.for`. Integers
    that step or rotate, and their final values, become functions of the
    counter. Every step is a constant, and a loop over a window of constant
    width starts at zero.
  }];
}

def CheckSizes : NormalisePass<"stencil-check-sizes"> {
  let summary = "Refuses a size or a stride that is not fixed";
  let description = [{
    Expects counted loops. Changes nothing.
  }];
}

def MergeTiles : NormalisePass<"stencil-merge-tiles"> {
  let summary = "Undoes cache blocking";
  let description = [{
    Expects counted loops. Removes a loop over tiles, and makes each loop along
    a tile run along them all, if that reverses no dependence. Scratch that each
    tile fills for itself grows to cover the grid. A float sum is reordered only
    without `strict`.
  }];
  let options = [
    Option<"strictFloats", "strict", "bool", "false",
           "Keep the order of float sums">];
}

def ExposeRows : NormalisePass<"stencil-expose-rows"> {
  let summary = "Gives rows a counter of their own";
  let description = [{
    Expects counted loops with merged tiles. Splits a loop that takes its counter
    apart with `/` and `%`, and gives a step of 1 to a loop that steps from row
    to row of a flat array.
  }];
}

def CountWindows : NormalisePass<"stencil-count-windows"> {
  let summary = "Gives constant bounds to the loops round a point of a list";
  let description = [{
    Expects counted loops. A loop whose bounds come from the point, as when a
    window is cut off at an edge, gets the most turns that it can take, and a guard.
    That number follows from its bounds, or from a declared array of weights.
    Refuses nothing.
  }];
}

def Unroll : NormalisePass<"stencil-unroll"> {
  let summary = "Unrolls loops that form offsets or index constant tables";
  let description = [{
    Expects counted loops with merged tiles. Local arrays that are left with
    constant indices become values. Refuses a kernel that grows past the limit.
  }];
  let options = [
    Option<"mostOps", "most-ops", "int64_t", "100000",
           "The most ops that unrolling may add">];
}

def FollowData : NormalisePass<"stencil-follow-data"> {
  let summary = "Shows the bounds of the indices that come from data";
  let description = [{
    An element that feeds an address is loaded once, so that a test of it bounds
    the index. An integer that is converted from a clamped float is clamped too.
  }];
}

def UnifyEdges : NormalisePass<"stencil-unify-edges"> {
  let summary = "Gives one form to every wrap, clamp and mirror";
  let description = [{
    Expects unrolled offsets. Computes the part of an index that follows one
    counter for each value of that counter. If it is straight but for up to 8
    lines at each end, it becomes a remainder, or is made of minima and maxima.
  }];
}

def SplitSelects : NormalisePass<"stencil-split-selects"> {
  let summary = "Turns a choice of address into a choice of access";
  let description = [{
    An access whose buffer or index is selected differently at different points
    of the grid becomes an `scf.if` with an access on each side.
  }];
}

def SplitBuffers : NormalisePass<"stencil-split-buffers"> {
  let summary = "Makes an array of each level or plane in one buffer";
  let description = [{
    Expects flat buffers and unrolled loops over levels. If the accesses to a
    buffer fall into separate ranges with rows of different lengths, each range
    becomes an array. So does each row of a table of pointers that no loop runs
    over. That of an argument is a further argument, with
    `stencil.part`. Refuses nothing.
  }];
}

def RecoverAxes : NormalisePass<"stencil-recover-axes"> {
  let summary = "Gives flat buffers their axes, and checks every index";
  let description = [{
    Expects fixed sizes. Every array gets a static shape, every array argument
    gets `stencil.host`, and a loop across several axes is split. An index that
    depends on control values or on data is checked by `stencil.require` and
    clamped. Refuses an index that is out of bounds, or whose array has no known
    extent.
  }];
}

def ForwardStores : NormalisePass<"stencil-forward-stores"> {
  let summary = "Replaces a load by the value just stored to that element";
  let description = [{
    Expects recovered axes. Works within one iteration of each loop. Also drops
    a store that its block overwrites before anything can read it, and leaves
    one store after a long chain of branches that store to one element.
  }];
}

def NarrowIntegers : NormalisePass<"stencil-narrow-integers"> {
  let summary = "Computes in 32 bits what the source computes in 64";
  let description = [{
    Leaves no integer type wider than `i32`. A value whose upper half matters
    must fit, by proof or by `stencil.require`. Refuses 64-bit arrays that are written,
    data that may not fit, and a constant `index` that does not.
  }];
}

def CheckCounts : NormalisePass<"stencil-check-counts"> {
  let summary = "Checks that the count of each loop fits 32 bits";
  let description = [{
    Expects narrowed integers. An `index` is exact in the IR and has 32 bits on
    the device. Where a loop's bound, or a counter's value, rests on a sum or a
    product that may not fit, a `stencil.require` fails just when it does not.
  }];
}

def PlaceChecks : NormalisePass<"stencil-place-checks"> {
  let summary = "Takes every check out of the grid's loops";
  let description = [{
    A `stencil.require` in a grid nest is dropped if it can be proved, and moves
    before the nest if it is the same at every point. Any other sets a flag that
    the nest carries, which is checked after it. Refuses nothing.
  }];
}

def CheckHostStatements : NormalisePass<"stencil-check-host-statements"> {
  let summary = "Refuses a host statement in a nest that computes grid values";
  let description = [{
    A loop that holds a `stencil.host` is control code, and runs one turn at a
    time. This refuses one that would otherwise store along an axis of the grid,
    unless it is a short list or fills one level of a history in each turn. It
    also refuses a statement that touches an array which the host does not have.
  }];
}

def ExpandReductions : NormalisePass<"stencil-expand-reductions"> {
  let summary = "Rewrites products, and the position of an extremum";
  let description = [{
    Expects recovered axes. The nest stores each point's factor or key. A product
    becomes a recurrence along each axis. A search becomes the extremum of the
    keys, and then that of the numbers of the points that have it.
  }];
  let options = [
    Option<"strictFloats", "strict", "bool", "false",
           "Remark on a float product, which is reordered">];
}

def DefineValues : NormalisePass<"stencil-define-values"> {
  let summary = "Gives a value to what the source never initialised";
  let description = [{
    Replaces `ub.poison` by zero, or by one of the buffers that it can meet.
  }];
}
