#include "lowering/lower/RoundWriter.h"

#include "dialects/csl/library/Exchanges.h"
#include "dialects/csl/library/Rounds.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/View.h"
#include "lowering/lower/LibraryCalls.h"
#include "lowering/model/RoundCosts.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;
using namespace csl::library;

namespace {
struct Message {
  Location loc;
  int64_t heading, bits, count;
  Value from;
};
} // namespace

/// If the queues hold all that a PE sends, no send can block for good, and all
/// PEs send first. Otherwise black squares send while white ones receive, and
/// then the other way round, which needs no room in any queue.
static void writeRound(LibraryBuilder &builder, ArrayRef<Message> messages,
                       Chip chip, function_ref<void()> receive) {
  std::array<int64_t, std::size(csl::kHeadingNames)> wavelets{};
  for (const Message &message : messages)
    wavelets[message.heading] += message.count;
  auto post = [&](Posters posters) {
    for (const Message &message : messages) {
      builder.setLoc(message.loc);
      builder.call(kPost, {{"heading", message.heading},
                           {"posters", posters},
                           {"bits", message.bits},
                           {"count", message.count},
                           {"from", message.from}});
    }
  };
  bool fits = *llvm::max_element(wavelets) <= model::queuedWaveletsOf(chip);
  post(fits ? AllSquares : BlackSquares);
  receive();
  if (!fits)
    post(WhiteSquares);
}

bool stencil::writeAsRound(csl_stencil::StreamOp op, Chip chip) {
  auto neighbours = csl_stencil::neighboursOf(op.getSwaps());
  int64_t count = View::of(op.getSum()).count();
  if (!model::isSummedInRound(neighbours, double(count)))
    return false;
  auto messages =
      llvm::map_to_vector(neighbours, [&](csl_stencil::Neighbour neighbour) {
        return Message{op.getLoc(), headingFrom(neighbour), 32, count,
                       op.getField()};
      });
  LibraryBuilder builder(op);
  writeRound(builder, messages, chip, [&] {
    if (op.getCentre())
      csl::BuiltinOp::create(
          builder, csl::Builtin::fmuls,
          ValueRange{op.getSum(), op.getField(), op.getCentre()});
    for (auto [i, message] : llvm::enumerate(messages))
      builder.call(kTakeTerm, {{"heading", message.heading},
                               {"is_first", i == 0 && !op.getCentre()},
                               {"count", count},
                               {"weight", op.getWeights()[i]},
                               {"sum", op.getSum()}});
  });
  return true;
}

static int64_t numberOf(csl::CallOp call, StringRef parameter) {
  return *getConstantIntValue(call.getArgument(parameter));
}

static SmallVector<int64_t> addressesOf(const View &view, int64_t first) {
  SmallVector<int64_t> addresses{first};
  for (unsigned axis = 0; axis < view.rank(); ++axis)
    for (int64_t start : llvm::to_vector(addresses))
      for (int64_t index = 1; index < view.size(axis); ++index)
        addresses.push_back(start + index * view.strides[axis]);
  return addresses;
}

/// Edges and halos interleave, so their elements are compared one by one.
static bool mayShareElements(Value first, Value second) {
  View one = View::of(first), other = View::of(second);
  if (one.base != other.base)
    return mayAlias(one.base, other.base);
  LinearForm apart = other.offset - one.offset;
  if (!apart.isConstant())
    return true;
  SmallVector<int64_t> taken = addressesOf(one, 0);
  return llvm::any_of(addressesOf(other, apart.constant), [&](int64_t address) {
    return llvm::is_contained(taken, address);
  });
}

static bool mustFollow(csl::CallOp later, csl::CallOp earlier) {
  Value written = earlier.getArgument("into"), into = later.getArgument("into");
  return mayShareElements(written, later.getArgument("from")) ||
         mayShareElements(written, into) ||
         mayShareElements(earlier.getArgument("from"), into);
}

static void regroup(ArrayRef<csl::CallOp> shifts, Chip chip) {
  std::vector<SmallVector<csl::CallOp>> rounds;
  for (csl::CallOp shift : shifts) {
    size_t place = rounds.size();
    while (place > 0 &&
           llvm::none_of(rounds[place - 1], [&](csl::CallOp other) {
             return mustFollow(shift, other);
           }))
      --place;
    (place < rounds.size() ? rounds[place] : rounds.emplace_back())
        .push_back(shift);
  }
  LibraryBuilder builder(shifts.back());
  for (ArrayRef<csl::CallOp> round : rounds) {
    auto messages = llvm::map_to_vector(round, [](csl::CallOp shift) {
      return Message{shift.getLoc(), numberOf(shift, "heading"),
                     numberOf(shift, "bits"), numberOf(shift, "count"),
                     shift.getArgument("from")};
    });
    writeRound(builder, messages, chip, [&] {
      for (auto [shift, message] : llvm::zip_equal(round, messages)) {
        builder.setLoc(message.loc);
        builder.call(kTake, {{"heading", message.heading},
                             {"bits", message.bits},
                             {"count", message.count},
                             {"into", csl::CallOp(shift).getArgument("into")}});
      }
    });
  }
  for (csl::CallOp shift : shifts)
    shift.erase();
}

static bool isShortShift(csl::CallOp call) {
  return call && &call.getRoutine() == &kShift &&
         numberOf(call, "count") <= model::kLongestInRound &&
         !mayShareElements(call.getArgument("from"), call.getArgument("into"));
}

void stencil::gatherIntoRounds(func::FuncOp kernel, Chip chip) {
  std::vector<SmallVector<csl::CallOp>> runs;
  kernel.walk([&](Block *block) {
    bool isInRun = false;
    for (Operation &op : *block) {
      if (auto call = dyn_cast<csl::CallOp>(op); isShortShift(call))
        (std::exchange(isInRun, true) ? runs.back() : runs.emplace_back())
            .push_back(call);
      else
        isInRun &= isPure(&op) || isa<memref::AllocOp>(op);
    }
  });
  for (ArrayRef<csl::CallOp> run : runs)
    regroup(run, chip);
}
