#include "lowering/raise/Schedule.h"

#include "lowering/analysis/Aliases.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/BitVector.h"

using namespace mlir;
using namespace stencil;

/// Whether only comparisons of floats decide if `access` runs in its loop.
static bool isGuardedByData(Access access) {
  for (auto branch = dyn_cast<scf::IfOp>(access->getParentOp()); branch;
       branch = dyn_cast<scf::IfOp>(branch->getParentOp()))
    if (!branch.getCondition().getDefiningOp<arith::CmpFOp>())
      return false;
  return true;
}

/// Whether a contribution goes to another element in different iterations.
static bool isIndexedReduction(const Statement &statement, Operation *root) {
  auto contribution = dyn_cast<ReduceOp>(statement.sink);
  return contribution &&
         llvm::any_of(contribution.getIndices(),
                      [&](Value index) { return isDefinedIn(index, root); });
}

/// Whether one copy of the nest can serve both statements.
static bool canShareSweep(const Statement &first, const Statement &second,
                          Operation *root) {
  if (&first == &second)
    return true;
  if (isIndexedReduction(first, root) || isIndexedReduction(second, root))
    return false;
  auto left = dyn_cast<ReduceOp>(first.sink);
  auto right = dyn_cast<ReduceOp>(second.sink);
  if (left && right && left.getMemref() == right.getMemref() &&
      !llvm::equal(left.getIndices(), right.getIndices()))
    return false;
  return llvm::all_of(llvm::seq(kGridRank), [&](unsigned dim) {
    const Owner &mine = first.owners[dim], &theirs = second.owners[dim];
    if (mine == theirs)
      return mine.driver || !mine.coordinate ||
             isInvariantIn(*mine.coordinate, root) ||
             first.owners[1 - dim] == second.owners[1 - dim];
    return mine.driver && theirs.driver && mine.scale == theirs.scale &&
           !second.slice.ops.contains(mine.driver) &&
           !first.slice.ops.contains(theirs.driver);
  });
}

namespace {
/// A way in which one access may touch an element before another does.
struct Ordering {
  Operation *scope;
  Iteration when;
};

/// Node `from` must touch an element before node `to` does.
struct Edge {
  unsigned from, to;
  Access first, second;
  /// Whether the two may be at different points, and so in different sweeps.
  bool crossesPoints;
};

/// A graph with a node for each statement, and then one for each snapshot.
class Scheduler {
public:
  Scheduler(Operation *root, ArrayRef<Statement> statements)
      : root(root), statements(statements) {}

  MaybeObstacle run(std::vector<Step> &steps);

private:
  unsigned size() const { return statements.size() + snapshots.size(); }
  bool isSnapshot(unsigned node) const { return node >= statements.size(); }
  Access loadOf(unsigned node) const {
    return snapshots[node - statements.size()];
  }
  bool inOneCycle(unsigned first, unsigned second) const {
    return reaches[first][second] && reaches[second][first];
  }

  unsigned addressOf(Access access);
  bool mayHold(Access first, Access second, Ordering ordering);
  SmallVector<Ordering> orderingsOf(Access first, Access second);
  bool crossesPoints(const Edge &edge, ArrayRef<Ordering> orderings) const;
  void addEdges(Access first, Access second);
  void findEdges();
  void findReach();
  const Edge *findConflict() const;
  void takeSnapshot(Access load);
  MaybeObstacle resolve(const Edge &conflict);
  bool joinsSweep(ArrayRef<unsigned> nodes, ArrayRef<unsigned> sweep) const;
  void order(std::vector<Step> &steps) const;

  Operation *root;
  ArrayRef<Statement> statements;
  SmallVector<Access> snapshots;
  /// The statements that each access runs for.
  llvm::MapVector<Operation *, SmallVector<unsigned>> users;
  DenseMap<ArrayRef<Value>, unsigned> addresses;
  llvm::BumpPtrAllocator addressStorage;
  DenseSet<std::tuple<unsigned, unsigned, Operation *, Iteration>> plainlyApart;
  std::vector<Edge> edges;
  std::vector<BitVector> reaches;
};
} // namespace

/// A number that accesses share if their buffers and indices are the same.
unsigned Scheduler::addressOf(Access access) {
  SmallVector<Value> parts(access.indices());
  parts.push_back(access.buffer());
  if (!addresses.contains(parts))
    addresses.try_emplace(ArrayRef(parts).copy(addressStorage),
                          addresses.size());
  return addresses.at(parts);
}

/// Many statements often update one element, so such pairs are kept from the
/// solver.
bool Scheduler::mayHold(Access first, Access second, Ordering ordering) {
  auto [scope, when] = ordering;
  unsigned mine = addressOf(first), theirs = addressOf(second);
  if (mine == theirs && when == Iteration::Same && isGuardedByData(first) &&
      isGuardedByData(second))
    return true;
  if (plainlyApart.contains({mine, theirs, scope, when}))
    return false;
  std::optional<IntegerSystem> system = overlapOf(first, second, scope, when);
  if (!system)
    plainlyApart.insert({mine, theirs, scope, when});
  return system && system->mayHold();
}

SmallVector<Ordering> Scheduler::orderingsOf(Access first, Access second) {
  SmallVector<Ordering> found;
  Operation *common = first->getParentOp(), *mine = first.operation();
  for (; !common->isAncestor(second.operation());
       common = common->getParentOp())
    mine = common;
  Operation *theirs =
      mine->getBlock()->findAncestorOpInBlock(*second.operation());
  if (theirs && mine->isBeforeInBlock(theirs))
    found.push_back({common, Iteration::Same});
  for (Operation *op = common; root->isAncestor(op); op = op->getParentOp())
    if (isa<scf::ForOp, scf::WhileOp>(op))
      found.push_back(
          {op, isa<scf::ForOp>(op) ? Iteration::Later : Iteration::Any});
  llvm::erase_if(found, [&](Ordering ordering) {
    return !mayHold(first, second, ordering);
  });
  return found;
}

bool Scheduler::crossesPoints(const Edge &edge,
                              ArrayRef<Ordering> orderings) const {
  const Statement &from = statements[edge.from], &to = statements[edge.to];
  return llvm::any_of(llvm::seq(kGridRank), [&](unsigned dim) {
    if (!from.owners[dim].coordinate || !to.owners[dim].coordinate)
      return from.owners[dim].coordinate != to.owners[dim].coordinate;
    std::optional<LinearForm> mine = from.pointOf(edge.first, dim, root);
    std::optional<LinearForm> theirs = to.pointOf(edge.second, dim, root);
    if (!mine || !theirs)
      return true;
    if (mine == coordinateOf(edge.first, dim) &&
        theirs == coordinateOf(edge.second, dim))
      return false;
    return llvm::any_of(orderings, [&](Ordering ordering) {
      std::optional<IntegerSystem> system =
          overlapOf(edge.first, edge.second, ordering.scope, ordering.when);
      if (!system)
        return false;
      IntegerSystem::Sum start = system->sumOf(*mine, 0);
      system->assumeOutside(system->sumOf(*theirs, 1) - start, {0, 0});
      return system->mayHold();
    });
  });
}

void Scheduler::addEdges(Access first, Access second) {
  if (first.operation() == second.operation())
    return;
  SmallVector<Ordering> orderings = orderingsOf(first, second);
  if (orderings.empty())
    return;
  for (unsigned from : users[first.operation()])
    for (unsigned to : users[second.operation()]) {
      Edge &edge = edges.emplace_back(Edge{from, to, first, second, false});
      edge.crossesPoints = crossesPoints(edge, orderings);
    }
}

void Scheduler::findEdges() {
  llvm::MapVector<Value, SmallVector<Access>> byBuffer;
  for (auto [node, statement] : llvm::enumerate(statements))
    for (Access access : statement.accesses) {
      if (!users.contains(access.operation()))
        byBuffer[access.buffer()].push_back(access);
      users[access.operation()].push_back(node);
    }
  auto isStore = [](Access access) { return access.isStore(); };
  for (auto &[written, stores] : byBuffer)
    for (auto &[buffer, others] : byBuffer) {
      if (llvm::none_of(stores, isStore) || !mayAlias(written, buffer))
        continue;
      for (Access store : llvm::make_filter_range(stores, isStore))
        for (Access other : others) {
          addEdges(store, other);
          if (!other.isStore())
            addEdges(other, store);
        }
    }
}

void Scheduler::findReach() {
  reaches.assign(size(), BitVector(size()));
  for (unsigned node = 0; node < size(); ++node)
    reaches[node].set(node);
  for (const Edge &edge : edges)
    reaches[edge.from].set(edge.to);
  for (unsigned via = 0; via < size(); ++via)
    for (BitVector &reached : reaches)
      if (reached[via])
        reached |= reaches[via];
}

/// An edge in a cycle that one sweep cannot hold. Those that a snapshot can
/// remove come first.
const Edge *Scheduler::findConflict() const {
  auto isUnshareable = [&](unsigned member) {
    auto cycle = llvm::make_filter_range(
        llvm::seq<unsigned>(statements.size()),
        [&](unsigned node) { return inOneCycle(node, member); });
    return llvm::any_of(cycle, [&](unsigned first) {
      return llvm::any_of(cycle, [&](unsigned second) {
        return !canShareSweep(statements[first], statements[second], root);
      });
    });
  };
  auto urgencyOf = [&](const Edge &edge) {
    if (!inOneCycle(edge.from, edge.to) || isSnapshot(edge.from))
      return 0;
    if (isSnapshot(edge.to))
      return 5;
    bool isAnti = !edge.first.isStore();
    if (edge.crossesPoints)
      return isAnti ? 4 : 2;
    if (edge.from != edge.to && isUnshareable(edge.from))
      return isAnti ? 3 : 1;
    return 0;
  };
  const Edge *worst = nullptr;
  int most = 0;
  for (const Edge &edge : edges)
    if (int urgency = urgencyOf(edge); urgency > most) {
      most = urgency;
      worst = &edge;
    }
  return worst;
}

/// Gives `load` a node of its own, before the statements that use it.
void Scheduler::takeSnapshot(Access load) {
  unsigned node = size();
  snapshots.push_back(load);
  for (Edge &edge : edges) {
    if (edge.first.operation() == load.operation())
      edge.from = node;
    if (edge.second.operation() == load.operation())
      edge.to = node;
  }
  for (unsigned user : users[load.operation()])
    edges.push_back({node, user, load, load, true});
}

MaybeObstacle Scheduler::resolve(const Edge &conflict) {
  if (!conflict.first.isStore()) {
    takeSnapshot(conflict.first);
    return std::nullopt;
  }
  return Obstacle{
      conflict.second->getLoc(),
      llvm::formatv("this access to '{0}' depends on a value that the same "
                    "loop nest stores at another point of the grid",
                    arrayNameOf(conflict.second.buffer())),
      "points along a distributed axis run at the same time: write the new "
      "values to a second array, or update the points in two colours"};
}

/// Whether it is both right and worth while to add `nodes` to `sweep`.
bool Scheduler::joinsSweep(ArrayRef<unsigned> nodes,
                           ArrayRef<unsigned> sweep) const {
  if (sweep.empty() || isSnapshot(nodes.front()) || isSnapshot(sweep.front()))
    return false;
  auto isPoint = [](const Statement &statement) {
    return statement.owners[0].range.isConstant() &&
           (statement.owners[1].range.isConstant() ||
            !statement.owners[1].coordinate);
  };
  const Statement &first = statements[nodes.front()];
  if (llvm::none_of(sweep, [&](unsigned member) {
        return statements[member].owners == first.owners &&
               isPoint(statements[member]) == isPoint(first);
      }))
    return false;
  for (unsigned node : nodes)
    for (unsigned member : sweep)
      if (!canShareSweep(statements[node], statements[member], root))
        return false;
  return llvm::none_of(edges, [&](const Edge &edge) {
    return edge.crossesPoints && llvm::is_contained(sweep, edge.from) &&
           llvm::is_contained(nodes, edge.to);
  });
}

void Scheduler::order(std::vector<Step> &steps) const {
  BitVector isDone(size());
  SmallVector<unsigned> current;
  // The cycle through `node`, if all that must come before it is done.
  auto readyCycleOf = [&](unsigned node) {
    SmallVector<unsigned> cycle;
    for (unsigned other = 0; other < size() && !isDone[node]; ++other)
      if (inOneCycle(other, node))
        cycle.push_back(other);
      else if (reaches[other][node] && !isDone[other])
        return SmallVector<unsigned>();
    return cycle;
  };
  auto continuesStep = [&](ArrayRef<unsigned> nodes) {
    return joinsSweep(nodes, current) ||
           (!current.empty() && isSnapshot(current.front()) &&
            isSnapshot(nodes.front()) &&
            loadOf(current.front()).buffer() == loadOf(nodes.front()).buffer());
  };

  while (!isDone.all()) {
    SmallVector<unsigned> next;
    bool continues = false;
    for (unsigned node = 0; node < size() && !continues; ++node) {
      SmallVector<unsigned> cycle = readyCycleOf(node);
      continues = !cycle.empty() && continuesStep(cycle);
      if (continues || next.empty())
        next = cycle;
    }
    if (!continues) {
      steps.emplace_back();
      current.clear();
    }
    for (unsigned node : next) {
      isDone.set(node);
      current.push_back(node);
      if (isSnapshot(node))
        steps.back().snapshotLoads.push_back(loadOf(node));
      else
        steps.back().statements.push_back(&statements[node]);
    }
  }
}

MaybeObstacle Scheduler::run(std::vector<Step> &steps) {
  findEdges();
  findReach();
  while (const Edge *conflict = findConflict()) {
    if (MaybeObstacle obstacle = resolve(*conflict))
      return obstacle;
    findReach();
  }
  order(steps);
  return std::nullopt;
}

MaybeObstacle stencil::schedule(Operation *root, ArrayRef<Statement> statements,
                                std::vector<Step> &steps) {
  return Scheduler(root, statements).run(steps);
}
