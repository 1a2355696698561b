#include "lowering/raise/PointBody.h"

#include "dialects/stencil/Pairs.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/FormulaWriter.h"
#include "lowering/analysis/Slices.h"
#include "lowering/analysis/Trips.h"

#include "mlir/IR/Matchers.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace stencil;

std::array<Value, kGridRank> stencil::cellOf(Access access) {
  std::array<Value, kGridRank> cell;
  for (auto [index, axis] :
       llvm::zip_equal(cell, gridOf(access.type()).getAxes()))
    index = axis == kReplicated ? Value() : access.indices()[axis];
  return cell;
}

/// Whether `value` has a formula, if its terms have.
bool PointBody::isFormula(Value value) const {
  return value == scf::ForOp(loop).getInductionVar() ||
         hasFormula(value, steady);
}

bool PointBody::isKnownToHost(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  bool result = isFormula(value) &&
                llvm::all_of(formulaTermsOf(value),
                             [&](Value term) { return isKnownToHost(term); });
  return known[value] = result;
}

bool PointBody::isPlace(Value value, SetVector<Operation *> &window) {
  SetVector<Value> pending;
  pending.insert(value);
  for (size_t next = 0; next < pending.size(); ++next) {
    Value part = pending[next];
    // The host passes such an integer on, if it is made in the loop.
    if (isKnownToHost(part) && !isa<FloatType>(part.getType()))
      continue;
    if (scf::ForOp inner = loopOfCounter(part)) {
      if (!loop->isProperAncestor(inner) || !lastCounterOf(inner))
        return false;
      window.insert(inner);
      continue;
    }
    // No floats: the host and the device might round one differently.
    if (!isFormula(part) || isa<FloatType>(part.getType()))
      return false;
    if (Access load{part.getDefiningOp()}; load && isDistributed(load.type()))
      return false;
    pending.insert_range(formulaTermsOf(part));
  }
  return true;
}

bool PointBody::isAtCell(Access access) {
  return isDistributed(access.type()) &&
         (access.isStore() || !isKnownToHost(access->getResult(0)));
}

bool PointBody::isLocal(Access access) const {
  return access.buffer().getDefiningOp<memref::AllocaOp>() &&
         isDefinedIn(access.buffer(), loop);
}

bool PointBody::isData(Access load, const DenseSet<Value> &partial) {
  return load && (isAtCell(load) || partial.contains(load.buffer()));
}

/// The loads behind `value` whose results differ between a point's PEs.
SmallVector<Access> PointBody::dataBehind(Value value,
                                          const DenseSet<Value> &partial) {
  SmallVector<Access> loads;
  SetVector<Value> pending;
  pending.insert(value);
  for (size_t next = 0; next < pending.size(); ++next) {
    Value part = pending[next];
    Operation *op = part.getDefiningOp();
    if (!isDefinedIn(part, loop) || sums.contains(part))
      continue;
    if (isData(Access(op), partial))
      loads.emplace_back(op);
    pending.insert_range(sourcesOf(part));
    if (op && op->getNumRegions() == 0)
      pending.insert_range(op->getOperands());
  }
  return loads;
}

bool PointBody::isLinear(Value value, const DenseSet<Value> &partial) {
  auto isCommon = [&](Value factor) {
    return dataBehind(factor, partial).empty();
  };
  SetVector<Value> pending;
  pending.insert(value);
  for (size_t next = 0; next < pending.size(); ++next) {
    Value part = pending[next];
    Operation *op = part.getDefiningOp();
    if (matchPattern(part, m_AnyZeroFloat()))
      continue;
    if (!isDefinedIn(part, loop) || !isa<FloatType>(part.getType()))
      return false;
    if (isData(Access(op), partial) ||
        llvm::is_contained(loop.getRegionIterArgs(), part))
      continue;
    if (isa_and_nonnull<arith::SelectOp>(op) && !isCommon(op->getOperand(0)))
      return false;
    if (!sourcesOf(part).empty())
      pending.insert_range(sourcesOf(part));
    else if (isa<arith::AddFOp, arith::SubFOp, arith::NegFOp, arith::ExtFOp,
                 arith::TruncFOp>(op))
      pending.insert_range(op->getOperands());
    else if (isa<arith::MulFOp, arith::DivFOp>(op) &&
             isCommon(op->getOperand(1)))
      pending.insert(op->getOperand(0));
    else if (isa<arith::MulFOp>(op) && isCommon(op->getOperand(0)))
      pending.insert(op->getOperand(1));
    else
      return false;
  }
  return true;
}

static bool areAtOneCell(Access first, Access second) {
  if (!isDistributed(first.type()))
    return false;
  return llvm::all_of(llvm::seq(kGridRank), [&](unsigned dim) {
    auto coordinateOf = [&](Access access) {
      Value index = cellOf(access)[dim];
      return index
                 ? linearFormOf(index) + gridOf(access.type()).getOrigin()[dim]
                 : LinearForm();
    };
    return coordinateOf(first) == coordinateOf(second);
  });
}

static bool reachesCarried(Value value) {
  SetVector<Value> reached;
  reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next)
    for (OpOperand &use : reached[next].getUses())
      reached.insert_range(valuesFedBy(use));
  return llvm::any_of(reached, llvm::IsaPred<BlockArgument>);
}

Operation *PointBody::whyIndivisible(const DenseSet<Value> &partial) {
  auto areCommon = [&](ValueRange values) {
    return llvm::all_of(values, [&](Value value) {
      return dataBehind(value, partial).empty();
    });
  };
  auto isDivisible = [&](Operation *op) {
    if (op == loop.getBody()->getTerminator())
      return meets ? areCommon(op->getOperands())
                   : llvm::all_of(op->getOperands(), [&](Value total) {
                       return isLinear(total, partial);
                     });
    if (isa<scf::IfOp, RequireOp>(op))
      return areCommon(op->getOperands());
    if (isa<scf::ForOp>(op))
      return areCommon(op->getOperands().take_front(3));
    Access access(op);
    if (!access || !areCommon(access.indices()))
      return !access;
    if (!access.isStore())
      return true;
    Value value = op->getOperand(0);
    if (partial.contains(access.buffer()))
      return isLinear(value, partial) && !value.getType().isF16();
    if (!isDistributed(access.type()))
      return areCommon(value);
    // A value that a loop carries may come from another turn's cell.
    return llvm::all_of(dataBehind(value, partial), [&](Access load) {
      return areAtOneCell(load, access) &&
             load->getParentOfType<scf::ForOp>() ==
                 op->getParentOfType<scf::ForOp>() &&
             !reachesCarried(load->getResult(0));
    });
  };
  Operation *obstacle = nullptr;
  loop.getBody()->walk([&](Operation *op) {
    if (!obstacle && !isDivisible(op))
      obstacle = op;
  });
  return obstacle;
}

/// Whether the PEs can compute their parts of `value` for all their points,
/// before they do anything else for any.
bool PointBody::canMeet(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getParentOfType<scf::ForOp>() != loop ||
      !(value.getType().isF32() ||
        (value.getType().isF64() &&
         op->getParentOfType<func::FuncOp>()->hasAttr(attr::kPairs))))
    return false;
  llvm::SaveAndRestore unmet(sums, {});
  SmallVector<Value> needed;
  while ((op = op->getParentOp()) != loop)
    needed.push_back(op->getOperand(0));
  if (dataBehind(value, {}).empty() || !isLinear(value, {}))
    return false;
  needed.push_back(value);
  // The point's local arrays, as of weights, are filled in both rounds.
  for (Access store : accessesIn(loop)) {
    if (!store.isStore() || !isLocal(store))
      continue;
    SmallVector<Value> own(store->getOperands());
    for (op = store->getParentOp(); op != loop; op = op->getParentOp())
      llvm::append_range(own, op->getOperands());
    if (llvm::any_of(own,
                     [&](Value part) { return !dataBehind(part, {}).empty(); }))
      return false;
    needed.append(own);
  }
  SetVector<Value> slice = sliceOf(needed, Through::Everything);
  return llvm::none_of(slice, [&](Value part) {
    if (!isDefinedIn(part, loop))
      return false;
    Operation *source = part.getDefiningOp();
    Access load(source);
    return llvm::is_contained(loop.getRegionIterArgs(), part) ||
           (load && !isLocal(load) && mayWrite(loop, load.buffer())) ||
           (!isa<FloatType>(part.getType()) && !dataBehind(part, {}).empty());
  });
}

bool PointBody::chooseSums() {
  meets = true;
  while (Operation *obstacle = whyIndivisible({})) {
    size_t before = sums.size();
    SetVector<Value> pending(llvm::from_range, obstacle->getOperands());
    for (size_t next = 0; next < pending.size(); ++next) {
      Value part = pending[next];
      Operation *op = part.getDefiningOp();
      if (!isDefinedIn(part, loop) || sums.contains(part))
        continue;
      if (canMeet(part)) {
        sums.insert(part);
        continue;
      }
      pending.insert_range(sourcesOf(part));
      if (op && op->getNumRegions() == 0)
        pending.insert_range(op->getOperands());
    }
    if (sums.size() == before)
      return false;
  }
  return true;
}
