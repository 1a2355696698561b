#include "lowering/analysis/ArrayGroups.h"

#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/Aliases.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace stencil;

std::string stencil::sourceNameOf(Value value) {
  StringAttr name;
  if (auto argument = dyn_cast<BlockArgument>(value))
    name =
        cast<func::FuncOp>(argument.getOwner()->getParentOp())
            .getArgAttrOfType<StringAttr>(argument.getArgNumber(), attr::kName);
  else if (auto table = value.getDefiningOp<memref::GetGlobalOp>())
    name = table.getNameAttr().getAttr();
  else
    name = value.getDefiningOp()->getAttrOfType<StringAttr>(attr::kName);
  return name ? name.str() : "temporary";
}

void stencil::updateSignature(func::FuncOp kernel) {
  kernel.setType(
      FunctionType::get(kernel.getContext(), kernel.front().getArgumentTypes(),
                        kernel.front().getTerminator()->getOperandTypes()));
}

SmallVector<Value> stencil::valuesIn(Operation *root) {
  SmallVector<Value> values;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    llvm::append_range(values, op->getResults());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::append_range(values, block.getArguments());
  });
  return values;
}

bool ArrayGroup::isWritten() const {
  return llvm::any_of(accesses, [](Access access) { return access.isStore(); });
}

bool ArrayGroup::isTable() const {
  return llvm::any_of(roots, [](Value root) {
    return isa_and_nonnull<memref::GetGlobalOp>(root.getDefiningOp());
  });
}

void ArrayGroup::setType(MemRefType type) const {
  for (Value value : values)
    value.setType(type);
  updateSignature(
      Value(values.front()).getParentRegion()->getParentOfType<func::FuncOp>());
}

std::vector<ArrayGroup> stencil::arrayGroupsOf(func::FuncOp function) {
  SmallVector<Value> buffers =
      llvm::filter_to_vector(valuesIn(function), [](Value value) {
        return isa<MemRefType>(value.getType());
      });
  llvm::EquivalenceClasses<Value> meeting;
  for (Value buffer : buffers) {
    meeting.insert(buffer);
    for (Value source : sourcesOf(buffer))
      meeting.unionSets(buffer, source);
  }

  std::vector<ArrayGroup> groups;
  DenseMap<Value, size_t> numbers;
  auto groupOf = [&](Value buffer) -> ArrayGroup & {
    auto [entry, isNew] =
        numbers.try_emplace(meeting.getLeaderValue(buffer), groups.size());
    return isNew ? groups.emplace_back() : groups[entry->second];
  };
  for (Value buffer : buffers) {
    groupOf(buffer).values.push_back(buffer);
    if (sourcesOf(buffer).empty())
      groupOf(buffer).roots.push_back(buffer);
  }
  for (Access access : accessesIn(function))
    groupOf(access.buffer()).accesses.push_back(access);
  return groups;
}
