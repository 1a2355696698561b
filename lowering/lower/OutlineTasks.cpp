#include "dialects/csl/library/Exchanges.h"
#include "dialects/csl/library/Stops.h"
#include "dialects/stencil/SourceNames.h"
#include "lowering/lower/LibraryCalls.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/lower/Memory.h"

#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/DialectConversion.h"

namespace stencil {
#define GEN_PASS_DEF_OUTLINETASKSPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
class Outliner {
public:
  explicit Outliner(func::FuncOp entry) : entry(entry) {}
  LogicalResult run();

private:
  func::FuncOp addFunction(const Twine &name, Location loc,
                           TypeRange arguments);
  func::FuncOp outlineCallback(Operation *op, StringRef role);
  template <typename Caller>
  void passFunction(Caller call, func::FuncOp function);
  LogicalResult flattenControlFlow(ArrayRef<csl::CallOp> suspensions);
  void jump(LibraryBuilder &builder, Block *from, Block *to, ValueRange values);
  void replaceBranch(Block *block);
  memref::GlobalOp variableOf(Value value);
  Value carryTo(Operation *user, Value value);

  func::FuncOp entry;
  SmallVector<func::FuncOp> added;
  /// Each block of the flattened entry function, in the order of the text.
  llvm::MapVector<Block *, func::FuncOp> functions;
  DenseMap<Value, memref::GlobalOp> variables;
  DenseMap<std::pair<Operation *, Value>, Value> reloaded;
};
} // namespace

/// `role`, after the name of the array or the counter that `loc` has, if any.
static std::string nameFor(Location loc, StringRef role) {
  StringRef subject = nameIn(loc).empty() ? counterNameIn(loc) : nameIn(loc);
  return (subject + (subject.empty() ? "" : "_") + role).str();
}

static bool isStop(csl::CallOp call) {
  return &call.getRoutine() == &csl::library::kKeepPlace;
}

/// A block that a loop was cut into is called after its part in the loop.
static std::string nameOfPart(Block &block) {
  Block *before = block.getSinglePredecessor();
  if (!before)
    return nameFor(block.getTerminator()->getLoc(),
                   isa<cf::CondBranchOp>(block.getTerminator()) ? "test"
                                                                : "join");
  Operation *branch = before->getTerminator();
  return nameFor(branch->getLoc(),
                 &block == branch->getSuccessor(0) ? "body" : "after");
}

func::FuncOp Outliner::addFunction(const Twine &name, Location loc,
                                   TypeRange arguments) {
  std::string unique = name.str();
  for (unsigned n = 2;
       SymbolTable::lookupSymbolIn(entry->getParentOp(), unique); ++n)
    unique = (name + "_" + Twine(n)).str();
  auto builder = OpBuilder::atBlockEnd(entry->getBlock());
  added.push_back(func::FuncOp::create(builder, loc, unique,
                                       builder.getFunctionType(arguments, {})));
  return added.back();
}

func::FuncOp Outliner::outlineCallback(Operation *op, StringRef role) {
  Region &body = op->getRegion(0);
  func::FuncOp callback = addFunction(nameFor(op->getLoc(), role), op->getLoc(),
                                      body.getArgumentTypes());
  callback.getBody().takeBody(body);
  auto builder = OpBuilder::atBlockEnd(&callback.getBody().front());
  func::ReturnOp::create(builder, op->getLoc());
  return callback;
}

template <typename Caller>
void Outliner::passFunction(Caller call, func::FuncOp function) {
  LibraryBuilder builder(call);
  call.getArgumentsMutable().append(
      func::ConstantOp::create(builder, function.getFunctionType(),
                               function.getName())
          .getResult());
}

LogicalResult Outliner::flattenControlFlow(ArrayRef<csl::CallOp> suspensions) {
  DenseSet<Operation *> around;
  for (Operation *op : suspensions)
    while ((op = op->getParentOp()) != entry)
      around.insert(op);
  // A counter becomes a variable, which must not lose its name with the loop.
  for (Operation *op : around)
    if (auto loop = dyn_cast<scf::ForOp>(op))
      loop.getInductionVar().setLoc(
          withName(loop.getLoc(), counterNameIn(loop.getLoc())));
  ConversionTarget target(*entry.getContext());
  target.markUnknownOpDynamicallyLegal(
      [&](Operation *op) { return !around.contains(op); });
  RewritePatternSet patterns(entry.getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  return applyPartialConversion(entry, target, std::move(patterns));
}

memref::GlobalOp Outliner::variableOf(Value value) {
  memref::GlobalOp &variable = variables[value];
  if (!variable)
    variable = addGlobal(entry, nameFor(value.getLoc(), "kept"),
                         MemRefType::get({}, value.getType()));
  return variable;
}

void Outliner::jump(LibraryBuilder &builder, Block *from, Block *to,
                    ValueRange values) {
  for (auto [value, argument] : llvm::zip_equal(values, to->getArguments()))
    memref::StoreOp::create(
        builder, value,
        addressOf(builder, builder.getLoc(), variableOf(argument)));
  if (functions.find(from) < functions.find(to))
    func::CallOp::create(builder, functions[to]);
  else
    passFunction(builder.call(csl::library::kResumeAt, {}), functions[to]);
}

void Outliner::replaceBranch(Block *block) {
  Operation *end = block->getTerminator();
  LibraryBuilder builder(end);
  if (auto branch = dyn_cast<cf::BranchOp>(end)) {
    jump(builder, block, branch.getDest(), branch.getDestOperands());
  } else if (auto fork = dyn_cast<cf::CondBranchOp>(end)) {
    auto choice = scf::IfOp::create(builder, fork.getCondition(), true);
    builder.setInsertionPointToStart(choice.thenBlock());
    jump(builder, block, fork.getTrueDest(), fork.getTrueDestOperands());
    builder.setInsertionPointToStart(choice.elseBlock());
    jump(builder, block, fork.getFalseDest(), fork.getFalseDestOperands());
  }
  builder.setInsertionPoint(end);
  func::ReturnOp::create(builder);
  end->erase();
}

/// `value` as `user` can see it, although they may be in different functions.
Value Outliner::carryTo(Operation *user, Value value) {
  auto function = user->getParentOfType<func::FuncOp>();
  bool isStateArgument = isa<BlockArgument>(value) &&
                         variables.contains(value) &&
                         functions.contains(value.getParentBlock());
  if (!isStateArgument &&
      function.getBody().isAncestor(value.getParentRegion()))
    return value;
  Operation *source = value.getDefiningOp();
  if (csl::isComptime(value) ||
      isa_and_nonnull<csl::DsdOp, csl::DsrOp, csl::CoordinateOp,
                      memref::GetGlobalOp>(source)) {
    Operation *copy = OpBuilder(user).clone(*source);
    for (OpOperand &operand : copy->getOpOperands())
      operand.set(carryTo(copy, operand.get()));
    return copy->getResult(cast<OpResult>(value).getResultNumber());
  }

  Location loc = value.getLoc();
  OpBuilder builder(value.getContext());
  if (!variables.contains(value)) {
    builder.setInsertionPointAfterValue(value);
    memref::StoreOp::create(builder, loc, value,
                            addressOf(builder, loc, variableOf(value)));
  }
  // On entry, since a jump at the end may set the variable for the next turn.
  Value &copy = reloaded[{function, value}];
  if (!copy) {
    builder.setInsertionPointToStart(&function.getBody().front());
    copy = memref::LoadOp::create(builder, loc,
                                  addressOf(builder, loc, variableOf(value)));
  }
  return copy;
}

LogicalResult Outliner::run() {
  SmallVector<csl::MapOp> maps;
  entry->getParentOp()->walk([&](csl::MapOp map) {
    if (!map.getCallback().empty())
      maps.push_back(map);
  });
  for (csl::MapOp map : maps)
    passFunction(map, outlineCallback(map, "reduce"));
  SmallVector<csl::CallOp> calls, suspensions;
  entry.walk([&](csl::CallOp call) { calls.push_back(call); });
  for (csl::CallOp call : calls) {
    if (call.suspends())
      suspensions.push_back(call);
    if (!call.getCallback().empty())
      passFunction(call, outlineCallback(call, "receive_chunk"));
  }
  if (failed(flattenControlFlow(suspensions)))
    return failure();

  DenseMap<Block *, csl::CallOp> resumedBy;
  for (csl::CallOp call : suspensions) {
    Block *block = call->getBlock();
    resumedBy[block->splitBlock(call->getNextNode())] = call;
    auto builder = OpBuilder::atBlockEnd(block);
    if (isStop(call))
      csl::FinishOp::create(builder, call.getLoc());
    func::ReturnOp::create(builder, call.getLoc());
  }
  for (Block &block : entry.getBody()) {
    csl::CallOp call = resumedBy.lookup(&block);
    functions[&block] =
        block.isEntryBlock()
            ? entry
            : addFunction(call ? nameFor(call.getLoc(), isStop(call)
                                                            ? "after_stop"
                                                            : "done_exchange")
                               : nameOfPart(block),
                          block.front().getLoc(), {});
    if (call)
      passFunction(call, functions[&block]);
  }
  for (auto [block, function] : functions)
    replaceBranch(block);
  for (auto [block, function] : llvm::drop_begin(functions))
    function.getBody().getBlocks().splice(function.getBody().end(),
                                          entry.getBody().getBlocks(), block);

  SmallVector<OpOperand *> uses;
  for (func::FuncOp function : added)
    function.walk([&](Operation *op) {
      llvm::append_range(uses, llvm::make_pointer_range(op->getOpOperands()));
    });
  for (OpOperand *use : uses)
    use->set(carryTo(use->getOwner(), use->get()));
  for (auto [block, function] : functions)
    block->eraseArguments(0, block->getNumArguments());
  return success();
}

namespace {
struct OutlineTasks : stencil::impl::OutlineTasksPassBase<OutlineTasks> {
  void runOnOperation() override {
    auto entry = getOperation().lookupSymbol<func::FuncOp>(csl::kEntry);
    if (entry && failed(Outliner(entry).run()))
      signalPassFailure();
  }
};
} // namespace
