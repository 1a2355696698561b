// The C interface: the one place where an error ends the program.
#include "runtime/Launch.h"

#include <cstdio>
#include <mutex>

using namespace llvm;
using namespace stencil::runtime;

struct stencil_launch : Launch {
  using Launch::Launch;
  /// Whether the device has run, and the original code is to be compared.
  bool isChecking = false;
};

static void orStop(const stencil_kernel &kernel, Error error) {
  if (!error)
    return;
  // Only one thread may call exit. It may launch again from an exit handler.
  static auto *stopping = new std::recursive_mutex;
  stopping->lock();
  std::fprintf(stderr, "%s: error: kernel '%s': %s\n", kernel.location,
               kernel.name, toString(std::move(error)).c_str());
  std::exit(1);
}

template <typename Value>
static Value orStop(const stencil_kernel &kernel, Expected<Value> value) {
  orStop(kernel, value.takeError());
  return std::move(*value);
}

stencil_launch *stencil_begin(const stencil_kernel *kernel) {
  if (kernel->format > STENCIL_RUNTIME_FORMAT)
    orStop(*kernel, newerFormat("it", kernel->format));
  Environment environment = orStop(*kernel, Environment::read());
  if (environment.device == "host")
    return nullptr;
  return new stencil_launch(*kernel, std::move(environment));
}

void stencil_expect(stencil_launch *launch, const char *name, long long value,
                    long long expected) {
  if (value != expected)
    orStop(launch->embedded,
           failure("'{0}' is {1}, but the kernel was translated for {2}; bind "
                   "the new value, or use --bind-at-launch",
                   name, value, expected));
}

void *stencil_make_table(stencil_launch *launch, const void *original,
                         long long rows) {
  return launch->tables.make(original, rows);
}

void stencil_set_row(stencil_launch *launch, void *table, long long row,
                     const void *address, long long bytes) {
  launch->tables.setRow(table, row, address, bytes);
}

void stencil_pass_array(stencil_launch *launch, const char *name, void *address,
                        long long count, int table_levels,
                        long long record_bytes, long long run) {
  launch->arguments.emplace_back(Buffer{name, static_cast<char *>(address),
                                        count, table_levels, record_bytes,
                                        run});
}

void stencil_pass_integer(stencil_launch *launch, long long value) {
  launch->arguments.emplace_back(int64_t(value));
}

void stencil_pass_real(stencil_launch *launch, double value) {
  launch->arguments.emplace_back(value);
}

void stencil_pass_size(stencil_launch *launch, const char *name,
                       long long value) {
  launch->sizes.emplace_back(name, value);
  stencil_pass_integer(launch, value);
}

void stencil_note_variable(stencil_launch *launch, const char *name,
                           const void *address, long long bytes, int written) {
  launch->variables.push_back({name, address, bytes, written != 0});
}

int stencil_run(stencil_launch *launch) {
  orStop(launch->embedded, launch->run());
  launch->isChecking = launch->environment.check;
  if (!launch->isChecking)
    launch->commit();
  return !launch->isChecking;
}

long long stencil_integer_result(stencil_launch *launch, int result) {
  return static_cast<long long>(stencil_real_result(launch, result));
}

double stencil_real_result(stencil_launch *launch, int result) {
  return orStop(launch->embedded, launch->numberResult(result));
}

void *stencil_buffer_result(stencil_launch *launch, int result) {
  return orStop(launch->embedded, launch->bufferResult(result));
}

void stencil_watch_result(stencil_launch *launch, int result,
                          const volatile void *address, stencil_reader *read) {
  launch->original.results[result] = Watch{address, read};
}

void stencil_watch_array(stencil_launch *launch, const void *elements,
                         const volatile void *container, stencil_reader *read) {
  launch->original.arrays[elements] = {container, read};
}

void stencil_expect_pointer(stencil_launch *launch, int result,
                            const void *pointer) {
  launch->devicePointers[result] = launch->tables.originalOf(pointer);
}

void stencil_saw_number(stencil_launch *launch, int result, double value) {
  if (launch)
    launch->original.results[result] = value;
}

void stencil_saw_pointer(stencil_launch *launch, int result,
                         const void *pointer) {
  if (launch)
    launch->original.results[result] = pointer;
}

void stencil_end(stencil_launch **launch) {
  std::unique_ptr<stencil_launch> ended(std::exchange(*launch, nullptr));
  if (ended && ended->isChecking)
    orStop(ended->embedded, ended->compare());
}
