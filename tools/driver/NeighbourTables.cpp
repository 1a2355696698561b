#include "tools/driver/NeighbourTables.h"

#include "dialects/stencil/Entries.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/LoopEdits.h"
#include "lowering/normalise/Rewrites.h"
#include "tools/driver/HostTables.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using enum arith::CmpIPredicate;

namespace stencil {

/// As in `__stencil_table_fact`.
constexpr int64_t kEndEntries = 4;

namespace {
/// A load from a table, and the entries from `first` up to `end` that it reads.
struct TableLoad {
  Access load;
  BlockArgument table;
  LinearForm first, end;
};
} // namespace

static SmallVector<TableLoad, 0> findTableLoads(func::FuncOp kernel) {
  SmallVector<Value> indices;
  for (Access access : accessesIn(kernel))
    llvm::append_range(indices, access.indices());
  LoopRoles roles(kernel);
  SmallVector<TableLoad, 0> found;
  for (Value value : sliceOf(indices, Through::Sums)) {
    Access load(value.getDefiningOp());
    if (!load || !value.getType().isInteger(32) || load.indices().size() != 1 ||
        load->hasAttr(attr::kBoundValues))
      continue;
    SmallVector<Value> roots = rootsOf(load.buffer());
    LinearForm index = linearFormOf(load.indices()[0]);
    SmallVector<scf::ForOp> loops = countersOf(atomsOf(index), Through::Sums);
    if (roots.size() != 1 || !isKernelArgument(roots[0]) || loops.size() != 1 ||
        !roles.isGrid(loops[0]) || constantOf(loops[0].getStep()) != 1)
      continue;
    Value counter = loops[0].getInductionVar();
    TableLoad use{
        load, cast<BlockArgument>(roots[0]),
        index.substitute(counter, linearFormOf(loops[0].getLowerBound())),
        index.substitute(counter, linearFormOf(loops[0].getUpperBound()))};
    if (index.coefficientOf(counter) == 1 && isSteadyTable(use.table) &&
        llvm::all_of(atomsOf(use.first), isKernelArgument) &&
        llvm::all_of(atomsOf(use.end), isKernelArgument))
      found.push_back(use);
  }
  return found;
}

/// `facts` are those of `__stencil_table_fact`.
static void rewrite(const TableLoad &use, ArrayRef<Value> facts) {
  Value loaded = use.load->getResult(0);
  IndexBuilder builder(use.load.operation());
  Value original = builder.clone(*use.load.operation())->getResult(0);
  auto word = [&](const LinearForm &form) {
    return builder.convert(builder.build(form), loaded.getType());
  };
  auto choose = [&](Value condition, Value ifTrue, Value ifFalse) -> Value {
    return arith::SelectOp::create(builder, condition, ifTrue, ifFalse);
  };
  LinearForm position = linearFormOf(use.load.indices()[0]);
  Value least = facts[0], most = facts[1];

  Value regular = word(position + LinearForm::atom(least));
  for (auto [number, entry] : llvm::enumerate(facts.drop_front(2))) {
    auto place = int64_t(number);
    LinearForm special = place < kEndEntries
                             ? use.first + place
                             : use.end + (place - 2 * kEndEntries);
    regular = choose(
        builder.compare(eq, builder.build(position), builder.build(special)),
        entry, regular);
  }
  auto clamp = [&](const LinearForm &form, Value low, Value high) -> Value {
    return arith::MinSIOp::create(
        builder, arith::MaxSIOp::create(builder, word(form), low), high);
  };
  Value distance = clamp(LinearForm::atom(original) - position, least, most);
  Value near = clamp(position + LinearForm::atom(distance), facts[2], facts[3]);
  loaded.replaceAllUsesWith(
      choose(builder.compare(eq, least, most), regular,
             choose(builder.compare(slt, least, most), near, original)));
  use.load->erase();
}

void describeNeighbourTables(func::FuncOp kernel, const Captures &captures,
                             AddBoundArgument add) {
  auto isPlainInts = [](const Captures::Argument &argument) {
    return argument.isBuffer && argument.recordBytes == 0 &&
           (argument.hostType == "i32" || argument.hostType == "u32");
  };
  if (llvm::none_of(captures.arguments, isPlainInts))
    return;
  promoteSlots(kernel);
  simplify(kernel);
  countLoops(kernel);

  llvm::StringMap<SmallVector<Value>> described;
  for (const TableLoad &use : findTableLoads(kernel)) {
    Captures::Argument table = captures.arguments[use.table.getArgNumber()];
    if (!isPlainInts(table))
      continue;
    std::string whole =
        table.expression + ", " +
        (table.count.empty() ? "-1" : "(long long)(" + table.count + ")");
    std::string first = hostTextOf(use.first, captures);
    std::string entries = llvm::formatv("{0}, {1}, {2}", whole, first,
                                        hostTextOf(use.end, captures));
    // A regular table leaves the kernel, so the launch must itself notice if a
    // host statement changes it under another name.
    std::string watch = llvm::formatv(
        "__stencil_pass_entries(__stencil_call, \"\", {0}, 0, 1, 4, {1}, 1, "
        "{2}), ",
        whole, first, hostTextOf(use.end - use.first, captures));
    SmallVector<Value> &facts = described[entries];
    while (std::ssize(facts) < 2 + 2 * kEndEntries)
      facts.push_back(
          add(llvm::formatv("{0}.{1}", table.name, facts.size()),
              llvm::formatv("({0}__stencil_table_fact({1}, {2}))",
                            std::exchange(watch, ""), entries, facts.size())));
    rewrite(use, facts);
  }
}

} // namespace stencil
