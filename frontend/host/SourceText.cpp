#include "frontend/host/SourceText.h"

#include "frontend/Syntax.h"

#include "clang/Lex/Lexer.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Regex.h"

using namespace clang;

namespace stencil::frontend {

using Replacements = ArrayRef<std::pair<const Expr *, std::string>>;

std::string lineMarker(SourceLocation location, const ASTContext &ast) {
  return llvm::formatv("\n#line {0}\n",
                       ast.getSourceManager().getPresumedLineNumber(location));
}

/// Clang ends a directive before the statement that it governs.
static SourceLocation endOf(const Stmt *code) {
  SmallVector<const Stmt *> parts = partsOf(code);
  bool endsInPart =
      isDirective(code) || isa<IfStmt, ForStmt, WhileStmt, CXXForRangeStmt,
                               LabelStmt, AttributedStmt>(code);
  return endsInPart && !parts.empty() ? endOf(parts.back()) : code->getEndLoc();
}

CharSourceRange charactersOf(const Stmt *code, const ASTContext &ast) {
  return Lexer::makeFileCharRange(
      CharSourceRange::getTokenRange(code->getBeginLoc(), endOf(code)),
      ast.getSourceManager(), ast.getLangOpts());
}

namespace {

struct Replacer : PrinterHelper {
  explicit Replacer(Replacements replaced) : replaced(replaced) {}

  bool handledStmt(Stmt *code, raw_ostream &stream) override {
    for (const auto &[part, text] : replaced)
      if (part == code)
        return stream << text, true;
    return false;
  }

  Replacements replaced;
};

} // namespace

/// Copies the source text of `code`. Fails unless all of it is written in the
/// file, and its macros mean the same at `destination`.
static std::optional<std::string> quote(const Stmt *code,
                                        SourceLocation destination,
                                        Replacements replaced,
                                        const ASTContext &ast) {
  const SourceManager &sources = ast.getSourceManager();
  auto between = [&](SourceLocation begin, SourceLocation end) {
    return Lexer::getSourceText(CharSourceRange::getCharRange(begin, end),
                                sources, ast.getLangOpts());
  };
  CharSourceRange range = charactersOf(code, ast);
  if (range.isInvalid() ||
      !sources.isWrittenInSameFile(range.getBegin(), destination) ||
      llvm::Regex("#[ \t]*(define|undef|include|line)")
          .match(between(destination, range.getEnd())) ||
      llvm::Regex("#[ \t]*(if|el|endif)")
          .match(between(range.getBegin(), range.getEnd())))
    return std::nullopt;

  std::map<SourceLocation, std::pair<SourceLocation, StringRef>> holes;
  for (const auto &[part, text] : replaced) {
    if (!contains(code, [&](const Stmt *inner) { return inner == part; }))
      continue;
    // A macro may use its argument twice, or spell it out.
    CharSourceRange hole = charactersOf(part, ast);
    if (hole.isInvalid() || sources.isMacroArgExpansion(part->getBeginLoc()))
      return std::nullopt;
    holes[hole.getBegin()] = {hole.getEnd(), text};
  }
  std::string copy = lineMarker(range.getBegin(), ast);
  SourceLocation next = range.getBegin();
  for (auto [begin, hole] : holes) {
    copy += (between(next, begin) + hole.second).str();
    next = hole.first;
  }
  return copy + between(next, range.getEnd()).str();
}

/// The names that are left in `code` though they are macros too, as after
/// `#define printf(...) printf("rank 0: " __VA_ARGS__)`.
static llvm::SetVector<StringRef> macroNamesIn(const Stmt *code) {
  llvm::SetVector<StringRef> names;
  contains(code, [&](const Stmt *part) {
    const IdentifierInfo *name = nullptr;
    if (const auto *use = dyn_cast<DeclRefExpr>(part))
      name = use->getDecl()->getIdentifier();
    else if (const auto *access = dyn_cast<MemberExpr>(part))
      name = access->getMemberDecl()->getIdentifier();
    if (name && name->hadMacroDefinition())
      names.insert(name->getName());
    return false;
  });
  return names;
}

std::string copyOfText(const Stmt *code, SourceLocation destination,
                       Replacements replaced, const ASTContext &ast) {
  if (std::optional<std::string> text = quote(code, destination, replaced, ast))
    return *text;
  std::string text = lineMarker(code->getBeginLoc(), ast);
  llvm::raw_string_ostream stream(text);
  Replacer replacer(replaced);
  PrintingPolicy policy = ast.getPrintingPolicy();
  policy.SuppressImplicitBase = policy.SuppressUnwrittenScope = true;
  code->printPretty(stream, &replacer, policy);
  // The text is already expanded, and must not be expanded again.
  for (StringRef name : macroNamesIn(code))
    text = llvm::formatv("\n#pragma push_macro(\"{0}\")\n#undef {0}{1}"
                         "\n#pragma pop_macro(\"{0}\"){2}",
                         name, text, lineMarker(code->getBeginLoc(), ast));
  return text;
}

std::string copyOfDeclaration(const Decl *declaration) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  const auto *alias = dyn_cast<TypedefNameDecl>(declaration);
  const TagDecl *unnamed =
      alias ? alias->getAnonDeclWithTypedefName() : nullptr;
  if (const auto *tag = dyn_cast<TagDecl>(declaration);
      tag && !tag->getIdentifier() &&
      (!tag->isEnum() || tag->getTypedefNameForAnonDecl()))
    return "";
  if (unnamed) {
    stream << "typedef ";
    unnamed->print(stream);
    stream << " " << alias->getName();
  } else {
    declaration->print(stream);
  }
  return text + "; ";
}

} // namespace stencil::frontend
