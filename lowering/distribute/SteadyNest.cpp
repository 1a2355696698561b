#include "lowering/distribute/SteadyNest.h"

#include "dialects/csl_stencil/CslStencil.h"
#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Trips.h"
#include "lowering/analysis/View.h"
#include "lowering/distribute/BundleSums.h"
#include "lowering/model/MemoryUse.h"
#include "lowering/model/VectorForms.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace stencil;

/// What a point saves if a value that follows from its indices needs no loop.
constexpr double kScalarLoopCycles = 15;
constexpr int64_t kFewestLanes = 8;

static Interval valuesOf(Value counter) {
  return intervalOf(LinearForm::atom(counter));
}

SteadyNest::SteadyNest(scf::ForOp innermost) : innermost(innermost) {
  size_t inside = 0;
  for (Operation *op = innermost; !isa<func::FuncOp>(op);
       op = op->getParentOp()) {
    auto loop = dyn_cast<scf::ForOp>(op);
    if (op->hasAttr(attr::kParallel) || op->hasAttr(kStripsAttr) ||
        isa<scf::IfOp>(op)) {
      levels.push_back(op);
    } else if (isa<scf::WhileOp>(op) ||
               (loop && constantTripCount(loop).value_or(2) > 1)) {
      steps = op;
      inside = levels.size();
    }
  }
  levels.truncate(inside);
  std::ranges::reverse(levels);
  for (Operation *level : levels) {
    auto loop = dyn_cast<scf::ForOp>(level);
    bool isFixed = llvm::all_of(level->getOperands().take_front(loop ? 3 : 1),
                                [&](Value value) { return isSteady(value); });
    if (!isFixed ||
        (loop ? !valuesOf(loop.getInductionVar()).isBounded()
              : !level->getRegion(0).isAncestor(&innermost.getRegion()))) {
      steps = nullptr;
      return;
    }
    if (loop)
      counters.push_back(loop.getInductionVar());
  }
}

int64_t SteadyNest::lanes() const {
  int64_t count = 1;
  for (Value counter : counters)
    count = std::min<int64_t>(count * valuesOf(counter).size(), INT32_MAX);
  return count;
}

/// Whether the steps do nothing to `buffer`, or to its halo, but load from it.
bool SteadyNest::isUntouched(Value buffer) const {
  return !steps
              ->walk([&](Operation *op) -> WalkResult {
                return success(
                    isa<memref::LoadOp>(op) ||
                    llvm::none_of(op->getOperands(), [&](Value operand) {
                      return isa<MemRefType>(operand.getType()) &&
                             shareRoot(View::of(operand).base, buffer);
                    }));
              })
              .wasInterrupted();
}

bool SteadyNest::isSteady(Value value) {
  if (auto known = steady.find(value); known != steady.end())
    return known->second;
  Operation *op = value.getDefiningOp();
  bool result = false;
  if (isa<MemRefType>(value.getType()))
    result = !isDefinedIn(value, steps) && isUntouched(View::of(value).base);
  else if (!isDefinedIn(value, steps) || llvm::is_contained(counters, value))
    result = true;
  else if (op && op->getNumRegions() == 0 && op->getNumResults() == 1 &&
           (isPure(op) || isa<memref::LoadOp>(op)))
    result = llvm::all_of(op->getOperands(),
                          [&](Value operand) { return isSteady(operand); });
  return steady[value] = result;
}

/// `value` and all that the innermost loop computes it from, but for addresses.
SetVector<Value> SteadyNest::partsOf(Value value) const {
  SetVector<Value> needed;
  needed.insert(value);
  for (size_t next = 0; next < needed.size(); ++next)
    if (Operation *op = computerOf(needed[next]))
      needed.insert_range(op->getOperands());
  return needed;
}

/// Null unless `value` comes from arithmetic in the innermost loop.
Operation *SteadyNest::computerOf(Value value) const {
  Operation *op = value.getDefiningOp();
  return op && innermost->isProperAncestor(op) && !isa<memref::LoadOp>(op)
             ? op
             : nullptr;
}

double SteadyNest::cyclesOf(Value value) const {
  double cycles = 0;
  for (Value part : partsOf(value))
    if (llvm::is_contained(counters, part))
      cycles += kScalarLoopCycles;
    else if (Operation *op = computerOf(part))
      cycles += model::cyclesInVector(op);
  return cycles;
}

SmallVector<Operation *> SteadyNest::functionsIn(Value value) const {
  SmallVector<Operation *> functions;
  for (Value part : partsOf(value))
    if (Operation *op = computerOf(part); op && model::functionCostOf(op))
      functions.push_back(op);
  return functions;
}

SmallVector<SteadyField> SteadyNest::findFields(bool strict) {
  SmallVector<SteadyField> fields;
  if (!steps || lanes() < kFewestLanes)
    return fields;
  for (Operation &op : innermost.getBody()->without_terminator()) {
    Value value = op.getNumResults() == 1 ? op.getResult(0) : nullptr;
    if (!value || !(value.getType().isF32() || value.getType().isInteger(1)) ||
        !isSteady(value))
      continue;
    SteadyField plain{value, cyclesOf(value)}, inverse = plain;
    bool isWanted = false, isOnlyAdded = true;
    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      auto division = dyn_cast<arith::DivFOp>(user);
      if (user->getBlock() == op.getBlock() && user->getNumResults() == 1 &&
          isSteady(user->getResult(0)))
        continue;
      if (division && !strict && use.getOperandNumber() == 1 &&
          division.getLhs() != value && model::functionCostOf(division)) {
        inverse.divisions.push_back(division);
        continue;
      }
      // Only a choice can use a kept condition as a mask.
      isWanted |= value.getType().isF32() || isa<arith::SelectOp>(user) ||
                  model::wordCostOf(user);
      isOnlyAdded &= isa<arith::AddFOp, arith::SubFOp>(user);
    }
    if (!inverse.divisions.empty()) {
      inverse.savedCycles += model::cyclesInVector(inverse.divisions[0]) - 1;
      fields.push_back(inverse);
    }
    // The least saving that pays. A product that is only added is free anyway,
    // and a kept condition has to be turned back into a mask.
    double least = value.getType().isInteger(1) ? 4 : isOnlyAdded ? 1.5 : 1;
    if (isWanted && plain.savedCycles >= least)
      fields.push_back(plain);
  }
  return fields;
}

Value SteadyNest::copy(OpBuilder &builder, Value value,
                       IRMapping &mapping) const {
  if (!mapping.contains(value) && isDefinedIn(value, steps)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      copy(builder, operand, mapping);
    builder.clone(*value.getDefiningOp(), mapping);
  }
  return mapping.lookupOrDefault(value);
}

/// Writes the nest around `body`, which may pass `carried` on.
Value SteadyNest::repeat(OpBuilder &builder, ArrayRef<Operation *> rest,
                         IRMapping &outer, Value carried, Body body) const {
  if (rest.empty())
    return body(builder, outer, carried);
  Operation *level = rest.front();
  auto inputs = llvm::map_to_vector(
      level->getOperands().take_front(isa<scf::IfOp>(level) ? 1 : 3),
      [&](Value value) { return copy(builder, value, outer); });
  IRMapping mapping = outer;
  auto yield = [](OpBuilder &inner, Location loc, Value value) {
    scf::YieldOp::create(inner, loc, value ? ValueRange(value) : ValueRange());
  };
  auto fill = [&](OpBuilder &inner, Location loc, Value value) {
    yield(inner, loc, repeat(inner, rest.drop_front(), mapping, value, body));
  };
  Operation *made;
  if (auto loop = dyn_cast<scf::ForOp>(level)) {
    made = scf::ForOp::create(
        builder, loop.getLoc(), inputs[0], inputs[1], inputs[2],
        carried ? ValueRange(carried) : ValueRange(),
        [&](OpBuilder &inner, Location loc, Value counter, ValueRange values) {
          mapping.map(loop.getInductionVar(), counter);
          fill(inner, loc, carried ? values[0] : nullptr);
        });
    made->setAttr(attr::kParallel, builder.getUnitAttr());
  } else {
    made = scf::IfOp::create(
        builder, level->getLoc(), inputs[0],
        [&](OpBuilder &inner, Location loc) { fill(inner, loc, carried); },
        [&](OpBuilder &inner, Location loc) { yield(inner, loc, carried); });
  }
  return carried ? made->getResult(0) : Value();
}

/// Whether `load` reads an element for each point, of an array that the host
/// sends afresh at each launch and nothing else touches those elements.
bool SteadyNest::canBeHome(memref::LoadOp load) const {
  auto array = dyn_cast<BlockArgument>(load.getMemRef());
  if (!array || !isa<func::FuncOp>(array.getOwner()->getParentOp()) ||
      !csl_stencil::tileOf(array.getType()) || !load.getType().isF32())
    return false;
  auto formsOf = [](Operation *op) {
    return llvm::map_to_vector(Access(op).indices(),
                               [](Value index) { return linearFormOf(index); });
  };
  SmallVector<LinearForm> own = formsOf(load);
  // The start of a strip comes with the counter within it.
  auto isOfStrip = [](Value value) {
    return value.getParentBlock()->getParentOp()->hasAttr(kStripsAttr);
  };
  Value innerCounter = scf::ForOp(innermost).getInductionVar();
  auto isIndexed = [&](Value counter) {
    return isOfStrip(counter) || llvm::any_of(own, [&](const LinearForm &form) {
             return form.coefficientOf(counter) &&
                    llvm::all_of(form.terms, [&](LinearForm::Term term) {
                      return term.atom == counter ||
                             (isOfStrip(term.atom) && counter == innerCounter);
                    });
           });
  };
  auto isApart = [](auto forms) {
    auto [first, second] = forms;
    return intervalOf(first).intersect(intervalOf(second)).isEmpty();
  };
  // Whatever else is stored there must be of no use to the host either.
  bool isDropped = bool(load->getParentOfType<func::FuncOp>().getArgAttr(
      array.getArgNumber(), attr::kReadOnly));
  // A loop around the steps would otherwise overwrite an element in each turn.
  SmallVector<Value> all = counters;
  for (auto loop = steps->getParentOfType<scf::ForOp>(); loop;
       loop = loop->getParentOfType<scf::ForOp>())
    if (constantTripCount(loop) != 1)
      all.push_back(loop.getInductionVar());
  return llvm::all_of(all, isIndexed) &&
         llvm::all_of(array.getUsers(), [&](Operation *user) {
           return user == load ||
                  (Access(user) && (isDropped || !Access(user).isStore()) &&
                   llvm::any_of(llvm::zip(own, formsOf(user)), isApart));
         });
}

/// The ops that nothing needs once `fields` are kept, from the last on.
SetVector<Operation *>
SteadyNest::sparedBy(ArrayRef<SteadyField> fields) const {
  DenseSet<OpOperand *> served;
  for (const SteadyField &field : fields) {
    for (arith::DivFOp division : field.divisions)
      served.insert(&division.getRhsMutable());
    if (field.divisions.empty())
      served.insert_range(llvm::make_pointer_range(field.value.getUses()));
  }
  SetVector<Operation *> dead;
  for (Operation &op : llvm::reverse(*scf::ForOp(innermost).getBody()))
    if (wouldOpBeTriviallyDead(&op) &&
        llvm::all_of(op.getUses(), [&](OpOperand &use) {
          return served.contains(&use) || dead.contains(use.getOwner());
        }))
      dead.insert(&op);
  return dead;
}

/// A function counts once, and not at all if what is left still needs it.
double SteadyNest::savingOf(ArrayRef<SteadyField> fields) const {
  double cycles = 0;
  for (const SteadyField &field : fields) {
    cycles += field.savedCycles;
    for (Operation *function : functionsIn(field.value))
      cycles -= model::cyclesInVector(function);
  }
  for (Operation *op : sparedBy(fields))
    if (model::functionCostOf(op) && !op->use_empty())
      cycles += model::cyclesInVector(op);
  return cycles;
}

SmallVector<SteadyField>
SteadyNest::cutAtFunctions(ArrayRef<SteadyField> fields) const {
  SmallVector<SteadyField> cut;
  SetVector<Operation *> functions;
  for (const SteadyField &field : fields) {
    SmallVector<Operation *> own = functionsIn(field.value);
    functions.insert_range(own);
    if (own.empty())
      cut.push_back(field);
  }
  for (Operation *function : functions)
    if (!sparedBy(cut).contains(function))
      cut.push_back({function->getResult(0), cyclesOf(function->getResult(0))});
  return cut;
}

void SteadyNest::findHomes(MutableArrayRef<SteadyField> fields) const {
  for (SteadyField &field : fields)
    field.home = nullptr;
  SmallVector<memref::LoadOp> loads;
  for (Operation *op : sparedBy(fields))
    if (auto load = dyn_cast<memref::LoadOp>(op))
      loads.push_back(load);
  llvm::erase_if(loads, [&](auto load) { return !canBeHome(load); });
  for (SteadyField &field : fields)
    if (field.value.getType().isF32() && !loads.empty())
      field.home = loads.pop_back_val();
}

SmallVector<Value> SteadyNest::indicesIn(OpBuilder &builder, IRMapping &mapping,
                                         const SteadyField &field) const {
  if (memref::LoadOp home = field.home)
    return llvm::map_to_vector(home.getIndices(), [&](Value index) {
      return copy(builder, index, mapping);
    });
  return llvm::map_to_vector(counters, [&](Value counter) {
    return (LinearForm::atom(mapping.lookupOrDefault(counter)) -
            valuesOf(counter).min)
        .build(builder, counter.getLoc());
  });
}

/// Replaces the divisors in `buffer` by their reciprocals, unless the condition
/// that this gives holds: that of a denormal may overflow.
Value SteadyNest::invert(const SteadyField &field, Value buffer) {
  Location loc = field.value.getLoc();
  OpBuilder builder(steps);
  auto number = [&](float value) -> Value {
    return arith::ConstantOp::create(builder, loc,
                                     builder.getF32FloatAttr(value));
  };
  Value zero = number(0), one = number(1);
  Value least = number(std::numeric_limits<float>::min());
  IRMapping mapping;
  Value denormals =
      repeat(builder, levels, mapping, zero,
             [&](OpBuilder &inner, IRMapping &at, Value sum) -> Value {
               Value size = math::AbsFOp::create(
                   inner, loc,
                   memref::LoadOp::create(inner, loc, buffer,
                                          indicesIn(inner, at, field)));
               Value isSmall = arith::CmpFOp::create(
                   inner, loc, arith::CmpFPredicate::OLT, size, least);
               Value term =
                   arith::SelectOp::create(inner, loc, isSmall, size, zero);
               return arith::AddFOp::create(inner, loc, sum, term);
             });
  Value isKept = model::markRare(arith::CmpFOp::create(
      builder, loc, arith::CmpFPredicate::OGT, denormals, zero));
  OpBuilder otherwise =
      scf::IfOp::create(builder, loc, isKept, /*withElseRegion=*/true)
          .getElseBodyBuilder();
  repeat(otherwise, levels, mapping, nullptr,
         [&](OpBuilder &inner, IRMapping &at, Value) {
           SmallVector<Value> indices = indicesIn(inner, at, field);
           Value divisor = memref::LoadOp::create(inner, loc, buffer, indices);
           memref::StoreOp::create(
               inner, loc, arith::DivFOp::create(inner, loc, one, divisor),
               buffer, indices);
           return Value();
         });
  return isKept;
}

void SteadyNest::hoist(ArrayRef<SteadyField> fields) {
  OpBuilder ahead(steps);
  auto shape = llvm::map_to_vector(
      counters, [](Value counter) { return valuesOf(counter).size(); });
  auto buffers =
      llvm::map_to_vector(fields, [&](const SteadyField &field) -> Value {
        if (memref::LoadOp home = field.home) {
          auto array = cast<BlockArgument>(home.getMemRef());
          steps->getParentOfType<func::FuncOp>().setArgAttr(
              array.getArgNumber(), attr::kReadOnly, ahead.getUnitAttr());
          return array;
        }
        Location loc = field.value.getLoc();
        StringRef name = nameIn(loc).empty() ? "steady" : nameIn(loc);
        return memref::AllocOp::create(
            ahead,
            withName(loc, name + (field.divisions.empty() ? "" : "_inverse")),
            MemRefType::get(shape, field.value.getType()));
      });
  IRMapping mapping;
  repeat(ahead, levels, mapping, nullptr,
         [&](OpBuilder &inner, IRMapping &at, Value) {
           // All are computed before any is stored over its source.
           for (const SteadyField &field : fields)
             copy(inner, field.value, at);
           for (auto [field, buffer] : llvm::zip_equal(fields, buffers))
             memref::StoreOp::create(inner, field.value.getLoc(),
                                     at.lookup(field.value), buffer,
                                     indicesIn(inner, at, field));
           return Value();
         });

  for (auto [field, buffer] : llvm::zip_equal(fields, buffers)) {
    ImplicitLocOpBuilder builder(field.home ? field.value.getLoc()
                                            : buffer.getLoc(),
                                 field.value.getDefiningOp());
    IRMapping same;
    same.map(counters, counters);
    Value kept = memref::LoadOp::create(builder, buffer,
                                        indicesIn(builder, same, field));
    if (field.divisions.empty()) {
      Value(field.value).replaceAllUsesWith(kept);
      continue;
    }
    Value isKept = invert(field, buffer);
    for (arith::DivFOp division : field.divisions) {
      division.getRhsMutable().set(kept);
      model::markRare(division);
      builder.setInsertionPointAfter(division);
      builder.setLoc(division.getLoc());
      Value product = arith::MulFOp::create(builder, division.getLhs(), kept);
      auto quotient =
          arith::SelectOp::create(builder, isKept, division, product);
      division.getResult().replaceAllUsesExcept(quotient, quotient);
    }
  }
}
