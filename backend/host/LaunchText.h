// The C and C++ that stands in a host source for a region.
#ifndef STENCIL_BACKEND_HOST_LAUNCHTEXT_H
#define STENCIL_BACKEND_HOST_LAUNCHTEXT_H

#include "dialects/stencil/Captures.h"

#include "llvm/ADT/StringRef.h"

#include <map>
#include <string>
#include <vector>

namespace stencil {

/// A kernel, and how one instantiation of its region launches it.
struct KernelLaunch {
  std::string name;
  /// `file:line`, for messages.
  std::string location;
  /// Its files, or the IR and options from which a launch makes them.
  std::map<std::string, std::string> files;
  /// For the arguments that are bound at the launch, their names in the IR.
  std::map<unsigned, std::string> sizes;
  Captures captures;
  /// What holds in this instantiation alone; empty outside templates.
  std::string condition;
  bool needsClang = false;
};

/// The region's own text stays where it is, between `enter` and `leave`. Each
/// is one word, so that no line of the user's moves.
struct LaunchText {
  /// For the top of the file: the kernels, and the macros below.
  std::string definitions;
  std::string enter, leave;
  /// What follows `enter`: lines with host statements, and then another macro.
  std::vector<std::pair<std::string, std::string>> skeletons;
};

/// `launches` is not empty.
LaunchText printLaunch(const std::vector<KernelLaunch> &launches,
                       bool isFunctionBody, bool isCxx);

/// A literal that means `text` in every dialect of C and C++.
std::string stringLiteral(llvm::StringRef text);

} // namespace stencil

#endif // STENCIL_BACKEND_HOST_LAUNCHTEXT_H
