#include "frontend/program/WholeProgram.h"

#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/Expr.h"
#include "clang/AST/Mangle.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace stencil {

class WholeProgram::Indexer : public DynamicRecursiveASTVisitor {
public:
  explicit Indexer(Index &index) : index(index) {
    ShouldVisitTemplateInstantiations = true;
  }

  bool TraverseDecl(Decl *declaration) override {
    if (!declaration ||
        declaration->getASTContext().getSourceManager().isInSystemHeader(
            declaration->getLocation()))
      return true;
    return DynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool VisitFunctionDecl(FunctionDecl *function) override {
    if (function->doesThisDeclarationHaveABody())
      add(function);
    return true;
  }

  bool VisitVarDecl(VarDecl *variable) override {
    const VarDecl *definition = variable->getDefinition();
    if (variable->hasGlobalStorage())
      add(definition ? definition : variable->getMostRecentDecl());
    return true;
  }

  // A call is visited before the name in it.
  bool VisitCallExpr(CallExpr *call) override {
    callees.insert(call->getCallee()->IgnoreParenImpCasts());
    return true;
  }

  bool VisitDeclRefExpr(DeclRefExpr *name) override {
    if (const auto *function = dyn_cast<FunctionDecl>(name->getDecl());
        function && !function->isTemplated() && !callees.contains(name))
      index.values.insert(function->getCanonicalDecl());
    return true;
  }

private:
  void add(const ValueDecl *entity) {
    if (!entity->isTemplated() && entity->isExternallyVisible())
      index.entities[entity->getNameAsString()].insert(entity);
  }

  Index &index;
  llvm::DenseSet<const Expr *> callees;
};

const WholeProgram::Index &WholeProgram::indexOf(IndexedFile &file) {
  if (!file.index)
    Indexer(file.index.emplace()).TraverseAST(*file.ast);
  return *file.index;
}

const WholeProgram::File &WholeProgram::fileOf(const Decl *declaration) const {
  return *llvm::find_if(files, [&](const File &file) {
    return file.ast == &declaration->getASTContext();
  });
}

std::string symbolOf(const ValueDecl *entity) {
  return ASTNameGenerator(entity->getASTContext()).getName(entity);
}

SmallVector<const ValueDecl *>
WholeProgram::declarationsOf(const ValueDecl *entity) {
  SmallVector<const ValueDecl *> found;
  if (files.size() == 1 || !entity->isExternallyVisible())
    return found;
  std::string symbol = symbolOf(entity);
  for (IndexedFile &file : files)
    for (const ValueDecl *candidate :
         indexOf(file).entities.lookup(entity->getNameAsString()))
      if (isa<FunctionDecl>(candidate) == isa<FunctionDecl>(entity) &&
          symbolOf(candidate) == symbol)
        found.push_back(candidate);
  return found;
}

SmallVector<const FunctionDecl *> WholeProgram::functionsUsedAsValues() {
  SmallVector<const FunctionDecl *> functions;
  for (IndexedFile &file : files)
    llvm::append_range(functions, indexOf(file).values);
  return functions;
}

} // namespace stencil
