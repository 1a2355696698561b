#include "dialects/stencil/Levels.h"
#include "lowering/analysis/ArrayGroups.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/AxisStrides.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Sizes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {
#define GEN_PASS_DEF_SPLITBUFFERS
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
/// Accesses whose positions overlap, and no other access's.
struct Segment {
  Interval positions;
  SmallVector<Access> accesses;
};

/// The most axes along which some accesses move, and their longest row.
struct Outline {
  size_t rank = 0;
  int64_t row = 0;

  static Outline of(ArrayRef<Access> accesses);
  auto operator<=>(const Outline &) const = default;
};
} // namespace

static LinearForm positionOf(Access access) {
  return linearFormOf(access.indices()[0], access.operation());
}

Outline Outline::of(ArrayRef<Access> accesses) {
  Outline largest;
  for (Access access : accesses) {
    LinearForm position = linearFormOf(access.indices()[0]);
    if (position.isConstant())
      continue;
    auto [atom, stride] = *std::ranges::min_element(
        position.terms, {},
        [](LinearForm::Term term) { return std::abs(term.coefficient); });
    Interval row = intervalOf(LinearForm::atom(atom) * stride);
    if (row.isBounded())
      largest = std::max(largest, {position.terms.size(), row.size()});
  }
  return largest;
}

/// Whether two of the fullest outlines are those of neighbouring levels. Fields
/// of one size are better left together, as are an array and its faces.
static bool differInResolution(ArrayRef<Outline> outlines) {
  size_t rank = llvm::max_element(outlines)->rank;
  std::set<int64_t> rows;
  for (Outline outline : outlines)
    if (outline.rank == rank && outline.row > 1)
      rows.insert(outline.row);
  return llvm::any_of(rows, [&](int64_t row) {
    auto finer = rows.lower_bound(row + (row + 1) / 2);
    return finer != rows.end() && *finer <= 5 * row;
  });
}

/// In order of position. Empty if some access may go anywhere.
static std::vector<Segment> segmentsOf(const ArrayGroup &group) {
  std::optional<int64_t> size = declaredSizeOf(group.roots.front());
  RangeCache ranges;
  std::vector<Segment> each, merged;
  SmallVector<Access> unreached;
  for (Access access : group.accesses) {
    Interval positions = ranges(positionOf(access), access);
    if (positions.isEmpty())
      unreached.push_back(access);
    else if (size ? Interval{0, *size - 1}.contains(positions)
                  : positions.isBounded())
      each.push_back({positions, {access}});
    else
      return {};
  }
  llvm::stable_sort(each, [](const Segment &left, const Segment &right) {
    return left.positions.min < right.positions.min;
  });
  for (const Segment &segment : each) {
    if (merged.empty() || merged.back().positions.max < segment.positions.min)
      merged.push_back({segment.positions});
    merged.back().positions = merged.back().positions.hull(segment.positions);
    merged.back().accesses.push_back(segment.accesses.front());
  }
  if (!merged.empty())
    merged.front().accesses.append(unreached);
  return merged;
}

static Value createPart(Value whole, Interval positions, func::FuncOp kernel) {
  auto type = cast<MemRefType>(whole.getType());
  bool isTable = type.getRank() > 1;
  if (!isTable)
    type = type.clone({positions.size()});
  OpBuilder builder(kernel);
  StringAttr name = builder.getStringAttr(
      llvm::formatv(isTable && positions.isConstant() ? "{0}[{1}]" : "{0}+{1}",
                    sourceNameOf(whole), positions.min));
  if (Operation *declaration = whole.getDefiningOp()) {
    builder.setInsertionPoint(declaration);
    auto part = memref::AllocaOp::create(builder, whole.getLoc(), type);
    part->setAttr(attr::kName, name);
    return part;
  }
  unsigned argument = cast<BlockArgument>(whole).getArgNumber();
  NamedAttrList attributes(kernel.getArgAttrDict(argument));
  attributes.set(attr::kName, name);
  attributes.set(attr::kPart, builder.getDenseI64ArrayAttr(
                                  {argument, isTable ? 0 : positions.min}));
  (void)kernel.insertArgument(kernel.getNumArguments(), type,
                              attributes.getDictionary(kernel.getContext()),
                              whole.getLoc());
  return kernel.getArguments().back();
}

static void split(const ArrayGroup &group, ArrayRef<Segment> segments,
                  func::FuncOp kernel) {
  SmallVector<Value> parts;
  for (const Segment &segment : segments) {
    parts.push_back(createPart(group.roots.front(), segment.positions, kernel));
    for (Access access : segment.accesses) {
      OpBuilder builder(access.operation());
      // The part of a table is the same table, of which fewer rows are used.
      if (group.type().getRank() == 1)
        access.setIndex(0, (positionOf(access) - segment.positions.min)
                               .build(builder, access->getLoc()));
      access.bufferOperand().set(parts.back());
    }
  }
  kernel.walk([&](HostOp statement) {
    auto isWhole = [&](Value buffer) {
      return llvm::is_contained(group.values, buffer);
    };
    if (llvm::any_of(statement.getReads(), isWhole))
      statement.getReadsMutable().append(parts);
    if (llvm::any_of(statement.getWrites(), isWhole))
      statement.getWritesMutable().append(parts);
  });
}

/// Whether the rows of a table of pointers are fields, which no loop runs over.
static bool isTableOfFields(const ArrayGroup &group) {
  return group.roots.size() == 1 && group.type().getRank() > 1 &&
         isa<BlockArgument>(group.roots.front()) &&
         llvm::all_of(group.accesses, [](Access access) {
           return countersOf(access.indices()[0], Through::Sums).empty();
         });
}

namespace {
struct SplitBuffersPass : stencil::impl::SplitBuffersBase<SplitBuffersPass> {
  void runOnOperation() override {
    for (const ArrayGroup &group : arrayGroupsOf(getOperation())) {
      if (isTableOfFields(group))
        if (std::vector<Segment> fields = segmentsOf(group); fields.size() > 1)
          split(group, fields, getOperation());
      Operation *declaration = group.roots.front().getDefiningOp();
      if (group.roots.size() != 1 || group.type().getRank() != 1 ||
          !group.type().getElementType().isIntOrFloat() ||
          (declaration && !isa<memref::AllocaOp>(declaration)) ||
          group.accesses.empty() ||
          !differInResolution(
              llvm::map_to_vector(group.accesses, [](Access access) {
                return Outline::of(access);
              })))
        continue;
      std::vector<Segment> segments = segmentsOf(group);
      if (!segments.empty() && differInResolution(llvm::map_to_vector(
                                   segments, [](const Segment &segment) {
                                     return Outline::of(segment.accesses);
                                   })))
        split(group, segments, getOperation());
    }
  }
};
} // namespace
