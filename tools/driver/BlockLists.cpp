#include "tools/driver/BlockLists.h"

#include "dialects/stencil/Entries.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/LoopEdits.h"
#include "lowering/normalise/Rewrites.h"
#include "tools/driver/BlockRuns.h"
#include "tools/driver/HostTables.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <numeric>

using namespace mlir;
using llvm::formatv;

namespace stencil {

/// Each run is a copy of the loop's body.
constexpr size_t kMostRuns = 128;

/// The loop whose counter alone moves the index of `load`.
static scf::ForOp loopOf(memref::LoadOp load) {
  if (load.getIndices().size() != 1)
    return nullptr;
  SmallVector<Value> atoms = atomsOf(linearFormOf(load.getIndices()[0]));
  llvm::erase_if(atoms, isKernelArgument);
  return atoms.size() == 1 ? loopOfCounter(atoms[0]) : nullptr;
}

static BlockArgument tableOf(memref::LoadOp load) {
  SmallVector<Value> roots = rootsOf(load.getMemRef());
  return roots.size() == 1 && isKernelArgument(roots[0])
             ? cast<BlockArgument>(roots[0])
             : nullptr;
}

static bool hasMark(Value array, StringRef mark) {
  auto argument = cast<BlockArgument>(array);
  return cast<func::FuncOp>(argument.getOwner()->getParentOp())
             .getArgAttr(argument.getArgNumber(), mark) != nullptr;
}

static bool isOfPointerList(memref::LoadOp load) {
  return hasMark(tableOf(load), attr::kEntryMember);
}

/// Whether the launch can read what `load` gives in every trip of its loop.
static bool isKnownAtLaunch(memref::LoadOp load) {
  scf::ForOp loop = loopOf(load);
  if (!loop || !load.getType().isInteger() || !tableOf(load) ||
      !isOnlyLoaded(tableOf(load)) || constantOf(loop.getStep()) != 1)
    return false;
  // A test of the counter may be all that keeps the index in bounds.
  for (Operation *op = load->getParentOp(); op != loop; op = op->getParentOp())
    if (llvm::is_contained(countersOf(op->getOperands(), Through::Bounds),
                           loop))
      return false;
  return llvm::all_of(loop.getOperands().take_front(2), [](Value bound) {
    return llvm::all_of(atomsOf(linearFormOf(bound)), isKernelArgument);
  });
}

/// Whether each trip of `list` sweeps a block that `loads` give. The counter
/// is then no axis of the grid, as it is where each row has its own limits.
static bool sweepsBlocks(scf::ForOp list, ArrayRef<memref::LoadOp> loads) {
  if (llvm::any_of(loads, isOfPointerList))
    return true;
  if (!list->getParentOfType<LoopLikeOpInterface>())
    return false;
  auto isBoundedByList = [&](scf::ForOp loop) {
    SetVector<Value> bounds = sliceOf(loop.getInductionVar(), Through::Bounds);
    return llvm::any_of(
        loads, [&](memref::LoadOp load) { return bounds.contains(load); });
  };
  bool hasBlock = false;
  for (Access access : accessesIn(list)) {
    SmallVector<scf::ForOp> loops = countersOf(access.indices(), Through::Sums);
    bool followsList = llvm::is_contained(loops, list);
    llvm::erase_if(
        loops, [&](scf::ForOp loop) { return !list->isProperAncestor(loop); });
    if (followsList && !loops.empty())
      return false;
    hasBlock |= access.isStore() && loops.size() > 1 &&
                llvm::any_of(loops, isBoundedByList);
  }
  return hasBlock;
}

/// The launch's statement that binds the values of `load` to `name`.
static std::string bindingOf(memref::LoadOp load, StringRef name,
                             const Captures &captures) {
  const Captures::Argument &table =
      captures.arguments[tableOf(load).getArgNumber()];
  scf::ForOp loop = loopOf(load);
  Value counter = loop.getInductionVar();
  LinearForm index = linearFormOf(load.getIndices()[0]),
             lower = linearFormOf(loop.getLowerBound());
  return formatv(
      "__stencil_pass_entries(__stencil_call, \"{0}\", {1}, (long long)({2}), "
      "{3}, {4}, {5}, {6}, {7}, {8});",
      name, table.expression, table.count.empty() ? "-1" : table.count,
      table.recordBytes, table.run,
      llvm::divideCeil(load.getType().getIntOrFloatBitWidth(), 8),
      hostTextOf(index.substitute(counter, lower), captures),
      index.coefficientOf(counter),
      hostTextOf(linearFormOf(loop.getUpperBound()) - lower, captures));
}

using ListLoads = llvm::MapVector<scf::ForOp, SmallVector<memref::LoadOp>>;

bool describeBlockLists(func::FuncOp kernel, Captures &captures) {
  if (llvm::none_of(captures.arguments, [](const Captures::Argument &argument) {
        return argument.isBuffer && !argument.hostType.starts_with('f');
      }))
    return false;
  promoteSlots(kernel);
  simplify(kernel);
  countLoops(kernel);
  ListLoads lists;
  kernel.walk([&](memref::LoadOp load) {
    if (isKnownAtLaunch(load))
      lists[loopOf(load)].push_back(load);
  });
  lists.remove_if(
      [](auto &list) { return !sweepsBlocks(list.first, list.second); });

  size_t count = 0;
  for (auto &[loop, loads] : lists)
    for (memref::LoadOp load : loads) {
      std::string name = formatv("entries.{0}", count++);
      load->setAttr(attr::kBoundValues,
                    StringAttr::get(kernel.getContext(), name));
      captures.setup.push_back(bindingOf(load, name, captures));
    }
  return count != 0;
}

/// Whether `value` is used only in loop bounds and addresses. Blocks that
/// differ in any other member do different work, and cannot be joined.
static bool onlyPlaces(Value value, scf::ForOp list) {
  return llvm::all_of(value.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (Access access{user})
      return use.getOperandNumber() > access.bufferOperand().getOperandNumber();
    if (isa<scf::ForOp>(user))
      return use.getOperandNumber() < 2;
    // The faces of a box often share code, which picks a corner for each.
    if (isa<scf::YieldOp>(user) && isa<scf::IfOp>(user->getParentOp()))
      return onlyPlaces(user->getParentOp()->getResult(use.getOperandNumber()),
                        list);
    if (isa<arith::SelectOp>(user))
      return use.getOperandNumber() > 0 && onlyPlaces(user->getResult(0), list);
    if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::MinSIOp,
             arith::MaxSIOp, arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp,
             arith::IndexCastOp, arith::IndexCastUIOp, SubscriptOp>(user))
      return false;
    Value sum = user->getResult(0);
    return llvm::any_of(
               countersOf(sum, Through::Sums),
               [&](scf::ForOp loop) { return list->isProperAncestor(loop); }) ||
           onlyPlaces(sum, list);
  });
}

/// The values among which `value` is a choice, if it is one.
static SmallVector<Value> choicesOf(Value value) {
  if (auto choice = value.getDefiningOp<arith::SelectOp>())
    return {choice.getTrueValue(), choice.getFalseValue()};
  auto branch = value.getDefiningOp<scf::IfOp>();
  if (!branch)
    return {};
  unsigned number = cast<OpResult>(value).getResultNumber();
  return {branch.thenYield().getOperand(number),
          branch.elseYield().getOperand(number)};
}

/// The lengths of the loops in `list`, as far as its entries give them.
static SmallVector<LinearForm> lengthsIn(scf::ForOp list,
                                         ArrayRef<Value> members) {
  constexpr size_t kMostCases = 1024;
  SmallVector<LinearForm> cases, lengths;
  list.getBody()->walk([&](scf::ForOp loop) {
    cases.push_back(linearFormOf(loop.getUpperBound()) -
                    linearFormOf(loop.getLowerBound()));
  });
  for (size_t next = 0; next < std::min(cases.size(), kMostCases); ++next) {
    LinearForm length = cases[next];
    SmallVector<Value> others = atomsOf(length);
    llvm::erase_if(
        others, [&](Value atom) { return llvm::is_contained(members, atom); });
    if (others.empty())
      lengths.push_back(length);
    else
      for (Value choice : choicesOf(others.front()))
        cases.push_back(
            length.substitute(others.front(), linearFormOf(choice)));
  }
  return lengths;
}

/// The step of the loop along `axis`. One that steps from corner to corner is
/// seen to be over tiles, and not over the rows of a flat array.
static int64_t stepOf(const BlockRun::Axis &axis) {
  int64_t step = 0;
  for (int64_t offset : axis[1])
    step = std::gcd(step, std::max<int64_t>(offset, 0));
  return step;
}

/// What `axis` adds to one member, where its loop has reached `counter`.
static LinearForm offsetAlong(const BlockRun::Axis &axis, size_t member,
                              Value counter, IndexBuilder &builder) {
  int64_t step = stepOf(axis), rise = std::max<int64_t>(axis[1][member], 0);
  LinearForm offset = LinearForm::atom(counter) * (rise / step);
  // Only the last tile is short, as a rule.
  Value correction;
  for (auto [trip, entry] : llvm::enumerate(axis))
    if (int64_t error = entry[member] - rise * int64_t(trip))
      correction = arith::SelectOp::create(
          builder,
          builder.compare(arith::CmpIPredicate::eq, counter,
                          builder.number(int64_t(trip) * step)),
          builder.number(error), correction ? correction : builder.number(0));
  return correction ? offset + LinearForm::atom(correction) : offset;
}

/// Runs the entries of `run`, which start at trip `start`, before `list`.
static SmallVector<Value> emitRun(scf::ForOp list, ArrayRef<Value> members,
                                  const BlockRun &run, int64_t &start,
                                  ValueRange carried) {
  IndexBuilder outer(list);
  SmallVector<Value> starts(run.axes.size(), outer.number(0)), ends, steps;
  for (const BlockRun::Axis &axis : llvm::reverse(run.axes)) {
    ends.push_back(outer.number(std::ssize(axis) * stepOf(axis)));
    steps.push_back(outer.number(stepOf(axis)));
  }
  auto emitBody = [&](OpBuilder &inside, Location, ValueRange outermostFirst,
                      ValueRange before) {
    SmallVector<Value> corners = outermostFirst;
    std::ranges::reverse(corners);
    IndexBuilder builder(list);
    builder.restoreInsertionPoint(inside.saveInsertionPoint());
    LinearForm counter = linearFormOf(list.getLowerBound()) + start;
    int64_t entries = 1;
    for (auto [axis, corner] : llvm::zip(run.axes, corners)) {
      Value trip = builder.createOrFold<arith::DivSIOp>(
          corner, builder.number(stepOf(axis)));
      counter += LinearForm::atom(trip) * entries;
      entries *= std::ssize(axis);
    }
    start += entries;
    SmallVector<Value> values;
    for (auto [number, member] : llvm::enumerate(members)) {
      LinearForm value = run.first[number];
      for (auto [axis, corner] : llvm::zip(run.axes, corners))
        value += offsetAlong(axis, number, corner, builder);
      values.push_back(builder.convert(builder.build(value), member.getType()));
    }

    IRMapping mapping;
    mapping.map(list.getInductionVar(),
                builder.convert(builder.build(counter),
                                list.getInductionVar().getType()));
    mapping.map(list.getRegionIterArgs(), before);
    for (Operation &op : list.getBody()->without_terminator())
      builder.clone(op, mapping);
    scf::ValueVector after;
    for (auto [member, value] : llvm::zip(members, values)) {
      Value copy = mapping.lookup(member);
      copy.replaceAllUsesWith(value);
      copy.getDefiningOp()->erase();
      mapping.map(member, value);
    }
    for (Value yielded : list.getYieldedValues())
      after.push_back(mapping.lookupOrDefault(yielded));
    return after;
  };
  return scf::buildLoopNest(outer, list.getLoc(), starts, ends, steps, carried,
                            emitBody)
      .results;
}

static LogicalResult expand(scf::ForOp list, ArrayRef<Value> members,
                            const std::vector<BlockEntry> &entries) {
  std::vector<bool> mayVary;
  for (Value member : members)
    mayVary.push_back(onlyPlaces(member, list));
  SmallVector<LinearForm> lengths = lengthsIn(list, members);
  std::vector<BlockRun> runs = findBlockRuns(
      entries, mayVary, [&](const BlockEntry &entry, int64_t wanted) {
        return llvm::any_of(lengths, [&](LinearForm length) {
          for (auto [member, value] : llvm::zip(members, entry))
            length = length.substitute(member, value);
          return length.constant == wanted;
        });
      });
  if (runs.size() > kMostRuns) {
    // A list of plain numbers can also be read on the device.
    if (llvm::none_of(members, [](Value member) {
          return isOfPointerList(member.getDefiningOp<memref::LoadOp>());
        }))
      return success();
    InFlightDiagnostic error =
        emitError(list.getLoc())
        << "the " << entries.size() << " blocks of this list join into "
        << runs.size() << " boxes, and the limit is " << kMostRuns;
    error.attachNote() << "use larger blocks, or list them row by row";
    return error;
  }

  SmallVector<Value> carried = list.getInitArgs();
  int64_t start = 0;
  for (const BlockRun &run : runs)
    carried = emitRun(list, members, run, start, carried);
  list.replaceAllUsesWith(carried);
  list.erase();
  return success();
}

/// Expands `list` if the launch has bound it. It binds no table that is null,
/// or shorter than the loop.
static LogicalResult
expandIfBound(scf::ForOp list, ArrayRef<memref::LoadOp> loads,
              const std::map<std::string, std::string> &bindings) {
  SmallVector<Value> members;
  std::vector<BlockEntry> entries;
  for (memref::LoadOp load : loads) {
    auto name = dyn_cast<StringAttr>(load->removeAttr(attr::kBoundValues));
    auto binding = name ? bindings.find(name.str()) : bindings.end();
    if (binding == bindings.end())
      continue;
    std::optional<std::vector<int64_t>> values = llvm::expectedToOptional(
        llvm::json::parse<std::vector<int64_t>>(binding->second));
    if (!values || (!members.empty() && values->size() != entries.size()))
      return emitError(load.getLoc())
             << "'" << binding->first << "' must be bound to an integer for "
             << "each trip, as in [0,8,16]";
    members.push_back(load);
    entries.resize(values->size());
    for (auto [entry, value] : llvm::zip(entries, *values))
      entry.push_back(value);
  }
  return members.empty() ? success() : expand(list, members, entries);
}

static LogicalResult checkStandIns(func::FuncOp kernel) {
  promoteSlots(kernel);
  simplify(kernel);
  for (BlockArgument array : kernel.getArguments())
    if (hasMark(array, attr::kEntryPointer) && !array.use_empty()) {
      InFlightDiagnostic error =
          emitError(array.user_begin()->getLoc())
          << "some entry of the list works on " << nameOf(array)
          << ", and --bind-at-launch takes only the numbers of this list";
      error.attachNote() << "fix the list's length with --bind, which allows "
                            "32 entries with arrays of their own";
      return error;
    }
  return success();
}

LogicalResult
expandBlockLists(func::FuncOp kernel,
                 const std::map<std::string, std::string> &bindings) {
  // A list inside another is copied with it, so each search starts afresh.
  for (;;) {
    ListLoads lists;
    kernel.walk([&](memref::LoadOp load) {
      if (load->hasAttr(attr::kBoundValues) && loopOf(load) && tableOf(load))
        lists[loopOf(load)].push_back(load);
    });
    if (lists.empty())
      break;
    if (failed(
            expandIfBound(lists.back().first, lists.back().second, bindings)))
      return failure();
  }
  if (llvm::any_of(
          kernel.getArguments(),
          [](Value array) { return hasMark(array, attr::kEntryPointer); }) &&
      failed(checkStandIns(kernel)))
    return failure();
  for (unsigned number : llvm::seq(kernel.getNumArguments()))
    for (StringRef mark : {attr::kEntryMember, attr::kEntryPointer})
      kernel.removeArgAttr(number, mark);
  return success();
}

} // namespace stencil
