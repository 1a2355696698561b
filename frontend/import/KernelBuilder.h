// Emits the kernel's IR. It folds what is constant, and knows C's numbers but
// nothing of objects or expressions.
#ifndef STENCIL_FRONTEND_IMPORT_KERNELBUILDER_H
#define STENCIL_FRONTEND_IMPORT_KERNELBUILDER_H

#include "frontend/import/ImportParts.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil::frontend {

namespace arith = mlir::arith;
namespace memref = mlir::memref;
namespace scf = mlir::scf;

constexpr unsigned kMaxBranchDepth = 2000;

std::optional<int64_t> constantOf(Value value);
/// What an integer is made from by casts and adding constants, and their sum.
std::pair<Value, int64_t> splitOffset(Value value);

class KernelBuilder : public mlir::ImplicitLocOpBuilder {
public:
  KernelBuilder(const ImportParts &parts, mlir::MLIRContext &mlirContext);

  /// Without the calls that it is inlined into.
  mlir::Location convertLocation(clang::SourceLocation location);
  Value index(int64_t value);
  Value integer(int64_t value, mlir::Type type);
  Value boolean(bool value) { return integer(value, getI1Type()); }
  Value add(Value left, Value right);
  Value subtract(Value left, Value right);
  Value multiply(Value left, Value right);
  Value negate(Value condition);
  Value select(Value condition, Value ifTrue, Value ifFalse);
  Value allocate(mlir::MemRefType type, mlir::Block *home, StringRef name);
  Value loadSlot(Value slot);
  void storeSlot(Value value, Value slot);
  /// A slot that is false whenever `home` is entered.
  Value makeFlag(mlir::Block *home);
  /// A table that the kernel holds, as a buffer that is in scope everywhere.
  Value addTable(StringRef name, mlir::Type element,
                 ArrayRef<mlir::Attribute> values);
  void emitIf(Value condition, function_ref<void()> then,
              function_ref<void()> otherwise = nullptr);
  Value emitChoice(Value condition, mlir::Type type, function_ref<Value()> then,
                   function_ref<Value()> otherwise);
  void emitFor(Value lower, Value upper, Value step,
               function_ref<void(Value)> body);
  /// The message says what is expected: "the vectors have the same length".
  void require(Value condition, StringRef message);

  mlir::Type convertType(QualType scalar);
  mlir::TypedAttr convertConstant(const clang::APValue &value, QualType type);
  Value zeroOf(QualType type);
  Value convert(Value value, QualType from, QualType to);
  Value toIndex(Value value, QualType type);
  Value fromIndex(Value value, QualType type);
  Value arithmetic(clang::BinaryOperatorKind kind, Value left, Value right,
                   QualType type);
  Value compare(clang::BinaryOperatorKind kind, Value left, Value right,
                bool isSigned);
  Value hypotenuse(ArrayRef<Value> sides, QualType type);

  mlir::func::FuncOp getKernel() const { return kernel; }
  void moveToPrologue() { setInsertionPoint(models); }
  /// To a block of code that never runs, and is dropped at the end.
  void moveToModels() { setInsertionPointToEnd(&models.getRegion().front()); }
  void dropModels() { models.erase(); }
  mlir::OwningOpRef<mlir::ModuleOp> takeModule() { return std::move(module); }

private:
  clang::ASTContext &ast;
  ImportContext &context;

  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::func::FuncOp kernel;
  /// The prologue ends at this op, whose block holds the models.
  scf::ExecuteRegionOp models;
  unsigned branchDepth = 0;

  friend class At;
};

/// Attributes ops and refusals to a piece of source while it lives.
class At {
public:
  At(KernelBuilder &ir, clang::SourceLocation point, clang::SourceRange range);
  At(KernelBuilder &ir, const Stmt *statement);
  ~At();

private:
  KernelBuilder &ir;
  mlir::Location location;
  clang::SourceLocation point;
  clang::SourceRange range;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_KERNELBUILDER_H
