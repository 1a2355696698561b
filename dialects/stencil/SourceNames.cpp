#include "dialects/stencil/SourceNames.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace stencil;

/// Many ops take the location of a loop, and must not take its counter's name.
constexpr StringLiteral kCounterPrefix = "for ";

static StringRef labelOf(Location loc) {
  auto named = dyn_cast<NameLoc>(loc);
  return named ? named.getName().strref() : "";
}

Location stencil::withName(Location loc, const Twine &name) {
  if (auto named = dyn_cast<NameLoc>(loc))
    loc = named.getChildLoc();
  return NameLoc::get(StringAttr::get(loc.getContext(), name), loc);
}

Location stencil::withCounterName(Location loc, const Twine &name) {
  return withName(loc, kCounterPrefix + name);
}

StringRef stencil::nameIn(Location loc) {
  return labelOf(loc).starts_with(kCounterPrefix) ? "" : labelOf(loc);
}

StringRef stencil::counterNameIn(Location loc) {
  StringRef label = labelOf(loc);
  return label.consume_front(kCounterPrefix) ? label : "";
}

/// A counter's variable is its start plus a multiple of it, cast.
static void nameCounterOf(Value value, StringRef name, unsigned depth) {
  if (scf::ForOp loop = scf::getForInductionVarOwner(value);
      loop && labelOf(loop.getLoc()).empty())
    loop->setLoc(withCounterName(loop.getLoc(), name));
  Operation *op = value.getDefiningOp();
  if (depth > 0 && op && isa<arith::ArithDialect>(op->getDialect()))
    for (Value operand : op->getOperands())
      nameCounterOf(operand, name, depth - 1);
}

void stencil::noteAssignment(Value value, StringRef name) {
  if (!value || name.empty())
    return;
  nameCounterOf(value, name, /*depth=*/4);
  // A constant is shared by all who use that number.
  Operation *op = value.getDefiningOp();
  if (op && op->getNumResults() == 1 &&
      !op->hasTrait<OpTrait::ConstantLike>() && labelOf(op->getLoc()).empty())
    op->setLoc(withName(op->getLoc(), name));
}
