#include "simulator/language/Lexer.h"

#include "llvm/ADT/StringExtras.h"

#include <bit>

using namespace cslsim;

static constexpr llvm::StringLiteral keywords[] = {
    "align",    "and",  "asm",    "break",  "comptime", "const",
    "continue", "else", "enum",   "export", "extern",   "fn",
    "for",      "if",   "inline", "layout", "linkname", "linksection",
    "noinline", "or",   "packed", "param",  "return",   "struct",
    "switch",   "task", "union",  "var",    "volatile", "while"};

/// Longer ones first.
static constexpr llvm::StringLiteral punctuation[] = {
    "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "+=", "-=", "*=",
    "/=",  "%=",  "&=", "|=", "^=", "->", "=>", ".*", "+",  "-",  "*",
    "/",   "%",   "&",  "|",  "^",  "~",  "!",  "<",  ">",  "=",  "(",
    ")",   "[",   "]",  "{",  "}",  ",",  ";",  ":",  "."};

static bool isNameCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

namespace {

class Lexer {
public:
  Lexer(const SourceFile &file, llvm::UniqueStringSaver &names)
      : file(file), names(names), rest(file.text), lineStart(rest.data()) {}

  Token next() {
    Token token;
    skipSpace(token);
    token.at = here();
    if (rest.empty())
      return token;
    char first = rest.front();
    if (llvm::isDigit(first))
      lexNumber(token);
    else if (first == '"' || first == '\'')
      lexQuoted(token);
    else if (first == '@' || isNameCharacter(first))
      lexName(token);
    else
      lexPunctuation(token);
    return token;
  }

private:
  Location here() const {
    return {&file, line, static_cast<uint32_t>(rest.data() - lineStart + 1)};
  }

  StringRef take(size_t length) {
    StringRef taken = rest.take_front(length);
    rest = rest.substr(length);
    return taken;
  }

  void skipSpace(Token &token) {
    while (!rest.empty()) {
      if (rest.consume_front("\n")) {
        ++line;
        lineStart = rest.data();
      } else if (llvm::isSpace(rest.front())) {
        take(1);
      } else if (rest.starts_with("//")) {
        if (rest.starts_with("///") && !rest.starts_with("////"))
          token.itemComment = here();
        if (rest.starts_with("//!"))
          token.fileComment = here();
        take(rest.find_if(
            [](char c) { return c == '\n' || !llvm::isASCII(c); }));
      } else {
        return;
      }
    }
  }

  void lexName(Token &token) {
    bool isBuiltin = rest.consume_front("@");
    token.text = names.save(take(rest.find_if_not(isNameCharacter)));
    if (isBuiltin)
      token.kind = Token::Builtin;
    else if (llvm::is_contained(keywords, token.text))
      token.kind = Token::Symbol;
    else
      token.kind = Token::Name;
  }

  void lexNumber(Token &token) {
    bool hasRadix =
        rest.size() > 1 && rest[0] == '0' && StringRef("xbo").contains(rest[1]);
    size_t length = 0;
    bool isFloat = false;
    for (; length < rest.size(); ++length) {
      char c = rest[length];
      bool isExponentSign = (c == '+' || c == '-') && !hasRadix &&
                            llvm::toLower(rest[length - 1]) == 'e';
      if (!isNameCharacter(c) && c != '.' && !isExponentSign)
        break;
      isFloat |= c == '.' || (!hasRadix && llvm::toLower(c) == 'e');
    }
    token.text = take(length);
    if (isFloat) {
      double value = 0;
      if (hasRadix || !llvm::to_float(token.text, value))
        fail(token.at, "malformed number '" + token.text + "'");
      token.kind = Token::Float;
      token.bits = std::bit_cast<uint64_t>(value);
      return;
    }
    llvm::APInt value;
    if (token.text.getAsInteger(hasRadix ? 0 : 10, value))
      fail(token.at, "malformed number '" + token.text + "'");
    if (value.getActiveBits() > 63)
      failNotModelled(token.at, "a comptime_int beyond 64 bits");
    token.kind = Token::Integer;
    token.bits = value.getZExtValue();
  }

  char lexEscape() {
    Location at = here();
    if (rest.consume_front("x")) {
      uint8_t byte = 0;
      if (rest.size() < 2 || take(2).getAsInteger(16, byte))
        fail(at, "expected two hexadecimal digits after '\\x'");
      return static_cast<char>(byte);
    }
    size_t index =
        rest.empty() ? StringRef::npos : StringRef("nrt\\'\"").find(rest[0]);
    if (index == StringRef::npos)
      fail(at, "unknown escape sequence");
    take(1);
    return "\n\r\t\\'\""[index];
  }

  void lexQuoted(Token &token) {
    StringRef quote = take(1);
    std::string bytes;
    while (!rest.consume_front(quote)) {
      if (rest.empty() || rest.front() == '\n')
        fail(token.at, "the closing quote is missing");
      bytes += rest.consume_front("\\") ? lexEscape() : take(1).front();
    }
    if (quote == "\"") {
      token.kind = Token::String;
      token.text = names.save(bytes);
      return;
    }
    if (bytes.size() != 1)
      fail(token.at, "a character literal holds one byte");
    token.kind = Token::Integer;
    token.bits = static_cast<uint8_t>(bytes.front());
  }

  void lexPunctuation(Token &token) {
    if (rest.starts_with("/*"))
      fail(token.at, "CSL has no block comments");
    if (rest.starts_with("\xEF\xBB\xBF"))
      fail(token.at,
           "CSL has no byte order mark; save the file as plain ASCII");
    if (!llvm::isASCII(rest.front()))
      fail(token.at, "only a string may hold characters that are not ASCII");
    for (StringRef symbol : punctuation) {
      if (rest.consume_front(symbol)) {
        token.kind = Token::Symbol;
        token.text = symbol;
        return;
      }
    }
    fail(token.at, formatv("unexpected byte {0:x2}",
                           unsigned{static_cast<uint8_t>(rest.front())}));
  }

  const SourceFile &file;
  llvm::UniqueStringSaver &names;
  StringRef rest;
  const char *lineStart;
  uint32_t line = 1;
};

} // namespace

std::vector<Token> cslsim::tokenize(const SourceFile &file,
                                    llvm::UniqueStringSaver &names) {
  Lexer lexer(file, names);
  std::vector<Token> tokens;
  do
    tokens.push_back(lexer.next());
  while (tokens.back().kind != Token::End);
  return tokens;
}
