// What a kernel takes for granted about the compile of its host source.
#ifndef STENCIL_TOOLS_DRIVER_CHECKS_ASSUMPTION_H
#define STENCIL_TOOLS_DRIVER_CHECKS_ASSUMPTION_H

#include "backend/host/LaunchText.h"

#include "clang/Basic/SourceLocation.h"

#include <string>

namespace stencil {

inline constexpr const char *kTranslateAgain =
    "translate it again, with the flags that compile it";

/// Tested at the end of the host source. It is broken if both conditions hold.
struct Assumption {
  clang::SourceLocation place;
  /// For `#if`.
  std::string brokenIfMacros = "1";
  /// A constant expression.
  std::string brokenIfCode = "1";
  std::string problem;
  std::string remedy = kTranslateAgain;
};

/// A statement for what only a launch can tell.
inline std::string launchRequirement(const std::string &condition,
                                     llvm::StringRef problem) {
  return "__stencil_require(__stencil_call, " + condition + ", " +
         stringLiteral(problem) + ");";
}

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_CHECKS_ASSUMPTION_H
