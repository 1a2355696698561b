include "dialects/stencil/StencilBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Stencil_GridAttr : AttrDef<Stencil_Dialect, "Grid"> {
  let mnemonic = "grid";
  let summary = "How an array lies on the grid";
  let description = [{
    The memory space of an array. Along grid dimension `d` (0 is x, 1 is y),
    the element with index `i` on axis `axes[d]` lies at coordinate
    `i + origin[d]`. An axis of -1 means that every PE along `d` has a copy. An
    array with no memory space is copied along both dimensions.
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$axes,
                        ArrayRefParameter<"int64_t">:$origin);
  let assemblyFormat = "`<` `axes` `[` $axes `]` `origin` `[` $origin `]` `>`";
  let genVerifyDecl = 1;
}

def Stencil_Combiner : I32EnumAttr<"Combiner", "how a reduction combines", [
    I32EnumAttrCase<"Add", 0, "add">,
    I32EnumAttrCase<"MinSigned", 1, "minsi">,
    I32EnumAttrCase<"MaxSigned", 2, "maxsi">,
    I32EnumAttrCase<"MinUnsigned", 3, "minui">,
    I32EnumAttrCase<"MaxUnsigned", 4, "maxui">,
    I32EnumAttrCase<"MinFloat", 5, "minnumf">,
    I32EnumAttrCase<"MaxFloat", 6, "maxnumf">,
    I32EnumAttrCase<"Or", 7, "or">,
    I32EnumAttrCase<"And", 8, "and">]> {
  let cppNamespace = "::stencil";
  let genSpecializedAttr = 0;
}
def Stencil_CombinerAttr
    : EnumAttr<Stencil_Dialect, Stencil_Combiner, "combiner"> {
  let assemblyFormat = "`<` $value `>`";
}

def Stencil_SweepOp : Stencil_Op<"sweep", [RecursiveMemoryEffects,
    SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "Runs its body at every point of a box of the grid";
  let description = [{
    The body takes the x and y coordinates, then one accumulator for each
    result. A point writes only elements that lie at its own coordinates.
    Conditions in the body narrow the box to faces, parities and other integer
    sets.

    Without `stencil.order`, no point touches an element that another writes.
    With `stencil.order = array<i64: outer, stepX, stepY>`, the points run as in
    two nested loops, of which that along dimension `outer` is outside. A step
    is 1 or -1, or 0 if the order along that dimension does not matter. Only a
    load with `stencil.fresh` may see what an earlier point has stored.

    With `stencil.scale`, the coordinates count the points of a coarser level.

    Along a dimension whose range is written `*`, every PE runs the body once,
    and that coordinate must not be used.

    Each result combines its initial value with the contributions of all
    points, in no stated order. The body may only combine its accumulator with
    a contribution, and pass it on.

    ```mlir
    %sum = stencil.sweep (%x = 1 to 8, %y = 1 to 10) reduce(add %s = %zero : f32) {
      %v = memref.load %a[%x, %y] : memref<9x11xf32, #grid>
      %next = arith.addf %s, %v : f32
      stencil.yield %next : f32
    }
    ```
  }];
  let arguments = (ins Variadic<AnyTypeOf<[F32, F64, I32]>>:$inits,
                       DenseI64ArrayAttr:$lower, DenseI64ArrayAttr:$upper,
                       TypedArrayAttrBase<Stencil_CombinerAttr,
                                          "combiners">:$combiners);
  let results = (outs Variadic<AnyTypeOf<[F32, F64, I32]>>:$results);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "llvm::ArrayRef<int64_t>":$lower,
                                 "llvm::ArrayRef<int64_t>":$upper,
                                 CArg<"mlir::ValueRange", "{}">:$inits,
                                 CArg<"llvm::ArrayRef<Combiner>", "{}">:$combiners)>];
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    /// Both bounds of a dimension along which every PE runs the body.
    static constexpr int64_t kEverywhere = -1;
    bool isEverywhere(unsigned dim) { return getLower()[dim] == kEverywhere; }
    mlir::BlockArgument getCoordinate(unsigned dim) {
      return getBody()->getArgument(dim);
    }
    mlir::Block::BlockArgListType getAccumulators() {
      return getBody()->getArguments().drop_front(2);
    }
    Combiner getCombiner(unsigned index) {
      return mlir::cast<CombinerAttr>(getCombiners()[index]).getValue();
    }
  }];
}

def Stencil_YieldOp
    : Stencil_Op<"yield", [Pure, Terminator, HasParent<"SweepOp">]> {
  let summary = "Ends a sweep's body with the new accumulators";
  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{ build($_builder, $_state, mlir::ValueRange()); }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Stencil_ReduceOp : Stencil_Op<"reduce", [
    TypesMatchWith<"the value has the array's element type", "memref", "value",
                   "mlir::cast<mlir::MemRefType>($_self).getElementType()">]> {
  let summary = "Combines a value into an element, in no stated order";
  let description = [{
    One contribution to a reduction. Unlike a load and a store, contributions
    with one combiner may run in any order, so each is a statement that can move
    to the point that holds its data. Forming sweeps turns them into the
    accumulators of a `stencil.sweep`.

    The array has a copy on every PE. With `keeps_nan`, a float minimum or
    maximum leaves an element that is a NaN as it is.

    ```mlir
    stencil.reduce <maxnumf> %v into %peak[%k] keeps_nan : memref<12xf32>
    ```
  }];
  let arguments = (ins AnyTypeOf<[F32, F64, I32]>:$value,
                       Arg<AnyMemRef, "", [MemRead, MemWrite]>:$memref,
                       Variadic<Index>:$indices, Stencil_CombinerAttr:$combiner,
                       UnitAttr:$keeps_nan);
  let assemblyFormat = [{
    $combiner $value `into` $memref `[` $indices `]` (`keeps_nan` $keeps_nan^)?
    attr-dict `:` type($memref)
  }];
  let hasVerifier = 1;
}

def Stencil_LoadOwnedOp : Stencil_Op<"load_owned", [
    TypesMatchWith<"the result has the array's element type", "memref", "result",
                   "mlir::cast<mlir::MemRefType>($_self).getElementType()">]> {
  let summary = "Reads a cell on the PE that holds it, and gives 0 on any other";
  let description = [{
    Stands in a loop with `stencil.list`, where each PE serves the points of a
    list that touch its own cells. With `surely`, only the PE that holds the cell
    runs the op.
  }];
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$memref,
                       Variadic<Index>:$indices, UnitAttr:$surely);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $memref `[` $indices `]` (`surely` $surely^)? attr-dict `:` type($memref)
  }];
}

def Stencil_StoreOwnedOp : Stencil_Op<"store_owned", [
    TypesMatchWith<"the value has the array's element type", "memref", "value",
                   "mlir::cast<mlir::MemRefType>($_self).getElementType()">]> {
  let summary = "Writes a cell on the PE that holds it, and nothing on any other";
  let arguments = (ins AnyType:$value, Arg<AnyMemRef, "", [MemWrite]>:$memref,
                       Variadic<Index>:$indices, UnitAttr:$surely);
  let assemblyFormat = [{
    $value `,` $memref `[` $indices `]` (`surely` $surely^)? attr-dict `:`
    type($memref)
  }];
}

def Stencil_MeetOp : Stencil_Op<"meet", [NoMemoryEffect, AllTypesMatch<["part", "result"]>]> {
  let summary = "The sum of a value over the PEs that serve a point";
  let description = [{
    Stands in a loop with `stencil.list`, and in no loop inside that. Its operand
    depends on nothing that the loop stores, and on no other such sum.
  }];
  let arguments = (ins AnyTypeOf<[F32, F64]>:$part);
  let results = (outs AnyTypeOf<[F32, F64]>:$result);
  let assemblyFormat = "$part attr-dict `:` type($part)";
}

def Stencil_JoinOp : Stencil_Op<"join", [Pure]> {
  let summary = "The double that a pair of floats stands for";
  let description = [{
    Gives `high + low`, where `high` is the float nearest to that sum. What is
    computed from it at a point needs only the precision of a pair.
  }];
  let arguments = (ins F32:$high, F32:$low);
  let results = (outs F64:$result);
  let assemblyFormat = "$high `,` $low attr-dict";
}

def Stencil_SplitOp : Stencil_Op<"split", [Pure]> {
  let summary = "The pair of floats that stands for a double";
  let arguments = (ins F64:$value);
  let results = (outs F32:$high, F32:$low);
  let assemblyFormat = "$value attr-dict";
}

def Stencil_SubscriptOp : Stencil_Op<"subscript", [Pure]> {
  let summary = "An index into an array whose extent the source declares";
  let description = [{
    Gives `index`. An access whose address uses the result is in bounds only if
    `0 <= index < extent`, even where the flat address stays inside the buffer.
  }];
  let arguments = (ins Index:$index, Index:$extent);
  let results = (outs Index:$result);
  let assemblyFormat = "$index `of` $extent attr-dict";
}

def Stencil_RequireOp : Stencil_Op<"require"> {
  let summary = "Fails the launch unless a condition holds";
  let description = [{
    Checks, in control code, what could not be proved. The kernel runs on, so
    what follows must be harmless even when the check fails; the host then
    reports `message` and leaves the user's data untouched.
  }];
  let arguments = (ins I1:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict";
  let hasCanonicalizeMethod = 1;
}

def Stencil_HostOp : Stencil_Op<"host", [AttrSizedOperandSegments,
    MemoryEffects<[MemWrite]>]> {
  let summary = "Has the host run one of the program's statements";
  let description = [{
    Stands in control code. The host gets `values`, runs the statement with that
    number, and gives the results. A memref among the values only says which
    array a pointer is on. `value_types` and `reply_types` are their types on
    the host, as in `stencil.host_type`.

    The statement may read the arrays in `reads` and `writes`, and store to the
    latter. It names the elements when it runs; `elements` is an estimate of
    their number, without which it is taken to touch them all. It may also leave
    the region, so every argument must then hold what the source says.

    A `logged` statement has no effect but its output. It may run later, though
    in order with the others.

    ```mlir
    stencil.host 0 logged (%step : i32) {reply_types = [], value_types = ["i32"]}
    %n = stencil.host 1 () writes(%u : memref<70xf32>) -> i32
        {reply_types = ["i32"], value_types = []}
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative]>:$statement,
                       Variadic<AnyTypeOf<[AnySignlessIntegerOrIndex, F16, F32,
                                           F64, AnyMemRef]>>:$values,
                       Arg<Variadic<AnyMemRef>, "", [MemRead]>:$reads,
                       Arg<Variadic<AnyMemRef>, "", [MemRead, MemWrite]>:$writes,
                       StrArrayAttr:$value_types, StrArrayAttr:$reply_types,
                       UnitAttr:$logged, OptionalAttr<I64Attr>:$elements);
  let results = (outs Variadic<AnyTypeOf<[AnySignlessIntegerOrIndex, F16, F32,
                                          F64]>>:$replies);
  let assemblyFormat = [{
    $statement (`logged` $logged^)? ` ` `(` ($values^ `:` type($values))? `)`
    (`reads` `(` $reads^ `:` type($reads) `)`)?
    (`writes` `(` $writes^ `:` type($writes) `)`)?
    (`->` type($replies)^)? attr-dict
  }];
  let hasVerifier = 1;
}
