// Finds the directives for which one thread, in the order of the text, would
// not compute what the compiled program does.
#ifndef STENCIL_FRONTEND_IMPORT_DIRECTIVECHECKS_H
#define STENCIL_FRONTEND_IMPORT_DIRECTIVECHECKS_H

#include "frontend/Refusal.h"
#include "frontend/regions/DirectiveSyntax.h"

namespace stencil::frontend {

/// A part of the directive whose meaning is not modelled.
std::optional<Refusal>
findUnmodelled(const clang::OMPExecutableDirective *directive,
               const clang::ASTContext &ast);

/// An update whose result tells how many threads there are.
std::optional<Refusal>
findCountOfThreads(const clang::OMPExecutableDirective *directive);

/// Under -fopenmp-simd, Clang obeys `private` on any directive and GCC only on
/// `simd`. This finds a place where the two would differ.
std::optional<Refusal>
findAmbiguity(const clang::OMPExecutableDirective *directive,
              const clang::Stmt *functionBody);

/// Clang ignores OpenACC, and other compilers obey it. This finds a place where
/// the two would differ; elsewhere, the directive can be passed over.
std::optional<Refusal>
findAmbiguity(const clang::OpenACCConstructStmt *directive,
              const clang::Stmt *functionBody);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_DIRECTIVECHECKS_H
