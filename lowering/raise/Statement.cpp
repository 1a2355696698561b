#include "lowering/raise/Statement.h"

#include "dialects/stencil/Levels.h"
#include "lowering/analysis/Aliases.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;

bool stencil::isPrivate(Value buffer, Operation *root) {
  return buffer.getDefiningOp<memref::AllocaOp>() && isDefinedIn(buffer, root);
}

bool Statement::isGuardedEarly(unsigned dim, Operation *root) const {
  LinearForm coordinate = *owners[dim].coordinate;
  if (scf::ForOp other = owners[1 - dim].driver)
    coordinate = coordinate.substitute(other.getInductionVar(), 0);
  return isInvariantIn(coordinate, root);
}

std::optional<LinearForm> Statement::pointOf(Access access, unsigned dim,
                                             Operation *root) const {
  const Owner &owner = owners[dim];
  scf::ForOp loop = innermostCounterOf(*owner.coordinate);
  if (access.operation() == sink ||
      ((owner.driver || isGuardedEarly(dim, root)) &&
       (!loop || !root->isAncestor(loop) ||
        loop->isAncestor(access.operation()))))
    return owner.coordinate;
  return std::nullopt;
}

namespace {
class Slicer {
public:
  Slicer(Operation *root, Slice &slice) : root(root), slice(slice) {}

  void run(Operation *sink) {
    need(sink);
    while (!pending.empty())
      visit(pending.pop_back_val());
  }

private:
  void need(ValueRange values) {
    for (Value value : values)
      if ((isDefinedIn(value, root) || value.getDefiningOp() == root) &&
          slice.values.insert(value).second)
        pending.push_back(value);
  }

  void need(Operation *op) {
    if (!slice.ops.insert(op).second)
      return;
    if (op != root)
      need(op->getParentOp());
    if (auto loop = dyn_cast<scf::ForOp>(op))
      need(loop->getOperands().take_front(loop.getNumControlOperands()));
    else
      need(op->getOperands());
    if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      need(loop.getConditionOp()->getOperands());
      need(loop.getYieldOp()->getOperands());
    }
    if (auto load = dyn_cast<memref::LoadOp>(op);
        load && isPrivate(load.getMemRef(), root))
      for (Operation *user : load.getMemRef().getUsers())
        if (isa<memref::StoreOp, ReduceOp>(user))
          need(user);
  }

  void visit(Value value) {
    Operation *op = value.getDefiningOp();
    need(op ? op : value.getParentBlock()->getParentOp());
    if (auto loop = dyn_cast_or_null<scf::ForOp>(op))
      need(loop.getRegionIterArg(cast<OpResult>(value).getResultNumber()));
    else
      need(sourcesOf(value));
  }

  Operation *root;
  Slice &slice;
  SmallVector<Value> pending;
};
} // namespace

void stencil::addToSlice(Slice &slice, Operation *sink, Operation *root) {
  Slicer(root, slice).run(sink);
}

static Owners ownersOfStore(Access store, Operation *root) {
  Owners owners;
  GridAttr grid = gridOf(store.type());
  for (auto [dim, owner] : llvm::enumerate(owners)) {
    owner.coordinate = coordinateOf(store, dim);
    if (!owner.coordinate)
      continue;
    owner.scale = scaleOf(store.type())[dim];
    int64_t origin = grid.getOrigin()[dim];
    int64_t extent = store.type().getDimSize(grid.getAxes()[dim]);
    owner.range = rangeOf(*owner.coordinate, store.operation())
                      .intersect({origin, origin + extent - 1});
    scf::ForOp loop = innermostCounterOf(*owner.coordinate);
    if (loop && root->isAncestor(loop) && loop != owners[0].driver &&
        isInvariantIn(owner.coordinate->substitute(loop.getInductionVar(), 0),
                      loop))
      owner.driver = loop;
  }
  return owners;
}

/// Any one point may make a contribution. The best is where its loads lie.
static Owners ownersOfContribution(const Statement &statement, Operation *root,
                                   unsigned rank) {
  Owners owners;
  SmallVector<scf::ForOp> loops = loopsAround(statement.sink, root);
  for (auto [dim, owner] :
       llvm::enumerate(MutableArrayRef(owners).take_front(rank))) {
    for (scf::ForOp loop : llvm::reverse(loops)) {
      std::optional<LinearForm> coordinate = coordinateOf(loop, dim);
      if (!coordinate || loop == owners[0].driver)
        continue;
      Interval range = rangeOf(*coordinate, statement.sink);
      if (range.isEmpty() || (range.isBounded() && range.min >= 0)) {
        owner = {coordinate, loop, range, scaleAlong(loop, *coordinate, dim)};
        break;
      }
    }
    if (owner.driver)
      continue;
    owner = {LinearForm(0), nullptr, {0, 0}};
    for (Access load : statement.accesses)
      if (auto coordinate = coordinateOf(load, dim);
          coordinate && coordinate->isConstant() && coordinate->constant >= 0)
        owner = {coordinate, nullptr, intervalOf(*coordinate),
                 scaleOf(load.type())[dim]};
  }
  return owners;
}

/// Blames the op that gives a carried scalar its next value.
static Obstacle refuseCarried(Value next) {
  while (isa_and_nonnull<scf::ForOp>(next.getDefiningOp()))
    next = sourcesOf(next).back();
  if (isa<MemRefType>(next.getType()))
    return {
        next.getLoc(),
        "a pointer is changed from one point of the grid to the next",
        "swap buffers only between sweeps, outside the loops over the grid"};
  return {next.getLoc(),
          "this value is carried from one point of the grid to the next, and "
          "its update is not a supported reduction",
          "a loop over the grid may add to a variable, or take its minimum, "
          "maximum, 'or' or 'and', if nothing else in the loop reads it"};
}

static MaybeObstacle check(const Statement &statement, Operation *root) {
  for (const Owner &owner : statement.owners) {
    scf::ForOp driver = owner.driver;
    if (!driver)
      continue;
    for (auto [argument, next] :
         llvm::zip(driver.getRegionIterArgs(), driver.getYieldedValues()))
      if (statement.slice.values.contains(argument))
        return refuseCarried(next);
    for (Access access : accessesIn(driver))
      if (access.isStore() &&
          statement.slice.ops.contains(access.operation()) &&
          isPrivate(access.buffer(), root) &&
          !isDefinedIn(access.buffer(), driver))
        return Obstacle{
            access->getLoc(),
            llvm::formatv("'{0}' carries values from one point of the grid to "
                          "the next",
                          arrayNameOf(access.buffer())),
            "if it is scratch space, declare it inside the innermost loop over "
            "the grid"};
  }
  for (Access access : statement.accesses)
    if (isDefinedIn(access.buffer(), root))
      return refuseCarried(access.buffer());

  if (auto loop = statement.sink->getParentOfType<scf::WhileOp>();
      loop && root->isAncestor(loop) && isa<ReduceOp>(statement.sink))
    return Obstacle{statement.sink->getLoc(),
                    "this reduction over the grid is updated inside a 'while' "
                    "loop at each point",
                    "keep a local total in that loop, and add it afterwards"};

  auto store = dyn_cast<memref::StoreOp>(statement.sink);
  if (store && !isDistributed(store.getMemRefType()) &&
      llvm::any_of(loopsAround(store, root), isGridLoop))
    return Obstacle{
        store.getLoc(),
        llvm::formatv("every point of the grid stores to '{0}', and the result "
                      "depends on their order",
                      arrayNameOf(store.getMemRef())),
        "if it is scratch space, declare it inside the innermost loop over the "
        "grid; to combine the points, add to it or take a minimum or maximum"};
  return std::nullopt;
}

static bool neverRuns(const Statement &statement) {
  if (llvm::any_of(statement.owners,
                   [](const Owner &owner) { return owner.range.isEmpty(); }))
    return true;
  if (statement.owners[0].driver || statement.owners[1].driver)
    return false;
  // Splitting an index leaves cases whose conditions exclude each other. With
  // no loop to drive it, such a store would read the whole grid.
  IntegerSystem system;
  system.assumeReached(statement.sink);
  return !system.mayHold();
}

MaybeObstacle stencil::collectStatements(Operation *root, unsigned rank,
                                         std::vector<Statement> &statements) {
  for (OpResult result : root->getResults())
    if (!result.use_empty())
      return refuseCarried(result);

  SmallVector<Operation *> sinks;
  root->walk([&](Operation *op) {
    if (isa<memref::StoreOp, ReduceOp>(op) &&
        !isPrivate(op->getOperand(1), root))
      sinks.push_back(op);
  });
  SmallVector<Access> accesses = accessesIn(root);

  for (Operation *sink : sinks) {
    Statement statement{sink};
    addToSlice(statement.slice, sink, root);
    for (Access access : accesses)
      if (statement.slice.ops.contains(access.operation()) &&
          !isPrivate(access.buffer(), root))
        statement.accesses.push_back(access);
    statement.owners = isa<ReduceOp>(sink)
                           ? ownersOfContribution(statement, root, rank)
                           : ownersOfStore(Access(sink), root);
    if (neverRuns(statement))
      continue;
    if (MaybeObstacle obstacle = check(statement, root))
      return obstacle;
    statements.push_back(std::move(statement));
  }
  return std::nullopt;
}
