#include "tools/driver/Edits.h"

#include "clang/AST/ExprCXX.h"
#include "clang/Lex/Lexer.h"

using namespace clang;

namespace stencil {

void Edits::replace(CharSourceRange range, StringRef text) {
  StringRef old = Lexer::getSourceText(range, rewriter.getSourceMgr(),
                                       rewriter.getLangOpts());
  std::string lineBreaks(old.count('\n'), '\n');
  rewriter.ReplaceText(range.getBegin(), old.size(), text.str() + lineBreaks);
}

static void collectReturnedValues(const Stmt *statement,
                                  std::vector<const Expr *> &values) {
  if (!statement || isa<Expr>(statement))
    return;
  if (const auto *exit = dyn_cast<ReturnStmt>(statement);
      exit && exit->getRetValue())
    values.push_back(exit->getRetValue());
  for (const Stmt *child : statement->children())
    collectReturnedValues(child, values);
}

/// Lets STENCIL_CHECK see the number that the original function returns.
void Edits::exposeReturnedValues(const SourceRegion &region) {
  std::vector<const Expr *> values;
  for (const Instance &instance : region.instances) {
    QualType type = instance.function->getReturnType();
    if (!type->isRealType() || type->isEnumeralType())
      return;
    for (const Stmt *statement : instance.statements)
      collectReturnedValues(statement, values);
  }
  std::set<SourceLocation> wrapped;
  for (const Expr *value : values) {
    CharSourceRange range = Lexer::makeFileCharRange(
        CharSourceRange::getTokenRange(value->getSourceRange()),
        rewriter.getSourceMgr(), rewriter.getLangOpts());
    if (range.isInvalid() || isa<InitListExpr>(value->IgnoreImplicit()) ||
        !wrapped.insert(range.getBegin()).second)
      continue;
    rewriter.InsertTextAfter(range.getBegin(), " STENCIL_RETURNED(");
    rewriter.InsertTextBefore(range.getEnd(), ")");
  }
}

void Edits::addRegion(const SourceRegion &region,
                      const std::vector<Launch> &launches) {
  firstRegions.try_emplace(
      rewriter.getSourceMgr().getFileID(region.body.getBegin()),
      region.location);
  std::vector<std::string> replacements(region.markers.size());
  if (!launches.empty()) {
    bool isFunction = region.kind == SourceRegion::Kind::Function;
    LaunchText text =
        printLaunch(launches, isFunction, rewriter.getLangOpts().CPlusPlus);
    definitions += text.definitions;
    // Other pragmas may lie between ours and the loop, and belong to the loop.
    if (isFunction)
      rewriter.InsertTextAfter(region.body.getBegin(), " " + text.enter + " ");
    else
      replacements.front() = " " + text.enter + " ";
    if (region.kind == SourceRegion::Kind::Scop)
      replacements.back() = " " + text.leave + " ";
    else
      rewriter.InsertTextBefore(region.body.getEnd(), " " + text.leave + " ");
    if (isFunction)
      exposeReturnedValues(region);
  }
  for (auto [marker, replacement] : llvm::zip(region.markers, replacements))
    replace(marker, replacement);
}

std::string Edits::textOf(FileID file) const {
  const llvm::RewriteBuffer *edited = rewriter.getRewriteBufferFor(file);
  std::string text = edited ? std::string(edited->begin(), edited->end())
                            : rewriter.getSourceMgr().getBufferData(file).str();
  StringRef rest = text;
  rest.consume_front("\xEF\xBB\xBF");
  return rest.str();
}

std::string Edits::prelude() const {
  return "STENCIL_QUIET\n" + definitions + "STENCIL_LOUD\n";
}

} // namespace stencil
