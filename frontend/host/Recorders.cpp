#include "frontend/host/Recorders.h"

#include "frontend/host/SourceText.h"
#include "frontend/import/ImportContext.h"

#include "clang/Lex/Lexer.h"

using namespace clang;
using llvm::formatv;

namespace stencil::frontend {

/// What a reply is called in the site's text; its key, if it is the host's.
static std::optional<std::string> nameOf(const Object *reply,
                                         const HostSite &site) {
  if (reply->host)
    return reply->key;
  if (reply == site.result)
    return "__stencil_reply";
  for (const NamedLocal &name :
       llvm::concat<const NamedLocal>(site.names, site.declared))
    if (name.object == reply)
      return name.declaration->getNameAsString();
  return std::nullopt;
}

/// Puts `call` after the site's code, wherever that stands.
static bool insertAfter(const HostSite &site, const std::string &call,
                        Captures &captures) {
  const ASTContext &ast = site.function->getASTContext();
  const Stmt *last = site.code.back();
  CharSourceRange range = charactersOf(last, ast);
  if (range.isInvalid() ||
      ast.getSourceManager().isMacroArgExpansion(last->getBeginLoc()))
    return false;
  auto insert = [&](SourceLocation place, std::string text) {
    captures.insertions.push_back({place.getRawEncoding(), 0, std::move(text)});
  };
  if (site.kind == HostSite::Kind::Value) {
    bool isTest = site.result->type->isBooleanType();
    insert(range.getBegin(),
           formatv(" __extension__({{ {0} __stencil_reply = (",
                   !isTest                       ? "__STENCIL_AUTO"
                   : ast.getLangOpts().CPlusPlus ? "bool"
                                                 : "_Bool"));
    insert(range.getEnd(), formatv("){0}; {1} __stencil_reply; }) ",
                                   isTest ? " ? 1 : 0" : "", call));
    return !isa<ImplicitCastExpr>(last) || isTest ||
           cast<ImplicitCastExpr>(last)->getCastKind() == CK_LValueToRValue;
  }
  if (site.kind != HostSite::Kind::Statements || isa<ReturnStmt>(last))
    return false;
  if (isa<DeclStmt>(last))
    return insert(range.getEnd(), " " + call + " "), !site.isInHeader;
  if (site.isInHeader) {
    insert(range.getBegin(), " (void)(");
    insert(range.getEnd(), "), __extension__({ " + call + " }) ");
    return true;
  }
  Token next;
  Lexer::getRawToken(range.getEnd(), next, ast.getSourceManager(),
                     ast.getLangOpts(), /*IgnoreWhiteSpace=*/true);
  insert(range.getBegin(),
         " {" + (isDirective(last) ? lineMarker(range.getBegin(), ast) : " "));
  insert(next.is(tok::semi) ? next.getEndLoc() : range.getEnd(),
         " " + call + " } ");
  return true;
}

void insertRecorders(ArrayRef<const HostSite *> sites,
                     ArrayRef<SiteTraffic> traffic, HostLinks &links,
                     const ImportContext &context, Captures &captures) {
  // Inlining makes several sites of one text, which cannot tell them apart.
  llvm::MapVector<std::pair<SourceLocation, unsigned>, SmallVector<size_t>>
      copies;
  for (auto [position, site] : llvm::enumerate(sites))
    copies[{site->code.back()->getBeginLoc(), site->key().second}].push_back(
        position);

  size_t inserted = captures.insertions.size();
  for (ArrayRef<size_t> group : llvm::make_second_range(copies)) {
    if (llvm::none_of(group, [&](size_t one) { return traffic[one].gives(); }))
      continue;
    const HostSite &site = *sites[group.front()];
    auto namesOf = [&](size_t one) {
      return llvm::map_to_vector(
          traffic[one].replies,
          [&](const Object *reply) { return nameOf(reply, *sites[one]); });
    };
    auto names = namesOf(group.front());
    // It would also record when another host statement calls its function.
    bool isCalled = llvm::any_of(sites, [&](const HostSite *other) {
      return other->effects.callees.contains(site.function);
    });
    bool isSound = !isCalled && !llvm::is_contained(names, std::nullopt) &&
                   llvm::all_of(group, [&](size_t one) {
                     return traffic[one].gives() && namesOf(one) == names;
                   });
    std::string call =
        formatv("if (__stencil_records(\"{0}\")) {{ ", context.instance.name);
    for (auto [reply, name] : llvm::zip(traffic[group.front()].replies, names))
      if (!reply->host && name)
        call += formatv("__stencil_show({0}, &{1}); ", links.placeOf(*reply),
                        *name);
    call += formatv("__stencil_recorded({0}); }", site.id);
    links.emitRecord(site, llvm::map_to_vector(group, [&](size_t one) {
                       return &traffic[one];
                     }));
    if (isSound && insertAfter(site, call, captures))
      continue;
    captures.insertions.resize(inserted);
    PresumedLoc place =
        site.function->getASTContext().getSourceManager().getPresumedLoc(
            site.location);
    captures.uncheckable = formatv(
        "STENCIL_CHECK cannot see what the host statement at {0}:{1} gives the "
        "kernel; compare with a run under STENCIL_DEVICE=host",
        place.getFilename(), place.getLine());
    return;
  }
}

} // namespace stencil::frontend
