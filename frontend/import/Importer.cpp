// Puts the parts of an import together, and makes attempts until one holds.
#include "dialects/stencil/Stencil.h"
#include "frontend/host/HostSites.h"
#include "frontend/host/HostView.h"
#include "frontend/host/LaunchChoices.h"
#include "frontend/import/Aggregates.h"
#include "frontend/import/CallImporter.h"
#include "frontend/import/ComplexImporter.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/Extents.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/InitialiserImporter.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/Language.h"
#include "frontend/import/LoopImporter.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/OpenMpImporter.h"
#include "frontend/import/Pointers.h"
#include "frontend/import/StatementImporter.h"
#include "frontend/import/VariableImporter.h"
#include "frontend/program/OtherFiles.h"
#include "frontend/regions/Uses.h"
#include "frontend/stdlib/StandardLibrary.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Verifier.h"

using namespace clang;

namespace stencil::frontend {
namespace {

class Importer {
public:
  Importer(ASTContext &ast, const SourceRegion &region,
           const Instance &instance, const FrontendOptions &options, Uses &uses,
           Facts &facts, mlir::MLIRContext &mlirContext)
      : parts{ast,          uses,       facts,      files,       choices,
              context,      ir,         extents,    tree,        pointers,
              storage,      aggregates, variables,  expressions, complexes,
              initialisers, calls,      statements, loops,       openMp,
              host,         library,    sites},
        context(parts, region, instance, options), ir(parts, mlirContext),
        files(parts, uses) {}

  void resolveBindings() { host.resolveBindings(); }

  ImportedKernel run() {
    statements.importBody(context.instance.statements);
    if (context.isStale)
      context.retry();
    library.checkMovesInLoops();
    auto team = openMp.finish();
    Captures captures = host.finish();
    context.reportOmissions();
    return {ir.takeModule(), std::move(captures), files.takeLinks(),
            std::move(team)};
  }

private:
  const ImportParts parts;
  ImportContext context;
  KernelBuilder ir;
  OtherFiles files;
  LaunchChoices choices{parts};
  Extents extents{parts};
  ObjectTree tree{parts};
  Pointers pointers{parts};
  ObjectStorage storage{parts};
  Aggregates aggregates{parts};
  VariableImporter variables{parts};
  ExpressionImporter expressions{parts};
  ComplexImporter complexes{parts};
  InitialiserImporter initialisers{parts};
  CallImporter calls{parts};
  StatementImporter statements{parts};
  LoopImporter loops{parts};
  OpenMpImporter openMp{parts};
  HostView host{parts};
  StandardLibrary library{parts};
  HostSites sites{parts};
};

} // namespace
} // namespace stencil::frontend

std::optional<stencil::ImportedKernel>
stencil::importKernel(ASTContext &ast, const SourceRegion &region,
                      const Instance &instance, const FrontendOptions &options,
                      mlir::MLIRContext &context) {
  using namespace frontend;
  context.loadDialect<StencilDialect, arith::ArithDialect,
                      mlir::func::FuncDialect, mlir::math::MathDialect,
                      memref::MemRefDialect, scf::SCFDialect>();
  if (!isPlainLanguage(ast.getLangOpts())) {
    report(ast.getDiagnostics(),
           {region.location,
            "a region must be C or C++ that is compiled for the host",
            "remove the flag that selects another language or a device"});
    return std::nullopt;
  }
  Uses uses(ast, region, instance);
  Facts facts;
  for (;;) {
    try {
      Importer(ast, region, instance, options, uses, facts, context)
          .resolveBindings();
      ImportedKernel kernel =
          Importer(ast, region, instance, options, uses, facts, context).run();
      if (failed(mlir::verify(*kernel.module)))
        return std::nullopt;
      return kernel;
    } catch (const Retry &) {
      continue;
    } catch (Refusal &refusal) {
      if (facts.hasNullTests) {
        facts = Facts();
        facts.assumesNonNull = true;
        continue;
      }
      if (instance.function->isTemplateInstantiation()) {
        std::string text = "in the instantiation of '";
        llvm::raw_string_ostream stream(text);
        instance.function->getNameForDiagnostic(stream, ast.getPrintingPolicy(),
                                                /*Qualified=*/true);
        refusal.notes.push_back({instance.function->getPointOfInstantiation(),
                                 text + "' requested here"});
      }
      report(ast.getDiagnostics(), refusal);
      return std::nullopt;
    }
  }
}

SourceLocation stencil::sourceLocationOf(mlir::Location location) {
  auto opaque = location->findInstanceOf<mlir::OpaqueLoc>();
  if (!opaque ||
      opaque.getUnderlyingTypeID() != mlir::TypeID::get<SourceLocation>())
    return {};
  return SourceLocation::getFromRawEncoding(opaque.getUnderlyingLocation());
}
