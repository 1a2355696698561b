#include "lowering/distribute/ColumnCopy.h"

#include "lowering/analysis/BufferNames.h"
#include "lowering/distribute/BundleSums.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;

SmallVector<ColumnCopy, 0>
ColumnCopy::planAll(SweepOp sweep, scf::ForOp loop,
                    function_ref<int64_t(const ColumnRead &)> kind) {
  // An access that is of no kind is distribution's to report.
  ScopedDiagnosticHandler silence(sweep.getContext(), [](Diagnostic &) {});
  SmallVector<ColumnCopy, 0> copies;
  for (Access access : accessesIn(loop)) {
    if (!access.type().getMemorySpace() || access->hasAttr(kStreamedAttr))
      continue;
    FailureOr<Footprint> footprint = Footprint::of(access);
    std::optional<ColumnRead> read =
        succeeded(footprint) ? ColumnRead::of(*footprint, loop) : std::nullopt;
    if (!read)
      continue;
    auto *copy = llvm::find_if(copies, [&](const ColumnCopy &other) {
      return other.reads[0].footprint.sharesWindowWith(*footprint) &&
             kind(other.reads[0]) == kind(*read);
    });
    (copy == copies.end() ? copies.emplace_back() : *copy)
        .reads.push_back(*read);
  }
  return copies;
}

Interval ColumnCopy::shifts() const {
  Interval range = Interval::empty();
  for (const ColumnRead &read : reads)
    range = range.hull({read.shift, read.shift});
  return range;
}

Interval ColumnCopy::offsets(unsigned dim) const {
  Interval range{0, 0};
  for (const ColumnRead &read : reads) {
    int64_t offset = (*read.footprint.offset())[dim];
    range = range.hull({offset, offset});
  }
  return range;
}

void ColumnCopy::make(int64_t length, Value place,
                      function_ref<Part(OpBuilder &, SweepOp)> partOf) const {
  const Footprint &first = reads[0].footprint;
  auto reader = cast<SweepOp>(first.anchor);
  MemRefType type = first.access.type();
  unsigned along = reads[0].axis;
  Location loc = first.access->getLoc();
  OpBuilder builder(reader);
  SmallVector<int64_t> shape(type.getShape());
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (first.isLocal(axis))
      extent = axis == along ? length : 1;
  auto copy = memref::AllocOp::create(
      builder, loc, MemRefType(MemRefType::Builder(type).setShape(shape)));
  copy->setAttr(
      attr::kName,
      builder.getStringAttr(bufferNameOf(first.access.buffer()) + "_part"));

  Extents lower, upper;
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    lower[dim] = upper[dim] = SweepOp::kEverywhere;
    if (!first.along(dim))
      continue;
    int64_t origin = first.grid.getOrigin()[dim];
    lower[dim] = std::max(reader.getLower()[dim] + offsets(dim).min, origin);
    upper[dim] = std::min(reader.getUpper()[dim] + offsets(dim).max,
                          origin + shape[first.grid.getAxes()[dim]]);
  }
  auto sweep = SweepOp::create(builder, reader.getLoc(), lower, upper);
  builder.setInsertionPointToStart(sweep.getBody());
  Part part = partOf(builder, sweep);
  Value zero = LinearForm(0).build(builder, loc);
  Value one = LinearForm(1).build(builder, loc);
  auto loop = scf::ForOp::create(builder, loc, zero, part.count, one);
  loop->setAttr(attr::kParallel, builder.getUnitAttr());
  builder.setInsertionPointToStart(loop.getBody());

  SmallVector<Value> from, into(shape.size(), zero);
  for (const Span &span : first.axes)
    from.push_back(span.uniform.value_or(0).build(builder, loc));
  for (auto [dim, axis] : llvm::enumerate(first.grid.getAxes()))
    if (axis != kReplicated)
      from[axis] = into[axis] = (LinearForm::atom(sweep.getCoordinate(dim)) -
                                 first.grid.getOrigin()[dim])
                                    .build(builder, loc);
  into[along] = loop.getInductionVar();
  from[along] =
      (part.first + LinearForm::atom(into[along]) * part.step + shifts().min)
          .build(builder, loc);
  memref::StoreOp::create(
      builder, loc,
      memref::LoadOp::create(builder, loc, first.access.buffer(), from), copy,
      into);

  for (const ColumnRead &read : reads) {
    Access load = read.footprint.access;
    builder.setInsertionPoint(load.operation());
    load.bufferOperand().set(copy);
    for (unsigned axis = 0; axis < shape.size(); ++axis)
      if (first.isLocal(axis))
        load.setIndex(axis, (axis == along ? LinearForm::atom(place) +
                                                 (read.shift - shifts().min)
                                           : LinearForm(0))
                                .build(builder, loc));
  }
}
