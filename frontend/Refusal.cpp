#include "frontend/Refusal.h"

using namespace clang;

namespace stencil::frontend {

static DiagnosticBuilder emit(DiagnosticsEngine &engine,
                              DiagnosticsEngine::Level level,
                              SourceLocation location) {
  return engine.Report(location, engine.getCustomDiagID(level, "%0"));
}

void report(DiagnosticsEngine &engine, const Refusal &refusal) {
  emit(engine, DiagnosticsEngine::Error, refusal.location)
      << refusal.message << refusal.range;
  for (const Refusal::Note &note : refusal.notes)
    emit(engine, DiagnosticsEngine::Note, note.location) << note.text;
  emit(engine, DiagnosticsEngine::Note,
       engine.getSourceManager().getFileLoc(refusal.location))
      << refusal.remedy << refusal.fix;
}

void warn(DiagnosticsEngine &engine, SourceLocation location,
          const llvm::Twine &message) {
  emit(engine, DiagnosticsEngine::Warning, location) << message.str();
}

void remark(DiagnosticsEngine &engine, SourceLocation location,
            const llvm::Twine &message) {
  emit(engine, DiagnosticsEngine::Remark, location) << message.str();
}

} // namespace stencil::frontend
