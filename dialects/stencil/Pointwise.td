include "dialects/stencil/StencilBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Stencil_AllocOp : Stencil_Op<"alloc"> {
  let summary = "A temporary field";
  let results = (outs Res<Stencil_FieldType, "", [MemAlloc]>:$field);
  let assemblyFormat = "attr-dict `:` qualified(type($field))";
}

def Stencil_CastOp : Stencil_Op<"cast", [Pure]> {
  let summary = "States the bounds of a field";
  let arguments = (ins Stencil_FieldType:$field);
  let results = (outs Stencil_FieldType:$result);
  let assemblyFormat = [{
    $field attr-dict-with-keyword `:` qualified(type($field)) `->`
    qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Stencil_LoadOp : Stencil_Op<"load"> {
  let summary = "The values that a field holds now";
  let arguments = (ins Arg<Stencil_FieldType, "", [MemRead]>:$field);
  let results = (outs Stencil_TempType:$result);
  let assemblyFormat = [{
    $field attr-dict-with-keyword `:` qualified(type($field)) `->`
    qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Stencil_StoreOp : Stencil_Op<"store"> {
  let summary = "Copies a box of a temp's points to a field";
  let arguments = (ins Stencil_TempType:$temp,
                       Arg<Stencil_FieldType, "", [MemWrite]>:$field,
                       Stencil_BoundsAttr:$bounds);
  let assemblyFormat = [{
    $temp `to` $field `` `(` $bounds `)` attr-dict-with-keyword `:`
    qualified(type($temp)) `to` qualified(type($field))
  }];
  let hasVerifier = 1;
}

def Stencil_BufferOp : Stencil_Op<"buffer", [Pure,
    AllTypesMatch<["temp", "result"]>]> {
  let summary = "Asks that a temp be held in memory; gives the same values";
  let arguments = (ins Stencil_TempType:$temp);
  let results = (outs Stencil_TempType:$result);
  let assemblyFormat = [{
    $temp attr-dict-with-keyword `:` qualified(type($temp)) `->`
    qualified(type($result))
  }];
}

def Stencil_ApplyOp : Stencil_Op<"apply", [AttrSizedOperandSegments,
    IsolatedFromAbove, RecursiveMemoryEffects, SingleBlock,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Computes its body at every point";
  let description = [{
    The value form gives temps. The `outs` form writes the points of `bounds`
    in fields, and reads its inputs as they were before it began.

    ```mlir
    %sum = stencil.apply(%u = %in : !stencil.temp<?xf32>) -> (!stencil.temp<?xf32>) {
      %left = stencil.access %u[-1] : !stencil.temp<?xf32>
      %right = stencil.access %u[1] : !stencil.temp<?xf32>
      %both = arith.addf %left, %right : f32
      stencil.return %both : f32
    }
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$inputs,
                       Variadic<Stencil_FieldType>:$outputs,
                       OptionalAttr<Stencil_BoundsAttr>:$bounds);
  let results = (outs Variadic<Stencil_TempType>:$results);
  let regions = (region SizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    unsigned getRank();
    /// The type of each value that the body gives at a point.
    llvm::SmallVector<mlir::Type> getElementTypes();
  }];
}

def Stencil_AccessOp : Stencil_Op<"access", [Pure]> {
  let summary = "The value of an input at an offset from the current point";
  let description = [{
    An input of lower rank than the apply skips axes: in
    `stencil.access %profile[_, _, 1]`, `offset_mapping` is `[2]`.
  }];
  let arguments = (ins AnyTypeOf<[Stencil_TempType, Stencil_FieldType]>:$source,
                       Stencil_IndexAttr:$offset,
                       OptionalAttr<Stencil_IndexAttr>:$offset_mapping);
  let results = (outs AnyType:$result);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// The axis of the apply along which `axis` of the source lies.
    unsigned getApplyAxis(unsigned axis) {
      IndexAttr mapping = getOffsetMappingAttr();
      return mapping ? mapping.getValues()[axis] : axis;
    }
  }];
}

def Stencil_IndexOp : Stencil_Op<"index", [Pure]> {
  let summary = "One coordinate of a point at an offset from the current one";
  let arguments = (ins IndexAttr:$dim, Stencil_IndexAttr:$offset);
  let results = (outs Index:$result);
  let assemblyFormat = "$dim $offset attr-dict-with-keyword";
  let hasVerifier = 1;
}

def Stencil_StoreResultOp : Stencil_Op<"store_result", [Pure,
    TypesMatchWith<"the result holds the operand's type", "result", "value",
                   "llvm::cast<ResultType>($_self).getElementType()">]> {
  let summary = "Wraps a value for `stencil.return`";
  let arguments = (ins AnyType:$value);
  let results = (outs Stencil_ResultType:$result);
  let assemblyFormat =
      "$value attr-dict-with-keyword `:` qualified(type($result))";
}

def Stencil_ReturnOp
    : Stencil_Op<"return", [Pure, Terminator, HasParent<"ApplyOp">]> {
  let summary = "Ends an apply's body with the values at this point";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict-with-keyword `:` type($values)";
  let hasVerifier = 1;
}
