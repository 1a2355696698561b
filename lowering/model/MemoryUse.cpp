#include "lowering/model/MemoryUse.h"

#include "dialects/csl/Routine.h"
#include "dialects/csl_stencil/CslStencil.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/HostStatements.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/VectorOps.h"
#include "lowering/analysis/View.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace stencil;
using csl::widthOf;

Type stencil::storageTypeOf(Type element) {
  if (isa<FloatType>(element))
    return element;
  return IntegerType::get(element.getContext(),
                          std::max(16U, widthOf(element)));
}

int64_t stencil::bytesOf(Type storage, int64_t elements) {
  return elements * widthOf(storage) / 8;
}

int64_t stencil::bytesOf(memref::GlobalOp global) {
  return bytesOf(global.getType().getElementType(),
                 global.getType().getNumElements());
}

int64_t stencil::paddedSizeOf(MemRefType type) {
  return llvm::alignTo(type.getNumElements() + kBankWords - 1,
                       4 * kBankWords /
                           bytesOf(storageTypeOf(type.getElementType()), 1));
}

bool stencil::isScratch(Value buffer) {
  if (!isa_and_nonnull<memref::AllocOp, memref::AllocaOp,
                       csl_stencil::PrefetchOp, csl_stencil::TransferOp>(
          buffer.getDefiningOp()) ||
      cast<MemRefType>(buffer.getType()).getRank() == 0)
    return false;
  // One that trades places with others lives as long as they do.
  return llvm::none_of(buffer.getUsers(), [](Operation *user) {
    return isa<scf::SCFDialect>(user->getDialect()) ||
           isa<arith::SelectOp>(user);
  });
}

using Spans = DenseMap<Operation *, Interval>;

static Interval lifetimeOf(Value buffer, Value alias, const Spans &spans) {
  Interval life = Interval::empty();
  if (!isa<memref::AllocOp, memref::AllocaOp>(buffer.getDefiningOp()))
    life = spans.lookup(buffer.getDefiningOp());
  for (Operation *user : alias.getUsers()) {
    if (isa<memref::ReinterpretCastOp, memref::CastOp>(user)) {
      life = life.hull(lifetimeOf(buffer, user->getResult(0), spans));
      continue;
    }
    // A loop may come back for what an earlier iteration left.
    Operation *holder = user;
    for (Operation *at = user; at->getBlock() != buffer.getParentBlock();) {
      at = at->getParentOp();
      holder = isa<scf::IfOp>(at) ? holder : at;
    }
    life = life.hull(spans.lookup(holder));
  }
  return life;
}

ScratchPlan stencil::planScratch(Operation *root) {
  Spans spans;
  SmallVector<Value> buffers;
  int64_t clock = 0;
  root->walk([&](Operation *op, const WalkStage &stage) {
    if (stage.isBeforeAllRegions()) {
      spans[op].min = ++clock;
      llvm::copy_if(op->getResults(), std::back_inserter(buffers), isScratch);
    }
    spans[op].max = clock;
  });
  auto sizeOf = [](Value buffer) {
    return paddedSizeOf(cast<MemRefType>(buffer.getType()));
  };
  llvm::stable_sort(buffers,
                    [&](Value a, Value b) { return sizeOf(a) > sizeOf(b); });

  struct Placed {
    Type storage;
    Interval life, place;
  };
  SmallVector<Placed> placed;
  ScratchPlan plan;
  for (Value buffer : buffers) {
    Placed next{storageTypeOf(getElementTypeOrSelf(buffer)),
                lifetimeOf(buffer, buffer, spans),
                {0, sizeOf(buffer) - 1}};
    // `placed` is in order of address, so this finds the first gap.
    for (const Placed &other : placed)
      if (other.storage == next.storage &&
          !other.life.intersect(next.life).isEmpty() &&
          !other.place.intersect(next.place).isEmpty())
        next.place = {other.place.max + 1, other.place.max + sizeOf(buffer)};
    placed.insert(llvm::partition_point(placed,
                                        [&](const Placed &other) {
                                          return other.place.min <=
                                                 next.place.min;
                                        }),
                  next);
    plan.offsets[buffer] = next.place.min;
    int64_t &arena = plan.arenas[next.storage];
    arena = std::max(arena, next.place.max + 1);
  }
  return plan;
}

int64_t ScratchPlan::bytes() const {
  int64_t total = 0;
  for (auto [storage, elements] : arenas)
    total += bytesOf(storage, elements);
  return total;
}

/// The routines that `root` calls, of which a PE has one copy each.
static int64_t calledBytesOf(Operation *root) {
  constexpr int64_t kMathFunction = 320;
  DenseSet<OperationName> functions;
  root->walk([&](Operation *op) {
    if (isa<math::MathDialect>(op->getDialect()) && !isa<math::FmaOp>(op))
      functions.insert(op->getName());
  });
  return csl::libraryBytesOf(root) + kMathFunction * functions.size();
}

int64_t stencil::ownCodeBytesOf(Operation *root) {
  constexpr int64_t kInstruction = 4, kDescriptor = 12;
  // A host statement's record, and the cuts around it.
  constexpr int64_t kStatement = 160, kScalar = 32;
  int64_t bytes = 0;
  auto isVector = [](Value value) {
    return isa<csl::DsdType, MemRefType>(value.getType());
  };
  auto isFixed = [](Value index) {
    return csl::isComptime(index) || isFixedOnPe(LinearForm::atom(index));
  };
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    // A descriptor that is a constant costs only where it is used.
    if (isa<csl::BuiltinOp>(op) || VectorOp::match(op)) {
      bytes += kInstruction * (1 + llvm::count_if(op->getOperands(), isVector));
      return WalkResult::skip();
    }
    if (isa<HostOp>(op))
      bytes +=
          kStatement + kScalar * (op->getNumOperands() + op->getNumResults());
    else if (isa<csl::DsdOp, memref::ReinterpretCastOp>(op))
      bytes += llvm::all_of(op->getOperands().drop_front(), isFixed)
                   ? 0
                   : kDescriptor;
    else if (!op->hasTrait<OpTrait::ConstantLike>() &&
             !(op->getNumResults() == 1 &&
               op->getResult(0).getType().isIndex() &&
               isFixed(op->getResult(0))) &&
             !isa<memref::AllocOp, memref::GetGlobalOp, csl::DsrOp>(op))
      bytes += kInstruction * std::max(1U, op->getNumOperands() / 2);
    return WalkResult::advance();
  });
  return bytes;
}

int64_t stencil::codeBytesOf(Operation *root) {
  // The second is for the log, the parcel and the code that serves them.
  constexpr int64_t kEntry = 128, kStops = 1280;
  int64_t bytes = ownCodeBytesOf(root);
  for (Operation *op = root; op; op = op->getParentOp())
    if (auto distinct = op->getAttrOfType<FloatAttr>(kDistinctAttr))
      bytes = int64_t(std::ceil(double(bytes) * distinct.getValueAsDouble()));
  if (isa<func::FuncOp, ModuleOp>(root))
    bytes += kEntry + (hostStatementsIn(root).empty() ? 0 : kStops);
  return bytes + calledBytesOf(root);
}

int64_t stencil::allCodeBytesOf(ModuleOp module) {
  auto functions = module.getOps<func::FuncOp>();
  // The functions share the library's code too.
  return codeBytesOf(llvm::hasSingleElement(functions) ? *functions.begin()
                                                       : module.getOperation());
}

int64_t stencil::usedBytesOf(ModuleOp module, const TargetFacts &facts) {
  int64_t bytes = facts.systemBytes + allCodeBytesOf(module);
  for (auto global : module.getOps<memref::GlobalOp>())
    bytes += bytesOf(global);
  return bytes;
}

int64_t stencil::reservedBytesOf(func::FuncOp function) {
  auto bytes = function->getAttrOfType<IntegerAttr>(kReservedAttr);
  return bytes ? bytes.getInt() : 0;
}

int64_t stencil::freeBytesOf(func::FuncOp function, const TargetFacts &facts) {
  // For the library routines that exchanges will become.
  constexpr int64_t kLibraryBytes = 1536;
  int64_t bytes = facts.memoryBytes - facts.systemBytes - kLibraryBytes -
                  reservedBytesOf(function) - codeBytesOf(function) -
                  planScratch(function).bytes();
  for (Value buffer : buffersOf(function)) {
    auto type = cast<MemRefType>(buffer.getType());
    bool isRegionArgument = isa<BlockArgument>(buffer) &&
                            buffer.getParentBlock()->getParentOp() != function;
    // An array that nothing touches gets no place.
    if (type.hasStaticShape() && !buffer.use_empty() &&
        sourcesOf(buffer).empty() && !isRegionArgument && !isScratch(buffer))
      bytes -=
          bytesOf(storageTypeOf(type.getElementType()), paddedSizeOf(type));
  }
  return bytes;
}
