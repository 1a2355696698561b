// The part of a launch that serves host statements: for real, or under
// STENCIL_CHECK from a record of what the original code did.
#include "runtime/Launch.h"
#include "runtime/Windows.h"

using namespace llvm;

namespace stencil::runtime {

/// The level at which a history's window is to start, given the statement that
/// moves it.
static int64_t levelIn(const Dialogue &dialogue,
                       const HostStatement &statement) {
  return statement.values.empty() ? -1 : int32_t(dialogue.valueOf(0));
}

Expected<const HostStatement *> Launch::next() {
  if (environment.check || hasEnded)
    return nullptr;
  if (!dialogue)
    if (Error error = start())
      return error;
  if (statement) {
    lastRun = std::exchange(statement, nullptr);
    ++statementsRun;
    if (Error error = touches->endStatement(*lastRun))
      return error;
    if (dialogue->isDrained())
      if (Error error = touches->endStop())
        return error;
  }
  const HostStatement *reached = nullptr;
  while (true) {
    if (Error error = dialogue->next().moveInto(reached))
      return error;
    if (!reached || !reached->movesWindow())
      break;
    hasMovedWindow = true;
    if (Error error = touches->endStop())
      return error;
    if (Error error =
            WindowMover{arrays, sent, dialogue->hostLink(), range, costs}.move(
                *reached, levelIn(*dialogue, *reached)))
      return error;
  }
  statement = reached;
  hasEnded = !statement;
  return statement;
}

static Error noSuch(StringRef what, int64_t position) {
  return failure("kernel.json gives this host statement no {0} {1}", what,
                 position);
}

Expected<TypedValue> Launch::value(int64_t position) const {
  if (!statement || size_t(position) >= statement->values.size())
    return noSuch("value", position);
  return TypedValue{statement->values[position].type,
                    dialogue->valueOf(position)};
}

Expected<void *> Launch::bufferValue(int64_t position) const {
  Expected<TypedValue> number = value(position);
  if (!number)
    return number.takeError();
  const Buffer *buffer = bufferAt(int64_t(number->bits));
  if (number->type.kind != HostType::Buffer || !buffer)
    return noSuch("pointer", position);
  return buffer->address;
}

const char *Launch::rowOf(const void *table, ArrayRef<int64_t> index) const {
  for (const HostArray &array : arrays)
    if (const char *row = array.start() == table ? array.rowAt(index) : nullptr)
      return row;
  return nullptr;
}

static Error giveTo(Dialogue &dialogue, const HostStatement &statement,
                    int64_t position, Reply number) {
  if (size_t(position) >= statement.replies.size())
    return noSuch("reply", position);
  const Scalar &reply = statement.replies[position];
  const auto *real = std::get_if<double>(&number);
  if ((reply.type.kind == HostType::Float) != (real != nullptr))
    return noSuch("reply of that type at", position);
  return dialogue.give(reply, real ? reply.type.fromDouble(*real)
                                   : std::get<int64_t>(number));
}

Error Launch::give(int64_t position, Reply number) {
  if (recording) {
    recording->replies[position] = number;
    return Error::success();
  }
  return statement ? giveTo(*dialogue, *statement, position, number)
                   : noSuch("reply", position);
}

Error Launch::touch(const Touch &touch) {
  if (statement)
    touches->add(touch);
  if (!recording || touch.kind == Touch::Reads)
    return Error::success();
  Expected<Changes> changes = changesIn(touch, arrays);
  if (!changes)
    return changes.takeError();
  for (auto &[symbol, words] : *changes)
    append_range(recording->changes[symbol], words);
  return Error::success();
}

Error Launch::touchAll() {
  for (const HostStatement &each : kernel->manifest.statements) {
    if (recording ? recording->number >= 0 && each.number != recording->number
                  : &each != statement)
      continue;
    for (auto [list, kind] : {std::pair(&each.reads, Touch::Reads),
                              std::pair(&each.writes, Touch::MayWrite)})
      for (int64_t argument : *list)
        if (Error error = touch({.kind = kind, .argument = argument}))
          return error;
  }
  return Error::success();
}

Error Launch::fetch() {
  return statement ? touches->fetch() : Error::success();
}

Error Launch::writeBack() {
  return statement ? touches->fetchAll() : Error::success();
}

bool Launch::record(int64_t number) {
  if (!isDeferred)
    return false;
  recording = &original.outcomes.emplace_back();
  recording->number = number;
  return true;
}

/// Runs the kernel with what the original code's statements gave.
Expected<LaunchData> Launch::replay(HostLink &link, const LaunchData &data,
                                    LaunchCosts &spent,
                                    uint64_t cycleLimit) const {
  RewoundHistories histories(arrays, data);
  std::vector<HostArray> own = arrays;
  LaunchData known = data;
  for (const HostArray &array : own)
    if (array.isHistory()) {
      known.symbols.erase(array.whole().layout().symbol);
      if (Error error = array.scatter(known))
        return error;
    }
  Dialogue replayed(link, kernel->manifest, spent, cycleLimit);
  replayed.start(known);
  auto outcome = original.outcomes.begin();
  while (true) {
    const HostStatement *reached = nullptr;
    if (Error error = replayed.next().moveInto(reached))
      return error;
    if (!reached)
      break;
    if (reached->movesWindow()) {
      if (Error error = WindowMover{own, known, link, range, spent}.move(
              *reached, levelIn(replayed, *reached)))
        return error;
      continue;
    }
    if (!reached->gives)
      continue;
    if (outcome == original.outcomes.end() ||
        (outcome->number >= 0 && outcome->number != reached->number))
      return failure("STENCIL_CHECK: the device reaches the statement at {0} "
                     "when the original code does not",
                     reached->at);
    for (auto [position, number] : outcome->replies)
      if (Error error = giveTo(replayed, *reached, position, number))
        return error;
    Changes changes = outcome++->changes;
    std::erase_if(changes, [&](const auto &entry) {
      return none_of(arrays, [&](const HostArray &array) {
        return array.layout().symbol == entry.first &&
               is_contained(reached->writes, array.layout().argument);
      });
    });
    if (Error error = sendChanges(changes, known, link, spent))
      return error;
  }

  Expected<LaunchData> results = replayed.finish(known);
  if (!results)
    return results;
  for (const HostArray &array : own)
    if (array.isHistory() && array.layout().written)
      array.gather(known, *results);
  if (Error error = histories.addTo(*results))
    return error;
  return results;
}

std::string Launch::describeProgress() const {
  const HostStatement *last = statement ? statement : lastRun;
  if (!last)
    return hasMovedWindow ? "some levels of a history have already been stored"
                          : "";
  uint64_t count = statementsRun + (statement ? 1 : 0);
  return formatv(
      "the host has already run {0} of the region's statements, the "
      "last at {1}. Their output stands, and so do the elements that "
      "they touched; the rest of the arrays is as before the region",
      count, last->at);
}

} // namespace stencil::runtime
