#include "lowering/analysis/Aliases.h"
#include "lowering/raise/GridLoops.h"
#include "lowering/raise/Passes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {
#define GEN_PASS_DEF_GHOSTLINESPASS
#include "lowering/raise/Passes.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

constexpr int64_t kMostGhostLines = 8;

namespace {
/// For each position outside an axis, the index whose value it stands for.
using Ghosts = std::map<int64_t, int64_t>;

/// An index that equals `shifted` wherever that is inside the array.
struct EdgeRule {
  LinearForm shifted;
  Ghosts ghosts;
};

/// The loads of one buffer whose ghost lines are filled before one loop.
struct Reader {
  SmallVector<Access> loads;
  /// The positions that they read on each axis, once they use the ghosts.
  SmallVector<Interval> positions;
};

/// Gives one group of arrays its ghost lines.
class GhostPlanner {
public:
  GhostPlanner(const ArrayGroup &group, func::FuncOp function)
      : group(group), function(function), type(group.type()),
        ghosts(type.getRank()) {}

  void run();

private:
  void plan(Access load);
  void fill(Operation *nest, const Reader &reader);
  void extend();

  const ArrayGroup &group;
  func::FuncOp function;
  MemRefType type;
  /// One meaning for each ghost line, so that no fill spoils another.
  SmallVector<Ghosts> ghosts;
  llvm::MapVector<std::pair<Operation *, Value>, Reader> readers;
  SmallVector<std::tuple<Access, unsigned, LinearForm>> newIndices;
};
} // namespace

/// The one counter that `value` follows, if it follows nothing else.
static scf::ForOp soleCounterOf(Value value) {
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

static std::optional<EdgeRule> edgeRuleOf(Value index, int64_t extent) {
  if (innermostCounterOf(linearFormOf(index)))
    return std::nullopt;
  scf::ForOp loop = soleCounterOf(index);
  if (!loop)
    return std::nullopt;
  LinearForm counter = LinearForm::atom(loop.getInductionVar());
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

/// The outermost loop during which what `load` reads stays the same, if that
/// holds all the loops that move the load.
static Operation *steadyNestOf(Access load, ArrayRef<LinearForm> indices) {
  Operation *nest = nullptr;
  for (Operation *op = load->getParentOp();
       !isa<func::FuncOp>(op) && !isDefinedIn(load.buffer(), op);
       op = op->getParentOp()) {
    if (llvm::any_of(accessesIn(op), [&](Access store) {
          return store.isStore() && mayOverlap(store, load, op, Iteration::Any);
        }))
      break;
    if (isa<scf::ForOp, scf::WhileOp>(op))
      nest = op;
  }
  return nest && llvm::none_of(indices,
                               [&](const LinearForm &index) {
                                 scf::ForOp loop = widestCounterOf(index);
                                 return loop && !nest->isAncestor(loop);
                               })
             ? nest
             : nullptr;
}

void GhostPlanner::plan(Access load) {
  SmallVector<LinearForm> indices;
  SmallVector<unsigned> ruled;
  SmallVector<Ghosts> merged = ghosts;
  for (auto [axis, index] : llvm::enumerate(load.indices())) {
    std::optional<EdgeRule> rule = edgeRuleOf(index, type.getDimSize(axis));
    indices.push_back(rule ? rule->shifted : linearFormOf(index));
    if (!rule)
      continue;
    ruled.push_back(axis);
    for (auto [position, source] : rule->ghosts)
      if (merged[axis].try_emplace(position, source).first->second != source)
        return;
  }
  Operation *nest = ruled.empty() ? nullptr : steadyNestOf(load, indices);
  if (!nest)
    return;

  ghosts = std::move(merged);
  Reader &reader = readers[{nest, load.buffer()}];
  reader.loads.push_back(load);
  reader.positions.resize(type.getRank(), Interval::empty());
  for (unsigned axis : ruled) {
    newIndices.emplace_back(load, axis, indices[axis]);
    reader.positions[axis] =
        reader.positions[axis].hull(intervalOf(indices[axis]));
  }
}

/// Fills one axis after another, each over the ghosts of those before it, which
/// also fills the corners. Indices still count from the first true line.
void GhostPlanner::fill(Operation *nest, const Reader &reader) {
  Access first = reader.loads.front();
  Location loc = first->getLoc();
  Window window(reader.loads, nest);
  if (window.isEmpty())
    return;
  OpBuilder builder(nest);
  for (auto [axis, positions] : llvm::enumerate(reader.positions)) {
    for (auto [position, source] : ghosts[axis]) {
      if (!positions.contains({position, position}))
        continue;
      SmallVector<Interval> face = window.ranges;
      face[axis] = {position, position};
      buildLoops(builder, loc, face, [&](ValueRange at) {
        SmallVector<Value> to = window.indicesAt(builder, loc, at), from = to;
        from[axis] = LinearForm(source).build(builder, loc);
        buildCopy(builder, loc, first.buffer(), from, first.buffer(), to);
      });
    }
    window.ranges[axis] = window.ranges[axis].hull(positions);
  }
}

void GhostPlanner::extend() {
  SmallVector<int64_t> shape(type.getShape()), widths;
  for (auto [lines, extent] : llvm::zip(ghosts, shape)) {
    Interval all{0, extent - 1};
    for (int64_t position : llvm::make_first_range(lines))
      all = all.hull({position, position});
    widths.append({-all.min, all.max - (extent - 1)});
    extent = all.size();
  }
  if (llvm::equal(shape, type.getShape()))
    return;
  for (Access access : accessesIn(function)) {
    if (!llvm::is_contained(group.values, access.buffer()))
      continue;
    OpBuilder builder(access.operation());
    for (auto [axis, index] : llvm::enumerate(access.indices()))
      if (widths[2 * axis] != 0)
        access.setIndex(axis, (linearFormOf(index) + widths[2 * axis])
                                  .build(builder, access->getLoc()));
  }
  group.setType(cast<MemRefType>(type.clone(shape)));

  Builder builder(function);
  for (Value root : group.roots) {
    auto argument = dyn_cast<BlockArgument>(root);
    if (!argument)
      continue;
    function.setArgAttr(argument.getArgNumber(), attr::kGhosts,
                        builder.getDenseI64ArrayAttr(widths));
    if (llvm::none_of(group.accesses, [&](Access access) {
          return access.isStore() && shareRoot(access.buffer(), root);
        }))
      function.setArgAttr(argument.getArgNumber(), attr::kReadOnly,
                          builder.getUnitAttr());
  }
}

void GhostPlanner::run() {
  for (Access access : group.accesses)
    if (!access.isStore())
      plan(access);
  for (auto &[key, reader] : readers)
    fill(key.first, reader);
  for (auto &[load, axis, index] : newIndices) {
    OpBuilder builder(load.operation());
    load.setIndex(axis, index.build(builder, load->getLoc()));
  }
  extend();
}

namespace {
struct GhostLinesPass : stencil::impl::GhostLinesPassBase<GhostLinesPass> {
  void runOnOperation() override {
    for (const ArrayGroup &group : arrayGroupsOf(getOperation()))
      GhostPlanner(group, getOperation()).run();
  }
};
} // namespace
