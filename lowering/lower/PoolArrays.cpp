#include "lowering/lower/PoolArrays.h"

#include "lowering/analysis/Dependence.h"
#include "lowering/lower/LibraryCalls.h"
#include "lowering/lower/Memory.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace stencil;

namespace {
struct PoolPlace {
  memref::GlobalOp pool;
  int64_t offset = 0;
};
using PoolPlaces = DenseMap<Attribute, PoolPlace>;
} // namespace

/// Always ends in one constant, so that all arrays' addresses look alike.
static void advance(OpOperand &address, int64_t distance) {
  LibraryBuilder builder(address.getOwner());
  Value rest = address.get();
  if (auto sum = rest.getDefiningOp<arith::AddIOp>())
    if (std::optional<int64_t> known = getConstantIntValue(sum.getRhs())) {
      rest = sum.getLhs();
      distance += *known;
    }
  std::optional<int64_t> fixed = getConstantIntValue(rest);
  Operation *before = address.get().getDefiningOp();
  address.set(
      fixed ? builder.index(*fixed + distance)
            : arith::AddIOp::create(builder, rest, builder.index(distance)));
  if (isa_and_nonnull<arith::AddIOp>(before) && before->use_empty())
    before->erase();
}

static void redirect(ModuleOp module, const PoolPlaces &places) {
  SmallVector<memref::GetGlobalOp> addresses;
  module.walk([&](memref::GetGlobalOp address) {
    if (places.contains(address.getNameAttr().getAttr()))
      addresses.push_back(address);
  });
  for (memref::GetGlobalOp address : addresses) {
    auto [pool, offset] = places.at(address.getNameAttr().getAttr());
    // In a load, a store and a DSD, the position follows the array.
    for (OpOperand &use : address->getUses())
      advance(use.getOwner()->getOpOperand(use.getOperandNumber() + 1), offset);
    address.setName(pool.getSymName());
    address.getResult().setType(pool.getType());
  }
  for (auto exported :
       llvm::make_early_inc_range(module.getOps<csl::ExportOp>()))
    if (places.contains(exported.getTargetAttr().getAttr()))
      exported.erase();
}

static ArrayAttr describeArrays(ArrayAttr arrays, const PoolPlaces &places) {
  Builder builder(arrays.getContext());
  SmallVector<Attribute> moved;
  for (auto array : arrays.getAsRange<DictionaryAttr>()) {
    NamedAttrList members(array);
    if (auto [pool, offset] = places.lookup(array.get("symbol")); pool) {
      members.set("symbol", pool.getSymNameAttr());
      members.set("offset",
                  builder.getI64IntegerAttr(
                      array.getAs<IntegerAttr>("offset").getInt() + offset));
    }
    moved.push_back(members.getDictionary(builder.getContext()));
  }
  return builder.getArrayAttr(moved);
}

void stencil::poolArrays(csl::LayoutOp layout) {
  auto module = layout->getParentOfType<ModuleOp>();
  NamedAttrList manifest(layout.getManifest());
  auto listed = dyn_cast_or_null<ArrayAttr>(manifest.get("symbols"));
  if (!listed)
    return;
  auto globalOf = [&](DictionaryAttr symbol) {
    return module.lookupSymbol<memref::GlobalOp>(
        symbol.getAs<StringAttr>("name"));
  };
  llvm::MapVector<Type, SmallVector<DictionaryAttr>> kinds;
  // The host fills the table of a list as a whole symbol.
  DenseSet<Attribute> tables;
  if (auto lists = dyn_cast_or_null<ArrayAttr>(manifest.get("lists")))
    for (auto list : lists.getAsRange<DictionaryAttr>())
      tables.insert(list.get("symbol"));
  SmallVector<Attribute> symbols;
  for (auto symbol : listed.getAsRange<DictionaryAttr>())
    if (tables.contains(symbol.get("name")))
      symbols.push_back(symbol);
    else
      kinds[globalOf(symbol).getType().getElementType()].push_back(symbol);

  PoolPlaces places;
  for (auto &[type, members] : kinds) {
    if (members.size() == 1) {
      symbols.push_back(members[0]);
      continue;
    }
    memref::GlobalOp pool = addGlobal(layout, llvm::formatv("arrays_{0}", type),
                                      MemRefType::get({1}, type));
    int64_t size = 0;
    for (DictionaryAttr member : members) {
      memref::GlobalOp global = globalOf(member);
      places[global.getSymNameAttr()] = {pool, size};
      size += global.getType().getNumElements();
      global.erase();
    }
    pool.setType(MemRefType::get({size}, type));
    OpBuilder builder(pool);
    csl::ExportOp::create(builder, layout.getLoc(), pool.getSymName(),
                          pool.getSymName());
    NamedAttrList symbol(members[0]);
    symbol.erase("sent");
    symbol.set("name", pool.getSymNameAttr());
    symbol.set("elements", builder.getI64IntegerAttr(size));
    symbols.push_back(symbol.getDictionary(builder.getContext()));
  }
  redirect(module, places);
  manifest.set("symbols", ArrayAttr::get(module.getContext(), symbols));
  manifest.set("arrays",
               describeArrays(cast<ArrayAttr>(manifest.get("arrays")), places));
  layout.setManifestAttr(manifest.getDictionary(module.getContext()));
}
