// Parses the files of a program into one source manager: those that the user
// names at once, and the rest of the build's when a definition is wanted.
#ifndef STENCIL_TOOLS_DRIVER_SOURCESET_H
#define STENCIL_TOOLS_DRIVER_SOURCESET_H

#include "frontend/program/WholeProgram.h"
#include "tools/driver/CompileCommand.h"
#include "tools/driver/ParsedFile.h"

#include "clang/Frontend/Utils.h"

namespace stencil {

class SourceSet {
public:
  /// The plugin gives a `client` for diagnostics; the tool's are printed.
  SourceSet(const BuildDatabase &build,
            llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> disk,
            clang::DiagnosticConsumer *client = nullptr);
  SourceSet(const SourceSet &) = delete;
  ~SourceSet();

  /// Parses a file that the user named. Gives false if that had errors.
  bool add(const ParsePlan &plan, ParsedFile::Role role);
  /// Parses the build's files whose text passes a test.
  void addFromBuild(llvm::function_ref<bool(llvm::StringRef)> isWanted,
                    bool onlyEdited = false);

  /// Those that parsed, in order. A search appends to it.
  const std::vector<ParsedFile *> &files() const { return parsed; }
  ParsedFile &fileOf(const clang::ASTContext &ast) const;
  bool hasErrors() const;
  /// Ends with Clang's count of errors and warnings.
  void printCounts() const;

  WholeProgram program;

private:
  bool parse(const ParsePlan &plan, ParsedFile::Role role, bool isNamed);

  const BuildDatabase &build;
  llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> disk;
  clang::DiagnosticConsumer *client;

  std::vector<std::unique_ptr<ParsedFile>> all;
  std::vector<ParsedFile *> parsed;
  std::set<llvm::sys::fs::UniqueID> tried;
  /// By the file that `-MF` names. Each lists all that the program read.
  std::map<std::string, std::shared_ptr<clang::DependencyFileGenerator>>
      dependencyFiles;
};

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_SOURCESET_H
