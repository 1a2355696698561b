#include "tools/driver/DiagnosticBridge.h"

#include "frontend/Frontend.h"

#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace stencil {

static void report(DiagnosticsEngine &engine, DiagnosticsEngine::Level level,
                   SourceLocation location, const Twine &message) {
  engine.Report(location, engine.getCustomDiagID(level, "%0")) << message.str();
}

void reportError(DiagnosticsEngine &engine, SourceLocation location,
                 const Twine &message, const Twine &remedy) {
  report(engine, DiagnosticsEngine::Error, location, message);
  if (!remedy.isTriviallyEmpty())
    report(engine, DiagnosticsEngine::Note, location, remedy);
}

static DiagnosticsEngine::Level levelOf(const mlir::Diagnostic &diagnostic) {
  switch (diagnostic.getSeverity()) {
  case mlir::DiagnosticSeverity::Note:
    return DiagnosticsEngine::Note;
  case mlir::DiagnosticSeverity::Remark:
    return DiagnosticsEngine::Remark;
  case mlir::DiagnosticSeverity::Warning:
    return DiagnosticsEngine::Warning;
  case mlir::DiagnosticSeverity::Error:
    return DiagnosticsEngine::Error;
  }
  llvm_unreachable("unknown severity");
}

DiagnosticBridge::DiagnosticBridge(mlir::MLIRContext &context,
                                   DiagnosticsEngine &engine,
                                   SourceLocation fallback)
    : engine(engine), fallback(fallback),
      handler(&context,
              [this](mlir::Diagnostic &diagnostic) { forward(diagnostic); }) {}

/// Appends the places of `location`, innermost first.
void DiagnosticBridge::collectCallStack(
    mlir::Location location, std::vector<SourceLocation> &stack) const {
  if (auto call = dyn_cast<mlir::CallSiteLoc>(location)) {
    collectCallStack(call.getCallee(), stack);
    collectCallStack(call.getCaller(), stack);
  } else if (auto name = dyn_cast<mlir::NameLoc>(location)) {
    collectCallStack(name.getChildLoc(), stack);
  } else if (auto fused = dyn_cast<mlir::FusedLoc>(location)) {
    if (!fused.getLocations().empty())
      collectCallStack(fused.getLocations().front(), stack);
  } else if (SourceLocation place = sourceLocationOf(location);
             place.isValid()) {
    stack.push_back(place);
  } else if (auto plain = dyn_cast<mlir::FileLineColLoc>(location)) {
    SourceManager &sources = engine.getSourceManager();
    OptionalFileEntryRef file =
        sources.getFileManager().getOptionalFileRef(plain.getFilename());
    if (file && plain.getLine() && plain.getColumn())
      stack.push_back(sources.translateFileLineCol(*file, plain.getLine(),
                                                   plain.getColumn()));
  }
}

void DiagnosticBridge::forward(const mlir::Diagnostic &diagnostic) {
  DiagnosticsEngine::Level level = levelOf(diagnostic);
  if (level == DiagnosticsEngine::Warning && engine.getIgnoreAllWarnings())
    return;
  auto stackOf = [&](const mlir::Diagnostic &part) {
    std::vector<SourceLocation> stack;
    collectCallStack(part.getLocation(), stack);
    if (stack.empty())
      stack.push_back(fallback);
    return stack;
  };
  std::vector<SourceLocation> stack = stackOf(diagnostic);
  if (!reported.emplace(stack.front(), diagnostic.str()).second)
    return;
  report(engine, level, stack.front(), diagnostic.str());
  for (SourceLocation call : llvm::drop_begin(stack))
    report(engine, DiagnosticsEngine::Note, call, "called from here");
  for (const mlir::Diagnostic &note : diagnostic.getNotes())
    report(engine, DiagnosticsEngine::Note, stackOf(note).front(), note.str());
}

} // namespace stencil
