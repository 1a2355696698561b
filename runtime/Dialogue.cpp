#include "runtime/Dialogue.h"

using namespace llvm;

namespace stencil::runtime {

/// The words ahead of each page of the log.
enum LogHeader : int64_t { kFinished, kLength, kHeaderWords };

static Error garbled() {
  return failure("the device's log is not as kernel.json describes it");
}

/// Runs the kernel to its next stop, and joins the pages of the log.
Error Dialogue::runOn() {
  if (std::exchange(hasRun, true))
    link.resume(std::exchange(hasNewReplies, false) ? ArrayRef(replies)
                                                    : ArrayRef<uint32_t>(),
                costs);
  std::vector<uint32_t> pages;
  if (Error error = link.readLog(1, costs).moveInto(pages))
    return error;
  isFinished = pages[kFinished] != 0;
  costs.stops += !isFinished;
  if (cycleLimit && costs.cycles > cycleLimit)
    return failure("the kernel ran for too long");

  auto [page, elements] = manifest.log;
  int64_t length = pages[kLength];
  int64_t count = std::min(manifest.width * manifest.height,
                           divideCeilSigned(length, page));
  if (count > 1)
    if (Error error = link.readLog(count, costs).moveInto(pages))
      return error;
  log.clear();
  position = 0;
  while (std::ssize(log) < length) {
    auto [pe, inset] = std::div(std::ssize(log), page);
    if (pe >= count)
      return garbled();
    ArrayRef<uint32_t> rest = ArrayRef(pages)
                                  .slice(pe * elements, elements)
                                  .drop_front(kHeaderWords + inset);
    if (rest[0] > manifest.statements.size())
      return garbled();
    size_t words = rest[0] ? manifest.statements[rest[0] - 1].recordWords : 1;
    if (words > rest.size())
      return garbled();
    append_range(log, rest.take_front(words));
  }
  return Error::success();
}

Expected<const HostStatement *> Dialogue::next() {
  if (manifest.log.elements == 0)
    return nullptr;
  while (isDrained() && !isFinished)
    if (Error error = runOn())
      return error;
  if (isDrained() || log[position] == 0)
    return nullptr;
  const HostStatement &statement = manifest.statements[log[position] - 1];
  ArrayRef<uint32_t> record = ArrayRef(log).drop_front(position);
  position += statement.recordWords;
  values.clear();
  for (const Scalar &value : statement.values)
    values.push_back(value.valueIn(value.reply ? ArrayRef(replies) : record));
  return &statement;
}

Error Dialogue::give(const Scalar &reply, uint64_t bytes) {
  hasNewReplies = true;
  if (reply.words == 2) {
    replies[reply.firstWord] = Lo_32(bytes);
    replies[reply.firstWord + 1] = Hi_32(bytes);
    return Error::success();
  }
  std::optional<uint32_t> word = reply.type.toWord(&bytes);
  if (!word)
    return failure("a host statement gave the kernel {0}, which does not fit "
                   "the device's 32 bits",
                   reply.type.toString(&bytes));
  replies[reply.firstWord] = *word;
  return Error::success();
}

} // namespace stencil::runtime
