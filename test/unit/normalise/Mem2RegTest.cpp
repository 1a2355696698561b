// Random programs give the same results before and after mem2reg.
#include "lowering/normalise/NormalisePasses.h"
#include "test/unit/normalise/Execution.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Verifier.h"

#include <gtest/gtest.h>
#include <random>

using namespace mlir;
using namespace stencil;

namespace {
/// Writes a function of two integers that works on slots, in nested regions of
/// blocks joined by arbitrary, even irreducible, branches.
class Generator {
public:
  Generator(ModuleOp module, unsigned seed)
      : builder(module.getLoc(), module.getContext()), random(seed) {
    builder.setInsertionPointToEnd(module.getBody());
    Type integer = builder.getI32Type();
    kernel = func::FuncOp::create(
        builder, "f",
        builder.getFunctionType({integer, integer}, {integer, integer}));
    builder.setInsertionPointToEnd(kernel.addEntryBlock());
    for (int count = 0; count < 4; ++count)
      slots.push_back(declare(kernel.getArgument(count % 2)));
    writeBlocks(1 + below(6));
  }

private:
  unsigned below(size_t limit) { return random() % limit; }
  Value number(int value) {
    return arith::ConstantIntOp::create(builder, value, 32);
  }
  Value load(Value slot) { return memref::LoadOp::create(builder, slot); }
  void store(Value value, Value slot) {
    memref::StoreOp::create(builder, value, slot);
  }
  Value declare(Value initial) {
    Value slot = memref::AllocaOp::create(
        builder, MemRefType::get({}, initial.getType()));
    store(initial, slot);
    return slot;
  }
  Value anySlot() { return slots[below(slots.size())]; }

  Value expression() {
    Value left = load(anySlot());
    if (below(3) == 0)
      return left;
    left = arith::MulIOp::create(builder, left, number(3 + 2 * below(50)));
    Value right = below(2) ? load(anySlot()) : number(below(100));
    return arith::AddIOp::create(builder, left, right);
  }
  Value condition() {
    Value bits = arith::AndIOp::create(builder, expression(), number(4));
    return arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, bits,
                                 number(0));
  }
  /// Counts `fuel` down, and tells whether any was left.
  Value burn(Value fuel) {
    Value left = load(fuel);
    store(arith::SubIOp::create(builder, left, number(1)), fuel);
    return arith::CmpIOp::create(builder, arith::CmpIPredicate::sgt, left,
                                 number(0));
  }

  void statements(int depth) {
    size_t visible = slots.size();
    for (unsigned count = below(4); count > 0; --count)
      statement(depth);
    slots.resize(visible);
  }
  void fill(Block *block, int depth) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(block);
    statements(depth + 1);
  }
  void writeWhile(int depth) {
    Value fuel = declare(number(below(4)));
    auto loop = scf::WhileOp::create(builder, TypeRange(), ValueRange());
    OpBuilder::InsertionGuard guard(builder);
    builder.createBlock(&loop.getBefore());
    statements(depth + 1);
    scf::ConditionOp::create(builder, burn(fuel), ValueRange());
    builder.createBlock(&loop.getAfter());
    statements(depth + 1);
    scf::YieldOp::create(builder);
  }
  void statement(int depth) {
    switch (below(depth < 3 ? 8 : 4)) {
    case 0:
      slots.push_back(declare(expression()));
      return;
    case 1: {
      // A slot that is reached through a slot.
      Value pointer = declare(anySlot());
      return store(expression(), load(pointer));
    }
    case 4:
    case 5: {
      auto branch = scf::IfOp::create(builder, condition(), below(2) == 0);
      fill(branch.thenBlock(), depth);
      if (branch.elseBlock())
        fill(branch.elseBlock(), depth);
      return;
    }
    case 6: {
      Value zero = number(0), end = number(below(4)), one = number(1);
      return fill(scf::ForOp::create(builder, zero, end, one).getBody(), depth);
    }
    case 7:
      return writeWhile(depth);
    default: {
      Value value = expression();
      return store(value, anySlot());
    }
    }
  }

  void writeBlocks(unsigned count) {
    Value fuel = declare(number(12));
    SmallVector<Block *> blocks;
    for (unsigned number = 0; number <= count; ++number)
      blocks.push_back(kernel.addBlock());
    cf::BranchOp::create(builder, blocks.front());
    for (Block *block : ArrayRef(blocks).drop_back()) {
      builder.setInsertionPointToEnd(block);
      statements(0);
      Block *choice = kernel.addBlock();
      cf::CondBranchOp::create(builder, burn(fuel), choice, blocks.back());
      builder.setInsertionPointToEnd(choice);
      Block *one = blocks[below(count)], *other = blocks[below(count + 1)];
      cf::CondBranchOp::create(builder, condition(), one, other);
    }
    builder.setInsertionPointToEnd(blocks.back());
    func::ReturnOp::create(builder, ValueRange{expression(), expression()});
  }

  ImplicitLocOpBuilder builder;
  std::mt19937 random;
  func::FuncOp kernel;
  SmallVector<Value> slots;
};
} // namespace

static std::string textOf(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

static OwningOpRef<ModuleOp> promoted(ModuleOp module) {
  OwningOpRef<ModuleOp> copy = module.clone();
  PassManager passes(module.getContext());
  passes.addNestedPass<func::FuncOp>(createPromoteSlots());
  EXPECT_TRUE(succeeded(passes.run(*copy)));
  return copy;
}

TEST(Mem2Reg, KeepsTheResultsOfRandomPrograms) {
  std::unique_ptr<MLIRContext> context = createExecutionContext();
  for (unsigned seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(&*context));
    Generator generator(*module, seed);
    ASSERT_TRUE(succeeded(verify(*module)));
    OwningOpRef<ModuleOp> result = promoted(*module);

    std::string text = textOf(*result);
    EXPECT_EQ(text.find("memref"), std::string::npos) << text;
    EXPECT_EQ(text, textOf(*promoted(*module)));
    result->walk([&](Block *block) {
      if (!block->isEntryBlock())
        for (BlockArgument argument : block->getArguments())
          EXPECT_FALSE(argument.use_empty()) << text;
    });

    Executable before(*module), after(*result);
    for (int64_t input = 0; input < 8; ++input)
      ASSERT_EQ(before.run({input, 7 - 3 * input}).results,
                after.run({input, 7 - 3 * input}).results)
          << textOf(*module);
  }
}
