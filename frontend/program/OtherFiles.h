// What a region takes from the program's other files: the definitions of
// functions, and the addresses of what it cannot name.
#ifndef STENCIL_FRONTEND_PROGRAM_OTHERFILES_H
#define STENCIL_FRONTEND_PROGRAM_OTHERFILES_H

#include "frontend/import/ImportParts.h"

namespace stencil::frontend {

class OtherFiles {
public:
  /// Extends `uses` to each file that the region reaches.
  OtherFiles(const ImportParts &parts, Uses &uses)
      : ast(parts.ast), uses(uses), context(parts.context) {}

  /// In this file or another; null if the program has no source for it.
  const clang::FunctionDecl *definitionOf(const clang::FunctionDecl *callee);
  /// The one declaration that stands for a variable in all files.
  const clang::ValueDecl *representativeOf(const clang::ValueDecl *declaration);
  /// Where a variable is that the region cannot name. Nothing for a local.
  std::optional<HostPlace> placeOf(const clang::VarDecl *variable);
  /// An expression for the address of a function or a variable, as a `void *`.
  /// The file of the declaration must get edits.
  std::string addressOf(const clang::ValueDecl *entity);
  /// Refuses unless the file of `declaration` is compiled with our edits.
  /// `what` is why it must be: "its static variable 'rate' is used".
  void requireHostSource(const clang::Decl *declaration, const Twine &what);

  /// Puts text at the top and at the end of one of the files.
  void enclose(const clang::ASTContext &file, std::string top,
               std::string end) {
    links.openings.emplace_back(&file, std::move(top));
    links.definitions.emplace_back(&file, std::move(end));
  }

  ImportedKernel::Links takeLinks() { return std::move(links); }

private:
  const clang::ValueDecl *findDefinition(const clang::ValueDecl *entity);
  void checkMatch(const clang::FunctionDecl *callee,
                  const clang::FunctionDecl *definition);

  clang::ASTContext &ast;
  Uses &uses;
  ImportContext &context;

  llvm::DenseMap<const clang::Decl *, const clang::FunctionDecl *> definitions;
  /// By symbol.
  llvm::StringMap<const clang::ValueDecl *> representatives;
  ImportedKernel::Links links;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_PROGRAM_OTHERFILES_H
