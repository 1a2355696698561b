// The preprocessor's directives as a file spells them, those in branches that
// were skipped too: another compile may take those.
#ifndef STENCIL_TOOLS_DRIVER_DIRECTIVES_H
#define STENCIL_TOOLS_DRIVER_DIRECTIVES_H

#include "clang/Lex/Preprocessor.h"

#include <string>
#include <vector>

namespace stencil {

/// A `_Pragma("...")` outside any other directive counts as a `#pragma`.
struct Directive {
  struct Word {
    clang::tok::TokenKind kind;
    std::string spelling;
    clang::CharSourceRange range;
  };

  clang::CharSourceRange range;
  /// Such as `include`.
  Word name;
  std::vector<Word> operands;
  /// The operands on one line, without comments.
  std::string text;
  /// Whether there is code between the directive before and this one.
  bool followsCode = false;

  bool is(llvm::StringRef other) const { return name.spelling == other; }
};

/// The tokens in a range of one file, as they are spelt.
std::vector<std::string> wordsIn(clang::SourceRange range,
                                 const clang::Preprocessor &preprocessor);

std::vector<Directive> scanDirectives(clang::FileID file,
                                      const clang::Preprocessor &preprocessor);

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_DIRECTIVES_H
