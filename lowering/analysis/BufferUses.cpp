#include "lowering/analysis/BufferUses.h"

#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Dependence.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace stencil;

/// As `View::of` finds it, but without working out where the view lies.
static Value baseOf(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>())
    buffer = view.getViewSource();
  return buffer;
}

/// Tries `isSought` on each buffer that `op` writes, once, until it holds.
static bool writesAny(Operation *op, function_ref<bool(Value)> isSought) {
  SmallPtrSet<Value, 8> tried;
  auto visit = [&](Operation *inner) {
    // Most ops are arithmetic, and looking up an interface takes a while.
    if (isa<arith::ArithDialect>(inner->getDialect()))
      return WalkResult::advance();
    SmallVector<MemoryEffects::EffectInstance> effects;
    if (auto affecting = dyn_cast<MemoryEffectOpInterface>(inner))
      affecting.getEffects(effects);
    for (const MemoryEffects::EffectInstance &effect : effects)
      if (isa<MemoryEffects::Write>(effect.getEffect()) && effect.getValue())
        if (Value base = baseOf(effect.getValue());
            tried.insert(base).second && isSought(base))
          return WalkResult::interrupt();
    return WalkResult::advance();
  };
  return op->walk(visit).wasInterrupted();
}

SmallVector<Value> stencil::buffersWrittenIn(Operation *op) {
  SmallVector<Value> written;
  writesAny(op, [&](Value buffer) {
    written.push_back(buffer);
    return false;
  });
  return written;
}

bool stencil::mayWrite(Operation *op, Value buffer) {
  Value base = baseOf(buffer);
  return writesAny(op, [&](Value written) {
    // A pointer that changes inside `op` takes each of its values in turn.
    return isDefinedIn(written, op) ? shareRoot(written, base)
                                    : mayAlias(written, base);
  });
}

SmallVector<Value> stencil::buffersOf(func::FuncOp function) {
  SmallVector<Value> buffers;
  auto collect = [&](ValueRange values) {
    for (Value value : values)
      if (isa<MemRefType>(value.getType()))
        buffers.push_back(value);
  };
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa<memref::ReinterpretCastOp, memref::CastOp>(op))
      collect(op->getResults());
    for (Region &region : op->getRegions())
      if (!region.empty())
        collect(region.getArguments());
  });
  return buffers;
}

SmallVector<SmallVector<Value>>
stencil::rotationGroupsOf(func::FuncOp function) {
  SmallVector<Value> roots;
  llvm::EquivalenceClasses<Value> classes;
  for (Value buffer : buffersOf(function)) {
    SmallVector<Value, 2> sources = sourcesOf(buffer);
    classes.insert(buffer);
    if (sources.empty())
      roots.push_back(buffer);
    for (Value source : sources)
      classes.unionSets(buffer, source);
  }
  llvm::MapVector<Value, SmallVector<Value>> groups;
  for (Value root : roots)
    groups[classes.getLeaderValue(root)].push_back(root);
  return llvm::to_vector(llvm::make_second_range(groups));
}
