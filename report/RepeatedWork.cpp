#include "report/RepeatedWork.h"

#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/LinearForm.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stencil;
using namespace stencil::report;

static intptr_t identityOf(const void *pointer) {
  return reinterpret_cast<intptr_t>(pointer);
}

static SetVector<Value> buffersWrittenIn(Operation *scope) {
  SetVector<Value> written;
  for (Access access : accessesIn(scope))
    if (access.isStore())
      written.insert(access.buffer());
  return written;
}

RepeatedWork::RepeatedWork(SweepOp sweep, Operation *timeLoop)
    : sweep(sweep), timeLoop(timeLoop),
      writtenInSweep(buffersWrittenIn(sweep)) {
  if (timeLoop)
    writtenInStep = buffersWrittenIn(timeLoop);
  sweep.walk([&](Operation *op) {
    if (op->getNumResults() != 1 || op->getNumRegions() > 0)
      return;
    Access load(op);
    if (load ? llvm::any_of(writtenInSweep,
                            [&](Value written) {
                              return mayAlias(written, load.buffer());
                            })
             : !isMemoryEffectFree(op))
      return;
    Formula formula = load ? formulaOfLoad(load) : formulaOfArithmetic(op);
    formulas[op->getResult(0)] = std::move(formula);
  });
}

RepeatedWork::Formula RepeatedWork::formulaOf(Value value) const {
  if (auto known = formulas.find(value); known != formulas.end())
    return known->second;
  bool isInside = isDefinedIn(value, sweep);
  bool isCounter =
      isInside && (loopOfCounter(value) ||
                   (isa<BlockArgument>(value) && value.getType().isIndex()));
  return {.number = value.getAsOpaquePointer(),
          .isPinned = isInside,
          .isFixed = timeLoop && (isCounter || !isDefinedIn(value, timeLoop) ||
                                  matchPattern(value, m_Constant()))};
}

RepeatedWork::Formula RepeatedWork::formulaOfLoad(Access load) {
  Formula formula;
  formula.isFixed = isFixed(load.buffer()) &&
                    llvm::none_of(writtenInStep, [&](Value written) {
                      return shareRoot(written, load.buffer());
                    });
  Key key{identityOf(load.buffer().getAsOpaquePointer())};
  for (Value index : load.indices()) {
    formula.isFixed &= isFixed(index);
    LinearForm form = linearFormOf(index, load.operation());
    for (auto [atom, coefficient] : form.terms)
      key.insert(key.end(),
                 {identityOf(atom.getAsOpaquePointer()), coefficient});
    bool slides =
        form.terms.size() == 1 && form.terms[0].coefficient == 1 &&
        formula.offsets.insert({form.terms[0].atom, form.constant}).second;
    key.push_back(slides ? 0 : form.constant);
  }
  formula.number = intern(key);
  return formula;
}

RepeatedWork::Formula RepeatedWork::formulaOfArithmetic(Operation *op) {
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return formulaOf(operand); });
  Formula formula;
  formula.isFixed = timeLoop != nullptr;
  for (const Formula &operand : operands) {
    formula.isFixed &= operand.isFixed;
    formula.isPinned |= operand.isPinned;
    for (const auto &offset : operand.offsets)
      formula.offsets.insert(offset);
  }
  if (formula.isPinned)
    formula.offsets.clear();
  Key key{identityOf(op->getName().getAsOpaquePointer()),
          identityOf(op->getAttrDictionary().getAsOpaquePointer())};
  for (const Formula &operand : operands) {
    key.push_back(identityOf(operand.number));
    for (auto [counter, offset] : operand.offsets)
      key.push_back(offset - formula.offsets.lookup(counter));
  }
  formula.number = intern(key);
  return formula;
}
