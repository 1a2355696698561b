#include "dialects/System.h"
#include "dialects/csl/library/Stops.h"
#include "lowering/analysis/HostStatements.h"
#include "lowering/analysis/Slices.h"
#include "lowering/analysis/Trips.h"
#include "lowering/lower/Log.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/lower/Memory.h"
#include "lowering/lower/StopParts.h"
#include "lowering/lower/Words.h"
#include "lowering/model/Costs.h"
#include "lowering/model/Prediction.h"

#include "mlir/IR/Matchers.h"

namespace stencil {
#define GEN_PASS_DEF_LOWERHOSTSTATEMENTSPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// About what has been measured on the host's link.
constexpr double kLinkBytesPerCycle = 3e9 / kClockHertz;

static bool isStop(Operation *op) {
  auto call = dyn_cast<csl::CallOp>(op);
  return call && &call.getRoutine() == &csl::library::kKeepPlace;
}

static bool holds(Operation *root, function_ref<bool(Operation *)> matches) {
  return root
      ->walk([&](Operation *op) {
        return matches(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

static bool isLogged(HostOp statement) {
  return statement.getLogged() && !statement->hasAttr(kFaultAttr);
}

/// The stop after which the replies of `statement` have arrived, if any.
static Operation *stopOf(HostOp statement) {
  Operation *op = statement;
  while (op && !isStop(op))
    op = op->getNextNode();
  return op;
}

/// Whether `value` is a reply that the device will not have when `user` runs.
static bool isOnItsWay(Value value, HostOp user) {
  auto source = value.getDefiningOp<HostOp>();
  return source && source->getBlock() == user->getBlock() &&
         user->isBeforeInBlock(stopOf(source));
}

/// Whether `loop` is control code, so that all PEs take the same turns.
static bool isUniform(Operation *loop) {
  if (!hostStatementsIn(loop).empty())
    return true;
  auto counted = dyn_cast<scf::ForOp>(loop);
  if (counted &&
      llvm::any_of(sliceOf({counted.getLowerBound(), counted.getUpperBound()},
                           Through::Everything),
                   [](Value value) {
                     return isa_and_nonnull<csl::ClipOp, csl::CoordinateOp>(
                         value.getDefiningOp());
                   }))
    return false;
  Operation *around = loop->getParentOp();
  return (isa<func::FuncOp>(around) || !hostStatementsIn(around).empty()) &&
         holds(loop, [](Operation *op) {
           auto call = dyn_cast<csl::CallOp>(op);
           return (call && call.getRoutine().isCollective()) ||
                  isa<func::CallOp>(op);
         });
}

/// The turns of its loop between two runs of `statement`, if that is plain.
static std::optional<int64_t> periodOf(HostOp statement) {
  int64_t period = 1;
  for (Operation *op = statement->getParentOp(); isa<scf::IfOp>(op);
       op = op->getParentOp()) {
    auto test = op->getOperand(0).getDefiningOp<arith::CmpIOp>();
    Operation *rest = test ? test.getLhs().getDefiningOp() : nullptr;
    APInt divisor;
    if (!isa_and_nonnull<arith::RemSIOp, arith::RemUIOp>(rest) ||
        test.getPredicate() != arith::CmpIPredicate::eq ||
        !matchPattern(rest->getOperand(1), m_ConstantInt(&divisor)))
      return std::nullopt;
    period = std::max(period, divisor.getSExtValue());
  }
  return period;
}

namespace {
class StatementLowering {
public:
  StatementLowering(func::FuncOp kernel, csl::LayoutOp layout)
      : kernel(kernel), layout(layout), statements(hostStatementsIn(kernel)),
        manifest(layout.getManifest()) {}
  void run();

private:
  /// A loop that counts the log's age, and perhaps stops for it.
  struct Watch {
    double cycles = 0;
    bool stops = false;
  };

  double turnCyclesOf(Operation *loop);
  void warnIfCostly(HostOp statement);
  void findWatches();
  Log::Needs needs();
  Attribute record(HostOp statement, int64_t kind, const Log &log);
  void takeReplies();
  void addResume(const Log &log);
  void addParcel();
  int64_t freeBytes();

  func::FuncOp kernel;
  csl::LayoutOp layout;
  SmallVector<HostOp> statements;
  NamedAttrList manifest;
  llvm::MapVector<Operation *, Watch> watches;
  /// Where each reply starts among the words of all.
  DenseMap<Value, int64_t> replyWords;
  DenseSet<Location> warned;
};
} // namespace

double StatementLowering::turnCyclesOf(Operation *loop) {
  model::Pair fabric{int64_t(layout.getWidth()), int64_t(layout.getHeight())};
  model::Pair middle{fabric[0] / 2, fabric[1] / 2};
  return model::predict(kernel, {loop}, layout.getChip(), middle, fabric)
      .work.totalCycles();
}

void StatementLowering::warnIfCostly(HostOp statement) {
  Operation *loop = statement->getParentOfType<LoopLikeOpInterface>();
  double bytes = 4 * double(statement.getElements().value_or(0));
  double copying = bytes / kLinkBytesPerCycle;
  std::optional<int64_t> period = periodOf(statement);
  if (!loop || copying < kStopCycles || !period ||
      holds(
          loop,
          [&](Operation *op) {
            auto counted = dyn_cast<scf::ForOp>(op);
            return op != loop && isa<LoopLikeOpInterface>(op) &&
                   isUniform(op) && !(counted && constantTripCount(counted));
          }))
    return;
  double sweeping = turnCyclesOf(loop) * double(*period);
  if (copying <= sweeping || !warned.insert(statement.getLoc()).second)
    return;
  emitWarning(statement.getLoc(),
              llvm::formatv("the host runs this statement, and copying {0:f1} "
                            "MB for it takes about {1:f0} times as long as the "
                            "sweeps in between",
                            bytes / 1e6, copying / std::max(sweeping, 1.0)))
          .attachNote()
      << "run it in fewer steps, or on a smaller part of the arrays; "
         "'#pragma stencil host reads(...)' says which arrays a call needs";
}

void StatementLowering::findWatches() {
  for (HostOp statement : statements) {
    Operation *loop = statement->getParentOfType<LoopLikeOpInterface>();
    if (!loop || statement->hasAttr(kFaultAttr) ||
        (!statement.getLogged() && holds(loop, isStop)))
      continue;
    // The last turn of a `do` loop ends before its watch, so the loop around
    // it needs one too.
    for (; loop; loop = loop->getParentOfType<LoopLikeOpInterface>()) {
      watches[loop].stops = true;
      if (loop->getRegions().back().isAncestor(statement->getParentRegion()))
        break;
    }
  }
  auto *firstLogged = llvm::find_if(statements, isLogged);
  if (firstLogged == statements.end())
    return;
  // The model counts a loop of unknown length as one iteration, so each such
  // loop must age the log itself.
  for (Operation *top = kernel.front().findAncestorOpInBlock(**firstLogged);
       top; top = top->getNextNode())
    top->walk([&](LoopLikeOpInterface loop) {
      auto counted = dyn_cast<scf::ForOp>(*loop);
      bool isOutermost = !loop->getParentOfType<LoopLikeOpInterface>();
      if (!isUniform(loop) ||
          (!isOutermost && counted && constantTripCount(counted)))
        return;
      watches[loop].cycles = turnCyclesOf(loop);
      watches[loop].stops |= isOutermost;
    });
}

Log::Needs StatementLowering::needs() {
  Log::Needs found{.repeats = !watches.empty()};
  for (HostOp statement : statements) {
    int64_t words = 1 + wordsOf(statement.getValues().getTypes());
    found.allWords += words;
    found.mostWords = std::max(found.mostWords, words);
  }
  return found;
}

/// Gives the statement's entry in kernel.json.
Attribute StatementLowering::record(HostOp statement, int64_t kind,
                                    const Log &log) {
  LibraryBuilder builder(statement);
  MLIRContext *context = builder.getContext();
  SmallVector<Value> words{arith::ConstantIntOp::create(builder, kind, 32)};
  SmallVector<Attribute> values, replies;
  for (auto [value, type] :
       llvm::zip_equal(statement.getValues(), statement.getValueTypes())) {
    NamedAttrList members(objectOf(context, {{"host_type", type}}));
    if (isOnItsWay(value, statement))
      members.set("reply", builder.getI64IntegerAttr(replyWords.at(value)));
    else
      words.append(toWords(builder, value));
    values.push_back(describeScalar(value.getType(), members));
  }
  log.append(builder, words);
  for (auto [reply, type] :
       llvm::zip_equal(statement.getReplies(), statement.getReplyTypes()))
    replies.push_back(describeScalar(
        reply.getType(),
        objectOf(context, {{"host_type", type},
                           {"reply", builder.getI64IntegerAttr(
                                         replyWords.at(reply))}})));
  auto arrays = [&](StringRef list) {
    return builder.getDenseI64ArrayAttr(argumentsIn(statement, list));
  };
  return objectOf(
      context, {{"number", statement.getStatementAttr()},
                {"at", builder.getStringAttr(positionOf(statement.getLoc()))},
                {"logged", builder.getBoolAttr(statement.getLogged())},
                {"gives", builder.getBoolAttr(!replies.empty() ||
                                              statement->hasAttr(kWritesAttr))},
                {"values", builder.getArrayAttr(values)},
                {"replies", builder.getArrayAttr(replies)},
                {"reads", arrays(kReadsAttr)},
                {"writes", arrays(kWritesAttr)}});
}

void StatementLowering::takeReplies() {
  int64_t count = 0;
  for (HostOp statement : statements) {
    count += wordsOf(statement.getResultTypes());
    statement->setOperands({});
  }
  if (count == 0)
    return;
  memref::GlobalOp words = addExportedArray(kernel, "replies", count);
  for (HostOp statement : statements)
    for (Value reply : statement.getReplies()) {
      if (reply.use_empty())
        continue;
      LibraryBuilder builder(statement);
      builder.setInsertionPointAfter(stopOf(statement));
      reply.replaceAllUsesWith(
          loadScalar(builder, addressOf(builder, builder.getLoc(), words),
                     replyWords.at(reply), reply.getType()));
    }
}

void StatementLowering::addResume(const Log &log) {
  LibraryBuilder builder(kernel);
  csl::ExportOp::create(builder, "resume", "resume");
  builder.setInsertionPointAfter(kernel);
  auto resume =
      func::FuncOp::create(builder, "resume", builder.getFunctionType({}, {}));
  builder.setInsertionPointToStart(resume.addEntryBlock());
  log.clear(builder);
  builder.call(csl::library::kGoOn, {});
  func::ReturnOp::create(builder);
}

int64_t StatementLowering::freeBytes() {
  const TargetFacts &facts = factsOf(layout.getChip());
  return facts.memoryBytes -
         usedBytesOf(kernel->getParentOfType<ModuleOp>(), facts);
}

void StatementLowering::addParcel() {
  DenseSet<int64_t> touched;
  for (HostOp statement : statements)
    for (StringRef list : {kReadsAttr, kWritesAttr})
      touched.insert_range(argumentsIn(statement, list));
  SetVector<Attribute> symbols;
  if (auto arrays = dyn_cast_or_null<ArrayAttr>(manifest.get("arrays")))
    for (auto array : arrays.getAsRange<DictionaryAttr>())
      if (touched.contains(array.getAs<IntegerAttr>("argument").getInt()))
        symbols.insert(array.get("symbol"));
  if (symbols.empty())
    return;
  auto globals = llvm::map_to_vector(symbols, [&](Attribute name) {
    return SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
        kernel, cast<StringAttr>(name));
  });
  Builder builder(kernel);
  int64_t elements = addMover(kernel, globals, freeBytes() / 2);
  manifest.set(
      "parcel",
      objectOf(builder.getContext(),
               {{"elements", builder.getI64IntegerAttr(elements)},
                {"symbols", builder.getArrayAttr(symbols.getArrayRef())}}));
}

void StatementLowering::run() {
  int64_t replyCount = 0;
  for (HostOp statement : statements) {
    warnIfCostly(statement);
    for (Value reply : statement.getReplies()) {
      replyWords[reply] = replyCount;
      replyCount += wordsOf(reply.getType());
    }
  }
  findWatches();
  // The size of code is only an allowance, so half of the room stays free.
  Log log(kernel, layout, needs(), freeBytes() / 2);
  addParcel();

  SmallVector<Attribute> entries;
  for (HostOp statement : statements)
    if (statement->hasAttr(kFaultAttr))
      record(statement, 0, log);
    else
      entries.push_back(record(statement, std::ssize(entries) + 1, log));
  takeReplies();
  for (HostOp statement : statements)
    statement.erase();

  for (auto [loop, watch] : watches) {
    LibraryBuilder builder(loop);
    builder.setInsertionPoint(
        loop->getRegions().back().front().getTerminator());
    if (!watch.stops) {
      log.age(builder, watch.cycles);
      continue;
    }
    builder.setInsertionPoint(
        scf::IfOp::create(builder, log.ageAndTest(builder, watch.cycles),
                          /*withElseRegion=*/false)
            .thenYield());
    builder.call(csl::library::kKeepPlace, {});
  }

  LibraryBuilder builder(kernel);
  builder.setInsertionPointToStart(&kernel.front());
  log.setFinished(builder, false);
  log.clear(builder);
  for (auto finish : kernel.getOps<csl::FinishOp>()) {
    builder.setInsertionPoint(finish);
    log.setFinished(builder, true);
  }
  if (holds(kernel, isStop))
    addResume(log);
  manifest.set("statements", builder.getArrayAttr(entries));
  manifest.set("log", log.describe());
  layout.setManifestAttr(manifest.getDictionary(builder.getContext()));
}

/// Whether `statement` is as allocation and the placing of stops leave it.
static bool isReady(HostOp statement) {
  return llvm::none_of(statement->getOperandTypes(),
                       llvm::IsaPred<MemRefType>) &&
         (statement->use_empty() || stopOf(statement));
}

namespace {
struct LowerHostStatements
    : stencil::impl::LowerHostStatementsPassBase<LowerHostStatements> {
  void runOnOperation() override {
    auto kernel = getOperation().lookupSymbol<func::FuncOp>(csl::kEntry);
    auto layouts = getOperation().getOps<csl::LayoutOp>();
    if (!kernel || layouts.empty() || hostStatementsIn(kernel).empty())
      return markAllAnalysesPreserved();
    for (HostOp statement : hostStatementsIn(kernel))
      if (!isReady(statement)) {
        statement.emitOpError("needs allocated memory, and a stop after it");
        return signalPassFailure();
      }
    StatementLowering(kernel, *layouts.begin()).run();
  }
};
} // namespace
