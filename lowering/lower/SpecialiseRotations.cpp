#include "dialects/csl/Routine.h"
#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Quotient.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/lower/Memory.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/RegionUtils.h"

namespace stencil {
#define GEN_PASS_DEF_SPECIALISEROTATIONSPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// Enough for a swap and a rotation of three in one loop.
constexpr size_t kLongestPeriod = 6;
constexpr int64_t kMostBytes = 8192;
/// The code that makes a DSD at run time.
constexpr int64_t kDescriptorBytes = 12;

namespace {
/// The offset that each pointer holds in one turn of a loop.
using Arrangement = llvm::SmallMapVector<Value, int64_t, 4>;

struct Rotation {
  SmallVector<Arrangement> arrangements;
  /// Whether the loop can meet no other.
  bool isComplete = true;
};
} // namespace

/// `value` as a remainder such as `(t + 1) % 3`, of the counter of `loop`.
static std::optional<Quotient> timeLevelOf(Value value, scf::ForOp loop) {
  std::optional<Quotient> level = Quotient::of(value);
  bool isLevel = level && level->isRemainder &&
                 level->divisor <= int64_t(kLongestPeriod) &&
                 level->dividend.terms.size() == 1 &&
                 level->dividend.terms[0].atom == loop.getInductionVar() &&
                 intervalOf(level->dividend).min >= 0;
  return isLevel ? level : std::nullopt;
}

/// Makes time levels into variables that trade places, as pointers do. A loop
/// with a flag may be left early, which it could not be if they moved on.
static void carryTimeLevels(scf::ForOp loop) {
  std::optional<int64_t> lower = getConstantIntValue(loop.getLowerBound());
  std::optional<int64_t> step = getConstantIntValue(loop.getStep());
  if (!lower || !step || csl::servicesOf(loop).none() ||
      llvm::any_of(loop.getResultTypes(),
                   [](Type type) { return type.isInteger(1); }))
    return;
  // By the divisor and the counter's factor; each with what is added.
  llvm::MapVector<std::pair<int64_t, int64_t>,
                  SmallVector<std::pair<Value, int64_t>>>
      families;
  loop.getBody()->walk([&](Operation *op) {
    if (op->getNumResults() == 1 && op->getResult(0).getType().isIntOrIndex())
      if (std::optional<Quotient> level = timeLevelOf(op->getResult(0), loop))
        families[{level->divisor, level->dividend.terms[0].coefficient}]
            .emplace_back(op->getResult(0), level->dividend.constant);
  });
  IRRewriter rewriter(loop);
  Location loc = loop.getLoc();
  for (const auto &[kind, levels] : families) {
    auto [count, factor] = kind;
    rewriter.setInsertionPoint(loop);
    SmallVector<Value> starts;
    for (int64_t added = 0; added < count; ++added)
      starts.push_back(arith::ConstantIndexOp::create(
          rewriter, loc, llvm::mod(factor * *lower + added, count)));
    loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
        rewriter, starts, /*replaceInitOperandUsesInLoop=*/false,
        [&](OpBuilder &, Location, ArrayRef<BlockArgument> now) {
          SmallVector<Value> next(now);
          std::ranges::rotate(next,
                              next.begin() + llvm::mod(factor * *step, count));
          return next;
        }));
    auto variables = loop.getRegionIterArgs().take_back(count);
    for (BlockArgument variable : variables)
      variable.setLoc(withName(loc, "level"));
    for (auto [level, added] : levels) {
      Value variable = variables[llvm::mod(added, count)];
      for (Operation *user : level.getUsers())
        if (isa<arith::IndexCastOp>(user) &&
            user->getResult(0).getType().isIndex())
          user->getResult(0).replaceAllUsesWith(variable);
      rewriter.setInsertionPointAfterValue(level);
      level.replaceAllUsesWith(
          resize(rewriter, level.getLoc(), variable, level.getType()));
    }
  }
}

/// The loop argument that `value` is a copy of, or else `value`.
static Value sourceOf(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto loop = argument
                  ? dyn_cast<scf::WhileOp>(argument.getOwner()->getParentOp())
                  : nullptr;
  return loop && argument.getOwner() == loop.getAfterBody()
             ? loop.getConditionOp().getArgs()[argument.getArgNumber()]
             : value;
}

/// What `value` holds in the first turn of all the loops around it.
static std::optional<int64_t> firstValueOf(Value value) {
  while (auto argument = dyn_cast<BlockArgument>(value = sourceOf(value))) {
    auto loop =
        dyn_cast<LoopLikeOpInterface>(argument.getOwner()->getParentOp());
    OpOperand *init = loop ? loop.getTiedLoopInit(argument) : nullptr;
    if (!init)
      break;
    value = init->get();
  }
  return getConstantIntValue(value);
}

static Rotation rotationOf(LoopLikeOpInterface loop) {
  Rotation rotation;
  Arrangement now;
  DenseMap<Value, Value> successors;
  for (auto [pointer, next] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getYieldedValues())) {
    successors[pointer] = sourceOf(next);
    if (std::optional<int64_t> first = firstValueOf(pointer);
        first && pointer.getType().isIndex())
      now[pointer] = *first;
  }
  // Only those that take each other's values can be followed.
  for (size_t before = 0; std::exchange(before, now.size()) != now.size();)
    now.remove_if([&, known = now](const auto &entry) {
      return !known.contains(successors[entry.first]);
    });
  for (Value pointer : now.keys())
    rotation.isComplete &=
        getConstantIntValue(
            loop.getTiedLoopInit(cast<BlockArgument>(pointer))->get())
            .has_value();

  auto isNow = [&](const Arrangement &seen) { return llvm::equal(seen, now); };
  while (llvm::none_of(rotation.arrangements, isNow)) {
    if (rotation.arrangements.size() == kLongestPeriod)
      return {};
    rotation.arrangements.push_back(now);
    for (auto &[pointer, offset] : now)
      offset = rotation.arrangements.back().lookup(successors[pointer]);
  }
  return rotation;
}

/// The DSDs of `block` that would become constants.
static int64_t gainsIn(Block &block, const Arrangement &arrangement) {
  int64_t count = 0;
  block.walk([&](csl::DsdOp dsd) {
    auto atoms = llvm::map_to_vector(
        linearFormOf(dsd.getOffset()).terms,
        [](LinearForm::Term term) { return sourceOf(term.atom); });
    llvm::erase_if(atoms, csl::isComptime);
    count += !atoms.empty() && llvm::all_of(atoms, [&](Value atom) {
      return arrangement.contains(atom);
    });
  });
  return count;
}

/// Puts all of `block` but its terminator in the last arm of a new branch, and
/// a copy for `arrangement` in the first. Gives the last arm.
static Block *addArm(Block &block, ArrayRef<BlockArgument> pointers,
                     const Arrangement &arrangement) {
  Location loc = block.getParentOp()->getLoc();
  Operation *end = block.getTerminator();
  auto leaving = llvm::filter_to_vector(
      llvm::make_pointer_range(end->getOpOperands()), [&](OpOperand *operand) {
        Operation *source = operand->get().getDefiningOp();
        return source && source->getBlock() == &block;
      });
  auto results = llvm::map_to_vector(
      leaving, [](OpOperand *operand) { return operand->get(); });
  auto body =
      llvm::to_vector(llvm::make_pointer_range(block.without_terminator()));

  OpBuilder builder(end);
  IRMapping offsets;
  Value matches;
  for (Value pointer : pointers) {
    Value offset = arith::ConstantIndexOp::create(
        builder, loc, arrangement.lookup(sourceOf(pointer)));
    offsets.map(pointer, offset);
    Value same = arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::eq,
                                       pointer, offset);
    matches =
        matches ? arith::AndIOp::create(builder, loc, matches, same) : same;
  }
  auto branch = scf::IfOp::create(
      builder, loc, matches,
      [&](OpBuilder &arm, Location) {
        for (Operation *op : body)
          arm.clone(*op, offsets);
        scf::YieldOp::create(arm, loc,
                             llvm::map_to_vector(results, [&](Value result) {
                               return offsets.lookup(result);
                             }));
      },
      [&](OpBuilder &arm, Location) {
        Operation *yield = scf::YieldOp::create(arm, loc, results);
        for (Operation *op : body)
          op->moveBefore(yield);
      });
  for (auto [operand, result] : llvm::zip_equal(leaving, branch.getResults()))
    operand->set(result);
  return branch.elseBlock();
}

static void specialise(Block &block, const Rotation &rotation) {
  ArrayRef<Arrangement> tested = rotation.arrangements;
  auto pointers =
      llvm::filter_to_vector(block.getArguments(), [&](Value argument) {
        return tested[0].contains(sourceOf(argument));
      });
  Block *rest = &block;
  for (const Arrangement &arrangement : tested.drop_back(rotation.isComplete))
    rest = addArm(*rest, pointers, arrangement);
  if (!rotation.isComplete)
    return;
  auto builder = OpBuilder::atBlockBegin(rest);
  for (Value pointer : pointers)
    replaceAllUsesInRegionWith(
        pointer,
        arith::ConstantIndexOp::create(builder, pointer.getLoc(),
                                       tested.back().lookup(sourceOf(pointer))),
        *rest->getParent());
}

namespace {
struct SpecialiseRotations
    : stencil::impl::SpecialiseRotationsPassBase<SpecialiseRotations> {
  using SpecialiseRotationsPassBase::SpecialiseRotationsPassBase;

  void runOnOperation() override {
    const TargetFacts &facts = factsOf(chip);
    // The size of code is only an allowance, so some of the room stays free.
    int64_t spareBytes = std::min(
        kMostBytes,
        (facts.memoryBytes - usedBytesOf(getOperation(), facts)) * 7 / 8);
    getOperation().walk(carryTimeLevels);
    getOperation().walk([&](LoopLikeOpInterface loop) {
      Rotation rotation = rotationOf(loop);
      if (rotation.arrangements.size() < 2)
        return;
      int64_t saved = 0;
      auto regions =
          llvm::filter_to_vector(loop.getLoopRegions(), [&](Region *region) {
            int64_t gains = gainsIn(region->front(), rotation.arrangements[0]);
            saved += gains * kDescriptorBytes;
            return gains > 0;
          });
      int64_t copies = std::ssize(rotation.arrangements);
      int64_t bytes =
          codeBytesOf(loop) * (copies - rotation.isComplete) - saved * copies;
      if (regions.empty() || bytes > spareBytes)
        return;
      spareBytes -= bytes;
      for (Region *region : regions)
        specialise(region->front(), rotation);
    });
  }
};
} // namespace
