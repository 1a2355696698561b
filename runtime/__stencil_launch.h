/* What a translated host source calls. A launch is __stencil_begin, the checks,
   the arguments in order, __stencil_run, the results and __stencil_end.

   No call returns an error: a launch that fails prints why and ends the program
   with status 1. Only host statements can have changed its data by then.
   Launches may come from any thread. This header includes no other, so it may
   precede feature macros.

   Every name here is reserved, those of parameters and members too, so none can
   meet a name or a macro of the user's. Host sources are stored and compiled
   again, so later releases only add to this file. */
#ifndef __STENCIL_LAUNCH_H
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Weverything"
#endif
#define __STENCIL_LAUNCH_H

#ifdef __cplusplus
extern "C" {
#endif

/* double, even under -Ddouble=float. */
typedef __typeof__(__builtin_huge_val()) __stencil_real;

struct __stencil_file {
  const char *__name;
  const char *__text;
};

struct __stencil_kernel {
  /* Only its low half counts. It is long so that there is no padding for
     -fpack-struct to remove. */
  long __format;
  const char *__name;
  /* "file:line", for messages. */
  const char *__location;
  /* A kernel's folder; or, to be bound at the launch, "imported.mlir" and the
     translator's "options", one on each line. */
  const struct __stencil_file *__files;
  int __file_count;
};

struct __stencil_launch;

/* Null on the `host` device, where the caller runs the original code. */
struct __stencil_launch *__stencil_begin(const struct __stencil_kernel *);

/* Fails unless a value is the one that the kernel was translated for. */
void __stencil_expect(struct __stencil_launch *, const char *__name,
                      long long __value, long long __expected);

/* Fails with `__problem` unless the condition holds. */
void __stencil_require(struct __stencil_launch *, int __holds,
                       const char *__problem);
int __stencil_rounds_to_nearest(void);
/* The kernel took `char` to be signed, or not, and this compile differs. So the
   launch fails unless every argument of that type is from 0 to 127. */
void __stencil_require_small_chars(struct __stencil_launch *, int __was_signed);
#ifdef _OPENMP
int __stencil_team_size(void) __asm__("omp_get_num_threads");
#else
#define __stencil_team_size() 1
#endif

/* A team of threads that launches a kernel once. One makes it, and all join.
   While the others then wait, one leads, launches and dismisses. */
struct __stencil_team;
/* A variable that may be a thread's own. A list of them ends with no name. */
struct __stencil_own {
  const char *__name;
  void *__address;
  long long __bytes;
  int __is_input, __is_output;
};
struct __stencil_team *__stencil_make_team(const struct __stencil_kernel *);
void __stencil_join(struct __stencil_team *, const struct __stencil_own *);
/* Fails unless all threads have the same inputs. */
void __stencil_lead(struct __stencil_team *, const struct __stencil_own *);
/* Gives the others the leader's outputs, and frees the team. */
void __stencil_dismiss(struct __stencil_team *);

/* A table of row pointers that stands for the containers at `__original`. It
   lasts as long as the launch. */
void *__stencil_make_table(struct __stencil_launch *, const void *__original,
                           long long __rows);
/* Points a row at a table, or at `__bytes` of data; -1 if that is not known. */
void __stencil_set_row(struct __stencil_launch *, void *__table,
                       long long __row, const void *__address,
                       long long __bytes);

/* `__count` elements exist from `__address` on, or -1 if that is not known.
   With `__table_levels` of row pointers, it counts the first level. If
   `__record_bytes` is not 0, each `__run` of elements starts that far after the
   one before. */
void __stencil_pass_array(struct __stencil_launch *, const char *__name,
                          void *__address, long long __count,
                          int __table_levels, long long __record_bytes,
                          long long __run);
void __stencil_pass_integer(struct __stencil_launch *, long long __value);
void __stencil_pass_real(struct __stencil_launch *, __stencil_real __value);
/* An integer for which the kernel is specialised now. */
void __stencil_pass_size(struct __stencil_launch *, const char *__name,
                         long long __value);

/* Integers of `__bytes` each for which the kernel is specialised now: `__trips`
   elements of an array, from `__first` in steps of `__step`. The array is
   described as for __stencil_pass_array, and this passes no argument. */
void __stencil_pass_entries(struct __stencil_launch *, const char *__name,
                            const void *__address, long long __count,
                            long long __record_bytes, long long __run,
                            int __bytes, long long __first, long long __step,
                            long long __trips);
/* Whether some entry, from `__first` up to `__end`, of a list of structs has
   this value in the integer that is at `__member` in entry 0. */
int __stencil_entries_hold(const void *__member, long long __stride,
                           int __bytes, long long __first, long long __end,
                           long long __value);

/* One fact about the `int`s of a table, from `__first` up to `__end`. Facts 0
   and 1 bound how far an entry is from its own position; the first is the
   greater if they are far. If the two are equal, four entries at each end are
   exempt, and are facts 2 to 9. Otherwise facts 2 and 3 bound the entries. */
int __stencil_table_fact(const void *__table, long long __count,
                         long long __first, long long __end, int __fact);

/* A variable that must overlap no array and no other such variable, unless
   neither is written. */
void __stencil_note_variable(struct __stencil_launch *, const char *__name,
                             const void *__address, long long __bytes,
                             int __written);

/* Host statements. A kernel that has any calls this until it gives -1, and then
   __stencil_run. It runs the kernel up to its next host statement, and gives
   that statement's number. Under STENCIL_CHECK it gives -1 at once. */
int __stencil_next(struct __stencil_launch *);

/* What the statement reads of the kernel's scalars and pointers. */
long long __stencil_integer_value(struct __stencil_launch *, int __value);
__stencil_real __stencil_real_value(struct __stencil_launch *, int __value);
void *__stencil_buffer_value(struct __stencil_launch *, int __value);
/* What it leaves in the scalars that it may set. */
void __stencil_give_integer(struct __stencil_launch *, int __reply,
                            long long __value);
void __stencil_give_real(struct __stencil_launch *, int __reply,
                         __stencil_real __value);

/* The statement may read, and perhaps write, `__count` runs of `__bytes` that
   start `__stride` bytes apart. If `__bytes` is -1, that is the whole array at
   the address. Memory that the kernel does not hold is ignored. */
void __stencil_touch(struct __stencil_launch *, const volatile void *__address,
                     long long __bytes, long long __count, long long __stride,
                     int __written);
/* The same, from `__offset` bytes into a row of a table of pointers. A `long
   long` follows for each of the table's levels. The row need not exist. */
void __stencil_touch_row(struct __stencil_launch *, const void *__table,
                         long long __offset, long long __bytes,
                         long long __count, long long __stride, int __written,
                         int __levels, ...);
/* It may touch the whole of every array that the kernel lists for it. */
void __stencil_touch_all(struct __stencil_launch *);
/* Brings what has been touched up to date. __stencil_next sends it back. */
void __stencil_fetch(struct __stencil_launch *);
/* The statement has written these bytes, which need not have been fetched. */
void __stencil_wrote(struct __stencil_launch *, const volatile void *__address,
                     long long __bytes, long long __count, long long __stride);
/* Brings every array up to date. __stencil_end and `exit` do so too. */
void __stencil_write_back(struct __stencil_launch *);

/* For STENCIL_CHECK: the original code has just run a statement that gives
   something to the kernel, and will say what with the calls above. Null unless
   this thread is checking a launch of that kernel, or of any if it is null.
   Statement -1 is whichever the kernel reaches next of those that give. */
struct __stencil_launch *__stencil_record(const struct __stencil_kernel *,
                                          int __statement);

/* Skeletons: copies of the host statements, in the functions that hold them.
   These calls concern the launch that this thread last began to steer. */
struct __stencil_steering;
/* Does one step of one statement, with the calls above. */
typedef void __stencil_link(struct __stencil_launch *, int __step);
#define __STENCIL_VALUES(statement) (4 * (statement))
#define __STENCIL_BEFORE(statement) (4 * (statement) + 1)
#define __STENCIL_AFTER(statement) (4 * (statement) + 2)
#define __STENCIL_RECORD(statement) (4 * (statement) + 3)
struct __stencil_steering *__stencil_steer(struct __stencil_launch *,
                                           __stencil_link *,
                                           const char *__name);
/* The kernel has ended. Puts back the variables as the launch found them. */
void __stencil_steered(void);
void __stencil_unsteer(struct __stencil_steering **);

/* A place is an object of the program's, or storage for one of the region's. */
void __stencil_bind(int __place, const volatile void *__address);
void __stencil_reserve(int __place, long long __bytes);
/* The place is a container that owns the elements at this address. */
void __stencil_container(int __place, long long __bytes, const volatile void *);
/* Moves one of the region's into a variable, until the statement ends. */
void __stencil_locate(int __place, void *__variable);
/* An address is null if a null pointer lies on the way to the object. */
void *__stencil_place(int __place);
void *__stencil_offset(void *__address, long long __bytes);
/* 4096 bytes, for a value that nothing looks at. */
void *__stencil_blank(void);
void *__stencil_or_blank(void *__address);
void __stencil_set(void *__address, const void *__value, long long __bytes);
/* Gives a container these elements, in exchange for its own. */
void __stencil_trade(int __place, const void *__elements);
/* The launch fails if the statement changes these bytes. */
void __stencil_freeze(const void *__address, long long __bytes,
                      const char *__name);
#define __STENCIL_SET(type, address, value)                                    \
  {                                                                            \
    type __stencil_value = (type)(value);                                      \
    __stencil_set(address, &__stencil_value, sizeof __stencil_value);          \
  }
#define __STENCIL_GET(type, address) (*(type *)__stencil_or_blank(address))
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the counter. */
#define __STENCIL_REPEAT(counter, count)                                       \
  for (long long counter = 0; counter < (count); ++counter)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether the device's next statement has a number in this range. */
int __stencil_within(int __first, int __last);
/* These enclose it. */
void __stencil_arrive(void);
void __stencil_depart(void);
/* Arrives at the statement that ends a scope. */
void __stencil_reach_end(void);
/* That scope is being left, by that statement or by an exception. */
void __stencil_close(const int *__statement);
/* The first and the last enclose a call, whose callee tests the second. */
void __stencil_call_into(const char *__tag);
int __stencil_enters(const char *__tag);
void __stencil_come_back(void);
/* No skeleton has the statement, so the launch fails. */
void __stencil_lost(void);

/* After a host statement in the original code: whether this kernel is being
   checked. If so, the variables that it set are shown, and then recorded. */
int __stencil_records(const char *__kernel);
void __stencil_show(int __place, const volatile void *__variable);
void __stencil_recorded(int __statement);

/* For the wrappers of MPI's calls, which use the rest only if this holds. */
int __stencil_is_at_statement(void);
/* Which bytes of a datatype's span it has: those that are 1 in the mask. */
void *__stencil_make_layout(const char *__mask, long long __span);
void __stencil_free_layout(void *__layout);
enum { __stencil_sends, __stencil_receives, __stencil_receives_later };
/* Brings a buffer up to date, and gives the address that MPI is to use. With
   no layout, an item has all the bytes of its span. */
void *__stencil_message(const void *__address, long long __span,
                        const void *__layout, long long __count,
                        long long __stride, int __how);
void __stencil_start_request(long long __request);
/* For each request before a call that may complete it, and for each after. */
void __stencil_await_request(long long __request, int __is_null);
void __stencil_end_request(int __is_complete);

/* Runs the kernel, updates the arrays and gives 1. Under STENCIL_CHECK it
   changes nothing and gives 0: the caller then runs the original code. */
int __stencil_run(struct __stencil_launch *);

long long __stencil_integer_result(struct __stencil_launch *, int __result);
__stencil_real __stencil_real_result(struct __stencil_launch *, int __result);
/* The address of the array argument on which a pointer ends. */
void *__stencil_buffer_result(struct __stencil_launch *, int __result);
/* Whether two numbers differ in any bit. */
int __stencil_differ(__stencil_real, __stencil_real);

/* For STENCIL_CHECK. Gives the pointer or the length of a container. */
typedef long long __stencil_reader(const volatile void *__container);
/* The original code will leave a result at `__address`. The reader may be null.
 */
void __stencil_watch_result(struct __stencil_launch *, int __result,
                            const volatile void *__address, __stencil_reader *);
/* The original code may leave a container with a copy of the array argument at
   `__elements`, and free that. */
void __stencil_watch_array(struct __stencil_launch *, const void *__elements,
                           const volatile void *__container,
                           __stencil_reader *);
/* What the device's results make of the pointer that starts at `__result`. */
void __stencil_expect_pointer(struct __stencil_launch *, int __result,
                              const void *__pointer);
/* What the original code left in a result that has no address. These accept a
   null launch. */
void __stencil_saw_number(struct __stencil_launch *, int __result,
                          __stencil_real __value);
void __stencil_saw_pointer(struct __stencil_launch *, int __result,
                           const void *__pointer);

/* Under STENCIL_CHECK, compares the arrays and those results. Then frees the
   launch, which may be null. */
void __stencil_end(struct __stencil_launch **);

/* What the flags of this compile make of these is compared with what those of
   the translation did. */
enum __stencil_small { __stencil_only };
struct __stencil_padded {
  char __first;
  __stencil_real __second;
};
#ifdef __clang__
#define __STENCIL_SEES_WRAPV 0
#else
/* Under a sanitizer, GCC simplifies neither. */
extern int __stencil_any;
#define __STENCIL_SEES_WRAPV                                                   \
  (!__builtin_constant_p(__stencil_any + 1 > __stencil_any) &&                 \
   __builtin_constant_p(-(-__stencil_any) == __stencil_any))
#endif

#ifdef __cplusplus
}
#define __STENCIL_AUTO auto
#define __STENCIL_ASSERT static_assert
#else
#define __STENCIL_AUTO __auto_type
#define __STENCIL_ASSERT _Static_assert
#endif

/* clang-format off */
/* What a function returns is its kernel's first result. */
#define __STENCIL_RETURNED(saw, type, ...)                                     \
  __extension__({                                                              \
    __STENCIL_QUIET                                                            \
    __STENCIL_AUTO __stencil_value = (__VA_ARGS__);                            \
    saw(__stencil_call, 0, (type)__stencil_value);                             \
    __STENCIL_LOUD                                                             \
    __stencil_value;                                                           \
  })
#define __STENCIL_NUMBER(...)                                                  \
  __STENCIL_RETURNED(__stencil_saw_number, __stencil_real, __VA_ARGS__)
#define __STENCIL_POINTER(...)                                                 \
  __STENCIL_RETURNED(__stencil_saw_pointer, const void *, __VA_ARGS__)

#define __STENCIL_SPELLING(...) #__VA_ARGS__
#define __STENCIL_SAME_MACRO(macro, spelling)                                  \
  __STENCIL_ASSERT(__builtin_strcmp(__STENCIL_SPELLING(macro), spelling) == 0, \
                   #macro " was " spelling " when this file was translated: "  \
                   "translate it again, with the flags that compile it")

/* Between these, generated code raises none of the user's warnings. */
#define __STENCIL_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define __STENCIL_IGNORE(flag) __STENCIL_PRAGMA(GCC diagnostic ignored flag)
#define __STENCIL_LOUD _Pragma("GCC diagnostic pop")
#ifdef __clang__
#define __STENCIL_QUIET                                                        \
  _Pragma("GCC diagnostic push") __STENCIL_IGNORE("-Weverything")
#pragma clang diagnostic pop
#else
#define __STENCIL_QUIET                                                        \
  _Pragma("GCC diagnostic push") __STENCIL_IGNORE("-Wpragmas")                 \
  __STENCIL_IGNORE("-Wpedantic") __STENCIL_IGNORE("-Woverlength-strings")      \
  __STENCIL_IGNORE("-Wuninitialized") __STENCIL_IGNORE("-Wmaybe-uninitialized")\
  __STENCIL_IGNORE("-Wconversion") __STENCIL_IGNORE("-Wsign-conversion")       \
  __STENCIL_IGNORE("-Wcast-qual") __STENCIL_IGNORE("-Wcast-align")             \
  __STENCIL_IGNORE("-Wold-style-cast") __STENCIL_IGNORE("-Wuseless-cast")      \
  __STENCIL_IGNORE("-Wstrict-aliasing") __STENCIL_IGNORE("-Wfloat-equal")      \
  __STENCIL_IGNORE("-Wzero-as-null-pointer-constant")                          \
  __STENCIL_IGNORE("-Wdeclaration-after-statement")                            \
  __STENCIL_IGNORE("-Wtype-limits") __STENCIL_IGNORE("-Wstrict-overflow")      \
  __STENCIL_IGNORE("-Wredundant-decls")                                        \
  __STENCIL_IGNORE("-Wshadow") __STENCIL_IGNORE("-Wunused-variable")           \
  __STENCIL_IGNORE("-Wunused-local-typedefs") __STENCIL_IGNORE("-Wvla")        \
  __STENCIL_IGNORE("-Wmisleading-indentation") __STENCIL_IGNORE("-Wattributes")\
  __STENCIL_IGNORE("-Wignored-qualifiers")                                     \
  __STENCIL_IGNORE("-Wvolatile") __STENCIL_IGNORE("-Wdouble-promotion")
#endif
/* clang-format on */

#endif /* __STENCIL_LAUNCH_H */
