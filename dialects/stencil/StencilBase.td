#ifndef STENCIL_BASE_TD
#define STENCIL_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Stencil_Dialect : Dialect {
  let name = "stencil";
  let cppNamespace = "::stencil";
  let summary = "Sweeps over a grid, before it is cut into tiles";
  let description = [{
    The compiler works on `stencil.sweep`. The pointwise ops on fields and
    temps are its special case, in xDSL's syntax: they are how IR passes to and
    from other tools.
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let extraClassDeclaration = [{
  private:
    void addAttributesAndTypes();
    void addPointwiseOperations();
  }];
}

class Stencil_Op<string mnemonic, list<Trait> traits = []>
    : Op<Stencil_Dialect, mnemonic, traits>;

def Stencil_IndexAttr : AttrDef<Stencil_Dialect, "Index"> {
  let mnemonic = "index";
  let summary = "A point or an offset, with one integer for each axis";
  let parameters = (ins ArrayRefParameter<"int64_t">:$values);
  let assemblyFormat = "`<` `[` $values `]` `>`";
}

def Stencil_BoundsAttr : AttrDef<Stencil_Dialect, "Bounds"> {
  let mnemonic = "bounds";
  let summary = "A box of points, from `lower` up to but excluding `upper`";
  let parameters = (ins ArrayRefParameter<"int64_t">:$lower,
                        ArrayRefParameter<"int64_t">:$upper);
  let assemblyFormat = "`<` `[` $lower `]` `,` `[` $upper `]` `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    unsigned getRank() const { return getLower().size(); }
    llvm::SmallVector<int64_t> getShape() const;
    bool contains(BoundsAttr other) const;
  }];
}

class Stencil_BoxType<string name, string typeMnemonic>
    : TypeDef<Stencil_Dialect, name> {
  let mnemonic = typeMnemonic;
  let parameters = (ins "unsigned":$rank,
                        AttrOrTypeParameter<"BoundsAttr", "null if unknown">:$bounds,
                        "mlir::Type":$elementType);
  let builders = [
    TypeBuilderWithInferredContext<(ins "BoundsAttr":$bounds,
                                        "mlir::Type":$elementType), [{
      return $_get(bounds.getContext(), bounds.getRank(), bounds, elementType);
    }]>,
    TypeBuilderWithInferredContext<(ins "unsigned":$rank,
                                        "mlir::Type":$elementType), [{
      return $_get(elementType.getContext(), rank, BoundsAttr(), elementType);
    }]>];
  let hasCustomAssemblyFormat = 1;
}

def Stencil_FieldType : Stencil_BoxType<"Field", "field"> {
  let summary = "field";
  let description = [{
    Memory that holds a box of points: `!stencil.field<[-1,9]x[0,4]xf32>`.
  }];
}

def Stencil_TempType : Stencil_BoxType<"Temp", "temp"> {
  let summary = "temp";
  let description = [{
    The unchanging values of a box of points. Its uses decide the bounds of
    `!stencil.temp<?x?xf32>`.
  }];
}

def Stencil_ResultType : TypeDef<Stencil_Dialect, "Result"> {
  let mnemonic = "result";
  let summary = "result";
  let description = "The value that an apply gives at one point.";
  let parameters = (ins "mlir::Type":$elementType);
  let assemblyFormat = "`<` $elementType `>`";
}

#endif // STENCIL_BASE_TD
