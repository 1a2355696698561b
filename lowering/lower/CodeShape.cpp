#include "lowering/lower/CodeShape.h"

#include "dialects/csl/Routine.h"
#include "dialects/stencil/Stencil.h"
#include "lowering/lower/Identifiers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stencil;

template <typename Uniqued> static uintptr_t identityOf(Uniqued thing) {
  return reinterpret_cast<uintptr_t>(thing.getAsOpaquePointer());
}

/// All of `op` but its operands and its regions.
static void describe(Operation *op, std::vector<uintptr_t> &form) {
  llvm::append_values(form, identityOf(op->getName()), op->getNumOperands(),
                      op->getNumResults(),
                      identityOf(op->getPropertiesAsAttribute()));
  for (NamedAttribute attribute : op->getDiscardableAttrs())
    if (attribute.getName() != kOperandNamesAttr)
      llvm::append_values(form, identityOf(attribute.getName()),
                          identityOf(attribute.getValue()));
  for (Type type : op->getResultTypes())
    form.push_back(identityOf(type));
}

unsigned KnownValues::numberOf(Value value) {
  if (auto found = numbers.find(value); found != numbers.end())
    return found->second;
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumResults() != 1 ||
      !(isa<csl::ClipOp, csl::CoordinateOp, memref::GetGlobalOp>(op) ||
        csl::isComptime(value)))
    return numbers[value] = 0;
  std::vector<uintptr_t> form;
  describe(op, form);
  for (Value operand : op->getOperands())
    form.push_back(numberOf(operand));
  return numbers[value] =
             forms.try_emplace(std::move(form), forms.size() + 1).first->second;
}

static bool isArithmetic(Operation *op) {
  return op->getNumRegions() == 0 && (isa<csl::DsdOp>(op) || isPure(op));
}

/// Whether `op` belongs to the one op that uses it.
static bool isPartOfUser(Operation *op, KnownValues &known) {
  if (!isArithmetic(op) || !op->hasOneUse() || known.contains(op))
    return false;
  return op->user_begin()->getBlock() == op->getBlock();
}

static void gatherBefore(Operation *user, KnownValues &known) {
  for (Value operand : user->getOperands())
    if (Operation *op = operand.getDefiningOp();
        op && isPartOfUser(op, known)) {
      op->moveBefore(user);
      gatherBefore(op, known);
    }
}

SmallVector<Operation *> stencil::statementsOf(Block &block,
                                               KnownValues &known) {
  SmallVector<Operation *> statements, users;
  DenseSet<Operation *> dependent;
  for (Operation &op : block) {
    bool isStatement =
        !isArithmetic(&op) || llvm::any_of(op.getOperands(), [&](Value value) {
          return dependent.contains(value.getDefiningOp());
        });
    if (isStatement)
      dependent.insert(&op);
    if (isPartOfUser(&op, known))
      continue;
    users.push_back(&op);
    if (isStatement && !op.hasTrait<OpTrait::IsTerminator>())
      statements.push_back(&op);
  }
  for (Operation *user : users)
    gatherBefore(user, known);
  return statements;
}

/// Whether CSL needs to know `use` as it compiles.
static bool mustBeKnown(OpOperand &use) {
  unsigned position = use.getOperandNumber();
  if (auto dsd = dyn_cast<csl::DsdOp>(use.getOwner()))
    return &use == &dsd.getBaseMutable() ||
           (!dsd.isMem1d() && &use != &dsd.getOffsetMutable());
  auto call = dyn_cast<csl::CallOp>(use.getOwner());
  if (!call)
    return false;
  const csl::Parameter &parameter =
      call.getRoutine().parameters.begin()[position];
  return parameter.isComptime || parameter.needs ||
         use.get().getType().isIndex();
}

namespace {
class ShapeTracer {
public:
  ShapeTracer(CodeShape &shape, KnownValues &known)
      : shape(shape), known(known) {}

  void addStatement(Operation *op);
  void finish();

private:
  void add(Operation *op);
  void define(ValueRange values) {
    for (Value value : values)
      numbers.try_emplace(value, numbers.size());
  }

  CodeShape &shape;
  KnownValues &known;
  DenseMap<Value, uintptr_t> numbers;
  /// Whether a DSD has extents that are only valid where its sweep runs.
  bool needsGuards = false;
};
} // namespace

void ShapeTracer::addStatement(Operation *op) {
  for (Value operand : op->getOperands())
    if (Operation *part = operand.getDefiningOp();
        part && isPartOfUser(part, known))
      addStatement(part);
  shape.ops.push_back(op);
  add(op);
}

void ShapeTracer::add(Operation *op) {
  enum Mark : uintptr_t { kOwnValue, kHole, kBlock, kEnd };
  auto call = dyn_cast<csl::CallOp>(op);
  shape.canBeCalled &=
      !isa<HostOp, csl::FinishOp>(op) && !(call && call.suspends());
  describe(op, shape.form);
  for (OpOperand &use : op->getOpOperands()) {
    Value value = use.get();
    if (auto own = numbers.find(value); own != numbers.end()) {
      llvm::append_values(shape.form, kOwnValue, own->second);
      continue;
    }
    shape.holes.push_back(&use);
    bool isFixed = mustBeKnown(use);
    llvm::append_values(shape.form, kHole, identityOf(value.getType()),
                        isFixed ? known.numberOf(value) : 0);
    shape.canBeCalled &= !isa<csl::DsdType>(value.getType()) &&
                         (!isFixed || known.numberOf(value));
    needsGuards |= isFixed && isa<csl::DsdOp>(op) &&
                   value.getType().isIndex() &&
                   !matchPattern(value, m_Constant());
  }
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      shape.form.push_back(kBlock);
      for (Type type : block.getArgumentTypes())
        shape.form.push_back(identityOf(type));
      define(block.getArguments());
      for (Operation &inner : block)
        if (!known.contains(&inner))
          add(&inner);
    }
    shape.form.push_back(kEnd);
  }
  define(op->getResults());
}

void ShapeTracer::finish() {
  for (OpOperand *hole : shape.holes)
    if (needsGuards && hole->get().getType().isInteger(1))
      shape.form.push_back(known.numberOf(hole->get()));
}

CodeShape::CodeShape(ArrayRef<Operation *> statements, KnownValues &known) {
  ShapeTracer tracer(*this, known);
  for (Operation *statement : statements) {
    tracer.addStatement(statement);
    canBeCalled &= llvm::all_of(statement->getResultTypes(), [](Type type) {
      return type.isIntOrIndexOrFloat();
    });
  }
  tracer.finish();
}
