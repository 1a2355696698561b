// The changes that put launches into a user's source.
#ifndef STENCIL_TOOLS_DRIVER_EDITS_H
#define STENCIL_TOOLS_DRIVER_EDITS_H

#include "backend/host/LaunchText.h"
#include "frontend/Frontend.h"

#include "clang/Lex/Preprocessor.h"
#include "clang/Rewrite/Core/Rewriter.h"

namespace stencil {

class Edits {
public:
  explicit Edits(clang::Preprocessor &preprocessor)
      : preprocessor(preprocessor),
        rewriter(preprocessor.getSourceManager(), preprocessor.getLangOpts()) {}

  /// Removes a region's markers, and puts its launches around it.
  void addRegion(const SourceRegion &region,
                 const std::vector<KernelLaunch> &launches);

  /// Puts `text` in place of characters, and keeps their line breaks.
  void replace(clang::CharSourceRange range, llvm::StringRef text);

  /// The same, unless it has been done.
  void replaceOnce(clang::CharSourceRange range, llvm::StringRef text) {
    if (replaced.insert(range.getBegin()).second)
      replace(range, text);
  }
  /// Puts more macros around a region that has been added.
  void surround(const SourceRegion &region, const LaunchText &text);

  /// Makes one of the changes that a region needs in other functions, once.
  void insert(const Captures::Insertion &insertion);

  /// These add text to the prelude and to the ending, each only once.
  void declare(const std::string &text) { declarations.insert(text); }
  void append(const std::string &text) { endings.insert(text); }

  /// A file with its edits, and without a byte-order mark.
  std::string textOf(clang::FileID file) const;

  /// What must come before the edited text, after the runtime's header.
  std::string prelude() const;

  /// What must come after it.
  std::string ending() const;
  bool isEmpty() const { return firstRegions.empty() && endings.empty(); }

  /// The files that hold regions, each with the place of its first.
  const std::map<clang::FileID, clang::SourceLocation> &files() const {
    return firstRegions;
  }

private:
  void exposeReturnedValues(const SourceRegion &region);
  std::string shielded(const std::string &macro, const LaunchText &text,
                       clang::SourceLocation place) const;

  std::string entrance(const LaunchText &text,
                       clang::SourceLocation place) const;

  clang::Preprocessor &preprocessor;
  clang::Rewriter rewriter;
  std::string definitions;
  std::set<std::string> declarations, endings;
  std::set<clang::SourceLocation> replaced;
  std::set<std::pair<clang::SourceLocation, std::string>> inserted;
  std::map<clang::FileID, clang::SourceLocation> firstRegions;
};

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_EDITS_H
