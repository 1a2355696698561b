#include "tools/driver/Edits.h"

#include "clang/AST/ExprCXX.h"
#include "clang/Lex/Lexer.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;

namespace stencil {

void Edits::replace(CharSourceRange range, StringRef text) {
  StringRef old = Lexer::getSourceText(range, rewriter.getSourceMgr(),
                                       rewriter.getLangOpts());
  // A line may end in CR alone. If that came to stand before an LF, two line
  // breaks would become one.
  std::string replacement = text.str();
  for (size_t breaks = old.count('\n') + old.count('\r') - old.count("\r\n");
       breaks > 0; --breaks)
    replacement += " \n";
  rewriter.ReplaceText(range.getBegin(), old.size(),
                       replacement.empty() ? " " : replacement);
}

/// A use of `macro` at `place`. The launch names variables, members and types,
/// and one of the user's macros may have taken such a name since.
std::string Edits::shielded(const std::string &macro, const LaunchText &text,
                            SourceLocation place) const {
  std::set<StringRef> taken;
  StringRef rest = StringRef(text.definitions).split("\n#define ").second;
  while (!rest.empty()) {
    StringRef word = rest.take_while(
        [](char c) { return isAsciiIdentifierContinue(c) || !isASCII(c); });
    rest = rest.substr(word.size() + 1);
    if (!word.empty() && !word.starts_with("__") && word != "_Pragma" &&
        preprocessor.getMacroDefinitionAtLoc(
            preprocessor.getIdentifierInfo(word), place))
      taken.insert(word);
  }
  if (taken.empty())
    return " " + macro + " ";
  std::string before = " \n", after = "\n";
  for (StringRef word : taken) {
    before += llvm::formatv("#pragma push_macro(\"{0}\")\n#undef {0}\n", word);
    after += llvm::formatv("#pragma pop_macro(\"{0}\")\n", word);
  }
  std::string line = llvm::formatv(
      "#line {0}\n", rewriter.getSourceMgr().getPresumedLineNumber(place));
  return before + line + macro + after + line;
}

std::string Edits::entrance(const LaunchText &text,
                            SourceLocation place) const {
  std::string lines = shielded(text.enter, text, place);
  for (const auto &[skeleton, macro] : text.skeletons)
    lines += llvm::formatv("{0}\n#line {1}\n{2}", skeleton,
                           rewriter.getSourceMgr().getPresumedLineNumber(place),
                           shielded(macro, text, place));
  return lines;
}

void Edits::insert(const Captures::Insertion &insertion) {
  auto place = SourceLocation::getFromRawEncoding(insertion.location);
  if (!inserted.emplace(place, insertion.text).second)
    return;
  firstRegions.try_emplace(rewriter.getSourceMgr().getFileID(place), place);
  if (insertion.length)
    replace(CharSourceRange::getCharRange(
                place, place.getLocWithOffset(insertion.length)),
            insertion.text);
  else
    rewriter.InsertTextAfter(place, insertion.text);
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
                      const std::vector<KernelLaunch> &launches) {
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
    SourceLocation begin = region.body.getBegin(), end = region.body.getEnd();
    if (isFunction || region.markers.empty())
      rewriter.InsertTextAfter(begin, entrance(text, begin));
    else
      replacements.front() = entrance(text, region.markers.front().getBegin());
    if (region.kind == SourceRegion::Kind::Scop)
      replacements.back() =
          shielded(text.leave, text, region.markers.back().getBegin());
    else
      rewriter.InsertTextAfter(end, shielded(text.leave, text, end));
    if (isFunction)
      exposeReturnedValues(region);
  }
  for (auto [marker, replacement] : llvm::zip(region.markers, replacements))
    replace(marker, replacement);
}

void Edits::surround(const SourceRegion &region, const LaunchText &text) {
  definitions += text.definitions;
  SourceLocation begin = region.markers.empty()
                             ? region.body.getBegin()
                             : region.markers.front().getBegin();
  SourceLocation end = region.kind == SourceRegion::Kind::Scop
                           ? region.markers.back().getEnd()
                           : region.body.getEnd();
  rewriter.InsertTextBefore(begin, shielded(text.enter, text, begin));
  rewriter.InsertTextAfter(end, shielded(text.leave, text, end));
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
  return "__STENCIL_QUIET\n" + llvm::join(declarations, "") + definitions +
         "__STENCIL_LOUD\n";
}

std::string Edits::ending() const {
  if (endings.empty())
    return "";
  return "\n\n__STENCIL_QUIET\n" + llvm::join(endings, "") + "__STENCIL_LOUD\n";
}

} // namespace stencil
