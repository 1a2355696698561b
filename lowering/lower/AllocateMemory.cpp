#include "dialects/csl/Halves.h"
#include "dialects/stencil/Lists.h"
#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/BufferNames.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/View.h"
#include "lowering/lower/Banks.h"
#include "lowering/lower/HostInterface.h"
#include "lowering/lower/Identifiers.h"
#include "lowering/lower/LibraryCalls.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/lower/Memory.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"

#include <set>

namespace stencil {
#define GEN_PASS_DEF_ALLOCATEMEMORYPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

static memref::GlobalOp globalOf(Value buffer) {
  auto address = buffer.getDefiningOp<memref::GetGlobalOp>();
  return address ? SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
                       address, address.getNameAttr())
                 : nullptr;
}

/// The library's tables are in their final form already.
static bool isTable(Value buffer) {
  memref::GlobalOp global = globalOf(buffer);
  return global && global->hasAttr(kTableAttr);
}

/// The operands through which `function` reads or writes a buffer.
static SmallVector<OpOperand *> bufferUsesIn(func::FuncOp function) {
  SmallVector<OpOperand *> uses;
  function.walk([&](Operation *op) {
    if (isa<memref::LoadOp, memref::StoreOp, csl::BuiltinOp, csl::CallOp,
            csl::MapOp>(op))
      for (OpOperand &operand : op->getOpOperands())
        if (isa<MemRefType>(operand.get().getType()) && !isTable(operand.get()))
          uses.push_back(&operand);
  });
  return uses;
}

static Attribute stored(Attribute value, Type storage) {
  auto integer = dyn_cast<IntegerAttr>(value);
  if (!integer)
    return value;
  return IntegerAttr::get(
      storage, integer.getValue().sextOrTrunc(storage.getIntOrFloatBitWidth()));
}

/// One global for arrays that trade places, or for one that stays.
static memref::GlobalOp addStorage(func::FuncOp function,
                                   ArrayRef<Value> group) {
  auto type = cast<MemRefType>(group[0].getType());
  Type storage = storageTypeOf(type.getElementType());
  if (type.getRank() == 0 && !isa<BlockArgument>(group[0]))
    return addGlobal(function, bufferNameOf(group[0]) + "_total",
                     MemRefType::get({}, storage));
  int64_t pitch = paddedSizeOf(type), size = pitch * std::ssize(group);
  SmallVector<Attribute> values;
  for (auto [slot, root] : llvm::enumerate(group)) {
    memref::GlobalOp table = globalOf(root);
    if (!table || !table.getConstantInitValue())
      continue;
    values.resize(size, Builder(function).getZeroAttr(storage));
    for (auto [i, value] :
         llvm::enumerate(table.getConstantInitValue().getValues<Attribute>()))
      values[slot * pitch + i] = stored(value, storage);
  }
  return addGlobal(function, identifierOf(sourceNameOf(group[0])) + "_data",
                   MemRefType::get({size}, storage), values);
}

static Placements placeBuffers(func::FuncOp function, Chip chip) {
  DenseMap<Value, int64_t> skews = chooseSkews(function, chip);
  Placements placements;
  ScratchPlan scratch = planScratch(function);
  DenseMap<Type, memref::GlobalOp> arenas;
  for (auto [storage, size] : scratch.arenas)
    arenas[storage] = addGlobal(function, llvm::formatv("scratch_{0}", storage),
                                MemRefType::get({size}, storage));
  for (auto [buffer, offset] : scratch.offsets)
    placements[buffer] = {arenas[storageTypeOf(getElementTypeOrSelf(buffer))],
                          offset + skews.lookup(buffer)};

  DenseSet<Value> touched;
  for (OpOperand *use : bufferUsesIn(function))
    touched.insert_range(rootsOf(View::of(use->get()).base));
  // The host reads the places of a list's points from arrays that it describes.
  for (BlockArgument argument : function.getArguments())
    if (function.getArgAttr(argument.getArgNumber(), attr::kList) ||
        function.getArgAttr(argument.getArgNumber(), attr::kHostReads))
      touched.insert(argument);
  DenseMap<Operation *, memref::GlobalOp> tables;
  for (ArrayRef<Value> group : rotationGroupsOf(function)) {
    if (isScratch(group[0]) || isTable(group[0]))
      continue;
    memref::GlobalOp global;
    if (llvm::any_of(group,
                     [&](Value root) { return touched.contains(root); })) {
      Operation *table = group.size() == 1 ? globalOf(group[0]) : nullptr;
      global = table ? tables.lookup(table) : nullptr;
      tables[table] = global = global ? global : addStorage(function, group);
    }
    bool isConstant = llvm::any_of(group, globalOf);
    int64_t pitch =
        global ? global.getType().getNumElements() / std::ssize(group) : 1;
    for (auto [slot, root] : llvm::enumerate(group))
      placements[root] = {global, int64_t(slot) * pitch +
                                      (isConstant ? 0 : skews.lookup(root))};
  }
  return placements;
}

static void rewriteUse(OpOperand &use, const View &view,
                       memref::GlobalOp global) {
  Operation *op = use.getOwner();
  LibraryBuilder builder(op);
  Location loc = op->getLoc();
  Value base = addressOf(builder, loc, global);
  bool isScalar = global.getType().getRank() == 0;
  Access access(op);
  if (!access) {
    if (isScalar)
      return use.set(base);
    View flat = view.collapsed();
    Value offset = flat.offset.build(builder, loc);
    auto extents = llvm::map_to_vector(flat.sizes, [&](OpFoldResult size) {
      return isa<Value>(size) ? cast<Value>(size)
                              : builder.index(*getConstantIntValue(size));
    });
    csl::Half half = csl::halfOf(use);
    for (int64_t &stride : flat.strides)
      stride *= half == csl::Half::None ? 1 : 2;
    if (half == csl::Half::Both) {
      flat.strides.back() = 1;
      extents.back() =
          builder.createOrFold<arith::MulIOp>(extents.back(), builder.index(2));
    }
    auto dsd = csl::DsdOp::create(builder, csl::DsdType::get(op->getContext()),
                                  base, offset, extents, flat.strides);
    if (half != csl::Half::None)
      dsd->setAttr(csl::kFirstHalfAttr,
                   builder.getI64IntegerAttr(half == csl::Half::High));
    return use.set(dsd);
  }

  LinearForm address = view.offset;
  for (auto [index, stride] : llvm::zip_equal(access.indices(), view.strides))
    address += linearFormOf(index) * stride;
  SmallVector<Value, 1> indices;
  if (!isScalar)
    indices.push_back(address.build(builder, loc));
  if (access.isStore())
    memref::StoreOp::create(builder,
                            resize(builder, loc, op->getOperand(0),
                                   global.getType().getElementType()),
                            base, indices);
  else
    op->getResult(0).replaceAllUsesWith(
        resize(builder, loc, memref::LoadOp::create(builder, base, indices),
               op->getResult(0).getType()));
}

/// An operation's destination, and a source that is the same elements, are
/// called after their buffer. Any other view may have a name of its own.
static std::string nameOfOperand(OpOperand &use) {
  Value view = use.get();
  Operation *op = use.getOwner();
  if (!isa<MemRefType>(view.getType()))
    return "";
  bool isWritten =
      isa<csl::BuiltinOp>(op) && View::of(view) == View::of(op->getOperand(0));
  StringRef own = nameIn(view.getLoc());
  constexpr StringLiteral kSuffixes[] = {"", "_low", "_high", "_bits"};
  return (isWritten || own.empty() || View::of(view).base == view
              ? bufferNameOf(view)
              : own.str()) +
         kSuffixes[unsigned(csl::halfOf(use))].str();
}

/// Keeps the names of buffers for the DSDs and offsets that replace them.
static void keepNames(ArrayRef<OpOperand *> uses, ArrayRef<Value> buffers) {
  for (OpOperand *use : uses) {
    Operation *op = use->getOwner();
    if (Access(op) || op->hasAttr(kOperandNamesAttr))
      continue;
    auto names = llvm::map_to_vector(op->getOpOperands(), nameOfOperand);
    op->setAttr(kOperandNamesAttr, Builder(op).getStrArrayAttr(
                                       llvm::to_vector_of<StringRef>(names)));
  }
  for (Value buffer : buffers)
    if (!sourcesOf(buffer).empty() &&
        (isa<BlockArgument>(buffer) ||
         buffer.getDefiningOp()->getNumResults() == 1))
      buffer.setLoc(withName(buffer.getLoc(), bufferNameOf(buffer) + "_at"));
}

/// Turns every buffer into an offset within its global.
static void flatten(func::FuncOp function, ArrayRef<OpOperand *> uses,
                    ArrayRef<Value> buffers, const Placements &placements) {
  SmallVector<std::pair<View, memref::GlobalOp>> targets;
  for (OpOperand *use : uses) {
    View view = View::of(use->get());
    bool isRoot = placements.contains(view.base);
    Placement placement = placements.lookup(rootsOf(view.base)[0]);
    view.offset += isRoot ? placement.offset : LinearForm::atom(view.base);
    targets.emplace_back(view, placement.global);
  }
  SmallVector<Value> roots, pointers;
  for (Value buffer : buffers)
    if (placements.contains(buffer))
      roots.push_back(buffer);
    else if (!isTable(buffer))
      pointers.push_back(buffer);
  for (Value pointer : pointers)
    pointer.setType(IndexType::get(function.getContext()));

  // Later uses first, since a view's offset may name the result of a load.
  for (auto [use, target] : llvm::reverse(llvm::zip_equal(uses, targets))) {
    Operation *op = use->getOwner();
    rewriteUse(*use, target.first, target.second);
    if (Access(op))
      op->erase();
  }
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa<memref::ReinterpretCastOp, memref::CastOp>(op))
      op->erase();
  });
  LibraryBuilder builder(&function.getBody().front().front());
  auto offsets = llvm::map_to_vector(roots, [&](Value root) {
    return builder.index(placements.lookup(root).offset);
  });
  for (auto [root, offset] : llvm::zip_equal(roots, offsets)) {
    root.replaceAllUsesWith(offset);
    if (Operation *op = root.getDefiningOp())
      op->erase();
  }
  function.walk([](UnrealizedConversionCastOp cast) {
    cast.replaceAllUsesWith(cast.getInputs());
    cast.erase();
  });
}

/// Where runs of PEs with the same code begin along `dim`.
static SmallVector<int64_t> classesOf(func::FuncOp function, unsigned dim,
                                      int64_t length) {
  std::set<int64_t> starts{0, 1, length - 1};
  if (csl::servicesOf(function)[csl::Fan])
    starts.insert({length / 2, length / 2 + 1});
  function.walk([&](csl_stencil::ClipOp clip) {
    int64_t coordinate = clip.getCoordinate(), tile = clip.getTile();
    if (clip.getDim() == dim)
      starts.insert(
          {coordinate / tile, llvm::divideCeilSigned(coordinate, tile)});
  });
  return {starts.begin(), starts.lower_bound(length)};
}

static void lowerPositions(func::FuncOp function) {
  function.walk([](csl_stencil::PositionOp op) {
    LibraryBuilder builder(op);
    op.replaceAllUsesWith(
        csl::CoordinateOp::create(builder, op.getDim()).getResult());
    op.erase();
  });
  function.walk([](csl_stencil::ClipOp op) {
    LibraryBuilder builder(op);
    op.replaceAllUsesWith(csl::ClipOp::create(builder, op.getDim(),
                                              op.getCoordinate(), op.getTile())
                              .getResult());
    op.erase();
  });
}

namespace {
struct AllocateMemory : stencil::impl::AllocateMemoryPassBase<AllocateMemory> {
  using AllocateMemoryPassBase::AllocateMemoryPassBase;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto functions = module.getOps<func::FuncOp>();
    DenseI64ArrayAttr fabric;
    if (llvm::hasSingleElement(functions))
      fabric = (*functions.begin())
                   ->getAttrOfType<DenseI64ArrayAttr>(csl_stencil::kFabricAttr);
    if (!fabric || fabric.size() != kGridRank) {
      module.emitOpError("must hold one distributed function");
      return signalPassFailure();
    }
    func::FuncOp function = *functions.begin();
    std::string kernel = function.getName().str();
    function.setName(csl::kEntry);
    auto constants = llvm::filter_to_vector(
        module.getOps<memref::GlobalOp>(),
        [](memref::GlobalOp global) { return !global->hasAttr(kTableAttr); });

    Placements placements = placeBuffers(function, chip);
    SmallVector<OpOperand *> uses = bufferUsesIn(function);
    SmallVector<Value> buffers = buffersOf(function);
    keepNames(uses, buffers);
    DictionaryAttr manifest = connectToHost(function, placements);
    flatten(function, uses, buffers, placements);
    for (memref::GlobalOp constant : constants)
      constant.erase();

    auto builder = OpBuilder::atBlockBegin(module.getBody());
    csl::LayoutOp::create(builder, function.getLoc(), kernel,
                          factsOf(chip).name, sdk, fabric[0], fabric[1],
                          classesOf(function, 0, fabric[0]),
                          classesOf(function, 1, fabric[1]), manifest);
    lowerPositions(function);
    function.getBody().front().eraseArguments(0, function.getNumArguments());
    function.setFunctionType(builder.getFunctionType({}, {}));
    function.removeArgAttrsAttr();
    function.removeResAttrsAttr();
    function->setDiscardableAttrs(builder.getDictionaryAttr({}));
  }
};
} // namespace
