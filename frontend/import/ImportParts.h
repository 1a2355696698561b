// The parts of one attempt at an import. C++ is recursive, so they call each
// other; each takes from here, when it is made, the ones that it needs.
#ifndef STENCIL_FRONTEND_IMPORT_IMPORTPARTS_H
#define STENCIL_FRONTEND_IMPORT_IMPORTPARTS_H

#include "frontend/Frontend.h"
#include "frontend/Syntax.h"
#include "frontend/import/Facts.h"
#include "frontend/import/Objects.h"

#include "llvm/Support/SaveAndRestore.h"

namespace stencil::frontend {

using clang::Expr;
using clang::QualType;
using clang::Stmt;
using llvm::ArrayRef;
using llvm::function_ref;
using llvm::SmallVector;
using llvm::StringRef;
using llvm::Twine;
using mlir::Value;

struct Frame;

class Aggregates;
class CallImporter;
class ComplexImporter;
class ExpressionImporter;
class Extents;
class HostSites;
class HostView;
class ImportContext;
class InitialiserImporter;
class KernelBuilder;
class LaunchChoices;
class LoopImporter;
class ObjectTree;
class OpenMpImporter;
class OtherFiles;
class Pointers;
class StandardLibrary;
class StatementImporter;
class ObjectStorage;
class Uses;
class VariableImporter;

struct ImportParts {
  clang::ASTContext &ast;
  const Uses &uses;
  Facts &facts;
  OtherFiles &files;
  LaunchChoices &choices;

  ImportContext &context;
  KernelBuilder &ir;
  Extents &extents;
  ObjectTree &tree;
  Pointers &pointers;
  ObjectStorage &storage;
  Aggregates &aggregates;
  VariableImporter &variables;
  ExpressionImporter &expressions;
  ComplexImporter &complexes;
  InitialiserImporter &initialisers;
  CallImporter &calls;
  StatementImporter &statements;
  LoopImporter &loops;
  OpenMpImporter &openMp;
  HostView &host;
  StandardLibrary &library;
  HostSites &sites;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_IMPORTPARTS_H
