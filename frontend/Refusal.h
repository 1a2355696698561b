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

void report(clang::DiagnosticsEngine &engine, const Refusal &refusal);

void warn(clang::DiagnosticsEngine &engine, clang::SourceLocation location,
          const llvm::Twine &message);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_REFUSAL_H
