// The DSD operations of a payload.
#include "lowering/vectorise/VectorWriter.h"

#include "dialects/stencil/Pairs.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace stencil;
using Form = Payload::Form;

void VectorWriter::emit(VectorKind kind, Value destination,
                        ArrayRef<Value> operands, Location loc) {
  VectorOp{kind, destination, {operands.begin(), operands.end()}}.build(builder,
                                                                        loc);
}

/// Takes the uniform factors of `value` into `scale`, which may start as null,
/// and gives what is left.
Value VectorWriter::takeScale(Value value, Value &scale) {
  auto product = value.getDefiningOp<arith::MulFOp>();
  if (!product || isAsWritten(product) || !isPending(product, Form::Vector) ||
      payload.varies(product.getLhs()) == payload.varies(product.getRhs()))
    return value;
  unsigned side = payload.varies(product.getLhs()) ? 1 : 0;
  Value factor = operandOf(product->getOperand(side));
  scale = scale ? builder.createOrFold<arith::MulFOp>(product.getLoc(), scale,
                                                      factor)
                : factor;
  return takeScale(product->getOperand(1 - side), scale);
}

void VectorWriter::computeVectorOp(Operation *inner, const Target &target) {
  VectorKind kind = *vectorKindOf(inner);
  Location loc = inner->getLoc();
  SmallVector<Value, 3> operands(inner->getOperands());
  Value scale;
  for (unsigned side : {1, 0}) {
    if (strict || !(kind == VectorKind::Add ||
                    (kind == VectorKind::Subtract && side == 1)))
      continue;
    Value addend = operands[1 - side];
    Value term =
        payload.varies(addend) ? takeScale(operands[side], scale) : Value();
    if (!scale)
      continue;
    if (kind == VectorKind::Subtract)
      scale = builder.createOrFold<arith::NegFOp>(loc, scale);
    operands = {addend, term};
    kind = VectorKind::MultiplyAdd;
  }

  // One operand is built up in the target itself, unless the other still needs
  // what the target holds.
  auto needsTarget = [&](Value value) {
    return payload.readsOf(value).reset(saved).anyCommon(target.overlaps);
  };
  SmallVector<Value, 3> inputs(operands.size());
  for (auto [i, operand] : llvm::enumerate(operands)) {
    bool isComputed =
        isPending(operand, Form::Vector) || isPending(operand, Form::Scalar);
    Value other = operands[operands.size() - 1 - i];
    if (!isComputed || !operand.hasOneUse() ||
        (other != operand && needsTarget(other)))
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
  Location loc = target.loc;
  if (isPending(value, Form::Vector)) {
    Operation *inner = value.getDefiningOp();
    if (std::optional<Extremum> extremum = Extremum::match(inner))
      return computeExtremum(inner, *extremum, target);
    return computeVectorOp(inner, target);
  }
  if ((!payload.varies(value) || vectors.contains(value)) &&
      fitsElement(value.getType()))
    return emit(VectorKind::Move, target.view.build(builder, loc),
                operandOf(value), loc);
  DenseSet<Value> seen;
  prepareScalar(value, seen);
  computeByLane(value, target);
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
  builder.setInsertionPointToStart(guard.thenBlock());
  scalarForm();
}

void VectorWriter::computeExtremum(Operation *inner, const Extremum &extremum,
                                   const Target &target) {
  Location loc = inner->getLoc();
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
            [&] { computeByLane(inner->getResult(0), target); });
}

Value VectorWriter::negated(Value operand, Location loc) {
  if (!isView(operand))
    return builder.createOrFold<arith::NegFOp>(loc, operand);
  Value result =
      newTemporary(getElementTypeOrSelf(operand), loc).view.build(builder, loc);
  emit(VectorKind::Negate, result, operand, loc);
  return result;
}

void VectorWriter::writeFold(Operation *inner) {
  Location loc = inner->getLoc();
  unsigned state =
      payload.accumulators().contains(inner->getOperand(0)) ? 0 : 1;
  Value start = scalars.lookup(inner->getOperand(state));
  Value terms = operandOf(inner->getOperand(1 - state));
  Value result = inner->getResult(0);
  if (isa<arith::AddFOp>(inner))
    return scalars.map(result, fold(VectorKind::Add, start, terms, loc));
  if (isa<arith::SubFOp>(inner))
    return scalars.map(
        result,
        negated(fold(VectorKind::Add, negated(start, loc), terms, loc), loc));

  Value total = memref::AllocaOp::create(builder, loc,
                                         MemRefType::get({}, start.getType()));
  auto keep = [&](Value value) {
    memref::StoreOp::create(builder, loc, value, total);
  };
  auto mirrored = [&](Value value) {
    return Extremum::match(inner)->isMaximum ? value : negated(value, loc);
  };
  unlessNaN(
      {start, terms}, loc,
      [&] {
        Value first = mirrored(start);
        keep(mirrored(fold(VectorKind::Maximum, first, mirrored(terms), loc)));
      },
      [&] {
        writeScalarOp(inner);
        keep(scalars.lookup(result));
      });
  scalars.map(result, memref::LoadOp::create(builder, loc, total));
}
