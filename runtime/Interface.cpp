// The C interface: the one place where an error ends the program.
#include "runtime/BoundEntries.h"
#include "runtime/CallerState.h"
#include "runtime/Launch.h"

#include "llvm/Support/SaveAndRestore.h"

#include <cerrno>
#include <csetjmp>
#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <set>
#include <unistd.h>

using namespace llvm;
using namespace stencil::runtime;

struct __stencil_launch : Launch {
  using Launch::Launch;
  /// Whether the device has run, and the original code is to be compared.
  bool isChecking = false;
  /// The caller converts arguments and results, and one may never have been
  /// set.
  std::optional<HeldTraps> traps{std::in_place};
  /// The enclosing launch, if this one began in its host statement or its
  /// original code.
  __stencil_launch *outer = nullptr;
  int exceptions = std::uncaught_exceptions();
  pid_t process = getpid();
  std::vector<BoundEntries> lists;
  /// The tables that the statement touches whole, and whether it may write.
  std::set<std::pair<const void *, bool>> wholeTables;
};

/// The launch that this thread began last, and has not ended.
static thread_local __stencil_launch *innermost = nullptr;

namespace {
/// For a thread whose failed launches must not end the program.
struct Catcher {
  bool isSet = false;
  std::jmp_buf place;
  std::string failure, taken;
};
} // namespace
static thread_local Catcher catcher;

static std::string messageOf(const __stencil_kernel &kernel, Error error) {
  return formatv("{0}: error: kernel '{1}': {2}", kernel.__location,
                 kernel.__name, toString(std::move(error)));
}

static void printError(const __stencil_kernel &kernel, Error error) {
  std::fprintf(stderr, "%s\n", messageOf(kernel, std::move(error)).c_str());
}

/// The jump passes over the clean-up of the launches, so that comes first.
[[noreturn]] static void jumpToCatcher() {
  while (innermost) {
    if (std::string done = innermost->describeProgress(); !done.empty())
      catcher.failure += "\n" + done;
    delete std::exchange(innermost, innermost->outer);
  }
  std::longjmp(catcher.place, 1);
}

static void orStop(const __stencil_kernel &kernel, Error error) {
  if (!error)
    return;
  if (std::exchange(catcher.isSet, false)) {
    catcher.failure = messageOf(kernel, std::move(error));
    jumpToCatcher();
  }
  // Only one thread may call exit. It may launch again from an exit handler.
  static auto *stopping = new std::recursive_mutex;
  stopping->lock();
  printError(kernel, std::move(error));
  for (; innermost; innermost = innermost->outer) {
    if (std::string done = innermost->describeProgress(); !done.empty())
      std::fprintf(stderr, "%s: note: %s\n", innermost->embedded.__location,
                   done.c_str());
    innermost->release();
  }
  std::exit(1);
}

template <typename Value>
static Value orStop(const __stencil_kernel &kernel, Expected<Value> value) {
  orStop(kernel, value.takeError());
  return std::move(*value);
}

template <typename Work> static auto withDefaults(Work work) {
  DefaultSettings settings;
  return work();
}

__stencil_launch *__stencil_begin(const __stencil_kernel *kernel) {
  if (int format = int(kernel->__format); format > kNewestSourceFormat)
    orStop(*kernel, newerFormat("it", format, kNewestSourceFormat));
  Environment environment = orStop(*kernel, withDefaults(Environment::read));
  if (environment.device.name == "host")
    return nullptr;
  auto *launch = new __stencil_launch(*kernel, std::move(environment));
  launch->outer = std::exchange(innermost, launch);
  return launch;
}

void __stencil_expect(__stencil_launch *launch, const char *name,
                      long long value, long long expected) {
  if (value != expected)
    orStop(launch->embedded,
           failure("'{0}' is {1}, but the kernel was translated for {2}; bind "
                   "the new value, or use --bind-at-launch",
                   name, value, expected));
}

void __stencil_require(__stencil_launch *launch, int holds,
                       const char *problem) {
  if (!holds)
    orStop(launch->embedded, createStringError(Twine(problem)));
}

int __stencil_rounds_to_nearest() { return std::fegetround() == FE_TONEAREST; }

void __stencil_require_small_chars(__stencil_launch *launch, int isSigned) {
  launch->doubtfulChar =
      HostType{isSigned ? HostType::Signed : HostType::Unsigned, 1};
}

void *__stencil_make_table(__stencil_launch *launch, const void *original,
                           long long rows) {
  return launch->tables.make(original, rows);
}

void __stencil_set_row(__stencil_launch *launch, void *table, long long row,
                       const void *address, long long bytes) {
  launch->tables.setRow(table, row, address, bytes);
}

void __stencil_pass_array(__stencil_launch *launch, const char *name,
                          void *address, long long count, int table_levels,
                          long long record_bytes, long long run) {
  launch->arguments.emplace_back(Buffer{name, static_cast<char *>(address),
                                        count, table_levels, record_bytes,
                                        run});
}

void __stencil_pass_integer(__stencil_launch *launch, long long value) {
  launch->arguments.emplace_back(int64_t(value));
}

void __stencil_pass_real(__stencil_launch *launch, double value) {
  launch->arguments.emplace_back(value);
}

void __stencil_pass_size(__stencil_launch *launch, const char *name,
                         long long value) {
  launch->sizes.emplace_back(name, std::to_string(value));
  __stencil_pass_integer(launch, value);
}

void __stencil_pass_entries(__stencil_launch *launch, const char *name,
                            const void *address, long long count,
                            long long record_bytes, long long run, int bytes,
                            long long first, long long step, long long trips) {
  std::vector<const char *> addresses;
  for (long long trip = 0; trip < trips; ++trip) {
    long long at = first + trip * step;
    // A null or short list is no error: its loop may belong to a mode that is
    // turned off.
    if (!address || (count >= 0 && (at < 0 || at >= count)))
      return;
    addresses.push_back(static_cast<const char *>(address) +
                        (record_bytes
                             ? at / run * record_bytes + at % run * bytes
                             : at * bytes));
  }
  // Entries with no name are only watched, since they are bound some other way.
  if (!*name) {
    launch->lists.emplace_back(std::move(addresses), bytes);
    return;
  }
  for (const char *entry : addresses)
    launch->variables.push_back({"a list of blocks", entry, bytes});
  launch->sizes.emplace_back(
      name, launch->lists.emplace_back(std::move(addresses), bytes).text());
}

void __stencil_note_variable(__stencil_launch *launch, const char *name,
                             const void *address, long long bytes,
                             int written) {
  // A null address means a variable behind a null pointer, which the region
  // never reaches.
  if (address)
    launch->variables.push_back({name, address, bytes, written != 0});
}

namespace {
/// `exit` destroys a thread's objects first, so this writes the arrays back
/// before any handler or static destructor of the user's can look at them.
struct ExitWatch {
  ~ExitWatch() {
    for (__stencil_launch *each = innermost; each; each = each->outer) {
      // After a fork, the SDK's session still belongs to the parent.
      if (!each->isAtStatement() || each->process != getpid())
        continue;
      if (Error error = withDefaults([&] { return each->abandon(); }))
        printError(each->embedded, std::move(error));
      each->release();
    }
  }
};
} // namespace

int __stencil_next(__stencil_launch *launch) {
  static thread_local ExitWatch watch;
  launch->wholeTables.clear();
  if (!all_of(launch->lists, std::mem_fn(&BoundEntries::isUnchanged)))
    orStop(launch->embedded,
           failure("a host statement has changed a list of blocks, or another "
                   "table, that the kernel was made for; change it outside the "
                   "region"));
  const HostStatement *statement =
      orStop(launch->embedded, withDefaults([&] { return launch->next(); }));
  // A statement runs with the user's traps, and may change them.
  launch->traps.reset();
  if (statement)
    return int(statement->number);
  launch->traps.emplace();
  return -1;
}

double __stencil_real_value(__stencil_launch *launch, int value) {
  HeldTraps quiet;
  return numberOf(orStop(launch->embedded, launch->value(value)));
}

long long __stencil_integer_value(__stencil_launch *launch, int value) {
  return static_cast<long long>(__stencil_real_value(launch, value));
}

void *__stencil_buffer_value(__stencil_launch *launch, int value) {
  return orStop(launch->embedded, launch->bufferValue(value));
}

static void give(__stencil_launch *launch, int reply, Reply value) {
  orStop(launch->embedded,
         withDefaults([&] { return launch->give(reply, value); }));
}

void __stencil_give_integer(__stencil_launch *launch, int reply,
                            long long value) {
  give(launch, reply, int64_t(value));
}

void __stencil_give_real(__stencil_launch *launch, int reply, double value) {
  give(launch, reply, value);
}

static void touch(__stencil_launch *launch, Touch::Kind kind,
                  const volatile void *address, long long bytes,
                  long long count, long long stride) {
  auto add = [&] {
    return launch->touch(
        {kind, static_cast<const char *>(const_cast<const void *>(address)),
         bytes, count, stride});
  };
  // This may be called for each element, so reset the floating-point settings
  // only when STENCIL_CHECK records a write. Nothing else converts numbers.
  SaveAndRestore saved(errno);
  orStop(launch->embedded, launch->isChecking && kind != Touch::Reads
                               ? withDefaults(add)
                               : add());
}

void __stencil_touch(__stencil_launch *launch, const volatile void *address,
                     long long bytes, long long count, long long stride,
                     int written) {
  touch(launch, written ? Touch::MayWrite : Touch::Reads, address, bytes, count,
        stride);
}

void __stencil_touch_row(__stencil_launch *launch, const void *table,
                         long long offset, long long bytes, long long count,
                         long long stride, int written, int levels, ...) {
  SmallVector<int64_t> index(levels);
  std::va_list rest;
  va_start(rest, levels);
  for (int64_t &at : index)
    at = va_arg(rest, long long);
  va_end(rest);
  // If the kernel does not hold the row, the bytes may still run on into a row
  // that it does hold. So touch the whole table, once.
  if (const char *row = launch->rowOf(table, index))
    __stencil_touch(launch, row + offset, bytes, count, stride, written);
  else if (launch->wholeTables.emplace(table, written).second)
    __stencil_touch(launch, table, -1, 1, 0, written);
}

void __stencil_wrote(__stencil_launch *launch, const volatile void *address,
                     long long bytes, long long count, long long stride) {
  touch(launch, Touch::HasWritten, address, bytes, count, stride);
}

void __stencil_touch_all(__stencil_launch *launch) {
  orStop(launch->embedded, withDefaults([&] { return launch->touchAll(); }));
}

void __stencil_fetch(__stencil_launch *launch) {
  orStop(launch->embedded, withDefaults([&] { return launch->fetch(); }));
}

void __stencil_write_back(__stencil_launch *launch) {
  orStop(launch->embedded, withDefaults([&] { return launch->writeBack(); }));
}

__stencil_launch *__stencil_record(const __stencil_kernel *kernel,
                                   int statement) {
  SaveAndRestore saved(errno);
  for (__stencil_launch *each = innermost; each; each = each->outer)
    if (each->isChecking && (!kernel || kernel == &each->embedded))
      return each->record(statement) ? each : nullptr;
  return nullptr;
}

int __stencil_run(__stencil_launch *launch) {
  orStop(launch->embedded, withDefaults([&] {
           if (Error error = launch->run())
             return error;
           if (!launch->environment.check)
             launch->commit();
           return Error(Error::success());
         }));
  launch->isChecking = launch->environment.check;
  if (launch->isChecking)
    launch->traps.reset();
  return !launch->isChecking;
}

long long __stencil_integer_result(__stencil_launch *launch, int result) {
  return static_cast<long long>(__stencil_real_result(launch, result));
}

double __stencil_real_result(__stencil_launch *launch, int result) {
  return orStop(launch->embedded,
                withDefaults([&] { return launch->numberResult(result); }));
}

void *__stencil_buffer_result(__stencil_launch *launch, int result) {
  return orStop(launch->embedded, launch->bufferResult(result));
}

int __stencil_differ(double left, double right) {
  return bit_cast<uint64_t>(left) != bit_cast<uint64_t>(right);
}

void __stencil_watch_result(__stencil_launch *launch, int result,
                            const volatile void *address,
                            __stencil_reader *read) {
  if (address)
    launch->original.results[result] = Watch{address, read};
}

void __stencil_watch_array(__stencil_launch *launch, const void *elements,
                           const volatile void *container,
                           __stencil_reader *read) {
  launch->original.arrays[elements] = {container, read};
}

void __stencil_expect_pointer(__stencil_launch *launch, int result,
                              const void *pointer) {
  launch->devicePointers[result] = launch->tables.originalOf(pointer);
}

void __stencil_saw_number(__stencil_launch *launch, int result, double value) {
  if (launch)
    launch->original.results[result] = value;
}

void __stencil_saw_pointer(__stencil_launch *launch, int result,
                           const void *pointer) {
  if (launch)
    launch->original.results[result] = pointer;
}

void __stencil_end(__stencil_launch **launch) {
  std::unique_ptr<__stencil_launch> ended(std::exchange(*launch, nullptr));
  if (!ended)
    return;
  if (ended->isAtStatement())
    orStop(ended->embedded, withDefaults([&] { return ended->abandon(); }));
  // If an exception cut the original code short, there is nothing to compare.
  else if (ended->isChecking && std::uncaught_exceptions() == ended->exceptions)
    orStop(ended->embedded, withDefaults([&] { return ended->compare(); }));
  for (__stencil_launch **link = &innermost; *link; link = &(*link)->outer)
    if (*link == ended.get()) {
      *link = ended->outer;
      break;
    }
}

// For tools/devito, whose header declares what its operators call.
extern "C" {
std::jmp_buf *__stencil_catch_failure() {
  catcher.isSet = true;
  return &catcher.place;
}

int __stencil_has_failed() { return !catcher.failure.empty(); }

/// Ends the catching. Null if no launch has failed.
const char *__stencil_take_failure() {
  catcher.isSet = false;
  catcher.taken = std::exchange(catcher.failure, "");
  return catcher.taken.empty() ? nullptr : catcher.taken.c_str();
}
}

// The names in stencil_runtime.h, whose structs are laid out as these are.
#define RELEASED(name)                                                         \
  extern "C" [[gnu::alias(                                                     \
      "__stencil_" #name)]] decltype(__stencil_##name) stencil_##name
RELEASED(begin);
RELEASED(expect);
RELEASED(make_table);
RELEASED(set_row);
RELEASED(pass_array);
RELEASED(pass_integer);
RELEASED(pass_real);
RELEASED(pass_size);
RELEASED(note_variable);
RELEASED(run);
RELEASED(integer_result);
RELEASED(real_result);
RELEASED(buffer_result);
RELEASED(watch_result);
RELEASED(watch_array);
RELEASED(expect_pointer);
RELEASED(saw_number);
RELEASED(saw_pointer);
RELEASED(end);
