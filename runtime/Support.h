// Errors and files, for the runtime's own use.
#ifndef STENCIL_RUNTIME_SUPPORT_H
#define STENCIL_RUNTIME_SUPPORT_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <string>

namespace stencil::runtime {

/// The bytes of each file in a folder, by its path from there. A path that ends
/// in `/` is a folder.
using Files = std::map<std::string, std::string>;

template <typename... Values>
llvm::Error failure(const char *format, Values &&...values) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Values>(values)...).str());
}

llvm::Expected<std::string> readFile(const llvm::Twine &path);
llvm::Error writeFile(const llvm::Twine &path, llvm::StringRef bytes,
                      llvm::sys::fs::OpenFlags flags = llvm::sys::fs::OF_None);
llvm::Error writeFile(const llvm::Twine &path,
                      llvm::function_ref<void(llvm::raw_ostream &)> print,
                      llvm::sys::fs::OpenFlags flags = llvm::sys::fs::OF_None);

/// Reads the CSL, `kernel.json` and `run.py` of a kernel's folder.
llvm::Expected<Files> readKernelFolder(const llvm::Twine &folder);
llvm::Error writeFiles(const llvm::Twine &folder, const Files &files);

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_SUPPORT_H
