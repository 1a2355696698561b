#include "lowering/raise/EdgeRule.h"

#include "lowering/raise/GridLoops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace stencil;

constexpr int64_t kMostGhostLines = 8;

scf::ForOp stencil::soleCounterOf(Value value) {
  llvm::SetVector<Value> reached;
  reached.insert(value);
  scf::ForOp counter;
  for (size_t next = 0; next < reached.size(); ++next) {
    Operation *op = reached[next].getDefiningOp();
    if (op && isMemoryEffectFree(op) && !isa<LoopLikeOpInterface>(op)) {
      op->walk(
          [&](Operation *part) { reached.insert_range(part->getOperands()); });
      continue;
    }
    if (counter)
      return nullptr;
    counter = loopOfCounter(reached[next]);
    if (!counter)
      return nullptr;
  }
  return counter;
}

static std::optional<EdgeRule> ruleAlong(const LinearForm &counter, Value index,
                                         int64_t extent) {
  Interval trips = intervalOf(counter);
  if (!trips.isBounded() || trips.size() < 3)
    return std::nullopt;

  // What `form` may be while the counter is in `part`.
  auto valueIn = [&](const LinearForm &form, Interval part) {
    IntegerSystem system;
    IntegerSystem::Sum sum = system.sumOf(form);
    system.assumeWithin(system.sumOf(counter), part);
    return system.rangeOf(sum, intervalOf(form));
  };
  LinearForm gap = linearFormOf(index) - counter;
  int64_t middle = (trips.min + trips.max) / 2;
  Interval shift = valueIn(gap, {middle, middle});
  if (shift.isEmpty())
    shift = valueIn(gap, {middle + 1, middle + 1});
  if (!shift.isConstant() || trips.min + shift.min < -kMostGhostLines ||
      trips.max + shift.min >= extent + kMostGhostLines ||
      valueIn(gap, {-shift.min, extent - 1 - shift.min}) != shift)
    return std::nullopt;

  EdgeRule rule{counter + shift.min};
  for (int64_t line = 1; line <= kMostGhostLines; ++line)
    for (int64_t position : {-line, extent - 1 + line}) {
      Interval trip{position - shift.min, position - shift.min};
      Interval source = trips.contains(trip)
                            ? valueIn(linearFormOf(index), trip)
                            : Interval::empty();
      if (source.isEmpty())
        continue;
      if (!source.isConstant() || !Interval{0, extent - 1}.contains(source))
        return std::nullopt;
      rule.ghosts[position] = source.min;
    }
  return rule;
}

std::optional<EdgeRule> stencil::edgeRuleOf(Value index, int64_t extent) {
  if (innermostCounterOf(linearFormOf(index)))
    return std::nullopt;
  scf::ForOp loop = soleCounterOf(index);
  if (!loop)
    return std::nullopt;
  // The source's loop may have counted down.
  for (int64_t sign : {1, -1})
    if (auto rule = ruleAlong(LinearForm::atom(loop.getInductionVar()) * sign,
                              index, extent))
      return rule;
  return std::nullopt;
}
