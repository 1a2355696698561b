include "mlir/IR/OpBase.td"

def PromotableRegionOpInterface : OpInterface<"PromotableRegionOpInterface"> {
  let cppNamespace = "::stencil";
  let description = [{
    An op that can carry the value of a slot that its regions store to. Each of
    its regions has at most one block. The regions of an op that only reads the
    slot need no help, since the value from outside is visible in them.
  }];
  let methods = [
    InterfaceMethod<[{
        Returns the slot's value at the start of each region, adding blocks and
        arguments as needed. `before` is its value before the op.
      }],
      "::llvm::SmallVector<::mlir::Value>", "enterRegions",
      (ins "::mlir::Value":$before)>,
    InterfaceMethod<[{
        Passes on `atEnd`, the slot's value at the end of each region, and
        returns its value after the op. May replace the op.
      }],
      "::mlir::Value", "leaveRegions",
      (ins "::mlir::Value":$before, "::mlir::ValueRange":$atEnd)>];
}
