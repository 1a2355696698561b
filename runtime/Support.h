// Errors, files and the cache, for the runtime's own use.
#ifndef STENCIL_RUNTIME_SUPPORT_H
#define STENCIL_RUNTIME_SUPPORT_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <string>

namespace stencil::runtime {

/// The text of each file in a folder, by file name.
using Files = std::map<std::string, std::string>;

template <typename... Values>
llvm::Error failure(const char *format, Values &&...values) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Values>(values)...).str());
}

llvm::Expected<std::string> readFile(const llvm::Twine &path);
llvm::Error writeFile(const llvm::Twine &path, llvm::StringRef bytes,
                      llvm::sys::fs::OpenFlags flags = llvm::sys::fs::OF_None);

/// Reads the CSL, `kernel.json` and `run.py` of a kernel's folder.
llvm::Expected<Files> readKernelFolder(const llvm::Twine &folder);
llvm::Error writeFiles(const llvm::Twine &folder, const Files &files);

/// Changes when the program is replaced.
llvm::Expected<std::string> identifyProgram(const std::string &path);

/// The cache's folder for `key`. If there is none yet, `produce` fills an empty
/// one, which others see only once it is complete.
llvm::Expected<std::string>
cachedFolder(const Files &key,
             llvm::function_ref<llvm::Error(const std::string &)> produce);

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_SUPPORT_H
