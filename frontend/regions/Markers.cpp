#include "frontend/regions/Markers.h"

#include "frontend/Refusal.h"

#include "clang/Basic/ParsedAttrInfo.h"
#include "clang/Lex/Pragma.h"
#include "clang/Sema/ParsedAttr.h"

using namespace clang;

namespace stencil::frontend {

constexpr llvm::StringLiteral kStencilTag = "stencil";
constexpr llvm::StringLiteral kHostTag = "stencil host";
constexpr llvm::StringLiteral kScopTag = "stencil scop";
constexpr llvm::StringLiteral kEndScopTag = "stencil endscop";
constexpr llvm::StringLiteral kKernelTag = "stencil::kernel";

namespace {

using Tokens = SmallVector<Token, 8>;

/// Tokens that take a pragma's place, as if it were a macro.
class Replacement {
public:
  Replacement(Preprocessor &preprocessor, SourceRange pragma)
      : preprocessor(preprocessor), pragma(pragma) {}

  void add(tok::TokenKind kind, StringRef spelling) {
    Token &token = tokens.emplace_back();
    token.startToken();
    token.setKind(kind);
    token.setFlag(Token::LeadingSpace);
    preprocessor.CreateString(spelling, token, pragma.getBegin(),
                              pragma.getEnd());
    if (tok::getKeywordSpelling(kind))
      token.setIdentifierInfo(preprocessor.getIdentifierInfo(spelling));
  }

  void add(std::initializer_list<tok::TokenKind> kinds) {
    for (tok::TokenKind kind : kinds) {
      const char *keyword = tok::getKeywordSpelling(kind);
      add(kind, keyword ? keyword : tok::getPunctuatorSpelling(kind));
    }
  }

  void addTag(StringRef text) {
    add({tok::l_paren, tok::kw_void, tok::r_paren});
    add(tok::string_literal, ("\"" + text + "\"").str());
    add({tok::semi});
  }

  void addExpression(const Tokens &expression) {
    add({tok::l_paren, tok::kw_void, tok::r_paren, tok::l_paren});
    tokens.append(expression);
    add({tok::r_paren, tok::semi});
  }

  void enter() {
    preprocessor.EnterTokenStream(
        ArrayRef(tokens).copy(preprocessor.getPreprocessorAllocator()),
        /*DisableMacroExpansion=*/true, /*IsReinject=*/false);
  }

private:
  Preprocessor &preprocessor;
  SourceRange pragma;
  Tokens tokens;
};

class ClauseParser {
public:
  explicit ClauseParser(Preprocessor &preprocessor)
      : preprocessor(preprocessor) {}

  /// Reads to the end of the line, whether or not it succeeds.
  bool parse() {
    preprocessor.LexUnexpandedToken(token);
    if ((isHost = preprocessor.getSpelling(token) == "host"))
      preprocessor.LexUnexpandedToken(token);
    while (token.isNot(tok::eod)) {
      if (token.isNot(tok::comma) && !parseClause()) {
        if (token.isNot(tok::eod))
          preprocessor.DiscardUntilEndOfDirective();
        return false;
      }
      preprocessor.LexUnexpandedToken(token);
    }
    return true;
  }

  Token token;
  StringRef name;
  SmallVector<Tokens> bindingSides;
  bool isHost = false;
  /// Each clause of a host statement, and where its arrays end among the sides.
  SmallVector<std::pair<StringRef, size_t>> lists;

private:
  bool parseList(StringRef clause) {
    constexpr llvm::StringLiteral kForm =
        "write reads(a, ...) or writes(b, ...)";
    if (clause != "reads" && clause != "writes")
      return fail("unknown clause '" + clause + "' in '#pragma stencil host'",
                  kForm);
    preprocessor.LexUnexpandedToken(token);
    if (token.isNot(tok::l_paren))
      return fail("expected '(' after '" + clause + "'", kForm);
    size_t first = bindingSides.size();
    while (parseSide() && token.is(tok::comma))
      ;
    if (bindingSides.size() == first + 1 && bindingSides.back().empty())
      bindingSides.pop_back();
    else if (bindingSides.back().empty())
      return fail("expected an array in the " + clause + " clause", kForm);
    lists.emplace_back(clause == "reads" ? "reads" : "writes",
                       bindingSides.size());
    return token.is(tok::r_paren) ||
           fail("expected ')' after the arrays", kForm);
  }

  bool fail(const Twine &message, const Twine &remedy, FixItHint fix = {}) {
    report(preprocessor.getDiagnostics(), {.location = token.getLocation(),
                                           .message = message.str(),
                                           .remedy = remedy.str(),
                                           .fix = std::move(fix)});
    return false;
  }

  bool parseClause() {
    std::string clause = preprocessor.getSpelling(token);
    if (isHost)
      return parseList(clause);
    if (clause != "name" && clause != "bind")
      return failUnknown(clause);
    preprocessor.LexUnexpandedToken(token);
    if (token.isNot(tok::l_paren))
      return fail("expected '(' after '" + clause + "'",
                  "write name(identifier) or bind(size = constant, ...)");
    return clause == "name" ? parseName() : parseBindings();
  }

  bool failUnknown(StringRef clause) {
    std::string message =
        ("unknown clause '" + clause + "' in '#pragma stencil'").str();
    for (StringRef known : {"name", "bind"})
      if (clause.edit_distance_insensitive(known) <= 2)
        return fail(message, "did you mean '" + known + "'?",
                    FixItHint::CreateReplacement(token.getLocation(), known));
    return fail(message, "the clauses are name(identifier) and "
                         "bind(size = constant, ...)");
  }

  bool parseName() {
    preprocessor.Lex(token);
    if (!name.empty())
      return fail("the region already has a name", "remove one name clause");
    if (const IdentifierInfo *identifier = token.getIdentifierInfo()) {
      name = identifier->getName();
      preprocessor.Lex(token);
    }
    return (!name.empty() && token.is(tok::r_paren)) ||
           fail("the name clause takes one identifier", "write name(heat)");
  }

  bool parseBindings() {
    do {
      if (!parseSide() || token.isNot(tok::equal) || !parseSide() ||
          token.is(tok::equal))
        return fail("expected 'size = constant' in the bind clause",
                    "write bind(nx = 100, ny = 200)");
    } while (token.is(tok::comma));
    return true;
  }

  /// Collects tokens up to a '=', ',' or ')' that is outside brackets.
  bool parseSide() {
    Tokens &side = bindingSides.emplace_back();
    int depth = 0;
    for (preprocessor.Lex(token); token.isNot(tok::eod);
         preprocessor.Lex(token)) {
      if (depth == 0 && token.isOneOf(tok::equal, tok::comma, tok::r_paren))
        return !side.empty();
      depth += token.isOneOf(tok::l_paren, tok::l_square, tok::l_brace);
      depth -= token.isOneOf(tok::r_paren, tok::r_square, tok::r_brace);
      side.push_back(token);
    }
    return false;
  }

  Preprocessor &preprocessor;
};

/// Whether a declaration plainly follows. Left to the parser, a pragma above a
/// function would draw an error about tokens that the user never wrote.
bool precedesDeclaration(Preprocessor &preprocessor, SourceLocation end) {
  Token next;
  if (end.isMacroID() ||
      Lexer::getRawToken(end, next, preprocessor.getSourceManager(),
                         preprocessor.getLangOpts(),
                         /*IgnoreWhiteSpace=*/true) ||
      next.isNot(tok::raw_identifier))
    return false;
  return llvm::is_contained<StringRef>({"auto", "bool", "const", "double",
                                        "extern", "float", "inline", "int",
                                        "static", "template", "void"},
                                       next.getRawIdentifier());
}

struct StencilHandler : PragmaHandler {
  StencilHandler() : PragmaHandler("stencil") {}

  void HandlePragma(Preprocessor &preprocessor, PragmaIntroducer introducer,
                    Token &) override {
    ClauseParser clauses(preprocessor);
    if (!clauses.parse())
      return;
    SourceLocation end = clauses.token.getLocation();
    if (clauses.isHost && precedesDeclaration(preprocessor, end)) {
      report(preprocessor.getDiagnostics(),
             {introducer.Loc,
              "'#pragma stencil host' cannot precede a declaration",
              "declare the variable first, and mark the assignment to it"});
      return;
    }
    if (precedesDeclaration(preprocessor, end)) {
      report(preprocessor.getDiagnostics(),
             {introducer.Loc,
              "'#pragma stencil' must precede a loop or a block",
              "to mark a whole function, write [[stencil::kernel]] before it"});
      return;
    }
    Replacement marker(preprocessor, {introducer.Loc, end});
    marker.add({tok::kw_if, tok::l_paren});
    marker.add(tok::numeric_constant, "0");
    marker.add({tok::r_paren, tok::l_brace});
    marker.addTag(clauses.isHost ? kHostTag : kStencilTag);
    if (!clauses.isHost)
      marker.addTag(clauses.name);
    size_t next = 0;
    for (auto [clause, last] : clauses.lists)
      for (marker.addTag(clause); next < last; ++next)
        marker.addExpression(clauses.bindingSides[next]);
    for (const Tokens &side : llvm::drop_begin(clauses.bindingSides, next))
      marker.addExpression(side);
    marker.add({tok::r_brace, tok::kw_else});
    marker.enter();
  }
};

template <bool Opens> struct ScopHandler : PragmaHandler {
  ScopHandler() : PragmaHandler(Opens ? "scop" : "endscop") {}

  void HandlePragma(Preprocessor &preprocessor, PragmaIntroducer introducer,
                    Token &token) override {
    while (token.isNot(tok::eod))
      preprocessor.LexUnexpandedToken(token);
    Replacement marker(preprocessor, {introducer.Loc, token.getLocation()});
    marker.addTag(Opens ? kScopTag : kEndScopTag);
    marker.enter();
  }
};

struct KernelAttribute : ParsedAttrInfo {
  KernelAttribute() {
    static const Spelling spellings[] = {
        {ParsedAttr::AS_CXX11, kKernelTag.begin()},
        {ParsedAttr::AS_C23, kKernelTag.begin()}};
    Spellings = spellings;
  }

  AttrHandling handleDeclAttribute(Sema &sema, Decl *declaration,
                                   const ParsedAttr &attribute) const override {
    if (!isa<FunctionDecl>(declaration)) {
      report(sema.getDiagnostics(),
             {attribute.getLoc(), "[[stencil::kernel]] applies to functions",
              "to mark a loop, write '#pragma stencil' above it"});
      return AttributeNotApplied;
    }
    SourceRange name(attribute.getScopeLoc(), attribute.getRange().getEnd());
    declaration->addAttr(
        AnnotateAttr::Create(sema.Context, kKernelTag, nullptr, 0, name));
    return AttributeApplied;
  }
};

const PragmaHandlerRegistry::Add<StencilHandler> kStencil("stencil", "");
const PragmaHandlerRegistry::Add<ScopHandler<true>> kScop("scop", "");
const PragmaHandlerRegistry::Add<ScopHandler<false>> kEndScop("endscop", "");
const ParsedAttrInfoRegistry::Add<KernelAttribute> kKernel("kernel", "");

} // namespace

static const Expr *discarded(const Stmt *statement) {
  if (const auto *full = dyn_cast_or_null<FullExpr>(statement))
    statement = full->getSubExpr();
  const auto *cast = dyn_cast_or_null<CStyleCastExpr>(statement);
  return cast ? cast->getSubExpr()->IgnoreParenImpCasts() : nullptr;
}

static std::optional<StringRef> tagOf(const Stmt *statement) {
  const auto *text = dyn_cast_or_null<StringLiteral>(discarded(statement));
  if (!text || !text->isOrdinary())
    return std::nullopt;
  return text->getString();
}

std::optional<StencilPragma> asStencilPragma(const Stmt *statement) {
  const auto *marker = dyn_cast<IfStmt>(statement);
  const auto *block =
      marker ? dyn_cast_or_null<CompoundStmt>(marker->getThen()) : nullptr;
  if (!block || block->size() < 2 || !marker->getElse() ||
      tagOf(block->body_front()) != kStencilTag)
    return std::nullopt;
  ArrayRef<Stmt *> parts(block->body_begin(), block->size());
  StencilPragma pragma{marker, tagOf(parts[1]).value_or("")};
  for (size_t i = 2; i + 1 < parts.size(); i += 2)
    if (discarded(parts[i]) && discarded(parts[i + 1]))
      pragma.binds.emplace_back(discarded(parts[i]), discarded(parts[i + 1]));
  return pragma;
}

std::optional<HostPragma> asHostPragma(const Stmt *statement) {
  const auto *marker = dyn_cast<IfStmt>(statement);
  const auto *block =
      marker ? dyn_cast_or_null<CompoundStmt>(marker->getThen()) : nullptr;
  if (!block || block->body_empty() || !marker->getElse() ||
      tagOf(block->body_front()) != kHostTag)
    return std::nullopt;
  HostPragma pragma{marker, block->size() > 1};
  bool writes = false;
  for (const Stmt *part : llvm::drop_begin(block->body()))
    if (std::optional<StringRef> clause = tagOf(part))
      writes = *clause == "writes";
    else if (const Expr *array = discarded(part))
      (writes ? pragma.writes : pragma.reads).push_back(array);
  return pragma;
}

bool isScopPragma(const Stmt *statement) {
  return tagOf(statement) == kScopTag;
}

bool isEndScopPragma(const Stmt *statement) {
  return tagOf(statement) == kEndScopTag;
}

bool isKernelAttribute(const Attr *attribute) {
  const auto *annotation = dyn_cast<AnnotateAttr>(attribute);
  return annotation && annotation->getAnnotation() == kKernelTag;
}

} // namespace stencil::frontend
