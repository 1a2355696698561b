#include "lowering/analysis/BufferNames.h"

#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/View.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace stencil;

/// Where a pointer gets its first value from; null for any other buffer.
static Value firstSourceOf(Value buffer) {
  if (auto argument = dyn_cast<BlockArgument>(buffer))
    if (auto loop =
            dyn_cast<LoopLikeOpInterface>(argument.getOwner()->getParentOp()))
      if (OpOperand *init = loop.getTiedLoopInit(argument))
        return init->get();
  if (auto loop = buffer.getDefiningOp<scf::ForOp>())
    return loop.getTiedLoopInit(cast<OpResult>(buffer))->get();
  SmallVector<Value, 2> sources = sourcesOf(buffer);
  return sources.empty() ? nullptr : sources.back();
}

std::string stencil::bufferNameOf(Value buffer) {
  buffer = View::of(buffer).base;
  while (Value source = firstSourceOf(buffer))
    buffer = source;
  StringAttr name;
  if (auto table = buffer.getDefiningOp<memref::GetGlobalOp>())
    name = table.getNameAttr().getAttr();
  else if (Operation *source = buffer.getDefiningOp())
    name = source->getAttrOfType<StringAttr>(attr::kName);
  else if (auto function =
               dyn_cast<func::FuncOp>(buffer.getParentBlock()->getParentOp()))
    name = function.getArgAttrOfType<StringAttr>(
        cast<BlockArgument>(buffer).getArgNumber(), attr::kName);
  StringRef found = name ? name.strref() : nameIn(buffer.getLoc());
  return found.empty() ? "temporary" : found.str();
}

std::string stencil::suffixOf(csl_stencil::Neighbour neighbour) {
  std::string suffix;
  auto add = [&](int64_t offset, StringRef before, StringRef after) {
    if (offset != 0)
      suffix += offset < 0 ? before : after;
    if (std::abs(offset) > 1)
      suffix += std::to_string(std::abs(offset));
  };
  add(neighbour[1], "_north", "_south");
  add(neighbour[0], "_west", "_east");
  return suffix;
}
