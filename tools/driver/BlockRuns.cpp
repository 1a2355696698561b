#include "tools/driver/BlockRuns.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace stencil {

static BlockEntry differenceOf(BlockEntry entry, const BlockEntry &base) {
  for (auto [value, from] : llvm::zip(entry, base))
    value -= from;
  return entry;
}

std::vector<BlockRun>
findBlockRuns(const std::vector<BlockEntry> &entries,
              const std::vector<bool> &mayVary,
              llvm::function_ref<bool(const BlockEntry &, int64_t)> isLength) {
  // Whether `next` starts where `run` ends, along the axis that `corner` marks.
  // The other members may then change only as a length or an end does.
  auto follows = [&](const BlockRun &run, const BlockRun &next, size_t corner) {
    BlockEntry step = differenceOf(next.first, run.first);
    return step[corner] > 0 && run.axes == next.axes &&
           isLength(run.first, step[corner]) &&
           llvm::all_of(llvm::seq(step.size()), [&](size_t member) {
             return step[member] == 0 ||
                    (mayVary[member] && step[member] > -step[corner]);
           });
  };

  std::vector<BlockRun> runs;
  runs.reserve(entries.size());
  for (const BlockEntry &entry : entries)
    runs.push_back({entry});
  for (size_t before = 0; before != runs.size();) {
    before = runs.size();
    std::vector<BlockRun> joined;
    for (size_t first = 0, longest = 0; first < before; first += longest) {
      longest = 1;
      for (size_t corner : llvm::seq(mayVary.size())) {
        size_t end = first + 1;
        while (end < before && follows(runs[end - 1], runs[end], corner))
          ++end;
        longest = std::max(longest, end - first);
      }
      BlockRun &run = joined.emplace_back(runs[first]);
      if (longest == 1)
        continue;
      BlockRun::Axis &axis = run.axes.emplace_back();
      for (size_t trip : llvm::seq(longest))
        axis.push_back(differenceOf(runs[first + trip].first, run.first));
    }
    runs = std::move(joined);
  }
  return runs;
}

} // namespace stencil
