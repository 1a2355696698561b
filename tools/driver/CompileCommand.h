// Works out how Clang is to parse a source file.
#ifndef STENCIL_TOOLS_DRIVER_COMPILECOMMAND_H
#define STENCIL_TOOLS_DRIVER_COMPILECOMMAND_H

#include "clang/Frontend/CompilerInvocation.h"
#include "clang/Tooling/CompilationDatabase.h"
#include "llvm/Support/Error.h"

namespace stencil {

/// The compile_commands.json of a build folder, or no build at all.
class BuildDatabase {
public:
  /// `folder` may be empty. `flags` follow those of every command.
  static llvm::Expected<BuildDatabase> open(const std::string &folder,
                                            std::vector<std::string> flags);

  /// A command that only parses `file`: the one that is recorded for its host
  /// source, or else for the file.
  llvm::Expected<clang::tooling::CompileCommand>
  commandFor(const std::string &file, const std::string &hostSource = "") const;
  /// The C and C++ files that the build compiles, in order.
  std::vector<std::string> files() const;
  /// Whether it compiles this one with our plugin.
  bool usesPlugin(const std::string &file) const;

private:
  std::string path;
  std::unique_ptr<clang::tooling::CompilationDatabase> database;
  std::vector<std::string> flags;
};

/// A way to parse a file, which does not depend on the working folder.
struct ParsePlan {
  std::shared_ptr<clang::CompilerInvocation> invocation;
  /// Pairs of a header that Clang lacks, and GCC's that can stand in for it.
  std::vector<std::pair<std::string, std::string>> standIns;
};

/// Nothing if Clang refuses the command, which it explains unless `isQuiet`.
std::optional<ParsePlan>
planParse(const clang::tooling::CompileCommand &command, bool isQuiet = false);

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_COMPILECOMMAND_H
