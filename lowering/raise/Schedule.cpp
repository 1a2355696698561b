#include "lowering/raise/Schedule.h"

#include "lowering/analysis/Aliases.h"
#include "lowering/raise/Distances.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/BitVector.h"

using namespace mlir;
using namespace stencil;

/// The furthest that a pipeline carries a value, in points.
constexpr int64_t kLongestCarry = 16;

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

/// Whether one sweep can run both statements, if need be in a part each.
static bool canShareSweep(const Statement &first, const Statement &second,
                          Operation *root) {
  if (&first == &second)
    return true;
  if (isIndexedReduction(first, root) || isIndexedReduction(second, root) ||
      !std::ranges::equal(first.owners, second.owners, {}, &Owner::scale,
                          &Owner::scale))
    return false;
  auto left = dyn_cast<ReduceOp>(first.sink);
  auto right = dyn_cast<ReduceOp>(second.sink);
  return !left || !right || left.getMemref() != right.getMemref() ||
         llvm::equal(left.getIndices(), right.getIndices());
}

/// Whether one copy of the nest can serve both statements.
static bool canSharePart(const Statement &first, const Statement &second,
                         Operation *root) {
  if (&first == &second)
    return true;
  if (!canShareSweep(first, second, root))
    return false;
  return llvm::all_of(llvm::seq(kGridRank), [&](unsigned dim) {
    const Owner &mine = first.owners[dim], &theirs = second.owners[dim];
    if (mine == theirs)
      return mine.driver || !mine.coordinate ||
             isInvariantIn(*mine.coordinate, root) ||
             first.owners[1 - dim] == second.owners[1 - dim];
    return mine.driver && theirs.driver &&
           !second.slice.ops.contains(mine.driver) &&
           !first.slice.ops.contains(theirs.driver);
  });
}

namespace {
/// Node `from` must touch an element before node `to` does.
struct Edge {
  unsigned from, to;
  Access first, second;
  /// Whether the two may be at different points, and so in different sweeps.
  bool crossesPoints;
  SmallVector<Ordering> orderings;
  /// Found only if a pipeline is considered.
  std::optional<Distance> distance;

  bool bringsValue() const { return crossesPoints && first.isStore(); }
};

/// Which nodes each node leads to, itself included.
class Closure {
public:
  Closure() = default;
  Closure(unsigned nodes, ArrayRef<Edge> edges,
          function_ref<bool(const Edge &)> follows);

  bool leads(unsigned from, unsigned to) const { return reached[from][to]; }
  bool inOneCycle(unsigned first, unsigned second) const {
    return leads(first, second) && leads(second, first);
  }
  SmallVector<unsigned> cycleOf(unsigned node) const {
    return llvm::filter_to_vector(
        llvm::seq<unsigned>(reached.size()),
        [&](unsigned other) { return inOneCycle(node, other); });
  }

private:
  std::vector<BitVector> reached;
};

/// A graph with a node for each statement, and then one for each snapshot.
class Scheduler {
public:
  Scheduler(Operation *root, unsigned rank, ArrayRef<Statement> statements)
      : root(root), rank(rank), statements(statements) {}

  MaybeObstacle run(std::vector<Step> &steps);

private:
  unsigned size() const { return statements.size() + snapshots.size(); }
  bool isSnapshot(unsigned node) const { return node >= statements.size(); }
  Access loadOf(unsigned node) const {
    return snapshots[node - statements.size()];
  }

  unsigned addressOf(Access access);
  bool mayHold(Access first, Access second, Ordering ordering);
  SmallVector<Ordering> orderingsOf(Access first, Access second);
  bool crossesPoints(const Edge &edge, ArrayRef<Ordering> orderings) const;
  void addEdges(Access first, Access second);
  void findEdges();
  const Distance &distanceOf(Edge &edge) const;
  bool isRecurrence(const Edge &edge, const Closure &flow) const;
  std::optional<SmallVector<SweepPart, 1>>
  partsOf(ArrayRef<unsigned> cycle) const;
  std::optional<Step> pipelineOf(ArrayRef<unsigned> cycle);
  void findCycles();
  Edge *findConflict();
  void takeSnapshot(Access load);
  Obstacle refuse(Edge &conflict);
  bool joinsSweep(ArrayRef<unsigned> nodes, ArrayRef<unsigned> sweep) const;
  void order(std::vector<Step> &steps) const;

  Operation *root;
  unsigned rank;
  ArrayRef<Statement> statements;
  SmallVector<Access> snapshots;
  /// The statements that each access runs for.
  llvm::MapVector<Operation *, SmallVector<unsigned>> users;
  DenseMap<ArrayRef<Value>, unsigned> addresses;
  llvm::BumpPtrAllocator addressStorage;
  DenseSet<std::tuple<unsigned, unsigned, Operation *, Iteration>> plainlyApart;
  std::vector<Edge> edges;
  Closure reach;
  /// The ordered sweep of each node that has one.
  std::vector<std::optional<Step>> pipelines;
};
} // namespace

Closure::Closure(unsigned nodes, ArrayRef<Edge> edges,
                 function_ref<bool(const Edge &)> follows)
    : reached(nodes, BitVector(nodes)) {
  for (unsigned node = 0; node < nodes; ++node)
    reached[node].set(node);
  for (const Edge &edge : edges)
    if (follows(edge))
      reached[edge.from].set(edge.to);
  for (unsigned via = 0; via < nodes; ++via)
    for (BitVector &row : reached)
      if (row[via])
        row |= reached[via];
}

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
      Edge &edge =
          edges.emplace_back(Edge{from, to, first, second, false, orderings});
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

const Distance &Scheduler::distanceOf(Edge &edge) const {
  constexpr Interval kNone{0, 0};
  unsigned to = isSnapshot(edge.to)
                    ? users.find(edge.second.operation())->second.front()
                    : edge.to;
  if (!edge.distance)
    edge.distance = edge.crossesPoints
                        ? Distance::between({statements[edge.from], edge.first},
                                            {statements[to], edge.second},
                                            edge.orderings, root)
                        : Distance{{kNone, kNone}};
  return *edge.distance;
}

/// Whether `edge` closes a cycle between points that no snapshot can break. If
/// the only loop that carries it could be control code, making it control code
/// is better.
bool Scheduler::isRecurrence(const Edge &edge, const Closure &flow) const {
  return edge.bringsValue() && !isSnapshot(edge.to) &&
         flow.inOneCycle(edge.from, edge.to) &&
         (isGridLoop(root) ||
          llvm::any_of(edge.orderings, [&](Ordering ordering) {
            return llvm::any_of(loopsAround(ordering.scope, root),
                                isGridLoop) ||
                   isGridLoop(ordering.scope);
          }));
}

/// Sorts the statements of `cycle` so that each point can run one part after
/// another. They differ if a face belongs to a recurrence, or a store to a
/// neighbour.
std::optional<SmallVector<SweepPart, 1>>
Scheduler::partsOf(ArrayRef<unsigned> cycle) const {
  Closure atOnePoint(size(), edges, [&](const Edge &edge) {
    return llvm::is_contained(cycle, edge.from) &&
           llvm::is_contained(cycle, edge.to) && edge.distance->mayBeZero();
  });
  auto fitsIn = [&](const SweepPart &part, unsigned node) {
    return llvm::all_of(part, [&](const Statement *member) {
      return canSharePart(*member, statements[node], root);
    });
  };
  SmallVector<SweepPart, 1> parts(1);
  for (SmallVector<unsigned> left(cycle); !left.empty();) {
    SmallVector<unsigned> next =
        atOnePoint.cycleOf(*llvm::find_if(left, [&](unsigned node) {
          return llvm::all_of(left, [&](unsigned other) {
            return !atOnePoint.leads(other, node) ||
                   atOnePoint.leads(node, other);
          });
        }));
    if (!llvm::all_of(
            next, [&](unsigned node) { return fitsIn(parts.back(), node); }))
      parts.emplace_back();
    for (unsigned node : next) {
      if (!fitsIn(parts.back(), node))
        return std::nullopt;
      parts.back().push_back(&statements[node]);
      llvm::erase(left, node);
    }
  }
  return parts;
}

/// The one ordered sweep that keeps all the edges of `cycle`, if there is one.
std::optional<Step> Scheduler::pipelineOf(ArrayRef<unsigned> cycle) {
  if (isSnapshot(cycle.back()))
    return std::nullopt;
  for (unsigned first : cycle)
    for (unsigned second : cycle)
      if (!canShareSweep(statements[first], statements[second], root))
        return std::nullopt;

  Step step;
  Distance all;
  for (Edge &edge : edges) {
    if (!reach.inOneCycle(edge.from, cycle.front()) ||
        !reach.inOneCycle(edge.to, cycle.front()))
      continue;
    all.include(distanceOf(edge));
    if (!edge.bringsValue() || edge.second.isStore())
      continue;
    if (edge.distance->length() > kLongestCarry)
      return std::nullopt;
    step.freshLoads.push_back(edge.second);
  }
  step.order = all.order();
  auto parts = step.order ? partsOf(cycle) : std::nullopt;
  if (!parts)
    return std::nullopt;
  step.parts = std::move(*parts);
  return step;
}

void Scheduler::findCycles() {
  reach = Closure(size(), edges, [](const Edge &) { return true; });
  Closure flow(size(), edges,
               [](const Edge &edge) { return edge.first.isStore(); });
  pipelines.assign(size(), std::nullopt);
  BitVector isTried(size());
  for (const Edge &edge : edges) {
    if (isTried[edge.from] || !isRecurrence(edge, flow))
      continue;
    SmallVector<unsigned> cycle = reach.cycleOf(edge.from);
    std::optional<Step> pipeline = pipelineOf(cycle);
    for (unsigned node : cycle) {
      isTried.set(node);
      pipelines[node] = pipeline;
    }
  }
}

/// An edge in a cycle that one sweep cannot hold. Those that a snapshot can
/// remove come first.
Edge *Scheduler::findConflict() {
  DenseMap<unsigned, bool> known;
  auto isUnshareable = [&](unsigned member) {
    if (known.contains(member))
      return known[member];
    SmallVector<unsigned> cycle = reach.cycleOf(member);
    llvm::erase_if(cycle, [&](unsigned node) { return isSnapshot(node); });
    bool clashes = llvm::any_of(cycle, [&](unsigned first) {
      return llvm::any_of(cycle, [&](unsigned second) {
        return !canSharePart(statements[first], statements[second], root);
      });
    });
    for (unsigned node : cycle)
      known[node] = clashes;
    return clashes;
  };
  auto urgencyOf = [&](const Edge &edge) {
    if (!reach.inOneCycle(edge.from, edge.to) || isSnapshot(edge.from) ||
        pipelines[edge.from])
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
  Edge *worst = nullptr;
  int most = 0;
  for (Edge &edge : edges)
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

/// Blames the store and the load of the cycle of `conflict` that best explain
/// why no pipeline serves it.
Obstacle Scheduler::refuse(Edge &conflict) {
  Edge *blamed = &conflict;
  for (Edge &edge : edges) {
    if (!edge.first.isStore() || !reach.inOneCycle(edge.from, conflict.from) ||
        !reach.inOneCycle(edge.to, conflict.from))
      continue;
    if (distanceOf(edge).length() > distanceOf(*blamed).length())
      blamed = &edge;
  }

  const Distance &distance = distanceOf(*blamed);
  std::string cause =
      "at a distance of " + distance.describe(rank) + " on the grid, and ";
  if (!distance.along[0].isBounded() || !distance.along[1].isBounded())
    cause = "at no fixed distance on the grid";
  else if (distance.length() > kLongestCarry)
    cause += llvm::formatv("a pipeline carries values at most {0} points",
                           kLongestCarry);
  else
    cause += "no one order of the points keeps all their dependences";
  bool isShared = llvm::is_contained(
      gridOf(blamed->first.type()).getAxes().take_front(rank), kReplicated);
  return {blamed->second->getLoc(),
          llvm::formatv("this access to '{0}' depends on a store of the same "
                        "loop nest {1}",
                        arrayNameOf(blamed->second.buffer()), cause),
          isShared ? "if it is scratch space, declare it inside the innermost "
                     "loop over the grid"
                   : "write the new values to a second array, or update the "
                     "points in two colours",
          blamed->first->getLoc()};
}

/// Whether both run everywhere along a dimension, on lines that lie far apart.
/// Each may yet be confined to its own face.
static bool serveOtherFaces(const Statement &first, const Statement &second) {
  constexpr int64_t kWidestFace = 8;
  return llvm::any_of(llvm::seq(kGridRank), [&](unsigned dim) {
    auto linesOf = [&](const Statement &statement) {
      Interval lines = Interval::empty();
      for (Access access : statement.accesses)
        if (auto line = coordinateOf(access, dim); line && line->isConstant())
          lines = lines.hull({line->constant, line->constant});
      return lines;
    };
    if (first.owners[dim].coordinate)
      return false;
    Interval mine = linesOf(first), theirs = linesOf(second);
    return std::max(mine.size(), theirs.size()) <= kWidestFace &&
           mine.hull(theirs).size() > kWidestFace;
  });
}

/// Whether it is both right and worth while to add `nodes` to `sweep`.
bool Scheduler::joinsSweep(ArrayRef<unsigned> nodes,
                           ArrayRef<unsigned> sweep) const {
  // Work that joined a pipeline would hold up every point after it.
  if (sweep.empty() || isSnapshot(nodes.front()) || isSnapshot(sweep.front()) ||
      pipelines[nodes.front()] || pipelines[sweep.front()])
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
      if (!canSharePart(statements[node], statements[member], root) ||
          serveOtherFaces(statements[node], statements[member]))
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
      if (reach.inOneCycle(other, node))
        cycle.push_back(other);
      else if (reach.leads(other, node) && !isDone[other])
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
      steps.push_back(pipelines[next.front()].value_or(Step{{SweepPart()}}));
      current.clear();
    }
    for (unsigned node : next) {
      isDone.set(node);
      current.push_back(node);
      if (isSnapshot(node))
        steps.back().snapshotLoads.push_back(loadOf(node));
      else if (!pipelines[node])
        steps.back().parts.back().push_back(&statements[node]);
    }
  }
}

MaybeObstacle Scheduler::run(std::vector<Step> &steps) {
  findEdges();
  findCycles();
  while (Edge *conflict = findConflict()) {
    if (conflict->first.isStore())
      return refuse(*conflict);
    takeSnapshot(conflict->first);
    findCycles();
  }
  order(steps);
  return std::nullopt;
}

MaybeObstacle stencil::schedule(Operation *root, unsigned rank,
                                ArrayRef<Statement> statements,
                                std::vector<Step> &steps) {
  return Scheduler(root, rank, statements).run(steps);
}
