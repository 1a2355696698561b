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

/// The macro that shows the runtime a value returned as `type`, if there is
/// one.
static StringRef macroThatShows(const Expr *value, QualType type) {
  if (isa<InitListExpr>(value->IgnoreImplicit()))
    return {};
  if (type->isRealType() && !type->isEnumeralType())
    return "__STENCIL_NUMBER";
  // A conversion to a base class may change the address.
  QualType written = value->IgnoreUnlessSpelledInSource()->getType();
  bool isSame = type->isPointerType() &&
                (written->isPointerType() || written->isArrayType()) &&
                written->getPointeeOrArrayElementType()->getAsCXXRecordDecl() ==
                    type->getPointeeCXXRecordDecl();
  return isSame ? "__STENCIL_POINTER" : "";
}

/// Lets STENCIL_CHECK see what the original function returns.
void Edits::exposeReturnedValues(const SourceRegion &region) {
  // The instantiations share the text, so they must agree.
  std::map<SourceLocation, std::pair<SourceLocation, StringRef>> wrappers;
  for (const Instance &instance : region.instances) {
    std::vector<const Expr *> values;
    for (const Stmt *statement : instance.statements)
      collectReturnedValues(statement, values);
    for (const Expr *value : values) {
      CharSourceRange range = Lexer::makeFileCharRange(
          CharSourceRange::getTokenRange(value->getSourceRange()),
          rewriter.getSourceMgr(), rewriter.getLangOpts());
      StringRef macro =
          macroThatShows(value, instance.function->getReturnType());
      StringRef &agreed =
          wrappers.try_emplace(range.getBegin(), range.getEnd(), macro)
              .first->second.second;
      if (agreed != macro || range.isInvalid())
        agreed = {};
    }
  }
  for (auto [begin, wrapper] : wrappers) {
    auto [end, macro] = wrapper;
    if (macro.empty())
      continue;
    rewriter.InsertTextAfter(begin, (" " + macro + "(").str());
    rewriter.InsertTextBefore(end, ")");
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
    if (isFunction || region.markers.empty())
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
  return "__STENCIL_QUIET\n" + definitions + "__STENCIL_LOUD\n";
}

} // namespace stencil
