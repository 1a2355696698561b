// Parses a CSL file.
#ifndef STENCIL_SIMULATOR_LANGUAGE_PARSER_H
#define STENCIL_SIMULATOR_LANGUAGE_PARSER_H

#include "simulator/language/Ast.h"
#include "simulator/language/Lexer.h"

#include <deque>

namespace cslsim {

class Parser {
public:
  Parser(const SourceFile &file, llvm::UniqueStringSaver &names,
         std::deque<Node> &nodes, bool hasDocComments)
      : tokens(tokenize(file, names)), nodes(nodes),
        hasDocComments(hasDocComments) {}

  /// A List of the top-level declarations and blocks.
  const Node *parseFile();

private:
  /// Counts levels of nesting for as long as it lives.
  class Nesting {
  public:
    explicit Nesting(Parser &parser) : parser(parser), outer(parser.depth) {
      deepen();
    }
    ~Nesting() { parser.depth = outer; }
    void deepen();

  private:
    Parser &parser;
    unsigned outer;
  };

  // Parser.cpp: tokens, declarations and statements.
  const Token &peek(size_t ahead = 0) const;
  bool sees(StringRef symbol, size_t ahead = 0) const;
  const Token &take();
  bool accept(StringRef symbol);
  void expect(StringRef symbol);
  StringRef expectName();
  [[noreturn]] void failExpected(const Twine &what) const;
  void allowItemComment() { tokens[position].itemComment = {}; }
  void allowFileComment() { tokens[position].fileComment = {}; }
  Node *make(NodeKind kind, Location at,
             std::initializer_list<const Node *> operands = {});
  /// Parses items up to and including `closer`; a last comma is allowed.
  void parseList(Node *into, StringRef closer,
                 llvm::function_ref<const Node *()> parseItem);

  const Node *parseTopLevel();
  Node *parseVariable();
  Node *parseExtern();
  Node *parseFunction();
  const Node *parseParameter();
  void parseLinkAttributes(Node *declaration);
  const Node *parseStatement();
  const Node *parseAssignment();
  const Node *parseBranch();
  bool seesControl() const;
  const Node *parseControl();
  Node *parseBlock();
  Node *parseIf();
  Node *parseWhile();
  Node *parseFor();
  Node *parseSwitch();

  // ExpressionParser.cpp.
  const Node *parseExpression(unsigned leastPrecedence = 0);
  const Node *parseParenthesised();
  const Node *parsePrefix();
  const Node *parseJump();
  const Node *parseType();
  const Node *parseSuffixes(const Node *base);
  const Node *parsePrimary();
  const Node *parseName();
  const Node *parseLiteral(const Node *type, Location at);
  const Node *parseTensorAccess();
  const Node *parseMembers(Node *type);
  std::optional<Operator> acceptUpdate();

  std::vector<Token> tokens;
  std::deque<Node> &nodes;
  /// In SDK 1.4 they are ordinary comments.
  bool hasDocComments;
  size_t position = 0;
  unsigned depth = 0;
  /// The names under `&` in the current function.
  Node *addressed = nullptr;
};

} // namespace cslsim

#endif // STENCIL_SIMULATOR_LANGUAGE_PARSER_H
