#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/HostStatements.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/raise/EdgeRule.h"
#include "lowering/raise/GridLoops.h"
#include "lowering/raise/RaisePasses.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {
#define GEN_PASS_DEF_GHOSTLINESPASS
#include "lowering/raise/RaisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
/// The loads of one buffer whose ghost lines are filled before one loop.
struct Reader {
  SmallVector<Access> loads;
  /// The positions that they read on each axis, once they use the ghosts.
  SmallVector<Interval> positions;
};

/// Gives one group of arrays its ghost lines.
class GhostPlanner {
public:
  GhostPlanner(const ArrayGroup &group, func::FuncOp function,
               const LoopRoles &roles)
      : group(group), function(function), roles(roles), type(group.type()),
        ghosts(type.getRank()) {}

  void run();

private:
  void plan(Access load);
  void fill(Operation *nest, const Reader &reader);
  void extend();

  const ArrayGroup &group;
  func::FuncOp function;
  const LoopRoles &roles;
  MemRefType type;
  /// One meaning for each ghost line, so that no fill spoils another.
  SmallVector<Ghosts> ghosts;
  llvm::MapVector<std::pair<Operation *, Value>, Reader> readers;
  SmallVector<std::tuple<Access, unsigned, LinearForm>> newIndices;
};
} // namespace

/// The outermost loop during which what `load` reads stays the same, if that
/// holds all the loops that move the load.
static Operation *steadyNestOf(Access load, ArrayRef<LinearForm> indices) {
  Operation *nest = nullptr;
  for (Operation *op = load->getParentOp();
       !isa<func::FuncOp>(op) && !isDefinedIn(load.buffer(), op);
       op = op->getParentOp()) {
    if (hostMayWrite(op, load.buffer()) ||
        llvm::any_of(accessesIn(op), [&](Access store) {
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
    std::optional<EdgeRule> rule;
    if (axis != 0 || !roles.levelPickerOf(load))
      rule = edgeRuleOf(index, type.getDimSize(axis));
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
    LoopRoles roles(getOperation());
    for (const ArrayGroup &group : arrayGroupsOf(getOperation()))
      if (!group.isTable())
        GhostPlanner(group, getOperation(), roles).run();
  }
};
} // namespace
