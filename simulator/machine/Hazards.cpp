// Accesses out of bounds, operands that overlap, and races with microthreads.
#include "simulator/machine/Machine.h"

using namespace cslsim;

void Machine::checkBounds(Pe &pe, const Walk &walk, const char *what,
                          Location at) {
  if (walk.object == 0 || walk.object >= pe.tile->objects.size())
    fault(pe, at, Twine(what) + " goes through a pointer to no variable");
  const MemoryObject &object = pe.tile->objects[walk.object];
  auto [low, high] = walk.bounds();
  if (low < 0 || high > object.size)
    fault(pe, at,
          formatv("{0} is out of bounds: it reaches the bytes {1} to {2} of "
                  "'{3}', which has {4}",
                  what, low, high - 1, object.name, object.size));
}

void Machine::checkOverlap(Pe &pe, const RunningOperation &transfer) {
  const Walk &written = transfer.streams[0].walk;
  const MemoryObject &object = pe.tile->objects[written.object];
  if (object.isConstant)
    fault(pe, transfer.at, "this writes to the constant '" + object.name + "'");
  for (const Stream &source : llvm::drop_begin(transfer.streams))
    if (transfer.remaining > 1 && source.kind == Stream::Memory &&
        source.walk.object == written.object && source.walk != written &&
        overlaps(source.walk, written))
      fault(pe, transfer.at,
            "the destination partly overlaps a source in '" + object.name +
                "', so the result depends on the SIMD width");
}

void Machine::checkRace(Pe &pe, const Walk &walk, bool isWrite, Location at) {
  if (!(pe.claimedObjects >> (walk.object % 64) & 1))
    return;
  for (const Claim &claim : pe.claims) {
    if (claim.walk.object != walk.object || (!isWrite && !claim.isWrite))
      continue;
    if (walk.extents[0] == 1 ? claim.walk.touches(walk.start, walk.elementBytes)
                             : overlaps(claim.walk, walk))
      warn(pe, at, "data-race", [&] {
        return formatv("this {0} '{1}' while the operation at {2} may still be "
                       "{3} it",
                       isWrite ? "writes" : "reads",
                       pe.tile->objects[walk.object].name, claim.at.str(),
                       claim.isWrite ? "writing" : "reading")
            .str();
      });
  }
}

void Machine::claim(Pe &pe, const RunningOperation &transfer) {
  for (auto [index, stream] : llvm::enumerate(transfer.streams)) {
    if (stream.kind != Stream::Memory || !stream.next)
      continue;
    pe.claims.push_back(
        {stream.walk, transfer.at, index == 0, transfer.manner.microthread});
    pe.claimedObjects |= uint64_t{1} << (stream.walk.object % 64);
  }
}

template <typename IsOver> static void dropClaims(Pe &pe, IsOver isOver) {
  llvm::erase_if(pe.claims, isOver);
  pe.claimedObjects = 0;
  for (const Claim &claim : pe.claims)
    pe.claimedObjects |= uint64_t{1} << (claim.walk.object % 64);
}

void Machine::releaseClaims(Pe &pe, const RunningOperation &transfer,
                            Notice notice) {
  // A task that never starts must not let claims pile up.
  constexpr size_t claimLimit = 64;
  bool isAwaited = notice.kind != Signal::None &&
                   pe.tile->tasks[notice.task].kind == Task::Local &&
                   pe.claims.size() < claimLimit;
  auto isOwn = [&](const Claim &claim) {
    return claim.microthread == transfer.manner.microthread;
  };
  if (!isAwaited) {
    dropClaims(pe, isOwn);
    return;
  }
  for (Claim &claim : llvm::make_filter_range(pe.claims, isOwn)) {
    claim.microthread.reset();
    claim.awaitedTask = notice.task;
  }
}

void Machine::releaseClaims(Pe &pe, uint8_t startedTask) {
  dropClaims(
      pe, [&](const Claim &claim) { return claim.awaitedTask == startedTask; });
}
