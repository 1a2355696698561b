#include "lowering/vectorise/Payload.h"

#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/VectorOps.h"
#include "lowering/model/VectorForms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace stencil;
using Form = Payload::Form;

std::optional<Extremum> Extremum::match(Operation *op) {
  if (const CombinerRule *rule = ruleOf(op);
      rule && rule->domain == CombinerRule::Floats &&
      rule->keeps != Keeps::Neither)
    return Extremum{rule->keeps == Keeps::Larger,
                    {op->getOperand(0), op->getOperand(1)}};
  auto select = dyn_cast<arith::SelectOp>(op);
  auto test =
      select ? select.getCondition().getDefiningOp<arith::CmpFOp>() : nullptr;
  if (!test || !test->hasOneUse() || test->getBlock() != op->getBlock())
    return std::nullopt;
  using enum arith::CmpFPredicate;
  std::array<Value, 2> arms{select.getTrueValue(), select.getFalseValue()};
  bool isAbove = llvm::is_contained({OGT, OGE, UGT, UGE}, test.getPredicate());
  bool isBelow = llvm::is_contained({OLT, OLE, ULT, ULE}, test.getPredicate());
  if (!(isAbove || isBelow) ||
      !std::ranges::is_permutation(
          arms, std::array<Value, 2>{test.getLhs(), test.getRhs()}))
    return std::nullopt;
  return Extremum{isAbove == (arms[0] == test.getLhs()), arms};
}

std::optional<Payload> Payload::analyse(const LaneOp &op, bool strict) {
  if (op.isPartialReduction())
    return std::nullopt;
  Payload payload(op, strict);
  Block &block = op.payload();
  for (auto [element, view] :
       llvm::zip_equal(block.getArguments(), op.operands)) {
    bool isOutput = element.getArgNumber() >= op.inputCount;
    if (isOutput || !isOneElement(view))
      payload.varying.insert(element);
    View halves = view;
    for (int64_t &stride : halves.strides)
      stride *= 2;
    payload.hasHalves &= halves.fitsDescriptor();
    if (isOutput)
      payload.written.insert(view.base);
    if (isOutput && isOneElement(view) &&
        failed(payload.reduced.add(element,
                                   element.getArgNumber() - op.inputCount)))
      return std::nullopt;
  }
  for (Access access : accessesIn(op.op))
    if (access.isStore())
      payload.written.insert(View::of(access.buffer()).base);

  for (Operation &inner : block.without_terminator())
    if ((payload.forms[&inner] = payload.classify(&inner)) != Form::Uniform)
      payload.varying.insert_range(inner.getResults());
  payload.joinScalarUsers();
  payload.chooseLazyOps();
  for (Operation &inner : block.without_terminator()) {
    BitVector own(op.operands.size());
    for (Value input : inputsOf(&inner))
      own |= payload.readsOf(input);
    payload.reads[&inner] = own;
  }
  return payload;
}

BitVector Payload::readsOf(Value value) const {
  if (isLazy(value.getDefiningOp()))
    return readsOf(value.getDefiningOp());
  BitVector own(op.operands.size());
  if (auto element = dyn_cast<BlockArgument>(value); element && varies(value))
    own.set(element.getArgNumber());
  return own;
}

/// Whether `inner` gives the same result at any time while the op runs.
bool Payload::isUnchanging(Operation *inner) const {
  if (!isa<memref::LoadOp>(inner))
    return isMemoryEffectFree(inner);
  Value base = View::of(Access(inner).buffer()).base;
  return llvm::none_of(written,
                       [&](Value other) { return mayAlias(base, other); });
}

/// In a scalar loop that runs anyway, an extremum costs less than as a vector.
bool Payload::isVectorExtremum(Operation *inner) const {
  std::optional<Extremum> extremum = Extremum::match(inner);
  Type type = inner->getResult(0).getType();
  return extremum && !strict && (type.isF32() || type.isF16()) &&
         llvm::none_of(extremum->operands,
                       [&](Value operand) { return needsScalarLoop(operand); });
}

bool Payload::needsScalarLoop(Value value) const {
  Form form = formOf(value.getDefiningOp());
  return !reduced.contains(value) &&
         (form == Form::Scalar || form == Form::Index);
}

/// Whether `inner` adds so little to an integer that floats can sum it.
bool Payload::isCount(Operation *inner) const {
  if (!isa<arith::AddIOp>(inner) ||
      !inner->getResult(0).getType().isInteger(32))
    return false;
  Value term = inner->getOperand(reduced.contains(inner->getOperand(0)));
  int64_t most = (1 << 24) / laneCountOf(op.dimensions);
  return hasHalves && varies(term) && !needsScalarLoop(term) &&
         fitsWord(term) &&
         Interval{-most, most}.contains(intervalOf(linearFormOf(term)));
}

/// These too cost less in a scalar loop that runs anyway.
bool Payload::isOnWords(Operation *inner) const {
  return hasHalves && model::wordCostOf(inner) &&
         llvm::none_of(inner->getOperands(),
                       [&](Value operand) { return needsScalarLoop(operand); });
}

void Payload::joinScalarUsers() {
  Block &block = op.payload();
  for (Operation &inner : llvm::reverse(block.without_terminator()))
    if (formOf(&inner) == Form::Vector && model::wordCostOf(&inner) &&
        !isVectorExtremum(&inner) &&
        llvm::all_of(inner.getUsers(), [&](Operation *user) {
          return formOf(block.findAncestorOpInBlock(*user)) == Form::Scalar;
        }))
      forms[&inner] = Form::Scalar;
}

bool Payload::isMask(Value value) const {
  return value.getType().isInteger(1) &&
         formOf(value.getDefiningOp()) == Form::Vector;
}

Type Payload::laneTypeOf(Value value) const {
  bool isNarrowed = value.getType().isInteger(32) &&
                    formOf(value.getDefiningOp()) == Form::Vector &&
                    isHeldInWord(value);
  return isNarrowed ? IntegerType::get(value.getContext(), 16)
                    : value.getType();
}

Form Payload::classify(Operation *inner) const {
  if (isa<linalg::IndexOp>(inner))
    return Form::Index;
  auto isVarying = [&](Value value) { return varies(value); };
  bool usesLane =
      inner->walk([](linalg::IndexOp) { return WalkResult::interrupt(); })
          .wasInterrupted();
  if (!usesLane && llvm::none_of(inputsOf(inner), isVarying) &&
      isUnchanging(inner))
    return Form::Uniform;
  if (inner->getNumResults() != 1 || inner->getNumRegions() ||
      !isMemoryEffectFree(inner))
    return Form::Scalar;

  Value result = inner->getResult(0);
  Type type = result.getType();
  bool hasVectors = type.isF32() || type.isF16();
  if (reduced.contains(result) && isCount(inner))
    return Form::Fold;
  if (reduced.contains(result))
    return hasVectors && !strict &&
                   (isa<arith::AddFOp, arith::SubFOp>(inner) ||
                    isVectorExtremum(inner)) &&
                   llvm::all_of(inner->getOperands(), isVarying)
               ? Form::Fold
               : Form::Scalar;
  if ((hasVectors && vectorKindOf(inner)) || isVectorExtremum(inner) ||
      isOnWords(inner) ||
      (hasHalves && !strict && model::functionCostOf(inner)))
    return Form::Vector;
  bool ofIndices = llvm::all_of(inner->getOperands(), [&](Value operand) {
    return !varies(operand) || formOf(operand.getDefiningOp()) == Form::Index;
  });
  return ofIndices && !isa<FloatType>(type) ? Form::Index : Form::Scalar;
}

/// Arithmetic is lazy if it has one use, or if all its uses are in one scalar
/// loop.
void Payload::chooseLazyOps() {
  Block &block = op.payload();
  DenseMap<Operation *, Operation *> scalarLoops;
  for (Operation &inner : llvm::reverse(block.without_terminator())) {
    Form form = formOf(&inner);
    if (form == Form::Scalar)
      scalarLoops[&inner] = &inner;
    if ((form != Form::Vector && form != Form::Scalar) ||
        inner.getNumResults() != 1 || inner.getNumRegions() ||
        reduced.contains(inner.getResult(0)) || !isUnchanging(&inner))
      continue;

    SetVector<Operation *> loops;
    for (Operation *user : inner.getUsers())
      loops.insert(scalarLoops.lookup(block.findAncestorOpInBlock(*user)));
    bool inOneLoop = loops.size() == 1 && loops[0];
    if (form == Form::Scalar && inOneLoop)
      scalarLoops[&inner] = loops[0];
    if (inOneLoop || inner.use_empty() || inner.hasOneUse())
      lazy.insert(&inner);
  }
}
