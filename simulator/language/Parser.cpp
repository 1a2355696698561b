// Declarations and statements.
#include "simulator/language/Parser.h"

using namespace cslsim;

void Parser::Nesting::deepen() {
  if (++parser.depth > nestingLimit)
    fail(parser.peek().at,
         "nested more than " + Twine(nestingLimit) + " levels deep");
}

const Token &Parser::peek(size_t ahead) const {
  return tokens[std::min(position + ahead, tokens.size() - 1)];
}

bool Parser::sees(StringRef symbol, size_t ahead) const {
  return peek(ahead).kind == Token::Symbol && peek(ahead).text == symbol;
}

const Token &Parser::take() {
  const Token &token = peek();
  if (hasDocComments && token.itemComment.file)
    fail(token.itemComment, "a '///' comment may only come before a top-level "
                            "declaration or a member");
  if (hasDocComments && token.fileComment.file)
    fail(token.fileComment,
         "a '//!' comment may only open a file, a struct or an enum");
  if (token.kind != Token::End)
    ++position;
  return token;
}

bool Parser::accept(StringRef symbol) {
  if (!sees(symbol))
    return false;
  take();
  return true;
}

void Parser::failExpected(const Twine &what) const {
  if (peek().kind == Token::End)
    fail(peek().at, "expected " + what + " before the end of the file");
  fail(peek().at, "expected " + what + ", found '" + peek().text + "'");
}

void Parser::expect(StringRef symbol) {
  if (!accept(symbol))
    failExpected("'" + symbol + "'");
}

StringRef Parser::expectName() {
  if (peek().kind != Token::Name)
    failExpected("a name");
  return take().text;
}

Node *Parser::make(NodeKind kind, Location at,
                   std::initializer_list<const Node *> operands) {
  return &nodes.emplace_back(
      Node{.kind = kind, .at = at, .operands = operands});
}

void Parser::parseList(Node *into, StringRef closer,
                       llvm::function_ref<const Node *()> parseItem) {
  while (!accept(closer)) {
    into->operands.push_back(parseItem());
    if (!accept(",") && !sees(closer))
      failExpected("',' or '" + closer + "'");
  }
}

const Node *Parser::parseFile() {
  Node *file = make(NodeKind::List, peek().at);
  allowFileComment();
  while (peek().kind != Token::End)
    if (!accept(";"))
      file->operands.push_back(parseTopLevel());
  take();
  return file;
}

const Node *Parser::parseTopLevel() {
  Location at = peek().at;
  if (accept("comptime"))
    return make(NodeKind::Comptime, at, {parseBlock()});
  if (accept("layout"))
    return make(NodeKind::Layout, at, {parseBlock()});

  allowItemComment();
  if (peek().kind == Token::Name && peek().text == "color") {
    take();
    Node *color = make(NodeKind::Variable, at, {nullptr, nullptr, nullptr});
    color->name = expectName();
    color->isParam = color->isColor = true;
    expect(";");
    return color;
  }
  if (accept("extern"))
    return parseExtern();
  bool isExport = accept("export");
  bool isInline = !isExport && accept("inline");
  bool mustBeFunction = isInline || (!isExport && accept("noinline"));
  Node *declaration = nullptr;
  if (sees("fn") || sees("task"))
    declaration = parseFunction();
  else if (!mustBeFunction && (sees("const") || sees("var") || sees("param")))
    declaration = parseVariable();
  else
    failExpected("a declaration");
  declaration->isExport = isExport;
  declaration->isInline = isInline;
  return declaration;
}

Node *Parser::parseExtern() {
  if (!sees("var"))
    failNotModelled(peek().at, "'extern' on anything but a 'var'");
  Node *variable = parseVariable();
  if (variable->operands[2])
    fail(variable->at, "an 'extern' variable cannot have an initialiser");
  variable->isExtern = true;
  return variable;
}

/// Sections change nothing that a program can observe, and symbol names only
/// what `extern` finds.
void Parser::parseLinkAttributes(Node *declaration) {
  while (sees("linksection") || sees("linkname")) {
    declaration->hasLinkName |= take().text == "linkname";
    parseParenthesised();
  }
}

Node *Parser::parseVariable() {
  StringRef keyword = take().text;
  Node *variable = make(NodeKind::Variable, peek().at);
  variable->isConst = keyword == "const";
  variable->isParam = keyword == "param";
  variable->name = expectName();
  const Node *type = accept(":") ? parseType() : nullptr;
  parseLinkAttributes(variable);
  const Node *alignment = accept("align") ? parseParenthesised() : nullptr;
  parseLinkAttributes(variable);
  const Node *initialiser = accept("=") ? parseExpression() : nullptr;
  if (!initialiser && variable->isConst)
    fail(variable->at, "a constant needs an initialiser");
  if (!initialiser && !type && !variable->isParam)
    fail(variable->at, "a variable needs a type or an initialiser");
  expect(";");
  variable->operands = {type, alignment, initialiser};
  return variable;
}

const Node *Parser::parseParameter() {
  bool isComptime = accept("comptime");
  Node *parameter = make(NodeKind::Variable, peek().at);
  parameter->isComptime = isComptime;
  parameter->name = expectName();
  expect(":");
  parameter->operands = {parseType(), nullptr, nullptr};
  return parameter;
}

Node *Parser::parseFunction() {
  bool isTask = take().text == "task";
  addressed = make(NodeKind::List, peek().at);
  Node *function =
      make(NodeKind::Function, peek().at, {nullptr, nullptr, addressed});
  function->isTask = isTask;
  function->name = expectName();
  expect("(");
  parseList(function, ")", [&] { return parseParameter(); });
  parseLinkAttributes(function);
  if (sees("{"))
    failExpected("a return type");
  function->operands[0] = parseType();
  parseLinkAttributes(function);
  function->operands[1] = parseBlock();
  addressed = nullptr;
  return function;
}

Node *Parser::parseBlock() {
  Nesting nesting(*this);
  Node *block = make(NodeKind::Block, peek().at);
  expect("{");
  while (!accept("}"))
    if (!accept(";"))
      block->operands.push_back(parseStatement());
  return block;
}

static bool endsInBrace(const Node &node) {
  switch (node.kind) {
  case NodeKind::Block:
  case NodeKind::Switch:
    return true;
  case NodeKind::If:
    return endsInBrace(node.operands[2] ? node[2] : node[1]);
  case NodeKind::While:
  case NodeKind::For:
  case NodeKind::Comptime:
    return endsInBrace(*node.operands.back());
  default:
    return false;
  }
}

const Node *Parser::parseStatement() {
  bool isComptime = sees("comptime") && (sees("var", 1) || sees("const", 1));
  if (isComptime)
    take();
  if (sees("var") || sees("const")) {
    Node *variable = parseVariable();
    variable->isComptime = isComptime;
    return variable;
  }
  const Node *statement = parseBranch();
  if (!endsInBrace(*statement))
    expect(";");
  return statement;
}

/// What may follow `if (...)`, `else` or `=>`, or stand as a statement. No
/// operator continues a block here.
const Node *Parser::parseBranch() {
  Nesting nesting(*this);
  if (sees("comptime")) {
    Location at = take().at;
    return make(NodeKind::Comptime, at, {parseBranch()});
  }
  return seesControl() ? parseControl() : parseAssignment();
}

const Node *Parser::parseAssignment() {
  const Node *place = parseExpression();
  Location at = peek().at;
  if (accept("="))
    return make(NodeKind::Assign, at, {place, parseExpression()});
  std::optional<Operator> op = acceptUpdate();
  if (!op)
    return place;
  Node *update = make(NodeKind::Update, at, {place, parseExpression()});
  update->op = *op;
  return update;
}

bool Parser::seesControl() const {
  size_t ahead = peek().kind == Token::Name && sees(":", 1) ? 2 : 0;
  return sees("{", ahead) || sees("while", ahead) || sees("for", ahead) ||
         (sees("inline", ahead) && sees("for", ahead + 1)) || sees("if") ||
         sees("switch");
}

const Node *Parser::parseControl() {
  if (sees("if"))
    return parseIf();
  if (sees("switch"))
    return parseSwitch();
  StringRef label;
  if (peek().kind == Token::Name) {
    label = take().text;
    expect(":");
  }
  bool isInline = sees("for", 1) && accept("inline");
  Node *node = sees("while") ? parseWhile()
               : sees("for") ? parseFor()
                             : parseBlock();
  node->name = label;
  node->isInline = isInline;
  return node;
}

Node *Parser::parseIf() {
  Location at = take().at;
  const Node *condition = parseParenthesised();
  const Node *then = parseBranch();
  return make(NodeKind::If, at,
              {condition, then, accept("else") ? parseBranch() : nullptr});
}

Node *Parser::parseWhile() {
  Location at = take().at;
  const Node *condition = parseParenthesised();
  const Node *step = nullptr;
  if (accept(":")) {
    expect("(");
    step = parseBranch();
    expect(")");
  }
  return make(NodeKind::While, at, {condition, step, parseBranch()});
}

Node *Parser::parseFor() {
  Location at = take().at;
  const Node *sequence = parseParenthesised();
  expect("|");
  const Node *element = parseName();
  const Node *index = accept(",") ? parseName() : nullptr;
  expect("|");
  return make(NodeKind::For, at, {sequence, element, index, parseBranch()});
}

Node *Parser::parseSwitch() {
  Location at = take().at;
  Node *node = make(NodeKind::Switch, at, {parseParenthesised()});
  expect("{");
  parseList(node, "}", [&] {
    Node *branch = make(NodeKind::Case, peek().at, {nullptr});
    if (accept("else"))
      expect("=>");
    else if (sees("=>"))
      failExpected("a case");
    else
      parseList(branch, "=>", [&] { return parseExpression(); });
    branch->operands[0] = parseBranch();
    return branch;
  });
  return node;
}
