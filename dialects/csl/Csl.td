include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Csl_Dialect : Dialect {
  let name = "csl";
  let cppNamespace = "::csl";
  let summary = "What CSL has and upstream MLIR lacks";
  let description = [{
    Functions, scalars, loops and global arrays stay in `func`, `arith`, `math`,
    `scf` and `memref`. Routes, queues and tasks belong to the CSL library,
    which `csl.call` reaches, so they have no ops.

    On any op, `csl.names` holds the CSL identifier of each result and then of
    each argument of its regions. On a terminator it holds one for each operand
    that must be copied before the assignments. An empty string means none.
    `csl.source` holds a comment to print above the op.
  }];
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
}

class Csl_Op<string mnemonic, list<Trait> traits = []>
    : Op<Csl_Dialect, mnemonic, traits>;

def Csl_DsdType : TypeDef<Csl_Dialect, "Dsd"> {
  let mnemonic = "dsd";
  let summary = "A descriptor of elements in memory";
}

def Csl_Dim : ConfinedAttr<I64Attr, [IntMinValue<0>, IntMaxValue<1>]>;

def Csl_LayoutOp : Csl_Op<"layout"> {
  let summary = "The rectangle of PEs, and what the host needs to launch it";
  let description = [{
    `x_classes` and `y_classes` hold the first column and row of each run of
    PEs that can share their code, parity apart. `manifest` holds the parts of
    `kernel.json` that describe the arguments.
  }];
  let arguments = (ins StrAttr:$kernel, StrAttr:$target, StrAttr:$sdk,
                       ConfinedAttr<I64Attr, [IntPositive]>:$width,
                       ConfinedAttr<I64Attr, [IntPositive]>:$height,
                       DenseI64ArrayAttr:$x_classes,
                       DenseI64ArrayAttr:$y_classes, DictionaryAttr:$manifest);
  let assemblyFormat = "$kernel attr-dict";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    stencil::Chip getChip() {
      return getTarget() == "wse2" ? stencil::Chip::Wse2 : stencil::Chip::Wse3;
    }
  }];
}

def Csl_ExportOp : Csl_Op<"export"> {
  let summary = "Lets the host reach a global array or launch a function";
  let arguments = (ins FlatSymbolRefAttr:$target, StrAttr:$host_name);
  let assemblyFormat = "$target `as` $host_name attr-dict";
  let hasVerifier = 1;
}

def Csl_ClipOp : Csl_Op<"clip", [Pure]> {
  let summary = "`csl_stencil.clip`, worked out from the PE's parameters";
  let arguments = (ins Csl_Dim:$dim, I64Attr:$coordinate,
                       ConfinedAttr<I64Attr, [IntPositive]>:$tile);
  let results = (outs Index:$result);
  let assemblyFormat = "$coordinate `along` $dim `tile` $tile attr-dict";
}

def Csl_CoordinateOp : Csl_Op<"coordinate", [Pure]> {
  let summary = "This PE's column or row, at run time";
  let arguments = (ins Csl_Dim:$dim);
  let results = (outs Index:$result);
  let assemblyFormat = "$dim attr-dict";
}

def Csl_DsdOp : Csl_Op<"dsd", [NoMemoryEffect]> {
  let summary = "Describes elements of a global array";
  let description = [{
    Element `[i, j, …]` is at `offset + i·strides[0] + j·strides[1] + …`. Only a
    descriptor of one dimension, with a stride that fits 8 bits, may have an
    extent that is not known at compile time. With `csl.first_half`, the extents
    and strides count halves of elements, from the low (0) or high (1) half.
  }];
  let arguments = (ins MemRefRankOf<[F32, F16, I32, I16], [1]>:$base,
                       Index:$offset, Variadic<Index>:$extents,
                       DenseI64ArrayAttr:$strides);
  let results = (outs Csl_DsdType:$result);
  let assemblyFormat = [{
    $base `[` $offset `]` `extents` `[` $extents `]` `strides` $strides
    attr-dict `:` type($base)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    static constexpr unsigned kMaxRank = 4;
    bool isMem1d() {
      return getStrides().size() == 1 && llvm::isInt<8>(getStrides()[0]);
    }
  }];
}

def Csl_DsrOp : Csl_Op<"dsr", [NoMemoryEffect, AttrSizedOperandSegments]> {
  let summary = "A register that holds one descriptor for good";
  let description = [{
    It stands for `contents`, a constant DSD of one dimension, on the PEs
    `where` a constant condition holds. With none, it holds the port of the
    channel whose routine it is passed to. Once a function with `csl.at_start`
    loads the registers, the op has no operands.
  }];
  let arguments = (ins StrAttr:$file, ConfinedAttr<I64Attr, [IntPositive]>:$id,
                       Optional<Csl_DsdType>:$contents, Optional<I1>:$where);
  let results = (outs Csl_DsdType:$result);
  let assemblyFormat =
      "$file $id (`holds` $contents^)? (`where` $where^)? attr-dict";
  let hasVerifier = 1;
}

def Csl_LoadDsrOp : Csl_Op<"load_dsr"> {
  let summary = "Puts a descriptor in a register";
  let arguments = (ins Csl_DsdType:$dsr, Csl_DsdType:$contents);
  let assemblyFormat = "$dsr `,` $contents attr-dict";
}

defvar builtins = [
    "fmovs", "fadds", "fsubs", "fmuls", "fmacs", "fnegs", "fabss", "fmaxs",
    "fmovh", "faddh", "fsubh", "fmulh", "fmach", "fnegh", "fabsh", "fmaxh",
    "mov32", "mov16", "add16", "sub16", "and16", "or16", "xor16", "sll16",
    "slr16", "sar16", "xp162fs"];
def Csl_Builtin : I32EnumAttr<"Builtin", "an operation on descriptors",
    !foreach(i, !range(builtins),
             I32EnumAttrCase<!cast<string>(builtins[i]), i>)> {
  let cppNamespace = "::csl";
}

def Csl_BuiltinOp : Csl_Op<"builtin"> {
  let summary = "Runs one operation over descriptors";
  let description = [{
    The first operand is the destination. Until memory is allocated, a view
    stands for a descriptor. An addition or a maximum into a view of rank 0, or
    into a global scalar, folds a descriptor onto a scalar. No operand of a
    maximum may be a NaN. `csl.halves` says of each view whether the operation
    takes its elements whole (0), or their low (1), high (2) or both (3) halves.
  }];
  let arguments = (ins Csl_Builtin:$kind, Variadic<AnyType>:$arguments);
  let assemblyFormat =
      "$kind `(` $arguments `)` attr-dict `:` type($arguments)";
  let hasVerifier = 1;
}

def Csl_CallOp : Csl_Op<"call", [NoTerminator,
    DeclareOpInterfaceMethods<ConditionallySpeculatable>,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Calls a routine of the CSL library";
  let description = [{
    The arguments must fit the routine's declaration in `dialects/csl/library`.
    A call with a result is pure.

    `callback`, if it has a block, becomes a function that is passed after the
    arguments. A call that lacks its routine's continuation suspends: the rest
    of the program becomes a function that is passed last, and a task runs it.
  }];
  let arguments = (ins StrAttr:$callee, Variadic<AnyType>:$arguments);
  let results = (outs Optional<AnyType>:$result);
  let regions = (region MaxSizedRegion<1>:$callback);
  let builders = [OpBuilder<(ins "const Routine &":$routine,
                                 "mlir::ValueRange":$arguments)>];
  let assemblyFormat = [{
    $callee `(` $arguments `)` attr-dict (`:` type($arguments)^)?
    (`->` type($result)^)? (`callback` $callback^)?
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    const Routine &getRoutine();
    mlir::Value getArgument(llvm::StringRef parameter);
    bool suspends();
  }];
}

def Csl_MapOp : Csl_Op<"map", [NoTerminator]> {
  let summary = "Calls a function on each element of some descriptors";
  let arguments = (ins Variadic<AnyType>:$arguments);
  let regions = (region MaxSizedRegion<1>:$callback);
  let assemblyFormat = [{
    `(` $arguments `)` attr-dict `:` type($arguments) (`callback` $callback^)?
  }];
}

def Csl_FinishOp : Csl_Op<"finish"> {
  let summary = "Ends a launch, so that the host's next command may run";
  let assemblyFormat = "attr-dict";
}
