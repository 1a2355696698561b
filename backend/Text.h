// The text of each CSL file and of the manifest. The printers only read the IR.
#ifndef STENCIL_BACKEND_TEXT_H
#define STENCIL_BACKEND_TEXT_H

#include "dialects/csl/Csl.h"

#include "mlir/IR/BuiltinOps.h"

namespace stencil {

mlir::FailureOr<std::string> printProgram(mlir::ModuleOp module);
std::string printLayout(csl::LayoutOp layout);
std::string printManifest(csl::LayoutOp layout);
std::string printResources(csl::LayoutOp layout);

/// A literal array of u16.
std::string arrayLiteralOf(llvm::ArrayRef<int64_t> values);

struct Expression {
  std::string text;
  /// Whether it needs parentheses as the operand of an operator.
  bool isCompound = false;
  /// Whether it is a literal, which has no type of its own.
  bool isLiteral = false;
  /// The unsigned expression that it reinterprets, if any.
  std::string unsignedText;
};

std::string typeNameOf(mlir::Type type);
/// `text` as an argument, which for memory is its address.
std::string passedAs(mlir::Value value, const std::string &text);
/// What follows the name of a memref of rank 0 to reach its scalar.
std::string dereferenceOf(mlir::Value variable);
Expression literalOf(mlir::Attribute value);
Expression callOf(csl::CallOp call, llvm::ArrayRef<Expression> arguments);
/// The value of an op without side effects; none if CSL cannot express it.
std::optional<Expression> expressionOf(mlir::Operation *op,
                                       llvm::ArrayRef<Expression> operands);

} // namespace stencil

#endif // STENCIL_BACKEND_TEXT_H
