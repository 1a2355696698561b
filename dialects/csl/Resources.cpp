#include "dialects/csl/Resources.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace csl;

namespace {
struct Needs {
  StringLiteral service;
  unsigned colours = 0, inputQueues = 0, outputQueues = 0, tasks = 0;
  /// Whether an operation on its queues may be asynchronous. That takes the
  /// microthread with the queue's number.
  bool runsOnMicrothreads = false;
};
} // namespace

constexpr std::array<Needs, kServices> kNeeds{{
    {"channel", 8, 4, 4, 0, true},
    {"fan", 1, 1, 1},
    {"cross", 2, 1, 1},
    {.service = "resume", .tasks = 2},
}};

// What memcpy leaves free, best first. All of these colours have a switch on
// both chips. None is also a task's id, which the WSE-2 would confuse it with.
constexpr int64_t kColours[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 16, 17};
constexpr int64_t kTasks[] = {10, 11, 14, 15, 18, 19};
constexpr int64_t kQueues[] = {2, 3, 4, 5, 6, 7};
constexpr int64_t kWse2OutputQueues[] = {2, 3, 4, 5, 1};

std::vector<Grant> csl::grantResources(Services used, stencil::Chip chip) {
  bool isWse2 = chip == stencil::Chip::Wse2;
  ArrayRef<int64_t> colours = kColours, tasks = kTasks, inputs = kQueues;
  ArrayRef<int64_t> outputs =
      isWse2 ? ArrayRef(kWse2OutputQueues) : ArrayRef(kQueues);
  std::vector<Grant> grants;
  for (auto [service, needs] : enumerate(kNeeds)) {
    Grant grant{needs.service, used[service]};
    auto take = [&](ArrayRef<int64_t> &free, unsigned count) {
      assert(count <= free.size() && "the services need more than a PE has");
      SmallVector<int64_t> taken(free.take_front(count));
      free = free.drop_front(grant.isUsed ? count : 0);
      return taken;
    };
    grant.colours = take(colours, needs.colours);
    grant.inputQueues = take(inputs, needs.inputQueues);
    grant.tasks = take(tasks, needs.tasks);
    // The WSE-2 is one output queue short, but its queues are not tied to a
    // colour. So the cross borrows the fan's, which is empty whenever the cross
    // needs it: see turn_of in routes.csl.
    grant.outputQueues = isWse2 && service == Cross && used[Fan]
                             ? grants[Fan].outputQueues
                             : take(outputs, needs.outputQueues);
    if (needs.runsOnMicrothreads && used[Tasks])
      grant.microthreads = grant.outputQueues;
    grants.push_back(std::move(grant));
  }
  return grants;
}
