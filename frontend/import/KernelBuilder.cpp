#include "frontend/import/KernelBuilder.h"

#include "dialects/stencil/Stencil.h"
#include "frontend/import/ImportContext.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace clang;

namespace stencil::frontend {

std::optional<int64_t> constantOf(Value value) {
  return value ? mlir::getConstantIntValue(value) : std::nullopt;
}

std::pair<Value, int64_t> splitOffset(Value value) {
  int64_t added = 0;
  while (mlir::Operation *op = value.getDefiningOp()) {
    if (isa<arith::AddIOp, arith::SubIOp>(op) && constantOf(op->getOperand(1)))
      added +=
          *constantOf(op->getOperand(1)) * (isa<arith::AddIOp>(op) ? 1 : -1);
    else if (!isa<mlir::CastOpInterface>(op))
      break;
    value = op->getOperand(0);
  }
  return {value, added};
}

KernelBuilder::KernelBuilder(const ImportParts &parts,
                             mlir::MLIRContext &mlirContext)
    : ImplicitLocOpBuilder(mlir::UnknownLoc::get(&mlirContext), &mlirContext),
      ast(parts.ast), context(parts.context) {
  setLoc(convertLocation(context.region.location));
  module = mlir::ModuleOp::create(getLoc());
  setInsertionPointToEnd(module->getBody());
  kernel = mlir::func::FuncOp::create(*this, context.instance.name,
                                      getFunctionType({}, {}));
  setInsertionPointToEnd(kernel.addEntryBlock());
  models = scf::ExecuteRegionOp::create(*this, mlir::TypeRange());
  models.getRegion().emplaceBlock();
}

At::At(KernelBuilder &ir, SourceLocation point, SourceRange range)
    : ir(ir), location(ir.getLoc()), point(ir.context.point),
      range(ir.context.range) {
  // The user cannot act on a place in the library, so its caller stands for it.
  const SourceManager &sources = ir.ast.getSourceManager();
  if (point.isInvalid() ||
      sources.isInSystemHeader(sources.getExpansionLoc(point)))
    return;
  ir.context.point = point;
  ir.context.range = range;
  const Frame &frame = *ir.context.frame;
  mlir::Location own = ir.convertLocation(point);
  ir.setLoc(frame.caller ? mlir::CallSiteLoc::get(own, frame.callLocation)
                         : own);
}

static SourceLocation pointOf(const Stmt *statement) {
  const auto *expression = dyn_cast<Expr>(statement);
  return expression ? expression->getExprLoc() : statement->getBeginLoc();
}

At::At(KernelBuilder &ir, const Stmt *statement)
    : At(ir, pointOf(statement),
         isa<Expr>(statement) ? statement->getSourceRange() : SourceRange()) {}

At::~At() {
  ir.setLoc(location);
  ir.context.point = point;
  ir.context.range = range;
}

mlir::Location KernelBuilder::convertLocation(SourceLocation location) {
  const SourceManager &sources = ast.getSourceManager();
  PresumedLoc presumed = sources.getPresumedLoc(sources.getFileLoc(location));
  return mlir::OpaqueLoc::get(
      location.getRawEncoding(), mlir::TypeID::get<SourceLocation>(),
      mlir::FileLineColLoc::get(getContext(), presumed.getFilename(),
                                presumed.getLine(), presumed.getColumn()));
}

Value KernelBuilder::index(int64_t value) {
  return arith::ConstantIndexOp::create(*this, value);
}

Value KernelBuilder::integer(int64_t value, mlir::Type type) {
  if (type.isIndex())
    return index(value);
  llvm::APInt bits(type.getIntOrFloatBitWidth(), value, /*isSigned=*/true,
                   /*implicitTrunc=*/true);
  return arith::ConstantOp::create(*this, getIntegerAttr(type, bits));
}

constexpr auto kNoSignedWrap = arith::IntegerOverflowFlags::nsw;

Value KernelBuilder::add(Value left, Value right) {
  if (constantOf(left) == 0)
    return right;
  return createOrFold<arith::AddIOp>(left, right, kNoSignedWrap);
}

Value KernelBuilder::subtract(Value left, Value right) {
  return createOrFold<arith::SubIOp>(left, right, kNoSignedWrap);
}

Value KernelBuilder::multiply(Value left, Value right) {
  if (constantOf(left) == 1)
    return right;
  return createOrFold<arith::MulIOp>(left, right, kNoSignedWrap);
}

Value KernelBuilder::negate(Value condition) {
  return createOrFold<arith::XOrIOp>(condition, boolean(true));
}

Value KernelBuilder::select(Value condition, Value ifTrue, Value ifFalse) {
  if (constantOf(ifTrue) && constantOf(ifTrue) == constantOf(ifFalse))
    return ifTrue;
  return createOrFold<arith::SelectOp>(condition, ifTrue, ifFalse);
}

Value KernelBuilder::allocate(mlir::MemRefType type, mlir::Block *home,
                              StringRef name) {
  mlir::OpBuilder::InsertionGuard guard(*this);
  setInsertionPointToStart(home);
  auto allocation = memref::AllocaOp::create(*this, type);
  allocation->setAttr(attr::kName,
                      getStringAttr(name.empty() ? "temporary" : name));
  return allocation;
}

Value KernelBuilder::loadSlot(Value slot) {
  return memref::LoadOp::create(*this, slot, mlir::ValueRange());
}

void KernelBuilder::storeSlot(Value value, Value slot) {
  memref::StoreOp::create(*this, value, slot, mlir::ValueRange());
}

Value KernelBuilder::makeFlag(mlir::Block *home) {
  Value flag = allocate(mlir::MemRefType::get({}, getI1Type()), home, "jumped");
  mlir::OpBuilder::InsertionGuard guard(*this);
  setInsertionPointAfterValue(flag);
  storeSlot(boolean(false), flag);
  return flag;
}

Value KernelBuilder::addTable(StringRef name, mlir::Type element,
                              ArrayRef<mlir::Attribute> values) {
  auto size = static_cast<int64_t>(values.size());
  auto type = mlir::MemRefType::get({size}, element);
  InsertionGuard guard(*this);
  clearInsertionPoint();
  auto global = memref::GlobalOp::create(
      *this, name, getStringAttr("private"), type,
      mlir::DenseElementsAttr::get(mlir::RankedTensorType::get({size}, element),
                                   values),
      /*constant=*/true, /*alignment=*/nullptr);
  // This renames it if the name is taken.
  mlir::SymbolTable(*module).insert(global, kernel->getIterator());
  moveToPrologue();
  return memref::GetGlobalOp::create(*this, type, global.getSymName());
}

void KernelBuilder::emitIf(Value condition, function_ref<void()> then,
                           function_ref<void()> otherwise) {
  if (std::optional<int64_t> known = constantOf(condition)) {
    if (function_ref<void()> taken = *known ? then : otherwise)
      taken();
    return;
  }
  llvm::SaveAndRestore deeper(branchDepth, branchDepth + 1);
  if (branchDepth > kMaxBranchDepth)
    context.refuse("branches nest more than " + Twine(kMaxBranchDepth) +
                       " deep here, which is the limit",
                   "look the values up in an array");
  auto branch =
      scf::IfOp::create(*this, condition, static_cast<bool>(otherwise));
  mlir::OpBuilder::InsertionGuard guard(*this);
  setInsertionPoint(branch.thenYield());
  then();
  if (otherwise) {
    setInsertionPoint(branch.elseYield());
    otherwise();
  }
}

Value KernelBuilder::emitChoice(Value condition, mlir::Type type,
                                function_ref<Value()> then,
                                function_ref<Value()> otherwise) {
  if (std::optional<int64_t> known = constantOf(condition))
    return *known ? then() : otherwise();
  auto branch =
      scf::IfOp::create(*this, type, condition, /*withElseRegion=*/true);
  mlir::OpBuilder::InsertionGuard guard(*this);
  setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(*this, then());
  setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(*this, otherwise());
  return branch.getResult(0);
}

void KernelBuilder::emitFor(Value lower, Value upper, Value step,
                            function_ref<void(Value)> body) {
  auto loop = scf::ForOp::create(*this, lower, upper, step);
  mlir::OpBuilder::InsertionGuard guard(*this);
  setInsertionPoint(loop.getBody()->getTerminator());
  body(loop.getInductionVar());
}

void KernelBuilder::require(Value condition, StringRef message) {
  std::optional<int64_t> known = constantOf(condition);
  if (known == 0)
    context.refuse("this is supported only if " + message,
                   "write it as a loop over the elements");
  if (!known)
    RequireOp::create(*this, condition,
                      ("the kernel expects that " + message).str());
}

} // namespace stencil::frontend
