// Leads the skeletons in a host source to the statement that the device has
// reached, and keeps the variables that the two share.
#include "runtime/MessageBuffers.h"

#include <algorithm>
#include <cfenv>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

using stencil::runtime::MessageBuffers;

namespace {

struct alignas(64) Line {
  char bytes[64];
};

struct Place {
  void *address = nullptr;
  /// The storage of a variable that the region itself declares.
  std::vector<Line> own;
  size_t bytes = 0;
  /// For a container, the elements that it began with and those that it has.
  const void *first = nullptr, *held = nullptr;
};

struct Frozen {
  const void *address;
  std::string bytes;
  const char *name;
};

} // namespace

struct __stencil_steering {
  __stencil_launch *launch;
  __stencil_link *link;
  const char *kernel;
  __stencil_steering *outer;
  MessageBuffers messages{launch};
  std::map<int, Place> places{};
  /// What was at each address before the device's values went there.
  std::map<void *, std::string> originals{};
  std::vector<Frozen> frozen{};
  /// The statement that the device has reached, and the host has not finished.
  std::optional<int> statement{};
  /// Whether the host is running it, and how it rounded before.
  bool hasArrived = false;
  int rounding = 0;
  /// The call that is on its way to a skeleton.
  const char *tag = nullptr;

  Place &containerOf(const void *elements, Place &otherwise) {
    for (auto &[id, place] : places)
      if (place.own.empty() && place.bytes && place.held == elements)
        return place;
    return otherwise;
  }

  /// Gives `container` the `elements` that the device has swapped into it. A
  /// standard container stays valid if its bytes are swapped with another's.
  void trade(Place &container, const void *elements) {
    Place &other = containerOf(elements, container);
    if (&other == &container || container.held == elements)
      return;
    auto *bytes = static_cast<char *>(container.address);
    std::swap_ranges(bytes, bytes + container.bytes,
                     static_cast<char *>(other.address));
    std::swap(container.held, other.held);
  }

  bool isRegions(const void *address) const {
    for (const auto &[id, place] : places)
      if (!place.own.empty() && address >= place.address &&
          address < static_cast<char *>(place.address) + place.bytes)
        return true;
    return false;
  }
};

static thread_local __stencil_steering *current = nullptr;

__stencil_steering *__stencil_steer(__stencil_launch *launch,
                                    __stencil_link *link, const char *kernel) {
  return current = new __stencil_steering{launch, link, kernel, current};
}

void __stencil_unsteer(__stencil_steering **steering) {
  if (!*steering)
    return;
  current = (*steering)->outer;
  delete *steering;
}

void __stencil_steered() {
  current->messages.requireNonePending();
  for (auto &[id, place] : current->places)
    if (place.first)
      current->trade(place, place.first);
  for (const auto &[address, bytes] : current->originals)
    if (std::memcmp(address, bytes.data(), bytes.size()) != 0)
      bytes.copy(static_cast<char *>(address), bytes.size());
}

void __stencil_bind(int place, const volatile void *address) {
  current->places[place].address = const_cast<void *>(address);
}

void __stencil_reserve(int id, long long bytes) {
  Place &place = current->places[id];
  place.own.resize(bytes / sizeof(Line) + 1);
  place.address = place.own.data();
  place.bytes = bytes;
}

void __stencil_container(int id, long long bytes,
                         const volatile void *elements) {
  Place &place = current->places[id];
  place.bytes = bytes;
  place.first = place.held = const_cast<const void *>(elements);
}

void *__stencil_place(int place) { return current->places[place].address; }

void *__stencil_offset(void *address, long long bytes) {
  return address ? static_cast<char *>(address) + bytes : nullptr;
}

void *__stencil_blank() {
  static thread_local Line blank[4096 / sizeof(Line)];
  return blank;
}

void *__stencil_or_blank(void *address) {
  return address ? address : __stencil_blank();
}

void __stencil_set(void *address, const void *value, long long bytes) {
  if (!address)
    return;
  if (!current->isRegions(address))
    current->originals.try_emplace(address, static_cast<char *>(address),
                                   bytes);
  if (std::memcmp(address, value, bytes) != 0)
    std::memcpy(address, value, bytes);
}

void __stencil_trade(int place, const void *elements) {
  current->trade(current->places[place], elements);
}

void __stencil_freeze(const void *address, long long bytes, const char *name) {
  if (address)
    current->frozen.push_back(
        {address, std::string(static_cast<const char *>(address), bytes),
         name});
}

void __stencil_locate(int id, void *variable) {
  Place &place = current->places[id];
  std::memcpy(variable, place.own.data(), place.bytes);
  place.address = variable;
}

int __stencil_within(int first, int last) {
  if (!current->statement) {
    current->statement = __stencil_next(current->launch);
    if (*current->statement >= 0)
      current->link(current->launch, __STENCIL_VALUES(*current->statement));
  }
  return first <= *current->statement && *current->statement <= last;
}

/// `_mm_setcsr` changes the rounding mode without <cfenv> knowing.
static int roundingMode() {
#ifdef __SSE__
  constexpr unsigned kRoundingBits = 0x6000;
  return std::fegetround() | int(__builtin_ia32_stmxcsr() & kRoundingBits);
#else
  return std::fegetround();
#endif
}

void __stencil_arrive() {
  current->hasArrived = true;
  current->rounding = roundingMode();
  // A pointer to a variable now means the copy that the statement names.
  current->link(current->launch, __STENCIL_VALUES(*current->statement));
  current->link(current->launch, __STENCIL_BEFORE(*current->statement));
  __stencil_fetch(current->launch);
}

static void releaseVariables() {
  for (auto &[id, place] : current->places)
    if (!place.own.empty())
      place.address = place.own.data();
}

void __stencil_depart() {
  current->hasArrived = false;
  __stencil_require(current->launch, roundingMode() == current->rounding,
                    "a host statement has changed the rounding mode, and the "
                    "device rounds only to the nearest number");
  for (const Frozen &frozen : std::exchange(current->frozen, {}))
    if (std::memcmp(frozen.address, frozen.bytes.data(), frozen.bytes.size()) !=
        0)
      __stencil_require(current->launch, 0,
                        ("a host statement has changed '" +
                         std::string(frozen.name) +
                         "', on which the kernel relies; end the region before "
                         "that statement")
                            .c_str());
  current->link(current->launch, __STENCIL_AFTER(*current->statement));
  current->statement.reset();
  releaseVariables();
}

void __stencil_reach_end() {
  __stencil_within(0, 0);
  __stencil_arrive();
}

void __stencil_close(const int *end) {
  if (current->statement != *end)
    __stencil_write_back(current->launch);
}

void __stencil_call_into(const char *tag) { current->tag = tag; }

int __stencil_enters(const char *tag) {
  if (!current || !current->tag || std::strcmp(current->tag, tag) != 0)
    return 0;
  current->tag = nullptr;
  return 1;
}

void __stencil_lost() {
  __stencil_require(current->launch, 0,
                    "a function that holds a host statement was compiled from "
                    "another text than was translated; translate all of the "
                    "program's files again, and link only their host sources");
}

void __stencil_come_back() {
  if (current->tag)
    __stencil_lost();
}

int __stencil_records(const char *kernel) {
  return current && current->statement == -1 &&
         std::strcmp(current->kernel, kernel) == 0 &&
         __stencil_record(nullptr, -1);
}

void __stencil_show(int place, const volatile void *variable) {
  __stencil_bind(place, variable);
}

void __stencil_recorded(int statement) {
  current->link(current->launch, __STENCIL_RECORD(statement));
  releaseVariables();
}

int __stencil_is_at_statement() { return current && current->hasArrived; }

void *__stencil_make_layout(const char *mask, long long span) {
  return new MessageBuffers::Runs(MessageBuffers::runsIn(mask, span));
}

void __stencil_free_layout(void *layout) {
  delete static_cast<MessageBuffers::Runs *>(layout);
}

void *__stencil_message(const void *address, long long span, const void *layout,
                        long long count, long long stride, int how) {
  return current->messages.add(
      static_cast<char *>(const_cast<void *>(address)),
      layout ? *static_cast<const MessageBuffers::Runs *>(layout)
             : MessageBuffers::Runs{{0, span}},
      count, stride, how);
}

void __stencil_start_request(long long request) {
  current->messages.start(request);
}

void __stencil_await_request(long long request, int isNull) {
  current->messages.await(request, isNull);
}

void __stencil_end_request(int isComplete) {
  current->messages.end(isComplete);
}
