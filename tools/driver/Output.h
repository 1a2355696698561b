// Writes a translation's files without putting the old ones at risk.
#ifndef STENCIL_TOOLS_DRIVER_OUTPUT_H
#define STENCIL_TOOLS_DRIVER_OUTPUT_H

#include "backend/Kernel.h"
#include "tools/driver/Settings.h"

#include "llvm/Support/Error.h"

namespace stencil {

/// The first line of a host source, by which we know that we may replace it.
inline constexpr llvm::StringLiteral kHostSourceMark =
    "/* Written by stencil-translate, which will replace it. */\n";

/// All that a run produces. Nothing is written until the whole run succeeds.
struct Output {
  /// By kernel name.
  std::map<std::string, KernelFiles> kernels;
  /// By file name.
  std::map<std::string, std::string> hostSources;
  /// For standard output.
  std::string printed;
  std::vector<report::Report> reports;

  /// Prints, then writes every file beside its place and renames them all in.
  /// It replaces only what an earlier run wrote.
  llvm::Error deliver(const Settings &settings) const;
};

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_OUTPUT_H
