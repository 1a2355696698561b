// Makes sure that a compile sees the macros and takes the branches of `#if`
// that the kernels were made from.
#ifndef STENCIL_TOOLS_DRIVER_CHECKS_MACROCHECKS_H
#define STENCIL_TOOLS_DRIVER_CHECKS_MACROCHECKS_H

#include "tools/driver/Directives.h"
#include "tools/driver/Includes.h"
#include "tools/driver/checks/Assumption.h"
#include "tools/driver/checks/Reach.h"

#include <map>

namespace stencil {

class MacroChecks {
public:
  struct Expansion {
    const clang::IdentifierInfo *name;
    const clang::MacroInfo *macro;
    /// That of the outermost macro.
    clang::SourceRange range;
  };

  /// Must be made before `preprocessor` runs.
  MacroChecks(clang::Preprocessor &preprocessor,
              const std::vector<Include> &includes);
  MacroChecks(const MacroChecks &) = delete;

  /// Adds to `reach` the files that it includes, and gives the macros expanded
  /// in it.
  std::vector<Expansion> complete(Reach &reach) const;
  /// Of the user's own files.
  const std::vector<Directive> &directives();

  void assumeSameText(const Reach &reach, llvm::ArrayRef<Expansion> expanded,
                      clang::SourceLocation region,
                      std::vector<Assumption> &assumptions);
  /// Assertions that macros are spelt as they were.
  std::string printSpellings() const;

private:
  class Recorder;
  /// From an `#if` to its `#endif`.
  struct Group {
    clang::SourceRange range;
    std::vector<const Directive *> tests;
    /// Whether its branches may differ in more than pragmas and qualifiers.
    bool holdsCode = false;
  };

  std::vector<Group> findGroups();
  std::vector<clang::SourceLocation>
  placesLeadingTo(clang::SourceLocation place) const;
  bool canTestAgain(const clang::IdentifierInfo *name,
                    clang::SourceLocation place,
                    llvm::DenseSet<const clang::IdentifierInfo *> &met) const;
  std::optional<Assumption> sameOutcome(const Directive &test) const;
  std::optional<std::string> spellingOf(const clang::MacroInfo &macro,
                                        int depth = 0) const;

  clang::Preprocessor &preprocessor;
  const clang::SourceManager &sources;
  const std::vector<Include> &includes;
  std::vector<Expansion> expansions;
  /// By the place of its name, whether each test that was made succeeded.
  llvm::DenseMap<clang::SourceLocation, bool> outcomes;
  std::optional<std::vector<Directive>> scanned;
  llvm::DenseSet<const clang::MacroInfo *> reachedMacros;
};

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_CHECKS_MACROCHECKS_H
