// How the host program reaches what a kernel reads and changes.
//
// Every expression and statement is one line of source in the language of the
// file, valid where the region starts. A launch is one block that does this:
//
//  1. Evaluates the `checks` in order, and stops at the first that fails.
//  2. Runs `setup`.
//  3. Evaluates the `arguments`, and runs the kernel.
//  4. Declares `__stencil_result<N>` for each result N, in its host type. For a
//     `buffer` that is a `void *`: what the argument that it names evaluated
//     to. For an `offset` it is a `long long`.
//  5. Runs `writeBack`, and returns `returnValue` if there is one.
//
// The launch is `__stencil_call`, for the functions of __stencil_launch.h.
#ifndef STENCIL_DIALECTS_STENCIL_CAPTURES_H
#define STENCIL_DIALECTS_STENCIL_CAPTURES_H

#include <cstdint>
#include <string>
#include <vector>

namespace stencil {

struct Captures {
  /// Where STENCIL_CHECK finds a value after the original code has run.
  struct Holder {
    /// A variable's address as a `void *`, or else a container or an iterator.
    std::string expression;
    /// The member function of the latter that gives the value.
    std::string method;
  };

  /// One argument of the kernel's function.
  struct Argument {
    std::string name;
    /// Its `stencil.host_type`; for a buffer, that of the elements.
    std::string hostType;
    bool isBuffer = false;
    /// A scalar's value, or a buffer's address as a `void *`.
    std::string expression;
    /// How many elements exist from that address on; empty if unknown. For a
    /// table, it counts the first level's pointers.
    std::string count;
    /// How many tables of pointers lie between the address and the elements.
    unsigned tableLevels = 0;
    /// Non-zero for one member of an array of structs whose members differ in
    /// type. Position `p` is then `p / run * recordBytes + p % run * size`
    /// bytes from the address. The members of one array interleave.
    int64_t recordBytes = 0;
    int64_t run = 1;
  };

  /// One result of the kernel's function.
  struct Result {
    std::string name;
    std::string hostType;
    /// Empty for a returned value, a register variable or an offset.
    Holder holder;
    /// A register variable, which can only be read after the region.
    std::string registerVariable;
    /// For the first result of a pointer, its value in terms of the results.
    std::string pointer;
  };

  /// A fact that the kernel was compiled for.
  struct Check {
    /// What `expression` is, in the user's terms: "nx".
    std::string name;
    /// An integer.
    std::string expression;
    int64_t expected = 0;
    /// What to say if it fails, with the remedy; empty for a size.
    std::string failure;
  };

  /// A variable that the region could also reach under another name. It must
  /// overlap no array and no other of these, unless neither is written.
  struct Variable {
    std::string name;
    /// A `void *`.
    std::string address;
    int64_t bytes = 0;
    bool written = false;
  };

  /// A vector that the original code may leave with other memory.
  struct MovedVector {
    Holder holder;
    /// Where the kernel leaves its elements, as a `void *`.
    std::string elements;
  };

  /// Text for another place in the program than the region's start.
  struct Insertion {
    /// A clang::SourceLocation's encoding.
    uint64_t location;
    /// How many characters it replaces.
    unsigned length;
    std::string text;
  };

  std::vector<Check> checks;
  std::vector<std::string> setup;
  std::vector<Argument> arguments;
  std::vector<Variable> variables;
  std::vector<Result> results;
  std::vector<MovedVector> movedVectors;
  std::vector<std::string> writeBack;
  /// What a kernel function returns, in terms of the results; empty for void.
  std::string returnValue;
  /// With host statements: a function for the top of the file, the statements
  /// that tell the runtime where variables are, and the lines that run between
  /// steps 3 and 4. See frontend/host/Skeleton.h.
  std::string link;
  std::vector<std::string> steering;
  std::string skeleton;
  std::vector<Insertion> insertions;
  /// Why STENCIL_CHECK cannot follow them; empty if it can.
  std::string uncheckable;
  /// Whether an expression relies on how Clang lays out a closure.
  bool needsClang = false;
  /// Whether the IR would be wrong if two of its arrays were made one.
  bool needsDistinctArrays = false;
};

} // namespace stencil

#endif // STENCIL_DIALECTS_STENCIL_CAPTURES_H
