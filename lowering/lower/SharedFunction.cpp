#include "lowering/lower/SharedFunction.h"

#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/Trips.h"
#include "lowering/lower/Identifiers.h"
#include "lowering/lower/LibraryCalls.h"
#include "lowering/lower/Memory.h"

#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace stencil;

SharedFunction::SharedFunction(std::vector<CodeShape> pieces,
                               KnownValues &known)
    : copies(std::move(pieces)) {
  // Holes with one value in each copy share a parameter. So do addresses that
  // lie as far apart in each, such as those in one array.
  std::map<std::vector<uintptr_t>, size_t> parameters;
  for (size_t hole : llvm::seq(copies[0].holes.size())) {
    auto values = llvm::map_to_vector(
        copies, [&](const CodeShape &copy) { return copy.holes[hole]->get(); });
    bool isAddress = llvm::all_of(values, [](Value value) {
      return value.getDefiningOp<arith::ConstantIndexOp>();
    });
    std::vector<uintptr_t> column{isAddress};
    for (Value value : values)
      if (isAddress)
        column.push_back(*getConstantIntValue(value) -
                         *getConstantIntValue(values[0]));
      else if (unsigned number = known.numberOf(value))
        column.push_back(number);
      else
        column.push_back(
            reinterpret_cast<uintptr_t>(value.getAsOpaquePointer()));
    Filling &filling = fillings.emplace_back();
    if (known.numberOf(values[0]) && llvm::all_equal(llvm::drop_begin(column)))
      continue;
    auto [entry, isNew] = parameters.try_emplace(column, sources.size());
    if (isNew)
      sources.push_back(hole);
    filling.parameter = entry->second;
    if (isAddress)
      filling.distance =
          *getConstantIntValue(values[0]) -
          *getConstantIntValue(copies[0].holes[sources[entry->second]]->get());
  }
}

int64_t SharedFunction::savedBytes() const {
  constexpr int64_t kInstruction = 4, kDescriptor = 12;
  int64_t body = 0, growth = kInstruction;
  for (Operation *op : copies[0].ops)
    body += ownCodeBytesOf(op);
  for (auto [hole, filling] : llvm::zip_equal(copies[0].holes, fillings))
    if (filling.parameter && isa<csl::DsdOp>(hole->getOwner()))
      growth += kDescriptor;
  int64_t call = kInstruction * (1 + std::ssize(sources));
  return (std::ssize(copies) - 1) * body - std::ssize(copies) * call - growth;
}

double SharedFunction::calls() const {
  double total = 0;
  for (const CodeShape &copy : copies)
    total += runsOf(copy.ops.back());
  return std::max(total, 1.0);
}

/// A copy of a known value, at the builder.
static Value remake(OpBuilder &builder, Value value) {
  Operation *op = value.getDefiningOp();
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return remake(builder, operand);
  });
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  return copy->getResult(0);
}

static bool isKnown(Value value) { return KnownValues().numberOf(value) != 0; }

/// The source's name if all the copies agree on it, or else a word for its use.
static StringRef nameOfParameter(ArrayRef<CodeShape> copies, size_t hole) {
  auto names = llvm::map_to_vector(copies, [&](const CodeShape &copy) {
    return nameIn(copy.holes[hole]->get().getLoc());
  });
  Value value = copies[0].holes[hole]->get();
  if (!isKnown(value) && !names[0].empty() && llvm::all_equal(names))
    return names[0];
  if (value.getType().isIndex())
    return value.getDefiningOp<arith::ConstantIndexOp>() ? "offset" : "bound";
  return isa<MemRefType>(value.getType()) ? "place"
         : value.getType().isInteger(1)   ? "holds"
                                          : "scalar";
}

func::FuncOp SharedFunction::declare() const {
  Operation *last = copies[0].ops.back();
  auto module = last->getParentOfType<ModuleOp>();
  auto position = last->getLoc()->findInstanceOf<FileLineColLoc>();
  std::string stem =
      "sweep" + (position ? "_line_" + std::to_string(position.getLine()) : "");
  std::string name = stem;
  for (unsigned number = 2; module.lookupSymbol(name); ++number)
    name = stem + "_" + std::to_string(number);

  auto types = llvm::map_to_vector(sources, [&](size_t hole) {
    return copies[0].holes[hole]->get().getType();
  });
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  auto function = func::FuncOp::create(builder, last->getLoc(), name,
                                       builder.getFunctionType(types, {}));
  function.setPrivate();
  builder.setInsertionPointToStart(function.addEntryBlock());
  func::ReturnOp::create(builder, last->getLoc());
  for (auto [parameter, hole] : llvm::zip(function.getArguments(), sources))
    parameter.setLoc(withName(last->getLoc(), nameOfParameter(copies, hole)));
  return function;
}

void SharedFunction::fillHoles(func::FuncOp function) {
  for (auto [hole, filling] : llvm::zip_equal(copies[0].holes, fillings)) {
    LibraryBuilder builder(hole->getOwner());
    if (!filling.parameter) {
      hole->set(remake(builder, hole->get()));
      continue;
    }
    Value value = function.getArgument(*filling.parameter);
    if (filling.distance != 0)
      value = arith::AddIOp::create(builder, value,
                                    builder.index(filling.distance));
    hole->set(value);
    // The descriptor no longer stands for the array that it was called after.
    if (isa<csl::DsdOp>(hole->getOwner()))
      for (Operation *user : hole->getOwner()->getUsers())
        user->removeAttr(kOperandNamesAttr);
  }
  // What the holes held may still refer to the caller's values.
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumRegions() == 0 && isOpTriviallyDead(op))
      op->erase();
  });
}

/// A function of CSL has one result at most, so each goes through a variable.
void SharedFunction::passResults(func::FuncOp function,
                                 ArrayRef<func::CallOp> calls) {
  for (auto [position, op] : llvm::enumerate(copies[0].ops))
    for (OpResult result : op->getResults()) {
      memref::GlobalOp variable;
      Location loc = result.getLoc();
      for (auto [copy, call] : llvm::zip_equal(copies, calls)) {
        Operation *own = copy.ops[position];
        Value value = own->getResult(result.getResultNumber());
        auto isOutside = [&](OpOperand &use) {
          return !llvm::is_contained(
              copy.ops,
              own->getBlock()->findAncestorOpInBlock(*use.getOwner()));
        };
        if (llvm::none_of(value.getUses(), isOutside))
          continue;
        if (!variable)
          variable = addGlobal(function, function.getName() + "_result",
                               MemRefType::get({}, value.getType()));
        OpBuilder builder(call->getNextNode());
        value.replaceUsesWithIf(
            memref::LoadOp::create(builder, value.getLoc(),
                                   addressOf(builder, loc, variable)),
            isOutside);
      }
      if (!variable)
        continue;
      OpBuilder builder(function.front().getTerminator());
      memref::StoreOp::create(builder, loc, result,
                              addressOf(builder, loc, variable));
    }
}

void SharedFunction::build() {
  func::FuncOp function = declare();
  SmallVector<func::CallOp> calls;
  for (const CodeShape &copy : copies) {
    LibraryBuilder builder(copy.ops.back());
    builder.setInsertionPointAfter(copy.ops.back());
    auto arguments = llvm::map_to_vector(sources, [&](size_t hole) {
      Value value = copy.holes[hole]->get();
      return isKnown(value) ? remake(builder, value) : value;
    });
    calls.push_back(func::CallOp::create(builder, function, arguments));
  }
  passResults(function, calls);
  Operation *end = &function.front().front();
  for (Operation *op : copies[0].ops)
    op->moveBefore(end);
  fillHoles(function);
  for (const CodeShape &copy : llvm::drop_begin(copies))
    for (Operation *op : llvm::reverse(copy.ops))
      op->erase();
}
