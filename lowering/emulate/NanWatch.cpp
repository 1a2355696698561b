#include "lowering/emulate/NanWatch.h"

#include "dialects/csl_stencil/CslStencil.h"
#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/HostStatements.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;

void NanWatch::watch(Value word, Operation *user) {
  Operation *nest = user;
  for (Operation *op = user; (op = op->getParentOp());)
    if (op->hasAttr(attr::kParallel))
      nest = op;
  SmallVector<Sighting> &seen = nests[nest];
  if (llvm::none_of(seen, [&](const Sighting &earlier) {
        return earlier.first == word &&
               earlier.second->getBlock() == user->getBlock();
      }))
    seen.emplace_back(word, user);
}

static void addTo(ImplicitLocOpBuilder &builder, Value term, Value sums,
                  ValueRange at) {
  Value sum = memref::LoadOp::create(builder, sums, at);
  memref::StoreOp::create(builder, arith::AddFOp::create(builder, sum, term),
                          sums, at);
}

void NanWatch::finish(func::FuncOp function) {
  if (nests.empty())
    return;
  auto top =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  Type single = top.getF32Type();
  Value zero = arith::ConstantOp::create(top, top.getF32FloatAttr(0));
  Value sums =
      memref::AllocOp::create(top, withName(top.getLoc(), "nan_watch"),
                              MemRefType::get({std::ssize(nests)}, single));

  SmallVector<Value> places;
  for (auto &[nest, seen] : nests) {
    Value place = arith::ConstantIndexOp::create(top, places.size());
    memref::StoreOp::create(top, zero, sums, place);
    places.push_back(place);

    // Inside the nest, add into a local variable, which later becomes a
    // reduction.
    ImplicitLocOpBuilder builder(seen.front().second->getLoc(), nest);
    Value slot = memref::AllocaOp::create(builder, MemRefType::get({}, single));
    memref::StoreOp::create(builder, zero, slot);
    for (auto [word, user] : seen) {
      builder.setInsertionPoint(user);
      // A sum of magnitudes is a NaN just if one of them is.
      addTo(builder, math::AbsFOp::create(builder, word), slot, {});
    }
    builder.setInsertionPointAfter(nest);
    addTo(builder, memref::LoadOp::create(builder, slot), sums, place);
  }

  SmallVector<Operation *> exits{function.front().getTerminator()};
  for (HostOp statement : hostStatementsIn(function))
    if (!statement.getLogged())
      exits.push_back(statement);
  for (Operation *exit : exits)
    checkBefore(exit, sums, places);
}

void NanWatch::checkBefore(Operation *exit, Value sums, ValueRange places) {
  ImplicitLocOpBuilder builder(exit->getLoc(), exit);
  auto own = llvm::map_to_vector(places, [&](Value place) -> Value {
    return memref::LoadOp::create(builder, sums, place);
  });
  auto totals = csl_stencil::AllReduceOp::create(
      builder, ValueRange(own).getTypes(), own,
      builder.getArrayAttr(SmallVector<Attribute>(
          own.size(), builder.getAttr<CombinerAttr>(Combiner::Add))));
  for (auto [total, nest] : llvm::zip_equal(totals.getResults(), nests)) {
    builder.setLoc(nest.second.front().second->getLoc());
    RequireOp::create(
        builder,
        arith::CmpFOp::create(builder, arith::CmpFPredicate::OEQ, total, total),
        kNanFault);
  }
}
