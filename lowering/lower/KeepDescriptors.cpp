#include "dialects/csl/Halves.h"
#include "dialects/csl/library/Rounds.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Trips.h"
#include "lowering/lower/Identifiers.h"
#include "lowering/lower/LibraryCalls.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/model/Prediction.h"
#include "lowering/model/RoundCosts.h"
#include "lowering/model/VectorForms.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {
#define GEN_PASS_DEF_KEEPDESCRIPTORSPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;
using namespace csl::library;

/// What an operation gains, and the least share of a launch that is worth DSRs.
constexpr double kSavedCycles = 5, kLeastGain = 0.02;

namespace {
enum File : unsigned { Dest, Src0, Src1 };
constexpr StringLiteral kFileNames[] = {"dest", "src0", "src1"};
/// How many DSRs we use of each file, starting at number 1. Number 0 is
/// memcpy's, and cslc needs some for itself.
constexpr std::array<size_t, 3> kFileSizes{12, 10, 12};

/// What a DSR holds: elements of an array, or else a port of a channel.
struct Contents {
  StringRef array;
  LinearForm offset, extent;
  /// For a port, its heading.
  int64_t stride = 0;
  /// Only where these hold are the offset and extent sure to be in range.
  SmallVector<Value, 2> guards;

  bool operator==(const Contents &) const = default;
};

struct Need {
  /// Null for a port.
  OpOperand *use;
  Contents contents;
  SmallVector<File, 2> files;
};

/// An operation is quicker only if all its descriptors are in DSRs.
struct Candidate {
  Operation *op;
  double runs;
  SmallVector<Need, 3> needs;
};

class RegisterFiles {
public:
  using Place = std::pair<File, size_t>;
  /// None if there is no room.
  std::optional<Place> hold(const Need &need);
  size_t used() const {
    return held[0].size() + held[1].size() + held[2].size();
  }

private:
  std::array<SmallVector<const Contents *, 12>, 3> held;
};
} // namespace

std::optional<RegisterFiles::Place> RegisterFiles::hold(const Need &need) {
  for (File file : need.files)
    for (auto [index, contents] : llvm::enumerate(held[file]))
      if (*contents == need.contents)
        return Place(file, index + 1);
  auto roomIn = [&](File file) { return kFileSizes[file] - held[file].size(); };
  File file = *std::ranges::max_element(need.files, {}, roomIn);
  if (roomIn(file) == 0)
    return std::nullopt;
  held[file].push_back(&need.contents);
  return Place(file, held[file].size());
}

/// None unless `value` is a short DSD of one dimension that never changes.
static std::optional<Contents> contentsOf(Value value, Operation *user) {
  auto dsd = value.getDefiningOp<csl::DsdOp>();
  auto array =
      dsd ? dsd.getBase().getDefiningOp<memref::GetGlobalOp>() : nullptr;
  if (!array || !dsd.isMem1d() || csl::firstHalfOf(dsd) ||
      !llvm::all_of(dsd->getOperands().drop_front(), csl::isComptime))
    return std::nullopt;
  Contents contents{array.getName(), linearFormOf(dsd.getOffset()),
                    linearFormOf(dsd.getExtents()[0]), dsd.getStrides()[0]};
  if (contents.extent.isConstant() &&
      contents.extent.constant > model::kLongestInRound)
    return std::nullopt;
  if (contents.offset.isConstant() && contents.extent.isConstant())
    return contents;
  for (Operation *op = user; op; op = op->getParentOp()) {
    auto branch = dyn_cast_or_null<scf::IfOp>(op->getParentOp());
    if (!branch || !csl::isComptime(branch.getCondition()))
      continue;
    if (op->getBlock() != branch.thenBlock())
      return std::nullopt;
    contents.guards.push_back(branch.getCondition());
  }
  return contents;
}

static bool addNeed(Candidate &candidate, unsigned operand,
                    ArrayRef<File> files) {
  OpOperand &use = candidate.op->getOpOperand(operand);
  std::optional<Contents> contents = contentsOf(use.get(), candidate.op);
  if (contents)
    candidate.needs.push_back({&use, *contents, SmallVector<File, 2>(files)});
  return contents.has_value();
}

/// The first of two sources is in `src0`, which can be a destination too.
static bool addNeedsOf(csl::BuiltinOp op, Candidate &candidate) {
  auto isVector = [&](unsigned operand) {
    return operand < op->getNumOperands() &&
           isa<csl::DsdType>(op->getOperand(operand).getType());
  };
  if (op->getNumOperands() == 2 || !isVector(1)) {
    unsigned source = op->getNumOperands() - 1;
    return addNeed(candidate, 0, {Dest, Src0}) &&
           (!isVector(source) || addNeed(candidate, source, Src1));
  }
  bool isInPlace =
      contentsOf(op->getOperand(0), op) == contentsOf(op->getOperand(1), op);
  return addNeed(candidate, 0, isInPlace ? Src0 : Dest) &&
         addNeed(candidate, 1, Src0) &&
         (!isVector(2) || addNeed(candidate, 2, Src1));
}

static bool addNeedsOf(csl::CallOp call, Candidate &candidate) {
  const csl::Routine *routine = &call.getRoutine();
  unsigned last = call->getNumOperands() - 1;
  if (!(routine == &kPost ? addNeed(candidate, last, Src1)
        : routine == &kTake
            ? addNeed(candidate, last, {Dest, Src0})
            : routine == &kTakeTerm && addNeed(candidate, last, Src0)))
    return false;
  Contents port{.extent = linearFormOf(call.getArgument("count")),
                .stride = *getConstantIntValue(call.getArgument("heading"))};
  candidate.needs.push_back({nullptr, port, {isPost(call) ? Dest : Src1}});
  return true;
}

static double likelyRunsOf(Operation *op) {
  double runs = runsOf(op);
  for (; op; op = op->getParentOp()) {
    auto branch = dyn_cast_or_null<scf::IfOp>(op->getParentOp());
    if (branch && model::isRare(branch.getCondition()))
      runs *= op->getBlock() == branch.thenBlock() ? 0 : 1;
    else if (branch && !csl::isComptime(branch.getCondition()))
      runs /= 2;
  }
  return runs;
}

static std::vector<Candidate> candidatesIn(ModuleOp module) {
  std::vector<Candidate> candidates;
  module.walk([&](Operation *op) {
    if (!isa<csl::BuiltinOp, csl::CallOp>(op) ||
        !op->getParentOfType<LoopLikeOpInterface>())
      return;
    Candidate candidate{op, likelyRunsOf(op)};
    auto call = dyn_cast<csl::CallOp>(op);
    if (candidate.runs > 0 &&
        (call ? addNeedsOf(call, candidate)
              : addNeedsOf(cast<csl::BuiltinOp>(op), candidate)))
      candidates.push_back(std::move(candidate));
  });
  return candidates;
}

/// Those first that gain most for each DSR that they add.
static SmallVector<const Candidate *> choose(ArrayRef<Candidate> candidates,
                                             RegisterFiles &files) {
  auto rest = llvm::to_vector(llvm::make_pointer_range(candidates));
  SmallVector<const Candidate *> chosen;
  while (!rest.empty()) {
    RegisterFiles best = files;
    double most = 0;
    llvm::erase_if(rest, [&](const Candidate *candidate) {
      RegisterFiles trial = files;
      if (!llvm::all_of(candidate->needs,
                        [&](const Need &need) { return trial.hold(need); }))
        return true;
      size_t added = trial.used() - files.used();
      if (added == 0) {
        chosen.push_back(candidate);
      } else if (double gain = candidate->runs / double(added); gain > most) {
        most = gain;
        best = trial;
      }
      return added == 0;
    });
    files = best;
  }
  return chosen;
}

/// Replaces a call by its twin on DSRs.
static void passPort(csl::CallOp call, Value port) {
  const csl::Routine &twin = isPost(call)                   ? kPostKept
                             : &call.getRoutine() == &kTake ? kTakeKept
                                                            : kTakeTermKept;
  if (auto old = call->getAttrOfType<ArrayAttr>(kOperandNamesAttr)) {
    Builder builder(call);
    int64_t heading = *getConstantIntValue(call.getArgument("heading"));
    SmallVector<Attribute> names(old.getValue());
    names.push_back(builder.getStringAttr(
        isPost(call) ? "to_" + csl::kHeadingNames[heading]
                     : "from_" + csl::kHeadingNames[heading ^ 1]));
    call->setAttr(kOperandNamesAttr, builder.getArrayAttr(names));
  }
  call.setCallee(twin.name);
  call.getArgumentsMutable().append(port);
}

static void rewrite(const Candidate &candidate, RegisterFiles &files) {
  LibraryBuilder builder(candidate.op);
  for (const Need &need : candidate.needs) {
    auto [file, id] = *files.hold(need);
    Value where;
    for (Value guard : need.contents.guards)
      where = where ? arith::AndIOp::create(builder, guard, where) : guard;
    Value dsr = csl::DsrOp::create(builder, builder.getType<csl::DsdType>(),
                                   kFileNames[file], id,
                                   need.use ? need.use->get() : Value(), where);
    if (need.use)
      need.use->set(dsr);
    else
      passPort(cast<csl::CallOp>(candidate.op), dsr);
  }
}

namespace {
struct KeepDescriptors
    : stencil::impl::KeepDescriptorsPassBase<KeepDescriptors> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto layouts = module.getOps<csl::LayoutOp>();
    std::vector<Candidate> candidates = candidatesIn(module);
    if (layouts.empty() || candidates.empty())
      return;
    RegisterFiles files;
    SmallVector<const Candidate *> chosen = choose(candidates, files);
    double gain = 0;
    for (const Candidate *candidate : chosen)
      gain += kSavedCycles * candidate->runs;
    if (gain < kLeastGain *
                   model::launchCyclesOf(module, (*layouts.begin()).getChip()))
      return;
    for (const Candidate *candidate : chosen)
      rewrite(*candidate, files);
  }
};
} // namespace
