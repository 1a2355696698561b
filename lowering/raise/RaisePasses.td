include "mlir/Pass/PassBase.td"

def HoistIndicesPass : Pass<"stencil-hoist-indices", "mlir::func::FuncOp"> {
  let summary = "Moves integers and buffers out of the loops they ignore";
  let description = [{
    Expects normalised IR. Afterwards a position that is the same for a whole
    loop nest, even one read from a table, is defined outside it. An access to
    a buffer that is chosen point by point becomes a branch between two
    accesses. Refuses nothing.
  }];
  let dependentDialects = ["mlir::scf::SCFDialect"];
}

def GhostLinesPass : Pass<"stencil-ghost-lines", "mlir::func::FuncOp"> {
  let summary = "Replaces wrapped, clamped and mirrored indices by ghost lines";
  let description = [{
    Expects normalised IR. Where a load's index is its counter plus a constant
    except past the ends of the axis, the array grows by up to 8 lines at each
    end, loops before the nest fill them, and the index becomes a plain offset.
    Arguments get `stencil.ghosts`. Leaves alone a load whose elements the nest
    itself changes. Refuses nothing.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect", "mlir::scf::SCFDialect"];
}

def TrimPaddingPass : Pass<"stencil-trim-padding", "mlir::func::FuncOp"> {
  let summary = "Ends an axis where its indices wrap round, not where its padding does";
  let description = [{
    Expects normalised IR. In `a[i][(j + 1) % 100]` on rows of 104 elements, the
    last four are left off the device if nothing touches them. The wrap is then
    at the end of the axis, where the next two passes look for it. Refuses
    nothing.
  }];
}

def SplitWrappedStoresPass
    : Pass<"stencil-split-wrapped-stores", "mlir::func::FuncOp"> {
  let summary = "Splits a store at a wrapped index into its interior and edges";
  let description = [{
    Expects normalised IR. A store whose index is its counter plus a constant
    except past the ends of the axis becomes guarded stores: one at that offset,
    and one at a constant index for each edge line. In an update such as `+=`,
    each of them loads the old value for itself. Refuses nothing.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect", "mlir::scf::SCFDialect"];
}

def SplitWorkArraysPass
    : Pass<"stencil-split-work-arrays", "mlir::func::FuncOp"> {
  let summary = "Gives a nest its own copy of a work array that it uses crosswise";
  let description = [{
    Expects normalised IR. A solver in alternating directions fills one work
    array along the rows, and then along the columns. A nest that lays such an
    array differently from the last nest to use it gets an array of its own, if
    it reads only what it has written and the next nest overwrites that. Neither
    nest then needs a transpose. Of a line, the part that is not overwritten is
    copied back. Refuses nothing.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::memref::MemRefDialect", "mlir::scf::SCFDialect"];
}

def RaisePass : Pass<"stencil-raise", "mlir::func::FuncOp"> {
  let summary = "Chooses the distributed axes and the tile, and forms sweeps";
  let description = [{
    Expects normalised IR after CSE. Raises a copy of the kernel for each choice
    of one or two axes, and keeps the one with the least modelled time that fits
    the fabric and a PE's memory. Reduced scalars are left in slots.

    Refuses a dependence that no pipeline can serve along any axis, an index
    that data may send anywhere, a radius past the limit, and a grid or a tile
    that does not fit.
  }];
  let options = [
    Option<"wse2", "wse2", "bool", "false", "Model the WSE-2, not the WSE-3">,
    ListOption<"fabric", "fabric", "int64_t", "The most PEs along x and y">,
    ListOption<"distribute", "distribute", "int64_t", "The axes along x and y">,
    ListOption<"tile", "tile", "int64_t", "The points on a PE along x and y">,
    Option<"strictFloats", "strict-floats", "bool", "false",
           "Model sums that keep the source's order">,
    Option<"optimise", "optimise", "bool", "true",
           "Model the fast paths as well as the general one">];
  let dependentDialects = ["mlir::arith::ArithDialect", "mlir::math::MathDialect",
                           "mlir::memref::MemRefDialect", "mlir::scf::SCFDialect",
                           "stencil::StencilDialect"];
}

def TidySweepsPass : Pass<"stencil-tidy-sweeps", "mlir::func::FuncOp"> {
  let summary = "Folds what raising has left, without disturbing reductions";
  let description = [{
    Expects the output of `stencil-raise`. Folds constants and decided branches,
    drops dead code, and makes each array that control code declares a
    `memref.alloc` at the top of the function. Refuses nothing.
  }];
}

def MarkListsPass : Pass<"stencil-mark-lists", "mlir::func::FuncOp"> {
  let summary = "Marks the loops that visit lists of sources or receivers";
  let description = [{
    Expects the normalised stage. Such a loop reads the places of its points from
    arrays, and touches a few cells of a field at each. It gets `stencil.list`, so
    that neither it nor a loop in it is laid along the grid. Refuses nothing.
  }];
}

def MergeStepAxesPass : Pass<"stencil-merge-step-axes", "mlir::func::FuncOp"> {
  let summary = "Gives one axis of levels to a long series that is kept for each shot";
  let description = [{
    Expects marked lists. Where only control code moves the first two indices of an
    array, as in `observed[shot][t][r]`, they become one, so that the array can be
    streamed as a history. Refuses nothing.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect"];
}

def MarkWriteOnlyPass : Pass<"stencil-mark-write-only", "mlir::func::FuncOp"> {
  let summary = "Marks the arrays that the host need not send";
  let description = [{
    Expects a function at the stencil stage. Gives `stencil.write_only` to just
    those array arguments that are stored to and used in no other way. Refuses
    nothing.
  }];
}
