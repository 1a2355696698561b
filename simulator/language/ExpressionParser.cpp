// Expressions and types.
#include "simulator/language/Parser.h"

using namespace cslsim;

namespace {
struct Infix {
  llvm::StringLiteral symbol;
  unsigned precedence;
  NodeKind kind;
  Operator op = Operator::Add;
};
} // namespace

constexpr unsigned comparisonPrecedence = 3;

// Bitwise operators bind tighter than comparisons: Cerebras's programs write
// `count & 1 == 0`.
static constexpr Infix infixes[] = {
    {"or", 1, NodeKind::Or},
    {"and", 2, NodeKind::And},
    {"==", comparisonPrecedence, NodeKind::Binary, Operator::Equal},
    {"!=", comparisonPrecedence, NodeKind::Binary, Operator::NotEqual},
    {"<", comparisonPrecedence, NodeKind::Binary, Operator::Less},
    {"<=", comparisonPrecedence, NodeKind::Binary, Operator::LessEqual},
    {">", comparisonPrecedence, NodeKind::Binary, Operator::Greater},
    {">=", comparisonPrecedence, NodeKind::Binary, Operator::GreaterEqual},
    {"&", 4, NodeKind::Binary, Operator::BitAnd},
    {"|", 4, NodeKind::Binary, Operator::BitOr},
    {"^", 4, NodeKind::Binary, Operator::BitXor},
    {"<<", 5, NodeKind::Binary, Operator::ShiftLeft},
    {">>", 5, NodeKind::Binary, Operator::ShiftRight},
    {"+", 6, NodeKind::Binary, Operator::Add},
    {"-", 6, NodeKind::Binary, Operator::Subtract},
    {"*", 7, NodeKind::Binary, Operator::Multiply},
    {"/", 7, NodeKind::Binary, Operator::Divide},
    {"%", 7, NodeKind::Binary, Operator::Remainder}};

static const Infix *findInfix(StringRef symbol) {
  for (const Infix &infix : infixes)
    if (infix.symbol == symbol)
      return &infix;
  return nullptr;
}

std::optional<Operator> Parser::acceptUpdate() {
  StringRef symbol = peek().text;
  if (peek().kind != Token::Symbol || !symbol.consume_back("="))
    return std::nullopt;
  const Infix *infix = findInfix(symbol);
  if (!infix || infix->precedence <= comparisonPrecedence)
    return std::nullopt;
  take();
  return infix->op;
}

const Node *Parser::parseExpression(unsigned leastPrecedence) {
  Nesting nesting(*this);
  const Node *left = parsePrefix();
  while (peek().kind == Token::Symbol) {
    const Infix *infix = findInfix(peek().text);
    if (!infix || infix->precedence < leastPrecedence)
      break;
    nesting.deepen();
    Location at = take().at;
    Node *node =
        make(infix->kind, at, {left, parseExpression(infix->precedence + 1)});
    node->op = infix->op;
    left = node;
  }
  return left;
}

const Node *Parser::parseParenthesised() {
  expect("(");
  const Node *inner = parseExpression();
  expect(")");
  return inner;
}

const Node *Parser::parsePrefix() {
  Location at = peek().at;
  for (auto [symbol, kind] : {std::pair{"-", NodeKind::Negate},
                              {"!", NodeKind::Not},
                              {"~", NodeKind::Complement},
                              {"&", NodeKind::AddressOf}}) {
    if (!accept(symbol))
      continue;
    Nesting nesting(*this);
    const Node *operand = parsePrefix();
    if (kind == NodeKind::AddressOf && addressed &&
        operand->kind == NodeKind::Name)
      addressed->operands.push_back(operand);
    return make(kind, at, {operand});
  }
  if (accept("comptime"))
    return make(NodeKind::Comptime, at, {parseExpression()});
  if (sees("return") || sees("break") || sees("continue"))
    return parseJump();
  if (seesControl())
    return parseControl();
  const Node *node = parseType();
  return sees("{") ? parseSuffixes(parseLiteral(node, at)) : node;
}

const Node *Parser::parseJump() {
  const Token &keyword = take();
  NodeKind kind = keyword.text == "return"  ? NodeKind::Return
                  : keyword.text == "break" ? NodeKind::Break
                                            : NodeKind::Continue;
  Node *jump = make(kind, keyword.at, {nullptr});
  if (kind != NodeKind::Return && accept(":"))
    jump->name = expectName();
  if (kind != NodeKind::Continue && !sees(";") && !sees(",") && !sees("}") &&
      !sees(")") && !sees("else"))
    jump->operands[0] = parseExpression();
  return jump;
}

/// A type, or any expression without operators and typed literals.
const Node *Parser::parseType() {
  Nesting nesting(*this);
  Location at = peek().at;
  bool isMany = sees("[") && sees("*", 1) && sees("]", 2);
  if (isMany || sees("*")) {
    for (unsigned token = 0; token < (isMany ? 3 : 1); ++token)
      take();
    Node *pointer = make(NodeKind::PointerType, at);
    pointer->isMany = isMany;
    pointer->isConst = accept("const");
    pointer->operands = {parseType()};
    return pointer;
  }
  if (accept("[")) {
    Node *array = make(NodeKind::ArrayType, at, {nullptr});
    if (sees("]"))
      failExpected("a dimension");
    parseList(array, "]", [&] { return parseExpression(); });
    array->operands[0] = parseType();
    return array;
  }
  if (sees("fn") || sees("task")) {
    Node *function = make(NodeKind::FunctionType, at, {nullptr});
    function->isTask = take().text == "task";
    expect("(");
    parseList(function, ")", [&] {
      if (peek().kind == Token::Name && sees(":", 1))
        return parseParameter()->operands[0];
      return parseType();
    });
    function->operands[0] = parseType();
    return function;
  }
  return parseSuffixes(parsePrimary());
}

const Node *Parser::parseSuffixes(const Node *base) {
  Nesting nesting(*this);
  while (true) {
    Node *node = nullptr;
    if (accept("(")) {
      node = make(NodeKind::Call, base->at, {base});
      parseList(node, ")", [&] { return parseExpression(); });
    } else if (accept("[")) {
      node = make(NodeKind::Index, base->at, {base});
      parseList(node, "]", [&] { return parseExpression(); });
    } else if (accept(".*")) {
      node = make(NodeKind::Dereference, base->at, {base});
    } else if (accept(".")) {
      node = make(NodeKind::Member, base->at, {base});
      node->name = expectName();
    } else {
      return base;
    }
    nesting.deepen();
    base = node;
  }
}

const Node *Parser::parseName() {
  Node *node = make(NodeKind::Name, peek().at);
  node->name = expectName();
  return node;
}

const Node *Parser::parsePrimary() {
  Location at = peek().at;
  switch (peek().kind) {
  case Token::Name:
    return parseName();
  case Token::Integer:
  case Token::Float:
  case Token::String: {
    const Token &token = take();
    Node *node = make(token.kind == Token::Integer ? NodeKind::Integer
                      : token.kind == Token::Float ? NodeKind::Float
                                                   : NodeKind::String,
                      at);
    node->name = token.text;
    node->bits = token.bits;
    return node;
  }
  case Token::Builtin: {
    Node *call = make(NodeKind::BuiltinCall, at);
    call->name = take().text;
    expect("(");
    parseList(call, ")", [&] { return parseExpression(); });
    return call;
  }
  default:
    break;
  }
  if (sees("("))
    return parseParenthesised();
  if (sees("|"))
    return parseTensorAccess();
  if (accept("."))
    return parseLiteral(nullptr, at);
  if (accept("struct"))
    return parseMembers(make(NodeKind::StructType, at));
  if (accept("enum"))
    return parseMembers(make(NodeKind::EnumType, at, {parseParenthesised()}));
  if (sees("union") || sees("packed") || sees("extern") || sees("asm"))
    failNotModelled(at, "'" + peek().text + "'");
  failExpected("an expression");
}

const Node *Parser::parseLiteral(const Node *type, Location at) {
  Node *literal = make(NodeKind::Literal, at, {type});
  expect("{");
  parseList(literal, "}", [&] {
    Node *field = make(NodeKind::Field, peek().at);
    if (sees(".") && !sees("{", 1)) {
      take();
      field->name = expectName();
      expect("=");
    }
    field->operands = {parseExpression()};
    return field;
  });
  return literal;
}

const Node *Parser::parseTensorAccess() {
  Location at = take().at;
  Node *variables = make(NodeKind::List, at);
  parseList(variables, "|", [&] { return parseName(); });
  Node *extents = make(NodeKind::List, at);
  expect("{");
  parseList(extents, "}", [&] { return parseExpression(); });
  expect("->");
  const Node *element = parseType();
  if (element->kind != NodeKind::Index)
    fail(element->at, "expected an element of a tensor after '->'");
  return make(NodeKind::TensorAccess, at, {variables, extents, element});
}

const Node *Parser::parseMembers(Node *type) {
  expect("{");
  allowFileComment();
  parseList(type, "}", [&] {
    allowItemComment();
    Node *field = make(NodeKind::Field, peek().at, {nullptr});
    field->name = expectName();
    if (type->kind == NodeKind::StructType) {
      expect(":");
      field->operands[0] = parseType();
    } else if (accept("=")) {
      field->operands[0] = parseExpression();
    }
    return field;
  });
  return type;
}
