#include "dialects/csl/library/Rounds.h"
#include "lowering/lower/Identifiers.h"
#include "lowering/lower/LibraryCalls.h"
#include "lowering/lower/LowerPasses.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

#include <map>

namespace stencil {
#define GEN_PASS_DEF_LOADREGISTERSPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;
using namespace csl::library;

/// Works a constant out again.
static Value copyTo(OpBuilder &builder, Value value, IRMapping &copies) {
  if (!copies.contains(value)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      copyTo(builder, operand, copies);
    builder.clone(*value.getDefiningOp(), copies);
  }
  return copies.lookup(value);
}

static void load(OpOperand &use, Operation *before) {
  auto dsr = use.get().getDefiningOp<csl::DsrOp>();
  LibraryBuilder builder(before);
  IRMapping copies;
  if (dsr.getWhere())
    builder.setInsertionPointToStart(
        scf::IfOp::create(builder, copyTo(builder, dsr.getWhere(), copies))
            .thenBlock());
  Value bare = csl::DsrOp::create(builder, dsr.getType(), dsr.getFile(),
                                  dsr.getId(), Value(), Value());
  StringRef name = "elements";
  if (auto names = use.getOwner()->getAttrOfType<ArrayAttr>(kOperandNamesAttr))
    name = cast<StringAttr>(names[use.getOperandNumber()]);
  if (dsr.getContents()) {
    csl::LoadDsrOp::create(builder, bare,
                           copyTo(builder, dsr.getContents(), copies))
        ->setAttr(kOperandNamesAttr,
                  builder.getStrArrayAttr({(name + "_dsr").str(), name}));
    return;
  }
  auto call = cast<csl::CallOp>(use.getOwner());
  auto same = [&](StringRef parameter) {
    return NamedArgument(parameter,
                         copyTo(builder, call.getArgument(parameter), copies));
  };
  builder
      .call(kKeepPort, {same("heading"),
                        {"sends", isPost(call)},
                        same("count"),
                        {"port", bare}})
      ->setAttr(kOperandNamesAttr, builder.getStrArrayAttr({"", "", "", name}));
}

namespace {
struct LoadRegisters : stencil::impl::LoadRegistersPassBase<LoadRegisters> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SmallVector<csl::DsrOp> all;
    std::map<std::pair<StringRef, uint64_t>, OpOperand *> uses;
    module.walk([&](csl::DsrOp dsr) {
      all.push_back(dsr);
      if (!dsr->use_empty())
        uses.try_emplace({dsr.getFile(), dsr.getId()}, &*dsr->use_begin());
    });
    if (uses.empty())
      return;
    auto builder = OpBuilder::atBlockEnd(module.getBody());
    Location loc = builder.getUnknownLoc();
    std::string name = "load_registers";
    while (module.lookupSymbol(name))
      name += "_too";
    auto loader = func::FuncOp::create(builder, loc, name,
                                       builder.getFunctionType({}, {}));
    loader->setAttr(kAtStartAttr, builder.getUnitAttr());
    builder.setInsertionPointToStart(loader.addEntryBlock());
    Operation *end = func::ReturnOp::create(builder, loc);
    for (OpOperand *use : llvm::make_second_range(uses))
      load(*use, end);
    for (csl::DsrOp dsr : all) {
      dsr.getContentsMutable().clear();
      dsr.getWhereMutable().clear();
    }
  }
};
} // namespace
