// The function with which the host picks elements out of arrays at a stop.
#include "dialects/csl/library/Stops.h"
#include "dialects/stencil/SourceNames.h"
#include "lowering/lower/Memory.h"
#include "lowering/lower/StopParts.h"
#include "lowering/lower/Words.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace stencil;

/// As docs/kernel-format.md lists them.
constexpr StringLiteral kParameters[] = {
    "symbol", "outwards", "x",    "y",        "width",  "height",    "offset",
    "count",  "stride",   "rows", "row_step", "planes", "plane_step"};
constexpr int64_t kSmallestParcel = 32;

static Value firstElementOf(LibraryBuilder &builder, memref::GlobalOp array) {
  return csl::DsdOp::create(builder, csl::DsdType::get(builder.getContext()),
                            addressOf(builder, builder.getLoc(), array),
                            builder.index(0), builder.index(1),
                            ArrayRef<int64_t>{1});
}

int64_t stencil::addMover(func::FuncOp kernel,
                          ArrayRef<memref::GlobalOp> arrays, int64_t bytes) {
  int64_t elements = 0;
  llvm::SmallMapVector<unsigned, memref::GlobalOp, 2> parcels;
  for (memref::GlobalOp array : arrays) {
    elements = std::max(elements, array.getType().getNumElements());
    parcels[array.getType().getElementTypeBitWidth()];
  }
  elements = std::min(
      elements, std::max(kSmallestParcel, bytes / 4 / std::ssize(parcels)));
  for (auto &[bits, parcel] : parcels)
    parcel = addExportedArray(kernel, "parcel_" + std::to_string(bits),
                              elements, bits);

  LibraryBuilder builder(kernel);
  csl::ExportOp::create(builder, "move", "move");
  builder.setInsertionPointToEnd(kernel->getBlock());
  SmallVector<Type> types(std::size(kParameters), builder.getI32Type());
  auto mover =
      func::FuncOp::create(builder, "move", builder.getFunctionType(types, {}));
  builder.setInsertionPointToStart(mover.addEntryBlock());
  Operation *finish = csl::FinishOp::create(builder);
  func::ReturnOp::create(builder);
  builder.setInsertionPoint(finish);
  llvm::StringMap<Value> given;
  for (auto [name, argument] :
       llvm::zip_equal(kParameters, mover.getArguments())) {
    argument.setLoc(withName(kernel.getLoc(), name));
    given[name] = argument;
  }

  using enum arith::CmpIPredicate;
  auto is = [&](StringRef name, int64_t number) -> Value {
    return arith::CmpIOp::create(
        builder, eq, given[name],
        arith::ConstantIntOp::create(builder, number, 32));
  };
  auto isWithin = [&](unsigned dim, StringRef first, StringRef count) -> Value {
    Value own = resize(builder, kernel.getLoc(),
                       csl::CoordinateOp::create(builder, dim), types[0]);
    Value distance = arith::SubIOp::create(builder, own, given[first],
                                           arith::IntegerOverflowFlags::nsw);
    return arith::CmpIOp::create(builder, ult, distance, given[count]);
  };
  auto enter = [&](Value condition) {
    builder.setInsertionPoint(
        scf::IfOp::create(builder, condition, /*withElseRegion=*/false)
            .thenYield());
  };
  Value isInColumns = isWithin(0, "x", "width");
  enter(
      arith::AndIOp::create(builder, isInColumns, isWithin(1, "y", "height")));
  Value outwards = is("outwards", 1);
  for (auto [position, each] : llvm::enumerate(arrays)) {
    OpBuilder::InsertionGuard guard(builder);
    enter(is("symbol", int64_t(position)));
    memref::GlobalOp array = each;
    unsigned bits = array.getType().getElementTypeBitWidth();
    SmallVector<NamedArgument> arguments{
        {"bits", bits},
        {"outwards", outwards},
        {"array", firstElementOf(builder, array)},
        {"parcel", firstElementOf(builder, parcels[bits])}};
    for (StringRef name : ArrayRef(kParameters).drop_while([](StringRef name) {
           return name != "offset";
         }))
      arguments.emplace_back(name, given[name]);
    builder.call(csl::library::kMove, arguments);
  }
  return elements;
}
