include "mlir/Pass/PassBase.td"

// The option of each pass that asks the cost model.
defvar chip = Option<"chip", "chip", "stencil::Chip", "stencil::Chip::Wse3",
    "The chip", [{llvm::cl::values(
        clEnumValN(stencil::Chip::Wse2, "wse2", "WSE-2"),
        clEnumValN(stencil::Chip::Wse3, "wse3", "WSE-3"))}]>;
