#include "lowering/vectorise/BandWriter.h"

#include "lowering/vectorise/Lanes.h"
#include "lowering/vectorise/ShortLoops.h"
#include "lowering/vectorise/Strips.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace stencil;
using Part = Band::Part;

namespace {
/// Statements with no loop between them, which become one op. It reads all its
/// inputs first and writes all its outputs last.
using Run = SetVector<Operation *>;

class BandWriter {
public:
  BandWriter(OpBuilder &builder, const Band &band, ArrayRef<View> totals)
      : builder(builder), band(band), totals(totals) {}

  void writeDimension(scf::ForOp loop, const LinearForm &first,
                      OpFoldResult count);

private:
  struct Counter {
    Value value;
    LinearForm first;
    int64_t step;
  };

  void writeBlock(Block &block);
  void writeControl(Operation *op);
  bool mustFollow(Operation *op, const Run &run) const;
  bool needsTemporary(Value value, const Run &run) const;
  void writeRun(const Run &run);
  void writeStatement(Operation *op, GenericBuilder &generic);
  Value inLane(Value value, GenericBuilder &generic);
  View lanesOf(Access access) const;

  OpBuilder &builder;
  const Band &band;
  ArrayRef<View> totals;
  SmallVector<LaneDimension> dimensions;
  SmallVector<Counter> counters;
  IRMapping uniforms;
  /// What waits in memory, over the dimensions that were open when it was made.
  /// A private array's own axes follow those.
  DenseMap<Value, View> temporaries;
  /// The values of the payload that is being written.
  IRMapping laneValues;
};
} // namespace

static OpFoldResult buildCount(OpBuilder &builder, scf::ForOp loop,
                               const IRMapping &mapping) {
  Location loc = loop.getLoc();
  int64_t step = *getConstantIntValue(loop.getStep());
  Value span =
      (linearFormOf(mapping.lookupOrDefault(loop.getUpperBound())) -
       linearFormOf(mapping.lookupOrDefault(loop.getLowerBound())) + (step - 1))
          .build(builder, loc);
  return getAsOpFoldResult(builder.createOrFold<arith::DivSIOp>(
      loc, span, arith::ConstantIndexOp::create(builder, loc, step)));
}

View BandWriter::lanesOf(Access access) const {
  View array = band.varies(access.buffer())
                   ? temporaries.at(access.buffer())
                   : View::of(uniforms.lookupOrDefault(access.buffer()));
  unsigned ownAxes = access.indices().size();
  LinearForm address;
  for (auto [index, stride] : llvm::zip_equal(
           access.indices(), ArrayRef(array.strides).take_back(ownAxes)))
    address += linearFormOf(index) * stride;

  array.strides.pop_back_n(ownAxes);
  View view = spreadOver(array, dimensions);
  for (auto [counter, stride] : llvm::zip_equal(counters, view.strides)) {
    int64_t coefficient = address.coefficientOf(counter.value);
    stride += coefficient * counter.step;
    view.offset += counter.first * coefficient;
    address = address.substitute(counter.value, 0);
  }
  view.offset += address.constant;
  for (auto [atom, coefficient] : address.terms)
    view.offset +=
        LinearForm::atom(uniforms.lookupOrDefault(atom)) * coefficient;
  return view;
}

Value BandWriter::inLane(Value value, GenericBuilder &generic) {
  if (Value known = laneValues.lookupOrNull(value))
    return known;
  Location loc = value.getLoc();
  Operation *op = value.getDefiningOp();
  Value result;
  if (!band.varies(value)) {
    result = uniforms.lookupOrDefault(value);
  } else if (band.accumulators().contains(value)) {
    result = generic.update(totals[band.accumulators().numberOf(value)], loc);
  } else if (!op) {
    for (auto [dim, counter] : llvm::enumerate(counters))
      if (counter.value == value)
        result = (counter.first +
                  LinearForm::atom(generic.index(dim)) * counter.step)
                     .build(generic.payload(), loc);
  } else if (band.partOf(op) == Part::Private) {
    View array = temporaries.at(value);
    unsigned shared =
        array.rank() - cast<MemRefType>(value.getType()).getRank();
    for (unsigned dim = 0; dim < shared; ++dim)
      array = array.at(0, LinearForm::atom(generic.index(dim)));
    result = array.build(generic.payload(), loc);
  } else if (temporaries.contains(value)) {
    result = generic.read(temporaries.at(value), loc);
  } else if (band.readsPartialResult(op)) {
    result = generic.update(lanesOf(Access(op)), loc);
  } else if (band.partOf(op) == Part::Strided) {
    result = generic.read(lanesOf(Access(op)), loc);
  } else {
    for (Value operand : op->getOperands())
      inLane(operand, generic);
    result = generic.payload().clone(*op, laneValues)->getResult(0);
  }
  laneValues.map(value, result);
  return result;
}

/// Whether `op` may touch what `run` stores.
bool BandWriter::mustFollow(Operation *op, const Run &run) const {
  SmallVector<Access> accesses = accessesIn(op);
  Part part = band.partOf(op);
  for (Operation *earlier :
       accesses.empty() ? ArrayRef<Operation *>() : run.getArrayRef()) {
    // A payload keeps its own order, and the outputs come after it.
    if (band.partOf(earlier) == Part::Statement &&
        (part == Part::Statement || isa<memref::StoreOp>(op)))
      continue;
    for (Access store : accessesIn(earlier))
      if (store.isStore() && llvm::any_of(accesses, [&](Access access) {
            return band.mayOverlap(store, access);
          }))
        return true;
  }
  return false;
}

/// Whether something after `run` uses `value`, and cannot just load it again.
bool BandWriter::needsTemporary(Value value, const Run &run) const {
  Operation *op = value.getDefiningOp(), *last = op;
  for (Operation *user : value.getUsers()) {
    Operation *taker = op->getBlock()->findAncestorOpInBlock(*user);
    // What a loop carried is in memory by now.
    bool isCarried = isa<scf::ForOp>(user) &&
                     band.partOf(user) != Part::Statement && taker == user;
    if (!run.contains(taker) && !isCarried && last->isBeforeInBlock(taker))
      last = taker;
  }
  if (last == op || band.partOf(op) != Part::Strided)
    return last != op;
  bool readsFirst = band.partOf(last) == Part::Strided ||
                    band.partOf(last) == Part::Statement;
  for (Operation &between : llvm::make_range(
           op->getIterator(), std::next(last->getIterator(), !readsFirst)))
    for (Access store : accessesIn(&between))
      if (store.isStore() && band.mayOverlap(Access(op), store))
        return true;
  return false;
}

void BandWriter::writeStatement(Operation *op, GenericBuilder &generic) {
  for (Value input : inputsOf(op))
    inLane(input, generic);
  generic.payload().clone(*op, laneValues);
  for (Value result : op->getResults())
    if (band.accumulators().contains(result))
      generic.write(totals[band.accumulators().numberOf(result)],
                    laneValues.lookup(result), op->getLoc());
}

void BandWriter::writeRun(const Run &run) {
  GenericBuilder generic(builder.getContext(), dimensions);
  laneValues.clear();
  Operation *last = nullptr;
  SmallVector<std::pair<Value, View>> kept;
  for (Operation *op : run) {
    if (band.partOf(op) == Part::Statement)
      writeStatement(last = op, generic);
    else if (isa<memref::StoreOp>(op))
      generic.write(lanesOf(Access(last = op)),
                    inLane(op->getOperand(0), generic), op->getLoc());
    for (Value result : op->getResults()) {
      if (band.accumulators().contains(result) || !needsTemporary(result, run))
        continue;
      View temporary =
          allocateLanes(builder, op->getLoc(), dimensions, result.getType());
      generic.write(temporary, inLane(result, generic), op->getLoc());
      kept.emplace_back(result, temporary);
      last = op;
    }
  }
  temporaries.insert(kept.begin(), kept.end());
  if (last)
    generic.finish(builder, last->getLoc());
}

void BandWriter::writeControl(Operation *op) {
  auto uniform = [&](unsigned operand) {
    return uniforms.lookupOrDefault(op->getOperand(operand));
  };
  Operation *copy;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    auto created = scf::ForOp::create(builder, op->getLoc(), uniform(0),
                                      uniform(1), uniform(2));
    uniforms.map(loop.getInductionVar(), created.getInductionVar());
    markIfShort(created, dimensions);
    copy = created;
  } else {
    copy = scf::IfOp::create(builder, op->getLoc(), uniform(0),
                             !op->getRegion(1).empty());
  }
  OpBuilder::InsertionGuard guard(builder);
  for (auto [from, to] :
       llvm::zip_equal(op->getRegions(), copy->getRegions())) {
    if (from.empty())
      continue;
    builder.setInsertionPointToStart(&to.front());
    writeBlock(from.front());
  }
}

void BandWriter::writeBlock(Block &block) {
  Run run;
  for (Operation &op : block.without_terminator()) {
    Part part = band.partOf(&op);
    if (part == Part::Dimension || part == Part::Control ||
        mustFollow(&op, run))
      writeRun(std::exchange(run, {}));
    switch (part) {
    case Part::Uniform:
      builder.clone(op, uniforms);
      break;
    case Part::Index:
      break;
    case Part::Private: {
      auto type = cast<MemRefType>(op.getResult(0).getType());
      temporaries[op.getResult(0)] =
          allocateLanes(builder, op.getLoc(), dimensions, type.getElementType(),
                        type.getShape());
      break;
    }
    case Part::Dimension: {
      auto loop = cast<scf::ForOp>(op);
      OpFoldResult count = buildCount(builder, loop, uniforms);
      unlessEmpty(builder, op.getLoc(), count, [&] {
        writeDimension(
            loop, linearFormOf(uniforms.lookupOrDefault(loop.getLowerBound())),
            count);
      });
      break;
    }
    case Part::Control:
      writeControl(&op);
      break;
    case Part::Strided:
    case Part::Statement:
      run.insert(&op);
    }
  }
  writeRun(run);
}

void BandWriter::writeDimension(scf::ForOp loop, const LinearForm &first,
                                OpFoldResult count) {
  dimensions.push_back({count, loop.getLoc()});
  counters.push_back(
      {loop.getInductionVar(), first, *getConstantIntValue(loop.getStep())});
  writeBlock(*loop.getBody());
  counters.pop_back();
  dimensions.pop_back();
}

SmallVector<Value> stencil::writeBand(OpBuilder &builder, const Band &band,
                                      int64_t width) {
  scf::ForOp loop = band.loop();
  Location loc = loop.getLoc();
  SmallVector<View> totals;
  for (auto [start, next] :
       llvm::zip_equal(loop.getInitArgs(), loop.getYieldedValues()))
    totals.push_back(allocateTotal(builder, next.getLoc(), start));

  LaneDimension whole{buildCount(builder, loop, IRMapping()), loc};
  auto write = [&](const LinearForm &skipped, OpFoldResult count) {
    BandWriter(builder, band, totals)
        .writeDimension(loop,
                        linearFormOf(loop.getLowerBound()) +
                            skipped * *getConstantIntValue(loop.getStep()),
                        count);
  };
  if (width < capacityOf(loop))
    forEachStrip(builder, whole, width, write);
  else
    unlessEmpty(builder, loc, whole.size, [&] { write(0, whole.size); });
  return llvm::map_to_vector(totals, [&](const View &total) -> Value {
    return memref::LoadOp::create(builder, loc, total.base);
  });
}
