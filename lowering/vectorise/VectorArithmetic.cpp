// The DSD operations of a payload.
#include "dialects/stencil/Pairs.h"
#include "lowering/model/VectorForms.h"
#include "lowering/vectorise/VectorFunctions.h"
#include "lowering/vectorise/VectorWriter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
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
  SmallVector<Value, 3> inputs(operands.size());
  for (auto [i, operand] : llvm::enumerate(operands)) {
    bool isComputed =
        isPending(operand, Form::Vector) || isPending(operand, Form::Scalar);
    Value other = operands[operands.size() - 1 - i];
    if (!isComputed || !operand.hasOneUse() ||
        (other != operand && readsTarget(other, target)))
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
  // Two reads of one bank would halve the rate, which costs more than a copy.
  constexpr int64_t kWorthACopy = 12;
  if (kind == VectorKind::Multiply && operands[0] == operands[1] &&
      inner->getResult(0).getType().isF32() &&
      laneCountOf(op.dimensions) >= kWorthACopy) {
    bool isFree =
        !readsTarget(operands[0], target) && target.view.strides.back() == 1;
    inputs[0] = (isFree ? target : newTemporary(builder.getF32Type(), loc))
                    .view.build(builder, loc);
    emit(VectorKind::Move, inputs[0], inputs[1], loc);
  }
  emit(kind, target.view.build(builder, loc), inputs, loc);
}

void VectorWriter::computeInto(Value value, const Target &target) {
  Location loc = target.loc;
  if (isPending(value, Form::Vector)) {
    Operation *inner = value.getDefiningOp();
    if (payload.isVectorExtremum(inner))
      return computeExtremum(inner, *Extremum::match(inner), target);
    if (vectorKindOf(inner))
      return computeVectorOp(inner, target);
    if (auto select = dyn_cast<arith::SelectOp>(inner))
      return computeChoice(select, target);
    if (auto division = dyn_cast<arith::DivFOp>(inner))
      return computeQuotient(division, target);
    if (isa<math::CopySignOp>(inner))
      return copySign(inner, target);
    if (isa<math::MathDialect>(inner->getDialect()))
      return computeFunction(inner, target);
    return isa<FloatType>(value.getType()) ? convertToFloat(inner, target)
                                           : computeWord(inner, target);
  }
  if ((!payload.varies(value) || vectors.contains(value)) &&
      fitsElement(value.getType()))
    return emit(VectorKind::Move, target.view.build(builder, loc),
                operandOf(value), loc);
  DenseSet<Value> seen;
  prepareScalar(value, seen);
  computeByLane(value, target);
}

void VectorWriter::computeFunction(Operation *inner, const Target &target) {
  LaneCode code = codeAt(inner->getLoc());
  GuardedFunction function = beginFunction(
      code, inner, llvm::map_to_vector<2>(inner->getOperands(), [&](Value x) {
        return laneOperandOf(x);
      }));
  branch(
      function.isUnusual, code.loc,
      [&] { computeByLane(inner->getResult(0), target); },
      [&] { function.finish(code, target.view); });
}

/// The reciprocal of a scalar, and whether it is too large or small for use.
static std::pair<LaneOperand, Value> reciprocalOf(Value divisor,
                                                  LaneCode &code) {
  ImplicitLocOpBuilder builder(code.loc, code.builder);
  Value inverse = builder.createOrFold<arith::DivFOp>(code.number(1), divisor);
  Value size = builder.createOrFold<math::AbsFOp>(
      builder.createOrFold<arith::AddFOp>(inverse, divisor));
  return {inverse,
          model::markRare(arith::CmpFOp::create(
              builder, arith::CmpFPredicate::UGE, size, code.number(0x1p126)))};
}

void VectorWriter::computeQuotient(arith::DivFOp division,
                                   const Target &target) {
  LaneCode code = codeAt(division.getLoc());
  Value divisor = division.getRhs();
  bool isOne = matchPattern(division.getLhs(), m_OneFloat());
  auto byLane = [&] { computeByLane(division, target); };
  // One that seldom runs is not worth the code of a reciprocal.
  if (model::isRare(division)) {
    for (Value operand : division->getOperands())
      laneOperandOf(operand);
    return byLane();
  }
  if (!payload.varies(divisor) && !reciprocals.contains(divisor))
    reciprocals.insert(
        {divisor, reciprocalOf(scalars.lookupOrDefault(divisor), code)});
  LaneOperand dividend = laneOperandOf(division.getLhs());
  if (!reciprocals.contains(divisor)) {
    auto root = divisor.getDefiningOp<math::SqrtOp>();
    GuardedFunction inverse =
        root && isPending(root, Form::Vector)
            ? beginInverseRoot(code, lanesOf(root.getOperand()))
            : beginReciprocal(code, lanesOf(divisor));
    if (isOne && divisor.hasOneUse())
      return branch(inverse.isUnusual, code.loc, byLane,
                    [&] { inverse.finish(code, target.view); });
    LaneOperand lanes = code.floats();
    inverse.finish(code, lanes);
    reciprocals.insert({divisor, {lanes, inverse.isUnusual}});
  }
  auto [inverse, isUnusual] = reciprocals.at(divisor);
  branch(isUnusual, code.loc, byLane, [&] {
    if (isOne)
      code.run(csl::Builtin::fmovs, target.view, inverse);
    else
      code.run(csl::Builtin::fmuls, target.view, {dividend, inverse});
  });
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
Value VectorWriter::testForNaN(ArrayRef<Value> operands, Location loc) {
  const Value *scalar = llvm::find_if_not(operands, isView);
  Value probe =
      scalar != operands.end()
          ? *scalar
          : arith::ConstantOp::create(
                builder, loc,
                builder.getZeroAttr(getElementTypeOrSelf(operands[0])));
  Value terms = *llvm::find_if(operands, isView);
  if (scalar == operands.end() && operands.size() > 1) {
    terms = newTemporary(probe.getType(), loc).view.build(builder, loc);
    emit(VectorKind::Add, terms, operands, loc);
  }
  probe = fold(VectorKind::Add, probe, terms, loc);
  return arith::CmpFOp::create(builder, loc, arith::CmpFPredicate::UNE, probe,
                               probe);
}

static bool isNumber(Value value) {
  APFloat constant(0.0F);
  return matchPattern(value, m_ConstantFloat(&constant)) && !constant.isNaN();
}

/// The earliest value that is a NaN in just the lanes where `value` is.
static Value sourceOfNaNs(Value value) {
  Operation *op = value.getDefiningOp();
  APFloat constant(0.0F);
  bool passesOn =
      op && (isa<arith::NegFOp, math::AbsFOp>(op) ||
             (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(op) &&
              matchPattern(op->getOperand(1), m_ConstantFloat(&constant)) &&
              constant.isNormal()));
  return passesOn ? sourceOfNaNs(op->getOperand(0)) : value;
}

/// Tests only those of `values`, all computed, that no earlier test speaks for.
/// A limiter takes many extrema of the same few.
Value VectorWriter::mayBeNaN(ArrayRef<Value> values, Location loc) {
  SetVector<Value> conditions;
  SmallVector<Value, 2> untested, sources;
  for (Value value : values) {
    Value source = sourceOfNaNs(value);
    if (Value known = suspicions.lookup(source)) {
      conditions.insert(known);
    } else if (!isNumber(value) && !llvm::is_contained(sources, source)) {
      untested.push_back(operandOf(value));
      sources.push_back(source);
    }
  }
  if (!untested.empty()) {
    Value test =
        llvm::any_of(untested, isView)
            ? testForNaN(untested, loc)
            : arith::CmpFOp::create(builder, loc, arith::CmpFPredicate::UNE,
                                    untested[0], untested[0]);
    conditions.insert(test);
    for (Value source : sources)
      suspicions[source] = test;
  }
  return conditions.size() == 1
             ? conditions[0]
             : model::markRare(arith::OrIOp::create(builder, loc, conditions[0],
                                                    conditions[1]));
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
  Value isSuspect = mayBeNaN(extremum.operands, loc);
  branch(
      isSuspect, loc, [&] { computeByLane(inner->getResult(0), target); },
      vectorForm);
  suspicions[inner->getResult(0)] = isSuspect;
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
  if (isa<arith::AddIOp>(inner))
    return writeCount(inner);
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
  branch(
      testForNaN({start, terms}, loc), loc,
      [&] {
        writeScalarOp(inner);
        keep(scalars.lookup(result));
      },
      [&] {
        Value first = mirrored(start);
        keep(mirrored(fold(VectorKind::Maximum, first, mirrored(terms), loc)));
      });
  scalars.map(result, memref::LoadOp::create(builder, loc, total));
}
