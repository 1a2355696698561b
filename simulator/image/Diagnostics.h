// Source locations, errors and warnings.
#ifndef STENCIL_SIMULATOR_IMAGE_DIAGNOSTICS_H
#define STENCIL_SIMULATOR_IMAGE_DIAGNOSTICS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>
#include <string>
#include <tuple>
#include <vector>

namespace cslsim {

using llvm::ArrayRef;
using llvm::formatv;
using llvm::StringRef;
using llvm::Twine;

struct SourceFile {
  std::string name, text;
  /// One of the simulator's own libraries, which may use its intrinsics.
  bool isLibrary = false;
};

struct Location {
  const SourceFile *file = nullptr;
  uint32_t line = 0, column = 0;

  std::string str() const;
};

/// The first error ends a compilation or a run, from any depth of evaluation,
/// so it is thrown. Simulator.cpp turns it into an llvm::Error.
struct Failure {
  std::string message;
  unsigned notes = 0;

  /// Adds a line, unless there are several already.
  void note(Location at, const Twine &text);
};

[[noreturn]] void fail(Location at, const Twine &message);
[[noreturn]] void failNotModelled(Location at, const Twine &feature);

/// Keeps the first warning of each rule at each place.
class Warnings {
public:
  bool isNew(Location at, StringRef rule) const;
  /// `rule` must be a literal.
  void add(Location at, StringRef rule, const Twine &message);
  ArrayRef<std::string> lines() const { return messages; }

private:
  std::set<std::tuple<const SourceFile *, uint32_t, uint32_t, StringRef>> seen;
  std::vector<std::string> messages;
};

} // namespace cslsim

#endif // STENCIL_SIMULATOR_IMAGE_DIAGNOSTICS_H
