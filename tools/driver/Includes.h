// Records how a source file reached its headers.
#ifndef STENCIL_TOOLS_DRIVER_INCLUDES_H
#define STENCIL_TOOLS_DRIVER_INCLUDES_H

#include "clang/Basic/FileEntry.h"
#include "clang/Basic/SourceLocation.h"
#include "clang/Lex/Preprocessor.h"

#include <vector>

namespace stencil {

/// An `#include` or a `__has_include` that found its file.
struct Include {
  /// From the `#` to the end of the name; invalid for `__has_include`.
  clang::CharSourceRange directive;
  /// The name with its delimiters, or the macro that gave it.
  clang::CharSourceRange name;
  clang::FileEntryRef file;
  /// Whether it was written in quotes and is no system header.
  bool isOwn = false;
  /// Invalid if a guard made the preprocessor skip the file.
  clang::FileID entered;
};

/// Appends to `includes` while `preprocessor` runs.
void recordIncludes(clang::Preprocessor &preprocessor,
                    std::vector<Include> &includes);

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_INCLUDES_H
