#include "dialects/csl/Csl.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace csl;

#include "dialects/csl/CslDialect.cpp.inc"
#include "dialects/csl/CslEnums.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/csl/CslTypes.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/csl/CslOps.cpp.inc"

void CslDialect::initialize() {
  addTypes<DsdType>();
  addOperations<
#define GET_OP_LIST
#include "dialects/csl/CslOps.cpp.inc"
      >();
}

bool csl::isComptime(Value value) {
  SetVector<Value> needed;
  needed.insert(value);
  for (size_t i = 0; i < needed.size(); ++i) {
    Operation *op = needed[i].getDefiningOp();
    if (!op || !(isa<ClipOp>(op) || isa<arith::ArithDialect>(op->getDialect())))
      return false;
    needed.insert_range(op->getOperands());
  }
  return true;
}

LogicalResult LayoutOp::verify() {
  for (ArrayRef<int64_t> starts : {getXClasses(), getYClasses()})
    if (starts.empty() || starts[0] != 0 || !llvm::is_sorted(starts))
      return emitOpError("needs classes that rise from 0");
  return success();
}

LogicalResult ExportOp::verify() {
  if (!isa_and_nonnull<memref::GlobalOp, func::FuncOp>(
          SymbolTable::lookupNearestSymbolFrom(*this, getTargetAttr())))
    return emitOpError("must name a global array or a function");
  return success();
}

LogicalResult DsdOp::verify() {
  if (getStrides().empty() || getStrides().size() > kMaxRank ||
      getExtents().size() != getStrides().size())
    return emitOpError("needs an extent and a stride for each of 1 to 4 "
                       "dimensions");
  if (!isMem1d() && !llvm::all_of(getExtents(), isComptime))
    return emitOpError("needs extents that are known at compile time");
  return success();
}

/// The operands that a builtin allows: d a descriptor, v a scalar, p a pointer.
static SmallVector<StringRef> formsOf(Builtin kind) {
  switch (kind) {
  case Builtin::fadds:
  case Builtin::faddh:
  case Builtin::fmaxs:
  case Builtin::fmaxh:
    return {"ddd", "dvd", "ddv", "pvd"};
  case Builtin::fsubs:
  case Builtin::fsubh:
  case Builtin::fmuls:
  case Builtin::fmulh:
    return {"ddd", "dvd", "ddv"};
  case Builtin::fmacs:
  case Builtin::fmach:
    return {"dddv"};
  default:
    return {"dd", "dv"};
  }
}

LogicalResult BuiltinOp::verify() {
  std::string form;
  for (Type type : getArguments().getTypes()) {
    auto view = dyn_cast<MemRefType>(type);
    form += view && view.getRank() == 0  ? 'p'
            : view || isa<DsdType>(type) ? 'd'
                                         : 'v';
  }
  if (!llvm::is_contained(formsOf(getKind()), form))
    return emitOpError("has operands that CSL does not allow for @")
           << stringifyBuiltin(getKind());
  return success();
}
