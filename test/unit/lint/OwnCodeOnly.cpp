// Keeps clang-tidy to the project's own declarations; see scripts/lint.
//
// The first check that asks for a node's parent makes Clang walk all that is in
// scope. With the precompiled headers, that takes five times as long as the
// checks themselves.
#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {
class ScopeSetter : public ASTConsumer {
  void HandleTranslationUnit(ASTContext &ast) override {
    std::vector<Decl *> own;
    for (Decl *decl : ast.getTranslationUnitDecl()->noload_decls())
      if (!ast.getSourceManager().isInSystemHeader(decl->getLocation()))
        own.push_back(decl);
    ast.setTraversalScope(own);
  }
};

class OwnCodeOnly : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<ScopeSetter>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};
} // namespace

static FrontendPluginRegistry::Add<OwnCodeOnly>
    registration("own-code-only", "Limits the traversal scope");
