#include "lowering/analysis/VectorOps.h"

#include "lowering/analysis/View.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace stencil;

constexpr std::pair<VectorKind, StringLiteral> kScalarOps[] = {
    {VectorKind::Add, "arith.addf"},
    {VectorKind::Subtract, "arith.subf"},
    {VectorKind::Multiply, "arith.mulf"},
    {VectorKind::Negate, "arith.negf"},
    {VectorKind::Magnitude, "math.absf"}};

std::optional<VectorKind> stencil::vectorKindOf(Operation *op) {
  if (auto maximum = dyn_cast<arith::MaxNumFOp>(op);
      maximum && maximum.getFastmath() == arith::FastMathFlags::nnan)
    return VectorKind::Maximum;
  for (auto [kind, name] : kScalarOps)
    if (op->getName().getStringRef() == name)
      return kind;
  return std::nullopt;
}

static Value buildElement(OpBuilder &builder, Location loc, VectorKind kind,
                          ValueRange operands) {
  if (kind == VectorKind::Move)
    return operands[0];
  if (kind == VectorKind::Maximum)
    return arith::MaxNumFOp::create(builder, loc, operands[0], operands[1],
                                    arith::FastMathFlags::nnan);
  if (kind == VectorKind::MultiplyAdd)
    return math::FmaOp::create(builder, loc, operands[1], operands[2],
                               operands[0]);
  StringRef name = llvm::find_if(kScalarOps, [&](const auto &entry) {
                     return entry.first == kind;
                   })->second;
  return builder
      .create(loc, builder.getStringAttr(name), operands, operands[0].getType())
      ->getResult(0);
}

static int64_t rankOf(Value value) {
  auto type = dyn_cast<MemRefType>(value.getType());
  return type ? type.getRank() : 0;
}

bool VectorOp::folds() const {
  return rankOf(destination) < rankOf(operands[0]);
}

void VectorOp::build(OpBuilder &builder, Location loc) const {
  unsigned rank = rankOf(folds() ? operands[0] : destination);
  AffineMap every = builder.getMultiDimIdentityMap(rank);
  AffineMap one = AffineMap::get(rank, 0, builder.getContext());

  SmallVector<AffineMap> maps;
  for (Value operand : operands)
    maps.push_back(isa<MemRefType>(operand.getType()) ? every : one);
  maps.push_back(folds() ? one : every);
  SmallVector<utils::IteratorType> iterators(
      rank,
      folds() ? utils::IteratorType::reduction : utils::IteratorType::parallel);
  linalg::GenericOp::create(
      builder, loc, ValueRange(operands), destination, maps, iterators,
      [&](OpBuilder &body, Location, ValueRange elements) {
        SmallVector<Value> inputs(elements.drop_back());
        if (folds())
          inputs.insert(inputs.begin(), elements.back());
        linalg::YieldOp::create(body, loc,
                                buildElement(body, loc, kind, inputs));
      });
}

std::optional<VectorOp> VectorOp::match(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic || op->hasAttr(kByLaneAttr) ||
      !generic.hasPureBufferSemantics() || generic.getNumDpsInits() != 1 ||
      generic.getBody()->getOperations().size() > 2)
    return std::nullopt;
  for (AffineMap map : generic.getIndexingMapsArray())
    if (map.getNumResults() && !map.isIdentity())
      return std::nullopt;

  Block *body = generic.getBody();
  auto outside = [&](Value value) {
    auto element = dyn_cast<BlockArgument>(value);
    return element && element.getOwner() == body
               ? generic->getOperand(element.getArgNumber())
               : value;
  };
  VectorOp found{VectorKind::Move, generic.getOutputs()[0]};
  Value result = body->getTerminator()->getOperand(0);
  Operation *scalar = result.getDefiningOp();
  bool computes = scalar && scalar->getBlock() == body;
  if (generic.getNumReductionLoops()) {
    std::optional<VectorKind> kind =
        computes ? vectorKindOf(scalar) : std::nullopt;
    if ((kind != VectorKind::Add && kind != VectorKind::Maximum) ||
        scalar->getOperand(0) != body->getArguments().back())
      return std::nullopt;
    found.kind = *kind;
    found.operands = {outside(scalar->getOperand(1))};
    if (!found.folds())
      return std::nullopt;
  } else if (!computes) {
    found.operands = {outside(result)};
  } else if (auto fused = dyn_cast<math::FmaOp>(scalar)) {
    found.kind = VectorKind::MultiplyAdd;
    found.operands = {outside(fused.getC()), outside(fused.getA()),
                      outside(fused.getB())};
  } else if (std::optional<VectorKind> kind = vectorKindOf(scalar)) {
    found.kind = *kind;
    found.operands = llvm::map_to_vector<3>(scalar->getOperands(), outside);
  } else {
    return std::nullopt;
  }
  return found;
}

bool stencil::fitsElement(Type type) {
  return type.isIndex() || type.getIntOrFloatBitWidth() <= 32;
}

bool stencil::isMappableReduction(Operation *op) {
  auto reduction = dyn_cast<linalg::LinalgOp>(op);
  if (!reduction ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>) ||
      reduction.getNumDpsInits() == 0 ||
      llvm::any_of(reduction.getDpsInits(), rankOf) ||
      op->walk([](linalg::IndexOp) {
          return WalkResult::interrupt();
        }).wasInterrupted())
    return false;
  bool hasVector = false;
  for (OpOperand *input : reduction.getDpsInputOperands()) {
    if (rankOf(input->get()) == 0 ||
        !reduction.payloadUsesValueFromOperand(input))
      continue;
    View view = View::of(input->get());
    if (!reduction.getMatchingIndexingMap(input).isIdentity() ||
        !view.fitsDescriptor() || !fitsElement(view.elementType()))
      return false;
    hasVector = true;
  }
  return hasVector;
}
