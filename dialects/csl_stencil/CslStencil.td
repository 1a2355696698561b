include "dialects/stencil/StencilBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def CslStencil_Dialect : Dialect {
  let name = "csl_stencil";
  let cppNamespace = "::csl_stencil";
  let summary = "One PE's share of a stencil, and what it exchanges";
  let description = [{
    Every PE runs the same function on its own tiles. The ops that move data are
    collective: all PEs reach each of them, in the same order.
  }];
  let dependentDialects = ["::stencil::StencilDialect"];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
}

class CslStencil_Attr<string name, string spelling>
    : AttrDef<CslStencil_Dialect, name> {
  let mnemonic = spelling;
}
class CslStencil_Op<string mnemonic, list<Trait> traits = []>
    : Op<CslStencil_Dialect, mnemonic, traits>;

def CslStencil_TileAttr : CslStencil_Attr<"Tile", "tile"> {
  let summary = "The part of an array that a PE holds";
  let description = [{
    The memory space of a tile. `shape` is that of the whole array. Along grid
    dimension `d` the PE owns `size[d]` points of the axis that `grid` names,
    and they follow `before[d]` points of halo.
  }];
  let parameters = (ins "::stencil::GridAttr":$grid,
                        ArrayRefParameter<"int64_t">:$shape,
                        ArrayRefParameter<"int64_t">:$size,
                        ArrayRefParameter<"int64_t">:$before);
  let assemblyFormat = [{
    `<` $grid `shape` `[` $shape `]` `size` `[` $size `]`
    `before` `[` $before `]` `>`
  }];
  let genVerifyDecl = 1;
}

def CslStencil_ExchangeAttr : CslStencil_Attr<"Exchange", "exchange"> {
  let summary = "The offset of a neighbour whose data is wanted";
  let parameters = (ins ArrayRefParameter<"int64_t">:$neighbour);
  let assemblyFormat = "`<` `to` ` ` `[` $neighbour `]` `>`";
  let genVerifyDecl = 1;
}
def CslStencil_Swaps
    : TypedArrayAttrBase<CslStencil_ExchangeAttr, "neighbours">;

def CslStencil_CoeffAttr : CslStencil_Attr<"Coeff", "coeff"> {
  let summary = "The factor by which a neighbour's data is scaled";
  let parameters = (ins "::stencil::IndexAttr":$offset,
                        "::mlir::FloatAttr":$coeff);
  let assemblyFormat = "`<` qualified($offset) `,` $coeff `>`";
  let genVerifyDecl = 1;
}

def CslStencil_Combiners : TypedArrayAttrBase<
    Attr<CPred<"::llvm::isa<::stencil::CombinerAttr>($_self)">>, "combiners">;

def CslStencil_Dim : ConfinedAttr<I64Attr, [IntMinValue<0>, IntMaxValue<1>]>;

def CslStencil_PositionOp : CslStencil_Op<"position", [Pure]> {
  let summary = "This PE's column (0) or row (1)";
  let arguments = (ins CslStencil_Dim:$dim);
  let results = (outs Index:$result);
  let assemblyFormat = "$dim attr-dict";
}

def CslStencil_ClipOp : CslStencil_Op<"clip", [Pure]> {
  let summary = "How many of this PE's points lie before a coordinate";
  let description = [{
    A value from 0 to `tile`, which is known when the PE's code is compiled.
    A sweep from `a` to `b` runs over the tile from `clip a` to `clip b`.
  }];
  let arguments = (ins CslStencil_Dim:$dim, I64Attr:$coordinate,
                       ConfinedAttr<I64Attr, [IntPositive]>:$tile);
  let results = (outs Index:$result);
  let assemblyFormat = "$coordinate `along` $dim `tile` $tile attr-dict";
}

def CslStencil_TransferOp : CslStencil_Op<"transfer", [AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Gives each PE a view as another PE has it";
  let description = [{
    The elements of `from` go to `into`, or to a new buffer, on the PEs that
    `route` names. A PE that has no source is left with undefined values.

    | Route | `by` | The source of a PE |
    |---|---|---|
    | `shift` | x, y | The adjacent PE at that offset. With only `from` a PE just sends, and with only `into` it just receives. |
    | `halo` | The depths before and after, in x and then y | The PEs around it. `from` is a view of a tile, whole along the distributed axes, and its own halo is filled; with `corners`, the diagonal parts too. |
    | `broadcast` | dim, first, last | The PE at `owner`, for the PEs from first to last |
    | `spread` | dim, step | The last multiple of the pitch up to it, for the PEs at multiples of step |
    | `spread_back` | dim, step | The first station from it on, for the same PEs |
    | `slide` | dim, offset, first, last | The station at that offset, for the stations from first to last. An offset of 0 makes a local copy. |
    | `mirror` | dim, sum | The station whose number and its own add up to sum |
    | `transpose` | first, last, width, height | Point (y, x) for point (x, y), both from first to last. A station has width by height points, each an equal part of `from`. That has y outermost, and `into` has x. |

    A coarse level lies on *stations*: the PEs at multiples of `pitch`, and the
    last PE. Shifts and halos then go from station to station. In a function
    with `stencil.fold`, dimension 0 is the line that winds through all PEs.

    ```mlir
    csl_stencil.transfer "halo" [1, 1, 0, 0] from %tile : !tile
    %line = csl_stencil.transfer "broadcast" [1, 0, 3] owner %y
        from %column : memref<8xf32> -> memref<8xf32>
    ```
  }];
  let arguments = (ins Optional<AnyMemRef>:$from, Optional<AnyMemRef>:$into,
                       Optional<Index>:$owner, StrAttr:$route,
                       DenseI64ArrayAttr:$by,
                       OptionalAttr<DenseI64ArrayAttr>:$pitch,
                       UnitAttr:$corners);
  let results = (outs Optional<AnyStaticShapeMemRef>:$copy);
  let assemblyFormat = [{
    $route $by (`pitch` $pitch^)? (`corners` $corners^)? (`owner` $owner^)?
    (`from` $from^ `:` type($from))? (`into` $into^ `:` type($into))?
    (`->` type($copy)^)? attr-dict
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    enum class Route { Shift, Halo, Broadcast, Spread, SpreadBack, Slide, Mirror, Transpose };
    Route getKind();
    std::array<int64_t, 2> getPitches();

    /// `from`, `into` and `copy` may each be null.
    static TransferOp createAlong(mlir::OpBuilder &builder, mlir::Location loc,
                                  Route route, llvm::ArrayRef<int64_t> by,
                                  mlir::Value from, mlir::Value into,
                                  mlir::Type copy,
                                  std::array<int64_t, 2> pitch = {1, 1});
    static TransferOp createShift(mlir::OpBuilder &builder, mlir::Location loc,
                                  std::array<int64_t, 2> source,
                                  mlir::Value from, mlir::Value into,
                                  std::array<int64_t, 2> pitch = {1, 1});
  }];
}

def CslStencil_PrefetchOp : CslStencil_Op<"prefetch"> {
  let summary = "Copies the columns of some neighbours into a new buffer";
  let description = [{
    Row `i` of the result is `input` as neighbour `swaps[i]` has it. A distant
    neighbour's data is relayed along x and then y, so every PE on its way must
    stand earlier in `swaps`. With `stencil.pitch`, the neighbours are stations
    of that pitch. With `stencil.even_receivers`, only the stations whose numbers
    are even along x and y get their rows, and no neighbour is further than 1.
  }];
  let arguments = (ins Arg<AnyType, "", [MemRead]>:$input,
                       CslStencil_Swaps:$swaps, OptionalAttr<AnyAttr>:$topo,
                       OptionalAttr<I64Attr>:$num_chunks);
  let results = (outs Res<AnyShaped, "", [MemAlloc, MemWrite]>:$result);
  let hasVerifier = 1;
}

def CslStencil_AllReduceOp : CslStencil_Op<"all_reduce",
    [RangedTypesMatchWith<"one result for each value", "values", "results",
                          "llvm::make_range($_self.begin(), $_self.end())">]> {
  let summary = "Combines values over all PEs, in a fixed order";
  let arguments = (ins Variadic<AnyTypeOf<[F32, F64, I32]>>:$values,
                       CslStencil_Combiners:$combiners);
  let results = (outs Variadic<AnyTypeOf<[F32, F64, I32]>>:$results);
  let assemblyFormat = "$combiners $values attr-dict `:` type($values)";
  let hasVerifier = 1;
}

def CslStencil_StreamOp : CslStencil_Op<"stream", [AttrSizedOperandSegments]> {
  let summary = "Sums weighted columns of neighbours straight from the fabric";
  let description = [{
    Sets `sum` to `centre` times `field`, if there is a centre, plus
    `weights[i]` times `field` as neighbour `swaps[i]` has it. The neighbours lie
    along x or y. On a PE that lacks one of them the sum is undefined.
  }];
  let arguments = (ins Arg<MemRefRankOf<[F32], [1]>, "", [MemRead]>:$field,
                       Arg<MemRefRankOf<[F32], [1]>, "", [MemWrite]>:$sum,
                       Variadic<F32>:$weights, Optional<F32>:$centre,
                       CslStencil_Swaps:$swaps);
  let assemblyFormat = [{
    $field `into` $sum `swaps` $swaps `weights` `(` $weights `)`
    (`centre` $centre^)? attr-dict `:` type($field) `,` type($sum)
  }];
  let hasVerifier = 1;
}

def CslStencil_StreamBundleOp
    : CslStencil_Op<"stream_bundle", [AttrSizedOperandSegments]> {
  let summary = "`stream` for each column of a tile that has several";
  let description = [{
    `field` and `sum` run along x, y and the column, and `swaps` count points,
    not PEs. Partial sums pass from PE to PE, so the tile needs no halo. They
    wait in `spare`, which holds lines of columns: one if an arm is longer than
    1, and two if it is longer than the tile. An arm along which the tile is one
    column thick needs none. A sum that lacks a point is undefined.
  }];
  let arguments = (ins Arg<MemRefRankOf<[F32], [3]>, "", [MemRead]>:$field,
                       Arg<MemRefRankOf<[F32], [3]>, "", [MemWrite]>:$sum,
                       Arg<Optional<MemRefRankOf<[F32], [3]>>, "",
                           [MemWrite]>:$spare,
                       Variadic<F32>:$weights, Optional<F32>:$centre,
                       CslStencil_Swaps:$swaps);
  let assemblyFormat = [{
    $field `into` $sum (`spare` $spare^ `:` type($spare))? `swaps` $swaps
    `weights` `(` $weights `)` (`centre` $centre^)? attr-dict
    `:` type($field) `,` type($sum)
  }];
  let hasVerifier = 1;
}

def CslStencil_ApplyOp : CslStencil_Op<"apply", [AttrSizedOperandSegments]> {
  let summary = "Exchanges a column in chunks, and computes as they arrive";
  let description = [{
    `receive_chunk` runs once for each chunk. It takes the chunks of the
    neighbours in `swaps`, already scaled by `weights` or `coeffs`, then the
    chunk's offset, the accumulator and `args_rchunk`. Where `num_chunks` does
    not divide the column, the last chunk overlaps the one before it, so the
    region must set its part of the accumulator rather than add to it.

    `done_exchange` then runs once, on the field, the accumulator and
    `args_dexchng`.

    Weights that are all constant are canonicalised to `coeffs`. So is an apply
    that allocates an accumulator when an earlier one's is free: it takes that.
  }];
  let arguments = (ins AnyType:$field, AnyShaped:$accumulator,
                       Variadic<AnyType>:$args_rchunk,
                       Variadic<AnyType>:$args_dexchng,
                       Variadic<AnyType>:$dest, Variadic<F32>:$weights,
                       CslStencil_Swaps:$swaps, OptionalAttr<AnyAttr>:$topo,
                       ConfinedAttr<I64Attr, [IntPositive]>:$num_chunks,
                       OptionalAttr<Stencil_BoundsAttr>:$bounds,
                       OptionalAttr<TypedArrayAttrBase<CslStencil_CoeffAttr,
                                                       "coefficients">>:$coeffs);
  let results = (outs Variadic<AnyType>:$res);
  let regions = (region SizedRegion<1>:$receive_chunk,
                        SizedRegion<1>:$done_exchange);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
  let hasCanonicalizeMethod = 1;
  let extraClassDeclaration = [{
    int64_t getColumnSize() {
      return getAccumulator().getType().getShape().back();
    }
    int64_t getChunkSize() {
      return llvm::divideCeil(getColumnSize(), getNumChunks());
    }
  }];
}

def CslStencil_AccessOp : CslStencil_Op<"access", [Pure]> {
  let summary = "The PE's own column, or one that a neighbour sent";
  let arguments = (ins AnyType:$op, Stencil_IndexAttr:$offset,
                       OptionalAttr<Stencil_IndexAttr>:$offset_mapping);
  let results = (outs AnyShaped:$result);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def CslStencil_YieldOp
    : CslStencil_Op<"yield", [Pure, Terminator, HasParent<"ApplyOp">]> {
  let summary = "Ends a region of an apply";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}
