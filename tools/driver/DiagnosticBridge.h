// Sends MLIR's diagnostics down Clang's channel, so that they get carets.
#ifndef STENCIL_TOOLS_DRIVER_DIAGNOSTICBRIDGE_H
#define STENCIL_TOOLS_DRIVER_DIAGNOSTICBRIDGE_H

#include "mlir/IR/Diagnostics.h"
#include "clang/Basic/Diagnostic.h"

#include <set>

namespace stencil {

/// Reports a problem with the user's source, and a note on what to do.
void reportError(clang::DiagnosticsEngine &engine,
                 clang::SourceLocation location, const llvm::Twine &message,
                 const llvm::Twine &remedy = "");

/// Forwards a context's diagnostics for as long as it lives.
class DiagnosticBridge {
public:
  /// `fallback` is where to point when an op has no place in the source.
  DiagnosticBridge(mlir::MLIRContext &context, clang::DiagnosticsEngine &engine,
                   clang::SourceLocation fallback);

private:
  void forward(const mlir::Diagnostic &diagnostic);
  void collectCallStack(mlir::Location location,
                        std::vector<clang::SourceLocation> &stack) const;

  clang::DiagnosticsEngine &engine;
  clang::SourceLocation fallback;
  /// Each copy of an unrolled op would say the same.
  std::set<std::pair<clang::SourceLocation, std::string>> reported;
  mlir::ScopedDiagnosticHandler handler;
};

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_DIAGNOSTICBRIDGE_H
