include "lowering/model/ChipOption.td"

class VectorisationPass<string name> : Pass<name, "mlir::func::FuncOp"> {
  let dependentDialects = ["csl::CslDialect", "mlir::affine::AffineDialect",
    "mlir::arith::ArithDialect", "mlir::linalg::LinalgDialect",
    "mlir::math::MathDialect", "mlir::memref::MemRefDialect",
    "mlir::scf::SCFDialect"];
}

defvar strict =
    Option<"strict", "strict", "bool", "false", "Neither fuse nor reorder">;

def LoopsToLinalgPass : VectorisationPass<"csl-loops-to-linalg"> {
  let summary = "Writes the loops over a tile as linalg.generic ops on views";
  let description = [{
    Expects a distributed function. A nest of parallel loops becomes the
    dimensions of one op for each run of statements in it. What the nest reduces
    is an output of rank 0, and a loop that only combines terms into one array
    is a reduction dimension. Any other loop or branch that all iterations take
    together stays, around the ops, and values cross it in temporaries. A nest
    whose temporaries would not fit is raised a part at a time.

    Each nest is raised from the loop that gives the least modelled time.
    Without `optimise`, that is the outermost which needs no temporary, and
    float reductions keep their order.

    No op runs with an empty dimension. `csl.room` gives the bytes that an op's
    own code and temporaries may take. Refuses nothing.
  }];
  let options = [chip, strict,
    Option<"optimise", "optimise", "bool", "true", "Choose by modelled time">];
}

def RaiseContractionsPass : VectorisationPass<"csl-raise-contractions"> {
  let summary = "Names sums of products: linalg.matmul, matvec and dot";
  let description = [{
    Expects the output of `csl-loops-to-linalg`. An op that only adds products
    of two operands to its output becomes a `linalg.dot`, `matvec` or `matmul`,
    whatever the order of its loops and the strides of its operands. One with
    further dimensions becomes a `linalg.contract`. Refuses nothing.
  }];
}

def LowerContractionsPass : VectorisationPass<"csl-lower-contractions"> {
  let summary = "Writes each contraction as a loop over smaller ones";
  let description = [{
    Expects linalg ops on views. A step turns one dimension of a contraction
    into a loop. A loop over the rows of a `linalg.matmul` holds a
    `linalg.matvec`, and one over the rows of that a `linalg.dot`. Where the
    model finds it quicker, the loop is over the terms of the sum, and holds an
    elementwise multiply-add. Terms are added in their order. Other ops that
    reduce along only some dimensions take the same steps. Refuses nothing.
  }];
  let options = [chip, strict,
    Option<"dimensions", "dimensions", "unsigned", "1",
           "Stop at contractions of this many dimensions">];
}

def TileStripsPass : VectorisationPass<"csl-tile-strips"> {
  let summary = "Tiles linalg ops until DSDs describe them and their temporaries fit";
  let description = [{
    Expects linalg ops on views. Of an op's dimensions, those that give the
    least modelled time remain, and the others become loops. If its temporaries
    would not fit, linalg's tiling then cuts the first into nearly equal strips.
    An op that is quickest as a scalar loop stays whole, and is marked
    `csl.by_lane`. Strips work on subviews. Refuses nothing.
  }];
  let options = [chip, strict];
}

def ComposeViewsPass : VectorisationPass<"csl-compose-views"> {
  let summary = "Makes a view of a view one view, and accesses address the buffer";
  let description = [{
    Expects views with constant strides. Afterwards every view is a
    `memref.reinterpret_cast` of a buffer, and a load or a store that went
    through a view indexes the whole buffer as one row. Refuses nothing.
  }];
}

def VectorisePass : VectorisationPass<"csl-vectorise"> {
  let summary = "Splits linalg ops into ops that are one DSD operation each";
  let description = [{
    Expects the output of `csl-tile-strips`, with its views composed. Results
    are built in place where nothing else needs what is there. What no DSD
    operation computes becomes an op of its own, marked `csl.by_lane`. Loops
    around short vectors are unrolled while there is room. Refuses nothing.
  }];
  let options = [chip, strict];
}

def LinalgToLoopsPass : VectorisationPass<"csl-linalg-to-loops"> {
  let summary = "Writes every linalg op that is left as scalar loops";
  let description = [{
    The general path: `-O0` comes here straight from `csl-raise-contractions`.
    Afterwards there is no linalg op. Refuses one on tensors.
  }];
}
