// Brings the loads of a sweep into the kinds that can be distributed.
#ifndef STENCIL_LOWERING_RAISE_READS_H
#define STENCIL_LOWERING_RAISE_READS_H

#include "lowering/raise/BufferPool.h"
#include "lowering/raise/Statement.h"

namespace stencil {

/// The remedy for an index that the data may send anywhere.
constexpr const char *kBoundTheDistance =
    "limit its distance from the point to 16 with std::clamp; for a table of "
    "neighbours that is filled before the region, pass --bind-at-launch";

/// Gives every load in `sweep` one of the kinds in docs/internals/stages.md.
/// What has none is first copied into a temporary grid. Refuses an index that
/// the data may send anywhere.
MaybeObstacle legaliseReads(SweepOp sweep, BufferPool &pool);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_READS_H
