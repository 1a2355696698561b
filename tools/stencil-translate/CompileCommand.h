// Works out how Clang is to parse a source file.
#ifndef STENCIL_TOOLS_STENCIL_TRANSLATE_COMPILECOMMAND_H
#define STENCIL_TOOLS_STENCIL_TRANSLATE_COMPILECOMMAND_H

#include "clang/Tooling/CompilationDatabase.h"
#include "llvm/Support/Error.h"

namespace stencil {

/// A command that only parses `file`: the one that `buildFolder`, if given,
/// records for its host source or else for the file, followed by `flags`.
llvm::Expected<clang::tooling::CompileCommand>
parseCommandFor(const std::string &file, const std::string &hostSource,
                const std::string &buildFolder,
                const std::vector<std::string> &flags);

} // namespace stencil

#endif // STENCIL_TOOLS_STENCIL_TRANSLATE_COMPILECOMMAND_H
