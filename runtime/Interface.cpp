// The C interface: the one place where an error ends the program.
#include "runtime/CallerState.h"
#include "runtime/Launch.h"

#include <cstdio>
#include <mutex>

using namespace llvm;
using namespace stencil::runtime;

struct __stencil_launch : Launch {
  using Launch::Launch;
  /// Whether the device has run, and the original code is to be compared.
  bool isChecking = false;
  /// The caller converts arguments and results, and one may never have been
  /// set.
  std::optional<HeldTraps> traps{std::in_place};
};

static void orStop(const __stencil_kernel &kernel, Error error) {
  if (!error)
    return;
  // Only one thread may call exit. It may launch again from an exit handler.
  static auto *stopping = new std::recursive_mutex;
  stopping->lock();
  std::fprintf(stderr, "%s: error: kernel '%s': %s\n", kernel.__location,
               kernel.__name, toString(std::move(error)).c_str());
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
  return new __stencil_launch(*kernel, std::move(environment));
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
  launch->sizes.emplace_back(name, value);
  __stencil_pass_integer(launch, value);
}

void __stencil_note_variable(__stencil_launch *launch, const char *name,
                             const void *address, long long bytes,
                             int written) {
  // Behind a null pointer lies a variable that the region never reaches.
  if (address)
    launch->variables.push_back({name, address, bytes, written != 0});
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
  if (ended && ended->isChecking)
    orStop(ended->embedded, withDefaults([&] { return ended->compare(); }));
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
