#include "tools/driver/Directives.h"

using namespace clang;

namespace stencil {

std::vector<std::string> wordsIn(SourceRange range,
                                 const Preprocessor &preprocessor) {
  const SourceManager &sources = preprocessor.getSourceManager();
  auto [file, offset] = sources.getDecomposedLoc(range.getBegin());
  StringRef text = sources.getBufferData(file);
  Lexer lexer(sources.getLocForStartOfFile(file), preprocessor.getLangOpts(),
              text.begin(), text.begin() + offset, text.end());
  std::vector<std::string> words;
  Token token;
  for (lexer.LexFromRawLexer(token);
       token.isNot(tok::eof) && token.getLocation() < range.getEnd();
       lexer.LexFromRawLexer(token))
    words.push_back(preprocessor.getSpelling(token));
  return words;
}

std::vector<Directive> scanDirectives(FileID file,
                                      const Preprocessor &preprocessor) {
  const SourceManager &sources = preprocessor.getSourceManager();
  Lexer lexer(file, sources.getBufferOrFake(file), sources,
              preprocessor.getLangOpts());
  Token token;
  lexer.LexFromRawLexer(token);
  auto takeWord = [&] {
    Directive::Word word{
        token.getKind(), preprocessor.getSpelling(token),
        CharSourceRange::getCharRange(token.getLocation(), token.getEndLoc())};
    lexer.LexFromRawLexer(token);
    return word;
  };
  auto lineGoesOn = [&] {
    return token.isNot(tok::eof) && !token.isAtStartOfLine();
  };

  std::vector<Directive> directives;
  bool followsCode = false;
  while (token.isNot(tok::eof)) {
    bool isOperator =
        token.is(tok::raw_identifier) && token.getRawIdentifier() == "_Pragma";
    if (!isOperator && !(token.is(tok::hash) && token.isAtStartOfLine())) {
      followsCode = true;
      lexer.LexFromRawLexer(token);
      continue;
    }
    Directive directive{.range = takeWord().range,
                        .name = {tok::raw_identifier, "pragma"}};
    if (!isOperator && !lineGoesOn())
      continue;
    if (!isOperator)
      directive.name = takeWord();
    directive.range.setEnd(token.getLocation());
    while (isOperator
               ? token.isOneOf(tok::l_paren, tok::string_literal, tok::r_paren)
               : lineGoesOn()) {
      if (token.hasLeadingSpace() && !directive.text.empty())
        directive.text += ' ';
      const auto &word = directive.operands.emplace_back(takeWord());
      directive.text += word.spelling;
      directive.range.setEnd(word.range.getEnd());
      if (isOperator && word.kind == tok::r_paren)
        break;
    }
    if (isOperator)
      directive.text =
          StringRef(directive.text).split('"').second.rsplit('"').first.str();
    else if (directive.operands.empty())
      directive.range.setEnd(directive.name.range.getEnd());
    directive.followsCode = std::exchange(followsCode, false);
    directives.push_back(std::move(directive));
  }
  return directives;
}

} // namespace stencil
