/* What a host source from release 1 calls; later ones use __stencil_launch.h.
   A launch is stencil_begin, the checks, the arguments in order, stencil_run,
   the results and stencil_end.

   No call returns an error: a launch that fails prints why and ends the program
   with status 1, having changed none of its data. Launches may come from any
   thread. This header includes no other, so it may precede feature macros.

   Host sources are stored and compiled again, so every function and macro here
   keeps its meaning. */
#ifndef STENCIL_RUNTIME_H
#define STENCIL_RUNTIME_H

/* The newest stencil_kernel::format that this library reads. */
#define STENCIL_RUNTIME_FORMAT 1

#ifdef __cplusplus
extern "C" {
#endif

struct stencil_file {
  const char *name;
  const char *text;
};

struct stencil_kernel {
  int format;
  const char *name;
  /* "file:line", for messages. */
  const char *location;
  /* A kernel's folder; or, to be bound at the launch, "imported.mlir" and the
     translator's "options", one on each line. */
  const struct stencil_file *files;
  int file_count;
};

struct stencil_launch;

/* Null on the `host` device, where the caller runs the original code. */
struct stencil_launch *stencil_begin(const struct stencil_kernel *kernel);

/* Fails unless a value is the one that the kernel was translated for. */
void stencil_expect(struct stencil_launch *launch, const char *name,
                    long long value, long long expected);

/* A table of `rows` row pointers that stands for the containers at `original`.
   It lasts as long as the launch. */
void *stencil_make_table(struct stencil_launch *launch, const void *original,
                         long long rows);
/* Points a row at a table, or at `bytes` of data; -1 if that is not known. */
void stencil_set_row(struct stencil_launch *launch, void *table, long long row,
                     const void *address, long long bytes);

/* `count` elements exist from `address` on, or -1 if that is not known. With
   `table_levels` of row pointers, it counts the first level. If `record_bytes`
   is not 0, each `run` of elements starts that far after the one before. */
void stencil_pass_array(struct stencil_launch *launch, const char *name,
                        void *address, long long count, int table_levels,
                        long long record_bytes, long long run);
void stencil_pass_integer(struct stencil_launch *launch, long long value);
void stencil_pass_real(struct stencil_launch *launch, double value);
/* An integer for which the kernel is specialised now. */
void stencil_pass_size(struct stencil_launch *launch, const char *name,
                       long long value);

/* A variable that must overlap no array and no other such variable, unless
   neither is written. */
void stencil_note_variable(struct stencil_launch *launch, const char *name,
                           const void *address, long long bytes, int written);

/* Runs the kernel, updates the arrays and gives 1. Under STENCIL_CHECK it
   changes nothing and gives 0: the caller then runs the original code. */
int stencil_run(struct stencil_launch *launch);

long long stencil_integer_result(struct stencil_launch *launch, int result);
double stencil_real_result(struct stencil_launch *launch, int result);
/* The address of the array argument on which a pointer ends. */
void *stencil_buffer_result(struct stencil_launch *launch, int result);

/* For STENCIL_CHECK. A reader gives the pointer or the length of a container.
 */
typedef long long stencil_reader(const volatile void *container);
/* The original code will leave a result at `address`. `read` may be null. */
void stencil_watch_result(struct stencil_launch *launch, int result,
                          const volatile void *address, stencil_reader *read);
/* The original code may leave a container with a copy of the array argument at
   `elements`, and free that. */
void stencil_watch_array(struct stencil_launch *launch, const void *elements,
                         const volatile void *container, stencil_reader *read);
/* What the device's results make of the pointer that starts at `result`. */
void stencil_expect_pointer(struct stencil_launch *launch, int result,
                            const void *pointer);
/* What the original code left in a result that has no address. These accept a
   null launch. */
void stencil_saw_number(struct stencil_launch *launch, int result,
                        double value);
void stencil_saw_pointer(struct stencil_launch *launch, int result,
                         const void *pointer);

/* Under STENCIL_CHECK, compares the arrays and those results. Then frees the
   launch, which may be null. */
void stencil_end(struct stencil_launch **launch);

#ifdef __cplusplus
}
#define STENCIL_AUTO auto
#define STENCIL_ASSERT static_assert
#else
#define STENCIL_AUTO __auto_type
#define STENCIL_ASSERT _Static_assert
#endif

/* clang-format off */
/* What a function returns is its kernel's first result. */
#define STENCIL_RETURNED(saw, type, ...)                                       \
  __extension__({                                                              \
    STENCIL_QUIET                                                              \
    STENCIL_AUTO stencil_value = (__VA_ARGS__);                                \
    saw(stencil_call, 0, (type)stencil_value);                                 \
    STENCIL_LOUD                                                               \
    stencil_value;                                                             \
  })
#define STENCIL_NUMBER(...)                                                    \
  STENCIL_RETURNED(stencil_saw_number, double, __VA_ARGS__)
#define STENCIL_POINTER(...)                                                   \
  STENCIL_RETURNED(stencil_saw_pointer, const void *, __VA_ARGS__)

#define STENCIL_SPELLING(...) #__VA_ARGS__
#define STENCIL_SAME_MACRO(macro, spelling)                                    \
  STENCIL_ASSERT(__builtin_strcmp(STENCIL_SPELLING(macro), spelling) == 0,     \
                 #macro " was " spelling " when this file was translated: "    \
                 "translate it again, with the flags that compile it")

/* Between these, generated code raises none of the user's warnings. */
#define STENCIL_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define STENCIL_IGNORE(flag) STENCIL_PRAGMA(GCC diagnostic ignored flag)
#define STENCIL_LOUD _Pragma("GCC diagnostic pop")
#ifdef __clang__
#define STENCIL_QUIET                                                          \
  _Pragma("GCC diagnostic push") STENCIL_IGNORE("-Weverything")
#else
#define STENCIL_QUIET                                                          \
  _Pragma("GCC diagnostic push") STENCIL_IGNORE("-Wpragmas")                   \
  STENCIL_IGNORE("-Wpedantic") STENCIL_IGNORE("-Woverlength-strings")          \
  STENCIL_IGNORE("-Wuninitialized") STENCIL_IGNORE("-Wmaybe-uninitialized")    \
  STENCIL_IGNORE("-Wconversion") STENCIL_IGNORE("-Wsign-conversion")           \
  STENCIL_IGNORE("-Wcast-qual") STENCIL_IGNORE("-Wcast-align")                 \
  STENCIL_IGNORE("-Wold-style-cast") STENCIL_IGNORE("-Wuseless-cast")          \
  STENCIL_IGNORE("-Wstrict-aliasing") STENCIL_IGNORE("-Wfloat-equal")          \
  STENCIL_IGNORE("-Wzero-as-null-pointer-constant")                            \
  STENCIL_IGNORE("-Wdeclaration-after-statement")
#endif
/* clang-format on */

#endif /* STENCIL_RUNTIME_H */
