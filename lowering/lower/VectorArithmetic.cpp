// The DSD operations of a band.
#include "lowering/lower/VectorWriter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace stencil;

/// Whether computing `value` would read what `store` writes.
bool VectorWriter::reads(Value value, Operation *store) const {
  SetVector<Value> needed;
  needed.insert(value);
  for (size_t i = 0; i < needed.size(); ++i) {
    if (!isPending(needed[i], Role::Strided) &&
        !isPending(needed[i], Role::Vector) &&
        !isPending(needed[i], Role::Scalar))
      continue;
    Operation *op = needed[i].getDefiningOp();
    if (Access(op) &&
        mayOverlap(Access(op), Access(store), band.loop(), Iteration::Same))
      return true;
    needed.insert_range(op->getOperands());
  }
  return false;
}

void VectorWriter::emit(VectorKind kind, Value destination,
                        ArrayRef<Value> operands, Location loc) {
  VectorOp op{kind, destination, {operands.begin(), operands.end()}};
  op.build(builder, loc);
  double perCycle = op.folds()                 ? 1
                    : kind == VectorKind::Move ? facts.movesPerCycle
                    : kind == VectorKind::Add || kind == VectorKind::Subtract
                        ? facts.addsPerCycle
                        : 1;
  // A short innermost run cannot fill the SIMD lanes.
  perCycle = std::min<double>(perCycle, dimensions.back().strip.capacity);
  cycles += repeats * (facts.startCycles + laneCount() / perCycle);
}

void VectorWriter::computeVectorOp(Operation *op, const Target &target) {
  VectorKind kind = *vectorKindOf(op);
  Location loc = op->getLoc();
  SmallVector<Value, 3> operands(op->getOperands());
  Value scale;
  for (unsigned side : {1, 0}) {
    if (strict || !(kind == VectorKind::Add ||
                    (kind == VectorKind::Subtract && side == 1)))
      continue;
    auto product = operands[side].getDefiningOp<arith::MulFOp>();
    Value addend = operands[1 - side];
    if (!product || !isPending(product, Role::Vector) || !band.varies(addend) ||
        band.varies(product.getLhs()) == band.varies(product.getRhs()))
      continue;
    unsigned factor = band.varies(product.getLhs()) ? 1 : 0;
    scale = operandOf(product->getOperand(factor));
    if (kind == VectorKind::Subtract)
      scale = builder.createOrFold<arith::NegFOp>(loc, scale);
    operands = {addend, product->getOperand(1 - factor)};
    kind = VectorKind::MultiplyAdd;
  }

  // One operand is built up in the target itself, unless the other still needs
  // what the target holds.
  SmallVector<Value, 3> inputs(operands.size());
  for (auto [i, operand] : llvm::enumerate(operands)) {
    bool isComputed =
        isPending(operand, Role::Vector) || isPending(operand, Role::Scalar);
    Value other = operands[operands.size() - 1 - i];
    if (!isComputed || !operand.hasOneUse() ||
        (target.store && other != operand && reads(other, target.store)))
      continue;
    computeInto(operand, target);
    inputs[i] = target.view.build(builder, loc);
    break;
  }
  for (auto [input, operand] : llvm::zip_equal(inputs, operands))
    if (!input)
      input = operandOf(operand);
  if (scale)
    inputs.push_back(scale);
  emit(kind, target.view.build(builder, loc), inputs, loc);
}

void VectorWriter::computeInto(Value value, const Target &target) {
  Location loc = target.store ? target.store->getLoc() : value.getLoc();
  if (isPending(value, Role::Vector)) {
    Operation *op = value.getDefiningOp();
    if (std::optional<Extremum> extremum = Extremum::match(op))
      return computeExtremum(op, *extremum, target);
    return computeVectorOp(op, target);
  }
  if (!band.varies(value) || vectors.contains(value) ||
      isPending(value, Role::Strided))
    return emit(VectorKind::Move, target.view.build(builder, loc),
                operandOf(value), loc);
  DenseSet<Value> seen;
  prepareScalar(value, seen);
  computeByLane(value, target.view);
}

Value VectorWriter::fold(VectorKind kind, Value start, Value terms,
                         Location loc) {
  Value total = memref::AllocOp::create(builder, loc,
                                        MemRefType::get({}, start.getType()));
  memref::StoreOp::create(builder, loc, start, total);
  emit(kind, total, terms, loc);
  return memref::LoadOp::create(builder, loc, total);
}

static bool isView(Value value) { return isa<MemRefType>(value.getType()); }

/// Cerebras does not say what its maximum makes of a NaN. A sum finds any NaN
/// among `operands`, at one cycle an element; the scalar form then runs.
void VectorWriter::unlessNaN(ArrayRef<Value> operands, Location loc,
                             function_ref<void()> vectorForm,
                             function_ref<void()> scalarForm) {
  const Value *scalar = llvm::find_if_not(operands, isView);
  Value probe =
      scalar != operands.end()
          ? *scalar
          : arith::ConstantOp::create(
                builder, loc,
                builder.getZeroAttr(getElementTypeOrSelf(operands[0])));
  for (Value terms : llvm::make_filter_range(operands, isView))
    probe = fold(VectorKind::Add, probe, terms, loc);
  auto guard = scf::IfOp::create(
      builder, loc,
      arith::CmpFOp::create(builder, loc, arith::CmpFPredicate::UNE, probe,
                            probe),
      /*withElseRegion=*/true);
  OpBuilder::InsertionGuard restore(builder);
  builder.setInsertionPointToStart(guard.elseBlock());
  vectorForm();
  llvm::SaveAndRestore never(repeats, 0.0);
  builder.setInsertionPointToStart(guard.thenBlock());
  scalarForm();
}

void VectorWriter::computeExtremum(Operation *op, const Extremum &extremum,
                                   const Target &target) {
  Location loc = op->getLoc();
  SmallVector<Value, 2> inputs;
  for (Value operand : extremum.operands)
    inputs.push_back(operandOf(operand));
  if (!isView(inputs[1]))
    std::swap(inputs[0], inputs[1]);
  Value result = target.view.build(builder, loc);
  auto vectorForm = [&] {
    if (extremum.isMaximum)
      return emit(VectorKind::Maximum, result, inputs, loc);
    // The first input goes elsewhere, since the second may be the result.
    Value first = negated(inputs[0], loc);
    emit(VectorKind::Negate, result, inputs[1], loc);
    emit(VectorKind::Maximum, result, {first, result}, loc);
    emit(VectorKind::Negate, result, result, loc);
  };
  unlessNaN(inputs, loc, vectorForm,
            [&] { computeByLane(op->getResult(0), target.view); });
}

Value VectorWriter::negated(Value operand, Location loc) {
  if (!isView(operand))
    return builder.createOrFold<arith::NegFOp>(loc, operand);
  Value result = overBand(newTemporary(getElementTypeOrSelf(operand), loc))
                     .build(builder, loc);
  emit(VectorKind::Negate, result, operand, loc);
  return result;
}

void VectorWriter::writeFold(Operation *op) {
  Location loc = op->getLoc();
  unsigned state = band.accumulatorOf(op->getOperand(0)) ? 0 : 1;
  Value start = scalars.lookup(op->getOperand(state));
  Value terms = operandOf(op->getOperand(1 - state));
  Value result = op->getResult(0);
  if (isa<arith::AddFOp>(op))
    return scalars.map(result, fold(VectorKind::Add, start, terms, loc));

  Value total = memref::AllocOp::create(builder, loc,
                                        MemRefType::get({}, start.getType()));
  auto keep = [&](Value value) {
    memref::StoreOp::create(builder, loc, value, total);
  };
  auto mirrored = [&](Value value) {
    return isa<arith::MaxNumFOp>(op) ? value : negated(value, loc);
  };
  unlessNaN(
      {start, terms}, loc,
      [&] {
        Value first = mirrored(start);
        keep(mirrored(fold(VectorKind::Maximum, first, mirrored(terms), loc)));
      },
      [&] {
        writeScalarOp(op);
        keep(scalars.lookup(result));
      });
  scalars.map(result, memref::LoadOp::create(builder, loc, total));
}
