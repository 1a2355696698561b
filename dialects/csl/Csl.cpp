#include "dialects/csl/Csl.h"

#include "dialects/csl/Routine.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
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

bool csl::isFreeName(StringRef name) {
  static const DenseSet<StringRef> taken = [] {
    SmallVector<StringRef> words;
    llvm::SplitString(
        // Keywords, types and constants of the language.
        "align and anyopaque anytype asm bf16 bool break cb16 circbuf_dsd "
        "color comptime comptime_float comptime_int comptime_string "
        "comptime_struct const continue control_task_id data_task_id defer "
        "direction dsr_dest dsr_fifo_dest dsr_fifo_src1 dsr_src0 dsr_src1 EAST "
        "else enum export extern fabin_dsd fabout_dsd false fifo_dsd fn for if "
        "imported_module inline input_queue layout linkname linksection "
        "local_task_id mem1d_dsd mem4d_dsd noinline noreturn NORTH null or "
        "output_queue packed param RAMP range return SOUTH sr struct switch "
        "task true type undefined union unreachable ut_id var void volatile "
        "WEST while xdsr "
        // The head of pe.csl.
        "class_x class_y coordinates host math memcpy_params parity "
        "stopwatch stopwatch_ptr timed turn",
        words);
    for (const Routine *routine : allRoutines())
      words.push_back(routine->within.empty() ? routine->file()
                                              : routine->within);
    return DenseSet<StringRef>(words.begin(), words.end());
  }();
  if (name.empty() || !llvm::isAlpha(name[0]) ||
      !llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return false;
  // Integers come in any width.
  bool isNumberType = name.size() > 1 && StringRef("iuf").contains(name[0]) &&
                      llvm::all_of(name.drop_front(), llvm::isDigit);
  return !isNumberType && !taken.contains(name);
}

LogicalResult CslDialect::verifyOperationAttribute(Operation *op,
                                                   NamedAttribute attribute) {
  if (auto comment = dyn_cast<StringAttr>(attribute.getValue());
      attribute.getName() == kSourceAttr &&
      (!comment || !llvm::all_of(comment, llvm::isPrint)))
    return op->emitOpError("needs one line of ASCII in ") << kSourceAttr;
  if (attribute.getName() != kNamesAttr)
    return success();
  size_t count = op->hasTrait<OpTrait::IsTerminator>() ? op->getNumOperands()
                                                       : op->getNumResults();
  for (Region &region : op->getRegions())
    count += region.empty() ? 0 : region.getNumArguments();
  auto names = dyn_cast<ArrayAttr>(attribute.getValue());
  if (!names || names.size() != count ||
      !llvm::all_of(names, llvm::IsaPred<StringAttr>))
    return op->emitOpError("needs ") << count << " strings in " << kNamesAttr;
  for (StringRef name : names.getAsValueRange<StringAttr>())
    if (!name.empty() && !isFreeName(name))
      return op->emitOpError("cannot have the name '") << name << "' in CSL";
  return success();
}

LogicalResult LayoutOp::verify() {
  using stencil::Sdk;
  const stencil::TargetFacts &facts = factsOf(getChip());
  if (getTarget() != facts.name ||
      (getSdk() != nameOf(Sdk::V1_4) && getSdk() != nameOf(Sdk::V2_10)))
    return emitOpError("names an unknown chip or SDK");
  for (auto [starts, length] : {std::pair(getXClasses(), getWidth()),
                                std::pair(getYClasses(), getHeight())})
    if (starts.empty() || starts[0] != 0 || !llvm::is_sorted(starts) ||
        starts.back() >= int64_t(length))
      return emitOpError("needs classes that rise from 0 within the rectangle");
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
  if (!llvm::all_of(getStrides(), llvm::isInt<16>))
    return emitOpError("needs strides that fit 16 bits");
  return success();
}

LogicalResult DsrOp::verify() {
  if (!llvm::is_contained({"dest", "src0", "src1"}, getFile()))
    return emitOpError("must be in the file dest, src0 or src1");
  auto dsd = getContents() ? getContents().getDefiningOp<DsdOp>() : nullptr;
  if (getContents() &&
      (!dsd || !dsd.isMem1d() ||
       !llvm::all_of(dsd->getOperands().drop_front(), isComptime)))
    return emitOpError("can hold only a constant DSD of one dimension");
  if (getWhere() && !isComptime(getWhere()))
    return emitOpError("needs a condition that is known at compile time");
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
  case Builtin::add16:
  case Builtin::and16:
  case Builtin::or16:
  case Builtin::xor16:
  case Builtin::sll16:
  case Builtin::slr16:
  case Builtin::sar16:
    return {"ddd", "dvd", "ddv"};
  case Builtin::sub16:
    return {"ddd", "ddv"};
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

  // The suffix of a builtin's name gives its elements. A move takes any.
  StringRef name = stringifyBuiltin(getKind());
  unsigned width = name.ends_with("h") || name.ends_with("16") ? 16 : 32;
  for (Value argument : getArguments()) {
    auto dsd = argument.getDefiningOp<DsdOp>();
    Type element = getElementTypeOrSelf(dsd ? dsd.getBase() : argument);
    if (name.starts_with("f") && !isa<DsdType>(element) &&
        (!isa<FloatType>(element) || widthOf(element) != width))
      return emitOpError("needs elements of f") << width << " for @" << name;
  }
  return success();
}
