// The order of an op's vector code. A linalg op reads all its inputs before it
// writes an output, so each output waits until its place is no longer needed.
#include "lowering/vectorise/VectorWriter.h"

#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Interval.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace stencil;
using Form = Payload::Form;

/// Whether two views of buffers that may alias can meet in one lane. No lane
/// touches what another writes.
static bool mayMeet(const View &first, const View &second) {
  Interval gap = intervalOf(first.offset - second.offset);
  return first.strides != second.strides || (gap.min <= 0 && gap.max >= 0);
}

static bool hasRunBy(Operation *op, Operation *current) {
  return !op || (current && !current->isBeforeInBlock(op));
}

void VectorWriter::findOutputs() {
  Block &block = op.payload();
  SmallVector<Access> accesses = accessesIn(op.op);
  DenseMap<std::pair<Value, Value>, bool> aliases;
  auto shareBuffer = [&](Value first, Value second) {
    auto [known, isNew] = aliases.try_emplace({first, second});
    return isNew ? known->second = mayAlias(first, second) : known->second;
  };
  for (auto [view, element, value] : llvm::zip_equal(
           op.outputs(), block.getArguments().drop_front(op.inputCount),
           block.getTerminator()->getOperands())) {
    if (isOneElement(view) || value == element)
      continue;
    Output output{{view, element.getLoc(), BitVector(op.operands.size())},
                  value};
    for (auto [number, other] : llvm::enumerate(op.operands))
      output.target.overlaps[number] =
          shareBuffer(view.base, other.base) && mayMeet(view, other);
    if (value.getParentBlock() == &block)
      output.after = value.getDefiningOp();
    for (Access access : accesses) {
      Operation *holder = block.findAncestorOpInBlock(*access.operation());
      if (shareBuffer(view.base, View::of(access.buffer()).base) &&
          hasRunBy(output.after, holder))
        output.after = holder;
    }
    outputs.push_back(std::move(output));
  }
}

/// The operands that later ops, or outputs but for `except`, will read.
BitVector VectorWriter::stillNeeded(const Output *except) const {
  BitVector needed(op.operands.size());
  for (auto [number, reader] : llvm::enumerate(lastReaders))
    needed[number] = !hasRunBy(reader, current);
  for (const Output &output : outputs)
    if (&output != except)
      needed |= payload.readsOf(output.value);
  return needed.reset(saved);
}

bool VectorWriter::isFree(const Output &output) const {
  return hasRunBy(output.after, current) &&
         !output.target.overlaps.anyCommon(stillNeeded(&output));
}

void VectorWriter::save(const BitVector &operands) {
  for (unsigned number : operands.set_bits()) {
    Value element = op.payload().getArgument(number);
    Target copy = newTemporary(element.getType(), element.getLoc());
    computeInto(element, copy);
    vectors[element] = copy.view;
  }
  saved |= operands;
}

void VectorWriter::writeOutput(const Output &output) {
  Value value = output.value;
  LaneCode code = codeAt(output.target.loc);
  if (payload.isMask(value))
    code.run(csl::Builtin::and16, output.target.view,
             {lanesOf(value), code.word(1)});
  else if (payload.laneTypeOf(value) != value.getType())
    widen(lanesOf(value), output.target.view, code);
  else
    computeInto(value, output.target);
}

void VectorWriter::writeFreeOutputs() {
  auto isWritable = [&](const Output &output) { return isFree(output); };
  for (Output *output;
       (output = llvm::find_if(outputs, isWritable)) != outputs.end();) {
    writeOutput(*output);
    outputs.erase(output);
  }
}

VectorWriter::Target VectorWriter::newTemporary(Type element, Location loc) {
  return {allocateLanes(builder, loc, op.dimensions, element), loc};
}

/// An output saves a temporary, if its users can read it there as quickly.
VectorWriter::Target VectorWriter::placeFor(Value result) {
  Output *output = llvm::find_if(outputs, [&](const Output &candidate) {
    return candidate.value == result &&
           candidate.target.view.strides.back() == 1 && isFree(candidate);
  });
  Type type = payload.laneTypeOf(result);
  if (output == outputs.end() || type != result.getType() ||
      payload.isMask(result))
    return newTemporary(type, result.getLoc());
  Target target = output->target;
  outputs.erase(output);
  return target;
}

bool VectorWriter::isPending(Value value, Form form) const {
  return payload.varies(value) && !vectors.contains(value) &&
         !payload.accumulators().contains(value) &&
         payload.formOf(value.getDefiningOp()) == form;
}

bool VectorWriter::readsTarget(Value value, const Target &target) const {
  return payload.readsOf(value).reset(saved).anyCommon(target.overlaps);
}

void VectorWriter::branch(Value condition, Location loc,
                          function_ref<void()> then,
                          function_ref<void()> otherwise) {
  auto fork = scf::IfOp::create(builder, loc, condition,
                                /*withElseRegion=*/true);
  OpBuilder::InsertionGuard restore(builder);
  for (auto [arm, write] : {std::pair(fork.thenBlock(), then),
                            std::pair(fork.elseBlock(), otherwise)}) {
    llvm::SaveAndRestore keptVectors(vectors);
    llvm::SaveAndRestore keptReciprocals(reciprocals);
    llvm::SaveAndRestore keptMasks(masks);
    llvm::SaveAndRestore keptSuspicions(suspicions);
    builder.setInsertionPointToStart(arm);
    write();
  }
}

View VectorWriter::lanesOf(Value value) {
  if (!vectors.contains(value)) {
    Target temporary = newTemporary(payload.laneTypeOf(value), value.getLoc());
    computeInto(value, temporary);
    vectors[value] = temporary.view;
  }
  return vectors.at(value);
}

Value VectorWriter::operandOf(Value value) {
  return payload.varies(value) ? lanesOf(value).build(builder, value.getLoc())
                               : scalars.lookupOrDefault(value);
}

void VectorWriter::writeOp(Operation *inner) {
  switch (payload.formOf(inner)) {
  case Form::Uniform:
    builder.clone(*inner, scalars);
    return;
  case Form::Index:
    return;
  case Form::Vector: {
    Value result = inner->getResult(0);
    Target target = placeFor(result);
    computeInto(result, target);
    vectors[result] = target.view;
    return;
  }
  case Form::Fold:
    return writeFold(inner);
  case Form::Scalar:
    BitVector clobbered(op.operands.size());
    for (Access access : accessesIn(inner))
      for (auto [number, view] : llvm::enumerate(op.operands))
        if (access.isStore() &&
            mayAlias(View::of(access.buffer()).base, view.base))
          clobbered.set(number);
    save(clobbered &= stillNeeded());
    return writeScalarOp(inner);
  }
}

void VectorWriter::run() {
  Block &block = op.payload();
  for (auto [element, view] :
       llvm::zip_equal(block.getArguments(), op.operands)) {
    Location loc = element.getLoc();
    if (!isOneElement(view))
      vectors[element] = view;
    else if (!element.use_empty())
      scalars.map(element,
                  memref::LoadOp::create(
                      builder, loc, buildFirstElement(builder, loc, view)));
  }
  saved.resize(op.operands.size());
  lastReaders.resize(op.operands.size());
  for (Operation &inner : block.without_terminator())
    if (!payload.isLazy(&inner))
      for (unsigned number : payload.readsOf(&inner).set_bits())
        lastReaders[number] = &inner;
  findOutputs();

  writeFreeOutputs();
  for (Operation &inner : block.without_terminator()) {
    current = &inner;
    if (!payload.isLazy(&inner))
      writeOp(&inner);
    writeFreeOutputs();
  }
  // The remaining outputs wait for each other in a cycle, as the two sides of a
  // swap do.
  while (!outputs.empty()) {
    save(stillNeeded(&outputs.front()) &= outputs.front().target.overlaps);
    writeFreeOutputs();
  }
  for (auto [view, value] :
       llvm::zip_equal(op.outputs(), block.getTerminator()->getOperands()))
    if (isOneElement(view))
      memref::StoreOp::create(builder, value.getLoc(), scalars.lookup(value),
                              buildFirstElement(builder, value.getLoc(), view));
}

LogicalResult stencil::writeVectors(const LaneOp &op, bool strict) {
  std::optional<Payload> payload = Payload::analyse(op, strict);
  if (!payload)
    return failure();
  VectorWriter(op, *payload, strict).run();
  op.op->erase();
  return success();
}
