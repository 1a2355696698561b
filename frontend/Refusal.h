// The front end's messages, as Clang diagnostics.
#ifndef STENCIL_FRONTEND_REFUSAL_H
#define STENCIL_FRONTEND_REFUSAL_H

#include "clang/Basic/Diagnostic.h"
#include "llvm/ADT/Twine.h"

#include <string>
#include <vector>

namespace stencil::frontend {

/// Something that cannot be translated, and what to do about it.
struct Refusal {
  struct Note {
    clang::SourceLocation location;
    std::string text;
  };

  clang::SourceLocation location;
  std::string message;
  std::string remedy;
  clang::SourceRange range;
  std::vector<Note> notes;
  clang::FixItHint fix;
};

/// Something that the device cannot do, and the host can. It is an error only
/// if no statement can take it there.
struct HostNeed : Refusal {
  /// The key of the host's number that the device wanted, if that is all.
  std::string number;
  bool isAssertion = false;
};

void report(clang::DiagnosticsEngine &engine, const Refusal &refusal);

void warn(clang::DiagnosticsEngine &engine, clang::SourceLocation location,
          const llvm::Twine &message);

void remark(clang::DiagnosticsEngine &engine, clang::SourceLocation location,
            const llvm::Twine &message);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_REFUSAL_H
