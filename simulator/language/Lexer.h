// Splits CSL text into tokens.
#ifndef STENCIL_SIMULATOR_LANGUAGE_LEXER_H
#define STENCIL_SIMULATOR_LANGUAGE_LEXER_H

#include "simulator/image/Diagnostics.h"

#include "llvm/Support/StringSaver.h"

namespace cslsim {

struct Token {
  /// A Symbol is punctuation or a keyword.
  enum Kind : uint8_t { End, Symbol, Name, Builtin, Integer, Float, String };
  Kind kind = End;
  Location at;
  StringRef text;
  uint64_t bits = 0;
  /// The `///` and the `//!` comment before it, which few places allow.
  Location itemComment, fileComment;
};

/// The last token is an End.
std::vector<Token> tokenize(const SourceFile &file,
                            llvm::UniqueStringSaver &names);

} // namespace cslsim

#endif // STENCIL_SIMULATOR_LANGUAGE_LEXER_H
