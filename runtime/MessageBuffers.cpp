#include "runtime/MessageBuffers.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace stencil::runtime {

MessageBuffers::Runs MessageBuffers::runsIn(const char *mask, long long bytes) {
  Runs runs;
  const char *end = mask + bytes;
  for (const char *next = mask; (next = std::find(next, end, 1)) != end;) {
    const char *first = std::exchange(next, std::find(next, end, 0));
    runs.emplace_back(first - mask, next - first);
  }
  return runs;
}

void *MessageBuffers::add(char *address, Runs runs, long long count,
                          long long stride, int how) {
  if (runs.empty())
    return address;
  if (runs.size() == 1 && runs[0].second == stride)
    runs[0].second *= std::exchange(count, 1);
  // Fetch a receive buffer too: the message may be shorter, and the rest of the
  // buffer must keep the device's values.
  for (auto [offset, bytes] : runs)
    __stencil_touch(launch, address + offset, bytes, count, stride,
                    how == __stencil_receives);
  __stencil_fetch(launch);
  if (how != __stencil_receives_later)
    return address;

  long long last = (count - 1) * stride;
  auto *memory = static_cast<char *>(
      std::calloc(std::abs(last) + runs.back().first + runs.back().second, 1));
  __stencil_require(launch, memory != nullptr, "no memory for a message");
  char *arrival = memory - std::min(last, 0LL);
  for (long long item = 0; item < count; ++item)
    for (auto [offset, bytes] : runs)
      std::memcpy(arrival + item * stride + offset,
                  address + item * stride + offset, bytes);
  posted.emplace(Receipt{
      address, std::move(runs), count, stride, {memory, std::free}, arrival});
  return arrival;
}

void MessageBuffers::start(long long request) {
  pending.emplace(request, std::exchange(posted, std::nullopt));
}

void MessageBuffers::await(long long request, bool isNull) {
  __stencil_require(launch, isNull || pending.contains(request),
                    "an MPI request that began before the region is completed "
                    "in it; start it inside the region, or complete it before");
  awaited.push_back(isNull ? std::nullopt : std::optional(request));
}

void MessageBuffers::end(bool isComplete) {
  std::optional<long long> request = awaited.front();
  awaited.pop_front();
  auto found = request ? pending.find(*request) : pending.end();
  if (!isComplete || found == pending.end())
    return;
  if (const std::optional<Receipt> &receipt = found->second)
    for (auto [offset, bytes] : receipt->runs) {
      for (long long item = 0; item < receipt->count; ++item)
        std::memcpy(receipt->address + item * receipt->stride + offset,
                    receipt->arrival + item * receipt->stride + offset, bytes);
      __stencil_wrote(launch, receipt->address + offset, bytes, receipt->count,
                      receipt->stride);
    }
  pending.erase(found);
}

void MessageBuffers::requireNonePending() const {
  __stencil_require(
      launch,
      std::ranges::none_of(
          pending, [](const auto &entry) { return entry.second.has_value(); }),
      "the region has ended before one of its MPI receives; wait for it inside "
      "the region");
}

} // namespace stencil::runtime
