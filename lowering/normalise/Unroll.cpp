#include "lowering/analysis/Interval.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/analysis/Quotient.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/LoopEdits.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Rewrites.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

namespace stencil {
#define GEN_PASS_DEF_UNROLL
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// A longer loop is taken to range over the grid, and stays a loop.
constexpr int64_t kMostTrips = 129;
/// The same, for a loop that also selects a component of an array.
constexpr int64_t kMostComponents = 32;

/// Loops that would make more accesses than this stay loops, outermost first.
constexpr int64_t kMostAccesses = 2048;

static bool isSmallLocal(Value buffer) {
  auto array = buffer.getDefiningOp<memref::AllocaOp>();
  return array && array.getType().hasStaticShape() &&
         array.getType().getNumElements() <= kMostTrips;
}

/// A constant array, or a local one that is filled element by element.
static bool isTable(Value buffer) {
  if (buffer.getDefiningOp<memref::GetGlobalOp>())
    return true;
  return isSmallLocal(buffer) &&
         llvm::all_of(buffer.getUsers(), [](Operation *user) {
           Access access(user);
           return access && (!access.isStore() ||
                             llvm::all_of(access.indices(), [](Value index) {
                               return constantOf(index).has_value();
                             }));
         });
}

/// A few numbers, such as the parts of a velocity, of which each is also read
/// by its own index.
static bool isReadSingly(Value buffer) {
  if (!isSmallLocal(buffer))
    return false;
  DenseSet<int64_t> elements;
  for (Operation *user : buffer.getUsers())
    if (auto load = dyn_cast<memref::LoadOp>(user);
        load && load.getIndices().size() == 1)
      if (std::optional<int64_t> element = constantOf(load.getIndices()[0]))
        elements.insert(*element);
  return std::ssize(elements) ==
         cast<MemRefType>(buffer.getType()).getNumElements();
}

namespace {
/// A term of an address.
struct Part {
  Value atom;
  int64_t stride;
  /// The loops that it moves with; those that do so through a table; and those
  /// that scale it, or carry a part of it.
  llvm::SmallSetVector<Operation *, 2> loops, tableLoops, scales;

  bool isCounter() const { return loopOfCounter(atom); }
};

/// Two terms of one address that move along the same axis.
struct Sharing {
  Access access;
  Part first, second;
};

/// Decides which loops of a kernel to unroll.
class UnrollChoice {
public:
  explicit UnrollChoice(func::FuncOp kernel);
  bool contains(Operation *loop) const { return chosen.contains(loop); }

private:
  void findSharings(Access access);
  bool placesStores(scf::ForOp loop) const;
  bool formsOffset(scf::ForOp loop) const;
  bool onlyReadsTables(scf::ForOp loop) const;
  void followTables(func::FuncOp kernel);

  LoopRoles roles;
  SmallVector<Sharing, 0> sharings;
  /// The loops whose counters reach an address through a table.
  DenseSet<Operation *> indirect;
  /// The loops that change the strides or offsets of a sweep, as over levels.
  DenseSet<Operation *> scaling;
  DenseSet<Operation *> chosen;
};
} // namespace

/// The loops that move the amount of a shift, or the slower of two factors.
static SmallVector<scf::ForOp> scalingLoopsOf(Operation *op) {
  if (isa_and_nonnull<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
    return countersOf(op->getOperand(1), Through::Sums);
  if (!isa_and_nonnull<arith::MulIOp>(op))
    return {};
  SmallVector<scf::ForOp> left = countersOf(op->getOperand(0), Through::Sums);
  SmallVector<scf::ForOp> right = countersOf(op->getOperand(1), Through::Sums);
  auto encloses = [](ArrayRef<scf::ForOp> outers, ArrayRef<scf::ForOp> inners) {
    return llvm::any_of(inners, [&](scf::ForOp inner) {
      return llvm::all_of(outers, [&](scf::ForOp outer) {
        return outer->isProperAncestor(inner);
      });
    });
  };
  if (encloses(left, right))
    return left;
  return encloses(right, left) ? right : SmallVector<scf::ForOp>();
}

static Part partOf(Value atom, int64_t coefficient) {
  Part part{atom, std::abs(coefficient)};
  SetVector<Value> inputs;
  inputs.insert(atom);
  for (size_t next = 0; next < inputs.size(); ++next) {
    Operation *op = inputs[next].getDefiningOp();
    if (scf::ForOp loop = loopOfCounter(inputs[next]))
      part.loops.insert(loop);
    else if (Operation *owner =
                 Value(inputs[next]).getParentBlock()->getParentOp();
             !op && isa<scf::ForOp>(owner))
      part.scales.insert(owner);
    for (scf::ForOp loop : scalingLoopsOf(op))
      part.scales.insert(loop);
    Access load(op);
    if (!op || op->getNumRegions() || (load && !isTable(load.buffer())))
      continue;
    if (load && !load.indices().empty())
      part.tableLoops.insert_range(partOf(load.indices()[0], 1).loops);
    inputs.insert_range(op->getOperands());
  }
  return part;
}

static bool isShort(scf::ForOp loop, int64_t limit) {
  return constantTripCount(loop).value_or(limit + 1) <= limit &&
         !carriesBuffers(loop);
}

void UnrollChoice::findSharings(Access access) {
  for (Value index : access.indices()) {
    SmallVector<Part> parts;
    for (auto [atom, coefficient] :
         linearFormOf(index, access.operation()).terms)
      parts.push_back(partOf(atom, coefficient));
    SmallVector<LinearForm> subscripts;
    for (DeclaredAxis axis : declaredAxesOf(index))
      subscripts.push_back(linearFormOf(axis.subscript));

    auto reaches = [&](const Part &low, const Part &high) {
      auto spans = [&](Interval range) {
        return range.isBounded() && range.size() * low.stride > high.stride;
      };
      // `2 * i + d` under one subscript, unless that is a flat array's.
      bool inOneSubscript =
          high.stride <= 4 * low.stride &&
          llvm::any_of(subscripts, [&](const LinearForm &form) {
            return form.terms.size() < parts.size() &&
                   std::abs(form.coefficientOf(low.atom)) == 1 &&
                   form.coefficientOf(high.atom);
          });
      return low.stride == high.stride || inOneSubscript ||
             (spans(intervalOf(LinearForm::atom(low.atom))) &&
              spans(rangeOf(low.atom, access.operation())));
    };
    for (const Part &low : parts) {
      indirect.insert_range(low.tableLoops);
      if (roles.nestAround(access.operation()))
        scaling.insert_range(low.scales);
      for (const Part &high : parts)
        if (&low == &high ? low.loops.size() > 1
                          : low.stride <= high.stride && reaches(low, high)) {
          sharings.push_back({access, low, high});
          sharings.push_back({access, high, low});
        }
    }
  }
}

static bool movesWith(Access access, Operation *loop) {
  return llvm::any_of(access.indices(), [&](Value index) {
    return partOf(index, 1).loops.contains(loop);
  });
}

/// Whether `loop` only offsets another loop in `part`, as `d` does in
/// `(i + d) % n` and in `(i + step[d]) % n`.
static bool isOffsetIn(const Part &part, scf::ForOp loop) {
  if (part.tableLoops.contains(loop))
    return true;
  return llvm::any_of(part.loops, [&](Operation *other) {
    return other != loop && !part.tableLoops.contains(other) &&
           constantTripCount(cast<scf::ForOp>(other)).value_or(INT64_MAX) >=
               constantTripCount(loop).value_or(INT64_MAX);
  });
}

/// Whether `loop` is the one that picks an index of everything stored, wrapped
/// or not.
bool UnrollChoice::placesStores(scf::ForOp loop) const {
  auto sharesAxis = [&](const Sharing &sharing) {
    if (sharing.first.atom == sharing.second.atom)
      return sharing.first.loops.contains(loop) &&
             isOffsetIn(sharing.first, loop);
    return sharing.first.atom == loop.getInductionVar() &&
           sharing.second.isCounter();
  };
  bool stores = false;
  for (Access access : accessesIn(loop)) {
    if (!access.isStore() || isSmallLocal(access.buffer()))
      continue;
    stores = true;
    if (!(movesWith(access, loop) || sliceOf(access.indices(), Through::Sums)
                                         .contains(loop.getInductionVar())) ||
        llvm::any_of(sharings, [&](const Sharing &sharing) {
          return sharing.access.operation() == access.operation() &&
                 sharesAxis(sharing);
        }))
      return false;
  }
  return stores;
}

bool UnrollChoice::formsOffset(scf::ForOp loop) const {
  SetVector<Operation *> partners;
  for (const Sharing &sharing : sharings) {
    if (!sharing.first.loops.contains(loop))
      continue;
    for (Operation *other : sharing.second.loops) {
      if (other == loop || roles.isTimeLoop(other))
        continue;
      if (sharing.first.tableLoops.contains(loop) &&
          sharing.second.isCounter() && isShort(loop, kMostComponents))
        return true;
      partners.insert(other);
    }
  }
  if (partners.empty() || roles.isTimeLoop(loop) || placesStores(loop))
    return false;
  int64_t trips = *constantTripCount(loop);
  return llvm::any_of(partners, [&](Operation *op) {
    auto other = cast<scf::ForOp>(op);
    int64_t theirs = constantTripCount(other).value_or(trips + 1);
    return placesStores(other) || trips < theirs ||
           (trips == theirs && other->isAncestor(loop));
  });
}

bool UnrollChoice::onlyReadsTables(scf::ForOp loop) const {
  bool readsTable = false;
  for (Access access : accessesIn(loop)) {
    if (!movesWith(access, loop))
      continue;
    if (isTable(access.buffer()) || isReadSingly(access.buffer()))
      readsTable = true;
    else if (!isSmallLocal(access.buffer()))
      return false;
  }
  return readsTable;
}

/// Loops over the directions of a lattice go together: once one is unrolled, so
/// are those that index the same tables and per-point arrays.
void UnrollChoice::followTables(func::FuncOp kernel) {
  SmallVector<std::pair<Value, Operation *>> uses;
  DenseSet<Value> byDirection;
  for (Access access : accessesIn(kernel)) {
    Value buffer = access.buffer();
    if (access.indices().size() != 1 ||
        !(isSmallLocal(buffer) || isTable(buffer)))
      continue;
    if (isSmallLocal(buffer) && isTable(buffer) &&
        roles.nestAround(buffer.getDefiningOp()))
      byDirection.insert(buffer);
    Part part = partOf(access.indices()[0], 1);
    if (part.loops.size() == 1)
      uses.emplace_back(buffer, part.loops[0]);
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (auto [buffer, op] : uses) {
      auto loop = cast<scf::ForOp>(op);
      if (chosen.contains(loop))
        changed |= byDirection.insert(buffer).second;
      else if (byDirection.contains(buffer) && !roles.isTimeLoop(loop) &&
               isShort(loop, kMostComponents))
        changed |= chosen.insert(loop).second;
    }
  }
}

/// Whether the counter of `loop` is a plain term of some store's address.
static bool movesStores(scf::ForOp loop) {
  return llvm::any_of(accessesIn(loop), [&](Access access) {
    return access.isStore() && llvm::any_of(access.indices(), [&](Value index) {
             return linearFormOf(index).coefficientOf(loop.getInductionVar()) !=
                    0;
           });
  });
}

/// Whether `loop` stores nothing, and its counter is taken apart into offsets,
/// as that over the children of a coarse cell may be.
static bool decodesOffsets(scf::ForOp loop) {
  SmallVector<Access> accesses = accessesIn(loop);
  return llvm::none_of(accesses, std::mem_fn(&Access::isStore)) &&
         llvm::any_of(accesses, [&](Access load) {
           return llvm::any_of(load.indices(), [&](Value index) {
             return llvm::any_of(atomsOf(linearFormOf(index)), [&](Value atom) {
               Part part = partOf(atom, 1);
               return Quotient::of(atom) && part.loops.size() == 1 &&
                      part.loops[0] == loop;
             });
           });
         });
}

/// Whether `loop` runs over a few fields and treats one of them apart, as in
/// `if (field == MOMENTUM)`. A test for its first or last trip marks an edge.
static bool singlesOutField(scf::ForOp loop) {
  constexpr int64_t kMostFields = 8;
  if (!isShort(loop, kMostFields) || loopsIn(loop).size() < 2)
    return false;
  LinearForm counter = LinearForm::atom(loop.getInductionVar());
  Interval range = intervalOf(counter);
  return loop
      ->walk([&](scf::IfOp branch) {
        auto test = branch.getCondition().getDefiningOp<arith::CmpIOp>();
        std::optional<int64_t> field =
            test && test.getPredicate() <= arith::CmpIPredicate::ne &&
                    linearFormOf(test.getLhs()) == counter
                ? constantOf(test.getRhs())
                : std::nullopt;
        return field && range.min < *field && *field < range.max
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Whether `loop` runs over the components of a point under a branch on data,
/// where it would keep the branch from becoming a mask. Unlike the levels of a
/// column, most components are also picked by a constant.
static bool isOverGuardedComponents(scf::ForOp loop, const LoopRoles &roles) {
  auto branch = dyn_cast<scf::IfOp>(loop->getParentOp());
  if (!branch || !isShort(loop, kMostComponents) || loopsIn(loop).size() > 1 ||
      !roles.varies(branch.getCondition()))
    return false;
  Value counter = loop.getInductionVar();
  SmallVector<Access> nearby = accessesIn(roles.nestAround(loop));
  return llvm::any_of(accessesIn(loop), [&](Access access) {
    if (access.indices().empty())
      return false;
    LinearForm address = linearFormOf(access.indices().back());
    int64_t stride = address.coefficientOf(counter);
    if (stride == 0)
      return false;
    Interval components = intervalOf(LinearForm::atom(counter));
    DenseSet<int64_t> picked;
    for (Access other : nearby) {
      if (other.buffer() != access.buffer())
        continue;
      LinearForm gap =
          linearFormOf(other.indices().back()) - address.substitute(counter, 0);
      int64_t component = gap.constant / stride;
      if (gap.isConstant() && gap.constant % stride == 0 &&
          components.contains({component, component}))
        picked.insert(component);
    }
    return picked.size() > 2 && 2 * std::ssize(picked) > components.size();
  });
}

UnrollChoice::UnrollChoice(func::FuncOp kernel) : roles(kernel) {
  for (Access access : accessesIn(kernel))
    findSharings(access);
  SmallVector<scf::ForOp> loops = loopsIn(kernel);
  llvm::erase_if(loops,
                 [](scf::ForOp loop) { return !isShort(loop, kMostTrips); });
  for (scf::ForOp loop : loops)
    if (formsOffset(loop))
      chosen.insert(loop);
  followTables(kernel);
  for (scf::ForOp loop : loops)
    if (isShort(loop, kMostComponents) && scaling.contains(loop) &&
        !movesStores(loop))
      chosen.insert(loop);
    else if (!roles.isTimeLoop(loop) &&
             (onlyReadsTables(loop) || isOverGuardedComponents(loop, roles) ||
              (roles.isGrid(loop) && singlesOutField(loop)) ||
              (isShort(loop, kMostComponents) &&
               (indirect.contains(loop) || decodesOffsets(loop)))))
      chosen.insert(loop);
}

static void unroll(scf::ForOp loop) {
  IndexBuilder builder(loop);
  LinearForm start = linearFormOf(loop.getLowerBound());
  int64_t step = *constantOf(loop.getStep());
  SmallVector<Value> state(loop.getInitArgs());
  for (int64_t trip : llvm::seq(*constantTripCount(loop))) {
    SmallVector<Value> arguments{builder.build(start + trip * step)};
    arguments.append(state);
    state = runCopy(builder, loop.getBody(), arguments);
  }
  loop->replaceAllUsesWith(state);
  loop.erase();
}

namespace {
struct UnrollPass : stencil::impl::UnrollBase<UnrollPass> {
  using UnrollBase::UnrollBase;

  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    int64_t added = 0;
    // Unrolling reveals constants, and so perhaps more loops to unroll.
    for (bool changed = true; changed;) {
      UnrollChoice choice(kernel);
      SmallVector<scf::ForOp> loops =
          llvm::filter_to_vector(loopsIn(kernel), [&](scf::ForOp loop) {
            return choice.contains(loop);
          });
      bool hasUnrolled = false;
      for (scf::ForOp loop : loops) {
        if (*constantTripCount(loop) * std::ssize(accessesIn(loop)) >
            kMostAccesses)
          continue;
        hasUnrolled = true;
        loop.walk([&, trips = *constantTripCount(loop)](Operation *) {
          added += trips;
        });
        if (added > mostOps) {
          InFlightDiagnostic error =
              emitError(loop.getLoc())
              << "unrolling this loop takes the kernel past the limit of "
              << mostOps.getValue() << " operations";
          error.attachNote() << "use a smaller stencil, or apply it in stages";
          return signalPassFailure();
        }
        unroll(loop);
      }
      if (hasUnrolled)
        simplify(kernel);
      changed = scalariseArrays(kernel) || hasUnrolled;
      if (changed)
        countLoops(kernel);
    }
  }
};
} // namespace
