// Values that the host computes for a kernel; see docs/kernel-format.md.
#ifndef STENCIL_LOWERING_ANALYSIS_FORMULAWRITER_H
#define STENCIL_LOWERING_ANALYSIS_FORMULAWRITER_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {

bool hasHostType(mlir::Type type);
std::string hostTypeOf(mlir::Type type, bool isUnsigned = false);
/// Whether `op` is arithmetic that the host can do.
bool hasFormula(mlir::Operation *op);
/// Whether the host can compute `value`, if it can compute its terms and read
/// the `steady` arrays.
bool hasFormula(mlir::Value value, const llvm::DenseSet<mlir::Value> &steady);
/// What the formula of a value is made from.
llvm::SmallVector<mlir::Value, 3> formulaTermsOf(mlir::Value value);
/// The elements of the kernel's array attribute `name`; none if it has no such
/// attribute.
llvm::SmallVector<mlir::Attribute> entriesOf(mlir::func::FuncOp kernel,
                                             llvm::StringRef name);

/// Writes the list of formulas. Each is known by its place in the list.
class FormulaWriter {
public:
  /// Goes on from the formulas that `kernel` has.
  explicit FormulaWriter(mlir::func::FuncOp kernel);

  /// From now on `point` is the number of a list's point, and the other
  /// counters have these values.
  void setCounters(mlir::Value point,
                   llvm::ArrayRef<std::pair<mlir::Value, int64_t>> others = {});
  /// Until the counters change, `value` is what `formula` gives.
  void define(mlir::Value value, int64_t formula);
  int64_t formulaOf(mlir::Value value);
  bool isFloat(int64_t formula) const;
  int64_t conjunction(int64_t first, int64_t second);
  int64_t disjunction(int64_t first, int64_t second);
  /// The slot of a point on the PE to the "west", or another side.
  int64_t slotTo(llvm::StringRef side);
  /// For an index, or null for 0, plus a constant.
  int64_t formulaOfSum(mlir::Value index, int64_t addend);
  mlir::ArrayAttr list() { return builder.getArrayAttr(formulas); }
  /// Gives the kernel the list, and marks the arrays that it reads.
  void save();

private:
  int64_t add(llvm::StringRef op, llvm::StringRef type,
              llvm::ArrayRef<mlir::NamedAttribute> others);
  int64_t apply(llvm::StringRef op, llvm::StringRef type,
                llvm::ArrayRef<int64_t> terms) {
    return add(op, type, {{"of", builder.getDenseI64ArrayAttr(terms)}});
  }
  int64_t constant(llvm::StringRef type, llvm::StringRef text) {
    return add("constant", type, {{"value", builder.getStringAttr(text)}});
  }
  int64_t convert(int64_t term, llvm::StringRef type);
  int64_t argument(mlir::BlockArgument argument);
  int64_t element(mlir::Operation *load, llvm::ArrayRef<int64_t> terms);
  int64_t literal(mlir::TypedAttr value);
  int64_t compare(mlir::arith::CmpFPredicate predicate, int64_t x, int64_t y);
  int64_t compare(mlir::arith::CmpIPredicate predicate, mlir::Value x,
                  mlir::Value y);
  int64_t choose(mlir::arith::CmpIPredicate predicate, mlir::Operation *op);
  int64_t roundTowards(bool upward, int64_t wide);
  int64_t plain(mlir::Operation *op);
  int64_t write(mlir::Value value);

  mlir::func::FuncOp kernel;
  mlir::Builder builder;
  llvm::SmallVector<mlir::Attribute> formulas;
  llvm::DenseMap<mlir::Attribute, int64_t> places;
  llvm::DenseMap<mlir::Value, int64_t> written;
};

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_FORMULAWRITER_H
