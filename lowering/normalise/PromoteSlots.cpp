#include "dialects/stencil/SourceNames.h"
#include "dialects/stencil/Stencil.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/PromotableRegions.h"
#include "lowering/normalise/Rewrites.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "mlir/Interfaces/MemorySlotInterfaces.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/GenericIteratedDominanceFrontier.h"

namespace stencil {
#define GEN_PASS_DEF_PROMOTESLOTS
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
/// The promotion of one slot. `isPossible` changes nothing; `run` cannot fail.
class Promotion {
public:
  Promotion(PromotableAllocationOpInterface allocation, MemorySlot slot)
      : allocation(allocation), slot(slot), home(*slot.ptr.getParentRegion()) {}

  bool isPossible() {
    return findBlockingUses() && findEnclosingOps() && findMergePoints();
  }
  void run();

private:
  bool findBlockingUses();
  bool findEnclosingOps();
  bool findMergePoints();

  void rewriteHome();
  Value rewriteBlock(Block &block, Value current);
  Value rewriteRegions(Operation *op, Value current);
  Value rewriteAccess(PromotableMemOpInterface access, Value current);
  Value orDefault(Value value);

  PromotableAllocationOpInterface allocation;
  MemorySlot slot;
  Region &home;
  DataLayout layout;
  DominanceInfo dominance;

  /// The uses that must go before the slot can, by user.
  llvm::MapVector<Operation *, SmallPtrSet<OpOperand *, 4>> blockingUses;
  /// The ops around the accesses, and whether there is a store in each.
  DenseMap<Operation *, bool> enclosing;
  SmallPtrSet<Block *, 8> storingBlocks;
  SmallVector<Block *> mergePoints;
  Value defaultValue;
};
} // namespace

bool Promotion::findBlockingUses() {
  SmallVector<OpOperand *> pending(
      llvm::make_pointer_range(slot.ptr.getUses()));
  while (!pending.empty()) {
    OpOperand *use = pending.pop_back_val();
    Operation *user = use->getOwner();
    SmallPtrSet<OpOperand *, 4> &uses = blockingUses[user];
    if (!uses.insert(use).second)
      continue;
    // Removing a user may in turn block on the uses of its results.
    if (auto access = dyn_cast<PromotableMemOpInterface>(user)) {
      if (!access.canUsesBeRemoved(slot, uses, pending, layout))
        return false;
    } else if (auto other = dyn_cast<PromotableOpInterface>(user);
               !other || other.requiresReplacedValues() ||
               !other.canUsesBeRemoved(uses, pending, layout)) {
      return false;
    }
  }
  return true;
}

bool Promotion::findEnclosingOps() {
  for (Operation *op : llvm::make_first_range(blockingUses)) {
    auto access = dyn_cast<PromotableMemOpInterface>(op);
    if (!access)
      continue;
    bool stores = access.storesTo(slot);
    while (op->getParentRegion() != &home) {
      op = op->getParentOp();
      if (!isa<PromotableRegionOpInterface>(op))
        return false;
      enclosing[op] |= stores;
    }
    if (stores)
      storingBlocks.insert(op->getBlock());
  }
  return true;
}

bool Promotion::findMergePoints() {
  if (home.hasOneBlock())
    return true;
  llvm::IDFCalculatorBase<Block, /*IsPostDom=*/false> frontier(
      dominance.getDomTree(&home));
  frontier.setDefiningBlocks(storingBlocks);
  frontier.calculate(mergePoints);
  for (Block *block : mergePoints)
    for (Block *predecessor : block->getPredecessors())
      if (!isa<BranchOpInterface>(predecessor->getTerminator()))
        return false;
  return true;
}

Value Promotion::orDefault(Value value) {
  if (value)
    return value;
  if (!defaultValue) {
    auto builder = OpBuilder::atBlockBegin(&home.front());
    defaultValue = allocation.getDefaultValue(slot, builder);
  }
  return defaultValue;
}

Value Promotion::rewriteAccess(PromotableMemOpInterface access, Value current) {
  OpBuilder builder(access);
  Value before = access.loadsFrom(slot) ? orDefault(current) : current;
  Value after = access.storesTo(slot)
                    ? access.getStored(slot, builder, before, layout)
                    : current;
  SmallPtrSet<OpOperand *, 4> uses = std::exchange(blockingUses[access], {});
  if (access.removeBlockingUses(slot, uses, builder, before, layout) ==
      DeletionKind::Delete)
    access->erase();
  return after;
}

Value Promotion::rewriteRegions(Operation *op, Value current) {
  bool stores = enclosing.lookup(op);
  enclosing.erase(op);
  if (!stores) {
    for (Region &region : op->getRegions())
      for (Block &block : region)
        rewriteBlock(block, current);
    return current;
  }
  auto carrier = cast<PromotableRegionOpInterface>(op);
  Value before = orDefault(current);
  SmallVector<Value> values = carrier.enterRegions(before);
  if (auto name = allocation->getAttrOfType<StringAttr>(attr::kName))
    for (Value value : values)
      if (value != before)
        value.setLoc(withName(op->getLoc(), name.strref()));
  for (auto [region, value] : llvm::zip_equal(op->getRegions(), values))
    value = rewriteBlock(region.front(), value);
  return carrier.leaveRegions(before, values);
}

/// `current` is the slot's value, or null while nothing has been stored.
Value Promotion::rewriteBlock(Block &block, Value current) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (enclosing.contains(&op))
      current = rewriteRegions(&op, current);
    else if (auto *found = blockingUses.find(&op);
             found != blockingUses.end() && !found->second.empty() &&
             isa<PromotableMemOpInterface>(op))
      current = rewriteAccess(cast<PromotableMemOpInterface>(op), current);
  }
  return current;
}

void Promotion::rewriteHome() {
  if (home.hasOneBlock()) {
    rewriteBlock(home.front(), nullptr);
    return;
  }
  DenseMap<Block *, Value> atStart, atEnd;
  for (Block *block : mergePoints) {
    BlockArgument merged = block->addArgument(slot.elemType, slot.ptr.getLoc());
    auto builder = OpBuilder::atBlockBegin(block);
    allocation.handleBlockArgument(slot, merged, builder);
    atStart[block] = merged;
  }
  auto &tree = dominance.getDomTree(&home);
  for (Block *block : getBlocksSortedByDominance(home)) {
    Value current = atStart.lookup(block);
    auto *node = tree.getNode(block);
    if (!current && node && node->getIDom())
      current = atEnd.lookup(node->getIDom()->getBlock());
    atEnd[block] = rewriteBlock(*block, current);
  }
  for (Block *block : mergePoints)
    for (BlockOperand &edge : block->getUses())
      cast<BranchOpInterface>(edge.getOwner())
          .getSuccessorOperands(edge.getOperandNumber())
          .append(orDefault(atEnd.lookup(edge.getOwner()->getBlock())));
}

void Promotion::run() {
  rewriteHome();
  SetVector<Operation *> rest;
  for (auto &[op, uses] : blockingUses)
    if (!uses.empty())
      rest.insert(op);
  rest = topologicalSort(rest);
  for (Operation *op : llvm::reverse(rest)) {
    OpBuilder builder(op);
    if (cast<PromotableOpInterface>(op).removeBlockingUses(
            blockingUses[op], builder) == DeletionKind::Delete)
      op->erase();
  }
  OpBuilder builder(allocation);
  // The hook needs a default value, and erases it if nothing uses it.
  allocation.handlePromotionComplete(slot, orDefault(nullptr), builder);
}

static bool promoteOneSlot(PromotableAllocationOpInterface allocation) {
  for (MemorySlot slot : allocation.getPromotableSlots()) {
    Promotion promotion(allocation, slot);
    if (!slot.ptr.use_empty() && promotion.isPossible()) {
      promotion.run();
      return true;
    }
  }
  return false;
}

void stencil::promoteSlots(func::FuncOp kernel) {
  // A slot whose address is kept in another is free once that one is gone.
  for (bool changed = true; changed;) {
    SmallVector<PromotableAllocationOpInterface> allocations;
    kernel.walk([&](PromotableAllocationOpInterface allocation) {
      allocations.push_back(allocation);
    });
    changed = llvm::count_if(allocations, promoteOneSlot) > 0;
    if (changed)
      removeDeadValues(kernel);
  }
}

namespace {
struct PromoteSlotsPass : stencil::impl::PromoteSlotsBase<PromoteSlotsPass> {
  void runOnOperation() override { promoteSlots(getOperation()); }
};
} // namespace
