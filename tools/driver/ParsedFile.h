// One parsed file of a program, and the edits that it is to get.
#ifndef STENCIL_TOOLS_DRIVER_PARSEDFILE_H
#define STENCIL_TOOLS_DRIVER_PARSEDFILE_H

#include "tools/driver/Edits.h"
#include "tools/driver/Includes.h"
#include "tools/driver/checks/BuildChecks.h"

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"

namespace stencil {

class ParsedFile : clang::ASTFrontendAction {
public:
  enum class Role {
    /// This run writes its edited text, and the kernels of its regions.
    Written,
    /// Another compile under the plugin does.
    Elsewhere,
    /// It is compiled as it is.
    ReadOnly
  };

  /// `instance` has its diagnostics, and shares any earlier file's sources.
  ParsedFile(std::unique_ptr<clang::CompilerInstance> instance, Role role,
             bool isNamed)
      : role(role), isNamed(isNamed), compiler(std::move(instance)) {}
  ~ParsedFile() override;

  /// Gives false if that had errors.
  bool parse();
  /// Clang takes this for the main file until another is entered.
  void enter() const { compiler->getSourceManager().setMainFileID(mainFile); }
  clang::ASTContext &ast() const { return compiler->getASTContext(); }
  /// It, and the headers that it read, but for the system's.
  std::vector<clang::FileID> ownFiles() const;

  const Role role;
  /// Whether the user gave it, so that it is surely in the program.
  const bool isNamed;
  const std::unique_ptr<clang::CompilerInstance> compiler;
  std::string path;
  clang::FileID mainFile;
  /// As in WholeProgram::File.
  std::string prefix;
  std::vector<Include> includes;
  std::optional<BuildChecks> checks;
  std::optional<Edits> edits;

private:
  std::unique_ptr<clang::ASTConsumer>
  CreateASTConsumer(clang::CompilerInstance &, llvm::StringRef) override;
  std::string makePrefix() const;

  bool isOpen = false;
};

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_PARSEDFILE_H
