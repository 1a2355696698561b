// How the host program reaches what a kernel reads and changes.
//
// Every expression and statement is one line of source in the language of the
// file, valid where the region starts. A launch is one block that does this:
//
//  1. Evaluates the `checks` in order, and stops at the first that fails.
//  2. Runs `setup`.
//  3. Evaluates the `arguments`, and runs the kernel.
//  4. Declares `stencil_result<N>` for each result N, in its host type. For a
//     `buffer` that is a `void *`: what the argument that it names evaluated
//     to. For an `offset` it is a `long long`.
//  5. Runs `writeBack`, and returns `returnValue` if there is one.
#ifndef STENCIL_FRONTEND_CAPTURES_H
#define STENCIL_FRONTEND_CAPTURES_H

#include <cstdint>
#include <string>
#include <vector>

namespace stencil {

struct Captures {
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
    /// The variable, to compare after the original loop has run: an lvalue, or
    /// a `void *` for both results of a pointer. Empty if there is none.
    std::string expression;
    /// For an `offset`, the bytes in one step of it.
    int64_t unitBytes = 0;
  };

  /// A fact that the kernel was compiled for.
  struct Check {
    /// What `expression` is, in the user's terms: "nx".
    std::string name;
    /// An integer.
    std::string expression;
    int64_t expected = 0;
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

  std::vector<Check> checks;
  std::vector<std::string> setup;
  std::vector<Argument> arguments;
  std::vector<Variable> variables;
  std::vector<Result> results;
  std::vector<std::string> writeBack;
  /// What a kernel function returns, in terms of the results; empty for void.
  std::string returnValue;
  /// Whether an expression relies on how Clang lays out a closure.
  bool needsClang = false;
};

} // namespace stencil

#endif // STENCIL_FRONTEND_CAPTURES_H
